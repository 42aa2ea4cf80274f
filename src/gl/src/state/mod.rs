//! The state of the fixed stages as GL keeps it, and the flags that say what has changed since the last draw.
//!
//! It is plain data of one context. Nothing here names an object or writes a record.

mod blend;
mod dirty;
mod enable;
mod enums;
mod pack;
mod primitive;
mod target;
mod tessellation;
mod viewport;

pub use blend::AdvancedBlend;
pub use dirty::Dirty;
pub use enable::{Enables, switch};
pub use enums::hint_index;
pub use pack::{FixedState, widen_mask};
pub use primitive::{Mode, Shape};
pub use target::DrawTarget;
use tuff_wire::{
    BlendEquation, BlendFactor, BlendOp, ColorMask, Compare, Cull, LogicOp, MAX_COLOR_ATTACHMENTS, PolygonMode, Rect,
    StencilFace,
};
pub use viewport::unit_range;

use self::{tessellation::Patches, viewport::Apart};
use crate::Api;
pub use crate::device::Scope;

gl_enum! { Winding { Clockwise = CW, CounterClockwise = CCW } }
gl_enum! { Provoking { First = FIRST_VERTEX_CONVENTION, Last = LAST_VERTEX_CONVENTION } }
gl_enum! { Origin { LowerLeft = LOWER_LEFT, UpperLeft = UPPER_LEFT } }
gl_enum! { ClipDepth { NegativeOneToOne = NEGATIVE_ONE_TO_ONE, ZeroToOne = ZERO_TO_ONE } }
gl_enum! { Clamp { Never = FALSE, Always = TRUE, FixedOnly = FIXED_ONLY } }
gl_enum! { Faces { Front = FRONT, Back = BACK, Both = FRONT_AND_BACK } }
gl_enum! { Hint { DontCare = DONT_CARE, Fastest = FASTEST, Nicest = NICEST } }

/// The set bits of a mask, lowest first.
#[inline]
pub fn set_bits(mut mask: u32) -> impl Iterator<Item = usize> + Clone {
    std::iter::from_fn(move || {
        let index = (mask != 0).then(|| mask.trailing_zeros() as usize)?;
        mask &= mask - 1;
        Some(index)
    })
}

impl Faces {
    /// The faces' indices in an array that has the front first.
    pub fn indices(self) -> std::ops::Range<usize> {
        match self {
            Self::Front => 0..1,
            Self::Back => 1..2,
            Self::Both => 0..2,
        }
    }

