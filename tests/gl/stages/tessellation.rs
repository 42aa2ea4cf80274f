//! Patches and the two tessellation stages.

use super::*;

tests!(in_each_api: a_control_shader_shapes_and_colours_its_patch, only_patches_are_tessellated, tessellated_points_are_captured, patches_and_instances_are_captured_in_order, patches_are_drawn_by_every_kind_of_command);
tests!(on_desktop: default_levels_and_the_patch_size_reach_the_evaluation_shader, tessellated_primitives_are_counted, a_geometry_shader_after_tessellation_is_captured_until_the_buffer_is_full);
tests!(in_compatibility: fixed_function_colours_what_is_tessellated, flat_values_after_tessellation_come_from_the_last_vertex, an_outline_after_tessellation_is_drawn_or_refused);

/// Covers the viewport, counter-clockwise.
const SPREAD: &str = "gl_Position = vec4(gl_TessCoord.xy * 2.0 - 1.0, 0.0, 1.0);";

fn control(level: &str) -> String {
    format!(
        "layout(vertices = 1) out; uniform vec4 color; patch out vec4 shade; void main() {{
            for (int edge = 0; edge < 4; edge++) gl_TessLevelOuter[edge] = {level};
            gl_TessLevelInner[0] = gl_TessLevelInner[1] = {level}; shade = color; }}"
    )
}

unsafe fn tessellates() -> bool {
    if !offers("tessellation_shader") {
        assert_eq!(gl::CreateShader(EVALUATION), 0);
        assert_error(gl::INVALID_ENUM);
        // OpenGL ES has tessellation only together with geometry shaders.
        skip_for_lack_of(if is_es() { &["tessellation", "geometry_shader"] } else { &["tessellation"] });
    }
    offers("tessellation_shader")
}

unsafe fn quad_program() -> u32 {
    let evaluation =
        format!("layout(quads, ccw) in; patch in vec4 shade; out vec4 v; void main() {{ v = shade; {SPREAD} }}");
    stages(&[
        (VERTEX, NO_WORK),
        (CONTROL, &control("gl_PatchVerticesIn == 3 ? 2.0 : 0.0")),
        (EVALUATION, &evaluation),
        (FRAGMENT, "in vec4 v; out vec4 result; void main() { result = v; }"),
    ])
}

unsafe fn draw_patch(x: i32, vertices: i32) {
    cell(x, 0);
    gl::PatchParameteri(gl::PATCH_VERTICES, vertices);
    gl::DrawArrays(gl::PATCHES, 0, vertices);
}

unsafe fn a_control_shader_shapes_and_colours_its_patch() {
    if !tessellates() {
        return;
    }
    clear(CLEAR);
    let program = through_binary(quad_program());
    let modes = [gl::TESS_CONTROL_OUTPUT_VERTICES, gl::TESS_GEN_MODE, gl::TESS_GEN_SPACING, gl::TESS_GEN_VERTEX_ORDER];
    assert_eq!(modes.map(|name| parameter(program, name) as u32), [1, gl::QUADS, gl::EQUAL, gl::CCW]);
    set_color(GREEN);
    gl::Enable(gl::CULL_FACE);
    draw_patch(0, 3);
    draw_patch(1, 4);
    gl::FrontFace(gl::CW);
    draw_patch(2, 3);
    assert_row(0, &[GREEN, CLEAR, CLEAR]);
}

unsafe fn patches_are_drawn_by_every_kind_of_command() {
    if !tessellates() {
        return;
    }
    clear(CLEAR);
    quad_program();
    set_color([1; 4]);
    gl::Enable(gl::BLEND);
    gl::BlendFunc(gl::ONE, gl::ONE);
    // Patches do not restart, so these are two, and one vertex that is left over.
    gl::Enable(gl::PRIMITIVE_RESTART_FIXED_INDEX);
    buffer(gl::ELEMENT_ARRAY_BUFFER, &[0u8, 255, 2, 3, 4, 5, 6]);
    buffer(gl::DRAW_INDIRECT_BUFFER, &[7u32, 2, 0, 0, 0]);
    let draws: [fn(); 4] = [
        || gl::DrawElements(gl::PATCHES, 7, gl::UNSIGNED_BYTE, null()),
        || gl::DrawArraysInstanced(gl::PATCHES, 0, 7, 3),
        || gl::DrawArraysIndirect(gl::PATCHES, null()),
        || gl::DrawElementsIndirect(gl::PATCHES, gl::UNSIGNED_BYTE, null()),
    ];
    for (x, draw) in (0..).zip(draws) {
        cell(x, 0);
        draw();
    }
    assert_row(0, &[[2; 4], [6; 4], [4; 4], [4; 4]]);
}

unsafe fn only_patches_are_tessellated() {
    if !tessellates() {
        return;
    }
    color_program();
    gl::DrawArrays(gl::PATCHES, 0, 3);
    assert_error(gl::INVALID_OPERATION);
    quad_program();
    draw();
    assert_error(gl::INVALID_OPERATION);
    for vertices in [0, integer(gl::MAX_PATCH_VERTICES) + 1] {
        gl::PatchParameteri(gl::PATCH_VERTICES, vertices);
        assert_error(gl::INVALID_VALUE);
    }
    assert_eq!(integer(gl::PATCH_VERTICES), 3);
}

