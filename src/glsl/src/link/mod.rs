//! The linker: checked shaders in; their stages, one layout of resources and locations, and reflection out.
//!
//! Everything that can fail is decided here, so that emitting a variant cannot.

mod activity;
mod feedback;
pub mod image;
pub mod location;
mod reflect;
pub mod resource;
mod sensitivity;
pub mod stage;
pub mod varying;

use crate::builtin::Builtin;
use crate::ir::{Mode, Unit};
use crate::layout::Layout;
use crate::log::{Result, refuse};
use crate::types::{Interpolation, Sampling, Type};
use crate::{
    BuiltinAttribute, Geometry, Limits, LinkOptions, OutputPrimitive, PUSH_CONSTANT_BYTES, Reflection, Stage, Stages,
    Usage, Variant, Version,
};
use image::{Image, Implicit, Member};
use location::Located;
use resource::{Bindings, Resource};
pub use sensitivity::Sensitivity;
use stage::LinkedStage;
use std::sync::Arc;
use varying::Piece;

/// What decides which of the linker's checks apply.
#[derive(Clone, Copy)]
pub struct Rules {
    pub version: Version,
    pub lenient: bool,
}

pub struct Linked {
    /// In pipeline order.
    pub stages: Vec<LinkedStage>,
    /// What each stage hands to the next or to transform feedback.
    pub outputs: Vec<Vec<Piece>>,
    pub attributes: Vec<Located>,
    pub colors: Vec<Located>,
    pub resources: Vec<Resource>,
    pub image: Vec<Member>,
    pub reflection: Reflection,
    pub sensitivity: Sensitivity,
    /// How many the fragment stage can be given.
    pub varying_locations: u32,
}

fn find(stages: &[LinkedStage], stage: Stage) -> Option<&LinkedStage> {
    stages.iter().find(|linked| linked.stage == stage)
}

/// The stage whose outputs go to the rasteriser.
fn last_vertex_stage(stages: &[LinkedStage]) -> Option<&LinkedStage> {
    find(stages, Stage::Geometry).or(find(stages, Stage::Vertex))
}

impl Linked {
    pub fn feeds_rasteriser(&self, stage: Stage) -> bool {
        last_vertex_stage(&self.stages).is_some_and(|last| last.stage == stage)
    }

    /// What goes to the fragment stage and to transform feedback.
    pub fn rasterised_pieces(&self) -> &[Piece] {
        self.stages.iter().position(|it| self.feeds_rasteriser(it.stage)).map_or(&[], |last| &self.outputs[last])
    }

    /// The user planes and their number, unless the shader gives the distances.
    pub fn clip_planes(&self) -> Option<(Implicit, u32)> {
        self.image.iter().find_map(|member| match member.owner {
            image::Owner::Implicit(what @ (Implicit::EyeClipPlanes | Implicit::ProjectedClipPlanes)) => {
                Some((what, member.ty.parts()))
            }
            _ => None,
        })
    }

    pub fn enabled_distances(&self, variant: &Variant) -> impl Iterator<Item = u32> + use<> {
        let (count, mask) = (
            self.clip_planes().map_or(self.reflection.usage.clip_distances, |(_, count)| count),
            variant.clip_distances,
        );
        (0..count.min(8)).filter(move |index| mask >> index & 1 != 0)
    }

    pub fn has_implicit(&self, what: Implicit) -> bool {
        self.image.iter().any(|member| member.owner == image::Owner::Implicit(what))
    }
}

fn rules(units: &[Arc<Unit>]) -> Result<Rules> {
    let versions = || units.iter().map(|unit| unit.dialect.version);
    let version = versions().max_by_key(|version| version.number).unwrap_or(Version { number: 110, es: false });
    let lenient = units.iter().any(|unit| unit.dialect.lenient());
    if !lenient && versions().any(|other| (other.es || version.es) && other != version) {
        refuse!("shaders in GLSL ES can be linked only with others of the same version");
    }
    let has = |stage| units.iter().any(|unit| unit.dialect.stage == stage);
    if has(Stage::Compute) && units.iter().any(|unit| unit.dialect.stage != Stage::Compute) {
        refuse!("a compute shader cannot be linked with other stages");
    }
    if has(Stage::Geometry) && !has(Stage::Vertex) {
        refuse!("a geometry shader needs a vertex shader");
    }
    if version.es && has(Stage::Vertex) != has(Stage::Fragment) {
        refuse!("a program in GLSL ES needs both a vertex and a fragment shader");
    }
    Ok(Rules { version, lenient })
}

