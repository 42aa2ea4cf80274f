//! A call costs what it draws or changes, and never the size of the buffer, image or table behind it.
//!
//! A *row* is a function that creates its objects at the size that its [`Trial`] asks for, and then passes a fixed
//! amount of work to [`Trial::measure`]. Each row runs twice from the same seed, the second time with objects
//! [`GROWTH`] times as large, and no counter may grow. To add rows, list them in a file's `rows!`, and name the file
//! below.

/// Makes one test of these rows for each kind of device. Each row is an `unsafe fn(&mut Trial)`, and runs in a new
/// context of the API that it is listed under.
macro_rules! rows {
    ($($api:ident: $($row:ident),+;)+) => {
        const ROWS: &[crate::scaling::Row] = &[$($(crate::scaling::Row {
            name: stringify!($row),
            api: crate::harness::Api::$api,
            run: $row,
        }),+),+];

        rows!(@tests "TUFF_MEMORY_LAYOUT": discrete unified);
        rows!(@tests "TUFF_DEVICE_PROFILE": baseline adreno6 mali powervr);
    };
    (@tests $variable:literal: $($device:ident)+) => {$(
        #[test]
        fn $device() {
            unsafe fn body() {
                crate::scaling::check(ROWS);
            }
            let child = crate::harness::Child::new().env("TUFF_DEVICE_PROFILE", "");
            child.env($variable, stringify!($device)).run(body).assert_passed();
        }
    )+};
}

mod buffers;
mod emulations;
mod images;
mod tables;

use fastrand::Rng;

use crate::harness::*;

const GROWTH: usize = 16;

/// The counters that are current levels, which do follow the size of the objects.
const LEVELS: [&str; 5] = ["lead_draws", "lead_chunks", "parked_clients", "objects_awaiting_release", "memory_bytes"];

/// The counters that depend on which blocks of memory the objects fall into, since a change of block takes a bind and
/// a descriptor set. They may grow by an eighth, and by [`PLACEMENT_SLACK`] more.
const PLACED: [&str; 2] = ["vulkan_commands", "objects_created"];
const PLACEMENT_SLACK: u64 = 8;

pub struct Row {
    pub name: &'static str,
    pub api: Api,
    pub run: unsafe fn(&mut Trial),
}

/// One run of a row, at one size.
pub struct Trial {
    factor: usize,
    seed: u64,
    /// What each counter gained, in the order of [`counter_names`].
    costs: Option<Vec<u64>>,
}

impl Trial {
    /// A number of bytes or of objects: `base`, or [`GROWTH`] times that.
    pub fn size(&self, base: usize) -> usize {
        base * self.factor
    }

    /// The width or height of an image whose area is to grow.
    pub fn side(&self, base: i32) -> i32 {
        base * self.factor.isqrt() as i32
    }

    /// Counts what a steady frame of `work` costs. `work` must do the same at both sizes, so it may choose places only
    /// within the smaller objects. A row that the device cannot run returns without calling this.
    pub unsafe fn measure(&mut self, mut work: impl FnMut(&mut Rng)) {
        // The first frame compiles pipelines, and moves objects to where they stay.
        work(&mut Rng::with_seed(self.seed));
        self.measure_once(work);
    }

    /// The same as [`Self::measure`], for work that cannot be repeated or whose first time matters.
    pub unsafe fn measure_once(&mut self, work: impl FnOnce(&mut Rng)) {
        let read = || {
            gl::Finish();
            counter_names().into_iter().map(|name| counter(name)).collect::<Vec<_>>()
        };
        let before = read();
        work(&mut Rng::with_seed(self.seed));
        self.costs = Some(read().into_iter().zip(before).map(|(after, before)| after.saturating_sub(before)).collect());
        assert_error(gl::NO_ERROR);
    }
}

/// Whether a call sleeps depends on how soon the GPU answers. The wait also takes a submission, which is compared.
/// When a variant or a pipeline is compiled, and whether anything waits for it, depends on the workers.
/// A render pass that no scissor bounds moves its whole target, however little it draws.
fn is_compared(counter: &str) -> bool {
    !LEVELS.contains(&counter)
        && !["waits_", "pipeline", "variant", "bytes_moved"].iter().any(|start| counter.starts_with(start))
}

/// Runs a row at both sizes, and describes each counter that grew. `None` if the device cannot run it.
unsafe fn growth_of(row: &Row, seed: u64) -> Option<Vec<String>> {
    let [small, large] = [1, GROWTH].map(|factor| {
        let (context, mut trial) = (Context::current(row.api), Trial { factor, seed, costs: None });
        (row.run)(&mut trial);
        context.make_current();
        assert_error(gl::NO_ERROR);
        context.destroy();
        trial.costs
    });
    assert_eq!(small.is_some(), large.is_some(), "{} ran at only one size", row.name);
    let costs = counter_names().into_iter().zip(small?.into_iter().zip(large?));
    let grown = costs.filter(|&(name, (small, large))| {
        is_compared(name) && large > small + if PLACED.contains(&name) { small / 8 + PLACEMENT_SLACK } else { 0 }
    });
    Some(grown.map(|(name, (small, large))| format!("{}, seed {seed}: {name} {small} -> {large}", row.name)).collect())
}

pub unsafe fn check(rows: &[Row]) {
    let first = std::env::var("TUFF_TEST_SEED").map_or(0, |seed| seed.parse().expect("a whole number"));
    let mut grown = Vec::new();
    for (row, seed) in rows.iter().flat_map(|row| (first..first + effort()).map(move |seed| (row, seed))) {
        println!("{}", row.name);
        match growth_of(row, seed) {
            Some(counters) => grown.extend(counters),
            None => assert!(profile().is_some(), "{} must run on a device that hides nothing", row.name),
        }
    }
    assert!(grown.is_empty(), "these costs follow the size of the objects:\n{}", grown.join("\n"));
}

/// The check can fail: a copy of a whole buffer does cost more when the buffer is larger.
#[test]
fn work_that_grows_is_reported() {
    unsafe fn copy_everything(trial: &mut Trial) {
        let bytes = vec![0u8; trial.size(4096)];
        buffer(gl::COPY_READ_BUFFER, &bytes[..]);
        buffer(gl::COPY_WRITE_BUFFER, &bytes[..]);
        trial.measure(|_| {
            gl::CopyBufferSubData(gl::COPY_READ_BUFFER, gl::COPY_WRITE_BUFFER, 0, 0, bytes.len() as isize)
        });
    }
    unsafe fn body() {
        let grown = growth_of(&Row { name: "copy", api: Api::Core, run: copy_everything }, 0);
        assert_eq!(grown.unwrap(), ["copy, seed 0: bytes_copied 4096 -> 65536"]);
    }
    Child::new().run(body).assert_passed();
}
