//! Packing pixels into a pixel buffer and unpacking them from one, on the GPU, so that the calling thread never waits
//! (OpenGL 4.6, sections 8.4.4.1 and 18.2.9).
//!
//! Pixels that already have the stored layout are copied. Others pass through a scratch buffer, a band of rows at a time,
//! and a compute shader converts them.

use tuff_pixel::{Aspect, Conversion, Format, Numeric, Swizzle};
use tuff_wire::{
    Features, MAX_CONVERTED_BYTES, Pitch, PixelRows, Placement, Stream,
    record::{ConvertPixels, DownloadImage, UploadImage},
};

use super::{Subresource, Transfer};
use crate::{Result, objects::buffer::Buffer, stream::Recorder};

/// The most bytes of stored texels in one band, which keeps the scratch buffer within a shared block of memory.
const BAND_BYTES: usize = 4 << 20;

/// Some rows of one slice of a transfer.
struct Band {
    /// Where the rows are in the level.
    origin: [u32; 3],
    size: [u32; 3],
    /// Where they are in the pixel buffer.
    transfer: Transfer,
}

impl Band {
    /// The rows in the pixel buffer. `written` notes that the GPU writes them.
    fn in_buffer(&self, buffer: &Buffer, stream: &Stream, written: bool) -> PixelRows {
        let (start, end) = (self.transfer.start as u32, self.transfer.end() as u32);
        if written {
            // The shader writes whole words, so the CPU must keep away from the bytes that share one with a pixel.
            buffer.written_at(stream, start & !3..end.next_multiple_of(4).min(buffer.size()));
        }
        let stride = if self.transfer.size[1] > 1 { self.transfer.row_stride } else { self.transfer.row_bytes() };
        PixelRows { start: buffer.at(stream, start), layout: self.transfer.layout.into(), stride: stride as u32 }
    }

    /// Allocates room for the rows, tightly packed in `format`. It lasts until the GL call ends.
    fn in_scratch(&self, recorder: &mut Recorder, format: Format, aspect: Aspect) -> Result<PixelRows> {
        let start = recorder.scratch(format.box_bytes(aspect, self.size), Placement::Device)?.at(&recorder.stream, 0);
        Ok(PixelRows { start, layout: format.into(), stride: self.size[0] * format.aspect_bytes(aspect) as u32 })
    }

    fn convert(&self, stream: &mut Stream, source: PixelRows, destination: PixelRows, conversion: Conversion) {
        let [width, rows, _] = self.transfer.size;
        stream.write(ConvertPixels { source, destination, size: [width, rows], conversion });
    }
}

/// Cuts the box at `origin` into bands. `size` differs from the transfer's for a 1D array, whose layers GL counts as rows.
fn bands(origin: [u32; 3], size: [u32; 3], stored: Format, transfer: &Transfer) -> impl Iterator<Item = Band> {
    let ([width, height, depth], rows_are_layers) = (transfer.size, size != transfer.size);
    let stored_row_bytes = width as usize * usize::from(stored.info().block_bytes);
    let step = (BAND_BYTES / stored_row_bytes).min(MAX_CONVERTED_BYTES / transfer.row_stride).max(1);
    let starts = (0..depth).flat_map(move |z| (0..height).step_by(step).map(move |y| (y, z)));
    starts.map(move |(y, z)| {
        let rows = (height - y).min(step as u32);
        let (shift, size) = if rows_are_layers { ([0, 0, y], [width, 1, rows]) } else { ([0, y, z], [width, rows, 1]) };
        Band {
            origin: [0, 1, 2].map(|axis| origin[axis] + shift[axis]),
            size,
            transfer: transfer.part([0, y, z], [width, rows, 1]),
        }
    })
}

impl Subresource {
    /// Whether the compute shader can convert between this level and the pixel buffer of `transfer`.
    fn converts_on_gpu(&self, recorder: &Recorder, transfer: &Transfer) -> bool {
        let rows_are_apart = transfer.row_stride >= transfer.row_bytes();
        recorder.capabilities().has(Features::PIXEL_CONVERSION)
            && rows_are_apart
            && transfer.operations.is_none()
            && !self.shape.stored.is_compressed()
    }

