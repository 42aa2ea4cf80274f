//! Linking a program: starting the link on a worker, and taking in its result when something first asks for it.
//!
//! The caller holds the program's lock.

use std::sync::Arc;

use tuff_glsl::{LinkOptions, Stage, Variant};
use tuff_wire::Features;

use super::{Executable, ProgramState, can_capture_tessellated, variant::likely_variants};
use crate::{
    Api, Device,
    device::toolchain::{Compilation, Linked, Linking, NOT_COMPILED},
    stream::Recorder,
};

/// A program's `own` options, with the device's limits.
pub(super) fn link_options(device: &Device, own: &LinkOptions) -> LinkOptions {
    LinkOptions { limits: device.limits.clone(), loop_limit: device.channel().settings.loop_limit, ..own.clone() }
}

/// Starts a link of Tuff's own on one of the compiler's workers. A draw is waiting, so nothing is emitted ahead.
pub fn start_linking(device: &Device, shaders: Vec<Arc<Compilation>>, own: &LinkOptions) -> Arc<Linking> {
    device.toolchain.start_linking(shaders, link_options(device, own), Vec::new())
}

impl ProgramState {
    /// The compilations of the attached shaders, or the log of a link that fails before it starts.
    fn linkable_shaders(&self, device: &Device, api: Api) -> Result<Vec<Arc<Compilation>>, &'static str> {
        let compiled = self.shaders.iter().map(|shader| shader.shader().ok()?.compilation.clone());
        let shaders: Vec<_> = compiled.collect::<Option<_>>().ok_or(NOT_COMPILED)?;
        let has = |stage| shaders.iter().any(|shader| shader.source.stage == stage);
        if shaders.is_empty() && api != Api::Compatibility {
            return Err("error: the program has no shaders\n");
        }
        if shaders.windows(2).any(|pair| pair[0].source.is_translated != pair[1].source.is_translated) {
            return Err("error: a program cannot have shaders in both GLSL and SPIR-V\n");
        }
        let must_be_whole = api == Api::Es && !self.options.separable;
        if must_be_whole && !has(Stage::Compute) && !(has(Stage::Vertex) && has(Stage::Fragment)) {
            return Err("error: a program needs both a vertex and a fragment shader\n");
        }
        if must_be_whole && has(Stage::TessControl) != has(Stage::TessEvaluation) {
            return Err("error: a program needs both tessellation shaders, or neither\n");
        }
        let has_feedback = !self.options.feedback_varyings.is_empty();
        if has(Stage::TessEvaluation) && has_feedback && !can_capture_tessellated(device.capabilities()) {
            return Err("error: this device cannot capture what is tessellated\n");
        }
        Ok(shaders)
    }

    /// Starts a link, and does not wait for it.
    pub fn link(&mut self, device: &Device, api: Api) {
        self.linked_binary_hint = self.binary_hint;
        match self.linkable_shaders(device, api) {
            Ok(shaders) => {
                let has = |stage| shaders.iter().any(|shader| shader.source.stage == stage);
                // A program that lacks a stage is linked again, with the one that it is drawn with.
                let likely = match (has(Stage::Vertex) && has(Stage::Fragment), has(Stage::Compute)) {
                    _ if !device.capabilities().has(Features::EARLY_VARIANTS) => Vec::new(),
                    (true, _) => likely_variants(device, api),
                    (_, true) => vec![Variant::default()],
                    _ => Vec::new(),
                };
                self.linking =
                    Some(device.toolchain.start_linking(shaders, link_options(device, &self.options), likely));
            }
            Err(log) => self.set_link_result(Err(log.into())),
        }
    }

    /// Waits for the link that is under way, if there is one.
    #[cold]
    pub fn finish_linking(&mut self) {
        if let Some(linking) = self.linking.take() {
            self.set_link_result(linking.outcome().clone());
        }
    }

    /// A failure is given as its log.
    pub(super) fn set_link_result(&mut self, result: Result<Arc<Linked>, String>) {
        (self.executable, self.log) = match result {
            Ok(linked) => (Some(Arc::new(Executable::new(linked.clone(), self.label.clone()))), linked.log().into()),
            Err(log) => (None, log),
        };
        (self.is_validated, self.binary, self.needs_warm_up) = (false, None, true);
    }

    /// Gives the server the variants that earlier runs drew with, so that it compiles their pipelines before they are
    /// needed. It does so once for each link, as soon as that has finished.
    pub fn warm_up(&mut self, recorder: &mut Recorder) {
        if self.linking.is_none()
            && std::mem::take(&mut self.needs_warm_up)
            && let Some(executable) = &self.executable
        {
            for variant in executable.linked.known_variants() {
                // This cannot fail, since only variants that fit the device were ever stored.
                _ = executable.variant(recorder, &variant, None, Default::default);
            }
        }
    }
}
