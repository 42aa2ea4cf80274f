//! The calling thread's CPU time for each of the calls that games make most, with the draw that follows it.
//!
//! Every triangle is empty, so that the rasteriser has nothing to do.

use glam::Vec3;

use crate::clock::{Stopwatch, percentile};
use crate::egl::{Context, Profile};
use crate::gl::*;
use crate::{Api, Figures, Library, Measurement, Progress, Result};

const DRAWS: u32 = 2000;
const ROUNDS: usize = 15;
/// How many objects of its kind a change cycles through.
const OBJECTS: usize = 16;
const POSITION: Attribute = Attribute { components: 3, scalar: Scalar::Float, offset: 0 };
const STRIDE: u32 = 12;
static CORNERS: [u8; 4 * STRIDE as usize] = [0; _];

/// What changes before each draw. A variant's name is part of its figure's name, which saved results hold.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Change {
    Nothing,
    Uniform,
    VertexArray,
    VertexBuffer,
    UniformRange,
    Texture,
    Program,
    Blend,
    BufferData,
    Matrix,
}

/// A run of draws, each of which follows the same kind of change.
pub struct Draws<'a> {
    gl: &'a Gl,
    change: Box<dyn Fn(usize) + 'a>,
}

fn new_mesh(gl: &Gl) -> Buffer {
    let buffer = gl.static_buffer(BufferTarget::Array, &CORNERS);
    gl.attribute_pointer(0, POSITION, STRIDE);
    gl.enable_attribute(0);
    buffer
}

fn new_array(gl: &Gl) -> VertexArray {
    let array = gl.new_vertex_array();
    new_mesh(gl);
    array
}

fn new_program(context: &Context, number: usize) -> Result<Program> {
    let vertex = "layout(location = 0) in vec3 corner;
        uniform vec3 shift;
        layout(std140) uniform Part { vec4 scale; };
        void main() { gl_Position = scale * vec4(shift + corner, 1.0); }";
    let fragment =
        format!("uniform sampler2D skin; out vec4 color; void main() {{ color = texture(skin, vec2(0.{number})); }}");
    context.gl.new_program(context.api(), vertex, &fragment)
}

impl<'a> Draws<'a> {
    pub fn new(context: &'a Context, change: Change) -> Result<Self> {
        let gl = &context.gl;
        let change = if change == Change::Matrix { Self::matrices(context)? } else { Self::shaded(context, change)? };
        Ok(Self { gl, change })
    }

    fn matrices(context: &'a Context) -> Result<Box<dyn Fn(usize) + 'a>> {
        let (gl, fixed) = (&context.gl, context.fixed_function()?);
        let meshes = [(); OBJECTS].map(|()| gl.static_buffer(BufferTarget::Array, &CORNERS));
        fixed.enable_array(ClientArray::Vertex);
        gl.enable(Capability::Fog);
        Ok(Box::new(move |turn| {
            fixed.load_identity();
            fixed.translate(Vec3::X * turn as f32);
            gl.bind_buffer(BufferTarget::Array, meshes[turn]);
            fixed.vertex_pointer(POSITION, STRIDE, 0);
        }))
    }

    fn shaded(context: &'a Context, change: Change) -> Result<Box<dyn Fn(usize) + 'a>> {
        let gl = &context.gl;
        let stride = gl.uniform_stride();
        let blocks = gl.static_buffer(BufferTarget::Uniform, &vec![0; stride * OBJECTS]);
        let new_texture = || gl.painted_texture(1, |_, _| [255; 4]);
        gl.bind_uniform_range(0, blocks, 0, 16);
        let shift = gl.uniform(new_program(context, 0)?, c"shift");
        new_texture();
        new_array(gl);
        Ok(match change {
            Change::Nothing | Change::Matrix => Box::new(|_| ()),
            Change::Uniform => Box::new(move |turn| gl.set_vec3(shift, Vec3::X * turn as f32)),
            Change::VertexArray => {
                let arrays = [(); OBJECTS].map(|()| new_array(gl));
                Box::new(move |turn| gl.bind_vertex_array(arrays[turn]))
            }
            Change::VertexBuffer => {
                let meshes = [(); OBJECTS].map(|()| new_mesh(gl));
                Box::new(move |turn| gl.bind_vertex_buffer(meshes[turn], STRIDE))
            }
            Change::UniformRange => Box::new(move |turn| gl.bind_uniform_range(0, blocks, turn * stride, 16)),
            Change::Texture => {
                let textures = [(); OBJECTS].map(|()| new_texture());
                Box::new(move |turn| gl.bind_texture(textures[turn]))
            }
            Change::Program => {
                let programs: Vec<_> =
                    (0..OBJECTS).map(|number| new_program(context, number)).collect::<Result<_>>()?;
                Box::new(move |turn| gl.use_program(programs[turn]))
            }
            Change::Blend => Box::new(|turn| gl.switch(Capability::Blend, turn % 2 == 0)),
            Change::BufferData => Box::new(|_| gl.buffer_data(BufferTarget::Array, &CORNERS, Usage::Stream)),
        })
    }

    pub fn run(&self) {
        for number in 0..DRAWS as usize {
            (self.change)(number % OBJECTS);
            // SAFETY: the one enabled array is in a buffer of four vertices.
            unsafe { self.gl.draw_arrays(Mode::Triangles, 3) };
        }
    }
}

/// Gives a figure `calls.CHANGE.ns` for each kind of change. OpenGL ES has no matrices, and so one figure fewer.
pub fn measure_calls(library: &Library, progress: &mut Progress) -> Result<Measurement> {
    use Change::*;
    let all = [Nothing, Uniform, VertexArray, VertexBuffer, UniformRange, Texture, Program, Blend, BufferData, Matrix];
    let mut whole = Measurement { renderer: String::new(), figures: Figures::new() };
    for (done, change) in (0..).zip(all).filter(|&(_, change)| change != Matrix || library.api == Api::Desktop) {
        progress.report(done, all.len() as u32)?;
        let context = library.context(if change == Matrix { Profile::Compatibility } else { Profile::Core }, None)?;
        let draws = Draws::new(&context, change)?;
        let mut nanoseconds = [(); ROUNDS].map(|()| {
            let stopwatch = Stopwatch::start();
            draws.run();
            let each = stopwatch.elapsed().caller.as_nanos() as f64 / f64::from(DRAWS);
            context.gl.finish();
            each
        });
        whole.figures.insert(format!("calls.{change:?}.ns").to_lowercase(), percentile(&mut nanoseconds, 0.5));
        whole = context.conclude(whole.figures)?;
    }
    Ok(whole)
}
