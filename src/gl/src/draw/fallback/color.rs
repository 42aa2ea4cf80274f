//! Advanced blending; and logic ops, alpha to one, and blending from two sources or of some formats, where they lack.
//!
//! The fragment host does what it can from the shader's colours alone, and leaves the rest to the blender where that is
//! exact. Otherwise it reads the framebuffer, and the draw's primitives take turns unless the device orders the reads.

use tuff_pixel::Numeric;
use tuff_wire::{
    AttachmentBlend, Blend, BlendEquation, BlendFactor, BlendOp, ColorMask, Features, FormatUses, LogicOp,
    MAX_COLOR_ATTACHMENTS, RasterFlags,
};

use super::{Emulation, job::Job};
use crate::{Context, Error, Result, error::require, state::Enables, vertex::indices_of};

/// In a job, in place of a logic op.
const BLENDS: u32 = 16;
/// The same for the first advanced equation, which the others follow.
const ADVANCED: u32 = 17;

const fn add(source: BlendFactor, destination: BlendFactor) -> BlendEquation {
    BlendEquation { source, destination, op: BlendOp::Add }
}

const UNBLENDED: [BlendEquation; 2] = [add(BlendFactor::One, BlendFactor::Zero); 2];

/// Whether the host can scale the source, and the blender do the rest without knowing the sources as they were.
fn separates(equation: &BlendEquation) -> bool {
    use BlendFactor::*;
    let of_destination = |factor| {
        matches!(factor, DestinationColor | OneMinusDestinationColor | DestinationAlpha | OneMinusDestinationAlpha)
    };
    let is_constant = |factor| {
        matches!(factor, Zero | One | ConstantColor | OneMinusConstantColor | ConstantAlpha | OneMinusConstantAlpha)
    };
    !of_destination(equation.source)
        && equation.source != SourceAlphaSaturate
        && (of_destination(equation.destination) || is_constant(equation.destination))
}

/// The host's part of `op`, if it has one, and whether that reads the framebuffer. Gives the blender its part.
fn share_logic(op: LogicOp, numeric: Numeric, attachment: &mut AttachmentBlend) -> Option<(LogicOp, bool)> {
    match op {
        LogicOp::Copy => None,
        LogicOp::NoOp => {
            attachment.write = ColorMask::empty();
            None
        }
        LogicOp::Clear | LogicOp::Set | LogicOp::CopyInverted => Some((op, false)),
        LogicOp::Invert if numeric == Numeric::Unorm => {
            attachment.equations = Some([add(BlendFactor::OneMinusDestinationColor, BlendFactor::Zero); 2]);
            Some((LogicOp::Set, false))
        }
        _ => Some((op, true)),
    }
}

impl Context {
    pub(super) fn blender_falls_short(&self) -> bool {
        let (state, capabilities) = (&self.pipeline, self.recorder.capabilities());
        match state.enabled.contains(Enables::COLOR_LOGIC_OP) {
            _ if self.lacks_alpha_to_one() => true,
            true => state.logic_op != LogicOp::Copy && !capabilities.has(Features::LOGIC_OP),
            false if state.advanced_equation(0).is_some() => true,
            false => state.blended != 0 && (0..MAX_COLOR_ATTACHMENTS).any(|slot| self.hosted_equations(slot).is_some()),
        }
    }

    fn lacks_alpha_to_one(&self) -> bool {
        self.pipeline.applies_to_alpha(Enables::SAMPLE_ALPHA_TO_ONE, &self.draws.target)
            && !self.recorder.capabilities().has(Features::ALPHA_TO_ONE)
    }

    /// An advanced equation takes one draw buffer, and a shader that allows it.
    pub(super) fn check_advanced_blend(&self) -> Result {
        let (drawn, allowed) = (self.draws.target.color_mask(), self.drawing()?.reflection().usage.blend_support);
        let mut equations = indices_of(drawn.into()).filter_map(|slot| self.pipeline.advanced_equation(slot));
        require(equations.all(|equation| drawn == 1 && allowed >> equation as u8 & 1 != 0), Error::InvalidOperation)
    }

