use crate::harness::*;
use spirv::{BuiltIn, Decoration, Op};
use tuff_glsl::*;

fn fixed_function() -> Program {
    let vertex = "void main() {
        gl_Position = ftransform(); gl_FrontColor = gl_Color; gl_BackColor = -gl_Color; gl_TexCoord[1] = gl_MultiTexCoord0;
    }";
    build(&[(Vertex, vertex), (Fragment, "void main() { gl_FragColor = gl_Color * gl_TexCoord[1]; }")])
}

fn core(vertex: &str) -> Program {
    let fragment = "#version 330\nlayout(location = 0) out vec4 a; layout(location = 2) out ivec2 b;\n\
                    void main() { a = vec4(1); b = ivec2(2); }";
    let sources = [(Vertex, &*format!("#version 330\n{vertex}")), (Fragment, fragment)];
    build_with(&sources, &Options::new(Api::Core), &LinkOptions::default())
}

#[test]
fn every_field_changes_the_code_and_none_changes_the_bindings() {
    let (program, base) = (fixed_function(), Variant::default());
    let variants = [
        base,
        Variant { points: Points::Fixed, ..base },
        Variant { coord_replace: 2, ..base },
        Variant { coord_replace: 2, point_origin_lower_left: true, ..base },
        Variant { depth_zero_to_one: true, ..base },
        Variant { flip_y: true, ..base },
        Variant { clip_distances: 0b101, ..base },
        Variant { color_attachments: 0, ..base },
        Variant { alpha_test: AlphaTest::Never, ..base },
        Variant { alpha_test: AlphaTest::Greater, ..base },
        Variant { flat_colors: true, ..base },
        Variant { two_sided_colors: true, ..base },
        Variant { clamp_vertex_colors: true, ..base },
        Variant { clamp_fragment_colors: true, ..base },
        Variant { signed_attributes: 1, ..base },
        Variant { unsigned_attributes: 1, ..base },
    ];
    let mut seen = Vec::new();
    for variant in variants {
        let modules = emit(&program, variant);
        assert!(!seen.contains(&modules), "{variant:?} changed nothing");
        assert!(modules.iter().flat_map(|module| decorations(module, Decoration::Binding)).all(|binding| binding == 0));
        seen.push(modules);
    }
}

#[test]
fn state_that_a_program_cannot_see_is_not_relevant() {
    let program = core("in ivec4 a; void main() { gl_Position = vec4(a); }");
    let busy = Variant {
        coord_replace: 0xff,
        point_origin_lower_left: true,
        clip_distances: 0xff,
        color_attachments: 0xfb,
        dual_source: true,
        alpha_test: AlphaTest::Less,
        flat_colors: true,
        two_sided_colors: true,
        clamp_vertex_colors: true,
        feedback: true,
        signed_attributes: !0,
        subtract_base_instance: true,
        ..Variant::default()
    };
    assert_eq!(program.relevant(&busy), Variant::default());
}

#[test]
fn colours_go_only_to_attachments_that_exist() {
    let locations = |program: &Program, color_attachments| {
        let modules = emit(program, Variant { color_attachments, ..Variant::default() });
        decorations(modules.last().unwrap(), Decoration::Location)
    };
    assert_eq!(locations(&core("void main() {}"), 0b110), [2]);
    assert_eq!(locations(&build(&[(Fragment, "void main() { gl_FragColor = vec4(1); }")]), 0b1010), [1, 3]);
    assert_eq!(locations(&build(&[(Fragment, "void main() { gl_FragData[1] = vec4(1); }")]), 0b111), [1]);
}

#[test]
fn points_get_a_size_and_other_primitives_do_not() {
    let program = core("void main() { gl_PointSize = 3.0; }");
    let vertex = |points| emit(&program, Variant { points, ..Variant::default() }).remove(0);
    let reads_state = |module: &Module| {
        instructions(module, Op::Variable).iter().any(|it| it[2] == spirv::StorageClass::PushConstant as u32)
    };
    assert!(!has_builtin(&vertex(Points::NotDrawn), BuiltIn::PointSize));
    assert!(has_builtin(&vertex(Points::Fixed), BuiltIn::PointSize) && reads_state(&vertex(Points::Fixed)));
    assert!(has_builtin(&vertex(Points::Program), BuiltIn::PointSize) && !reads_state(&vertex(Points::Program)));
}

