//! Writing, mapping, copying, clearing and reading small parts of a large buffer, between draws that read it.

use fastrand::Rng;

use super::Trial;
use crate::harness::*;

rows! {
    Core: the_start_is_refilled, doubles_are_refilled, uniforms_are_refilled, parts_are_written, parts_are_mapped_and_invalidated, parts_are_copied, parts_are_cleared, parts_are_read;
}

const BYTES: usize = 128 << 10;
const PART: isize = 256;
const STEPS: usize = 12;

/// Binds a full buffer as the vertices of [`attribute_program`].
unsafe fn vertices(trial: &Trial) {
    attribute_program();
    buffer(gl::ARRAY_BUFFER, &vec![0u8; trial.size(BYTES)][..]);
    color_attribute();
}

/// Calls `change` with the offset of some part, and then draws from that part, a few times over.
unsafe fn between_draws(random: &mut Rng, change: impl Fn(isize)) {
    for _ in 0..STEPS {
        let offset = random.isize(0..BYTES as isize / PART) * PART;
        change(offset);
        gl::DrawArrays(gl::TRIANGLES, offset as i32 / 4, 3);
    }
}

unsafe fn parts_are_written(trial: &mut Trial) {
    vertices(trial);
    trial.measure(|random| between_draws(random, |at| buffer_sub_data(gl::ARRAY_BUFFER, at, &[7u8; PART as usize])));
}

unsafe fn the_start_is_refilled(trial: &mut Trial) {
    attribute_program();
    buffer(gl::ARRAY_BUFFER, &vec![0u8; trial.size(8 << 10)][..]);
    color_attribute();
    trial.measure(|random| {
        for _ in 0..STEPS {
            let triangles = random.usize(1..50);
            buffer_sub_data(gl::ARRAY_BUFFER, 0, &vec![[RED; 3]; triangles][..]);
            gl::DrawArrays(gl::TRIANGLES, 3 * (triangles as i32 - 1), 3);
        }
    });
}

/// No device fetches doubles as floats, so each draw converts those that it reads.
unsafe fn doubles_are_refilled(trial: &mut Trial) {
    attribute_program();
    buffer(gl::ARRAY_BUFFER, &vec![0u8; trial.size(BYTES)][..]);
    gl::VertexAttribPointer(0, 4, gl::DOUBLE, gl::FALSE, 0, null());
    gl::EnableVertexAttribArray(0);
    trial.measure(|_| {
        for x in 0..SIZE {
            buffer_sub_data(gl::ARRAY_BUFFER, 0, &[floats(shade(x)).map(f64::from); 3]);
            draw_cell(x, 0);
        }
        assert_row(0, &Vec::from_iter((0..SIZE).map(shade)));
    });
}

unsafe fn uniforms_are_refilled(trial: &mut Trial) {
    fill_program("layout(std140) uniform Block { vec4 colors[16]; };", "colors[0]");
    let name = buffer(gl::UNIFORM_BUFFER, &vec![0u8; trial.size(8 << 10)][..]);
    gl::BindBufferRange(gl::UNIFORM_BUFFER, 0, name, 0, 256);
    trial.measure(|random| {
        for _ in 0..STEPS {
            buffer_sub_data(gl::UNIFORM_BUFFER, 16 * random.isize(0..16), &floats(RED));
            draw();
        }
    });
}

unsafe fn map_part(offset: isize, access: u32) {
    let mapping = gl::MapBufferRange(gl::ARRAY_BUFFER, offset, PART, access);
    if access & gl::MAP_WRITE_BIT != 0 {
        mapping.write_bytes(7, PART as usize);
    }
    assert_eq!(gl::UnmapBuffer(gl::ARRAY_BUFFER), gl::TRUE);
}

unsafe fn parts_are_mapped_and_invalidated(trial: &mut Trial) {
    vertices(trial);
    trial.measure(|random| between_draws(random, |at| map_part(at, gl::MAP_WRITE_BIT | gl::MAP_INVALIDATE_RANGE_BIT)));
}

unsafe fn parts_are_copied(trial: &mut Trial) {
    vertices(trial);
    buffer(gl::COPY_READ_BUFFER, &vec![7u8; trial.size(BYTES)][..]);
    let copy = |at| gl::CopyBufferSubData(gl::COPY_READ_BUFFER, gl::ARRAY_BUFFER, at, at, PART);
    trial.measure(|random| between_draws(random, copy));
}

unsafe fn parts_are_cleared(trial: &mut Trial) {
    vertices(trial);
    let clear = |at: isize| {
        let (start, size) = (at / 2, 8 * PART);
        gl::ClearBufferSubData(gl::ARRAY_BUFFER, gl::RGBA8, start, size, gl::RGBA, gl::UNSIGNED_BYTE, pointer(&RED));
    };
    if offers("clear_buffer_object") {
        trial.measure(|random| between_draws(random, clear));
    }
}

unsafe fn parts_are_read(trial: &mut Trial) {
    vertices(trial);
    let read = |at| gl::GetBufferSubData(gl::ARRAY_BUFFER, at, PART, [0u8; PART as usize].as_mut_ptr().cast());
    trial.measure_once(|random| between_draws(random, read));
}