pub fn link(units: &[Arc<Unit>], options: &LinkOptions) -> Result<Linked> {
    let (rules, limits) = (rules(units)?, &options.limits);
    let mut stages = Vec::new();
    for stage in Stage::ALL {
        let own: Vec<_> = units.iter().filter(|unit| unit.dialect.stage == stage).cloned().collect();
        if !own.is_empty() {
            stages.push(LinkedStage::new(stage, own, rules.lenient)?);
            check_stage(&stages[stages.len() - 1], rules, limits)?;
        }
    }

    let mut outputs = vec![Vec::new(); stages.len()];
    for (pair, pieces) in stages.windows(2).zip(&mut outputs) {
        *pieces = varying::connect(&pair[0], &pair[1], rules)?;
    }
    let last = stages.iter().rposition(|linked| linked.stage < Stage::Fragment);
    let feedback = feedback::capture(
        last.map(|last| &stages[last]),
        outputs.get_mut(last.unwrap_or(0)).unwrap_or(&mut Vec::new()),
        options,
    )?;
    for (index, pieces) in outputs.iter_mut().enumerate() {
        let consumer = stages.get(index + 1).map(|next| next.stage);
        *pieces = varying::place(std::mem::take(pieces), stages[index].stage, consumer, limits)?;
    }
    let (attributes, reflected_attributes) = find(&stages, Stage::Vertex)
        .map(|vertex| location::attributes(vertex, options, rules))
        .transpose()?
        .unwrap_or_default();
    let (colors, reflected_colors) = find(&stages, Stage::Fragment)
        .map(|fragment| location::outputs(fragment, options, rules))
        .transpose()?
        .unwrap_or_default();

    let mut resources = resource::collect(&mut stages, rules)?;
    resource::check_limits(&resources, limits)?;
    let image = Image::new(&mut resources, implicit_state(&stages, rules, limits));
    if image.bytes.len() as u32 - PUSH_CONSTANT_BYTES > limits.uniform_block_size {
        refuse!("the uniforms outside blocks, padded as in `std140`, pass GL_MAX_UNIFORM_BLOCK_SIZE");
    }
    let bindings = Bindings::assign(&mut resources, image.buffer_stages(), limits);
    let mut reflection = Reflection {
        stages: stages.iter().fold(Stages::NONE, |all, linked| all.with(linked.stage)),
        version: rules.version,
        attributes: reflected_attributes,
        outputs: reflected_colors,
        uniforms: Vec::new(),
        buffer_variables: Vec::new(),
        uniform_blocks: Vec::new(),
        storage_blocks: Vec::new(),
        counter_buffers: bindings.counter_buffers.clone(),
        state: image.state,
        image: image.bytes,
        push_constant_bytes: image.push_constant_bytes,
        descriptors: bindings.descriptors.clone(),
        feedback,
        geometry: find(&stages, Stage::Geometry).and_then(geometry),
        patch_vertices: None,
        tessellation: None,
        program_inputs: Vec::new(),
        program_outputs: Vec::new(),
        reserved_locations: Vec::new(),
        subroutines: Vec::new(),
        subroutine_uniforms: Vec::new(),
        local_size: find(&stages, Stage::Compute).and_then(|compute| compute.layout.local_size),
        usage: usage(&stages, last.map_or(&[], |last| &outputs[last])),
    };
    reflect::list_resources(&resources, &bindings, limits, &mut reflection)?;
    let sensitivity = Sensitivity::default();
    let linked = Linked {
        stages,
        outputs,
        attributes,
        colors,
        resources,
        image: image.members,
        reflection,
        sensitivity,
        varying_locations: limits.varying_components / 4,
    };
    Ok(Linked { sensitivity: Sensitivity::of(&linked), ..linked })
}

fn check_stage(linked: &LinkedStage, rules: Rules, limits: &Limits) -> Result<()> {
    let stage = linked.stage;
    let writes = |builtin| {
        linked.with_mode(Mode::Out).any(|(_, it)| it.variable.builtin == Some(builtin) && it.variable.written)
    };
    let needs_position = stage == Stage::Vertex && !rules.version.es && rules.version.number < 140;
    if !rules.lenient && needs_position && !writes(Builtin::Position) {
        refuse!("the vertex shader never writes `gl_Position`");
    }
    if !rules.lenient && writes(Builtin::ClipVertex) && writes(Builtin::ClipDistance) {
        refuse!("the {stage} shader writes both `gl_ClipVertex` and `gl_ClipDistance`");
    }
    if let Some(global) = linked.stores().next().filter(|_| !limits.stage(stage).stores) {
        refuse!(
            "the {stage} shader may write `{}`, and this device cannot store from that stage",
            global.variable.name
        );
    }
    let sum = |mode, size: fn(&Type) -> u32| {
        let active = linked.with_mode(mode).filter(|(_, global)| global.active);
        active.map(|(_, global)| size(&global.variable.ty)).fold(0, u32::saturating_add)
    };
    if sum(Mode::Shared, |ty| Layout::SHARED.extent(ty).size) > limits.shared_memory_size {
        refuse!("the shared variables pass GL_MAX_COMPUTE_SHARED_MEMORY_SIZE");
    }
    Ok(())
}

fn geometry(linked: &LinkedStage) -> Option<Geometry> {
    let layout = linked.layout;
    Some(Geometry {
        input: layout.input?,
        output: layout.output?,
        max_vertices: layout.max_vertices?,
        invocations: layout.invocations.unwrap_or(1),
        streams: 1,
    })
}

