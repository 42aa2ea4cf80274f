//! Rewrites vertices, indices and indirect draws that the device cannot fetch, in compute.
//!
//! Server thread only. Like a copy, a conversion runs ahead of the open pass whenever it can.
//! The constants are laid out as the shaders in `shaders/` read them.

use ash::vk;
use smallvec::SmallVec;
use tuff_wire::{BufferOffset, Counter, IndirectDraws, record};

use crate::device::{Device, Result, Skip};
use crate::passes::Scheduler;
use crate::pipelines::{Descriptor, PipelineKey, Pipelines, Shader, push_stages};
use crate::resources::{Access, Buffer};
use crate::transfer::copy_buffer;

const DESTINATION: usize = 1;
const GROUP_SIZE: u32 = 64;
/// The number of workgroups that every device can dispatch along one axis. The shaders loop over the rest.
const MAX_GROUPS: u32 = 65535;

pub fn convert_vertices(
    scheduler: &mut Scheduler,
    pipelines: &mut Pipelines,
    record: &record::ConvertVertices,
) -> Result<()> {
    let &record::ConvertVertices { source, format, stride, repeats, count, destination } = record;
    let element_bytes = format.converted().bytes();
    convert(
        scheduler,
        pipelines,
        Shader::ConvertVertices,
        &[source, destination],
        count,
        element_bytes,
        [format.words(), [stride, repeats, 0, 0]],
    )
}

pub fn convert_indices(
    scheduler: &mut Scheduler,
    pipelines: &mut Pipelines,
    record: &record::ConvertIndices,
) -> Result<()> {
    let &record::ConvertIndices { source, index_type, count, rewrite, restart, destination } = record;
    let input = [index_type.bytes(), count, restart.is_some().into(), restart.unwrap_or(0)];
    let [rule, _] = rewrite.words();
    convert(
        scheduler,
        pipelines,
        Shader::ConvertIndices,
        &[source, destination],
        rewrite.output_count(count),
        4,
        [input, rule],
    )
}

pub fn convert_draws(
    scheduler: &mut Scheduler,
    pipelines: &mut Pipelines,
    record: &record::ConvertDraws,
) -> Result<()> {
    let &record::ConvertDraws { draws, limit, layout, destination } = record;
    if let Some(source) = limit {
        let destination = BufferOffset { offset: destination.offset - 4, ..destination };
        copy_buffer(scheduler, &record::CopyBuffer { source, destination, size: 4 })?;
    }
    let [period, part_length] = layout.map_or([0; 2], |it| [it.period, it.part_length()]);
    let flags = u32::from(draws.is_indexed) | u32::from(limit.is_some()) << 1;
    let rule = layout.map_or([0; 4], |it| [it.advance, it.reach, it.corners, it.inputs]);
    let bytes = IndirectDraws::draw_bytes(draws.is_indexed || layout.is_some());
    let parameters = [[draws.stride, flags, period, part_length], rule];
    convert(scheduler, pipelines, Shader::ConvertDraws, &[draws.start, destination], draws.count, bytes, parameters)
}

pub fn find_runs(
    scheduler: &mut Scheduler,
    pipelines: &mut Pipelines,
    &record::FindRuns { room, scan }: &record::FindRuns,
) -> Result<()> {
    (0..).zip([scan.blocks(), 1, scan.blocks()]).try_for_each(|(phase, count)| {
        let parameters = [[phase, scan.indices, scan.block_length(), scan.blocks()], scan.rewrite.spacing()];
        convert(scheduler, pipelines, Shader::FindRuns, &[room, room], count, 4, parameters)
    })
}

pub fn count_pulled_vertices(
    scheduler: &mut Scheduler,
    pipelines: &mut Pipelines,
    record: &record::CountPulledVertices,
) -> Result<()> {
    let &record::CountPulledVertices { source, list, destination } = record;
    let (table, runs) = list.runs.map_or((source, 0), |range| (range.start(), range.size / 8));
    let parameters = [[list.inputs, list.vertices, list.corners, runs], list.rewrite.spacing()];
    convert(
        scheduler,
        pipelines,
        Shader::CountPulledVertices,
        &[source, destination, table],
        1,
        IndirectDraws::draw_bytes(false),
        parameters,
    )
}

pub fn count_stored_vertices(
    scheduler: &mut Scheduler,
    pipelines: &mut Pipelines,
    record: &record::CountStoredVertices,
) -> Result<()> {
    let &record::CountStoredVertices { source, count, destination } = record;
    let parameters = [[count.divisor, count.earlier, count.vertices, count.instances], [0; 4]];
    convert(
        scheduler,
        pipelines,
        Shader::CountStoredVertices,
        &[source, destination],
        1,
        IndirectDraws::draw_bytes(false),
        parameters,
    )
}

