//! Using a query's result: reading it, putting it in a buffer, and rendering on its condition.
//!
//! A result is the sum of its passes' parts, which only the CPU has. So whatever must have it waits here.

use bytemuck::Pod;
use tuff_wire::{Moment, WaitCause};

use super::QueryTarget;
use crate::{
    Context, Error, Result,
    buffer::{Buffer, BufferTarget},
    edge::{FromNumber, Number, Out},
    error::require,
    gl,
};

impl Context {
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
        Ok(Some(if query.target.is_boolean() { query.result.get().min(1) } else { query.result.get() }))
    }

    /// `None` leaves the caller's value as it is.
    fn query_parameter<T: FromNumber>(&mut self, query: u32, name: u32) -> Result<Option<T>> {
        let count = |count: u64| Number::from(count.min(i64::MAX as u64));
        let number = match name {
            gl::QUERY_RESULT => self.query_result(query, true)?.map(count),
            gl::QUERY_RESULT_NO_WAIT if !self.is_es() => self.query_result(query, false)?.map(count),
            gl::QUERY_RESULT_AVAILABLE => Some(self.query_result(query, false)?.is_some().into()),
            gl::QUERY_TARGET if !self.is_es() => Some(self.queries.closed(query)?.target.into()),
            _ => return Err(Error::InvalidEnum),
        };
        Ok(number.map(T::from_number))
    }

    fn store_query_parameter<T: FromNumber + Pod>(
        &mut self,
        query: u32,
        buffer: &Buffer,
        name: u32,
        offset: usize,
    ) -> Result {
        let range =
            buffer.range(offset, size_of::<T>()).filter(|_| !buffer.is_lent()).ok_or(Error::InvalidOperation)?;
        if let Some(value) = self.query_parameter::<T>(query, name)? {
            buffer.write(&mut self.recorder, range.start, bytemuck::bytes_of(&value))?;
        }
        self.recorder.end_call();
        Ok(())
    }

    fn get_query_object<T: FromNumber + Pod>(&mut self, query: u32, name: u32, out: Out<T>) -> Result {
        match self.buffers.bound(BufferTarget::Query).clone() {
            Some(buffer) => self.store_query_parameter::<T>(query, &buffer, name, out.offset()),
            None => self.query_parameter(query, name).map(|value| out.fill(value)),
        }
    }

    pub fn begin_conditional_render(&mut self, name: u32, mode: u32) -> Result {
        use gl::*;
        let (waits, is_inverted) = match mode {
            QUERY_WAIT | QUERY_BY_REGION_WAIT => (true, false),
            QUERY_NO_WAIT | QUERY_BY_REGION_NO_WAIT => (false, false),
            QUERY_WAIT_INVERTED | QUERY_BY_REGION_WAIT_INVERTED => (true, true),
            QUERY_NO_WAIT_INVERTED | QUERY_BY_REGION_NO_WAIT_INVERTED => (false, true),
            _ => return Err(Error::InvalidEnum),
        };
        require(self.queries.condition.is_none(), Error::InvalidOperation)?;
        require(self.is_query(name), Error::InvalidValue)?;
        let query = self.queries.closed(name)?;
        require(query.target == QueryTarget::Samples || query.target.is_boolean(), Error::InvalidOperation)?;
        // Asking for a result would end the pass, so without a wait only one that is already there is used.
        let decides = waits || query.ready.as_ref().is_none_or(Moment::is_completed);
        self.queries.condition = Some(!decides || (self.query_result(name, true)? == Some(0)) == is_inverted);
        Ok(())
    }

    pub fn end_conditional_render(&mut self) -> Result {
        self.queries.condition.take().map(drop).ok_or(Error::InvalidOperation)
    }
}

macro_rules! getters {
    ($($type:ty: $get:ident $store:ident;)*) => {
        impl Context {$(
            pub fn $get(&mut self, query: u32, name: u32, out: Out<$type>) -> Result {
                self.get_query_object(query, name, out)
            }

            pub fn $store(&mut self, query: u32, buffer: u32, name: u32, offset: usize) -> Result {
                let buffer = self.shared.buffers.existing(buffer)?;
                self.store_query_parameter::<$type>(query, &buffer, name, offset)
            }
        )*}
    };
}

getters! {
    i32: get_query_objectiv get_query_buffer_objectiv;
    u32: get_query_objectuiv get_query_buffer_objectuiv;
    i64: get_query_objecti_64v get_query_buffer_objecti_64v;
    u64: get_query_objectui_64v get_query_buffer_objectui_64v;
}
