//! The queries of a program and of its active resources, answered from the linker's reflection.

use std::sync::{Arc, atomic::Ordering::Relaxed};

use tuff_glsl::{
    Block, Dim, InputPrimitive, Numeric, OutputPrimitive, Placement, Reflection, Scalar, Stage, Storage, TextureType,
    UniformType,
};

use super::{Executable, GlslObject, ProgramState, shader::terminated_length};
use crate::{
    Context, Error, Result,
    edge::{In, Out, Value},
    error::require,
    gl,
};

gl_enum! {
    for InputPrimitive {
        Points = POINTS, Lines = LINES, LinesAdjacency = LINES_ADJACENCY, Triangles = TRIANGLES,
        TrianglesAdjacency = TRIANGLES_ADJACENCY,
    }
}
gl_enum! { for OutputPrimitive { Points = POINTS, LineStrip = LINE_STRIP, TriangleStrip = TRIANGLE_STRIP } }

fn numeric_type(Numeric { scalar, columns, rows }: Numeric) -> u32 {
    use gl::*;
    let by_rows = match (scalar, columns) {
        (Scalar::Int, _) => [INT, INT_VEC2, INT_VEC3, INT_VEC4],
        (Scalar::Uint, _) => [UNSIGNED_INT, UNSIGNED_INT_VEC2, UNSIGNED_INT_VEC3, UNSIGNED_INT_VEC4],
        (Scalar::Bool, _) => [BOOL, BOOL_VEC2, BOOL_VEC3, BOOL_VEC4],
        (Scalar::Double | Scalar::Int64 | Scalar::Uint64, _) => [NONE; 4],
        (Scalar::Float, 1) => [FLOAT, FLOAT_VEC2, FLOAT_VEC3, FLOAT_VEC4],
        (Scalar::Float, 2) => [NONE, FLOAT_MAT2, FLOAT_MAT2x3, FLOAT_MAT2x4],
        (Scalar::Float, 3) => [NONE, FLOAT_MAT3x2, FLOAT_MAT3, FLOAT_MAT3x4],
        (Scalar::Float, _) => [NONE, FLOAT_MAT4x2, FLOAT_MAT4x3, FLOAT_MAT4],
    };
    by_rows[usize::from(rows) - 1]
}

fn opaque_type(ty: TextureType, is_image: bool) -> u32 {
    use gl::*;
    /// Image types come in three runs of one order: float, signed and unsigned.
    const IMAGE_RUN: u32 = INT_IMAGE_1D - IMAGE_1D;
    let [float, signed, unsigned, shadow, image] = match (ty.dim, ty.arrayed) {
        (_, false) if ty.multisampled => [
            SAMPLER_2D_MULTISAMPLE,
            INT_SAMPLER_2D_MULTISAMPLE,
            UNSIGNED_INT_SAMPLER_2D_MULTISAMPLE,
            NONE,
            IMAGE_2D_MULTISAMPLE,
        ],
        (_, true) if ty.multisampled => [
            SAMPLER_2D_MULTISAMPLE_ARRAY,
            INT_SAMPLER_2D_MULTISAMPLE_ARRAY,
            UNSIGNED_INT_SAMPLER_2D_MULTISAMPLE_ARRAY,
            NONE,
            IMAGE_2D_MULTISAMPLE_ARRAY,
        ],
        (Dim::D1, false) => [SAMPLER_1D, INT_SAMPLER_1D, UNSIGNED_INT_SAMPLER_1D, SAMPLER_1D_SHADOW, IMAGE_1D],
        (Dim::D1, true) => [
            SAMPLER_1D_ARRAY,
            INT_SAMPLER_1D_ARRAY,
            UNSIGNED_INT_SAMPLER_1D_ARRAY,
            SAMPLER_1D_ARRAY_SHADOW,
            IMAGE_1D_ARRAY,
        ],
        (Dim::D2, false) => [SAMPLER_2D, INT_SAMPLER_2D, UNSIGNED_INT_SAMPLER_2D, SAMPLER_2D_SHADOW, IMAGE_2D],
        (Dim::D2, true) => [
            SAMPLER_2D_ARRAY,
            INT_SAMPLER_2D_ARRAY,
            UNSIGNED_INT_SAMPLER_2D_ARRAY,
            SAMPLER_2D_ARRAY_SHADOW,
            IMAGE_2D_ARRAY,
        ],
        (Dim::D3, _) => [SAMPLER_3D, INT_SAMPLER_3D, UNSIGNED_INT_SAMPLER_3D, NONE, IMAGE_3D],
        (Dim::Cube, _) => [SAMPLER_CUBE, INT_SAMPLER_CUBE, UNSIGNED_INT_SAMPLER_CUBE, SAMPLER_CUBE_SHADOW, IMAGE_CUBE],
        (Dim::Rectangle, _) => {
            [SAMPLER_2D_RECT, INT_SAMPLER_2D_RECT, UNSIGNED_INT_SAMPLER_2D_RECT, SAMPLER_2D_RECT_SHADOW, IMAGE_2D_RECT]
        }
        (Dim::Buffer, _) => [SAMPLER_BUFFER, INT_SAMPLER_BUFFER, UNSIGNED_INT_SAMPLER_BUFFER, NONE, IMAGE_BUFFER],
    };
    match (ty.scalar, is_image) {
        (Scalar::Int, false) => signed,
        (Scalar::Uint, false) => unsigned,
        (_, false) => {
            if ty.shadow {
                shadow
            } else {
                float
            }
        }
        (Scalar::Int, true) => image + IMAGE_RUN,
        (Scalar::Uint, true) => image + 2 * IMAGE_RUN,
        (_, true) => image,
    }
}

