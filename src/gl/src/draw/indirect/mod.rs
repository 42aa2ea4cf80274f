//! Draws whose parameters are in a buffer.
//!
//! The GPU reads them. Where the indices must be rewritten, all of them are, and a compute pass moves each draw to its
//! part of the result. Only what cannot be done without knowing the counts reads the parameters here, and so waits if
//! the GPU is still to write them: `docs/fallbacks.md` lists those cases.

use tuff_wire::{
    BufferOffset, Features, IndexRewrite, IndexType, IndirectDraws, Instances, Placement, Relisting,
    record::{ConvertDraws, ConvertIndices, DrawIndirect},
};

use super::{Dirty, Mode, fallback::Listing, indices::Reading};
use crate::{
    Context, Error, Result,
    buffer::{Buffer, BufferTarget, Derivation},
    edge::In,
    error::require,
    names::Shared,
    vertex::Source,
};

/// A buffer, and an offset that was checked against it.
type Place = (Shared<Buffer>, u32);

/// One command, less where its parameters are.
struct Request {
    mode: Mode,
    indices: Option<(Reading, Shared<Buffer>)>,
    count: u32,
    stride: u32,
    /// Holds the number of draws, if that is below `count`.
    limit: Option<Place>,
}

impl Request {
    fn restarts(&self) -> bool {
        self.indices.as_ref().is_some_and(|(reading, _)| reading.restarts())
    }

    fn draw_bytes(&self) -> u32 {
        IndirectDraws::draw_bytes(self.indices.is_some())
    }

    fn span(&self) -> usize {
        self.count.checked_sub(1).map_or(0, |last| last as usize * self.stride as usize + self.draw_bytes() as usize)
    }
}

/// How the device draws a request.
#[derive(Clone, Copy)]
struct Plan {
    reordering: Option<Listing>,
    relisting: Option<(IndexRewrite, Relisting)>,
}

impl Context {
    pub(super) fn arguments_in(&self, target: BufferTarget, offset: usize, bytes: usize) -> Result<Place> {
        require(offset.is_multiple_of(4), Error::InvalidValue)?;
        let holds =
            |buffer: &Shared<Buffer>| !buffer.is_lent() && (bytes == 0 || buffer.range(offset, bytes).is_some());
        Ok((self.buffers.bound(target).clone().filter(holds).ok_or(Error::InvalidOperation)?, offset as u32))
    }

    fn draw_indirect(
        &mut self,
        mode: Mode,
        index_type: Option<IndexType>,
        pointer: In<u8>,
        limit: Option<usize>,
        count: u32,
        stride: u32,
    ) -> Result {
        require(mode.exists_in(self.api(), self.recorder.capabilities().features), Error::InvalidEnum)?;
        require(stride.is_multiple_of(4) && pointer.offset().is_multiple_of(4), Error::InvalidValue)?;
        let array = self.vertices.current();
        let (elements, has_client_arrays) =
            (array.elements.clone().filter(|it| !it.is_lent()), array.reads_caller_memory());
        require(!self.is_es() || (self.bound_array()? != 0 && !has_client_arrays), Error::InvalidOperation)?;
        self.check_indexed_draw()?;
        let indices = index_type.map(|kind| Ok((self.reading(mode, kind), elements.ok_or(Error::InvalidOperation)?)));
        let request = Request {
            mode,
            indices: indices.transpose()?,
            count,
            stride: if stride == 0 { IndirectDraws::draw_bytes(index_type.is_some()) } else { stride },
            limit: limit.map(|offset| self.arguments_in(BufferTarget::Parameter, offset, 4)).transpose()?,
        };
        if self.is_compatibility() && limit.is_none() && self.buffers.bound(BufferTarget::DrawIndirect).is_none() {
            return self.draw_directly(&request, pointer.bytes(request.span())?);
        }
        let arguments = self.arguments_in(BufferTarget::DrawIndirect, pointer.offset(), request.span())?;
        if count == 0 {
            return self.check_drawable(mode);
        }
        if !has_client_arrays && !self.diverts(mode) {
            (self.draws.parameters.indirect, self.draws.vertices.instances) =
                (Some(index_type.is_some()), Instances::ONE);
            self.dirty |= Dirty::VARIANT;
            let is_done = self.draw_from_buffer(&request, &arguments);
            self.draws.parameters.indirect = None;
            self.dirty |= Dirty::VARIANT;
            self.recorder.end_call();
            if is_done? {
                return Ok(());
            }
        }
        let (buffer, offset) = arguments;
        let bytes = buffer.read(&mut self.recorder, offset..offset + request.span() as u32)?.to_vec();
        self.draw_directly(&request, &bytes)
    }

