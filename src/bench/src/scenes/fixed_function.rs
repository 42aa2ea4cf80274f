//! The scenes of the compatibility profile: `legacy` and `mobs`.

use glam::{Mat4, Vec3};

use super::mesh::{self, CLIENT_ARRAYS, Mesh, Vertex, noise};
use super::world::{Grid, LIGHT_MAP_UNIT, SCREEN, Sections, Skins, World};
use super::{Draw, Frame};
use crate::Result;
use crate::gl::*;

/// Turns on texturing and the alpha test, which the game draws nearly everything with.
fn set_up(world: &World) -> Result<FixedFunction> {
    let fixed = world.context.fixed_function()?;
    world.gl.enable(Capability::Texture);
    world.gl.enable(Capability::AlphaTest);
    fixed.alpha_test(Comparison::Greater, 0.1);
    Ok(fixed)
}

fn quads(fixed: &FixedFunction, normal: Option<Vec3>, vertices: &[Vertex]) {
    fixed.begin(Mode::Quads);
    normal.into_iter().for_each(|normal| fixed.normal(normal));
    for vertex in vertices {
        fixed.texture_coordinate(vertex.texel);
        fixed.vertex(vertex.position.into());
    }
    fixed.end();
}

fn with_arrays(fixed: &FixedFunction, draw: impl FnOnce()) {
    CLIENT_ARRAYS.into_iter().for_each(|array| fixed.enable_array(array));
    draw();
    CLIENT_ARRAYS.into_iter().for_each(|array| fixed.disable_array(array));
}

/// Minecraft up to 1.16: quads from a buffer for each section under the matrix stack, and entities in a display list.
pub struct Legacy {
    fixed: FixedFunction,
    sections: Sections,
    model: List,
}

impl Legacy {
    const ENTITIES: u32 = 600;

    pub fn new(world: &World) -> Result<Self> {
        let fixed = set_up(world)?;
        world.gl.enable(Capability::Fog);
        fixed.linear_fog();
        fixed.fog_start(1000.0);
        fixed.fog_end(2000.0);
        let model = fixed.new_list(|| quads(&fixed, None, &Mesh::new(0).0));
        Ok(Self { fixed, sections: Sections::new(world), model })
    }
}

impl Draw for Legacy {
    fn draw(&self, world: &World, frame: &Frame) -> Result<()> {
        let (gl, fixed) = (world.gl, &self.fixed);
        self.sections.rebuild(gl, frame.number);
        fixed.set_projection(&frame.view);
        fixed.load_identity();
        fixed.select_array_unit(0);
        with_arrays(fixed, || {
            for (section, &buffer) in (0..).zip(&self.sections.0) {
                fixed.at(world.grid.place(section), || {
                    gl.bind_buffer(BufferTarget::Array, buffer);
                    // SAFETY: a section's buffer starts with a mesh.
                    unsafe { mesh::draw_quads(gl, fixed, 0) };
                });
            }
        });
        for entity in 0..Self::ENTITIES {
            fixed.at(world.grid.place(noise(entity) % world.sections) + Vec3::new(0.05, 0.05, 1.5), || {
                fixed.color([1.0, (entity % 4) as f32 / 3.0, 0.5, 1.0]);
                fixed.call_list(self.model);
            });
        }
        Ok(())
    }
}

/// A base in a modpack for Minecraft 1.12: lit models of display lists, items from client arrays, and text in immediate
/// mode, a glyph at a time.
pub struct Mobs {
    fixed: FixedFunction,
    skins: Skins,
    parts: [List; 8],
}

impl Mobs {
    const MOBS: u32 = 150;
    const ITEMS: u32 = 200;
    const GLYPHS: u32 = 2000;
    const GLYPHS_IN_STRING: u32 = 25;