    fn cull(self) -> Cull {
        match self {
            Self::Front => Cull::Front,
            Self::Back => Cull::Back,
            Self::Both => Cull::Both,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub struct Stencil {
    pub test: StencilFace,
    pub reference: i32,
    pub compare_mask: u32,
    pub write_mask: u32,
}

/// The arguments of `glLineStipple`.
#[derive(Clone, Copy, PartialEq)]
pub struct LineStipple {
    pub factor: u32,
    pub pattern: u16,
}

/// The state as GL keeps it. [`FixedState`] is the smaller form that the wire carries.
#[derive(Clone)]
pub struct PipelineState {
    pub enabled: Enables,
    pub viewport: Rect,
    pub depth_range: [f64; 2],
    pub scissor: Rect,
    /// Once an indexed command has set these, the three fields above are copies of the first viewport's.
    pub viewports: Apart<[f32; 4]>,
    pub depth_ranges: Apart<[f64; 2]>,
    pub scissors: Apart<Rect>,
    /// A bit for each viewport whose scissor test differs from the first viewport's.
    pub scissor_exceptions: u16,
    pub patches: Patches,
    pub clip_origin: Origin,
    pub clip_depth: ClipDepth,
    pub restart_index: u32,
    pub provoking: Provoking,

    pub cull: Faces,
    pub front: Winding,
    /// For front faces, then for back faces.
    pub polygon_modes: [PolygonMode; 2],
    /// Factor, units and clamp.
    pub polygon_offset: [f32; 3],
    pub line_width: f32,
    pub line_stipple: LineStipple,
    pub point_size: f32,
    pub point_fade_threshold: f32,
    pub point_origin: Origin,
    /// Every point is a sprite, as outside the compatibility profile.
    pub has_only_sprites: bool,
    pub sample_coverage: (f32, bool),
    pub sample_mask: u32,
    pub min_sample_shading: f32,

    pub depth_test: Compare,
    pub depth_write: bool,
    /// For front faces, for back faces, and for back faces while `GL_STENCIL_TEST_TWO_SIDE_EXT` is on.
    pub stencil: [Stencil; 3],
    /// The face that `glActiveStencilFaceEXT` chose.
    pub stencil_face: Faces,

    /// A bit for each draw buffer.
    pub blended: u8,
    /// Colour, then alpha.
    pub blend: [[BlendEquation; 2]; MAX_COLOR_ATTACHMENTS],
    /// An advanced equation takes the place of both operations.
    pub advanced_blend: [Option<AdvancedBlend>; MAX_COLOR_ATTACHMENTS],
    pub blend_color: [f32; 4],
    pub color_masks: [ColorMask; MAX_COLOR_ATTACHMENTS],
    pub logic_op: LogicOp,

    pub clear_color: [f32; 4],
    pub clear_depth: f64,
    pub clear_stencil: i32,
    pub clamp_read: Clamp,
    pub clamp_vertex: Clamp,
    pub clamp_fragment: Clamp,
    pub hints: [Hint; enums::HINTS.len()],
}

impl PipelineState {
    /// The stencil state that front faces and back faces are drawn with.
    pub fn stencil_in_use(&self) -> [Stencil; 2] {
        [self.stencil[0], self.stencil[1 + usize::from(self.enabled.contains(Enables::STENCIL_TEST_TWO_SIDE_EXT))]]
    }

    pub fn has_two_stencil_states(&self) -> bool {
        let [front, back] = self.stencil_in_use();
        front != back
    }

    /// The part of `stencil` that a command with no face changes (`EXT_stencil_two_side`, "Interactions with OpenGL 2.0").
    pub fn active_stencil(&self) -> std::ops::Range<usize> {
        if self.stencil_face == Faces::Back { 2..3 } else { 0..2 }
    }

    pub fn new(api: Api) -> Self {
        let replace = BlendEquation { source: BlendFactor::One, destination: BlendFactor::Zero, op: BlendOp::Add };
        let stencil =
            Stencil { test: StencilFace::default(), reference: 0, compare_mask: u32::MAX, write_mask: u32::MAX };
        let compatibility = api == Api::Compatibility;
        Self {
            enabled: Enables::initial(api),
            has_only_sprites: !compatibility,
            viewport: Rect::default(),
            depth_range: [0.0, 1.0],
            scissor: Rect::default(),
            viewports: None,
            depth_ranges: None,
            scissors: None,
            scissor_exceptions: 0,
            patches: Patches::default(),
            clip_origin: Origin::LowerLeft,
            clip_depth: ClipDepth::NegativeOneToOne,
            restart_index: 0,
            provoking: Provoking::Last,
            cull: Faces::Back,
            front: Winding::CounterClockwise,
            polygon_modes: [PolygonMode::Fill; 2],
            polygon_offset: [0.0; 3],
            line_width: 1.0,
            line_stipple: LineStipple { factor: 1, pattern: u16::MAX },
            point_size: 1.0,
            point_fade_threshold: 1.0,
            point_origin: Origin::UpperLeft,
            sample_coverage: (1.0, false),
            sample_mask: u32::MAX,
            min_sample_shading: 0.0,
            depth_test: Compare::Less,
            depth_write: true,
            stencil: [stencil; 3],
            stencil_face: Faces::Front,
            blended: 0,
            blend: [[replace; 2]; MAX_COLOR_ATTACHMENTS],
            advanced_blend: [None; MAX_COLOR_ATTACHMENTS],
            blend_color: [0.0; 4],
            color_masks: [ColorMask::all(); MAX_COLOR_ATTACHMENTS],
            logic_op: LogicOp::Copy,
            clear_color: [0.0; 4],
            clear_depth: 1.0,
            clear_stencil: 0,
            clamp_read: Clamp::FixedOnly,
            clamp_vertex: if compatibility { Clamp::Always } else { Clamp::Never },
            clamp_fragment: if compatibility { Clamp::FixedOnly } else { Clamp::Never },
            hints: [Hint::DontCare; enums::HINTS.len()],
        }
    }
}
