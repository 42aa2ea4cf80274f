//! The built-in inputs, outputs and constants.

use crate::Extension::*;
use crate::dialect::{Dialect, Gate, NEVER, only, since};
use crate::ir::Mode;
use crate::types::Type;
use crate::{BuiltinAttribute, Limits, Scalar, Stage};

/// What a built-in variable means. An output and the input that it feeds have the same one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Builtin {
    Attribute(BuiltinAttribute),
    Position,
    PointSize,
    ClipDistance,
    ClipVertex,
    /// Also the fragment shader's `gl_Color`.
    FrontColor,
    BackColor,
    /// Also the fragment shader's `gl_SecondaryColor`.
    FrontSecondaryColor,
    BackSecondaryColor,
    TexCoord,
    FogFragCoord,
    /// `gl_in`, whose members are variables of their own.
    PerVertex,
    FragCoord,
    PointCoord,
    FragColor,
    FragData,
    SecondaryFragColor,
    SecondaryFragData,
    FragDepth,
    /// One that is Vulkan's built-in as it stands.
    Vulkan(spirv::BuiltIn),
    /// A uniform of GL state.
    State,
}

impl Builtin {
    pub fn is_color(self) -> bool {
        use Builtin::*;
        matches!(self, FrontColor | BackColor | FrontSecondaryColor | BackSecondaryColor)
    }

    /// Whether it is a member of `gl_PerVertex`, and so can be handed from stage to stage.
    pub fn is_per_vertex(self) -> bool {
        use Builtin::*;
        self.is_color() || matches!(self, Position | PointSize | ClipDistance | ClipVertex | TexCoord | FogFragCoord)
    }
}

/// A member of `gl_PerVertex`.
pub fn per_vertex(name: &str, dialect: &Dialect) -> Option<(Builtin, Type)> {
    Some(match name {
        "gl_Position" => (Builtin::Position, Type::VEC4),
        "gl_PointSize" => (Builtin::PointSize, Type::FLOAT),
        "gl_ClipDistance" if dialect.allows(since(130, NEVER)) => {
            (Builtin::ClipDistance, Type::array(Type::FLOAT, None))
        }
        _ if !dialect.compatibility => return None,
        "gl_ClipVertex" => (Builtin::ClipVertex, Type::VEC4),
        "gl_FrontColor" => (Builtin::FrontColor, Type::VEC4),
        "gl_BackColor" => (Builtin::BackColor, Type::VEC4),
        "gl_FrontSecondaryColor" => (Builtin::FrontSecondaryColor, Type::VEC4),
        "gl_BackSecondaryColor" => (Builtin::BackSecondaryColor, Type::VEC4),
        "gl_TexCoord" => (Builtin::TexCoord, Type::array(Type::VEC4, None)),
        "gl_FogFragCoord" => (Builtin::FogFragCoord, Type::FLOAT),
        _ => return None,
    })
}

fn attribute(name: &str, dialect: &Dialect) -> Option<(BuiltinAttribute, Type)> {
    use BuiltinAttribute::*;
    Some(match name {
        "gl_VertexID" if dialect.allows(Gate::INTEGERS) => (VertexId, Type::INT),
        "gl_InstanceID" if dialect.allows(since(140, 300).or(ArbDrawInstanced).or(ExtGpuShader4)) => {
            (InstanceId, Type::INT)
        }
        "gl_InstanceIDARB" if dialect.allows(only(ArbDrawInstanced)) => (InstanceId, Type::INT),
        _ if !dialect.compatibility => return None,
        "gl_Vertex" => (Vertex, Type::VEC4),
        "gl_Normal" => (Normal, Type::vec(3)),
        "gl_Color" => (Color, Type::VEC4),
        "gl_SecondaryColor" => (SecondaryColor, Type::VEC4),
        "gl_FogCoord" => (FogCoord, Type::FLOAT),
        _ => match name.strip_prefix("gl_MultiTexCoord")?.as_bytes() {
            &[unit @ b'0'..=b'7'] => (MultiTexCoord(unit - b'0'), Type::VEC4),
            _ => return None,
        },
    })
}

