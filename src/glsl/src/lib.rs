//! GLSL in; SPIR-V, reflection and messages out.
//!
//! [`compile`] checks one shader, [`link`] joins shaders into a [`Program`] and lays out its resources, and
//! [`Program::emit`] writes SPIR-V for one [`Variant`] of the GL state that Vulkan leaves to shaders.
//! The crate has no global state and knows no GPU.

#![forbid(unsafe_code)]

mod extension;
mod log;
mod options;
mod reflection;
mod state;
mod variant;

pub use extension::{Extension, Extensions};
pub use log::Log;
pub use options::*;
pub use reflection::*;
pub use state::*;
pub use variant::*;

/// A checked shader. Clones share it.
#[derive(Clone)]
pub struct Shader {
    stage: Stage,
    version: Version,
    log: Log,
}

impl Shader {
    pub fn stage(&self) -> Stage {
        self.stage
    }

    pub fn version(&self) -> Version {
        self.version
    }

    /// The warnings.
    pub fn log(&self) -> &Log {
        &self.log
    }
}

/// Linked shaders, with one resource layout that serves every variant.
pub struct Program {
    reflection: Reflection,
    log: Log,
}

impl Program {
    pub fn reflection(&self) -> &Reflection {
        &self.reflection
    }

    /// The warnings.
    pub fn log(&self) -> &Log {
        &self.log
    }

    /// Clears the parts of `variant` that cannot change this program's code, so that equal results share modules.
    pub fn relevant(&self, variant: &Variant) -> Variant {
        *variant
    }

    /// One module for each linked stage, in pipeline order.
    pub fn emit(&self, _variant: &Variant) -> Vec<Module> {
        Vec::new()
    }
}

/// SPIR-V for Vulkan 1.1 with the entry point `main`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Module {
    pub stage: Stage,
    pub words: Vec<u32>,
}

/// Compiles one shader. The strings of `glShaderSource` are passed joined together.
pub fn compile(_stage: Stage, _source: &[u8], _options: &Options) -> Result<Shader, Log> {
    Err(Log::link_error("the compiler is not built yet"))
}

/// Links shaders, of which several may have the same stage.
pub fn link(_shaders: &[&Shader], _options: &LinkOptions) -> Result<Program, Log> {
    Err(Log::link_error("the linker is not built yet"))
}
