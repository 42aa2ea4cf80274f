//! Vertex arrays, and every kind of draw.

use crate::harness::*;

tests!(in_each_api:
    switching_arrays_a_b_a_binds_each_one,
    a_reused_array_name_is_a_new_array,
    a_disabled_array_gives_the_current_value,
    formats_are_converted,
    indices_of_every_width_are_read,
    instances_advance_by_their_divisor,
    strips_and_fans_cover_a_square,
);
tests!(alone: base_vertex_and_multi_draws, bindings_are_separate_from_formats, client_arrays_are_read_at_the_draw);

const ARRAY: u32 = gl::ARRAY_BUFFER;

/// Arrays whose names and numbers of edits take every combination, so that no mix of the two can stand for identity.
unsafe fn switching_arrays_a_b_a_binds_each_one() {
    attribute_program();
    let specify = |index: i32| {
        if index % 2 == 0 {
            buffer(ARRAY, &[shade(index); 3]);
            color_attribute();
        } else {
            buffer(ARRAY, &[[[0.0; 4], floats(shade(index))]; 3]);
            gl::VertexAttribPointer(0, 4, gl::FLOAT, gl::FALSE, 32, offset(16));
            gl::EnableVertexAttribArray(0);
        }
    };
    let mut arrays = Vec::from_iter((0..SIZE).map(|index| (generate(gl::GenVertexArrays), index)));
    for &(name, index) in &arrays {
        gl::BindVertexArray(name);
        specify(index);
    }
    for edit in 0..2 * SIZE {
        for a in 0..arrays.len() {
            for (y, &b) in arrays.iter().enumerate() {
                for (x, (name, _)) in [arrays[a], b, arrays[a]].into_iter().enumerate() {
                    gl::BindVertexArray(name);
                    draw_cell(x as i32, y as i32);
                }
            }
            for (y, &(_, b)) in arrays.iter().enumerate() {
                assert_row(y as i32, &[shade(arrays[a].1), shade(b), shade(arrays[a].1)]);
            }
        }
        let edited = &mut arrays[(edit * edit / 3 % SIZE) as usize];
        edited.1 = SIZE + edit;
        gl::BindVertexArray(edited.0);
        specify(edited.1);
    }
}

unsafe fn a_reused_array_name_is_a_new_array() {
    attribute_program();
    for x in 0..4 {
        let name = generate(gl::GenVertexArrays);
        gl::BindVertexArray(name);
        let vertices = buffer(ARRAY, &[shade(x); 3]);
        color_attribute();
        draw_cell(x, 0);
        gl::DeleteVertexArrays(1, &name);
        gl::DeleteBuffers(1, &vertices);
    }
    assert_row(0, &[0, 1, 2, 3].map(shade));
}

unsafe fn a_disabled_array_gives_the_current_value() {
    program(
        &format!("layout(location = 1) in vec4 a; out vec4 v; void main() {{ v = a; gl_Position = {COVER}; }}"),
        "in vec4 v; out vec4 result; void main() { result = v; }",
    );
    draw_cell(0, 0);
    gl::VertexAttrib3f(1, 0.0, 1.0, 0.0);
    draw_cell(1, 0);
    gl::VertexAttrib1f(1, 1.0);
    draw_cell(2, 0);
    assert_row(0, &[[0, 0, 0, 255], GREEN, RED]);
}

unsafe fn formats_are_converted() {
    attribute_program();
    gl::EnableVertexAttribArray(0);
    let half_one = 0x3C00u16.to_le_bytes();
    let cases: [(i32, u32, u8, &[u8], Color); 6] = [
        (3, gl::UNSIGNED_BYTE, gl::TRUE, &[255, 0, 255], [255, 0, 255, 255]),
        (2, gl::BYTE, gl::TRUE, &[0x80, 127], GREEN),
        (3, gl::SHORT, gl::FALSE, &[0, 0, 0, 0, 1, 0], BLUE),
        (1, gl::UNSIGNED_INT, gl::TRUE, &[255; 4], RED),
        (1, gl::HALF_FLOAT, gl::FALSE, &half_one, RED),
        (4, gl::UNSIGNED_INT_2_10_10_10_REV, gl::TRUE, &0xC00F_FC00u32.to_le_bytes(), GREEN),
    ];
    for (x, (size, kind, normalized, vertex, _)) in cases.into_iter().enumerate() {
        buffer(ARRAY, &vertex.repeat(3)[..]);
        gl::VertexAttribPointer(0, size, kind, normalized, 0, null());
        draw_cell(x as i32, 0);
    }
    assert_row(0, &cases.map(|case| case.4));
}

