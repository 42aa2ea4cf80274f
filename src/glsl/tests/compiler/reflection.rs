use crate::harness::*;
use tuff_glsl::*;

#[test]
fn what_changes_per_draw_is_pushed_and_the_rest_is_in_a_buffer() {
    let vertex = "#version 330
        uniform mat4 view, projection; uniform vec3 offset; uniform float weights[2];
        void main() { gl_Position = projection * view * vec4(offset, weights[1]); }";
    let fragment = "#version 330\nuniform vec4 tint; out vec4 o; void main() { o = tint; }";
    let program =
        build_with(&[(Vertex, vertex), (Fragment, fragment)], &Options::new(Api::Core), &LinkOptions::default());
    let offsets = ["offset", "tint", "view", "projection", "weights[0]"].map(|name| loose(&program, name).offset);
    assert_eq!(offsets, [0, 16, 32, 128, 192]);
    let reflection = program.reflection();
    assert_eq!((reflection.push_constant_bytes, reflection.image.len()), (96, 224));
    assert_eq!(
        reflection.descriptors.iter().map(|it| (it.set, it.binding, it.stages)).collect::<Vec<_>>(),
        [(0, 0, Stages::NONE.with(Vertex))]
    );
    // The only state that a core program pays for fills the gap after the `vec3`.
    assert_eq!(reflection.state.iter().map(|it| (it.state, it.offset)).collect::<Vec<_>>(), [(State::PointSize, 12)]);
}

#[test]
fn only_what_main_reaches_or_has_an_initialiser_is_active() {
    let source = "#version 330
        uniform float used, in_dead_function, in_dead_branch, unnamed, initialised = 1.0; uniform sampler2D idle; out vec4 o;
        layout(packed) uniform Packed { float p; }; layout(std140) uniform Kept { float k; };
        float dead() { return in_dead_function; }
        void main() { o = vec4(used); if (1 > 2) o *= in_dead_branch * dead(); }";
    let program = build(&[(Fragment, source)]);
    let reflection = program.reflection();
    assert_eq!(
        reflection.uniforms.iter().map(|uniform| &uniform.name).collect::<Vec<_>>(),
        ["used", "initialised", "k"]
    );
    assert!(reflection.descriptors.is_empty() && reflection.uniform_blocks[0].stages.is_empty());
}

#[test]
fn structs_are_spelled_out_with_their_values_and_samplers() {
    let source = "#version 330
        struct Light { bool on; vec2 size[2]; }; struct Layer { float weight; sampler2D maps[2]; };
        uniform Light lights[2] = Light[](Light(false, vec2[](vec2(1), vec2(2))), Light(true, vec2[](vec2(3), vec2(4, 5))));
        uniform sampler2D first; uniform Layer layers[2]; out vec4 o;
        void main() { o = texture(first, lights[0].size[0]) + texture(layers[1].maps[0], vec2(layers[0].weight)); }";
    let program = build(&[(Fragment, source)]);
    let size = loose(&program, "lights[1].size[0]");
    assert_eq!(f32::from_bits(image_word(&program, size.offset + size.array_stride + 4)), 5.0);
    assert_eq!(image_word(&program, loose(&program, "lights[1].on").offset), 1);
    let slots = ["first", "layers[0].maps[0]", "layers[1].maps[0]"].map(|name| uniform(&program, name).storage);
    assert_eq!(slots, [0, 1, 3].map(|slot| Storage::Texture { slot, unit: None }));
}

#[test]
fn blocks_follow_std140_and_std430() {
    let members = "float a; vec3 b; float c[2]; layout(row_major) mat2x3 d; Inner e[2]; bool f;";
    let source = format!(
        "#version 310 es
         layout(local_size_x = 1) in; struct Inner {{ vec2 x; float y; }};
         layout(std140, binding = 3) uniform U {{ {members} }} u[2];
         layout(std430) buffer B {{ {members} uint rest[]; }};
         void main() {{ a = u[1].a; }}"
    );
    let program = build(&[(Compute, &source)]);
    let reflection = program.reflection();
    let listed = |variables: &[Uniform]| -> Vec<String> {
        let describe = |variable: &Uniform| match variable.storage {
            Storage::Block { placement: it, .. } => {
                format!("{} {} {} {}", variable.name, it.offset, it.array_stride, it.matrix_stride)
            }
            other => panic!("{other:?}"),
        };
        variables.iter().map(describe).collect()
    };
    let std140 = "U.a 0 0 0,U.b 16 0 0,U.c[0] 32 16 0,U.d 64 0 16,U.e[0].x 112 0 0,U.e[0].y 120 0 0,U.e[1].x 128 0 0,\
                  U.e[1].y 136 0 0,U.f 144 0 0";
    let std430 = "a 0 0 0,b 16 0 0,c[0] 28 4 0,d 40 0 8,e[0].x 64 0 0,e[0].y 72 0 0,f 96 0 0,rest[0] 100 4 0";
    assert_eq!(listed(&reflection.uniforms).join(","), std140);
    assert_eq!(listed(&reflection.buffer_variables).join(","), std430);
    let blocks: Vec<_> =
        reflection.uniform_blocks.iter().map(|it| (it.name.as_str(), it.size, it.binding, it.slot)).collect();
    assert_eq!(blocks, [("U[0]", 160, Some(3), 1), ("U[1]", 160, Some(4), 2)]);
}

#[test]
fn slots_are_dense_in_each_class() {
    let source = "#version 310 es
        layout(local_size_x = 1) in;
        layout(r32f) readonly uniform highp image2D image; layout(binding = 5) uniform sampler2D maps[2];
        layout(binding = 0) uniform atomic_uint counter; buffer In { float x; }; buffer Out { float y; };
        uniform samplerCube sky;
        void main() {
            y = x + imageLoad(image, ivec2(atomicCounter(counter))).x + texture(maps[1], vec2(0)).x + texture(sky, vec3(1)).x;
        }";
    let program = build(&[(Compute, source)]);
    let descriptors = &program.reflection().descriptors;
    let listed: Vec<_> =
        descriptors.iter().map(|it| (it.set, it.binding, it.count, it.first_slot, it.written)).collect();
    let (textures, buffers) =
        ([(1, 0, 2, 0, false), (1, 1, 1, 2, false)], [(2, 0, 1, 0, false), (2, 1, 1, 1, true), (2, 2, 1, 2, true)]);
    assert_eq!(listed, [&textures[..], &buffers, &[(2, 3, 1, 0, false)]].concat());
    assert_eq!(uniform(&program, "maps[0]").storage, Storage::Texture { slot: 0, unit: Some(5) });
}

#[test]
fn only_the_state_that_is_read_is_listed() {
    let source = "void main() {
        gl_Position = ftransform() + gl_TextureMatrixInverse[1][0] * gl_LightSource[2].spotCutoff * gl_DepthRange.far;
    }";
    let program = build(&[(Vertex, source)]);
    let mut named: Vec<_> =
        program.reflection().state.iter().filter_map(|it| Some((it.name.as_deref()?, it.state))).collect();
    named.sort_by_key(|&(name, _)| name);
    let expected = [
        ("gl_DepthRange.far", State::DepthFar),
        ("gl_LightSource[2].spotCutoff", State::Light(2, LightField::SpotCutoff)),
        ("gl_ModelViewProjectionMatrix", State::Matrix(MatrixState::ModelViewProjection, MatrixForm::Plain)),
        ("gl_TextureMatrixInverse[1]", State::Matrix(MatrixState::Texture(1), MatrixForm::Inverse)),
    ];
    assert_eq!(named, expected);
    assert!(program.reflection().uniforms.is_empty());
}
