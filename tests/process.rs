//! The library and its process: variables, a missing device, and exit.

use crate::harness::*;

#[test]
fn without_a_vulkan_device_initialising_fails_with_one_line() {
    unsafe fn body() {
        for _ in 0..2 {
            assert_eq!(egl::Initialize(egl::GetDisplay(null()), null_mut(), null_mut()), egl::FALSE);
            assert_eq!(egl::GetError(), egl::NOT_INITIALIZED as i32);
        }
    }
    let no_driver = Child::new().env("VK_DRIVER_FILES", "/no/such/driver").env("VK_ICD_FILENAMES", "/no/such/driver");
    let outcome = no_driver.without_validation().run(body).assert_passed();
    assert!(matches!(outcome.log()[..], [line] if line.contains("no Vulkan driver")), "{outcome}");
}

#[test]
fn a_bad_variable_gets_one_warning_and_the_default() {
    unsafe fn body() {
        Context::current(Api::Core);
        color_program();
        // In lockstep this would never return.
        hold_server();
        draw();
    }
    let names = [
        "TUFF_LOG",
        "TUFF_RUN_AHEAD",
        "TUFF_PRESENT_CREDITS",
        "TUFF_MEMORY_MB",
        "TUFF_MEMORY_LAYOUT",
        "TUFF_HUD",
        "TUFF_DRIVER",
        "TUFF_API",
        "TUFF_GLSL",
        "TUFF_DEVICE",
    ];
    let outcome = names.iter().fold(Child::new(), |child, name| child.env(name, "-9")).run(body).assert_passed();
    assert_eq!(outcome.log().len(), names.len(), "{outcome}");
    for (line, name) in outcome.log().into_iter().zip(names) {
        assert!(line.contains(&format!("{name}=-9 is ignored: it takes")), "{outcome}");
    }
}

#[test]
fn tuff_api_turns_a_request_for_es_into_desktop_gl() {
    unsafe fn body() {
        Context::current(Api::Es);
        assert_eq!(integer(gl::CONTEXT_PROFILE_MASK), gl::CONTEXT_COMPATIBILITY_PROFILE_BIT as i32);
    }
    Child::new().env("TUFF_API", "gl").run(body).assert_passed();
}

#[test]
fn exiting_with_work_queued_finishes_it_and_writes_the_counters() {
    unsafe fn body() {
        Context::current(Api::Core);
        color_program();
        hold_server();
        (0..5).for_each(|x| draw_cell(x, 0));
        swap();
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    Child::new().env("TUFF_STATS", file.path()).run(body).assert_passed();
    let stats: serde_json::Value = serde_json::from_reader(file).unwrap();
    assert_eq!(["draws", "frames", "lead_draws"].map(|name| stats[name].as_u64()), [Some(5), Some(1), Some(0)]);
}

#[test]
fn exiting_while_another_thread_draws_is_clean() {
    unsafe fn body() {
        let context = Context::current(Api::Core);
        attribute_program();
        context.release();
        std::thread::spawn(move || {
            context.make_current();
            loop {
                let vertices = buffer(gl::ARRAY_BUFFER, &[RED; 3]);
                color_attribute();
                draw();
                gl::DeleteBuffers(1, &vertices);
                egl::SwapBuffers(context.display, context.surface);
            }
        });
        while counter("frames") < 20 {
            std::thread::yield_now();
        }
    }
    Child::new().run(body).assert_passed();
}

#[test]
fn exit_handlers_and_forked_children_get_through_exit() {
    let folder = tempfile::tempdir().unwrap();
    let child = Child::of(c::compile("exits.c", folder.path(), "exits", &[]));
    let outcome = child.env("LD_PRELOAD", "").args(&[built("libtuff.so").to_str().unwrap()]).output().assert_passed();
    assert!(outcome.output.contains("the exit handler returned"), "{outcome}");
}
