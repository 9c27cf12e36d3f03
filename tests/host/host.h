/* One context and its surface, for the benchmark, the demo and the C tests.
 * A program links one of glx.c, wgl.c and osmesa.c, and the other files of this folder. */
#ifndef HOST_H
#define HOST_H

#include <stdbool.h>
#include <stddef.h>

#include "opengl32.h"

#define COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))

/* What a surface has besides 24 bits of colour and 24 of depth. */
enum {
    HOST_STENCIL = 1,
    HOST_ALPHA = 2,
    HOST_ACCUMULATION = 4,
    HOST_INDEXED = 8,
    HOST_16_BIT = 16,
};

typedef struct Host Host;

/* Opens a surface and makes a new context current on it. NULL if the library has no such format. */
Host *host_open(int width, int height, unsigned features);
void host_close(Host *host);
void host_make_current(Host *host);
/* Shows the frame. False once the user has closed the window or pressed a key in it. */
bool host_swap(Host *host);
/* Brings the window to the top, since a covered window is cheaper to draw to. */
void host_raise(Host *host);
/* Waits until the window system has done all that it was sent. */
void host_wait(Host *host);
/* Copies a picture of the window's size to it without GL: the least that a swap can cost. */
void host_bare_copy(Host *host);

typedef void (*HostFunction)(void);
HostFunction host_function(const char *name);

/* The functions after OpenGL 1.1, which a portable program has to ask for. */
#define HOST_FUNCTIONS(F) \
    F(void, ActiveStencilFaceEXT, (GLenum)) \
    F(void, ActiveTexture, (GLenum)) \
    F(void, AttachShader, (GLuint, GLuint)) \
    F(void, BeginQuery, (GLenum, GLuint)) \
    F(void, BindBuffer, (GLenum, GLuint)) \
    F(void, BindFramebufferEXT, (GLenum, GLuint)) \
    F(void, BindProgramARB, (GLenum, GLuint)) \
    F(void, BlendColor, (GLfloat, GLfloat, GLfloat, GLfloat)) \
    F(void, BlendEquationSeparate, (GLenum, GLenum)) \
    F(void, BlendFuncSeparate, (GLenum, GLenum, GLenum, GLenum)) \
    F(void, BufferData, (GLenum, ptrdiff_t, const void *, GLenum)) \
    F(void, DeleteBuffers, (GLsizei, const GLuint *)) \
    F(void, ColorTableEXT, (GLenum, GLenum, GLsizei, GLenum, GLenum, const void *)) \
    F(void, CompileShader, (GLuint)) \
    F(void, CompressedTexImage2D, (GLenum, GLint, GLenum, GLsizei, GLsizei, GLint, GLsizei, const void *)) \
    F(GLuint, CreateProgram, (void)) \
    F(GLuint, CreateShader, (GLenum)) \
    F(void, DepthBoundsEXT, (GLdouble, GLdouble)) \
    F(void, DrawRangeElements, (GLenum, GLuint, GLuint, GLsizei, GLenum, const void *)) \
    F(void, EndQuery, (GLenum)) \
    F(void, FogCoordf, (GLfloat)) \
    F(void, FogCoordPointer, (GLenum, GLsizei, const void *)) \
    F(void, FramebufferTexture2DEXT, (GLenum, GLenum, GLenum, GLuint, GLint)) \
    F(void, GetQueryObjectuiv, (GLuint, GLenum, GLuint *)) \
    F(void, LinkProgram, (GLuint)) \
    F(void, LockArraysEXT, (GLint, GLsizei)) \
    F(void *, MapBuffer, (GLenum, GLenum)) \
    F(void, MultTransposeMatrixf, (const GLfloat *)) \
    F(void, MultiDrawElements, (GLenum, const GLsizei *, GLenum, const void *const *, GLsizei)) \
    F(void, MultiTexCoord3f, (GLenum, GLfloat, GLfloat, GLfloat)) \
    F(void, PointParameterfv, (GLenum, const GLfloat *)) \
    F(void, ProgramStringARB, (GLenum, GLenum, GLsizei, const void *)) \
    F(void, SecondaryColor3f, (GLfloat, GLfloat, GLfloat)) \
    F(void, SecondaryColorPointer, (GLint, GLenum, GLsizei, const void *)) \
    F(void, ShaderSource, (GLuint, GLsizei, const char *const *, const GLint *)) \
    F(void, StencilFuncSeparate, (GLenum, GLenum, GLint, GLuint)) \
    F(void, StencilMaskSeparate, (GLenum, GLuint)) \
    F(void, StencilOpSeparate, (GLenum, GLenum, GLenum, GLenum)) \
    F(void, StencilOpSeparateATI, (GLenum, GLenum, GLenum, GLenum)) \
    F(void, TexImage3D, \
      (GLenum, GLint, GLint, GLsizei, GLsizei, GLsizei, GLint, GLenum, GLenum, const void *)) \
    F(void, UnlockArraysEXT, (void)) \
    F(GLboolean, UnmapBuffer, (GLenum)) \
    F(void, UseProgram, (GLuint)) \
    F(void, WindowPos2i, (GLint, GLint))

typedef struct {
#define MEMBER(result, name, parameters) result(APIENTRY *name) parameters;
    HOST_FUNCTIONS(MEMBER)
#undef MEMBER
} HostFunctions;

extern HostFunctions gl;

/* Fills `gl` from the current context. */
void host_load_functions(void);
/* Whether the current context has every extension in a list that spaces separate. */
bool host_has_extensions(const char *names);
/* Ends the program unless our library made the current context: systems fall back on theirs silently. */
void host_require_our_renderer(void);

double host_seconds(void);
void host_fail(const char *what, const char *detail) __attribute__((noreturn));
/* Zeroed memory; ends the program when there is none. */
void *host_allocate(size_t bytes);

/* The read buffer as RGBA bytes, bottom row first. The caller frees it. */
GLubyte *host_read_picture(int width, int height);
void host_save_ppm(const char *path, int width, int height);

#endif
