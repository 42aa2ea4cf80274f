//! Decides which primitives of immediate mode may share a draw, and converts short strips, fans and polygons to separate
//! triangles so that they can. Old programs draw text with a `glBegin` for each glyph.

use tuff_wire::Order;

use crate::{
    objects::program::Executable,
    state::{Mode, PipelineState, Provoking},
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
            // `gl_PrimitiveID` starts again at each `glBegin` (OpenGL 4.6 compatibility, section 15.2.2).
            Some(program) if program.usage.primitive_id => Self::Nothing,
            // A geometry shader takes no polygon, outlines show inner edges, and feedback mode reports whole polygons.
            Some(program) if program.geometry.is_some() => Self::Lists,
            _ if state.outlines_polygons() || !is_rendering => Self::Lists,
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
    /// How many attributes at the start stay where they are.
    kept: usize,
    /// For each attribute after those: where it is in the primitive as given.
    sources: Vec<u16>,
    given: Vec<[u32; 4]>,
}

impl Triangulator {
    #[inline]
    pub fn takes(mode: Mode, vertices: u32) -> bool {
        matches!(mode, Mode::TriangleStrip | Mode::TriangleFan | Mode::QuadStrip | Mode::Polygon)
            && vertices <= LONGEST_CONVERTED
    }

    /// Replaces the primitive at the end of `data` with its triangles, and returns their number of vertices.
    #[inline]
    pub fn convert(&mut self, form: Form, data: &mut Vec<[u32; 4]>) -> u32 {
        if self.form != Some(form) {
            self.prepare(form);
        }
        let start = data.len() - form.2 as usize * form.3;
        self.given.clear();
        self.given.extend_from_slice(&data[start..]);
        data.truncate(start + self.kept);
        data.extend(self.sources.iter().map(|&source| self.given[usize::from(source)]));
        self.vertices
    }

    #[inline(never)]
    fn prepare(&mut self, form: Form) {
        let (mode, order, given, width) = form;
        let (rewrite, _) = mode.to_list(order, false);
        (self.form, self.vertices) = (Some(form), rewrite.output_count(given));
        let unmoved = (0..self.vertices).take_while(|&output| rewrite.source(output, given) == output).count();
        let moved = (unmoved as u32..self.vertices).map(|output| rewrite.source(output, given) as usize * width);
        self.kept = unmoved * width;
        self.sources.clear();
        self.sources.extend(moved.flat_map(|first| first as u16..(first + width) as u16));
    }
}
