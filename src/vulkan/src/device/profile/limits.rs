//! The limits that a device profile can lower, under their names in `VkPhysicalDeviceLimits`.
//!
//! Plain data and pure functions. A profile holds whole numbers, so a fraction is rounded towards zero, which is the
//! stricter way. A limit that a profile leaves out stays as the device has it.

use std::collections::BTreeMap;

use ash::vk;
use serde_json::{Map, Value};

use self::Rule::*;
use super::Parsed;

type Limits = BTreeMap<String, Vec<i64>>;

/// How one number of a profile combines with the device's own. The bounds keep out what no Vulkan device reports, and
/// what Tuff is therefore not prepared for.
#[derive(Clone, Copy)]
enum Rule {
    /// The lower of the two holds. No device has less than this.
    Maximum(i64),
    /// The higher of the two holds. No device has more than this.
    Minimum(i64),
    Alignment,
    /// A mask, of which the common bits hold.
    SampleCounts,
    Unused,
}

impl Rule {
    fn check(self, number: i64) -> Parsed<()> {
        match self {
            Maximum(least) if number < least => Err(format!("at least {least}")),
            Minimum(most) if number > most => Err(format!("at most {most}")),
            Alignment if !(1..=256).contains(&number) || number.count_ones() != 1 => {
                Err("a power of two up to 256".into())
            }
            SampleCounts if number & 1 == 0 => Err("a mask that includes 1".into()),
            _ => Ok(()),
        }
    }

    fn combine(self, own: f64, given: i64) -> f64 {
        match self {
            Maximum(_) => own.min(given as f64),
            Minimum(_) | Alignment => own.max(given as f64),
            SampleCounts => (own as i64 & given) as f64,
            Unused => own,
        }
    }
}

/// A field of `VkPhysicalDeviceLimits`, as numbers that hold each of its types exactly.
trait Field {
    fn get(&self) -> Vec<f64>;
    fn set(&mut self, index: usize, number: f64);
}

macro_rules! scalar_fields {
    ($($kind:ty)*) => {$(
        impl Field for $kind {
            fn get(&self) -> Vec<f64> {
                vec![*self as f64]
            }

            fn set(&mut self, _: usize, number: f64) {
                *self = number as Self;
            }
        }
    )*};
}
scalar_fields!(u32 i32 u64 f32);

impl Field for vk::SampleCountFlags {
    fn get(&self) -> Vec<f64> {
        self.as_raw().get()
    }

    fn set(&mut self, _: usize, number: f64) {
        *self = Self::from_raw(number as u32);
    }
}

impl<T: Field, const N: usize> Field for [T; N] {
    fn get(&self) -> Vec<f64> {
        self.iter().flat_map(T::get).collect()
    }

    fn set(&mut self, index: usize, number: f64) {
        self[index].set(0, number);
    }
}

struct Limit {
    name: &'static str,
    field: fn(&mut vk::PhysicalDeviceLimits) -> &mut dyn Field,
    /// One for each number of the field.
    rules: &'static [Rule],
}

macro_rules! table {
    ($($name:literal $field:ident: $($rule:expr),+;)*) => {
        const TABLE: &[Limit] = &[$(Limit { name: $name, field: |all| &mut all.$field, rules: &[$($rule),+] }),*];
    };
}

