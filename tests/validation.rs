//! Proof that the validation lane can fail.

use ash::vk;

use crate::harness::*;

/// Two writes to one buffer with no barrier between them, straight through Vulkan.
pub unsafe fn write_after_write() {
    let entry = ash::Entry::load().unwrap();
    let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_1);
    let instance =
        entry.create_instance(&vk::InstanceCreateInfo::default().application_info(&application), None).unwrap();
    let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
    let physical = instance.enumerate_physical_devices().unwrap()[0];
    let device =
        instance.create_device(physical, &vk::DeviceCreateInfo::default().queue_create_infos(&queues), None).unwrap();

    let shape = vk::BufferCreateInfo::default().size(256).usage(vk::BufferUsageFlags::TRANSFER_DST);
    let buffer = device.create_buffer(&shape, None).unwrap();
    let needs = device.get_buffer_memory_requirements(buffer);
    let memory_type = needs.memory_type_bits.trailing_zeros();
    let memory = vk::MemoryAllocateInfo::default().allocation_size(needs.size).memory_type_index(memory_type);
    device.bind_buffer_memory(buffer, device.allocate_memory(&memory, None).unwrap(), 0).unwrap();

    let pool = device.create_command_pool(&Default::default(), None).unwrap();
    let one = vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
    let commands = device.allocate_command_buffers(&one).unwrap()[0];
    device.begin_command_buffer(commands, &Default::default()).unwrap();
    device.cmd_fill_buffer(commands, buffer, 0, 256, 1);
    device.cmd_fill_buffer(commands, buffer, 0, 256, 2);
    std::mem::forget(entry);
}

#[test]
#[ignore = "needs the Khronos layer; scripts/test runs it"]
fn a_deliberate_hazard_is_caught() {
    let outcome = Child::new().with_validation().run(write_after_write);
    assert!(outcome.status.success(), "{outcome}");
    assert!(outcome.objection().is_some_and(|line| line.contains("SYNC-HAZARD-WRITE-AFTER-WRITE")), "{outcome}");
}

#[test]
fn a_run_without_the_layer_is_caught() {
    unsafe fn never_starts_vulkan() {}
    let outcome = Child::new().with_validation().run(never_starts_vulkan);
    assert_eq!(outcome.objection(), Some("the loader did not insert the validation layer"));
}
