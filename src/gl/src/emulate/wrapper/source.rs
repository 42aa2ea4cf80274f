//! Puts a wrapper's GLSL together from the files in `shaders`, with the constants that pick its form.

use std::fmt::Write;

use tuff_glsl::{Reflection, Stage, VertexRole};
use tuff_snippets::{INDEX_REWRITER, RUN_FINDER, VERTEX_DECODER};

use super::{EDGE_FLAG_LOCATION, FRAGMENT_ROW_SIZE, ROW_SIZE, STIPPLE_SEGMENTS, Wrapper, amplification};
use crate::{
    emulate::raster::{Outline, TwoModes},
    objects::program::WrapperKey,
};

const PRIMITIVES: &str = include_str!("shaders/primitives.glsl");
const OUTPUTS: &str = include_str!("shaders/outputs.glsl");

impl Wrapper {
    /// Equal for two wrappers exactly if they are equal.
    pub fn key(&self) -> WrapperKey {
        let Self {
            wrapping,
            outline,
            source_buffers,
            is_indirect,
            has_counts,
            is_batched,
            parameters_in_storage,
            side_effects_until,
            recorded_stage,
        } = *self;
        let Outline { sides, polygon_mode, is_wide, is_stippled, is_smooth, has_edge_flags, is_connected, two_modes } =
            outline;
        let flags = [
            is_wide,
            is_stippled,
            has_edge_flags,
            is_connected,
            is_indirect,
            has_counts,
            is_batched,
            parameters_in_storage,
        ];
        let flags = flags.into_iter().fold(0, |all, flag| all << 1 | u8::from(flag));
        let [until, recorded] = [side_effects_until, recorded_stage].map(|stage| stage.map_or(u8::MAX, |it| it as u8));
        let modes = polygon_mode as u8 | two_modes.map_or(0, TwoModes::bits) << 2;
        WrapperKey {
            wrapping,
            form: [sides as u8 | u8::from(is_smooth) << 7, modes, source_buffers as u8, flags, until, recorded],
        }
    }

    /// The sources of the vertex wrapper and the fragment wrapper.
    pub fn sources(&self, reflection: &Reflection) -> [String; 2] {
        let storage = if self.parameters_in_storage { "readonly buffer" } else { "uniform" };
        let parameters = format!("#define STORAGE {storage}\n{}", include_str!("shaders/parameters.glsl"));
        let common = [&self.constants(reflection), &parameters, include_str!("shaders/common.glsl")].concat();
        let vertex = if self.wrapping.follows_tessellation() {
            [&common, PRIMITIVES, include_str!("shaders/tessellated.glsl")].concat()
        } else if self.replays_tessellation() {
            [&common, PRIMITIVES, include_str!("shaders/replay.glsl"), &self.drawing_source()].concat()
        } else {
            common + &self.pulling_source()
        };
        let fragment = [
            &parameters,
            include_str!("shaders/advanced_blend.glsl"),
            include_str!("shaders/coverage.glsl"),
            include_str!("shaders/fragment.glsl"),
        ];
        [vertex, fragment.concat()]
    }

    fn replays_tessellation(&self) -> bool {
        self.recorded_stage == Some(Stage::TessEvaluation) && self.wrapping.rasterises()
    }

    fn drawing_source(&self) -> String {
        let smooth = if self.outline.is_smooth { include_str!("shaders/smooth.glsl") } else { "" };
        [OUTPUTS, smooth, include_str!("shaders/draw.glsl")].concat()
    }

    /// The code of a vertex wrapper that pulls its vertices.
    fn pulling_source(&self) -> String {
        let shade = include_str!("shaders/shade.glsl");
        let main: &[&str] = match self.wrapping.vertex {
            Some(VertexRole::Pulls) => &[include_str!("shaders/pull.glsl")],
            _ if self.side_effects_until.is_some() => &[PRIMITIVES, shade, include_str!("shaders/side_effects.glsl")],
            _ if self.wrapping.rasterises() => &[PRIMITIVES, shade, &self.drawing_source()],
            _ if self.is_batched => &[PRIMITIVES, shade, OUTPUTS, include_str!("shaders/bounds.glsl")],
            _ if self.outline.is_stippled => &[PRIMITIVES, shade, OUTPUTS, include_str!("shaders/stipple.glsl")],
            _ => &[PRIMITIVES, shade, include_str!("shaders/feedback.glsl")],
        };
        let converter = match self.has_raw_indices() {
            true => [INDEX_REWRITER, RUN_FINDER, include_str!("shaders/raw_indices.glsl")],
            false => [""; 3],
        };
        let recorded = if self.recorded_stage.is_some() { include_str!("shaders/recorded.glsl") } else { "" };
        let start =
            [include_str!("shaders/sources.glsl"), recorded, VERTEX_DECODER, include_str!("shaders/fetch.glsl")];
        [&start[..], &converter, main].concat().concat()
    }