/// What the `glGetActive*` commands say of a variable.
struct Active<'a> {
    name: &'a str,
    size: u32,
    raw_type: u32,
    storage: Option<Storage>,
}

impl Active<'_> {
    fn put(&self, room: u32, length: Out<i32>, size: Out<i32>, raw_type: Out<u32>, name: Out<u8>) {
        name.put_text(self.name, room, length);
        size.set(self.size as i32);
        raw_type.set(self.raw_type);
    }
}

type Listing = for<'a> fn(&'a Reflection) -> Vec<Active<'a>>;

fn uniforms(reflection: &Reflection) -> Vec<Active<'_>> {
    let declared = reflection.uniforms.iter().map(|uniform| Active {
        name: &uniform.name,
        size: uniform.array_size.unwrap_or(1),
        raw_type: match uniform.ty {
            UniformType::Numeric(ty) => numeric_type(ty),
            UniformType::Sampler(ty) => opaque_type(ty, false),
            UniformType::Image(ty) => opaque_type(ty, true),
            UniformType::AtomicCounter => gl::UNSIGNED_INT_ATOMIC_COUNTER,
        },
        storage: Some(uniform.storage),
    });
    let state = reflection.state.iter().filter_map(|state| Some(variable(state.name.as_ref()?, 1, state.ty)));
    declared.chain(state).collect()
}

fn variable(name: &str, size: u32, ty: Numeric) -> Active<'_> {
    Active { name, size, raw_type: numeric_type(ty), storage: None }
}

fn attributes(reflection: &Reflection) -> Vec<Active<'_>> {
    reflection.attributes.iter().map(|input| variable(&input.name, input.array_size.unwrap_or(1), input.ty)).collect()
}

fn captured(reflection: &Reflection) -> Vec<Active<'_>> {
    reflection
        .feedback
        .varyings
        .iter()
        .filter_map(|varying| Some(variable(&varying.name, varying.size, varying.ty?)))
        .collect()
}

/// The element of the variable `declared` that `asked` names.
fn element(declared: &str, array_size: Option<u32>, asked: &str) -> Option<u32> {
    let Some(size) = array_size else { return (declared == asked).then_some(0) };
    let subscript = asked.strip_prefix(declared.strip_suffix("[0]").unwrap_or(declared))?;
    if subscript.is_empty() {
        return Some(0);
    }
    let digits = subscript.strip_prefix('[')?.strip_suffix(']')?;
    digits.parse().ok().filter(|index: &u32| *index < size && index.to_string() == digits)
}

fn location_or_none(location: Option<u32>) -> i32 {
    location.map_or(-1, u32::cast_signed)
}

