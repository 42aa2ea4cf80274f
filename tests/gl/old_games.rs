//! The small extensions that games of OpenGL 1 and 2, and Wine, ask for.

use crate::harness::*;

#[test]
fn strips_of_array_elements_share_one_draw_whether_or_not_the_arrays_are_locked() {
    unsafe fn body() {
        start_fixed_function();
        let corners = Vec::from_iter((0..=SIZE).flat_map(|x| [[x, 0], [x, 1]]));
        gl::VertexPointer(2, gl::INT, 0, pointer(&*corners));
        gl::EnableClientState(gl::VERTEX_ARRAY);
        gl::LockArraysEXT(0, corners.len() as i32);
        assert_eq!(integer(gl::ARRAY_ELEMENT_LOCK_COUNT_EXT), corners.len() as i32);
        gl::Finish();
        let before = counter("draws");
        for cells in [[0, 2], [3, 5]] {
            gl::Begin(gl::TRIANGLE_STRIP);
            for x in cells {
                (2 * x..2 * x + 4).for_each(|index| gl::ArrayElement(index));
                gl::PrimitiveRestartNV();
            }
            gl::End();
        }
        gl::UnlockArraysEXT();
        assert_row(0, &[WHITE, CLEAR, WHITE, WHITE, CLEAR, WHITE]);
        assert_eq!(counter("draws") - before, 1);
        gl::UnlockArraysEXT();
        assert_error(gl::INVALID_OPERATION);
    }
    in_compatibility(body);
}

#[test]
fn the_second_stencil_face_is_apart_from_that_of_opengl_2() {
    unsafe fn body() {
        start_fixed_function();
        gl::Enable(gl::STENCIL_TEST);
        gl::StencilFunc(gl::NEVER, 0, !0);
        gl::ActiveStencilFaceEXT(gl::BACK);
        gl::StencilFunc(gl::ALWAYS, 0, !0);
        assert_eq!([gl::STENCIL_FUNC, gl::STENCIL_BACK_FUNC].map(|name| integer(name) as u32), [gl::ALWAYS, gl::NEVER]);
        gl::Recti(1, 0, 0, 1);
        gl::Enable(gl::STENCIL_TEST_TWO_SIDE_EXT);
        gl::Recti(2, 0, 1, 1);
        gl::Recti(2, 0, 3, 1);
        assert_row(0, &[CLEAR, WHITE, CLEAR]);
    }
    in_compatibility(body);
}

#[test]
fn skipping_srgb_decode_gives_the_stored_values_except_to_texel_fetch() {
    unsafe fn body() {
        clear(CLEAR);
        let (stored, decoded) = ([188, 188, 188, 255], [128, 128, 128, 255]);
        texture(&[CLEAR]);
        gl::TexImage2D(
            gl::TEXTURE_2D,
            0,
            gl::SRGB8_ALPHA8 as i32,
            1,
            1,
            0,
            gl::RGBA,
            gl::UNSIGNED_BYTE,
            pointer(&stored),
        );
        texture_program();
        draw_cell(0, 0);
        gl::TexParameteri(gl::TEXTURE_2D, gl::TEXTURE_SRGB_DECODE_EXT, gl::SKIP_DECODE_EXT as i32);
        draw_cell(1, 0);
        const DXT1_SRGB: u32 = 0x8C4C;
        gl::CompressedTexImage2D(gl::TEXTURE_2D, 0, DXT1_SRGB, 4, 4, 0, 8, pointer(&[0xbdd7u32, 0]));
        draw_cell(2, 0);
        fill_program("uniform sampler2D image;", "texelFetch(image, ivec2(0), 0).rrra");
        draw_cell(3, 0);
        let declarations = "uniform sampler2D fetched, sampled;
            float inner(sampler2D image) { return texelFetch(image, ivec2(0), 0).r; }
            float outer(float one, sampler2D image) { return one * inner(image); }";
        fill_program(declarations, "vec4(outer(1.0, fetched), texture(sampled, vec2(0.0)).r, 0, 1)");
        draw_cell(4, 0);
        assert_row_near(0, &[decoded, stored, [189, 186, 189, 255], [130, 130, 130, 255], [130, 189, 0, 255]]);
    }
    in_each_api(body);
}

#[test]
fn free_memory_follows_the_budget_and_what_is_held() {
    unsafe fn body() {
        Context::current(Api::Compatibility);
        assert_eq!(integer(gl::GPU_MEMORY_INFO_DEDICATED_VIDMEM_NVX), 300 << 10);
        let before = integer(gl::GPU_MEMORY_INFO_CURRENT_AVAILABLE_VIDMEM_NVX);
        buffer(gl::ARRAY_BUFFER, &*vec![0u8; 32 << 20]);
        gl::Finish();
        let mut free = [0; 4];
        gl::GetIntegerv(gl::VBO_FREE_MEMORY_ATI, free.as_mut_ptr());
        assert!(free[0] > 0 && before - free[0] >= 32 << 10, "{before} {free:?}");
    }
    Child::new().env("TUFF_MEMORY_MB", "300").run(body).assert_passed();
}
