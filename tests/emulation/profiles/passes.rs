//! The number of render passes in a frame. On a tiling GPU each pass stores its attachments and may load them.

use super::*;

tests!(alone:
    a_games_frame_takes_the_fewest_passes,
    a_pass_ends_only_for_a_dependency,
    depth_that_no_draw_has_tested_is_cleared_on_load,
    a_draw_that_needs_a_new_pass_leaves_no_empty_one,
    bytes_moved_are_those_of_loads_stores_and_transfers,
);

tests!(with_x11:
    a_swap_does_not_store_the_windows_depth,
    a_frame_that_is_blitted_to_the_window_is_copied_once,
    a_blit_that_does_not_make_the_whole_frame_is_kept,
);

both_paths! {
    a_games_frame_looks_the_same_unmerged: "parked_passes,buffer_overlays,+clear_by_drawing",
    shuffled_work_looks_the_same_unmerged: "parked_passes,buffer_overlays",
}

/// The framebuffers and program that current Minecraft draws with. It binds a framebuffer for every step, and the
/// default one after it.
struct Game {
    lightmap: [u32; 2],
    items: [u32; 2],
    outlines: [u32; 2],
    /// The main target with its depth, without it, and the depth alone.
    main: [u32; 3],
    atlas: u32,
    /// Multiplies a texture by the colours of the vertices.
    program: u32,
}

impl Game {
    unsafe fn new() -> Self {
        let offscreen = |side| {
            let color = storage(gl::RGBA8, side);
            [target(color, 0), color]
        };
        let (color, depth) = (storage(gl::RGBA8, SIZE), storage(gl::DEPTH_COMPONENT24, SIZE));
        let vertex = "layout(location = 0) in vec4 a; uniform float z; flat out vec4 v;";
        let program = program(
            &format!("{vertex} void main() {{ v = a; gl_Position = {COVER}; gl_Position.z = z; }}"),
            "uniform sampler2D image; flat in vec4 v; out vec4 c; void main() { c = v * texture(image, vec2(0.0)); }",
        );
        // All small batches share one buffer, which is written from its start for each.
        buffer(gl::ARRAY_BUFFER, &[WHITE; 3000]);
        color_attribute();
        gl::Enable(gl::DEPTH_TEST);
        Self {
            lightmap: offscreen(2),
            items: offscreen(4),
            outlines: offscreen(SIZE),
            main: [target(color, depth), target(color, 0), target(0, depth)],
            atlas: texture(&[WHITE; 4]),
            program,
        }
    }

    unsafe fn step(&self, framebuffer: u32, work: impl FnOnce()) {
        gl::BindFramebuffer(gl::FRAMEBUFFER, framebuffer);
        gl::DrawBuffers(1, &gl::COLOR_ATTACHMENT0);
        work();
        gl::BindFramebuffer(gl::FRAMEBUFFER, 0);
    }

    unsafe fn batch(&self, framebuffer: u32, texture: u32, color: Color, [x, y]: [i32; 2], z: f32) {
        buffer_sub_data(gl::ARRAY_BUFFER, 0, &[color; 3]);
        self.step(framebuffer, || {
            gl::BindTexture(gl::TEXTURE_2D, texture);
            gl::Uniform1f(uniform("z"), z);
            draw_cell(x, y);
        });
    }

    unsafe fn frame(&self) {
        let [main, flat, depth] = self.main;
        gl::UseProgram(self.program);
        gl::BindTexture(gl::TEXTURE_2D, self.atlas);
        (0..4).for_each(|tile| set_texel(tile % 2, tile / 2, WHITE));
        self.step(self.lightmap[0], || clear(CLEAR));
        self.batch(self.lightmap[0], self.atlas, WHITE, [0, 0], 0.0);
        for framebuffer in [main, self.outlines[0]] {
            self.step(framebuffer, || clear(CLEAR));
        }
        for index in 0..5 * SIZE {
            self.batch(main, self.lightmap[1], shade(index), [index % SIZE, index / SIZE], -0.5);
            if index == 20 {
                self.batch(self.outlines[0], self.atlas, BLUE, [0, 0], 0.0);
            }
        }
        self.batch(main, self.atlas, RED, [0, 0], 0.5);
        self.batch(flat, self.outlines[1], WHITE, [0, 5], 0.0);
        self.step(depth, || gl::Clear(gl::DEPTH_BUFFER_BIT));
        self.batch(main, self.atlas, GREEN, [1, 0], 0.5);
        self.step(self.items[0], || clear(CLEAR));
        self.batch(self.items[0], self.atlas, RED, [0, 0], 0.0);
        for x in 0..SIZE {
            self.batch(if x % 2 == 0 { main } else { flat }, self.items[1], WHITE, [x, 7], 0.0);
        }
        gl::BlitNamedFramebuffer(main, 0, 0, 0, SIZE, SIZE, 0, 0, SIZE, SIZE, gl::COLOR_BUFFER_BIT, gl::NEAREST);
    }

