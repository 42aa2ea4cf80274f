//! Ten scenes whose frames make the calls of Minecraft's versions and mods, and the loop that times them.
//!
//! A scene draws offscreen, with two frames in flight. Except in `pack` its geometry is tiny, so that the time is the
//! implementation's and not the GPU's. The last frame depends only on the [`Settings`], never on the clock.

mod entities;
mod fixed_function;
mod material;
mod mesh;
mod pack;
mod programs;
mod regions;
mod terrain;
mod world;

use std::collections::VecDeque;
use std::time::Instant;

use glam::Mat4;
use serde::{Deserialize, Serialize};

use crate::clock::{Stopwatch, milliseconds, peak_memory, percentile};
use crate::egl::Profile;
use crate::gl::Planes;
use crate::{Error, Figures, Library, Measurement, Picture, Progress, Result, Settings};
pub use pack::COVER_VIEWPORT;
use world::{Grid, SCREEN, World};

const IN_FLIGHT: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Scene {
    Chunks,
    Blocks,
    Regions,
    Entities,
    Legacy,
    Shaders,
    Mobs,
    Flight,
    States,
    Pack,
}

/// What differs from one frame to the next.
struct Frame {
    number: u32,
    view: Mat4,
}

impl Frame {
    /// Which of `IN_FLIGHT + 1` copies of some data this frame may write, because no frame in flight reads it.
    fn slot(&self) -> usize {
        self.number as usize % (IN_FLIGHT + 1)
    }
}

/// A scene that has made its objects.
trait Draw {
    /// The grid that the camera takes in.
    fn grid(&self, world: &World) -> Grid {
        world.grid
    }

    fn draw(&self, world: &World, frame: &Frame) -> Result<()>;
}

impl Scene {
    pub const ALL: [Self; 10] = {
        use Scene::*;
        [Chunks, Blocks, Regions, Entities, Legacy, Shaders, Mobs, Flight, States, Pack]
    };

    pub fn name(self) -> &'static str {
        ["chunks", "blocks", "regions", "entities", "legacy", "shaders", "mobs", "flight", "states", "pack"]
            [self as usize]
    }

    /// The numbers of frames that warm up, and that are timed.
    fn frames(self, settings: Settings) -> (u32, u32) {
        let wanted = settings.frames.get();
        match self {
            Self::Shaders => (1, wanted.min(5)),
            Self::Pack => (2, wanted.min(10)),
            // A longer warm-up would use up the states that are new.
            Self::States => (1, wanted),
            _ => (10, wanted),
        }
    }

    fn set_up(self, world: &World) -> Result<Box<dyn Draw>> {
        Ok(match self {
            Self::Chunks => Box::new(terrain::Chunks::new(world, material::LAYERS)?),
            Self::Blocks => Box::new(terrain::Blocks::new(world)?),
            Self::Regions => Box::new(regions::Regions::new(world)?),
            Self::Entities => Box::new(entities::Entities::new(world)?),
            Self::Legacy => Box::new(fixed_function::Legacy::new(world)?),
            Self::Shaders => Box::new(programs::Shaders::new(world)),
            Self::Mobs => Box::new(fixed_function::Mobs::new(world)?),
            Self::Flight => Box::new(terrain::Flight::new(world)?),
            Self::States => Box::new(programs::States::new(world)?),
            Self::Pack => Box::new(pack::Pack::new(world)?),
        })
    }
}

/// Draws a scene, and returns its last frame and these figures, each with the scene's name and a dot in front:
/// `frame_ms`, `p99_ms`, `caller_ms`, `cpu_ms` and `rss_mb`.
pub fn measure_scene(
    library: &Library,
    scene: Scene,
    settings: Settings,
    progress: &mut Progress,
) -> Result<(Measurement, Picture)> {
    let profile = if matches!(scene, Scene::Legacy | Scene::Mobs) { Profile::Compatibility } else { Profile::Core };
    let context = library.context(profile, None)?;
    let (gl, world) = (&context.gl, World::new(&context, settings.sections.get()));
    let drawn = scene.set_up(&world)?;
    let (grid, (warm_up, frames)) = (drawn.grid(&world), scene.frames(settings));
    let total = warm_up.saturating_add(frames);

    let mut fences = VecDeque::with_capacity(IN_FLIGHT);
    let mut draw_frame = |number| {
        progress.report(number, total)?;
        let start = Instant::now();
        if fences.len() == IN_FLIGHT {
            fences.pop_front().map_or(Ok(()), |oldest| gl.retire(oldest))?;
        }
        world.animate_textures(number);
        gl.clear(Planes::Both);
        drawn.draw(&world, &Frame { number, view: grid.view(number) })?;
        fences.push_back(gl.fence());
        gl.flush();
        Ok(milliseconds(start.elapsed()))
    };
    (0..warm_up).try_for_each(|number| draw_frame(number).map(drop))?;
    gl.finish();
    let stopwatch = Stopwatch::start();
    let mut times: Vec<_> = (warm_up..total).map(draw_frame).collect::<Result<_>>()?;
    gl.finish();
    let elapsed = stopwatch.elapsed();

    let means = [("frame_ms", elapsed.wall), ("caller_ms", elapsed.caller), ("cpu_ms", elapsed.cpu)];
    let figures: Figures = (means.map(|(name, time)| (name, milliseconds(time) / f64::from(frames))).into_iter())
        .chain([("p99_ms", percentile(&mut times, 0.99))])
        .chain(peak_memory().map(|peak| ("rss_mb", peak)))
        .map(|(name, figure)| (format!("{}.{name}", scene.name()), figure))
        .collect();
    let picture = Picture::from_framebuffer(&gl.read_framebuffer(SCREEN));
    let measurement = context.conclude(figures)?;
    if picture.is_blank() {
        return Err(Error::Failed("the last frame is blank".into()));
    }
    Ok((measurement, picture))
}
