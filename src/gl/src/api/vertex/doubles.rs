//! Attributes that reach the shader as doubles: the commands with an `L` in their names.

use tuff_wire::{Component, Fetch};

use super::{array_mut, arrays::set_format, generic, query::get_attribute};
use crate::{
    Context, Result,
    api::legacy,
    edge::{In, OffsetOrPointer, Out},
    error::require,
    objects::vertex::Attribute,
};

fn check_format(size: i32, component: Component) -> Result {
    require(component == Component::F64, error!(InvalidEnum, "the type must be GL_DOUBLE"))?;
    require((1..=4).contains(&size), error!(InvalidValue, "an attribute has 1 to 4 components, not {}", size))
}

/// Only queries see this: a shader input's own type decides whether doubles are narrowed for it.
fn mark_long(context: &mut Context, array: u32, index: u32) -> Result {
    let (array, index) = (array_mut(context, array)?, generic(index)?);
    array.set_attribute(index, Attribute { is_long: true, ..array.attribute(index) });
    Ok(())
}

fn set_doubles(context: &mut Context, index: u32, given: &[f64]) -> Result {
    let (index, mut value) = (generic(index)?, [0.0, 0.0, 0.0, 1.0]);
    value[..given.len()].copy_from_slice(given);
    legacy::apply_doubles(context, index, value);
    Ok(())
}

impl Context {
    pub fn vertex_array_attrib_l_format(
        &mut self,
        array: u32,
        index: u32,
        size: i32,
        component: Component,
        offset: u32,
    ) -> Result {
        check_format(size, component)?;
        set_format(self, array, index, size, component, Fetch::Float, offset)?;
        mark_long(self, array, index)
    }

    pub fn vertex_attrib_l_format(&mut self, index: u32, size: i32, component: Component, offset: u32) -> Result {
        self.vertex_array_attrib_l_format(self.bindings.vertices.bound(), index, size, component, offset)
    }

    pub fn vertex_attrib_l_pointer(
        &mut self,
        index: u32,
        size: i32,
        component: Component,
        stride: u32,
        pointer: OffsetOrPointer,
    ) -> Result {
        check_format(size, component)?;
        self.vertex_attrib_pointer(index, size, component, false, stride, pointer)?;
        mark_long(self, self.bindings.vertices.bound(), index)
    }

    pub fn get_vertex_attrib_ldv(&mut self, index: u32, name: u32, out: Out<f64>) -> Result {
        let upper = self.bindings.vertices.upper_values[generic(index)?];
        get_attribute(self, index, name, out, |lower| bytemuck::cast::<_, [f64; 4]>([lower, upper]).into())
    }
}

macro_rules! value_commands {
    ($($count:literal: $array:ident $plain:ident($($value:ident)*);)*) => {
        impl Context {$(
            pub fn $array(&mut self, index: u32, values: In<f64>) -> Result {
                set_doubles(self, index, &values.array::<$count>()?)
            }

            pub fn $plain(&mut self, index: u32, $($value: f64),*) -> Result {
                set_doubles(self, index, &[$($value),*])
            }
        )*}
    };
}

value_commands! {
    1: vertex_attrib_l1dv vertex_attrib_l1d(x);
    2: vertex_attrib_l2dv vertex_attrib_l2d(x y);
    3: vertex_attrib_l3dv vertex_attrib_l3d(x y z);
    4: vertex_attrib_l4dv vertex_attrib_l4d(x y z w);
}
