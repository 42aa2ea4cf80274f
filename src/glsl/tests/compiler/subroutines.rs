//! Subroutines.

use crate::harness::*;
use spirv::Op;
use tuff_glsl::*;

const TYPES: &str = "subroutine float Shade(inout int n); subroutine void Other();
    subroutine(Shade) float dark(inout int n) { return 0.0; }
    layout(index = 0) subroutine(Shade) float light(inout int n) { return float(n++); }
    subroutine(Other) void rest() {}";

#[test]
fn indices_and_locations_fill_the_gaps_between_the_chosen_ones() {
    let source = v460(&format!(
        "{TYPES} subroutine uniform Shade pair[2]; layout(location = 1) subroutine uniform Other other;
         void main() {{ int n = pair.length(); gl_Position.x = pair[gl_VertexID](n); other(); }}"
    ));
    let program = build(&[(Vertex, &source)]);
    let reflection = program.reflection();
    let names: Vec<_> = reflection.subroutines.iter().map(|it| (it.index, it.name.as_str())).collect();
    assert_eq!(names, [(0, "light"), (1, "dark"), (2, "rest")]);
    let uniforms: Vec<_> =
        reflection.subroutine_uniforms.iter().map(|it| (it.name.as_str(), it.location, &it.compatible[..])).collect();
    assert_eq!(uniforms, [("other", 1, &[2][..]), ("pair[0]", 2, &[0, 1])]);
    assert!(reflection.uniforms.is_empty());
    assert_eq!(instructions(&emit(&program, Variant::default())[0], Op::Switch).len(), 2);
}

#[test]
fn each_stage_has_its_own_uniforms() {
    let source = v460(&format!("{TYPES} subroutine uniform Other other; void main() {{ other(); }}"));
    let program = build(&[(Vertex, &source), (Fragment, &source)]);
    let [first, second] = &program.reflection().subroutine_uniforms[..] else { panic!("one for each stage") };
    assert_eq!((first.location, second.location), (0, 0));
    assert_ne!(first.placement.offset, second.placement.offset);
}

#[test]
fn misuse_is_refused() {
    for (body, expected) in [
        ("subroutine(Shade) float f(int n) { return 1.0; }", "does not have the signature"),
        ("subroutine(Missing) void f() {}", "not a subroutine type"),
        ("subroutine uniform Other o; void main() { o(1); }", "do not fit"),
        ("subroutine uniform Other o; void main() { o = o; }", "syntax error"),
        ("subroutine void Body() {}", "both a body and a list"),
    ] {
        assert_compile_error(Vertex, &v460(&format!("{TYPES} {body}")), expected);
    }
    for (body, expected) in [
        ("subroutine void Empty(); subroutine uniform Empty e; void main() { e(); }", "no subroutine of the type"),
        ("subroutine uniform Other o; subroutine(Other) void again() { o(); } void main() { o(); }", "recursive"),
        ("layout(index = 0) subroutine(Other) void clash() {} void main() {}", "is taken"),
    ] {
        assert_link_error(&[(Vertex, &v460(&format!("{TYPES} {body}")))], expected);
    }
}
