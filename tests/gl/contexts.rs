//! Share groups, and contexts on several threads.

use std::sync::mpsc;
use std::thread;

use crate::harness::*;

tests!(alone:
    shared_objects_outlive_the_context_that_made_them,
    unshared_contexts_have_separate_names,
    a_context_moves_between_threads_with_its_state,
    a_context_is_current_to_one_thread_until_that_ends,
    a_loader_thread_uploads_for_a_drawing_thread,
    a_loader_that_finishes_does_not_end_a_pass,

    a_sharer_costs_a_drawing_context_no_chunks,
    rebinding_shows_what_another_context_has_changed,
    objects_that_another_context_deletes_are_released,
    a_rename_that_is_published_late_does_not_undo_a_later_one,
    sharing_contexts_draw_at_once,
    a_context_needs_no_surface_or_config,
);

unsafe fn sharing(context: Context) -> Context {
    Context::new(context.display, Api::Core, context.handle)
}

unsafe fn enter(context: Context) {
    context.make_current();
    gl::BindVertexArray(generate(gl::GenVertexArrays));
}

unsafe fn shared_objects_outlive_the_context_that_made_them() {
    let first = Context::current(Api::Core);
    let second = sharing(first);
    let (program, image, target) = (texture_program(), texture(&[GREEN]), canvas());
    first.destroy();
    enter(second);
    assert_eq!(gl::IsFramebuffer(target), gl::FALSE);
    gl::UseProgram(program);
    gl::BindTexture(gl::TEXTURE_2D, image);
    draw();
    assert_row(0, &[GREEN]);
}

unsafe fn unshared_contexts_have_separate_names() {
    Context::current(Api::Core);
    let image = texture(&[GREEN]);
    Context::current(Api::Core);
    assert_eq!(gl::IsTexture(image), gl::FALSE);
}

unsafe fn a_context_moves_between_threads_with_its_state() {
    let context = Context::current(Api::Core);
    color_program();
    set_color(shade(0));
    context.release();
    for x in 0..4 {
        let visit = move || {
            context.make_current();
            draw_cell(x, 0);
            set_color(shade(x + 1));
            context.release();
        };
        thread::spawn(visit).join().unwrap();
    }
    context.make_current();
    assert_row(0, &[0, 1, 2, 3].map(shade));
}

unsafe fn a_context_is_current_to_one_thread_until_that_ends() {
    let context = Context::current(Api::Core);
    let steal = move || {
        let context = context;
        assert_eq!(egl::MakeCurrent(context.display, null(), null(), context.handle), egl::FALSE);
        assert_eq!(egl::GetError(), egl::BAD_ACCESS as i32);
    };
    thread::spawn(steal).join().unwrap();
    context.release();
    let abandon = move || {
        context.make_current();
        clear(BLUE);
    };
    thread::spawn(abandon).join().unwrap();
    context.make_current();
    assert_row(0, &[BLUE]);
}

unsafe fn a_loader_thread_uploads_for_a_drawing_thread() {
    let context = Context::current(Api::Core);
    let loader = sharing(context);
    texture_program();
    let (sender, loaded) = mpsc::sync_channel(1);
    let load = move || {
        enter(loader);
        for x in 0..SIZE {
            let image = texture(&[shade(x)]);
            let fence = gl::FenceSync(gl::SYNC_GPU_COMMANDS_COMPLETE, 0);
            gl::Flush();
            sender.send((x, image, fence as usize)).unwrap();
        }
    };
    let loading = thread::spawn(load);
    for (x, image, fence) in loaded {
        gl::WaitSync(fence as _, 0, gl::TIMEOUT_IGNORED);
        gl::BindTexture(gl::TEXTURE_2D, image);
        draw_cell(x, 0);
        gl::DeleteTextures(1, &image);
    }
    loading.join().unwrap();
    assert_row(0, &Vec::from_iter((0..SIZE).map(shade)));
}

/// A context that shares the objects of another, and stays current on a thread of its own.
struct Sharer(mpsc::Sender<Box<dyn FnOnce() + Send>>);

impl Sharer {
    unsafe fn of(context: Context, api: Api) -> Self {
        let (own, (sender, jobs)) =
            (Context::new(context.display, api, context.handle), mpsc::channel::<Box<dyn FnOnce() + Send>>());
        thread::spawn(move || {
            enter(own);
            jobs.into_iter().for_each(|job| job());
            // The thread stays until the process exits, so that its end cannot race with that.
            loop {
                thread::park();
            }
        });
        Self(sender)
    }

