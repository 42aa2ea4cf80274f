//! Divides the fixed state between a pipeline and the commands of extended dynamic state.
//!
//! Pure functions. Every pipeline that rasterises has the same dynamic state, so what a command buffer has set outlasts
//! a change of pipeline. One with rasteriser discard has only Vulkan 1.0's, and so undoes the rest.

use ash::vk::DynamicState as State;
use tuff_wire::{AttachmentBlend, Blend, ColorMask, Cull, DepthStencil, RasterFlags};

use super::graphics::GraphicsState;
use crate::device::{Feature, Features};

const CORE: [State; 8] = [
    State::VIEWPORT,
    State::SCISSOR,
    State::LINE_WIDTH,
    State::DEPTH_BIAS,
    State::BLEND_CONSTANTS,
    State::STENCIL_COMPARE_MASK,
    State::STENCIL_WRITE_MASK,
    State::STENCIL_REFERENCE,
];

const EXTENDED: [(Feature, &[State]); 4] = [
    (
        Feature::DynamicState,
        &[
            State::CULL_MODE,
            State::FRONT_FACE,
            State::DEPTH_TEST_ENABLE,
            State::DEPTH_WRITE_ENABLE,
            State::DEPTH_COMPARE_OP,
            State::STENCIL_TEST_ENABLE,
            State::STENCIL_OP,
        ],
    ),
    (Feature::DynamicState2, &[State::DEPTH_BIAS_ENABLE, State::PRIMITIVE_RESTART_ENABLE]),
    (
        Feature::DynamicBlend,
        &[State::COLOR_BLEND_ENABLE_EXT, State::COLOR_BLEND_EQUATION_EXT, State::COLOR_WRITE_MASK_EXT],
    ),
    (Feature::DynamicLogicOp, &[State::LOGIC_OP_ENABLE_EXT, State::LOGIC_OP_EXT]),
];

/// The values that commands give a draw. The device's features say which of them are used.
#[derive(Clone, Copy)]
pub struct ExtendedState {
    pub cull: Cull,
    pub front_is_clockwise: bool,
    pub depth_stencil: DepthStencil,
    pub depth_bias: bool,
    pub restart: bool,
    pub blend: Blend,
    /// The number of colour slots in the render pass, used or not.
    pub color_slots: u8,
}

impl GraphicsState {
    /// The state that a pipeline made from this one leaves to commands.
    pub fn dynamic_states(&self, features: Features) -> Vec<State> {
        let extended = EXTENDED.iter().filter(|(feature, _)| features.has(*feature) && !self.discards());
        CORE.iter().chain(extended.flat_map(|(_, states)| *states)).copied().collect()
    }

    /// Takes out the state that commands will set, and leaves fixed values in its place.
    pub fn take_extended(&mut self, features: Features) -> Option<ExtendedState> {
        if !features.has(Feature::DynamicState) || self.discards() {
            return None;
        }
        let extended = ExtendedState {
            cull: self.raster.cull,
            front_is_clockwise: self.raster.flags.contains(RasterFlags::FRONT_IS_CLOCKWISE),
            depth_stencil: self.depth_stencil,
            depth_bias: self.raster.flags.contains(RasterFlags::DEPTH_BIAS),
            restart: self.assembly.restart,
            blend: self.blend,
            color_slots: self.shape.color_slots().len() as u8,
        };
        (self.raster.cull, self.depth_stencil) = Default::default();
        self.raster.flags -= RasterFlags::FRONT_IS_CLOCKWISE;
        if features.has(Feature::DynamicState2) {
            self.raster.flags -= RasterFlags::DEPTH_BIAS;
            self.assembly.restart = false;
        }
        if features.has(Feature::DynamicBlend) {
            self.blend.attachments.fill(AttachmentBlend { equations: None, write: ColorMask::all() });
        }
        if features.has(Feature::DynamicLogicOp) {
            self.blend.logic_op = None;
        }
        Some(extended)
    }
}
