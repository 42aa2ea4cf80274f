//! Image load, store and atomic operations, and the state of image units.

use super::{compute, fragments, storage};
use crate::harness::*;

tests!(in_each_api:
    stores_are_sampled_blended_and_read_back,
    an_image_sees_what_was_drawn_to_it,
    an_image_reinterprets_its_texels,
    floats_are_exchanged_atomically,
    levels_and_layers_are_bound_singly,
    an_empty_unit_loads_zeros,
    units_keep_their_state,
);

const IMAGE: &str = "layout(rgba8, binding = 0) uniform writeonly image2D image;";

unsafe fn bind(texture: u32, format: u32) {
    gl::BindImageTexture(0, texture, 0, gl::TRUE, 0, gl::READ_WRITE, format);
}

unsafe fn stores_are_sampled_blended_and_read_back() {
    let texture = storage(gl::TEXTURE_2D, gl::RGBA8, 1, [SIZE, SIZE, 1]);
    bind(texture, gl::RGBA8);
    compute(IMAGE, "imageStore(image, id.xy, vec4(id.x == 0, id.x == 1, 0, 1));");
    gl::DispatchCompute(SIZE as u32, SIZE as u32, 1);
    gl::MemoryBarrier(gl::TEXTURE_FETCH_BARRIER_BIT | gl::FRAMEBUFFER_BARRIER_BIT);
    texture_program();
    draw();
    assert_row(0, &[RED, GREEN]);

    framebuffer(texture);
    color_program();
    set_color(BLUE);
    gl::Enable(gl::BLEND);
    gl::BlendFunc(gl::ONE, gl::ONE);
    draw_cell(1, 0);
    assert_row(0, &[RED, [0, 255, 255, 255]]);
}

unsafe fn an_image_sees_what_was_drawn_to_it() {
    let texture = storage(gl::TEXTURE_2D, gl::RGBA8, 1, [SIZE, SIZE, 1]);
    let (target, plain) = (framebuffer(texture), color_program());
    bind(texture, gl::RGBA8);
    let load = fragments(&IMAGE.replace("writeonly", "readonly"), "result = imageLoad(image, ivec2(0));");
    for (x, color) in (0..).zip([RED, GREEN]) {
        gl::BindFramebuffer(gl::FRAMEBUFFER, target);
        gl::UseProgram(plain);
        set_color(color);
        draw_cell(0, 0);
        gl::BindFramebuffer(gl::FRAMEBUFFER, 0);
        gl::UseProgram(load);
        draw_cell(x, 0);
    }
    assert_row(0, &[RED, GREEN]);
}

unsafe fn an_image_reinterprets_its_texels() {
    let texture = storage(gl::TEXTURE_2D, gl::RGBA8, 1, [1; 3]);
    set_texel(0, 0, [5, 6, 7, 8]);
    bind(texture, gl::R32UI);
    compute("layout(r32ui, binding = 0) uniform uimage2D image;", "imageAtomicAdd(image, ivec2(0), 0x100u);");
    gl::DispatchCompute(10, 2, 1);
    gl::MemoryBarrier(gl::FRAMEBUFFER_BARRIER_BIT);
    framebuffer(texture);
    assert_row(0, &[[5, 26, 7, 8]]);
}

unsafe fn floats_are_exchanged_atomically() {
    bind(storage(gl::TEXTURE_2D, gl::R32F, 1, [2, 1, 1]), gl::R32F);
    let image = "layout(r32f, binding = 0) uniform coherent image2D image;";
    let swap = "imageStore(image, ivec2(0), vec4(0.2)); float old = imageAtomicExchange(image, ivec2(0), 0.6);";
    compute(image, &format!("{swap} imageStore(image, ivec2(1, 0), vec4(old));"));
    gl::DispatchCompute(1, 1, 1);
    gl::MemoryBarrier(gl::ALL_BARRIER_BITS);
    for declaration in [image, &image.replace("coherent", "readonly")] {
        clear(BLUE);
        fragments(declaration, "result = imageLoad(image, at);");
        draw();
        assert_row(0, &[[153, 0, 0, 255], [51, 0, 0, 255]]);
    }
}

unsafe fn levels_and_layers_are_bound_singly() {
    let texture = storage(gl::TEXTURE_2D_ARRAY, gl::RGBA8, 2, [2, 2, 3]);
    compute(&format!("{IMAGE} uniform vec4 color;"), "imageStore(image, ivec2(0), color);");
    let parts = [(0, 2, RED), (1, 2, GREEN), (1, 0, BLUE)];
    for (level, layer, color) in parts {
        gl::BindImageTexture(0, texture, level, gl::FALSE, layer, gl::WRITE_ONLY, gl::RGBA8);
        set_color(color);
        gl::DispatchCompute(1, 1, 1);
    }
    gl::MemoryBarrier(gl::FRAMEBUFFER_BARRIER_BIT);
    canvas();
    for (level, layer, color) in parts {
        gl::FramebufferTextureLayer(gl::FRAMEBUFFER, gl::COLOR_ATTACHMENT0, texture, level, layer);
        assert_row(0, &[color]);
    }
}

unsafe fn an_empty_unit_loads_zeros() {
    compute("layout(r32ui, binding = 0) uniform uimage2D image;", "imageAtomicAdd(image, ivec2(0), 9u);");
    gl::DispatchCompute(1, 1, 1);
    gl::MemoryBarrier(gl::ALL_BARRIER_BITS);
    clear(RED);
    let declaration = "layout(r32ui, binding = 0) uniform readonly uimage2D image;";
    fragments(declaration, "result = vec4(0, imageLoad(image, ivec2(0)).x == 0u, 0, 1);");
    draw_cell(0, 0);
    let body = "imageStore(image, ivec2(0), uvec4(7)); uint added = imageAtomicAdd(image, ivec2(0), 9u);
        result = vec4(0, added + imageLoad(image, ivec2(0)).x == 0u, 0, 1);";
    fragments(&declaration.replace("readonly", "coherent"), body);
    draw_cell(1, 0);
    bind(storage(gl::TEXTURE_2D, gl::R32UI, 1, [1; 3]), gl::R32UI);
    draw_cell(2, 0);
    assert_row(0, &[GREEN, GREEN, [0, 0, 0, 255]]);
}

unsafe fn units_keep_their_state() {
    let state = || {
        let names =
            [gl::IMAGE_BINDING_NAME, gl::IMAGE_BINDING_LEVEL, gl::IMAGE_BINDING_LAYER, gl::IMAGE_BINDING_ACCESS];
        names.map(|name| {
            let mut value = -1;
            gl::GetIntegeri_v(name, 3, &mut value);
            value as u32
        })
    };
    let texture = storage(gl::TEXTURE_2D_ARRAY, gl::RGBA8, 2, [2, 2, 3]);
    gl::BindImageTexture(3, texture, 1, gl::FALSE, 2, gl::WRITE_ONLY, gl::R32F);
    gl::BindImageTexture(3, texture, 0, gl::FALSE, 0, gl::READ_ONLY, gl::RGB8);
    assert_error(gl::INVALID_VALUE);
    assert_eq!(state(), [texture, 1, 2, gl::WRITE_ONLY]);
    gl::DeleteTextures(1, &texture);
    assert_eq!(state(), [0, 0, 0, gl::READ_ONLY]);
}
