//! The commands that invalidate and clear texture images (OpenGL 4.6, sections 8.20 and 8.21).

use tuff_pixel::Encoding;

use crate::{
    Context, Result,
    edge::In,
    objects::texture::{
        clear::{clear_area, invalidate_area},
        upload::NAMED,
    },
};

impl Context {
    pub fn clear_tex_image(&mut self, name: u32, level: u32, format: u32, encoding: Encoding, data: In<u8>) -> Result {
        let api = self.options.api;
        let textures = &mut self.shared.textures;
        clear_area(api, &mut self.recorder, textures, name, level, None, (format, encoding), data)
    }

    pub fn clear_tex_sub_image(
        &mut self,
        name: u32,
        level: u32,
        x: i32,
        y: i32,
        z: i32,
        width: u32,
        height: u32,
        depth: u32,
        format: u32,
        encoding: Encoding,
        data: In<u8>,
    ) -> Result {
        let api = self.options.api;
        let textures = &mut self.shared.textures;
        clear_area(
            api,
            &mut self.recorder,
            textures,
            name,
            level,
            Some(([x, y, z], [width, height, depth])),
            (format, encoding),
            data,
        )
    }

    pub fn invalidate_tex_image(&mut self, name: u32, level: u32) -> Result {
        let texture = self.shared.textures.get(name).ok_or(error!(InvalidValue, "no texture has this name"))?;
        invalidate_area(&mut self.recorder, &texture, level, None)
    }

    pub fn invalidate_tex_sub_image(
        &mut self,
        name: u32,
        level: u32,
        x: i32,
        y: i32,
        z: i32,
        width: u32,
        height: u32,
        depth: u32,
    ) -> Result {
        let texture = self.shared.textures.get(name).ok_or(error!(InvalidValue, "no texture has this name"))?;
        let origin = texture.lock().origin_of(level, NAMED, [x, y, z])?;
        invalidate_area(&mut self.recorder, &texture, level, Some([origin, [width, height, depth]]))
    }
}
