//! The GL commands that the workloads use, with a Rust type for each enum and each kind of name.
//!
//! A table of functions is used only on its context's thread, while that context is current. A command is safe if its
//! types bound all the memory that it touches. Draws are unsafe, because GL's state gives the vertices that they read.

mod objects;
mod types;

use std::ffi::{CStr, c_char, c_void};
use std::ptr::null;

use glam::{Mat4, Vec3};

pub use types::*;

/// Declares a table of C functions. A row gives a method, and the C call that it makes. The types of the call's
/// arguments are the C function's parameter types, so an integer literal stands for a 32-bit parameter.
macro_rules! functions {
    (
        $(#[$doc:meta])* $table:ident {
            $(fn $name:ident $parameters:tt $(-> $result:ty)? = $symbol:ident $arguments:tt;)*
        } unsafe {
            $(fn $unsafe_name:ident $unsafe_parameters:tt $(-> $unsafe_result:ty)? =
                $unsafe_symbol:ident $unsafe_arguments:tt;)*
        }
    ) => {
        $(#[$doc])*
        pub struct $table {
            $($name: *const c_void,)*
            $($unsafe_name: *const c_void,)*
        }

        impl $table {
            /// # Safety
            /// `find` returns null or the function that it is asked for, which stays callable while the table lives.
            pub unsafe fn load(find: impl Fn(&str) -> *const c_void) -> $crate::Result<Self> {
                let find = |name| {
                    let function = Some(find(name)).filter(|function| !function.is_null());
                    function.ok_or_else(|| $crate::Error::Unsupported(format!("{name} is missing")))
                };
                Ok(Self {
                    $($name: find(stringify!($symbol))?,)*
                    $($unsafe_name: find(stringify!($unsafe_symbol))?,)*
                })
            }

            $(functions!(@method [] $name $parameters [$($result)?] $arguments);)*
            $(functions!(@method [unsafe] $unsafe_name $unsafe_parameters [$($unsafe_result)?] $unsafe_arguments);)*
        }
    };
    (@method [$($safety:tt)?] $name:ident ($($parameter:ident: $type:ty),*) [$($result:ty)?] ($($argument:expr),*)) => {
        #[inline]
        pub $($safety)? fn $name(&self, $($parameter: $type),*) $(-> $result)? {
            // SAFETY: the row gives the function's signature. Its types or its caller vouch for the memory it touches.
            unsafe {
                let function: unsafe extern "C" fn($(functions!(@type_of $argument)),*) $(-> $result)? =
                    std::mem::transmute(self.$name);
                function($($argument),*)
            }
        }
    };
    (@type_of $argument:expr) => { _ };
}
pub(crate) use functions;

const TEXTURE_2D: u32 = 0x0DE1;
const TEXTURE0: u32 = 0x84C0;
const RENDERBUFFER: u32 = 0x8D41;
const RGBA: u32 = 0x1908;
const RENDERER: u32 = 0x1F01;
const UNPACK_ROW_LENGTH: u32 = 0x0CF2;
const UNIFORM_BUFFER_OFFSET_ALIGNMENT: u32 = 0x8A34;
const LINK_STATUS: u32 = 0x8B82;
const SYNC_GPU_COMMANDS_COMPLETE: u32 = 0x9117;
const SYNC_FLUSH_COMMANDS_BIT: u32 = 1;
const MODELVIEW_MATRIX: u32 = 0x0BA6;
const COMPILE: u32 = 0x1300;
const FOG_MODE: u32 = 0x0B65;
const FOG_START: u32 = 0x0B63;
const FOG_END: u32 = 0x0B64;
const LIGHT_DIFFUSE: u32 = 0x1201;
const LIGHT_POSITION: u32 = 0x1203;
const ENABLE_BIT: u32 = 0x2000;

functions! {
    /// The commands that OpenGL 3.3 and OpenGL ES 3.1 share, and those of `ARB_vertex_attrib_binding`.
    Gl {
        fn error() -> u32 = glGetError();
        fn renderer_string() -> *const c_char = glGetString(RENDERER);
        fn flush() = glFlush();
        fn finish() = glFinish();
        fn fence() -> Fence = glFenceSync(SYNC_GPU_COMMANDS_COMPLETE, 0);
        fn wait_for(fence: &Fence, nanoseconds: u64) -> u32 =
            glClientWaitSync(fence.raw(), SYNC_FLUSH_COMMANDS_BIT, nanoseconds);
        fn delete_fence(fence: Fence) = glDeleteSync(fence);

        fn enable(capability: Capability) = glEnable(capability);
        fn disable(capability: Capability) = glDisable(capability);
        fn viewport(size: Size) = glViewport(0, 0, size.width, size.height);
        fn blend_factors(source: Factor, destination: Factor) = glBlendFunc(source, destination);
        fn blend_color_factors(source: Factor, destination: Factor) = glBlendFuncSeparate(source, destination, 1, 0);
        fn depth_test(comparison: Comparison) = glDepthFunc(comparison);
        fn write_depth(writes: bool) = glDepthMask(writes);
        fn write_alpha(writes: bool) = glColorMask(true, true, true, writes);
        fn clear_color(color: [f32; 4]) = glClearColor(color[0], color[1], color[2], color[3]);
        fn clear(planes: Planes) = glClear(planes);

        fn generate_buffer(name: &mut Buffer) = glGenBuffers(1, name);
        fn bind_buffer(target: BufferTarget, buffer: Buffer) = glBindBuffer(target, buffer);
        fn bind_uniform_range(index: u32, buffer: Buffer, offset: usize, size: usize) =
            glBindBufferRange(BufferTarget::Uniform, index, buffer, offset, size);
        fn uniform_alignment(bytes: &mut u32) = glGetIntegerv(UNIFORM_BUFFER_OFFSET_ALIGNMENT, bytes);
        fn reserve_buffer(target: BufferTarget, size: usize, usage: Usage) =
            glBufferData(target, size, null::<u8>(), usage);
        fn buffer_data(target: BufferTarget, data: &[u8], usage: Usage) =
            glBufferData(target, data.len(), data.as_ptr(), usage);
        fn buffer_sub_data(target: BufferTarget, data: &[u8]) =
            glBufferSubData(target, 0usize, data.len(), data.as_ptr());
        fn copy_buffer(from: usize, to: usize, size: usize) =
            glCopyBufferSubData(BufferTarget::CopyRead, BufferTarget::CopyWrite, from, to, size);
        fn map_buffer(target: BufferTarget, size: usize, access: Access) -> *mut u8 =
            glMapBufferRange(target, 0usize, size, access);
        fn unmap_buffer(target: BufferTarget) -> u8 = glUnmapBuffer(target);

        fn generate_vertex_array(name: &mut VertexArray) = glGenVertexArrays(1, name);
        fn bind_vertex_array(array: VertexArray) = glBindVertexArray(array);
        fn enable_attribute(index: u32) = glEnableVertexAttribArray(index);
        fn attribute_pointer(index: u32, it: Attribute, stride: u32) =
            glVertexAttribPointer(index, it.components, it.scalar, it.scalar != Scalar::Float, stride, it.offset);
        fn integer_attribute_pointer(index: u32, it: Attribute, stride: u32) =
            glVertexAttribIPointer(index, it.components, it.scalar, stride, it.offset);
        fn attribute_format(index: u32, it: Attribute) =
            glVertexAttribFormat(index, it.components, it.scalar, it.scalar != Scalar::Float, it.offset as u32);
        fn integer_attribute_format(index: u32, it: Attribute) =
            glVertexAttribIFormat(index, it.components, it.scalar, it.offset as u32);
        fn attribute_binding(index: u32, binding: u32) = glVertexAttribBinding(index, binding);
        fn bind_vertex_buffer(buffer: Buffer, stride: u32) = glBindVertexBuffer(0, buffer, 0usize, stride);

        fn generate_texture(name: &mut Texture) = glGenTextures(1, name);
        fn select_unit(unit: u32) = glActiveTexture(TEXTURE0 + unit);
        fn bind_texture(texture: Texture) = glBindTexture(TEXTURE_2D, texture);
        fn filter(which: Scaling, filter: Filter) = glTexParameteri(TEXTURE_2D, which, filter);
        fn limit_levels(which: LevelLimit, level: u32) = glTexParameteri(TEXTURE_2D, which, level);
        fn generate_mipmap() = glGenerateMipmap(TEXTURE_2D);

        fn generate_framebuffer(name: &mut Framebuffer) = glGenFramebuffers(1, name);
        fn bind_framebuffer(target: FramebufferTarget, framebuffer: Framebuffer) =
            glBindFramebuffer(target, framebuffer);
        fn generate_renderbuffer(name: &mut Renderbuffer) = glGenRenderbuffers(1, name);
        fn bind_renderbuffer(renderbuffer: Renderbuffer) = glBindRenderbuffer(RENDERBUFFER, renderbuffer);
        fn renderbuffer_storage(format: Format, size: Size) =
            glRenderbufferStorage(RENDERBUFFER, format, size.width, size.height);
        fn attach_renderbuffer(point: Attachment, renderbuffer: Renderbuffer) =
            glFramebufferRenderbuffer(FramebufferTarget::Both, point, RENDERBUFFER, renderbuffer);
        fn attach_texture(point: Attachment, texture: Texture) =
            glFramebufferTexture2D(FramebufferTarget::Both, point, TEXTURE_2D, texture, 0);
        fn draw_buffers(points: &[Attachment]) = glDrawBuffers(points.len() as u32, points.as_ptr());
        fn blit(from: Size, to: Size, planes: Planes, filter: Filter) =
            glBlitFramebuffer(0, 0, from.width, from.height, 0, 0, to.width, to.height, planes, filter);

        fn create_shader(stage: Stage) -> Shader = glCreateShader(stage);
        fn shader_source(shader: Shader, text: &str) = glShaderSource(shader, 1, &text.as_ptr(), &(text.len() as u32));
        fn compile(shader: Shader) = glCompileShader(shader);
        fn create_program() -> Program = glCreateProgram();
        fn attach_shader(program: Program, shader: Shader) = glAttachShader(program, shader);
        fn link(program: Program) = glLinkProgram(program);
        fn link_status(program: Program, status: &mut u32) = glGetProgramiv(program, LINK_STATUS, status);
        fn program_log(program: Program, log: &mut [u8]) =
            glGetProgramInfoLog(program, log.len() as u32, null::<u32>(), log.as_mut_ptr());
        fn use_program(program: Program) = glUseProgram(program);
        fn uniform(program: Program, name: &CStr) -> Uniform = glGetUniformLocation(program, name.as_ptr());
        fn uniform_block(program: Program, name: &CStr) -> u32 = glGetUniformBlockIndex(program, name.as_ptr());
        fn uniform_block_binding(program: Program, block: u32, binding: u32) =
            glUniformBlockBinding(program, block, binding);
        fn set_sampler(uniform: Uniform, unit: u32) = glUniform1i(uniform, unit);
        fn set_vec3(uniform: Uniform, value: Vec3) = glUniform3fv(uniform, 1, &value);
        fn set_vec4(uniform: Uniform, value: &[f32; 4]) = glUniform4fv(uniform, 1, value);
        fn set_mat4(uniform: Uniform, value: &Mat4) = glUniformMatrix4fv(uniform, 1, false, value);
    } unsafe {
        fn row_length(texels: u32) = glPixelStorei(UNPACK_ROW_LENGTH, texels);
        fn texture_image(format: Format, size: Size, texels: *const Texel) =
            glTexImage2D(
                TEXTURE_2D, 0, format, size.width, size.height, 0, format.external().0, format.external().1, texels
            );
        fn texture_tile(x: u32, y: u32, texels: &Tile) =
            glTexSubImage2D(TEXTURE_2D, 0, x, y, TILE, TILE, RGBA, Scalar::UnsignedByte, texels);
        fn read_pixels(size: Size, pixels: *mut Texel) =
            glReadPixels(0, 0, size.width, size.height, RGBA, Scalar::UnsignedByte, pixels);
        fn draw_arrays(mode: Mode, count: u32) = glDrawArrays(mode, 0, count);
        fn draw_elements(count: u32) = glDrawElements(Mode::Triangles, count, Scalar::UnsignedShort, 0usize);
    }
}

functions! {
    /// The commands that OpenGL ES lacks, and that are not fixed functions.
    Desktop {
        fn buffer_storage(target: BufferTarget, size: usize, access: Access) =
            glBufferStorage(target, size, null::<u8>(), access);
    } unsafe {
        fn multi_draw(counts: &[u32], offsets: &[usize], bases: &[u32]) = glMultiDrawElementsBaseVertex(
            Mode::Triangles, counts.as_ptr(), Scalar::UnsignedShort, offsets.as_ptr(), counts.len() as u32, bases.as_ptr()
        );
    }
}

functions! {
    /// The commands of the compatibility profile. An array's `start` is its address, or 0 in a bound buffer.
    FixedFunction {
        fn matrix_mode(stack: MatrixStack) = glMatrixMode(stack);
        fn load_identity() = glLoadIdentity();
        fn load_matrix(matrix: &Mat4) = glLoadMatrixf(matrix);
        fn model_view(matrix: &mut Mat4) = glGetFloatv(MODELVIEW_MATRIX, matrix);
        fn push_matrix() = glPushMatrix();
        fn pop_matrix() = glPopMatrix();
        fn translate(by: Vec3) = glTranslatef(by.x, by.y, by.z);
        fn rotate(degrees: f32, axis: Vec3) = glRotatef(degrees, axis.x, axis.y, axis.z);
        fn scale(by: f32) = glScalef(by, by, by);
        fn push_enables_and_blending() = glPushAttrib(ENABLE_BIT | Planes::Color as u32);
        fn pop_attributes() = glPopAttrib();

        fn alpha_test(comparison: Comparison, reference: f32) = glAlphaFunc(comparison, reference);
        fn linear_fog() = glFogi(FOG_MODE, Filter::Linear);
        fn fog_start(distance: f32) = glFogf(FOG_START, distance);
        fn fog_end(distance: f32) = glFogf(FOG_END, distance);
        fn light_color(light: Capability, color: &[f32; 4]) = glLightfv(light, LIGHT_DIFFUSE, color);
        fn light_position(light: Capability, position: &[f32; 4]) = glLightfv(light, LIGHT_POSITION, position);

        fn begin(mode: Mode) = glBegin(mode);
        fn end() = glEnd();
        fn vertex(at: Vec3) = glVertex3f(at.x, at.y, at.z);
        fn normal(normal: Vec3) = glNormal3f(normal.x, normal.y, normal.z);
        fn color(color: [f32; 4]) = glColor4f(color[0], color[1], color[2], color[3]);
        fn texture_coordinate(at: [f32; 2]) = glTexCoord2f(at[0], at[1]);
        fn unit_coordinate(unit: u32, at: [f32; 2]) = glMultiTexCoord2f(TEXTURE0 + unit, at[0], at[1]);

        fn generate_list() -> List = glGenLists(1);
        fn begin_list(list: List) = glNewList(list, COMPILE);
        fn end_list() = glEndList();
        fn call_list(list: List) = glCallList(list);

        fn select_array_unit(unit: u32) = glClientActiveTexture(TEXTURE0 + unit);
        fn enable_array(array: ClientArray) = glEnableClientState(array);
        fn disable_array(array: ClientArray) = glDisableClientState(array);
        fn vertex_pointer(it: Attribute, stride: u32, start: usize) =
            glVertexPointer(it.components, it.scalar, stride, start + it.offset);
        fn color_pointer(it: Attribute, stride: u32, start: usize) =
            glColorPointer(it.components, it.scalar, stride, start + it.offset);
        fn coordinate_pointer(it: Attribute, stride: u32, start: usize) =
            glTexCoordPointer(it.components, it.scalar, stride, start + it.offset);
    } unsafe {}
}
