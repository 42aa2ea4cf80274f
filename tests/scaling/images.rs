//! Writing, copying, clearing and reading small tiles of a large image.

use fastrand::Rng;

use super::Trial;
use crate::harness::*;

rows! {
    Core: mipmaps_follow_a_tile, tiles_are_uploaded, tiles_are_copied_and_blitted, tiles_are_cleared, tiles_are_read,
        tiles_pass_through_a_pixel_buffer, tiles_are_blitted_within_a_level, tiles_are_drawn_in_a_feedback_loop,
        layers_are_drawn_in_a_feedback_loop, compressed_tiles_are_written_and_read, a_multisampled_surface_is_read;
}

const SIDE: i32 = 64;
const TILE: i32 = 8;
const TILE_BYTES: usize = 16 * (TILE * TILE) as usize;

/// A new square RGBA8 texture with every texel defined, left bound.
unsafe fn large_texture(trial: &Trial) -> u32 {
    texture(&vec![GREEN; trial.side(SIDE).pow(2) as usize])
}

/// Calls `visit` with the corners of a few tiles.
fn some_tiles(random: &mut Rng, mut visit: impl FnMut(i32, i32)) {
    (0..6).for_each(|_| visit(random.i32(0..SIDE / TILE) * TILE, random.i32(0..SIDE / TILE) * TILE));
}

unsafe fn tiles_are_uploaded(trial: &mut Trial) {
    large_texture(trial);
    texture_program();
    let upload = |x, y| {
        for (format, kind) in [(gl::RGBA, gl::UNSIGNED_BYTE), (gl::BGR, gl::FLOAT)] {
            gl::TexSubImage2D(gl::TEXTURE_2D, 0, x, y, TILE, TILE, format, kind, pointer(&[0u8; TILE_BYTES]));
            draw();
        }
    };
    trial.measure(|random| some_tiles(random, upload));
}

unsafe fn tiles_are_copied_and_blitted(trial: &mut Trial) {
    let source = framebuffer(large_texture(trial));
    framebuffer(large_texture(trial));
    gl::BindFramebuffer(gl::READ_FRAMEBUFFER, source);
    let copy = |x, y| {
        gl::CopyTexSubImage2D(gl::TEXTURE_2D, 0, x, y, y, x, TILE, TILE);
        gl::BlitFramebuffer(0, 0, TILE / 2, TILE / 2, x, y, x + TILE, y + TILE, gl::COLOR_BUFFER_BIT, gl::LINEAR);
    };
    trial.measure(|random| some_tiles(random, copy));
}

unsafe fn tiles_are_cleared(trial: &mut Trial) {
    framebuffer(large_texture(trial));
    gl::Enable(gl::SCISSOR_TEST);
    let clear_tile = |x, y| {
        gl::Scissor(x, y, TILE, TILE);
        clear(RED);
    };
    trial.measure(|random| some_tiles(random, clear_tile));
}

unsafe fn tiles_are_read(trial: &mut Trial) {
    framebuffer(large_texture(trial));
    let read = |x, y| gl::ReadPixels(x, y, TILE, TILE, gl::BGR, gl::FLOAT, [0u8; TILE_BYTES].as_mut_ptr().cast());
    trial.measure(|random| some_tiles(random, read));
}

unsafe fn tiles_pass_through_a_pixel_buffer(trial: &mut Trial) {
    framebuffer(large_texture(trial));
    let name = buffer(gl::PIXEL_PACK_BUFFER, &vec![0u8; trial.size(TILE_BYTES << 4)][..]);
    gl::BindBuffer(gl::PIXEL_UNPACK_BUFFER, name);
    // The rows lie further apart in the larger buffer.
    gl::PixelStorei(gl::PACK_ROW_LENGTH, trial.side(2 * TILE));
    gl::PixelStorei(gl::UNPACK_ROW_LENGTH, trial.side(2 * TILE));
    let round_trip = |x, y| {
        for (format, kind) in [(gl::RGBA, gl::UNSIGNED_BYTE), (gl::BGR, gl::FLOAT)] {
            gl::ReadPixels(x, y, TILE, TILE, format, kind, null_mut());
            gl::TexSubImage2D(gl::TEXTURE_2D, 0, y, x, TILE, TILE, format, kind, null());
        }
    };
    trial.measure_once(|random| some_tiles(random, round_trip));
}

unsafe fn tiles_are_blitted_within_a_level(trial: &mut Trial) {
    framebuffer(large_texture(trial));
    let blit = |x, y| gl::BlitFramebuffer(1, 1, 3, 3, x, y, x + TILE, y + TILE, gl::COLOR_BUFFER_BIT, gl::LINEAR);
    trial.measure_once(|random| some_tiles(random, blit));
}

