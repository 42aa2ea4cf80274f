//! The GLSL compiler. It takes GLSL source, and gives SPIR-V for Vulkan, reflection for GL's queries, and info logs.
//!
//! [`compile`] checks one shader, [`link()`] joins shaders into a [`Program`] and lays out its resources, and
//! [`Program::emit`] writes SPIR-V for one [`Variant`] of the GL state that Vulkan leaves to shaders. The crate has no
//! global state and makes no Vulkan call, so it may be used on any thread.
//!
//! The passes, in order, are the modules `preprocess`, `parse` (which also checks types, and folds constants with
//! `fold`), `link` and `emit`. Section numbers in comments are those of the GLSL 4.60 specification, unless they name
//! another. *Lenient mode* is [`Policy::Lenient`], which accepts what desktop drivers accept.
//!
//! ```
//! use tuff_glsl::{Api, LinkOptions, Options, Stage, Variant, compile, link};
//!
//! let source = b"#version 330\nuniform mat4 camera; in vec4 corner; void main() { gl_Position = camera * corner; }";
//! let shader = compile(Stage::Vertex, source, &Options::new(Api::Core))?;
//! let program = link(&[&shader], &LinkOptions::default())?;
//! assert_eq!(program.reflection().uniforms[0].name, "camera");
//! assert_eq!(program.emit(&Variant::default())[0].stage, Stage::Vertex);
//! # Ok::<(), tuff_glsl::Log>(())
//! ```

#![forbid(unsafe_code)]

mod builtin;
mod dialect;
mod emit;
mod extension;
mod fold;
mod image;
mod image_format;
mod ir;
mod layout;
mod link;
mod log;
mod options;
mod parse;
mod preprocess;
mod qualifiers;
mod reflection;
mod sampler;
mod stack;
mod state;
mod token;
mod types;
mod variant;
mod wrapper;

pub use extension::{Extension, Extensions};
pub use image::{EmulatedImages, ImageAccess, PackedView};
pub use image_format::ImageFormat;
pub use link::Excess;
pub use log::Log;
pub use options::*;
pub use preprocess::LOADER_PRAGMA;
pub use reflection::*;
pub use sampler::{Atlas, MAX_EMULATED_LOD_BIAS, SamplerModes, SamplerParameters, SoftwareSamplers};
pub use state::*;
pub use variant::*;
pub use wrapper::{EmittedVariant, VertexRole, Wrapping};

use log::Error;
use serde::{Deserialize, Serialize};
use stack::{MAX_DEPTH, SHALLOW_DEPTH};
use std::sync::Arc;

/// A source longer than this is compiled on the large stack straight away, since a second attempt would cost more than
/// starting the thread.
const SHALLOW_SOURCE_BYTES: usize = 16 << 10;

/// A checked shader. Clones share it.
#[derive(Clone)]
pub struct Shader {
    unit: Arc<ir::Unit>,
    log: Log,
}

impl Shader {
    pub fn stage(&self) -> Stage {
        self.unit.dialect.stage
    }

    pub fn version(&self) -> Version {
        self.unit.dialect.version
    }

    /// The info log, which holds only warnings.
    pub fn log(&self) -> &Log {
        &self.log
    }
}

/// Linked shaders, with one resource layout that serves every variant.
pub struct Program {
    linked: link::Linked,
    log: Log,
    depth: u32,
}

impl Program {
    pub fn reflection(&self) -> &Reflection {
        &self.linked.reflection
    }

    /// The info log, which holds only warnings.
    pub fn log(&self) -> &Log {
        &self.log
    }

    pub fn interface(&self) -> Interface {
        let link::Linked { reflection, variant_mask, capacity, .. } = &self.linked;
        Interface {
            reflection: reflection.clone(),
            variant_mask: variant_mask.clone(),
            capacity: capacity.clone(),
            vertex_slots: wrapper::vertex_slots(&self.linked),
        }
    }

    /// Clears the parts of `variant` that cannot change this program's code, so that equal results share modules.
    pub fn relevant(&self, variant: &Variant) -> Variant {
        self.linked.variant_mask.reduce(variant)
    }

