//! One drawing command as a value, and how a command that stands for several draws is taken apart.

use std::{borrow::Cow, ops::Range};

use tuff_wire::{IndexType, IndirectDraws, Instances};

use crate::{
    Result,
    edge::OffsetOrPointer,
    emulate::indices::IndexPlan,
    objects::{
        Bindings,
        buffer::{Buffer, BufferPosition},
        feedback::VertexCount,
        names::Shared,
        vertex::VertexArray,
    },
    state::{Mode, PipelineState},
    stream::Recorder,
};

#[derive(Clone, Copy)]
pub struct DrawCall<'a> {
    pub mode: Mode,
    pub vertices: Vertices<'a>,
    /// Always one instance for a multi-draw and an indirect draw, whose parameters are elsewhere.
    pub instances: Instances,
    /// The value of `gl_DrawID`.
    pub draw_id: u32,
}

/// Which vertices a command draws.
#[derive(Clone, Copy)]
pub enum Vertices<'a> {
    Arrays {
        first: u32,
        count: u32,
    },
    Indexed {
        index_type: IndexType,
        count: u32,
        indices: OffsetOrPointer<'a>,
        base_vertex: i32,
    },
    /// None of the numbers is negative.
    MultiArrays {
        firsts: &'a [i32],
        counts: &'a [i32],
    },
    MultiIndexed(&'a MultiIndexed<'a>),
    Indirect(&'a IndirectCall<'a>),
    /// As many as a transform feedback object stored from a vertex stream.
    Feedback {
        object: u32,
        stream: usize,
    },
}

pub struct MultiIndexed<'a> {
    pub index_type: IndexType,
    /// None is negative.
    pub counts: &'a [i32],
    pub indices: &'a [OffsetOrPointer<'a>],
    /// Empty if they are all zero.
    pub base_vertices: &'a [i32],
}

/// Draws whose parameters are laid out as `DrawArraysIndirectCommand` or `DrawElementsIndirectCommand`.
pub struct IndirectCall<'a> {
    /// `None` for draws without indices. With indices, an element buffer is bound and is not mapped.
    pub index_type: Option<IndexType>,
    /// Checked to hold [`Self::span`] bytes.
    pub source: IndirectSource<'a>,
    pub draws: u32,
    pub stride: u32,
    /// Holds the number of draws, if that is below `draws`.
    pub count_buffer: Option<BufferPosition>,
}

pub enum IndirectSource<'a> {
    Buffer(BufferPosition),
    /// Only the compatibility profile allows this.
    Client(&'a [u8]),
}

impl<'a> DrawCall<'a> {
    #[inline(always)]
    pub fn new(mode: Mode, vertices: Vertices<'a>, instances: Instances) -> Self {
        Self { mode, vertices, instances, draw_id: 0 }
    }
}

impl MultiIndexed<'_> {
    /// Each draw's count, offset in the element buffer, and base vertex.
    #[inline(always)]
    pub(super) fn draws(&self) -> impl Iterator<Item = (u32, usize, i32)> {
        let all = self.counts.iter().zip(self.indices).zip(self.base_vertices.iter().chain(std::iter::repeat(&0)));
        all.map(|((&count, indices), &base_vertex)| (count as u32, indices.offset(), base_vertex))
    }
}

impl IndirectCall<'_> {
    /// The bytes from the start of the first draw's parameters to the end of the last's.
    pub fn span(is_indexed: bool, draws: u32, stride: u32) -> usize {
        let bytes = IndirectDraws::draw_bytes(is_indexed) as usize;
        draws.checked_sub(1).map_or(0, |last| last as usize * stride as usize + bytes)
    }

    /// One draw without indices, whose parameters start `buffer`.
    pub(super) fn single(buffer: Shared<Buffer>) -> Self {
        let source = IndirectSource::Buffer(BufferPosition { buffer, offset: 0 });
        Self { index_type: None, source, draws: 1, stride: IndirectDraws::draw_bytes(false), count_buffer: None }
    }
}

/// The draws that a command stands for, each with [`Vertices::Arrays`] or [`Vertices::Indexed`].
pub struct DirectCalls<'a> {
    call: DrawCall<'a>,
    /// The parameters of an indirect command.
    parameters: Cow<'a, [u8]>,
    remaining: Range<u32>,
}

fn word(bytes: &[u8], index: usize) -> u32 {
    bytemuck::pod_read_unaligned(&bytes[4 * index..][..4])
}

fn read(recorder: &mut Recorder, BufferPosition { buffer, offset }: &BufferPosition, bytes: usize) -> Result<Vec<u8>> {
    Ok(if bytes == 0 { Vec::new() } else { buffer.read(recorder, *offset..offset + bytes as u32)?.to_vec() })
}

/// Reads the number at a place in a buffer, and waits if the GPU has yet to write it.
pub(super) fn read_count(recorder: &mut Recorder, BufferPosition { buffer, offset }: &BufferPosition) -> Result<u32> {
    let mut bytes = [0; 4];
    buffer.read_once(recorder, *offset, &mut bytes).map(|()| u32::from_ne_bytes(bytes))
}

