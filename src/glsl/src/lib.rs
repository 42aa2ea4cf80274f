//! GLSL in; SPIR-V, reflection and messages out.
