//! Filters, border colours and level-of-detail biases that are emulated in shaders, compared with the device's own and
//! with known values.

use super::scene::{show, target};
use super::*;

const NO_FILTERS: &str = "float32_filtering,depth_filtering,norm16_filtering,custom_border";
/// The device may approximate the level of detail, and chooses for itself at the corners of a cube map.
const FILTERED: Tolerance = Tolerance { levels: 4, pixels: 12 };
const BORDER: [f32; 4] = [0.9, 0.2, 0.6, 0.4];

/// Texture coordinates that run from below 0 to past 1 at a growing rate, so that the texture is magnified at one side
/// of the picture and minified at the other.
const COORDINATES: &str = "
    #define GRID (gl_FragCoord.xy / 48.0)
    #define AT vec3(GRID * exp2(2.0 * GRID.x) * 0.61 - 0.283, GRID.x * 0.9 - GRID.y * 0.37 + 0.213)
    #define DIRECTION vec3(sin(GRID.x * 6.1), (GRID.y - 0.513) * 3.3, cos(GRID.x * 6.1))
    uniform int one = 1;
";

/// A new texture with 8 texels along each axis and every level, left bound. Neighbouring texels differ widely.
unsafe fn patterned(kind: u32, format: u32) {
    let name = generate(gl::GenTextures);
    gl::BindTexture(kind, name);
    let levels = if kind == gl::TEXTURE_RECTANGLE { 1 } else { 4 };
    match kind {
        gl::TEXTURE_1D => gl::TexStorage1D(kind, levels, format, 8),
        gl::TEXTURE_3D => gl::TexStorage3D(kind, levels, format, 8, 8, 8),
        gl::TEXTURE_2D_ARRAY => gl::TexStorage3D(kind, levels, format, 8, 8, 2),
        _ => gl::TexStorage2D(kind, levels, format, 8, 8),
    }
    for level in 0..levels {
        let side = 8 >> level;
        let [height, depth] = match kind {
            gl::TEXTURE_1D => [1, 1],
            gl::TEXTURE_3D => [side, side],
            gl::TEXTURE_2D_ARRAY => [side, 2],
            gl::TEXTURE_CUBE_MAP => [side, 6],
            _ => [side, 1],
        };
        let values = (0..4 * side * height * depth).map(|index| 70 + (index * index * 7 + level * 29) % 97);
        let (order, encoding, words): (_, _, Vec<u32>) = match format {
            gl::RGBA8UI => (gl::RGBA_INTEGER, gl::UNSIGNED_INT, values.map(|value| value as u32).collect()),
            _ => {
                let order = if format == gl::DEPTH_COMPONENT32F { gl::DEPTH_COMPONENT } else { gl::RGBA };
                (order, gl::FLOAT, values.map(|value| (value as f32 / 255.0).to_bits()).collect())
            }
        };
        let data = pointer(&words[..]);
        match kind {
            gl::TEXTURE_1D => gl::TexSubImage1D(kind, level, 0, side, order, encoding, data),
            gl::TEXTURE_2D | gl::TEXTURE_RECTANGLE => {
                gl::TexSubImage2D(kind, level, 0, 0, side, side, order, encoding, data)
            }
            _ => gl::TextureSubImage3D(name, level, 0, 0, 0, side, height, depth, order, encoding, data),
        }
    }
    gl::TexParameterfv(kind, gl::TEXTURE_BORDER_COLOR, BORDER.as_ptr());
}

unsafe fn sample_with(kind: u32, [minify, magnify, wrap]: [u32; 3]) {
    gl::TexParameteri(kind, gl::TEXTURE_MIN_FILTER, minify as i32);
    gl::TexParameteri(kind, gl::TEXTURE_MAG_FILTER, magnify as i32);
    for axis in [gl::TEXTURE_WRAP_S, gl::TEXTURE_WRAP_T, gl::TEXTURE_WRAP_R] {
        gl::TexParameteri(kind, axis, wrap as i32);
    }
}

unsafe fn lookup_program(declarations: &str, lookup: &str) {
    let vertex = format!("#version 330\nvoid main() {{ gl_Position = {COVER}; }}");
    let fragment = format!(
        "#version 400\n{COORDINATES}{declarations} out vec4 result; void main() {{ result = vec4({lookup}); }}"
    );
    link(&[(gl::VERTEX_SHADER, &vertex), (gl::FRAGMENT_SHADER, &fragment)]);
}

unsafe fn show_each(kind: u32, sampler: &str, lookups: &[&str], states: &[[u32; 3]]) {
    for lookup in lookups {
        lookup_program(&format!("uniform {sampler} image;"), lookup);
        for &state in states {
            sample_with(kind, state);
            draw();
            show(&format!("{lookup} of {sampler} with {state:x?}"));
        }
    }
}

const TRILINEAR: [u32; 3] = [gl::LINEAR_MIPMAP_LINEAR, gl::LINEAR, gl::CLAMP_TO_BORDER];
const BILINEAR: [u32; 3] = [gl::LINEAR, gl::LINEAR, gl::CLAMP_TO_EDGE];

