//! Uniforms and attributes of 64 bits, and attributes of packed floats.

use super::*;

tests!(on_desktop: double_uniforms_keep_their_bits, double_attributes_come_from_arrays_and_values, packed_floats_are_attributes);

tests!(in_compatibility: doubles_change_between_vertices);

#[test]
fn doubles_are_narrowed_where_the_device_has_none() {
    unsafe fn body() {
        assert!(!offers("gpu_shader_fp64"));
        double_uniforms_keep_their_bits();
        double_attributes_come_from_arrays_and_values();
    }
    Child::new().in_apis(&[Api::Core]).env("TUFF_DISABLE", "float64").run(body).assert_passed();
}

/// Whether the context has OpenGL 4.`minor`, and otherwise skips the test. Doubles are part of that version even where
/// they are computed as floats, and their extensions are not listed.
unsafe fn has_doubles(minor: i32) -> bool {
    let has = [gl::MAJOR_VERSION, gl::MINOR_VERSION].map(|name| integer(name)) >= [4, minor];
    if !has {
        skip_for_lack_of_version([4, minor]);
    }
    has
}

unsafe fn double_uniforms_keep_their_bits() {
    if !has_doubles(0) {
        return;
    }
    let fragment = "uniform dmat2x3 turn[2]; uniform double fine; out vec4 result;
        void main() { result = vec4(turn[1][1] / 255.0, (fine - 1.0) * 1099511627776.0lf); }";
    let program = stages(&[(VERTEX, &cover()), (FRAGMENT, fragment)]);
    let fine = 1.0 + 2f64.powi(-40);
    gl::Uniform1d(uniform("fine"), fine);
    gl::UniformMatrix2x3dv(uniform("turn[1]"), 2, gl::TRUE, [1.0, 2.0, 3.0, 4.0, 5.0, 6.0].repeat(2).as_ptr());
    gl::Uniform1f(uniform("fine"), 1.0);
    assert_error(gl::INVALID_OPERATION);
    draw();
    assert_row(0, &[[2, 4, 6, if offers("gpu_shader_fp64") { 255 } else { 0 }]]);
    let mut read = [0.0; 2];
    gl::GetnUniformdv(program, uniform("fine"), 8, read.as_mut_ptr());
    assert_eq!(read, [fine, 0.0]);
    gl::GetnUniformdv(program, uniform("turn"), 16, read.as_mut_ptr());
    assert_error(gl::INVALID_OPERATION);
}

unsafe fn double_attributes_come_from_arrays_and_values() {
    if !has_doubles(1) {
        return;
    }
    let vertex = format!(
        "layout(location = 1) in dvec3 a; layout(location = 2) in double b; flat out vec4 v;
        void main() {{ v = vec4(a, b) / 255.0; gl_Position = {COVER}; }}"
    );
    stages(&[(VERTEX, &vertex), (FRAGMENT, "flat in vec4 v; out vec4 result; void main() { result = v; }")]);
    gl::VertexAttribL3d(1, 1.0, 2.0, 3.0);
    gl::VertexAttribL1d(2, 4.0);
    draw_cell(0, 0);
    buffer(gl::ARRAY_BUFFER, &[[5f64, 6.0, 7.0, 8.0]; 3]);
    for (index, size, start) in [(1, 3, 8), (2, 1, 0)] {
        gl::VertexAttribLPointer(index, size, gl::DOUBLE, 32, offset(start));
        gl::EnableVertexAttribArray(index);
    }
    draw_cell(1, 0);
    assert_row(0, &[[1, 2, 3, 4], [6, 7, 8, 5]]);
    let (mut value, mut is_long) = ([0.0; 4], 0);
    gl::GetVertexAttribLdv(1, gl::CURRENT_VERTEX_ATTRIB, value.as_mut_ptr());
    gl::GetVertexAttribiv(1, gl::VERTEX_ATTRIB_ARRAY_LONG, &mut is_long);
    assert_eq!((&value[..3], is_long), (&[1.0, 2.0, 3.0][..], 1));
}

