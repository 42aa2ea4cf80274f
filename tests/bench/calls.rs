//! The calling thread's CPU time for each of the calls that games make most, with the draw that follows it.

use crate::harness::{draws::Scene, *};
use crate::{Figures, percentile};

const DRAWS: u32 = 2000;
const ROUNDS: usize = 15;

unsafe fn thread_nanoseconds() -> f64 {
    let mut time = std::mem::zeroed();
    libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time);
    time.tv_sec as f64 * 1e9 + time.tv_nsec as f64
}

pub unsafe fn measure() -> Figures {
    let mut figures = Figures::new();
    for scene in Scene::ALL {
        let context = Context::current(scene.api());
        let step = scene.set_up();
        let round = |_| {
            let start = thread_nanoseconds();
            (0..DRAWS).for_each(&step);
            let each = (thread_nanoseconds() - start) / f64::from(DRAWS);
            gl::Finish();
            each
        };
        figures.insert(format!("calls.{scene:?}.ns").to_lowercase(), percentile((0..ROUNDS).map(round).collect(), 0.5));
        assert_eq!(gl::GetError(), gl::NO_ERROR);
        context.destroy();
    }
    figures
}
