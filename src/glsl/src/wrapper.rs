//! Wrapper shaders, which emulate fixed-function stages that a device lacks by running the program inside GLSL that the
//! caller supplies.
//!
//! A *wrapper shader* is compiled into the same SPIR-V module as one of the program's stages, and the two communicate
//! through globals and functions with the names below. For each function that the program provides, the wrapper gives a
//! dummy body that only calls what the real one may call. The wrapper's blocks are bound after the program's.
//!
//! A vertex wrapper is written as a GLSL ES 3.10 compute shader, and its `main` replaces the vertex and geometry
//! stages. In one that only does vertex pulling, `run_vertex()` writes the stage's real outputs and not `vertex`. One that
//! follows tessellation replaces only the geometry stage, and has neither `invocation` nor `run_vertex()`.
//!
//! | Name | Meaning |
//! |---|---|
//! | `uvec2 invocation` | The vertex and instance index, the global invocation, or the pixel |
//! | `uvec4 attributes[]`, `ivec4 ids` | The vertex attributes, by location; and the IDs of the vertex, instance, primitive and geometry invocation |
//! | `ivec2 bases` | Optional: the base vertex and instance, in place of the state uniforms |
//! | `uvec4 vertex[SLOTS]` | One vertex's outputs. Slot 0 is the position. Slot 1 has the point size or 0, the viewport and layer in 16 bits each, the primitive ID, and a bit for each negative cull distance. Then come 8 clip distances, and the varyings |
//! | `uvec4 corners[][SLOTS]` | The geometry shader's input |
//! | `uint stream` | Optional: set before each `emit()` and `cut()`. Without it, only stream 0 reaches them |
//! | `vec4 edges` | With smooth polygons: a varying for the fragment wrapper |
//! | `uvec4 order[]` | After tessellation: the two tessellation coordinates, the patch and the instance of each corner |
//! | `read_corners()` | Provided by the program after tessellation: fills `corners` and `order` from the stage's inputs |
//! | `run_vertex()` | Provided by the program: fills `vertex` from `attributes` |
//! | `run_geometry()` | Provided by the program: calls the wrapper shader's `emit()` for each `vertex`, and `cut()` to end a strip |
//! | `rasterise()` | Provided by the program: hands `vertex` to the rasteriser. Its facing replaces the cull bits, and a line's `stipple` the point size. With vertex pulling alone, hands it unchanged to the next stage |
//! | `KINDS[SLOTS]` | Declared by the compiler: 0 for a smooth slot, 1 for one without perspective, 2 for a flat one |
//! | `FEEDBACK_OUTPUTS[]` | Declared by the compiler: the slot, word count, buffer and first word of each vector that transform feedback records |
//!
//! A fragment wrapper is written in GLSL 4.30. Its `main` never runs, and only refers to what must be active.
//!
//! | Name | Meaning |
//! |---|---|
//! | `combine()` | Replaces `uvec4 source` for `int location`, given `uvec4 second`, `uvec4 destination` and its `int sample_index` |
//! | `to_window()`, `clamp_depth()` | Replace `float depth`: from 0..1 to the window's range, and into that range |
//! | `stipple_line()` | Sets `bool is_gap`, given the line's `uint stipple` and the fragment's `vec4 pixel` |
//! | `cover_polygon()` | Sets `float coverage`, given the vertex wrapper's `vec4 edges` divided by w |

use crate::emit::{FIRST_VARYING_SLOT, Library, VariantInputs};
use crate::link::Linked;
use crate::qualifiers::Interpolation;
use crate::{Api, Descriptor, DescriptorKind, LinkOptions, Module, Options, Program, Stage, Stages, Variant};
use serde::{Deserialize, Serialize};

/// What a vertex wrapper does with the vertices.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum VertexRole {
    /// It draws points.
    DrawsPoints,
    /// It draws lines or triangles. If the program tessellates, this role and the last run none of its vertex stages, and
    /// replay what a wrapper that followed tessellation has recorded.
    Draws,
    /// It stores the vertices to buffers, from a vertex shader with rasterisation off.
    Stores,
    /// It stores the vertices to buffers, from a compute shader.
    Computes,
    /// It runs as a fragment shader, once for each pixel of a triangle that fills the lower left half of the viewport,
    /// and draws nothing. That lets a device store for the vertex stages without leaving the render pass.
    RunsInFragments,
    /// Vertex pulling: it fetches the vertex shader's inputs, and leaves the outputs and every later stage to the
    /// device.
    Pulls,
    /// It runs as a geometry shader after the device's own vertex and tessellation stages, and draws nothing.
    FollowsTessellation {
        /// The draw has several instances, so the earlier stages pass on which one a vertex belongs to.
        is_instanced: bool,
        /// The wrapper needs whole vertices, and not only their varyings, because another is to draw them.
        reads_builtins: bool,
    },
}

impl VertexRole {
    /// The program's stages that are compiled into the wrapper's module.
    pub fn absorbs(self) -> Stages {
        let vertex = Stages::NONE.with(Stage::Vertex);
        match self {
            Self::Pulls => vertex,
            Self::FollowsTessellation { .. } => Stages::NONE.with(Stage::Geometry),
            _ => vertex.with(Stage::Geometry),
        }
    }

