//! Constant folding, read back through the initial values of uniforms.

use crate::harness::*;

#[track_caller]
fn bits(ty: &str, expression: &str) -> Vec<u32> {
    let source = format!(
        "#version 330\n#extension GL_ARB_gpu_shader5 : enable\n#extension GL_ARB_shading_language_packing : enable\n\
         struct S {{ int a; vec2 b[2]; }}; const S s = S(1, vec2[](vec2(2, 3), vec2(4, 5)));\n\
         uniform {ty} v = {expression}; out vec4 o; void main() {{ o = vec4(float(v)); }}"
    );
    let program = build(&[(Fragment, &source)]);
    let (placement, tuff_glsl::UniformType::Numeric(shape)) = (loose(&program, "v"), uniform(&program, "v").ty) else {
        panic!("`v` is not numeric");
    };
    let offset = |at: u32| {
        placement.offset + at / u32::from(shape.rows) * placement.matrix_stride + at % u32::from(shape.rows) * 4
    };
    (0..shape.components()).map(|at| image_word(&program, offset(at))).collect()
}

#[test]
fn floating_point_expressions() {
    let cases: [(&str, &str, &[f32]); 14] = [
        ("vec3", "vec3(1, 2, 3).zyx * 2 - 1", &[5.0, 3.0, 1.0]),
        ("vec3", "mat2x3(1, 2, 3, 4, 5, 6) * vec2(1, 10)", &[41.0, 52.0, 63.0]),
        ("vec2", "vec3(1, 10, 100) * mat2x3(1, 2, 3, 4, 5, 6)", &[321.0, 654.0]),
        ("mat2", "mat2(1, 2, 3, 4) * mat2(5, 6, 7, 8)", &[23.0, 34.0, 31.0, 46.0]),
        ("mat3x2", "mat3x2(mat2(7))", &[7.0, 0.0, 0.0, 7.0, 0.0, 0.0]),
        ("mat2", "inverse(mat2(1, 2, 3, 4))", &[-2.0, 1.0, 1.5, -0.5]),
        ("mat3x2", "transpose(outerProduct(vec3(1, 2, 3), vec2(1, 10)))", &[1.0, 10.0, 2.0, 20.0, 3.0, 30.0]),
        ("vec3", "cross(vec3(1, 0, 0), vec3(0, 2, 0))", &[0.0, 0.0, 2.0]),
        ("vec2", "normalize(vec2(3, 4))", &[0.6, 0.8]),
        ("vec2", "mod(vec2(-1, 7), 3.0)", &[2.0, 1.0]),
        ("vec2", "mix(vec2(1, 2), vec2(3, 4), bvec2(true, false))", &[3.0, 2.0]),
        ("vec3", "vec3(smoothstep(0.0, 2.0, 1.0), step(1.0, 0.5), roundEven(2.5))", &[0.5, 0.0, 2.0]),
        ("vec2", "unpackSnorm2x16(0x80017fffu)", &[1.0, -1.0]),
        ("vec2", "s.b[s.a].yx", &[5.0, 4.0]),
    ];
    for (ty, expression, expected) in cases {
        let values: Vec<f32> = bits(ty, expression).into_iter().map(f32::from_bits).collect();
        assert_eq!(values, expected, "{expression}");
    }
}

#[test]
fn integer_and_boolean_expressions() {
    let cases: [(&str, &str, &[i32]); 9] = [
        ("ivec3", "ivec3(-7 / 2, 7 % 4, -8 >> 1)", &[-3, 3, -4]),
        ("ivec3", "ivec3(0x7fffffff + 1, 010, int(-2.9))", &[i32::MIN, 8, -2]),
        ("uvec2", "uvec2(0xffffffffu >> 28, ~0u / 0x10000000u)", &[15, 15]),
        ("int", "s.b.length() + (true ? 1 : 2)", &[3]),
        ("bvec3", "bvec3(s == s, 0.0 == -0.0, s.b[0] != s.b[0])", &[1, 1, 0]),
        ("bvec2", "lessThan(ivec2(-1, 1), ivec2(0))", &[1, 0]),
        ("ivec3", "ivec3(bitfieldExtract(0xf0, 4, 4), findMSB(-1), bitCount(255))", &[-1, -1, 8]),
        ("uint", "packHalf2x16(vec2(1, -2))", &[0xc000_3c00u32 as i32]),
        ("int", "gl_MaxDrawBuffers", &[8]),
    ];
    for (ty, expression, expected) in cases {
        let values: Vec<i32> = bits(ty, expression).into_iter().map(|bits| bits as i32).collect();
        assert_eq!(values, expected, "{expression}");
    }
}

#[test]
fn undefined_arithmetic_folds_to_some_value() {
    assert_eq!(bits("ivec4", "ivec4(1 / 0, 1 % 0, 1 << 99, (-2147483647 - 1) / -1)").len(), 4);
}
