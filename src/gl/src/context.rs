//! A GL context: the state of each concept, side by side, and its place in a share group.
//!
//! One thread uses a context at a time, and it may move between threads. The commands are in the concepts' modules.

use std::sync::{
    Arc,
    atomic::{AtomicU64, Ordering},
};

use crate::{
    Api, Device,
    buffer::{Buffer, BufferBindings},
    compat::{Compatibility, DisplayLists, Intercepts},
    debug::Debug,
    draw::{Dirty, DrawState},
    error::Errors,
    feedback::Feedbacks,
    framebuffer::Framebuffers,
    names::SharedNames,
    program::{CurrentProgram, GlslObject, Programs},
    query::Queries,
    recorder::Recorder,
    state::PipelineState,
    sync::Fence,
    texture::{PixelStores, SamplerObject, Texture, TextureUnits},
    vertex::VertexArrays,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ContextOptions {
    pub api: Api,
    pub debug: bool,
    pub forward_compatible: bool,
    /// An access past the end of a buffer reaches no other object.
    pub robust: bool,
    /// The program asks for the reset status, to learn that the device is lost.
    pub notifies_reset: bool,
    /// Calls are still checked, but only a want of memory and a loss are reported.
    pub no_error: bool,
    /// Without it the program expects no flush. It gets one anyway, since other contexts rely on that.
    pub flushes_on_release: bool,
}

impl ContextOptions {
    pub const fn new(api: Api) -> Self {
        Self {
            api,
            debug: false,
            forward_compatible: false,
            robust: false,
            notifies_reset: false,
            no_error: false,
            flushes_on_release: true,
        }
    }
}

/// The objects that contexts share. Clones name the same objects.
#[derive(Clone, Default)]
pub struct ShareGroup {
    members: Members,
    pub(crate) buffers: SharedNames<Buffer>,
    pub(crate) textures: SharedNames<Texture>,
    pub(crate) renderbuffers: SharedNames<Texture>,
    pub(crate) samplers: SharedNames<SamplerObject>,
    pub(crate) glsl: SharedNames<GlslObject>,
    pub(crate) fences: SharedNames<Fence>,
    pub(crate) lists: DisplayLists,
}

/// Who is in a share group: how many are now, and how many have ever joined. So it never has the same value twice.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Membership(u64);

impl Membership {
    #[inline]
    pub fn is_shared(self) -> bool {
        self.0 as u32 > 1
    }
}

#[derive(Clone, Default)]
pub(crate) struct Members(Arc<AtomicU64>);

impl Members {
    pub fn join(&self) {
        self.0.fetch_add(1 << u32::BITS | 1, Ordering::Relaxed);
    }

    pub fn leave(&self) {
        self.0.fetch_sub(1, Ordering::Relaxed);
    }

    #[inline]
    pub fn now(&self) -> Membership {
        Membership(self.0.load(Ordering::Relaxed))
    }
}

pub struct Context {
    pub(crate) dirty: Dirty,
    pub(crate) intercepts: Intercepts,
    pub(crate) options: ContextOptions,
    pub(crate) errors: Errors,
    pub(crate) debug: Debug,
    pub(crate) shared: ShareGroup,
    pub(crate) seen_membership: Membership,
    pub(crate) buffers: BufferBindings,
    pub(crate) textures: TextureUnits,
    pub(crate) pixel_stores: PixelStores,
    pub(crate) vertices: VertexArrays,
    pub(crate) framebuffers: Framebuffers,
    pub(crate) program: CurrentProgram,
    pub(crate) programs: Programs,
    pub(crate) pipeline: PipelineState,
    pub(crate) queries: Queries,
    pub(crate) feedbacks: Feedbacks,
    pub(crate) draws: DrawState,
    pub(crate) compat: Box<Compatibility>,
    /// Last, so that it records the destruction of what the other fields let go of.
    pub(crate) recorder: Recorder,
}

impl Context {
    /// With no `share_group`, the context starts one of its own.
    pub fn new(device: Arc<Device>, options: ContextOptions, share_group: Option<ShareGroup>) -> Self {
        let shared = share_group.unwrap_or_default();
        Self {
            dirty: Dirty::all(),
            intercepts: Intercepts::empty(),
            options,
            errors: Errors::default(),
            debug: Debug::new(options.debug),
            buffers: BufferBindings::new(&device.limits),
            textures: TextureUnits::new(&device.limits),
            pixel_stores: PixelStores::default(),
            vertices: VertexArrays::default(),
            framebuffers: Framebuffers::default(),
            program: CurrentProgram::default(),
            programs: Programs::default(),
            seen_membership: Membership::default(),
            pipeline: PipelineState::new(options.api),
            queries: Queries::default(),
            feedbacks: Feedbacks::default(),
            draws: DrawState::new(&device),
            compat: Box::default(),
            recorder: Recorder::new(device, shared.members.clone(), options.robust),
            shared,
        }
    }

    pub fn device(&self) -> &Arc<Device> {
        self.recorder.device()
    }

    pub fn share_group(&self) -> ShareGroup {
        self.shared.clone()
    }

    #[inline]
    pub fn api(&self) -> Api {
        self.options.api
    }

    #[inline]
    pub(crate) fn is_es(&self) -> bool {
        self.api() == Api::Es
    }

    #[inline]
    pub(crate) fn is_compatibility(&self) -> bool {
        self.api() == Api::Compatibility
    }

    /// Whether binding a name that was never generated creates it.
    #[inline]
    pub(crate) fn invents_names(&self) -> bool {
        self.api() != Api::Core
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        self.forget_shortcuts();
        self.release_programs();
    }
}
