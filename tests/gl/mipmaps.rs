//! Generating mipmaps again gives the levels that generating them for the first time gives, whatever changed between.

use fastrand::Rng;

use crate::harness::*;

tests!(on_desktop: regenerated_mipmaps_equal_fresh_ones);

const LEVELS: i32 = 4;

unsafe fn read_level(target: u32, level: i32) -> Vec<Color> {
    let mut texels = vec![CLEAR; 20 * 16 * 8];
    gl::GetTexImage(target, level, gl::RGBA, gl::UNSIGNED_BYTE, texels.as_mut_ptr().cast());
    texels
}

unsafe fn regenerated_mipmaps_equal_fresh_ones() {
    let mut random = Rng::with_seed(6);
    gl::BindFramebuffer(gl::FRAMEBUFFER, generate(gl::GenFramebuffers));
    color_program();
    for (target, [width, height, depth]) in [(gl::TEXTURE_2D_ARRAY, [20, 16, 3]), (gl::TEXTURE_3D, [8, 12, 8])] {
        let create = |texels: &[Color]| {
            let name = generate(gl::GenTextures);
            gl::BindTexture(target, name);
            gl::TexStorage3D(target, LEVELS, gl::RGBA8, width, height, depth);
            gl::TexSubImage3D(target, 0, 0, 0, 0, width, height, depth, gl::RGBA, gl::UNSIGNED_BYTE, pointer(texels));
            gl::GenerateMipmap(target);
            name
        };
        let name = create(&Vec::from_iter((0..width * height * depth).map(|index| shade(index % 80))));
        for step in 0..18 {
            let (color, [x, y, z]) =
                (shade(random.i32(0..80)), [width, height, depth].map(|side| random.i32(0..side - 1)));
            let upload = |level, [x, y, z]: [i32; 3]| {
                gl::TexSubImage3D(target, level, x, y, z, 2, 1, 1, gl::RGBA, gl::UNSIGNED_BYTE, pointer(&[color; 2]))
            };
            gl::BindTexture(target, name);
            gl::FramebufferTextureLayer(gl::FRAMEBUFFER, gl::COLOR_ATTACHMENT0, name, 0, z);
            set_color(color);
            match step % 6 {
                0 => upload(0, [x, y, z]),
                1 => [[x, y, z], [x / 2, y + 1, z + 1]].into_iter().for_each(|corner| upload(0, corner)),
                2 => upload(1, [0; 3]),
                3 => draw_cell(x, y),
                4 => clear(color),
                _ => {}
            }
            gl::GenerateMipmap(target);
            let regenerated: Vec<_> = (0..LEVELS).map(|level| read_level(target, level)).collect();
            let fresh = create(&regenerated[0]);
            let differs = (1..LEVELS).find(|&level| read_level(target, level) != regenerated[level as usize]);
            assert_eq!(differs, None, "step {step} of {target:#x}");
            gl::DeleteTextures(1, &fresh);
        }
    }
}