    /// Runs `work` and then `glFinish` there, and waits for both. The calling thread's context is not flushed.
    unsafe fn finish<T: Send + 'static>(&self, work: impl FnOnce() -> T + Send + 'static) -> T {
        let (sender, result) = mpsc::channel();
        let job = move || {
            let outcome = work();
            gl::Finish();
            assert_error(gl::NO_ERROR);
            sender.send(outcome).unwrap();
        };
        self.0.send(Box::new(job)).unwrap();
        result.recv().unwrap()
    }
}

/// The pass has a query and names deleted objects, none of which may complete with the loader's submissions.
unsafe fn a_loader_that_finishes_does_not_end_a_pass() {
    let loader = Sharer::of(Context::current(Api::Core), Api::Core);
    texture_program();
    let (query, before) = (generate(gl::GenQueries), counter("render_passes"));
    gl::BeginQuery(gl::SAMPLES_PASSED, query);
    for x in 0..SIZE {
        let image = loader.finish(move || {
            buffer(gl::ARRAY_BUFFER, &[shade(x)]);
            assert_eq!(buffer_contents::<Color>(gl::ARRAY_BUFFER), shade(x));
            texture(&[shade(x)])
        });
        gl::BindTexture(gl::TEXTURE_2D, image);
        draw_cell(x, 0);
        gl::DeleteTextures(1, &image);
        // A fence publishes the draw without asking for its submission.
        gl::FenceSync(gl::SYNC_GPU_COMMANDS_COMPLETE, 0);
    }
    gl::EndQuery(gl::SAMPLES_PASSED);
    assert_row(0, &Vec::from_iter((0..SIZE).map(shade)));
    let mut samples = 0;
    gl::GetQueryObjectuiv(query, gl::QUERY_RESULT, &mut samples);
    assert!(samples == SIZE as u32 || (profile().is_some() && samples > 0), "{samples}");
    assert_eq!(counter("render_passes") - before, 1);
}

unsafe fn a_sharer_costs_a_drawing_context_no_chunks() {
    let context = Context::current(Api::Core);
    attribute_program();
    buffer(gl::ARRAY_BUFFER, &[RED; 3]);
    color_attribute();
    let frame = || {
        gl::Finish();
        let before = counter("chunks");
        for x in 0..20 * SIZE {
            gl::BufferData(gl::ARRAY_BUFFER, 12, pointer(&[shade(x % SIZE); 3]), gl::STREAM_DRAW);
            draw_cell(x % SIZE, 0);
        }
        assert_row(0, &Vec::from_iter((0..SIZE).map(shade)));
        counter("chunks") - before
    };
    frame();
    let alone = frame();
    Sharer::of(context, Api::Core).finish(|| buffer(gl::ARRAY_BUFFER, &[RED]));
    assert_eq!(frame(), alone);
}

/// Each object is used just before it is changed, so that this context has it in its caches.
unsafe fn rebinding_shows_what_another_context_has_changed() {
    let other = Sharer::of(Context::current(Api::Compatibility), Api::Compatibility);
    let (colored, textured) = (color_program(), texture_program());
    let (image, sampler, list) = (texture(&[RED, GREEN, BLUE, WHITE]), generate(gl::GenSamplers), gl::GenLists(1));
    gl::SamplerParameteri(sampler, gl::TEXTURE_MIN_FILTER, gl::NEAREST as i32);
    gl::SamplerParameteri(sampler, gl::TEXTURE_MAG_FILTER, gl::NEAREST as i32);
    let compile_clear = move |color| {
        gl::NewList(list, gl::COMPILE);
        clear(color);
        gl::EndList();
    };
    let with = |program, x| {
        [colored, textured, program].into_iter().for_each(|program| gl::UseProgram(program));
        gl::BindTexture(gl::TEXTURE_2D, image);
        draw_cell(x, 0);
    };
    compile_clear(RED);
    gl::CallList(list);
    other.finish(move || compile_clear(BLUE));
    gl::CallList(list);

    with(colored, 0);
    other.finish(move || {
        gl::ProgramUniform4fv(colored, gl::GetUniformLocation(colored, c"color".as_ptr()), 1, floats(GREEN).as_ptr())
    });
    with(colored, 0);
    other.finish(move || gl::UseProgram(colored));
    with(colored, 1);
    other.finish(|| set_color(WHITE));
    with(colored, 1);

    with(textured, 2);
    other.finish(move || gl::TextureParameteri(image, gl::TEXTURE_SWIZZLE_G, gl::ONE as i32));
    with(textured, 2);
    gl::UseProgram(0);
    let outside = fill_program("uniform sampler2D image;", "texture(image, vec2(1.25, 0.25))");
    gl::BindSampler(0, sampler);
    with(outside, 3);
    other.finish(move || gl::SamplerParameteri(sampler, gl::TEXTURE_WRAP_S, gl::CLAMP_TO_EDGE as i32));
    gl::BindSampler(0, sampler);
    with(outside, 3);
    assert_row(0, &[GREEN, WHITE, [255, 255, 0, 255], GREEN, BLUE]);

    gl::UseProgram(0);
    gl::Finish();
    assert_eq!(other.finish(move || (gl::DeleteProgram(textured), gl::IsProgram(textured)).1), gl::FALSE);
}

