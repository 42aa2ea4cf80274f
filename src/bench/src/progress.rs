//! Tells the caller how far a measurement has come, seldom enough not to show in the figures.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use crate::{Error, Result};

const INTERVAL: Duration = Duration::from_millis(250);

/// A callback that is given the share of a measurement that is done, from 0 to 1, and may cancel the rest. It is called
/// on the measuring thread, at the first step and then between steps, at most four times a second.
pub struct Progress<'a> {
    callback: Box<dyn FnMut(f32) -> ControlFlow<()> + 'a>,
    next_call: Instant,
}

impl<'a> Progress<'a> {
    pub fn new(callback: impl FnMut(f32) -> ControlFlow<()> + 'a) -> Self {
        Self { callback: Box::new(callback), next_call: Instant::now() }
    }

    pub(crate) fn report(&mut self, done: u32, total: u32) -> Result<()> {
        let now = Instant::now();
        if done != 0 && now < self.next_call {
            return Ok(());
        }
        self.next_call = now + INTERVAL;
        (self.callback)(done as f32 / total as f32).continue_value().ok_or(Error::Cancelled)
    }
}

#[test]
fn the_callback_can_cancel() {
    assert_eq!(Progress::new(|_| ControlFlow::Continue(())).report(0, 9), Ok(()));
    assert_eq!(Progress::new(|_| ControlFlow::Break(())).report(0, 9), Err(Error::Cancelled));
}
