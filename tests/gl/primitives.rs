//! How the compatibility profile rasterises primitives where Vulkan has no such rule.

use crate::harness::*;

tests!(in_compatibility:
    faces_with_different_modes_keep_their_order,
    smooth_points_are_round_and_have_their_coverage_in_alpha,
    multisampled_points_are_round_unless_they_are_sprites,
    smooth_polygons_have_their_coverage_in_alpha,
    smooth_polygons_interpolate_as_plain_ones_do,
);

unsafe fn picture() -> Vec<Vec<Color>> {
    (0..SIZE).map(|y| row(y, SIZE as usize)).collect()
}

/// Polygons that overlap and face either way in turn. `before` is told whether each faces front.
unsafe fn overlapping_polygons(mode: u32, before: impl Fn(bool)) {
    let sides = if mode == gl::TRIANGLES { 3 } else { 4 };
    gl::Clear(gl::COLOR_BUFFER_BIT | gl::DEPTH_BUFFER_BIT | gl::STENCIL_BUFFER_BIT);
    for (number, [near, far]) in (0..).zip([[1.5, 5.5], [0.5, 4.5], [2.5, 6.5], [1.5, 4.5]]) {
        let mut corners = [[near, near], [far, near], [far, far], [near, far]];
        if number % 2 == 0 {
            corners[..sides].reverse();
        }
        before(number % 2 == 1);
        gl::Color4ubv([RED, GREEN, BLUE, WHITE][number].as_ptr());
        gl::Begin(mode);
        corners[..sides].iter().for_each(|&[x, y]| gl::Vertex2f(x + 0.125, y + 0.0625));
        gl::End();
    }
}

unsafe fn faces_with_different_modes_keep_their_order() {
    gl::BindRenderbuffer(gl::RENDERBUFFER, 1);
    gl::RenderbufferStorage(gl::RENDERBUFFER, gl::DEPTH24_STENCIL8, SIZE, SIZE);
    canvas();
    gl::FramebufferRenderbuffer(gl::FRAMEBUFFER, gl::DEPTH_STENCIL_ATTACHMENT, gl::RENDERBUFFER, 1);
    start_fixed_function();
    gl::PointSize(2.0);
    // Otherwise Vulkan leaves the ends of the device's own lines open, so they are no reference.
    let has_known_lines = !device_lacks("bresenham_lines");
    let changes: [unsafe fn(); 4] = [
        || {},
        || {
            gl::Enable(gl::STENCIL_TEST);
            gl::StencilFuncSeparate(gl::FRONT, gl::EQUAL, 1, 1);
            gl::StencilOpSeparate(gl::BACK, gl::KEEP, gl::KEEP, gl::INVERT);
        },
        || {
            gl::Disable(gl::STENCIL_TEST);
            gl::Enable(gl::LINE_STIPPLE);
            gl::LineStipple(1, 0x3333);
        },
        || {
            [gl::DEPTH_TEST, gl::POLYGON_OFFSET_FILL].into_iter().for_each(|switch| gl::Enable(switch));
            gl::PolygonOffset(0.0, 64.0);
        },
    ];
    for (step, change) in changes.into_iter().enumerate() {
        change();
        for (mode, [front, back]) in [
            (gl::TRIANGLES, [gl::FILL, gl::LINE]),
            (gl::QUADS, [gl::LINE, gl::FILL]),
            (gl::QUADS, [gl::POINT, gl::FILL]),
            (gl::POLYGON, [gl::FILL, gl::POINT]),
        ] {
            let set_two_modes = || {
                gl::PolygonMode(gl::FRONT, front);
                gl::PolygonMode(gl::BACK, back);
            };
            overlapping_polygons(mode, |is_front| match has_known_lines {
                true => gl::PolygonMode(gl::FRONT_AND_BACK, if is_front { front } else { back }),
                false => {
                    gl::Flush();
                    set_two_modes();
                }
            });
            let one_by_one = picture();
            set_two_modes();
            overlapping_polygons(mode, |_| {});
            assert_eq!(picture(), one_by_one, "step {step}: {mode} as {front:#x} and {back:#x}");
        }
    }
}

