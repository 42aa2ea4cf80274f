//! The process's one device, which every display shares. Any thread.
//!
//! Its server starts when a display is first initialised, never at load, and runs until exit.

use std::sync::{Arc, OnceLock};

use tuff_gl::Device;
use tuff_wire::Link;

use crate::environment::ENVIRONMENT;

static DEVICE: OnceLock<Option<Arc<Device>>> = OnceLock::new();

/// Starts the server if need be. Without a usable Vulkan device, logs why, once.
pub fn start() -> Option<&'static Arc<Device>> {
    let start = || match tuff_vulkan::start(&ENVIRONMENT.device) {
        Ok(link) => {
            crate::exit::watch_process();
            Some(Device::new(link, ENVIRONMENT.glsl_policy))
        }
        Err(error) => {
            tracing::error!("{error}");
            None
        }
    };
    DEVICE.get_or_init(start).as_ref()
}

/// The link to the server, if it has been started.
pub fn running() -> Option<&'static Arc<Link>> {
    DEVICE.get()?.as_ref().map(|device| device.link())
}
