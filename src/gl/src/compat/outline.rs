//! Polygons drawn as their edges or corners, where the device cannot: it knows neither quads nor edge flags.
//!
//! Only a list of indices is made, so the vertices are still the application's, with their numbers and instances.

use tuff_wire::{IndexType, PolygonMode};

use super::{fixed::ShadeModel, software::assemble};
use crate::{
    Context, Result,
    draw::{Dirty, Mode, Shape},
    edge::In,
    state::Enables,
    vertex::EDGE_FLAG,
};

impl Context {
    /// Whether which way a polygon faces, and where its edges fall, make no difference to its outline.
    pub(super) fn outlines_by_index(&self, mode: Mode) -> bool {
        let (state, [front, back]) = (&self.pipeline, self.pipeline.polygon_modes);
        mode.shape() == Shape::Triangles
            && self.compat.selection.renders()
            && front == back
            && !state.enabled.intersects(Enables::CULL_FACE | Enables::LINE_STIPPLE)
            && self.compat.fixed.lighting.shade_model == ShadeModel::Smooth
    }

    /// `runs` are the vertices between restarts.
    pub(super) fn draw_outlines(&mut self, mode: Mode, runs: &[Vec<u32>], instances: u32) -> Result {
        let (outline, ends) = match self.pipeline.polygon_modes[0] {
            PolygonMode::Point => (Mode::Points, 1),
            _ => (Mode::Lines, 2),
        };
        let has_edge_flags = matches!(mode, Mode::Triangles | Mode::Quads | Mode::Polygon);
        let mut indices = Vec::new();
        for run in runs {
            let (_, vertices) = self.fetch_vertices(run, 1 << EDGE_FLAG)?;
            for corners in assemble(mode, run.len(), self.pipeline.provoking).into_iter().map(|it| it.corners) {
                let shown =
                    (0..corners.len()).filter(|&at| !has_edge_flags || vertices[corners[at]][EDGE_FLAG][0] != 0);
                indices.extend(shown.flat_map(|at| at..at + ends).map(|at| run[corners[at % corners.len()]]));
            }
        }
        let (state, elements) = (self.pipeline.clone(), self.vertices.current_mut().elements.take());
        self.pipeline.polygon_modes = [PolygonMode::Fill; 2];
        self.pipeline.enabled -= Enables::PRIMITIVE_RESTART | Enables::PRIMITIVE_RESTART_FIXED_INDEX;
        self.dirty |= Dirty::RASTER | Dirty::VARIANT;
        let result = In::lend(Some(bytemuck::cast_slice(&indices)), |pointer| {
            self.draw_elements_instanced(outline, indices.len() as u32, IndexType::U32, pointer, instances)
        });
        (self.pipeline, self.vertices.current_mut().elements) = (state, elements);
        self.dirty |= Dirty::RASTER | Dirty::VARIANT;
        result
    }
}
