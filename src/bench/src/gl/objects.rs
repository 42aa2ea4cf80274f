//! Short runs of GL commands that several workloads share. Each leaves the object that it makes bound.

use std::ffi::CStr;
use std::ptr::null;

use super::*;
use crate::{Api, Error, Result};

fn filled<Value: Default>(fill: impl FnOnce(&mut Value)) -> Value {
    let mut value = Value::default();
    fill(&mut value);
    value
}

impl Gl {
    pub fn renderer(&self) -> String {
        // SAFETY: GL returns null, or a C string that lives as long as the context.
        let text = unsafe { self.renderer_string().as_ref().map(|start| CStr::from_ptr(start)) };
        text.unwrap_or_default().to_string_lossy().into()
    }

    pub fn switch(&self, capability: Capability, on: bool) {
        if on { self.enable(capability) } else { self.disable(capability) }
    }

    /// Waits for a fence and deletes it.
    pub fn retire(&self, fence: Fence) -> Result<()> {
        const SIGNALLED: [u32; 2] = [0x911A, 0x911C];
        const MINUTE: u64 = 60_000_000_000;
        let status = self.wait_for(&fence, MINUTE);
        self.delete_fence(fence);
        SIGNALLED
            .contains(&status)
            .then_some(())
            .ok_or_else(|| Error::Failed("a frame did not finish in a minute".into()))
    }

    /// The distance between uniform blocks of 16 bytes in one buffer.
    pub fn uniform_stride(&self) -> usize {
        filled(|bytes| self.uniform_alignment(bytes)).max(16) as usize
    }

    pub fn new_buffer(&self, target: BufferTarget) -> Buffer {
        let buffer = filled(|name| self.generate_buffer(name));
        self.bind_buffer(target, buffer);
        buffer
    }

    pub fn static_buffer(&self, target: BufferTarget, data: &[u8]) -> Buffer {
        let buffer = self.new_buffer(target);
        self.buffer_data(target, data, Usage::Static);
        buffer
    }

    pub fn new_vertex_array(&self) -> VertexArray {
        let array = filled(|name| self.generate_vertex_array(name));
        self.bind_vertex_array(array);
        array
    }

    pub fn new_framebuffer(&self) -> Framebuffer {
        let framebuffer = filled(|name| self.generate_framebuffer(name));
        self.bind_framebuffer(FramebufferTarget::Both, framebuffer);
        framebuffer
    }

    /// Gives the bound framebuffer a new renderbuffer.
    pub fn add_renderbuffer(&self, point: Attachment, format: Format, size: Size) {
        let renderbuffer = filled(|name| self.generate_renderbuffer(name));
        self.bind_renderbuffer(renderbuffer);
        self.renderbuffer_storage(format, size);
        self.attach_renderbuffer(point, renderbuffer);
    }

    fn new_texture(&self, filter: Filter) -> Texture {
        let texture = filled(|name| self.generate_texture(name));
        self.bind_texture(texture);
        self.filter(Scaling::Minify, filter);
        self.filter(Scaling::Magnify, filter);
        texture
    }

    pub fn empty_texture(&self, format: Format, size: Size) -> Texture {
        let texture = self.new_texture(if format == Format::Depth24 { Filter::Nearest } else { Filter::Linear });
        // SAFETY: GL reads nothing from a null pointer.
        unsafe { self.texture_image(format, size, null()) };
        texture
    }

    /// Makes a square texture whose texel at column x and row y is `paint(x, y)`.
    pub fn painted_texture(&self, side: u32, paint: impl Fn(u32, u32) -> Texel) -> Texture {
        let texels: Vec<_> = (0..side * side).map(|index| paint(index % side, index / side)).collect();
        let texture = self.new_texture(Filter::Nearest);
        // SAFETY: there is a texel for each place, and the row length has its default.
        unsafe { self.texture_image(Format::Rgba8, Size::square(side), texels.as_ptr()) };
        texture
    }

    /// Replaces a tile of the bound texture, in which tiles are numbered in rows of 16.
    pub fn upload_tile(&self, number: u32, texels: &Tile) {
        // SAFETY: the row length is 0 or the tile's own, so GL reads exactly the tile.
        unsafe { self.texture_tile(number % 16 * TILE, number / 16 * TILE, texels) };
    }

    /// Uploads a tile as Minecraft uploads a step of an animation, with the state that it sets each time.
    pub fn upload_animated_tile(&self, number: u32, texels: &Tile) {
        self.filter(Scaling::Minify, Filter::Nearest);
        // SAFETY: the one upload under this row length has rows of that length.
        unsafe {
            self.row_length(TILE);
            self.upload_tile(number, texels);
            self.row_length(0);
        }
    }

    pub fn read_framebuffer(&self, size: Size) -> Vec<Texel> {
        let mut pixels = vec![[0; 4]; (size.width * size.height) as usize];
        // SAFETY: there is room for each pixel, and nothing changes the state that packs them.
        unsafe { self.read_pixels(size, pixels.as_mut_ptr()) };
        pixels
    }

    /// Compiles and links a program from sources that have no `#version` line, and puts it in use.
    pub fn new_program(&self, api: Api, vertex: &str, fragment: &str) -> Result<Program> {
        let version = match api {
            Api::Desktop => "#version 330 core",
            Api::Es => "#version 300 es\nprecision highp float;\nprecision highp sampler2D;",
        };
        let program = self.create_program();
        for (stage, source) in [(Stage::Vertex, vertex), (Stage::Fragment, fragment)] {
            let shader = self.create_shader(stage);
            self.shader_source(shader, &format!("{version}\n{source}"));
            self.compile(shader);
            self.attach_shader(program, shader);
        }
        self.link(program);
        if filled(|status| self.link_status(program, status)) == 0 {
            let mut log = [0; 1024];
            self.program_log(program, &mut log);
            let log = CStr::from_bytes_until_nul(&log).unwrap_or_default().to_string_lossy();
            return Err(Error::Failed(format!("a program does not link: {}", log.trim())));
        }
        self.use_program(program);
        Ok(program)
    }
}

impl FixedFunction {
    /// Runs `draw` with the current matrix moved to `place`, and then restores the matrix.
    #[inline]
    pub fn at(&self, place: glam::Vec3, draw: impl FnOnce()) {
        self.push_matrix();
        self.translate(place);
        draw();
        self.pop_matrix();
    }

    pub fn set_projection(&self, matrix: &glam::Mat4) {
        self.matrix_mode(MatrixStack::Projection);
        self.load_matrix(matrix);
        self.matrix_mode(MatrixStack::ModelView);
    }

    pub fn new_list(&self, record: impl FnOnce()) -> List {
        let list = self.generate_list();
        self.begin_list(list);
        record();
        self.end_list();
        list
    }
}
