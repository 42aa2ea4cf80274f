//! Transform feedback objects (OpenGL 4.6, section 13.3). They belong to one context, and are used on its thread.
//!
//! Either the device stores the vertices or, where it cannot, a wrapper shader does; `glBeginTransformFeedback` chooses
//! which until the end. On the server, the device's transform feedback starts at the first draw after a begin or a resume.

use std::sync::Arc;

use tuff_wire::{
    BufferOffset, BufferRange, IndirectDraws, MAX_FEEDBACK_BUFFERS, Placement, StoredCount, Stream,
    record::{Barrier, BeginTransformFeedback, CountStoredVertices, EndTransformFeedback},
};

use crate::{
    Result,
    error::require,
    objects::{
        buffer::{Buffer, RangeBinding},
        names::{Named, Names, Shared},
        program::Executable,
    },
    state::Shape,
    stream::{Recorder, Scratch},
};

/// Transform feedback between its begin and its end.
struct Active {
    shape: Shape,
    source: Arc<Executable>,
    /// A word for each buffer or stream, in which the GPU keeps how much has been stored.
    counters: Scratch,
    is_by_device: bool,
    is_paused: bool,
    /// The GPU has written `counters` since the begin.
    counts_on_gpu: bool,
    /// The device's transform feedback is running on the server.
    runs_on_device: bool,
    /// By vertex stream: the primitives that wrappers have stored, as far as the CPU has counted them.
    stored: [u32; MAX_FEEDBACK_BUFFERS],
    /// A wrapper has stored since the begin or the resume, so a barrier must follow.
    wrapper_has_stored: bool,
}

/// How many vertices were stored from a vertex stream.
#[derive(Clone, Copy)]
pub enum VertexCount {
    Known(u32),
    /// The counter at this offset holds bytes, `stride` of them for each vertex.
    Bytes {
        offset: u32,
        stride: u32,
    },
    /// The stream's counter holds the primitives that came after those `known`.
    Primitives {
        shape: Shape,
        known: u32,
    },
}

/// What an object's last transform feedback stored, for `glDrawTransformFeedback`.
pub struct Stored {
    pub counters: Scratch,
    /// By vertex stream.
    pub counts: [VertexCount; MAX_FEEDBACK_BUFFERS],
}

impl Stored {
    /// Has the GPU write the parameters of an indirect draw of a stream's vertices, whose count must not be known.
    pub fn draw_parameters(
        &self,
        recorder: &mut Recorder,
        vertex_stream: usize,
        instances: u32,
    ) -> Result<Shared<Buffer>> {
        let (offset, count) = match self.counts[vertex_stream] {
            VertexCount::Known(_) => unreachable!("a known count makes a direct draw"),
            VertexCount::Bytes { offset, stride } => {
                (offset, StoredCount { divisor: stride, earlier: 0, vertices: 1, instances })
            }
            VertexCount::Primitives { shape, known } => (
                4 * vertex_stream as u32,
                StoredCount { divisor: 1, earlier: known, vertices: shape.vertices(), instances },
            ),
        };
        let (parameters, size) = (Named::new(0, Buffer::new(recorder)), IndirectDraws::draw_bytes(false));
        parameters.reserve(recorder, size)?;
        let stream = &mut recorder.stream;
        let (source, destination) = (self.counters.at(stream, offset), parameters.written_at(stream, 0..size));
        stream.write(CountStoredVertices { source, count, destination });
        Ok(parameters)
    }
}

impl Active {
    fn finish(self) -> Stored {
        let count = |stream: usize| {
            let is_of_stream = |&(buffer, _): &(usize, u32)| self.source.stream_of(buffer) == stream;
            match self.source.feedback_buffers().find(is_of_stream) {
                None => VertexCount::Known(0),
                Some(_) if !self.counts_on_gpu => VertexCount::Known(self.stored[stream] * self.shape.vertices()),
                Some((buffer, stride)) if self.is_by_device => VertexCount::Bytes { offset: 4 * buffer as u32, stride },
                Some(_) => VertexCount::Primitives { shape: self.shape, known: self.stored[stream] },
            }
        };
        Stored { counts: std::array::from_fn(count), counters: self.counters }
    }
}

