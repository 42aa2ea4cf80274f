//! Indirect draws give what the same direct draws give, and the base instance and draw parameters reach shaders.

mod vertex_pulling;

use super::{WORDS, compute, header, storage_buffer};
use crate::harness::*;

tests!(in_each_api: invalid_indirect_draws_are_refused, direct_draws_go_on_after_an_indirect_one);

/// Values of `TUFF_DISABLE`: the whole device, and then sets of rows that force each emulation of indirect draws.
const DEVICES: [&str; 4] = [
    "",
    "multi_draw_indirect,byte_indices,divisor,draw_parameters",
    "multi_draw_indirect,byte_indices,divisor,draw_parameters,unified_memory",
    "indirect_count,provoking_last,list_restart,polygon_modes,divisor_base_instance",
];

fn on_each(apis: &'static [Api], body: unsafe fn()) {
    for hidden in if profile().is_some() { &DEVICES[..1] } else { &DEVICES } {
        Child::new().in_apis(apis).env("TUFF_DISABLE", hidden).run(body).assert_passed();
    }
}

unsafe fn picture() -> Vec<Color> {
    (0..SIZE).flat_map(|y| row(y, SIZE as usize)).collect()
}

/// Binds an indirect buffer that a dispatch, which has not run yet, fills with `words`.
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

/// The count, instances, first and base vertex of each draw. The firsts have every phase of a primitive.
const DRAWS: [[u32; 4]; 5] = [[9, 1, 1, 2], [0, 1, 0, 0], [8, 2, 14, 0], [7, 1, 3, 5], [22, 1, 2, 1]];

/// A buffer of indices, their type and the bytes in one.
type Indices = Option<(u32, u32, usize)>;

/// Makes [`DRAWS`] directly, and then from parameters that the GPU is still to write, which must not be waited for.
/// `observe` makes the draws that it is given, and returns what it sees besides the picture.
unsafe fn assert_alike<T: PartialEq + std::fmt::Debug>(
    mode: u32,
    indices: Indices,
    label: &str,
    observe: impl Fn(&dyn Fn()) -> T,
) {
    assert_alike_waiting(false, mode, indices, label, observe);
}

/// Like [`assert_alike`], but if `may_wait` is set the indirect draw is allowed to wait for the GPU.
unsafe fn assert_alike_waiting<T: PartialEq + std::fmt::Debug>(
    may_wait: bool,
    mode: u32,
    indices: Indices,
    label: &str,
    observe: impl Fn(&dyn Fn()) -> T,
) {
    let label = format!("{label}, mode {mode} with {indices:?}");
    clear(CLEAR);
    gl::BindBuffer(gl::ELEMENT_ARRAY_BUFFER, indices.map_or(0, |(name, ..)| name));
    let seen = observe(&|| {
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
    });
    let expected = (seen, picture());
    assert!(expected.1.iter().any(|&pixel| pixel != CLEAR), "{label}");
    clear(CLEAR);
    let padded = |[count, instances, first, base]: [u32; 4]| {
        [count, instances, first, base * u32::from(indices.is_some()), 0, 99]
    };
    from_the_gpu(&[&[77][..], DRAWS.map(padded).as_flattened()].concat());
    let seen = observe(&|| {
        let waits = counter("waits_readback");
        match indices {
            Some((_, kind, _)) => gl::MultiDrawElementsIndirect(mode, kind, offset(4), DRAWS.len() as i32, 24),
            None => gl::MultiDrawArraysIndirect(mode, offset(4), DRAWS.len() as i32, 24),
        }
        assert!(may_wait || counter("waits_readback") == waits, "{label} waited");
    });
    assert_eq!((seen, picture()), expected, "{label}");
}

unsafe fn assert_drawn_alike(mode: u32, indices: Indices, label: &str) {
    assert_alike(mode, indices, label, |draw| draw());
}

unsafe fn broken_indices() -> Indices {
    let indices: [u8; 30] =
        std::array::from_fn(|at| if [2, 8, 9, 17, 19].contains(&at) { u8::MAX } else { (at * 7 % 23) as u8 });
    Some((buffer(gl::ELEMENT_ARRAY_BUFFER, &indices), gl::UNSIGNED_BYTE, 1))
}

unsafe fn modes() -> std::ops::RangeInclusive<u32> {
    let is_legacy = !is_es() && integer(gl::CONTEXT_PROFILE_MASK) as u32 == gl::CONTEXT_COMPATIBILITY_PROFILE_BIT;
    gl::POINTS..=if is_legacy { gl::POLYGON } else { gl::TRIANGLE_FAN }
}

