//! Writing to a buffer that a pass still has to read, without ending the pass.
//!
//! Server thread only. The handle is pointed at new storage, the *overlay*, which is written ahead of the pass. Once no
//! pass is left the written ranges go back to the client's storage, and the handle with them. Nothing else is written
//! back, since the client may be storing to the rest through its mapping.
//!
//! An overlay ends where the write does, so a buffer that is refilled from its start costs no copy, however large it
//! is. Whatever reads such a *partial* overlay must first call [`Scheduler::extend_overlay`]. Copies into overlays have
//! a budget, past which the passes end instead.

use std::ops::Range;

use tuff_wire::{BufferHandle, Counter, Memory, Placement};

use super::order::PassBreak;
use super::scheduler::Scheduler;
use crate::device::{Feature, Heap, Result};
use crate::resources::{Buffer, Overlay};

/// A buffer of up to this size gets a whole overlay at once, which spares later draws the check of what they read.
const ALWAYS_WHOLE_BYTES: u32 = 4 << 10;
/// Copying this much costs any device less than ending a pass.
const ALWAYS_WORTH_BYTES: u32 = 64 << 10;
/// What all larger copies of one submission may take together, for each pixel of the target. It is about what a
/// tile-based GPU moves when one pass ends.
const BUDGET_BYTES_PER_PIXEL: u64 = 4;

