//! Every way to put data in a buffer, and to get it back.

use crate::harness::*;

tests!(in_each_api:
    write_maps_keep_the_bytes_that_they_leave_alone,
    invalidating_maps_do_not_disturb_earlier_draws,
    only_flushed_ranges_need_be_written,
    copies_are_ordered_with_draws,
    uniform_blocks_read_their_ranges,
    large_buffers_survive_a_round_trip,
);
tests!(alone: persistent_maps_are_seen_by_draws, a_budget_gives_out_of_memory_and_recovers, a_buffer_that_is_filled_before_every_draw_keeps_each_version_and_frees_them);

const ARRAY: u32 = gl::ARRAY_BUFFER;

unsafe fn draw_both_triangles(y: i32) {
    for x in 0..2 {
        cell(x, y);
        gl::DrawArrays(gl::TRIANGLES, 3 * x, 3);
    }
}

unsafe fn two_triangles() -> u32 {
    attribute_program();
    let name = buffer(ARRAY, &[[RED; 3], [GREEN; 3]]);
    color_attribute();
    name
}

unsafe fn write_maps_keep_the_bytes_that_they_leave_alone() {
    two_triangles();
    draw_both_triangles(0);
    gl::MapBufferRange(ARRAY, 0, 24, gl::MAP_WRITE_BIT).cast::<[Color; 3]>().write([BLUE; 3]);
    assert_eq!(gl::UnmapBuffer(ARRAY), gl::TRUE);
    draw_both_triangles(1);
    assert_row(0, &[RED, GREEN]);
    assert_row(1, &[BLUE, GREEN]);
}

unsafe fn invalidating_maps_do_not_disturb_earlier_draws() {
    two_triangles();
    draw_both_triangles(0);
    let access = gl::MAP_WRITE_BIT | gl::MAP_INVALIDATE_RANGE_BIT;
    gl::MapBufferRange(ARRAY, 12, 12, access).cast::<[Color; 3]>().write([BLUE; 3]);
    gl::UnmapBuffer(ARRAY);
    draw_both_triangles(1);
    let access = gl::MAP_WRITE_BIT | gl::MAP_INVALIDATE_BUFFER_BIT;
    gl::MapBufferRange(ARRAY, 0, 24, access).cast::<[Color; 6]>().write([WHITE; 6]);
    gl::UnmapBuffer(ARRAY);
    draw_both_triangles(2);
    assert_row(0, &[RED, GREEN]);
    assert_row(1, &[RED, BLUE]);
    assert_row(2, &[WHITE, WHITE]);
}

unsafe fn only_flushed_ranges_need_be_written() {
    two_triangles();
    gl::Finish();
    let access = gl::MAP_WRITE_BIT | gl::MAP_FLUSH_EXPLICIT_BIT | gl::MAP_UNSYNCHRONIZED_BIT;
    gl::MapBufferRange(ARRAY, 4, 20, access).byte_add(8).cast::<[Color; 3]>().write([BLUE; 3]);
    gl::FlushMappedBufferRange(ARRAY, 8, 12);
    gl::UnmapBuffer(ARRAY);
    draw_both_triangles(0);
    assert_row(0, &[RED, BLUE]);
}

unsafe fn copies_are_ordered_with_draws() {
    two_triangles();
    buffer(gl::COPY_READ_BUFFER, &[BLUE; 3]);
    draw_both_triangles(0);
    gl::CopyBufferSubData(gl::COPY_READ_BUFFER, ARRAY, 0, 12, 12);
    buffer_sub_data(gl::COPY_READ_BUFFER, 0, &[WHITE; 3]);
    draw_both_triangles(1);
    gl::CopyBufferSubData(ARRAY, ARRAY, 12, 0, 12);
    assert_eq!(buffer_contents::<[Color; 6]>(ARRAY), [BLUE; 6]);
    assert_row(0, &[RED, GREEN]);
    assert_row(1, &[RED, BLUE]);
}

unsafe fn uniform_blocks_read_their_ranges() {
    let program = fill_program("layout(std140) uniform Block { float scale; vec4 color; };", "color * scale");
    gl::UniformBlockBinding(program, gl::GetUniformBlockIndex(program, c"Block".as_ptr()), 3);
    let stride = integer(gl::UNIFORM_BUFFER_OFFSET_ALIGNMENT).max(32) as isize;
    let name = buffer(gl::UNIFORM_BUFFER, &vec![0u8; 2 * stride as usize][..]);
    for (x, color) in [(0, RED), (1, GREEN), (2, BLUE)] {
        let at = x as isize % 2 * stride;
        buffer_sub_data(gl::UNIFORM_BUFFER, at, &[[1.0; 4], floats(color)]);
        gl::BindBufferRange(gl::UNIFORM_BUFFER, 3, name, at, 32);
        draw_cell(x, 0);
    }
    assert_row(0, &[RED, GREEN, BLUE]);
}