    unsafe fn assert_picture() {
        assert_row(0, &[shade(0), GREEN, shade(2)]);
        assert_row(4, &[32, 33, 34, 35, 36, 37, 38, 39].map(shade));
        assert_row(5, &[BLUE, CLEAR]);
        assert_row(7, &[RED; 8]);
    }
}

unsafe fn a_games_frame_takes_the_fewest_passes() {
    Context::current(Api::Core);
    let game = Game::new();
    let names = ["render_passes", "attachment_loads", "breaks_target", "breaks_read", "breaks_write"];
    for _ in 0..3 {
        // There is one pass for each of the four targets. The blit ends the main one, and no attachment is ever loaded.
        assert_eq!(count(names, || game.frame()), [4, 0, 3, 1, 0]);
        Game::assert_picture();
        swap();
    }
}

unsafe fn a_games_frame_looks_the_same_unmerged() {
    Game::new().frame();
    Game::assert_picture();
    see(picture());
}

unsafe fn a_pass_ends_only_for_a_dependency() {
    Context::current(Api::Core);
    let depth = storage(gl::DEPTH_COMPONENT16, SIZE);
    let [first, second] = [(); 2].map(|()| storage(gl::RGBA8, SIZE));
    let [deep, flat, other] = [target(first, depth), target(first, 0), target(second, 0)];
    let plain = texture(&[GREEN]);
    texture_program();
    let paint = |framebuffer, texture| {
        gl::BindFramebuffer(gl::FRAMEBUFFER, framebuffer);
        gl::BindTexture(gl::TEXTURE_2D, texture);
        draw();
    };
    let names = ["render_passes", "breaks_target", "breaks_write", "breaks_self_sampling", "breaks_submit"];
    let passes = |steps: &[(u32, u32)]| count(names, || steps.iter().for_each(|&(to, from)| paint(to, from)));
    assert_eq!(passes(&[(deep, plain), (other, plain), (flat, second)]), [2, 1, 0, 0, 1]);
    assert_eq!(passes(&[(deep, plain), (other, first), (deep, plain)]), [3, 2, 0, 0, 1]);
    assert_eq!(passes(&[(deep, second), (other, plain), (deep, second)]), [3, 2, 0, 0, 1]);
    assert_eq!(passes(&[(deep, plain), (flat, depth)]), [2, 1, 0, 0, 1]);
    assert_eq!(passes(&[(flat, plain), (flat, first)]), [2, 0, 0, 1, 1]);
    let overwritten = count(names, || {
        paint(flat, plain);
        set_texel(0, 0, RED);
        draw();
    });
    assert_eq!(overwritten, [2, 0, 1, 0, 1]);
    let discarded = count(["attachment_loads", "attachment_stores"], || {
        paint(deep, plain);
        paint(other, plain);
        gl::InvalidateNamedFramebufferData(deep, 1, &gl::DEPTH_ATTACHMENT);
    });
    // No draw has tested the depth, so it is not loaded either.
    assert_eq!(discarded, [2, 2]);
}

unsafe fn depth_that_no_draw_has_tested_is_cleared_on_load() {
    Context::current(Api::Core);
    let framebuffer = target(storage(gl::RGBA8, SIZE), storage(gl::DEPTH_COMPONENT16, SIZE));
    gl::BindFramebuffer(gl::FRAMEBUFFER, framebuffer);
    color_program();
    // Every draw is at depth 0.5, so it passes the test against a depth of 1 and fails against 0.
    for (is_tested, expected_loads, first_cell) in [(false, 0, RED), (true, 1, CLEAR)] {
        gl::ClearBufferfv(gl::DEPTH, 0, &0.0);
        gl::Enable(gl::DEPTH_TEST);
        draw();
        gl::Finish();
        let [loads] = count(["attachment_loads"], || {
            gl::Clear(gl::COLOR_BUFFER_BIT);
            (if is_tested { gl::Enable } else { gl::Disable })(gl::DEPTH_TEST);
            set_color(RED);
            draw_cell(0, 0);
            gl::ClearBufferfv(gl::DEPTH, 0, &1.0);
            gl::Enable(gl::DEPTH_TEST);
            set_color(GREEN);
            draw_cell(1, 0);
        });
        assert_eq!(loads, expected_loads);
        assert_row(0, &[first_cell, GREEN]);
    }
}

