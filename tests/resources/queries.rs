//! Statistics, overflow, results in buffers and inverted conditions.

use super::{assert_error, compute, offers};
use crate::harness::*;

tests!(in_compatibility:
    statistics_overlap_and_span_passes,
    overflow_is_counted_beside_what_was_written,
    a_result_goes_to_the_query_buffer,
    a_condition_can_be_inverted,
);

unsafe fn begin(target: u32) -> u32 {
    let name = generate(gl::GenQueries);
    gl::BeginQuery(target, name);
    name
}

unsafe fn result(query: u32) -> u32 {
    let mut value = u32::MAX;
    gl::GetQueryObjectuiv(query, gl::QUERY_RESULT, &mut value);
    value
}

unsafe fn statistics_overlap_and_span_passes() {
    let vertices = begin(gl::VERTICES_SUBMITTED);
    if !offers("ARB_pipeline_statistics_query") {
        return assert_error(gl::INVALID_ENUM);
    }
    let (drawing, invocations) = (color_program(), begin(gl::COMPUTE_SHADER_INVOCATIONS));
    draw();
    let primitives = begin(gl::PRIMITIVES_SUBMITTED);
    draw();
    compute("", "");
    gl::DispatchCompute(5, 2, 1);
    gl::UseProgram(drawing);
    draw();
    gl::EndQuery(gl::VERTICES_SUBMITTED);
    draw();
    [gl::PRIMITIVES_SUBMITTED, gl::COMPUTE_SHADER_INVOCATIONS].into_iter().for_each(|target| gl::EndQuery(target));
    assert_eq!([vertices, primitives, invocations].map(|query| result(query)), [9, 3, 10]);
}

unsafe fn overflow_is_counted_beside_what_was_written() {
    let program = color_program();
    gl::TransformFeedbackVaryings(program, 1, &c"gl_Position".as_ptr(), gl::INTERLEAVED_ATTRIBS);
    gl::LinkProgram(program);
    gl::BindBufferBase(gl::TRANSFORM_FEEDBACK_BUFFER, 0, buffer(gl::TRANSFORM_FEEDBACK_BUFFER, &[0f32; 8]));
    let targets = [
        gl::TRANSFORM_FEEDBACK_PRIMITIVES_WRITTEN,
        gl::TRANSFORM_FEEDBACK_STREAM_OVERFLOW,
        gl::TRANSFORM_FEEDBACK_OVERFLOW,
    ];
    for (points, expected) in [(2, [2, 0, 0]), (5, [2, 1, 1])] {
        let queries = targets.map(|target| begin(target));
        gl::BeginTransformFeedback(gl::POINTS);
        gl::DrawArrays(gl::POINTS, 0, points);
        gl::EndTransformFeedback();
        targets.into_iter().for_each(|target| gl::EndQuery(target));
        assert_eq!(queries.map(|query| result(query)), expected);
    }
}

unsafe fn a_result_goes_to_the_query_buffer() {
    color_program();
    let query = begin(gl::ANY_SAMPLES_PASSED);
    draw();
    gl::EndQuery(gl::ANY_SAMPLES_PASSED);
    let results = buffer(gl::QUERY_BUFFER, &[7u32; 4]);
    gl::GetQueryObjectuiv(query, gl::QUERY_RESULT, offset(4).cast_mut().cast());
    gl::GetQueryBufferObjectui64v(query, results, gl::QUERY_RESULT_AVAILABLE, 8);
    gl::GetQueryBufferObjectui64v(query, results, gl::QUERY_RESULT, 12);
    assert_error(gl::INVALID_OPERATION);
    assert_eq!(buffer_contents::<[u32; 4]>(gl::QUERY_BUFFER), [7, 1, 1, 0]);
}

unsafe fn a_condition_can_be_inverted() {
    clear(CLEAR);
    color_program();
    set_color(GREEN);
    let query = begin(gl::SAMPLES_PASSED);
    gl::EndQuery(gl::SAMPLES_PASSED);
    for (x, mode) in (0..).zip([gl::QUERY_WAIT, gl::QUERY_WAIT_INVERTED]) {
        gl::BeginConditionalRender(query, mode);
        draw_cell(x, 0);
        gl::EndConditionalRender();
    }
    assert_row(0, &[CLEAR, GREEN]);
}
