//! Wrapper shaders: GLSL of Tuff's own that the compiler puts in one module with the application's program.
//!
//! A *vertex wrapper* replaces the device's vertex input. It pulls indices and attributes from storage buffers and runs
//! the program's vertex shader, and usually its geometry shader too, for a whole primitive. Then it draws the result, or
//! stores it for transform feedback, unless it ran them only for their side effects. One kind pulls nothing, and
//! [follows tessellation](super::tessellation). A *fragment wrapper* changes depth and colours after the program's fragment
//! shader. `tuff_glsl::Wrapping` describes how the two sides call each other.
//!
//! A [`Wrapper`] holds all that shapes the code, and [`Parameters`] all that changes from draw to draw. The parameters
//! are one uniform block, which takes the slot after the program's own. The wrapper's storage buffers likewise follow
//! the program's.

mod parameters;
mod recording;
mod source;

pub use parameters::{ALL, CONSECUTIVE, ColorParameters, EDGE_FLAG_LOCATION, Parameters};
pub use recording::Recording;
use tuff_glsl::{DescriptorKind, Reflection, Stage, Stages, Variant, Wrapping};
use tuff_wire::Limits;

use super::{Unsupported, raster::Outline};

/// The invocations in one work group of a wrapper that runs as a compute shader.
pub const GROUP_SIZE: u32 = 64;
/// The invocations in one row of such a dispatch. Every device allows that many groups along one axis.
const ROW_SIZE: u32 = GROUP_SIZE << 15;
/// The fragments in one row, of a wrapper that runs as a fragment shader.
pub const FRAGMENT_ROW_SIZE: u32 = 64;
/// The segments that a long stippled strip is cut into, to find where the pattern stands at the start of each.
pub const STIPPLE_SEGMENTS: u32 = 4096;

pub const NO_ROOM: Unsupported = Unsupported("Emulating this draw in a stage with so many blocks");

/// With a [`Variant`], all that shapes the code of a wrapped program. The default is no wrapper at all.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Wrapper {
    pub wrapping: Wrapping,
    pub outline: Outline,
    /// The storage buffers that indices and attributes are pulled from.
    pub source_buffers: u32,
    pub is_indirect: bool,
    /// The wrapper has a buffer of counts on the GPU: of primitives for transform feedback, or of a stipple's pixels.
    pub has_counts: bool,
    /// The draw is made in [batches](super::batches). A compute wrapper finds its bounds, and a vertex wrapper draws them.
    pub is_batched: bool,
    /// The parameters are a storage block, as [`Room::parameters_in_storage`] decides.
    pub parameters_in_storage: bool,
    /// The wrapper runs the stages up to this one for their [side effects](super::side_effects).
    pub side_effects_until: Option<Stage>,
    /// The outputs of this stage are in a [`Recording`]. A wrapper that makes the side effects writes it, and any other
    /// reads it in place of running the stage. The evaluation stage stands for [whole tessellated
    /// primitives](super::tessellation), which have records of their own.
    pub recorded_stage: Option<Stage>,
}

impl Wrapper {
    /// The variant to run inside this wrapper. One that pulls vertices converts attributes and numbers instances itself.
    pub fn inner_variant(&self, variant: &Variant) -> Variant {
        if !self.wrapping.pulls_vertices() {
            return *variant;
        }
        Variant {
            subtract_base_instance: false,
            device_draw_parameters: false,
            signed_attributes: 0,
            unsigned_attributes: 0,
            ..*variant
        }
    }
}

/// The work groups of a dispatch that runs a wrapper at least `count` times, in rows of [`ROW_SIZE`].
pub fn groups_for(count: u32) -> [u32; 3] {
    [count.min(ROW_SIZE).div_ceil(GROUP_SIZE), count.div_ceil(ROW_SIZE), 1]
}

/// How often the geometry shader runs for one input primitive, and the most primitives of `sides` that one run makes.
pub fn amplification(reflection: &Reflection, sides: u32) -> [u32; 2] {
    reflection.geometry.map_or([1, 1], |it| [it.invocations, (it.max_vertices + 1).saturating_sub(sides).max(1)])
}

