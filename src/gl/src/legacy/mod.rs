//! The compatibility profile: fixed function, immediate mode, display lists, and the rest that the core profile removed.
//!
//! It is built on the core, which does not name it. Fixed function becomes a program, vertices that are given one by one
//! are gathered and drawn together, and pixel rectangles become textured quads. A core command pays one test of [`Intercepts`] for all of
//! it. Everything here belongs to one context and its thread, except compiled display lists, which never change.

pub mod attribute_stack;
mod capture;
mod doubles;
mod drawing;
pub mod evaluator;
pub mod fixed;
pub mod geometry;
pub mod list;
mod materials;
pub mod pixels;
mod query;
pub mod selection;
pub mod software;

use bitflags::bitflags;
pub use drawing::Drawing;
pub use pixels::PixelOperations;
use tuff_wire::Capabilities;

/// The number of texture coordinate sets, and of texture units that have an environment.
pub const UNITS: usize = 8;

bitflags! {
    /// The reasons why a command cannot go straight to its entry point, or a draw straight to the device.
    #[derive(Clone, Copy, Default, PartialEq)]
    pub struct Intercepts: u8 {
        /// Immediate-mode vertices are waiting to be drawn, or `glBegin` is open.
        const BATCH = 1;
        /// A display list is being compiled. This is clear while a command of it is also being executed.
        const COMPILING = 1 << 1;
        /// Primitives are reported for selection or feedback, and not drawn.
        const REPORTING = 1 << 2;
        /// The context is not of the compatibility profile, so it refuses that profile's commands.
        const OTHER_PROFILE = 1 << 3;
        /// The ABI captures or names each call. This is clear while such a call is being executed.
        const OBSERVED = 1 << 4;
    }
}

/// The state that only the compatibility profile has, apart from display lists.
pub struct Compatibility {
    pub fixed_function: fixed::FixedFunctionPipeline,
    /// The primitives of immediate mode that have been given since the last command that was not part of a vertex.
    pub batch: geometry::Batch,
    /// The lit colours of the batch's vertices that came before the last change of [material](materials).
    pub prelit: Vec<software::FaceColors>,
    pub doubles: doubles::Doubles,
    /// The unit that `glClientActiveTexture` chose.
    pub client_unit: usize,
    /// The first element and the count that `glLockArraysEXT` was given. They are only a hint, since a draw reads just the
    /// elements that it uses.
    pub locked_elements: Option<[u32; 2]>,
    /// The value of `glListBase`.
    pub list_base: u32,
    pub pixels: pixels::PixelState,
    pub evaluators: evaluator::Evaluators,
    pub selection: selection::Selection,
    stacks: attribute_stack::Stacks,
}

impl Compatibility {
    pub fn new(capabilities: &Capabilities) -> Self {
        let fixed_function = fixed::FixedFunctionPipeline::new(capabilities.limits.point_size[1]);
        let (batch, prelit, doubles, pixels, evaluators, selection, stacks) = Default::default();
        let (client_unit, locked_elements, list_base) = Default::default();
        Self {
            fixed_function,
            batch,
            prelit,
            doubles,
            client_unit,
            locked_elements,
            list_base,
            pixels,
            evaluators,
            selection,
            stacks,
        }
    }
}
