//! Plans what each primitive is rasterised as, and whether the device can do that by itself.
//!
//! Vulkan has no quads, polygons, edge flags, smooth polygons or line stipple, and one polygon mode for both faces. Phones
//! also lack wide lines, polygon modes, and a point size from a geometry shader. For all of these a wrapper pulls each
//! primitive's vertices, runs the program on them, and makes the points, lines or triangles that the device then fills.

use tuff_glsl::{Points, Reflection, Variant};
use tuff_wire::{Capabilities, Features, IndexRewrite, PolygonMode};

use super::{DrawFacts, Emulations, provoking, tessellation::can_wrap};
use crate::state::{Enables, Mode, Provoking, Shape};

/// The widest line that the wide-line emulation draws, in pixels.
pub const WIDEST_EMULATED_LINE: f32 = 255.0;

/// The widest line that GL reports.
pub fn widest_line(capabilities: &Capabilities) -> f32 {
    if capabilities.has(Features::WIDE_LINES) { capabilities.limits.line_width[1] } else { WIDEST_EMULATED_LINE }
}

/// How the primitives that leave a program are given to the rasteriser: whole, or as their edges or corners.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Outline {
    /// The vertices of each primitive. It is 4 only for outlined or smooth quads, whose diagonal must not show.
    pub sides: u32,
    /// Always `Fill` for points and lines.
    pub polygon_mode: PolygonMode,
    /// Each line becomes two triangles.
    pub is_wide: bool,
    pub is_stippled: bool,
    /// The polygons are filled and antialiased.
    pub is_smooth: bool,
    /// Edge flags may hide some edges or corners.
    pub has_edge_flags: bool,
    /// The primitives between two restarts belong together: the triangles of one polygon, which face the same way and
    /// hide their shared edges, or the lines of one strip, along which a stipple continues.
    pub is_connected: bool,
    /// The two faces have different polygon modes, or outlines with different stencil state. The outline is then that
    /// of wide lines, whose room also holds a filled polygon or the square of a point.
    pub two_modes: Option<TwoModes>,
}

/// What one pass does with front faces, and with back faces.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TwoModes {
    pub modes: [PolygonMode; 2],
    /// The polygon offset applies.
    pub offsets: [bool; 2],
}

impl TwoModes {
    /// `None` if the faces are drawn alike, or if triangles cannot stand for what a face is drawn as.
    pub fn of(facts: &DrawFacts) -> Option<Self> {
        let (state, modes) = (facts.state, facts.state.polygon_modes);
        // An outline takes the stencil state of its polygon's face (OpenGL 4.6, section 17.3.3). The lines of a wrapper
        // shader have no face, and lavapipe gives its own outlines the front's state.
        let has_sided_outlines =
            state.outlines_polygons() && facts.is_enabled(Enables::STENCIL_TEST) && state.has_two_stencil_states();
        let faces_differ = state.has_two_polygon_modes() || has_sided_outlines;
        if !faces_differ || facts.face.is_some() || facts.output_shape() != Shape::Triangles {
            return None;
        }
        let offsets = modes.map(|mode| state.offsets_polygons(mode));
        let needs_points =
            facts.is_enabled(Enables::POINT_SPRITE) || has_round_points(facts) || facts.reflection().usage.point_coord;
        let needs_passes = !can_wrap(facts)
            || (modes.contains(&PolygonMode::Point) && needs_points)
            || (modes.contains(&PolygonMode::Line) && facts.is_enabled(Enables::LINE_SMOOTH))
            || (modes.contains(&PolygonMode::Fill) && smooths_polygons(facts))
            // The fragment wrapper has one offset for both faces.
            || (clamps_depth(facts) && offsets[0] != offsets[1]);
        (!needs_passes).then_some(Self { modes, offsets })
    }

    /// Two bits for each mode and then one for each offset, as `shaders/draw.glsl` reads them. It is never 0.
    pub fn bits(self) -> u8 {
        let (Self { modes, offsets }, flag) = (self, u8::from);
        modes[0] as u8 | (modes[1] as u8) << 2 | flag(offsets[0]) << 4 | flag(offsets[1]) << 5
    }
}