impl Scheduler<'_> {
    /// Copies between two storages, after closing the passes that the copy must follow.
    pub fn copy_between(
        &mut self,
        (from, start): (&mut Buffer, u32),
        (to, at): (&mut Buffer, u32),
        size: u32,
    ) -> Result<()> {
        if to.clamp(at, from.clamp(start, size)) == 0 {
            return Ok(());
        }
        self.order_buffer(from, false)?;
        self.order_buffer(to, true)?;
        self.encoder.copy_buffer((from, start), (to, at), size);

        Ok(())
    }

    /// Makes `range` of a buffer ready for a copy that runs ahead of the passes. The copy also reads this buffer
    /// up to `read_end`.
    pub fn prepare_buffer_write(&mut self, handle: BufferHandle, range: Range<u32>, read_end: u32) -> Result<()> {
        let Some(&current) = self.resources.buffers.map.get(handle) else { return Ok(()) };
        let overlay = self.resources.buffers.overlays.get_mut(handle);
        let (size, usual_length, is_full) = overlay
            .map_or((current.storage.size, 0, false), |it| (it.original.storage.size, it.usual_length, it.is_full()));
        let range = range.start.min(size)..range.end.min(size);
        if range.is_empty() {
            return Ok(());
        }
        let is_read = self.passes.has_passes() && self.passes.users_since(current.used_in) != [false; 2];
        if is_full {
            self.close_all_passes(PassBreak::Write)?;
        } else if is_read || range.end > current.storage.size {
            let length =
                if size <= ALWAYS_WHOLE_BYTES { size } else { range.end.max(usual_length).max(read_end.min(size)) };
            if !self.add_overlay(handle, length, range.clone()) {
                // Only the end of every pass brings the client's storage back in place of a partial overlay.
                if current.is_partial {
                    self.close_all_passes(PassBreak::Write)?
                } else {
                    self.order_buffer(&current, true)?
                }
            }
        }
        let overlays = &mut self.resources.buffers.overlays;
        if let Some(overlay) = overlays.get_mut(handle) {
            overlay.note_write(range);
            overlays.writes += 1;
        }
        Ok(())
    }

    /// Makes sure that the storage which a handle points at holds the buffer's bytes up to `end`. That may end the passes.
    pub fn extend_overlay(&mut self, handle: BufferHandle, end: u32) -> Result<()> {
        let buffers = &mut self.resources.buffers;
        let Some(current) = buffers.map.get(handle).filter(|it| it.is_partial && it.storage.size < end) else {
            return Ok(());
        };
        let Some(overlay) = buffers.overlays.get_mut(handle) else { return Ok(()) };
        // Doubling bounds the copies for a series of draws that each read a little further.
        let length = end.max(current.storage.size.saturating_mul(2)).min(overlay.original.storage.size);
        if length <= ALWAYS_WORTH_BYTES {
            overlay.usual_length = length;
        }
        if self.add_overlay(handle, length, 0..0) { Ok(()) } else { self.close_all_passes(PassBreak::Write) }
    }

    /// Makes every buffer's handle point at all of its bytes.
    pub fn complete_overlays(&mut self) -> Result<()> {
        self.resources
            .buffers
            .overlays
            .handles()
            .into_iter()
            .try_for_each(|handle| self.extend_overlay(handle, u32::MAX))?;
        self.resources.buffers.overlays.has_partial = false;
        Ok(())
    }

    /// Points a handle at a new overlay with the buffer's first `length` bytes, but for those in `replaced`. Returns false
    /// if that cannot be done, or if ending the passes is cheaper.
    fn add_overlay(&mut self, handle: BufferHandle, length: u32, replaced: Range<u32>) -> bool {
        let Some(&current) = self.resources.buffers.map.get(handle) else { return false };
        let (copied, is_written) =
            (length - replaced.len() as u32, self.passes.users_since(current.written_in) != [false; 2]);
        if is_written || !self.device.has(Feature::BufferOverlays) || !self.afford_copy(copied) {
            return false;
        }
        let (heap, buffers) = (&self.resources.heap, &mut self.resources.buffers);
        let allocate = if current.block.is_shared { Heap::allocate } else { Heap::allocate_alone };
        let Some(mut new) = allocate(heap, length, Placement::Device).and_then(|it| buffers.wrap(it.storage, heap))
        else {
            return false;
        };
        let mut overlay = match buffers.overlays.remove(handle) {
            Some(mut overlay) => {
                // The storage is not freed before the submission completes, and no overlay outlasts its submission.
                self.encoder.garbage().storage(current.storage);
                overlay.push(current);
                overlay
            }
            None => Overlay::of(current),
        };
        for range in [0..replaced.start, replaced.end..length] {
            overlay.copy_out(range, &mut new, self.encoder);
        }
        overlay.hide(length);
        new.is_partial = length < overlay.original.storage.size;
        buffers.overlays.has_partial |= new.is_partial;
        buffers.overlays.has_copied |= copied > 0;
        buffers.overlays.insert(handle, overlay);
        self.repoint(handle, new);
        self.device.counters.add(if copied > 0 { Counter::BufferOverlays } else { Counter::BufferPartialRenames }, 1);
        true
    }

    /// Whether a copy of this size is cheaper than ending the passes. If so, it is charged to the budget.
    fn afford_copy(&mut self, bytes: u32) -> bool {
        if bytes <= ALWAYS_WORTH_BYTES {
            return true;
        }
        // Where memory is shared the GPU is most likely tile-based, and elsewhere the end of a pass costs little.
        let pixels = self.passes.open.pixels().max(self.passes.parked.pixels());
        let budget =
            if self.device.has(Feature::UnifiedMemory) { BUDGET_BYTES_PER_PIXEL * u64::from(pixels) } else { 0 };
        let spent = &mut self.resources.buffers.overlays.spent_bytes;
        let is_affordable = *spent + u64::from(bytes) <= budget;
        if is_affordable {
            *spent += u64::from(bytes);
        }
        is_affordable
    }

    fn repoint(&mut self, handle: BufferHandle, buffer: Buffer) {
        if let Some(old) = self.resources.buffers.map.insert(handle, buffer) {
            self.resources.buffers.unbind(handle, &old, self.encoder.garbage());
            self.passes.rebind_buffer(&old);
        }
    }

    /// Copies what was written to each overlay back to the client's storage. No pass is open or parked.
    pub(super) fn write_back_overlays(&mut self) {
        for handle in self.resources.buffers.overlays.handles() {
            let buffers = &mut self.resources.buffers;
            let (Some(mut overlay), Some(&current)) = (buffers.overlays.remove(handle), buffers.map.get(handle)) else {
                continue;
            };
            overlay.push(current);
            let original = overlay.write_back(self.encoder);
            self.encoder.garbage().storage(current.storage);
            self.repoint(handle, original);
        }
        let overlays = &mut self.resources.buffers.overlays;
        (overlays.has_partial, overlays.has_copied) = (false, false);
    }
}
