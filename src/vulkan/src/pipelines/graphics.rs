//! Turns the wire's fixed state into a Vulkan graphics pipeline, or a library that is part of one.
//!
//! Runs on any thread. The wire's enums have Vulkan's order, which the test below holds them to.

use ash::prelude::VkResult;
use ash::vk;
use serde::{Deserialize, Serialize};
use tuff_wire::{
    Assembly, AttachmentBlend, Blend, DepthStencil, PolygonMode, Raster, RasterFlags, StencilFace, Topology,
    VertexAttribute,
};

use super::compiler::checked;
use super::program::Shaders;
use super::reduce::PrimitiveClass;
use super::targets::TargetShape;
use crate::device::{Device, Feature, vertex_to_vulkan};

/// The parts that a pipeline is linked from. All the shaders are in one, so the driver may optimise across stages.
#[derive(Clone, Copy, PartialEq)]
pub enum Library {
    VertexInput,
    Shaders,
    Output,
}

impl Library {
    fn flags(self) -> vk::GraphicsPipelineLibraryFlagsEXT {
        use vk::GraphicsPipelineLibraryFlagsEXT as Flags;
        match self {
            Self::VertexInput => Flags::VERTEX_INPUT_INTERFACE,
            Self::Shaders => Flags::PRE_RASTERIZATION_SHADERS | Flags::FRAGMENT_SHADER,
            Self::Output => Flags::FRAGMENT_OUTPUT_INTERFACE,
        }
    }
}

/// Links a pipeline from one library of each kind, without optimising.
pub fn link(
    device: &Device,
    libraries: [vk::Pipeline; 3],
    shaders: &Shaders,
    pass: vk::RenderPass,
) -> VkResult<vk::Pipeline> {
    let mut parts = vk::PipelineLibraryCreateInfoKHR::default().libraries(&libraries);
    let info = vk::GraphicsPipelineCreateInfo::default()
        .flags(shaders.pipeline_flags())
        .layout(*shaders.layout.raw)
        .render_pass(pass)
        .push_next(&mut parts);
    let create = device.fp_v1_0().create_graphics_pipelines;
    // SAFETY: the libraries are alive, and were made with this layout and one shape of target.
    checked(|made| unsafe { create(device.handle(), vk::PipelineCache::null(), 1, &info, std::ptr::null(), made) })
}

/// All the fixed state of a graphics pipeline, by value.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct GraphicsState {
    pub vertices: Vec<VertexAttribute>,
    pub assembly: Assembly,
    pub raster: Raster,
    pub depth_stencil: DepthStencil,
    pub blend: Blend,
    pub shape: TargetShape,
}

#[derive(Default)]
struct VertexInput {
    attributes: Vec<vk::VertexInputAttributeDescription>,
    bindings: Vec<vk::VertexInputBindingDescription>,
    divisors: Vec<vk::VertexInputBindingDivisorDescriptionEXT>,
}

impl GraphicsState {
    /// Whether primitives are discarded before rasterisation.
    pub fn discards(&self) -> bool {
        self.raster.flags.contains(RasterFlags::DISCARD)
    }

    /// Returns the state that a library of shaders holds. Of the topology, that is only how its lines are rasterised.
    pub fn of_shader_library(&self) -> Self {
        let topology = match PrimitiveClass::of(self.assembly.topology) {
            PrimitiveClass::Points | PrimitiveClass::Triangles => Topology::Triangles,
            PrimitiveClass::Lines => Topology::Lines,
            PrimitiveClass::Patches => Topology::Patches,
        };
        let assembly = Assembly { topology, restart: false, ..self.assembly };
        Self { vertices: Vec::new(), assembly, blend: Blend::default(), ..*self }
    }

