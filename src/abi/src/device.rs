//! The process's one device, which every display shares. Any thread.
//!
//! Its server starts when a display is first initialised, never at load, and runs until exit.

use std::sync::{Arc, OnceLock};

use tuff_gl::Device;
use tuff_wire::{Link, Settings};

use crate::environment::ENVIRONMENT;

static DEVICE: OnceLock<Option<Arc<Device>>> = OnceLock::new();

/// Starts the server if need be. Without a usable Vulkan device, logs why, once.
pub fn start() -> Option<&'static Arc<Device>> {
    let start = || match start_server() {
        Ok(link) => {
            tracing::info!("Tuff {} on {}", env!("CARGO_PKG_VERSION"), link.capabilities.device_name);
            crate::exit::watch_process();
            crate::winsys::current::thread_end_key();
            Some(Device::new(link, ENVIRONMENT.glsl_policy))
        }
        Err(error) => {
            tracing::error!("Tuff cannot start: {error}");
            None
        }
    };
    DEVICE.get_or_init(start).as_ref()
}

fn start_server() -> Result<Arc<Link>, tuff_vulkan::Error> {
    if let loader @ Some(_) = ENVIRONMENT.launchers_driver.then(crate::launcher::loader).flatten() {
        match tuff_vulkan::start(&Settings { loader, ..ENVIRONMENT.device.clone() }) {
            Ok(link) => return Ok(link),
            // Launchers offer Turnip on every Adreno, even those that it does not know.
            Err(error) => tracing::warn!("trying the system's Vulkan driver, since with the launcher's, {error}"),
        }
    }
    tuff_vulkan::start(&ENVIRONMENT.device)
}

/// The link to the server, if it has been started.
pub fn running() -> Option<&'static Arc<Link>> {
    DEVICE.get()?.as_ref().map(|device| device.link())
}