#[test]
fn every_primitive_is_drawn_as_it_is_directly() {
    unsafe fn body() {
        let [bytes, shorts] = scene().map(Some);
        for mode in modes() {
            [None, bytes, shorts].into_iter().for_each(|indices| assert_drawn_alike(mode, indices, "plain"));
        }
    }
    on_each(&[Api::Compatibility, Api::Es], body);
}

#[test]
fn restarts_break_indirect_draws_as_they_do_direct_ones() {
    unsafe fn body() {
        let [_, unbroken] = scene().map(Some);
        let broken = broken_indices();
        gl::Enable(gl::PRIMITIVE_RESTART_FIXED_INDEX);
        for mode in modes() {
            [broken, unbroken].into_iter().for_each(|indices| assert_drawn_alike(mode, indices, "restarts"));
        }
    }
    on_each(&[Api::Compatibility, Api::Es], body);
}

#[test]
fn restarts_that_the_gpu_is_still_to_write_are_not_waited_for() {
    unsafe fn body() {
        let [bytes, _] = scene().map(Some);
        gl::Enable(gl::PRIMITIVE_RESTART_FIXED_INDEX);
        // The restart indices are absent, consecutive, at both ends, and around the edges of the blocks that the GPU
        // scans.
        let restarts: [&[usize]; 4] =
            [&[], &[2, 8, 9, 17, 19], &[0, 13, 29], &[5, 6, 11, 18, 22, 23, 24, 25, 26, 27, 28]];
        for (restarts, mode) in restarts.into_iter().flat_map(|it| modes().map(move |mode| (it, mode))) {
            let indices: [u8; 30] =
                std::array::from_fn(|at| if restarts.contains(&at) { u8::MAX } else { (at * 7 % 23) as u8 });
            buffer(gl::COPY_READ_BUFFER, &indices);
            assert_alike(mode, bytes, &format!("restarts at {restarts:?}"), |draw| {
                gl::CopyBufferSubData(gl::COPY_READ_BUFFER, gl::ELEMENT_ARRAY_BUFFER, 0, 0, 30);
                draw();
            });
        }
    }
    on_each(&[Api::Compatibility], body);
}

#[test]
fn no_emulation_waits_for_the_parameters() {
    unsafe fn body() {
        let [_, shorts] = scene().map(Some);
        let each = |label| {
            for mode in [gl::LINE_LOOP, gl::TRIANGLE_STRIP] {
                [None, shorts].into_iter().for_each(|indices| assert_drawn_alike(mode, indices, label));
            }
        };
        gl::VertexAttribDivisor(0, 2);
        each("a divisor");
        gl::VertexAttribDivisor(0, 0);
        gl::Enable(gl::DEPTH_CLAMP);
        each("clamped depth");
        gl::PolygonMode(gl::FRONT_AND_BACK, gl::LINE);
        each("outlines");
        gl::PolygonMode(gl::FRONT_AND_BACK, gl::FILL);

        let vertex = "flat out vec4 v; void main() {
            v = vec4(gl_VertexID, 32, 0, 32) / 32.0;
            gl_Position = vec4(fract(vec2(0.618, 0.271) * float(gl_VertexID * gl_VertexID)) * 2.0 - 1.0, 0, 1);
        }";
        program(vertex, "flat in vec4 v; out vec4 result; void main() { result = v; }");
        each("no attributes");
    }
    on_each(&[Api::Core], body);
    Child::new().in_apis(&[Api::Core]).env("TUFF_DISABLE", "depth_clamp,provoking_last").run(body).assert_passed();
}

#[test]
fn legacy_outlines_and_stipples_do_not_wait() {
    unsafe fn body() {
        let [_, shorts] = scene().map(Some);
        let all = [None, shorts, broken_indices()];
        gl::Enable(gl::PRIMITIVE_RESTART_FIXED_INDEX);
        let each = |label, first: u32| {
            for mode in first..=gl::POLYGON {
                all.into_iter().for_each(|indices| assert_drawn_alike(mode, indices, label));
            }
        };
        gl::PolygonMode(gl::BACK, gl::POINT);
        each("two polygon modes", gl::TRIANGLES);
        gl::PolygonMode(gl::FRONT_AND_BACK, gl::LINE);
        buffer(gl::ARRAY_BUFFER, &std::array::from_fn::<_, 32, _>(|index| u8::from(index % 3 > 0)));
        gl::EdgeFlagPointer(0, null());
        gl::EnableClientState(gl::EDGE_FLAG_ARRAY);
        each("edge flags", gl::TRIANGLES);
        gl::LineStipple(1, 0x4d27);
        gl::Enable(gl::LINE_STIPPLE);
        each("a stipple", gl::LINES);
    }
    on_each(&[Api::Compatibility], body);
}

