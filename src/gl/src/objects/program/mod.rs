//! Shader and program objects, and the executables that linking makes of them.
//!
//! | Type | Is | Belongs to |
//! |---|---|---|
//! | [`GlslObject`] | A shader or a program, as the application names it | The share group, behind the object's lock |
//! | [`Executable`] | The result of one successful link, with its uniforms' values | Whoever uses it; what changes is atomic |
//! | [`CurrentProgram`] | The executable that draws, and a copy of its uniforms | One context |
//! | [`Programs`] | Program pipelines, and the programs that were current before | One context |
//!
//! A thread may lock a program and then a shader, but never two of a kind. It holds a program's lock while it waits for
//! that program's link, which the compiler's workers finish without taking it.

mod binary;
mod current;
mod executable;
mod join;
mod link;
mod location;
mod mirror;
mod object;
mod parameter;
mod pipeline;
mod resource;
mod shader;
#[cfg(feature = "spirv")]
mod spirv;
mod state;
mod subroutine;
mod types;
mod uniform;
mod uniform_image;
mod uniform_value;
mod variant;
mod wide_uniform;

pub use binary::BINARY_FORMAT;
pub use current::{CurrentProgram, Programs};
pub use executable::{
    Executable, Input, Inputs, OpaqueSlot, can_capture_tessellated, can_wrap_tessellated, wraps_geometry_shader,
};
pub use join::{load_compute, load_pipeline};
pub use link::start_linking;
pub use mirror::Mirror;
pub use object::{GlslNames, GlslObject, delete, release};
pub use pipeline::{Pipeline, stages_of_bits};
pub use resource::{Interface, Property, Resource, count_resources, largest_property, or_none};
pub use shader::{ShaderState, has_stage};
pub use state::ProgramState;
#[cfg(feature = "spirv")]
pub use tuff_spirv::EXTENSIONS as SPIRV_EXTENSIONS;
pub use types::numeric_type;
pub use uniform::{Component, Elements};
pub use uniform_image::UniformImage;
pub use uniform_value::StoredComponent;
pub use variant::WrapperKey;

#[cfg(not(feature = "spirv"))]
pub const SPIRV_EXTENSIONS: [&std::ffi::CStr; 0] = [];
