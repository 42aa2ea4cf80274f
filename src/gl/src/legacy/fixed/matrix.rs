//! The matrix stacks and the user clip planes (OpenGL 4.6 compatibility, sections 12.1.1 and 13.7).

use glam::{DMat4, DVec3, Mat3A, Mat4, Vec3A, Vec4, Vec4Swizzles};
use tuff_assembly::MAX_PROGRAM_MATRICES;
use tuff_glsl::{MatrixForm, MatrixState};

use super::{FixedFunctionPipeline, UNITS};
use crate::{
    Result,
    edge::{GlEnum, Value},
    gl,
    state::Dirty,
};

const MAX_DEPTH: usize = 64;
const CLIP_PLANES: usize = 8;

#[derive(Clone, Copy, PartialEq)]
pub enum MatrixMode {
    ModelView,
    Projection,
    Texture,
    /// A matrix that only assembly programs read.
    Program(u8),
}

impl GlEnum for MatrixMode {
    #[inline]
    fn parse(raw: u32) -> Result<Self> {
        match (raw, raw.wrapping_sub(gl::MATRIX0_ARB) as usize) {
            (gl::MODELVIEW, _) => Ok(Self::ModelView),
            (gl::PROJECTION, _) => Ok(Self::Projection),
            (gl::TEXTURE, _) => Ok(Self::Texture),
            (_, index @ ..MAX_PROGRAM_MATRICES) => Ok(Self::Program(index as u8)),
            _ => Err(error!(InvalidEnum, "{enum} is not a matrix mode", raw)),
        }
    }

    fn raw(self) -> u32 {
        match self {
            Self::ModelView => gl::MODELVIEW,
            Self::Projection => gl::PROJECTION,
            Self::Texture => gl::TEXTURE,
            Self::Program(index) => gl::MATRIX0_ARB + u32::from(index),
        }
    }
}

#[derive(Clone, PartialEq)]
pub struct Transform {
    pub mode: MatrixMode,
    /// In eye space.
    pub clip_planes: [Vec4; CLIP_PLANES],
}

impl Transform {
    /// The plane that the enum `GL_CLIP_PLANEi` names.
    pub fn clip_plane(&mut self, name: u32) -> Result<&mut Vec4> {
        self.clip_planes
            .get_mut(name.wrapping_sub(gl::CLIP_PLANE0) as usize)
            .ok_or(error!(InvalidEnum, "{enum} is not a clip plane", name))
    }
}

impl Default for Transform {
    fn default() -> Self {
        Self { mode: MatrixMode::ModelView, clip_planes: Default::default() }
    }
}

pub struct MatrixStack {
    pub top: Mat4,
    /// The number of matrices below the top one.
    depth: usize,
    below: Box<[Mat4; MAX_DEPTH - 1]>,
}

impl Default for MatrixStack {
    fn default() -> Self {
        Self { top: Mat4::IDENTITY, depth: 0, below: Box::new([Mat4::ZERO; MAX_DEPTH - 1]) }
    }
}

impl MatrixStack {
    #[inline(always)]
    pub fn push(&mut self) -> Result {
        *self.below.get_mut(self.depth).ok_or(error!(StackOverflow, "the matrix stack is full"))? = self.top;
        self.depth += 1;
        Ok(())
    }

    #[inline(always)]
    pub fn pop(&mut self) -> Result {
        self.top = *self
            .below
            .get(self.depth.wrapping_sub(1))
            .ok_or(error!(StackUnderflow, "the matrix stack has only one matrix"))?;
        self.depth -= 1;
        Ok(())
    }

    #[inline]
    pub fn scale(&mut self, [x, y, z]: [f32; 3]) {
        let Mat4 { x_axis, y_axis, z_axis, .. } = &mut self.top;
        (*x_axis, *y_axis, *z_axis) = (*x_axis * x, *y_axis * y, *z_axis * z);
    }

    /// An axis of no length leaves the matrix as it is.
    #[inline]
    pub fn rotate(&mut self, degrees: f64, axis: DVec3) {
        // Models turn about one coordinate axis at a time, which changes only two columns.
        let Mat4 { x_axis, y_axis, z_axis, .. } = &mut self.top;
        let (from, to, direction) = match axis.to_array() {
            [x, 0.0, 0.0] if x.is_normal() => (y_axis, z_axis, x),
            [0.0, y, 0.0] if y.is_normal() => (z_axis, x_axis, y),
            [0.0, 0.0, z] if z.is_normal() => (x_axis, y_axis, z),
            _ => return self.rotate_about_any(degrees, axis),
        };
        let (sine, cosine) = sine_and_cosine(if direction < 0.0 { -degrees } else { degrees });
        (*from, *to) = (*from * cosine + *to * sine, *to * cosine - *from * sine);
    }

    #[inline(never)]
    fn rotate_about_any(&mut self, degrees: f64, axis: DVec3) {
        if let Some(axis) = axis.try_normalize() {
            self.top *= DMat4::from_axis_angle(axis, degrees.to_radians()).as_mat4();
        }
    }
}

