//! Plans the order of each primitive's vertices.
//!
//! GL takes flat outputs from the last vertex of a primitive by default (OpenGL 4.6, table 13.2), and Vulkan without
//! `VK_EXT_provoking_vertex` from the first. The two also differ in which vertex of a strip's or a fan's triangle comes
//! first, which a geometry shader and transform feedback can see.

use tuff_glsl::{Reflection, Variant};
use tuff_wire::{Features, Order};

use super::{DrawFacts, Emulations, FeedbackBy, indices::ListConversion, raster::Outline};
use crate::state::{Mode, PipelineState, Provoking};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct VertexOrder {
    /// The primitives become a list in GL's order, for a geometry shader or transform feedback, or to drop adjacency.
    pub needs_list: bool,
    /// The triangles become a list in which each starts with its last vertex. That keeps their winding.
    pub rotates: bool,
    /// A wrapper pulls each primitive's vertices, and copies the flat outputs of the last to the others.
    pub needs_wrapper: bool,
    pub reasons: Emulations,
}

pub fn plan(facts: &DrawFacts, variant: &Variant, outline: Outline) -> VertexOrder {
    let (mode, has_geometry) = (facts.mode, facts.has_geometry_shader());
    let device_captures = facts.feedback == FeedbackBy::Device;
    // The tessellator chooses its own order of vertices, so only a geometry shader after it has one to keep.
    let is_ordered = mode != Mode::Patches || has_geometry;
    let mut order = VertexOrder::default();
    if facts.lacks(Features::LAST_VERTEX_PROVOKES) && facts.state.provoking == Provoking::Last && is_ordered {
        let usage = facts.reflection().usage;
        let is_flat = outline.sides > 1 && (usage.flat_varyings || (usage.shaded_colors && variant.flat_colors));
        // The indices of quads and polygons are rewritten in any case, and come out rotated.
        let comes_rotated = matches!(mode, Mode::Quads | Mode::QuadStrip | Mode::Polygon);
        order.needs_list =
            (has_geometry || device_captures) && mode != Mode::Patches && (comes_rotated || mode.shares_corners());
        // A geometry shader moves its own flat outputs (`Variant::rotates_flat_outputs`), unless the device would
        // capture them moved. A line that is turned round covers other pixels, so lines cannot be rotated.
        order.needs_wrapper = is_flat && if has_geometry { device_captures } else { outline.sides == 2 };
        order.rotates = is_flat && !has_geometry && outline.sides > 2 && (order.needs_list || !comes_rotated);
        order.reasons = Emulations::PROVOKING_VERTEX.when(is_flat || order.needs_list);
    } else if facts.lacks(Features::FEEDBACK_KEEPS_PROVOKING) && device_captures && mode.shares_corners() {
        (order.needs_list, order.reasons) = (true, Emulations::TRANSFORM_FEEDBACK);
    }
    // Vulkan allows the adjacency topologies only with geometry shaders.
    if facts.lacks(Features::GEOMETRY_SHADER) && mode.has_adjacency() {
        order.needs_list = true;
        order.reasons |= Emulations::PRIMITIVE_TYPE;
    }
    order
}

impl VertexOrder {
    /// The conversion for a pass that the device assembles and rasterises, if it needs one.
    pub fn conversion(&self, facts: &DrawFacts) -> Option<ListConversion> {
        if self.rotates {
            return Some(ListConversion::new(facts.mode, Order::LastFirst, false));
        }
        self.needs_list.then(|| in_gl_order(facts.mode, facts.state, facts.reflection()))
    }
}

/// The conversion that gives the program its primitives as GL would.
pub fn in_gl_order(mode: Mode, state: &PipelineState, program: &Reflection) -> ListConversion {
    let order = if state.provoking == Provoking::Last { Order::Last } else { Order::First };
    ListConversion::new(mode, order, program.geometry.is_some())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::emulate::testing::{FLAT, SMOOTH, Scene};

    fn order(scene: &Scene) -> VertexOrder {
        plan(&scene.facts(), &Variant::default(), Outline::of(&scene.facts()))
    }

    #[test]
    fn only_flat_outputs_from_the_last_vertex_need_anything() {
        assert_eq!(order(&Scene::new(Features::empty(), &FLAT)), VertexOrder::default());
        assert_eq!(order(&Scene::new(Features::LAST_VERTEX_PROVOKES, &SMOOTH)), VertexOrder::default());
        let mut scene = Scene::new(Features::LAST_VERTEX_PROVOKES, &FLAT);
        scene.state.provoking = Provoking::First;
        assert_eq!(order(&scene), VertexOrder::default());
    }

    #[test]
    fn flat_triangles_are_rotated_and_flat_lines_are_pulled() {
        let mut scene = Scene::new(Features::LAST_VERTEX_PROVOKES, &FLAT);
        let rewrite = order(&scene).conversion(&scene.facts()).unwrap().rewrite;
        assert_eq!([0, 1, 2].map(|position| rewrite.source(position, 3)), [2, 0, 1]);
        scene.mode = Mode::Lines;
        let expected = VertexOrder { needs_wrapper: true, reasons: Emulations::PROVOKING_VERTEX, ..Default::default() };
        assert_eq!(order(&scene), expected);
    }
}
