//! Where the current bytes of a buffer are while it has an overlay.
//!
//! Server thread only. An *overlay* is storage of the server's own that a handle points at in place of the client's,
//! until the pending passes have been recorded. It holds the buffer's bytes from 0 up to some length. A shorter overlay
//! hides only the start of an earlier one, which then stays in use for the bytes after that.

use std::ops::Range;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use tuff_wire::BufferHandle;

use super::buffer::Buffer;
use super::encoder::Encoder;

/// The most separate ranges that are tracked for one buffer, which bounds the search for neighbours.
const MAX_RANGES: usize = 512;

pub struct Overlay {
    /// The client's storage.
    pub original: Buffer,
    /// The earlier overlays that still hold current bytes, longest first. All are longer than the current one.
    earlier: Vec<Buffer>,
    /// The ranges in which the client's storage is out of date.
    written: SmallVec<[Range<u32>; 4]>,
    /// The length that a draw has needed an overlay to be extended to, and that later draws will probably need too.
    pub usual_length: u32,
}

impl Overlay {
    pub fn of(original: Buffer) -> Self {
        Self { original, earlier: Vec::new(), written: SmallVec::new(), usual_length: 0 }
    }

    pub fn is_full(&self) -> bool {
        self.written.len() >= MAX_RANGES
    }

    /// Notes a written range. Ranges that meet are merged, so that the copies back do not wait for each other.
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

    /// Takes over `current`, which the handle is about to stop pointing at.
    pub fn push(&mut self, current: Buffer) {
        if current.has_untracked_writes() {
            self.note_write(0..current.storage.size);
        }
        self.earlier.push(current);
    }

    /// Forgets the overlays that a new one of this length hides altogether.
    pub fn hide(&mut self, length: u32) {
        while self.earlier.pop_if(|overlay| overlay.storage.size <= length).is_some() {}
    }

    /// Copies the current bytes of `range` to the same place in `to`. The current overlay has been pushed.
    pub fn copy_out(&mut self, range: Range<u32>, to: &mut Buffer, encoder: &mut Encoder) {
        // What lies outside the written ranges comes from the client's storage, so that it waits for no other copy.
        let written = self.written.iter().cloned().reduce(|a, b| a.start.min(b.start)..a.end.max(b.end));
        let [start, end] = written.map_or([0; 2], |it| [it.start, it.end]).map(|at| at.clamp(range.start, range.end));
        for Range { start, end } in [range.start..start, end..range.end] {
            encoder.copy_buffer((&mut self.original, start), (to, start), end - start);
        }
        copy_from_overlays(&mut self.earlier, start..end, to, encoder);
    }

    /// Brings the client's storage up to date, and returns it. The current overlay has been pushed.
    pub fn write_back(mut self, encoder: &mut Encoder) -> Buffer {
        for range in self.written {
            copy_from_overlays(&mut self.earlier, range, &mut self.original, encoder);
        }
        self.original
    }
}

/// Copies each byte of `range` from the latest of `overlays` that holds it.
fn copy_from_overlays(overlays: &mut [Buffer], mut range: Range<u32>, to: &mut Buffer, encoder: &mut Encoder) {
    for overlay in overlays.iter_mut().rev() {
        let size = overlay.clamp(range.start, range.end - range.start);
        encoder.copy_buffer((overlay, range.start), (to, range.start), size);
        range.start += size;
        if range.is_empty() {
            break;
        }
    }
}

/// The overlays of all buffers. They end together, when no pass is pending.
#[derive(Default)]
pub struct Overlays {
    by_buffer: FxHashMap<BufferHandle, Overlay>,
    /// Whether any buffer may have an overlay that is shorter than itself.
    pub has_partial: bool,
    /// Whether any overlay holds bytes that were copied from a client's storage.
    pub has_copied: bool,
    /// The bytes that large copies have taken since the last submission.
    pub spent_bytes: u64,
    /// The number of writes that have ever gone to an overlay.
    pub writes: u64,
}

impl Overlays {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.by_buffer.is_empty()
    }

    pub fn get_mut(&mut self, handle: BufferHandle) -> Option<&mut Overlay> {
        self.by_buffer.get_mut(&handle)
    }

    pub fn insert(&mut self, handle: BufferHandle, overlay: Overlay) {
        self.by_buffer.insert(handle, overlay);
    }

    pub fn remove(&mut self, handle: BufferHandle) -> Option<Overlay> {
        self.by_buffer.remove(&handle)
    }

    pub fn handles(&self) -> SmallVec<[BufferHandle; 8]> {
        self.by_buffer.keys().copied().collect()
    }
}