#[test]
fn disabled_clip_distances_are_not_written() {
    let program = core("void main() { gl_ClipDistance[0] = 1.0; gl_ClipDistance[2] = -1.0; }");
    assert_eq!(program.reflection().usage.clip_distances, 3);
    let clips = |clip_distances| {
        has_builtin(&emit(&program, Variant { clip_distances, ..Variant::default() })[0], BuiltIn::ClipDistance)
    };
    assert_eq!([0, 0b100, 0b1000].map(clips), [false, true, false]);
}

#[test]
fn user_planes_are_in_the_space_of_the_vertex_that_the_shader_gives() {
    let has = |program: &Program, state| program.reflection().state.iter().any(|it| it.state == state);
    assert!(has(&fixed_function(), State::ProjectedClipPlane(7)));
    assert!(has(&build(&[(Vertex, "#version 130\nvoid main() { gl_Position = gl_Vertex; }")]), State::ClipPlane(0)));
    let program = build(&[(Vertex, "void main() { gl_Position = gl_ClipVertex = gl_Vertex; }")]);
    assert!(has(&program, State::ClipPlane(7)) && !has(&program, State::ProjectedClipPlane(0)));
    assert_eq!(
        instructions(&emit(&program, Variant { clip_distances: 0b1001, ..Variant::default() })[0], Op::Dot).len(),
        2
    );
}

#[test]
fn each_shadow_sampler_follows_its_own_depth_texture_mode() {
    let source = "uniform sampler2D plain; uniform sampler2DShadow depth;
                  void main() { gl_FragColor = texture2D(plain, vec2(0)) * shadow2D(depth, vec3(0)); }";
    let program = build(&[(Fragment, source)]);
    let with = |slot, mode| Variant { shadow_modes: ShadowModes::default().with(slot, mode), ..Variant::default() };
    assert_eq!(program.relevant(&with(0, ShadowMode::Alpha)), Variant::default());
    let compared_lanes = |mode| {
        let module = emit(&program, with(1, mode)).remove(0);
        let comparison = instructions(&module, Op::ImageSampleDrefImplicitLod)[0][1];
        instructions(&module, Op::CompositeConstruct)[0][2..].iter().map(|&id| id == comparison).collect::<Vec<_>>()
    };
    assert_eq!(compared_lanes(ShadowMode::Luminance), [true, true, true, false]);
    assert_eq!(compared_lanes(ShadowMode::Alpha), [false, false, false, true]);
}

#[test]
fn the_base_instance_is_subtracted_on_request_and_the_position_is_invariant() {
    let program = core("void main() { gl_Position = vec4(gl_InstanceID); }");
    let vertex =
        |subtract_base_instance| emit(&program, Variant { subtract_base_instance, ..Variant::default() }).remove(0);
    assert_eq!([false, true].map(|subtract| instructions(&vertex(subtract), Op::ISub).len()), [0, 1]);
    assert_eq!(decorations(&vertex(false), Decoration::Invariant).len(), 1);
}

#[test]
fn clip_distances_can_be_varyings_even_with_no_fragment_shader() {
    let vertex = "#version 330\nvoid main() { gl_ClipDistance[0] = 1.0; }";
    let modules =
        emit(&build(&[(Vertex, vertex)]), Variant { clip_distances: 1, clip_by_discard: true, ..Variant::default() });
    assert!(!has_builtin(&modules[0], BuiltIn::ClipDistance));
    assert_eq!((modules[1].stage, instructions(&modules[1], Op::Kill).len()), (Fragment, 1));
}

#[test]
fn varyings_have_one_precision_whatever_the_stages_declare() {
    let program = build(&[
        (Vertex, "#version 300 es\nout highp vec4 v; void main() { v = vec4(1); }"),
        (Fragment, "#version 300 es\nin lowp vec4 v; out mediump vec4 c; void main() { c = v; }"),
    ]);
    for module in emit(&program, Variant::default()) {
        assert!(instructions(&module, Op::Decorate).iter().all(|it| it[1] != Decoration::RelaxedPrecision as u32));
    }
}

#[test]
fn only_the_workaround_guards_against_the_linear_rasteriser() {
    let program = build(&[(Fragment, "uniform vec4 color; void main() { gl_FragColor = color; }")]);
    let guards = |guard_linear_rasteriser| {
        instructions(&emit(&program, Variant { guard_linear_rasteriser, ..Variant::default() })[0], Op::ExtInst).len()
    };
    assert_eq!([false, true].map(guards), [0, 1]);
}
