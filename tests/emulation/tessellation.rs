//! The emulations that draw tessellated primitives through a vertex wrapper.

use super::{Tolerance, compare, scene::*};
use crate::harness::*;

/// Tessellates each three of the scene's vertices. `geometry` is the shader that follows, if there is one.
unsafe fn tessellate(layout: &str, geometry: Option<String>) {
    let block = "Data { flat float mark; float ramp; flat int instance; }";
    let evaluation = format!(
        "#version 400
        layout({layout}) in; in {block} given[]; out {block} data;
        void main() {{
            vec3 weights = vec3(gl_TessCoord.xy, 1.0 - gl_TessCoord.x - gl_TessCoord.y);
            gl_Position = mat3x4(gl_in[0].gl_Position, gl_in[1].gl_Position, gl_in[2].gl_Position) * weights;
            data.mark = given[0].mark; data.instance = given[0].instance;
            data.ramp = dot(vec3(given[0].ramp, given[1].ramp, given[2].ramp), weights);
            gl_PointSize = 2.0 + float(gl_PrimitiveID % 2);
            gl_ClipDistance[0] = gl_Position.x + 0.4 * gl_Position.w;
        }}"
    );
    let [vertex, fragment] = [VERTEX, FRAGMENT].map(|source| format!("#version 330\n{source}"));
    let stages =
        [(gl::VERTEX_SHADER, &vertex[..]), (gl::TESS_EVALUATION_SHADER, &evaluation), (gl::FRAGMENT_SHADER, &fragment)];
    link(&Vec::from_iter(stages.into_iter().chain(geometry.as_deref().map(|source| (gl::GEOMETRY_SHADER, source)))));
}

#[test]
fn tessellated_outlines_wide_lines_and_points_are_replayed() {
    compare(&["polygon_modes,wide_lines,geometry_point_size"], Tolerance { levels: 2, pixels: 6 }, || unsafe {
        set_up();
        gl::PatchParameterfv(gl::PATCH_DEFAULT_OUTER_LEVEL, [1.0, 2.0, 1.0, 1.0].as_ptr());
        gl::Enable(gl::PROGRAM_POINT_SIZE);
        gl::Enable(gl::CLIP_DISTANCE0);
        for (layout, width, geometry) in [
            ("triangles", 1.0, None),
            ("isolines", 3.0, None),
            ("triangles, point_mode", 1.0, None),
            ("isolines", 3.0, Some(geometry("lines", "line_strip"))),
        ] {
            tessellate(layout, geometry);
            gl::PolygonMode(gl::FRONT_AND_BACK, if layout == "triangles" { gl::LINE } else { gl::FILL });
            gl::LineWidth(width);
            gl::DrawArraysInstanced(gl::PATCHES, 0, 6, 2);
            show(layout);
        }
    });
}
