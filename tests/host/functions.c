/* What the current context offers: its renderer, extensions and later functions. */
#include <string.h>

#include "host.h"

HostFunctions gl;

void host_load_functions(void) {
#define LOAD(result, name, parameters) gl.name = (result(APIENTRY *) parameters)host_function("gl" #name);
    HOST_FUNCTIONS(LOAD)
}

static bool has_word(const char *words, const char *word, size_t length) {
    while (*words) {
        size_t next = strcspn(words, " ");
        if (next == length && memcmp(words, word, length) == 0) return true;
        words += next + strspn(words + next, " ");
    }
    return false;
}

bool host_has_extensions(const char *names) {
    const char *offered = (const char *)glGetString(GL_EXTENSIONS);
    while (*names) {
        size_t length = strcspn(names, " ");
        if (!has_word(offered, names, length)) return false;
        names += length + strspn(names + length, " ");
    }
    return true;
}

void host_require_our_renderer(void) {
    const char *renderer = (const char *)glGetString(GL_RENDERER);
    if (!renderer || strstr(renderer, "opengl32-rs") != renderer)
        host_fail("another library is in use", renderer ? renderer : "no context");
}