/// The state that some variant of the program may need.
fn implicit_state(stages: &[LinkedStage], rules: Rules, limits: &Limits) -> Vec<Member> {
    let fixed_function = stages.iter().flat_map(|linked| &linked.units).any(|unit| unit.dialect.fixed_function);
    let mut members = Vec::new();
    if let Some(last) = last_vertex_stage(stages) {
        // GLSL ES has no point size but the shader's.
        if !rules.version.es && last.layout.output.is_none_or(|primitive| primitive == OutputPrimitive::Points) {
            members.push(Member::implicit(Implicit::PointSize, Type::FLOAT, last.stage));
        }
        if fixed_function && limits.clip_distances > 0 && last.builtin(Mode::Out, Builtin::ClipDistance).is_none() {
            // From 1.30 `gl_Position` is compared with the planes as they are. Before, that is undefined, and
            // programs expect the clipping of fixed function.
            let in_eye_space = last.builtin(Mode::Out, Builtin::ClipVertex).is_some()
                || last.units.iter().any(|unit| unit.dialect.at_least(130, 300));
            let planes = if in_eye_space { Implicit::EyeClipPlanes } else { Implicit::ProjectedClipPlanes };
            members.push(Member::implicit(planes, Type::array(Type::VEC4, Some(limits.clip_distances)), last.stage));
        }
    }
    let instance = Builtin::Attribute(BuiltinAttribute::InstanceId);
    if find(stages, Stage::Vertex).is_some_and(|vertex| vertex.builtin(Mode::In, instance).is_some()) {
        members.push(Member::implicit(Implicit::BaseInstance, Type::INT, Stage::Vertex));
    }
    if let Some(fragment) = find(stages, Stage::Fragment) {
        if fixed_function {
            members.push(Member::implicit(Implicit::AlphaReference, Type::FLOAT, Stage::Fragment));
        }
        if fragment
            .builtin(Mode::In, Builtin::FragCoord)
            .is_some_and(|id| fragment[id].variable.qualifiers.origin_upper_left)
        {
            members.push(Member::implicit(Implicit::FramebufferHeight, Type::FLOAT, Stage::Fragment));
        }
    }
    members
}

fn usage(stages: &[LinkedStage], pieces: &[Piece]) -> Usage {
    use spirv::BuiltIn::{Layer, PrimitiveId, SampleId, SamplePosition};
    let (vertex, last, fragment) =
        (find(stages, Stage::Vertex), last_vertex_stage(stages), find(stages, Stage::Fragment));
    fn global(stage: Option<&LinkedStage>, mode: Mode, builtin: Builtin) -> Option<&stage::Global> {
        stage.and_then(|stage| Some(&stage[stage.builtin(mode, builtin)?]))
    }
    let reads = |stage, builtin| global(stage, Mode::In, builtin).is_some();
    let writes = |stage, builtin| global(stage, Mode::Out, builtin).is_some();
    let per_sample =
        |(_, input): (_, &stage::Global)| input.active && input.variable.qualifiers.sampling == Some(Sampling::Sample);
    let tex_coords = global(fragment, Mode::In, Builtin::TexCoord).map_or(0, |array| {
        (0..array.variable.ty.parts().min(8)).filter(|&unit| array.reaches(&[unit])).map(|unit| 1 << unit).sum()
    });
    let read_pieces = || pieces.iter().filter(|piece| piece.input.is_some());
    Usage {
        vertex_id: reads(vertex, Builtin::Attribute(BuiltinAttribute::VertexId)),
        instance_id: reads(vertex, Builtin::Attribute(BuiltinAttribute::InstanceId)),
        primitive_id: find(stages, Stage::Geometry).is_some() || reads(fragment, Builtin::Vulkan(PrimitiveId)),
        writes_point_size: writes(last, Builtin::PointSize),
        writes_clip_vertex: writes(last, Builtin::ClipVertex),
        writes_layer: writes(last, Builtin::Vulkan(Layer)),
        clip_distances: global(last, Mode::Out, Builtin::ClipDistance).map_or(0, |array| array.variable.ty.parts()),
        writes_frag_color: writes(fragment, Builtin::FragColor),
        writes_frag_depth: writes(fragment, Builtin::FragDepth),
        point_coord: reads(fragment, Builtin::PointCoord),
        discards: fragment.is_some_and(|fragment| fragment.discards),
        sample_shading: reads(fragment, Builtin::Vulkan(SampleId))
            || reads(fragment, Builtin::Vulkan(SamplePosition))
            || fragment.is_some_and(|fragment| fragment.with_mode(Mode::In).any(per_sample)),
        shadow_vectors: stages.iter().any(|stage| stage.shadow_vectors),
        flat_varyings: read_pieces().any(|piece| piece.interpolation == Some(Interpolation::Flat)),
        shaded_colors: read_pieces().any(|piece| piece.interpolation.is_none()),
        tex_coords,
        colors: reads(fragment, Builtin::FrontColor) || reads(fragment, Builtin::FrontSecondaryColor),
        fog_coord: reads(fragment, Builtin::FogFragCoord),
        ..Usage::default()
    }
}