    /// Whether a variant's outputs fit the device. The code of one that does not must never be given to a driver.
    pub fn check_outputs(&self, variant: &Variant, wrapping: Wrapping) -> Result<(), Excess> {
        self.linked.capacity.check(&self.relevant(variant), wrapping)
    }

    /// One module for each linked stage, in pipeline order.
    pub fn emit(&self, variant: &Variant) -> Vec<Module> {
        self.emit_wrapped(variant, Wrapping::default(), [""; 2]).modules
    }
}

/// The part of a [`Program`] that answers GL's queries and chooses variants. It can be serialised, so that a later run
/// needs no compiler until it meets a new variant.
#[derive(Serialize, Deserialize)]
pub struct Interface {
    reflection: Reflection,
    variant_mask: link::VariantMask,
    capacity: link::OutputCapacity,
    vertex_slots: u32,
}

impl Interface {
    #[inline]
    pub fn reflection(&self) -> &Reflection {
        &self.reflection
    }

    /// The vectors in which a wrapper shader holds one vertex's outputs.
    pub fn vertex_slots(&self) -> u32 {
        self.vertex_slots
    }

    /// See [`Program::relevant`].
    pub fn relevant(&self, variant: &Variant) -> Variant {
        self.variant_mask.reduce(variant)
    }

    /// See [`Program::check_outputs`].
    pub fn check_outputs(&self, variant: &Variant, wrapping: Wrapping) -> Result<(), Excess> {
        self.capacity.check(&self.relevant(variant), wrapping)
    }
}

/// SPIR-V for Vulkan 1.1 with the entry point `main`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Module {
    pub stage: Stage,
    pub words: Vec<u32>,
}

/// Compiles one shader. The strings of `glShaderSource` are passed joined together.
pub fn compile(stage: Stage, source: &[u8], options: &Options) -> Result<Shader, Log> {
    let attempt = |max_depth| -> (Result<ir::Unit, Error>, Log) {
        let mut log = Log::default();
        let preprocessed = preprocess::preprocess(stage, source, options, max_depth, &mut log);
        (preprocessed.and_then(|input| parse::parse(input, &options.limits, max_depth, &mut log)), log)
    };
    let shallow = (source.len() <= SHALLOW_SOURCE_BYTES).then(|| attempt(SHALLOW_DEPTH));
    let outcome = shallow
        .filter(|(result, _)| !result.as_ref().is_err_and(Error::is_too_deep))
        .or_else(|| stack::run_deep(|| attempt(MAX_DEPTH)))
        .unwrap_or_else(|| attempt(SHALLOW_DEPTH));
    match outcome {
        (Ok(unit), log) => Ok(Shader { unit: Arc::new(unit), log }),
        (Err(error), log) => Err(log.with_error(&error)),
    }
}

/// The numbers of the lines that hold anything after preprocessing, in order. Shader loaders put files other than
/// shaders through a preprocessor too, and this tells which of their lines count.
pub fn active_lines(source: &[u8], options: &Options) -> Result<Vec<u32>, Log> {
    let mut log = Log::default();
    match preprocess::preprocess(Stage::Vertex, source, options, SHALLOW_DEPTH, &mut log) {
        Ok(mut input) => {
            input.tokens.pop();
            input.tokens.dedup_by_key(|token| token.position.line);
            Ok(input.tokens.iter().map(|token| token.position.line).collect())
        }
        Err(error) => Err(log.with_error(&error)),
    }
}

/// Links shaders, of which several may have the same stage.
pub fn link(shaders: &[&Shader], options: &LinkOptions) -> Result<Program, Log> {
    let units: Vec<_> = shaders.iter().map(|shader| shader.unit.clone()).collect();
    let depth = units.iter().map(|unit| unit.depth).max().unwrap_or(0);
    match stack::run_at(depth, || link::link(&units, options)) {
        Ok(linked) => Ok(Program { linked, log: Log::default(), depth }),
        Err(error) => Err(Log::default().with_error(&error)),
    }
}

/// A fragment shader that is linked first, and whose initialisers write a global `vec4` of this name, replaces
/// `gl_Color` for the others. GLSL keeps names with two underscores for the implementation (section 3.7).
pub const REPLACED_COLOR: &str = "tuff__color";
/// The same for a `float` that replaces `gl_FragCoord.z`.
pub const REPLACED_DEPTH: &str = "tuff__depth";
