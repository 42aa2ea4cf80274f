//! What shader packs get away with on desktop drivers: each construct fails in strict mode and works in lenient mode.

use crate::harness::*;
use spirv::Op;
use tuff_glsl::*;

#[track_caller]
fn only_lenient(sources: &[(Stage, &str)]) -> Program {
    assert!(try_build(sources, &strict(), &LinkOptions::default()).is_err(), "strict mode took {sources:#?}");
    build_with(sources, &lenient(), &LinkOptions::default())
}

/// A fragment shader of a version, some declarations, and a colour.
#[track_caller]
fn colour(version: &str, declarations: &str, value: &str) -> Program {
    only_lenient(&[(
        Fragment,
        &format!("#version {version}\n{declarations}\nvoid main() {{ gl_FragColor = vec4({value}); }}"),
    )])
}

fn count(program: &Program, op: Op) -> usize {
    instructions(&program.emit(&Variant::default())[0], op).len()
}

#[test]
fn a_redefined_macro_takes_its_last_value_with_a_warning() {
    let program = colour("120", "#define A 1\n#define A 2\nuniform int u = A;", "u");
    assert_eq!(image_word(&program, loose(&program, "u").offset), 2);
    let shader = compile(Vertex, b"#define A 1\n#define A 2", &lenient()).unwrap();
    assert_eq!(shader.log().as_str(), "0:2(1): warning: the macro `A` is redefined\n");
}

#[test]
fn directives_may_be_late_or_untidy() {
    colour("120", "float f;\n#extension GL_EXT_gpu_shader4 : enable", "5 % 2");
    colour("120", "#ifdef A B\n#else junk\n#endif A", "1");
    colour("120", "#define GL_MY_FLAG 1\n#line 3 \"lib/sky.glsl\"", "GL_MY_FLAG");
    colour("120 compatibility", "", "1");
}

#[test]
fn defined_may_come_from_a_macro() {
    let source = "#define A\n#define HAS_A defined(A)\n#if !HAS_A\n#error not defined\n#endif\nvoid main() {}";
    build_with(&[(Fragment, source)], &lenient(), &LinkOptions::default());
}

#[test]
fn extensions_work_without_being_enabled() {
    colour(
        "120",
        "uniform sampler2D s; flat varying int i;",
        "texture2DLod(s, vec2(0), 1.0) + texelFetch2D(s, ivec2(i & 1), 0)",
    );
    colour("120", "uniform sampler2D s;", "texture2DGradARB(s, vec2(0), vec2(1), vec2(1)) + textureGather(s, vec2(0))");
    colour("130", "uniform uint u; const vec2 a[] = { vec2(1), { 2, 3 } };", "unpackHalf2x16(u), a[bitCount(u)]");
}

#[test]
fn extensions_of_the_language_alone_work_even_if_the_context_lists_none() {
    let source = "#version 120\n#extension GL_EXT_gpu_shader4 : require\nvoid main() { gl_FragColor = vec4(5 & 3); }";
    let takes =
        |options| compile(Fragment, source.as_bytes(), &Options { extensions: Extensions::NONE, ..options }).is_ok();
    assert!(takes(lenient()) && !takes(strict()));
}

#[test]
fn later_versions_features_work_in_earlier_ones() {
    colour("120", "uniform sampler2D s; uniform mat4 m; in vec2 uv;", "inverse(m) * texture(s, round(uv))");
    colour("120", "int f(uint u) { switch (u) { case 1: return 2; default: return 3; } }", "f(1)");
}

#[test]
fn integers_convert_implicitly_everywhere() {
    colour("110", "float half_of(float x) { return x / 2; }", "half_of(1)");
    colour("330 compatibility", "uniform uint u; float one() { return 1; }", "u & 3, u * 2, u == 1, one()");
}

#[test]
fn old_names_and_built_ins_outlive_their_versions() {
    colour("330 core", "", "gl_ModelViewMatrix * gl_TexCoord[0]");
    let vertex = "#version 300 es\nattribute vec4 a; varying vec2 uv; void main() { gl_Position = a; uv = a.xy; }";
    let fragment =
        "#version 300 es\nuniform sampler2D s; varying vec2 uv; void main() { gl_FragColor = texture2D(s, uv); }";
    only_lenient(&[(Vertex, vertex), (Fragment, fragment)]);
}

