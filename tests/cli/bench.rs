//! Tests of `tuff bench`. They check pictures, names and verdicts, and never how long anything takes.

use std::path::Path;

use serde_json::{Value, json};

use super::tuff;
use crate::harness::*;

const SCENES: [&str; 10] =
    ["chunks", "blocks", "regions", "entities", "legacy", "shaders", "mobs", "flight", "states", "pack"];
const BRIEF: &str = "--rounds 1 --frames 1 --sections 40";
const MESA: &str = "--on mesa library=libEGL.so.1 LIBGL_ALWAYS_SOFTWARE=1 GALLIUM_DRIVER=llvmpipe renderer=LLVMpipe";

/// What the benchmark saved when its results had no version.
const VERSION_1: &str = r#"{
  "calls.blend.ns": 61.25,
  "compiler.new.drawn.ms": 900000000.0,
  "compiler.new.linked.ms": 0.000001,
  "pacing.1_credits.median.ms": 1.5
}
"#;

fn read(path: &Path) -> Value {
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

/// Runs `tuff bench` under the validation layer, where the lane has it, and returns the results that it saves.
fn measure(arguments: &str, prepare: fn(Child) -> Child) -> (Value, String) {
    let file = tempfile::NamedTempFile::new().unwrap();
    let child =
        Child::of(built("tuff")).env("LD_PRELOAD", "").args(&["bench", "--json", file.path().to_str().unwrap()]);
    let outcome = prepare(child).args(&Vec::from_iter(arguments.split(' '))).output().assert_passed();
    (read(file.path()), outcome.output)
}

fn figure_names(results: &Value, library: &str) -> Vec<String> {
    let figures = results["libraries"][library]["figures"].as_object().unwrap();
    assert!(figures.values().all(|figure| figure.as_f64() >= Some(0.0)), "{results:#}");
    figures.keys().cloned().collect()
}

#[track_caller]
fn check(folder: &Path, arguments: &str, status: i32, message: &str) -> String {
    let (found, output) = tuff(folder, &Vec::from_iter(["bench"].into_iter().chain(arguments.split(' '))));
    assert!(found == status && output.contains(message) && !output.contains("panicked"), "{arguments}: {output}");
    output
}

#[test]
fn the_ten_scenes_give_the_pictures_that_mesa_gives() {
    let (results, output) = measure(&format!("{BRIEF} --on tuff renderer=tuff {MESA}"), |child| child);
    for scene in SCENES {
        let difference = results["libraries"]["mesa"]["picture_differences"][scene].as_f64();
        assert!(difference.is_some_and(|share| share <= 0.0005), "{scene}: {results:#}");
        let expected =
            ["frame_ms", "p99_ms", "caller_ms", "cpu_ms", "rss_mb"].map(|figure| format!("{scene}.{figure}"));
        assert!(expected.iter().all(|name| figure_names(&results, "tuff").contains(name)), "{results:#}");
    }
    assert!(output.contains("[20/20] pack on mesa"), "{output}");
}

#[test]
fn libraries_take_turns_and_each_has_its_own_environment() {
    let folder = tempfile::tempdir().unwrap();
    let arguments = "chunks legacy --rounds 2 --frames 1 --sections 40 --pictures shots --json out.json \
        --on a TUFF_STATS=a.json --on b api=es TUFF_DEVICE_PROFILE=mali";
    let output = check(folder.path(), arguments, 0, "skipped: needs desktop OpenGL");
    let steps = output.lines().filter_map(|line| Some(line.split_once("] chunks on ")?.1));
    assert!(steps.eq(["a, round 1 of 2", "b, round 1 of 2", "a, round 2 of 2", "b, round 2 of 2"]), "{output}");
    // The counters are of the last process that had the variable, which drew `legacy` for 11 frames.
    assert!(read(&folder.path().join("a.json"))["draws"].as_u64() >= Some(11 * 40));
    let results = read(&folder.path().join("out.json"));
    assert_eq!(results["libraries"]["b"]["skipped"], json!({"legacy": "needs desktop OpenGL"}));
    assert_eq!(results["libraries"]["a"]["picture_differences"], json!({"chunks": 0.0, "legacy": 0.0}));
    assert!(std::fs::read(folder.path().join("shots/chunks-b.ppm")).unwrap().starts_with(b"P6\n854 480\n"));
}

#[test]
fn a_wrong_picture_a_crash_and_a_wrong_renderer_each_fail_the_run() {
    let folder = tempfile::tempdir().unwrap();
    // An EGL library that is Tuff, apart from one GL command that it replaces.
    let source = r#"#include <dlfcn.h>
        #include <stdlib.h>
        #include <string.h>
        static void ignore(void) {}
        void *eglGetProcAddress(const char *name) {
            void *(*next)(const char *) = dlsym(dlopen(getenv("REAL"), RTLD_NOW), "eglGetProcAddress");
            return strcmp(name, getenv("BROKEN")) ? next(name) : getenv("CRASH") ? (void *)abort : (void *)ignore;
        }"#;
    std::fs::write(folder.path().join("broken.c"), source).unwrap();
    let mut cc = std::process::Command::new("cc");
    cc.args(["-shared", "-fPIC", "broken.c", "-o", "broken.so", "-Wl,--no-as-needed"]).arg(built("libtuff.so"));
    assert!(cc.current_dir(&folder).status().unwrap().success());
    std::os::unix::fs::symlink(built("libtuff.so"), folder.path().join("real.so")).unwrap();
    for (settings, message) in [
        ("BROKEN=glUniform3fv", "broken's picture of chunks differs from the first"),
        ("BROKEN=glDrawElements", "chunks failed on broken: the last frame is blank"),
        ("BROKEN=glClear CRASH=1", "chunks failed on broken: the process ended with signal"),
        ("BROKEN=none renderer=zink", "not zink"),
    ] {
        let arguments = format!("chunks {BRIEF} --on tuff --on broken library=./broken.so REAL=./real.so {settings}");
        check(folder.path(), &arguments, 1, message);
    }
}

#[test]
fn the_calls_and_the_pacing_keep_the_names_of_version_1() {
    let (results, _) = measure("calls pacing --rounds 1", |child| child.with_x11().without_validation());
    let calls = "blend bufferdata matrix nothing program texture uniform uniformrange vertexarray vertexbuffer";
    let pacing = (1..=3).flat_map(|credits| ["median", "p99"].map(|it| format!("pacing.{credits}_credits.{it}.ms")));
    let expected = calls.split(' ').map(|call| format!("calls.{call}.ns")).chain(pacing);
    assert_eq!(figure_names(&results, "tuff"), Vec::from_iter(expected));
}

#[test]
fn results_of_version_1_open_even_with_a_byte_order_mark_and_crlf() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("old.json"), format!("\u{feff}{}", VERSION_1.replace('\n', "\r\n"))).unwrap();
    let arguments = "compiler --rounds 1 --compare old.json --threshold 10";
    let output = check(folder.path(), arguments, 1, "compiler.new.linked.ms on tuff grew by");
    assert!(output.contains("900000000.000") && output.matches("tuff: compiler.").count() == 1, "{output}");
}

