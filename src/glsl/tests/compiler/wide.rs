//! Doubles and 64-bit integers.

use crate::harness::*;
use spirv::{Capability, Decoration};
use tuff_glsl::*;

const HEAD: &str = "#version 460\n#extension GL_ARB_gpu_shader_int64 : require\n";

#[test]
fn constants_keep_all_their_bits() {
    for (ty, value, bits) in [
        ("double", "1.0lf / 3", (1.0f64 / 3.0).to_bits()),
        ("double", "0.1", f64::from(0.1f32).to_bits()),
        ("double", "sqrt(2.0lf)", 2f64.sqrt().to_bits()),
        ("double", "determinant(dmat2(mat2(3, 1, 1, 2)))", 5f64.to_bits()),
        ("double", "packDouble2x32(unpackDouble2x32(-0.3lf))", (-0.3f64).to_bits()),
        ("int64_t", "-7l / 2 << 33", (-3i64 << 33) as u64),
        ("int64_t", "max(-1, -5000000000l)", u64::MAX),
        ("uint64_t", "0xfffffffful + 1u", 1 << 32),
        ("uint64_t", "-1", u64::MAX),
    ] {
        let program = build(&[(Vertex, &format!("{HEAD}uniform {ty} u = {value}; void main() {{}}"))]);
        let words = [0, 4].map(|half| u64::from(image_word(&program, loose(&program, "u").offset + half)));
        assert_eq!(words[0] | words[1] << 32, bits, "{value}");
    }
}

#[test]
fn a_device_without_doubles_gets_the_same_layout_and_no_doubles() {
    let source = v460(
        "layout(local_size_x = 1) in; uniform dmat2x3 loose[2]; uniform float after;
         layout(std140, row_major) uniform U { float a; dvec3 b; float c; dmat3x2 d; };
         layout(std430) buffer S { int count; dvec2 e; double rest[]; };
         void main() { rest[atomicAdd(count, rest.length())] = d[count][1] * loose[count][1].z + b[count] + after; e.y += c; }",
    );
    let [whole, narrowed] = [ShaderFeatures::empty(), ShaderFeatures::FLOAT64]
        .map(|it| build_with(&[(Compute, &source)], &strict(), &without(it)));
    assert!(has_capability(&emit(&whole, Variant::default())[0], Capability::Float64));
    assert!(!has_capability(&emit(&narrowed, Variant::default())[0], Capability::Float64));
    for program in [&whole, &narrowed] {
        let placed = |name| match uniform(program, name).storage {
            Storage::Block { placement, .. } => (placement.offset, placement.matrix_stride),
            other => panic!("{other:?}"),
        };
        assert_eq!(["b", "c", "d"].map(placed), [(32, 0), (56, 0), (64, 32)]);
        assert_eq!((loose(program, "loose[0]").array_stride, loose(program, "loose[0]").matrix_stride), (64, 32));
    }
}

#[test]
fn a_wide_column_takes_one_location_and_borrows_another() {
    let vertex = v460(
        "layout(location = 0) in dmat2x3 m; layout(location = 2) in dvec2 v; flat out dvec4 d; void main() { d = m[1].xyzz + v.x; }",
    );
    let fragment = v460("flat in dvec4 d; out vec4 o; void main() { o = vec4(d); }");
    let program = build(&[(Vertex, &vertex), (Fragment, &fragment)]);
    let located: Vec<_> =
        program.reflection().attributes.iter().map(|it| (it.location, &it.upper_locations[..])).collect();
    assert_eq!(located, [(Some(0), &[3, 4][..]), (Some(2), &[])]);
    assert_eq!(decorations(&emit(&program, Variant::default())[1], Decoration::Flat).len(), 2);
    assert_link_error(
        &[(Vertex, &v460("in dvec3 a[9]; void main() { gl_Position.x = float(a[8].x); }"))],
        "counts twice",
    );
}

#[test]
fn the_nearest_overload_wins() {
    let functions = "int f(double x) { return 1; } float f(float x) { return 1.0; } int g(uint x) { return 1; } int g(float x) { return 1; }";
    build(&[(
        Vertex,
        &v460(&format!("{functions} void main() {{ float a = f(1); int b = f(1.0lf); float c = clamp(a, 0, 1); }}")),
    )]);
    assert_compile_error(Vertex, &v460(&format!("{functions} int x = g(1);")), "ambiguous");
    assert_compile_error(Vertex, &v460("float x = 1.0lf;"), "cannot initialise");
    assert_compile_error(Fragment, &v460("in double d;"), "must be `flat`");
    assert_compile_error(Vertex, "#version 330\ndouble d;", "reserved word");
}
