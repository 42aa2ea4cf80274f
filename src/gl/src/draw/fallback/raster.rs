//! Rasterising a draw that needs a host: for outlines, wide lines, flat values, depth clamping or its colours.

use tuff_glsl::{Variant, VertexRole};
use tuff_wire::{
    Attachment, Cull, Features, Instances, PolygonMode, RasterFlags, Target,
    record::{DrawInTurn, SetBlend, SetDepthStencil, SetDynamicValues, SetTarget, ShowColors},
};

use super::{
    Call, Detours, Elements, Emulation,
    hosts::{Outline, amplification},
    job::Job,
    pass::{Drawn, Fetched},
};
use crate::{
    Context, Error, Result,
    draw::{Mode, Shape, differs},
    state::{Enables, Faces},
};

/// The part of a draw that one pass rasterises.
#[derive(Clone, Copy, Default)]
struct Share {
    /// Only the primitives that show this face, with its stencil state.
    face: Option<usize>,
    layer: Option<u32>,
}

impl Context {
    /// Whether each primitive must be drawn alone, to read what the one before it drew.
    /// GL leaves overlaps within a draw undefined for advanced equations, so theirs need not.
    pub(super) fn takes_turns(&self, mode: Mode, emulation: &Emulation) -> bool {
        self.reads_by_barrier(emulation) && self.pipeline.advanced_equation(0).is_none() && mode != Mode::Patches
    }

    fn reads_by_barrier(&self, emulation: &Emulation) -> bool {
        emulation.hosting.read != 0 && !self.recorder.capabilities().has(Features::ORDERED_READS)
    }

    pub(super) fn rasterise_hosted(&mut self, call: Call, detours: Detours) -> Result {
        let (mut job, mut emulation) = (Job::default(), Emulation::default());
        let blend = detours.contains(Detours::COLORS).then(|| self.share_colors(&mut job, &mut emulation));
        let (state, outline) = (&self.pipeline, self.outline(call.mode));
        let fetches = detours.contains(Detours::RESHAPE) || self.takes_turns(call.mode, &emulation);
        emulation.hosting.clamps_depth = detours.contains(Detours::CLAMP);
        if fetches {
            let role = if outline.shape() == Shape::Points { VertexRole::DrawsPoints } else { VertexRole::Draws };
            (emulation.hosting.vertex, emulation.outline) = (Some(role), outline);
            emulation.is_indirect = call.is_indirect();
        }
        let is_outlined = fetches && outline.polygon_mode != PolygonMode::Fill;
        // An outline's offset is the vertex host's work, and else a clamped depth's is the fragment host's.
        if outline.sides == 3 && state.offsets_polygons() && (is_outlined || emulation.hosting.clamps_depth) {
            job.offset = state.polygon_offset;
        }
        if is_outlined && state.enabled.contains(Enables::CULL_FACE) {
            job.culled = state.cull.indices().map(|face| 1 << face).sum();
        }

        let has_two_stencils = state.enabled.contains(Enables::STENCIL_TEST) && state.stencil[0] != state.stencil[1];
        let faces = match has_two_stencils && fetches && outline.shape() != Shape::Triangles {
            true => if is_outlined { Faces::Both } else { Faces::Front }.indices().map(Some).collect(),
            false => vec![None],
        };
        // A vertex shader cannot choose a layer, so each is drawn on its own.
        let layers = self.draws.target.target.size[2];
        let is_layered = fetches && layers > 1 && self.drawing()?.reflection().usage.writes_layer;
        for layer in 0..if is_layered { layers } else { 1 } {
            for &face in &faces {
                let share = Share { face, layer: is_layered.then_some(layer) };
                let send = |context: &mut Self, fetched| {
                    if let Some(blend) = blend.filter(|&blend| differs(&mut context.draws.blend, blend)) {
                        context.recorder.stream.write(SetBlend { blend });
                    }
                    context.send_share(call, fetched, share, job.clone(), emulation)
                };
                let drawn = match fetches {
                    true => self.host_pass(call, |context, fetched| {
                        send(context, Some(fetched))?;
                        context.hosted_vertices(call, fetched, outline)
                    }),
                    false => self.device_pass(call, self.reordering(call.mode), send),
                };
                if let Some(drawn) = drawn? {
                    self.draw_share(drawn, call.instances, share, &emulation);
                }
            }
        }
        Ok(())
    }