unsafe fn tessellated_primitives_are_counted() {
    if !tessellates() {
        return;
    }
    quad_program();
    let (query, mut count) = (generate(gl::GenQueries), 0);
    gl::BeginQuery(gl::PRIMITIVES_GENERATED, query);
    (0..2).for_each(|x| draw_patch(x, 3));
    gl::EndQuery(gl::PRIMITIVES_GENERATED);
    gl::GetQueryObjectuiv(query, gl::QUERY_RESULT, &mut count);
    assert_eq!(count, 16);
}

unsafe fn tessellated_points_are_captured() {
    if !tessellates() {
        return;
    }
    let evaluation = format!(
        "layout(quads, point_mode) in; out float sum; void main() {{ sum = gl_TessCoord.x + 2.0 * gl_TessCoord.y; {SPREAD} }}"
    );
    let program = stages(&[
        (VERTEX, NO_WORK),
        (CONTROL, &control("1.0")),
        (EVALUATION, &evaluation),
        (FRAGMENT, "void main() {}"),
    ]);
    capture(program, "sum");
    gl::BindBufferBase(gl::TRANSFORM_FEEDBACK_BUFFER, 0, buffer(gl::TRANSFORM_FEEDBACK_BUFFER, &[9f32; 5]));
    gl::BeginTransformFeedback(gl::POINTS);
    draw_patch(0, 1);
    gl::EndTransformFeedback();
    let mut sums = buffer_contents::<[f32; 5]>(gl::TRANSFORM_FEEDBACK_BUFFER);
    sums.sort_by(f32::total_cmp);
    assert_eq!(sums, [0.0, 1.0, 2.0, 3.0, 9.0]);
}

unsafe fn patches_and_instances_are_captured_in_order() {
    if !tessellates() {
        return;
    }
    let control = "layout(vertices = 1) out; in int instance[]; patch out int first; void main() {
        first = 1000 * instance[0]; gl_TessLevelOuter[0] = 1.0; gl_TessLevelOuter[1] = 40.0; }";
    let evaluation = "layout(isolines) in; patch in int first; flat out int origin;
        void main() { origin = first + gl_PrimitiveID; gl_Position = vec4(0.0); }";
    let vertex = "out int instance; void main() { instance = gl_InstanceID; }";
    let fragment = (FRAGMENT, "void main() {}");
    capture(stages(&[(VERTEX, vertex), (CONTROL, control), (EVALUATION, evaluation), fragment]), "origin");
    // There are more lines than the emulation has room for at first.
    const PATCHES: usize = 200;
    const VERTICES: usize = 80 * (3 * PATCHES + 1);
    gl::BindBufferBase(gl::TRANSFORM_FEEDBACK_BUFFER, 0, buffer(gl::TRANSFORM_FEEDBACK_BUFFER, &[-1; VERTICES]));
    buffer(gl::DRAW_INDIRECT_BUFFER, &[3u32, 1, 0, 0]);
    gl::Enable(gl::RASTERIZER_DISCARD);
    gl::BeginTransformFeedback(gl::LINES);
    gl::DrawArraysInstanced(gl::PATCHES, 0, 3 * PATCHES as i32, 3);
    gl::DrawArraysIndirect(gl::PATCHES, null());
    gl::EndTransformFeedback();
    let patches = (0..3).flat_map(|instance| (0..PATCHES as i32).map(move |patch| 1000 * instance + patch)).chain([0]);
    assert!(
        buffer_contents::<[i32; VERTICES]>(gl::TRANSFORM_FEEDBACK_BUFFER)
            .into_iter()
            .eq(patches.flat_map(|it| [it; 80]))
    );
}

unsafe fn a_geometry_shader_after_tessellation_is_captured_until_the_buffer_is_full() {
    if !tessellates() {
        return;
    }
    let evaluation = "layout(triangles) in; out int number; void main() { number = gl_PrimitiveID; }";
    let geometry = "layout(triangles, invocations = 2) in; layout(points, max_vertices = 2) out;
        in int number[]; flat out int origin; void main() {
            for (int point = 0; point < 2; point++) { origin = 100 * number[2] + 10 * gl_InvocationID + point; EmitVertex(); } }";
    capture(stages(&[(VERTEX, NO_WORK), (EVALUATION, evaluation), (GEOMETRY, geometry)]), "origin gl_SkipComponents1");
    gl::BindBufferRange(gl::TRANSFORM_FEEDBACK_BUFFER, 0, buffer(gl::TRANSFORM_FEEDBACK_BUFFER, &[-1; 16]), 8, 48);
    let queries =
        [gl::PRIMITIVES_GENERATED, gl::TRANSFORM_FEEDBACK_PRIMITIVES_WRITTEN].map(|it| (it, generate(gl::GenQueries)));
    queries.iter().for_each(|&(target, query)| gl::BeginQuery(target, query));
    gl::BeginTransformFeedback(gl::POINTS);
    gl::DrawArrays(gl::PATCHES, 0, 6);
    gl::EndTransformFeedback();
    let counts = queries.map(|(target, query)| {
        let mut count = 0;
        gl::EndQuery(target);
        gl::GetQueryObjectuiv(query, gl::QUERY_RESULT, &mut count);
        count
    });
    assert_eq!(counts, [8, 6]);
    let expected = [-1, 0, 1, 10, 11, 100, 101, -1].map(|origin| [origin, -1]);
    assert_eq!(buffer_contents::<[[i32; 2]; 8]>(gl::TRANSFORM_FEEDBACK_BUFFER), expected);
}

