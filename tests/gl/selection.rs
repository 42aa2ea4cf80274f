//! Selection, feedback mode and the raster position, with the application's vertex-processing shaders.

use crate::harness::*;

// The bindings' generator leaves out the enums whose names start with a digit: `GL_2D` and `GL_3D_COLOR_TEXTURE`.
const FLAT_VERTICES: u32 = 0x0600;
const TEXTURED_VERTICES: u32 = 0x0603;

tests!(in_compatibility:
    selection_follows_the_vertex_shader,
    feedback_reports_the_shaders_outputs_for_whole_polygons,
    restarts_and_instances_are_reported_in_order,
    a_geometry_shaders_primitives_are_all_reported,
    tessellated_primitives_are_reported,
    the_raster_position_follows_the_vertex_shader_and_is_not_counted,
);

const WHITE_FRAGMENTS: (u32, &str) = (gl::FRAGMENT_SHADER, "void main() { gl_FragColor = vec4(1.0); }");

/// Moves vertices by the uniform `shift`, and reverses their colours.
unsafe fn shifting_program() {
    let vertex = "uniform vec4 shift; void main() {
        gl_ClipVertex = gl_Vertex + shift; gl_Position = gl_ProjectionMatrix * gl_ClipVertex;
        gl_FrontColor = gl_Color.abgr; gl_TexCoord[0] = 2.0 * gl_Vertex; }";
    link(&[(gl::VERTEX_SHADER, vertex), WHITE_FRAGMENTS]);
}

/// What feedback mode reports of `draw`, rounded to sixteenths.
unsafe fn fed_back(detail: u32, draw: impl FnOnce()) -> Vec<f32> {
    let mut values = vec![0.0; 1 << 17];
    gl::FeedbackBuffer(values.len() as i32, detail, values.as_mut_ptr());
    gl::RenderMode(gl::FEEDBACK);
    draw();
    let count = gl::RenderMode(gl::RENDER);
    assert_error(gl::NO_ERROR);
    values[..count as usize].iter().map(|value| (value * 16.0).round() / 16.0).collect()
}

unsafe fn selection_follows_the_vertex_shader() {
    start_fixed_function();
    shifting_program();
    gl::NewList(1, gl::COMPILE);
    gl::Recti(-3, 0, -2, 1);
    gl::EndList();
    gl::ClipPlane(gl::CLIP_PLANE0, [-1.0, 0.0, 0.0, 1.5].as_ptr());
    gl::Enable(gl::CLIP_PLANE0);
    let mut records = [7; 8];
    gl::SelectBuffer(8, records.as_mut_ptr());
    gl::RenderMode(gl::SELECT);
    gl::PushName(0);
    for (name, shift) in [(1, 0.0), (2, 5.0), (3, 3.0)] {
        gl::LoadName(name);
        gl::Uniform4f(uniform("shift"), shift, 0.0, 1.0, 0.0);
        gl::CallList(1);
    }
    assert_eq!((gl::RenderMode(gl::RENDER), &records[..5]), (1, &[1, 0, 0, 3, 7][..]));
    assert_row(0, &[CLEAR]);
    gl::CallList(1);
    assert_row(0, &[WHITE, CLEAR]);
}

unsafe fn feedback_reports_the_shaders_outputs_for_whole_polygons() {
    start_fixed_function();
    shifting_program();
    gl::Uniform4f(uniform("shift"), 2.0, 1.0, 0.0, 0.0);
    gl::Color4f(0.25, 0.5, 2.0, 0.0);
    let corner = |[x, y]: [f32; 2]| [x + 2.0, y + 1.0, 0.5, 0.0, 1.0, 0.5, 0.25, 2.0 * x, 2.0 * y, 0.0, 2.0];
    let corners = [[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]].map(corner);
    let expected = [&[gl::POLYGON_TOKEN as f32, 4.0], corners.as_flattened()].concat();
    assert_eq!(fed_back(TEXTURED_VERTICES, || gl::Recti(0, 0, 1, 1)), expected);
}