    /// Those of an attachment that the blender cannot blend as asked, and whether it can blend it at all.
    fn hosted_equations(&self, slot: usize) -> Option<([BlendEquation; 2], bool)> {
        let (state, target, capabilities) = (&self.pipeline, &self.draws.target, self.recorder.capabilities());
        let blends = capabilities.format(target.target.colors[slot]?.format).uses.contains(FormatUses::BLEND);
        // A host hands the blender only one source.
        let has_sources = capabilities.has(Features::DUAL_SOURCE_BLEND) && !self.lacks_alpha_to_one();
        let lacks_source = slot == 0 && !has_sources && state.uses_second_source();
        let equations = (lacks_source || !blends).then(|| state.pack_equations(target, slot))??;
        (equations != UNBLENDED).then_some((equations, blends))
    }

    /// Gives the host its part, and returns the blender's.
    pub(super) fn share_colors(&self, job: &mut Job, Emulation { hosting, .. }: &mut Emulation) -> Blend {
        let (state, target, device) = (&self.pipeline, &self.draws.target, self.recorder.device());
        let mut blend = state.pack_blend(device, target);
        let [covers, to_one] = [Enables::SAMPLE_ALPHA_TO_COVERAGE, Enables::SAMPLE_ALPHA_TO_ONE]
            .map(|it| state.applies_to_alpha(it, target));
        let words = |equations: [BlendEquation; 2]| {
            equations.map(|it| [it.source as u32, it.destination as u32, it.op as u32, 0])
        };
        job.equations.fill(words(UNBLENDED));
        for (slot, attachment) in blend.attachments.iter_mut().enumerate().filter(|(_, it)| !it.write.is_empty()) {
            let Some(info) = target.target.colors[slot].map(|it| it.format.info()) else { continue };
            let share = if state.enabled.contains(Enables::COLOR_LOGIC_OP) {
                let applies = info.numeric != Numeric::Float && !info.srgb;
                let share = applies.then(|| share_logic(state.logic_op, info.numeric, attachment));
                share.flatten().map(|(op, reads)| (op as u32, reads))
            } else if let Some(equation) = state.advanced_equation(slot) {
                (!info.numeric.is_integer()).then_some((ADVANCED + equation as u32, true))
            } else {
                self.hosted_equations(slot).map(|(mut equations, blends)| {
                    let reads = !(blends && equations.iter().all(separates));
                    attachment.equations =
                        (!reads).then(|| equations.map(|it| BlendEquation { source: BlendFactor::One, ..it }));
                    if !reads {
                        equations = equations.map(|it| add(it.source, BlendFactor::Zero));
                    }
                    job.equations[slot] = words(equations);
                    (BLENDS, reads)
                })
            };
            let only_alpha = (to_one && !info.numeric.is_integer()).then_some((BLENDS, false));
            let Some((op, reads)) = share.or(only_alpha) else { continue };
            let has_alpha = target.colors[slot].is_some_and(|format| format.base.has_alpha());
            let bits = u32::from_le_bytes([info.red, info.green, info.blue, info.alpha]);
            job.targets[slot] = [bits, info.numeric as u32, op, has_alpha.into()];
            hosting.combined |= 1 << slot;
            hosting.read |= u8::from(reads) << slot;
        }
        // The device would take coverage from the host's alpha. Reading is what runs the host for each sample.
        let covers = covers && hosting.combined & 1 != 0 && device.capabilities().has(Features::SAMPLE_SHADING);
        job.alpha_operations.set(RasterFlags::ALPHA_TO_COVERAGE, covers);
        job.alpha_operations.set(RasterFlags::ALPHA_TO_ONE, to_one);
        hosting.read |= u8::from(covers);
        hosting.reads_samples = hosting.read != 0 && target.target.samples > 1;
        if hosting.reads_samples && !device.capabilities().has(Features::SAMPLE_SHADING) {
            device.note_unsupported("Reading a multisampled framebuffer to blend on this device");
            (hosting.combined, hosting.read, hosting.reads_samples) = (hosting.combined & !hosting.read, 0, false);
        }
        blend
    }
}
