//! Reading pixels from a level into the application's memory or a pixel buffer (OpenGL 4.6, sections 8.11.4 and 18.2).
//!
//! If a pixel buffer wants the stored layout, the GPU copies into it and nobody waits. In every other case the calling
//! thread waits for a readback and converts it. So the methods here must be called with no lock held.

use tuff_pixel::{Aspect, ClientLayout, Conversion, Encoding, Format, Order, Source, Swizzle, Target};
use tuff_wire::{Pitch, Placement, record::DownloadImage};

use super::{Subresource, Texture, Transfer, upload::Area};
use crate::{
    Error, Result,
    edge::OffsetOrPointerMut,
    error::require,
    stream::{Recorder, Scratch},
};

/// A layout that holds the colours of every format that is not an integer format.
pub const FLOAT_COLORS: ClientLayout = ClientLayout::new(Order::Rgba, Encoding::F32);

impl Subresource {
    /// Records a copy of one aspect of a box into a new readback buffer, tightly packed in the stored format.
    pub fn fetch(&self, recorder: &mut Recorder, origin: [u32; 3], size: [u32; 3], aspect: Aspect) -> Result<Scratch> {
        let copy = recorder.scratch(self.shape.stored.box_bytes(aspect, size), Placement::HostRead)?;
        let stream = &mut recorder.stream;
        let (source, destination) = (self.region(stream, origin, size), copy.at(stream, 0));
        stream.write(DownloadImage { source, aspect, destination, pitch: Pitch::default() });
        Ok(copy)
    }

    /// Reads back the colours of a box, tightly packed in the format whose values the level holds.
    pub fn read_exact(&self, recorder: &mut Recorder, origin: [u32; 3], size: [u32; 3]) -> Result<Vec<u8>> {
        let (aspect, exact) = (Aspect::Color, self.shape.exact());
        let mut copy = self.fetch(recorder, origin, size, aspect)?;
        let stored = copy.read_back(recorder);
        if !self.shape.is_widened() {
            return Ok(stored.to_vec());
        }
        let mut bytes = vec![0; exact.box_bytes(aspect, size) as usize];
        let source = Source::tight(stored, self.shape.stored, aspect, size);
        tuff_pixel::convert(source, Target::tight(&mut bytes, exact, aspect, size), size, Conversion::of(aspect));
        Ok(bytes)
    }

    /// Reads back a box and converts it into `target`. `size` is in image coordinates, and `gl_size` is the same box in
    /// GL's, which is how `target` is laid out.
    pub fn read(
        &self,
        recorder: &mut Recorder,
        origin: [u32; 3],
        [size, gl_size]: [[u32; 3]; 2],
        target: Target,
        conversion: Conversion,
    ) -> Result {
        let (stored, aspect) = (self.shape.stored, conversion.aspect);
        if !target.layout.has_bytes_of(stored, aspect) {
            recorder.stream.count_converted(
                size.iter().fold(target.layout.pixel_bytes(aspect), |bytes, &side| bytes * side as usize),
            );
        }
        if self.shape.is_widened() {
            let exact = self.read_exact(recorder, origin, size)?;
            tuff_pixel::convert(
                Source::tight(&exact, self.shape.exact(), aspect, gl_size),
                target,
                gl_size,
                conversion,
            );
            return Ok(());
        } else if !stored.is_compressed() {
            let mut copy = self.fetch(recorder, origin, size, aspect)?;
            tuff_pixel::convert(
                Source::tight(copy.read_back(recorder), stored, aspect, gl_size),
                target,
                gl_size,
                conversion,
            );
            return Ok(());
        }
        let (plain, whole) = (stored.decompressed(), self.shape.size);
        let mut texels = vec![0; plain.box_bytes(aspect, whole) as usize];
        tuff_pixel::decompress(
            stored,
            self.fetch(recorder, [0; 3], whole, aspect)?.read_back(recorder),
            whole,
            &mut texels,
        );
        let all = Source::tight(&texels, plain, aspect, whole);
        let [x, y, z] = origin.map(|coordinate| coordinate as usize);
        let start = z * all.image_stride + y * all.row_stride + x * plain.aspect_bytes(aspect);
        tuff_pixel::convert(Source { data: &texels[start..], ..all }, target, size, conversion);
        Ok(())
    }

    /// Reads back a box as tightly packed pixels of `layout`.
    pub fn read_tight(
        &self,
        recorder: &mut Recorder,
        origin: [u32; 3],
        size: [u32; 3],
        layout: ClientLayout,
        swizzle: Swizzle,
    ) -> Result<Vec<u8>> {
        let mut bytes = vec![0; size.iter().fold(layout.pixel_bytes(), |bytes, &side| bytes * side as usize)];
        for &aspect in self.shape.format.base.planes().iter().filter(|&&aspect| layout.order.has(aspect)) {
            let target = Target::tight(&mut bytes, layout, aspect, size);
            self.read(recorder, origin, [size; 2], target, Conversion { swizzle, ..Conversion::of(aspect) })?;
        }
        Ok(bytes)
    }