    pub fn new(world: &World) -> Result<Self> {
        let (gl, fixed) = (world.gl, set_up(world)?);
        gl.bind_buffer(BufferTarget::Array, Buffer::default());
        gl.enable(Capability::ColorMaterial);
        gl.enable(Capability::Normalize);
        for (light, side) in [(Capability::Light0, 1.0), (Capability::Light1, -1.0)] {
            gl.enable(light);
            fixed.light_color(light, &[0.6, 0.6, 0.6, 1.0]);
            fixed.light_position(light, &[0.2 * side, 0.7 * side, 1.0, 0.0]);
        }
        let parts = std::array::from_fn(|part| {
            let mesh = Mesh::new(part as u32);
            let faces = mesh.0.chunks(4).enumerate();
            fixed.new_list(|| faces.for_each(|(face, corners)| quads(&fixed, Some(Vec3::AXES[face / 2]), corners)))
        });
        Ok(Self { fixed, skins: Skins::new(gl), parts })
    }

    fn draw_mob(&self, gl: &Gl, frame: &Frame) {
        let fixed = &self.fixed;
        gl.enable(Capability::Lighting);
        fixed.color([1.0; 4]);
        for (part, list) in (0..).zip(self.parts) {
            fixed.at(Grid::holding(9).place(part) * 0.3, || {
                fixed.rotate((frame.number % 30 + part) as f32, Vec3::Z);
                fixed.scale(0.25);
                fixed.call_list(list);
            });
        }
        gl.disable(Capability::Lighting);
    }

    fn draw_item(&self, gl: &Gl, mesh: &Mesh) {
        self.fixed.push_enables_and_blending();
        gl.enable(Capability::Blend);
        // SAFETY: this scene binds no array buffer, and the mesh outlives the draw.
        with_arrays(&self.fixed, || unsafe {
            mesh::draw_quads(gl, &self.fixed, mesh.bytes().as_ptr().expose_provenance())
        });
        self.fixed.pop_attributes();
    }

    fn draw_text(&self, world: &World) {
        let fixed = &self.fixed;
        fixed.set_projection(&Mat4::orthographic_rh_gl(0.0, SCREEN.width as f32, 0.0, SCREEN.height as f32, -1.0, 1.0));
        for glyph in 0..Self::GLYPHS {
            if glyph.is_multiple_of(Self::GLYPHS_IN_STRING) {
                world.gl.bind_texture(world.atlas);
                fixed.color([
                    1.0,
                    if (glyph / Self::GLYPHS_IN_STRING).is_multiple_of(2) { 0.3 } else { 1.0 },
                    1.0,
                    1.0,
                ]);
            }
            let origin = Vec3::new((glyph % 100 * 8) as f32, (glyph / 100 * 4) as f32, 0.9);
            let left = ((noise(glyph) % 16) as f32 + 0.25) / 16.0;
            fixed.begin(Mode::TriangleStrip);
            for [x, y] in [[0.0, 0.0], [0.0, 1.0], [1.0, 0.0], [1.0, 1.0]] {
                fixed.texture_coordinate([left + x / 32.0, (0.5 + y) / 32.0]);
                fixed.vertex(origin + Vec3::new(6.0 * x, 3.0 * y, 0.0));
            }
            fixed.end();
        }
    }
}

impl Draw for Mobs {
    fn grid(&self, _: &World) -> Grid {
        Grid::holding(Self::MOBS + Self::ITEMS)
    }

    fn draw(&self, world: &World, frame: &Frame) -> Result<()> {
        let (gl, fixed, grid) = (world.gl, &self.fixed, self.grid(world));
        fixed.set_projection(&frame.view);
        fixed.load_identity();
        // The game reads the matrix back to cull with, which makes a threaded driver wait for its thread.
        fixed.model_view(&mut Mat4::default());
        for thing in 0..Self::MOBS + Self::ITEMS {
            fixed.at(grid.place(thing), || {
                self.skins.bind(gl, noise(thing));
                fixed.unit_coordinate(LIGHT_MAP_UNIT, [(thing % 16 * 16) as f32, 240.0]);
                match thing {
                    ..Self::MOBS => self.draw_mob(gl, frame),
                    _ => self.draw_item(gl, &Mesh::new(thing.wrapping_add(frame.number))),
                }
            });
        }
        self.draw_text(world);
        Ok(())
    }
}
