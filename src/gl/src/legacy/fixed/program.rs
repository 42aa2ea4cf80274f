//! Chooses the executable that a compatibility context draws with.
//!
//! Where the application's program lacks a stage, or there is no program, a *substitute* is linked from the
//! application's shaders and generated ones. A substitute has a uniform layout of its own, so each draw copies the
//! program's uniforms into it. This runs on the context's thread, but a program's substitutes are shared with it.

use std::{
    collections::hash_map::Entry,
    sync::{Arc, Weak},
};

use glam::{Mat3A, Mat4, Vec4};
use rustc_hash::FxHashMap;
use tuff_assembly::{MAX_TEXTURE_UNITS, sampler_name};
use tuff_glsl::{AlphaTest, Api, FeedbackMode, MatrixState, Options, Stage, Stages, State, Storage, Usage};
use tuff_wire::Compare;

use super::{
    FixedFunctionPipeline,
    assembly::{ASSEMBLY_ENABLES, Loaded, Running},
    key::{InternalImage, Key, KeyInputs, StippledFaces, Switches},
    lighting::ShadeModel,
    source::{INTERNAL_SAMPLER, fragment_source, prologue_source, vertex_source},
};
use crate::{
    Device, Result,
    device::toolchain::Source,
    draw::{ExecutableChoice, FixedFunction, FixedFunctionVariant},
    lock::{Mutex, rank},
    objects::{
        Bindings,
        program::{Executable, Mirror, start_linking},
    },
    state::{Dirty, Enables, Mode, PipelineState, Shape},
    stream::Recorder,
};

/// The substitutes of one of the application's executables, which keeps them.
#[derive(Default)]
struct Substitutes(Mutex<FxHashMap<Key, Substitute>, rank::FixedFunctionPrograms>);

type Substitute = (Arc<Executable>, Arc<Mirror>);

#[derive(Default)]
pub struct GeneratedPrograms {
    /// The executables that have no shader of the application's.
    linked: FxHashMap<Key, Arc<Executable>>,
    /// The same with assembly programs. An entry is dropped some time after one of its programs.
    assembled: FxHashMap<Key, (Arc<Executable>, Vec<Weak<Loaded>>)>,
    /// Those that have been used since [`Dirty::FIXED_FUNCTION_CODE`] was last marked. They spare most draws a key.
    recent: Vec<(Switches, VertexStage, Arc<Executable>)>,
    /// Set while a pixel rectangle is drawn.
    pub internal_image: Option<InternalImage>,
    /// Set while Tuff makes a draw of its own that runs no other stages of the application's than these.
    pub only_stages: Option<Stages>,
    /// Set while the outputs of those stages are being [`Captured`].
    pub captures: bool,
    vertex: VertexStage,
}

/// The outputs that selection, feedback mode and the raster position need.
#[derive(Clone, Copy)]
pub enum Captured {
    Position,
    ClipVertex,
    ClipDistance,
    CullDistance,
    FrontColor,
    BackColor,
    SecondaryColor,
    TexCoord,
    Fog,
}

impl Captured {
    pub const ALL: [Self; 9] = {
        use Captured::*;
        [Position, ClipVertex, ClipDistance, CullDistance, FrontColor, BackColor, SecondaryColor, TexCoord, Fog]
    };

    pub fn name(self) -> &'static str {
        match self {
            Self::Position => "gl_Position",
            Self::ClipVertex => "gl_ClipVertex",
            Self::ClipDistance => "gl_ClipDistance",
            Self::CullDistance => "gl_CullDistance",
            Self::FrontColor => "gl_FrontColor",
            Self::BackColor => "gl_BackColor",
            Self::SecondaryColor => "gl_FrontSecondaryColor",
            Self::TexCoord => "gl_TexCoord",
            Self::Fog => "gl_FogFragCoord",
        }
    }
}

/// The most executables that are searched by their [`Switches`].
const RECENT: usize = 16;

/// What a draw's variant needs to know of the vertex stage in use.
#[derive(Clone, Copy, Default, PartialEq)]
enum VertexStage {
    #[default]
    Programmed,
    FixedFunction {
        lights_two_sides: bool,
    },
}

impl VertexStage {
    fn of(key: &Key) -> Self {
        key.vertex.map_or(Self::Programmed, |vertex| Self::FixedFunction {
            lights_two_sides: vertex.lighting.is_some_and(|lighting| lighting.two_sided),
        })
    }
}

