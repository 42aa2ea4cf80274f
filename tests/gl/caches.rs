//! Background compilation, the disk cache, and program binaries.

use std::path::{Path, PathBuf};

use crate::harness::*;

tests!(in_each_api:
    links_complete_without_being_waited_for,
    a_binary_draws_without_the_compiler,
    a_damaged_binary_fails_to_link,
    a_program_keeps_its_uniforms_through_switches_relinks_and_deletion,
);

const COMPLETION_STATUS: u32 = 0x91b1;
const COMPILER: [&str; 3] = ["shaders_compiled", "programs_linked", "variants_emitted"];

unsafe fn parameter(program: u32, name: u32) -> i32 {
    let mut value = -1;
    gl::GetProgramiv(program, name, &mut value);
    value
}

unsafe fn assert_draws(color: Color) {
    set_color(color);
    draw_cell(0, 0);
    assert_row(0, &[color]);
}

unsafe fn links_complete_without_being_waited_for() {
    let program = color_program();
    gl::UseProgram(0);
    gl::LinkProgram(program);
    while parameter(program, COMPLETION_STATUS) == 0 {
        std::thread::yield_now();
    }
    gl::UseProgram(program);
    assert_draws(GREEN);
}

/// Links a program, and waits until a worker has emitted `variants` of it.
unsafe fn link_and_wait(variants: u64, link: impl FnOnce() -> u32) {
    let expected = counter("variants_emitted") + variants;
    link();
    while counter("variants_emitted") < expected {
        std::thread::yield_now();
    }
}

#[test]
fn the_very_first_draw_finds_its_variant_emitted() {
    unsafe fn body() {
        link_and_wait(1, || color_program());
        assert_draws(GREEN);
        assert_eq!((counter("variants_emitted"), counter("variant_stalls")), (1, 0));
    }
    for api in [&[Api::Core], &[Api::Compatibility], &[Api::Es]] {
        Child::new().in_apis(api).run(body).assert_passed();
    }
}

#[test]
fn the_next_program_is_emitted_for_the_state_of_the_last_and_for_the_initial_state() {
    unsafe fn body() {
        let is_early = device_chooses("early_variants");
        Context::current(Api::Compatibility);
        gl::Enable(gl::ALPHA_TEST);
        gl::AlphaFunc(gl::GREATER, 0.5);
        gl::Recti(-1, -1, 1, 1);
        assert_row(0, &[WHITE]);
        link_and_wait(2 * u64::from(is_early), || color_program());
        assert_draws(GREEN);
        set_color(CLEAR);
        draw_cell(0, 0);
        assert_row(0, &[GREEN]);
        gl::Disable(gl::ALPHA_TEST);
        assert_draws(CLEAR);
        assert_eq!((counter("variants_emitted"), counter("variant_stalls")), (3, if is_early { 1 } else { 3 }));
    }
    for rows in ["", "early_variants"] {
        Child::new().env("TUFF_CACHE_DIR", "off").env("TUFF_DISABLE", rows).run(body).assert_passed();
    }
}

#[test]
fn a_program_that_an_earlier_run_only_linked_draws_without_the_compiler() {
    unsafe fn body() {
        Context::current(Api::Core);
        if std::env::var("CACHED").unwrap() == "true" {
            color_program();
            gl::Finish();
            assert_eq!(counter("pipelines_created"), 0);
            assert_draws(GREEN);
            assert_eq!(COMPILER.map(|name| counter(name)), [0; 3]);
        } else {
            link_and_wait(1, || color_program());
        }
    }
    let folder = tempfile::tempdir().unwrap();
    for is_cached in ["false", "true"] {
        Child::new().env("TUFF_CACHE_DIR", folder.path()).env("CACHED", is_cached).run(body).assert_passed();
    }
}

unsafe fn binary_of(program: u32) -> (u32, Vec<u8>) {
    let (mut format, mut bytes) = (0, vec![0u8; parameter(program, gl::PROGRAM_BINARY_LENGTH) as usize]);
    gl::GetProgramBinary(program, bytes.len() as i32, null_mut(), &mut format, bytes.as_mut_ptr().cast());
    assert_eq!(format, integer(gl::PROGRAM_BINARY_FORMATS) as u32);
    (format, bytes)
}

