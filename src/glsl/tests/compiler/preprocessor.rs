use crate::harness::*;
use tuff_glsl::*;

/// The value of an integer expression that follows some directives.
#[track_caller]
fn value(directives: &str, expression: &str) -> i32 {
    let source =
        format!("#version 330\n{directives}\nuniform int v = {expression}; out int o; void main() {{ o = v; }}");
    let program = build(&[(Fragment, &source)]);
    image_word(&program, loose(&program, "v").offset) as i32
}

#[test]
fn macros_expand_their_arguments_first_and_never_themselves() {
    assert_eq!(value("#define TWICE(x) ((x) * 2)", "TWICE(TWICE(1 + 2))"), 12);
    assert_eq!(value("const int N = 3;\n#define N (N + 1)", "N"), 4);
    assert_eq!(value("#define F(x) x + 1\n#define G F", "G\n(4)"), 5);
    assert_eq!(value("const int F = 9;\n#define F(x) x", "F + F(1)"), 10);
    assert_eq!(value("#define FIRST(a, b) a\n#define NONE() 7", "FIRST(max(1, 2), 3) + NONE()"), 9);
}

#[test]
fn pasting_joins_tokens_and_skips_empty_arguments() {
    assert_eq!(value("#define JOIN(a, b) a ## b\n#define X1 5", "JOIN(X, 1) + JOIN(1, 0) + JOIN(, 2) + JOIN(3, )"), 20);
    assert_compile_error(Vertex, "#define J(a, b) a ## b\nJ(+, /)", "not one token");
}

#[test]
fn conditions_take_one_branch_and_ignore_the_text_of_the_others() {
    let groups = "#if 0\n ' \" $ \n#if 1\n#error no\n#endif\n#elif defined(A) || !defined B && 1 << 2 == 4\n#define V 1\n\
                  #elif 1 / 0\n#else\n#define V 2\n#endif";
    assert_eq!(value(groups, "V"), 1);
    assert_eq!(value("#if 0\n/*\n#endif\n*/\n#else\n#define V 3\n#endif", "V"), 3);
    assert_eq!(value("#if 0 && 1 / 0\n#else\n#define V 4\n#endif", "V"), 4);
}

#[test]
fn predefined_macros_describe_the_shader() {
    assert_eq!(value("", "__VERSION__ + GL_core_profile + GL_ARB_texture_gather"), 332);
    assert_eq!(value("#line 40 7", "__LINE__ * 10 + __FILE__"), 407);
}

#[test]
fn malformed_directives_are_errors() {
    for (source, expected) in [
        ("#if 1\n", "has no `#endif`"),
        ("#endif\n", "has no `#if`"),
        ("#if 1\n#else\n#else\n#endif", "after `#else`"),
        ("#if 1 / 0\n#endif", "division by zero"),
        ("#error out of luck", "#error out of luck"),
        ("#include <a>", "not a directive"),
        ("#define F(a) a\nF(1, 2)", "takes 1 arguments, not 2"),
        ("#define F(a, a) a", "two parameters"),
        ("#undef __LINE__", "reserved"),
        ("float x;\n#version 120", "before everything else"),
        ("#version 135", "not supported"),
        ("#version 470", "the highest is GLSL 4.60"),
        ("#extension GL_NO_such : require", "not supported"),
        ("#version 100\n#if UNKNOWN\n#endif", "not a macro"),
        ("/* open", "never closed"),
    ] {
        assert_compile_error(Vertex, source, expected);
    }
}

#[test]
fn an_unknown_extension_that_is_only_enabled_gets_a_warning() {
    let shader = compile(Vertex, b"#extension GL_NO_such : enable\n", &strict()).unwrap();
    assert_eq!(shader.log().as_str(), "0:1(1): warning: the extension `GL_NO_such` is not supported\n");
}

#[test]
fn an_extension_that_the_context_lacks_is_neither_defined_nor_enabled() {
    let options = Options { extensions: Extensions::all().without(Extension::ArbTextureGather), ..strict() };
    let source = "#version 330\n#ifdef GL_ARB_texture_gather\n#error defined\n#endif\n#extension GL_ARB_texture_gather : require";
    assert_refused(compile(Vertex, source.as_bytes(), &options), "is not supported", source);
}

#[test]
fn untidy_source_compiles_like_the_clean_one() {
    let clean = "#version 120\n#define HALF 0.5\n// a comment\nvoid main() {\n    gl_FragColor = vec4(HALF);\n}\n";
    let words = |source: &[u8]| {
        let shader = compile(Fragment, source, &strict()).unwrap();
        emit(&link(&[&shader], &LinkOptions::default()).unwrap(), Variant::default())
    };
    let (head, tail) = clean.split_at(clean.find("void").unwrap());
    for untidy in [
        clean.replace('\n', "\r\n").into_bytes(),
        clean.replace('\n', "\r").into_bytes(),
        format!("\u{feff}{clean}").into_bytes(),
        format!("\u{feff}{head}\u{feff}{tail}").into_bytes(),
        clean.replace("a comment", "影 é /* ").into_bytes(),
        [head.as_bytes(), b"/* \xe9\xff */", tail.as_bytes()].concat(),
        clean.trim_end().into(),
        format!("{clean}#define LAST").into_bytes(),
        clean.replace("HALF 0.5", "HA\\\r\nLF \\\n0.5").into_bytes(),
    ] {
        assert_eq!(words(&untidy), words(clean.as_bytes()), "{}", untidy.escape_ascii());
    }
}
