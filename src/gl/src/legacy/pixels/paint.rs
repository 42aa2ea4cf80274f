//! Draws pixel rectangles and bitmaps (OpenGL 4.6 compatibility, sections 14.8 and 18.1).
//!
//! The image becomes a texture on a quad in window coordinates, so its fragments go through the ordinary stages. Not every
//! device lets a shader write stencil values, so those are drawn one bit at a time. The draw framebuffer must already be
//! the server's target.

use glam::{Vec2, Vec4, Vec4Swizzles};
use tuff_glsl::{Stage, Stages};
use tuff_pixel::{Aspect, ClientLayout, Conversion, Encoding, Layout, Order, Source, Target};
use tuff_wire::{ColorMask, Compare, PolygonMode, StencilFace, StencilOp};

use crate::{
    Result, gl,
    legacy::{
        Drawing, UNITS,
        fixed::{InternalImage, Painted, coverage_texture, image_texture},
        geometry::{Batch, words},
    },
    objects::{
        names::Shared,
        texture::Texture,
        vertex::{COLOR, COORDINATES, FOG, NORMAL, POSITION, SECONDARY_COLOR},
    },
    state::{ClipDepth, Dirty, Enables, Mode, Origin, PipelineState, Stencil, Winding, set_bits},
};

const STENCIL_BYTES: ClientLayout = ClientLayout::new(Order::Stencil, Encoding::U8);

/// Where an image goes, in window coordinates.
#[derive(Clone, Copy)]
pub struct Placement {
    pub corner: Vec2,
    pub zoom: Vec2,
    pub size: [u32; 2],
}

impl Placement {
    pub fn volume(self) -> [u32; 3] {
        [self.size[0], self.size[1], 1]
    }
}

/// Whether an image's pixels go through the application's fragment shader.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Shading {
    Fragments,
    /// They are stored as they are.
    Bypassed,
}

/// One aspect of `source`, tightly packed in `layout`.
fn plane(source: Source, aspect: Aspect, layout: ClientLayout, size: [u32; 3]) -> Vec<u8> {
    let mut bytes = vec![0; size[0] as usize * size[1] as usize * layout.pixel_bytes()];
    tuff_pixel::convert(source, Target::tight(&mut bytes, layout, aspect, size), size, Conversion::of(aspect));
    bytes
}