/// The share of the pixel at `x` and `y` that lies in a disc.
fn covered([x, y]: [usize; 2], centre: [f32; 2], diameter: f32) -> f32 {
    let offset = |pixel: usize, step: usize, centre: f32| pixel as f32 + (step as f32 + 0.5) / 32.0 - centre;
    let is_inside = |at: &usize| offset(x, at % 32, centre[0]).hypot(offset(y, at / 32, centre[1])) < diameter / 2.0;
    (0..1024).filter(is_inside).count() as f32 / 1024.0
}

unsafe fn smooth_points_are_round_and_have_their_coverage_in_alpha() {
    start_fixed_function();
    gl::Enable(gl::POINT_SMOOTH);
    gl::Color4f(1.0, 1.0, 1.0, 0.8);
    let draw = |mode, [x, y]: [f32; 2]| {
        clear(CLEAR);
        gl::Begin(mode);
        [[x, y], [x + 50.0, y], [x, y + 50.0]].into_iter().for_each(|[x, y]| gl::Vertex2f(x, y));
        gl::End();
        picture()
    };
    gl::PolygonMode(gl::FRONT, gl::POINT);
    for mode in [gl::POINTS, gl::TRIANGLES] {
        for (centre, diameter) in [([4.0, 4.0], 6.0), ([3.25, 4.5], 3.5), ([3.5, 3.5], 1.0)] {
            gl::PointSize(diameter);
            let picture = draw(mode, centre);
            for (at, pixel) in picture.concat().into_iter().enumerate() {
                let coverage = covered([at % SIZE as usize, at / SIZE as usize], centre, diameter);
                let is_near = (f32::from(pixel[3]) / 204.0 - coverage).abs() < 0.1;
                assert!(
                    is_near && (coverage < 0.1 || pixel[0] == 255),
                    "{diameter} at {at}: {pixel:?}, not {coverage}"
                );
            }
            assert_eq!(picture[0][0], CLEAR);
        }
    }
    gl::PolygonMode(gl::FRONT_AND_BACK, gl::FILL);
    assert_eq!(draw(gl::TRIANGLES, [0.0; 2])[0][0], [255, 255, 255, 204]);
    gl::PointSize(6.0);
    gl::Enable(gl::POINT_SPRITE);
    assert_eq!(draw(gl::POINTS, [4.0; 2])[1][1], [255, 255, 255, 204]);
}

unsafe fn multisampled_points_are_round_unless_they_are_sprites() {
    let (resolved, samples) = (canvas(), generate(gl::GenFramebuffers));
    let colors = generate(gl::GenRenderbuffers);
    gl::BindRenderbuffer(gl::RENDERBUFFER, colors);
    gl::RenderbufferStorageMultisample(gl::RENDERBUFFER, 4, gl::RGBA8, SIZE, SIZE);
    gl::BindFramebuffer(gl::FRAMEBUFFER, samples);
    gl::FramebufferRenderbuffer(gl::FRAMEBUFFER, gl::COLOR_ATTACHMENT0, gl::RENDERBUFFER, colors);
    start_fixed_function();
    gl::PointSize(6.0);
    let draw = || {
        gl::BindFramebuffer(gl::FRAMEBUFFER, samples);
        clear(CLEAR);
        gl::Begin(gl::POINTS);
        gl::Vertex2f(4.0, 4.0);
        gl::End();
        gl::BindFramebuffer(gl::DRAW_FRAMEBUFFER, resolved);
        gl::BlitFramebuffer(0, 0, SIZE, SIZE, 0, 0, SIZE, SIZE, gl::COLOR_BUFFER_BIT, gl::NEAREST);
        gl::BindFramebuffer(gl::FRAMEBUFFER, resolved);
        picture()
    };
    for (at, pixel) in draw().concat().into_iter().enumerate() {
        let coverage = covered([at % SIZE as usize, at / SIZE as usize], [4.0; 2], 6.0);
        assert!(
            (f32::from(pixel[0]) / 255.0 - coverage).abs() < 0.26 && pixel[3] == pixel[0],
            "{at}: {pixel:?}, not {coverage}"
        );
    }
    gl::Enable(gl::POINT_SPRITE);
    assert_eq!(draw()[1][1], WHITE);
}

