//! Plans how a draw's indices reach the device.
//!
//! Vulkan has no quads, polygons or line loops, restarts only at the largest index, and may lack 8-bit indices and
//! restarts in list topologies. In each of those cases the indices are rewritten into 32-bit ones that it can draw.

use std::ops::Range;

use tuff_wire::{Capabilities, Features, IndexRewrite, IndexType, ListLayout, Order, Topology};

use super::{Emulations, cost};
use crate::state::{Enables, Mode, PipelineState, Provoking};

/// A buffer's indices are converted in blocks of this many, which take about as long as starting the conversion does.
/// It is a multiple of every rewrite's period.
const BLOCK: u32 = cost::DISPATCH as u32;
const _: () = assert!(BLOCK.is_multiple_of(12));

/// Turns strips, fans, loops and polygons into a list of separate primitives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ListConversion {
    pub rewrite: IndexRewrite,
    /// The list topology that the result is drawn with.
    pub topology: Topology,
}

impl ListConversion {
    /// `order` says where each primitive gets its provoking vertex.
    pub fn new(mode: Mode, order: Order, keeps_adjacency: bool) -> Self {
        let (rewrite, topology) = mode.to_list(order, keeps_adjacency);
        Self { rewrite, topology }
    }
}

/// Where the triangles of quads and polygons must have their provoking vertex for this device to find it.
#[inline(always)]
pub fn provoking_order(state: &PipelineState, capabilities: &Capabilities) -> Order {
    match state.provoking {
        Provoking::First => Order::First,
        Provoking::Last if capabilities.has(Features::LAST_VERTEX_PROVOKES) => Order::Last,
        Provoking::Last => Order::LastFirst,
    }
}

/// How the indices of one drawing command are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct IndexPlan {
    pub mode: Mode,
    pub index_type: IndexType,
    pub rewrite: IndexRewrite,
    /// The index that restarts the primitive, if restarts are enabled and the type can hold it.
    pub restart: Option<u32>,
    /// The device cannot do the restarts, so the indices are split at each one and the parts are rewritten apart.
    pub splits: bool,
    /// The rewritten indices are separate primitives, which need no restart between the parts.
    pub is_list: bool,
    /// The device can read the indices as they are.
    pub is_native: bool,
}

impl IndexPlan {
    #[inline(always)]
    pub fn new(mode: Mode, index_type: IndexType, state: &PipelineState, capabilities: &Capabilities) -> Self {
        Self::with_enables(mode, index_type, state.enabled, state, capabilities)
    }

    /// The plan for indices that are known to hold no restart.
    pub fn without_restart(self, state: &PipelineState, capabilities: &Capabilities) -> Self {
        Self::with_enables(self.mode, self.index_type, Enables::empty(), state, capabilities)
    }

    /// Every indexed draw runs this, so it keeps to one branch while restarts are off.
    #[inline(always)]
    fn with_enables(
        mode: Mode,
        index_type: IndexType,
        enabled: Enables,
        state: &PipelineState,
        capabilities: &Capabilities,
    ) -> Self {
        let rewrite = mode.rewrite(provoking_order(state, capabilities));
        let mut is_native =
            rewrite == IndexRewrite::Keep && (index_type != IndexType::U8 || capabilities.has(Features::INDEX_U8));
        let (mut restart, mut splits) = (None, false);
        if enabled.intersects(Enables::PRIMITIVE_RESTART | Enables::PRIMITIVE_RESTART_FIXED_INDEX) {
            let fixed = enabled.contains(Enables::PRIMITIVE_RESTART_FIXED_INDEX);
            restart = Some(if fixed { index_type.largest() } else { state.restart_index })
                .filter(|&index| index <= index_type.largest() && mode != Mode::Patches);
            let cannot_restart = rewrite != IndexRewrite::Keep
                || (mode.list_step().is_some() && !capabilities.has(Features::LIST_RESTART));
            splits = restart.is_some() && cannot_restart;
            is_native &= !splits && restart.is_none_or(|index| index == index_type.largest());
        }
        Self { mode, index_type, rewrite, restart, splits, is_list: splits && mode.list_step().is_some(), is_native }
    }

    /// The same indices, made into a list by `rewrite`.
    pub fn as_list(self, rewrite: IndexRewrite) -> Self {
        Self { rewrite, splits: self.restart.is_some(), is_list: true, is_native: false, ..self }
    }