    /// Creates a whole pipeline, or only the given `library`.
    pub fn create(
        &self,
        device: &Device,
        cache: vk::PipelineCache,
        shaders: &Shaders,
        pass: vk::RenderPass,
        library: Option<Library>,
    ) -> VkResult<vk::Pipeline> {
        let mut stages = shaders.stages();
        let input = self.vertex_input();
        let mut divisors =
            vk::PipelineVertexInputDivisorStateCreateInfoEXT::default().vertex_binding_divisors(&input.divisors);
        let mut vertices = vk::PipelineVertexInputStateCreateInfo::default()
            .vertex_attribute_descriptions(&input.attributes)
            .vertex_binding_descriptions(&input.bindings);
        if !input.divisors.is_empty() {
            vertices = vertices.push_next(&mut divisors);
        }
        let assembly = vk::PipelineInputAssemblyStateCreateInfo::default()
            .topology(vk::PrimitiveTopology::from_raw(self.assembly.topology as i32))
            .primitive_restart_enable(self.assembly.restart);
        // With this origin, a shader's winding and its order of levels mean what they do in GL.
        let mut origin = vk::PipelineTessellationDomainOriginStateCreateInfo::default()
            .domain_origin(vk::TessellationDomainOrigin::LOWER_LEFT);
        let tessellation = vk::PipelineTessellationStateCreateInfo::default()
            .patch_control_points(self.assembly.patch_vertices.into())
            .push_next(&mut origin);
        let viewport = vk::PipelineViewportStateCreateInfo::default()
            .viewport_count(shaders.viewports)
            .scissor_count(shaders.viewports);

        let flags = self.raster.flags;
        let mut provoking = vk::PipelineRasterizationProvokingVertexStateCreateInfoEXT::default()
            .provoking_vertex_mode(vk::ProvokingVertexModeEXT::LAST_VERTEX);
        let geometry = stages.iter().any(|stage| stage.stage == vk::ShaderStageFlags::GEOMETRY);
        let line_mode = self.line_mode(device, geometry);
        let mut lines = vk::PipelineRasterizationLineStateCreateInfoEXT::default().line_rasterization_mode(line_mode);
        let mut raster = self.rasterization();
        if flags.contains(RasterFlags::LAST_VERTEX_PROVOKES) && device.has(Feature::ProvokingLast) {
            raster = raster.push_next(&mut provoking);
        }
        if line_mode != vk::LineRasterizationModeEXT::DEFAULT {
            raster = raster.push_next(&mut lines);
        }
        let sample_mask = [!u32::from(self.raster.masked_samples)];
        let mut multisample = vk::PipelineMultisampleStateCreateInfo::default()
            .rasterization_samples(self.shape.sample_count())
            .sample_mask(&sample_mask)
            .sample_shading_enable(self.raster.shaded_samples > 0)
            .min_sample_shading((f32::from(self.raster.shaded_samples) / f32::from(self.shape.samples)).min(1.0))
            .alpha_to_coverage_enable(flags.contains(RasterFlags::ALPHA_TO_COVERAGE) && shaders.writes_first_color)
            .alpha_to_one_enable(flags.contains(RasterFlags::ALPHA_TO_ONE));
        let centers = [vk::SampleLocationEXT { x: 0.5, y: 0.5 }; 16];
        let centers = vk::SampleLocationsInfoEXT::default()
            .sample_locations_per_pixel(self.shape.sample_count())
            .sample_location_grid_size(vk::Extent2D { width: 1, height: 1 })
            .sample_locations(&centers[..self.shape.samples.into()]);
        let mut centers = vk::PipelineSampleLocationsStateCreateInfoEXT::default()
            .sample_locations_enable(true)
            .sample_locations_info(centers);
        if flags.contains(RasterFlags::CENTERED_SAMPLES) && device.moves_samples(self.shape.samples) {
            multisample = multisample.push_next(&mut centers);
        }

        let depth_stencil = self.depth_stencil();
        let attachments = self.blend_attachments(device);
        let ordered = vk::PipelineColorBlendStateCreateFlags::RASTERIZATION_ORDER_ATTACHMENT_ACCESS_EXT;
        let blend = vk::PipelineColorBlendStateCreateInfo::default()
            .flags(if self.shape.orders_reads(device) { ordered } else { Default::default() })
            .logic_op_enable(self.blend.logic_op.is_some())
            .logic_op(self.blend.logic_op.map_or(vk::LogicOp::COPY, |op| vk::LogicOp::from_raw(op as i32)))
            .attachments(&attachments);
        let dynamic = self.dynamic_states(device.features);
        let dynamic = vk::PipelineDynamicStateCreateInfo::default().dynamic_states(&dynamic);
        stages.retain(|stage| stage.stage != vk::ShaderStageFlags::FRAGMENT || !self.discards());

        let holds = |part| library.is_none_or(|library| library == part);
        let mut info =
            vk::GraphicsPipelineCreateInfo::default().flags(shaders.pipeline_flags()).dynamic_state(&dynamic);
        if holds(Library::VertexInput) {
            info = info.vertex_input_state(&vertices).input_assembly_state(&assembly);
        }
        if holds(Library::Shaders) {
            info = info.stages(&stages).layout(*shaders.layout.raw).render_pass(pass).viewport_state(&viewport);
            info =
                info.rasterization_state(&raster).multisample_state(&multisample).depth_stencil_state(&depth_stencil);
            if self.assembly.topology == Topology::Patches {
                info = info.tessellation_state(&tessellation);
            }
        }
        if holds(Library::Output) {
            info = info.render_pass(pass).multisample_state(&multisample).color_blend_state(&blend);
        }
        let mut part = vk::GraphicsPipelineLibraryCreateInfoEXT::default();
        if let Some(library) = library {
            part.flags = library.flags();
            info = info.flags(info.flags | vk::PipelineCreateFlags::LIBRARY_KHR).push_next(&mut part);
        }
        let create = device.fp_v1_0().create_graphics_pipelines;
        // SAFETY: the client sends only what the features allow, and all that `info` names is alive.
        checked(|made| unsafe { create(device.handle(), cache, 1, &info, std::ptr::null(), made) })
    }

