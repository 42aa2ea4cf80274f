//! The commands that set default-block uniforms of 32 bits, and the binding points of blocks.

use std::sync::{Arc, atomic::Ordering::Relaxed};

use super::{executable_if_linked, linked_executable};
use crate::{
    Context, Result,
    edge::In,
    error::index_below,
    objects::program::{Component, Elements, Executable},
    state::Dirty,
};

/// The executable whose uniforms a command sets, or `None` if that is the program in use.
#[inline(always)]
pub(super) fn other_executable(context: &mut Context, program: Option<u32>) -> Result<Option<Arc<Executable>>> {
    match program {
        Some(name) => linked_executable(context, name).map(Some),
        None if context.bindings.program.linked.is_none() => {
            // The pipeline's join must copy the new value before it draws.
            context.dirty |= Dirty::PROGRAM;
            context.bindings.programs.pipelines.active_executable().map(Some)
        }
        None => Ok(None),
    }
}

/// Sets up to `count` elements in the named program, or with `None` in the current one.
#[inline(always)]
fn set_uniform<T: Component, const COLUMNS: usize, const ROWS: usize>(
    context: &mut Context,
    program: Option<u32>,
    number: i32,
    count: u32,
    transposed: bool,
    components: &[T],
) -> Result {
    let elements = Elements::<T, COLUMNS, ROWS> { components, transposed };
    match (program, &context.bindings.program.linked) {
        (None, Some(_)) => set_elements(context, None, number, count, elements),
        _ => set_in_other(context, program, number, count, elements),
    }
}

/// It is apart from the usual case, which then has no reference to release.
#[inline(never)]
fn set_in_other<T: Component, const COLUMNS: usize, const ROWS: usize>(
    context: &mut Context,
    program: Option<u32>,
    number: i32,
    count: u32,
    elements: Elements<T, COLUMNS, ROWS>,
) -> Result {
    let named = other_executable(context, program)?;
    set_elements(context, named.as_ref(), number, count, elements)
}

#[inline(always)]
fn set_elements<T: Component, const COLUMNS: usize, const ROWS: usize>(
    context: &mut Context,
    named: Option<&Arc<Executable>>,
    number: i32,
    count: u32,
    elements: Elements<T, COLUMNS, ROWS>,
) -> Result {
    let (executable, copy) = context.bindings.program.uniforms_of(named)?;
    context.dirty |=
        elements.set(executable, copy, number, count, context.options.api, &context.recorder.device().limits)?;
    Ok(())
}

#[inline(always)]
fn set_uniforms<T: Component, const COLUMNS: usize, const ROWS: usize>(
    context: &mut Context,
    program: Option<u32>,
    number: i32,
    count: u32,
    transposed: bool,
    values: In<T>,
) -> Result {
    // Nearly every call sets one element, and this lets its loops be unrolled.
    if count == 1 {
        let element: [[T; ROWS]; COLUMNS] = values.columns()?;
        return set_uniform::<T, COLUMNS, ROWS>(context, program, number, 1, transposed, element.as_flattened());
    }
    set_uniform_array::<T, COLUMNS, ROWS>(context, program, number, count, transposed, values)
}

#[inline(never)]
fn set_uniform_array<T: Component, const COLUMNS: usize, const ROWS: usize>(
    context: &mut Context,
    program: Option<u32>,
    number: i32,
    count: u32,
    transposed: bool,
    values: In<T>,
) -> Result {
    let components = values.slice(count as usize * COLUMNS * ROWS)?;
    set_uniform::<T, COLUMNS, ROWS>(context, program, number, count, transposed, &components)
}

impl Context {
    pub fn uniform_block_binding(&mut self, program: u32, block: u32, point: u32) -> Result {
        let executable = executable_if_linked(self, program)?
            .ok_or(error!(InvalidValue, "the program is not linked, and so has no blocks"))?;
        index_below(point, self.bindings.buffers.uniform.len())?;
        executable
            .uniform_bindings
            .get(block as usize)
            .ok_or(error!(InvalidValue, "the program has no uniform block {}", block))?
            .store(point, Relaxed);
        self.dirty |= Dirty::UNIFORM_BUFFERS;
        Ok(())
    }

