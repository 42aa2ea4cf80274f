//! Set layouts, pipeline layouts, and a cache of descriptor sets by their contents.
//!
//! Server thread only. A set is written once and never changed. Keys hold identities that are never
//! reused, so a set that names a destroyed object is simply never found again; when there are too
//! many, the whole cache is retired between submissions.

use std::mem;
use std::sync::Arc;

use ash::vk;
use rustc_hash::FxHashMap;
use tuff_wire::Counter;

use super::descriptor_buffer::{BUFFER_SETS, Placement};
use super::intern::{Id, Interner};
use crate::device::{Device, Owned, Result, Uid};
use crate::queue::Garbage;

pub const SETS: usize = 3;
const SETS_IN_POOL: u32 = 256;
const MAX_CACHED_SETS: usize = 16 * 1024;

/// One binding of a set layout.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Entry {
    pub binding: u32,
    pub kind: vk::DescriptorType,
    pub count: u32,
    pub stages: vk::ShaderStageFlags,
}

pub type SetLayoutId = Id<Vec<Entry>>;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Descriptor {
    Buffer { block: u32, raw: vk::Buffer, offset: u32, range: u32 },
    Image { uid: Uid, view: vk::ImageView, sampler: vk::Sampler, layout: vk::ImageLayout },
    Texels { uid: Uid, view: vk::BufferView },
}

/// The stages that push constants are for. They are never both graphics and compute, because lavapipe 22.3 crashes on
/// constants for a kind of pipeline that has not been bound.
pub fn push_stages(point: vk::PipelineBindPoint) -> vk::ShaderStageFlags {
    match point {
        vk::PipelineBindPoint::COMPUTE => vk::ShaderStageFlags::COMPUTE,
        _ => vk::ShaderStageFlags::ALL_GRAPHICS,
    }
}

pub fn push_range(point: vk::PipelineBindPoint) -> vk::PushConstantRange {
    vk::PushConstantRange { stage_flags: push_stages(point), offset: 0, size: tuff_wire::PUSH_CONSTANT_BYTES as u32 }
}

pub fn create_set_layout(
    device: &Arc<Device>,
    entries: &[Entry],
    flags: vk::DescriptorSetLayoutCreateFlags,
) -> Result<Owned<vk::DescriptorSetLayout>> {
    let binding = |entry: &Entry| {
        vk::DescriptorSetLayoutBinding::default()
            .binding(entry.binding)
            .descriptor_type(entry.kind)
            .descriptor_count(entry.count)
            .stage_flags(entry.stages)
    };
    let bindings: Vec<_> = entries.iter().map(binding).collect();
    let info = vk::DescriptorSetLayoutCreateInfo::default().flags(flags).bindings(&bindings);
    // SAFETY: the bindings are distinct, `info` outlives the call, and the new layout has no other owner.
    Ok(unsafe { device.own(device.create_descriptor_set_layout(&info, None)?) })
}

pub struct Layout {
    pub raw: Owned<vk::PipelineLayout>,
    pub sets: [SetLayoutId; SETS],
    /// For a layout whose descriptors are in a buffer, where they go. `sets` then means nothing.
    pub in_buffer: Option<[Placement; BUFFER_SETS]>,
}

struct SetLayout {
    raw: Owned<vk::DescriptorSetLayout>,
    sets: FxHashMap<Box<[Descriptor]>, vk::DescriptorSet>,
}

#[derive(Default)]
pub struct Descriptors {
    entries: Interner<Vec<Entry>>,
    /// The layouts, indexed by [`SetLayoutId`]. Each is created on first use.
    set_layouts: Vec<Option<SetLayout>>,
    layouts: FxHashMap<(vk::PipelineBindPoint, [SetLayoutId; SETS]), Arc<Layout>>,
    pools: Vec<Owned<vk::DescriptorPool>>,
    cached: usize,
}

impl Descriptors {
    /// Returns the pipeline layout for `sets`. All layouts of one bind point have the same push-constant range, so the
    /// constants survive a change of program.
    pub fn layout(
        &mut self,
        device: &Arc<Device>,
        point: vk::PipelineBindPoint,
        sets: &[Vec<Entry>; SETS],
    ) -> Result<Arc<Layout>> {
        let ids = sets.each_ref().map(|entries| self.entries.intern(entries));
        if let Some(layout) = self.layouts.get(&(point, ids)) {
            return Ok(layout.clone());
        }
        let used = sets.iter().rposition(|entries| !entries.is_empty()).map_or(0, |last| last + 1);
        let set_layouts: Vec<_> = ids[..used].iter().map(|&id| self.set_layout(device, id)).collect::<Result<_>>()?;
        let push = [push_range(point)];
        let info = vk::PipelineLayoutCreateInfo::default().set_layouts(&set_layouts).push_constant_ranges(&push);
        // SAFETY: the set layouts are alive.
        let raw = unsafe { device.own(device.create_pipeline_layout(&info, None)?) };
        let layout = Arc::new(Layout { raw, sets: ids, in_buffer: None });
        self.layouts.insert((point, ids), layout.clone());
        Ok(layout)
    }