table! {
    "maxImageDimension1D" max_image_dimension1_d: Maximum(4096);
    "maxImageDimension2D" max_image_dimension2_d: Maximum(4096);
    "maxImageDimension3D" max_image_dimension3_d: Maximum(256);
    "maxImageDimensionCube" max_image_dimension_cube: Maximum(4096);
    "maxImageArrayLayers" max_image_array_layers: Maximum(256);
    "maxFramebufferWidth" max_framebuffer_width: Maximum(4096);
    "maxFramebufferHeight" max_framebuffer_height: Maximum(4096);
    "maxFramebufferLayers" max_framebuffer_layers: Maximum(1);
    "maxViewportDimensions" max_viewport_dimensions: Maximum(4096), Maximum(4096);
    "viewportBoundsRange" viewport_bounds_range: Minimum(-8192), Maximum(8191);
    "maxColorAttachments" max_color_attachments: Maximum(4);
    "maxTexelBufferElements" max_texel_buffer_elements: Maximum(1 << 16);
    "maxUniformBufferRange" max_uniform_buffer_range: Maximum(1 << 14);
    "maxStorageBufferRange" max_storage_buffer_range: Maximum(1 << 27);
    "maxPushConstantsSize" max_push_constants_size: Maximum(128);
    "maxMemoryAllocationCount" max_memory_allocation_count: Maximum(4096);
    "maxSamplerAllocationCount" max_sampler_allocation_count: Maximum(1024);
    "maxBoundDescriptorSets" max_bound_descriptor_sets: Maximum(4);
    "maxPerStageDescriptorSamplers" max_per_stage_descriptor_samplers: Maximum(16);
    "maxPerStageDescriptorSampledImages" max_per_stage_descriptor_sampled_images: Maximum(16);
    "maxPerStageDescriptorUniformBuffers" max_per_stage_descriptor_uniform_buffers: Maximum(12);
    "maxPerStageDescriptorStorageBuffers" max_per_stage_descriptor_storage_buffers: Maximum(4);
    "maxPerStageDescriptorStorageImages" max_per_stage_descriptor_storage_images: Maximum(4);
    "maxPerStageDescriptorInputAttachments" max_per_stage_descriptor_input_attachments: Maximum(4);
    "maxDescriptorSetUniformBuffersDynamic" max_descriptor_set_uniform_buffers_dynamic: Maximum(8);
    "maxVertexInputAttributeOffset" max_vertex_input_attribute_offset: Maximum(2047);
    "maxVertexInputBindingStride" max_vertex_input_binding_stride: Maximum(2048);
    "maxVertexOutputComponents" max_vertex_output_components: Maximum(64);
    "maxFragmentInputComponents" max_fragment_input_components: Maximum(64);
    "maxClipDistances" max_clip_distances: Maximum(0);
    "maxGeometryInputComponents" max_geometry_input_components: Maximum(0);
    "maxGeometryOutputComponents" max_geometry_output_components: Maximum(0);
    "maxGeometryOutputVertices" max_geometry_output_vertices: Maximum(0);
    "maxGeometryTotalOutputComponents" max_geometry_total_output_components: Maximum(0);
    "maxGeometryShaderInvocations" max_geometry_shader_invocations: Maximum(0);
    "maxTessellationGenerationLevel" max_tessellation_generation_level: Maximum(0);
    "maxTessellationPatchSize" max_tessellation_patch_size: Maximum(0);
    "maxTessellationControlPerVertexInputComponents" max_tessellation_control_per_vertex_input_components:
        Maximum(0);
    "maxTessellationControlPerVertexOutputComponents" max_tessellation_control_per_vertex_output_components:
        Maximum(0);
    "maxTessellationControlPerPatchOutputComponents" max_tessellation_control_per_patch_output_components:
        Maximum(0);
    "maxTessellationControlTotalOutputComponents" max_tessellation_control_total_output_components: Maximum(0);
    "maxTessellationEvaluationInputComponents" max_tessellation_evaluation_input_components: Maximum(0);
    "maxTessellationEvaluationOutputComponents" max_tessellation_evaluation_output_components: Maximum(0);
    "maxComputeSharedMemorySize" max_compute_shared_memory_size: Maximum(16384);
    "maxComputeWorkGroupCount" max_compute_work_group_count: Maximum(65535), Maximum(65535), Maximum(65535);
    "maxComputeWorkGroupInvocations" max_compute_work_group_invocations: Maximum(128);
    "maxComputeWorkGroupSize" max_compute_work_group_size: Maximum(128), Maximum(128), Maximum(64);
    "maxDrawIndirectCount" max_draw_indirect_count: Maximum(1);
    "maxSamplerLodBias" max_sampler_lod_bias: Maximum(0);
    "maxSamplerAnisotropy" max_sampler_anisotropy: Maximum(1);
    "minTexelOffset" min_texel_offset: Minimum(-8);
    "maxTexelOffset" max_texel_offset: Maximum(7);
    "minTexelGatherOffset" min_texel_gather_offset: Minimum(0);
    "maxTexelGatherOffset" max_texel_gather_offset: Maximum(0);
    "pointSizeRange" point_size_range: Unused, Maximum(1);
    "lineWidthRange" line_width_range: Unused, Maximum(1);
    "minUniformBufferOffsetAlignment" min_uniform_buffer_offset_alignment: Alignment;
    "minStorageBufferOffsetAlignment" min_storage_buffer_offset_alignment: Alignment;
    "minTexelBufferOffsetAlignment" min_texel_buffer_offset_alignment: Alignment;
    "nonCoherentAtomSize" non_coherent_atom_size: Alignment;
    "framebufferColorSampleCounts" framebuffer_color_sample_counts: SampleCounts;
    "framebufferDepthSampleCounts" framebuffer_depth_sample_counts: SampleCounts;
    "framebufferStencilSampleCounts" framebuffer_stencil_sample_counts: SampleCounts;
    "sampledImageIntegerSampleCounts" sampled_image_integer_sample_counts: SampleCounts;
}

