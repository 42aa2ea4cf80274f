//! Descriptor buffers, which stand in for dynamic offsets on lavapipe.

use super::*;

const DRAWS: i32 = 3000;

/// Draws each cell many times, from a range of a uniform buffer and one of two textures. Every so often a program that
/// has descriptor sets comes between.
unsafe fn draw_from_many_ranges() {
    let has_buffers = !device_lacks("descriptor_buffers");
    driver::install();
    Context::current(Api::Core);
    let (cells, stride) = (SIZE * SIZE, integer(gl::UNIFORM_BUFFER_OFFSET_ALIGNMENT).max(16) as usize);
    let mut blocks = vec![0f32; cells as usize * stride / 4];
    for (index, block) in (0..).zip(blocks.chunks_mut(stride / 4)) {
        block[..4].copy_from_slice(&floats(shade(index)));
    }
    let uniforms = buffer(gl::UNIFORM_BUFFER, &blocks[..]);
    let textures = [texture(&[WHITE]), texture(&[GREEN])];
    let with_sets = texture_program();
    let with_block =
        fill_program("uniform Block { vec4 color; }; uniform sampler2D image;", "color * texture(image, vec2(0))");
    let frame = || {
        for step in 0..DRAWS {
            let (index, has_sets) = (step % cells, step % cells == 9);
            gl::UseProgram(if has_sets { with_sets } else { with_block });
            gl::BindBufferRange(gl::UNIFORM_BUFFER, 0, uniforms, index as isize * stride as isize, 16);
            gl::BindTexture(gl::TEXTURE_2D, textures[(index / SIZE % 2) as usize]);
            draw_cell(index % SIZE, index / SIZE);
        }
    };
    frame();
    for y in 0..SIZE {
        let expected = |x| match shade(y * SIZE + x) {
            _ if y * SIZE + x == 9 => GREEN,
            [_, green, _, alpha] if y % 2 == 1 => [0, green, 0, alpha],
            whole => whole,
        };
        assert_row(y, &(0..SIZE).map(expected).collect::<Vec<_>>());
    }
    let sets = driver().calls["vkAllocateDescriptorSets"];
    assert!(if has_buffers { sets == 1 } else { sets > 1 }, "{sets} sets");

    // Pages are used again, so later frames soon create none.
    let created = (0..3).map(|_| growth("objects_created", frame)).collect::<Vec<_>>();
    assert!(created.contains(&0), "{created:?}");
}

#[test]
fn uniform_ranges_and_textures_reach_their_draws_in_a_descriptor_buffer_and_in_sets() {
    for rows in ["parallel_recording", "+parallel_recording", "descriptor_buffers"] {
        child(rows).run(draw_from_many_ranges).assert_passed();
    }
}
