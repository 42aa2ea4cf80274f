//! Each emulation of a missing device feature gives the same result as the feature itself.
//!
//! A body reports pictures or bytes. It runs once with all of the device's features, and again with some hidden by
//! `TUFF_DISABLE`. `profiles` covers formats, memory and limits, and `workarounds` covers driver bugs.

#![expect(clippy::undocumented_unsafe_blocks, reason = "each is a body, which runs with a current context")]

mod cheaper_ways;
mod clusters;
mod colors;
mod geometry;
mod images;
mod indexing;
mod integers;
mod linking;
mod outlines;
mod primitives;
mod profiles;
mod samplers;
mod scene;
mod subgroups;
mod tessellation;
mod transform_feedback;
mod vertex_stores;
mod work_groups;
mod workarounds;

use crate::harness::*;

const MARK: &str = "reported ";

/// How far an emulation's pictures may differ from those of the device's own feature.
#[derive(Clone, Copy)]
struct Tolerance {
    /// The largest difference in any channel that counts as rounding.
    levels: u8,
    /// How many pixels of one picture may differ by more, since rasterisers break ties differently.
    pixels: usize,
}

const EXACT: Tolerance = Tolerance { levels: 0, pixels: 0 };
const ROUNDED: Tolerance = Tolerance { levels: 1, pixels: 0 };

fn report(label: &str, bytes: &[u8]) {
    println!("{MARK}{label}={}", bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>());
}

fn reports(hidden: &str, body: unsafe fn()) -> Vec<(String, Vec<u8>)> {
    let child = Child::new().in_apis(&[Api::Compatibility]).env("TUFF_DEVICE_PROFILE", "").env("TUFF_LOG", "info");
    // The CPU could read the counts of most indirect draws here, and would then make them as direct ones. A later
    // mention of the row overrides this one.
    let outcome = child
        .env("TUFF_DISABLE", format!("read_indirect_counts,{hidden}").trim_end_matches(','))
        .run(body)
        .assert_passed();
    assert_eq!(outcome.log(), [""; 0]);
    for name in hidden.split_terminator(',') {
        let line = name.strip_prefix('+').map_or(format!("without {name}: "), |name| format!("with {name}: "));
        assert_eq!(outcome.output.matches(&line).count(), 1, "the log explains {name} once");
    }
    let parse = |line: &str| {
        let (label, digits) = line.split_once(MARK)?.1.split_once('=')?;
        let bytes = (0..digits.len()).step_by(2).map(|at| u8::from_str_radix(&digits[at..at + 2], 16).unwrap());
        Some((label.to_owned(), bytes.collect()))
    };
    outcome.output.lines().filter_map(parse).collect()
}

/// Compares what `body` reports on the whole device with what it reports under each `TUFF_DISABLE` value in `hidden`.
fn compare(hidden: &[&str], tolerance: Tolerance, body: unsafe fn()) {
    let native = reports("", body);
    assert!(native.iter().any(|(_, bytes)| bytes.chunks(4).any(|pixel| pixel != &bytes[..4])), "nothing was drawn");
    let mut faults = Vec::new();
    for hidden in hidden {
        let emulated = reports(hidden, body);
        assert_eq!(emulated.len(), native.len());
        for ((label, expected), (_, actual)) in native.iter().zip(&emulated) {
            let pairs = expected.chunks(4).zip(actual.chunks(4)).enumerate();
            let off: Vec<_> =
                pairs.filter(|(_, (a, b))| a.iter().zip(*b).any(|(a, b)| a.abs_diff(*b) > tolerance.levels)).collect();
            if off.len() > tolerance.pixels {
                faults.push(format!("{label} without {hidden}: {} differ, first {:?}", off.len(), off[0]));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
