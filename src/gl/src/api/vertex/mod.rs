//! The entry points of vertex array objects and of current attribute values (OpenGL 4.6, sections 10.2, 10.3 and 10.5).

mod arrays;
mod doubles;
mod pointer;
mod query;
mod values;

pub use pointer::set_pointer;
use tuff_wire::{Fetch, MAX_VERTEX_ATTRIBUTES};

use crate::{
    Context, Result,
    edge::{In, Out},
    error::index_below,
    objects::vertex::VertexArray,
    state::Dirty,
};

/// Checks the index of a generic attribute, or of a binding.
#[inline]
fn generic(index: u32) -> Result<usize> {
    index_below(index, MAX_VERTEX_ATTRIBUTES)
}

fn float_fetch(normalized: bool) -> Fetch {
    if normalized { Fetch::Normalized } else { Fetch::Float }
}

/// An array that is about to change.
#[inline(always)]
fn array_mut(context: &mut Context, name: u32) -> Result<&mut VertexArray> {
    context.dirty |= Dirty::VERTICES;
    context.bindings.vertices.named(name, context.options.api)
}

impl Context {
    pub fn gen_vertex_arrays(&mut self, count: u32, names: Out<u32>) {
        self.bindings.vertices.generate(count, names);
    }

    pub fn create_vertex_arrays(&mut self, count: u32, names: Out<u32>) {
        names.fill((0..count).map(|_| self.bindings.vertices.create()));
    }

    pub fn is_vertex_array(&mut self, name: u32) -> bool {
        self.bindings.vertices.is_object(name)
    }

    pub fn delete_vertex_arrays(&mut self, count: u32, names: In<u32>) -> Result {
        names.slice(count as usize)?.iter().for_each(|&name| self.bindings.vertices.delete(name));
        self.dirty |= Dirty::VERTICES;
        Ok(())
    }

    #[inline]
    pub fn bind_vertex_array(&mut self, name: u32) -> Result {
        self.bindings.vertices.bind(name)?;
        self.dirty |= Dirty::VERTICES;
        Ok(())
    }
}