/// Dispatches a conversion shader for `count` elements. `ranges` are the source, the destination, and perhaps a table.
pub fn convert(
    scheduler: &mut Scheduler,
    pipelines: &mut Pipelines,
    shader: Shader,
    ranges: &[BufferOffset],
    count: u32,
    element_bytes: u32,
    parameters: [[u32; 4]; 2],
) -> Result<()> {
    if count == 0 {
        return Ok(());
    }
    let destination = scheduler.resources.buffers.map.get(ranges[DESTINATION].buffer).ok_or(Skip::DestroyedBuffer)?;
    let count = count.min(destination.clamp(ranges[DESTINATION].offset, u32::MAX) / element_bytes);
    dispatch(scheduler, pipelines, shader, ranges, count, element_bytes, &parameters)
}

/// The same as [`convert`], for a caller that has checked that the shader stays inside the destination.
pub fn dispatch(
    scheduler: &mut Scheduler,
    pipelines: &mut Pipelines,
    shader: Shader,
    ranges: &[BufferOffset],
    count: u32,
    element_bytes: u32,
    parameters: &[[u32; 4]],
) -> Result<()> {
    let buffers = ranges.iter().map(|range| scheduler.resources.buffers.map.get(range.buffer).copied());
    let buffers = buffers.collect::<Option<SmallVec<[_; 3]>>>().ok_or(Skip::DestroyedBuffer)?;
    let handle = pipelines.internal_program(scheduler.targets, shader)?;
    (0..).zip(&buffers).try_for_each(|(binding, buffer)| scheduler.order_buffer(buffer, DESTINATION == binding))?;
    scheduler.resources.buffers.note_device_write(ranges[DESTINATION].buffer);
    if count == 0 {
        return Ok(());
    }
    let pipeline = pipelines.select(handle, PipelineKey::default(), scheduler.targets)?.pipeline.wait()?;
    let layout = &pipelines.programs.get(handle).ok_or(Skip::NoProgram)?.shaders.layout;

    let (descriptors, starts): (SmallVec<[_; 3]>, SmallVec<[_; 3]>) =
        buffers.iter().zip(ranges).map(|(buffer, &place)| window(scheduler.device, buffer, place)).unzip();
    let set = pipelines.descriptors.set(scheduler.device, layout.sets[2], &descriptors)?;
    let extents = [starts[0], starts[DESTINATION] / 4, count, starts.get(2).map_or(0, |table| table / 4)];
    let constants = shader.constants(&[extents].iter().chain(parameters).copied().collect::<SmallVec<[_; 8]>>());
    scheduler.encoder.prepare_dispatch()?;
    let kinds = vk::AccessFlags::SHADER_READ | vk::AccessFlags::SHADER_WRITE;
    scheduler.encoder.use_buffers(Access::new(vk::PipelineStageFlags::COMPUTE_SHADER, kinds));
    let (device, commands, point) =
        (scheduler.device, scheduler.encoder.uncounted_commands(), vk::PipelineBindPoint::COMPUTE);
    device.counters.add(Counter::VulkanCommands, 4);
    device.counters.add(Counter::BytesConverted, u64::from(count) * u64::from(element_bytes));
    // SAFETY: the use was declared, the set has the program's layout, and passes bind everything afresh.
    unsafe {
        device.cmd_bind_pipeline(commands, point, pipeline);
        device.cmd_bind_descriptor_sets(commands, point, *layout.raw, 2, &[set], &[]);
        device.cmd_push_constants(commands, *layout.raw, push_stages(point), 0, bytemuck::cast_slice(&constants));
        device.cmd_dispatch(commands, count.div_ceil(GROUP_SIZE).min(MAX_GROUPS), 1, 1);
    }
    Ok(())
}

/// Returns a descriptor that reaches `start`, and the offset of `start` within it. The descriptor covers the whole
/// block where it can, so that its set is found in the cache again.
fn window(device: &Device, buffer: &Buffer, start: BufferOffset) -> (Descriptor, u32) {
    let (limits, address) = (device.limits(), buffer.address(start.offset));
    let alignment = (limits.min_storage_buffer_offset_alignment as u32).max(4);
    let offset = if buffer.block.size <= limits.max_storage_buffer_range { 0 } else { address / alignment * alignment };
    let range = (buffer.block.size - offset).min(limits.max_storage_buffer_range);
    (Descriptor::Buffer { block: buffer.storage.block, raw: buffer.block.raw, offset, range }, address - offset)
}
