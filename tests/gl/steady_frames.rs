//! What a frame costs once a game has reached a steady state, read from the counters.

use crate::harness::*;

tests!(alone: a_steady_frame_is_one_pass_and_makes_nothing, a_program_that_never_presents_is_bounded, orphaning_a_large_buffer_reuses_its_memory);

/// Shaped like a frame of a block game: meshes and an atlas are updated between the draws that use them.
unsafe fn a_steady_frame_is_one_pass_and_makes_nothing() {
    const FRAMES: u64 = 50;
    Context::current(Api::Core);
    let (meshes, atlas) = (attribute_program(), texture_program());
    texture(&[WHITE; 4]);
    let streamed = buffer(gl::ARRAY_BUFFER, &[WHITE; 3]);
    let patched = buffer(gl::ARRAY_BUFFER, &[WHITE; 3000]);
    let frame = |number: i32| {
        clear(CLEAR);
        gl::UseProgram(meshes);
        gl::BindBuffer(gl::ARRAY_BUFFER, streamed);
        color_attribute();
        for x in 0..2 {
            gl::BufferData(gl::ARRAY_BUFFER, 12, pointer(&[shade(number + x); 3]), gl::STREAM_DRAW);
            draw_cell(x, 0);
        }
        gl::BindBuffer(gl::ARRAY_BUFFER, patched);
        buffer_sub_data(gl::ARRAY_BUFFER, 0, &[shade(number + 2); 3]);
        color_attribute();
        draw_cell(2, 0);
        set_texel(0, 0, shade(number + 3));
        gl::UseProgram(atlas);
        draw_cell(3, 0);
    };
    let run_frames = || {
        for number in 0..FRAMES {
            frame(number as i32);
            swap();
        }
        gl::Finish();
    };
    // Pools reach their full size only once the client has been as far ahead as it can get.
    run_frames();
    hold_server();
    for number in 0..2 {
        frame(number);
        swap();
    }
    release_server();
    run_frames();

    let constant =
        ["objects_created", "pipelines_created", "idle_waits", "waits_readback", "waits_buffer_map", "waits_ring_full"];
    let read = || (constant.map(|name| (name, counter(name))), counter("render_passes"));
    let (before, passes_before) = read();
    run_frames();
    let (after, passes_after) = read();
    assert_eq!(after, before);
    assert_eq!(passes_after - passes_before, FRAMES);
    frame(9);
    assert_row(0, &[9, 10, 11, 12].map(shade));
}

unsafe fn a_program_that_never_presents_is_bounded() {
    Context::current(Api::Core);
    attribute_program();
    let data = vec![GREEN; 1 << 20];
    buffer(gl::ARRAY_BUFFER, &data[..]);
    color_attribute();
    hold_server();
    let observer = std::thread::spawn(|| {
        while counter("parked_clients") == 0 {
            std::thread::sleep(std::time::Duration::from_millis(1));
        }
        let uploaded = counter("bytes_uploaded");
        release_server();
        uploaded
    });
    while counter("parked_clients") == 0 && !observer.is_finished() {
        assert!(counter("bytes_uploaded") < 1 << 30, "the client queued a gigabyte without parking");
        gl::BufferData(gl::ARRAY_BUFFER, 4 << 20, pointer(&data[..]), gl::STREAM_DRAW);
        draw_cell(0, 0);
    }
    assert!(observer.join().unwrap() > 4 << 20, "the client parked before it was ahead");
    assert_row(0, &[GREEN]);
}

unsafe fn orphaning_a_large_buffer_reuses_its_memory() {
    const BYTES: isize = 16 << 20;
    Context::current(Api::Core);
    attribute_program();
    let name = buffer(gl::ARRAY_BUFFER, &[WHITE; 3]);
    color_attribute();
    let frame = || {
        for x in 0..2 {
            gl::BufferData(gl::ARRAY_BUFFER, BYTES, null(), gl::STREAM_DRAW);
            buffer_sub_data(gl::ARRAY_BUFFER, 0, &[shade(x); 3]);
            draw_cell(x, 0);
        }
        assert_row(0, &[0, 1].map(shade));
    };
    (0..3).for_each(|_| frame());
    let (created, memory) = (counter("objects_created"), counter("memory_bytes"));
    (0..20).for_each(|_| frame());
    assert_eq!(counter("objects_created"), created);
    gl::DeleteBuffers(1, &name);
    gl::Finish();
    assert!(counter("memory_bytes") <= memory - 2 * BYTES as u64);
}