unsafe fn indices_of_every_width_are_read() {
    attribute_program();
    buffer(ARRAY, &[[RED; 3], [GREEN; 3], [BLUE; 3]]);
    color_attribute();
    buffer(gl::ELEMENT_ARRAY_BUFFER, &[0u8, 3, 4, 5]);
    cell(0, 0);
    gl::DrawElements(gl::TRIANGLES, 3, gl::UNSIGNED_BYTE, offset(1));
    buffer_sub_data(gl::ELEMENT_ARRAY_BUFFER, 1, &[0u8, 1, 2]);
    cell(1, 0);
    gl::DrawElements(gl::TRIANGLES, 3, gl::UNSIGNED_BYTE, offset(1));
    buffer(gl::ELEMENT_ARRAY_BUFFER, &[0u16, 6, 7, 8]);
    cell(2, 0);
    gl::DrawRangeElements(gl::TRIANGLES, 6, 8, 3, gl::UNSIGNED_SHORT, offset(2));
    buffer(gl::ELEMENT_ARRAY_BUFFER, &[3u32, 4, 5]);
    cell(3, 0);
    gl::DrawElements(gl::TRIANGLES, 3, gl::UNSIGNED_INT, null());
    assert_row(0, &[GREEN, RED, BLUE, GREEN]);
}

/// Sets up four colours as attribute 0, and a program that draws each instance in its own column.
unsafe fn set_up_instance_columns() {
    program(
        &format!(
            "layout(location = 0) in vec4 a; flat out vec4 v; flat out int column;
            void main() {{ v = a; column = gl_InstanceID; gl_Position = {COVER}; }}"
        ),
        "flat in vec4 v; flat in int column; out vec4 result;
        void main() { if (int(gl_FragCoord.x) != column) discard; result = v; }",
    );
    buffer(ARRAY, &[RED, GREEN, BLUE, WHITE]);
    color_attribute();
}

unsafe fn instances_advance_by_their_divisor() {
    set_up_instance_columns();
    for divisor in 1..=2 {
        gl::VertexAttribDivisor(0, divisor);
        gl::Viewport(0, divisor as i32, SIZE, 1);
        gl::DrawArraysInstanced(gl::TRIANGLES, 0, 3, 4);
    }
    assert_row(1, &[RED, GREEN, BLUE, WHITE]);
    assert_row(2, &[RED, RED, GREEN, GREEN]);
}

/// Mali's divisors work only from instance 0.
#[test]
fn only_draws_that_may_have_a_base_instance_expand_their_divisors() {
    unsafe fn body() {
        set_up_instance_columns();
        gl::VertexAttribDivisor(0, 2);
        buffer(gl::DRAW_INDIRECT_BUFFER, &[3u32, 4, 0, 2]);
        let emulated = |draw: &dyn Fn()| {
            gl::Finish();
            let before = counter("emulated_vertex_format");
            draw();
            gl::Finish();
            counter("emulated_vertex_format") - before
        };
        let direct = |first| emulated(&|| gl::DrawArraysInstancedBaseInstance(gl::TRIANGLES, 0, 3, 4, first));
        for _ in 0..2 {
            assert_eq!([direct(0), direct(0)], [0; 2]);
            assert_row(0, &[RED, RED, GREEN, GREEN]);
            assert_eq!([direct(1), direct(1)], [1; 2]);
            assert_row(0, &[GREEN, GREEN, BLUE, BLUE]);
            assert_eq!(direct(0), 0);
            assert_eq!(emulated(&|| gl::DrawArraysIndirect(gl::TRIANGLES, null())), 1);
            assert_row(0, &[BLUE, BLUE, WHITE, WHITE]);
        }
    }
    for rows in ["divisor_base_instance", "divisor_base_instance,read_indirect_counts"] {
        let child = Child::new().in_apis(&[Api::Core]).env("TUFF_DEVICE_PROFILE", "").env("TUFF_DISABLE", rows);
        child.run(body).assert_passed();
    }
}

