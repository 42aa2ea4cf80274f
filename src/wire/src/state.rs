//! The fixed stages' state, as small values that pipelines are keyed on.
//!
//! The client sends only what the device's features allow, and resets fields that have no effect to their defaults,
//! so that equal behaviour gives equal keys. Everything has Vulkan's meaning, winding included.

use bitflags::bitflags;
use serde::{Deserialize, Serialize};

use crate::MAX_COLOR_ATTACHMENTS;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Topology {
    Points,
    Lines,
    LineStrip,
    #[default]
    Triangles,
    TriangleStrip,
    TriangleFan,
    LinesAdjacency,
    LineStripAdjacency,
    TrianglesAdjacency,
    TriangleStripAdjacency,
    Patches,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Assembly {
    pub topology: Topology,
    /// The largest index starts a new primitive. On lists only with [`Features::LIST_RESTART`](crate::Features).
    pub restart: bool,
    /// Zero for any other topology than patches.
    pub patch_vertices: u8,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Cull {
    #[default]
    None,
    Front,
    Back,
    Both,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum PolygonMode {
    #[default]
    Fill,
    Line,
    Point,
}

bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
    pub struct RasterFlags: u16 {
        const FRONT_IS_CLOCKWISE = 1;
        const DISCARD = 1 << 1;
        const DEPTH_CLAMP = 1 << 2;
        const DEPTH_BIAS = 1 << 3;
        const LAST_VERTEX_PROVOKES = 1 << 4;
        const ALPHA_TO_COVERAGE = 1 << 5;
        const ALPHA_TO_ONE = 1 << 6;
        /// A pixel's samples are all covered or all not, by its centre. Ignored where the device cannot.
        const CENTERED_SAMPLES = 1 << 7;
        /// Lines that are not multisampled scale alpha by their coverage. Ignored where the device cannot.
        const SMOOTH_LINES = 1 << 8;
    }

    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
    pub struct ColorMask: u8 {
        const R = 1;
        const G = 1 << 1;
        const B = 1 << 2;
        const A = 1 << 3;
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Raster {
    pub cull: Cull,
    pub polygon_mode: PolygonMode,
    pub flags: RasterFlags,
    /// A set bit keeps that sample from being covered.
    pub masked_samples: u16,
    /// The fewest samples of a pixel that are shaded apart, or zero to leave that to the shader.
    pub shaded_samples: u8,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Compare {
    Never,
    Less,
    Equal,
    LessOrEqual,
    Greater,
    NotEqual,
    GreaterOrEqual,
    #[default]
    Always,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum StencilOp {
    #[default]
    Keep,
    Zero,
    Replace,
    IncrementClamp,
    DecrementClamp,
    Invert,
    IncrementWrap,
    DecrementWrap,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct StencilFace {
    pub compare: Compare,
    pub fail: StencilOp,
    pub depth_fail: StencilOp,
    pub pass: StencilOp,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct DepthStencil {
    pub depth_test: Option<Compare>,
    pub depth_write: bool,
    /// Front, then back.
    pub stencil: Option<[StencilFace; 2]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum BlendFactor {
    Zero,
    One,
    SourceColor,
    OneMinusSourceColor,
    DestinationColor,
    OneMinusDestinationColor,
    SourceAlpha,
    OneMinusSourceAlpha,
    DestinationAlpha,
    OneMinusDestinationAlpha,
    ConstantColor,
    OneMinusConstantColor,
    ConstantAlpha,
    OneMinusConstantAlpha,
    SourceAlphaSaturate,
    Source1Color,
    OneMinusSource1Color,
    Source1Alpha,
    OneMinusSource1Alpha,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum BlendOp {
    Add,
    Subtract,
    ReverseSubtract,
    Min,
    Max,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct BlendEquation {
    pub source: BlendFactor,
    pub destination: BlendFactor,
    pub op: BlendOp,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct AttachmentBlend {
    /// Colour, then alpha.
    pub equations: Option<[BlendEquation; 2]>,
    pub write: ColorMask,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum LogicOp {
    Clear,
    And,
    AndReverse,
    Copy,
    AndInverted,
    NoOp,
    Xor,
    Or,
    Nor,
    Equivalent,
    Invert,
    OrReverse,
    CopyInverted,
    OrInverted,
    Nand,
    Set,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Blend {
    pub attachments: [AttachmentBlend; MAX_COLOR_ATTACHMENTS],
    pub logic_op: Option<LogicOp>,
}

/// Never empty, and within the device's bounds. A negative height flips it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Viewport {
    pub x: f32,
    pub y: f32,
    pub width: f32,
    pub height: f32,
    pub near: f32,
    pub far: f32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct StencilValues {
    pub reference: u8,
    pub compare_mask: u8,
    pub write_mask: u8,
}

/// The numbers that are no part of a pipeline.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct DynamicValues {
    pub blend_constant: [f32; 4],
    pub depth_bias_constant: f32,
    pub depth_bias_slope: f32,
    pub depth_bias_clamp: f32,
    pub line_width: f32,
    /// Front, then back.
    pub stencil: [StencilValues; 2],
}
