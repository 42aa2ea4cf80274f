//! The process's one device, which every display shares. Any thread.
//!
//! Its server starts when a display is first initialised, never at load, and runs until exit. If the device is lost,
//! the next context or surface starts another; the old one lasts until all that was made on it is destroyed.

use std::sync::Arc;

use parking_lot::Mutex;
use tuff_gl::Device;
use tuff_wire::{Link, Settings};

use crate::environment::ENVIRONMENT;

struct State {
    latest: Option<Arc<Device>>,
    /// Why the last start failed, which is logged only once.
    failure: Option<tuff_vulkan::Error>,
    is_exiting: bool,
}

static STATE: Mutex<State> = Mutex::new(State { latest: None, failure: None, is_exiting: false });

/// Starts a server if there is none that works. If that fails, logs why, and gives the lost device if there is one.
pub fn start() -> Option<Arc<Device>> {
    let state = &mut *STATE.lock();
    if state.is_exiting || state.latest.as_ref().is_some_and(|device| !device.link().is_lost()) {
        return state.latest.clone();
    }
    // Its windows must be free for the next.
    state.latest.iter().for_each(|lost| lost.link().stop_server());
    // The same settings mean the same driver, which displays have described already.
    match state.latest.as_ref().map_or_else(start_server, |lost| tuff_vulkan::start(&lost.link().settings)) {
        Ok(link) => {
            tracing::info!("Tuff {} on {}", env!("CARGO_PKG_VERSION"), link.capabilities.device_name);
            crate::stats::start(&link);
            crate::exit::watch_process();
            crate::winsys::current::thread_end_key();
            (state.latest, state.failure) = (Some(Device::new(link, ENVIRONMENT.glsl_policy)), None);
        }
        Err(error) if state.failure.as_ref() == Some(&error) => {}
        Err(error) => tracing::error!("Tuff cannot start: {}", state.failure.insert(error)),
    }
    state.latest.clone()
}

/// For whoever has a display, and so knows that a device was started.
pub fn usable() -> Arc<Device> {
    start().expect("a display has a device")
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

/// The link to the last server that was started.
pub fn running() -> Option<Arc<Link>> {
    STATE.lock().latest.as_ref().map(|device| device.link().clone())
}

/// The device to shut down, after which no other starts.
pub fn take_for_exit() -> Option<Arc<Device>> {
    let mut state = STATE.lock();
    state.is_exiting = true;
    state.latest.clone()
}