impl ProgramState {
    fn parameter(&mut self, name: u32) -> Result<Value> {
        match name {
            gl::COMPLETION_STATUS_KHR => {
                return Ok(self.linking.as_ref().is_none_or(|linking| linking.is_done()).into());
            }
            gl::PROGRAM_BINARY_LENGTH => {
                self.finish_linking();
                return Ok(self.binary().map_or(0, <[u8]>::len).into());
            }
            _ => self.finish_linking(),
        }
        let reflection = self.executable.as_ref().map(|executable| executable.reflection());
        let list = |listing: Listing| reflection.map(listing).unwrap_or_default();
        let longest =
            |listing| list(listing).iter().map(|active| terminated_length(active.name)).max().unwrap_or(0).into();
        let blocks = reflection.map_or(&[][..], |reflection| &reflection.uniform_blocks);
        let geometry = || reflection.and_then(|reflection| reflection.geometry).ok_or(Error::InvalidOperation);
        Ok(match name {
            gl::DELETE_STATUS => self.lifetime.doomed.into(),
            gl::LINK_STATUS => reflection.is_some().into(),
            gl::VALIDATE_STATUS => self.validated.into(),
            gl::INFO_LOG_LENGTH => terminated_length(&self.log).into(),
            gl::ATTACHED_SHADERS => self.shaders.len().into(),
            gl::ACTIVE_ATTRIBUTES => list(attributes).len().into(),
            gl::ACTIVE_ATTRIBUTE_MAX_LENGTH => longest(attributes),
            gl::ACTIVE_UNIFORMS => list(uniforms).len().into(),
            gl::ACTIVE_UNIFORM_MAX_LENGTH => longest(uniforms),
            gl::TRANSFORM_FEEDBACK_VARYINGS => list(captured).len().into(),
            gl::TRANSFORM_FEEDBACK_VARYING_MAX_LENGTH => longest(captured),
            gl::TRANSFORM_FEEDBACK_BUFFER_MODE => self.options.feedback_mode.into(),
            gl::ACTIVE_UNIFORM_BLOCKS => blocks.len().into(),
            gl::ACTIVE_UNIFORM_BLOCK_MAX_NAME_LENGTH => {
                blocks.iter().map(|block| block.name.len() + 1).max().unwrap_or(0).into()
            }
            gl::GEOMETRY_VERTICES_OUT => geometry()?.max_vertices.into(),
            gl::GEOMETRY_INPUT_TYPE => geometry()?.input.into(),
            gl::GEOMETRY_OUTPUT_TYPE => geometry()?.output.into(),
            gl::COMPUTE_WORK_GROUP_SIZE => {
                reflection.and_then(|reflection| reflection.local_size).ok_or(Error::InvalidOperation)?.into()
            }
            gl::PROGRAM_BINARY_RETRIEVABLE_HINT => self.binary_hint.into(),

            _ => return Err(Error::InvalidEnum),
        })
    }
}

impl Context {
    /// For the queries that treat a program that is not linked as having nothing.
    pub(super) fn reflected(&mut self, program: u32) -> Result<Option<Arc<Executable>>> {
        Ok(self.glsl_object(program)?.program()?.executable.clone())
    }

    pub fn get_programiv(&mut self, program: u32, name: u32, out: Out<i32>) -> Result {
        let program = self.glsl_object(program)?;
        let mut state = program.unfinished_program()?;
        let value = state.parameter(name)?;
        self.warm_up(&mut state);
        out.put(value)
    }

    fn object_parameter(&mut self, object: u32, name: u32) -> Result<Value> {
        match (&**self.glsl_object(object)?, name) {
            (GlslObject::Shader(_), gl::OBJECT_TYPE_ARB) => Ok(gl::SHADER_OBJECT_ARB.into()),
            (GlslObject::Program(_), gl::OBJECT_TYPE_ARB) => Ok(gl::PROGRAM_OBJECT_ARB.into()),
            (GlslObject::Shader(state), _) => state.lock().parameter(name),
            (GlslObject::Program(state), _) => state.lock().parameter(name),
        }
    }

    pub fn get_object_parameteriv_arb(&mut self, object: u32, name: u32, out: Out<i32>) -> Result {
        out.put(self.object_parameter(object, name)?)
    }

    pub fn get_object_parameterfv_arb(&mut self, object: u32, name: u32, out: Out<f32>) -> Result {
        out.put(self.object_parameter(object, name)?)
    }

