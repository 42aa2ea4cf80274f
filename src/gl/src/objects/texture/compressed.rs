//! Writing and reading the blocks of compressed images (OpenGL 4.6, section 8.7), on the calling context's thread.
//!
//! If the device lacks a format, the image holds the decoded texels, and the level keeps a copy of the blocks so that
//! they can be read back.

use tuff_pixel::Aspect;
use tuff_wire::{
    Pitch, Placement,
    record::{CopyBuffer, DownloadImage},
};

use super::{
    Direction, ImageTarget, InternalFormat, LockedTexture, PixelStores, Subresource, Texture, TextureState,
    TextureUnits, Transfer,
    download::area_in,
    upload::{Area, Region, dimensions_of, regions_of},
};
use crate::{
    Api, Result,
    edge::{OffsetOrPointer, OffsetOrPointerMut},
    error::require,
    objects::buffer::{Buffer, BufferBindings},
    stream::Recorder,
};

/// Calls `visit` with the bytes that each row of blocks of `region` occupies, in a level of size `whole`.
fn block_rows(format: &InternalFormat, whole: [u32; 3], region: Region, mut visit: impl FnMut(std::ops::Range<usize>)) {
    let bytes = |size| format.nominal().box_bytes(Aspect::Color, size) as usize;
    let ([x, y, z], [width, height, depth]) = (region.origin, region.size);
    for slice in z..z + depth {
        for row in (y..y + height).step_by(format.nominal().info().block_height.into()) {
            let start = bytes([whole[0], whole[1], slice]) + bytes([whole[0], row, 1]) + bytes([x, 1, 1]);
            visit(start..start + bytes([width, 1, 1]));
        }
    }
}

impl TextureState {
    pub fn write_blocks(&mut self, recorder: &mut Recorder, region: Region, blocks: &[u8]) -> Result {
        let subresource = self.subresource(recorder, region.level, region.face)?;
        let (format, nominal) = (subresource.shape.format, subresource.shape.format.nominal());
        if subresource.shape.stored == nominal {
            return subresource.stage(recorder, region, Aspect::Color, |staging| staging.copy_from_slice(blocks));
        }
        let kept = &mut self
            .level_mut(region.level, region.face)
            .ok_or(error!(InvalidOperation, "level {} is not defined", region.level))?
            .blocks;
        kept.resize(nominal.box_bytes(Aspect::Color, subresource.shape.size) as usize, 0);
        let mut rest = blocks;
        block_rows(format, subresource.shape.size, region, |row| {
            let (data, after) = rest.split_at(row.len());
            kept[row].copy_from_slice(data);
            rest = after;
        });
        recorder.stream.count_converted(nominal.decompressed().box_bytes(Aspect::Color, region.size) as usize);
        subresource.stage(recorder, region, Aspect::Color, |staging| {
            tuff_pixel::decompress(nominal, blocks, region.size, staging)
        })
    }
}

impl LockedTexture<'_> {
    /// Reads `region` as GL describes it: as blocks, or as texels if the format is not compressed.
    pub fn read_blocks(&mut self, recorder: &mut Recorder, region: Region) -> Result<Vec<u8>> {
        let subresource = self.subresource(recorder, region.level, region.face)?;
        let format = subresource.shape.format;
        if !format.is_compressed() || subresource.shape.stored == format.nominal() {
            return self.unlocked(|| subresource.read_exact(recorder, region.origin, region.size));
        }
        let kept = &mut self
            .level_mut(region.level, region.face)
            .ok_or(error!(InvalidOperation, "level {} is not defined", region.level))?
            .blocks;
        kept.resize(format.nominal().box_bytes(Aspect::Color, subresource.shape.size) as usize, 0);
        let mut blocks = Vec::new();
        block_rows(format, subresource.shape.size, region, |row| blocks.extend_from_slice(&kept[row]));
        Ok(blocks)
    }
}

