//! The server, driven through the wire on a real Vulkan device, with no GL in between.

mod blits;
mod client;
mod conversions;
mod draws;
mod faults;
mod passes;