#[derive(Default)]
pub struct Feedback {
    pub buffers: [RangeBinding; MAX_FEEDBACK_BUFFERS],
    active: Option<Active>,
    stored: Option<Stored>,
    pub label: Box<[u8]>,
}

impl Feedback {
    pub fn is_active(&self) -> bool {
        self.active.is_some()
    }

    #[inline]
    fn unpaused(&self) -> Option<&Active> {
        self.active.as_ref().filter(|active| !active.is_paused)
    }

    /// Whether it is active and not paused.
    #[inline]
    pub fn is_capturing(&self) -> bool {
        self.unpaused().is_some()
    }

    pub fn is_device_capturing(&self) -> bool {
        self.unpaused().is_some_and(|active| active.is_by_device)
    }

    pub fn accepts(&self, shape: Shape) -> bool {
        self.unpaused().is_none_or(|active| active.shape == shape)
    }

    /// The vertices that every buffer of a vertex stream has room for.
    fn capacity(&self, source: &Executable, vertex_stream: usize, stream: &Stream) -> u32 {
        let buffers = source.feedback_buffers().filter(|&(buffer, _)| source.stream_of(buffer) == vertex_stream);
        let room =
            |(buffer, stride): (usize, u32)| self.buffers[buffer].use_in(stream).map_or(0, |range| range.size / stride);
        buffers.map(room).min().unwrap_or(0)
    }

    /// The primitives of a vertex stream that are known to be stored, and how many more fit.
    pub fn progress(&self, vertex_stream: usize, stream: &Stream) -> (u32, u32) {
        self.active.as_ref().map_or((0, 0), |Active { source, shape, stored, .. }| {
            let stored = stored[vertex_stream];
            (stored, (self.capacity(source, vertex_stream, stream) / shape.vertices()).saturating_sub(stored))
        })
    }

    /// The ranges that the program stores to, which are noted as written in the open chunk.
    pub fn written_ranges(&self, stream: &Stream) -> [Option<BufferRange>; MAX_FEEDBACK_BUFFERS] {
        std::array::from_fn(|index| {
            self.active.as_ref()?.source.feedback_buffers().find(|&(used, _)| used == index)?;
            let (buffer, range) = (self.buffers[index].buffer.as_ref()?, self.buffers[index].use_in(stream)?);
            Some(buffer.written_at(stream, range.offset..range.offset + range.size).with_size(range.size & !3))
        })
    }

    /// Comes before each draw that the device's transform feedback stores.
    pub fn run_on_device(&mut self, stream: &mut Stream) {
        let mut buffers = self.written_ranges(stream);
        let Some(active) = &mut self.active else { return };
        let positions = active.counters.at(stream, 0);
        // A binding that starts past its buffer's end has no room, and so stops the others too.
        let used = active.source.reflection().feedback.strides.len();
        buffers[..used].iter_mut().for_each(|range| _ = range.get_or_insert(positions.with_size(0)));
        if !std::mem::replace(&mut active.runs_on_device, true) {
            let resume = std::mem::replace(&mut active.counts_on_gpu, true);
            stream.write(BeginTransformFeedback { buffers, positions, resume });
        }
    }

    /// Stops the device's transform feedback until the next [`Self::run_on_device`].
    pub fn suspend_on_device(&mut self, stream: &mut Stream) {
        if self.active.as_mut().is_some_and(|active| std::mem::take(&mut active.runs_on_device)) {
            stream.write(EndTransformFeedback {});
        }
    }

    /// GL orders transform feedback after earlier draws, but only a barrier orders a wrapper's stores.
    pub fn start_wrapper_stores(&mut self, stream: &mut Stream) {
        if self.active.as_mut().is_some_and(|active| !std::mem::replace(&mut active.wrapper_has_stored, true)) {
            stream.write(Barrier {});
        }
    }

    /// Whether a wrapper must read from [`Self::counter`] how much has been stored.
    pub fn counts_on_gpu(&self) -> bool {
        self.active.as_ref().is_some_and(|active| active.counts_on_gpu)
    }

    pub fn move_counts_to_gpu(&mut self) {
        self.active.iter_mut().for_each(|active| active.counts_on_gpu = true);
    }

