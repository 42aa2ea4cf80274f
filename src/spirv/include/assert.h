// Makes SPIRV-Cross throw where it would abort, so that the shader fails and the process goes on. Its C interface
// turns the exception into an error. Even some valid modules fail its assertions.
//
// .cargo/config.toml puts this folder ahead of the system's headers. Other C++ code gets the usual macro.
#include_next <assert.h>

#ifdef SPIRV_CROSS_C_API_GLSL
#include <stdexcept>
#undef assert
#define assert(condition) ((condition) ? void() : throw std::logic_error("SPIRV-Cross expected " #condition))
#endif
