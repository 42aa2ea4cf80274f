//! Writes the GL state that shaders read, such as `gl_DepthRange` or `gl_BaseVertex`, into the program's uniforms.

use tuff_glsl::{MatrixForm, MatrixState, State};

use crate::{
    Result,
    draw::{DrawInputs, FixedFunction},
    objects::{
        Bindings,
        program::{Executable, UniformImage},
    },
    state::{Dirty, PipelineState},
};

/// What a shader can read of a direct draw's arguments. For an indirect draw the device supplies the first two.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct DrawParameters {
    pub base_vertex: i32,
    pub base_instance: u32,
    pub draw_id: u32,
}

impl DrawParameters {
    /// All bits set in each field that a program reads. `None` if it reads none.
    #[inline]
    pub fn read_by(usage: &tuff_glsl::Usage) -> Option<Self> {
        let all = |is_read: bool| if is_read { u32::MAX } else { 0 };
        // Vulkan's instance index includes the base instance, which `gl_InstanceID` must not.
        let base_instance = all(usage.base_instance || usage.instance_id);
        let read = Self { base_vertex: all(usage.base_vertex) as i32, base_instance, draw_id: all(usage.draw_id) };
        (read != Self::default()).then_some(read)
    }

    #[inline(always)]
    pub(super) fn masked(self, mask: Self) -> Self {
        Self {
            base_vertex: self.base_vertex & mask.base_vertex,
            base_instance: self.base_instance & mask.base_instance,
            draw_id: self.draw_id & mask.draw_id,
        }
    }
}

/// Where the current executable has the usual uniforms that follow the model-view matrix, as words of its uniform image.
#[derive(Default)]
pub struct StateUniforms {
    model_view_projection: Option<u16>,
    model_view: Option<u16>,
    normal: Option<u16>,
    /// It also has one that is seldom used, such as an inverse.
    has_others: bool,
}

impl StateUniforms {
    #[inline(always)]
    fn find(&mut self, executable: &Executable) {
        *self = Self::default();
        for uniform in &executable.moving_state {
            let place = match uniform.state {
                State::Matrix(MatrixState::ModelViewProjection, MatrixForm::Plain) => {
                    Some(&mut self.model_view_projection)
                }
                State::Matrix(MatrixState::ModelView, MatrixForm::Plain) => Some(&mut self.model_view),
                State::NormalMatrix => Some(&mut self.normal),
                _ => None,
            };
            match (place, u16::try_from(uniform.offset / 4)) {
                (Some(place @ None), Ok(start)) => *place = Some(start),
                _ => self.has_others = true,
            }
        }
    }

    #[inline]
    pub fn are_usual(&self) -> bool {
        !self.has_others
    }

    /// Writes the usual uniforms that follow the model-view matrix, and returns what that makes dirty.
    #[inline(always)]
    pub fn write_usual(&self, image: &mut UniformImage, fixed: &impl FixedFunction) -> Dirty {
        let mut dirty = Dirty::empty();
        if let Some(start) = self.model_view_projection {
            dirty |= image.store_matrix(start.into(), fixed.matrix(MatrixState::ModelViewProjection));
        }
        if let Some(start) = self.model_view {
            dirty |= image.store_matrix(start.into(), fixed.matrix(MatrixState::ModelView));
        }
        if let Some(start) = self.normal {
            dirty |= image.store_matrix(start.into(), fixed.normal_matrix());
        }
        dirty
    }

    /// Writes all the state uniforms if [`Dirty::STATE_UNIFORMS`] is set, as it is for each new executable, and otherwise
    /// those that follow the model-view matrix.
    #[inline(always)]
    pub fn write(&mut self, parameters: &DrawParameters, gl: &mut DrawInputs<impl FixedFunction>) -> Result {
        let is_all = gl.dirty.contains(Dirty::STATE_UNIFORMS);
        if is_all {
            self.find(gl.bindings.program.drawing()?);
        }
        if !self.has_others {
            *gl.dirty |= self.write_usual(&mut gl.bindings.program.image, gl.fixed_function);
        }
        if is_all || self.has_others {
            self.write_rest(is_all, parameters, gl)?;
        }
        *gl.dirty -= Dirty::STATE_UNIFORMS | Dirty::MODEL_VIEW;
        Ok(())
    }

    #[inline(always)]
    fn write_rest(&self, is_all: bool, parameters: &DrawParameters, gl: &mut DrawInputs<impl FixedFunction>) -> Result {
        for index in 0.. {
            let executable = gl.bindings.program.drawing()?;
            let uniforms = if is_all { &executable.reflection().state[..] } else { &executable.moving_state };
            let Some(uniform) = uniforms.get(index) else { break };
            if uniform.state.follows_model_view() && !self.has_others {
                continue;
            }
            let (state, ty, start) = (uniform.state, uniform.ty, uniform.offset as usize / 4);
            let alignment = gl.recorder.capabilities().limits.storage_alignment;
            let columns = core_uniform(state, *parameters, gl.state, gl.bindings, alignment)
                .unwrap_or_else(|| bytemuck::cast(gl.fixed_function.uniform(state, gl.state, gl.bindings)));
            for (column, words) in columns[..ty.columns.into()].iter().enumerate() {
                *gl.dirty |= gl.bindings.program.image.store(start + 4 * column, &words[..ty.rows.into()]);
            }
        }
        Ok(())
    }
}

/// The columns of a uniform, where a scalar or a vector is the start of the first. `None` if it is fixed function's.
#[inline(never)]
fn core_uniform(
    wanted: State,
    parameters: DrawParameters,
    state: &PipelineState,
    bindings: &Bindings,
    storage_alignment: u32,
) -> Option<[[u32; 4]; 4]> {
    let target = &bindings.framebuffers.target().target;
    let [near, far] = state.depth_range.map(|depth| depth as f32);
    let word = match wanted {
        State::DepthNear => near.to_bits(),
        State::DepthFar => far.to_bits(),
        State::DepthDiff => (far - near).to_bits(),
        State::PointSize => state.point_size.to_bits(),
        State::FramebufferHeight => (target.size[1] as f32).to_bits(),
        State::NumSamples => target.samples.into(),
        State::PatchOuterLevels => return Some([state.patches.outer_levels.map(f32::to_bits); 4]),
        State::PatchInnerLevels => return Some(bytemuck::cast([state.patches.inner_levels; 8])),
        State::BaseVertex => parameters.base_vertex as u32,
        State::BaseInstance => parameters.base_instance,
        State::DrawId => parameters.draw_id,
        // GL aligns a counter buffer's binding to 4 bytes only. The descriptor starts earlier, and the shader skips this.
        State::CounterOffset(index) => {
            let buffer = bindings.program.drawing().ok()?.reflection().counter_buffers.get(usize::from(index));
            let point = buffer.and_then(|buffer| bindings.buffers.counter.get(buffer.binding as usize));
            point.map_or(0, |point| point.offset) as u32 % storage_alignment / 4
        }
        _ => return None,
    };
    Some([[word; 4]; 4])
}
