//! Attributes that are given as doubles inside `glBegin` (OpenGL 4.6 compatibility, section 10.7.5).
//!
//! The immediate-mode batch has 16 bytes for an attribute, which hold the first two doubles. The other two are kept here,
//! so that ordinary vertices pay nothing for them. Such a primitive is alone in the batch, which is drawn at its `glEnd`.

use tuff_wire::{MAX_VERTEX_ATTRIBUTES, VertexFormat};

use super::{Drawing, geometry::OwnDraws};
use crate::{
    Result,
    objects::vertex::{OwnFormat, OwnVertices},
    state::set_bits,
};

#[derive(Default)]
pub struct Doubles {
    /// A bit for each attribute of the batch that has been given as doubles.
    attributes: u32,
    /// The third and fourth double of each generic attribute, for the vertices that came before the last such command.
    upper_values: Vec<[[u32; 4]; MAX_VERTEX_ATTRIBUTES]>,
}

impl Doubles {
    pub fn is_empty(&self) -> bool {
        self.attributes == 0
    }
}

impl Drawing<'_> {
    /// Must come before `attribute` is given new doubles in the open primitive.
    pub fn vary_doubles(&mut self, attribute: usize) {
        let (batch, doubles, arrays) = (&mut self.legacy.batch, &mut self.legacy.doubles, &self.bindings.vertices);
        if !batch.stores(attribute) {
            batch.widen(attribute, arrays.values[attribute]);
        }
        doubles.attributes |= 1 << attribute;
        doubles.upper_values.resize(batch.vertex_count() as usize, arrays.upper_values);
    }

    /// Draws a batch that has doubles, and empties it.
    #[cold]
    pub(super) fn flush_doubles(&mut self) -> Result {
        let (doubles, batch) = (std::mem::take(&mut self.legacy.doubles), std::mem::take(&mut self.legacy.batch));
        let is_double = |attribute: usize| doubles.attributes >> attribute & 1 != 0;
        let mut words = Vec::new();
        for vertex in 0..batch.vertex_count() {
            let upper = doubles.upper_values.get(vertex as usize).unwrap_or(&self.bindings.vertices.upper_values);
            for (attribute, lower) in batch.vertex(vertex) {
                words.push(lower);
                // The position's upper half is that of generic attribute 0.
                words.extend(is_double(attribute).then(|| upper[attribute % MAX_VERTEX_ATTRIBUTES]));
            }
        }
        let format_of = |attribute| if is_double(attribute) { OwnFormat::DOUBLES } else { VertexFormat::floats(4) };
        let format = OwnFormat::new(set_bits(batch.stored_attributes()).map(|it| (it, format_of(it))));
        self.draw(OwnDraws { vertices: OwnVertices::Bytes(bytemuck::cast_slice(&words)), format, ..batch.draws() })
    }
}
