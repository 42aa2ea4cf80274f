//! The commands that only the compatibility profile has, and what the other commands need of that profile.
//!
//! The shims refuse these commands in any other context. The core's commands call the functions that are exported here,
//! and pass the results down as plain values, so that no lower layer names the legacy one.

mod arrays;
mod assembly;
mod attribute_stack;
mod bitmap;
mod direct_state;
mod evaluator;
mod fixed;
mod immediate;
mod kept;
mod list;
mod matrix;
mod pixel_transfer;
mod pixels;
pub mod query;
mod selection;
mod unpack;
mod values;

pub use bitmap::read_bits;
pub use direct_state::on_indexed_unit;
pub use fixed::{keep_tracked_color, set_point_parameter};
pub use immediate::{apply_doubles, divert_draw, diverts, flush_batch, give_value, is_inside_primitive};
pub use kept::{KeptPixels, unpacked_length};
pub use list::CompiledCommand;
pub use pixel_transfer::pixel_operations;
pub use pixels::{clear_accumulation, has_accumulation};
pub use unpack::{GivenPixels, with_pixels};

use crate::{Context, legacy::Drawing};

/// Borrows the parts of a context that the legacy layer draws with.
#[inline(always)]
fn drawing(context: &mut Context) -> Drawing<'_> {
    let Context { draws: path, dirty, pipeline, bindings, recorder, legacy, .. } = context;
    Drawing { path, dirty, pipeline, bindings, recorder, legacy }
}
