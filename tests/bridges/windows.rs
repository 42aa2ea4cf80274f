//! Turns, resizes, loss and swap intervals of Android's windows.

use ash::vk;

use super::glfw::Bridge;
use super::phone::Window;
use super::*;

on_a_phone!(
    each_transform_is_applied_before_the_compositor,
    a_turn_is_followed_by_the_next_frame,
    a_turn_that_is_not_reported_is_found,
    a_resize_needs_no_notice,
    swap_intervals_choose_the_mode_and_the_presents,
    a_loss_that_only_vulkan_sees_is_reported,
    a_surface_that_is_leaked_unswapped_is_freed_by_the_next,
    a_window_has_one_surface_at_a_time,
);

unsafe fn each_transform_is_applied_before_the_compositor() {
    let mut bridge = Bridge::start(Window::open([1, 1], 0));
    for turns in 0..4 {
        let window = Window::open([40, 30], turns);
        bridge.attach(Some(window));
        bridge.show();
        // The game never sees the turn.
        draw_picture([40, 30]);
        assert_row(0, &[CORNERS[3]]);
        (0..40).for_each(|_| assert!(bridge.frame([40, 30])));
        assert_eq!(window.settled().swapchains_made, 1);
    }
}

unsafe fn a_turn_is_followed_by_the_next_frame() {
    let window = Window::open([40, 30], 1);
    let bridge = Bridge::start(window);
    bridge.show();
    for turns in [3, 0, 2, 1] {
        window.queue().turns = turns;
        bridge.frame([40, 30]);
        bridge.show();
    }
}

unsafe fn a_turn_that_is_not_reported_is_found() {
    let window = Window::open([40, 30], 1);
    let bridge = Bridge::start(window);
    bridge.show();
    window.queue().silent = true;
    window.queue().turns = 3;
    (0..32).for_each(|_| assert!(bridge.frame([40, 30])));
    bridge.show();
}

unsafe fn a_resize_needs_no_notice() {
    let window = Window::open([40, 30], 1);
    let bridge = Bridge::start(window);
    bridge.show();
    // The game hears of the first at once, and of the second only after a frame.
    window.resize([20, 14]);
    bridge.show();
    window.resize([64, 48]);
    assert!(bridge.frame([20, 14]));
    bridge.show();
    assert_eq!(window.queue().swapchains_made, 3);
}

unsafe fn swap_intervals_choose_the_mode_and_the_presents() {
    let window = Window::open([40, 30], 1);
    let bridge = Bridge::start(window);
    let (mailbox, fifo) = (vk::PresentModeKHR::MAILBOX, vk::PresentModeKHR::FIFO);
    for (interval, mode, presents) in [(0, mailbox, 1), (1, fifo, 1), (2, fifo, 2), (-1, mailbox, 1)] {
        assert_eq!(egl::SwapInterval(bridge.egl.display, interval), egl::TRUE);
        window.queue().presents = 0;
        bridge.show();
        let queue = window.queue();
        assert_eq!((queue.swapchain.unwrap().mode, queue.presents), (mode, presents), "at interval {interval}");
    }
}

/// Some phones go on reporting the size of a dead window for a while.
unsafe fn a_loss_that_only_vulkan_sees_is_reported() {
    let window = Window::open([40, 30], 0);
    let mut bridge = Bridge::start(window);
    bridge.show();
    window.queue().dead = true;
    // The server may be behind, so the first swap need not know.
    bridge.frame([40, 30]);
    gl::Finish();
    assert!(!bridge.frame([40, 30]));
    bridge.attach(Some(Window::open([40, 30], 2)));
    bridge.show();
}

unsafe fn a_surface_that_is_leaked_unswapped_is_freed_by_the_next() {
    let old = Window::open([40, 30], 0);
    let mut bridge = Bridge::start(old);
    bridge.show();
    old.abandon();
    bridge.leak_surface();
    bridge.attach(Some(Window::open([40, 30], 0)));
    assert_eq!(old.queue().surface, vk::SurfaceKHR::null());
    bridge.show();
}

unsafe fn a_window_has_one_surface_at_a_time() {
    let window = Window::open([40, 30], 0);
    let Bridge { egl: mut context, .. } = Bridge::start(window);
    for (native, error) in [(window.native(), egl::BAD_ALLOC), (0, egl::BAD_NATIVE_WINDOW)] {
        assert!(egl::CreateWindowSurface(context.display, context.config, native, null()).is_null());
        assert_eq!(egl::GetError() as u32, error);
    }
    swap();
    context.release();
    egl::DestroySurface(context.display, context.surface);
    context.surface = egl::CreatePlatformWindowSurface(context.display, context.config, window.native() as _, null());
    context.make_current();
    draw_picture([40, 30]);
    swap();
    window.await_corners(CORNERS);
}