#[test]
fn a_comparison_fails_only_past_a_threshold() {
    let folder = tempfile::tempdir().unwrap();
    let (mut results, _) = measure(&format!("chunks {BRIEF}"), |child| child);
    results["libraries"]["tuff"]["figures"]["chunks.p99_ms"] = 1e-9.into();
    for (saved_ms, options, status, message) in [
        (1e9, " --threshold 5%", 0, "chunks.frame_ms on tuff"),
        (1e-9, "", 0, "chunks.frame_ms on tuff"),
        (1e-9, " --threshold 5", 1, "past the threshold of 5%"),
        (1e-9, " --threshold 5 --on renamed", 1, "chunks.frame_ms on renamed grew"),
    ] {
        results["libraries"]["tuff"]["figures"]["chunks.frame_ms"] = saved_ms.into();
        std::fs::write(folder.path().join("saved.json"), results.to_string()).unwrap();
        check(folder.path(), &format!("chunks {BRIEF} --compare saved.json{options}"), status, message);
    }
    check(folder.path(), "chunks --compare saved.json", 1, "it needs --frames 1 --sections 40");
    check(folder.path(), &format!("blocks {BRIEF} --compare saved.json"), 1, "no figures of these workloads");
}

#[test]
fn bad_input_is_explained_before_anything_is_measured() {
    let folder = tempfile::tempdir().unwrap();
    let files =
        [("empty", ""), ("cut", &VERSION_1[..40]), ("bare", "{}"), ("list", "[1]"), ("new", r#"{"version":3}"#)];
    files.iter().for_each(|(name, text)| std::fs::write(folder.path().join(name), text).unwrap());
    for (arguments, status, message) in [
        ("chunk", 2, "a similar value exists: 'chunks'"),
        ("--frames 0", 2, "--frames"),
        ("--sections 99999999", 2, "from 1 to 1000000"),
        ("--threshold 5", 2, "--compare"),
        ("--compare bare --threshold NaN", 2, "give a percentage"),
        ("--on library=libEGL.so.1", 2, "starts with a name"),
        ("--on tuff chunks", 2, "workloads go before --on"),
        ("--on a api=metal", 2, "api is gl or es"),
        ("--on a --on a", 2, "two libraries are named a"),
        ("--on tuff --on peer library=/none/libEGL.so", 1, "peer: cannot load /none/libEGL.so"),
        ("--on peer library=libm.so.6", 1, "libm.so.6 is not an EGL library"),
        ("--json none/out.json", 1, "cannot write none/out.json"),
        ("--compare none", 1, "cannot read none"),
        ("--compare empty", 1, "cannot find JSON in empty"),
        ("--compare cut", 1, "cannot find JSON in cut"),
        ("--compare bare", 1, "it has no figures"),
        ("--compare list", 1, "cannot find benchmark results in list"),
        ("--compare new", 1, "needs a newer Tuff"),
    ] {
        assert!(!check(folder.path(), arguments, status, message).contains("round 1"), "{arguments}");
    }
}
