//! What only the compatibility profile's textures have: border texels, `GL_CLAMP`, and buffer textures of old formats.

use crate::harness::*;

tests!(in_compatibility:
    border_texels_are_stored_and_queried,
    the_wrap_mode_decides_whether_the_border_is_sampled,
    each_level_has_its_own_border,
    borders_lie_along_each_axis_and_around_each_face,
    a_bordered_texture_shows_what_is_drawn_to_it,
    shaders_measure_and_fetch_inside_the_border,
    gl_clamp_follows_the_filter_in_use,
    buffer_textures_take_the_old_formats,
);

const D2: u32 = gl::TEXTURE_2D;

/// Defines a level whose size includes a border.
unsafe fn define(target: u32, level: i32, [width, height, depth]: [i32; 3], texels: &[Color]) {
    let (format, data) = (gl::RGBA8 as i32, pointer(texels));
    match target {
        gl::TEXTURE_1D => gl::TexImage1D(target, level, format, width, 1, gl::RGBA, gl::UNSIGNED_BYTE, data),
        gl::TEXTURE_3D | gl::TEXTURE_2D_ARRAY => {
            gl::TexImage3D(target, level, format, width, height, depth, 1, gl::RGBA, gl::UNSIGNED_BYTE, data)
        }
        _ => gl::TexImage2D(target, level, format, width, height, 1, gl::RGBA, gl::UNSIGNED_BYTE, data),
    }
    assert_error(gl::NO_ERROR);
}

/// Texels that are all different.
fn shades(first: i32, count: i32) -> Vec<Color> {
    (first..first + count).map(shade).collect()
}

unsafe fn set_modes(target: u32, wrap: u32, [minify, magnify]: [u32; 2]) {
    for axis in [gl::TEXTURE_WRAP_S, gl::TEXTURE_WRAP_T, gl::TEXTURE_WRAP_R] {
        gl::TexParameteri(target, axis, wrap as i32);
    }
    gl::TexParameteri(target, gl::TEXTURE_MIN_FILTER, minify as i32);
    gl::TexParameteri(target, gl::TEXTURE_MAG_FILTER, magnify as i32);
}

/// Checks the colour of `lookup`, an expression of `image` and `at`, for each value of `at`.
#[track_caller]
unsafe fn assert_lookups(sampler: &str, lookup: &str, expected: &[([f32; 3], Color)]) {
    fill_program(&format!("uniform {sampler} image; uniform vec3 at;"), lookup);
    for (x, (at, _)) in (0..).zip(expected) {
        gl::Uniform3fv(uniform("at"), 1, at.as_ptr());
        draw_cell(x, 0);
    }
    assert_row_near(0, &Vec::from_iter(expected.iter().map(|&(_, color)| color)));
}

fn mean(colors: &[Color]) -> Color {
    [0, 1, 2, 3]
        .map(|lane| (colors.iter().map(|it| f32::from(it[lane])).sum::<f32>() / colors.len() as f32).round() as u8)
}

unsafe fn border_texels_are_stored_and_queried() {
    let mut texels = shades(0, 16);
    define(D2, 0, [4, 4, 1], &texels);
    let sizes = [gl::TEXTURE_WIDTH, gl::TEXTURE_HEIGHT, gl::TEXTURE_BORDER].map(|name| {
        let mut value = -1;
        gl::GetTexLevelParameteriv(D2, 0, name, &mut value);
        value
    });
    assert_eq!(sizes, [4, 4, 1]);
    for [x, y] in [[-1, -1], [0, 0], [2, 1]] {
        set_texel(x, y, WHITE);
        texels[(4 * (y + 1) + x + 1) as usize] = WHITE;
    }
    clear(BLUE);
    gl::CopyTexSubImage2D(D2, 0, -1, 2, 0, 0, 2, 1);
    texels[12..14].fill(BLUE);
    let mut stored = [CLEAR; 16];
    gl::GetTexImage(D2, 0, gl::RGBA, gl::UNSIGNED_BYTE, stored.as_mut_ptr().cast());
    assert_error(gl::NO_ERROR);
    assert_eq!(stored[..], texels);
    for [x, y] in [[-2, 0], [0, 3]] {
        set_texel(x, y, RED);
        assert_error(gl::INVALID_VALUE);
    }
    texture(&[RED]);
    set_texel(-1, 0, RED);
    assert_error(gl::INVALID_VALUE);
}