fn draw_buffers(dialect: &Dialect, limits: &Limits) -> u32 {
    if dialect.allows(since(110, 300).or(ExtDrawBuffers)) { limits.draw_buffers } else { 1 }
}

fn fragment_variable(name: &str, dialect: &Dialect, limits: &Limits) -> Option<(Builtin, Mode, Type)> {
    use Builtin::*;
    use Mode::{In, Out};
    use spirv::BuiltIn as Spv;
    let allows = |gate| dialect.allows(gate);
    let mask = || Type::array(Type::INT, Some(1));
    let secondary = dialect.has_deprecated() && allows(only(ExtBlendFuncExtended));
    Some(match name {
        "gl_FragCoord" => (FragCoord, In, Type::VEC4),
        "gl_FrontFacing" => (Vulkan(Spv::FrontFacing), In, Type::BOOL),
        "gl_PointCoord" => (PointCoord, In, Type::vec(2)),
        "gl_PrimitiveID" if allows(Gate::GEOMETRY.or(ExtGpuShader4)) => (Vulkan(Spv::PrimitiveId), In, Type::INT),
        "gl_Layer" if allows(since(430, 320)) => (Vulkan(Spv::Layer), In, Type::INT),
        "gl_SampleID" if allows(Gate::SAMPLE_VARIABLES) => (Vulkan(Spv::SampleId), In, Type::INT),
        "gl_SamplePosition" if allows(Gate::SAMPLE_VARIABLES) => (Vulkan(Spv::SamplePosition), In, Type::vec(2)),
        "gl_SampleMask" if allows(Gate::SAMPLE_VARIABLES) => (Vulkan(Spv::SampleMask), Out, mask()),
        "gl_SampleMaskIn" if allows(Gate::SHADER5) => (Vulkan(Spv::SampleMask), In, mask()),
        "gl_HelperInvocation" if allows(since(450, 310).or(ArbEs31Compatibility)) => {
            (Vulkan(Spv::HelperInvocation), In, Type::BOOL)
        }
        "gl_FragDepth" if allows(since(110, 300)) => (FragDepth, Out, Type::FLOAT),
        "gl_FragDepthEXT" if allows(only(ExtFragDepth)) => (FragDepth, Out, Type::FLOAT),
        "gl_FragColor" if dialect.has_deprecated() => (FragColor, Out, Type::VEC4),
        "gl_FragData" if dialect.has_deprecated() => {
            (FragData, Out, Type::array(Type::VEC4, Some(draw_buffers(dialect, limits))))
        }
        "gl_SecondaryFragColorEXT" if secondary => (SecondaryFragColor, Out, Type::VEC4),
        "gl_SecondaryFragDataEXT" if secondary => {
            (SecondaryFragData, Out, Type::array(Type::VEC4, Some(limits.dual_source_draw_buffers.max(1))))
        }
        "gl_Color" if dialect.compatibility => (FrontColor, In, Type::VEC4),
        "gl_SecondaryColor" if dialect.compatibility => (FrontSecondaryColor, In, Type::VEC4),
        "gl_ClipDistance" | "gl_TexCoord" | "gl_FogFragCoord" => {
            let (builtin, ty) = per_vertex(name, dialect)?;
            (builtin, In, ty)
        }
        _ => return None,
    })
}