unsafe fn a_draw_that_needs_a_new_pass_leaves_no_empty_one() {
    Context::current(Api::Core);
    let color = texture(&[GREEN; (SIZE * SIZE) as usize]);
    gl::BindFramebuffer(gl::FRAMEBUFFER, target(color, 0));
    gl::BindTexture(gl::TEXTURE_2D, color);
    texture_program();
    // The draw samples its own attachment, which must be copied first.
    assert_eq!(count(["render_passes"], || draw()), [1]);
    assert_row(0, &[GREEN; 2]);
}

unsafe fn bytes_moved_are_those_of_loads_stores_and_transfers() {
    Context::current(Api::Core);
    let [first, second] = [(); 2].map(|()| target(storage(gl::RGBA8, SIZE), 0));
    gl::BindFramebuffer(gl::FRAMEBUFFER, first);
    color_program();
    let (whole, half) = (4 * (SIZE * SIZE) as u64, SIZE / 2);
    let moved = |work: &dyn Fn()| count(["bytes_moved"], work)[0];
    let cleared_and_drawn = moved(&|| {
        clear(CLEAR);
        draw();
    });
    assert_eq!(cleared_and_drawn, whole);
    assert_eq!(moved(&|| draw()), 2 * whole);
    let copy = || {
        gl::BlitNamedFramebuffer(first, second, 0, 0, half, half, 0, 0, half, half, gl::COLOR_BUFFER_BIT, gl::NEAREST)
    };
    copy();
    assert_eq!(moved(&copy), 2 * whole / 4);
}

unsafe fn a_swap_does_not_store_the_windows_depth() {
    let (window, _) = egl_window(SIZE as u32, SIZE as u32);
    color_program();
    set_color(GREEN);
    gl::Enable(gl::DEPTH_TEST);
    let [passes, loads, stores] = count(["render_passes", "attachment_loads", "attachment_stores"], || {
        clear(CLEAR);
        draw();
        swap();
    });
    // Presenting may take a pass too, so each stores one colour and nothing else.
    assert!(passes > 0 && [loads, stores] == [0, passes], "{passes} {loads} {stores}");
    window.await_pixel(0, 0, GREEN);
}

unsafe fn blit_to_window(source: u32, from: [i32; 4], to: [i32; 4]) {
    let ([x0, y0, x1, y1], [u0, v0, u1, v1]) = (from, to);
    gl::BlitNamedFramebuffer(source, 0, x0, y0, x1, y1, u0, v0, u1, v1, gl::COLOR_BUFFER_BIT, gl::NEAREST);
}

const WHOLE: [i32; 4] = [0, 0, SIZE, SIZE];

/// Fills a framebuffer with green, but for its bottom left pixel.
unsafe fn draw_marked_frame(framebuffer: u32, mark: Color) {
    gl::BindFramebuffer(gl::FRAMEBUFFER, framebuffer);
    clear(GREEN);
    set_color(mark);
    draw_cell(0, 0);
    gl::BindFramebuffer(gl::FRAMEBUFFER, 0);
}

unsafe fn a_frame_that_is_blitted_to_the_window_is_copied_once() {
    let (window, _) = egl_window(SIZE as u32, SIZE as u32);
    let main = target(storage(gl::RGBA8, SIZE), 0);
    color_program();
    for mark in [RED, BLUE, WHITE] {
        let [moved] = count(["bytes_moved"], || {
            clear(CLEAR);
            draw_marked_frame(main, mark);
            blit_to_window(main, WHOLE, WHOLE);
            swap();
            // The next frame draws over the source at once, which this frame must not show.
            gl::ClearNamedFramebufferfv(main, gl::COLOR, 0, [0.0; 4].as_ptr());
        });
        // The pass stores the frame, and presenting reads and writes it. A shader's reads are not counted.
        assert!(moved <= 3 * 4 * (SIZE * SIZE) as u64, "{moved}");
        window.await_pixel(0, SIZE - 1, mark);
        window.await_pixel(0, 0, GREEN);
    }
}

