/* The stencil state: its defaults, queries and errors, in lists and on the attribute stack. */
#include "check.h"

enum { FIELDS = 7 };

typedef GLint Side[FIELDS];

static const GLenum names[2][FIELDS] = {
    {GL_STENCIL_FUNC, GL_STENCIL_REF, GL_STENCIL_VALUE_MASK, GL_STENCIL_FAIL, GL_STENCIL_PASS_DEPTH_FAIL,
     GL_STENCIL_PASS_DEPTH_PASS, GL_STENCIL_WRITEMASK},
    {GL_STENCIL_BACK_FUNC, GL_STENCIL_BACK_REF, GL_STENCIL_BACK_VALUE_MASK, GL_STENCIL_BACK_FAIL,
     GL_STENCIL_BACK_PASS_DEPTH_FAIL, GL_STENCIL_BACK_PASS_DEPTH_PASS, GL_STENCIL_BACK_WRITEMASK},
};

static const Side initial = {GL_ALWAYS, 0, -1, GL_KEEP, GL_KEEP, GL_KEEP, -1};
static const Side first = {GL_LESS, 3, 0x1F, GL_ZERO, GL_INCR, GL_DECR_WRAP, 0x0F};
static const Side second = {GL_NOTEQUAL, 200, 0x77, GL_INVERT, GL_REPLACE, GL_INCR_WRAP, 0xF0};

static void set_side(GLenum face, const Side side) {
    gl.StencilFuncSeparate(face, side[0], side[1], side[2]);
    gl.StencilOpSeparate(face, side[3], side[4], side[5]);
    gl.StencilMaskSeparate(face, side[6]);
}

static void set_both(const Side side) {
    glStencilFunc(side[0], side[1], side[2]);
    glStencilOp(side[3], side[4], side[5]);
    glStencilMask(side[6]);
}

static void check_sides(const Side front, const Side back) {
    for (int i = 0; i < 2 * FIELDS; i++) {
        GLenum name = names[i / FIELDS][i % FIELDS];
        GLint expected = (i / FIELDS ? back : front)[i % FIELDS];
        GLboolean boolean;
        GLfloat single;
        GLdouble wide;
        glGetBooleanv(name, &boolean);
        glGetFloatv(name, &single);
        glGetDoublev(name, &wide);
        CHECK(get_integer(name) == expected, "0x%x is 0x%x, not 0x%x", name, get_integer(name), expected);
        CHECK(boolean == (expected != 0), "0x%x as a boolean is %d", name, boolean);
        /* The specification does not say whether a mask of all ones is signed. */
        if (expected >= 0)
            CHECK(single == expected && wide == expected, "0x%x is %g and %g", name, single, wide);
    }
}

static Host *open_stencil(void) { return open_canvas(64, 64, HOST_STENCIL); }

static void the_test_starts_disabled_with_always_zero_and_all_ones(void) {
    Host *host = open_stencil();
    CHECK_EQUAL(glIsEnabled(GL_STENCIL_TEST), GL_FALSE);
    CHECK_EQUAL(get_integer(GL_STENCIL_BITS), 8);
    CHECK_EQUAL(get_integer(GL_STENCIL_CLEAR_VALUE), 0);
    check_sides(initial, initial);
    glEnable(GL_STENCIL_TEST);
    CHECK_EQUAL(glIsEnabled(GL_STENCIL_TEST), GL_TRUE);
    CHECK_EQUAL(get_integer(GL_STENCIL_TEST), 1);
    close_canvas(host);
}

static void each_call_sets_the_faces_that_it_names(void) {
    Host *host = open_stencil();
    set_side(GL_FRONT, first);
    check_sides(first, initial);
    set_side(GL_BACK, second);
    check_sides(first, second);
    set_both(first);
    check_sides(first, first);
    set_side(GL_FRONT_AND_BACK, second);
    check_sides(second, second);
    close_canvas(host);
}

static void a_queried_reference_is_clamped(void) {
    Host *host = open_stencil();
    gl.StencilFuncSeparate(GL_FRONT, GL_EQUAL, 256, 1);
    gl.StencilFuncSeparate(GL_BACK, GL_EQUAL, -1, 1);
    CHECK_EQUAL(get_integer(GL_STENCIL_REF), 255);
    CHECK_EQUAL(get_integer(GL_STENCIL_BACK_REF), 0);
    close_canvas(host);
}

#define CHECK_ERROR(call, error) (call, CHECK_EQUAL(glGetError(), error))

