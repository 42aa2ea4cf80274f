//! The commands that set up the legacy vertex arrays.

use tuff_wire::{Component, Fetch};

use crate::{
    Context, Result,
    api::vertex::set_pointer,
    edge::GlEnum,
    edge::OffsetOrPointer,
    error::require,
    gl,
    legacy::{UNITS, geometry::LegacyArray},
    objects::vertex::{self, COORDINATES, POSITION},
    state::{Dirty, Enables},
};

/// For each interleaved format from `GL_V2F` on: the words that its texture coordinates, colour, normal and position take.
/// A colour of one word is four bytes.
const INTERLEAVED: [[u32; 4]; 14] = [
    [0, 0, 0, 2],
    [0, 0, 0, 3],
    [0, 1, 0, 2],
    [0, 1, 0, 3],
    [0, 3, 0, 3],
    [0, 0, 3, 3],
    [0, 4, 3, 3],
    [2, 0, 0, 3],
    [4, 0, 0, 4],
    [2, 1, 0, 3],
    [2, 3, 0, 3],
    [2, 0, 3, 3],
    [2, 4, 3, 3],
    [4, 4, 3, 4],
];

/// Callers test it with `if`. The argument of `require` would convert the type back to GL's enum on every call.
fn is_signed_and_wide(component: Component) -> bool {
    component.is_packed() || !matches!(component, Component::U8 | Component::I8 | Component::U16 | Component::U32)
}

#[inline(always)]
pub(super) fn set_client_state(context: &mut Context, name: u32, enabled: bool) -> Result {
    let Some(attribute) = LegacyArray::enabled_by(name, context.legacy.client_unit) else {
        require(name == gl::PRIMITIVE_RESTART_NV, error!(InvalidEnum, "{enum} is not a client array", name))?;
        context.pipeline.enabled.set(Enables::PRIMITIVE_RESTART, enabled);
        return Ok(());
    };
    context.bindings.vertices.current_mut().set_enabled(attribute, enabled);
    context.dirty |= Dirty::VERTICES;
    Ok(())
}

#[inline(always)]
fn set_legacy_pointer(
    context: &mut Context,
    attribute: usize,
    size: i32,
    component: Component,
    fetch: Fetch,
    stride: u32,
    pointer: OffsetOrPointer,
) -> Result {
    require(component != Component::Fixed, error!(InvalidEnum, "only generic attributes take GL_FIXED"))?;
    set_pointer(context, attribute, size, component, fetch, stride, pointer)
}

impl Context {
    pub fn enable_client_state(&mut self, name: u32) -> Result {
        set_client_state(self, name, true)
    }

    pub fn disable_client_state(&mut self, name: u32) -> Result {
        set_client_state(self, name, false)
    }

    pub fn lock_arrays_ext(&mut self, first: u32, count: u32) -> Result {
        require(count > 0, error!(InvalidValue, "the count is 0"))?;
        require(self.legacy.locked_elements.is_none(), error!(InvalidOperation, "the arrays are already locked"))?;
        self.legacy.locked_elements = Some([first, count]);
        Ok(())
    }

    pub fn unlock_arrays_ext(&mut self) -> Result {
        self.legacy.locked_elements.take().map(drop).ok_or(error!(InvalidOperation, "the arrays are not locked"))
    }

    pub fn client_active_texture(&mut self, unit: u32) -> Result {
        let unit = unit.wrapping_sub(gl::TEXTURE0) as usize;
        require(unit < UNITS, error!(InvalidEnum, "the unit is past GL_MAX_TEXTURE_COORDS"))
            .map(|()| self.legacy.client_unit = unit)
    }

    #[inline(always)]
    pub fn vertex_pointer(&mut self, size: i32, component: Component, stride: u32, pointer: OffsetOrPointer) -> Result {
        require((2..=4).contains(&size), error!(InvalidValue, "a position has 2 to 4 components, not {}", size))?;
        if !is_signed_and_wide(component) {
            return Err(error!(InvalidEnum, "a position cannot have the type {enum}", component.raw()));
        }
        set_legacy_pointer(self, POSITION, size, component, Fetch::Float, stride, pointer)
    }

    #[inline(always)]
    pub fn normal_pointer(&mut self, component: Component, stride: u32, pointer: OffsetOrPointer) -> Result {
        if !is_signed_and_wide(component) && component != Component::I8 {
            return Err(error!(InvalidEnum, "a normal cannot have the type {enum}", component.raw()));
        }
        set_legacy_pointer(
            self,
            vertex::NORMAL,
            if component.is_packed() { 4 } else { 3 },
            component,
            Fetch::Normalized,
            stride,
            pointer,
        )
    }