    fn draw_directly(&mut self, request: &Request, arguments: &[u8]) -> Result {
        let word = |bytes: &[u8]| bytemuck::pod_read_unaligned::<u32>(&bytes[..4]);
        let count = match &request.limit {
            Some((buffer, offset)) => request.count.min(word(&buffer.read(&mut self.recorder, *offset..offset + 4)?)),
            None => request.count,
        };
        self.check_drawable(request.mode)?;
        self.draw_each(0..count as usize, |context, draw| {
            let word = |index: usize| word(&arguments[draw * request.stride as usize + 4 * index..]);
            let (mode, [count, instances, first]) =
                (request.mode, [0, 1, 2].map(|index| word(index).min(i32::MAX as u32)));
            match &request.indices {
                _ if count == 0 || instances == 0 => Ok(()),
                Some((Reading { index_type, .. }, _)) => {
                    let indices = In::of_offset(first as usize * index_type.bytes() as usize);
                    context.draw_elements_instanced_base_vertex_base_instance(
                        mode,
                        count,
                        *index_type,
                        indices,
                        instances,
                        word(3) as i32,
                        word(4),
                    )
                }
                None => context.draw_arrays_instanced_base_instance(mode, first, count, instances, word(3)),
            }
        })
    }

    /// The most vertices that the prepared draw's buffers hold. `None` if it fetches none.
    fn vertices_held(&mut self) -> Option<u32> {
        let id = self.vertices.layout(self.recorder.device());
        let bindings =
            self.vertices.layouts.get(id).feeds.iter().map(|feed| self.vertices.current().binding(feed.binding.into()));
        let held = bindings.filter(|binding| binding.divisor == 0 && binding.stride > 0).map(|binding| match &binding
            .source
        {
            Source::Buffer(Some(buffer), start) => {
                (buffer.size() as usize).saturating_sub(*start).div_ceil(binding.stride as usize) as u32
            }
            _ => 0,
        });
        held.min()
    }

    /// For the prepared draw. `None` if its counts must be known.
    fn plan(&mut self, request: &Request) -> Option<Plan> {
        let id = self.vertices.layout(self.recorder.device());
        let repeats = self.vertices.layouts.get(id).feeds.iter().any(|feed| feed.repeats > 1);
        let reordering = self.only_reordering(request.mode).filter(|_| !repeats && !self.lacks_parameters())?;
        let rewrite = reordering.map_or_else(|| request.mode.rewrite(self.order()), |(rewrite, _)| rewrite);
        let inputs = match &request.indices {
            Some((reading, _)) if reading.splits => return None,
            _ if rewrite == IndexRewrite::Keep => return Some(Plan { reordering, relisting: None }),
            Some((reading, _)) if reading.restart.is_some() => return None,
            Some((reading, buffer)) => buffer.size() / reading.index_type.bytes(),
            None => self.vertices_held()?,
        };
        Some(Plan {
            reordering,
            relisting: Some((rewrite, Relisting::of(rewrite, inputs, request.indices.is_some())?)),
        })
    }

    /// Binds every index that any draw could name.
    fn bind_all_indices(&mut self, request: &Request, plan: Plan) -> Result {
        let (bound, recorder) = (&mut self.draws.indices, &mut self.recorder);
        let Some((reading @ Reading { index_type, restart, .. }, buffer)) =
            request.indices.as_ref().map(|(reading, buffer)| (*reading, buffer))
        else {
            return plan
                .relisting
                .map_or(Ok(()), |(rewrite, it)| bound.bind_pattern(recorder, rewrite, it.inputs).map(drop));
        };
        let inputs = buffer.size() / index_type.bytes();
        let (derivation, rewrite, parts, length) = match plan.relisting {
            None if reading.is_native => {
                let start = buffer.at(&recorder.stream, 0);
                bound.bind(recorder, start, index_type);
                return Ok(());
            }
            None => {
                let rewrite = IndexRewrite::Keep;
                (Derivation::Indices { offset: 0, count: inputs, index_type, rewrite, restart }, rewrite, 1, inputs)
            }
            Some((rewrite, it)) => (Derivation::Relisted { index_type, rewrite }, rewrite, it.period, it.part_length()),
        };
        let start =
            buffer.derived(recorder, derivation, 4 * u64::from(parts) * u64::from(length), |stream, start| {
                for part in 0..parts.min(inputs) {
                    let (source, count) = (buffer.at(stream, part * index_type.bytes()), inputs - part);
                    let destination = BufferOffset { offset: 4 * part * length, ..start };
                    stream.write(ConvertIndices { source, index_type, count, rewrite, restart, destination });
                }
            })?;
        bound.bind(recorder, start, IndexType::U32);
        Ok(())
    }

