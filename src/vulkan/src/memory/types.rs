//! Which Vulkan memory types serve each kind of use, best first.
//!
//! A pure policy, decided once at start.

use ash::vk::{self, MemoryPropertyFlags as Flags};

/// Who touches a piece of memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Traffic {
    /// Only the device.
    Device,
    /// The host writes it in order, and the device reads it.
    Upload,
    /// The host reads it too, so it should be cached.
    Download,
}

/// The indices of the types that can serve `traffic`. Later ones are for when the earlier are full.
pub fn ranked(memory: &vk::PhysicalDeviceMemoryProperties, traffic: Traffic, map_video_memory: bool) -> Vec<u32> {
    let mapped = Flags::HOST_VISIBLE | Flags::HOST_COHERENT;
    let ordinary = mapped | Flags::DEVICE_LOCAL | Flags::HOST_CACHED;
    let flags = |index: u32| memory.memory_types[index as usize].property_flags;
    let mut types: Vec<u32> = (0..memory.memory_type_count)
        .filter(|&index| ordinary.contains(flags(index)))
        .filter(|&index| traffic == Traffic::Device || flags(index).contains(mapped))
        .collect();
    types.sort_by_key(|&index| {
        let has = |flag| flags(index).contains(flag);
        match traffic {
            Traffic::Device => (!has(Flags::DEVICE_LOCAL), has(Flags::HOST_VISIBLE)),
            Traffic::Upload => (has(Flags::DEVICE_LOCAL) != map_video_memory, has(Flags::HOST_CACHED)),
            Traffic::Download => (!has(Flags::HOST_CACHED), has(Flags::DEVICE_LOCAL)),
        }
    });
    types
}

#[cfg(test)]
mod tests {
    use super::*;

    fn discrete() -> vk::PhysicalDeviceMemoryProperties {
        let mapped = Flags::HOST_VISIBLE | Flags::HOST_COHERENT;
        let types = [
            Flags::empty(),
            Flags::DEVICE_LOCAL,
            mapped,
            mapped | Flags::HOST_CACHED,
            mapped | Flags::DEVICE_LOCAL,
            Flags::DEVICE_LOCAL | Flags::LAZILY_ALLOCATED,
        ];
        let mut memory = vk::PhysicalDeviceMemoryProperties { memory_type_count: 6, ..Default::default() };
        for (slot, flags) in memory.memory_types.iter_mut().zip(types) {
            slot.property_flags = flags;
        }
        memory
    }

    #[test]
    fn each_use_gets_its_own_kind_first_and_can_spill() {
        assert_eq!(ranked(&discrete(), Traffic::Device, true), [1, 4, 0, 2, 3]);
        assert_eq!(ranked(&discrete(), Traffic::Upload, true), [4, 2, 3]);
        assert_eq!(ranked(&discrete(), Traffic::Upload, false), [2, 3, 4]);
        assert_eq!(ranked(&discrete(), Traffic::Download, true), [3, 2, 4]);
    }
}
