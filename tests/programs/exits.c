/* Opens the library named by its argument, and returns from main with work queued and a context current.
 * Its exit handler, and a child that it forks, must get through their exits too. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { EGL_NONE = 0x3038, EGL_HEIGHT = 0x3056, EGL_WIDTH, EGL_CONTEXT_MAJOR_VERSION = 0x3098 };
enum { GL_UNSIGNED_BYTE = 0x1401, GL_RGBA = 0x1908, GL_COLOR_BUFFER_BIT = 0x4000 };

static void *library;
#define CALL(result, name, ...) ((result (*)(__VA_ARGS__))dlsym(library, #name))

static void use_gl_at_exit(void) {
    unsigned pixel = 0;
    CALL(void, glReadPixels, int, int, int, int, int, int, void *)(0, 0, 1, 1, GL_RGBA, GL_UNSIGNED_BYTE, &pixel);
    CALL(void, glFinish, void)();
    CALL(int, eglReleaseThread, void)();
    puts("the exit handler returned");
}

int main(int argc, char **argv) {
    library = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
    void *display = CALL(void *, eglGetDisplay, void *)(NULL), *config;
    int count, version[] = {EGL_CONTEXT_MAJOR_VERSION, 2, EGL_NONE}, size[] = {EGL_WIDTH, 64, EGL_HEIGHT, 64, EGL_NONE};
    CALL(int, eglInitialize, void *, int *, int *)(display, NULL, NULL);
    CALL(int, eglGetConfigs, void *, void **, int, int *)(display, &config, 1, &count);
    void *context = CALL(void *, eglCreateContext, void *, void *, void *, int *)(display, config, NULL, version);
    void *surface = CALL(void *, eglCreatePbufferSurface, void *, void *, int *)(display, config, size);
    CALL(int, eglMakeCurrent, void *, void *, void *, void *)(display, surface, surface, context);

    if (fork() == 0) exit(0);
    wait(NULL);

    atexit(use_gl_at_exit);
    CALL(int, tuff_hold_server, void)();
    CALL(void, glClearColor, float, float, float, float)(0, 1, 0, 1);
    CALL(void, glClear, int)(GL_COLOR_BUFFER_BIT);
    CALL(void, glFlush, void)();
    /* Closing the library leaves it in place, for its threads and for the handler above. */
    dlclose(library);
    library = dlopen(argv[1], RTLD_NOW | RTLD_NOLOAD);
    if (!library) return 1;
    return 0;
}