unsafe fn restarts_and_instances_are_reported_in_order() {
    start_fixed_function();
    let vertex = "#version 150 compatibility
        void main() { gl_Position = gl_ProjectionMatrix * vec4(gl_VertexID, gl_InstanceID, 0.0, 1.0); }";
    link(&[(gl::VERTEX_SHADER, vertex)]);
    gl::Enable(gl::PRIMITIVE_RESTART);
    gl::PrimitiveRestartIndex(9);
    let indices = [0u8, 1, 2, 9, 4, 3];
    let (reset, line) = (gl::LINE_RESET_TOKEN as f32, gl::LINE_TOKEN as f32);
    let lines = [0.0, 1.0].map(|y| [reset, 0.0, y, 1.0, y, line, 1.0, y, 2.0, y, reset, 4.0, y, 3.0, y]);
    let draw = || gl::DrawElementsInstanced(gl::LINE_STRIP, 6, gl::UNSIGNED_BYTE, pointer(&indices), 2);
    assert_eq!(fed_back(FLAT_VERTICES, draw), lines.as_flattened());
}

unsafe fn a_geometry_shaders_primitives_are_all_reported() {
    start_fixed_function();
    let geometry = "#version 150 compatibility
        layout(points) in; layout(points, max_vertices = 4) out;
        void main() { for (int x = 0; x < 4; x++) {
            gl_Position = gl_ProjectionMatrix * vec4(x, 1.0, 0.0, 1.0); EmitVertex(); } }";
    link(&[(gl::VERTEX_SHADER, "void main() { gl_Position = vec4(9.0); }"), (gl::GEOMETRY_SHADER, geometry)]);
    let points = [0.0, 1.0, 2.0, 3.0].map(|x| [gl::POINT_TOKEN as f32, x, 1.0]);
    for count in [1, 5000] {
        let reported = fed_back(FLAT_VERTICES, || gl::DrawArrays(gl::POINTS, 0, count));
        assert!(reported == points.as_flattened().repeat(count as usize), "{} values", reported.len());
    }
}

unsafe fn tessellated_primitives_are_reported() {
    if !offers("GL_ARB_tessellation_shader") {
        return;
    }
    start_fixed_function();
    let evaluation = "#version 400 compatibility
        layout(isolines) in;
        void main() { gl_Position = gl_ProjectionMatrix * vec4(1.0 + 2.0 * gl_TessCoord.x, 2.0, 0.0, 1.0); }";
    link(&[(gl::VERTEX_SHADER, "void main() { gl_Position = vec4(9.0); }"), (gl::TESS_EVALUATION_SHADER, evaluation)]);
    let reported = fed_back(FLAT_VERTICES, || gl::DrawArrays(gl::PATCHES, 0, 3));
    assert_eq!(reported, [gl::LINE_RESET_TOKEN as f32, 1.0, 2.0, 3.0, 2.0]);
}

unsafe fn the_raster_position_follows_the_vertex_shader_and_is_not_counted() {
    start_fixed_function();
    shifting_program();
    gl::Uniform4f(uniform("shift"), 3.0, 0.0, 0.0, 0.0);
    gl::Color4f(1.0, 0.0, 1.0, 0.0);
    let (query, mut generated) = (generate(gl::GenQueries), 0);
    gl::BeginQuery(gl::PRIMITIVES_GENERATED, query);
    gl::Begin(gl::POINTS);
    gl::Vertex2i(-9, 0);
    gl::End();
    gl::RasterPos2i(-1, 0);
    gl::EndQuery(gl::PRIMITIVES_GENERATED);
    gl::GetQueryObjectuiv(query, gl::QUERY_RESULT, &mut generated);
    assert_eq!(generated, 1);
    gl::UseProgram(0);
    gl::Bitmap(1, 1, 0.0, 0.0, 0.0, 0.0, [0x80].as_ptr());
    assert_row(0, &[CLEAR, CLEAR, GREEN, CLEAR]);
    shifting_program();
    gl::RasterPos2i(-1, 0);
    assert_eq!(integer(gl::CURRENT_RASTER_POSITION_VALID), 0);
}
