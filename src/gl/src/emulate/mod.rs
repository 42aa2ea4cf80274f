//! Planners for the parts of GL that a device lacks.
//!
//! A planner is a pure function from GL state and the device's capabilities to a description of what to do. It writes
//! no record, touches no object and needs no context, so its tests need no GPU. The layer above, [`crate::draw`], runs
//! the planners on the context's thread and turns their results into records.
//!
//! | Planner | Decides |
//! |---|---|
//! | [`indices`] | Whether the device can read a draw's indices as they are, and how they are rewritten if not |
//! | [`indirect`] | Whether the device can assemble the primitives of a draw whose counts are in a buffer |
//! | [`provoking`] | How flat outputs come from the last vertex on a device that takes them from the first |
//! | [`raster`] | Polygon modes, edge flags, smoothing, wide and stippled lines, point sizes and depth clamping |
//! | [`blend`] | Which colour operations a fragment wrapper does in place of the device's blender |
//! | [`batches`] | Which primitives of a draw that reads the framebuffer can share a barrier |
//! | [`sampler`] | Which samplers a shader emulates |
//! | [`outputs`] | What is left out, or wrapped, when a program's outputs fill the device's limits |
//! | [`viewports`] | The viewports that a wrapper draws to in turn |
//! | [`side_effects`] | Where the stores of the vertex and geometry shaders are made |
//! | [`tessellation`] | How tessellated primitives are recorded and counted without the device's transform feedback |
//! | [`passes`] | The passes that a draw is made in, from all of the above and from transform feedback |
//!
//! Where there are two ways, [`cost`] has the prices that choose between them. Most of these end in a [`wrapper`]
//! shader. `docs/emulation.md` describes each emulation from the outside.

pub mod batches;
pub mod blend;
pub mod cost;
pub mod index_scan;
pub mod indices;
pub mod indirect;
pub mod outputs;
pub mod passes;
pub mod program;
pub mod provoking;
pub mod raster;
pub mod sampler;
pub mod side_effects;
pub mod tessellation;
#[cfg(test)]
pub mod testing;
pub mod viewports;
pub mod wrapper;

use bitflags::bitflags;
use tuff_glsl::{Interface, Reflection, Variant};
use tuff_wire::{Capabilities, Counter, Features, PolygonMode};

use crate::state::{DrawTarget, Enables, Faces, Mode, PipelineState, Shape};

bitflags! {
    /// The reasons for which a draw is emulated. Each has a counter, and the debug log names them for each draw.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Emulations: u32 {
        /// Quads, polygons, line loops or adjacency, which become other primitives.
        const PRIMITIVE_TYPE = 1;
        /// An index type or a primitive restart that the device lacks.
        const INDEX_FORMAT = 1 << 1;
        /// A vertex format or a divisor that the device lacks.
        const VERTEX_FORMAT = 1 << 2;
        /// Indirect parameters that the device cannot use as they are.
        const INDIRECT = 1 << 3;
        const PROVOKING_VERTEX = 1 << 4;
        /// Outlines and corners of polygons, edge flags, a different mode for each face, or smooth polygons.
        const POLYGON_MODE = 1 << 5;
        const LINE_WIDTH = 1 << 6;
        const LINE_STIPPLE = 1 << 7;
        const POINT_SIZE = 1 << 8;
        const CLIP_DISTANCES = 1 << 9;
        const DEPTH_CLAMP = 1 << 10;
        /// Blending, a logic op, a write mask or the range of a stand-in format.
        const BLENDING = 1 << 11;
        /// A filter, a border colour or a level-of-detail bias.
        const SAMPLER = 1 << 12;
        /// Transform feedback, or a query that counts primitives.
        const TRANSFORM_FEEDBACK = 1 << 13;
        /// The program's outputs leave no room for the point size or the clip distances.
        const OUTPUT_LIMIT = 1 << 14;
        /// An image whose format comes from its unit, or whose texels a shader converts.
        const IMAGE_FORMAT = 1 << 15;
        /// One slice of a 3D texture as an image.
        const IMAGE_SLICE = 1 << 16;
        /// Stores and atomic operations of a vertex or geometry shader, which take a pass of their own.
        const VERTEX_STORES = 1 << 17;
        /// A geometry shader, or `gl_PrimitiveID` in a fragment shader.
        const GEOMETRY_SHADER = 1 << 18;
        const VIEWPORT_ARRAY = 1 << 19;
        const CULL_DISTANCES = 1 << 20;
    }
}

