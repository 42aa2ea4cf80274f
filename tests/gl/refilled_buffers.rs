//! Buffers that are written between the draws of one render pass.

use fastrand::Rng;

use crate::harness::*;

tests!(on_desktop: a_large_buffer_is_refilled_in_one_pass_with_no_copy, each_draw_sees_the_writes_before_it);

unsafe fn a_large_buffer_is_refilled_in_one_pass_with_no_copy() {
    // A flat output would make some phones convert the indices on the GPU, where the server cannot read them.
    let vertex = format!("layout(location = 0) in vec4 a; out vec4 v; void main() {{ v = a; gl_Position = {COVER}; }}");
    program(&vertex, "in vec4 v; out vec4 result; void main() { result = v; }");
    buffer(gl::ARRAY_BUFFER, &vec![WHITE; 1 << 18][..]);
    color_attribute();
    buffer(gl::ELEMENT_ARRAY_BUFFER, &[0u16, 1, 2]);
    // Only where memory is unified can the server read the indices, to learn which vertices a draw reads.
    let has_indices = device_chooses("unified_memory");
    gl::Finish();
    let before = ["render_passes", "bytes_copied"].map(|name| counter(name));
    for x in 0..SIZE {
        buffer_sub_data(gl::ARRAY_BUFFER, 0, &[shade(x); 3]);
        cell(x, 0);
        if has_indices && x % 2 == 1 { gl::DrawElements(gl::TRIANGLES, 3, gl::UNSIGNED_SHORT, null()) } else { draw() }
    }
    gl::Finish();
    assert_eq!(counter("render_passes") - before[0], 1);
    assert!(counter("bytes_copied") - before[1] <= 12 * (SIZE as u64 + 1));
    assert_row(0, &Vec::from_iter((0..SIZE).map(shade)));
    assert_eq!(buffer_contents::<[Color; 4]>(gl::ARRAY_BUFFER)[2..], [shade(SIZE - 1), WHITE]);
}

/// Random writes and copies, most of them near the start, are mixed with each way in which a draw can read a buffer.
unsafe fn each_draw_sees_the_writes_before_it() {
    let from_attribute = attribute_program();
    let from_block = fill_program(
        "layout(std140) uniform Block { uvec4 words; };",
        "vec4(uvec4(words.x) >> uvec4(0, 8, 16, 24) & 255u) / 255.0",
    );
    let from_texels = fill_program("uniform samplerBuffer texels; uniform int at;", "texelFetch(texels, at)");
    let at = uniform("at");
    let mut random = Rng::with_seed(5);
    // The sizes are in triangles, whose three vertices have one colour.
    for size in [200, 4000, 20_000] {
        let mut model = vec![[WHITE; 3]; size];
        let name = buffer(gl::ARRAY_BUFFER, &model[..]);
        color_attribute();
        buffer(gl::ELEMENT_ARRAY_BUFFER, &Vec::from_iter(0..3 * size as u32)[..]);
        gl::BindTexture(gl::TEXTURE_BUFFER, generate(gl::GenTextures));
        gl::TexBuffer(gl::TEXTURE_BUFFER, gl::RGBA8, name);
        for round in 0..6 {
            let mut expected = Vec::new();
            for index in 0..SIZE * SIZE {
                let reach = if round > 1 && random.u8(0..8) == 0 { size - 128 } else { 4 };
                let (start, length) = (random.usize(0..reach) * random.usize(0..2), random.usize(1..64));
                if random.u8(0..8) == 0 {
                    let [from, to] = [[start, start + 64], [start + 64, start]][random.usize(0..2)];
                    gl::CopyBufferSubData(
                        gl::ARRAY_BUFFER,
                        gl::ARRAY_BUFFER,
                        12 * from as isize,
                        12 * to as isize,
                        12 * length as isize,
                    );
                    model.copy_within(from..from + length, to);
                } else {
                    model[start..start + length].fill_with(|| [shade(random.i32(0..80)); 3]);
                    buffer_sub_data(gl::ARRAY_BUFFER, 12 * start as isize, &model[start..start + length]);
                }
                let mut read = random.usize(0..reach + 64);
                cell(index % SIZE, index / SIZE);
                gl::UseProgram(from_attribute);
                match random.u8(0..4 + round % 2) {
                    0 => gl::DrawElements(gl::TRIANGLES, 3, gl::UNSIGNED_INT, offset(12 * read)),
                    1 => {
                        read -= read % 64;
                        gl::UseProgram(from_block);
                        gl::BindBufferRange(gl::UNIFORM_BUFFER, 0, name, 12 * read as isize, 16);
                        draw();
                    }
                    4 => {
                        gl::UseProgram(from_texels);
                        gl::Uniform1i(at, 3 * read as i32);
                        draw();
                    }
                    _ => gl::DrawArrays(gl::TRIANGLES, 3 * read as i32, 3),
                }
                expected.push(model[read][0]);
            }
            (0..).zip(expected.chunks(SIZE as usize)).for_each(|(y, colors)| assert_row(y, colors));
            let mut contents = vec![[CLEAR; 3]; size];
            gl::GetBufferSubData(gl::ARRAY_BUFFER, 0, 12 * size as isize, contents.as_mut_ptr().cast());
            assert!(contents == model, "the buffer of {size} differs after round {round}");
        }
    }
    assert!(counter("buffer_partial_renames") > 50 && counter("buffer_overlays") > 50);
}
