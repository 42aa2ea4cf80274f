//! Plans the emulations that need to see tessellated primitives: transform feedback and their count on a device that has no
//! transform feedback, such as an Adreno 6xx, and all that a vertex wrapper draws.
//!
//! No wrapper can tessellate, so one runs as a geometry shader after the device's tessellator, and appends a record of each
//! primitive to a buffer. Those come in any order, while GL keeps the order of instances and patches (OpenGL 4.6, section
//! 13.3.2). So the CPU waits for the records, and sorts them into the application's buffers, or into one that a vertex
//! wrapper then *replays*.

use tuff_glsl::{Feedback, Stage, Variant};
use tuff_wire::Features;

use super::{DrawFacts, FeedbackBy, passes::DrawPass, raster::Outline, wrapper::Parameters};
use crate::{
    objects::program::can_wrap_tessellated,
    state::{FixedState, Mode},
};

/// The words at the start of a record by which it is sorted. `shaders/tessellated.glsl` has the same number.
const KEY_WORDS: usize = 10;

/// Whether a wrapper can see the draw's primitives, with or without a [`TessellatedPass`].
pub fn can_wrap(facts: &DrawFacts) -> bool {
    facts.mode != Mode::Patches || can_wrap_tessellated(facts.capabilities)
}

/// What a wrapper must do in place of the device's transform feedback, for a draw that it can do that for.
pub fn feedback_purpose(facts: &DrawFacts) -> Option<Purpose> {
    let counts = facts.generated.is_emulated && facts.lacks(Features::TRANSFORM_FEEDBACK);
    let purpose =
        if facts.feedback == FeedbackBy::Wrapper { Some(Purpose::Store) } else { counts.then_some(Purpose::Count) };
    purpose.filter(|_| facts.mode == Mode::Patches && can_wrap(facts) && !facts.is_repeat())
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// The primitives are only counted, for a query.
    Count,
    /// They are counted, and stored for transform feedback.
    Store,
    /// They are kept for the later passes to draw.
    Replay,
}

pub struct TessellatedPass {
    /// The draw without rasterising. Its wrapper's role is left to the caller, who knows the number of instances.
    pub draw: DrawPass,
    pub purpose: Purpose,
}

impl TessellatedPass {
    pub fn new(facts: &DrawFacts, fixed: &FixedState, variant: &Variant, purpose: Purpose) -> Self {
        // The pass may be repeated, so it leaves the stores to the device's own pass unless the outputs need them.
        let omits_side_effects = !facts.reflection().side_effects.reach_outputs;
        let variant = Variant { feedback: false, omits_side_effects, ..*variant };
        let mut draw = DrawPass { is_counted: false, ..DrawPass::on_device(&fixed.with_discard(), &variant, None) };
        draw.wrapper.outline = Outline::whole(facts.output_shape());
        draw.parameters = Parameters::of_state(facts, &fixed.raster, &fixed.viewport);
        draw.wrapper.recorded_stage = (purpose == Purpose::Replay).then_some(Stage::TessEvaluation);
        Self { draw, purpose }
    }
}

/// The layout of the records for one transform feedback buffer, or for a replay.
///
/// A record starts with its key: the instance, the patch, the tessellation coordinates of three corners, the geometry
/// shader's invocation, and the first record of that invocation. Then come its vertices, as the buffer is to hold them.
pub struct TessellatedRecords {
    /// For each word of a vertex, whether an output is recorded there. The buffer keeps what it has in the others.
    is_output: Vec<bool>,
    vertices: usize,
}

impl TessellatedRecords {
    pub fn new(feedback: &Feedback, buffer: usize, vertices: u32) -> Self {
        let mut is_output = vec![false; feedback.strides[buffer] as usize / 4];
        for varying in feedback.varyings.iter().filter(|varying| varying.buffer as usize == buffer) {
            let words = varying.ty.map_or(0, |ty| u32::from(ty.rows) * u32::from(ty.columns) * ty.scalar.words());
            is_output
                .iter_mut()
                .skip(varying.offset as usize / 4)
                .take((words * varying.size) as usize)
                .for_each(|it| *it = true);
        }
        Self { is_output, vertices: vertices as usize }
    }

    /// Records of whole vertices, which have this many vectors.
    pub fn whole(slots: u32, vertices: u32) -> Self {
        Self { is_output: vec![true; 4 * slots as usize], vertices: vertices as usize }
    }

    pub fn vertex_words(&self) -> u32 {
        self.is_output.len() as u32
    }

    /// The number of primitives in these records.
    pub fn count(&self, records: &[u32]) -> u32 {
        (4 * records.len() / self.record_bytes()) as u32
    }

    pub fn has_gaps(&self) -> bool {
        self.is_output.contains(&false)
    }

    /// The bytes of one primitive without its key.
    pub fn primitive_bytes(&self) -> usize {
        4 * self.vertices * self.is_output.len()
    }

    pub fn record_bytes(&self) -> usize {
        4 * KEY_WORDS + self.primitive_bytes()
    }

    /// Writes the first of the `records` in GL's order to `destination`, until that is full.
    pub fn sort_into(&self, records: &[u32], destination: &mut [u32]) {
        let mut sorted: Vec<_> = records.chunks_exact(self.record_bytes() / 4).collect();
        // The sort is stable, and one invocation's records are in order already.
        sorted.sort_by_key(|&record| &record[..KEY_WORDS]);
        let words = sorted.iter().flat_map(|record| &record[KEY_WORDS..]).zip(self.is_output.iter().cycle());
        for (place, (&word, &is_output)) in destination.iter_mut().zip(words) {
            if is_output {
                *place = word;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn records_are_sorted_by_their_keys_and_leave_gaps_alone() {
        let layout = TessellatedRecords { is_output: vec![true, false], vertices: 1 };
        let record = |instance, patch, value| [instance, patch, 0, 0, 0, 0, 0, 0, 0, 0, value, 99];
        let records = [record(1, 0, 4), record(0, 1, 2), record(0, 1, 3), record(0, 0, 1)];
        let mut destination = [7; 6];
        layout.sort_into(records.as_flattened(), &mut destination);
        assert_eq!(destination, [1, 7, 2, 7, 3, 7]);
    }
}