/// The share of a pixel that lies inside a polygon.
fn inside(corners: &[[f32; 2]], [x, y]: [usize; 2]) -> f32 {
    let is_inside = |at: &usize| {
        let [x, y] = [(x, at % 64), (y, at / 64)].map(|(pixel, step)| pixel as f32 + (step as f32 + 0.5) / 64.0);
        let edges = corners.iter().zip(corners.iter().cycle().skip(1));
        let crossed =
            edges.filter(|(a, b)| (a[1] > y) != (b[1] > y) && x < a[0] + (y - a[1]) / (b[1] - a[1]) * (b[0] - a[0]));
        crossed.count() % 2 == 1
    };
    (0..4096).filter(is_inside).count() as f32 / 4096.0
}

unsafe fn smooth_polygons_have_their_coverage_in_alpha() {
    start_fixed_function();
    gl::Enable(gl::POLYGON_SMOOTH);
    let pentagon = [[1.2, 1.4], [5.5, 0.7], [7.3, 4.0], [4.1, 7.5], [0.6, 5.2]];
    let dart = [[0.5, 0.5], [4.0, 2.6], [7.5, 0.5], [4.0, 7.2]];
    for (mode, corners, adds) in [
        (gl::TRIANGLES, &pentagon[..3], false),
        (gl::TRIANGLES, &[[0.4, 3.1], [7.7, 4.4], [7.6, 4.1]], false),
        (gl::QUADS, &pentagon[..4], false),
        (gl::QUADS, &[[2.0, 2.0], [2.0, 5.0], [6.0, 5.0], [6.0, 2.0]], false),
        (gl::QUADS, &[pentagon[0], pentagon[1], pentagon[3], pentagon[3]], false),
        // The shares of the triangles that these are cut into add up.
        (gl::QUADS, &dart, true),
        (gl::POLYGON, &pentagon, true),
    ] {
        gl::BlendFunc(gl::ONE, if adds { gl::ONE } else { gl::ZERO });
        gl::Enable(gl::BLEND);
        for perspective in [0.0, 0.7] {
            clear(CLEAR);
            gl::Begin(mode);
            for [x, y] in corners {
                let w = 1.0 + perspective * x;
                gl::Vertex4f(x * w, y * w, 0.0, w);
            }
            gl::End();
            for (at, pixel) in picture().concat().into_iter().enumerate() {
                let coverage = inside(corners, [at % SIZE as usize, at / SIZE as usize]);
                let is_near = (f32::from(pixel[3]) / 255.0 - coverage).abs() < 0.03;
                assert!(is_near && (pixel[3] > 0 || pixel[0] == 0), "{corners:?} at {at}: {pixel:?}, not {coverage}");
            }
        }
    }
    gl::Enable(gl::CULL_FACE);
    clear(CLEAR);
    gl::Rectf(0.5, 0.0, 2.0, 1.0);
    gl::Rectf(4.0, 0.0, 2.0, 1.0);
    gl::Disable(gl::POLYGON_SMOOTH);
    gl::Rectf(4.25, 0.0, 5.25, 1.0);
    assert_row_near(0, &[[255, 255, 255, 128], WHITE, CLEAR, CLEAR, WHITE, CLEAR]);
}

unsafe fn smooth_polygons_interpolate_as_plain_ones_do() {
    gl::Viewport(0, 0, SIZE, SIZE);
    // The last corner is behind the eye.
    for last in [[0.2, 2.7, 0.0, 3.0], [0.2, 1.5, 0.0, -0.5]] {
        let [plain, smooth] = [gl::Disable, gl::Enable].map(|switch| {
            switch(gl::POLYGON_SMOOTH);
            clear(CLEAR);
            gl::Begin(gl::TRIANGLES);
            for (color, corner) in [(RED, [-0.9, -0.8, 0.0, 1.0]), (GREEN, [1.8, -1.4, 0.0, 2.0]), (BLUE, last)] {
                gl::Color4ubv(color.as_ptr());
                gl::Vertex4fv(corner.as_ptr());
            }
            gl::End();
            picture().concat()
        });
        let whole = Vec::from_iter(plain.iter().zip(&smooth).filter(|(_, smooth)| smooth[3] == 255));
        assert!(whole.len() > 8 && smooth.iter().any(|pixel| (1..255).contains(&pixel[3])), "{smooth:?}");
        assert!(whole.iter().all(|(a, b)| (0..4).all(|lane| a[lane].abs_diff(b[lane]) <= 2)), "{whole:?}");
    }
}