unsafe fn strips_and_fans_cover_a_square() {
    program(
        "layout(location = 0) in vec4 corner; void main() { gl_Position = corner; }",
        "out vec4 result; void main() { result = vec4(1.0); }",
    );
    gl::EnableVertexAttribArray(0);
    let strip: [[i8; 2]; 4] = [[-1, -1], [1, -1], [-1, 1], [1, 1]];
    for (mode, corners) in [(gl::TRIANGLE_STRIP, strip), (gl::TRIANGLE_FAN, [strip[0], strip[1], strip[3], strip[2]])] {
        clear(CLEAR);
        buffer(ARRAY, &corners);
        gl::VertexAttribPointer(0, 2, gl::BYTE, gl::FALSE, 0, null());
        gl::DrawArrays(mode, 0, 4);
        (0..SIZE).for_each(|y| assert_row(y, &[WHITE; SIZE as usize]));
    }
}

unsafe fn base_vertex_and_multi_draws() {
    Context::current(Api::Core);
    attribute_program();
    buffer(ARRAY, &[[RED; 3], [GREEN; 3], [BLUE; 3]]);
    color_attribute();
    buffer(gl::ELEMENT_ARRAY_BUFFER, &[0u16, 1, 2, 3, 4, 5]);
    clear(CLEAR);
    gl::Enable(gl::BLEND);
    gl::BlendFunc(gl::ONE, gl::ONE);
    let (counts, starts) = ([3, 3], [offset(0), offset(6)]);
    cell(0, 0);
    gl::DrawElementsBaseVertex(gl::TRIANGLES, 3, gl::UNSIGNED_SHORT, null(), 6);
    cell(1, 0);
    gl::MultiDrawArrays(gl::TRIANGLES, [0, 6].as_ptr(), counts.as_ptr(), 2);
    cell(2, 0);
    gl::MultiDrawElements(gl::TRIANGLES, counts.as_ptr(), gl::UNSIGNED_SHORT, starts.as_ptr(), 2);
    cell(3, 0);
    gl::MultiDrawElementsBaseVertex(
        gl::TRIANGLES,
        counts.as_ptr(),
        gl::UNSIGNED_SHORT,
        starts.as_ptr(),
        2,
        [6, 0].as_ptr(),
    );
    assert_row(0, &[BLUE, [255, 0, 255, 255], [255, 255, 0, 255], [0, 255, 255, 255]]);
}

unsafe fn bindings_are_separate_from_formats() {
    Context::current(Api::Core);
    attribute_program();
    let buffers = [buffer(ARRAY, &[[WHITE, RED]; 3]), buffer(ARRAY, &[WHITE, WHITE, GREEN, GREEN, GREEN])];
    gl::VertexAttribFormat(0, 4, gl::UNSIGNED_BYTE, gl::TRUE, 4);
    gl::VertexAttribBinding(0, 5);
    gl::EnableVertexAttribArray(0);
    gl::BindVertexBuffer(5, buffers[0], 0, 8);
    draw_cell(0, 0);
    gl::BindVertexBuffer(5, buffers[1], 4, 4);
    draw_cell(1, 0);
    assert_row(0, &[RED, GREEN]);
}

unsafe fn client_arrays_are_read_at_the_draw() {
    for api in [Api::Compatibility, Api::Es] {
        Context::current(api);
        gl::BindVertexArray(0);
        attribute_program();
        let mut colors = [RED; 6];
        let colors = colors.as_mut_ptr();
        gl::VertexAttribPointer(0, 4, gl::UNSIGNED_BYTE, gl::TRUE, 0, colors.cast());
        gl::EnableVertexAttribArray(0);
        draw_cell(0, 0);
        colors.cast::<[[Color; 3]; 2]>().write([[BLUE; 3], [GREEN; 3]]);
        cell(1, 0);
        gl::DrawElements(gl::TRIANGLES, 3, gl::UNSIGNED_BYTE, pointer(&[3u8, 4, 5]));
        colors.write_bytes(0, 6);
        assert_row(0, &[RED, GREEN]);
    }
}
