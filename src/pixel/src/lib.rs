//! The table of pixel formats, and conversion between them.

mod format;
mod swizzle;

pub use format::{Format, FormatInfo, Numeric};
pub use swizzle::{Aspect, Channel, Swizzle};