/// What a link needs beside its key.
#[derive(Clone, Copy)]
struct Linking<'a> {
    device: &'a Device,
    /// The unit of Tuff's images.
    internal_unit: usize,
    running: &'a Running,
}

/// Links the stages that `key` describes with the application's `own`.
#[cold]
fn link(key: &Key, own: Option<&Executable>, linking: Linking) -> Result<Arc<Executable>> {
    let Linking { device, internal_unit, running } = linking;
    let options = Options { limits: device.limits.clone(), ..Options::new(Api::Compatibility) };
    let sources = [
        key.vertex.map(|key| (Stage::Vertex, vertex_source(&key))),
        key.fragment.map(|key| (Stage::Fragment, fragment_source(&key))),
        key.prologue.map(|image| (Stage::Fragment, prologue_source(image))),
    ];
    let compilation = |(stage, text): (Stage, String)| {
        device.toolchain.compilation(Source { stage, text: text.into(), is_translated: false }, options.clone())
    };
    let own_shaders = own.iter().flat_map(|own| &own.linked.recipe.shaders).cloned();
    let own_shaders = own_shaders.filter(|shader| key.own_stages.contains(shader.source.stage));
    let translated = running.each().map(|(stage, loaded)| (stage, loaded.program.glsl.clone()));
    let shaders = sources.into_iter().flatten().chain(translated).map(compilation).chain(own_shaders).collect();
    let mut link_options = own.map(Executable::relink_options).unwrap_or_default();
    if own.is_some_and(|own| own.reflection().stages.contains(Stage::Vertex)) && key.vertex.is_some() {
        // The inputs that came from the application's own stages are undefined, which is no error.
        link_options.parts.get_or_insert_default();
        link_options.feedback_varyings.clear();
    }
    if running.each().next().is_some() {
        // A fragment program may read what the vertex stage does not write.
        link_options.parts.get_or_insert_default();
    }
    if key.captures {
        // As in a program pipeline, any stage may be the last.
        link_options.parts.get_or_insert_default();
        link_options.feedback_varyings = Captured::ALL.map(|output| output.name().into()).into();
        (link_options.feedback_mode, link_options.captures_only_written) = (FeedbackMode::Interleaved, true);
    }
    let linked = start_linking(device, shaders, &link_options).outcome().clone();
    let linked = linked.inspect_err(|log| tracing::warn!("fixed function does not link with this program: {log}"));
    let label = own.map_or_else(|| tuff_wire::Label::new("fixed function"), |own| own.label.clone());
    let executable = Executable::new(
        linked.map_err(|_| {
            error!(InvalidOperation, "the program does not link with the fixed-function stages; Tuff's log says why")
        })?,
        label,
    );
    let units = (0..MAX_TEXTURE_UNITS).map(|unit| (sampler_name(unit), unit));
    for (name, unit) in units.chain([(INTERNAL_SAMPLER.into(), internal_unit)]) {
        let uniform = executable.reflection().uniforms.iter().find(|uniform| uniform.name == name);
        if let Some(Storage::Texture { slot, .. }) = uniform.map(|uniform| uniform.storage) {
            executable.textures[slot as usize].set_unit(unit as u8);
        }
    }
    Ok(Arc::new(executable))
}

/// The substitute for `program` and `key`, with the program's uniforms as they are now.
fn substitute(program: &Executable, key: Key, linking: Linking) -> Result<Arc<Executable>> {
    let Substitutes(substitutes) = program.derived();
    let known = substitutes.lock().get(&key).cloned();
    let (substitute, mirror) = match known {
        Some(known) => known,
        None => {
            let substitute = link(&key, Some(program), linking)?;
            let mirror = Arc::new(Mirror::new(program, &substitute));
            substitutes.lock().entry(key).or_insert((substitute, mirror)).clone()
        }
    };
    mirror.update(program, &substitute);
    Ok(substitute)
}

impl GeneratedPrograms {
    #[inline]
    fn used_of(&self, own: Stages) -> Stages {
        let Some(only) = self.only_stages else { return own };
        own.iter().filter(|&stage| only.contains(stage)).fold(Stages::NONE, Stages::with)
    }

