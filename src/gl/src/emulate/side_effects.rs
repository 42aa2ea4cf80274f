//! Plans the stores and atomic operations of the vertex and geometry shaders, where the passes that draw cannot make
//! them.
//!
//! Mali cannot store from those stages at all, and a vertex wrapper would repeat each store for every vertex that it
//! draws. So one pass runs the shaders for their *side effects* alone, and the others leave those out. That pass comes
//! first, and runs in fragments if it can, because a dispatch would end the render pass at every draw.
//!
//! If an output depends on a side effect, as on the result of an atomic operation, the shaders cannot run a second
//! time. The first pass is then a dispatch that *records* their outputs, and the others *replay* them.

use tuff_glsl::{Stage, Variant};
use tuff_wire::{Features, IndexRewrite, RasterFlags, Rect};

use super::{
    DrawFacts, Emulations, FeedbackBy,
    passes::{Assembler, DrawPass, Pass, Route},
    raster::Outline,
    wrapper::{FRAGMENT_ROW_SIZE, Parameters},
};
use crate::state::FixedState;

/// The most rows of fragments. Twice as many fit in any device's viewport.
const MOST_ROWS: u32 = 2048;
/// The most vertices or primitives that one fragment takes. Past that, a dispatch has more invocations to spread them
/// over.
const MOST_FOR_A_FRAGMENT: u32 = 16;

/// A wrapper runs the program once for each vertex or, if it runs the geometry shader too, for each primitive.
pub struct SideEffectPass {
    pub variant: Variant,
    pub parameters: Parameters,
    /// The last stage that has side effects, and so the last that runs.
    pub last_stage: Stage,
    /// Lists the vertices or primitives for the wrapper.
    pub rewrite: IndexRewrite,
    pub outline: Outline,
    /// The outputs of `last_stage` are recorded for the later passes.
    pub records: bool,
    /// The pixels of the target, if the pass may run in their fragments.
    pub pixels: Option<Rect>,
    /// The rasteriser's flags for those fragments. They keep the draw's provoking vertex, which Mali cannot change within
    /// a render pass.
    pub raster_flags: RasterFlags,
}

impl SideEffectPass {
    /// The pixels whose fragments are to share `work` vertices or primitives. `None` if a dispatch must.
    ///
    /// They are a strip along the side of the target. A tiler gives each tile to one core, so `turn` chooses another
    /// strip for each draw.
    pub fn fragments(&self, work: u32, turn: u32) -> Option<Rect> {
        let Rect { width, height, .. } = self.pixels.filter(|it| it.width >= FRAGMENT_ROW_SIZE)?;
        let rows = work.div_ceil(FRAGMENT_ROW_SIZE).min(height).min(MOST_ROWS);
        let x = (turn % (width / FRAGMENT_ROW_SIZE) * FRAGMENT_ROW_SIZE) as i32;
        (work <= rows * FRAGMENT_ROW_SIZE * MOST_FOR_A_FRAGMENT).then_some(Rect {
            x,
            y: 0,
            width: FRAGMENT_ROW_SIZE,
            height: rows,
        })
    }
}

/// Whether the passes that draw can leave the side effects to a wrapper. No wrapper can run the tessellation stages.
pub fn can_separate(facts: &DrawFacts) -> bool {
    let program = facts.reflection();
    let stages = program.side_effects.stages;
    !stages.is_empty() && (program.tessellation.is_none() || stages.iter().all(|stage| stage == Stage::Vertex))
}

