//! Creating, using and deleting a few objects among many of their kind.

use super::Trial;
use crate::harness::*;

rows! {
    Core: textures_are_replaced, buffers_are_replaced, framebuffers_are_replaced;
}

const POPULATION: usize = 16;

/// Makes a population with `create`, and then measures replacing a few of its members.
unsafe fn replace_some<T>(trial: &mut Trial, create: impl Fn() -> T, delete: impl Fn(&T)) {
    let mut all: Vec<T> = (0..trial.size(POPULATION)).map(|_| create()).collect();
    trial.measure(|random| {
        for _ in 0..6 {
            let member = &mut all[random.usize(0..POPULATION)];
            delete(member);
            *member = create();
        }
    });
}

unsafe fn textures_are_replaced(trial: &mut Trial) {
    texture_program();
    let create = || {
        let name = texture(&[RED; 16]);
        draw();
        name
    };
    replace_some(trial, create, |name| gl::DeleteTextures(1, name));
}

unsafe fn buffers_are_replaced(trial: &mut Trial) {
    attribute_program();
    let create = || {
        let name = buffer(gl::ARRAY_BUFFER, &[RED; 3]);
        color_attribute();
        draw();
        name
    };
    replace_some(trial, create, |name| gl::DeleteBuffers(1, name));
}

unsafe fn framebuffers_are_replaced(trial: &mut Trial) {
    color_program();
    let create = || {
        let color = texture(&[RED; 16]);
        let name = framebuffer(color);
        draw();
        (name, color)
    };
    replace_some(trial, create, |(name, color)| {
        gl::DeleteFramebuffers(1, name);
        gl::DeleteTextures(1, color);
    });
}