unsafe fn a_binary_draws_without_the_compiler() {
    let original = color_program();
    assert_draws(RED);
    let ((format, bytes), copy, before) =
        (binary_of(original), gl::CreateProgram(), COMPILER.map(|name| counter(name)));
    gl::DeleteProgram(original);
    gl::ProgramBinary(copy, format, pointer(&bytes[..]), bytes.len() as i32);
    gl::UseProgram(copy);
    assert_draws(GREEN);
    assert_eq!(COMPILER.map(|name| counter(name)), before);

    // Points need a variant that the binary does not have.
    gl::DrawArrays(gl::POINTS, 0, 1);
    assert_eq!(counter("variants_emitted"), before[2] + 1);
}

unsafe fn a_damaged_binary_fails_to_link() {
    let ((format, whole), copy) = (binary_of(color_program()), gl::CreateProgram());
    let mut flipped = whole.clone();
    flipped[whole.len() / 2] ^= 1;
    for (bytes, links) in [(&whole[..], 1), (&flipped, 0), (&whole[..whole.len() - 1], 0), (&[], 0)] {
        gl::ProgramBinary(copy, format, pointer(bytes), bytes.len() as i32);
        assert_eq!((parameter(copy, gl::LINK_STATUS), gl::GetError()), (links, gl::NO_ERROR));
    }
    gl::ProgramBinary(copy, format + 1, pointer(&whole[..]), whole.len() as i32);
    assert_eq!(gl::GetError(), gl::INVALID_ENUM);
}

unsafe fn a_program_keeps_its_uniforms_through_switches_relinks_and_deletion() {
    let [first, second] = [color_program(), color_program()];
    let location = uniform("color");
    for (program, color) in [(first, RED), (second, GREEN)] {
        gl::UseProgram(program);
        gl::Uniform4fv(location, 1, floats(color).as_ptr());
    }
    let draw_with = |program, x| {
        gl::UseProgram(program);
        draw_cell(x, 0);
    };
    draw_with(first, 0);
    gl::ProgramUniform4fv(second, location, 1, floats(BLUE).as_ptr());
    draw_with(second, 1);
    clear(WHITE);
    draw_with(first, 0);
    draw_with(second, 1);
    gl::LinkProgram(first);
    draw_with(first, 2);
    assert_row(0, &[RED, BLUE, CLEAR]);
    gl::DeleteProgram(second);
    gl::DeleteProgram(first);
    assert_eq!([first, second].map(|program| gl::IsProgram(program)), [gl::TRUE, gl::FALSE]);
    gl::UseProgram(0);
    assert_eq!(gl::IsProgram(first), gl::FALSE);
}

/// Links and draws with a program and with fixed function. `CACHED` says whether an earlier run has filled the cache.
unsafe fn start_a_game() {
    let is_cached = std::env::var("CACHED").unwrap() == "true";
    Context::current(Api::Compatibility);
    color_program();
    gl::Finish();
    assert_eq!(counter("pipelines_created"), u64::from(is_cached), "pipelines that were started at the link");
    assert_draws(GREEN);
    assert_eq!(counter("pipelines_created"), 1);
    gl::UseProgram(0);
    gl::Recti(-1, -1, 1, 1);
    assert_row(0, &[WHITE]);
    assert_eq!(COMPILER.map(|name| counter(name)), if is_cached { [0; 3] } else { [4, 2, 2] });
}

fn start_with(folder: &Path, is_cached: bool) {
    Child::new().env("TUFF_CACHE_DIR", folder).env("CACHED", is_cached.to_string()).run(start_a_game).assert_passed();
}

fn files(folder: &Path) -> Vec<PathBuf> {
    let entries = |folder: PathBuf| folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    entries(folder.into()).flat_map(entries).collect()
}

#[test]
fn a_second_start_compiles_nothing_and_a_damaged_cache_is_rebuilt() {
    let folder = tempfile::tempdir().unwrap();
    start_with(folder.path(), false);
    start_with(folder.path(), true);
    for file in files(folder.path()) {
        let whole = std::fs::read(&file).unwrap();
        std::fs::write(file, &whole[..whole.len() / 2]).unwrap();
    }
    start_with(folder.path(), false);
    start_with(folder.path(), true);
}

#[test]
fn a_cache_folder_that_cannot_be_made_costs_only_time() {
    let file = tempfile::NamedTempFile::new().unwrap();
    (0..2).for_each(|_| start_with(file.path(), false));
}
