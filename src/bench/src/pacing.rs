//! The time between swaps in a window, with no wait for the display's refresh.

use std::time::Instant;

use crate::calls::{Change, Draws};
use crate::clock::{milliseconds, percentile};
use crate::egl::Profile;
use crate::gl::Planes;
use crate::{Library, Measurement, Progress, Result, Window};

const WARM_UP: u32 = 30;
/// More frames than a scene has by default, so that the 99th percentile is not the slowest or second slowest.
const FRAMES: u32 = 300;

/// Gives the figures `median.ms` and `p99.ms`.
pub fn measure_pacing(library: &Library, window: Window, progress: &mut Progress) -> Result<Measurement> {
    let context = library.context(Profile::Core, Some(window))?;
    let draws = Draws::new(&context, Change::VertexArray)?;
    let frame = |number| {
        progress.report(number, WARM_UP + FRAMES)?;
        let start = Instant::now();
        context.gl.clear(Planes::Color);
        draws.run();
        context.swap().map(|()| milliseconds(start.elapsed()))
    };
    let mut times: Vec<_> = (0..WARM_UP + FRAMES).map(frame).collect::<Result<_>>()?;
    let figure = |(name, share): (&str, _)| (name.into(), percentile(&mut times[WARM_UP as usize..], share));
    context.conclude([("median.ms", 0.5), ("p99.ms", 0.99)].map(figure).into())
}
