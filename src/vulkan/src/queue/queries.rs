//! The Vulkan queries of one submission.
//!
//! The server takes slots while it records, and the completion thread reads them once the
//! submission's fence has signalled, so nothing ever waits on a query.

use std::sync::{Arc, LazyLock};
use std::time::Instant;

use ash::vk;
use tuff_wire::QueryResult;

use crate::device::{Device, Owned};
use crate::error::Result;

const POOL_SIZE: u32 = 128;

/// What a slot measures, and how that adds to a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measure {
    Samples,
    Generated,
    Captured,
    Time,
    /// A time to subtract: the start of an interval.
    StartTime,
}

impl Measure {
    fn pool(self) -> (usize, vk::QueryType) {
        match self {
            Self::Samples => (0, vk::QueryType::OCCLUSION),
            Self::Generated => (1, vk::QueryType::PRIMITIVES_GENERATED_EXT),
            Self::Captured => (2, vk::QueryType::TRANSFORM_FEEDBACK_STREAM_EXT),
            Self::Time | Self::StartTime => (3, vk::QueryType::TIMESTAMP),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct QuerySlot {
    pub pool: vk::QueryPool,
    pub index: u32,
}

#[derive(Default)]
pub struct Queries {
    pools: [Vec<Owned<vk::QueryPool>>; 4],
    taken: [u32; 4],
    parts: Vec<(QuerySlot, Measure, Arc<QueryResult>)>,
    /// Results that get the time at which the submission is seen to complete.
    host_timed: Vec<Arc<QueryResult>>,
}

impl Queries {
    /// A reset slot whose value will be added to `result`. `commands` is outside any pass.
    pub fn take(
        &mut self,
        device: &Arc<Device>,
        commands: vk::CommandBuffer,
        measure: Measure,
        result: Arc<QueryResult>,
    ) -> Result<QuerySlot> {
        let (kind, query_type) = measure.pool();
        let (pools, taken) = (&mut self.pools[kind], &mut self.taken[kind]);
        let (which, index) = ((*taken / POOL_SIZE) as usize, *taken % POOL_SIZE);
        if which == pools.len() {
            let info = vk::QueryPoolCreateInfo::default().query_type(query_type).query_count(POOL_SIZE);
            // SAFETY: the client asks only for the kinds that the capabilities offer.
            pools.push(device.own(unsafe { device.create_query_pool(&info, None)? }));
        }
        let slot = QuerySlot { pool: *pools[which], index };
        if index == 0 {
            // SAFETY: the pool's last submission has completed, and this one has not used it yet.
            unsafe { device.cmd_reset_query_pool(commands, slot.pool, 0, POOL_SIZE) };
        }
        *taken += 1;
        self.parts.push((slot, measure, result));
        Ok(slot)
    }

    /// For a device with no timestamps: an interval lasts from now until the work in it has completed.
    pub fn time_on_host(&mut self, measure: Measure, result: Arc<QueryResult>) {
        match measure {
            Measure::StartTime => result.add(host_nanoseconds().wrapping_neg()),
            _ => self.host_timed.push(result),
        }
    }

    /// Adds each slot to its result. The submission has completed.
    pub fn collect(&mut self, device: &Device) {
        let period = device.limits().timestamp_period;
        for (slot, measure, result) in self.parts.drain(..) {
            // A capture query has two values, of which the first counts the primitives written.
            let mut values = [[0u64; 2]];
            let flags = vk::QueryResultFlags::TYPE_64;
            // SAFETY: the slot is in the pool, and `values` has room for any kind.
            let read = unsafe { device.get_query_pool_results(slot.pool, slot.index, &mut values, flags) };
            match (read, measure, values[0][0]) {
                (Err(error), ..) => tracing::warn!("a query has no result: {error:?}"),
                (_, Measure::Time, ticks) => result.add(nanoseconds(ticks, period)),
                (_, Measure::StartTime, ticks) => result.add(nanoseconds(ticks, period).wrapping_neg()),
                (_, _, count) => result.add(count),
            }
        }
        self.taken = [0; 4];
        self.host_timed.drain(..).for_each(|result| result.add(host_nanoseconds()));
    }
}

fn host_nanoseconds() -> u64 {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed().as_nanos() as u64
}

/// In fixed point, because some devices count from 1970, where a double is hundreds of nanoseconds coarse.
fn nanoseconds(ticks: u64, period: f32) -> u64 {
    ((u128::from(ticks) * (f64::from(period) * f64::from(1 << 24)) as u128) >> 24) as u64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn late_timestamps_keep_their_last_digit() {
        let late = 1_700_000_000_000_000_000;
        assert_eq!(nanoseconds(late + 1, 1.0) - nanoseconds(late, 1.0), 1);
        assert_eq!(nanoseconds(1000, 52.5), 52_500);
    }
}