/// The descriptors that a program and its software samplers leave to its wrappers, in the stages that they share with it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Room {
    /// A stage has no uniform buffer left, so the parameters take a storage buffer.
    pub parameters_in_storage: bool,
    /// The storage buffers that a vertex wrapper can have beside the parameters.
    pub storage_buffers: u32,
    /// Every stage has a descriptor of some kind for the wrappers' parameters, and one for the software samplers'.
    pub fits_parameters: bool,
}

impl Room {
    pub fn new(reflection: &Reflection, variant: &Variant, limits: &Limits, wrapping: Wrapping) -> Self {
        let vertex = wrapping.vertex.map(|role| role.absorbs());
        let fragment = wrapping.has_fragment_wrapper().then_some(Stages::NONE.with(Stage::Fragment));
        let free = |stages, kind, limit: u32| limit.saturating_sub(reflection.descriptors_in(stages, kind));
        let unused_storage = |stages| free(stages, DescriptorKind::StorageBuffer, limits.stage_storage_buffers);
        let has_wrapper = wrapping != Wrapping::default();
        let samplers = variant.stages_in_storage(reflection, limits.stage_uniform_buffers, has_wrapper);
        let free_storage = |stages: Stages| {
            let has_samplers = samplers.is_some_and(|readers| readers.iter().any(|stage| stages.contains(stage)));
            unused_storage(stages).saturating_sub(has_samplers.into())
        };
        let wrapped = || vertex.into_iter().chain(fragment);
        let in_storage = wrapped().any(|it| free(it, DescriptorKind::UniformBuffer, limits.stage_uniform_buffers) == 0);
        Self {
            parameters_in_storage: in_storage,
            storage_buffers: vertex.map_or(0, free_storage).saturating_sub(in_storage.into()),
            fits_parameters: samplers.is_none_or(|stages| unused_storage(stages) > 0)
                && (!in_storage || wrapped().all(|stages| free_storage(stages) > 0)),
        }
    }
}

#[cfg(test)]
mod tests {
    use tuff_glsl::{SamplerModes, VertexRole};
    use tuff_wire::Features;

    use super::*;
    use crate::emulate::testing::Scene;

    #[test]
    fn the_parameters_take_a_storage_buffer_when_the_uniform_ones_are_used_up() {
        let vertex = "uniform B { vec4 v; } b[2]; void main() { gl_Position = b[0].v + b[1].v; }";
        let mut scene = Scene::new(Features::empty(), &[(Stage::Vertex, vertex)]);
        let wrapping = Wrapping { vertex: Some(VertexRole::Draws), ..Wrapping::default() };
        for (limits, expected) in [((3, 4), (false, 4, true)), ((2, 4), (true, 3, true)), ((2, 0), (true, 0, false))] {
            (scene.capabilities.limits.stage_uniform_buffers, scene.capabilities.limits.stage_storage_buffers) = limits;
            let room = Room::new(scene.program.reflection(), &Variant::default(), &scene.capabilities.limits, wrapping);
            assert_eq!((room.parameters_in_storage, room.storage_buffers, room.fits_parameters), expected);
        }
    }

    #[test]
    fn a_software_sampler_in_a_stage_full_of_uniform_blocks_needs_a_storage_buffer() {
        let vertex =
            "uniform B { vec4 v; } b; uniform sampler2D map; void main() { gl_Position = texture(map, b.v.xy); }";
        let (mut scene, mut variant) = (Scene::new(Features::empty(), &[(Stage::Vertex, vertex)]), Variant::default());
        variant.software_samplers.add_general(0, SamplerModes::IN_SOFTWARE);
        let wrapped = Wrapping { vertex: Some(VertexRole::Draws), ..Wrapping::default() };
        for (limits, wrapping, expected) in [
            ((2, 0), Wrapping::default(), (0, true)),
            ((1, 0), Wrapping::default(), (0, false)),
            ((3, 4), wrapped, (4, true)),
            ((2, 4), wrapped, (3, true)),
            ((1, 1), wrapped, (0, false)),
        ] {
            (scene.capabilities.limits.stage_uniform_buffers, scene.capabilities.limits.stage_storage_buffers) = limits;
            let room = Room::new(scene.program.reflection(), &variant, &scene.capabilities.limits, wrapping);
            assert_eq!((room.storage_buffers, room.fits_parameters), expected, "{limits:?}");
        }
    }
}
