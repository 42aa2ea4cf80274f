//! Plans indirect draws, whose counts are in a buffer that the CPU should not wait for.
//!
//! There are three ways:
//!
//! 1. The device assembles the primitives ([`on_device`]). If the indices need rewriting, all that any draw could name
//!    are rewritten, and a compute pass moves each draw's parameters to its part of the result.
//! 2. A wrapper reads the parameters and pulls the vertices, one draw at a time.
//! 3. The CPU reads the parameters, waiting if it must, and makes direct draws of them ([`needs_counts`]).
//!
//! The first that is possible is taken, unless the third is cheaper by the prices in [`cost`]. The first two pay for the
//! whole element buffer and for the largest number of draws, and the third only for what is drawn.

use tuff_glsl::{Reflection, Usage, VertexRole, Wrapping};
use tuff_wire::{Capabilities, Features, IndexRewrite, IndirectDraws, ListLayout};

use super::{
    cost,
    indices::IndexPlan,
    passes::{Assembler, Barriers, Pass},
    wrapper::Room,
};

/// What is known of an indirect draw's vertices without reading its parameters.
#[derive(Clone, Copy, Debug)]
pub struct IndirectFacts {
    /// `None` if the draw has no indices.
    pub indices: Option<IndexPlan>,
    /// The indices in the element buffer or, without indices, the vertices in the shortest vertex buffer.
    /// `None` if the draw has neither indices nor a per-vertex attribute.
    pub available: Option<u32>,
    /// An attribute has a divisor that the device lacks, so its conversion would need the number of instances.
    pub has_emulated_divisor: bool,
}

/// How the device assembles an indirect draw.
#[derive(Clone, Copy, Debug)]
pub struct DeviceIndirect {
    /// How all the indices are rewritten, and where each draw's part of the result is. `None` if they stay as they are.
    pub conversion: Option<(IndexRewrite, ListLayout)>,
}

/// Whether a program could tell one draw of a multi-draw from another.
#[inline]
pub fn tells_draws_apart(usage: &Usage) -> bool {
    usage.base_vertex || usage.draw_id
}

/// The plan for a draw whose indices must go through `rewrite`. `None` if the device would need the draw's counts.
pub fn on_device(
    draw: IndirectFacts,
    rewrite: IndexRewrite,
    usage: &Usage,
    capabilities: &Capabilities,
) -> Option<DeviceIndirect> {
    let reads_parameters = usage.base_instance || tells_draws_apart(usage);
    if draw.has_emulated_divisor || (reads_parameters && !capabilities.has(Features::DRAW_PARAMETERS)) {
        return None;
    }
    match draw.indices {
        Some(plan) if plan.splits => None,
        _ if rewrite == IndexRewrite::Keep => Some(DeviceIndirect { conversion: None }),
        // After a restart, a primitive's position in the rewritten list no longer follows from its first index.
        Some(plan) if plan.restart.is_some() => None,
        _ => {
            let layout = ListLayout::of(rewrite, draw.available?, draw.indices.is_some())?;
            Some(DeviceIndirect { conversion: Some((rewrite, layout)) })
        }
    }
}

impl DeviceIndirect {
    /// Whether a compute pass must rewrite the parameters of `draws` first. `has_count_buffer` says whether their number
    /// is in a buffer too.
    pub fn rewrites_parameters(&self, draws: &IndirectDraws, has_count_buffer: bool, device: &Capabilities) -> bool {
        // Vulkan wants a stride of at least one whole command (VUID-vkCmdDrawIndirect-drawCount-00476).
        let overlap = draws.stride < IndirectDraws::draw_bytes(draws.is_indexed);
        let reads_count = device.has(Features::INDIRECT_COUNT) && draws.count <= device.limits.indirect_draws;
        self.conversion.is_some() || overlap || (has_count_buffer && !reads_count)
    }
}

