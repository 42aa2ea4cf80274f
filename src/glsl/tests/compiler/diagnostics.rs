//! What strict mode refuses, and where it says the fault is.

use crate::harness::*;
use tuff_glsl::*;

#[test]
fn a_message_gives_the_string_the_line_and_the_column() {
    let log = |source: &str| compile(Fragment, source.as_bytes(), &strict()).err().unwrap().to_string();
    assert_eq!(log("void main() {\n  /* two\n  lines */ oops = 1;\n}"), "0:3(12): error: `oops` is not declared\n");
    assert!(log("#define A \\\r\n 1\r\nint x = ;").starts_with("0:3(9): error: syntax error"));
    assert!(log("#version 330\n#line 70 2\nint x = y;").starts_with("2:70(9): "));
    assert!(log("#version 120\n#line 70\nint x = y;").starts_with("0:71(9): "));
    assert!(log("#define BAD y\n\nint x = BAD;").starts_with("0:3(9): "));
}

#[test]
fn ill_formed_statements_are_refused() {
    for (body, expected) in [
        ("int i = 1.0;", "cannot initialise a `int` with a `float`"),
        ("vec2 a; vec3 b; a + b;", "does not apply to a `vec2` and a `vec3`"),
        ("mat2x3 m; m * m;", "does not apply"),
        ("1 = 2;", "not something that can be assigned to"),
        ("const int c = 1; c++;", "not something that can be assigned to"),
        ("vec2 v; v.xx = v;", "repeats a component"),
        ("vec2 v; v.z;", "not a swizzle"),
        ("vec4 v; v.xg;", "not a swizzle"),
        ("float a[2]; a[2];", "outside a `float[2]`"),
        ("float a[0];", "above 0"),
        ("int n = 2; float a[n];", "constant integer"),
        ("if (1) {}", "must be a `bool`"),
        ("break;", "not in a loop"),
        ("switch (1) { case 1: continue; }", "not in a loop"),
        ("switch (1) { case 1: case 1: break; }", "repeated"),
        ("return 1;", "returns a `void`"),
        ("vec3(1, 2);", "too few components"),
        ("vec2(1, 2, 3);", "too many arguments"),
        ("sin(true);", "no overload of `sin` takes (bool)"),
        ("nothing();", "no function is named `nothing`"),
        ("int i; float i;", "already declared"),
        ("{ int i; } i = 1;", "not declared"),
        ("discard;", "only a fragment shader"),
        ("dFdx(1.0);", "no function is named"),
        ("gl_VertexID = 1;", "read-only"),
        ("int class;", "reserved word"),
        ("uniform int u;", "only for globals"),
        ("modf(1.0, 2.0);", "not something that can be assigned to"),
        ("09;", "not a number"),
    ] {
        assert_compile_error(Vertex, &format!("#version 330\nvoid main() {{ {body} }}"), expected);
    }
}

#[test]
fn ill_formed_declarations_are_refused() {
    for (stage, declarations, expected) in [
        (Vertex, "in bool b;", "attribute `b` cannot be"),
        (Vertex, "flat in float f;", "not interpolated"),
        (Vertex, "sampler2D s;", "must be a uniform"),
        (Vertex, "in float f = 1.0;", "cannot have an initialiser"),
        (Vertex, "const int c;", "needs an initialiser"),
        (Vertex, "void f() {} void f() {}", "already defined"),
        (Vertex, "void f(); int f();", "differs from its earlier declaration"),
        (Vertex, "int main() { return 0; }", "`main` takes no parameters"),
        (Vertex, "void f(out sampler2D s);", "cannot be `out`"),
        (Vertex, "struct S { int a, a; };", "two members"),
        (Vertex, "uniform B { sampler2D s; };", "cannot be in a block"),
        (Vertex, "uniform B { int a; }; float B;", "already declared"),
        (Vertex, "float a[]; float f() { return a[3]; } float a[2];", "indexed past"),
        (Vertex, "out float gl_ClipDistance[9];", "at most 8"),
        (Vertex, "void f(int a, float b); void f(float a, int b); void g() { f(1, 1); }", "ambiguous"),
        (Fragment, "out mat2 m;", "fragment output `m` cannot be"),
        (Fragment, "layout(location = 0, index = 2) out vec4 c;", "`index` is 0 or 1"),
        (Fragment, "layout(wrong) out vec4 c;", "not a layout qualifier"),
        (Geometry, "in float f;", "must be an array"),
        (Geometry, "layout(lines) in; in float f[3];", "number of vertices"),
        (Geometry, "layout(lines) in; layout(points) in;", "differs from an earlier"),
        (Geometry, "layout(max_vertices = 9999) out;", "GL_MAX_GEOMETRY_OUTPUT_VERTICES"),
    ] {
        assert_compile_error(stage, &format!("#version 330\n{declarations}"), expected);
    }
}