    /// The device's stage that runs the wrapper.
    fn stage(self) -> Stage {
        match self {
            Self::Computes => Stage::Compute,
            Self::RunsInFragments => Stage::Fragment,
            Self::FollowsTessellation { .. } => Stage::Geometry,
            _ => Stage::Vertex,
        }
    }
}

/// Which wrapper shaders a variant runs in, and what they emulate. The default is none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Wrapping {
    pub vertex: Option<VertexRole>,
    /// Depth clamping is emulated: nothing is clipped by depth, and the fragment wrapper computes each fragment's
    /// depth.
    pub clamps_depth: bool,
    /// Line stipple is emulated: the fragment wrapper discards the gaps in the vertex wrapper's lines.
    pub stipples: bool,
    /// Polygons are antialiased: the fragment wrapper finds their coverage from the vertex wrapper's `edges`.
    pub smooths_polygons: bool,
    /// A mask of the colour locations that go through `combine`. `read` has those that are input attachments, for
    /// `combine` or for the program's own shader.
    pub combined: u8,
    pub read: u8,
    /// Those that the program reads, and whose format has no alpha although their image has.
    pub opaque: u8,
    /// The input attachments are multisampled.
    pub reads_samples: bool,
}

impl Wrapping {
    /// Whether the wrapper receives the outputs of the vertex and geometry stages, rather than the device.
    pub fn assembles_primitives(&self) -> bool {
        self.vertex.is_some_and(|role| role != VertexRole::Pulls)
    }

    /// Whether the wrapper takes the place of the device's vertex input.
    pub fn pulls_vertices(&self) -> bool {
        self.vertex.is_some_and(|role| role.absorbs().contains(Stage::Vertex))
    }

    pub fn follows_tessellation(&self) -> bool {
        matches!(self.vertex, Some(VertexRole::FollowsTessellation { .. }))
    }

    pub fn has_fragment_wrapper(&self) -> bool {
        self.clamps_depth || self.stipples || self.smooths_polygons || self.combined != 0
    }

    pub fn rasterises(&self) -> bool {
        matches!(self.vertex, None | Some(VertexRole::DrawsPoints | VertexRole::Draws | VertexRole::Pulls))
    }
}

/// The SPIR-V modules of one variant with its wrapper shaders, and the descriptors that they need.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct EmittedVariant {
    pub modules: Vec<Module>,
    pub descriptors: Vec<Descriptor>,
    /// The binding in [`TEXTURE_SET`](crate::TEXTURE_SET) and the colour location of each input attachment.
    pub attachments: Vec<(u32, u32)>,
}

/// Compiles and links one of Tuff's own shaders, which must be valid.
pub(crate) fn internal(stage: Stage, source: &str) -> Linked {
    let api = if stage == Stage::Compute { Api::Es } else { Api::Core };
    let version = if api == Api::Es { "310 es" } else { "430" };
    let shader = crate::compile(stage, format!("#version {version}\n{source}").as_bytes(), &Options::new(api));
    let program = shader.and_then(|shader| crate::link(&[&shader], &LinkOptions::default()));
    program.unwrap_or_else(|log| panic!("a wrapper shader does not build:\n{log}")).linked
}

/// Moves a wrapper shader's descriptors past the program's.
fn bind_after(mut wrapper: Linked, program: &Linked) -> Linked {
    for descriptor in &mut wrapper.reflection.descriptors {
        let first = u32::from(descriptor.kind == DescriptorKind::UniformBuffer);
        descriptor.binding += program.reflection.next_binding(descriptor.set) - first;
        descriptor.first_slot += program.reflection.next_slot(descriptor.kind) - first;
    }
    wrapper
}

/// The vertex shader of [`VertexRole::RunsInFragments`]. Its triangle is never clipped, so no pixel runs twice on a
/// seam.
fn half_viewport_triangle() -> Module {
    let source = "void main() { gl_Position = vec4(gl_VertexID == 1 ? 1 : -1, gl_VertexID == 2 ? 1 : -1, 0, 1); }";
    let program = internal(Stage::Vertex, source);
    let inputs = VariantInputs::new(&program, Variant::default(), Wrapping::default(), &[]);
    Module { stage: Stage::Vertex, words: inputs.stage(&program, 0, None) }
}

pub(crate) fn vertex_slots(program: &Linked) -> u32 {
    FIRST_VARYING_SLOT + program.outputs.iter().map(Vec::len).max().unwrap_or(0) as u32
}

