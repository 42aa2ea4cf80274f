//! The commands that transfer compressed blocks.
//!
//! Where the device lacks the format the image holds the decoded texels, and the level keeps the blocks for reading back.

use tuff_pixel::Aspect;

use super::{
    Direction, ImageTarget, InternalFormat, Texture, TextureState, TextureTarget,
    upload::{NAMED, Place},
};
use crate::{
    Context, Error, Result,
    edge::{In, Out},
    error::require,
    recorder::Recorder,
};

/// Calls `visit` with where each row of blocks of `place` lies among those of a level of `whole` size.
fn block_rows(format: &InternalFormat, whole: [u32; 3], place: Place, mut visit: impl FnMut(std::ops::Range<usize>)) {
    let bytes = |size| format.nominal().box_bytes(Aspect::Color, size) as usize;
    let ([x, y, z], [width, height, depth]) = (place.origin, place.size);
    for slice in z..z + depth {
        for row in (y..y + height).step_by(format.nominal().info().block_height.into()) {
            let start = bytes([whole[0], whole[1], slice]) + bytes([whole[0], row, 1]) + bytes([x, 1, 1]);
            visit(start..start + bytes([width, 1, 1]));
        }
    }
}

impl TextureState {
    pub fn write_blocks(&mut self, recorder: &mut Recorder, place: Place, blocks: &[u8]) -> Result {
        let home = self.home(recorder, place.level, place.face)?;
        let (format, nominal) = (home.shape.format, home.shape.format.nominal());
        if home.shape.stored == nominal {
            return home.stage(recorder, place, Aspect::Color, |staging| staging.copy_from_slice(blocks));
        }
        let kept = &mut self.level_mut(place.level, place.face).ok_or(Error::InvalidOperation)?.blocks;
        kept.resize(nominal.box_bytes(Aspect::Color, home.shape.size) as usize, 0);
        let mut rest = blocks;
        block_rows(format, home.shape.size, place, |row| {
            let (data, after) = rest.split_at(row.len());
            kept[row].copy_from_slice(data);
            rest = after;
        });
        home.stage(recorder, place, Aspect::Color, |staging| {
            tuff_pixel::decompress(nominal, blocks, place.size, staging)
        })
    }

    /// The bytes of `place` as GL describes them: blocks, or the texels of a format that is not compressed.
    pub fn read_blocks(&mut self, recorder: &mut Recorder, place: Place) -> Result<Vec<u8>> {
        let home = self.home(recorder, place.level, place.face)?;
        let format = home.shape.format;
        if !format.is_compressed() || home.shape.stored == format.nominal() {
            return home.read_exact(recorder, place.origin, place.size);
        }
        let kept = &mut self.level_mut(place.level, place.face).ok_or(Error::InvalidOperation)?.blocks;
        kept.resize(format.nominal().box_bytes(Aspect::Color, home.shape.size) as usize, 0);
        let mut blocks = Vec::new();
        block_rows(format, home.shape.size, place, |row| blocks.extend_from_slice(&kept[row]));
        Ok(blocks)
    }
}

