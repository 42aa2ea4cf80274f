//! The ring buffer that holds one context's transient data: uniforms, client arrays and staging. It is used on the
//! context's thread.
//!
//! [`Ring`] owns the buffers, and [`RingSpace`] decides which of their bytes are free.

use tuff_wire::{BufferOffset, Placement, RingSpace, SequenceNumber, Stream};

use crate::{Device, Result, stream::Scratch};

const FIRST_CAPACITY: u64 = 1 << 20;
/// Anything larger gets a buffer of its own, so that one big upload does not grow the ring for good.
const LARGEST_ITEM: u64 = 4 << 20;

#[derive(Default)]
pub struct Ring {
    space: RingSpace,
    buffer: Option<Scratch>,
    /// The rings that have been replaced, and the buffers of oversized items. Each is kept until the chunk that last
    /// uses it has been published.
    retired: Vec<(SequenceNumber, Scratch)>,
}

impl Ring {
    #[inline(always)]
    pub fn allocate(
        &mut self,
        stream: &mut Stream,
        device: &Device,
        size: usize,
        alignment: u32,
    ) -> Result<(BufferOffset, &mut [u8])> {
        let (buffer, offset) = if size as u64 > LARGEST_ITEM {
            (Some(self.allocate_apart(stream, device, size as u64)?), 0)
        } else {
            let offset = loop {
                match self.space.take(size as u64, alignment.into(), stream.sequence_number()) {
                    Some(offset) => break offset,
                    None => self.make_room(stream, device, size as u64)?,
                }
            };
            stream.hold(size as u64);
            (self.buffer.as_mut(), offset)
        };
        let buffer = buffer.expect("there is a buffer where there is room");
        Ok((buffer.at(stream, offset), buffer.mapping().bytes_mut(offset as usize..offset as usize + size)))
    }

    #[cold]
    fn allocate_apart(&mut self, stream: &mut Stream, device: &Device, size: u64) -> Result<&mut Scratch> {
        let own = Scratch::new(stream, device, size, Placement::HostWrite)?;
        let index = self.retired.len();
        self.retired.push((stream.sequence_number(), own));
        Ok(&mut self.retired[index].1)
    }

    #[cold]
    fn make_room(&mut self, stream: &mut Stream, device: &Device, size: u64) -> Result {
        let budget = (stream.channel().memory.allowance() / 4).max(FIRST_CAPACITY).max(2 * size);
        let max_capacity = 1 << budget.ilog2();
        let too_large = (self.space.capacity() > 2 * max_capacity).then_some(max_capacity);
        let capacity = too_large.or_else(|| self.space.make_room(stream, size, FIRST_CAPACITY..=max_capacity));
        let Some(capacity) = capacity else { return Ok(()) };
        let next = Scratch::new(stream, device, capacity, Placement::HostWrite)?;
        self.retired.extend(self.buffer.replace(next).map(|old| (stream.sequence_number(), old)));
        self.space = RingSpace::new(capacity);
        Ok(())
    }

    /// Drops the retired buffers that only earlier chunks use.
    #[inline]
    pub fn retire(&mut self, stream: &Stream) {
        if !self.retired.is_empty() {
            self.retired.retain(|(user, _)| *user >= stream.sequence_number());
        }
    }
}