    /// Packs the box at `origin` as `transfer` describes, with every aspect that its layout has. `conversion` says how
    /// colours are treated.
    pub fn pack(
        &self,
        recorder: &mut Recorder,
        origin: [u32; 3],
        size: [u32; 3],
        transfer: &Transfer,
        pixels: OffsetOrPointerMut,
        conversion: Conversion,
    ) -> Result {
        let conversion = Conversion { swizzle: self.shape.format.base.packed(), ..conversion };
        let convert = |recorder: &mut Recorder, transfer: &Transfer, bytes: &mut [u8]| {
            let mut planes =
                self.shape.format.base.planes().iter().filter(|&&aspect| transfer.layout.order.has(aspect));
            if let Some(operations) = &transfer.operations {
                let layout = super::lossless_layout(self.shape.format);
                let plain = self.read_tight(recorder, origin, size, layout, conversion.swizzle)?;
                let (changed, layout) =
                    operations.apply(Source::tight(&plain, layout, Aspect::Color, transfer.size), transfer.size);
                for &aspect in planes {
                    let source = Source::tight(&changed, layout, aspect, transfer.size);
                    tuff_pixel::convert(
                        source,
                        transfer.target(bytes),
                        transfer.size,
                        Conversion {
                            aspect,
                            swizzle: Swizzle::IDENTITY,
                            clamp: conversion.clamp && aspect == Aspect::Color,
                            ..conversion
                        },
                    );
                }
                return Ok(());
            }
            planes.try_for_each(|&aspect| {
                self.read(
                    recorder,
                    origin,
                    [size, transfer.size],
                    transfer.target(bytes),
                    Conversion { aspect, ..conversion },
                )
            })
        };
        let Some(buffer) = &transfer.buffer else {
            return if pixels.is_null() {
                Ok(())
            } else {
                transfer.write_client(pixels, |bytes| convert(recorder, transfer, bytes))?
            };
        };

        let unchanged = conversion.swizzle == Swizzle::IDENTITY && (!conversion.clamp || is_unit(self.shape.stored));
        if let Some(pitch) = transfer
            .direct_pitch(self.shape.stored)
            .filter(|_| unchanged && !self.shape.is_widened() && size == transfer.size)
        {
            let stream = &mut recorder.stream;
            let destination = buffer.written_at(stream, transfer.start as u32..transfer.end() as u32);
            stream.write(DownloadImage {
                source: self.region(stream, origin, size),
                aspect: Aspect::Color,
                destination,
                pitch,
            });
            return Ok(());
        }
        let (row_bytes, rows) = (transfer.row_bytes(), transfer.size[1]);
        let tight =
            Transfer { row_stride: row_bytes, image_stride: row_bytes * rows as usize, start: 0, ..transfer.clone() };
        let mut bytes = vec![0; tight.end()];
        convert(recorder, &tight, &mut bytes)?;
        // Padding between rows must keep its contents, so padded rows are written one at a time.
        let run = if transfer.end() - transfer.start == bytes.len() { bytes.len() } else { row_bytes };
        for (row, data) in (0..).zip(bytes.chunks(run)) {
            buffer.write(recorder, transfer.offset_of([0, row % rows, row / rows]) as u32, data)?;
        }
        Ok(())
    }
}

fn is_unit(format: Format) -> bool {
    format.info().numeric == tuff_pixel::Numeric::Unorm
}

/// The size of a level in GL's coordinates, or zeros if it is not defined.
pub fn level_extent(texture: &Texture, face: Option<usize>, level: u32) -> [u32; 3] {
    let [width, height, depth] = texture.lock().shape(level, face.unwrap_or(0)).map_or([0; 3], |shape| shape.size);
    texture.target.swap_layers([width, height, depth * if face.is_none() { texture.target.faces() as u32 } else { 1 }])
}

/// Checks `part` against the size of a level. Without `part`, returns the whole level.
pub fn area_in(texture: &Texture, face: Option<usize>, level: u32, part: Option<Area>) -> Result<Area> {
    let extent = level_extent(texture, face, level);
    let [origin, size] = part.unwrap_or([[0; 3], extent]);
    require((0..3).all(|axis| origin[axis] + size[axis] <= extent[axis].max(u32::from(axis > 0))), Error::InvalidValue)
        .map(|()| [origin, size])
}