#[test]
fn keywords_of_later_versions_may_be_names() {
    let declarations = "#extension GL_ARB_gpu_shader5 : enable\nuniform float filter, input;\n\
                        float f(float sample) { float buffer = sample; buffer *= 2.0; return buffer; }";
    colour("330 compatibility", declarations, "f(filter + input)");
}

#[test]
fn a_sampler_named_texture_does_not_hide_the_function() {
    colour("130", "uniform sampler2D texture;", "texture(texture, vec2(0))");
}

#[test]
fn a_shader_may_define_built_in_functions_again() {
    let own = "uniform vec2 u; float round(float x) { return floor(x + 0.5); } vec2 tanh(vec2 v) { return vec2(tanh(v.x)); }\n\
               float fma(float a, float b, float c) { return a * b + c; } float max(vec2 v) { return max(v.x, v.y); }";
    let program = colour("120", own, "round(u.x), tanh(u), fma(u.x, u.y, max(u))");
    assert_eq!(count(&program, Op::Function), 6);
}

#[test]
fn a_constant_may_have_an_initialiser_that_is_not() {
    let program =
        colour("120", "uniform float u; const float g = u * 2.0; float f() { const float l = g; return l; }", "f()");
    assert_eq!(program.reflection().uniforms.len(), 1);
}

#[test]
fn texel_offsets_need_not_be_constant_or_small() {
    let value =
        "textureOffset(s, vec2(0), o) + textureLodOffset(s, vec2(0), 1.0, ivec2(40)) + texelFetchOffset(s, o, 0, o)";
    let program = colour("130", "uniform sampler2D s; uniform ivec2 o;", value);
    assert_eq!(count(&program, Op::ImageQuerySizeLod), 2);
}

#[test]
fn samplers_may_be_chosen_at_run_time() {
    let program = colour("120", "uniform sampler2D a, b; uniform bool c;", "texture2D(c ? a : b, vec2(0))");
    assert_eq!(count(&program, Op::ImageSampleImplicitLod), 2);
    colour("130", "uniform sampler2D a[2]; uniform int i;", "texture(a[i], vec2(0))");
}

#[test]
fn small_slips_in_declarations_and_statements_pass() {
    colour("120", "uniform float u; uniform float u;", "u.xx, 1f, 0");
    colour("120", "float f(float x) { float x = 1.0; for (int i = 0; i < 2; i++) { int i = 3; } }", "f(0.0)");
    colour("130", "in int id; float a[2];", "id, a[2], gl_TexCoord[id].xy");
    colour("130", "out vec4 extra; void f() { extra = vec4(1); }", "1");
}

#[test]
fn varyings_may_be_missing_or_disagree() {
    let vertex = "#version 130\nflat out float a; void main() { gl_Position = vec4(0); a = 1.0; }";
    let fragment = "#version 130\nin float a, missing; void main() { gl_FragColor = vec4(a + missing); }";
    let modules = emit(&only_lenient(&[(Vertex, vertex), (Fragment, fragment)]), Variant::default());
    assert_eq!(decorations(&modules[0], spirv::Decoration::Location), [0]);
}

#[test]
fn variables_start_at_zero() {
    let sources = [(Fragment, "void main() { vec4 sum; sum += 1.0; gl_FragColor = sum; }")];
    let initialised = |options: Options| {
        let modules = emit(&build_with(&sources, &options, &LinkOptions::default()), Variant::default());
        let is_local = |operands: &&&[u32]| operands[2] == spirv::StorageClass::Function as u32;
        instructions(&modules[0], Op::Variable).iter().filter(is_local).all(|operands| operands.len() == 4)
    };
    assert!(initialised(lenient()) && !initialised(strict()));
}

