//! The types of GL's parameters. Each has the layout of the C type, and each discriminant is the GL enum's value.

use std::ffi::c_void;

macro_rules! names {
    ($($name:ident),*) => {$(
        #[derive(Clone, Copy, Default)]
        #[repr(transparent)]
        pub struct $name(u32);
    )*};
}

names!(Buffer, VertexArray, Texture, Framebuffer, Renderbuffer, Shader, Program, Uniform, List);

#[repr(transparent)]
pub struct Fence(*const c_void);

impl Fence {
    pub(super) fn raw(&self) -> *const c_void {
        self.0
    }
}

macro_rules! enums {
    ($($name:ident { $($variant:ident = $value:expr),* })*) => {$(
        #[derive(Clone, Copy, PartialEq)]
        #[repr(u32)]
        pub enum $name { $($variant = $value),* }
    )*};
}

enums! {
    Capability {
        CullFace = 0x0B44, Lighting = 0x0B50, ColorMaterial = 0x0B57, Fog = 0x0B60, DepthTest = 0x0B71,
        Normalize = 0x0BA1, AlphaTest = 0x0BC0, Blend = 0x0BE2, Texture = 0x0DE1, Light0 = 0x4000, Light1 = 0x4001
    }
    Factor { One = 1, SourceColor = 0x300, SourceAlpha = 0x302, OneMinusSourceAlpha = 0x303, DestinationColor = 0x306 }
    Comparison { Less = 0x201, LessOrEqual = 0x203, Greater = 0x204 }
    Planes { Depth = 0x100, Color = 0x4000, Both = 0x4100 }
    Mode { Triangles = 4, TriangleStrip = 5, Quads = 7 }
    Scalar { UnsignedByte = 0x1401, Short = 0x1402, UnsignedShort = 0x1403, UnsignedInt = 0x1405, Float = 0x1406 }
    BufferTarget { Array = 0x8892, Element = 0x8893, Uniform = 0x8A11, CopyRead = 0x8F36, CopyWrite = 0x8F37 }
    Usage { Stream = 0x88E0, Static = 0x88E4, Dynamic = 0x88E8 }
    Access { UnsynchronizedWrite = 0x22, CoherentPersistentWrite = 0xC2 }
    Scaling { Magnify = 0x2800, Minify = 0x2801 }
    Filter { Nearest = 0x2600, Linear = 0x2601, Trilinear = 0x2703 }
    LevelLimit { Base = 0x813C, Max = 0x813D }
    Format { Rgba8 = 0x8058, Depth24 = 0x81A6, Rgba16Float = 0x881A }
    FramebufferTarget { Draw = 0x8CA9, Both = 0x8D40 }
    Attachment { None = 0, Color0 = 0x8CE0, Color1 = 0x8CE1, Color2 = 0x8CE2, Depth = 0x8D00 }
    Stage { Fragment = 0x8B30, Vertex = 0x8B31 }
    MatrixStack { ModelView = 0x1700, Projection = 0x1701 }
    ClientArray { Vertex = 0x8074, Color = 0x8076, Coordinate = 0x8078 }
}

impl Format {
    /// The format and type of pixel data that OpenGL ES accepts for this internal format.
    pub(super) fn external(self) -> (u32, Scalar) {
        const DEPTH_COMPONENT: u32 = 0x1902;
        match self {
            Self::Rgba8 => (super::RGBA, Scalar::UnsignedByte),
            Self::Rgba16Float => (super::RGBA, Scalar::Float),
            Self::Depth24 => (DEPTH_COMPONENT, Scalar::UnsignedInt),
        }
    }
}

#[derive(Clone, Copy)]
pub struct Size {
    pub width: u32,
    pub height: u32,
}

impl Size {
    pub const fn square(side: u32) -> Self {
        Self { width: side, height: side }
    }
}

/// The format of a vertex attribute, and its place in the vertex.
#[derive(Clone, Copy)]
pub struct Attribute {
    pub components: u32,
    pub scalar: Scalar,
    pub offset: usize,
}

pub type Texel = [u8; 4];
/// The side of a tile of a texture atlas, in texels.
pub const TILE: u32 = 16;
pub type Tile = [Texel; (TILE * TILE) as usize];