/// An input or output of the dialect's stage.
pub fn variable(name: &str, dialect: &Dialect, limits: &Limits) -> Option<(Builtin, Mode, Type)> {
    use spirv::BuiltIn as Spv;
    let output = || per_vertex(name, dialect).map(|(builtin, ty)| (builtin, Mode::Out, ty));
    let vulkan = |builtin, mode, ty| Some((Builtin::Vulkan(builtin), mode, ty));
    let uvec3 = Type::vector(Scalar::Uint, 3);
    match (dialect.stage, name) {
        (Stage::Vertex, _) => attribute(name, dialect)
            .map(|(attribute, ty)| (Builtin::Attribute(attribute), Mode::In, ty))
            .or_else(output),
        (Stage::Geometry, "gl_in") => {
            let block = Type::structure("gl_PerVertex".into(), Vec::new(), true);
            Some((Builtin::PerVertex, Mode::In, Type::array(block, None)))
        }
        (Stage::Geometry, "gl_PrimitiveIDIn") => vulkan(Spv::PrimitiveId, Mode::In, Type::INT),
        (Stage::Geometry, "gl_InvocationID") if dialect.allows(Gate::SHADER5) => {
            vulkan(Spv::InvocationId, Mode::In, Type::INT)
        }
        (Stage::Geometry, "gl_PrimitiveID") => vulkan(Spv::PrimitiveId, Mode::Out, Type::INT),
        (Stage::Geometry, "gl_Layer") => vulkan(Spv::Layer, Mode::Out, Type::INT),
        (Stage::Geometry | Stage::TessControl | Stage::TessEvaluation, _) => output(),
        (Stage::Fragment, _) => fragment_variable(name, dialect, limits),
        (Stage::Compute, "gl_NumWorkGroups") => vulkan(Spv::NumWorkgroups, Mode::In, uvec3),
        (Stage::Compute, "gl_WorkGroupID") => vulkan(Spv::WorkgroupId, Mode::In, uvec3),
        (Stage::Compute, "gl_LocalInvocationID") => vulkan(Spv::LocalInvocationId, Mode::In, uvec3),
        (Stage::Compute, "gl_GlobalInvocationID") => vulkan(Spv::GlobalInvocationId, Mode::In, uvec3),
        (Stage::Compute, "gl_LocalInvocationIndex") => vulkan(Spv::LocalInvocationIndex, Mode::In, Type::UINT),
        (Stage::Compute, _) => None,
    }
}