    /// Finds or links the executable whose stages are all fixed function, and returns its index in `recent`.
    #[inline(never)]
    fn add_recent(&mut self, inputs: KeyInputs, switches: Switches, linking: Linking) -> Result<usize> {
        let key = inputs.key(&switches, Stages::NONE, Usage::default());
        let executable = match self.linked.entry(key) {
            Entry::Occupied(known) => known.get().clone(),
            Entry::Vacant(room) => room.insert(link(&key, None, linking)?).clone(),
        };
        self.recent.truncate(RECENT - 1);
        self.recent.push((switches, VertexStage::of(&key), executable));
        Ok(self.recent.len() - 1)
    }

    /// The stages that an assembly program may provide, beside the application's `own`.
    fn open_to_assembly(&self, own: Stages) -> Stages {
        let is_open =
            |&stage: &Stage| !own.contains(stage) && (stage != Stage::Vertex || self.internal_image.is_none());
        self.used_of(Running::STAGES.into_iter().filter(is_open).fold(Stages::NONE, Stages::with))
    }

    /// The key for the application's stages in GLSL, which are `stages` of `own`, and in assembly.
    fn key_beside(
        &self,
        inputs: KeyInputs,
        switches: &Switches,
        own: Option<(&Executable, Stages)>,
        running: &Running,
    ) -> Key {
        let own_stages = own.map_or(Stages::NONE, |(_, stages)| stages);
        let stages = running.each().fold(own_stages, |stages, (stage, _)| stages.with(stage));
        let usage = match (&running.0, own) {
            // What a geometry or tessellation shader reads is not known, so it is given everything.
            _ if stages.contains(Stage::Geometry) || stages.contains(Stage::TessEvaluation) => {
                Usage { tex_coords: u8::MAX, colors: true, fog_coord: true, ..Default::default() }
            }
            ([_, Some(fragment)], _) => fragment.program.usage,
            (_, own) => own.map(|(own, _)| own.reflection().usage).unwrap_or_default(),
        };
        let key = if self.captures { inputs.capturing_key(stages) } else { inputs.key(switches, stages, usage) };
        Key { own_stages, assembly: running.0.each_ref().map(|it| it.as_ref().map(|it| it.serial)), ..key }
    }

    /// The executable for a key that has assembly programs and no GLSL of the application's.
    fn assembled(&mut self, key: Key, linking: Linking) -> Result<Arc<Executable>> {
        if let Some((known, _)) = self.assembled.get(&key) {
            return Ok(known.clone());
        }
        self.assembled.retain(|_, (_, programs)| programs.iter().all(|program| program.strong_count() > 0));
        let executable = link(&key, None, linking)?;
        let programs = linking.running.each().map(|(_, loaded)| Arc::downgrade(loaded)).collect();
        self.assembled.insert(key, (executable.clone(), programs));
        Ok(executable)
    }
}

impl FixedFunction for FixedFunctionPipeline {
    #[inline]
    fn uniform(&self, uniform: State, pipeline: &PipelineState, bindings: &Bindings) -> [f32; 16] {
        self.uniform(uniform, pipeline, bindings)
    }

    #[inline(always)]
    fn matrix(&self, matrix: MatrixState) -> [Vec4; 4] {
        let Mat4 { x_axis, y_axis, z_axis, w_axis } = self.matrices.get(matrix);
        [x_axis, y_axis, z_axis, w_axis]
    }

    #[inline(always)]
    fn normal_matrix(&self) -> [Vec4; 3] {
        let Mat3A { x_axis, y_axis, z_axis } = self.matrices.normal();
        [x_axis.extend(0.0), y_axis.extend(0.0), z_axis.extend(0.0)]
    }