#[test]
fn overlaps_that_read_the_framebuffer_keep_their_order() {
    unsafe fn body() {
        let [_, shorts] = scene().map(Some);
        gl::Enable(gl::COLOR_LOGIC_OP);
        gl::LogicOp(gl::OR_REVERSE);
        let takes_turns = device_lacks("ordered_reads");
        for (mode, indices) in [(gl::TRIANGLE_STRIP, shorts), (gl::LINE_LOOP, None)] {
            assert_alike_waiting(takes_turns, mode, indices, "a logic op", |draw| draw());
        }
    }
    for hidden in ["logic_op", "logic_op,ordered_reads"] {
        Child::new().in_apis(&[Api::Core]).env("TUFF_DISABLE", hidden).run(body).assert_passed();
    }
}

#[test]
fn only_the_vertex_stages_storage_blocks_compete_with_a_wrapper_shaders() {
    unsafe fn body() {
        scene();
        let zeros = storage_buffer(0, &[0f32; 4]);
        // The declaration of as many blocks as a stage can have, and their sum.
        let blocks = |kind: &str, target, limit| {
            let count = integer(limit) as u32;
            (0..count).for_each(|index| gl::BindBufferBase(target, index, zeros));
            let sum: String = (0..count).map(|index| format!(" + zeros[{index}].zero")).collect();
            [format!("layout(std140, binding = 0) {kind} Zeros {{ vec4 zero; }} zeros[{count}];"), sum]
        };
        let storage = blocks("readonly buffer", gl::SHADER_STORAGE_BUFFER, gl::MAX_FRAGMENT_SHADER_STORAGE_BLOCKS);
        let (uniform, none) =
            (blocks("uniform", gl::UNIFORM_BUFFER, gl::MAX_VERTEX_UNIFORM_BLOCKS), Default::default());
        for ([early, first], [late, second]) in
            [(&none, &storage), (&storage, &none), (&uniform, &none), (&none, &uniform)]
        {
            let vertex = format!(
                "{}{early} layout(location = 1) in vec2 p; void main() {{ gl_Position = vec4(p, 0, 1){first}; }}",
                header()
            );
            let fragment = format!("{}{late} out vec4 result; void main() {{ result = vec4(1){second}; }}", header());
            link(&[(gl::VERTEX_SHADER, &vertex), (gl::FRAGMENT_SHADER, &fragment)]);
            assert_alike_waiting(*early == storage[0], gl::LINE_LOOP, None, &vertex, |draw| draw());
        }
    }
    Child::new().in_apis(&[Api::Es]).env("TUFF_DEVICE_PROFILE", "baseline").run(body).assert_passed();
}

#[test]
fn a_display_list_refuses_indirect_and_instanced_commands() {
    unsafe fn body() {
        let words = storage_buffer(0, &[1u32, 1, 1, 0, 0]);
        let targets = [gl::DRAW_INDIRECT_BUFFER, gl::DISPATCH_INDIRECT_BUFFER, gl::ELEMENT_ARRAY_BUFFER];
        targets.into_iter().for_each(|target| gl::BindBuffer(target, words));
        let commands: [unsafe fn(); 5] = [
            || gl::DrawArraysIndirect(gl::POINTS, null()),
            || gl::MultiDrawElementsIndirect(gl::POINTS, gl::UNSIGNED_INT, null(), 1, 0),
            || gl::DrawArraysInstanced(gl::POINTS, 0, 1, 1),
            || gl::DrawElementsInstancedBaseVertex(gl::POINTS, 1, gl::UNSIGNED_INT, null(), 1, 0),
            || gl::DispatchComputeIndirect(0),
        ];
        compute(WORDS, "words[4]++;");
        gl::NewList(1, gl::COMPILE);
        for command in commands {
            command();
            assert_error(gl::INVALID_OPERATION);
        }
        gl::DispatchCompute(1, 1, 1);
        gl::EndList();
        for calls in 0..2 {
            gl::MemoryBarrier(gl::BUFFER_UPDATE_BARRIER_BIT);
            assert_eq!(buffer_contents::<[u32; 5]>(gl::SHADER_STORAGE_BUFFER)[4], calls);
            gl::CallList(1);
        }
    }
    in_compatibility(body);
}