    fn vertex_input(&self) -> VertexInput {
        let mut input = VertexInput::default();
        for attribute in &self.vertices {
            let binding = attribute.binding.into();
            input.attributes.push(vk::VertexInputAttributeDescription {
                location: attribute.location.into(),
                binding,
                format: vertex_to_vulkan(attribute.format).unwrap_or(vk::Format::R32_SFLOAT),
                offset: attribute.offset.into(),
            });
            if input.bindings.iter().all(|known| known.binding != binding) {
                let divisor = attribute.divisor;
                let input_rate = if divisor == 0 { vk::VertexInputRate::VERTEX } else { vk::VertexInputRate::INSTANCE };
                input.bindings.push(vk::VertexInputBindingDescription {
                    binding,
                    stride: attribute.stride.into(),
                    input_rate,
                });
                input
                    .divisors
                    .extend((divisor > 1).then_some(vk::VertexInputBindingDivisorDescriptionEXT { binding, divisor }));
            }
        }
        input
    }

    fn rasterization<'a>(&self) -> vk::PipelineRasterizationStateCreateInfo<'a> {
        let Raster { cull, polygon_mode, flags, .. } = self.raster;
        vk::PipelineRasterizationStateCreateInfo::default()
            .depth_clamp_enable(flags.contains(RasterFlags::DEPTH_CLAMP))
            .rasterizer_discard_enable(flags.contains(RasterFlags::DISCARD))
            .polygon_mode(vk::PolygonMode::from_raw(polygon_mode as i32))
            .cull_mode(vk::CullModeFlags::from_raw(cull as u32))
            .front_face(match flags.contains(RasterFlags::FRONT_IS_CLOCKWISE) {
                true => vk::FrontFace::CLOCKWISE,
                false => vk::FrontFace::COUNTER_CLOCKWISE,
            })
            .depth_bias_enable(flags.contains(RasterFlags::DEPTH_BIAS))
            .line_width(1.0)
    }

    /// Multisampled lines are rectangles, which is the default. Others are smooth, or follow the diamond rule.
    fn line_mode(&self, device: &Device, geometry: bool) -> vk::LineRasterizationModeEXT {
        let Raster { flags, polygon_mode, .. } = self.raster;
        let lines =
            matches!(PrimitiveClass::of(self.assembly.topology), PrimitiveClass::Lines | PrimitiveClass::Patches);
        let multisampled = self.shape.samples > 1 && !flags.contains(RasterFlags::CENTERED_SAMPLES);
        let coverage = flags.intersects(RasterFlags::ALPHA_TO_COVERAGE | RasterFlags::ALPHA_TO_ONE);
        if !(lines || geometry || polygon_mode == PolygonMode::Line) || multisampled || coverage {
            vk::LineRasterizationModeEXT::DEFAULT
        } else if flags.contains(RasterFlags::SMOOTH_LINES) && device.has(Feature::SmoothLines) {
            vk::LineRasterizationModeEXT::RECTANGULAR_SMOOTH
        } else if device.has(Feature::BresenhamLines) {
            vk::LineRasterizationModeEXT::BRESENHAM
        } else {
            vk::LineRasterizationModeEXT::DEFAULT
        }
    }