/// The components of a constant such as `gl_MaxDrawBuffers`: one `int`, or three.
pub fn constant(name: &str, dialect: &Dialect, limits: &Limits) -> Option<Vec<u32>> {
    const VECTORS: Gate = since(410, 100).or(ArbEs2Compatibility);
    const ES3: Gate = since(NEVER, 300);
    const V130: Gate = since(130, NEVER);
    const V150: Gate = since(150, NEVER);
    const DESKTOP_IMAGES: Gate = since(420, NEVER).or(ArbShaderImageLoadStore);
    const DESKTOP_COUNTERS: Gate = since(420, 320).or(ArbShaderAtomicCounters);
    const COUNTER_BUFFERS: Gate = since(420, 310);
    let Limits { vertex, geometry, fragment, compute, .. } = limits;
    let sum = |of: fn(&crate::StageLimits) -> u32| of(vertex) + of(geometry) + of(fragment);
    let fixed = if dialect.compatibility { Gate::ALWAYS } else { since(NEVER, NEVER) };
    let (gate, value) = match name.strip_prefix("gl_")? {
        "MaxComputeWorkGroupCount" if dialect.allows(Gate::COMPUTE) => return Some(limits.work_group_count.into()),
        "MaxComputeWorkGroupSize" if dialect.allows(Gate::COMPUTE) => return Some(limits.work_group_size.into()),
        "MaxVertexAttribs" => (Gate::ALWAYS, limits.vertex_attribs),
        "MaxVertexTextureImageUnits" => (Gate::ALWAYS, vertex.textures),
        "MaxCombinedTextureImageUnits" => (Gate::ALWAYS, limits.combined_textures),
        "MaxTextureImageUnits" => (Gate::ALWAYS, fragment.textures),
        "MaxDrawBuffers" => (Gate::ALWAYS, draw_buffers(dialect, limits)),
        "MaxDualSourceDrawBuffersEXT" => (only(ExtBlendFuncExtended), limits.dual_source_draw_buffers),
        "MaxVertexUniformComponents" => (Gate::DESKTOP, vertex.uniform_components),
        "MaxFragmentUniformComponents" => (Gate::DESKTOP, fragment.uniform_components),
        "MaxVaryingFloats" => (Gate::DESKTOP, limits.varying_components),
        "MaxVaryingComponents" => (V130, limits.varying_components),
        "MaxVertexUniformVectors" => (VECTORS, vertex.uniform_components / 4),
        "MaxFragmentUniformVectors" => (VECTORS, fragment.uniform_components / 4),
        "MaxVaryingVectors" if !dialect.has(ES3) => (VECTORS, limits.varying_components / 4),
        "MaxVertexOutputVectors" => (ES3, vertex.output_components / 4),
        "MaxFragmentInputVectors" => (ES3, fragment.input_components / 4),
        "MinProgramTexelOffset" => (Gate::INTEGERS, limits.min_texel_offset as u32),
        "MaxProgramTexelOffset" => (Gate::INTEGERS, limits.max_texel_offset as u32),
        "MaxClipDistances" => (V130, limits.clip_distances),
        "MaxLights" => (fixed, limits.lights),
        "MaxClipPlanes" => (fixed, limits.clip_distances),
        "MaxTextureUnits" => (fixed, limits.fixed_texture_units),
        "MaxTextureCoords" => (fixed, limits.texture_coords),
        "MaxVertexOutputComponents" => (V150, vertex.output_components),
        "MaxFragmentInputComponents" => (V150, fragment.input_components),
        "MaxGeometryInputComponents" => (Gate::GEOMETRY, geometry.input_components),
        "MaxGeometryOutputComponents" | "MaxGeometryVaryingComponents" => (Gate::GEOMETRY, geometry.output_components),
        "MaxGeometryTextureImageUnits" => (Gate::GEOMETRY, geometry.textures),
        "MaxGeometryOutputVertices" => (Gate::GEOMETRY, limits.geometry_output_vertices),
        "MaxGeometryTotalOutputComponents" => (Gate::GEOMETRY, limits.geometry_total_output_components),
        "MaxGeometryUniformComponents" => (Gate::GEOMETRY, geometry.uniform_components),
        "MaxComputeUniformComponents" => (Gate::COMPUTE, compute.uniform_components),
        "MaxComputeTextureImageUnits" => (Gate::COMPUTE, compute.textures),
        "MaxComputeImageUniforms" => (Gate::COMPUTE, compute.images),
        "MaxComputeAtomicCounters" => (Gate::COMPUTE, compute.atomic_counters),
        "MaxComputeAtomicCounterBuffers" => (Gate::COMPUTE, compute.atomic_counter_buffers),
        "MaxImageUnits" => (Gate::IMAGES, limits.image_units),
        "MaxVertexImageUniforms" => (Gate::IMAGES, vertex.images),
        "MaxFragmentImageUniforms" => (Gate::IMAGES, fragment.images),
        "MaxCombinedImageUniforms" => (Gate::IMAGES, limits.combined_images),
        "MaxGeometryImageUniforms" => (DESKTOP_IMAGES, geometry.images),
        "MaxImageSamples" => (DESKTOP_IMAGES, 0),
        "MaxCombinedImageUnitsAndFragmentOutputs" => (DESKTOP_IMAGES, limits.image_units + limits.draw_buffers),
        "MaxCombinedShaderOutputResources" => {
            (since(430, 310), limits.combined_images + limits.combined_storage_blocks + limits.draw_buffers)
        }
        "MaxVertexAtomicCounters" => (Gate::COUNTERS, vertex.atomic_counters),
        "MaxFragmentAtomicCounters" => (Gate::COUNTERS, fragment.atomic_counters),
        "MaxGeometryAtomicCounters" => (DESKTOP_COUNTERS, geometry.atomic_counters),
        "MaxCombinedAtomicCounters" => (Gate::COUNTERS, sum(|stage| stage.atomic_counters)),
        "MaxAtomicCounterBindings" => (Gate::COUNTERS, limits.atomic_counter_bindings),
        "MaxVertexAtomicCounterBuffers" => (COUNTER_BUFFERS, vertex.atomic_counter_buffers),
        "MaxFragmentAtomicCounterBuffers" => (COUNTER_BUFFERS, fragment.atomic_counter_buffers),
        "MaxCombinedAtomicCounterBuffers" => (COUNTER_BUFFERS, sum(|stage| stage.atomic_counter_buffers)),
        "MaxAtomicCounterBufferSize" => (COUNTER_BUFFERS, limits.atomic_counter_buffer_size),
        "MaxSamples" => (since(450, 320).or(ArbEs31Compatibility), limits.samples),
        _ => return None,
    };
    dialect.allows(gate).then(|| vec![value])
}
