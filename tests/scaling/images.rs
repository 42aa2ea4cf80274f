//! Writing, copying, clearing and reading small tiles of a large image.

use fastrand::Rng;

use super::Trial;
use crate::harness::*;

rows! {
    Core: tiles_are_uploaded, tiles_are_copied_and_blitted, tiles_are_cleared, tiles_are_read;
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
