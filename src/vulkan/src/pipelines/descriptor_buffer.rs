//! Descriptors that are written into a buffer, for a driver on which a dynamic offset is dear.
//!
//! Server thread only. lavapipe copies a set into freshly mapped memory each time that it is bound with dynamic offsets
//! (`apply_dynamic_offsets` in `lvp_execute.c`), which takes longer than a small draw. So there, a graphics program with
//! uniform blocks, and nothing else but textures, has each set appended to a page whenever it changes.
//! A page is used again once the GPU has finished the submission during which it filled up.

use std::mem;
use std::sync::Arc;

use ash::vk;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use tuff_wire::{Binding, BindingKind};

use super::descriptor::{Descriptor, Entry, Layout, SETS, create_set_layout, push_range};
use crate::device::{Allocation, Device, Error, Feature, Owned, Result, Tenant, Traffic};
use crate::queue::Garbage;

/// The sets that can be in a buffer: the uniform blocks and the textures.
pub const BUFFER_SETS: usize = 2;
pub const BUFFER_USAGE: vk::BufferUsageFlags = vk::BufferUsageFlags::from_raw(
    vk::BufferUsageFlags::RESOURCE_DESCRIPTOR_BUFFER_EXT.as_raw()
        | vk::BufferUsageFlags::SAMPLER_DESCRIPTOR_BUFFER_EXT.as_raw()
        | vk::BufferUsageFlags::SHADER_DEVICE_ADDRESS.as_raw(),
);
const PAGE_BYTES: usize = 256 << 10;
const MAX_IDLE_PAGES: usize = 64;

/// Whether a graphics program with these bindings keeps its descriptors in a buffer.
pub fn suits(device: &Device, bindings: &[Binding]) -> bool {
    let is_block = |binding: &Binding| binding.kind == BindingKind::UniformBuffer;
    device.has(Feature::DescriptorBuffers)
        && bindings.iter().any(is_block)
        && bindings.iter().all(|binding| is_block(binding) || binding.kind == BindingKind::Texture)
}

/// Where the driver wants the descriptors of one set.
pub struct Placement {
    bytes: usize,
    /// The offset and the size of each element of each binding, in order.
    elements: Vec<(usize, usize)>,
    layout: Owned<vk::DescriptorSetLayout>,
}

impl Placement {
    fn new(device: &Arc<Device>, entries: &[Entry]) -> Result<Self> {
        let layout = create_set_layout(device, entries, vk::DescriptorSetLayoutCreateFlags::DESCRIPTOR_BUFFER_EXT)?;
        let sizes = device.probe.limits.descriptor_bytes;
        let place = |entry: &Entry| {
            let size = match entry.kind {
                vk::DescriptorType::COMBINED_IMAGE_SAMPLER => sizes.texture,
                _ if device.has(Feature::RobustBuffers) => sizes.robust_block,
                _ => sizes.block,
            };
            // SAFETY: the layout is one for buffers, and has this binding.
            let start =
                unsafe { device.descriptor_buffers.get_descriptor_set_layout_binding_offset(*layout, entry.binding) };
            (0..entry.count as usize).map(move |element| (start as usize + element * size, size))
        };
        // SAFETY: the layout is one for buffers.
        let bytes = unsafe { device.descriptor_buffers.get_descriptor_set_layout_size(*layout) } as usize;
        let elements = entries.iter().flat_map(place).collect();
        Ok(Self { bytes: bytes.next_multiple_of(sizes.set_alignment), elements, layout })
    }
}

struct Page {
    address: vk::DeviceAddress,
    _buffer: Owned<vk::Buffer>,
    memory: Allocation,
}

fn address_of(device: &Device, buffer: vk::Buffer) -> vk::DeviceAddress {
    // SAFETY: with this row on, blocks and pages are made to have addresses.
    unsafe { device.buffer_addresses.get_buffer_device_address(&vk::BufferDeviceAddressInfo::default().buffer(buffer)) }
}

impl Page {
    fn new(device: &Arc<Device>) -> Result<Self> {
        let info = vk::BufferCreateInfo::default().size(PAGE_BYTES as u64).usage(BUFFER_USAGE);
        // SAFETY: the buffer is bound once, to memory that meets its requirements and outlives it.
        unsafe {
            let buffer = device.own(device.create_buffer(&info, None)?);
            let needs = device.get_buffer_memory_requirements(*buffer);
            let memory = Allocation::new(device, needs, Traffic::Upload, Tenant::SmallBuffer)?;
            let (raw, offset) = memory.binding();
            device.bind_buffer_memory(*buffer, raw, offset)?;
            Ok(Self { address: address_of(device, *buffer), _buffer: buffer, memory })
        }
    }
}