unsafe fn large_buffers_survive_a_round_trip() {
    let mut words = Vec::from_iter(0..3u32 << 20);
    buffer(ARRAY, &words[..]);
    words[1 << 20..2 << 20].reverse();
    buffer_sub_data(ARRAY, 4 << 20, &words[1 << 20..2 << 20]);
    let mapping = gl::MapBufferRange(ARRAY, 0, 12 << 20, gl::MAP_READ_BIT);
    assert!(std::slice::from_raw_parts(mapping.cast::<u32>(), words.len()) == words);
    gl::UnmapBuffer(ARRAY);
}

unsafe fn persistent_maps_are_seen_by_draws() {
    Context::current(Api::Core);
    attribute_program();
    let access = gl::MAP_WRITE_BIT | gl::MAP_PERSISTENT_BIT | gl::MAP_COHERENT_BIT;
    gl::BindBuffer(ARRAY, generate(gl::GenBuffers));
    gl::BufferStorage(ARRAY, 12, null(), access);
    let mapping = gl::MapBufferRange(ARRAY, 0, 12, access).cast::<[Color; 3]>();
    color_attribute();
    for (x, color) in [(0, RED), (1, GREEN)] {
        mapping.write([color; 3]);
        draw_cell(x, 0);
        let fence = gl::FenceSync(gl::SYNC_GPU_COMMANDS_COMPLETE, 0);
        let outcome = gl::ClientWaitSync(fence, gl::SYNC_FLUSH_COMMANDS_BIT, u64::MAX);
        assert!(matches!(outcome, gl::ALREADY_SIGNALED | gl::CONDITION_SATISFIED));
        gl::DeleteSync(fence);
    }
    assert_row(0, &[RED, GREEN]);
}

unsafe fn a_budget_gives_out_of_memory_and_recovers() {
    // Nothing has read the environment yet, and no other thread is using it.
    std::env::set_var("TUFF_MEMORY_MB", "128");
    Context::current(Api::Core);
    gl::BindBuffer(ARRAY, generate(gl::GenBuffers));
    gl::BufferData(ARRAY, 256 << 20, null(), gl::STATIC_DRAW);
    assert_eq!(gl::GetError(), gl::OUT_OF_MEMORY);
    two_triangles();
    draw_both_triangles(0);
    assert_row(0, &[RED, GREEN]);
}

/// Together the versions are several times the budget.
unsafe fn a_buffer_that_is_filled_before_every_draw_keeps_each_version_and_frees_them() {
    // Nothing has read the environment yet, and no other thread is using it.
    std::env::set_var("TUFF_MEMORY_MB", "8");
    Context::current(Api::Core);
    two_triangles();
    for round in 0..24 {
        let color = |x: i32, y: i32| shade((round + x + 3 * y) % SIZE);
        for (x, y) in (0..SIZE).flat_map(|y| (0..SIZE).map(move |x| (x, y))) {
            let (colors, fewer) = (vec![color(x, y); 6000 - 100 * x as usize], [color(x, y); 3]);
            match (x + y) % 4 {
                // A part of the buffer is written after a draw has read it, so that the next rename meets an overlay.
                1 if x > 0 => buffer_sub_data(ARRAY, 0, &fewer),
                2 => {
                    let access = gl::MAP_WRITE_BIT | gl::MAP_INVALIDATE_BUFFER_BIT;
                    gl::MapBufferRange(ARRAY, 0, 12, access).cast::<[Color; 3]>().write(fewer);
                    gl::UnmapBuffer(ARRAY);
                }
                _ => gl::BufferData(ARRAY, 4 * colors.len() as isize, pointer(&colors[..]), gl::STREAM_DRAW),
            }
            draw_cell(x, y);
        }
        (0..SIZE).for_each(|y| assert_row(y, &(0..SIZE).map(|x| color(x, y)).collect::<Vec<_>>()));
    }
    assert_eq!(gl::GetError(), gl::NO_ERROR);
}