#[test]
fn floats_are_filtered_with_each_filter_and_wrap() {
    unsafe fn body() {
        target(gl::RGBA8, 0);
        let states = [
            BILINEAR,
            TRILINEAR,
            [gl::LINEAR, gl::LINEAR, gl::REPEAT],
            [gl::LINEAR, gl::LINEAR, gl::CLAMP],
            [gl::LINEAR_MIPMAP_LINEAR, gl::LINEAR, gl::MIRRORED_REPEAT],
        ];
        let lookups = [
            "texture(image, AT.xy)",
            "textureProj(image, vec3(AT.xy * 3.0, 3.0), 0.7)",
            "textureOffset(image, AT.xy, ivec2(-3, 2))",
            "textureGrad(image, AT.xy, vec2(GRID.y * 0.6, 0.0), vec2(0.0, 0.01))",
            "textureGather(image, AT.xy, 2)",
        ];
        patterned(gl::TEXTURE_2D, gl::RGBA32F);
        show_each(gl::TEXTURE_2D, "sampler2D", &lookups, &states);
        // With these filters the picture jumps where the level changes, so the level is given.
        let stepped = [
            [gl::NEAREST, gl::LINEAR, gl::REPEAT],
            [gl::LINEAR_MIPMAP_NEAREST, gl::NEAREST, gl::CLAMP_TO_BORDER],
            [gl::NEAREST_MIPMAP_LINEAR, gl::LINEAR, gl::CLAMP_TO_EDGE],
        ];
        let lookup = "textureLod(image, AT.xy, GRID.y * 5.0 - 1.013)";
        show_each(gl::TEXTURE_2D, "sampler2D", &[lookup], &stepped);
        for (name, value) in [(gl::TEXTURE_LOD_BIAS, 0.6), (gl::TEXTURE_MIN_LOD, 0.8), (gl::TEXTURE_MAX_LOD, 1.7)] {
            gl::TexParameterf(gl::TEXTURE_2D, name, value);
            let query = "textureQueryLod(image, AT.xy) / 8.0 + 0.5, 0, 1";
            show_each(gl::TEXTURE_2D, "sampler2D", &[lookup, query], &[TRILINEAR]);
        }
    }
    compare(&[NO_FILTERS], FILTERED, body);
}

#[test]
fn each_kind_of_texture_is_filtered() {
    unsafe fn body() {
        target(gl::RGBA8, 0);
        gl::Enable(gl::TEXTURE_CUBE_MAP_SEAMLESS);
        for (kind, format, sampler, lookup) in [
            (gl::TEXTURE_1D, gl::RGBA32F, "sampler1D", "texture(image, AT.x)"),
            (gl::TEXTURE_2D, gl::RGBA16, "sampler2D", "texture(image, AT.xy)"),
            (gl::TEXTURE_2D, gl::DEPTH_COMPONENT32F, "sampler2D", "texture(image, AT.xy)"),
            (gl::TEXTURE_2D, gl::LUMINANCE8_ALPHA8, "sampler2D", "texture(image, AT.xy)"),
            (gl::TEXTURE_2D_ARRAY, gl::RG32F, "sampler2DArray", "texture(image, AT)"),
            (gl::TEXTURE_3D, gl::RGB32F, "sampler3D", "texture(image, AT)"),
        ] {
            patterned(kind, format);
            show_each(kind, sampler, &[lookup], &[BILINEAR, TRILINEAR]);
        }
        patterned(gl::TEXTURE_RECTANGLE, gl::R32F);
        let states = [BILINEAR, [gl::LINEAR, gl::LINEAR, gl::CLAMP_TO_BORDER]];
        show_each(gl::TEXTURE_RECTANGLE, "sampler2DRect", &["texture(image, AT.xy * 8.0)"], &states);
    }
    compare(&[NO_FILTERS], FILTERED, body);
}

#[test]
fn cube_maps_are_filtered_across_their_faces_or_apart() {
    unsafe fn body() {
        target(gl::RGBA8, 0);
        patterned(gl::TEXTURE_CUBE_MAP, gl::RGBA32F);
        let mipmapped = [gl::LINEAR_MIPMAP_LINEAR, gl::LINEAR, gl::CLAMP_TO_EDGE];
        for seams in [gl::Disable, gl::Enable] {
            seams(gl::TEXTURE_CUBE_MAP_SEAMLESS);
            show_each(gl::TEXTURE_CUBE_MAP, "samplerCube", &["texture(image, DIRECTION)"], &[BILINEAR]);
            let lookup = "textureGrad(image, DIRECTION, DIRECTION.zxy * 0.1, vec3(0.0))";
            show_each(gl::TEXTURE_CUBE_MAP, "samplerCube", &[lookup], &[mipmapped]);
        }
    }
    compare(&[NO_FILTERS], Tolerance { levels: 4, pixels: 40 }, body);
}

