//! The driver's cache of one program's pipelines, kept on disk between runs.
//!
//! Used on any thread. A cache for each program means that a start reads only what it uses, and that
//! nothing is lost when the process is killed, as Android's are.

use std::sync::Arc;

use ash::vk;
use parking_lot::Mutex;
use tuff_cache::{Digest, Folder};

use crate::device::{Device, Owned};
use crate::error::Result;

pub struct Cache {
    pub raw: Owned<vk::PipelineCache>,
    name: Digest,
    /// How much the file holds. A driver's cache only grows, so more than this is news.
    saved_bytes: Mutex<usize>,
}

impl Cache {
    /// `name` covers the driver and the device, as well as the code.
    pub fn load(device: &Arc<Device>, folder: &Folder, name: Digest) -> Result<Self> {
        let data = folder.read(name).unwrap_or_default();
        // SAFETY: the data is empty, or passed its checksum and came from this driver on this device.
        let raw =
            unsafe { device.create_pipeline_cache(&vk::PipelineCacheCreateInfo::default().initial_data(&data), None)? };
        let saved_bytes = Mutex::new(data.len().max(size_of::<vk::PipelineCacheHeaderVersionOne>()));
        Ok(Self { raw: device.own(raw), name, saved_bytes })
    }

    pub fn save(&self, device: &Device, folder: &Folder) {
        let mut saved_bytes = self.saved_bytes.lock();
        // SAFETY: the cache is alive, and locks itself.
        let data = unsafe { device.get_pipeline_cache_data(*self.raw) }.unwrap_or_default();
        if data.len() > *saved_bytes {
            *saved_bytes = data.len();
            folder.write(self.name, &data);
        }
    }
}
