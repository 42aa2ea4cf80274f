//! A context's side of the wire to the server: its stream of records, its transient memory, and memory allocation.
//!
//! Everything here belongs to one context, and runs on that context's thread.

mod members;
mod recorder;
mod ring;

pub use members::{Change, Member, Members};
pub use recorder::{MAX_BUFFER_BYTES, Recorder, Scratch};