#[test]
fn only_an_array_that_is_certainly_filled_first_does_not_start_at_zero() {
    let starts_at_zero = |statements: &str| {
        let source = v460(&format!(
            "uniform int n; out float c; float twice(int x) {{ return 2.0 * x; }} void skip(inout int x) {{ x++; }}
            void main() {{ float a[4]; {statements} c = a[n]; }}"
        ));
        let module =
            &emit(&build_with(&[(Fragment, &source)], &lenient(), &LinkOptions::default()), Variant::default())[0];
        let arrays: Vec<_> = instructions(module, Op::TypeArray).iter().map(|operands| operands[0]).collect();
        instructions(module, Op::ConstantNull).iter().any(|operands| arrays.contains(&operands[0]))
    };
    for statements in [
        "for (int i = 0; i < 4; i++) a[i] = twice(i);",
        "for (uint i = 0u; i < 4u; ++i) { float x = sin(float(i)); a[i] = x; if (x < 0.0) discard; } if (n > 0) a[1] += a[2];",
    ] {
        assert!(!starts_at_zero(statements), "{statements}");
    }
    for statements in [
        "",
        "for (int i = 0; i < 3; i++) a[i] = 1.0;",
        "for (int i = 1; i < 4; i++) a[i] = 1.0;",
        "for (int i = 0; i < n; i++) a[i] = 1.0;",
        "for (int i = 0; i < 4; i += 2) a[i] = 1.0;",
        "for (int i = 0; i < 4; i++) a[i] += 1.0;",
        "for (int i = 0; i < 4; i++) a[n] = 1.0;",
        "for (int i = 0; i < 4; i++) a[i] = a[3 - i];",
        "for (int i = 0; i < 4; i++) if (i != n) a[i] = 1.0;",
        "for (int i = 0; i < 4; i++) { if (i == n) continue; a[i] = 1.0; }",
        "for (int i = 0; i < 4; i++) { a[i] = 1.0; if (i == n) break; }",
        "for (int i = 0; i < 4; i++) { a[i] = 1.0; i += n; }",
        "for (int i = 0; i < 4; i++) { a[i] = 1.0; skip(i); }",
        "for (int i = 0; i < 4; i++) a[i] = frexp(float(n), i);",
        "if (n > 0) for (int i = 0; i < 4; i++) a[i] = 1.0;",
        "float first = a[0]; for (int i = 0; i < 4; i++) a[i] = first;",
    ] {
        assert!(starts_at_zero(statements), "{statements}");
    }
}

#[test]
fn a_varying_passes_the_components_that_both_sides_have() {
    for (written, read) in [("vec3", "vec4"), ("vec4", "vec2"), ("float", "vec3"), ("ivec2", "int"), ("dvec4", "dvec3")]
    {
        let vertex = v460(&format!("flat out {written} a, b[2]; void main() {{ a = b[1] = {written}(1); }}"));
        let fragment = v460(&format!("flat in {read} a, b[2]; void main() {{ gl_FragDepth = float(a + b[1]); }}"));
        only_lenient(&[(Vertex, &vertex), (Fragment, &fragment)]);
    }
    for (written, read) in [("vec3 a", "ivec4 a"), ("vec3 a[2]", "vec4 a[3]"), ("mat3 a", "vec3 a")] {
        let vertex = v460(&format!("flat out {written}; void main() {{ a = a; }}"));
        let fragment = v460(&format!("flat in {read}; void main() {{ a; }}"));
        let result = try_build(&[(Vertex, &vertex), (Fragment, &fragment)], &lenient(), &LinkOptions::default());
        assert_refused(result, "in one stage and", (written, read));
    }
}

#[test]
fn a_constructor_narrows_what_it_is_given_for_an_element_or_a_member() {
    let declarations =
        "struct S { vec2 v; mat2 m; }; uniform vec3 a[2] = vec3[2](vec4(1, 2, 3, 4), ivec4(5, 6, 7, 8));";
    let program = colour("130", declarations, "a[1], S(a[0], mat3(2)).m[1].y");
    let word = |index: u32| f32::from_bits(image_word(&program, loose(&program, "a[0]").offset + 4 * index));
    assert_eq!([0, 1, 2, 4, 5, 6].map(word), [1.0, 2.0, 3.0, 5.0, 6.0, 7.0]);
    let widens = "#version 130\nvec4 a[1] = vec4[1](vec3(1));";
    assert_refused(compile(Fragment, widens.as_bytes(), &lenient()), "needs a `vec4`", widens);
}
