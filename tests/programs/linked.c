/* Links another EGL, then prints whose EGL it and a Vulkan driver get. The driver is found by RUNPATH alone. */
#include <dlfcn.h>
#include <stdio.h>

#define EGL_VERSION 0x3054

typedef const char *QueryString(void *display, int name);
QueryString eglQueryString;

int main(void) {
    printf("program: %s\n", eglQueryString(NULL, EGL_VERSION));
    void *driver = dlopen("libdriver.so", RTLD_NOW), *egl;
    if (!driver) {
        puts(dlerror());
        return 1;
    }
    ((void (*)(void **))dlsym(driver, "open_egl"))(&egl);
    printf("driver: %s\n", ((QueryString *)dlsym(egl, "eglQueryString"))(NULL, EGL_VERSION));
    return 0;
}
