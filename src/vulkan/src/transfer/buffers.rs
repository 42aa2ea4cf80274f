//! Renames, destroys, copies and fills buffers. Server thread only.
use tuff_wire::{BufferHandle, BufferRange, ContextId, record};

use crate::device::{Result, Skip};
use crate::passes::{PassBreak, Scheduler};
use crate::resources::{Access, Buffer};

#[inline]
fn is_claimed_by_other(scheduler: &Scheduler, handle: BufferHandle, context: ContextId) -> bool {
    scheduler.resources.buffers.renamers.get(&handle).is_some_and(|&renamer| renamer != context)
}

/// Creates a buffer or renames it, and copies the first `keep` bytes from its old storage.
#[inline]
pub fn set_storage(
    scheduler: &mut Scheduler,
    context: ContextId,
    &record::SetStorage { buffer: handle, storage, keep }: &record::SetStorage,
) -> Result<()> {
    if is_claimed_by_other(scheduler, handle, context) {
        scheduler.encoder.garbage().storage(storage);
        return Ok(());
    }
    let Some(mut new) = scheduler.resources.buffers.wrap(storage, &scheduler.resources.heap) else { return Ok(()) };
    let mut kept = Ok(());
    if keep > 0
        && let Some(&(mut old)) = scheduler.resources.buffers.map.get(handle)
    {
        kept = scheduler.copy_between((&mut old, 0), (&mut new, 0), keep);
    }
    if let Some(old) = scheduler.resources.buffers.map.insert(handle, new) {
        scheduler.resources.buffers.renames += 1;
        if !old.block.is_shared && old.storage.size == storage.size {
            scheduler.resources.heap.expect_reuse(old.storage);
        }
        scheduler.resources.buffers.retire(handle, &old, scheduler.encoder.garbage());
        scheduler.passes.rebind_buffer(&old);
    }
    kept
}

pub fn advance_storage(
    scheduler: &mut Scheduler,
    context: ContextId,
    &record::AdvanceStorage { buffer, step, size }: &record::AdvanceStorage,
) {
    if !is_claimed_by_other(scheduler, buffer, context)
        && let Some(old) = scheduler.resources.buffers.advance(
            buffer,
            step,
            size,
            &scheduler.resources.heap,
            scheduler.encoder.garbage(),
        )
    {
        scheduler.passes.rebind_buffer(&old);
    }
}

pub fn destroy_buffer(scheduler: &mut Scheduler, handle: BufferHandle) {
    if let Some(old) = scheduler.resources.buffers.map.remove(handle) {
        scheduler.resources.buffers.retire(handle, &old, scheduler.encoder.garbage());
        scheduler.passes.rebind_buffer(&old);
    }
    scheduler.resources.buffers.renamers.remove(&handle);
    scheduler.resources.free_buffer_handle(handle);
}

pub fn copy_buffer(
    scheduler: &mut Scheduler,
    &record::CopyBuffer { source, destination, size }: &record::CopyBuffer,
) -> Result<()> {
    if size == 0 {
        return Ok(());
    }
    let range = destination.offset..destination.offset.saturating_add(size);
    // Closing a pass may point either handle at other storage, so both are ordered before they are looked up.
    buffer_to_read(scheduler, source.with_size(size))?;
    let read_end = if source.buffer == destination.buffer { source.offset.saturating_add(size) } else { 0 };
    scheduler.prepare_buffer_write(destination.buffer, range, read_end)?;
    let map = &scheduler.resources.buffers.map;
    let (Some(&(mut from)), Some(&(mut to))) = (map.get(source.buffer), map.get(destination.buffer)) else {
        return Err(Skip::DestroyedBuffer.into());
    };
    scheduler.copy_between((&mut from, source.offset), (&mut to, destination.offset), size)?;
    if let Some(buffer) = scheduler.resources.buffers.map.get_mut(source.buffer) {
        buffer.batch_read = from.batch_read;
    }
    if let Some(buffer) = scheduler.resources.buffers.map.get_mut(destination.buffer) {
        buffer.batch_written = to.batch_written;
    }
    Ok(())
}

pub fn fill_buffer(
    scheduler: &mut Scheduler,
    &record::FillBuffer { destination, word }: &record::FillBuffer,
) -> Result<()> {
    let buffer = buffer_to_write(scheduler, destination.buffer)?;
    let (offset, size) = (buffer.address(destination.offset), buffer.clamp(destination.offset, destination.size) & !3);
    if size > 0 {
        scheduler.encoder.use_buffers(Access::TRANSFER_WRITE);
        let commands = scheduler.encoder.commands();
        // SAFETY: the use was declared, and the range is whole words of the buffer.
        unsafe { scheduler.device.cmd_fill_buffer(commands, buffer.block.raw, offset.into(), size.into(), word) };
    }
    Ok(())
}

/// Closes the passes that a write to a buffer's own storage must follow, and then looks the buffer up.
pub fn buffer_to_write(scheduler: &mut Scheduler, handle: BufferHandle) -> Result<Buffer> {
    if scheduler.resources.buffers.overlays.get_mut(handle).is_some() {
        scheduler.close_all_passes(PassBreak::Write)?;
    }
    scheduler.resources.buffers.note_device_write(handle);
    let buffer = *scheduler.resources.buffers.map.get(handle).ok_or(Skip::DestroyedBuffer)?;
    scheduler.order_buffer(&buffer, true).map(|()| buffer)
}

/// Closes the passes that a read of a buffer must follow, and then looks the buffer up.
pub fn buffer_to_read(scheduler: &mut Scheduler, range: BufferRange) -> Result<Buffer> {
    let handle = range.buffer;
    scheduler.extend_overlay(handle, range.offset.saturating_add(range.size))?;
    if let Some(&buffer) = scheduler.resources.buffers.map.get(handle) {
        scheduler.order_buffer(&buffer, false)?;
    }
    Ok(*scheduler.resources.buffers.map.get(handle).ok_or(Skip::DestroyedBuffer)?)
}
