//! The commands of extended dynamic state, and what a command list has set with them.
//!
//! The server thread finds the differences, and whichever thread records the list replays them. Each [`SetState`] is one
//! Vulkan command.

use ash::vk;
use tuff_wire::{
    AttachmentBlend, BlendEquation, BlendFactor, ColorMask, Compare, Cull, DepthStencil, LogicOp,
    MAX_COLOR_ATTACHMENTS, StencilFace,
};

use crate::device::{Device, Feature};
use crate::pipelines::{ExtendedState, REPLACE};

#[derive(Clone, Copy)]
pub enum SetState {
    Cull(Cull),
    FrontIsClockwise(bool),
    DepthTest(bool),
    DepthCompare(Compare),
    DepthWrite(bool),
    StencilTest(bool),
    FrontStencil(StencilFace),
    BackStencil(StencilFace),
    DepthBias(bool),
    Restart(bool),
    /// These three start with the colour slot.
    Blends(u8, bool),
    Equations(u8, [BlendEquation; 2]),
    WriteMask(u8, ColorMask),
    UsesLogicOp(bool),
    LogicOp(LogicOp),
}

/// What a command list has set. `None` is state that it has not.
#[derive(Default)]
pub struct StateSet {
    cull: Option<Cull>,
    front_is_clockwise: Option<bool>,
    depth_test: Option<bool>,
    depth_compare: Option<Compare>,
    depth_write: Option<bool>,
    stencil_test: Option<bool>,
    stencil: [Option<StencilFace>; 2],
    depth_bias: Option<bool>,
    restart: Option<bool>,
    slots: [SlotSet; MAX_COLOR_ATTACHMENTS],
    uses_logic_op: Option<bool>,
    logic_op: Option<LogicOp>,
}

#[derive(Default)]
struct SlotSet {
    blends: Option<bool>,
    equations: Option<[BlendEquation; 2]>,
    write: Option<ColorMask>,
}

fn reads_second_source(equations: &[BlendEquation; 2]) -> bool {
    use BlendFactor::*;
    let mut factors = equations.iter().flat_map(|equation| [equation.source, equation.destination]);
    factors.any(|factor| matches!(factor, Source1Color | OneMinusSource1Color | Source1Alpha | OneMinusSource1Alpha))
}

impl StateSet {
    /// Gives `push` the commands that lead to `wanted`. The parameters of a test or a blend that is off are set once,
    /// as Vulkan requires, and then left as they are.
    #[inline]
    pub fn update(&mut self, wanted: &ExtendedState, device: &Device, mut push: impl FnMut(SetState)) {
        macro_rules! set {
            ($known:expr, $value:expr, $command:expr) => {{
                let value = $value;
                if $known != Some(value) {
                    $known = Some(value);
                    push($command(value));
                }
            }};
        }
        let DepthStencil { depth_test, depth_write, stencil } = wanted.depth_stencil;
        set!(self.cull, wanted.cull, SetState::Cull);
        set!(self.front_is_clockwise, wanted.front_is_clockwise, SetState::FrontIsClockwise);
        set!(self.depth_test, depth_test.is_some(), SetState::DepthTest);
        set!(self.depth_compare, depth_test.or(self.depth_compare).unwrap_or_default(), SetState::DepthCompare);
        set!(self.depth_write, depth_write, SetState::DepthWrite);
        if stencil.is_some() || self.stencil_test.is_none() {
            let [front, back] = stencil.unwrap_or_default();
            set!(self.stencil[0], front, SetState::FrontStencil);
            set!(self.stencil[1], back, SetState::BackStencil);
        }
        set!(self.stencil_test, stencil.is_some(), SetState::StencilTest);
        if device.has(Feature::DynamicState2) {
            set!(self.depth_bias, wanted.depth_bias, SetState::DepthBias);
            set!(self.restart, wanted.restart, SetState::Restart);
        }
        if device.has(Feature::DynamicBlend) {
            for (slot, known) in (0..wanted.color_slots).zip(&mut self.slots) {
                let AttachmentBlend { equations, write } = wanted.blend.attachments[usize::from(slot)];
                if equations.is_some() || known.blends != Some(false) {
                    // A second source is not left behind, since the next shader may have none.
                    let kept = || known.equations.filter(|kept| !reads_second_source(kept)).unwrap_or([REPLACE; 2]);
                    set!(known.equations, equations.unwrap_or_else(kept), |it| SetState::Equations(slot, it));
                    set!(known.blends, equations.is_some(), |it| SetState::Blends(slot, it));
                }
                set!(known.write, write, |it| SetState::WriteMask(slot, it));
            }
        }
        if device.has(Feature::DynamicLogicOp) {
            let op = wanted.blend.logic_op;
            set!(self.uses_logic_op, op.is_some(), SetState::UsesLogicOp);
            set!(self.logic_op, op.or(self.logic_op).unwrap_or(LogicOp::Copy), SetState::LogicOp);
        }
    }
}

