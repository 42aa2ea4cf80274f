//! Indirect draws give what the same direct draws give, and the base instance and draw parameters reach shaders.

use super::{WORDS, assert_error, compute, offers, storage_buffer};
use crate::harness::*;

tests!(in_each_api: invalid_indirect_draws_are_refused, direct_draws_go_on_after_an_indirect_one);

/// For `TUFF_DISABLE`: the whole device, and each way of doing without.
const DEVICES: [&str; 3] =
    ["", "multi_draw_indirect,byte_indices,divisor", "indirect_count,provoking_last,list_restart,polygon_modes"];

fn on_each(apis: &'static [Api], body: unsafe fn()) {
    for hidden in if profile().is_some() { &DEVICES[..1] } else { &DEVICES } {
        Child::new().in_apis(apis).env("TUFF_DISABLE", hidden).run(body).assert_passed();
    }
}

unsafe fn picture() -> Vec<Color> {
    (0..SIZE).flat_map(|y| row(y, SIZE as usize)).collect()
}

/// Binds `words` as parameters that a dispatch is still to write.
unsafe fn from_the_gpu(words: &[u32]) {
    let program = integer(gl::CURRENT_PROGRAM) as u32;
    let parameters = storage_buffer(0, &words.iter().map(|word| !word).collect::<Vec<_>>()[..]);
    compute(WORDS, "words[id.x] = ~words[id.x];");
    gl::DispatchCompute(words.len() as u32, 1, 1);
    gl::MemoryBarrier(gl::COMMAND_BARRIER_BIT);
    gl::BindBuffer(gl::DRAW_INDIRECT_BUFFER, parameters);
    gl::UseProgram(program);
}

/// Scattered vertices of flat colours, whose positions the device must convert, and scattered indices of each type.
unsafe fn scene() -> [(u32, u32, usize); 2] {
    let vertex = "layout(location = 0) in vec4 a; layout(location = 1) in vec2 p; flat out vec4 v;
        void main() { v = a; gl_Position = vec4(p + 0.1 * float(gl_InstanceID), 0, 1); gl_PointSize = 1.0; }";
    program(vertex, "flat in vec4 v; out vec4 result; void main() { result = v; }");
    buffer(gl::ARRAY_BUFFER, &std::array::from_fn::<_, 32, _>(|index| shade(index as i32)));
    color_attribute();
    buffer(
        gl::ARRAY_BUFFER,
        &std::array::from_fn::<i32, 64, _>(|index| (index * index * 9173 % 120_000) as i32 - 60_000),
    );
    gl::VertexAttribPointer(1, 2, gl::FIXED, gl::FALSE, 0, null());
    gl::EnableVertexAttribArray(1);
    let indices: [u8; 30] = std::array::from_fn(|index| (index * 7 % 23) as u8);
    let bytes = buffer(gl::ELEMENT_ARRAY_BUFFER, &indices);
    [(bytes, gl::UNSIGNED_BYTE, 1), (buffer(gl::ELEMENT_ARRAY_BUFFER, &indices.map(u16::from)), gl::UNSIGNED_SHORT, 2)]
}

#[test]
fn every_primitive_is_drawn_as_it_is_directly() {
    /// The count, instances, first and base vertex of each draw. The firsts have every phase of a primitive.
    const DRAWS: [[u32; 4]; 4] = [[9, 1, 1, 2], [0, 1, 0, 0], [8, 2, 14, 0], [7, 1, 3, 5]];

    unsafe fn body() {
        let elements = scene();
        let is_legacy = !is_es() && integer(gl::CONTEXT_PROFILE_MASK) as u32 == gl::CONTEXT_COMPATIBILITY_PROFILE_BIT;
        for mode in gl::POINTS..=if is_legacy { gl::POLYGON } else { gl::TRIANGLE_FAN } {
            for indices in [None, Some(elements[0]), Some(elements[1])] {
                clear(CLEAR);
                gl::BindBuffer(gl::ELEMENT_ARRAY_BUFFER, indices.map_or(0, |(name, ..)| name));
                for [count, instances, first, base] in DRAWS.map(|draw| draw.map(u32::cast_signed)) {
                    match indices {
                        Some((_, kind, size)) => gl::DrawElementsInstancedBaseVertex(
                            mode,
                            count,
                            kind,
                            offset(first as usize * size),
                            instances,
                            base,
                        ),
                        None => gl::DrawArraysInstanced(mode, first, count, instances),
                    }
                }
                let expected = picture();
                assert!(expected.iter().any(|&pixel| pixel != CLEAR));
                clear(CLEAR);
                let padded = |[count, instances, first, base]: [u32; 4]| {
                    [count, instances, first, base * u32::from(indices.is_some()), 0, 99]
                };
                from_the_gpu(&[&[77][..], DRAWS.map(padded).as_flattened()].concat());
                let waits = counter("waits_readback");
                match indices {
                    Some((_, kind, _)) => gl::MultiDrawElementsIndirect(mode, kind, offset(4), 4, 24),
                    None => gl::MultiDrawArraysIndirect(mode, offset(4), 4, 24),
                }
                let may_wait = matches!(mode, gl::LINES..=gl::LINE_STRIP)
                    || matches!(mode, gl::TRIANGLE_FAN | gl::POLYGON) && indices.is_some();
                assert!(may_wait || counter("waits_readback") == waits, "mode {mode} waits with {indices:?}");
                assert_eq!(picture(), expected, "mode {mode} with {indices:?}");
            }
        }
    }
    on_each(&[Api::Compatibility, Api::Es], body);
}