unsafe fn default_levels_and_the_patch_size_reach_the_evaluation_shader() {
    if !tessellates() {
        return;
    }
    clear(CLEAR);
    let evaluation = format!(
        "layout(quads) in; in int number[]; out vec4 v; void main() {{
            v = vec4(number[gl_PatchVerticesIn - 1], gl_TessLevelOuter[3], gl_TessLevelInner[1], 255) / 255.0; {SPREAD} }}"
    );
    stages(&[
        (VERTEX, "out int number; void main() { number = gl_VertexID; }"),
        (EVALUATION, &evaluation),
        (FRAGMENT, "in vec4 v; out vec4 result; void main() { result = v; }"),
    ]);
    draw_patch(0, 2);
    gl::PatchParameterfv(gl::PATCH_DEFAULT_OUTER_LEVEL, [2.0, 3.0, 4.0, 5.0].as_ptr());
    gl::PatchParameterfv(gl::PATCH_DEFAULT_INNER_LEVEL, [6.0, 7.0].as_ptr());
    draw_patch(1, 9);
    assert_row(0, &[[1, 1, 1, 255], [8, 5, 7, 255]]);
}

unsafe fn fixed_function_colours_what_is_tessellated() {
    if !tessellates() {
        return;
    }
    clear(CLEAR);
    let header = "#version 150 compatibility\n#extension GL_ARB_tessellation_shader : require\n";
    let vertex = format!("{header}void main() {{ gl_FrontColor = gl_Color; }}");
    let evaluation =
        format!("{header}layout(quads) in; void main() {{ gl_FrontColor = gl_in[1].gl_FrontColor; {SPREAD} }}");
    link(&[(VERTEX, &vertex), (EVALUATION, &evaluation)]);
    gl::PatchParameteri(gl::PATCH_VERTICES, 2);
    gl::NewList(1, gl::COMPILE_AND_EXECUTE);
    gl::Begin(gl::PATCHES);
    for color in [RED, BLUE] {
        gl::Color4ubv(color.as_ptr());
        gl::Vertex2f(0.0, 0.0);
    }
    gl::End();
    gl::EndList();
    assert_row(0, &[BLUE]);
    clear(CLEAR);
    gl::CallList(1);
    assert_row(0, &[BLUE]);
}

unsafe fn flat_values_after_tessellation_come_from_the_last_vertex() {
    if !tessellates() {
        return;
    }
    let evaluation = "layout(triangles) in; void main() { gl_Position = vec4(0.0); }";
    let geometry = "layout(triangles) in; layout(triangle_strip, max_vertices = 4) out; flat out vec4 v;
        void main() {
            for (int corner = 0; corner < 4; corner++) {
                gl_Position = vec4(corner / 2 * 2 - 1, corner % 2 * 2 - 1, 0.0, 1.0);
                v = vec4(corner == 2, corner == 3, corner < 2, 1.0);
                EmitVertex();
            }
        }";
    let fragment = "flat in vec4 v; out vec4 result; void main() { result = v; }";
    stages(&[(VERTEX, NO_WORK), (EVALUATION, evaluation), (GEOMETRY, geometry), (FRAGMENT, fragment)]);
    gl::Viewport(0, 0, SIZE, SIZE);
    gl::DrawArrays(gl::PATCHES, 0, 3);
    assert_eq!([row(0, 1)[0], row(SIZE - 1, SIZE as usize)[SIZE as usize - 1]], [RED, GREEN]);
}

unsafe fn an_outline_after_tessellation_is_drawn_or_refused() {
    if !tessellates() {
        return;
    }
    clear(CLEAR);
    quad_program();
    set_color(GREEN);
    gl::Viewport(0, 0, SIZE, SIZE);
    gl::PolygonMode(gl::FRONT_AND_BACK, gl::LINE);
    let is_refused =
        (device_lacks("polygon_modes") || device_chooses("hosted_outlines")) && device_lacks("vertex_stores");
    for _ in 0..2 {
        gl::DrawArrays(gl::PATCHES, 0, 3);
        assert_error(if is_refused { gl::INVALID_OPERATION } else { gl::NO_ERROR });
    }
    let drawn = (0..SIZE).flat_map(|y| row(y, SIZE as usize)).filter(|&pixel| pixel == GREEN).count();
    assert!(if is_refused { drawn == 0 } else { (1..(SIZE * SIZE) as usize).contains(&drawn) }, "{drawn} pixels");
}