    pub fn shader_storage_block_binding(&mut self, program: u32, block: u32, point: u32) -> Result {
        let executable = executable_if_linked(self, program)?
            .ok_or(error!(InvalidValue, "the program is not linked, and so has no blocks"))?;
        index_below(point, self.bindings.buffers.storage.len())?;
        executable
            .storage_bindings
            .get(block as usize)
            .ok_or(error!(InvalidValue, "the program has no storage block {}", block))?
            .store(point, Relaxed);
        self.dirty |= Dirty::STORAGE;
        Ok(())
    }
}

macro_rules! vector_commands {
    ($($rows:literal $type:ty [$($value:ident)*]: $plain:ident $array:ident $named:ident $named_array:ident;)*) => {
        impl Context {$(
            pub fn $plain(&mut self, number: i32, $($value: $type),*) -> Result {
                set_uniform::<$type, 1, $rows>(self, None, number, 1, false, &[$($value),*])
            }

            pub fn $array(&mut self, number: i32, count: u32, values: In<$type>) -> Result {
                set_uniforms::<$type, 1, $rows>(self, None, number, count, false, values)
            }

            pub fn $named(&mut self, program: u32, number: i32, $($value: $type),*) -> Result {
                set_uniform::<$type, 1, $rows>(self, Some(program), number, 1, false, &[$($value),*])
            }

            pub fn $named_array(&mut self, program: u32, number: i32, count: u32, values: In<$type>) -> Result {
                set_uniform_array::<$type, 1, $rows>(self, Some(program), number, count, false, values)
            }
        )*}
    };
}

vector_commands! {
    1 f32 [x]: uniform_1f uniform_1fv program_uniform_1f program_uniform_1fv;
    2 f32 [x y]: uniform_2f uniform_2fv program_uniform_2f program_uniform_2fv;
    3 f32 [x y z]: uniform_3f uniform_3fv program_uniform_3f program_uniform_3fv;
    4 f32 [x y z w]: uniform_4f uniform_4fv program_uniform_4f program_uniform_4fv;
    1 i32 [x]: uniform_1i uniform_1iv program_uniform_1i program_uniform_1iv;
    2 i32 [x y]: uniform_2i uniform_2iv program_uniform_2i program_uniform_2iv;
    3 i32 [x y z]: uniform_3i uniform_3iv program_uniform_3i program_uniform_3iv;
    4 i32 [x y z w]: uniform_4i uniform_4iv program_uniform_4i program_uniform_4iv;
    1 u32 [x]: uniform_1ui uniform_1uiv program_uniform_1ui program_uniform_1uiv;
    2 u32 [x y]: uniform_2ui uniform_2uiv program_uniform_2ui program_uniform_2uiv;
    3 u32 [x y z]: uniform_3ui uniform_3uiv program_uniform_3ui program_uniform_3uiv;
    4 u32 [x y z w]: uniform_4ui uniform_4uiv program_uniform_4ui program_uniform_4uiv;
}

macro_rules! matrix_commands {
    ($($columns:literal $rows:literal: $plain:ident $named:ident;)*) => {
        impl Context {$(
            pub fn $plain(&mut self, number: i32, count: u32, transposed: bool, values: In<f32>) -> Result {
                set_uniforms::<f32, $columns, $rows>(self, None, number, count, transposed, values)
            }

            pub fn $named(&mut self, program: u32, number: i32, count: u32, transposed: bool, values: In<f32>) -> Result {
                set_uniform_array::<f32, $columns, $rows>(self, Some(program), number, count, transposed, values)
            }
        )*}
    };
}

matrix_commands! {
    2 2: uniform_matrix_2fv program_uniform_matrix_2fv;
    3 3: uniform_matrix_3fv program_uniform_matrix_3fv;
    4 4: uniform_matrix_4fv program_uniform_matrix_4fv;
    2 3: uniform_matrix_2x3fv program_uniform_matrix_2x3fv;
    2 4: uniform_matrix_2x4fv program_uniform_matrix_2x4fv;
    3 2: uniform_matrix_3x2fv program_uniform_matrix_3x2fv;
    3 4: uniform_matrix_3x4fv program_uniform_matrix_3x4fv;
    4 2: uniform_matrix_4x2fv program_uniform_matrix_4x2fv;
    4 3: uniform_matrix_4x3fv program_uniform_matrix_4x3fv;
}
