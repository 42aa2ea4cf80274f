//! Dispatches. They bind a program's resources as a draw does, and have nothing to plan.

use tuff_glsl::Stage;
use tuff_wire::record::{Dispatch, DispatchIndirect};

use super::{DrawInputs, DrawPath, FixedFunction};
use crate::{
    Error, Result,
    error::require,
    objects::{buffer::BufferPosition, program::load_compute},
    state::Dirty,
};

/// How many work groups a dispatch has along each axis.
pub enum Groups {
    Given([u32; 3]),
    Indirect(BufferPosition),
}

impl DrawPath {
    pub fn dispatch(&mut self, groups: Groups, gl: &mut DrawInputs<impl FixedFunction>) -> Result {
        *gl.dirty |= load_compute(&mut gl.bindings.program, &mut gl.bindings.programs, gl.recorder.device(), gl.api)?;
        let executable = gl.bindings.program.drawing()?;
        let clashes = executable.has_unit_clash(gl.recorder.device().call_policy());
        require(executable.reflection().stages.contains(Stage::Compute) && !clashes, Error::InvalidOperation)?;
        // Each dispatch may write its storage again.
        *gl.dirty |= Dirty::STORAGE;
        self.steady = super::steady::Steady::NEVER;
        self.resources.update_for_dispatch(gl)?;
        if gl.bindings.queries.discards() || matches!(groups, Groups::Given(counts) if counts.contains(&0)) {
            return Ok(());
        }
        self.emitter.compute_program(
            self.resources.shader_inputs().of_textures,
            &mut gl.bindings.program,
            gl.recorder,
        )?;
        self.resources.assert_current(gl.recorder);
        let stream = &mut gl.recorder.stream;
        match groups {
            Groups::Given(groups) => stream.write(Dispatch { groups }),
            Groups::Indirect(BufferPosition { buffer, offset }) => {
                stream.write(DispatchIndirect { groups: buffer.at(stream, offset) })
            }
        }
        Ok(())
    }
}
