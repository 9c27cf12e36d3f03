/* The real SDL2.dll and glfw3.dll open a window with a stencil buffer, draw, resize and close. */
#include "../fixture.h"

/* The DLLs come without headers. */
int SDL_Init(unsigned subsystems);
void SDL_Quit(void);
int SDL_GL_SetAttribute(int name, int value);
void *SDL_CreateWindow(const char *title, int x, int y, int width, int height, unsigned flags);
void SDL_SetWindowSize(void *window, int width, int height);
void SDL_DestroyWindow(void *window);
void SDL_PumpEvents(void);
void *SDL_GL_CreateContext(void *window);
void SDL_GL_DeleteContext(void *context);
int SDL_GL_SetSwapInterval(int interval);
void SDL_GL_SwapWindow(void *window);

int glfwInit(void);
void glfwTerminate(void);
int glfwGetError(const char **description);
void glfwWindowHint(int name, int value);
void *glfwCreateWindow(int width, int height, const char *title, void *monitor, void *share);
void glfwSetWindowSize(void *window, int width, int height);
void glfwDestroyWindow(void *window);
void glfwPollEvents(void);
void glfwMakeContextCurrent(void *window);
void glfwSwapInterval(int interval);
void glfwSwapBuffers(void *window);

/* Green where the stencil was marked, which is the right half, and blue elsewhere. */
static void check_frame(void (*swap)(void *), void *window, int width, int height) {
    CHECK(!strncmp((const char *)glGetString(GL_RENDERER), "opengl32-rs", 11));
    CHECK_EQUAL(integer(GL_STENCIL_BITS), 8);
    glViewport(0, 0, width, height);
    glClear(GL_STENCIL_BUFFER_BIT);
    clear_to(BLUE);
    set_color(GREEN);
    glEnable(GL_STENCIL_TEST);
    glStencilOp(GL_REPLACE, GL_KEEP, GL_KEEP);
    glStencilFunc(GL_NEVER, 1, 1);
    glRecti(0, -1, 1, 1);
    glStencilFunc(GL_EQUAL, 1, 1);
    glRecti(-1, -1, 1, 1);
    swap(window);
    HWND shown = WindowFromDC(wglGetCurrentDC());
    CHECK_EQUAL(shown_pixel(shown, width / 2 - 1, 0), BLUE);
    CHECK_EQUAL(shown_pixel(shown, width / 2, 0), GREEN);
    CHECK_EQUAL(shown_pixel(shown, width - 1, height - 1), GREEN);
    CHECK_EQUAL(glGetError(), GL_NO_ERROR);
}

PROCESS_TEST(sdl2_draws_resizes_and_closes) {
    enum { VIDEO = 0x20, STENCIL_SIZE = 7, MAJOR_VERSION = 17, OPENGL = 2, RESIZABLE = 0x20 };
    CHECK_EQUAL(SDL_Init(VIDEO), 0);
    SDL_GL_SetAttribute(STENCIL_SIZE, 8);
    void *window = SDL_CreateWindow("SDL2", 50, 50, 200, 150, OPENGL | RESIZABLE);
    void *context = SDL_GL_CreateContext(window);
    CHECK(window && context);
    CHECK_EQUAL(SDL_GL_SetSwapInterval(0), 0);
    SDL_PumpEvents();
    check_frame(SDL_GL_SwapWindow, window, 200, 150);
    SDL_SetWindowSize(window, 330, 210);
    SDL_PumpEvents();
    check_frame(SDL_GL_SwapWindow, window, 330, 210);
    SDL_GL_SetAttribute(MAJOR_VERSION, 4);
    CHECK(!SDL_GL_CreateContext(window));
    SDL_GL_DeleteContext(context);
    SDL_DestroyWindow(window);
    SDL_Quit();
    CHECK(!wglGetCurrentContext());
}

PROCESS_TEST(glfw_draws_resizes_and_closes) {
    enum { STENCIL_BITS = 0x21006, MAJOR_VERSION = 0x22002, VERSION_UNAVAILABLE = 0x10007 };
    CHECK(glfwInit());
    glfwWindowHint(STENCIL_BITS, 8);
    void *window = glfwCreateWindow(200, 150, "GLFW", NULL, NULL);
    CHECK(window);
    glfwMakeContextCurrent(window);
    glfwSwapInterval(1);
    glfwPollEvents();
    check_frame(glfwSwapBuffers, window, 200, 150);
    glfwSetWindowSize(window, 330, 210);
    glfwPollEvents();
    check_frame(glfwSwapBuffers, window, 330, 210);
    CHECK_EQUAL(glfwGetError(NULL), 0);
    glfwWindowHint(MAJOR_VERSION, 4);
    CHECK(!glfwCreateWindow(200, 150, "GLFW", NULL, NULL));
    CHECK_EQUAL(glfwGetError(NULL), VERSION_UNAVAILABLE);
    glfwDestroyWindow(window);
    glfwTerminate();
    CHECK(!wglGetCurrentContext());
}