    fn send_share(
        &mut self,
        call: Call,
        fetched: Option<Fetched>,
        share: Share,
        mut job: Job,
        mut emulation: Emulation,
    ) -> Result {
        self.suspend_capture();
        let outline = emulation.outline;
        match (fetched, emulation.hosting.vertex) {
            (Some(fetched), Some(role)) => {
                emulation.sources = self.send_sources(&mut job, call, fetched, self.room_for_host(role)?)?;
                self.override_topology(if outline.is_wide { Shape::Triangles } else { outline.shape() }.topology());
            }
            (Some(fetched), None) => self.feed(call, fetched, &mut job, &mut emulation)?,
            (None, _) => {}
        }
        self.override_raster(|raster| {
            raster.flags -= job.alpha_operations;
            if emulation.hosting.takes_vertices() {
                raster.polygon_mode = PolygonMode::Fill;
                if outline.shape() != Shape::Triangles {
                    (raster.cull, raster.flags) = (Cull::None, raster.flags - RasterFlags::DEPTH_BIAS);
                }
            }
        });
        if let Some(face) = share.face {
            job.culled |= 2 >> face;
            self.override_stencil(face);
        }
        job.layer = share.layer;
        let (variant, capabilities) = (self.draws.slots.variant, self.recorder.capabilities());
        let clamps_samples = emulation.hosting.clamps_depth && self.draws.target.target.samples > 1;
        let clip_each_sample =
            variant.clip_each_sample || (clamps_samples && capabilities.has(Features::SAMPLE_SHADING));
        self.send_job(
            &job,
            &Variant {
                feedback: false,
                clip_each_sample,
                dual_source: variant.dual_source && emulation.hosting.combined == 0,
                ..variant
            },
            &emulation,
        )
    }

    /// Gives both faces the state of one, since the rasteriser no longer sees the primitive's own.
    fn override_stencil(&mut self, face: usize) {
        let mut depth_stencil = self.pipeline.pack_depth_stencil(&self.draws.target);
        let mut values = self.pipeline.pack_values(&self.recorder.capabilities().limits, &self.draws.target);
        depth_stencil.stencil = depth_stencil.stencil.map(|faces| [faces[face]; 2]);
        values.stencil = [values.stencil[face]; 2];
        (self.draws.depth_stencil, self.draws.values) = (Some(depth_stencil), Some(values));
        self.recorder.stream.write(SetDepthStencil { depth_stencil });
        self.recorder.stream.write(SetDynamicValues { values });
    }

    /// What a vertex host is to be run for.
    fn hosted_vertices(&mut self, call: Call, fetched: Fetched, outline: Outline) -> Result<Drawn> {
        let [invocations, most_primitives] = amplification(self.drawing()?.reflection(), outline.sides);
        let (factors, inputs) =
            ([invocations, most_primitives, outline.parts(), outline.step()], self.inputs(call.mode)?);
        let vertices =
            |primitives| factors.into_iter().try_fold(primitives, u32::checked_mul).ok_or(Error::OutOfMemory);
        match call.elements {
            Elements::Indirect(command) => {
                self.count_hosted(command, fetched, [vertices(1)?, inputs]).map(Drawn::Indirect)
            }
            _ => vertices(fetched.run.count / inputs).map(Drawn::Vertices),
        }
    }

    fn draw_share(&mut self, drawn: Drawn, instances: Instances, share: Share, emulation: &Emulation) {
        let (reads, needs_barrier) = (emulation.hosting.read != 0, self.reads_by_barrier(emulation));
        let whole = self.draws.target.target;
        let mut target = Target { reads, ..whole };
        if let Some(layer) = share.layer {
            let one = |it: Option<Attachment>| {
                it.map(|it| Attachment { first_layer: it.first_layer + layer as u16, layers: 1, ..it })
            };
            (target.colors, target.depth_stencil, target.size[2]) =
                (whole.colors.map(one), one(whole.depth_stencil), 1);
        }
        let retargets = reads || share.layer.is_some();
        if retargets {
            self.recorder.stream.write(SetTarget { target });
        }
        match drawn {
            Drawn::Vertices(count) if needs_barrier && count > 0 => {
                let (step, instances) = (emulation.outline.step(), Instances { first: 0, ..instances });
                self.recorder.stream.write(DrawInTurn { count, step, instances });
            }
            _ => {
                if needs_barrier {
                    self.recorder.stream.write(ShowColors {});
                }
                self.write_drawn(drawn, instances);
            }
        }
        if retargets {
            self.recorder.stream.write(SetTarget { target: whole });
        }
    }
}