#[test]
fn a_count_in_a_buffer_limits_the_draws() {
    unsafe fn body() {
        let vertex = "void main() { gl_Position = vec4((float(gl_VertexID) + 0.5) / 4.0 - 1.0, -0.875, 0, 1); }";
        program(vertex, "out vec4 result; void main() { result = vec4(1); }");
        for (count, most, drawn) in [(2, 3, 2), (7, 1, 1), (0, 3, 0)] {
            clear(CLEAR);
            from_the_gpu(&[1, 1, 0, 0, 1, 1, 1, 0, 1, 1, 2, 0, count]);
            gl::BindBuffer(gl::PARAMETER_BUFFER, integer(gl::DRAW_INDIRECT_BUFFER_BINDING) as u32);
            let waits = counter("waits_readback");
            gl::MultiDrawArraysIndirectCount(gl::POINTS, null(), 48, most, 0);
            assert_eq!(counter("waits_readback"), waits);
            assert_row(0, &[0, 1, 2].map(|x| if x < drawn { WHITE } else { CLEAR }));
        }
    }
    on_each(&[Api::Core], body);
}

#[test]
fn shaders_get_each_draw_s_parameters() {
    unsafe fn body() {
        let vertex = "#version 460
            layout(location = 0) in vec4 a; flat out vec4 v;
            void main() {
                v = vec4(gl_BaseVertex, gl_BaseInstance, a.x * 255.0, 255) / 255.0;
                gl_Position = vec4((vec2(gl_InstanceID, gl_DrawID) + 0.5) / 4.0 - 1.0, 0, 1);
            }";
        let fragment = "#version 460\nflat in vec4 v; out vec4 result; void main() { result = v; }";
        link(&[(gl::VERTEX_SHADER, vertex), (gl::FRAGMENT_SHADER, fragment)]);
        buffer(gl::ARRAY_BUFFER, &std::array::from_fn::<_, 8, _>(|index| [10 + index as u8; 4]));
        color_attribute();
        buffer(gl::ELEMENT_ARRAY_BUFFER, &[0u16; 3]);
        let (points, shorts) = (gl::POINTS, gl::UNSIGNED_SHORT);
        for divisor in [1, 2] {
            gl::VertexAttribDivisor(0, divisor);
            let instances =
                |vertex: u8, base: u8| [0, 1, 2].map(|id| [vertex, base, 10 + base + id / divisor as u8, 255]);
            clear(CLEAR);
            gl::MultiDrawElementsBaseVertex(points, [1; 2].as_ptr(), shorts, [null(); 2].as_ptr(), 2, [5, 6].as_ptr());
            [0, 1].into_iter().for_each(|y| assert_row(y, &[instances(5 + y as u8, 0)[0], CLEAR]));
            gl::DrawElementsInstancedBaseVertexBaseInstance(points, 1, shorts, null(), 3, 9, 4);
            assert_row(0, &instances(9, 4));
            gl::DrawArraysInstanced(points, 7, 1, 3);
            assert_row(0, &instances(0, 0));

            // The baseline profile's indirect draws start at instance 0.
            let base = if offers("ARB_base_instance") { 2 } else { 0 };
            from_the_gpu(&[1, 3, 0, 8, base, 1, 3, 1, 9, 2 * base]);
            gl::MultiDrawElementsIndirect(points, shorts, null(), 2, 0);
            [0, 1].into_iter().for_each(|y| assert_row(y, &instances(8 + y as u8, base as u8 * (y as u8 + 1))));
            from_the_gpu(&[1, 3, 6, base]);
            gl::DrawArraysIndirect(points, null());
            assert_row(0, &instances(0, base as u8));
        }
    }
    on_each(&[Api::Core], body);
    Child::new().in_apis(&[Api::Core]).env("TUFF_DISABLE", "draw_parameters").run(body).assert_passed();
}

