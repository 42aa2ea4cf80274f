//! The scenes that time compiling: `shaders`, whose programs are new, and `states`, whose pipeline states are new.

use glam::Vec3;

use super::material::{Material, Placement, Shading};
use super::mesh::{self, noise, seed};
use super::world::{Grid, World};
use super::{Draw, Frame};
use crate::Result;
use crate::clock::unique_number;
use crate::gl::*;

const PROGRAMS: u32 = 8;
const FUNCTIONS: u32 = 120;
/// How many of a program's functions are called. Shader packs include far more functions than they call.
const CALLED: u32 = 8;

/// Links a program of a shader pack's size, which is in no cache.
fn new_material(world: &World, number: u32) -> Result<Material> {
    // The bias makes the program unique, and is too small to change a pixel.
    let bias = format!("{}.0e-12", unique_number());
    let function = |index| {
        let edge = 20 + noise(seed(number, index)) % 900;
        let result = "clamp(total / 3.0, 0.0, 1.0)";
        let result = if index == 0 { result.into() } else { format!("grade{}({result})", index - 1) };
        format!(
            "vec3 grade{index}(vec3 color) {{
                vec3 total = vec3({bias});
                for (int tap = 0; tap < 3; tap++) {{
                    float weight = smoothstep(0.0, {edge}.0, float(tap) + dot(color, color));
                    total += mix(color, sqrt(abs(color.brg)), weight);
                }}
                return {result};
            }}\n"
        )
    };
    let declarations: String = (0..FUNCTIONS).map(function).collect();
    let ending = format!("result = vec4(grade{}(surface.rgb), 1.0);", CALLED - 1);
    Material::new(world, Placement::Uniform, Shading { declarations: &declarations, ending: &ending })
}

/// One mesh, which each program draws at its own place on the diagonal.
struct Diagonal;

impl Diagonal {
    fn new(world: &World) -> Self {
        world.vertex_array_of(world.new_mesh(0));
        Self
    }

    fn grid(&self) -> Grid {
        Grid::holding(PROGRAMS * PROGRAMS)
    }

    fn draw(&self, gl: &Gl, material: &Material, number: u32) {
        material.move_to(gl, Vec3::new(number as f32, number as f32, 0.0));
        // SAFETY: the vertex array that `new` made is the scene's only one.
        unsafe { mesh::draw(gl) };
    }
}

/// Loading a shader pack: each frame links eight programs, and then draws with each.
pub struct Shaders(Diagonal);

impl Shaders {
    pub fn new(world: &World) -> Self {
        Self(Diagonal::new(world))
    }
}

impl Draw for Shaders {
    fn grid(&self, _: &World) -> Grid {
        self.0.grid()
    }

    fn draw(&self, world: &World, frame: &Frame) -> Result<()> {
        let link = |number| new_material(world, frame.number * PROGRAMS + number);
        for (number, material) in (0..).zip((0..PROGRAMS).map(link).collect::<Result<Vec<_>>>()?) {
            material.apply(world.gl, frame);
            self.0.draw(world.gl, &material, number);
        }
        Ok(())
    }
}

/// Stutter: in each frame, one of eight programs that were linked at the start meets a state that is new to it.
pub struct States {
    diagonal: Diagonal,
    materials: Vec<Material>,
}

impl States {
    pub fn new(world: &World) -> Result<Self> {
        let materials = (0..PROGRAMS).map(|number| new_material(world, number)).collect::<Result<_>>()?;
        Ok(Self { diagonal: Diagonal::new(world), materials })
    }

    /// Sets the nth of 100 combinations of blending, depth test and colour mask.
    fn set_state(gl: &Gl, nth: u32) {
        use Factor::*;
        let factor =
            |digit: u32| [One, SourceAlpha, DestinationColor, OneMinusSourceAlpha, SourceColor][digit as usize % 5];
        gl.switch(Capability::Blend, nth != 0);
        gl.blend_color_factors(factor(nth), factor(nth / 5));
        gl.depth_test(if nth & 1 == 0 { Comparison::Less } else { Comparison::LessOrEqual });
        gl.write_alpha(nth & 2 != 0);
    }
}

impl Draw for States {
    fn grid(&self, _: &World) -> Grid {
        self.diagonal.grid()
    }

    fn draw(&self, world: &World, frame: &Frame) -> Result<()> {
        for (number, material) in (0..).zip(&self.materials) {
            material.apply(world.gl, frame);
            Self::set_state(world.gl, frame.number.wrapping_add(number) / PROGRAMS);
            self.diagonal.draw(world.gl, material, number);
        }
        world.gl.write_alpha(true);
        Ok(())
    }
}