impl Outline {
    pub fn of(facts: &DrawFacts) -> Self {
        use Mode::*;
        let (state, sides) = (facts.state, facts.output_shape().vertices());
        let two_modes = TwoModes::of(facts);
        let polygon_mode = match two_modes {
            Some(_) => PolygonMode::Line,
            None if sides == 3 => facts.polygon_mode(),
            None => PolygonMode::Fill,
        };
        let plain = Outline { sides, polygon_mode, ..Outline::default() };
        let (is_lines, is_outlined) = (plain.shape() == Shape::Lines, polygon_mode != PolygonMode::Fill);
        let is_stippled = is_lines && facts.is_enabled(Enables::LINE_STIPPLE);
        let is_smooth = plain.shape() == Shape::Triangles && smooths_polygons(facts);
        // A geometry shader makes primitives of its own, which have no edge flags and are not connected.
        let given = (!facts.has_geometry_shader()).then_some(facts.mode);
        Outline {
            sides: if (is_outlined || is_smooth) && matches!(given, Some(Quads | QuadStrip)) { 4 } else { sides },
            polygon_mode,
            is_wide: two_modes.is_some()
                || (is_lines && facts.lacks(Features::WIDE_LINES) && state.rasterised_line_width(facts.target) > 1.0),
            two_modes,
            is_stippled,
            is_smooth,
            has_edge_flags: is_outlined && facts.has_edge_flags && matches!(given, Some(Triangles | Quads | Polygon)),
            is_connected: match given {
                Some(Polygon) => is_outlined,
                Some(LineStrip | LineLoop | LineStripAdjacency) => is_stippled,
                _ => false,
            },
        }
    }

    /// Whole primitives, as transform feedback stores them.
    pub fn whole(shape: Shape) -> Self {
        Self { sides: shape.vertices(), ..Self::default() }
    }

    /// What is rasterised, before lines are widened.
    pub fn shape(self) -> Shape {
        match (self.sides, self.polygon_mode) {
            (1, _) | (_, PolygonMode::Point) => Shape::Points,
            (2, _) | (_, PolygonMode::Line) => Shape::Lines,
            _ => Shape::Triangles,
        }
    }

    /// The edges or corners that are drawn of one primitive, or 1 if it is drawn whole.
    pub fn parts(self) -> u32 {
        if self.polygon_mode == PolygonMode::Fill { 1 } else { self.sides }
    }

    /// The vertices that the device is given for one part. The fragments of one part never overlap.
    pub fn part_vertices(self) -> u32 {
        if self.is_wide || (self.is_smooth && self.sides == 4) { 6 } else { self.shape().vertices() }
    }

    /// The vertices of each primitive that goes into the program.
    pub fn input_vertices(self, reflection: &Reflection) -> u32 {
        reflection.geometry.map_or(self.sides, |geometry| geometry.input.vertices())
    }

    /// The indices that each input primitive has in a list. A quad has the room of two triangles, and uses the first four.
    pub fn list_stride(self, reflection: &Reflection) -> u32 {
        if self.sides == 4 { 6 } else { self.input_vertices(reflection) }
    }

    /// The rewrite that lists the primitives for a wrapper. The provoking vertex stays where GL has it, except that it
    /// comes first in each triangle of a polygon.
    pub fn rewrite(self, facts: &DrawFacts) -> IndexRewrite {
        match (facts.mode, self.sides, facts.state.provoking) {
            (Mode::Quads, 4, _) => IndexRewrite::Quads { advance: 4, corners: [0, 1, 2, 3, 0, 0] },
            (_, 4, Provoking::First) => IndexRewrite::Quads { advance: 2, corners: [0, 1, 3, 2, 0, 0] },
            (_, 4, Provoking::Last) => IndexRewrite::Quads { advance: 2, corners: [2, 0, 1, 3, 0, 0] },
            (Mode::Polygon, ..) if self.is_connected => IndexRewrite::Fan { rotation: 2 },
            _ => provoking::in_gl_order(facts.mode, facts.state, facts.reflection()).rewrite,
        }
    }
}