impl Emulations {
    /// The counter of each reason in the set.
    #[inline]
    pub fn counters(self) -> impl Iterator<Item = Counter> {
        use Counter::*;
        const BY_BIT: [Counter; Emulations::all().bits().count_ones() as usize] = [
            EmulatedPrimitiveType,
            EmulatedIndexFormat,
            EmulatedVertexFormat,
            EmulatedIndirect,
            EmulatedProvokingVertex,
            EmulatedPolygonMode,
            EmulatedLineWidth,
            EmulatedLineStipple,
            EmulatedPointSize,
            EmulatedClipDistances,
            EmulatedDepthClamp,
            EmulatedBlending,
            EmulatedSampler,
            EmulatedTransformFeedback,
            EmulatedOutputLimit,
            EmulatedImageFormat,
            EmulatedImageSlice,
            EmulatedVertexStores,
            EmulatedGeometryShader,
            EmulatedViewportArray,
            EmulatedCullDistances,
        ];
        crate::state::set_bits(self.bits()).map(|bit| BY_BIT[bit])
    }

    /// These reasons if `applies`, and otherwise none.
    #[inline]
    pub fn when(self, applies: bool) -> Self {
        if applies { self } else { Self::empty() }
    }
}

/// Why a valid draw cannot be made on this device. The text completes the sentence "… is not supported".
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Unsupported(pub &'static str);

/// What stores a draw's vertices for transform feedback.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum FeedbackBy {
    /// Transform feedback is inactive or paused.
    #[default]
    Nothing,
    Device,
    Wrapper,
}

/// Everything that the planners know about a draw.
#[derive(Clone, Copy)]
pub struct DrawFacts<'a> {
    pub capabilities: &'a Capabilities,
    pub state: &'a PipelineState,
    pub target: &'a DrawTarget,
    pub program: &'a Interface,
    /// Some variant of the program may have more outputs than the device allows.
    pub may_exceed_outputs: bool,
    pub mode: Mode,
    pub feedback: FeedbackBy,
    pub generated: crate::objects::query::GeneratedQueries,
    /// An edge flag may be false: their array is enabled, or the current one is.
    pub has_edge_flags: bool,
    /// The only face that is being planned, of a draw whose two faces have different polygon modes.
    pub face: Option<Faces>,
}

impl DrawFacts<'_> {
    #[inline]
    pub fn lacks(&self, feature: Features) -> bool {
        !self.capabilities.has(feature)
    }

    #[inline]
    pub fn is_enabled(&self, flag: Enables) -> bool {
        self.state.enabled.contains(flag)
    }

    #[inline]
    pub fn is_multisampled(&self) -> bool {
        self.target.target.samples > 1 && self.is_enabled(Enables::MULTISAMPLE)
    }

    #[inline]
    pub fn reflection(&self) -> &Reflection {
        self.program.reflection()
    }

    #[inline]
    pub fn polygon_mode(&self) -> PolygonMode {
        self.face.map_or(self.state.polygon_mode(), |face| self.state.polygon_modes[usize::from(face == Faces::Back)])
    }

    /// The faces that are not drawn, if there are any.
    pub fn culled(&self) -> Option<Faces> {
        match self.face {
            Some(Faces::Back) => Some(Faces::Front),
            Some(_) => Some(Faces::Back),
            None => self.is_enabled(Enables::CULL_FACE).then_some(self.state.cull),
        }
    }

    /// Whether the same primitives have been drawn already, so that transform feedback and queries must not see them again.
    #[inline]
    pub fn is_repeat(&self) -> bool {
        self.face == Some(Faces::Back)
    }

    pub fn has_geometry_shader(&self) -> bool {
        self.reflection().geometry.is_some()
    }

    /// The primitives that leave the last stage before the rasteriser.
    pub fn output_shape(&self) -> Shape {
        Shape::made_by(self.reflection()).unwrap_or(self.mode.shape())
    }
}

/// The reasons that lie in the code of a variant alone, and need no pass of their own.
#[inline]
pub fn reasons_in_variant(variant: &Variant) -> Emulations {
    Emulations::CLIP_DISTANCES.when(variant.clip_by_discard)
        | Emulations::SAMPLER.when(variant.software_samplers != Default::default())
        | Emulations::IMAGE_FORMAT.when(variant.images.has_formats())
        | Emulations::IMAGE_SLICE.when(variant.images.has_slices())
}