unsafe fn doubles_change_between_vertices() {
    if !has_doubles(1) {
        return;
    }
    // The cell is in the position's last two components, which need all 32 bytes of the attribute.
    let vertex = "layout(location = 0) in dvec4 at; layout(location = 2) in dvec4 a; layout(location = 5) in float b;
        flat out vec4 v;
        void main() { v = vec4(a.xzw, b) / 255.0; gl_Position = vec4((at.zw + 0.5) / 4.0 - 1.0, 0.0, 1.0); }";
    stages(&[(VERTEX, vertex), (FRAGMENT, "flat in vec4 v; out vec4 result; void main() { result = v; }")]);
    gl::Viewport(0, 0, SIZE, SIZE);
    let immediate = |y: f64| {
        gl::VertexAttribL4d(2, 1.0, 0.0, 2.0, 3.0);
        gl::VertexAttrib1f(5, 4.0);
        gl::Begin(gl::POINTS);
        gl::VertexAttribL4d(0, 0.0, 0.0, 0.0, y);
        gl::VertexAttribL4d(2, 1.0, 0.0, 5.0, 6.0);
        gl::Materialf(gl::FRONT, gl::SHININESS, y as f32);
        gl::VertexAttribL4d(0, 0.0, 0.0, 1.0, y);
        gl::VertexAttrib1f(5, 7.0);
        gl::VertexAttribL4dv(2, [8.0, 0.0, 9.0, 10.0].as_ptr());
        gl::VertexAttribL4d(0, 0.0, 0.0, 2.0, y);
        gl::End();
    };
    immediate(0.0);
    gl::NewList(1, gl::COMPILE);
    immediate(1.0);
    gl::EndList();

    let expected = [[1, 2, 3, 4], [1, 5, 6, 4], [8, 9, 10, 7]];
    let positions = [2.0, 3.0].map(|y| [0.0, 1.0, 2.0].map(|x| [0f64, 0.0, x, y]));
    let doubles = expected.map(|[x, z, w, _]| [x, 0, z, w].map(f64::from));
    let singles = expected.map(|color| f32::from(color[3]));
    gl::VertexAttribLPointer(0, 4, gl::DOUBLE, 0, pointer(&positions[0]));
    gl::VertexAttribLPointer(2, 4, gl::DOUBLE, 0, pointer(&doubles));
    gl::VertexAttribPointer(5, 1, gl::FLOAT, gl::FALSE, 0, pointer(&singles));
    [0, 2, 5].into_iter().for_each(|index| gl::EnableVertexAttribArray(index));
    gl::Begin(gl::POINTS);
    (0..3).for_each(|index| gl::ArrayElement(index));
    gl::End();
    gl::VertexAttribLPointer(0, 4, gl::DOUBLE, 0, pointer(&positions[1]));
    gl::NewList(2, gl::COMPILE);
    gl::DrawArrays(gl::POINTS, 0, 3);
    gl::EndList();
    [1, 2].into_iter().for_each(|list| gl::CallList(list));
    (0..4).for_each(|y| assert_row(y, &expected));

    // A primitive that is waiting in the batch keeps the value that it was given under.
    gl::DisableVertexAttribArray(2);
    let vertex = "in vec4 at; layout(location = 2) in dvec3 a; flat out vec4 v;
        void main() { v = vec4(a, 0.0) / 255.0; gl_Position = vec4((at.xy + 0.5) / 4.0 - 1.0, 0.0, 1.0); }";
    let vertex = format!("layout(location = 0) {vertex}");
    stages(&[(VERTEX, &vertex), (FRAGMENT, "flat in vec4 v; out vec4 result; void main() { result = v; }")]);
    for (x, inside) in [(0, false), (1, false), (2, true)] {
        let give = || gl::VertexAttribL3d(2, 0.0, 0.0, f64::from(20 + x));
        (!inside).then(give);
        gl::Begin(gl::POINTS);
        gl::Vertex2i(x, 4);
        inside.then(give);
        gl::Vertex2i(x, 5);
        gl::End();
    }
    assert_row(4, &[20, 21, 21].map(|blue| [0, 0, blue, 0]));
    assert_row(5, &[20, 21, 22].map(|blue| [0, 0, blue, 0]));
}

unsafe fn packed_floats_are_attributes() {
    // 1, 0.25 and 0.75.
    let word: u32 = 15 << 6 | 13 << 17 | (14 << 5 | 16) << 22;
    let vertex =
        format!("layout(location = 1) in vec4 a; flat out vec4 v; void main() {{ v = a; gl_Position = {COVER}; }}");
    program(&vertex, "flat in vec4 v; out vec4 result; void main() { result = v; }");
    gl::VertexAttribP3ui(1, gl::UNSIGNED_INT_10F_11F_11F_REV, gl::FALSE, word);
    draw_cell(0, 0);
    buffer(gl::ARRAY_BUFFER, &[word; 3]);
    gl::VertexAttribPointer(1, 3, gl::UNSIGNED_INT_10F_11F_11F_REV, gl::FALSE, 0, null());
    gl::EnableVertexAttribArray(1);
    draw_cell(1, 0);
    assert_row_near(0, &[[255, 64, 191, 255]; 2]);
}
