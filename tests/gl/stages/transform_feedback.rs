//! Transform feedback into several buffers and from several streams, and drawing what was captured.

use super::*;

tests!(on_desktop: varyings_skip_words_and_buffers, what_was_captured_is_drawn, each_stream_has_its_own_buffer_and_count);

unsafe fn capture_buffer<T>(index: u32, contents: &T) -> u32 {
    let name = buffer(gl::TRANSFORM_FEEDBACK_BUFFER, contents);
    gl::BindBufferBase(gl::TRANSFORM_FEEDBACK_BUFFER, index, name);
    name
}

unsafe fn captured<T: Copy>(name: u32) -> T {
    gl::BindBuffer(gl::COPY_READ_BUFFER, name);
    buffer_contents(gl::COPY_READ_BUFFER)
}

unsafe fn capture_points(count: i32) {
    gl::Enable(gl::RASTERIZER_DISCARD);
    gl::BeginTransformFeedback(gl::POINTS);
    gl::DrawArrays(gl::POINTS, 0, count);
    gl::EndTransformFeedback();
    gl::Disable(gl::RASTERIZER_DISCARD);
}

unsafe fn varyings_skip_words_and_buffers() {
    let program = stages(&[(VERTEX, "flat out int a, b; void main() { a = gl_VertexID; b = a + 10; }")]);
    capture(program, "gl_SkipComponents1 a gl_NextBuffer gl_NextBuffer b gl_SkipComponents1");
    assert_eq!(parameter(program, gl::TRANSFORM_FEEDBACK_VARYINGS), 6);
    let buffers = [0, 2].map(|index| capture_buffer(index, &[-1; 4]));
    capture_points(2);
    assert_eq!(buffers.map(|name| captured::<[i32; 4]>(name)), [[-1, 0, -1, 1], [10, -1, 11, -1]]);
}

unsafe fn what_was_captured_is_drawn() {
    clear(CLEAR);
    let feedback = generate(gl::GenTransformFeedbacks);
    gl::BindTransformFeedback(gl::TRANSFORM_FEEDBACK, feedback);
    capture(stages(&[(VERTEX, &cover())]), "gl_Position");
    gl::DrawTransformFeedback(gl::TRIANGLES, feedback);
    assert_error(gl::INVALID_OPERATION);
    // Room for two triangles of the three.
    let corners = capture_buffer(0, &[[0f32; 4]; 6]);
    capture_points(9);

    stages(&[
        (VERTEX, "layout(location = 0) in vec4 corner; void main() { gl_Position = corner; }"),
        (FRAGMENT, SHOW_COLOR),
    ]);
    set_color([1; 4]);
    gl::BindBuffer(gl::ARRAY_BUFFER, corners);
    gl::VertexAttribPointer(0, 4, gl::FLOAT, gl::FALSE, 0, null());
    gl::EnableVertexAttribArray(0);
    gl::Enable(gl::BLEND);
    gl::BlendFunc(gl::ONE, gl::ONE);
    let waits = counter("waits_readback");
    gl::DrawTransformFeedbackInstanced(gl::TRIANGLES, feedback, 3);
    assert_eq!(counter("waits_readback"), waits, "the draw waited for the count");
    assert_row(0, &[[6; 4]]);
}

unsafe fn each_stream_has_its_own_buffer_and_count() {
    let geometry = "layout(points) in; layout(points, max_vertices = 3) out;
        layout(stream = 0) flat out int a; layout(stream = 2) flat out int b;
        void main() { a = 1; EmitStreamVertex(0); b = 2; EmitStreamVertex(2); b = 3; EmitStreamVertex(2); }";
    capture(stages(&[(VERTEX, NO_WORK), (GEOMETRY, geometry)]), "a gl_NextBuffer b");
    let buffers = [0, 1].map(|index| capture_buffer(index, &[0; 3]));
    let (written, overflow) = (gl::TRANSFORM_FEEDBACK_PRIMITIVES_WRITTEN, gl::TRANSFORM_FEEDBACK_STREAM_OVERFLOW);
    let targets = [(written, 0), (written, 2), (overflow, 0), (overflow, 2), (gl::TRANSFORM_FEEDBACK_OVERFLOW, 0)];
    let queries = targets.map(|(target, stream)| {
        let query = generate(gl::GenQueries);
        gl::BeginQueryIndexed(target, stream, query);
        query
    });
    capture_points(2);
    targets.into_iter().for_each(|(target, stream)| gl::EndQueryIndexed(target, stream));
    assert_eq!(buffers.map(|name| captured::<[i32; 3]>(name)), [[1, 1, 0], [2, 3, 2]]);
    let result = |query| {
        let mut result = 9;
        gl::GetQueryObjectuiv(query, gl::QUERY_RESULT, &mut result);
        result
    };
    assert_eq!(queries.map(result), [2, 3, 0, 1, 1]);
}

#[test]
fn the_most_components_that_the_device_has_room_for_are_captured() {
    unsafe fn body() {
        let components = integer(gl::MAX_TRANSFORM_FEEDBACK_INTERLEAVED_COMPONENTS);
        assert_eq!(components % 16, 0);
        // A device with Vulkan's fewest outputs must report 64 all the same, as `docs/support.md` says.
        let components = if components == 64 { 56 } else { components };
        let vectors = components / 4 - 1;
        let vertex = format!(
            "out vec4 values[{vectors}]; void main() {{ gl_Position = vec4(0, 1, 2, 3);
                for (int at = 0; at < {vectors}; at++) values[at] = gl_Position + float(4 * at + 4); }}"
        );
        capture(stages(&[(VERTEX, &vertex)]), "gl_Position values");
        gl::BindBufferBase(gl::TRANSFORM_FEEDBACK_BUFFER, 0, buffer(gl::TRANSFORM_FEEDBACK_BUFFER, &[-1f32; 256]));
        gl::BeginTransformFeedback(gl::POINTS);
        gl::DrawArrays(gl::POINTS, 0, 1);
        gl::EndTransformFeedback();
        assert_error(gl::NO_ERROR);
        let captured = buffer_contents::<[f32; 256]>(gl::TRANSFORM_FEEDBACK_BUFFER);
        assert!(!has_results() || (0..components).all(|at| captured[at as usize] == at as f32), "{captured:?}");
    }
    Child::new().in_apis(&[Api::Core]).run(body).assert_passed();
}