/// Pages that become idle when their submission's garbage is dropped.
struct FullPages(Vec<Page>, Arc<Mutex<Vec<Page>>>);

impl Drop for FullPages {
    fn drop(&mut self) {
        let mut idle = self.1.lock();
        self.0.truncate(MAX_IDLE_PAGES - idle.len());
        idle.append(&mut self.0);
    }
}

#[derive(Default)]
pub struct DescriptorBuffers {
    layouts: FxHashMap<[Vec<Entry>; SETS], Arc<Layout>>,
    /// The page that sets are appended to, and the bytes of it that they have taken.
    open: Option<Page>,
    used: usize,
    full: Vec<Page>,
    idle: Arc<Mutex<Vec<Page>>>,
}

impl DescriptorBuffers {
    /// Returns the pipeline layout for a program that [`suits`] descriptor buffers.
    pub fn layout(&mut self, device: &Arc<Device>, sets: &[Vec<Entry>; SETS]) -> Result<Arc<Layout>> {
        if let Some(layout) = self.layouts.get(sets) {
            return Ok(layout.clone());
        }
        let placements = [Placement::new(device, &sets[0])?, Placement::new(device, &sets[1])?];
        let (set_layouts, push) =
            (placements.each_ref().map(|it| *it.layout), [push_range(vk::PipelineBindPoint::GRAPHICS)]);
        let info = vk::PipelineLayoutCreateInfo::default().set_layouts(&set_layouts).push_constant_ranges(&push);
        // SAFETY: the set layouts are alive, and the new layout has no other owner.
        let raw = unsafe { device.own(device.create_pipeline_layout(&info, None)?) };
        let layout = Arc::new(Layout { raw, sets: Default::default(), in_buffer: Some(placements) });
        Ok(self.layouts.entry(sets.clone()).or_insert(layout).clone())
    }

    /// Appends a set, and returns the address of its page and its offset there.
    pub fn write(
        &mut self,
        device: &Arc<Device>,
        placement: &Placement,
        contents: &[Descriptor],
    ) -> Result<(vk::DeviceAddress, u32)> {
        if self.used + placement.bytes > PAGE_BYTES {
            self.full.extend(self.open.take());
            self.used = 0;
        }
        if self.open.is_none() {
            let idle = self.idle.lock().pop();
            self.open = Some(idle.map_or_else(|| Page::new(device), Ok)?);
        }
        let page = self.open.as_ref().filter(|_| placement.bytes <= PAGE_BYTES).ok_or(Error::OutOfMemory)?;
        let start = page.memory.mapped().ok_or(Error::OutOfMemory)?;
        // SAFETY: these bytes lie inside the page, and no command names them yet.
        let set = unsafe { std::slice::from_raw_parts_mut(start.add(self.used).as_ptr(), placement.bytes) };
        for (&(at, size), descriptor) in placement.elements.iter().zip(contents) {
            let mut write = |kind, data| {
                let info = vk::DescriptorGetInfoEXT::default().ty(kind).data(data);
                // SAFETY: `data` is of this kind and outlives the call, and `size` is that kind's.
                unsafe { device.descriptor_buffers.get_descriptor(&info, &mut set[at..at + size]) }
            };
            match *descriptor {
                Descriptor::Buffer { raw, offset, range, .. } => {
                    let address = address_of(device, raw) + u64::from(offset);
                    let block = vk::DescriptorAddressInfoEXT::default().address(address).range(range.into());
                    write(vk::DescriptorType::UNIFORM_BUFFER, vk::DescriptorDataEXT { p_uniform_buffer: &block })
                }
                Descriptor::Image { view, sampler, layout, .. } => {
                    let image = vk::DescriptorImageInfo { sampler, image_view: view, image_layout: layout };
                    let data = vk::DescriptorDataEXT { p_combined_image_sampler: &image };
                    write(vk::DescriptorType::COMBINED_IMAGE_SAMPLER, data)
                }
                Descriptor::Texels { .. } => unreachable!("a program with texel buffers has descriptor sets"),
            }
        }
        self.used += placement.bytes;
        Ok((page.address, (self.used - placement.bytes) as u32))
    }

    /// Hands the full pages to the submission that is about to be made.
    pub fn retire_pages(&mut self, garbage: &mut Garbage) {
        if !self.full.is_empty() {
            garbage.object(FullPages(mem::take(&mut self.full), self.idle.clone()));
        }
    }
}
