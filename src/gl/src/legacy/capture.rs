//! Runs the application's vertex-processing shaders for selection, feedback mode and the raster position (OpenGL 4.6
//! compatibility, sections 14.7, 21.2 and 21.3).
//!
//! The shaders are linked again so that transform feedback records their built-in outputs, and are drawn with the
//! rasteriser off. The context's thread then waits for the GPU and reads those back. Without a geometry or tessellation
//! shader the vertices are drawn as points, so that the CPU can assemble whole quads and polygons from them.

use glam::Vec4;
use tuff_glsl::{Reflection, Stage, Stages, State};
use tuff_wire::Instances;

use super::{
    Drawing,
    fixed::Captured,
    geometry::{Batch, Values, vector},
    software::Transformed,
};
use crate::{
    Api, Result,
    draw::{DirectCalls, DrawCall, Vertices},
    objects::{
        buffer::{Buffer, RangeBinding},
        names::{Named, Shared},
        program::{Executable, can_capture_tessellated, load_pipeline},
        vertex::{COLOR, COORDINATES, SECONDARY_COLOR},
    },
    state::{Dirty, Enables, Mode, Shape},
};

/// The vertices for which there is room at first, when a geometry or tessellation shader makes an unknown number.
const FIRST_ROOM: usize = 1 << 14;

/// The stages before the rasteriser.
fn vertex_processing() -> Stages {
    Stage::ALL.into_iter().filter(|&stage| stage < Stage::Fragment).fold(Stages::NONE, Stages::with)
}