/// Moves the side effects of a planned draw to a pass of their own, if they need one.
pub fn separate(
    facts: &DrawFacts,
    fixed: &FixedState,
    variant: &Variant,
    route: Route,
    passes: &mut Vec<Pass>,
) -> (Route, Emulations) {
    let is_on_device = |pass: &Pass| matches!(pass, Pass::Draw(DrawPass { assembler: Assembler::Device(_), .. }));
    let runs_once = route != Route::Passes || matches!(&passes[..], [only] if is_on_device(only));
    let effects = facts.reflection().side_effects;
    let last_stage = if effects.stages.contains(Stage::Geometry) { Stage::Geometry } else { Stage::Vertex };
    // The device's own geometry stage cannot replay. Where it could store, its stores are repeated instead.
    let cannot_replay = effects.reach_outputs && last_stage == Stage::Geometry && passes.iter().any(is_on_device);
    // Nor can the device's vertex stage, under a wrapper that follows tessellation.
    let cannot_replay = cannot_replay || passes.iter().any(|pass| matches!(pass, Pass::Tessellated(_)));
    if !can_separate(facts) || cannot_replay || (runs_once && !facts.lacks(Features::VERTEX_STORES)) {
        return (route, Emulations::empty());
    }

    let is_observed = !fixed.discards() || facts.feedback != FeedbackBy::Nothing || facts.generated.is_open;
    if let (Route::Single(conversion), true) = (route, is_observed) {
        passes.push(Pass::Draw(DrawPass::on_device(fixed, variant, conversion)));
    }
    let records = effects.reach_outputs && !passes.is_empty();
    for pass in passes.iter_mut() {
        match pass {
            Pass::Draw(pass) => pass.variant.omits_side_effects = true,
            Pass::Feedback(pass) => pass.variant.omits_side_effects = true,
            Pass::SideEffects(_) | Pass::Tessellated(_) => {}
        }
    }
    let outline = Outline::whole(facts.output_shape());
    // Only a dispatch is ordered before the draw's own fragments.
    let in_fragments = !records && !effects.reach_fragments && !facts.lacks(Features::FRAGMENT_STORES);
    let pass = SideEffectPass {
        variant: Variant { feedback: false, sample_inputs: false, ..*variant },
        parameters: Parameters::of_state(facts, &fixed.raster, &fixed.viewport),
        last_stage,
        rewrite: if last_stage == Stage::Geometry { outline.rewrite(facts) } else { IndexRewrite::Keep },
        outline,
        records,
        pixels: in_fragments.then(|| facts.target.bounds()),
        raster_flags: fixed.raster.flags & RasterFlags::LAST_VERTEX_PROVOKES,
    };
    passes.insert(0, Pass::SideEffects(pass));
    (Route::Passes, Emulations::VERTEX_STORES)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::emulate::testing::Scene;

    fn planned(missing: Features, body: &str) -> Vec<Pass> {
        let vertex = format!("buffer B {{ uint count; }}; void main() {{ {body}; }}");
        let mut scene = Scene::new(missing, &[(Stage::Vertex, &vertex)]);
        scene.target.target.size = [256, 16, 1];
        scene.plan().unwrap().2
    }

    #[test]
    fn stores_run_in_fragments_unless_an_output_needs_their_result() {
        assert!(planned(Features::empty(), "count = 1u").is_empty());
        let [Pass::SideEffects(stores), Pass::Draw(draw)] = &planned(Features::VERTEX_STORES, "count = 1u")[..] else {
            panic!()
        };
        assert!(stores.pixels.is_some() && !stores.records && draw.variant.omits_side_effects);
        let passes = planned(Features::VERTEX_STORES, "gl_Position = vec4(atomicAdd(count, 1u))");
        assert!(matches!(passes[0], Pass::SideEffects(SideEffectPass { records: true, pixels: None, .. })));
    }

    #[test]
    fn draws_take_the_strips_in_turn_and_a_huge_one_takes_a_dispatch() {
        let Pass::SideEffects(pass) = &planned(Features::VERTEX_STORES, "count = 1u")[0] else { panic!() };
        assert_eq!(pass.fragments(65, 5), Some(Rect { x: 64, y: 0, width: 64, height: 2 }));
        assert_eq!(pass.fragments(16 * 64 * 16, 0).map(|it| it.height), Some(16));
        assert_eq!(pass.fragments(16 * 64 * 16 + 1, 0), None);
    }
}