/// The reasons for which a wrapper must make what is rasterised. Empty if the device can.
pub fn wrapper_reasons(facts: &DrawFacts, variant: &Variant, outline: Outline) -> Emulations {
    if outline.two_modes.is_some() {
        return Emulations::POLYGON_MODE | Emulations::LINE_STIPPLE.when(outline.is_stippled);
    }
    let is_outlined = outline.polygon_mode != PolygonMode::Fill;
    let has_legacy_edges =
        outline.has_edge_flags || outline.is_connected || outline.sides == 4 || variant.smooth_points;
    let has_point_size = || {
        let is_own = variant.points == Points::Program && facts.reflection().usage.writes_point_size;
        is_own || facts.state.point_size != 1.0 || variant.smooth_points
    };
    let has_later_stage = facts.has_geometry_shader() || (facts.mode == Mode::Patches && can_wrap(facts));
    let sizes_points = outline.shape() == Shape::Points && has_later_stage && has_point_size();
    Emulations::POLYGON_MODE.when(is_outlined && (has_legacy_edges || facts.lacks(Features::POLYGON_MODES)))
        | Emulations::POLYGON_MODE.when(outline.is_smooth)
        | Emulations::LINE_WIDTH.when(outline.is_wide)
        | Emulations::LINE_STIPPLE.when(outline.is_stippled)
        | Emulations::POINT_SIZE.when(sizes_points && facts.lacks(Features::GEOMETRY_POINT_SIZE))
}

/// Whether points are discs, as antialiased and multisampled ones are unless they are sprites (OpenGL 4.6 compatibility,
/// section 14.4). A shader that reads `gl_PointCoord` expects a sprite, whether or not the program has enabled them.
#[inline]
fn has_round_points(facts: &DrawFacts) -> bool {
    let is_round = match facts.is_multisampled() {
        true => !facts.state.has_only_sprites && !facts.reflection().usage.point_coord,
        false => facts.is_enabled(Enables::POINT_SMOOTH),
    };
    is_round && !facts.is_enabled(Enables::POINT_SPRITE)
}

/// Whether what is rasterised is round points. Of a draw with two polygon modes, it is asked for each face.
#[inline]
pub fn smooths_points(facts: &DrawFacts) -> bool {
    let are_points = || match facts.output_shape() {
        // Only a wrapper gives a polygon's corners a point coordinate.
        Shape::Triangles => facts.polygon_mode() == PolygonMode::Point && can_wrap(facts),
        shape => shape == Shape::Points,
    };
    has_round_points(facts) && are_points()
}

/// Whether filled polygons are antialiased, which multisampled ones are not (OpenGL 4.6, section 14.6.6). Where a wrapper
/// cannot run or has no room for its varying, the draw is better made with hard edges than refused.
fn smooths_polygons(facts: &DrawFacts) -> bool {
    facts.is_enabled(Enables::POLYGON_SMOOTH)
        && !facts.is_multisampled()
        && can_wrap(facts)
        && !facts.may_exceed_outputs
}

/// Whether a fragment wrapper must compute and clamp depth.
pub fn clamps_depth(facts: &DrawFacts) -> bool {
    facts.lacks(Features::DEPTH_CLAMP) && facts.is_enabled(Enables::DEPTH_CLAMP)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::emulate::testing::{SMOOTH, Scene};

    fn reasons(scene: &Scene) -> Emulations {
        wrapper_reasons(&scene.facts(), &Variant::default(), Outline::of(&scene.facts()))
    }

    #[test]
    fn outlined_triangles_are_the_devices_but_outlined_quads_never_are() {
        let mut scene = Scene::new(Features::empty(), &SMOOTH);
        scene.state.polygon_modes = [PolygonMode::Line; 2];
        assert_eq!(reasons(&scene), Emulations::empty());
        scene.mode = Mode::Quads;
        assert_eq!((reasons(&scene), Outline::of(&scene.facts()).parts()), (Emulations::POLYGON_MODE, 4));
    }

    #[test]
    fn a_wide_stippled_outline_has_each_of_its_reasons() {
        let mut scene = Scene::new(Features::WIDE_LINES | Features::POLYGON_MODES, &SMOOTH);
        scene.state.enabled |= Enables::LINE_STIPPLE;
        scene.state.line_width = 3.0;
        assert_eq!(reasons(&scene), Emulations::empty());
        scene.state.polygon_modes = [PolygonMode::Line; 2];
        assert_eq!(reasons(&scene), Emulations::POLYGON_MODE | Emulations::LINE_WIDTH | Emulations::LINE_STIPPLE);
        assert_eq!(Outline::of(&scene.facts()).part_vertices(), 6);
    }
}