unsafe fn a_blit_that_does_not_make_the_whole_frame_is_kept() {
    let (window, _) = egl_window(SIZE as u32, SIZE as u32);
    let main = target(storage(gl::RGBA8, SIZE), 0);
    color_program();
    let frame = |mark, finish: &dyn Fn()| {
        clear(WHITE);
        draw_marked_frame(main, mark);
        finish();
        swap();
    };
    frame(RED, &|| blit_to_window(main, WHOLE, [0, SIZE, SIZE, 0]));
    window.await_pixel(0, 0, RED);
    frame(BLUE, &|| blit_to_window(main, [0, 0, 2, 2], [0, 0, 2, 2]));
    window.await_pixel(0, 0, WHITE);
    frame(RED, &|| {
        blit_to_window(main, WHOLE, WHOLE);
        draw_cell(0, SIZE - 1);
    });
    window.await_pixel(0, 0, RED);
    window.await_pixel(1, 0, GREEN);
    frame(BLUE, &|| {
        blit_to_window(main, WHOLE, WHOLE);
        gl::ClearNamedFramebufferfv(main, gl::COLOR, 0, [1.0; 4].as_ptr());
    });
    window.await_pixel(0, 0, GREEN);

    gl::ReadBuffer(gl::FRONT);
    assert_row(0, &[BLUE, GREEN]);
    frame(RED, &|| blit_to_window(main, WHOLE, WHOLE));
    assert_row(0, &[RED, GREEN]);
}

/// Runs a long seeded mix of every operation that can conflict, on so few objects that they often do.
unsafe fn shuffled_work_looks_the_same_unmerged() {
    let game = Game::new();
    let depth = storage(gl::DEPTH_COMPONENT16, SIZE);
    let mut colors = [(); 4].map(|()| texture(&[WHITE; (SIZE * SIZE) as usize]));
    let targets = [0, 1, 2, 3, 4, 5].map(|index| target(colors[index % 4], if index > 3 { depth } else { 0 }));
    clear(WHITE);
    let buffers = [(); 2].map(|()| buffer(gl::ARRAY_BUFFER, &[WHITE; 48]));
    gl::Enable(gl::BLEND);
    gl::BlendFunc(gl::ONE_MINUS_DST_COLOR, gl::ONE_MINUS_SRC_COLOR);
    let mut state = 1u32;
    let mut below = |bound: usize| {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        (state >> 16) as usize % bound
    };
    for step in 0..3000 {
        let (color, one, other) = (shade(below(80) as i32), below(4), below(4));
        gl::BindFramebuffer(gl::FRAMEBUFFER, targets[below(6)]);
        gl::BindBuffer(gl::ARRAY_BUFFER, buffers[one % 2]);
        gl::BindTexture(gl::TEXTURE_2D, if below(3) == 0 { colors[one] } else { game.atlas });
        match below(40) {
            0..=1 => clear(color),
            2 => set_texel(0, 0, color),
            3 if one != other => {
                let [from, to] = [colors[one], colors[other]];
                gl::CopyImageSubData(from, gl::TEXTURE_2D, 0, 1, 0, 0, to, gl::TEXTURE_2D, 0, 0, 0, 0, 2, 2, 1);
            }
            4 => gl::CopyNamedBufferSubData(buffers[one % 2], buffers[other % 2], 0, 96, 48),
            5 => gl::BufferData(gl::ARRAY_BUFFER, 192, pointer(&[color; 48]), gl::STATIC_DRAW),
            6 => {
                gl::BindBuffer(gl::PIXEL_PACK_BUFFER, buffers[one % 2]);
                gl::ReadPixels(0, 0, 3, 1, gl::RGBA, gl::UNSIGNED_BYTE, offset(12 * other).cast_mut());
                gl::BindBuffer(gl::PIXEL_PACK_BUFFER, 0);
            }
            7 if one > 1 => {
                gl::DeleteTextures(1, &colors[one]);
                colors[one] = texture(&[color; (SIZE * SIZE) as usize]);
                gl::NamedFramebufferTexture(targets[one], gl::COLOR_ATTACHMENT0, colors[one], 0);
            }
            8..=16 => buffer_sub_data(gl::ARRAY_BUFFER, 12 * below(16) as isize, &[color; 3]),
            _ => {
                color_attribute();
                gl::Uniform1f(uniform("z"), below(8) as f32 / 8.0);
                gl::Viewport(below(2) as i32, below(2) as i32, 1 + below(4) as i32, 1);
                gl::DrawArrays(gl::TRIANGLES, 3 * below(16) as i32, 3);
            }
        }
        if step % 50 == 49 {
            for &framebuffer in &targets[..4] {
                gl::BindFramebuffer(gl::FRAMEBUFFER, framebuffer);
                see([row(0, 5), row(1, 5)]);
            }
            see(buffer_contents::<[Color; 48]>(gl::ARRAY_BUFFER));
        }
    }
    assert_eq!(counter("buffer_overlays") > 50, std::env::var("TUFF_DISABLE").unwrap().is_empty());
}
