//! The built-in functions, variables and constants.
//!
//! The tables are `match`es on names, so they cost nothing until a shader names an entry.

pub mod constants;
pub mod functions;
mod signature;
pub mod subgroup;
pub mod texture;
pub mod uniforms;
pub mod variables;

pub use functions::{AtomicOp, Op};
pub use signature::overloads;
pub use texture::{TextureCall, TextureOp};
pub use variables::Builtin;

use crate::ir::Direction;
use crate::types::Type;
use smallvec::SmallVec;

/// What a call of a built-in function becomes.
#[derive(Clone, Copy, Debug)]
pub enum Callee {
    Op(Op),
    Texture(TextureCall),
}

/// One signature of a built-in function.
#[derive(Clone, Debug)]
pub struct Overload {
    pub callee: Callee,
    pub result: Type,
    pub parameters: SmallVec<[(Type, Direction); 4]>,
}
