//! Draws that sample an image which is attached (OpenGL 4.6, section 9.3.1), and blits within one image.

use crate::harness::*;

tests!(on_desktop:
    a_barrier_or_a_change_of_target_shows_earlier_draws,
    a_long_loop_takes_few_passes_and_sees_other_writes,
    depth_that_is_only_tested_is_copied_once,
    blits_within_a_level_see_each_other,
);

/// Adds one to the red of the texel at the uniform `from`.
unsafe fn counting_program() -> u32 {
    fill_program(
        "uniform sampler2D image; uniform ivec2 from;",
        "texelFetch(image, from, 0) + vec4(1.0 / 255.0, 0.0, 0.0, 0.0)",
    )
}

unsafe fn attached_texture() -> u32 {
    framebuffer(texture(&[CLEAR; (SIZE * SIZE) as usize]))
}

unsafe fn a_barrier_or_a_change_of_target_shows_earlier_draws() {
    let other = attached_texture();
    let own = attached_texture();
    counting_program();
    let draw_elsewhere = || {
        gl::BindFramebuffer(gl::FRAMEBUFFER, other);
        clear(RED);
        gl::BindFramebuffer(gl::FRAMEBUFFER, own);
    };
    let separators: [&dyn Fn(); 3] = [&|| gl::TextureBarrier(), &draw_elsewhere, &|| gl::Finish()];
    for (x, separate) in (0..).zip(separators) {
        gl::Uniform2i(uniform("from"), x, 0);
        for count in 1..=3 {
            // These draws read a texel that none of them writes, and use up the refreshes that need no barrier.
            (0..10).for_each(|_| draw_cell(x, 1));
            draw_cell(x, 0);
            separate();
            assert!(count < 3 || row(0, 3)[x as usize] == [3, 0, 0, 0], "separator {x}");
        }
    }
    assert_row(1, &[[3, 0, 0, 0]; 3]);
}

unsafe fn a_long_loop_takes_few_passes_and_sees_other_writes() {
    attached_texture();
    let (plain, counting) = (color_program(), counting_program());
    let sample = |x| {
        gl::UseProgram(counting);
        (0..50).for_each(|_| draw_cell(x, 0));
    };
    gl::Uniform2i(uniform("from"), 0, 1);
    let before = counter("breaks_self_sampling");
    sample(0);
    gl::UseProgram(plain);
    set_color(GREEN);
    draw_cell(0, 1);
    sample(1);
    set_texel(0, 1, BLUE);
    sample(2);
    gl::Enable(gl::SCISSOR_TEST);
    gl::Scissor(0, 1, 1, 1);
    clear([7, 0, 0, 0]);
    gl::Disable(gl::SCISSOR_TEST);
    sample(3);
    assert_row(0, &[[1, 0, 0, 0], [1, 255, 0, 255], [1, 0, 255, 255], [8, 0, 0, 0]]);
    assert!(counter("breaks_self_sampling") - before <= 4 * 5);
}

#[test]
fn without_the_bound_every_draw_of_a_loop_sees_the_last() {
    unsafe fn body() {
        attached_texture();
        counting_program();
        (0..20).for_each(|_| draw_cell(0, 0));
        assert_row(0, &[[20, 0, 0, 0]]);
    }
    Child::new().in_apis(&[Api::Core]).env("TUFF_DISABLE", "bounded_feedback_loops").run(body).assert_passed();
}

unsafe fn depth_that_is_only_tested_is_copied_once() {
    attached_texture();
    let depth = texture(&[CLEAR]);
    gl::TexImage2D(
        gl::TEXTURE_2D,
        0,
        gl::DEPTH_COMPONENT16 as i32,
        SIZE,
        SIZE,
        0,
        gl::DEPTH_COMPONENT,
        gl::FLOAT,
        null(),
    );
    gl::FramebufferTexture2D(gl::FRAMEBUFFER, gl::DEPTH_ATTACHMENT, gl::TEXTURE_2D, depth, 0);
    clear(CLEAR);
    gl::Enable(gl::DEPTH_TEST);
    gl::DepthFunc(gl::LEQUAL);
    color_program();
    gl::Uniform1f(uniform("z"), 0.2);
    draw_cell(0, 0);
    gl::DepthMask(gl::FALSE);
    fill_program("uniform sampler2D image;", "texelFetch(image, ivec2(gl_FragCoord.xy), 0).rrrr");
    let before = counter("breaks_self_sampling");
    (0..40).for_each(|index| draw_cell(index % 2, 0));
    assert_row_near(0, &[[153; 4], WHITE]);
    assert_eq!(counter("breaks_self_sampling") - before, 1);
}

unsafe fn blits_within_a_level_see_each_other() {
    attached_texture();
    set_texel(0, 0, GREEN);
    for index in 1..3 * SIZE {
        let ([x, y], [to_x, to_y]) = ([(index - 1) % SIZE, (index - 1) / SIZE], [index % SIZE, index / SIZE]);
        gl::BlitFramebuffer(x, y, x + 1, y + 1, to_x, to_y, to_x + 1, to_y + 1, gl::COLOR_BUFFER_BIT, gl::NEAREST);
    }
    assert_row(2, &[GREEN; SIZE as usize]);
}