#[test]
fn a_feature_needs_its_version_or_its_extension() {
    for (before, after, code) in [
        ("110", "120", "float f = 1;"),
        ("110", "120", "float a[2] = float[2](1.0, 2.0);"),
        ("120", "130", "int i = 5 % 2;"),
        ("120", "120\n#extension GL_EXT_gpu_shader4 : enable", "unsigned int u = 1u << 2;"),
        ("130", "140", "uniform B { int a; };"),
        ("130", "140", "mat2 m = inverse(mat2(2));"),
        ("140", "150", "out B { float a; };"),
        ("150", "330", "layout(location = 1) in vec4 a;"),
        ("330", "330 compatibility", "vec4 f() { return gl_Vertex; }"),
        ("330", "330\n#extension GL_ARB_shading_language_420pack : enable", "vec2 v = { 1, 2 };"),
        ("100", "300 es", "uint u;"),
        ("300 es", "100", "attribute vec4 a;"),
        ("300 es", "310 es", "float a[2][3];"),
    ] {
        let compiled = |version| compile(Vertex, format!("#version {version}\n{code}").as_bytes(), &strict());
        assert!(compiled(before).is_err(), "{before} took {code}");
        compiled(after).unwrap_or_else(|log| panic!("{after} refused {code}: {log}"));
    }
}

#[test]
fn glsl_es_has_rules_of_its_own() {
    for (stage, source, expected) in [
        (Fragment, "100\nfloat f;", "no precision is set for `float`"),
        (Vertex, "300 es\nuniform sampler3D s;", "no precision is set for `sampler3D`"),
        (Vertex, "300 es\nfloat f = 1;", "cannot initialise"),
        (Vertex, "300 es\nuniform float u = 1.0;", "uniform initialisers"),
        (Vertex, "300 es\nuniform float u; float g = u;", "not constant"),
        (Vertex, "300 es\nfloat sin(int i) { return 0.0; }", "cannot redefine"),
        (Vertex, "300 es\nfloat a[];", "needs a size"),
        (Compute, "310 es\nlayout(rgba8) uniform highp image2D i;", "`readonly` or `writeonly`"),
        (Compute, "310 es\nreadonly buffer B { int a; }; void f() { a = 1; }", "read-only"),
        (Compute, "310 es\nvoid f() { int i; atomicAdd(i, 1); }", "buffer or shared"),
    ] {
        assert_compile_error(stage, &format!("#version {source}"), expected);
    }
}

#[test]
fn a_context_takes_only_its_own_languages() {
    assert_refused(compile(Vertex, b"#version 330", &Options::new(Api::Es)), "not supported by this context", "330");
    assert_refused(compile(Vertex, b"#version 330 compatibility", &Options::new(Api::Core)), "profile", "core");
    assert_eq!(compile(Vertex, b"", &Options::new(Api::Es)).unwrap().version(), Version { number: 100, es: true });
}