impl Drawing<'_> {
    /// The application's stages, with those of a bound program pipeline.
    pub fn own_stages(&mut self) -> Result<Stages> {
        let (current, programs) = (&mut self.bindings.program, &mut self.bindings.programs);
        if current.linked.is_none() {
            *self.dirty |= load_pipeline(current, programs, self.recorder.device(), Api::Compatibility)?;
        }
        Ok(current.own().map_or(Stages::NONE, |own| own.reflection().stages))
    }

    fn has_vertex_program(&self) -> bool {
        self.pipeline.enabled.contains(Enables::VERTEX_PROGRAM_ARB)
    }

    pub(super) fn has_vertex_shaders(&mut self) -> Result<bool> {
        Ok(self.own_stages()?.iter().any(|stage| stage < Stage::Fragment) || self.has_vertex_program())
    }

    /// What the vertex stage alone makes of one vertex.
    pub fn transform(&mut self, vertex: &Values) -> Result<Option<Transformed>> {
        if !self.own_stages()?.contains(Stage::Vertex) && !self.has_vertex_program() {
            return Ok(Some(self.vertex_stages().transform(vertex)));
        }
        let point = Batch::of_primitive(Mode::Points, 0, &[*vertex]);
        let draw = |this: &mut Self| this.draw_on_device(point.draws());
        Ok(self.capture(Stages::NONE.with(Stage::Vertex), Mode::Points, 1, draw)?.pop())
    }

    /// Reports the primitives that the shaders make of a draw. `runs` has the number of vertices between each two
    /// restarts, and `draw` makes the draw in the mode that it is given.
    pub(super) fn report_shaded(
        &mut self,
        mode: Mode,
        runs: &[usize],
        instances: u32,
        draw: impl Fn(&mut Self, Mode) -> Result,
    ) -> Result {
        self.check(mode)?;
        if let Some(shape) = self.bindings.program.own().and_then(|own| own.shape) {
            let vertices = self.capture(vertex_processing(), mode, FIRST_ROOM, |this| draw(this, mode))?;
            self.report_transformed([Mode::Points, Mode::Lines, Mode::Triangles][shape as usize], &vertices);
        } else if mode != Mode::Patches {
            let count = runs.iter().sum::<usize>().saturating_mul(instances as usize);
            let vertices = self.capture(vertex_processing(), Mode::Points, count, |this| draw(this, Mode::Points))?;
            let mut rest = &vertices[..];
            for &length in (0..instances).flat_map(|_| runs) {
                self.report_transformed(mode, rest.split_off(..length).unwrap_or_default());
            }
        }
        Ok(())
    }

    /// The vertices that leave the last of these `stages` in a draw of `mode`. `expected` is a guess at their number.
    fn capture(
        &mut self,
        stages: Stages,
        mode: Mode,
        expected: usize,
        draw: impl Fn(&mut Self) -> Result,
    ) -> Result<Vec<Transformed>> {
        if mode == Mode::Patches && !can_capture_tessellated(self.recorder.capabilities()) {
            return Err(self.recorder.device().refuse("Selection or feedback after tessellation, on this device,"));
        }
        // The application's transform feedback and queries must not see the draw.
        self.bindings.feedbacks.current_mut().suspend_on_device(&mut self.recorder.stream);
        let (feedbacks, queries) =
            (std::mem::take(&mut self.bindings.feedbacks), self.bindings.queries.set_aside(self.recorder));
        let state = self.pipeline.clone();
        self.pipeline.enabled |= Enables::RASTERIZER_DISCARD;
        self.pipeline.advanced_blend.fill(None);
        let programs = &mut self.legacy.fixed_function.programs;
        (programs.only_stages, programs.captures) = (Some(stages), true);
        *self.dirty = Dirty::all();

        let result = self.capture_with_room(mode, expected, draw);

        let programs = &mut self.legacy.fixed_function.programs;
        (programs.only_stages, programs.captures) = (None, false);
        (*self.pipeline, self.bindings.feedbacks, *self.dirty) = (state, feedbacks, Dirty::all());
        self.bindings.queries.restore(queries, self.recorder);
        result
    }

    /// Makes the draw again with a larger buffer for as long as it fills the last.
    fn capture_with_room(
        &mut self,
        mode: Mode,
        expected: usize,
        draw: impl Fn(&mut Self) -> Result,
    ) -> Result<Vec<Transformed>> {
        self.check(mode)?;
        let executable = self.bindings.program.drawing()?.clone();
        let Some((_, stride)) = executable.feedback_buffers().next() else { return Ok(Vec::new()) };
        let shape = executable.shape.unwrap_or(Shape::Points);
        let mut room = expected.saturating_add(shape.vertices() as usize);
        loop {
            let size = i32::try_from(room.saturating_mul(stride as usize))
                .map_err(|_| error!(OutOfMemory, "the draw makes too many vertices to read back"))?;
            let buffer = Named::new(0, Buffer::new(self.recorder));
            buffer.reserve(self.recorder, size as u32)?;
            self.bindings.feedbacks.current_mut().buffers[0] =
                RangeBinding { buffer: Some(buffer.clone()), offset: 0, size: None };
            self.bindings.feedbacks.begin(shape, executable.clone(), self.recorder)?;
            *self.dirty = Dirty::all();
            let drawn = draw(self);
            self.bindings.feedbacks.end(&mut self.recorder.stream).and(drawn)?;
            let count = self.captured_count()?;
            if (count + shape.vertices()) as usize <= room {
                return self.read_captured(&executable, &buffer, count * stride);
            }
            room *= 8;
        }
    }

    fn captured_count(&mut self) -> Result<u32> {
        let call = DrawCall::new(Mode::Points, Vertices::Feedback { object: 0, stream: 0 }, Instances::ONE);
        Ok(match DirectCalls::of(call, self.bindings, self.recorder)?.next() {
            Some(DrawCall { vertices: Vertices::Arrays { count, .. }, .. }) => count,
            _ => 0,
        })
    }

    fn read_captured(
        &mut self,
        executable: &Executable,
        buffer: &Shared<Buffer>,
        bytes: u32,
    ) -> Result<Vec<Transformed>> {
        let reflection = executable.reflection();
        let floats: Vec<f32> = match bytes {
            0 => Vec::new(),
            _ => buffer.read(self.recorder, 0..bytes)?.chunks_exact(4).map(bytemuck::pod_read_unaligned).collect(),
        };
        let places = Captured::ALL.map(|output| {
            let varying = reflection.feedback.varyings.iter().find(|varying| varying.name == output.name());
            varying.map_or(0..0, |varying| {
                let start = varying.offset as usize / 4;
                start..start + varying.size as usize * varying.ty.map_or(0, |ty| ty.rows.into())
            })
        });
        let planes = self.clip_planes(reflection);
        let records = floats.chunks_exact(reflection.feedback.strides[0] as usize / 4);
        Ok(records.map(|record| self.decode(|output| &record[places[output as usize].clone()], &planes)).collect())
    }

    /// The user clip planes, in the space in which the compiler compares them with this program's vertices.
    fn clip_planes(&self, reflection: &Reflection) -> [Vec4; 8] {
        let in_eye_space = reflection.usage.writes_clip_vertex || reflection.version.number >= 130;
        std::array::from_fn(|index| {
            let plane =
                if in_eye_space { State::ClipPlane(index as u8) } else { State::ProjectedClipPlane(index as u8) };
            Vec4::from_slice(&self.legacy.fixed_function.uniform(plane, self.pipeline, self.bindings))
        })
    }

    /// `output` is empty for what the shader does not write. GL leaves those undefined, and here they are the current
    /// values.
    fn decode<'v>(&self, output: impl Fn(Captured) -> &'v [f32], planes: &[Vec4; 8]) -> Transformed {
        let element = |which, index: usize| output(which).chunks_exact(4).nth(index).map(Vec4::from_slice);
        let current = |attribute: usize| vector(self.bindings.vertices.values[attribute]);
        let clip = element(Captured::Position, 0).unwrap_or_default();
        let front = element(Captured::FrontColor, 0).unwrap_or(current(COLOR));
        let has_two_sides = self.pipeline.enabled.contains(Enables::VERTEX_PROGRAM_TWO_SIDE);
        let back = element(Captured::BackColor, 0).filter(|_| has_two_sides).unwrap_or(front);
        let stages = self.vertex_stages();
        Transformed {
            clip,
            distances: match output(Captured::ClipDistance) {
                [] => planes.map(|plane| plane.dot(element(Captured::ClipVertex, 0).unwrap_or(clip))),
                written => std::array::from_fn(|index| written.get(index).copied().unwrap_or(0.0)),
            },
            culled: (0..).zip(output(Captured::CullDistance)).map(|(bit, &it)| u8::from(it < 0.0) << bit).sum(),
            colors: [front, back].map(|color| stages.clamped(color)),
            secondary: stages.clamped(element(Captured::SecondaryColor, 0).unwrap_or(current(SECONDARY_COLOR))),
            coordinates: std::array::from_fn(|unit| {
                element(Captured::TexCoord, unit).unwrap_or(current(COORDINATES + unit))
            }),
            fog: output(Captured::Fog).first().copied().unwrap_or(0.0),
        }
    }
}
