//! The scene `pack`, a shader pack's frame, which is bound by the GPU: a shadow map, terrain into three targets, a copy
//! of the depth, and full-screen passes that each make mipmaps of the last.

use std::ffi::CStr;

use super::material::{Material, Placement, Shading, TRANSLUCENT};
use super::terrain::Chunks;
use super::world::{SCREEN, World};
use super::{Draw, Frame};
use crate::gl::*;
use crate::{Result, Settings};

/// A vertex shader whose one triangle covers the viewport, with no attributes.
pub const COVER_VIEWPORT: &str = "out vec2 screen;
    void main() {
        screen = 2.0 * vec2(gl_VertexID % 2, gl_VertexID / 2);
        gl_Position = vec4(2.0 * screen - 1.0, 0.0, 1.0);
    }";
const SHADOW_MAP: Size = Size::square(2048);
const COMPOSITES: usize = 6;

/// The texture unit of each image. The units below them have the atlas and the light map.
#[derive(Clone, Copy)]
enum Unit {
    Albedo = 2,
    Normals,
    Light,
    DepthCopy,
    Shadow,
    Previous,
    Depth,
}

const SAMPLERS: [(&CStr, Unit); 6] = [
    (c"albedo", Unit::Albedo),
    (c"normals", Unit::Normals),
    (c"light", Unit::Light),
    (c"depth", Unit::DepthCopy),
    (c"shadow", Unit::Shadow),
    (c"previous", Unit::Previous),
];

/// Gives the bound framebuffer a new texture, which stays bound to `unit`.
fn attach(gl: &Gl, point: Attachment, format: Format, size: Size, unit: Unit) -> Texture {
    gl.select_unit(unit as u32);
    let texture = gl.empty_texture(format, size);
    gl.attach_texture(point, texture);
    texture
}

fn depth_framebuffer(gl: &Gl, size: Size, unit: Unit, colors: &[Attachment]) -> Framebuffer {
    let framebuffer = gl.new_framebuffer();
    attach(gl, Attachment::Depth, Format::Depth24, size, unit);
    gl.draw_buffers(colors);
    framebuffer
}

pub struct Pack {
    chunks: Chunks,
    shadow_caster: Material,
    composite: Material,
    size: Size,
    shadow_map: Framebuffer,
    geometry: Framebuffer,
    depth_copy: Framebuffer,
    /// Each full-screen pass draws into one of these, and samples the other.
    composites: [(Framebuffer, Texture); 2],
}

impl Pack {
    pub fn new(world: &World) -> Result<Self> {
        let gl = world.gl;
        let three_targets = Shading {
            declarations: "layout(location = 1) out vec4 normal; layout(location = 2) out vec4 light;",
            ending: "result = surface; normal = vec4(lit.rgb, 1.0); light = vec4(1.0);",
        };
        let chunks = Chunks::new(world, [three_targets; 3])?;
        let shadow_caster = Material::new(world, Placement::Uniform, TRANSLUCENT)?;
        let composite = gl.new_program(world.context.api(), COVER_VIEWPORT, include_str!("composite.frag"))?;
        SAMPLERS.into_iter().for_each(|(name, unit)| gl.set_sampler(gl.uniform(composite, name), unit as u32));

        // A smaller world is asked for on a software rasteriser, which would take minutes over the larger images.
        let scale = if world.sections < Settings::default().sections.get() { 1 } else { 3 };
        let size = Size { width: SCREEN.width * scale, height: SCREEN.height * scale };
        let shadow_map = depth_framebuffer(gl, SHADOW_MAP, Unit::Shadow, &[Attachment::None]);
        let depth_copy = depth_framebuffer(gl, size, Unit::DepthCopy, &[Attachment::None]);
        let geometry =
            depth_framebuffer(gl, size, Unit::Depth, &[Attachment::Color0, Attachment::Color1, Attachment::Color2]);
        attach(gl, Attachment::Color0, Format::Rgba8, size, Unit::Albedo);
        attach(gl, Attachment::Color1, Format::Rgba16Float, size, Unit::Normals);
        attach(gl, Attachment::Color2, Format::Rgba8, size, Unit::Light);
        let composites = std::array::from_fn(|_| {
            let framebuffer = gl.new_framebuffer();
            let texture = attach(gl, Attachment::Color0, Format::Rgba16Float, size, Unit::Previous);
            gl.filter(Scaling::Minify, Filter::Trilinear);
            gl.generate_mipmap();
            gl.clear(Planes::Color);
            (framebuffer, texture)
        });
        gl.bind_framebuffer(FramebufferTarget::Both, world.screen);
        let composite = Material::of(gl, composite);
        Ok(Self { chunks, shadow_caster, composite, size, shadow_map, geometry, depth_copy, composites })
    }
}

impl Draw for Pack {
    fn draw(&self, world: &World, frame: &Frame) -> Result<()> {
        let gl = world.gl;
        let begin_pass = |framebuffer, size, planes| {
            gl.bind_framebuffer(FramebufferTarget::Both, framebuffer);
            gl.viewport(size);
            gl.clear(planes);
        };
        gl.enable(Capability::DepthTest);
        begin_pass(self.shadow_map, SHADOW_MAP, Planes::Depth);
        self.shadow_caster.apply(gl, frame);
        for section in 0..world.sections / 4 {
            self.chunks.draw_section(gl, &self.shadow_caster, section, world.grid.place(section));
        }

        begin_pass(self.geometry, self.size, Planes::Both);
        self.chunks.draw(world, frame)?;
        gl.bind_framebuffer(FramebufferTarget::Draw, self.depth_copy);
        gl.blit(self.size, self.size, Planes::Depth, Filter::Nearest);

        gl.disable(Capability::DepthTest);
        gl.disable(Capability::Blend);
        self.composite.apply(gl, frame);
        gl.select_unit(Unit::Previous as u32);
        for pass in 0..COMPOSITES {
            gl.bind_texture(self.composites[(pass + 1) % 2].1);
            gl.generate_mipmap();
            gl.bind_framebuffer(FramebufferTarget::Both, self.composites[pass % 2].0);
            // SAFETY: the bound vertex array is a section's, whose buffer has more than three vertices.
            unsafe { gl.draw_arrays(Mode::Triangles, 3) };
        }
        gl.bind_framebuffer(FramebufferTarget::Draw, world.screen);
        gl.blit(self.size, SCREEN, Planes::Color, Filter::Linear);
        gl.bind_framebuffer(FramebufferTarget::Both, world.screen);
        Ok(())
    }
}