impl Drawing<'_> {
    /// Draws `image` at the raster position's depth. `adjust` changes the state for this draw only.
    pub(super) fn paint(
        &mut self,
        painted: Painted,
        shading: Shading,
        image: Shared<Texture>,
        placement: Placement,
        adjust: impl FnOnce(&mut PipelineState),
    ) -> Result {
        let (bounds, raster) = (self.bindings.framebuffers.target().bounds(), self.legacy.pixels.raster);
        let (state, values) = (self.pipeline.clone(), self.bindings.vertices.values);
        let shaping = Enables::CULL_FACE
            | Enables::POLYGON_OFFSET_FILL
            | Enables::POLYGON_STIPPLE
            | Enables::POLYGON_SMOOTH
            | Enables::CLIP_DISTANCES;
        *self.pipeline = PipelineState {
            enabled: state.enabled - shaping,
            viewport: bounds,
            depth_range: [0.0, 1.0],
            clip_origin: Origin::LowerLeft,
            clip_depth: ClipDepth::ZeroToOne,
            // The fragments are front-facing, however the zoom mirrors them.
            front: if placement.zoom.x * placement.zoom.y < 0.0 {
                Winding::Clockwise
            } else {
                Winding::CounterClockwise
            },
            polygon_modes: [PolygonMode::Fill; 2],
            ..state.clone()
        };
        adjust(self.pipeline);
        let constants =
            [(COLOR, raster.color), (SECONDARY_COLOR, raster.secondary), (FOG, Vec4::splat(raster.distance))];
        for (attribute, value) in
            constants.into_iter().chain((0..UNITS).map(|unit| (COORDINATES + unit, raster.coordinates[unit])))
        {
            self.bindings.vertices.values[attribute] = words(value);
        }
        let corners = [Vec2::ZERO, Vec2::X, Vec2::ONE, Vec2::Y].map(|corner| {
            let pixel = corner * Vec2::from(placement.size.map(|side| side as f32));
            let clip = (placement.corner + pixel * placement.zoom)
                / Vec2::new(bounds.width as f32, bounds.height as f32)
                * 2.0
                - 1.0;
            let mut vertex = self.bindings.vertices.values;
            (vertex[POSITION], vertex[NORMAL]) =
                (words(clip.extend(raster.window.z).extend(1.0)), words(pixel.extend(0.0).extend(1.0)));
            vertex
        });

        self.bindings.textures.set_overlay(Some(image));
        let programs = &mut self.legacy.fixed_function.programs;
        programs.internal_image = Some(InternalImage::Pixels(painted));
        programs.only_stages =
            Some(if shading == Shading::Fragments { Stages::NONE.with(Stage::Fragment) } else { Stages::NONE });
        *self.dirty = Dirty::all();
        let result = self.draw_on_device(Batch::of_primitive(Mode::TriangleFan, 1 << NORMAL, &corners).draws());
        self.bindings.textures.set_overlay(None);
        let programs = &mut self.legacy.fixed_function.programs;
        (programs.internal_image, programs.only_stages) = (None, None);
        (*self.pipeline, self.bindings.vertices.values, *self.dirty) = (state, values, Dirty::all());
        result
    }

    /// Zeroes the writable bits, and then sets each that any pixel has, with one draw for each.
    fn paint_stencil(&mut self, source: Source, placement: Placement) -> Result {
        let values = plane(source, Aspect::Stencil, STENCIL_BYTES, placement.volume());
        let writable = self.pipeline.stencil[0].write_mask & u32::from(values.iter().fold(0, |all, value| all | value));
        let zeros = (0, self.pipeline.stencil[0].write_mask, vec![u8::MAX; values.len()]);
        let ones = set_bits(writable).map(|bit| (255, 1 << bit, values.iter().map(|value| value & 1 << bit).collect()));
        for (reference, write_mask, covered) in [zeros].into_iter().chain(ones) {
            let image = coverage_texture(self.recorder, &covered, placement.size)?;
            self.paint(Painted::Coverage, Shading::Bypassed, image, placement, |state| {
                let test = StencilFace { compare: Compare::Always, pass: StencilOp::Replace, ..StencilFace::default() };
                state.stencil = [Stencil { test, reference, compare_mask: 0, write_mask }; 3];
                state.enabled = (state.enabled & Enables::SCISSOR_TEST) | Enables::STENCIL_TEST;
                state.color_masks.fill(ColorMask::empty());
            })?;
        }
        Ok(())
    }

    /// Whether a pixel rectangle makes fragments. In feedback mode it is reported as `token` instead.
    pub fn shows_rectangle(&mut self, token: u32) -> bool {
        let (raster, selection) = (self.legacy.pixels.raster, &mut self.legacy.selection);
        if raster.is_valid && selection.feeds_back() {
            selection.report(token, &[[raster.window, raster.color, raster.coordinates[0]]]);
        }
        raster.is_valid
            && selection.renders()
            && !self.bindings.queries.condition.discards(self.recorder)
            && !self.pipeline.enabled.contains(Enables::RASTERIZER_DISCARD)
    }

    /// Applies the pixel transfer operations to `source`, and draws the result.
    pub fn paint_pixels(&mut self, source: Source, layout: ClientLayout, placement: Placement) -> Result {
        let (size, operations) = (placement.volume(), &self.legacy.pixels.operations);
        let changed = operations.affect(layout).then(|| operations.apply(source, size));
        let source =
            changed.as_ref().map_or(source, |(bytes, layout)| Source::tight(bytes, *layout, Aspect::Color, size));
        let has_stencil = layout.order.has(Aspect::Stencil);
        if has_stencil {
            self.paint_stencil(source, placement)?;
        }
        if layout.order.has(Aspect::Depth) {
            let depths = plane(source, Aspect::Depth, ClientLayout::new(Order::Depth, Encoding::F32), size);
            let image = image_texture(
                self.recorder,
                gl::R32F,
                Source::tight(&depths, tuff_pixel::Format::R32Float, Aspect::Color, size),
                size,
            )?;
            // Together with stencil, depth is stored as it is rather than tested and drawn.
            let shading = if has_stencil { Shading::Bypassed } else { Shading::Fragments };
            self.paint(Painted::Depth, shading, image, placement, |state| {
                if has_stencil {
                    state.enabled = (state.enabled - Enables::STENCIL_TEST - Enables::ALPHA_TEST) | Enables::DEPTH_TEST;
                    (state.depth_test, state.color_masks) =
                        (Compare::Always, state.color_masks.map(|_| ColorMask::empty()));
                }
            })?;
        } else if !has_stencil {
            let is_bytes = matches!(source.layout, Layout::Client(ClientLayout { encoding: Encoding::U8, .. }));
            let image = image_texture(self.recorder, if is_bytes { gl::RGBA8 } else { gl::RGBA32F }, source, size)?;
            self.paint(Painted::Color, Shading::Fragments, image, placement, |_| {})?;
        }
        Ok(())
    }

    /// Where a pixel rectangle of this size goes.
    pub fn placement(&self, size: [u32; 2]) -> Placement {
        Placement { corner: self.legacy.pixels.raster.window.xy(), zoom: self.legacy.pixels.zoom, size }
    }

    /// Runs `glBitmap`. `pixels` has a byte for each bit, or is `None` if the bitmap only moves the raster position.
    pub fn paint_bitmap(&mut self, pixels: Option<&[u8]>, size: [u32; 2], origin: Vec2, advance: Vec2) -> Result {
        if let (true, Some(pixels)) = (self.shows_rectangle(gl::BITMAP_TOKEN), pixels) {
            // A position that rounding in the transform left just under a whole pixel still belongs to that pixel.
            let corner = (self.legacy.pixels.raster.window.xy() - origin + 1e-4).floor();
            let image = coverage_texture(self.recorder, pixels, size)?;
            self.paint(
                Painted::Coverage,
                Shading::Fragments,
                image,
                Placement { corner, zoom: Vec2::ONE, size },
                |_| {},
            )?;
        }
        let raster = &mut self.legacy.pixels.raster;
        if raster.is_valid {
            raster.window += advance.extend(0.0).extend(0.0);
        }
        Ok(())
    }
}
