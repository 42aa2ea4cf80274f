//! Chooses the pipeline that a draw binds, and replaces linked pipelines with optimised ones.
//!
//! Server thread only. A draw costs one lookup. The first draw with a key also reduces its state, takes out what is
//! dynamic, and finds or starts the pipeline for the rest.
//!
//! With pipeline libraries, a program's first pipeline for a target is still compiled whole. Later ones that differ only
//! in vertex input or blending are *linked* from a library of its shaders, which is quick, until a whole one takes over.
//! Vulkan lets the two round differently, in everything but invariant outputs. So which of them draws follows from the
//! records alone, and never from what the workers or the disk cache have ready.

use std::collections::VecDeque;
use std::sync::Arc;

use ash::vk;
use rustc_hash::FxHashMap;
use tuff_wire::{Counter, ProgramHandle};

use super::Pipelines;
use super::compiler::{Pipeline, Recipe};
use super::dynamic::ExtendedState;
use super::graphics::{GraphicsState, Library};
use super::key::PipelineKey;
use super::targets::Targets;
use crate::device::{Error, Feature, Result, Skip};
use crate::queue::Garbage;

/// The frames that a linked pipeline draws. It is long enough that the whole one is all but sure to be ready.
const LINKED_FRAMES: u64 = 256;

/// What a draw binds and sets.
pub struct Selection {
    pub pipeline: Arc<Pipeline>,
    pub extended: Option<ExtendedState>,
}

/// One program's pipelines.
#[derive(Default)]
pub struct ProgramPipelines {
    /// By the key as a draw gives it. This only caches the other tables, so it may be emptied at any time.
    selections: FxHashMap<PipelineKey, Selection>,
    /// The rest are keyed on reduced state, less what is dynamic. These are the pipelines that draws have bound.
    drawn: FxHashMap<PipelineKey, Arc<Pipeline>>,
    /// Whole pipelines that were started ahead of their first draw, or to replace a linked one.
    pub ahead: FxHashMap<PipelineKey, Arc<Pipeline>>,
    /// The libraries of the shaders, by the state that they hold.
    libraries: FxHashMap<PipelineKey, Arc<Pipeline>>,
}

impl ProgramPipelines {
    /// Returns what a draw with `key` binds and sets, if [`Pipelines::select`] has decided that.
    #[inline]
    pub fn selected(&self, key: PipelineKey) -> Option<&Selection> {
        self.selections.get(&key)
    }

    /// Drops the failed pipelines whose error satisfies `may_pass`, so that they are compiled again when next needed.
    pub fn forget_failures(&mut self, may_pass: fn(&Error) -> bool) {
        let is_kept = |pipeline: &Pipeline| !pipeline.failure().is_some_and(may_pass);
        self.selections.retain(|_, selection| is_kept(&selection.pipeline));
        self.drawn.retain(|_, pipeline| is_kept(pipeline));
        self.ahead.retain(|_, pipeline| is_kept(pipeline));
    }
}

/// The work that waits for the end of a frame. A program that shows no frames has none of it done.
#[derive(Default)]
pub struct FrameWork {
    frames: u64,
    /// The programs that have gained a library or a linked pipeline during this frame.
    new_libraries: Vec<(ProgramHandle, PipelineKey)>,
    new_links: Vec<(ProgramHandle, PipelineKey)>,
    /// The linked pipelines, each after the number of the frame at whose end it is replaced.
    replacements: VecDeque<(u64, ProgramHandle, PipelineKey)>,
}

impl FrameWork {
    pub fn forget_program(&mut self, handle: ProgramHandle) {
        self.new_libraries.retain(|&(program, _)| program != handle);
        self.new_links.retain(|&(program, _)| program != handle);
    }
}