    fn depth_stencil<'a>(&self) -> vk::PipelineDepthStencilStateCreateInfo<'a> {
        let DepthStencil { depth_test, depth_write, stencil } = self.depth_stencil;
        let [front, back] =
            stencil.unwrap_or_default().map(|StencilFace { compare, fail, depth_fail, pass }| vk::StencilOpState {
                fail_op: vk::StencilOp::from_raw(fail as i32),
                pass_op: vk::StencilOp::from_raw(pass as i32),
                depth_fail_op: vk::StencilOp::from_raw(depth_fail as i32),
                compare_op: vk::CompareOp::from_raw(compare as i32),
                // The masks are dynamic, but Mali before r43 skips writes if the static one is zero.
                compare_mask: 0xff,
                write_mask: 0xff,
                reference: 0,
            });
        vk::PipelineDepthStencilStateCreateInfo::default()
            .depth_test_enable(depth_test.is_some())
            .depth_write_enable(depth_write)
            .depth_compare_op(vk::CompareOp::from_raw(depth_test.unwrap_or_default() as i32))
            .stencil_test_enable(stencil.is_some())
            .front(front)
            .back(back)
    }

    fn blend_attachments(&self, device: &Device) -> Vec<vk::PipelineColorBlendAttachmentState> {
        let mut states: Vec<_> = self.blend.attachments[..self.shape.color_slots().len()]
            .iter()
            .map(|&AttachmentBlend { equations, write }| {
                let state = vk::PipelineColorBlendAttachmentState::default()
                    .color_write_mask(vk::ColorComponentFlags::from_raw(write.bits().into()));
                let Some([color, alpha]) = equations else { return state };
                state
                    .blend_enable(true)
                    .src_color_blend_factor(vk::BlendFactor::from_raw(color.source as i32))
                    .dst_color_blend_factor(vk::BlendFactor::from_raw(color.destination as i32))
                    .color_blend_op(vk::BlendOp::from_raw(color.op as i32))
                    .src_alpha_blend_factor(vk::BlendFactor::from_raw(alpha.source as i32))
                    .dst_alpha_blend_factor(vk::BlendFactor::from_raw(alpha.destination as i32))
                    .alpha_blend_op(vk::BlendOp::from_raw(alpha.op as i32))
            })
            .collect();
        if !device.has(Feature::IndependentBlend)
            && let Some(&first) = states.iter().find(|state| !state.color_write_mask.is_empty())
        {
            states.fill(first);
        }
        states
    }
}

#[cfg(test)]
mod tests {
    use tuff_wire::{BlendFactor, BlendOp, Compare, Cull, LogicOp, StencilOp};

    use super::*;

    #[test]
    fn the_wire_numbers_its_enums_as_vulkan_does() {
        let pairs = [
            (Topology::TriangleFan as i32, vk::PrimitiveTopology::TRIANGLE_FAN.as_raw()),
            (Topology::TriangleStripAdjacency as i32, vk::PrimitiveTopology::TRIANGLE_STRIP_WITH_ADJACENCY.as_raw()),
            (Topology::Patches as i32, vk::PrimitiveTopology::PATCH_LIST.as_raw()),
            (Cull::Back as i32, vk::CullModeFlags::BACK.as_raw() as i32),
            (PolygonMode::Point as i32, vk::PolygonMode::POINT.as_raw()),
            (Compare::GreaterOrEqual as i32, vk::CompareOp::GREATER_OR_EQUAL.as_raw()),
            (StencilOp::DecrementWrap as i32, vk::StencilOp::DECREMENT_AND_WRAP.as_raw()),
            (BlendFactor::OneMinusSource1Alpha as i32, vk::BlendFactor::ONE_MINUS_SRC1_ALPHA.as_raw()),
            (BlendFactor::SourceAlpha as i32, vk::BlendFactor::SRC_ALPHA.as_raw()),
            (BlendOp::Max as i32, vk::BlendOp::MAX.as_raw()),
            (LogicOp::Nand as i32, vk::LogicOp::NAND.as_raw()),
        ];
        assert!(pairs.iter().all(|(ours, theirs)| ours == theirs), "{pairs:?}");
    }
}