fn vertex_constants(program: &Linked, variant: &Variant) -> String {
    let longest = (vertex_slots(program) - FIRST_VARYING_SLOT) as usize;
    let varyings = program.rasterised_varyings();
    let kind = |index: usize| match varyings.get(index).map(|varying| varying.interpolation_in(variant)) {
        Some(Interpolation::Smooth) => 0,
        Some(Interpolation::NoPerspective) => 1,
        Some(Interpolation::Flat) | None => 2,
    };
    let kinds: Vec<_> = [0, 2, 0, 0].into_iter().chain((0..longest).map(kind)).map(|it| it.to_string()).collect();
    let recorded = (FIRST_VARYING_SLOT..).zip(varyings).filter_map(|(slot, varying)| {
        let (buffer, offset) = varying.xfb?;
        Some(format!("uvec4({slot}, {}, {buffer}, {}), ", varying.words(), offset / 4))
    });
    format!(
        "const int SLOTS = {}; const int KINDS[] = int[]({}); const uvec4 FEEDBACK_OUTPUTS[] = uvec4[]({}uvec4(0));\n",
        kinds.len(),
        kinds.join(", "),
        recorded.collect::<String>(),
    )
}

impl Program {
    /// Emits a variant inside wrapper shaders. `wrappers` are the sources of the vertex and the fragment wrapper,
    /// without `#version`. Those that `wrapping` uses must be valid, and must begin with the same parameter block.
    pub fn emit_wrapped(&self, variant: &Variant, wrapping: Wrapping, wrappers: [&str; 2]) -> EmittedVariant {
        let (program, variant) = (&self.linked, self.relevant(variant));
        let libraries = Library::all_for(&program.reflection, variant.software_samplers);
        let inputs = VariantInputs::new(program, variant, wrapping, &libraries);
        let vertex_wrapper = wrapping.vertex.map(|_| vertex_constants(program, &variant) + wrappers[0]);
        let vertex_wrapper = vertex_wrapper.map(|source| bind_after(internal(Stage::Compute, &source), program));
        let fragment_wrapper = (wrapping.has_fragment_wrapper() && wrapping.rasterises())
            .then(|| bind_after(internal(Stage::Fragment, wrappers[1]), program));
        let has_fragment = program.reflection.stages.contains(Stage::Fragment);
        let stand_in = (!has_fragment && (inputs.added_varyings.floats() > 0 || wrapping.smooths_polygons))
            .then(|| internal(Stage::Fragment, "void main() {}"));

        let first_stage = wrapping.vertex.map_or(Stage::Vertex, VertexRole::stage);
        let replays =
            program.reflection.tessellation.is_some() && wrapping.assembles_primitives() && wrapping.rasterises();
        let runs_in = |stage| match stage {
            Stage::Fragment => wrapping.rasterises().then_some(stage),
            Stage::Compute if vertex_wrapper.is_some() => Some(first_stage),
            _ if replays => None,
            _ => Some(if wrapping.assembles_primitives() && wrapping.pulls_vertices() { first_stage } else { stage }),
        };
        let modules = crate::stack::run_at(self.depth, || {
            let wrapped = vertex_wrapper
                .iter()
                .map(|wrapper| Module { stage: first_stage, words: inputs.vertex_wrapper(wrapper, first_stage) });
            let all = [Some(program), stand_in.as_ref()].into_iter().flatten();
            let own = all.flat_map(|linked| (0..linked.stages.len()).map(move |index| (linked, index)));
            let own = own.filter_map(|(linked, index)| {
                let stage = linked.stages[index].stage;
                let wrapper = fragment_wrapper.as_ref().filter(|_| stage == Stage::Fragment);
                let is_wrapped = vertex_wrapper.is_some() && runs_in(stage) == Some(first_stage);
                runs_in(stage)
                    .filter(|_| !is_wrapped)
                    .map(|_| Module { stage, words: inputs.stage(linked, index, wrapper) })
            });
            let triangle = (first_stage == Stage::Fragment).then(half_viewport_triangle);
            let mut modules: Vec<Module> = triangle.into_iter().chain(wrapped).chain(own).collect();
            modules.sort_by_key(|module| module.stage);
            if let Some(at) = modules
                .iter()
                .position(|it| it.stage == Stage::TessEvaluation)
                .filter(|_| program.reflection.patch_vertices.is_none())
            {
                modules.insert(at, Module { stage: Stage::TessControl, words: inputs.pass_through_control_shader(at) });
            }
            modules
        });

        let mut descriptors: Vec<Descriptor> = Vec::new();
        let all = [Some(program), vertex_wrapper.as_ref(), fragment_wrapper.as_ref()].into_iter().flatten();
        for &descriptor in all.flat_map(|linked| &linked.reflection.descriptors).chain(&inputs.sampler_block) {
            let stages = descriptor.stages.iter().filter_map(runs_in).fold(Stages::NONE, Stages::with);
            match descriptors.iter_mut().find(|it| (it.set, it.binding) == (descriptor.set, descriptor.binding)) {
                Some(shared) => shared.stages = shared.stages.union(stages),
                None => descriptors.extend((!stages.is_empty()).then_some(Descriptor { stages, ..descriptor })),
            }
        }
        let descriptors = descriptors.into_iter().flat_map(|it| variant.images.bindings_of(it)).collect();
        let read = (0..8).filter(|location| wrapping.read >> location & 1 != 0);
        let attachments = read.map(|location| (inputs.first_attachment_binding + location, location)).collect();
        EmittedVariant { modules, descriptors, attachments }
    }
}
