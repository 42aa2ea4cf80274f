//! The commands that push and pop groups of state.

use crate::{
    Context, Result,
    legacy::{
        Compatibility,
        attribute_stack::{ClientAttributes, ServerAttributes},
    },
    objects::Bindings,
};

fn server_parts(context: &mut Context) -> (&mut Compatibility, ServerAttributes<'_>) {
    let Bindings { vertices, framebuffers, textures, .. } = &mut context.bindings;
    (
        &mut context.legacy,
        ServerAttributes { pipeline: &mut context.pipeline, values: &mut vertices.values, framebuffers, textures },
    )
}

fn client_parts(context: &mut Context) -> (&mut Compatibility, ClientAttributes<'_>) {
    let (pipeline, stores, buffers) = (&mut context.pipeline, &mut context.pixel_stores, &mut context.bindings.buffers);
    (&mut context.legacy, ClientAttributes { pipeline, stores, buffers })
}

impl Context {
    pub fn push_attrib(&mut self, groups: u32) -> Result {
        let (legacy, core) = server_parts(self);
        let dirty = legacy.push_attributes(groups, core)?;
        self.dirty |= dirty;
        Ok(())
    }

    pub fn pop_attrib(&mut self) -> Result {
        let (legacy, core) = server_parts(self);
        let dirty = legacy.pop_attributes(core)?;
        self.dirty |= dirty;
        Ok(())
    }

    pub fn push_client_attrib(&mut self, groups: u32) -> Result {
        let array = (self.bindings.vertices.check_bound(self.api())?, self.bindings.vertices.current().clone());
        let (legacy, core) = client_parts(self);
        legacy.push_client_attributes(groups, core, array)
    }

    pub fn pop_client_attrib(&mut self) -> Result {
        let (legacy, core) = client_parts(self);
        // A vertex array that was deleted meanwhile cannot be bound, and stays deleted.
        if let Some((name, array)) = legacy.pop_client_attributes(core)?
            && self.bind_vertex_array(name).is_ok()
        {
            *self.bindings.vertices.current_mut() = array;
        }
        Ok(())
    }
}
