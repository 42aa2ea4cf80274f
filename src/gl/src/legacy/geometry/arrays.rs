//! The legacy vertex arrays, such as that of `glColorPointer` (OpenGL 4.6 compatibility, section 10.3).
//!
//! They are attributes of the vertex array object like the generic ones. This maps their enums to those attributes.

use crate::{
    edge::Value,
    gl::*,
    objects::vertex::{self, COORDINATES, POSITION, VertexArray},
};

/// Each array's attribute, and the enums of its enable, size, type, stride, buffer and pointer.
const ARRAYS: [(usize, [u32; 6]); 8] = [
    (
        POSITION,
        [
            VERTEX_ARRAY,
            VERTEX_ARRAY_SIZE,
            VERTEX_ARRAY_TYPE,
            VERTEX_ARRAY_STRIDE,
            VERTEX_ARRAY_BUFFER_BINDING,
            VERTEX_ARRAY_POINTER,
        ],
    ),
    (
        vertex::COLOR,
        [
            COLOR_ARRAY,
            COLOR_ARRAY_SIZE,
            COLOR_ARRAY_TYPE,
            COLOR_ARRAY_STRIDE,
            COLOR_ARRAY_BUFFER_BINDING,
            COLOR_ARRAY_POINTER,
        ],
    ),
    (
        COORDINATES,
        [
            TEXTURE_COORD_ARRAY,
            TEXTURE_COORD_ARRAY_SIZE,
            TEXTURE_COORD_ARRAY_TYPE,
            TEXTURE_COORD_ARRAY_STRIDE,
            TEXTURE_COORD_ARRAY_BUFFER_BINDING,
            TEXTURE_COORD_ARRAY_POINTER,
        ],
    ),
    (
        vertex::NORMAL,
        [NORMAL_ARRAY, NONE, NORMAL_ARRAY_TYPE, NORMAL_ARRAY_STRIDE, NORMAL_ARRAY_BUFFER_BINDING, NORMAL_ARRAY_POINTER],
    ),
    (
        vertex::SECONDARY_COLOR,
        [
            SECONDARY_COLOR_ARRAY,
            SECONDARY_COLOR_ARRAY_SIZE,
            SECONDARY_COLOR_ARRAY_TYPE,
            SECONDARY_COLOR_ARRAY_STRIDE,
            SECONDARY_COLOR_ARRAY_BUFFER_BINDING,
            SECONDARY_COLOR_ARRAY_POINTER,
        ],
    ),
    (
        vertex::FOG,
        [
            FOG_COORD_ARRAY,
            NONE,
            FOG_COORD_ARRAY_TYPE,
            FOG_COORD_ARRAY_STRIDE,
            FOG_COORD_ARRAY_BUFFER_BINDING,
            FOG_COORD_ARRAY_POINTER,
        ],
    ),
    (
        vertex::EDGE_FLAG,
        [EDGE_FLAG_ARRAY, NONE, NONE, EDGE_FLAG_ARRAY_STRIDE, EDGE_FLAG_ARRAY_BUFFER_BINDING, EDGE_FLAG_ARRAY_POINTER],
    ),
    (
        vertex::INDEX,
        [INDEX_ARRAY, NONE, INDEX_ARRAY_TYPE, INDEX_ARRAY_STRIDE, INDEX_ARRAY_BUFFER_BINDING, INDEX_ARRAY_POINTER],
    ),
];

/// The generic query for each of those names but the pointer.
const QUERIES: [u32; 5] = [
    VERTEX_ATTRIB_ARRAY_ENABLED,
    VERTEX_ATTRIB_ARRAY_SIZE,
    VERTEX_ATTRIB_ARRAY_TYPE,
    VERTEX_ATTRIB_ARRAY_STRIDE,
    VERTEX_ATTRIB_ARRAY_BUFFER_BINDING,
];

/// One item of a legacy array's state.
#[derive(Clone, Copy)]
pub struct LegacyArray {
    attribute: usize,
    /// The column of [`ARRAYS`].
    field: usize,
}

impl LegacyArray {
    /// The item that the enum `name` stands for. `client_unit` chooses among the arrays of texture coordinates.
    pub fn of(name: u32, client_unit: usize) -> Option<Self> {
        let find =
            |(attribute, names): &(usize, [u32; 6])| Some((*attribute, names.iter().position(|&other| other == name)?));
        let (attribute, field) = ARRAYS.iter().find_map(find).filter(|_| name != NONE)?;
        Some(Self { attribute: if attribute == COORDINATES { attribute + client_unit } else { attribute }, field })
    }

    /// The attribute whose array `glEnableClientState(name)` enables.
    #[inline]
    pub fn enabled_by(name: u32, client_unit: usize) -> Option<usize> {
        let &(attribute, _) = ARRAYS.iter().find(|(_, names)| names[0] == name)?;
        Some(if attribute == COORDINATES { attribute + client_unit } else { attribute })
    }

    /// `None` if the item is the pointer.
    pub fn state(self, array: &VertexArray) -> Option<Value> {
        array.attribute_parameter(self.attribute, *QUERIES.get(self.field)?).ok()
    }

    /// `None` if the item is anything else.
    pub fn pointer(self, array: &VertexArray) -> Option<usize> {
        (self.field == QUERIES.len()).then(|| array.binding(self.attribute).source.start())
    }
}