/// They are rounded from doubles, so that a right angle leaves no trace of the other axis that a float could show.
#[inline]
fn sine_and_cosine(degrees: f64) -> (f32, f32) {
    let (sine, cosine) = degrees.to_radians().sin_cos();
    (sine as f32, cosine as f32)
}

#[derive(Default)]
pub struct Matrices {
    model_view: MatrixStack,
    projection: MatrixStack,
    textures: [MatrixStack; UNITS],
    /// They are made when one is first changed.
    programs: Option<Box<[MatrixStack; MAX_PROGRAM_MATRICES]>>,
}

impl Matrices {
    #[inline(always)]
    pub fn get(&self, matrix: MatrixState) -> Mat4 {
        match matrix {
            MatrixState::ModelView => self.model_view.top,
            MatrixState::Projection => self.projection.top,
            MatrixState::ModelViewProjection => {
                // `Mat4`'s own product is not inlined.
                let (left, Mat4 { x_axis, y_axis, z_axis, w_axis }) = (&self.projection.top, self.model_view.top);
                let column = |it: Vec4| {
                    left.x_axis * it.xxxx()
                        + left.y_axis * it.yyyy()
                        + left.z_axis * it.zzzz()
                        + left.w_axis * it.wwww()
                };
                Mat4::from_cols(column(x_axis), column(y_axis), column(z_axis), column(w_axis))
            }
            MatrixState::Texture(unit) => self.textures[usize::from(unit)].top,
        }
    }

    pub fn of_program(&self, index: u8) -> Mat4 {
        self.programs.as_ref().map_or(Mat4::IDENTITY, |stacks| stacks[usize::from(index)].top)
    }

    #[cold]
    fn program_stack(&mut self, index: u8) -> &mut MatrixStack {
        &mut self.programs.get_or_insert_default()[usize::from(index)]
    }

    /// The answer to a `glGet` of `ARB_vertex_program` about the stack of `mode`.
    pub fn current_state(&self, mode: MatrixMode, unit: usize, name: u32) -> Option<Value> {
        let stack = || match mode {
            MatrixMode::ModelView => Some(&self.model_view),
            MatrixMode::Projection => Some(&self.projection),
            MatrixMode::Texture => self.textures.get(unit),
            MatrixMode::Program(index) => Some(&self.programs.as_ref()?[usize::from(index)]),
        };
        let top = || stack().map_or(Mat4::IDENTITY, |stack| stack.top);
        Some(match name {
            gl::CURRENT_MATRIX_ARB => top().to_cols_array().into(),
            gl::TRANSPOSE_CURRENT_MATRIX_ARB => top().transpose().to_cols_array().into(),
            gl::CURRENT_MATRIX_STACK_DEPTH_ARB => stack().map_or(1, |stack| stack.depth + 1).into(),
            gl::MAX_PROGRAM_MATRICES_ARB => MAX_PROGRAM_MATRICES.into(),
            gl::MAX_PROGRAM_MATRIX_STACK_DEPTH_ARB => MAX_DEPTH.into(),
            _ => return None,
        })
    }

    /// The inverse transpose of the model-view matrix, for normals (OpenGL 4.6 compatibility, section 12.1.2). It is the
    /// identity if there is no inverse.
    #[inline(always)]
    pub fn normal(&self) -> Mat3A {
        #[cold]
        fn of_projective(matrix: &Mat4) -> Mat3A {
            Mat3A::from_mat4(inverse(*matrix)).transpose()
        }
        let top = &self.model_view.top;
        if top.row(3) != Vec4::W {
            return of_projective(top);
        }
        let [x, y, z] = [top.x_axis, top.y_axis, top.z_axis].map(Vec3A::from_vec4);
        let cofactors = Mat3A::from_cols(y.cross(z), z.cross(x), x.cross(y));
        let normal = cofactors * x.dot(cofactors.x_axis).recip();
        if (normal.x_axis + normal.y_axis + normal.z_axis).is_finite() { normal } else { Mat3A::IDENTITY }
    }

    /// Transforms a plane from object space to eye space.
    pub fn eye_plane(&self, plane: Vec4) -> Vec4 {
        inverse(self.model_view.top).transpose() * plane
    }

