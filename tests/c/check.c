/* The test runner, and the few steps that most tests take. */
#include "check.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static int failures;

void report_failure(const char *file, int line, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    printf("%s:%d: ", file, line);
    vprintf(format, arguments);
    puts("");
    va_end(arguments);
    failures++;
}

bool check_equal(const char *file, int line, const char *what, long actual, long expected) {
    if (actual != expected) report_failure(file, line, "%s is 0x%lx, not 0x%lx", what, actual, expected);
    return actual == expected;
}

int run_tests(const Test *const *tables, int table_count, int argc, char **argv) {
    int ran = 0, failed = 0;
    for (int i = 0; i < table_count; i++) {
        for (const Test *test = tables[i]; test->name; test++) {
            if (argc > 1 && !strstr(test->name, argv[1])) continue;
            int before = failures;
            test->run();
            printf("%s %s\n", failures == before ? "ok    " : "FAILED", test->name);
            fflush(stdout);
            ran++;
            failed += failures != before;
        }
    }
    printf("%d passed, %d failed\n", ran - failed, failed);
    return failed || !ran;
}

Host *open_canvas(int width, int height, unsigned features) {
    Host *host = host_open(width, height, features);
    if (!host) host_fail("cannot open a surface", "no such pixel format");
    host_require_our_renderer();
    view_pixels(width, height);
    glClear(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT | GL_STENCIL_BUFFER_BIT);
    return host;
}

void close_canvas(Host *host) {
    CHECK_EQUAL(glGetError(), GL_NO_ERROR);
    host_close(host);
}

GLint get_integer(GLenum name) {
    GLint value = -12345;
    glGetIntegerv(name, &value);
    return value;
}

long colour_at(int x, int y) {
    GLubyte pixel[4];
    glReadPixels(x, y, 1, 1, GL_RGBA, GL_UNSIGNED_BYTE, pixel);
    return (long)pixel[0] << 16 | pixel[1] << 8 | pixel[2];
}
