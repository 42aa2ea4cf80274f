//! The pixels of a command in a display list, copied when it is compiled.

use tuff_pixel::Encoding;

use crate::{
    Context, Result,
    buffer::BufferTarget,
    edge::{GlEnum, In},
    texture::{Direction, PixelStores, client_layout},
};

/// The bytes from the command's pointer on, and the state that says how they are laid out.
pub struct KeptPixels {
    bytes: Option<Vec<u8>>,
    stores: PixelStores,
}

impl KeptPixels {
    /// Runs the command with its pointer, and with the state that it was compiled under.
    pub fn replay(&self, context: &mut Context, command: impl FnOnce(&mut Context, *const u8) -> Result) -> Result {
        let stores = std::mem::replace(&mut context.pixel_stores, self.stores);
        let buffer = context.buffers.bound_mut(BufferTarget::PixelUnpack).take();
        let result = command(context, self.bytes.as_ref().map_or(std::ptr::null(), Vec::as_ptr));
        context.pixel_stores = stores;
        *context.buffers.bound_mut(BufferTarget::PixelUnpack) = buffer;
        result
    }
}

impl Context {
    /// `length` bytes from the pixel buffer or from memory. `None` for a null pointer.
    pub(crate) fn unpacked_bytes(&mut self, pointer: In<u8>, length: usize) -> Result<Option<Vec<u8>>> {
        let offset = pointer.offset();
        Ok(match self.pixel_buffer(Direction::Unpack, Some(offset.saturating_add(length)).filter(|_| length > 0))? {
            Some(buffer) if length > 0 => {
                Some(buffer.read(&mut self.recorder, offset as u32..(offset + length) as u32)?.to_vec())
            }
            None if !pointer.is_null() => Some(pointer.bytes(length)?.to_vec()),
            _ => None,
        })
    }

    pub fn keep_blocks(&mut self, length: i32, data: In<u8>) -> Result<KeptPixels> {
        Ok(KeptPixels { bytes: self.unpacked_bytes(data, length.max(0) as usize)?, stores: self.pixel_stores })
    }

    /// Where the arguments are invalid nothing is kept, and the replay raises the error.
    pub fn keep_pixels(&mut self, format: u32, encoding: u32, size: &[i32], pixels: In<u8>) -> Result<KeptPixels> {
        let layout = Encoding::parse(encoding).and_then(|encoding| client_layout(self.api(), format, encoding));
        let sides = std::array::from_fn(|axis| size.get(axis).map_or(1, |&side| side.max(0) as u32));
        let Ok(layout) = layout else { return Ok(KeptPixels { bytes: None, stores: self.pixel_stores }) };
        let transfer = self.transfer(Direction::Unpack, layout, sides, size.len() as u8, pixels.offset())?;
        let length = transfer.end() - if transfer.buffer.is_some() { pixels.offset() } else { 0 };
        Ok(KeptPixels {
            bytes: self.unpacked_bytes(pixels, if transfer.is_empty() { 0 } else { length })?,
            stores: self.pixel_stores,
        })
    }
}
