//! Counts emulated draws by their reasons, and tells the log and the timeline of each if they are listening.

use std::fmt::Arguments;

use tuff_wire::Counter;

use crate::{emulate::Emulations, objects::Bindings, state::Mode, stream::Recorder};

/// Reports a draw of the current program, if it has any reasons.
#[inline(always)]
pub fn report(recorder: &mut Recorder, bindings: &Bindings, mode: Mode, reasons: Emulations) {
    #[cold]
    fn explain_draw(recorder: &Recorder, bindings: &Bindings, mode: Mode, reasons: Emulations) {
        explain(recorder, bindings, format_args!("a draw of {mode:?} is emulated"), reasons.counters());
    }
    if !reasons.is_empty() {
        count(recorder, reasons.counters());
        if recorder.explains_emulations {
            explain_draw(recorder, bindings, mode, reasons);
        }
    }
}

/// Reports a dispatch, or a command that is turned into other draws, which report for themselves. `what` is a clause.
#[cold]
pub fn report_command(recorder: &mut Recorder, bindings: &Bindings, what: &str, reasons: &[Counter]) {
    count(recorder, reasons.iter().copied());
    if recorder.explains_emulations {
        explain(recorder, bindings, format_args!("{what}"), reasons.iter().copied());
    }
}

#[inline(always)]
fn count(recorder: &mut Recorder, reasons: impl Iterator<Item = Counter>) {
    recorder.stream.count(Counter::EmulatedDraws);
    // Every draw of quads comes here, and a `for` loop would leave the iterator's `next` as a call.
    reasons.for_each(|counter| recorder.stream.count(counter));
}

fn explain(recorder: &Recorder, bindings: &Bindings, what: Arguments, reasons: impl Iterator<Item = Counter>) {
    let program = bindings.program.drawing().map_or_else(|_| "no program".into(), |it| it.label.get());
    let reasons: Vec<_> = reasons.map(Counter::name).collect();
    tracing::debug!("{what} for {}, with {program}", reasons.join(", "));
    if let Some(timeline) = recorder.channel().counters.timeline.get() {
        reasons.into_iter().for_each(|reason| timeline.count_emulation(program.clone(), reason));
    }
}
