//! The server that applies wire records to Vulkan.
