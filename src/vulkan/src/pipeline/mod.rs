//! Pipelines, keyed on packed state and compiled on worker threads.
//!
//! The server asks for a pipeline when a draw arrives and needs it only when the pass closes. Whoever
//! reaches one first compiles it, the server included, so a draw is never skipped and never queues.

mod graphics;

use std::num::NonZero;
use std::sync::{Arc, OnceLock};
use std::thread::{self, JoinHandle};

use ash::vk;
use crossbeam_channel::{Receiver, Sender};
use tuff_wire::{Assembly, Blend, Counter, DepthStencil, Raster, VertexAttribute};

use crate::device::{Device, Owned};
use crate::error::Result;
use crate::intern::{Id, Interner};
use crate::pass::{RenderPass, Shape};
use crate::program::Shaders;
use graphics::Graphics;

const MOST_WORKERS: usize = 8;

/// Everything beside the program that a graphics pipeline depends on.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Key {
    pub vertices: Id<Vec<VertexAttribute>>,
    pub raster: Id<Raster>,
    pub depth_stencil: Id<DepthStencil>,
    pub blend: Id<Blend>,
    pub shape: Id<Shape>,
    pub assembly: Assembly,
}

/// The values behind the ids of a [`Key`].
#[derive(Default)]
pub struct States {
    pub vertices: Interner<Vec<VertexAttribute>>,
    pub raster: Interner<Raster>,
    pub depth_stencil: Interner<DepthStencil>,
    pub blend: Interner<Blend>,
}

impl States {
    pub fn spell_out(&self, key: Key, shape: Shape, pass: RenderPass) -> Graphics {
        Graphics {
            vertices: self.vertices[key.vertices].clone(),
            assembly: key.assembly,
            raster: self.raster[key.raster],
            depth_stencil: self.depth_stencil[key.depth_stencil],
            blend: self.blend[key.blend],
            shape,
            pass,
        }
    }
}

struct Shared {
    cache: Owned<vk::PipelineCache>,
    device: Arc<Device>,
}

pub struct Pipeline {
    compiled: OnceLock<Result<Owned<vk::Pipeline>>>,
    shaders: Arc<Shaders>,
    /// `None` for compute.
    graphics: Option<Graphics>,
    shared: Arc<Shared>,
}

impl Pipeline {
    #[inline]
    pub fn ready(&self) -> Option<vk::Pipeline> {
        self.compiled.get()?.as_deref().ok().copied()
    }

    /// Compiles it, or waits for the thread that is doing so.
    pub fn finish(&self) -> Result<vk::Pipeline> {
        self.compiled.get_or_init(|| self.compile()).as_deref().copied().map_err(Clone::clone)
    }

    fn compile(&self) -> Result<Owned<vk::Pipeline>> {
        let Shared { cache, device } = &*self.shared;
        let stage = |(stage, module): &(_, Owned<vk::ShaderModule>)| {
            vk::PipelineShaderStageCreateInfo::default().stage(*stage).module(**module).name(c"main")
        };
        let stages: Vec<_> = self.shaders.modules.iter().map(stage).collect();
        let layout = *self.shaders.layout.raw;
        let made = match &self.graphics {
            Some(graphics) => graphics.create(device, **cache, &stages, layout),
            None => {
                let info = vk::ComputePipelineCreateInfo::default().stage(stages[0]).layout(layout);
                // SAFETY: the module and the layout are alive, and the cache locks itself.
                unsafe { device.create_compute_pipelines(**cache, &[info], None) }
            }
        };
        match made {
            Ok(pipelines) => Ok(device.own(pipelines[0])),
            Err((_, error)) => {
                tracing::error!("the driver could not make a pipeline ({error:?}), so its draws are left out");
                Err(error.into())
            }
        }
    }
}

pub struct Compiler {
    shared: Arc<Shared>,
    jobs: Option<Sender<Arc<Pipeline>>>,
    queue: Receiver<Arc<Pipeline>>,
    workers: Vec<JoinHandle<()>>,
    most_workers: usize,
}

impl Compiler {
    pub fn new(device: &Arc<Device>) -> Result<Self> {
        // SAFETY: an empty cache has no preconditions.
        let cache = device.own(unsafe { device.create_pipeline_cache(&Default::default(), None)? });
        let (jobs, queue) = crossbeam_channel::unbounded();
        let cores = thread::available_parallelism().map_or(1, NonZero::get);
        let shared = Arc::new(Shared { cache, device: device.clone() });
        Ok(Self { shared, jobs: Some(jobs), queue, workers: Vec::new(), most_workers: (cores - 1).min(MOST_WORKERS) })
    }

    pub fn start(&mut self, shaders: Arc<Shaders>, graphics: Option<Graphics>) -> Arc<Pipeline> {
        self.shared.device.counters.add(Counter::PipelinesCreated, 1);
        let pipeline = Arc::new(Pipeline { compiled: OnceLock::new(), shaders, graphics, shared: self.shared.clone() });
        if self.workers.len() < self.most_workers {
            let queue = self.queue.clone();
            // Drivers' compilers recurse deeply on large shaders.
            let builder = thread::Builder::new().name("tuff-pipeline".into()).stack_size(crate::STACK_BYTES);
            // With no worker to be had, the server compiles when the pass closes.
            self.workers.extend(builder.spawn(move || queue.iter().for_each(|pipeline| _ = pipeline.finish())));
        }
        if let Some(jobs) = self.jobs.as_ref().filter(|_| !self.workers.is_empty()) {
            let _ = jobs.send(pipeline.clone());
        }
        pipeline
    }
}

impl Drop for Compiler {
    fn drop(&mut self) {
        self.jobs = None;
        self.queue.try_iter().for_each(drop);
        self.workers.drain(..).for_each(|worker| _ = worker.join());
    }
}
