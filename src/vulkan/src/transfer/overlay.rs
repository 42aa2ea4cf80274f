//! Writing to a buffer that a pass still has to read, without ending the pass.
//!
//! Server thread only. The handle is pointed at a copy, the *overlay*, which is made and written ahead of the pass.
//! Once no pass is left the written ranges go back to the client's storage, and the handle with them. Nothing else
//! is written back, since the client may be storing to the rest through its mapping.

use std::collections::hash_map::Entry;
use std::mem;
use std::ops::Range;

use smallvec::SmallVec;
use tuff_wire::{BufferHandle, Counter, Memory, Placement};

use crate::buffer::Buffer;
use crate::device::Feature;
use crate::error::Result;
use crate::memory::Heap;
use crate::pass::PassId;
use crate::server::Server;

/// Copying this much costs any device less than ending a pass.
const ALWAYS_WORTH_BYTES: u32 = 64 << 10;

pub struct Overlay {
    pub original: Buffer,
    written: SmallVec<[Range<u32>; 4]>,
}

impl Overlay {
    /// Joins the ranges that meet, so that the copies back do not wait for each other.
    pub fn note_write(&mut self, mut range: Range<u32>) {
        self.written.retain(|old| {
            let apart = old.end < range.start || range.end < old.start;
            if !apart {
                range = range.start.min(old.start)..range.end.max(old.end);
            }
            apart
        });
        self.written.push(range);
    }
}

impl Server {
    /// Makes `range` of a buffer ready for a copy that runs ahead of the passes.
    pub(super) fn claim_range(&mut self, handle: BufferHandle, range: Range<u32>) -> Result<()> {
        let Some(&(mut old)) = self.buffers.map.get(handle) else { return Ok(()) };
        let Some(mut new) = self.storage_for_overlay(&old) else { return self.claim_buffer(&old, true) };
        for Range { start, end } in [0..range.start, range.end..old.storage.size] {
            self.copy_between((&mut old, start), (&mut new, start), end.saturating_sub(start))?;
        }
        match self.buffers.overlays.entry(handle) {
            Entry::Occupied(_) => self.encoder.garbage().storage(old.storage),
            Entry::Vacant(first) => _ = first.insert(Overlay { original: old, written: SmallVec::new() }),
        }
        self.repoint(handle, new);
        self.device.counters.add(Counter::BufferOverlays, 1);
        Ok(())
    }

    /// `None` if no pass is in the way, or it is better to end them.
    fn storage_for_overlay(&mut self, buffer: &Buffer) -> Option<Buffer> {
        let [read, written] = [buffer.used_in, buffer.written_in].map(|stamp| self.stamped(stamp) != [false; 2]);
        // Where memory is shared the GPU is most likely a tiler, which moves several bytes a pixel at each break.
        let pixels =
            if self.device.has(Feature::UnifiedMemory) { self.pass.pixels().max(self.parked.pixels()) } else { 0 };
        let worth = buffer.storage.size <= pixels.max(ALWAYS_WORTH_BYTES) && self.device.has(Feature::BufferOverlays);
        if !read || written || !worth || !self.has_passes() {
            return None;
        }
        let allocate = if buffer.block.is_shared { Heap::allocate } else { Heap::allocate_alone };
        let storage = allocate(&self.heap, buffer.storage.size, Placement::Device)?.storage;
        self.buffers.wrap(storage, &self.heap)
    }

    fn repoint(&mut self, handle: BufferHandle, buffer: Buffer) {
        if let Some(old) = self.buffers.map.insert(handle, buffer) {
            self.state.dirty |= self.buffers.unbind(handle, &old, self.encoder.garbage());
        }
    }

    /// No pass is open or parked.
    pub fn lift_overlays(&mut self) -> Result<()> {
        let mut overlays = mem::take(&mut self.buffers.overlays);
        for (handle, mut overlay) in overlays.drain() {
            let Some(&(mut top)) = self.buffers.map.get(handle) else { continue };
            if top.written_in != PassId::NEVER {
                overlay.note_write(0..top.storage.size);
            }
            for Range { start, end } in overlay.written {
                self.copy_between((&mut top, start), (&mut overlay.original, start), end - start)?;
            }
            self.encoder.garbage().storage(top.storage);
            self.repoint(handle, overlay.original);
        }
        self.buffers.overlays = overlays;
        Ok(())
    }
}
