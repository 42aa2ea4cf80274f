//! The caches that make binding a shared object cheap, and keeping them right when other contexts change the objects.
//!
//! Binding an object would otherwise count references and take locks, and each atomic operation stalls until the records
//! written before it have reached the processor's cache. So a context keeps spare references to buffers and textures, the
//! programs that it has used, and the display lists that it has called. Other contexts log what they change, and
//! [`catch_up`] removes those entries. Until then a cache may keep a deleted object's memory, so a context drops its
//! caches when it stops being current, and one that has never drawn, such as a loader, keeps no spare references.

use crate::{
    Context,
    objects::{buffer::Buffer, names::Shared, texture::Texture},
    stream::Change,
};

/// Must come before each use of the caches of programs and of display lists.
#[inline(always)]
pub fn catch_up(context: &mut Context) {
    if context.recorder.member.is_behind() {
        apply_changes(context);
    }
}

#[cold]
fn apply_changes(context: &mut Context) {
    let Some(changes) = context.recorder.member.take_changes() else { return drop_caches(context) };
    for change in changes {
        match change {
            Change::DeletedBuffer(name) => context.shared.buffers.drop_spares_of(name),
            Change::DeletedTexture(name) => context.shared.textures.drop_spares_of(name),
            Change::Program(name) => forget_program(context, name),
            Change::AnyProgram => drop_programs(context),
            Change::Lists { first, count } => context.lists.forget(first, count),
        }
    }
}

/// Removes a program that may change from this context's cache.
#[inline]
pub fn forget_program(context: &mut Context, name: u32) {
    context.dirty |=
        context.bindings.programs.invalidate(&mut context.bindings.program, &mut context.shared.glsl, name);
}

/// A cached program counts as in use, so other contexts would go on finding its name after they have deleted it.
pub fn drop_programs(context: &mut Context) {
    context.bindings.programs.clear_cache(&mut context.bindings.program, &mut context.shared.glsl);
}

#[cold]
pub fn drop_caches(context: &mut Context) {
    context.shared.buffers.drop_spares();
    context.shared.textures.drop_spares();
    drop_programs(context);
    context.lists.clear_cache();
}

/// Called at each flush, fence and swap, after which GL requires other contexts to see this one's changes when they
/// bind the objects again (OpenGL 4.6, section 5.3). Most changes have been announced already, but a program's is
/// announced before it is made, and another context may have cached the program in between.
pub fn synchronise(context: &mut Context) {
    catch_up(context);
    if std::mem::take(&mut context.has_named_programs) {
        context.recorder.member.announce(Change::AnyProgram);
    }
    context.recorder.member.announce_sampling();
}

#[inline(always)]
fn keeps_spares(context: &mut Context) -> bool {
    catch_up(context);
    context.bindings.framebuffers.has_drawn()
}

/// Keeps a reference that a binding has released, for the next binding of that buffer to take.
#[inline(always)]
pub fn recycle_buffer(context: &mut Context, buffer: Option<Shared<Buffer>>) {
    if let Some(buffer) = buffer
        && keeps_spares(context)
    {
        context.shared.buffers.keep_spare(buffer);
    }
}

/// The same as [`recycle_buffer`], for a texture.
#[inline(always)]
pub fn recycle_texture(context: &mut Context, texture: Option<Shared<Texture>>) {
    if let Some(texture) = texture
        && keeps_spares(context)
    {
        context.shared.textures.keep_spare(texture);
    }
}
