//! Why the server could not start, or could not do one thing.

use std::fmt;

use ash::vk;

/// A failure, worded so that it fits one line of a log.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Error {
    /// Something that Tuff cannot run without is absent. The text says what.
    Missing(String),
    /// Host memory, device memory or the budget ran out.
    OutOfMemory,
    /// A Vulkan call failed for another reason.
    Vulkan(vk::Result),
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

impl From<vk::Result> for Error {
    fn from(result: vk::Result) -> Self {
        match result {
            vk::Result::ERROR_OUT_OF_HOST_MEMORY
            | vk::Result::ERROR_OUT_OF_DEVICE_MEMORY
            | vk::Result::ERROR_TOO_MANY_OBJECTS => Self::OutOfMemory,
            other => Self::Vulkan(other),
        }
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self::Missing(format!("a thread could not be started: {error}"))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Missing(what) => f.write_str(what),
            Self::OutOfMemory => f.write_str("out of memory"),
            Self::Vulkan(result) => write!(f, "the Vulkan driver answered {result:?}"),
        }
    }
}

impl std::error::Error for Error {}