    /// Where wrappers keep the number of primitives that they have stored from a vertex stream.
    pub fn counter(&self, vertex_stream: usize, stream: &Stream) -> Option<BufferOffset> {
        self.active.as_ref().map(|active| active.counters.at(stream, 4 * vertex_stream as u32))
    }

    pub fn add_stored(&mut self, vertex_stream: usize, primitives: u32) {
        self.active.iter_mut().for_each(|active| active.stored[vertex_stream] += primitives);
    }

    fn stop(&mut self, stream: &mut Stream) -> Result<&mut Active> {
        self.suspend_on_device(stream);
        let active = self.active.as_mut().ok_or(error!(InvalidOperation, "transform feedback is not active"))?;
        if std::mem::take(&mut active.wrapper_has_stored) {
            stream.write(Barrier {});
        }
        Ok(active)
    }

    pub fn pause(&mut self, stream: &mut Stream) -> Result {
        require(self.is_capturing(), error!(InvalidOperation, "transform feedback is not active, or is paused"))?;
        self.stop(stream).map(|active| active.is_paused = true)
    }

    /// `source` must be the executable that it began with.
    pub fn resume(&mut self, source: &Arc<Executable>) -> Result {
        let paused = self.active.as_mut().filter(|active| active.is_paused && Arc::ptr_eq(source, &active.source));
        paused
            .map(|active| active.is_paused = false)
            .ok_or(error!(InvalidOperation, "transform feedback is not paused, or another program is in use"))
    }
}

pub struct Feedbacks {
    pub objects: Names<Feedback>,
    /// Always names an object.
    pub bound: u32,
    /// The executables of all active objects, paused ones too. Their programs may not be linked again.
    sources: Vec<Arc<Executable>>,
}

impl Default for Feedbacks {
    fn default() -> Self {
        Self { objects: Names::with_default(Feedback::default()), bound: 0, sources: Vec::new() }
    }
}

impl Feedbacks {
    #[inline(always)]
    pub fn current(&self) -> &Feedback {
        self.objects.get(self.bound).expect("deleting the bound object binds the default one")
    }

    #[inline(always)]
    pub fn current_mut(&mut self) -> &mut Feedback {
        self.objects.get_mut(self.bound).expect("deleting the bound object binds the default one")
    }

    pub fn captures_from(&self, executable: &Arc<Executable>) -> bool {
        self.sources.iter().any(|source| Arc::ptr_eq(source, executable))
    }

    pub fn stored(&self, name: u32) -> Result<&Stored> {
        self.objects
            .get(name)
            .ok_or(error!(InvalidValue, "no transform feedback object has the name {}", name))?
            .stored
            .as_ref()
            .ok_or(error!(InvalidOperation, "transform feedback object {} has never been ended", name))
    }

    /// Makes the bound object active.
    pub fn begin(&mut self, shape: Shape, source: Arc<Executable>, recorder: &mut Recorder) -> Result {
        let feedback = self.current();
        let has_buffers = source.feedback_buffers().count() > 0
            && source.feedback_buffers().all(|(index, _)| feedback.buffers[index].buffer.is_some());
        require(
            has_buffers && !feedback.is_active(),
            error!(
                InvalidOperation,
                "transform feedback is active already, the program has no varyings for it, or one has no buffer"
            ),
        )?;
        let active = Active {
            shape,
            counters: recorder.scratch(4 * MAX_FEEDBACK_BUFFERS as u64, Placement::Device)?,
            is_by_device: source.is_captured_by(recorder.capabilities()),
            source: source.clone(),
            is_paused: false,
            counts_on_gpu: false,
            runs_on_device: false,
            stored: [0; _],
            wrapper_has_stored: false,
        };
        self.sources.push(source);
        self.current_mut().active = Some(active);
        Ok(())
    }

    pub fn end(&mut self, stream: &mut Stream) -> Result {
        let feedback = self.current_mut();
        let source = feedback.stop(stream)?.source.clone();
        feedback.stored = feedback.active.take().map(Active::finish);
        if let Some(index) = self.sources.iter().position(|other| Arc::ptr_eq(other, &source)) {
            self.sources.swap_remove(index);
        }
        Ok(())
    }
}
