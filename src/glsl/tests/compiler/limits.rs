//! Hostile and huge input, on a stack as small as some callers have.

use crate::harness::*;
use tuff_glsl::*;

/// Compiles, links, emits and drops on a thread with 256 KiB of stack.
fn on_small_stack(source: String) -> Result<(), Log> {
    let work = move || try_build(&[(Fragment, &source)], &lenient(), &LinkOptions::default()).map(drop);
    std::thread::Builder::new().stack_size(256 << 10).spawn(work).unwrap().join().unwrap()
}

/// Shaders that each nest one construct.
fn nestings(depth: usize) -> Vec<String> {
    let nest = |open: &str, inner: &str, close: &str| format!("{}{inner}{}", open.repeat(depth), close.repeat(depth));
    let shader = |head: &str, body: String| {
        format!("#version 330\nuniform float u; uniform int a[2]; out float o;\n{head}\nvoid main() {{ {body} }}")
    };
    let value = |head, value: String| shader(head, format!("o = {value};"));
    vec![
        value("", nest("(", "u", ")")),
        value("", nest("- ", "u", "")),
        value("", nest("", "u", " + u")),
        value("", nest("sin(", "u", ")")),
        value("", nest("float(", "u", ")")),
        value("", nest("a[", "0", "]")),
        value("", nest("u > 0.0 ? 1.0 : ", "u", "")),
        value("", nest("o = ", "u", "")),
        value("float f(float x) { return x; }", nest("f(", "u", ")")),
        value("uniform sampler1D s;", nest("texture(s, ", "u", ").x")),
        value("#define F(x) x", nest("F(", "u", ")")),
        shader(&format!("#if {}\n#endif", nest("(", "1", ")")), String::new()),
        shader("", nest("{", "o = u;", "}")),
        shader("", nest("if (u > 0.0) o = 1.0; else ", "o = u;", "")),
        shader("", nest("for (int i = 0; i < 2; i++) ", "o += u;", "")),
    ]
}

#[test]
fn nesting_within_the_limit_needs_no_large_stack() {
    for source in [6, 9, 17, 18, 19, 100].into_iter().flat_map(nestings) {
        on_small_stack(source.clone()).unwrap_or_else(|log| panic!("{log}in {source}"));
    }
    let long_sum = nestings(2000).remove(2);
    on_small_stack(long_sum).unwrap();
}

#[test]
fn nesting_past_the_limit_is_refused() {
    for source in nestings(5000) {
        assert_refused(on_small_stack(source.clone()), "the limit of", &source[..120]);
    }
}

#[test]
fn a_long_chain_of_calls_needs_no_large_stack() {
    let functions: String = (1..3000).map(|n| format!("float f{n}() {{ return f{}(); }}\n", n - 1)).collect();
    on_small_stack(format!("float f0() {{ return 1.0; }}\n{functions}void main() {{ gl_FragColor = vec4(f2999()); }}"))
        .unwrap();
}

#[test]
fn exponential_growth_is_refused() {
    let doubling =
        |first: &str, next: fn(u32, u32) -> String| (1..40).fold(first.to_owned(), |text, n| text + &next(n, n - 1));
    let macros = doubling("#define M0 ;\n", |n, m| format!("#define M{n} M{m} M{m}\n")) + "M39";
    assert_refused(on_small_stack(macros), "macros expand to more than", "macros");
    let structs = doubling("struct S0 { int a; };\n", |n, m| format!("struct S{n} {{ S{m} a, b; }};\n"));
    assert_refused(on_small_stack(structs), "larger than the limit", "structs");
    let choices = format!("{}0.0{}", "texture(c ? a : b, ".repeat(40), ").x".repeat(40));
    let choices = format!("uniform sampler1D a, b; uniform bool c; float f() {{ return {choices}; }}");
    assert_refused(on_small_stack(choices), "larger than the limit", "choices");
    let calls =
        doubling("void f0() {}\n", |n, m| format!("void f{n}() {{ f{m}(); f{m}(); }}\n")) + "void main() { f39(); }";
    assert_refused(on_small_stack(calls), "with its calls inlined", "calls");
    let comparisons = format!("float a[1000000]; void main() {{ {} }}", "a == a;".repeat(100));
    assert_refused(on_small_stack(comparisons), "larger than the limit", "comparisons");
    assert_refused(on_small_stack("float a[2000000000];".into()), "larger than the limit", "array");
}

#[test]
fn damaged_source_gets_a_message_or_a_valid_module() {
    let source = "#version 330\n#define F(a, b) a ## b\nstruct S { vec2 v[2]; sampler2D t; }; uniform S s[2]; \
                  layout(std140) uniform B { mat2 m; } b; out vec4 o;\nvec4 f(S x, inout int i) { switch (i) { case 1: i++; } \
                  return texture(x.t, x.v[i] * b.m); }\nvoid main() { for (int i = 0; i < 2; i++) o.F(x, y) += f(s[i], i).yx; }";
    let mut accepted = 0;
    for (start, len) in (0..source.len()).flat_map(|start| [1, 3, source.len()].map(|len| (start, len))) {
        let damaged = [&source[..start], &source[(start + len).min(source.len())..]].concat();
        // Taking out a space often changes nothing, and validating each such module would only take time.
        if damaged.split_whitespace().collect::<String>() == source.split_whitespace().collect::<String>() {
            continue;
        }
        match try_build(&[(Fragment, &damaged)], &lenient(), &LinkOptions::default()) {
            Ok(_) => accepted += 1,
            Err(log) => assert!(log.as_str().contains("error: "), "{log}"),
        }
    }
    assert!(accepted > 0);
}
