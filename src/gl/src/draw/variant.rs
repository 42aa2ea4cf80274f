//! The GL state that Vulkan leaves to shaders: as a choice of variant, and as uniforms.

use smallvec::{SmallVec, smallvec};
use tuff_glsl::{Points, State, Variant};
use tuff_pixel::Numeric;
use tuff_wire::{PolygonMode, record::UseProgram};

use super::{Mode, Shape, differs};
use crate::{
    Context, Error, Result,
    state::{Clamp, ClipDepth, Enables, Origin},
};

impl Context {
    /// Whether `clamp` applies to the target last drawn to.
    pub(crate) fn clamps(&self, clamp: Clamp) -> bool {
        let is_fixed = || {
            self.draws
                .target
                .colors
                .iter()
                .flatten()
                .all(|format| matches!(format.numeric(), Numeric::Unorm | Numeric::Snorm))
        };
        clamp == Clamp::Always || (clamp == Clamp::FixedOnly && is_fixed())
    }

    fn variant(&self, mode: Mode) -> Variant {
        let state = &self.pipeline;
        let as_points = mode.shape() == Shape::Triangles && state.polygon_mode() == PolygonMode::Point;
        let has_geometry = self.program.executable.as_ref().is_some_and(|it| it.reflection().geometry.is_some());
        let [signed_attributes, unsigned_attributes] = self.draws.vertices.casts;
        Variant {
            points: match state.enabled.contains(Enables::PROGRAM_POINT_SIZE) {
                _ if !(mode == Mode::Points || as_points || has_geometry) => Points::NotDrawn,
                true => Points::Program,
                false => Points::Fixed,
            },
            point_origin_lower_left: state.point_origin == Origin::LowerLeft,
            depth_zero_to_one: state.clip_depth == ClipDepth::ZeroToOne,
            flip_y: state.clip_origin == Origin::UpperLeft,
            clip_distances: state.enabled.clip_distances(),
            color_attachments: self.draws.target.color_mask(),
            dual_source: state.uses_second_source(),
            clamp_vertex_colors: self.clamps(state.clamp_vertex),
            clamp_fragment_colors: self.clamps(state.clamp_fragment),
            feedback: self.feedbacks.current().is_capturing(),
            signed_attributes,
            unsigned_attributes,
            ..Variant::default()
        }
    }

    /// With no `mode`, for a dispatch.
    pub(super) fn use_variant(&mut self, mode: Option<Mode>) -> Result {
        let variant = mode.map_or_else(Variant::default, |mode| self.variant(mode));
        let executable = self.program.executable.as_ref().ok_or(Error::InvalidOperation)?;
        let program = executable.variant(&mut self.recorder, &variant);
        self.draws.slots.dual_source = variant.dual_source;
        if differs(&mut self.draws.slots.program, program) {
            self.recorder.stream.write(UseProgram { program });
        }
        Ok(())
    }

    /// The words of one piece of state, with a matrix's columns padded to four.
    fn state_words(&self, wanted: State) -> SmallVec<[u32; 16]> {
        let (state, target) = (&self.pipeline, &self.draws.target.target);
        let [near, far] = state.depth_range.map(|depth| depth as f32);
        let float = match wanted {
            State::DepthNear => near,
            State::DepthFar => far,
            State::DepthDiff => far - near,
            State::PointSize => state.point_size,
            State::FramebufferHeight => target.size[1] as f32,
            State::NumSamples => return smallvec![target.samples.into()],
            _ => return SmallVec::new(),
        };
        smallvec![float.to_bits()]
    }

    pub(super) fn write_state_uniforms(&mut self) -> Result {
        let executable = self.program.executable.as_ref().ok_or(Error::InvalidOperation)?;
        for uniform in &executable.reflection().state {
            for (column, words) in self.state_words(uniform.state).chunks(4).enumerate() {
                let words = &words[..words.len().min(uniform.ty.rows.into())];
                self.dirty |= self.program.image.store(uniform.offset as usize / 4 + 4 * column, words);
            }
        }
        Ok(())
    }
}