    fn set_layout(&mut self, device: &Arc<Device>, id: SetLayoutId) -> Result<vk::DescriptorSetLayout> {
        self.set_layouts.resize_with(self.set_layouts.len().max(id.index() + 1), || None);
        if let Some(layout) = &self.set_layouts[id.index()] {
            return Ok(*layout.raw);
        }
        let raw = create_set_layout(device, &self.entries[id], Default::default())?;
        Ok(*self.set_layouts[id.index()].insert(SetLayout { raw, sets: FxHashMap::default() }).raw)
    }

    /// The set that holds `contents`, which has one item for each element of each binding, in order.
    #[inline]
    pub fn set(&mut self, device: &Arc<Device>, id: SetLayoutId, contents: &[Descriptor]) -> Result<vk::DescriptorSet> {
        match self.set_layouts[id.index()].as_ref().and_then(|layout| layout.sets.get(contents)) {
            Some(&set) => Ok(set),
            None => self.make_set(device, id, contents),
        }
    }

    #[cold]
    fn make_set(
        &mut self,
        device: &Arc<Device>,
        id: SetLayoutId,
        contents: &[Descriptor],
    ) -> Result<vk::DescriptorSet> {
        let layout = self.set_layout(device, id)?;
        let set = self.allocate(device, layout, contents.len() as u32)?;
        let elements = self.entries[id].iter().flat_map(|entry| (0..entry.count).map(move |element| (entry, element)));
        for ((entry, element), descriptor) in elements.zip(contents) {
            let write = vk::WriteDescriptorSet::default()
                .dst_set(set)
                .dst_binding(entry.binding)
                .dst_array_element(element)
                .descriptor_type(entry.kind);
            // SAFETY: the set is new, and each descriptor was resolved for its binding's kind.
            let update = |write| unsafe { device.update_descriptor_sets(&[write], &[]) };
            match *descriptor {
                Descriptor::Buffer { raw, offset, range, .. } => {
                    update(write.buffer_info(&[vk::DescriptorBufferInfo {
                        buffer: raw,
                        offset: offset.into(),
                        range: range.into(),
                    }]))
                }
                Descriptor::Image { view, sampler, layout, .. } => {
                    update(write.image_info(&[vk::DescriptorImageInfo {
                        sampler,
                        image_view: view,
                        image_layout: layout,
                    }]))
                }
                Descriptor::Texels { view, .. } => update(write.texel_buffer_view(&[view])),
            }
        }
        if let Some(layout) = &mut self.set_layouts[id.index()] {
            layout.sets.insert(contents.into(), set);
        }
        self.cached += 1;
        device.counters.add(Counter::ObjectsCreated, 1);
        Ok(set)
    }

    fn allocate(
        &mut self,
        device: &Arc<Device>,
        layout: vk::DescriptorSetLayout,
        descriptors: u32,
    ) -> Result<vk::DescriptorSet> {
        use vk::DescriptorType as Kind;
        let layouts = [layout];
        let from = |pool: vk::DescriptorPool| {
            let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&layouts);
            // SAFETY: only this thread uses the pool, and a full one fails cleanly.
            unsafe { device.allocate_descriptor_sets(&info) }.map(|sets| sets[0])
        };
        if let Some(Ok(set)) = self.pools.last().map(|pool| from(**pool)) {
            return Ok(set);
        }
        let for_each_set = [
            (Kind::UNIFORM_BUFFER_DYNAMIC, 2),
            (Kind::UNIFORM_BUFFER, 1),
            (Kind::COMBINED_IMAGE_SAMPLER, 4),
            (Kind::UNIFORM_TEXEL_BUFFER, 1),
            (Kind::STORAGE_BUFFER, 1),
            (Kind::STORAGE_IMAGE, 1),
            (Kind::STORAGE_TEXEL_BUFFER, 1),
            (Kind::INPUT_ATTACHMENT, 1),
        ];
        let sizes = for_each_set
            .map(|(ty, count)| vk::DescriptorPoolSize { ty, descriptor_count: descriptors.max(count * SETS_IN_POOL) });
        let info = vk::DescriptorPoolCreateInfo::default().max_sets(SETS_IN_POOL).pool_sizes(&sizes);
        // SAFETY: `info` outlives the call, and the new pool has no other owner.
        let owned = unsafe { device.own(device.create_descriptor_pool(&info, None)?) };
        let pool = *owned;
        self.pools.push(owned);
        Ok(from(pool)?)
    }

    pub fn is_full(&self) -> bool {
        self.cached > MAX_CACHED_SETS
    }

    /// Hands every set over for deferred deletion. No pass is pending.
    pub fn forget_sets(&mut self, garbage: &mut Garbage) {
        self.set_layouts.iter_mut().flatten().for_each(|layout| layout.sets.clear());
        garbage.object(mem::take(&mut self.pools));
        self.cached = 0;
    }
}