impl Pipelines {
    /// Selects for a key. A new pipeline starts compiling on a worker, and may not be ready yet.
    #[cold]
    pub fn select(&mut self, handle: ProgramHandle, key: PipelineKey, targets: &mut Targets) -> Result<&Selection> {
        let program = self.programs.get(handle).ok_or(Skip::NoProgram)?;
        let (mut graphics, mut extended, mut fixed_key) = (None, None, key);
        if !program.is_compute {
            let blending = vk::FormatFeatureFlags::COLOR_ATTACHMENT_BLEND;
            let can_blend = |format| self.device.formats.image(format).contains(blending);
            let mut state = self.states.expand(key, targets.shapes[key.shape]).reduced(program.traits, can_blend);
            extended = state.take_extended(self.device.features);
            fixed_key = self.states.key_of(&state, key.shape);
            graphics = Some(state);
        }
        let pipeline = match program.pipelines.drawn.get(&fixed_key) {
            Some(pipeline) => pipeline.clone(),
            None => self.first_pipeline(handle, fixed_key, graphics, targets)?,
        };
        let pipelines = &mut self.programs.get_mut(handle).ok_or(Skip::NoProgram)?.pipelines;
        pipelines.drawn.insert(fixed_key, pipeline.clone());
        Ok(pipelines.selections.entry(key).insert_entry(Selection { pipeline, extended }).into_mut())
    }

    /// Returns the pipeline for the first draw with `graphics`, whose key is `key`.
    fn first_pipeline(
        &mut self,
        handle: ProgramHandle,
        key: PipelineKey,
        graphics: Option<GraphicsState>,
        targets: &mut Targets,
    ) -> Result<Arc<Pipeline>> {
        let program = self.programs.get_mut(handle).ok_or(Skip::NoProgram)?;
        let (shaders, pipelines) = (&program.shaders, &mut program.pipelines);
        let Some(graphics) = graphics else {
            return Ok(pipelines.ahead.remove(&key).unwrap_or_else(|| self.compiler.start(shaders, Recipe::Compute)));
        };
        let pass = targets.compatible_pass(&self.device, key.shape)?.clone();
        if self.device.has(Feature::PipelineLibraries) && !graphics.discards() {
            let of_shaders = graphics.of_shader_library();
            let library_key = self.states.key_of(&of_shaders, key.shape);
            if let Some(library) = pipelines.libraries.get(&library_key) {
                let interface =
                    |part| self.compiler.prepare(shaders, Recipe::Library(part, graphics.clone(), pass.clone()));
                let libraries = [interface(Library::VertexInput), library.clone(), interface(Library::Output)];
                self.frame_work.new_links.push((handle, key));
                self.device.counters.add(Counter::PipelinesLinked, 1);
                return Ok(self.compiler.start(shaders, Recipe::Linked(libraries, graphics, pass)));
            }
            let library = self.compiler.prepare(shaders, Recipe::Library(Library::Shaders, of_shaders, pass.clone()));
            pipelines.libraries.insert(library_key, library);
            self.frame_work.new_libraries.push((handle, library_key));
        }
        Ok(pipelines.ahead.remove(&key).unwrap_or_else(|| self.compiler.start(shaders, Recipe::Whole(graphics, pass))))
    }

    /// Starts the compiles that no draw is waiting for, and replaces the linked pipelines whose time has come.
    pub fn end_frame(&mut self, garbage: &mut Garbage) {
        let work = &mut self.frame_work;
        work.frames += 1;
        for (handle, key) in work.new_libraries.drain(..) {
            let library = self.programs.get(handle).and_then(|program| program.pipelines.libraries.get(&key));
            library.into_iter().for_each(|library| self.compiler.start_in_background(library));
        }
        for (handle, key) in work.new_links.drain(..) {
            let Some(program) = self.programs.get_mut(handle) else { continue };
            let Some(whole) = program.pipelines.drawn.get(&key).and_then(|linked| linked.as_whole()) else { continue };
            program.pipelines.ahead.entry(key).or_insert_with(|| self.compiler.start(&program.shaders, whole));
            work.replacements.push_back((work.frames + LINKED_FRAMES, handle, key));
        }
        while let Some(&(_, handle, key)) = work.replacements.front().filter(|(due, ..)| *due == work.frames) {
            work.replacements.pop_front();
            let Some(pipelines) = self.programs.get_mut(handle).map(|program| &mut program.pipelines) else { continue };
            // If the whole pipeline cannot be made, the linked one goes on drawing.
            if let Some(whole) = pipelines.ahead.remove(&key).filter(|whole| whole.wait().is_ok()) {
                garbage.object(pipelines.drawn.insert(key, whole));
                pipelines.selections.clear();
            }
        }
    }
}
