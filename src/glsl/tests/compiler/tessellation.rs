//! The tessellation stages.

use crate::harness::*;
use spirv::{BuiltIn, Decoration, ExecutionMode, Op};
use tuff_glsl::*;

const VERTEX: &str = "#version 400\nout vec3 normal; void main() { normal = vec3(1); gl_Position = vec4(1); }";
const EVALUATION: &str = "#version 400
    layout(quads, fractional_odd_spacing, cw, point_mode) in; in vec3 normal[];
    void main() { gl_Position = gl_in[1].gl_Position + normal[gl_PatchVerticesIn - 1].x * gl_TessCoord.x; }";

fn modes(module: &Module) -> Vec<&[u32]> {
    instructions(module, Op::ExecutionMode).into_iter().map(|operands| &operands[1..]).collect()
}

#[test]
fn the_modes_are_reflected_and_emitted() {
    let program = build(&[(Vertex, VERTEX), (TessEvaluation, EVALUATION)]);
    let expected =
        Tessellation { domain: Domain::Quads, spacing: Spacing::FractionalOdd, clockwise: true, point_mode: true };
    assert_eq!(program.reflection().tessellation, Some(expected));
    let modules = emit(&program, Variant::default());
    use ExecutionMode::*;
    assert_eq!(modes(&modules[2]), [Quads, SpacingFractionalOdd, VertexOrderCw, PointMode].map(|mode| [mode as u32]));
    assert!(has_builtin(&modules[2], BuiltIn::PointSize) && !has_builtin(&modules[0], BuiltIn::PointSize));
}

#[test]
fn a_program_without_a_control_shader_is_given_one() {
    let program = build(&[(Vertex, VERTEX), (TessEvaluation, EVALUATION)]);
    let states: Vec<_> = program.reflection().state.iter().map(|it| it.state).collect();
    assert!(states.contains(&State::PatchOuterLevels) && states.contains(&State::PatchInnerLevels));
    let modules = emit(&program, Variant { patch_vertices: 5, ..Variant::default() });
    assert_eq!(modules.iter().map(|it| it.stage).collect::<Vec<_>>(), [Vertex, TessControl, TessEvaluation]);
    assert_eq!(modes(&modules[1]), [[ExecutionMode::OutputVertices as u32, 5]]);
    assert_eq!(decorations(&modules[1], Decoration::Location), [0, 0, 1, 1]);
}

#[test]
fn a_control_shader_shares_its_outputs_even_if_nothing_else_reads_them() {
    let control = "#version 400
        layout(vertices = 4) out; in vec3 normal[]; uniform int i;
        out Own { dvec3 wide; mat2 turn[2]; } own[]; patch out float total[3];
        void main() {
            own[gl_InvocationID].turn[i][1][i] = normal[gl_InvocationID].x;
            own[gl_InvocationID].wide.zx = dvec2(i);
            barrier();
            total[i] = own[i].turn[1][i].y + float(own[0].wide[i]);
            gl_TessLevelOuter[i] = gl_TessLevelInner[0];
        }";
    let evaluation =
        "#version 400\nlayout(triangles) in; patch in float total[3]; void main() { gl_Position.x = total[2]; }";
    let program = build(&[(Vertex, VERTEX), (TessControl, control), (TessEvaluation, evaluation)]);
    assert_eq!(program.reflection().patch_vertices, Some(4));
    let module = &emit(&program, Variant::default())[1];
    // One input; two halves of `wide` and four columns; three elements of `total`, which are `Patch` like the levels.
    assert_eq!(decorations(module, Decoration::Location).len(), 1 + 6 + 3);
    assert_eq!(decorations(module, Decoration::Patch).len(), 3 + 2);
    assert_eq!(instructions(module, Op::ControlBarrier).len(), 1);
}

#[test]
fn ill_formed_stages_are_refused() {
    for (stage, body, expected) in [
        (TessControl, "out float f;", "must be an array"),
        (TessControl, "in float f[3];", "gl_MaxPatchVertices"),
        (TessControl, "out float f[2]; layout(vertices = 3) out;", "does not fit `f`"),
        (TessControl, "layout(vertices = 33) out;", "GL_MAX_PATCH_VERTICES"),
        (TessControl, "void main() { gl_out[0].gl_PointSize = 1.0; }", "gl_InvocationID"),
        (TessControl, "void f() { barrier(); }", "must be in `main`"),
        (TessControl, "void main() { if (gl_InvocationID > 0) barrier(); }", "outside flow control"),
        (TessControl, "patch in float f;", "`patch` is only for"),
        (TessEvaluation, "layout(quads, isolines) in;", "two primitives"),
        (TessEvaluation, "layout(cw) in; layout(ccw) in;", "winding differs"),
        (TessEvaluation, "layout(quads) out;", "do not fit"),
    ] {
        assert_compile_error(stage, &v460(body), expected);
    }
    let control = v460("layout(vertices = 1) out; void main() {}");
    assert_link_error(&[(Vertex, VERTEX), (TessControl, &control)], "needs a tessellation evaluation shader");
    assert_link_error(&[(Vertex, VERTEX), (TessEvaluation, &v460("void main() {}"))], "needs a primitive mode");
    assert_compile_error(TessControl, "#version 310 es\nvoid main() {}", "does not have tessellation control shaders");
}

#[test]
fn all_five_stages_link_in_es() {
    for head in [
        "#version 320 es",
        "#version 310 es\n#extension GL_EXT_tessellation_shader : require\n#extension GL_OES_geometry_shader : require",
    ] {
        let sources = [
            (Vertex, "out V { float f; } v; void main() { v.f = 1.0; }"),
            (TessControl, "layout(vertices = 3) out; in V { float f; } v[]; out float g[]; void main() { g[gl_InvocationID] = v[0].f; }"),
            (TessEvaluation, "layout(triangles) in; in float g[]; out float h; void main() { h = g[2]; }"),
            (Geometry, "layout(triangles, invocations = 2) in; layout(points, max_vertices = 1) out; in float h[]; void main() { gl_Layer = int(h[0]); EmitVertex(); }"),
            (Fragment, "out mediump vec4 o; void main() { o = vec4(gl_Layer + gl_PrimitiveID); }"),
        ]
        .map(|(stage, body)| (stage, format!("{head}\n{body}")));
        let sources = sources.each_ref().map(|(stage, text)| (*stage, text.as_str()));
        assert_eq!(
            build_with(&sources, &Options::new(Api::Es), &LinkOptions::default()).reflection().stages.iter().count(),
            5
        );
    }
}
