//! Converts pixels between buffers in compute, so that packing into a pixel buffer, or unpacking from one, never waits.
//!
//! Server thread only. The constants are laid out as the shaders read them. `shaders/pixels.comp` converts any layout, and
//! `shaders/shuffle.comp` is a much cheaper one for the usual layouts, which differ only in the order of their bytes.

use tuff_wire::{BufferOffset, PixelRows, record::ConvertPixels};

use super::convert::dispatch;
use crate::device::{Result, Skip};
use crate::passes::Scheduler;
use crate::pipelines::{Pipelines, Shader};
use crate::transfer::{buffer_to_read, buffer_to_write};

pub fn convert_pixels(scheduler: &mut Scheduler, pipelines: &mut Pipelines, record: &ConvertPixels) -> Result<()> {
    let &ConvertPixels { source, destination, size: [width, rows], conversion } = record;
    let (conversion, aspect) = (conversion.towards(destination.layout), conversion.aspect);
    let row_bytes = |side: PixelRows| width * side.layout.pixel_bytes(aspect) as u32;
    let [read, written] =
        [source, destination].map(|side| side.start.with_size((rows - 1) * side.stride + row_bytes(side)));
    let to = buffer_to_write(scheduler, written.buffer)?;
    let from = buffer_to_read(scheduler, read)?;
    if from.clamp(read.offset, read.size) < read.size || to.clamp(written.offset, written.size) < written.size {
        return Err(Skip::OutOfRange.into());
    }
    let lead = written.offset % 4;
    let is_tight = [source, destination].iter().all(|&side| side.stride == row_bytes(side));
    let has_aligned_rows = lead == 0 && (is_tight || destination.stride.is_multiple_of(4));
    if let Some(picks) = conversion.byte_picks(source.layout, destination.layout).filter(|_| has_aligned_rows) {
        let (width, rows) = if is_tight { (width * rows, 1) } else { (width, rows) };
        let [from_bytes, to_bytes] = [source, destination].map(|side| side.layout.pixel_bytes(aspect) as u32);
        let row_words = (width * to_bytes).div_ceil(4);
        let parameters = [
            [u32::from_le_bytes(picks), from_bytes, to_bytes, row_words],
            [width, rows, source.stride, destination.stride],
        ];
        let ranges = [source.start, destination.start];
        return dispatch(scheduler, pipelines, Shader::ShufflePixels, &ranges, rows * row_words, 4, &parameters);
    }
    let latest_start = if destination.stride.is_multiple_of(4) { lead } else { 3 };
    let row_words = (latest_start + row_bytes(destination)).div_ceil(4);
    let swizzle = conversion.swizzle.0.iter().rev().fold(0, |all, &channel| all << 4 | channel as u32);
    let steps = swizzle | u32::from(conversion.luminance_sum) << 16 | u32::from(conversion.clamp) << 17;
    let side = |side: PixelRows, last| {
        let [offsets, widths, coding] = side.layout.words(aspect);
        [offsets, widths, coding, last]
    };
    let parameters = [
        side(source, steps),
        side(destination, lead),
        [width, rows, source.stride, destination.stride],
        [row_words, 0, 0, 0],
    ];
    let ranges = [source.start, BufferOffset { offset: written.offset - lead, ..destination.start }];
    dispatch(scheduler, pipelines, Shader::ConvertPixels, &ranges, rows * row_words, 4, &parameters)
}