impl<'a> DirectCalls<'a> {
    /// Waits for any parameters that the GPU has yet to write.
    pub fn of(mut call: DrawCall<'a>, bindings: &Bindings, recorder: &mut Recorder) -> Result<Self> {
        let mut parameters = Cow::Borrowed(&[][..]);
        let draws = match call.vertices {
            Vertices::Arrays { .. } | Vertices::Indexed { .. } => 1,
            Vertices::MultiArrays { counts, .. } | Vertices::MultiIndexed(&MultiIndexed { counts, .. }) => {
                counts.len() as u32
            }
            Vertices::Indirect(IndirectCall { index_type, source, draws, stride, count_buffer }) => {
                let draws = count_buffer.as_ref().map_or(Ok(*draws), |count| read_count(recorder, count))?.min(*draws);
                parameters = match source {
                    IndirectSource::Buffer(start) => {
                        read(recorder, start, IndirectCall::span(index_type.is_some(), draws, *stride))?.into()
                    }
                    IndirectSource::Client(bytes) => Cow::Borrowed(*bytes),
                };
                draws
            }
            Vertices::Feedback { object, stream } => {
                let stored = bindings.feedbacks.stored(object)?;
                let count = match stored.counts[stream] {
                    VertexCount::Known(count) => count,
                    _ => {
                        let buffer = stored.draw_parameters(recorder, stream, 1)?;
                        read_count(recorder, &BufferPosition { buffer, offset: 0 })?.min(i32::MAX as u32)
                    }
                };
                call.vertices = Vertices::Arrays { first: 0, count };
                1
            }
        };
        Ok(Self { call, parameters, remaining: 0..draws })
    }
}

impl<'a> Iterator for DirectCalls<'a> {
    type Item = DrawCall<'a>;

    fn next(&mut self) -> Option<Self::Item> {
        let DrawCall { mode, mut instances, draw_id, .. } = self.call;
        let number = self.remaining.next()?;
        let at = number as usize;
        let vertices = match self.call.vertices {
            Vertices::Arrays { first, count } => Vertices::Arrays { first, count },
            Vertices::Indexed { index_type, count, indices, base_vertex } => {
                Vertices::Indexed { index_type, count, indices, base_vertex }
            }
            Vertices::MultiArrays { firsts, counts } => {
                Vertices::Arrays { first: firsts[at] as u32, count: counts[at] as u32 }
            }
            Vertices::MultiIndexed(&MultiIndexed { index_type, counts, indices, base_vertices }) => {
                let base_vertex = base_vertices.get(at).copied().unwrap_or(0);
                Vertices::Indexed { index_type, count: counts[at] as u32, indices: indices[at], base_vertex }
            }
            Vertices::Indirect(indirect) => {
                let command = &self.parameters[at * indirect.stride as usize..];
                // A direct command could not have been given more.
                let [count, instance_count, first] = [0, 1, 2].map(|index| word(command, index).min(i32::MAX as u32));
                let first_instance = word(command, if indirect.index_type.is_some() { 4 } else { 3 });
                instances = Instances { first: first_instance, count: instance_count };
                indirect.index_type.map_or(Vertices::Arrays { first, count }, |index_type| {
                    let indices = OffsetOrPointer::of_offset(first as usize * index_type.bytes() as usize);
                    Vertices::Indexed { index_type, count, indices, base_vertex: word(command, 3) as i32 }
                })
            }
            Vertices::Feedback { .. } => unreachable!("its count has been read"),
        };
        Some(DrawCall { mode, vertices, instances, draw_id: draw_id + number })
    }
}

impl DrawCall<'_> {
    /// Whether a direct call has no vertex or no instance.
    pub fn is_empty(&self) -> bool {
        let is_empty = matches!(self.vertices, Vertices::Arrays { count: 0, .. } | Vertices::Indexed { count: 0, .. });
        is_empty || self.instances.count == 0
    }

    /// The vertices of a direct call, in a list for each run between restarts. It reads the indices on the CPU.
    pub fn vertex_runs(
        &self,
        state: &PipelineState,
        array: &VertexArray,
        recorder: &mut Recorder,
    ) -> Result<Vec<Vec<u32>>> {
        match self.vertices {
            Vertices::Arrays { first, count } => Ok(vec![(first..first + count).collect()]),
            Vertices::Indexed { index_type, count, indices, base_vertex } => {
                let plan = IndexPlan::new(self.mode, index_type, state, recorder.capabilities());
                let all = super::bind::read_indices(recorder, array, plan, count, indices)?;
                let runs = all.split(|&index| Some(index) == plan.restart);
                Ok(runs.map(|run| run.iter().map(|index| index.saturating_add_signed(base_vertex)).collect()).collect())
            }
            _ => unreachable!("`DirectCalls` takes the other kinds apart first"),
        }
    }
}