    /// The answer to a `glGet` about the stacks. `unit` is the active texture unit.
    pub fn state(&self, unit: usize, name: u32) -> Option<Value> {
        let stacks = [Some(&self.model_view), Some(&self.projection), self.textures.get(unit)];
        let among = |names: [u32; 3]| stacks[names.iter().position(|&other| other == name)?];
        let plain = among([gl::MODELVIEW_MATRIX, gl::PROJECTION_MATRIX, gl::TEXTURE_MATRIX]).map(|stack| stack.top);
        let transposed =
            among([gl::TRANSPOSE_MODELVIEW_MATRIX, gl::TRANSPOSE_PROJECTION_MATRIX, gl::TRANSPOSE_TEXTURE_MATRIX]);
        let depth = among([gl::MODELVIEW_STACK_DEPTH, gl::PROJECTION_STACK_DEPTH, gl::TEXTURE_STACK_DEPTH]);
        let limit = among([gl::MAX_MODELVIEW_STACK_DEPTH, gl::MAX_PROJECTION_STACK_DEPTH, gl::MAX_TEXTURE_STACK_DEPTH]);
        let matrix =
            plain.or(transposed.map(|stack| stack.top.transpose())).map(|matrix| matrix.to_cols_array().into());
        matrix.or(depth.map(|stack| (stack.depth + 1).into())).or(limit.map(|_| MAX_DEPTH.into()))
    }
}

/// The inverse, or the identity if there is none. Games flatten models with a scale of zero, and must not get NaNs.
pub fn inverse(matrix: Mat4) -> Mat4 {
    Some(matrix.inverse()).filter(Mat4::is_finite).unwrap_or_default()
}

#[inline]
pub fn in_form(matrix: Mat4, form: MatrixForm) -> Mat4 {
    match form {
        MatrixForm::Plain => matrix,
        MatrixForm::Inverse => inverse(matrix),
        MatrixForm::Transpose => matrix.transpose(),
        MatrixForm::InverseTranspose => inverse(matrix).transpose(),
    }
}

impl FixedFunctionPipeline {
    /// The stack of the matrix mode, for a command that changes it. `unit` is the active texture unit.
    #[inline(always)]
    pub fn stack_to_change(&mut self, unit: usize, dirty: &mut Dirty) -> Result<&mut MatrixStack> {
        // Nearly every command is for this stack, and one test is quicker than the jump table of a `match`.
        if self.state.transform.mode != MatrixMode::ModelView {
            return self.any_stack_to_change(unit, dirty);
        }
        *dirty |= Dirty::MODEL_VIEW;
        Ok(&mut self.matrices.model_view)
    }

    #[cold]
    #[inline(never)]
    fn any_stack_to_change(&mut self, unit: usize, dirty: &mut Dirty) -> Result<&mut MatrixStack> {
        let (stack, changed) = match self.state.transform.mode {
            MatrixMode::ModelView => (&mut self.matrices.model_view, Dirty::MODEL_VIEW),
            MatrixMode::Projection => (&mut self.matrices.projection, Dirty::STATE_UNIFORMS),
            MatrixMode::Program(index) => return Ok(self.matrices.program_stack(index)),
            // The generated code skips a texture matrix that is the identity.
            MatrixMode::Texture => {
                let stack = self
                    .matrices
                    .textures
                    .get_mut(unit)
                    .ok_or(error!(InvalidOperation, "texture unit {} has no matrix", unit))?;
                (stack, Dirty::PROGRAM | Dirty::STATE_UNIFORMS)
            }
        };
        *dirty |= changed;
        Ok(stack)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stack_holds_its_reported_depth_and_no_more() {
        let mut stack = MatrixStack::default();
        assert_eq!(stack.pop().map_err(crate::Error::code), Err(crate::ErrorCode::StackUnderflow));
        assert_eq!(std::iter::repeat_with(|| stack.push()).take_while(Result::is_ok).count() + 1, MAX_DEPTH);
    }

    #[test]
    fn shortcuts_give_what_the_general_formulas_do() {
        let start = Mat4::from_scale_rotation_translation(
            [2.0, -3.0, 0.5].into(),
            glam::Quat::from_rotation_y(1.0),
            [4.0; 3].into(),
        );
        for axis in [DVec3::X, DVec3::NEG_Y, 3.0 * DVec3::Z] {
            let [mut short, mut general] = [start; 2].map(|top| MatrixStack { top, ..MatrixStack::default() });
            short.rotate(37.0, axis);
            general.rotate_about_any(37.0, axis);
            assert!(short.top.abs_diff_eq(general.top, 1e-6), "{axis}");
            let matrices = Matrices { model_view: short, ..Matrices::default() };
            assert!(matrices.normal().abs_diff_eq(Mat3A::from_mat4(general.top.inverse()).transpose(), 1e-5));
        }
        let mut flattened = Matrices::default();
        flattened.model_view.scale([1.0, 1.0, 0.0]);
        assert_eq!(flattened.normal(), Mat3A::IDENTITY);
    }

    #[test]
    fn only_a_texture_matrix_changes_the_key() {
        let (mut pipeline, mut dirty) = (FixedFunctionPipeline::new(1.0), Dirty::empty());
        pipeline.stack_to_change(UNITS, &mut dirty).unwrap();
        assert_eq!(dirty, Dirty::MODEL_VIEW);
        pipeline.state.transform.mode = MatrixMode::Texture;
        assert!(pipeline.stack_to_change(UNITS, &mut dirty).is_err());
        pipeline.stack_to_change(0, &mut dirty).unwrap();
        assert!(dirty.contains(Dirty::PROGRAM));
    }
}
