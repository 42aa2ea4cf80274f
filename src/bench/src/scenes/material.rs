//! The programs that draw meshes. Like the game's, they light a vertex from the light map and fog a texel of the atlas.

use std::ops::Range;

use glam::{Mat4, Vec3};

use super::Frame;
use super::world::{LIGHT_MAP_UNIT, SKY, World};
use crate::Result;
use crate::gl::*;

/// The binding of the uniform block that holds a section's place.
pub const PLACE_BINDING: u32 = 1;

/// How a program is told where a mesh is.
#[derive(Clone, Copy, PartialEq)]
pub enum Placement {
    Uniform,
    Block,
}

/// The parts of a fragment shader that differ between programs.
#[derive(Clone, Copy)]
pub struct Shading<'a> {
    pub declarations: &'a str,
    /// The statements that write `result`, given the fogged colour in `surface`.
    pub ending: &'a str,
}

impl<'a> Shading<'a> {
    pub const fn ending(ending: &'a str) -> Self {
        Self { declarations: "", ending }
    }
}

pub const TRANSLUCENT: Shading = Shading::ending("result = surface;");
/// Terrain's three layers: solid, cut out and translucent.
pub const LAYERS: [Shading; 3] = [
    Shading::ending("result = vec4(surface.rgb, 1.0);"),
    Shading::ending("if (surface.a < 0.1) discard; result = vec4(surface.rgb, 1.0);"),
    TRANSLUCENT,
];

pub struct Material {
    program: Program,
    view: Uniform,
    projection: Uniform,
    fog: Uniform,
    tint: Uniform,
    place: Uniform,
}

impl Material {
    pub fn new(world: &World, placement: Placement, Shading { declarations, ending }: Shading) -> Result<Self> {
        let place = match placement {
            Placement::Uniform => "uniform vec3 place;",
            Placement::Block => "layout(std140) uniform Section { vec3 place; };",
        };
        let vertex = format!(
            "layout(location = 0) in vec3 position;
            layout(location = 1) in vec4 color;
            layout(location = 2) in vec2 texel;
            layout(location = 3) in ivec2 light;
            uniform mat4 view, projection;
            uniform sampler2D light_map;
            {place}
            out vec4 lit;
            out vec2 coordinate;
            void main() {{
                lit = texelFetch(light_map, light / 16, 0) * color;
                coordinate = texel;
                gl_Position = projection * view * vec4(place + position, 1.0);
            }}"
        );
        let fragment = format!(
            "uniform sampler2D atlas;
            uniform vec4 fog, tint;
            in vec4 lit;
            in vec2 coordinate;
            layout(location = 0) out vec4 result;
            {declarations}
            void main() {{
                vec4 surface = mix(tint * lit * texture(atlas, coordinate), fog, fog.a);
                {ending}
            }}"
        );
        let gl = world.gl;
        let program = gl.new_program(world.context.api(), &vertex, &fragment)?;
        gl.set_sampler(gl.uniform(program, c"light_map"), LIGHT_MAP_UNIT);
        if placement == Placement::Block {
            gl.uniform_block_binding(program, gl.uniform_block(program, c"Section"), PLACE_BINDING);
        }
        Ok(Self::of(gl, program))
    }

    /// Finds a program's uniforms. GL ignores the values of those that it lacks.
    pub fn of(gl: &Gl, program: Program) -> Self {
        let [view, projection, fog, tint, place] =
            [c"view", c"projection", c"fog", c"tint", c"place"].map(|name| gl.uniform(program, name));
        Self { program, view, projection, fog, tint, place }
    }

    /// Puts the program in use and sets its uniforms, changed or not, as the game does.
    pub fn apply(&self, gl: &Gl, frame: &Frame) {
        gl.use_program(self.program);
        gl.set_mat4(self.view, &frame.view);
        gl.set_mat4(self.projection, &Mat4::IDENTITY);
        gl.set_vec4(self.fog, &[SKY[0], SKY[1], SKY[2], 0.1]);
        gl.set_vec4(self.tint, &[1.0; 4]);
    }

    #[inline]
    pub fn move_to(&self, gl: &Gl, place: Vec3) {
        gl.set_vec3(self.place, place);
    }
}

/// The materials of terrain's layers. The last is blended.
pub struct Layers(Vec<Material>);

impl Layers {
    pub fn new(world: &World, placement: Placement, shadings: [Shading; 3]) -> Result<Self> {
        shadings.into_iter().map(|shading| Material::new(world, placement, shading)).collect::<Result<_>>().map(Self)
    }

    /// Applies each layer in turn, and has `draw` draw its share of `count` things: 60%, 30% and 10%.
    pub fn draw(&self, gl: &Gl, frame: &Frame, count: u32, mut draw: impl FnMut(&Material, Range<u32>)) {
        let share = |tenths: u64| (u64::from(count) * tenths / 10) as u32;
        for (material, (start, end)) in self.0.iter().zip([(0, 6), (6, 9), (9, 10)]) {
            material.apply(gl, frame);
            gl.switch(Capability::Blend, end == 10);
            draw(material, share(start)..share(end));
        }
    }

    /// The material that is in use after [`Self::draw`].
    pub fn last(&self) -> &Material {
        &self.0[2]
    }
}