#[test]
fn an_indirect_draw_blends_by_an_advanced_equation() {
    const MULTIPLY: u32 = 0x9294;

    unsafe fn body() {
        let fragment =
            "layout(blend_support_multiply) out; out vec4 result; void main() { result = vec4(1, 0, 1, 1); }";
        let vertex = "void main() { gl_Position = vec4(ivec2(gl_VertexID & 1, gl_VertexID >> 1) * 4 - 1, 0, 1); }";
        let [vertex, fragment] = [vertex, fragment].map(|it| {
            format!("#version 310 es\n#extension GL_KHR_blend_equation_advanced : enable\nprecision highp float;\n{it}")
        });
        link(&[(gl::VERTEX_SHADER, &vertex), (gl::FRAGMENT_SHADER, &fragment)]);
        clear([255, 255, 0, 255]);
        gl::Enable(gl::BLEND);
        gl::BlendEquation(MULTIPLY);
        from_the_gpu(&[3, 1, 0, 0]);
        gl::DrawArraysIndirect(gl::TRIANGLES, null());
        assert_eq!(counter("waits_readback"), 0);
        assert_row(0, &[RED; 2]);
    }
    on_each(&[Api::Es], body);
    Child::new().in_apis(&[Api::Es]).env("TUFF_DISABLE", "ordered_reads").run(body).assert_passed();
}

#[test]
fn a_long_indirect_draw_is_captured_in_order_and_drawn_again() {
    const COUNT: u32 = 10_000;

    unsafe fn body() {
        let vertex = "flat out int id; void main() { id = gl_VertexID + 100000 * gl_InstanceID; }";
        let name = program(vertex, "void main() {}");
        gl::TransformFeedbackVaryings(name, 1, [c"id".as_ptr()].as_ptr(), gl::INTERLEAVED_ATTRIBS);
        gl::LinkProgram(name);
        let captured = buffer(gl::TRANSFORM_FEEDBACK_BUFFER, &[0u32; 2 * COUNT as usize + 3]);
        gl::BindBufferBase(gl::TRANSFORM_FEEDBACK_BUFFER, 0, captured);
        from_the_gpu(&[COUNT, 2, 5, 0]);
        gl::Enable(gl::RASTERIZER_DISCARD);
        gl::BeginTransformFeedback(gl::POINTS);
        gl::DrawArrays(gl::POINTS, 1, 1);
        gl::DrawArraysIndirect(gl::POINTS, null());
        gl::DrawArrays(gl::POINTS, 2, 1);
        gl::EndTransformFeedback();
        let (query, mut drawn) = (generate(gl::GenQueries), 0);
        gl::BeginQuery(gl::PRIMITIVES_GENERATED, query);
        gl::DrawTransformFeedback(gl::POINTS, 0);
        gl::DrawTransformFeedbackInstanced(gl::LINE_LOOP, 0, 2);
        gl::DrawTransformFeedbackInstanced(gl::POINTS, 0, 0);
        gl::EndQuery(gl::PRIMITIVES_GENERATED);
        assert_eq!(counter("waits_readback"), 0);
        let ids = [0, 100_000].into_iter().flat_map(|instance| instance + 5..instance + 5 + COUNT);
        let words = buffer_contents::<[u32; 2 * COUNT as usize + 3]>(gl::TRANSFORM_FEEDBACK_BUFFER);
        assert!(words.into_iter().eq([1].into_iter().chain(ids).chain([2, 0])));
        gl::GetQueryObjectuiv(query, gl::QUERY_RESULT, &mut drawn);
        assert_eq!(drawn, 3 * (2 * COUNT + 2));
    }
    for hidden in ["", "draw_captured", "transform_feedback"] {
        Child::new().in_apis(&[Api::Core]).env("TUFF_DISABLE", hidden).run(body).assert_passed();
    }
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
            let waits = counter("waits_readback");
            gl::MultiDrawElementsIndirect(points, shorts, null(), 2, 0);
            assert_eq!(counter("waits_readback"), waits);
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
fn vertex_pulling_starts_at_the_base_instance() {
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
