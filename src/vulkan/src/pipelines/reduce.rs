//! Resets the fixed state that cannot change a draw's result, so that draws which differ only there share a pipeline.
//!
//! Pure functions. The client has already dropped what its framebuffer makes irrelevant. What is left depends on the
//! program, the topology or other state. Each rule keeps every pixel, query result and side effect.

use tuff_pixel::{Format, Numeric};
use tuff_wire::{
    AttachmentBlend, Blend, BlendEquation, BlendFactor, BlendOp, ColorMask, Compare, Cull, DepthStencil, LogicOp,
    PolygonMode, Raster, RasterFlags, StencilFace, StencilOp, Topology,
};

use super::graphics::GraphicsState;

/// The equation that writes the source unchanged.
pub const REPLACE: BlendEquation =
    BlendEquation { source: BlendFactor::One, destination: BlendFactor::Zero, op: BlendOp::Add };

/// What decides, of a program, which state can affect its draws.
#[derive(Clone, Copy, Default)]
pub struct ShaderTraits {
    /// Whether a geometry or tessellation stage decides which kind of primitive is rasterised.
    pub makes_primitives: bool,
    pub reads_facing: bool,
}

/// The kinds of primitive that the rasteriser tells apart.
#[derive(Clone, Copy, PartialEq)]
pub enum PrimitiveClass {
    Points,
    Lines,
    Triangles,
    Patches,
}

impl PrimitiveClass {
    pub fn of(topology: Topology) -> Self {
        use Topology::*;
        match topology {
            Points => Self::Points,
            Lines | LineStrip | LinesAdjacency | LineStripAdjacency => Self::Lines,
            Triangles | TriangleStrip | TriangleFan | TrianglesAdjacency | TriangleStripAdjacency => Self::Triangles,
            Patches => Self::Patches,
        }
    }
}

impl GraphicsState {
    /// Returns the state with the same results that every equivalent state is reduced to. `can_blend` says whether the
    /// device blends a format.
    pub fn reduced(self, traits: ShaderTraits, can_blend: impl Fn(Format) -> bool) -> Self {
        if self.discards() {
            // A render pass may have to keep to one provoking vertex, and transform feedback may follow it.
            let flags = self.raster.flags & (RasterFlags::DISCARD | RasterFlags::LAST_VERTEX_PROVOKES);
            let raster = Raster { flags, ..Raster::default() };
            return Self { raster, depth_stencil: DepthStencil::default(), blend: Blend::default(), ..self };
        }
        let depth_stencil = reduce_depth_stencil(self.depth_stencil);
        let class = (!traits.makes_primitives).then(|| PrimitiveClass::of(self.assembly.topology));
        // Each face has its own stencil reference and masks, even where their operations are the same.
        let raster = reduce_raster(self.raster, class, traits.reads_facing || depth_stencil.stencil.is_some());
        let attachment = |slot: usize| match self.shape.colors[slot] {
            Some(format) => reduce_attachment(self.blend.attachments[slot], format, can_blend(format)),
            None => AttachmentBlend::default(),
        };
        let logic_op = self.blend.logic_op.filter(|&op| op != LogicOp::Copy);
        Self { raster, depth_stencil, blend: Blend { attachments: std::array::from_fn(attachment), logic_op }, ..self }
    }
}

/// `class` is `None` if the shaders choose the primitive. `uses_facing` says whether anything but culling tells the
/// faces apart.
fn reduce_raster(mut raster: Raster, class: Option<PrimitiveClass>, uses_facing: bool) -> Raster {
    if matches!(class, Some(PrimitiveClass::Points | PrimitiveClass::Lines)) {
        (raster.cull, raster.polygon_mode) = (Cull::None, PolygonMode::Fill);
        raster.flags -= RasterFlags::DEPTH_BIAS;
    }
    if class.is_some_and(|class| class != PrimitiveClass::Lines) && raster.polygon_mode != PolygonMode::Line {
        raster.flags -= RasterFlags::SMOOTH_LINES;
    }
    // Culling one face is the same as culling the other under the opposite winding. GL's default winding is kept.
    if !uses_facing && !raster.flags.contains(RasterFlags::FRONT_IS_CLOCKWISE) {
        raster.flags |= RasterFlags::FRONT_IS_CLOCKWISE;
        raster.cull = match raster.cull {
            Cull::Front => Cull::Back,
            Cull::Back => Cull::Front,
            either => either,
        };
    }
    raster
}

fn reduce_depth_stencil(DepthStencil { depth_test, depth_write, stencil }: DepthStencil) -> DepthStencil {
    let depth_write = depth_write && depth_test.is_some_and(|compare| compare != Compare::Never);
    let depth_test = depth_test.filter(|&compare| compare != Compare::Always || depth_write);
    let depth_can_fail = depth_test.is_some_and(|compare| compare != Compare::Always);
    let reduce_face = |StencilFace { compare, fail, depth_fail, pass }| {
        let reached = |op, is_reached| if is_reached { op } else { StencilOp::Keep };
        StencilFace {
            compare,
            fail: reached(fail, compare != Compare::Always),
            depth_fail: reached(depth_fail, compare != Compare::Never && depth_can_fail),
            pass: reached(pass, compare != Compare::Never),
        }
    };
    let stencil = stencil.map(|faces| faces.map(reduce_face)).filter(|faces| *faces != [StencilFace::default(); 2]);
    DepthStencil { depth_test, depth_write, stencil }
}

fn reduce_attachment(blend: AttachmentBlend, format: Format, can_blend: bool) -> AttachmentBlend {
    let AttachmentBlend { equations, write } = blend;
    let written = |equation, channels| if write.intersects(channels) { equation } else { REPLACE };
    let equations = equations
        .filter(|_| can_blend && !write.is_empty())
        .map(|[color, alpha]| [written(color, !ColorMask::A), written(alpha, ColorMask::A)]);
    // A float target may hold an infinity or a NaN, which a factor of zero does not remove.
    let is_finite = format.info().numeric == Numeric::Unorm;
    AttachmentBlend { equations: equations.filter(|&equations| !is_finite || equations != [REPLACE; 2]), write }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn replacing_is_no_blend_only_where_the_destination_is_finite() {
        let blend = AttachmentBlend { equations: Some([REPLACE; 2]), write: ColorMask::all() };
        assert_eq!(reduce_attachment(blend, Format::Rgba8Unorm, true).equations, None);
        assert_eq!(reduce_attachment(blend, Format::Rgba16Float, true), blend);
    }

    #[test]
    fn shaders_that_choose_the_primitive_keep_the_state_of_every_kind() {
        let flags = RasterFlags::SMOOTH_LINES | RasterFlags::DEPTH_BIAS | RasterFlags::FRONT_IS_CLOCKWISE;
        let raster = Raster { cull: Cull::Back, polygon_mode: PolygonMode::Point, flags, ..Raster::default() };
        assert_eq!(reduce_raster(raster, None, false), raster);
        let of_points = reduce_raster(raster, Some(PrimitiveClass::Points), false);
        assert_eq!(of_points, Raster { flags: RasterFlags::FRONT_IS_CLOCKWISE, ..Raster::default() });
    }
}