    fn with_active(&mut self, program: u32, listing: Listing, index: u32, answer: impl FnOnce(&Active)) -> Result {
        let executable = self.reflected(program)?.ok_or(Error::InvalidValue)?;
        listing(executable.reflection()).get(index as usize).map(answer).ok_or(Error::InvalidValue)
    }

    pub fn get_active_attrib(
        &mut self,
        program: u32,
        index: u32,
        room: u32,
        length: Out<i32>,
        size: Out<i32>,
        raw_type: Out<u32>,
        name: Out<u8>,
    ) -> Result {
        self.with_active(program, attributes, index, |active| active.put(room, length, size, raw_type, name))
    }

    pub fn get_active_uniform(
        &mut self,
        program: u32,
        index: u32,
        room: u32,
        length: Out<i32>,
        size: Out<i32>,
        raw_type: Out<u32>,
        name: Out<u8>,
    ) -> Result {
        self.with_active(program, uniforms, index, |active| active.put(room, length, size, raw_type, name))
    }

    pub fn get_transform_feedback_varying(
        &mut self,
        program: u32,
        index: u32,
        room: u32,
        length: Out<i32>,
        size: Out<i32>,
        raw_type: Out<u32>,
        name: Out<u8>,
    ) -> Result {
        self.with_active(program, captured, index, |active| active.put(room, length, size, raw_type, name))
    }

    pub fn get_active_uniform_name(
        &mut self,
        program: u32,
        index: u32,
        room: u32,
        length: Out<i32>,
        name: Out<u8>,
    ) -> Result {
        self.with_active(program, uniforms, index, |active| name.put_text(active.name, room, length))
    }

    pub fn get_attrib_location(&mut self, program: u32, name: In<u8>) -> Result<i32> {
        let (executable, name) = (self.linked(program)?, name.name()?);
        let mut inputs = executable.reflection().attributes.iter().filter(|input| input.builtin.is_none());
        Ok(location_or_none(inputs.find_map(|input| {
            Some(input.location? + element(&input.name, input.array_size, &name)? * u32::from(input.ty.columns))
        })))
    }

    pub fn get_uniform_location(&mut self, program: u32, name: In<u8>) -> Result<i32> {
        let (executable, name) = (self.linked(program)?, name.name()?);
        let mut uniforms = executable.reflection().uniforms.iter().zip(&executable.first_locations);
        Ok(location_or_none(
            uniforms.find_map(|(uniform, &first)| Some(first? + element(&uniform.name, uniform.array_size, &name)?)),
        ))
    }

    /// The location and index of a fragment output.
    fn output(&mut self, program: u32, name: In<u8>) -> Result<Option<(u32, u32)>> {
        let (executable, name) = (self.linked(program)?, name.name()?);
        let mut outputs = executable.reflection().outputs.iter().filter(|output| !output.name.starts_with("gl_"));
        Ok(outputs.find_map(|output| {
            Some((output.location + element(&output.name, output.array_size, &name)?, output.index))
        }))
    }

    pub fn get_frag_data_location(&mut self, program: u32, name: In<u8>) -> Result<i32> {
        Ok(location_or_none(self.output(program, name)?.unzip().0))
    }

    pub fn get_frag_data_index(&mut self, program: u32, name: In<u8>) -> Result<i32> {
        Ok(location_or_none(self.output(program, name)?.unzip().1))
    }

    pub fn get_uniform_indices(&mut self, program: u32, count: u32, names: In<In<u8>>, indices: Out<u32>) -> Result {
        let executable = self.reflected(program)?;
        let active = executable.as_ref().map(|executable| uniforms(executable.reflection())).unwrap_or_default();
        for (position, name) in names.slice(count as usize)?.iter().enumerate() {
            let name = name.name()?;
            let index = active
                .iter()
                .position(|uniform| uniform.name == name || uniform.name.strip_suffix("[0]") == Some(&name));
            indices.skip(position).set(index.map_or(gl::INVALID_INDEX, |index| index as u32));
        }
        Ok(())
    }