static void a_bad_enum_is_refused_and_changes_nothing(void) {
    static const GLenum bad[] = {GL_NEVER - 1, GL_ALWAYS + 1, GL_LEFT, GL_ONE, 0x10000 + GL_LESS, ~0u};
    Host *host = open_stencil();
    set_both(first);
    for (int i = 0; i < COUNT(bad); i++) {
        CHECK_ERROR(glStencilFunc(bad[i], 9, 9), GL_INVALID_ENUM);
        CHECK_ERROR(gl.StencilFuncSeparate(GL_BACK, bad[i], 9, 9), GL_INVALID_ENUM);
        CHECK_ERROR(gl.StencilFuncSeparate(bad[i], GL_EQUAL, 9, 9), GL_INVALID_ENUM);
        CHECK_ERROR(gl.StencilOpSeparate(bad[i], GL_KEEP, GL_KEEP, GL_KEEP), GL_INVALID_ENUM);
        CHECK_ERROR(gl.StencilMaskSeparate(bad[i], 9), GL_INVALID_ENUM);
        for (int slot = 0; slot < 3; slot++) {
            GLenum set[] = {GL_KEEP, GL_KEEP, GL_KEEP};
            set[slot] = bad[i];
            CHECK_ERROR(glStencilOp(set[0], set[1], set[2]), GL_INVALID_ENUM);
            CHECK_ERROR(gl.StencilOpSeparate(GL_FRONT, set[0], set[1], set[2]), GL_INVALID_ENUM);
        }
    }
    check_sides(first, first);
    close_canvas(host);
}

#define CHECK_REFUSED_IN_BEGIN(call) CHECK_ERROR((glBegin(GL_POINTS), call, glEnd()), GL_INVALID_OPERATION)

static void a_call_between_begin_and_end_is_refused_and_changes_nothing(void) {
    Host *host = open_stencil();
    CHECK_REFUSED_IN_BEGIN(glStencilFunc(GL_LESS, 1, 1));
    CHECK_REFUSED_IN_BEGIN(glStencilOp(GL_ZERO, GL_ZERO, GL_ZERO));
    CHECK_REFUSED_IN_BEGIN(glStencilMask(1));
    CHECK_REFUSED_IN_BEGIN(glClearStencil(1));
    CHECK_REFUSED_IN_BEGIN(glEnable(GL_STENCIL_TEST));
    CHECK_REFUSED_IN_BEGIN(gl.StencilFuncSeparate(GL_BACK, GL_LESS, 1, 1));
    CHECK_REFUSED_IN_BEGIN(gl.StencilOpSeparate(GL_BACK, GL_ZERO, GL_ZERO, GL_ZERO));
    CHECK_REFUSED_IN_BEGIN(gl.StencilMaskSeparate(GL_BACK, 1));
    CHECK_REFUSED_IN_BEGIN(CHECK_EQUAL(glGetError(), 0));
    check_sides(initial, initial);
    CHECK_EQUAL(get_integer(GL_STENCIL_CLEAR_VALUE), 0);
    CHECK_EQUAL(glIsEnabled(GL_STENCIL_TEST), GL_FALSE);
    close_canvas(host);
}

static void each_context_keeps_its_first_error_until_it_is_read(void) {
    Host *one = open_stencil();
    glStencilFunc(GL_KEEP, 0, 0);
    glEnd();
    set_both(first);
    Host *other = open_stencil();
    CHECK_EQUAL(glGetError(), GL_NO_ERROR);
    check_sides(initial, initial);
    close_canvas(other);
    host_make_current(one);
    CHECK_EQUAL(glGetError(), GL_INVALID_ENUM);
    check_sides(first, first);
    close_canvas(one);
}

static void a_list_sets_the_state_and_raises_errors_when_it_runs(void) {
    Host *host = open_stencil();
    glNewList(1, GL_COMPILE);
    set_both(first);
    set_side(GL_BACK, second);
    glClearStencil(5);
    glStencilFunc(GL_KEEP, 0, 0);
    CHECK_ERROR(glEndList(), GL_NO_ERROR);
    check_sides(initial, initial);
    CHECK_ERROR(glCallList(1), GL_INVALID_ENUM);
    check_sides(first, second);
    CHECK_EQUAL(get_integer(GL_STENCIL_CLEAR_VALUE), 5);

    glNewList(2, GL_COMPILE_AND_EXECUTE);
    set_side(GL_FRONT, second);
    glEndList();
    check_sides(second, second);
    close_canvas(host);
}

static void the_stencil_bit_saves_the_group_and_the_enable_bit_only_the_switch(void) {
    Host *host = open_stencil();
    set_side(GL_BACK, first);
    for (int whole = 1; whole >= 0; whole--) {
        glPushAttrib(whole ? GL_STENCIL_BUFFER_BIT : GL_ENABLE_BIT);
        set_both(second);
        glClearStencil(5);
        glEnable(GL_STENCIL_TEST);
        glPopAttrib();
        check_sides(whole ? initial : second, whole ? first : second);
        CHECK_EQUAL(get_integer(GL_STENCIL_CLEAR_VALUE), whole ? 0 : 5);
        CHECK_EQUAL(glIsEnabled(GL_STENCIL_TEST), GL_FALSE);
    }
    close_canvas(host);
}

const Test stencil_state_tests[] = {
    TEST(the_test_starts_disabled_with_always_zero_and_all_ones),
    TEST(each_call_sets_the_faces_that_it_names),
    TEST(a_queried_reference_is_clamped),
    TEST(a_bad_enum_is_refused_and_changes_nothing),
    TEST(a_call_between_begin_and_end_is_refused_and_changes_nothing),
    TEST(each_context_keeps_its_first_error_until_it_is_read),
    TEST(a_list_sets_the_state_and_raises_errors_when_it_runs),
    TEST(the_stencil_bit_saves_the_group_and_the_enable_bit_only_the_switch),
    {0},
};
