//! Query objects and conditional rendering.
//!
//! Each run of a query has a result cell of its own, which the server fills before the chunk that ended the run completes.

use std::sync::Arc;

use tuff_wire::{
    Features, Moment, Placement, QueryKind, QueryResult, WaitCause,
    record::{BeginQuery, CopyBuffer, EndQuery, WriteTimestamp},
};

use crate::{
    Context, Error, Result,
    draw::Dirty,
    edge::{FromNumber, In, Out, Value},
    error::require,
    gl,
    names::Names,
    recorder::Scratch,
};

gl_enum! {
    QueryTarget {
        Samples = SAMPLES_PASSED,
        AnySamples = ANY_SAMPLES_PASSED,
        AnySamplesConservative = ANY_SAMPLES_PASSED_CONSERVATIVE,
        PrimitivesGenerated = PRIMITIVES_GENERATED,
        PrimitivesCaptured = TRANSFORM_FEEDBACK_PRIMITIVES_WRITTEN,
        TimeElapsed = TIME_ELAPSED,
        Timestamp = TIMESTAMP,
    }
}

gl_enum! {
    Condition {
        Wait = QUERY_WAIT, NoWait = QUERY_NO_WAIT, RegionWait = QUERY_BY_REGION_WAIT, RegionNoWait = QUERY_BY_REGION_NO_WAIT,
    }
}

const OCCLUSION: usize = 0;

impl QueryTarget {
    /// What the server counts, and which of the queries that can be open at once this is.
    fn counted(self) -> Result<(QueryKind, usize)> {
        match self {
            Self::Samples => Ok((QueryKind::Samples, OCCLUSION)),
            Self::AnySamples | Self::AnySamplesConservative => Ok((QueryKind::AnySamples, OCCLUSION)),
            Self::PrimitivesGenerated => Ok((QueryKind::PrimitivesGenerated, 1)),
            Self::PrimitivesCaptured => Ok((QueryKind::PrimitivesCaptured, 2)),
            Self::TimeElapsed => Ok((QueryKind::TimeElapsed, 3)),
            Self::Timestamp => Err(Error::InvalidEnum),
        }
    }
}

pub struct Query {
    target: QueryTarget,
    result: Arc<QueryResult>,
    /// When the last run's result is there.
    ready: Option<Moment>,
    /// Counts that the GPU makes for the device's lack of the query, which the result does not have yet.
    tallies: Vec<Scratch>,
    pub label: Box<[u8]>,
}

impl Query {
    fn new(target: QueryTarget) -> Self {
        Self { target, result: Arc::default(), ready: None, tallies: Vec::new(), label: Box::default() }
    }
}

#[derive(Default)]
pub struct Queries {
    pub objects: Names<Query>,
    open: [Option<(u32, QueryTarget)>; 4],
    /// During conditional rendering: whether the condition holds.
    condition: Option<bool>,
}

impl Queries {
    #[inline]
    pub fn discards(&self) -> bool {
        self.condition == Some(false)
    }

    /// The name of the open query of this kind.
    fn counting(&self, kind: QueryKind) -> Option<u32> {
        let is_kind = |target: QueryTarget| target.counted().is_ok_and(|(own, _)| own == kind);
        self.open.iter().flatten().find(|&&(_, target)| is_kind(target)).map(|&(name, _)| name)
    }

    pub fn counts(&self, kind: QueryKind) -> bool {
        self.counting(kind).is_some()
    }

    fn is_open(&self, name: u32) -> bool {
        self.open.iter().flatten().any(|&(open, _)| open == name)
    }

    fn closed(&self, name: u32) -> Result<&Query> {
        self.objects.get(name).filter(|_| !self.is_open(name)).ok_or(Error::InvalidOperation)
    }
}

impl Context {
    pub fn gen_queries(&mut self, count: u32, names: Out<u32>) {
        self.queries.objects.generate(count, names);
    }

    pub fn create_queries(&mut self, target: QueryTarget, count: u32, names: Out<u32>) {
        names.fill((0..count).map(|_| self.queries.objects.add(|_| Query::new(target))));
    }

    pub fn is_query(&mut self, name: u32) -> bool {
        self.queries.objects.is_object(name)
    }

    pub fn delete_queries(&mut self, count: u32, names: In<u32>) -> Result {
        for &name in names.slice(count as usize)?.iter() {
            if let Some(&(_, target)) = self.queries.open.iter().flatten().find(|&&(open, _)| open == name) {
                self.end_query(target)?;
            }
            self.queries.objects.remove(name);
        }
        Ok(())
    }