    pub fn get_active_uniformsiv(
        &mut self,
        program: u32,
        count: u32,
        indices: In<u32>,
        name: u32,
        out: Out<i32>,
    ) -> Result {
        let executable = self.reflected(program)?;
        let active = executable.as_ref().map(|executable| uniforms(executable.reflection())).unwrap_or_default();
        let parameter = |&index: &u32| {
            let uniform = active.get(index as usize).ok_or(Error::InvalidValue)?;
            let member = match uniform.storage {
                Some(Storage::Block { block, placement }) => Some((block, placement)),
                _ => None,
            };
            let placed = |field: fn(Placement) -> u32| location_or_none(member.map(|(_, placement)| field(placement)));
            Ok(match name {
                gl::UNIFORM_TYPE => uniform.raw_type as i32,
                gl::UNIFORM_SIZE => uniform.size as i32,
                gl::UNIFORM_NAME_LENGTH => terminated_length(uniform.name) as i32,
                gl::UNIFORM_BLOCK_INDEX => location_or_none(member.unzip().0),
                gl::UNIFORM_OFFSET => placed(|placement| placement.offset),
                gl::UNIFORM_ARRAY_STRIDE => placed(|placement| placement.array_stride),
                gl::UNIFORM_MATRIX_STRIDE => placed(|placement| placement.matrix_stride),
                gl::UNIFORM_IS_ROW_MAJOR => placed(|placement| placement.row_major.into()).max(0),
                _ => return Err(Error::InvalidEnum),
            })
        };
        out.fill(indices.slice(count as usize)?.iter().map(parameter).collect::<Result<Vec<_>>>()?);
        Ok(())
    }

    pub fn get_uniform_block_index(&mut self, program: u32, name: In<u8>) -> Result<u32> {
        let (executable, name) = (self.reflected(program)?, name.name()?);
        let is_named = |block: &Block| block.name == name || block.name.strip_suffix("[0]") == Some(&name);
        let index = executable.and_then(|executable| executable.reflection().uniform_blocks.iter().position(is_named));
        Ok(index.map_or(gl::INVALID_INDEX, |index| index as u32))
    }

    fn executable_with_block(&mut self, program: u32, index: u32) -> Result<Arc<Executable>> {
        let executable = self.reflected(program)?.ok_or(Error::InvalidValue)?;
        require((index as usize) < executable.uniform_bindings.len(), Error::InvalidValue).map(|()| executable)
    }

    pub fn get_active_uniform_block_name(
        &mut self,
        program: u32,
        index: u32,
        room: u32,
        length: Out<i32>,
        name: Out<u8>,
    ) -> Result {
        let executable = self.executable_with_block(program, index)?;
        name.put_text(&executable.reflection().uniform_blocks[index as usize].name, room, length);
        Ok(())
    }

    pub fn get_active_uniform_blockiv(&mut self, program: u32, index: u32, name: u32, out: Out<i32>) -> Result {
        let executable = self.executable_with_block(program, index)?;
        let block = &executable.reflection().uniform_blocks[index as usize];
        match name {
            gl::UNIFORM_BLOCK_BINDING => out.put(executable.uniform_bindings[index as usize].load(Relaxed)),
            gl::UNIFORM_BLOCK_DATA_SIZE => out.put(block.size),
            gl::UNIFORM_BLOCK_NAME_LENGTH => out.put(terminated_length(&block.name)),
            gl::UNIFORM_BLOCK_ACTIVE_UNIFORMS => out.put(block.members.len()),
            gl::UNIFORM_BLOCK_ACTIVE_UNIFORM_INDICES => out.put(block.members.iter().copied().collect::<Value>()),
            gl::UNIFORM_BLOCK_REFERENCED_BY_VERTEX_SHADER => out.put(block.stages.contains(Stage::Vertex)),
            gl::UNIFORM_BLOCK_REFERENCED_BY_GEOMETRY_SHADER => out.put(block.stages.contains(Stage::Geometry)),
            gl::UNIFORM_BLOCK_REFERENCED_BY_FRAGMENT_SHADER => out.put(block.stages.contains(Stage::Fragment)),
            _ => Err(Error::InvalidEnum),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_plain_subscripts_inside_the_array_name_an_element() {
        let find = |asked| element("a[0]", Some(3), asked);
        assert_eq!([find("a"), find("a[0]"), find("a[2]")], [Some(0), Some(0), Some(2)]);
        assert_eq!([find("a[3]"), find("a[01]"), find("a[+1]"), find("ab"), find("a[]")], [None; 5]);
        assert_eq!(element("a", None, "a[0]"), None);
    }
}