#[test]
fn comparisons_and_integers_have_their_border() {
    unsafe fn body() {
        target(gl::RGBA8, 0);
        let states = [gl::LINEAR, gl::NEAREST].map(|filter| [filter, filter, gl::CLAMP_TO_BORDER]);
        patterned(gl::TEXTURE_2D, gl::DEPTH_COMPONENT32F);
        gl::TexParameteri(gl::TEXTURE_2D, gl::TEXTURE_COMPARE_MODE, gl::COMPARE_REF_TO_TEXTURE as i32);
        for function in [gl::LEQUAL, gl::GREATER] {
            gl::TexParameteri(gl::TEXTURE_2D, gl::TEXTURE_COMPARE_FUNC, function as i32);
            let lookups = ["texture(image, vec3(AT.xy, GRID.y))", "textureGather(image, AT.xy, GRID.y)"];
            show_each(gl::TEXTURE_2D, "sampler2DShadow", &lookups, &states);
        }
        patterned(gl::TEXTURE_2D, gl::RGBA8UI);
        gl::TexParameterIuiv(gl::TEXTURE_2D, gl::TEXTURE_BORDER_COLOR, [200, 10, 250, 30].as_ptr());
        let lookups = ["vec4(texture(image, AT.xy)) / 255.0", "vec4(textureGather(image, AT.xy, 1)) / 255.0"];
        show_each(gl::TEXTURE_2D, "usampler2D", &lookups, &states[1..]);
    }
    compare(&["custom_border"], FILTERED, body);
}

#[test]
fn each_sampler_of_an_array_keeps_its_own_state() {
    unsafe fn body() {
        target(gl::RGBA8, 0);
        for (unit, format, state) in [(0, gl::RGBA8, BILINEAR), (1, gl::RGBA32F, TRILINEAR)] {
            gl::ActiveTexture(gl::TEXTURE0 + unit);
            patterned(gl::TEXTURE_2D, format);
            sample_with(gl::TEXTURE_2D, state);
        }
        let declarations = "uniform sampler2D images[2]; vec4 read(sampler2D from) { return texture(from, AT.xy); }";
        lookup_program(declarations, "read(images[one])");
        gl::Uniform1iv(uniform("images"), 2, [0, 1].as_ptr());
        for element in 0..2 {
            gl::Uniform1i(uniform("one"), element);
            draw();
            show(&format!("element {element}"));
        }
    }
    compare(&[NO_FILTERS, "float32_filtering,dynamic_indexing"], FILTERED, body);
}

tests!(on_desktop: texel_centres_are_read_exactly, changing_a_border_colour_compiles_no_variant);

/// Shader packs keep packed bits in 32-bit floats, and read them through a linear filter.
unsafe fn texel_centres_are_read_exactly() {
    let texels = [1.0f32, f32::INFINITY, 16_777_215.0, 3.0, 1e-9, 0.0, 7.0];
    gl::BindTexture(gl::TEXTURE_2D, generate(gl::GenTextures));
    gl::TexImage2D(gl::TEXTURE_2D, 0, gl::R32F as i32, 7, 1, 0, gl::RED, gl::FLOAT, pointer(&texels));
    sample_with(gl::TEXTURE_2D, BILINEAR);
    fill_program("uniform sampler2D image;", "vec4(texture(image, vec2(4.0 / 7.0, 0.5)).r / 2.0, 0.0, 0.0, 1.0)");
    draw();
    assert_row_near(0, &[[191, 0, 0, 255]]);
    // A device's own filter may give a texel with no weight any effect.
    if device_lacks("float32_filtering") {
        let fetched = "texelFetch(image, ivec2(gl_FragCoord.x, 0), 0)";
        fill_program("uniform sampler2D image;", &format!("vec4(texture(image, gl_FragCoord.xy / 7.0) == {fetched})"));
        draw();
        assert_row(0, &[WHITE; 7]);
    }
}

unsafe fn changing_a_border_colour_compiles_no_variant() {
    texture(&[WHITE]);
    gl::TexParameteri(gl::TEXTURE_2D, gl::TEXTURE_WRAP_S, gl::CLAMP_TO_BORDER as i32);
    fill_program("uniform sampler2D image;", "texture(image, vec2(2.0))");
    for x in 0..SIZE {
        gl::TexParameterfv(gl::TEXTURE_2D, gl::TEXTURE_BORDER_COLOR, floats(shade(x)).as_ptr());
        draw_cell(x, 0);
    }
    assert_row(0, &(0..SIZE).map(shade).collect::<Vec<_>>());
    gl::Finish();
    let before = counter("variant_stalls");
    gl::TexParameterfv(gl::TEXTURE_2D, gl::TEXTURE_BORDER_COLOR, floats(shade(20)).as_ptr());
    draw_cell(0, 0);
    assert_row(0, &[shade(20)]);
    assert_eq!(counter("variant_stalls"), before);
}
