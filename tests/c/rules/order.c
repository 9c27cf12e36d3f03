/* Primitives that overlap within one draw take effect in the order given, however the work is split up. */
#include <stdlib.h>
#include <string.h>

#include "check.h"

enum { SIZE = 200, RECTANGLES = 12000 };

typedef struct {
    int left, bottom, right, top;
    GLubyte colour[4];
    bool back;
} Patch;

/* Mostly a few pixels, so that many share a batch, and now and then large enough to cross tiles. */
static Patch patch_at(int index) {
    int reach = index % 50 ? 6 : 150;
    Patch patch = {.left = (int)(SIZE * chance(index / 4, 0)), .bottom = (int)(SIZE * chance(index / 4, 1))};
    patch.right = patch.left + 1 + (int)(reach * chance(index, 2));
    patch.top = patch.bottom + 1 + (int)(reach * chance(index, 3));
    for (int c = 0; c < 4; c++) patch.colour[c] = (GLubyte)(256 * chance(index, 4 + c));
    patch.back = chance(index, 8) < 0.5f;
    return patch;
}

static void draw_patches(void) {
    static struct {
        GLubyte colour[4];
        GLfloat x, y;
    } vertices[4 * RECTANGLES];
    for (int i = 0; i < 4 * RECTANGLES; i++) {
        Patch patch = patch_at(i / 4);
        int corner = patch.back ? 3 - i % 4 : i % 4;
        memcpy(vertices[i].colour, patch.colour, 4);
        vertices[i].x = corner % 3 ? patch.right : patch.left;
        vertices[i].y = corner / 2 ? patch.top : patch.bottom;
    }
    glInterleavedArrays(GL_C4UB_V2F, 0, vertices);
    glDrawArrays(GL_QUADS, 0, 4 * RECTANGLES);
}

/* Compares one byte a pixel with what applying `step` patch by patch gives. */
static void check_order(GLenum format, int (*step)(int old, const Patch *patch)) {
    static GLubyte expected[SIZE][SIZE], actual[SIZE][SIZE];
    memset(expected, 0, sizeof expected);
    for (int i = 0; i < RECTANGLES; i++) {
        Patch patch = patch_at(i);
        for (int y = patch.bottom; y < patch.top && y < SIZE; y++)
            for (int x = patch.left; x < patch.right && x < SIZE; x++)
                expected[y][x] = step(expected[y][x], &patch);
    }
    draw_patches();
    glReadPixels(0, 0, SIZE, SIZE, format, GL_UNSIGNED_BYTE, actual);
    for (int i = 0; i < SIZE * SIZE; i++) {
        int x = i % SIZE, y = i / SIZE;
        if (!CHECK(actual[y][x] == expected[y][x], "(%d, %d) is %d, not %d", x, y, actual[y][x],
                   expected[y][x]))
            break;
    }
}

static int overwrite(int old, const Patch *patch) { return (void)old, patch->colour[0]; }

static void the_last_primitive_wins(void) {
    Host *host = open_canvas(SIZE, SIZE, 0);
    check_order(GL_RED, overwrite);
    close_canvas(host);
}

static int subtract_old(int old, const Patch *patch) {
    return patch->colour[0] > old ? patch->colour[0] - old : 0;
}

static void primitives_blend_in_order(void) {
    Host *host = open_canvas(SIZE, SIZE, 0);
    glEnable(GL_BLEND);
    glBlendFunc(GL_ONE, GL_ONE);
    gl.BlendEquationSeparate(GL_FUNC_SUBTRACT, GL_FUNC_ADD);
    check_order(GL_RED, subtract_old);
    close_canvas(host);
}

static int exclusive_or(int old, const Patch *patch) { return old ^ patch->colour[0]; }
static int not_and(int old, const Patch *patch) { return 255 & ~(old & patch->colour[0]); }

static void logic_ops_apply_once_each_and_in_order(void) {
    Host *host = open_canvas(SIZE, SIZE, 0);
    glEnable(GL_COLOR_LOGIC_OP);
    glLogicOp(GL_XOR);
    check_order(GL_RED, exclusive_or);
    glClear(GL_COLOR_BUFFER_BIT);
    glLogicOp(GL_NAND);
    check_order(GL_RED, not_and);
    close_canvas(host);
}

static int count_or_invert(int old, const Patch *patch) { return 255 & (patch->back ? ~old : old + 1); }

static void stencil_operations_apply_in_order(void) {
    Host *host = open_canvas(SIZE, SIZE, HOST_STENCIL);
    glEnable(GL_STENCIL_TEST);
    gl.StencilOpSeparate(GL_FRONT, GL_KEEP, GL_KEEP, GL_INCR_WRAP);
    gl.StencilOpSeparate(GL_BACK, GL_KEEP, GL_KEEP, GL_INVERT);
    check_order(GL_STENCIL_INDEX, count_or_invert);

    /* An alpha test moves the stencil test to the end of the pipeline. */
    glClear(GL_STENCIL_BUFFER_BIT);
    glEnable(GL_ALPHA_TEST);
    glAlphaFunc(GL_GEQUAL, 0);
    check_order(GL_STENCIL_INDEX, count_or_invert);
    close_canvas(host);
}

const Test order_tests[] = {
    TEST(the_last_primitive_wins),
    TEST(primitives_blend_in_order),
    TEST(logic_ops_apply_once_each_and_in_order),
    TEST(stencil_operations_apply_in_order),
    {0},
};