unsafe fn the_wrap_mode_decides_whether_the_border_is_sampled() {
    let t = shades(0, 16);
    define(D2, 0, [4, 4, 1], &t);
    let places = [[0.25, 0.25, 0.0], [-3.25, 0.25, 0.0], [0.75, 1.25, 0.0], [2.25, -0.25, 0.0]];
    for (wrap, filter, expected) in [
        (gl::REPEAT, gl::NEAREST, [t[5], t[6], t[6], t[9]]),
        (gl::CLAMP_TO_EDGE, gl::LINEAR, [t[5], t[5], t[10], t[6]]),
        (gl::CLAMP_TO_BORDER, gl::NEAREST, [t[5], t[4], t[14], t[3]]),
        (gl::CLAMP, gl::NEAREST, [t[5], t[5], t[10], t[6]]),
        (gl::CLAMP, gl::LINEAR, [t[5], mean(&t[4..6]), mean(&[t[10], t[14]]), mean(&[t[2], t[3], t[6], t[7]])]),
    ] {
        set_modes(D2, wrap, [filter; 2]);
        assert_lookups("sampler2D", "texture(image, at.xy)", &Vec::from_iter(places.into_iter().zip(expected)));
    }
    set_modes(D2, gl::CLAMP_TO_BORDER, [gl::NEAREST; 2]);
    for (wrap, expected) in [(gl::REPEAT, [t[14], t[1]]), (gl::MIRRORED_REPEAT, [t[13], t[2]])] {
        gl::TexParameteri(D2, gl::TEXTURE_WRAP_S, wrap as i32);
        let expected = [([-0.25, 1.25, 0.0], expected[0]), ([1.25, -0.25, 0.0], expected[1])];
        assert_lookups("sampler2D", "texture(image, at.xy)", &expected);
    }

    // Fixed function samples in the same way.
    gl::UseProgram(0);
    start_fixed_function();
    gl::Enable(D2);
    gl::TexCoord2f(0.25, -1.0);
    gl::Recti(0, 0, 1, 1);
    set_texel(0, -1, GREEN);
    gl::Recti(1, 0, 2, 1);
    assert_row(0, &[t[1], GREEN]);
}

unsafe fn each_level_has_its_own_border() {
    let (first, second) = (shades(0, 16), shades(16, 9));
    define(D2, 0, [4, 4, 1], &first);
    set_modes(D2, gl::CLAMP_TO_BORDER, [gl::NEAREST_MIPMAP_NEAREST, gl::NEAREST]);
    let lookup = "textureLod(image, at.xy, at.z)";
    define_level(D2, 1, &[RED]);
    assert_lookups("sampler2D", lookup, &[([0.5, 0.5, 1.0], [0, 0, 0, 255])]);
    define(D2, 1, [3, 3, 1], &second);
    let expected = [([2.0, 0.25, 0.0], first[7]), ([0.5, 0.5, 1.0], second[4]), ([-1.0, 2.0, 1.0], second[6])];
    assert_lookups("sampler2D", lookup, &expected);

    gl::GenerateMipmap(D2);
    let middle = mean(&[first[5], first[6], first[9], first[10]]);
    let expected = [([0.5, 0.5, 1.0], middle), ([0.5, -1.0, 1.0], mean(&first[1..3])), ([2.0, 2.0, 1.0], first[15])];
    assert_lookups("sampler2D", lookup, &expected);
    set_modes(D2, gl::REPEAT, [gl::NEAREST_MIPMAP_NEAREST, gl::NEAREST]);
    assert_lookups("sampler2D", lookup, &[([0.5, -1.0, 1.0], middle), ([1.25, 0.25, 0.0], first[5])]);
}