#[test]
fn a_host_starts_at_the_base_instance() {
    unsafe fn body() {
        let vertex = "layout(location = 0) in vec4 a; flat out vec4 v;
            void main() { v = a; gl_Position = vec4((vec2(gl_InstanceID, gl_VertexID) + 0.5) / 4.0 - 1.0, 0, 1); }";
        program(vertex, "flat in vec4 v; out vec4 result; void main() { result = v; }");
        buffer(gl::ARRAY_BUFFER, &[WHITE, RED, GREEN]);
        color_attribute();
        gl::VertexAttribDivisor(0, 2);
        gl::PolygonMode(gl::FRONT_AND_BACK, gl::POINT);
        clear(CLEAR);
        gl::DrawArraysInstancedBaseInstance(gl::TRIANGLES, 0, 3, 3, 1);
        assert_row(0, &[RED, RED, GREEN, CLEAR]);
    }
    for hidden in ["polygon_modes", "polygon_modes,divisor"] {
        Child::new().in_apis(&[Api::Core]).env("TUFF_DISABLE", hidden).run(body).assert_passed();
    }
}

unsafe fn direct_draws_go_on_after_an_indirect_one() {
    attribute_program();
    buffer(gl::ARRAY_BUFFER, &[0u8; 100]);
    buffer(gl::ARRAY_BUFFER, &[[RED; 3], [GREEN; 3], [BLUE; 3]]);
    color_attribute();
    buffer(gl::ELEMENT_ARRAY_BUFFER, &[0u16, 1, 2, 3, 4, 5, 6, 7, 8]);
    buffer(gl::DRAW_INDIRECT_BUFFER, &[3u32, 1, 3, 0, 0]);
    for x in 0..4 {
        cell(x, 0);
        match x {
            1 | 3 => gl::DrawElementsIndirect(gl::TRIANGLES, gl::UNSIGNED_SHORT, null()),
            _ => gl::DrawElements(gl::TRIANGLES, 3, gl::UNSIGNED_SHORT, offset(6 * x as usize)),
        }
        // The draw before must still see its own parameters.
        buffer_sub_data(gl::DRAW_INDIRECT_BUFFER, 8, &[if x == 0 { 3u32 } else { 0 }]);
    }
    assert_row(0, &[RED, GREEN, BLUE, RED]);
}

#[test]
fn indices_can_be_reached_through_an_alias() {
    let child = Child::new().in_apis(&[Api::Core]).env("TUFF_DISABLE", "+alias_indirect_indices");
    child.run(direct_draws_go_on_after_an_indirect_one).assert_passed();
}

unsafe fn invalid_indirect_draws_are_refused() {
    clear(CLEAR);
    color_program();
    set_color(RED);
    buffer(gl::DRAW_INDIRECT_BUFFER, &[3u32, 1, 0, 0, 0]);
    gl::DrawArraysIndirect(gl::TRIANGLES, offset(2));
    assert_error(gl::INVALID_VALUE);
    gl::DrawArraysIndirect(gl::TRIANGLES, offset(8));
    assert_error(gl::INVALID_OPERATION);
    gl::MultiDrawArraysIndirect(gl::TRIANGLES, null(), 2, 0);
    assert_error(gl::INVALID_OPERATION);
    gl::MultiDrawArraysIndirect(gl::TRIANGLES, null(), 1, 6);
    assert_error(gl::INVALID_VALUE);
    gl::DrawElementsIndirect(gl::TRIANGLES, gl::UNSIGNED_INT, null());
    assert_error(gl::INVALID_OPERATION);
    gl::MapBufferRange(gl::DRAW_INDIRECT_BUFFER, 0, 4, gl::MAP_READ_BIT);
    gl::DrawArraysIndirect(gl::TRIANGLES, null());
    assert_error(gl::INVALID_OPERATION);
    assert_row(0, &[CLEAR]);
}