unsafe fn objects_that_another_context_deletes_are_released() {
    let other = Sharer::of(Context::current(Api::Core), Api::Core);
    // Both are large enough to have memory of their own.
    let load = || {
        let names = (buffer(gl::ARRAY_BUFFER, &vec![0u8; 16 << 20][..]), generate(gl::GenTextures));
        gl::BindTexture(gl::TEXTURE_2D, names.1);
        gl::TexStorage2D(gl::TEXTURE_2D, 1, gl::RGBA8, 2048, 2048);
        set_texel(0, 0, RED);
        gl::BindBuffer(gl::ARRAY_BUFFER, 0);
        gl::BindTexture(gl::TEXTURE_2D, 0);
        gl::Finish();
        names
    };
    let delete = |(buffer, texture)| (gl::DeleteBuffers(1, &buffer), gl::DeleteTextures(1, &texture));
    clear(RED);
    let names = load();
    let loaded = counter("memory_bytes");
    other.finish(move || delete(names));
    gl::Finish();
    assert!(counter("memory_bytes") <= loaded - (32 << 20));

    let names = other.finish(load);
    let loaded = counter("memory_bytes");
    delete(names);
    gl::Finish();
    assert!(counter("memory_bytes") <= loaded - (32 << 20));
}

/// GL does not say what the first context's draws show. The buffer must still end up in storage that is alive.
unsafe fn a_rename_that_is_published_late_does_not_undo_a_later_one() {
    let other = Sharer::of(Context::current(Api::Core), Api::Core);
    attribute_program();
    let name = buffer(gl::ARRAY_BUFFER, &[RED; 3]);
    color_attribute();
    for color in [GREEN, BLUE] {
        for _ in 0..3 {
            draw_cell(0, 0);
            gl::BufferData(gl::ARRAY_BUFFER, 12, pointer(&[RED; 3]), gl::STREAM_DRAW);
        }
        other.finish(move || gl::NamedBufferData(name, 12, pointer(&[color; 3]), gl::STREAM_DRAW));
        gl::Finish();
        gl::BindBuffer(gl::ARRAY_BUFFER, name);
        color_attribute();
        draw_cell(0, 0);
        assert_row(0, &[color]);
        assert_eq!(buffer_contents::<Color>(gl::ARRAY_BUFFER), color);
    }
}

unsafe fn sharing_contexts_draw_at_once() {
    let first = Context::current(Api::Core);
    let program = attribute_program();
    gl::Finish();
    let work = move |context: Context, seed: i32| {
        enter(context);
        gl::UseProgram(program);
        for round in 0..20 {
            for x in 0..SIZE {
                let vertices = buffer(gl::ARRAY_BUFFER, &[shade(seed + round + x); 3]);
                color_attribute();
                draw_cell(x, 0);
                gl::DeleteBuffers(1, &vertices);
            }
            assert_row(0, &Vec::from_iter((0..SIZE).map(|x| shade(seed + round + x))));
        }
        context.destroy();
    };
    let threads = [0, 20, 40]
        .map(|seed| (sharing(first), seed))
        .map(|(context, seed)| thread::spawn(move || work(context, seed)));
    threads.into_iter().for_each(|thread| thread.join().unwrap());
}

unsafe fn a_context_needs_no_surface_or_config() {
    let display = surfaceless_display();
    let context = egl::CreateContext(display, null(), null(), attributes(&[(egl::CONTEXT_MAJOR_VERSION, 2)]).as_ptr());
    assert_eq!(egl::MakeCurrent(display, null(), null(), context), egl::TRUE);
    assert_eq!(gl::CheckFramebufferStatus(gl::FRAMEBUFFER), gl::FRAMEBUFFER_UNDEFINED);
    canvas();
    clear(RED);
    assert_row(0, &[RED]);
}