    fn check_query_target(&self, target: QueryTarget) -> Result {
        use QueryTarget::*;
        require(
            !self.is_es() || matches!(target, AnySamples | AnySamplesConservative | PrimitivesCaptured),
            Error::InvalidEnum,
        )
    }

    /// Gives the query a fresh result, for a new run.
    fn restart_query(&mut self, target: QueryTarget, name: u32) -> Result<&mut Query> {
        self.check_query_target(target)?;

        require(name != 0 && !self.queries.is_open(name), Error::InvalidOperation)?;
        let invent = self.is_compatibility();
        let query = self.queries.objects.get_or_make(name, invent, || Query::new(target))?;
        require(query.target == target, Error::InvalidOperation)?;
        (query.result, query.ready, query.tallies) = (Arc::default(), None, Vec::new());
        Ok(query)
    }

    pub fn begin_query(&mut self, target: QueryTarget, name: u32) -> Result {
        let (kind, turn) = target.counted()?;
        require(self.queries.open[turn].is_none(), Error::InvalidOperation)?;
        self.restart_query(target, name)?;
        self.queries.open[turn] = Some((name, target));
        if self.device_counts(kind) {
            self.start_counting(kind);
        }
        if kind == QueryKind::PrimitivesGenerated {
            self.dirty |= Dirty::VARIANT;
        }
        Ok(())
    }

    fn device_counts(&self, kind: QueryKind) -> bool {
        self.recorder.capabilities().has(match kind {
            QueryKind::PrimitivesGenerated => Features::PRIMITIVES_GENERATED_QUERY,
            QueryKind::PrimitivesCaptured => Features::TRANSFORM_FEEDBACK,
            _ => Features::empty(),
        })
    }

    fn start_counting(&mut self, kind: QueryKind) {
        if let Some(query) = self.queries.counting(kind).and_then(|name| self.queries.objects.get(name)) {
            let result = self.recorder.stream.enclose(query.result.clone());
            self.recorder.stream.write(BeginQuery { kind, result });
        }
    }

    /// Runs `draw`, whose primitives are not the application's, with the device not counting them.
    pub(crate) fn unseen_by_queries<T>(&mut self, draw: impl FnOnce(&mut Self) -> T) -> T {
        let kind = QueryKind::PrimitivesGenerated;
        if !(self.queries.counts(kind) && self.device_counts(kind)) {
            return draw(self);
        }
        self.recorder.stream.write(EndQuery { kind });
        let result = draw(self);
        self.start_counting(kind);
        result
    }

    /// The open query of a kind that the device does not count.
    fn counted_here(&mut self, kind: QueryKind) -> Option<&mut Query> {
        let name = self.queries.counting(kind).filter(|_| !self.device_counts(kind))?;
        self.queries.objects.get_mut(name)
    }

    pub(crate) fn count_primitives(&mut self, kind: QueryKind, count: u32) {
        if let Some(query) = self.counted_here(kind) {
            query.result.add(count.into());
        }
    }

    /// Counts the word that the GPU leaves at `offset`.
    pub(crate) fn count_from(&mut self, kind: QueryKind, counts: &Scratch, offset: u32) -> Result {
        if self.counted_here(kind).is_none() {
            return Ok(());
        }
        let (tally, stream) = (self.recorder.scratch(4, Placement::HostRead)?, &mut self.recorder.stream);
        stream.write(CopyBuffer { source: counts.at(stream, offset), destination: tally.at(stream, 0), size: 4 });
        let ready = stream.now().clone();
        if let Some(query) = self.counted_here(kind) {
            query.tallies.push(tally);
            query.ready = Some(ready);
        }
        Ok(())
    }

    pub fn end_query(&mut self, target: QueryTarget) -> Result {
        self.check_query_target(target)?;
        let (kind, turn) = target.counted()?;
        let (name, _) = self.queries.open[turn].take_if(|(_, open)| *open == target).ok_or(Error::InvalidOperation)?;
        if self.device_counts(kind) {
            self.recorder.stream.write(EndQuery { kind });
            self.queries.objects.get_mut(name).ok_or(Error::InvalidOperation)?.ready =
                Some(self.recorder.stream.now().clone());
        }
        if kind == QueryKind::PrimitivesGenerated {
            self.dirty |= Dirty::VARIANT;
        }
        self.recorder.end_call();
        Ok(())
    }