    /// Makes the right executable current: the application's, or one that has fixed-function stages beside its own.
    fn choose_executable(
        &mut self,
        mode: Mode,
        dirty: Dirty,
        pipeline: &PipelineState,
        bindings: &mut Bindings,
        recorder: &mut Recorder,
    ) -> Result<ExecutableChoice> {
        let Bindings { program: current, textures, framebuffers, .. } = bindings;
        let may_stipple = pipeline.enabled.contains(Enables::POLYGON_STIPPLE) && mode.shape() == Shape::Triangles;
        let stippled = if may_stipple { StippledFaces::of(pipeline) } else { None };
        let depends_on = if may_stipple { Dirty::RASTER } else { Dirty::empty() };
        let (mut choice, internal_image) =
            (ExecutableChoice { depends_on, ..Default::default() }, self.programs.internal_image);

        if dirty.contains(Dirty::FIXED_FUNCTION_CODE) {
            self.programs.recent.clear();
        }
        self.programs.vertex = VertexStage::Programmed;
        let stages = current.own().map_or(Stages::NONE, |it| self.programs.used_of(it.reflection().stages));
        let has = |stage| stages.contains(stage);
        if has(Stage::Compute) || (has(Stage::Vertex) && has(Stage::Fragment) && stippled.is_none()) {
            if current.is_substituted {
                choice.changed = current.load(current.own().cloned(), false);
            }
            return Ok(choice);
        }
        if stippled.is_some() && internal_image.is_none() {
            textures.set_overlay(Some(self.stipple.of(&self.state.polygon_stipple, recorder)?));
            choice.changed = Dirty::TEXTURES;
        }
        let (fixed, matrices, target) = (&self.state, &self.matrices, framebuffers.target());
        let (inputs, device) = (KeyInputs { fixed, matrices, pipeline, textures, target }, recorder.device());
        let switches = inputs.switches(internal_image.or(stippled.map(InternalImage::Stipple)));
        let (own, internal_unit) = (current.own().filter(|_| !stages.is_empty()), textures.unit_count());
        if own.is_some() || pipeline.enabled.intersects(ASSEMBLY_ENABLES) {
            let running = &self.assembly.running(pipeline.enabled, self.programs.open_to_assembly(stages))?;
            let linking = Linking { device, internal_unit, running };
            if own.is_some() || running.each().next().is_some() {
                let key = self.programs.key_beside(inputs, &switches, own.map(|own| (&**own, stages)), running);
                self.programs.vertex = VertexStage::of(&key);
                let executable = match own {
                    Some(own) => substitute(own, key, linking)?,
                    None => self.programs.assembled(key, linking)?,
                };
                if own.is_some() || !current.executable.as_ref().is_some_and(|loaded| Arc::ptr_eq(loaded, &executable))
                {
                    choice.changed |= current.load(Some(executable), true);
                }
                let changed = choice.changed | self.load_parameters(running, pipeline, bindings);
                return Ok(ExecutableChoice { changed, depends_on: Dirty::empty(), is_per_draw: true });
            }
        }
        let programs = &mut self.programs;
        let known = programs.recent.iter().position(|(known, ..)| *known == switches);
        let index = known.map_or_else(
            || {
                programs.add_recent(
                    inputs,
                    switches,
                    Linking { device, internal_unit, running: &Running([None, None]) },
                )
            },
            Ok,
        )?;
        let (_, vertex, executable) = &programs.recent[index];
        programs.vertex = *vertex;
        if !current.executable.as_ref().is_some_and(|loaded| Arc::ptr_eq(loaded, executable)) {
            choice.changed |= current.load(Some(executable.clone()), true);
        }
        choice.depends_on |= Dirty::TEXTURES | Dirty::SAMPLING;
        Ok(choice)
    }

    /// The fixed-function state that shaders must implement.
    fn variant(&self, pipeline: &PipelineState) -> FixedFunctionVariant {
        let (fixed, vertex, enabled) = (&self.state, self.programs.vertex, pipeline.enabled);
        let replaced = (0..).zip(&fixed.units).map(|(index, unit)| u8::from(unit.replaces_coordinates) << index);
        FixedFunctionVariant {
            alpha_test: match fixed.alpha_test.0 {
                _ if !enabled.contains(Enables::ALPHA_TEST) => AlphaTest::Always,
                Compare::Never => AlphaTest::Never,
                Compare::Less => AlphaTest::Less,
                Compare::Equal => AlphaTest::Equal,
                Compare::LessOrEqual => AlphaTest::LessOrEqual,
                Compare::Greater => AlphaTest::Greater,
                Compare::NotEqual => AlphaTest::NotEqual,
                Compare::GreaterOrEqual => AlphaTest::GreaterOrEqual,
                Compare::Always => AlphaTest::Always,
            },
            replaced_coordinates: if enabled.contains(Enables::POINT_SPRITE) { replaced.sum() } else { 0 },
            writes_point_size: vertex != VertexStage::Programmed,
            flat_colors: fixed.lighting.shade_model == ShadeModel::Flat,
            two_sided_colors: match vertex {
                VertexStage::FixedFunction { lights_two_sides } => lights_two_sides,
                VertexStage::Programmed => enabled.contains(Enables::VERTEX_PROGRAM_TWO_SIDE),
            },
        }
    }
}