fn compressed_format(api: Api, raw: u32) -> Result<&'static InternalFormat> {
    InternalFormat::find_in(api, raw)
        .filter(|format| format.is_compressed())
        .ok_or(error!(InvalidEnum, "{enum} is not a compressed format of this context", raw))
}

/// The tightly packed blocks of a box, from the application's memory or the pixel buffer. `None` for a null pointer.
pub fn take_blocks<'a>(
    recorder: &mut Recorder,
    stores: &PixelStores,
    buffers: &BufferBindings,
    format: &InternalFormat,
    size: [u32; 3],
    dimensions: u8,
    length: u32,
    data: OffsetOrPointer<'a>,
) -> Result<Option<std::borrow::Cow<'a, [u8]>>> {
    require(
        format.nominal().box_bytes(Aspect::Color, size) == u64::from(length),
        error!(InvalidValue, "the image's size in bytes does not match its blocks"),
    )?;
    let transfer =
        stores.block_transfer(buffers, Direction::Unpack, format.nominal(), size, dimensions, data.offset())?;
    let pack = |bytes: &[u8]| {
        let start = transfer.start;
        transfer.rows().flat_map(|row| &bytes[row.start - start..row.end - start]).copied().collect()
    };
    Ok(match &transfer.buffer {
        _ if length == 0 => None,
        Some(buffer) => Some(pack(&buffer.read(recorder, transfer.start as u32..transfer.end() as u32)?)),
        None if data.is_null() => None,
        None if transfer.is_tight() => Some(transfer.client_bytes(data)?.into()),
        None => Some(pack(transfer.client_bytes(data)?)),
    })
}

pub fn update_blocks(
    api: Api,
    recorder: &mut Recorder,
    stores: &PixelStores,
    buffers: &BufferBindings,
    texture: &Texture,
    face: Option<usize>,
    level: u32,
    origin: [u32; 3],
    size: [u32; 3],
    (format, length, data): (u32, u32, OffsetOrPointer),
) -> Result {
    // In ES a format that is not compressed merely differs from the texture's (OpenGL ES 3.2, section 8.7).
    let is_plain = InternalFormat::find_in(api, format).is_some_and(|it| !it.is_compressed());
    require(api != Api::Es || !is_plain, error!(InvalidOperation, "{enum} is not a compressed format", format))?;
    let format = compressed_format(api, format)?;
    let blocks = take_blocks(recorder, stores, buffers, format, size, dimensions_of(texture, face), length, data)?
        .unwrap_or_default();
    let mut state = texture.lock();
    for (index, region) in regions_of(recorder.device(), &mut state, face, level, origin, size)?.enumerate() {
        require(
            state.shape(level, region.face).is_some_and(|it| it.format == format),
            error!(InvalidOperation, "level {} is not defined, or has another format", level),
        )?;
        state.check_written_region(region)?;
        let length = format.nominal().box_bytes(Aspect::Color, region.size) as usize;
        if let Some(blocks) = blocks.get(index * length..(index + 1) * length).filter(|_| length > 0) {
            state.write_blocks(recorder, region, blocks)?;
        }
    }
    Ok(())
}

/// Has the GPU copy the blocks of `region` into a pixel buffer. They pass through scratch memory, because a copy from an
/// image needs an aligned offset and GL's may have any.
fn copy_blocks_to_buffer(
    source: &Subresource,
    recorder: &mut Recorder,
    region: Region,
    buffer: &Buffer,
    transfer: &Transfer,
) -> Result {
    let bytes = source.shape.stored.box_bytes(Aspect::Color, region.size);
    let (scratch, stream) = (recorder.scratch(bytes, Placement::Device)?, &mut recorder.stream);
    let (source, destination) = (source.region(stream, region.origin, region.size), scratch.at(stream, 0));
    stream.write(DownloadImage { source, aspect: Aspect::Color, destination, pitch: Pitch::default() });
    let size = if transfer.is_tight() { bytes as u32 } else { transfer.row_bytes() as u32 };
    for (offset, row) in (0..bytes as u32).step_by(size as usize).zip(transfer.rows()) {
        let destination = buffer.written_at(stream, row.start as u32..row.start as u32 + size);
        stream.write(CopyBuffer { source: scratch.at(stream, offset), destination, size });
    }
    Ok(())
}

