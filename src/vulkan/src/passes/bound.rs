//! What the open pass's command list has bound, so that only differences are recorded.
//!
//! Server thread only. It describes the list, not a context, and is reset with the list.

use std::num::NonZero;

use ash::vk;
use ash::vk::Handle;
use smallvec::SmallVec;
use tuff_wire::{MAX_VERTEX_ATTRIBUTES, ProgramHandle};

use super::commands::{Command, CommandList, RareCommand};
use super::extended::StateSet;
use crate::device::Uid;
use crate::pipelines::{BUFFER_SETS, Descriptor, Layout, MAX_DYNAMIC_OFFSETS, PipelineKey, SETS, SetLayoutId};

/// A uniform buffer of the bound set, and what must stay the same for only its dynamic offset to change.
pub struct DynamicUniform {
    pub slot: usize,
    pub block: u32,
    /// The size that the client gave.
    pub size: u32,
    /// The last offset at which the descriptor's range fits the block.
    pub last_offset: u32,
}

#[derive(Default)]
pub struct Bound {
    /// The program and the fixed state of the last draw. Several of these may share a pipeline.
    pub key: Option<(ProgramHandle, PipelineKey)>,
    pub pipeline: Option<Uid>,
    pub extended: StateSet,
    /// Whether the pass's pipelines take flat values from the last vertex.
    pub last_provokes: Option<bool>,
    /// Whether the bound pipeline stops before the rasteriser.
    pub discards: bool,
    /// The vertices in each primitive, if two draws of adjacent ranges can be merged into one with the bound pipeline.
    pub joins_by: Option<NonZero<u32>>,
    /// The bytes of vertex output that each vertex of a draw leads to. Zero unless the device limits those.
    pub output_bytes: u64,
    layout: vk::PipelineLayout,
    pub set_layouts: [SetLayoutId; SETS],
    /// The bound descriptor sets. A set is null where nothing usable is bound. One that is in a descriptor buffer has
    /// no handle, and a dummy stands for it.
    pub sets: [vk::DescriptorSet; SETS],
    /// What the bound sets hold.
    pub contents: [Vec<Descriptor>; SETS],
    pub offsets: [u32; MAX_DYNAMIC_OFFSETS],
    /// The current program's uniform buffers, if each has a dynamic offset, and otherwise nothing.
    pub dynamic_uniforms: SmallVec<[DynamicUniform; MAX_DYNAMIC_OFFSETS]>,
    /// While the layout keeps its descriptors in a buffer: the page that is bound for each set, and the set's offset there.
    pages: Option<[vk::DeviceAddress; BUFFER_SETS]>,
    page_offsets: [Option<u32>; BUFFER_SETS],
    vertices: [(vk::Buffer, u32); MAX_VERTEX_ATTRIBUTES],
    /// These are added to each draw's base vertex and first index, so that a draw reaches a slice of a block without
    /// binding it.
    pub vertex_shift: u32,
    pub index_shift: u32,
    pub indices: (vk::Buffer, vk::IndexType),
}

impl Bound {
    pub fn reset(&mut self) {
        *self = Self { contents: std::mem::take(&mut self.contents), ..Self::default() };
    }

    /// Forgets the bindings as a new secondary command buffer starts. The provoking vertex mode belongs to the pass,
    /// and stays.
    pub fn start_command_buffer(&mut self) {
        let last_provokes = self.last_provokes;
        self.reset();
        self.last_provokes = last_provokes;
    }

    /// Makes the next change of state bind its pipeline, and set all of its extended dynamic state.
    pub fn forget_pipeline(&mut self) {
        (self.pipeline, self.extended) = Default::default();
    }

    /// Makes the next draws bind their vertex and index buffers again.
    pub fn forget_buffers(&mut self) {
        (self.vertices, self.indices) = Default::default();
    }

    #[inline]
    pub fn use_layout(&mut self, layout: &Layout, list: &mut CommandList) {
        if self.layout != *layout.raw {
            // Vulkan keeps the sets below the first one whose layout differs.
            let kept = self.set_layouts.iter().zip(layout.sets).take_while(|&(&old, new)| old == new).count();
            self.sets[if layout.in_buffer.is_some() || self.pages.is_some() { 0 } else { kept }..]
                .fill(vk::DescriptorSet::null());
            // Binding a descriptor set unbinds the descriptor buffers.
            (self.pages, self.page_offsets) = (self.pages.filter(|_| layout.in_buffer.is_some()), [None; BUFFER_SETS]);
            (self.layout, self.set_layouts) = (*layout.raw, layout.sets);
            list.push(Command::Layout(self.layout));
        }
    }

    /// Binds the set `index` of a layout that keeps its descriptors in a buffer, at `offset` in `page`.
    pub fn use_set_in_buffer(
        &mut self,
        index: usize,
        (page, offset): (vk::DeviceAddress, u32),
        list: &mut CommandList,
    ) {
        (self.sets[index], self.page_offsets[index]) = (vk::DescriptorSet::from_raw(u64::MAX), Some(offset));
        let mut pages = self.pages.unwrap_or([page; BUFFER_SETS]);
        pages[index] = page;
        // Binding the buffers unsets every offset.
        let rebinds = self.pages.replace(pages) != Some(pages);
        if rebinds {
            list.push_rare(RareCommand::DescriptorBuffers(pages));
        }
        for (set, offset) in self.page_offsets.into_iter().enumerate().filter(|&(set, _)| rebinds || set == index) {
            offset.into_iter().for_each(|offset| list.push(Command::SetInBuffer { index: set as u8, offset }));
        }
    }

    #[inline]
    pub fn use_vertices(&mut self, binding: u8, buffer: vk::Buffer, offset: u32, list: &mut CommandList) {
        let bound = &mut self.vertices[usize::from(binding)];
        if *bound != (buffer, offset) {
            *bound = (buffer, offset);
            list.push(Command::Vertices { binding, buffer, offset });
        }
    }
}