/// Whether the device assembles the primitives of each pass, so that no wrapper pulls the vertices.
pub fn are_assembled(passes: &[Pass]) -> bool {
    passes.iter().all(|pass| matches!(pass, Pass::Draw(pass) if matches!(pass.assembler, Assembler::Device(_))))
}

/// How much more each draw costs in `passes` as an indirect draw than as a direct one. `on_device` is `None` if a wrapper
/// pulls its vertices.
pub fn price_of_passes(passes: &[Pass], on_device: Option<DeviceIndirect>) -> u64 {
    // Dispatches find how many vertices a wrapper needs, or move the draw to its part of the converted indices.
    let dispatches = if on_device.is_some_and(|it| it.conversion.is_none()) { 0 } else { 2 * cost::DISPATCH };
    let repeats = |pass: &Pass| if let Pass::Draw(pass) = pass { pass.price_of_layers() } else { 0 };
    passes.iter().map(|pass| dispatches + repeats(pass)).sum()
}

/// The price of each draw past the count buffer's number, in a command that the device assembles but cannot count.
pub fn price_of_empty_draw(device: &Capabilities) -> u64 {
    if device.limits.indirect_draws > 1 { cost::EMPTY_DRAW } else { cost::DRAW }
}

/// Whether `passes` cannot be made without the draw's counts. `is_assembled` says whether [`on_device`] gave a plan.
pub fn needs_counts(passes: &[Pass], is_assembled: bool, reflection: &Reflection, device: &Capabilities) -> bool {
    passes.iter().any(|pass| {
        let pass = match pass {
            // The size of a recording follows the counts.
            Pass::SideEffects(pass) => return pass.records,
            Pass::Feedback(_) => return false,
            // Its wrapper cannot pull vertices, and must know whether there are several instances.
            Pass::Tessellated(_) => return true,
            Pass::Draw(pass) => pass,
        };
        // A pass that only the device's transform feedback sees has a list conversion of its own, which may fail too.
        let may_pull = !is_assembled || (pass.is_counted && pass.fixed.discards());
        let pulling = Wrapping { vertex: Some(VertexRole::Pulls), ..pass.wrapper.wrapping };
        // Vulkan has no indirect barriers, and a wrapper needs a storage buffer to pull vertices from.
        pass.barriers == Barriers::BeforeEachPrimitive
            || (may_pull && Room::new(reflection, &pass.variant, &device.limits, pulling).storage_buffers == 0)
    })
}

#[cfg(test)]
mod tests {
    use tuff_wire::{IndexType, Order};

    use super::*;
    use crate::{
        emulate::testing::{FLAT, Scene},
        state::{Enables, Mode},
    };

    fn plan(scene: &Scene, rewrite: IndexRewrite) -> Option<DeviceIndirect> {
        let indices = Some(IndexPlan::new(scene.mode, IndexType::U16, &scene.state, &scene.capabilities));
        let draw = IndirectFacts { indices, available: Some(300), has_emulated_divisor: false };
        on_device(draw, rewrite, &scene.program.reflection().usage, &scene.capabilities)
    }

    #[test]
    fn rotated_triangles_stay_on_the_device_unless_they_restart() {
        let mut scene = Scene::new(Features::LAST_VERTEX_PROVOKES, &FLAT);
        let rotation = Mode::Triangles.to_list(Order::LastFirst, false).0;
        assert!(plan(&scene, IndexRewrite::Keep).unwrap().conversion.is_none());
        assert_eq!(plan(&scene, rotation).unwrap().conversion.unwrap().1.inputs, 300);
        scene.state.enabled |= Enables::PRIMITIVE_RESTART_FIXED_INDEX;
        assert!(plan(&scene, IndexRewrite::Keep).is_some() && plan(&scene, rotation).is_none());
    }

    #[test]
    fn a_line_loop_needs_a_wrapper_to_find_its_last_vertex() {
        assert!(plan(&Scene::new(Features::empty(), &FLAT), IndexRewrite::CloseLoop).is_none());
    }
}
