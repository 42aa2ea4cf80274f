//! Draws whose arguments are in a buffer, and how those follow a rewrite of the indices. Plain data.

use crate::{BufferOffset, IndexRewrite, Topology};

/// Each draw is the words of a count, instances, a first vertex or index, with indices a base vertex, and a first
/// instance. They lie inside the buffer, and `start` and `stride` are whole words.
#[derive(Clone, Copy, Debug)]
pub struct IndirectDraws {
    pub start: BufferOffset,
    /// At least 1.
    pub count: u32,
    pub stride: u32,
    pub is_indexed: bool,
}

impl IndirectDraws {
    pub const fn draw_bytes(is_indexed: bool) -> u32 {
        if is_indexed { 20 } else { 16 }
    }

    pub fn packed(start: BufferOffset, count: u32, is_indexed: bool) -> Self {
        Self { start, count, stride: Self::draw_bytes(is_indexed), is_indexed }
    }

    pub fn span(self) -> u64 {
        u64::from(self.count - 1) * u64::from(self.stride) + u64::from(Self::draw_bytes(self.is_indexed))
    }
}

/// Where any draw's primitives are in a list that was made without knowing the draws.
///
/// A rewrite repeats after `period` indices, so the list holds the whole input once for each of that many starts.
/// Consecutive vertices need only the first, since a base vertex moves it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Relisting {
    /// From one primitive's first input to the next one's, the inputs that one needs, and the indices that it gets.
    pub advance: u32,
    pub reach: u32,
    pub corners: u32,
    pub period: u32,
    /// The indices or vertices that the list was made from.
    pub inputs: u32,
    /// There is no list. The draws come out unindexed, from vertex 0 and instance 0, for a shader that finds its own.
    pub is_hosted: bool,
}

impl Relisting {
    /// `None` if a primitive depends on where its draw ends or, for indices, starts.
    pub fn of(rewrite: IndexRewrite, inputs: u32, is_indexed: bool) -> Option<Self> {
        let turns = match rewrite {
            IndexRewrite::Quads { .. } => false,
            IndexRewrite::Fan { .. } if !is_indexed => false,
            IndexRewrite::List(list) if rewrite.only_grows() => {
                matches!(list.topology, Topology::TriangleStrip | Topology::TriangleStripAdjacency)
            }
            _ => return None,
        };
        let [advance, reach, corners, _] = rewrite.spacing();
        Some(Self {
            advance,
            reach,
            corners,
            period: if turns { 2 * advance } else { advance },
            inputs,
            is_hosted: false,
        })
    }

    /// `corners` vertices for each step of `rewrite`, and perhaps for a few that it turns out not to have.
    pub fn hosted(rewrite: IndexRewrite, inputs: u32, corners: u32) -> Self {
        let [advance, reach, _, closing] = rewrite.spacing();
        Self { advance, reach: reach - closing, corners, period: advance, inputs, is_hosted: true }
    }

    /// The room for each start's part of the list.
    pub fn part_length(self) -> u32 {
        (self.inputs / self.advance).saturating_mul(self.corners)
    }
}