    /// Returns false, having drawn nothing, if the device cannot.
    fn draw_from_buffer(&mut self, request: &Request, (buffer, offset): &Place) -> Result<bool> {
        if self.prepare_draw(request.mode, request.restarts(), |_| Ok(()))?.is_none() {
            return Ok(true);
        }
        let Some(plan) = self.plan(request) else { return Ok(false) };
        let &Request { count, stride, .. } = request;
        let capabilities = self.recorder.capabilities();
        let (most, is_indexed) = (capabilities.limits.indirect_draws, request.indices.is_some());
        let overlaps = stride < request.draw_bytes();
        let can_limit = capabilities.has(Features::INDIRECT_COUNT) && count <= most;
        let converts = plan.relisting.is_some() || overlaps || (request.limit.is_some() && !can_limit);
        let given = |context: &Self, first: u32, count| {
            let stream = &context.recorder.stream;
            let limit = request.limit.as_ref().map(|(buffer, offset)| buffer.at(stream, *offset));
            (IndirectDraws { start: buffer.at(stream, offset + first * stride), count, stride, is_indexed }, limit)
        };
        let comes_indexed = is_indexed || plan.relisting.is_some();
        let bytes = IndirectDraws::draw_bytes(comes_indexed);
        let converted =
            converts.then(|| self.recorder.scratch(4 + u64::from(count) * u64::from(bytes), Placement::Device));
        let converted = converted.transpose()?;
        if let Some(converted) = &converted {
            let ((draws, limit), stream) = (given(self, 0, count), &mut self.recorder.stream);
            let (relisting, destination) = (plan.relisting.map(|(_, it)| it), converted.at(stream, 4));
            stream.write(ConvertDraws { draws, limit, relisting, destination });
        }
        // The server's own loop would number each of its commands' draws from zero.
        let step = if self.tells_draws_apart() { most } else { count };
        let result = (0..count).step_by(step as usize).try_for_each(|first| {
            self.set_draw_id(first);
            self.prepare_draw(request.mode, request.restarts(), |context| {
                plan.reordering.into_iter().for_each(|(_, topology)| context.override_topology(topology));
                context.bind_all_indices(request, plan)
            })?;
            let count = step.min(count - first);
            let (draws, limit) = match &converted {
                Some(it) => {
                    (IndirectDraws::packed(it.at(&self.recorder.stream, 4 + first * bytes), count, comes_indexed), None)
                }
                None => given(self, first, count),
            };
            self.recorder.stream.write(DrawIndirect { draws, limit });
            self.recorder.stream.end_call();
            Ok(())
        });
        self.set_draw_id(0);
        result.map(|()| true)
    }

    pub fn draw_arrays_indirect(&mut self, mode: Mode, pointer: In<u8>) -> Result {
        self.draw_indirect(mode, None, pointer, None, 1, 0)
    }

    pub fn draw_elements_indirect(&mut self, mode: Mode, index_type: IndexType, pointer: In<u8>) -> Result {
        self.draw_indirect(mode, Some(index_type), pointer, None, 1, 0)
    }

    pub fn multi_draw_arrays_indirect(&mut self, mode: Mode, pointer: In<u8>, count: u32, stride: u32) -> Result {
        self.draw_indirect(mode, None, pointer, None, count, stride)
    }

    pub fn multi_draw_elements_indirect(
        &mut self,
        mode: Mode,
        index_type: IndexType,
        pointer: In<u8>,
        count: u32,
        stride: u32,
    ) -> Result {
        self.draw_indirect(mode, Some(index_type), pointer, None, count, stride)
    }

    pub fn multi_draw_arrays_indirect_count(
        &mut self,
        mode: Mode,
        pointer: In<u8>,
        limit: usize,
        count: u32,
        stride: u32,
    ) -> Result {
        self.draw_indirect(mode, None, pointer, Some(limit), count, stride)
    }

    pub fn multi_draw_elements_indirect_count(
        &mut self,
        mode: Mode,
        index_type: IndexType,
        pointer: In<u8>,
        limit: usize,
        count: u32,
        stride: u32,
    ) -> Result {
        self.draw_indirect(mode, Some(index_type), pointer, Some(limit), count, stride)
    }
}
