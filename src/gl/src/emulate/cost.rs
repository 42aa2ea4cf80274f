//! Rough prices, by which a draw that can be emulated in two ways takes the cheaper.
//!
//! The unit is the time in which a phone's GPU converts one index, about a nanosecond. Both ways give the same picture,
//! so a price need only be right to within a small factor. Waiting for the GPU has a fixed price, and so no emulation
//! spends more than that on work that the draw's own size does not call for.

/// The caller waits for the GPU, which then idles until the caller has queued more.
pub const WAIT: u64 = 1 << 21;
/// A conversion of any size: its buffer, its dispatch and its barriers.
pub const DISPATCH: u64 = 6 << 10;
/// A direct draw, or an indirect one that is a Vulkan command of its own.
pub const DRAW: u64 = 256;
/// An empty draw within one indirect command.
pub const EMPTY_DRAW: u64 = 64;
/// A barrier inside a render pass, and the draw that follows it.
pub const BARRIER: u64 = 8 << 10;
/// Starting and ending a render pass.
pub const RENDER_PASS: u64 = 64 << 10;

/// The most indices that one dispatch converts ahead of need. They fill half of the 128 MiB that Vulkan lets any storage
/// buffer have (`maxStorageBufferRange`).
pub const MOST_CONVERTED: u32 = 1 << 24;
