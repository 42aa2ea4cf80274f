//! The shader variant key: the GL state that Vulkan leaves to shaders, and so changes the emitted code. Plain data.
//!
//! The program's own bindings, locations and default uniform block are the same in all its variants.

use std::hash::{Hash, Hasher};

use crate::{EmulatedImages, SoftwareSamplers};
use bytemuck::{NoUninit, bytes_of};
use serde::{Deserialize, Serialize};

/// The source of the point size.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, NoUninit)]
#[repr(u8)]
pub enum Points {
    /// The draw's primitives are not points. A geometry shader that makes points is treated as with `Fixed`.
    #[default]
    NotDrawn,
    /// From [`State::PointSize`](crate::State::PointSize).
    Fixed,
    /// From `gl_PointSize`, or as `Fixed` in a shader that never writes it.
    Program,
}

/// The comparison of output 0's alpha with [`State::AlphaReference`](crate::State::AlphaReference).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, NoUninit)]
#[repr(u8)]
pub enum AlphaTest {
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

/// `GL_DEPTH_TEXTURE_MODE`: how `shadow2D` and its like spread the result of their comparison over a vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum ShadowMode {
    Luminance,
    Intensity,
    Alpha,
    Red,
}

/// A [`ShadowMode`] for each of the first 16 texture slots. The others, and the default, are `Luminance`.
///
/// Vulkan's comparison gives one number, so a view's swizzle cannot do this. The view must keep depth in red.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, NoUninit)]
#[repr(C)]
pub struct ShadowModes(pub(crate) u32);

impl ShadowModes {
    pub fn with(self, slot: u32, mode: ShadowMode) -> ShadowModes {
        let field = |bits: u32| bits.checked_shl(slot.saturating_mul(2)).unwrap_or(0);
        ShadowModes(self.0 & !field(3) | field(mode as u32))
    }

    pub fn get(self, slot: u32) -> ShadowMode {
        let bits = self.0.checked_shr(slot.saturating_mul(2)).unwrap_or(0) & 3;
        [ShadowMode::Luminance, ShadowMode::Intensity, ShadowMode::Alpha, ShadowMode::Red][bits as usize]
    }
}