pub fn get_blocks(
    recorder: &mut Recorder,
    stores: &PixelStores,
    buffers: &BufferBindings,
    texture: &Texture,
    face: Option<usize>,
    level: u32,
    area: Option<Area>,
    room: usize,
    data: OffsetOrPointerMut,
) -> Result {
    let [origin, size] = area_in(texture, face, level, area)?;
    let mut state = texture.lock();
    let regions = regions_of(recorder.device(), &mut state, face, level, origin, size)?;
    let format = state.shape(level, face.unwrap_or(0)).map(|shape| shape.format.nominal());
    let format = format
        .filter(|format| format.is_compressed())
        .ok_or(error!(InvalidOperation, "level {} is not compressed", level))?;
    require(
        regions.clone().all(|region| state.check_written_region(region).is_ok()),
        error!(InvalidValue, "the region is outside the texture, or is not whole blocks"),
    )?;
    let transfer =
        stores.block_transfer(buffers, Direction::Pack, format, size, dimensions_of(texture, face), data.offset())?;
    require(
        transfer.buffer.is_some() || transfer.end() <= room,
        error!(InvalidOperation, "the blocks need {} bytes", transfer.end()),
    )?;
    if let Some(buffer) =
        transfer.buffer.as_ref().filter(|_| state.shape(level, face.unwrap_or(0)).is_some_and(|it| it.stored == format))
    {
        for (index, region) in (0..).zip(regions.filter(|region| !region.is_empty())) {
            let part = transfer.part([0, 0, index], [transfer.size[0], transfer.size[1], region.size[2]]);
            copy_blocks_to_buffer(
                &state.subresource(recorder, region.level, region.face)?,
                recorder,
                region,
                buffer,
                &part,
            )?;
        }
        return Ok(());
    }
    let mut blocks = Vec::new();
    for region in regions.filter(|region| !region.is_empty()) {
        blocks.append(&mut state.read_blocks(recorder, region)?);
    }
    drop(state);
    let run = if transfer.is_tight() { blocks.len() } else { transfer.row_bytes() };
    for (row, bytes) in transfer.rows().zip(blocks.chunks(run.max(1))) {
        match &transfer.buffer {
            Some(buffer) => buffer.write(recorder, row.start as u32, bytes)?,
            None if data.is_null() => {}
            None => transfer
                .write_client(data, |room| room[row.start - transfer.start..][..bytes.len()].copy_from_slice(bytes))?,
        }
    }
    Ok(())
}

impl TextureUnits {
    pub fn define_blocks(
        &mut self,
        api: Api,
        recorder: &mut Recorder,
        stores: &PixelStores,
        buffers: &BufferBindings,
        target: ImageTarget,
        dimensions: u8,
        level: u32,
        format: u32,
        size: [u32; 3],
        border: i32,
        length: u32,
        data: OffsetOrPointer,
    ) -> Result {
        let format = compressed_format(api, format)?;
        require(border == 0, error!(InvalidValue, "a compressed image has no border"))?;
        let Some((texture, face, shape)) =
            self.check_definition(api, recorder.device(), target, dimensions, level, format, (size, 0))?
        else {
            return Ok(());
        };
        let blocks = take_blocks(recorder, stores, buffers, format, size, dimensions, length, data)?;
        let mut state = texture.lock();
        state.define(recorder.device(), level, face, shape);
        if let Some(blocks) = blocks {
            state.write_blocks(recorder, Region::whole(level, face, shape), &blocks)?;
            state.level_changed(recorder, level)?;
        }
        Ok(())
    }
}