    /// The pitch with which the GPU can copy the box of `transfer`, if `conversion` leaves its bytes as they are.
    fn plain_pitch(&self, size: [u32; 3], transfer: &Transfer, conversion: Conversion) -> Option<Pitch> {
        let stored = self.shape.stored;
        let is_in_range = stored.info().numeric == Numeric::Unorm || conversion.aspect != Aspect::Color;
        let is_unchanged = conversion.swizzle == Swizzle::IDENTITY && (!conversion.clamp || is_in_range);
        transfer
            .direct_pitch(stored, conversion.aspect)
            .filter(|_| is_unchanged && !self.shape.is_widened() && size == transfer.size)
    }

    /// Packs one aspect of a box into `buffer`. Returns false, having done nothing, if only the CPU can.
    pub fn pack_on_gpu(
        &self,
        recorder: &mut Recorder,
        [origin, size]: [[u32; 3]; 2],
        buffer: &Buffer,
        transfer: &Transfer,
        conversion: Conversion,
    ) -> Result<bool> {
        let (aspect, conversion) = (conversion.aspect, conversion.towards(transfer.layout.into()));
        if let Some(pitch) = self.plain_pitch(size, transfer, conversion) {
            let source = self.readable_region(recorder, origin, size)?;
            let destination = buffer.written_at(&recorder.stream, transfer.start as u32..transfer.end() as u32);
            recorder.stream.write(DownloadImage { source, aspect, destination, pitch });
            return Ok(true);
        }
        // A sum of integers may need more than the 32 bits that the shader has.
        if !self.converts_on_gpu(recorder, transfer) || conversion.luminance_sum && transfer.layout.integer {
            return Ok(false);
        }
        for band in bands(origin, size, self.shape.stored, transfer) {
            let source = self.readable_region(recorder, band.origin, band.size)?;
            let mut rows = band.in_scratch(recorder, self.shape.stored, aspect)?;
            recorder.stream.write(DownloadImage { source, aspect, destination: rows.start, pitch: Pitch::default() });
            if self.shape.is_widened() {
                let exact = band.in_scratch(recorder, self.shape.exact(), aspect)?;
                band.convert(&mut recorder.stream, std::mem::replace(&mut rows, exact), exact, Conversion::of(aspect));
            }
            let destination = band.in_buffer(buffer, &recorder.stream, true);
            band.convert(&mut recorder.stream, rows, destination, conversion);
        }
        Ok(true)
    }

    /// Unpacks a box of colours from `buffer`. Returns false, having done nothing, if only the CPU can.
    pub fn unpack_on_gpu(
        &self,
        recorder: &mut Recorder,
        [origin, size]: [[u32; 3]; 2],
        buffer: &Buffer,
        transfer: &Transfer,
    ) -> Result<bool> {
        let (aspect, conversion) = (Aspect::Color, Conversion::of(Aspect::Color));
        if self.shape.format.is_compressed() || !self.shape.stored.has(aspect) || !transfer.layout.order.has(aspect) {
            return Ok(false);
        } else if let Some(pitch) = self.plain_pitch(size, transfer, conversion) {
            let stream = &mut recorder.stream;
            let (source, destination) = (buffer.at(stream, transfer.start as u32), self.region(stream, origin, size));
            stream.write(UploadImage { source, pitch, aspect, destination });
            return Ok(true);
        } else if !self.converts_on_gpu(recorder, transfer) {
            return Ok(false);
        }
        for band in bands(origin, size, self.shape.stored, transfer) {
            let mut rows = band.in_buffer(buffer, &recorder.stream, false);
            for format in self.shape.is_widened().then(|| self.shape.exact()).into_iter().chain([self.shape.stored]) {
                let next = band.in_scratch(recorder, format, aspect)?;
                band.convert(&mut recorder.stream, std::mem::replace(&mut rows, next), next, conversion);
            }
            let destination = self.region(&recorder.stream, band.origin, band.size);
            recorder.stream.write(UploadImage { source: rows.start, pitch: Pitch::default(), aspect, destination });
        }
        Ok(true)
    }
}