    /// Whether the device must restart at the largest index.
    #[inline]
    pub fn device_restarts(&self) -> bool {
        self.restart.is_some() && !(self.splits && self.is_list)
    }

    /// The reason for rewriting the indices, other than the primitive type.
    #[inline]
    pub fn reasons(&self) -> Emulations {
        Emulations::INDEX_FORMAT.when(!self.is_native && (self.rewrite == IndexRewrite::Keep || self.splits))
    }

    /// The bytes of `count` indices at `offset` that lie inside a buffer of `size` bytes.
    #[inline(always)]
    pub fn bytes_inside(index_type: IndexType, size: u32, offset: usize, count: u32) -> Range<u32> {
        let (start, shift) = (offset.min(size as usize) as u32, index_type as u32);
        start..start + (count.min((size - start) >> shift) << shift)
    }

    /// The indices in these `bytes` of a buffer, to be rewritten together. The plan must not split them.
    pub fn span(&self, bytes: Range<u32>) -> IndexSpan {
        let period = match self.rewrite {
            IndexRewrite::Keep => Some([1, 1]),
            rewrite => ListLayout::of(rewrite, 0, true).map(|it| [it.period, it.period / it.advance * it.corners]),
        };
        IndexSpan { start: bytes.start, end: bytes.end, index_type: self.index_type, period }
    }

    pub fn decode<'a>(&self, bytes: &'a [u8]) -> impl Iterator<Item = u32> + use<'a> {
        bytes.chunks_exact(self.index_type.bytes() as usize).map(|index| match *index {
            [a, b] => u16::from_ne_bytes([a, b]).into(),
            [a, b, c, d] => u32::from_ne_bytes([a, b, c, d]),
            _ => index[0].into(),
        })
    }

    /// Carries the plan out on the CPU. A primitive that a restart leaves unfinished is dropped.
    pub fn rewritten(&self, bytes: &[u8]) -> Vec<u32> {
        let indices: Vec<u32> = self.decode(bytes).collect();
        let mut output = Vec::with_capacity(indices.len());
        for run in indices.split(|&index| Some(index) == self.restart) {
            let count = self.rewrite.output_count(run.len() as u32);
            let step = self.mode.list_step().filter(|_| self.rewrite == IndexRewrite::Keep);
            let whole = step.map_or(count, |step| count - count % step);
            output.extend((0..whole).map(|position| run[self.rewrite.source(position, run.len() as u32) as usize]));
            output.extend(self.device_restarts().then_some(u32::MAX));
        }
        output
    }
}

/// Bytes of an element buffer whose indices are rewritten together. The result may serve any draw that lies within them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct IndexSpan {
    pub start: u32,
    end: u32,
    index_type: IndexType,
    /// The rewrite repeats after this many indices, and makes that many of them. `None` for a fan or a loop, whose
    /// primitives depend on where its draw starts or ends.
    period: Option<[u32; 2]>,
}

impl IndexSpan {
    pub fn count(self) -> u32 {
        (self.end - self.start) >> self.index_type as u32
    }

    /// Where the rewritten indices of the `drawn` bytes start among this span's, if they are among them.
    #[inline]
    pub fn position_of(self, drawn: &Range<u32>) -> Option<u32> {
        let Some([inputs, outputs]) = self.period else { return (*drawn == (self.start..self.end)).then_some(0) };
        let (skipped, period) = (drawn.start.checked_sub(self.start)?, inputs << self.index_type as u32);
        (drawn.end <= self.end && skipped.is_multiple_of(period)).then_some(skipped / period * outputs)
    }

    /// The span grown to whole blocks of a buffer of `size` bytes, so that draws of nearby ranges share it.
    pub fn in_blocks(self, size: u32) -> Self {
        let Some(whole) = self.whole(size) else { return self };
        let block = BLOCK << self.index_type as u32;
        let start = self.start - (self.start - whole.start) % block;
        Self { start, end: start.saturating_add((self.end - start).next_multiple_of(block)).min(whole.end), ..self }
    }

    /// As much of a buffer of `size` bytes as can be rewritten in step with the span.
    pub fn whole(self, size: u32) -> Option<Self> {
        let period = self.period?[0] << self.index_type as u32;
        Some(Self { start: self.start % period, end: size.max(self.end), ..self })
    }
}