unsafe fn borders_lie_along_each_axis_and_around_each_face() {
    let t = shades(0, 27);
    for (target, size, sampler, at, expected) in [
        (gl::TEXTURE_1D, [4, 1, 1], "sampler1D", "at.x", [([-1.0, 0.0, 0.0], t[0]), ([0.75, 0.0, 0.0], t[2])]),
        (
            gl::TEXTURE_1D_ARRAY,
            [3, 2, 1],
            "sampler1DArray",
            "at.xy",
            [([2.0, 0.0, 0.0], t[2]), ([0.5, 1.0, 0.0], t[4])],
        ),
        (gl::TEXTURE_2D_ARRAY, [3, 3, 2], "sampler2DArray", "at", [([0.5, 2.0, 0.0], t[7]), ([-1.0, 0.5, 1.0], t[12])]),
        (gl::TEXTURE_3D, [3, 3, 3], "sampler3D", "at", [([0.5, 0.5, -1.0], t[4]), ([2.0, 0.5, 2.0], t[23])]),
    ] {
        define(target, 0, size, &t);
        set_modes(target, gl::CLAMP_TO_BORDER, [gl::NEAREST; 2]);
        assert_lookups(sampler, &format!("texture(image, {at})"), &expected);
    }

    (0..6).for_each(|face| define(gl::TEXTURE_CUBE_MAP_POSITIVE_X + face as u32, 0, [3, 3, 1], &shades(9 * face, 9)));
    set_modes(gl::TEXTURE_CUBE_MAP, gl::CLAMP, [gl::LINEAR; 2]);
    // Halfway to the edge of a face of one texel, the border has a quarter of the weight.
    let toward = |face: i32, texel: i32| mean(&[4, 4, 4, texel].map(|texel| shade(9 * face + texel)));
    let expected = [
        ([1.0, 0.0, 0.5], toward(0, 3)),
        ([-1.0, 0.5, 0.0], toward(1, 1)),
        ([0.0, 1.0, 0.5], toward(2, 7)),
        ([0.5, -1.0, 0.0], toward(3, 5)),
        ([0.0, -0.5, 1.0], toward(4, 7)),
        ([0.5, 0.0, -1.0], toward(5, 3)),
    ];
    assert_lookups("samplerCube", "texture(image, at)", &expected);
}

unsafe fn a_bordered_texture_shows_what_is_drawn_to_it() {
    let (screen, name) = (canvas(), texture(&[CLEAR]));
    define(D2, 0, [3, 3, 1], &[RED; 9]);
    let target = framebuffer(name);
    for (color, wrap) in [(GREEN, gl::REPEAT), (BLUE, gl::REPEAT), (WHITE, gl::CLAMP_TO_BORDER)] {
        set_modes(D2, wrap, [gl::NEAREST; 2]);
        gl::BindFramebuffer(gl::FRAMEBUFFER, target);
        clear(color);
        gl::BindFramebuffer(gl::FRAMEBUFFER, screen);
        assert_lookups("sampler2D", "texture(image, at.xy)", &[([0.5; 3], color)]);
    }
}

unsafe fn shaders_measure_and_fetch_inside_the_border() {
    let t = shades(0, 24);
    define(D2, 0, [6, 4, 1], &t);
    for wrap in [gl::REPEAT, gl::CLAMP_TO_BORDER] {
        set_modes(D2, wrap, [gl::NEAREST; 2]);
        assert_lookups("sampler2D", "vec4(textureSize(image, 0), at.xy) / 255.0", &[([0.0; 3], [4, 2, 0, 0])]);
        assert_lookups("sampler2D", "texelFetch(image, ivec2(at), 0)", &[([0.0; 3], t[7]), ([3.0, 1.0, 0.0], t[16])]);
    }
}

unsafe fn gl_clamp_follows_the_filter_in_use() {
    texture(&[RED; 4]);
    gl::TexParameterfv(D2, gl::TEXTURE_BORDER_COLOR, floats(BLUE).as_ptr());
    let (half, lookup) = (mean(&[RED, BLUE]), "textureLod(image, at.xy, at.z)");
    for (filters, [magnified, minified]) in [
        ([gl::LINEAR; 2], [half, half]),
        ([gl::NEAREST, gl::LINEAR], [half, RED]),
        ([gl::LINEAR, gl::NEAREST], [RED, half]),
    ] {
        set_modes(D2, gl::CLAMP, filters);
        let expected = [([3.0, 0.5, -1.0], magnified), ([0.5, 3.0, 1.0], minified)];
        assert_lookups("sampler2D", lookup, &expected);
        assert_lookups("sampler2D[2]", &lookup.replace("image", "image[1]"), &expected);
    }
}

unsafe fn buffer_textures_take_the_old_formats() {
    let name = buffer(gl::TEXTURE_BUFFER, &[10u8, 20, 30, 40]);
    for (format, expected) in [
        (gl::ALPHA8, [0, 0, 0, 20]),
        (gl::LUMINANCE8, [20, 20, 20, 255]),
        (gl::INTENSITY8, [20; 4]),
        (gl::LUMINANCE8_ALPHA8, [30, 30, 30, 40]),
        (gl::RG8, [30, 40, 0, 255]),
    ] {
        gl::TexBuffer(gl::TEXTURE_BUFFER, format, name);
        assert_lookups("samplerBuffer", "texelFetch(image, int(at.x))", &[([1.0; 3], expected)]);
    }
}
