//! Vertices that do not go straight from the application's arrays to the device: those of immediate mode, and those that
//! the CPU reads from the arrays (OpenGL 4.6 compatibility, sections 10.3 and 10.7).

mod arrays;
mod batch;
mod fetch;
mod join;

pub use arrays::LegacyArray;
pub use batch::{Batch, Geometry, OwnDraws, Remainder};
pub use fetch::{fetch_doubles, fetch_vertices};
use glam::Vec4;
pub use join::Joining;

use crate::objects::vertex::ATTRIBUTES;

/// The value of every attribute of one vertex, as the bits of floats or as integers.
pub type Values = [[u32; 4]; ATTRIBUTES];

pub fn vector(words: [u32; 4]) -> Vec4 {
    words.map(f32::from_bits).into()
}

pub fn words(vector: Vec4) -> [u32; 4] {
    vector.to_array().map(f32::to_bits)
}
