/* Draws through GLFW, which opens GL by itself, and prints the vendor and two pixels.
 * The argument picks the window-system API: glx or egl. */
#define GLFW_INCLUDE_GLCOREARB
#include <GLFW/glfw3.h>
#include <stdio.h>
#include <string.h>

#define GL(type, name) ((PFNGL##type##PROC)glfwGetProcAddress("gl" #name))

static void attach(GLuint program, GLenum stage, const char *source) {
    GLuint shader = GL(CREATESHADER, CreateShader)(stage);
    GL(SHADERSOURCE, ShaderSource)(shader, 1, &source, NULL);
    GL(COMPILESHADER, CompileShader)(shader);
    GL(ATTACHSHADER, AttachShader)(program, shader);
}

static unsigned pixel(int x, int y) {
    unsigned char rgba[4];
    GL(READPIXELS, ReadPixels)(x, y, 1, 1, GL_RGBA, GL_UNSIGNED_BYTE, rgba);
    return rgba[0] << 16 | rgba[1] << 8 | rgba[2];
}

static void report(int code, const char *message) { puts(message); }

int main(int argc, char **argv) {
    glfwSetErrorCallback(report);
    glfwInit();
    glfwWindowHint(GLFW_CONTEXT_CREATION_API, strcmp(argv[1], "egl") ? GLFW_NATIVE_CONTEXT_API : GLFW_EGL_CONTEXT_API);
    glfwWindowHint(GLFW_CONTEXT_VERSION_MAJOR, 3);
    glfwWindowHint(GLFW_CONTEXT_VERSION_MINOR, 2);
    glfwWindowHint(GLFW_OPENGL_PROFILE, GLFW_OPENGL_CORE_PROFILE);
    glfwWindowHint(GLFW_OPENGL_FORWARD_COMPAT, GLFW_TRUE);
    GLFWwindow *window = glfwCreateWindow(64, 64, "GLFW on Tuff", NULL, NULL);
    if (!window) return 1;
    glfwMakeContextCurrent(window);
    glfwSwapInterval(0);

    GLuint program = GL(CREATEPROGRAM, CreateProgram)(), array;
    attach(program, GL_VERTEX_SHADER,
           "#version 150\nvoid main() { gl_Position = vec4(gl_VertexID % 2 * 2 - 1, gl_VertexID / 2 * 2 - 1, 0, 1); }");
    attach(program, GL_FRAGMENT_SHADER, "#version 150\nout vec4 color; void main() { color = vec4(0, 1, 0, 1); }");
    GL(LINKPROGRAM, LinkProgram)(program);
    GL(USEPROGRAM, UseProgram)(program);
    GL(GENVERTEXARRAYS, GenVertexArrays)(1, &array);
    GL(BINDVERTEXARRAY, BindVertexArray)(array);
    GL(CLEARCOLOR, ClearColor)(0, 0, 1, 1);
    for (int frame = 0; frame < 3; frame++) {
        if (frame > 0) glfwSwapBuffers(window);
        GL(CLEAR, Clear)(GL_COLOR_BUFFER_BIT);
        GL(DRAWARRAYS, DrawArrays)(GL_TRIANGLES, 0, 3);
    }
    printf("%s drew %06x %06x\n", GL(GETSTRING, GetString)(GL_VENDOR), pixel(8, 8), pixel(56, 56));
    GLenum error = GL(GETERROR, GetError)();
    glfwTerminate();
    return error != GL_NO_ERROR;
}
