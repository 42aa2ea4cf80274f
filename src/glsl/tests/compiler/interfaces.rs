//! Explicit layouts, streams, separate programs, and the lists of inputs and outputs.

use crate::harness::*;
use spirv::{Capability, Decoration, Op};
use tuff_glsl::*;

fn captured(program: &Program) -> Vec<(&str, u32, u32)> {
    program.reflection().feedback.varyings.iter().map(|it| (it.name.as_str(), it.buffer, it.offset)).collect()
}

#[test]
fn offset_and_align_move_members() {
    let program = build(&[(Vertex, &v460(
        "layout(std140) uniform B { float a; layout(offset = 20) float b; layout(align = 64) vec2 c; layout(offset = 76, align = 16) float d; float e; };
         void main() { gl_Position.x = e; }"))]);
    let offset = |name| {
        if let Storage::Block { placement, .. } = uniform(&program, name).storage { placement.offset } else { u32::MAX }
    };
    assert_eq!(["a", "b", "c", "d", "e"].map(offset), [0, 20, 64, 80, 84]);
}

#[test]
fn a_member_without_a_size_is_sized_by_its_use() {
    let program =
        build(&[(Fragment, &v460("buffer B { vec4 some[]; vec4 rest[]; }; out vec4 o; void main() { o = some[2]; }"))]);
    assert_eq!(program.reflection().storage_blocks[0].size, 64);
}

#[test]
fn variables_share_a_location_by_components() {
    let vertex = v460(
        "layout(location = 3, component = 2) out vec2 a; layout(location = 3) out float b; void main() { a = vec2(1); b = 2; }",
    );
    let fragment = v460(
        "layout(location = 3, component = 2) in vec2 x; layout(location = 3) in float y;
         layout(location = 0) out vec2 rg; layout(location = 0, component = 3) out float alpha; void main() { rg = x; alpha = y; }",
    );
    let modules = emit(&build(&[(Vertex, &vertex), (Fragment, &fragment)]), Variant::default());
    assert_eq!(decorations(&modules[1], Decoration::Location), [0, 1, 0]);
    for (second, expected) in [("component = 1) out float", "overlaps"), ("component = 2) out int", "unlike")] {
        assert_link_error(
            &[(
                Vertex,
                &v460(&format!("layout(location = 0) out vec2 a; layout(location = 0, {second} b; void main() {{}}")),
            )],
            expected,
        );
    }
}

#[test]
fn ill_formed_layouts_are_refused() {
    for (body, expected) in [
        ("layout(component = 1) out float f;", "with a location"),
        ("layout(location = 0, component = 2) out vec3 v;", "cannot start at component 2"),
        ("layout(location = 0, component = 1) out double d;", "cannot start at component 1"),
        ("layout(std140) uniform B { vec4 a; layout(offset = 8) float b; };", "inside an earlier member"),
        ("layout(std140) uniform B { layout(align = 12) float b; };", "power of 2"),
        ("uniform B { layout(offset = 4) float b; };", "`std140` or `std430`"),
        ("out B { layout(location = 1) float a; float b; };", "all or none"),
        ("layout(xfb_offset = 4) out double d;", "multiple of 8"),
        ("layout(xfb_buffer = 4) out;", "GL_MAX_TRANSFORM_FEEDBACK_BUFFERS"),
        ("layout(xfb_stride = 8) out; layout(xfb_stride = 16) out float f;", "differs"),
        ("layout(xfb_offset = 0) in float f;", "not an output"),
    ] {
        assert_compile_error(Vertex, &v460(body), expected);
    }
}

#[test]
fn the_shader_may_say_what_is_captured() {
    let source = v460(
        "struct S { float f; double d; }; layout(xfb_buffer = 2, xfb_stride = 64) out;
         layout(xfb_offset = 8) out Whole { float a; S s; } whole; layout(xfb_buffer = 0, xfb_offset = 4) out vec2 v[2]; out float left;
         void main() {}",
    );
    let ignored = LinkOptions { feedback_varyings: vec!["left".into()], ..LinkOptions::default() };
    let program = build_with(&[(Vertex, &source)], &strict(), &ignored);
    assert_eq!(captured(&program), [("v", 0, 4), ("Whole.a", 2, 8), ("Whole.s.f", 2, 16), ("Whole.s.d", 2, 24)]);
    assert_eq!(program.reflection().feedback.strides, [20, 0, 64]);
    let overlapping = v460("layout(xfb_offset = 0) out vec2 a; layout(xfb_offset = 4) out float b; void main() {}");
    assert_link_error(&[(Vertex, &overlapping)], "overlaps");
}

#[test]
fn each_buffer_captures_one_stream() {
    let (vertex, geometry) = (v460("void main() {}"), v460(
        "layout(points) in; layout(points, max_vertices = 2) out; out float first; layout(stream = 2) out; out vec2 third;
         void main() { first = 1; EmitVertex(); third = vec2(2); EmitStreamVertex(2); }"));
    let capture = |names: &[&str]| {
        let options =
            LinkOptions { feedback_varyings: names.iter().map(|&it| it.into()).collect(), ..LinkOptions::default() };
        try_build(&[(Vertex, &vertex), (Geometry, &geometry)], &strict(), &options)
    };
    assert_refused(capture(&["first", "third"]), "another stream", "both");
    let program = capture(&["first", "gl_NextBuffer", "gl_SkipComponents3", "third"]).unwrap();
    let feedback = &program.reflection().feedback;
    assert_eq!(
        (&feedback.strides[..], &feedback.streams[..], captured(&program)[3]),
        (&[4, 20][..], &[0, 2][..], ("third", 1, 12))
    );
    let all = &emit(&program, Variant { feedback: true, ..Variant::default() })[1];
    assert_eq!((decorations(all, Decoration::Stream), instructions(all, Op::EmitStreamVertex).len()), (vec![2], 2));
    let one = &emit(&program, Variant { first_stream_only: true, ..Variant::default() })[1];
    assert!(!has_capability(one, Capability::GeometryStreams) && instructions(one, Op::EmitVertex).len() == 1);
}

#[test]
fn joined_programs_meet_by_location_and_keep_their_uniforms() {
    let vertex = v460(
        "layout(location = 0) uniform float scale; layout(location = 1) out vec4 pair[2]; out int unlike; void main() { pair[1] = vec4(scale); unlike = 1; }",
    );
    let fragment = v460(
        "layout(location = 0) uniform vec2 scale; layout(location = 2) in vec2 second; in float unlike; out vec2 o; void main() { o = second * scale * unlike; }",
    );
    let sources = [(Vertex, vertex.as_str()), (Fragment, &fragment)];
    assert!(try_build(&sources, &strict(), &LinkOptions::default()).is_err());
    let program =
        build_with(&sources, &strict(), &LinkOptions { parts: Some([0, 0, 0, 0, 1, 0]), ..LinkOptions::default() });
    let stages: Vec<Vec<_>> = program.reflection().uniforms.iter().map(|it| it.stages.iter().collect()).collect();
    assert_eq!(stages, [[Vertex], [Fragment]]);
    assert_eq!(decorations(&emit(&program, Variant::default())[0], Decoration::Location), [0]);
}

#[test]
fn a_separable_program_lists_its_ends() {
    let source = v460(
        "layout(triangles) in; struct S { vec2 v; float a[2]; }; layout(location = 4) in S s[]; in Named { int n; } named[];
         patch in float level; in float unused[]; layout(location = 7) uniform vec4 idle[2];
         void main() { gl_Position = vec4(s[0].v, named[1].n, level); }",
    );
    let program =
        build_with(&[(TessEvaluation, &source)], &strict(), &LinkOptions { separable: true, ..LinkOptions::default() });
    let reflection = program.reflection();
    let inputs: Vec<_> = reflection.program_inputs.iter().map(|it| (it.name.as_str(), it.location, it.patch)).collect();
    assert_eq!(
        inputs,
        [("s.v", Some(4), false), ("s.a[0]", Some(5), false), ("Named.n", None, false), ("level", None, true)]
    );
    assert_eq!(reflection.program_outputs[0].name, "gl_Position");
    assert_eq!((reflection.reserved_locations.len(), &reflection.reserved_locations[0]), (1, &(7..9)));
}