impl Context {
    fn compressed_format(&self, raw: u32) -> Result<&'static InternalFormat> {
        InternalFormat::find_in(self.api(), raw).filter(|format| format.is_compressed()).ok_or(Error::InvalidEnum)
    }

    /// The blocks of a box, from memory or the pixel buffer. `None` for a null pointer.
    fn take_blocks<'a>(
        &mut self,
        format: &InternalFormat,
        size: [u32; 3],
        length: u32,
        data: &'a In<u8>,
    ) -> Result<Option<std::borrow::Cow<'a, [u8]>>> {
        require(format.nominal().box_bytes(Aspect::Color, size) == length.into(), Error::InvalidValue)?;
        let length = length as usize;
        Ok(match self.pixel_buffer(Direction::Unpack, Some(data.offset().saturating_add(length)))? {
            _ if length == 0 => None,
            Some(buffer) => {
                let start = data.offset() as u32;
                Some(buffer.read(&mut self.recorder, start..start + length as u32)?.to_vec().into())
            }
            None if data.is_null() => None,
            None => Some(data.slice(length)?),
        })
    }

    fn define_blocks(
        &mut self,
        target: ImageTarget,
        dimensions: u8,
        level: u32,
        format: u32,
        size: [u32; 3],
        border: i32,
        length: u32,
        data: In<u8>,
    ) -> Result {
        let format = self.compressed_format(format)?;
        require(border == 0, Error::InvalidValue)?;
        let Some((texture, face, shape)) = self.check_definition(target, dimensions, level, format, size)? else {
            return Ok(());
        };
        let blocks = self.take_blocks(format, size, length, &data)?;
        let mut state = texture.lock();
        state.define(self.recorder.device(), level, face, shape);
        if let Some(blocks) = blocks {
            state.write_blocks(&mut self.recorder, Place::whole(level, face, shape), &blocks)?;
            state.level_changed(&mut self.recorder, level)?;
        }
        drop(state);
        self.recorder.end_call();
        Ok(())
    }

    fn update_blocks(
        &mut self,
        texture: &Texture,
        face: Option<usize>,
        level: u32,
        origin: [u32; 3],
        size: [u32; 3],
        (format, length, data): (u32, u32, In<u8>),
    ) -> Result {
        let format = self.compressed_format(format)?;
        let blocks = self.take_blocks(format, size, length, &data)?.unwrap_or_default();
        let mut state = texture.lock();
        for (index, place) in self.places(&mut state, face, level, origin, size)?.enumerate() {
            require(state.check_written_place(place)?.format == format, Error::InvalidOperation)?;
            let length = format.nominal().box_bytes(Aspect::Color, place.size) as usize;
            if let Some(blocks) = blocks.get(index * length..(index + 1) * length).filter(|_| length > 0) {
                state.write_blocks(&mut self.recorder, place, blocks)?;
            }
        }
        drop(state);
        self.recorder.end_call();
        Ok(())
    }

    fn get_blocks(
        &mut self,
        texture: &Texture,
        face: Option<usize>,
        level: u32,
        room: usize,
        mut data: Out<u8>,
    ) -> Result {
        let size = Self::level_extent(texture, face, level);
        let mut state = texture.lock();
        let mut blocks = Vec::new();
        for place in self.places(&mut state, face, level, [0; 3], size)? {
            require(state.check_place(place)?.format.is_compressed(), Error::InvalidOperation)?;
            blocks.append(&mut state.read_blocks(&mut self.recorder, place)?);
        }
        drop(state);
        match self.pixel_buffer(Direction::Pack, Some(data.offset().saturating_add(blocks.len())))? {
            Some(buffer) => buffer.write(&mut self.recorder, data.offset() as u32, &blocks)?,
            None if blocks.len() > room => return Err(Error::InvalidOperation),
            None if data.is_null() => {}
            None => data.bytes(blocks.len())?.copy_from_slice(&blocks),
        }
        self.recorder.end_call();
        Ok(())
    }

    pub fn compressed_tex_image_1d(
        &mut self,
        target: ImageTarget,
        level: u32,
        format: u32,
        width: u32,
        border: i32,
        length: u32,
        data: In<u8>,
    ) -> Result {
        self.define_blocks(target, 1, level, format, [width, 1, 1], border, length, data)
    }

    pub fn compressed_tex_image_2d(
        &mut self,
        target: ImageTarget,
        level: u32,
        format: u32,
        width: u32,
        height: u32,
        border: i32,
        length: u32,
        data: In<u8>,
    ) -> Result {
        self.define_blocks(target, 2, level, format, [width, height, 1], border, length, data)
    }

    pub fn compressed_tex_image_3d(
        &mut self,
        target: ImageTarget,
        level: u32,
        format: u32,
        width: u32,
        height: u32,
        depth: u32,
        border: i32,
        length: u32,
        data: In<u8>,
    ) -> Result {
        self.define_blocks(target, 3, level, format, [width, height, depth], border, length, data)
    }

    pub fn compressed_tex_sub_image_1d(
        &mut self,
        target: ImageTarget,
        level: u32,
        x: u32,
        width: u32,
        format: u32,
        length: u32,
        data: In<u8>,
    ) -> Result {
        let (texture, face) = self.image_at(target, 1)?;
        self.update_blocks(&texture, Some(face), level, [x, 0, 0], [width, 1, 1], (format, length, data))
    }

    pub fn compressed_tex_sub_image_2d(
        &mut self,
        target: ImageTarget,
        level: u32,
        x: u32,
        y: u32,
        width: u32,
        height: u32,
        format: u32,
        length: u32,
        data: In<u8>,
    ) -> Result {
        let (texture, face) = self.image_at(target, 2)?;
        self.update_blocks(&texture, Some(face), level, [x, y, 0], [width, height, 1], (format, length, data))
    }

    pub fn compressed_tex_sub_image_3d(
        &mut self,
        target: ImageTarget,
        level: u32,
        x: u32,
        y: u32,
        z: u32,
        width: u32,
        height: u32,
        depth: u32,
        format: u32,
        length: u32,
        data: In<u8>,
    ) -> Result {
        let (texture, face) = self.image_at(target, 3)?;
        self.update_blocks(&texture, Some(face), level, [x, y, z], [width, height, depth], (format, length, data))
    }

    pub fn compressed_texture_sub_image_1d(
        &mut self,
        name: u32,
        level: u32,
        x: u32,
        width: u32,
        format: u32,
        length: u32,
        data: In<u8>,
    ) -> Result {
        let texture = self.named_image(name, 1)?;
        self.update_blocks(&texture, NAMED, level, [x, 0, 0], [width, 1, 1], (format, length, data))
    }

    pub fn compressed_texture_sub_image_2d(
        &mut self,
        name: u32,
        level: u32,
        x: u32,
        y: u32,
        width: u32,
        height: u32,
        format: u32,
        length: u32,
        data: In<u8>,
    ) -> Result {
        let texture = self.named_image(name, 2)?;
        self.update_blocks(&texture, NAMED, level, [x, y, 0], [width, height, 1], (format, length, data))
    }

    pub fn compressed_texture_sub_image_3d(
        &mut self,
        name: u32,
        level: u32,
        x: u32,
        y: u32,
        z: u32,
        width: u32,
        height: u32,
        depth: u32,
        format: u32,
        length: u32,
        data: In<u8>,
    ) -> Result {
        let texture = self.named_image(name, 3)?;
        self.update_blocks(&texture, NAMED, level, [x, y, z], [width, height, depth], (format, length, data))
    }

    pub fn get_compressed_tex_image(&mut self, target: ImageTarget, level: u32, data: Out<u8>) -> Result {
        let (texture, face) = self.image_at(target, target.texture.dimensions())?;
        self.get_blocks(&texture, Some(face), level, usize::MAX, data)
    }

    pub fn get_compressed_texture_image(&mut self, name: u32, level: u32, room: u32, data: Out<u8>) -> Result {
        let texture = self.shared.textures.existing(name)?;
        require(texture.target.has_pixels() && texture.target != TextureTarget::Rectangle, Error::InvalidOperation)?;
        self.get_blocks(&texture, NAMED, level, room as usize, data)
    }
}