    fn write_timestamp(&mut self, result: Arc<QueryResult>) -> Moment {
        let result = self.recorder.stream.enclose(result);
        self.recorder.stream.write(WriteTimestamp { result });
        self.recorder.stream.now().clone()
    }

    pub fn query_counter(&mut self, name: u32, target: QueryTarget) -> Result {
        require(target == QueryTarget::Timestamp, Error::InvalidEnum)?;
        let result = self.restart_query(target, name)?.result.clone();
        let ready = self.write_timestamp(result);
        self.queries.objects.get_mut(name).ok_or(Error::InvalidOperation)?.ready = Some(ready);
        self.recorder.end_call();
        Ok(())
    }

    pub(crate) fn timestamp_state(&mut self, name: u32) -> Option<Value> {
        (name == gl::TIMESTAMP && !self.is_es()).then(|| {
            let result = Arc::<QueryResult>::default();
            let ready = self.write_timestamp(result.clone());
            self.recorder.stream.wait(&ready, WaitCause::Query);
            result.get().into()
        })
    }

    pub fn get_queryiv(&mut self, target: QueryTarget, name: u32, out: Out<i32>) -> Result {
        self.check_query_target(target)?;
        match name {
            gl::CURRENT_QUERY => {
                out.put(self.queries.open.iter().flatten().find(|(_, open)| *open == target).map_or(0, |open| open.0))
            }
            gl::QUERY_COUNTER_BITS if !self.is_es() => out.put(match target.counted() {
                Ok((QueryKind::AnySamples, _)) => 1,
                _ => 64,
            }),
            _ => Err(Error::InvalidEnum),
        }
    }

    /// `None` if it is not there yet and `wait` is off.
    fn query_result(&mut self, name: u32, wait: bool) -> Result<Option<u64>> {
        let (query, stream) = (self.queries.closed(name)?, &mut self.recorder.stream);
        match &query.ready {
            Some(ready) if wait => stream.wait(ready, WaitCause::Query),
            Some(ready) if !stream.poll(ready) => return Ok(None),
            _ => {}
        }
        let query = self.queries.objects.get_mut(name).ok_or(Error::InvalidOperation)?;
        for mut tally in query.tallies.drain(..) {
            query.result.add(bytemuck::pod_read_unaligned::<u32>(tally.read_back(&mut self.recorder)).into());
        }
        let is_boolean = matches!(query.target.counted(), Ok((QueryKind::AnySamples, _)));
        Ok(Some(if is_boolean { query.result.get().min(1) } else { query.result.get() }))
    }

    fn get_query_object<T: FromNumber>(&mut self, query: u32, name: u32, out: Out<T>) -> Result {
        match name {
            gl::QUERY_RESULT => out.put(self.query_result(query, true)?.unwrap_or(0)),
            gl::QUERY_RESULT_AVAILABLE => out.put(self.query_result(query, false)?.is_some()),
            gl::QUERY_TARGET => out.put(self.queries.closed(query)?.target),
            _ => Err(Error::InvalidEnum),
        }
    }

    pub fn get_query_objectiv(&mut self, query: u32, name: u32, out: Out<i32>) -> Result {
        self.get_query_object(query, name, out)
    }

    pub fn get_query_objectuiv(&mut self, query: u32, name: u32, out: Out<u32>) -> Result {
        self.get_query_object(query, name, out)
    }

    pub fn get_query_objecti_64v(&mut self, query: u32, name: u32, out: Out<i64>) -> Result {
        self.get_query_object(query, name, out)
    }

    pub fn get_query_objectui_64v(&mut self, query: u32, name: u32, out: Out<u64>) -> Result {
        self.get_query_object(query, name, out)
    }

    pub fn begin_conditional_render(&mut self, name: u32, condition: Condition) -> Result {
        require(self.queries.condition.is_none(), Error::InvalidOperation)?;
        require(self.is_query(name), Error::InvalidValue)?;
        let query = self.queries.closed(name)?;
        require(matches!(query.target.counted(), Ok((_, OCCLUSION))), Error::InvalidOperation)?;
        // Asking for a result would end the pass, so without a wait only one that is already there is used.
        let known = query.ready.as_ref().is_none_or(Moment::is_completed);
        let decides = known || matches!(condition, Condition::Wait | Condition::RegionWait);
        self.queries.condition = Some(!decides || self.query_result(name, true)? != Some(0));
        Ok(())
    }

    pub fn end_conditional_render(&mut self) -> Result {
        self.queries.condition.take().map(drop).ok_or(Error::InvalidOperation)
    }
}
