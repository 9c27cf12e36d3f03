/* Runs named tests and counts their failures. */
#ifndef CHECK_H
#define CHECK_H

#include "props.h"

typedef struct {
    const char *name;
    void (*run)(void);
} Test;

#define TEST(function) {#function, function}

/* Runs the tests of tables that end with an entry without a name: all, or those whose name contains argv[1].
 * Returns the program's exit status. */
int run_tests(const Test *const *tables, int table_count, int argc, char **argv);

/* Each reports a failure and gives false, so that a loop can stop at the first. */
#define CHECK(condition, ...) ((condition) || (report_failure(__FILE__, __LINE__, __VA_ARGS__), false))
#define CHECK_EQUAL(actual, expected) check_equal(__FILE__, __LINE__, #actual, actual, expected)

void report_failure(const char *file, int line, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
bool check_equal(const char *file, int line, const char *what, long actual, long expected);

/* A current context of our library that draws in window coordinates. */
Host *open_canvas(int width, int height, unsigned features);
/* Also checks that no GL error is left. */
void close_canvas(Host *host);
GLint get_integer(GLenum name);
/* 0xRRGGBB. */
long colour_at(int x, int y);

#endif
