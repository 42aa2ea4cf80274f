//! Decides which primitives of immediate mode may share a draw, and converts short strips, fans and polygons to separate
//! triangles so that they can. Old programs draw text with a `glBegin` for each glyph.

use tuff_wire::Order;

use crate::{
    objects::program::Executable,
    state::{Enables, Mode, PipelineState, Provoking},
};

/// Converting takes up to three times the vertices, which for a longer primitive costs more than a draw of its own.
const LONGEST_CONVERTED: u32 = 16;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Joining {
    Nothing,
    /// Successive runs of separate points, lines, triangles or quads.
    #[default]
    Lists,
    /// Those, and short primitives of connected triangles, with their provoking vertex where the order says.
    Triangles(Order),
}

impl Joining {
    /// The most that can be joined without changing the result. `program` is the application's, if it has one.
    pub fn allowed(state: &PipelineState, program: Option<&Executable>, is_rendering: bool) -> Self {
        match program.map(Executable::reflection) {
            // `gl_PrimitiveID` starts again at each `glBegin` (OpenGL 4.6 compatibility, section 15.2.2), and
            // `gl_VertexID` counts the vertices as they were given.
            Some(program) if program.usage.primitive_id || program.usage.vertex_id => Self::Nothing,
            // A geometry shader takes no polygon, outlines and smoothing show inner edges, and feedback mode reports whole
            // polygons.
            Some(program) if program.geometry.is_some() => Self::Lists,
            _ if state.outlines_polygons() || state.enabled.contains(Enables::POLYGON_SMOOTH) || !is_rendering => {
                Self::Lists
            }
            _ => Self::Triangles(if state.provoking == Provoking::First { Order::First } else { Order::Last }),
        }
    }
}

/// A primitive's mode, the order of its triangles, its vertices, and the attributes of each.
type Form = (Mode, Order, u32, usize);

/// Remembers how the last primitive was converted, since the next is usually like it.
#[derive(Default)]
pub struct Triangulator {
    form: Option<Form>,
    /// The vertices that the conversion gives.
    vertices: u32,
    /// The attributes to copy, each as its place and the place that it comes from, counted from the primitive's start.
    /// They are in an order in which none is overwritten before it has been read.
    copies: Vec<[u16; 2]>,
    /// How far those reach.
    length: usize,
}

impl Triangulator {
    #[inline]
    pub fn takes(mode: Mode, vertices: u32) -> bool {
        matches!(mode, Mode::TriangleStrip | Mode::TriangleFan | Mode::QuadStrip | Mode::Polygon)
            && vertices <= LONGEST_CONVERTED
    }

    /// Gets ready to convert a primitive, and returns the number of vertices that this gives.
    #[inline(always)]
    pub fn prepare(&mut self, form: Form) -> u32 {
        if self.form != Some(form) {
            self.plan(form);
        }
        self.vertices
    }

    /// The attributes that [`Self::convert`] needs room for.
    #[inline(always)]
    pub fn length(&self) -> usize {
        self.length
    }

    /// Replaces the primitive at the start of `data` with its triangles.
    #[inline(always)]
    pub fn convert(&self, data: &mut [[u32; 4]]) {
        for &[to, from] in &self.copies {
            data[usize::from(to)] = data[usize::from(from)];
        }
    }

    #[inline(never)]
    fn plan(&mut self, form: Form) {
        let (mode, order, given, width) = form;
        let (rewrite, _) = mode.to_list(order, false);
        (self.form, self.vertices) = (Some(form), rewrite.output_count(given));
        // The triangles are written from the last to the first. A vertex that is needed after its place has been written
        // is first set aside, past the end.
        let moves =
            || (0..self.vertices).rev().map(|to| [to, rewrite.source(to, given)]).filter(|[to, from]| to != from);
        let aside = |from: u32| self.vertices.max(given) + from;
        let saves = moves().filter(|[to, from]| from > to).map(|[_, from]| [aside(from), from]);
        let all = saves.chain(moves().map(|[to, from]| [to, if from > to { aside(from) } else { from }]));
        self.copies.clear();
        self.copies.extend(
            all.flat_map(|vertices| (0..width).map(move |at| vertices.map(|it| (it as usize * width + at) as u16))),
        );
        self.length = aside(given) as usize * width;
    }
}
