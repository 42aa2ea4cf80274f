/* Stands in for the system's EGL. With -DDRIVER it is instead a Vulkan driver that opens EGL. */
#include <dlfcn.h>

#ifndef DRIVER
const char *eglQueryString(void *display, int name) { return "another EGL"; }
#else
void vk_icdGetInstanceProcAddr(void) {}
void open_egl(void **egl) { *egl = dlopen("libEGL.so.1", RTLD_NOW); }
#endif