/// The table by which a wrapper finds a primitive among indices that restart, as [`tuff_snippets::RUN_FINDER`] reads it.
///
/// A *run* is the indices between two restarts. For each run, and for two more past the end, the table holds its first
/// index and how many indices `rewrite` makes of all the runs before it.
pub fn restart_table(indices: &[u32], restart: u32, rewrite: IndexRewrite) -> Vec<u32> {
    let lengths = indices.split(|&index| index == restart).map(|run| run.len() as u32).chain([0, 0]);
    let entries = lengths.scan([0, 0u32], |next, length| {
        let [start, rewritten] = *next;
        *next = [start + length + 1, rewritten.saturating_add(rewrite.output_count(length))];
        Some([start, rewritten])
    });
    entries.flatten().collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::emulate::testing::{SMOOTH, Scene};

    fn with_restart_at_9(missing: Features, mode: Mode) -> IndexPlan {
        let mut scene = Scene::new(missing, &SMOOTH);
        scene.state.enabled |= Enables::PRIMITIVE_RESTART;
        scene.state.restart_index = 9;
        IndexPlan::new(mode, IndexType::U8, &scene.state, &scene.capabilities)
    }

    #[test]
    fn byte_indices_are_converted_only_where_the_device_lacks_them() {
        for (missing, reasons) in
            [(Features::empty(), Emulations::empty()), (Features::INDEX_U8, Emulations::INDEX_FORMAT)]
        {
            let scene = Scene::new(missing, &SMOOTH);
            let plan = IndexPlan::new(Mode::Triangles, IndexType::U8, &scene.state, &scene.capabilities);
            assert_eq!((plan.is_native, plan.reasons()), (missing.is_empty(), reasons));
        }
    }

    #[test]
    fn restarts_split_lists_and_loops() {
        let triangles = with_restart_at_9(Features::LIST_RESTART, Mode::Triangles);
        assert_eq!(triangles.rewritten(&[0, 1, 9, 2, 3, 4, 5]), [2, 3, 4]);
        let loops = with_restart_at_9(Features::empty(), Mode::LineLoop);
        assert_eq!(loops.rewritten(&[0, 1, 9, 2, 3]), [0, 1, 0, u32::MAX, 2, 3, 2, u32::MAX]);
        assert_eq!([triangles, loops].map(|plan| plan.device_restarts()), [false, true]);
    }

    #[test]
    fn a_block_or_the_whole_buffer_gives_each_draw_the_indices_of_its_own_rewrite() {
        let scene = Scene::new(Features::empty(), &SMOOTH);
        let bytes: Vec<u8> = (0..20_000u16).flat_map(u16::to_ne_bytes).collect();
        for mode in [Mode::Triangles, Mode::TriangleStrip, Mode::Quads, Mode::QuadStrip, Mode::TriangleFan] {
            let plan = IndexPlan::new(mode, IndexType::U16, &scene.state, &scene.capabilities);
            let plan = plan.as_list(mode.to_list(Order::LastFirst, false).0);
            let rewritten = |span: IndexSpan| plan.rewritten(&bytes[span.start as usize..span.end as usize]);
            for drawn in [0, 7, 6140, 6145, 19_986].map(|first| 2 * first..2 * (first + 14)) {
                let (own, size) = (plan.span(drawn.clone()), bytes.len() as u32);
                assert!(own.in_blocks(size).count() <= 2 * BLOCK);
                for span in [own.in_blocks(size), own.whole(size).unwrap_or(own)] {
                    let position = span.position_of(&drawn).unwrap() as usize;
                    assert!(rewritten(span)[position..].starts_with(&rewritten(own)), "{mode:?}, {drawn:?}");
                    assert_eq!(span.position_of(&(drawn.start + 2..drawn.end)), None);
                }
            }
        }
    }

    #[test]
    fn a_restart_table_has_each_run_and_two_past_the_end() {
        let table = restart_table(&[0, 1, 2, 3, 9, 9, 4, 5, 6], 9, IndexRewrite::Fan { rotation: 0 });
        assert_eq!(table, [[0, 0], [5, 6], [6, 6], [10, 9], [11, 9]].as_flattened());
    }
}