unsafe fn tiles_are_drawn_in_a_feedback_loop(trial: &mut Trial) {
    framebuffer(large_texture(trial));
    texture_program();
    let step = |x, y| {
        set_texel(y, x, RED);
        gl::Viewport(x, y, TILE, TILE);
        draw();
        gl::TextureBarrier();
        draw();
    };
    trial.measure(|random| some_tiles(random, step));
}

unsafe fn layers_are_drawn_in_a_feedback_loop(trial: &mut Trial) {
    let (name, layers) = (generate(gl::GenTextures), trial.size(4) as i32);
    gl::BindTexture(gl::TEXTURE_2D_ARRAY, name);
    gl::TexStorage3D(gl::TEXTURE_2D_ARRAY, 1, gl::RGBA8, SIZE, SIZE, layers);
    gl::BindFramebuffer(gl::FRAMEBUFFER, generate(gl::GenFramebuffers));
    fill_program("uniform sampler2DArray image;", "texelFetch(image, ivec3(0), 0)");
    trial.measure(|random| {
        for _ in 0..6 {
            gl::FramebufferTextureLayer(gl::FRAMEBUFFER, gl::COLOR_ATTACHMENT0, name, 0, random.i32(1..4));
            clear(RED);
            draw();
        }
    });
}

unsafe fn compressed_tiles_are_written_and_read(trial: &mut Trial) {
    let (name, side, format) = (generate(gl::GenTextures), trial.side(SIDE), gl::COMPRESSED_RED_RGTC1);
    gl::BindTexture(gl::TEXTURE_2D, name);
    gl::TexStorage2D(gl::TEXTURE_2D, 1, format, side, side);
    let round_trip = |x, y| {
        let mut texels = [0u8; 9];
        // Each block has the end points 200 and 100, and every texel is the first of them.
        let blocks = [[200u8, 100, 0, 0, 0, 0, 0, 0]; 4];
        gl::CompressedTexSubImage2D(gl::TEXTURE_2D, 0, x, y, TILE, TILE, format, 32, pointer(&blocks));
        gl::GetTextureSubImage(
            name,
            0,
            x + 3,
            y + 2,
            0,
            3,
            3,
            1,
            gl::RED,
            gl::UNSIGNED_BYTE,
            9,
            texels.as_mut_ptr().cast(),
        );
        assert_eq!(texels, [200; 9]);
    };
    gl::PixelStorei(gl::PACK_ALIGNMENT, 1);
    trial.measure(|random| some_tiles(random, round_trip));
}

unsafe fn a_multisampled_surface_is_read(trial: &mut Trial) {
    let (display, context, side) = (egl::GetCurrentDisplay(), egl::GetCurrentContext(), trial.side(SIDE));
    let wanted = attributes(&[(egl::SAMPLES, 4), (egl::ALPHA_SIZE, 8), (egl::SURFACE_TYPE, egl::PBUFFER_BIT as i32)]);
    let (mut config, mut count) = (null(), 0);
    egl::ChooseConfig(display, wanted.as_ptr(), &mut config, 1, &mut count);
    let surface =
        egl::CreatePbufferSurface(display, config, attributes(&[(egl::WIDTH, side), (egl::HEIGHT, side)]).as_ptr());
    let version = attributes(&[(egl::CONTEXT_MAJOR_VERSION, 3), (egl::CONTEXT_MINOR_VERSION, 3)]);
    let multisampled =
        Context { display, config, surface, handle: egl::CreateContext(display, config, context, version.as_ptr()) };
    multisampled.make_current();
    assert_eq!(integer(gl::SAMPLES), 4);
    clear(BLUE);
    gl::Enable(gl::SCISSOR_TEST);
    texture(&[GREEN; (TILE * TILE) as usize]);
    let read = |x, y| {
        let mut pixels = [CLEAR; 2];
        gl::Scissor(x + 1, y, 1, 1);
        clear(RED);
        gl::ReadPixels(x, y, 2, 1, gl::RGBA, gl::UNSIGNED_BYTE, pixels.as_mut_ptr().cast());
        assert_eq!(pixels, [BLUE, RED]);
        gl::CopyTexSubImage2D(gl::TEXTURE_2D, 0, 0, 0, x, y, TILE, TILE);
    };
    trial.measure(|random| some_tiles(random, read));
    multisampled.destroy();
}

unsafe fn mipmaps_follow_a_tile(trial: &mut Trial) {
    large_texture(trial);
    gl::TexParameteri(gl::TEXTURE_2D, gl::TEXTURE_MAX_LEVEL, 4);
    let update = |x, y| {
        set_texel(x, y, RED);
        gl::GenerateMipmap(gl::TEXTURE_2D);
    };
    trial.measure(|random| some_tiles(random, update));
}