pub fn is_known(name: &str) -> bool {
    TABLE.iter().any(|limit| limit.name == name)
}

/// The whole part of a number. vulkan.gpuinfo.org writes some 64-bit numbers as strings, in decimal or hexadecimal.
pub fn number(value: &Value) -> Option<i64> {
    match value.as_str() {
        Some(text) => match text.strip_prefix("0x") {
            Some(digits) => i64::from_str_radix(digits, 16).ok(),
            None => number(&Value::Number(text.parse().ok()?)),
        },
        None => value.as_f64().map(|number| number as i64),
    }
}

/// The mask of a list of names such as `VK_SAMPLE_COUNT_4_BIT`.
fn sample_mask(names: &[Value]) -> Option<i64> {
    let count = |name: &Value| name.as_str()?.strip_prefix("VK_SAMPLE_COUNT_")?.strip_suffix("_BIT")?.parse().ok();
    names.iter().try_fold(0, |mask, name| count(name).map(|count: i64| mask | count))
}

impl Limit {
    fn read(&self, value: &Value) -> Parsed<Vec<i64>> {
        let numbers = match (value, self.rules) {
            (Value::Array(names), [SampleCounts]) => sample_mask(names).map(|mask| vec![mask]),
            (Value::Array(items), _) => items.iter().map(number).collect(),
            _ => number(value).map(|number| vec![number]),
        };
        let wrong = |expected| format!("its limit {} is {value}, but must be {expected}", self.name);
        let numbers = numbers.filter(|numbers| numbers.len() == self.rules.len()).ok_or_else(|| match self.rules {
            [_] => wrong("a number".into()),
            rules => wrong(format!("a list of {} numbers", rules.len())),
        })?;
        self.rules.iter().zip(&numbers).try_for_each(|(rule, &number)| rule.check(number)).map_err(wrong)?;
        Ok(numbers)
    }
}

/// Reads and checks the limits that the table has, and passes over any others.
pub fn read(given: &Map<String, Value>) -> Parsed<Limits> {
    let present = TABLE.iter().filter_map(|limit| Some((limit, given.get(limit.name)?)));
    present.map(|(limit, value)| Ok((limit.name.into(), limit.read(value)?))).collect()
}

pub fn describe(mut device: vk::PhysicalDeviceLimits) -> Limits {
    let whole = |field: &dyn Field| field.get().into_iter().map(|number| number as i64).collect();
    TABLE.iter().map(|limit| (limit.name.into(), whole((limit.field)(&mut device)))).collect()
}

fn merge(device: &mut vk::PhysicalDeviceLimits, given: &Limits, combine: fn(Rule, f64, i64) -> f64) {
    for (limit, numbers) in TABLE.iter().filter_map(|limit| Some((limit, given.get(limit.name)?))) {
        let field = (limit.field)(device);
        for (index, ((own, rule), &number)) in field.get().into_iter().zip(limit.rules).zip(numbers).enumerate() {
            field.set(index, combine(*rule, own, number));
        }
    }
}

/// Lowers the device's limits to the given ones.
pub fn restrict(device: &mut vk::PhysicalDeviceLimits, given: &Limits) {
    merge(device, given, Rule::combine);
}

/// Sets the given limits as they are, for a device that is known only from a file.
pub fn assume(device: &mut vk::PhysicalDeviceLimits, given: &Limits) {
    merge(device, given, |_, _, number| number as f64);
}
