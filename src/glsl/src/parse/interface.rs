//! The layouts of inputs and outputs: components, streams, and where transform feedback captures them.

use super::Parser;
use crate::Stage;
use crate::ir::Mode;
use crate::log::{Result, fail};
use crate::qualifiers::{Capture, Qualifiers};
use crate::types::Type;

impl Parser<'_> {
    pub(super) fn check_component(&self, name: &str, mode: Mode, ty: &Type, qualifiers: &Qualifiers) -> Result<()> {
        let Some(component) = qualifiers.component else { return Ok(()) };
        if qualifiers.location.is_none() || !matches!(mode, Mode::In | Mode::Out) {
            fail!(self.here(), "`component` is only for an input or an output with a location");
        }
        match ty.innermost().numeric().filter(|numeric| !numeric.is_matrix()) {
            Some(vector)
                if component < 4 && component + vector.words() <= 4 && component % vector.scalar.words() == 0 =>
            {
                Ok(())
            }
            _ => fail!(self.here(), "`{name}` is a `{ty}`, which cannot start at component {component}"),
        }
    }

    fn can_be_captured(&self, mode: Mode) -> bool {
        mode == Mode::Out && self.dialect.stage < Stage::Fragment
    }

    /// Checks the stream and the capture of a variable, a block or a default, and fills in what it leaves out.
    pub(super) fn route_output(
        &mut self,
        name: &str,
        mode: Mode,
        ty: &Type,
        qualifiers: &mut Qualifiers,
    ) -> Result<()> {
        let Capture { buffer, offset, stride } = qualifiers.capture;
        let is_routed = qualifiers.capture != Capture::default();
        if !self.can_be_captured(mode) {
            if is_routed || qualifiers.stream.is_some() {
                fail!(self.here(), "`{name}` is not an output that can have a stream or be captured");
            }
            return Ok(());
        }
        qualifiers.stream = qualifiers.stream.or(self.output_defaults.stream);
        if qualifiers.stream >= Some(self.limits.vertex_streams) {
            fail!(self.here(), "the stream of `{name}` passes GL_MAX_VERTEX_STREAMS");
        }
        qualifiers.capture.buffer = buffer.or(self.output_defaults.capture.buffer);
        let buffer = qualifiers.capture.buffer.unwrap_or(0);
        if is_routed && buffer >= self.limits.feedback_buffers.min(4) {
            fail!(self.here(), "the buffer of `{name}` passes GL_MAX_TRANSFORM_FEEDBACK_BUFFERS");
        }
        let align = ty.captured_extent().1;
        if offset.is_some_and(|offset| offset % align != 0 || ty.has_unsized_dimension()) {
            fail!(self.here(), "`{name}` must have a size, and an `xfb_offset` that is a multiple of {align}");
        }
        if stride.is_some() && super::stage::conflicts(&mut self.unit.layout.capture_strides[buffer as usize], stride) {
            fail!(self.here(), "the `xfb_stride` of buffer {buffer} differs from an earlier declaration");
        }
        self.unit.layout.captures |= is_routed;
        Ok(())
    }

    /// The same for a member. If the block is captured as a whole, its offset moves past the member.
    pub(super) fn route_member(
        &mut self,
        name: &str,
        mode: Mode,
        ty: &Type,
        block: &mut Qualifiers,
        member: &mut Qualifiers,
    ) -> Result<()> {
        let differs = |own: Option<u32>, outer: Option<u32>| own.is_some_and(|own| own != outer.unwrap_or(0));
        if differs(member.stream, block.stream) || differs(member.capture.buffer, block.capture.buffer) {
            fail!(self.here(), "`{name}` has another stream or `xfb_buffer` than its block");
        }
        let (size, align) = ty.captured_extent();
        member.stream = block.stream.or(member.stream);
        member.capture.buffer = block.capture.buffer.or(member.capture.buffer);
        member.capture.offset = member.capture.offset.or(block.capture.offset.map(|next| next.next_multiple_of(align)));
        block.capture.offset =
            block.capture.offset.and(member.capture.offset).map(|offset| offset.saturating_add(size).min(1 << 31));
        self.route_output(name, mode, ty, member)
    }
}