impl SetState {
    /// # Safety
    /// `buffer` is recording, and the command came from [`StateSet::update`] with this device.
    #[inline(never)]
    pub unsafe fn replay(self, device: &Device, buffer: vk::CommandBuffer) {
        let (first, second, third) = (&device.dynamic_state, &device.dynamic_state2, &device.dynamic_state3);
        let compare_op = |compare| vk::CompareOp::from_raw(compare as i32);
        let set_stencil = |face, StencilFace { compare, fail, depth_fail, pass }| {
            let [fail, pass, depth_fail] = [fail, pass, depth_fail].map(|op| vk::StencilOp::from_raw(op as i32));
            // SAFETY: the caller's promise.
            unsafe { (first.cmd_set_stencil_op_ext)(buffer, face, fail, pass, depth_fail, compare_op(compare)) }
        };
        // SAFETY: the caller's promise; `update` makes only the commands of rows that are on.
        unsafe {
            match self {
                Self::Cull(cull) => (first.cmd_set_cull_mode_ext)(buffer, vk::CullModeFlags::from_raw(cull as u32)),
                Self::FrontIsClockwise(is) => {
                    let face = if is { vk::FrontFace::CLOCKWISE } else { vk::FrontFace::COUNTER_CLOCKWISE };
                    (first.cmd_set_front_face_ext)(buffer, face)
                }
                Self::DepthTest(on) => (first.cmd_set_depth_test_enable_ext)(buffer, on.into()),
                Self::DepthCompare(compare) => (first.cmd_set_depth_compare_op_ext)(buffer, compare_op(compare)),
                Self::DepthWrite(on) => (first.cmd_set_depth_write_enable_ext)(buffer, on.into()),
                Self::StencilTest(on) => (first.cmd_set_stencil_test_enable_ext)(buffer, on.into()),
                Self::FrontStencil(face) => set_stencil(vk::StencilFaceFlags::FRONT, face),
                Self::BackStencil(face) => set_stencil(vk::StencilFaceFlags::BACK, face),
                Self::DepthBias(on) => (second.cmd_set_depth_bias_enable_ext)(buffer, on.into()),
                Self::Restart(on) => (second.cmd_set_primitive_restart_enable_ext)(buffer, on.into()),
                Self::Blends(slot, on) => (third.cmd_set_color_blend_enable_ext)(buffer, slot.into(), 1, &on.into()),
                Self::Equations(slot, [color, alpha]) => {
                    let factor = |factor| vk::BlendFactor::from_raw(factor as i32);
                    let equation = vk::ColorBlendEquationEXT {
                        src_color_blend_factor: factor(color.source),
                        dst_color_blend_factor: factor(color.destination),
                        color_blend_op: vk::BlendOp::from_raw(color.op as i32),
                        src_alpha_blend_factor: factor(alpha.source),
                        dst_alpha_blend_factor: factor(alpha.destination),
                        alpha_blend_op: vk::BlendOp::from_raw(alpha.op as i32),
                    };
                    (third.cmd_set_color_blend_equation_ext)(buffer, slot.into(), 1, &equation)
                }
                Self::WriteMask(slot, mask) => {
                    let mask = vk::ColorComponentFlags::from_raw(mask.bits().into());
                    (third.cmd_set_color_write_mask_ext)(buffer, slot.into(), 1, &mask)
                }
                Self::UsesLogicOp(on) => (third.cmd_set_logic_op_enable_ext)(buffer, on.into()),
                Self::LogicOp(op) => (second.cmd_set_logic_op_ext)(buffer, vk::LogicOp::from_raw(op as i32)),
            }
        }
    }
}