/// The state that one variant of a program is specialised for. The default is GL's initial state with one colour
/// attachment.
///
/// Each change of program compares two variants. The fields are in order of alignment and leave no padding, so that is one
/// comparison of bytes.
#[derive(Clone, Copy, Debug, Eq, Serialize, Deserialize, NoUninit)]
#[repr(C)]
pub struct Variant {
    pub points: Points,
    /// `GL_POINT_SPRITE_COORD_ORIGIN` is `GL_LOWER_LEFT`.
    pub point_origin_lower_left: bool,
    /// The primitives are round points. Their coverage goes into alpha if `single_sampled`, and else into the sample mask.
    pub smooth_points: bool,
    /// The device numbers the triangles that quads and polygons become. `gl_PrimitiveID` is that, shifted right by
    /// this.
    pub primitive_id_shift: u8,
    /// Transform feedback takes the position in place of the program's varyings, only so that it counts the primitives.
    pub feeds_back_position: bool,
    /// The elements of `gl_TexCoord` that read the point coordinate instead.
    pub coord_replace: u8,
    /// Clip depth already runs from 0 to w, so it is not converted.
    pub depth_zero_to_one: bool,
    /// Negates clip y, for `glClipControl(GL_UPPER_LEFT, ..)`.
    pub flip_y: bool,
    /// The enabled clip distances or user clip planes.
    pub clip_distances: u8,
    /// The locations that have a colour attachment. `gl_FragColor` goes to each; other outputs are dropped.
    pub color_attachments: u8,
    /// Keeps the outputs with index 1, which are dropped otherwise.
    pub dual_source: bool,
    pub alpha_test: AlphaTest,
    /// `gl_Color` and `gl_SecondaryColor` are flat unless the shader chose their interpolation.
    pub flat_colors: bool,
    /// Back faces read `gl_BackColor` and `gl_BackSecondaryColor`.
    pub two_sided_colors: bool,
    pub clamp_vertex_colors: bool,
    pub clamp_fragment_colors: bool,
    /// Adds the transform feedback decorations.
    pub feedback: bool,
    /// `gl_InstanceID` has [`State::BaseInstance`](crate::State::BaseInstance) taken from it.
    pub subtract_base_instance: bool,
    /// The base vertex and base instance are the device's built-ins rather than state, as an indirect draw needs, and
    /// the device's draw index is added to [`State::DrawId`](crate::State::DrawId).
    pub device_draw_parameters: bool,
    /// The draw has no indices, so `gl_BaseVertex` is 0 whatever the device says.
    pub unindexed: bool,
    /// The target is not multisampled, so `gl_SampleMask` is ignored.
    pub single_sampled: bool,
    /// Sample shading: every interpolated input, and `gl_FragCoord`, is evaluated at the sample's position.
    pub sample_inputs: bool,
    /// The device has no vertex streams, so what a geometry shader emits to the others is dropped.
    pub first_stream_only: bool,
    /// The device lets no geometry or tessellation shader write a point size, so their points are one pixel wide.
    pub unsized_geometry_points: bool,
    /// A geometry shader moves each primitive's flat outputs from its last vertex, where GL has them, to its first.
    pub rotates_flat_outputs: bool,
    /// The target has one layer, so `gl_Layer` is ignored.
    pub ignores_layer: bool,
    /// Clip distances are emulated: they are passed as varyings, and the fragment shader discards where one is
    /// negative.
    pub clip_by_discard: bool,
    /// The varyings of emulated clipping and emulated depth clamping are interpolated for each sample.
    pub clip_each_sample: bool,
    /// Keeps a fragment shader that reads push constants off lavapipe's linear rasteriser.
    pub guard_linear_rasteriser: bool,
    /// The stages before the rasteriser leave out their [side effects](crate::SideEffects) and all that depends on
    /// them, because another pass makes those.
    pub omits_side_effects: bool,
    /// `GL_PATCH_VERTICES`, for the control shader that is made for a program that has none.
    pub patch_vertices: u16,
    /// The locations of float attributes that are fetched as signed integers and converted.
    pub signed_attributes: u32,
    /// The locations of float attributes that are fetched as unsigned integers and converted.
    pub unsigned_attributes: u32,
    /// The depth texture modes, which matter only with [`Usage::shadow_vectors`](crate::Usage::shadow_vectors).
    pub shadow_modes: ShadowModes,
    /// For S, T and R, a bit for each texture slot whose coordinate is clamped to 0..1, as `GL_CLAMP` does.
    pub clamped_coordinates: [u32; 3],
    pub software_samplers: SoftwareSamplers,
    pub images: EmulatedImages,
}

impl PartialEq for Variant {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        bytes_of(self) == bytes_of(other)
    }
}

impl Hash for Variant {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write(bytes_of(self));
    }
}

impl Default for Variant {
    fn default() -> Variant {
        Variant {
            points: Points::NotDrawn,
            point_origin_lower_left: false,
            smooth_points: false,
            primitive_id_shift: 0,
            feeds_back_position: false,
            coord_replace: 0,
            depth_zero_to_one: false,
            flip_y: false,
            clip_distances: 0,
            color_attachments: 1,
            dual_source: false,
            alpha_test: AlphaTest::Always,
            flat_colors: false,
            two_sided_colors: false,
            clamp_vertex_colors: false,
            clamp_fragment_colors: false,
            feedback: false,
            signed_attributes: 0,
            unsigned_attributes: 0,
            subtract_base_instance: false,
            device_draw_parameters: false,
            unindexed: false,
            patch_vertices: 0,
            single_sampled: false,
            sample_inputs: false,
            first_stream_only: false,
            shadow_modes: ShadowModes::default(),
            clamped_coordinates: [0; 3],
            software_samplers: SoftwareSamplers::default(),
            images: EmulatedImages::default(),
            unsized_geometry_points: false,
            rotates_flat_outputs: false,
            ignores_layer: false,
            clip_by_discard: false,
            clip_each_sample: false,
            guard_linear_rasteriser: false,
            omits_side_effects: false,
        }
    }
}