    /// Whether the wrapper is given the application's indices and converts them to a list itself.
    fn has_raw_indices(&self) -> bool {
        self.is_indirect || self.outline.is_connected
    }

    fn constants(&self, reflection: &Reflection) -> String {
        let assembles = self.wrapping.assembles_primitives() && self.side_effects_until != Some(Stage::Vertex);
        let (outline, geometry) =
            (self.outline, reflection.geometry.filter(|_| assembles && !self.replays_tessellation()));
        let [invocations, max_primitives] =
            if geometry.is_some() { amplification(reflection, outline.sides) } else { [1, 1] };
        let in_fragments = self.wrapping.vertex == Some(VertexRole::RunsInFragments);
        let ends = reflection
            .attributes
            .iter()
            .filter_map(|it| Some(it.location? + u32::from(it.ty.columns) * it.array_size.unwrap_or(1)))
            .chain(reflection.attributes.iter().flat_map(|it| &it.upper_locations).map(|location| location + 1));
        let signed = [
            ("INPUTS", if assembles { outline.input_vertices(reflection) } else { 1 }),
            ("SIDES", outline.sides),
            ("SOURCES", self.source_buffers),
            ("ATTRIBUTES", ends.max().unwrap_or(0)),
            ("GEOMETRY", geometry.is_some().into()),
            ("WIDE", outline.is_wide.into()),
            ("TWO_MODES", outline.two_modes.map_or(0, TwoModes::bits).into()),
            ("STIPPLED", outline.is_stippled.into()),
            ("SMOOTH", outline.is_smooth.into()),
            ("HAS_EDGE_FLAGS", outline.has_edge_flags.into()),
            ("EDGE_FLAG", EDGE_FLAG_LOCATION as u32),
            ("CONNECTED", outline.is_connected.into()),
            ("RAW_INDICES", self.has_raw_indices().into()),
            ("INDIRECT", self.is_indirect.into()),
            ("BATCHED", self.is_batched.into()),
            ("HAS_COUNTS", self.has_counts.into()),
            ("RECORDS", self.side_effects_until.and(self.recorded_stage).is_some().into()),
            ("RECORDED_VERTICES", (self.recorded_stage == Some(Stage::Vertex)).into()),
            ("RECORDED_TESSELLATION", (self.recorded_stage == Some(Stage::TessEvaluation)).into()),
            ("RECORDED_GEOMETRY", (self.recorded_stage == Some(Stage::Geometry)).into()),
        ];
        let unsigned = [
            ("LIST_STRIDE", if assembles { outline.list_stride(reflection) } else { 1 }),
            ("INVOCATIONS", invocations),
            ("MAX_PRIMITIVES", max_primitives),
            ("MAX_VERTICES", geometry.map_or(outline.sides, |it| it.max_vertices)),
            ("PARTS", outline.parts()),
            ("PART_VERTICES", outline.part_vertices()),
            ("ROW_SIZE", if in_fragments { FRAGMENT_ROW_SIZE } else { ROW_SIZE }),
            ("SEGMENTS", STIPPLE_SEGMENTS),
        ];
        let mut text = String::new();
        for ((name, value), suffix) in signed.iter().map(|it| (it, "")).chain(unsigned.iter().map(|it| (it, "u"))) {
            _ = writeln!(text, "#define {name} {value}{suffix}");
        }
        // Not every device can index an array of blocks by a variable, so each source buffer gets a test of its own.
        text += "#define READ_LATER_SOURCES";
        for source in 1..self.source_buffers {
            _ = write!(text, " if (source == {source}u) return sources[{source}].words[at];");
        }
        text + "\n"
    }
}
