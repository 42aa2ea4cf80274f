//! The runs of draws that games make most: one kind of change before each. Tests count what they cost.
//! Every triangle is empty, so that the rasteriser has nothing to do.

use super::*;

/// How many objects of its kind a scene cycles through.
const OBJECTS: u32 = 16;
static CORNERS: [[f32; 3]; 4] = [[0.0; 3]; 4];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scene {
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

unsafe fn mesh() -> u32 {
    let name = buffer(gl::ARRAY_BUFFER, &CORNERS);
    gl::VertexAttribPointer(0, 3, gl::FLOAT, 0, 12, null());
    gl::EnableVertexAttribArray(0);
    name
}

unsafe fn scene_program(tint: u32) -> u32 {
    let vertex = "layout(location = 0) in vec3 corner; uniform vec3 shift; layout(std140) uniform Part { vec4 scale; };
        void main() { gl_Position = vec4(corner + shift, 1.0) * scale; }";
    let color = format!("texture(skin, vec2(0.{tint}))");
    program(vertex, &format!("uniform sampler2D skin; out vec4 color; void main() {{ color = {color}; }}"))
}

impl Scene {
    pub const ALL: [Self; 10] = {
        use Scene::*;
        [Nothing, Uniform, VertexArray, VertexBuffer, UniformRange, Texture, Program, Blend, BufferData, Matrix]
    };

    pub fn api(self) -> Api {
        if self == Self::Matrix { Api::Compatibility } else { Api::Core }
    }

    /// Creates the scene's objects in the current context. The returned function makes the nth state change and its
    /// draw.
    pub unsafe fn set_up(self) -> impl Fn(u32) {
        let stride = integer(gl::UNIFORM_BUFFER_OFFSET_ALIGNMENT).max(16) as isize;
        let ranges = buffer(gl::UNIFORM_BUFFER, &vec![0u8; stride as usize * OBJECTS as usize][..]);
        gl::BindBufferBase(gl::UNIFORM_BUFFER, 0, ranges);
        scene_program(0);
        texture(&[WHITE]);
        mesh();
        let shift = uniform("shift");
        let make = |index| match self {
            Self::VertexArray => {
                let array = generate(gl::GenVertexArrays);
                gl::BindVertexArray(array);
                mesh();
                array
            }
            Self::VertexBuffer | Self::Matrix => mesh(),
            Self::Texture => texture(&[WHITE]),
            Self::Program => scene_program(index),
            _ => 0,
        };
        let objects: Vec<u32> = (0..OBJECTS).map(make).collect();
        if self == Self::Matrix {
            gl::UseProgram(0);
            gl::DisableVertexAttribArray(0);
            gl::EnableClientState(gl::VERTEX_ARRAY);
            gl::Enable(gl::FOG);
        }
        move |number| {
            let (turn, object) = (number % OBJECTS, objects[(number % OBJECTS) as usize]);
            match self {
                Self::Nothing => {}
                Self::Uniform => gl::Uniform3f(shift, turn as f32, 0.0, 0.0),
                Self::VertexArray => gl::BindVertexArray(object),
                Self::VertexBuffer => gl::BindVertexBuffer(0, object, 0, 12),
                Self::UniformRange => gl::BindBufferRange(gl::UNIFORM_BUFFER, 0, ranges, turn as isize * stride, 16),
                Self::Texture => gl::BindTexture(gl::TEXTURE_2D, object),
                Self::Program => gl::UseProgram(object),
                Self::Blend => (if turn % 2 == 0 { gl::Enable } else { gl::Disable })(gl::BLEND),
                Self::BufferData => gl::BufferData(gl::ARRAY_BUFFER, 48, pointer(&CORNERS), gl::STREAM_DRAW),
                Self::Matrix => {
                    gl::LoadIdentity();
                    gl::Translatef(turn as f32, 0.0, 0.0);
                    gl::BindBuffer(gl::ARRAY_BUFFER, object);
                    gl::VertexPointer(3, gl::FLOAT, 12, null());
                }
            }
            gl::DrawArrays(gl::TRIANGLES, 0, 3);
        }
    }
}