    #[inline(always)]
    pub fn color_pointer(&mut self, size: i32, component: Component, stride: u32, pointer: OffsetOrPointer) -> Result {
        require(size >= 3, error!(InvalidValue, "a colour has 3 or 4 components, not {}", size))?;
        set_legacy_pointer(self, vertex::COLOR, size, component, Fetch::Normalized, stride, pointer)
    }

    pub fn secondary_color_pointer(
        &mut self,
        size: i32,
        component: Component,
        stride: u32,
        pointer: OffsetOrPointer,
    ) -> Result {
        require(size >= 3, error!(InvalidValue, "a colour has 3 or 4 components, not {}", size))?;
        set_legacy_pointer(self, vertex::SECONDARY_COLOR, size, component, Fetch::Normalized, stride, pointer)
    }

    #[inline(always)]
    pub fn tex_coord_pointer(
        &mut self,
        size: i32,
        component: Component,
        stride: u32,
        pointer: OffsetOrPointer,
    ) -> Result {
        require(size <= 4, error!(InvalidValue, "texture coordinates have 1 to 4 components, not {}", size))?;
        if !is_signed_and_wide(component) {
            return Err(error!(InvalidEnum, "texture coordinates cannot have the type {enum}", component.raw()));
        }
        set_legacy_pointer(self, COORDINATES + self.legacy.client_unit, size, component, Fetch::Float, stride, pointer)
    }

    pub fn fog_coord_pointer(&mut self, component: Component, stride: u32, pointer: OffsetOrPointer) -> Result {
        require(
            component.is_float(),
            error!(InvalidEnum, "a fog coordinate cannot have the type {enum}", component.raw()),
        )?;
        set_legacy_pointer(self, vertex::FOG, 1, component, Fetch::Float, stride, pointer)
    }

    pub fn index_pointer(&mut self, component: Component, stride: u32, pointer: OffsetOrPointer) -> Result {
        set_legacy_pointer(self, vertex::INDEX, 1, component, Fetch::Float, stride, pointer)
    }

    pub fn edge_flag_pointer(&mut self, stride: u32, pointer: OffsetOrPointer) -> Result {
        set_legacy_pointer(self, vertex::EDGE_FLAG, 1, Component::U8, Fetch::Float, stride, pointer)
    }

    pub fn interleaved_arrays(&mut self, format: u32, stride: u32, pointer: OffsetOrPointer) -> Result {
        let words = *INTERLEAVED
            .get(format.wrapping_sub(gl::V2F) as usize)
            .ok_or(error!(InvalidEnum, "{enum} is not a format of interleaved arrays", format))?;
        let stride = if stride == 0 { 4 * words.iter().sum::<u32>() } else { stride };
        let attributes = [COORDINATES + self.legacy.client_unit, vertex::COLOR, vertex::NORMAL, POSITION];
        for unused in [vertex::EDGE_FLAG, vertex::INDEX, vertex::SECONDARY_COLOR, vertex::FOG] {
            self.bindings.vertices.current_mut().set_enabled(unused, false);
        }
        let mut offset = 0;
        for (attribute, words) in attributes.into_iter().zip(words) {
            self.bindings.vertices.current_mut().set_enabled(attribute, words > 0);
            let (size, component) = if words == 1 { (4, Component::U8) } else { (words as i32, Component::F32) };
            if words > 0 {
                set_legacy_pointer(self, attribute, size, component, Fetch::Normalized, stride, pointer.skip(offset))?;
            }
            offset += 4 * words as usize;
        }
        Ok(())
    }
}

/// `EXT_vertex_array`'s forms also give a count of elements, which is only a hint.
macro_rules! counted_commands {
    ($($counted:ident = $plain:ident($($argument:ident: $type:ty),*);)*) => {
        impl Context {$(
            pub fn $counted(&mut self, $($argument: $type,)* stride: u32, _count: u32, pointer: OffsetOrPointer) -> Result {
                self.$plain($($argument,)* stride, pointer)
            }
        )*}
    };
}

counted_commands! {
    vertex_pointer_ext = vertex_pointer(size: i32, component: Component);
    color_pointer_ext = color_pointer(size: i32, component: Component);
    tex_coord_pointer_ext = tex_coord_pointer(size: i32, component: Component);
    normal_pointer_ext = normal_pointer(component: Component);
    index_pointer_ext = index_pointer(component: Component);
    edge_flag_pointer_ext = edge_flag_pointer();
}
