/* Many layers over each other: smoke, foliage, and the modes of a paint program. */
#include "scene.h"

enum { SMOKE, FOLIAGE };

static void prepare_billboards(const Scene *scene) {
    texture_make(scene->variant == SMOKE ? PUFF : LEAVES, 128, GL_LINEAR_MIPMAP_NEAREST);
    glEnable(GL_TEXTURE_2D);
    glEnable(GL_DEPTH_TEST);
    glEnable(scene->variant == SMOKE ? GL_BLEND : GL_ALPHA_TEST);
    glBlendFunc(GL_SRC_ALPHA, GL_ONE_MINUS_SRC_ALPHA);
    glAlphaFunc(GL_GREATER, 0.35f);
}

static void draw_billboards(const Scene *scene, int phase) {
    glDepthMask(scene->variant == FOLIAGE);
    for (int i = 0; i < scene->count; i++) {
        glLoadIdentity();
        glTranslatef(7 * chance(i, 0) - 3.5f, 5 * chance(i, 1) - 2.5f, -5 - 5 * chance(i, 2));
        glRotatef(360 * chance(i, 3) + phase, 0, 0, 1);
        pick_colour(i, scene->variant == SMOKE ? 0.6f : 1);
        draw_tile(-0.7f, -0.7f, 1.4f, 1.4f);
    }
    glDepthMask(GL_TRUE);
}

static void prepare_canvas(const Scene *scene) { view_pixels(scene->width, scene->height); }

static void draw_layer(const Scene *scene, int index, int phase) {
    pick_colour(index, 0.4f);
    draw_tile((int)(scene->width * chance(index, 0)) - 200 + phase,
              (int)(scene->height * chance(index, 1)) - 150, 400, 300);
}

static void draw_panels(const Scene *scene, int phase) {
    glEnable(GL_BLEND);
    glBlendFunc(GL_SRC_ALPHA, GL_ONE_MINUS_SRC_ALPHA);
    for (int i = 0; i < scene->count; i++) draw_layer(scene, i, phase);
}

static void draw_blend_modes(const Scene *scene, int phase) {
    static const GLenum modes[][3] = {
        {GL_FUNC_ADD, GL_CONSTANT_COLOR, GL_ONE_MINUS_CONSTANT_COLOR},
        {GL_MAX, GL_ONE, GL_ONE},
        {GL_FUNC_REVERSE_SUBTRACT, GL_SRC_ALPHA, GL_ONE},
        {GL_FUNC_ADD, GL_SRC_COLOR, GL_DST_COLOR},
        {GL_MIN, GL_ONE, GL_ONE},
        {GL_FUNC_SUBTRACT, GL_ONE, GL_DST_ALPHA},
    };
    glEnable(GL_BLEND);
    gl.BlendColor(0.3f, 0.5f, 0.7f, 1);
    for (int i = 0; i < scene->count; i++) {
        const GLenum *mode = modes[i % COUNT(modes)];
        gl.BlendEquationSeparate(mode[0], GL_FUNC_ADD);
        gl.BlendFuncSeparate(mode[1], mode[2], GL_ONE, GL_ZERO);
        draw_layer(scene, i, phase);
    }
}

static void draw_logic_ops(const Scene *scene, int phase) {
    glEnable(GL_COLOR_LOGIC_OP);
    for (int i = 0; i < scene->count; i++) {
        glLogicOp(i % 4 ? GL_XOR : GL_INVERT);
        /* Whole bytes, since XOR turns a difference in rounding into a large one. */
        glColor3ub(37 * i, 91 * i, 53 * i);
        draw_tile((int)(scene->width * chance(i, 0)) - 200 + phase, (int)(scene->height * chance(i, 1)) - 150,
                  400, 300);
    }
}

const Scene blend_scenes[] = {
    SCENE("blend-smoke", prepare_billboards, draw_billboards, .count = 100, .variant = SMOKE),
    SCENE("alpha-test-foliage", prepare_billboards, draw_billboards, .count = 100, .variant = FOLIAGE),
    SCENE("blend-panels", prepare_canvas, draw_panels, .count = 40),
    SCENE("blend-modes", prepare_canvas, draw_blend_modes, .count = 36, .features = HOST_ALPHA,
          .extensions = "GL_EXT_blend_color GL_EXT_blend_minmax GL_EXT_blend_subtract GL_NV_blend_square "
                        "GL_EXT_blend_func_separate GL_EXT_blend_equation_separate"),
    SCENE("logic-ops", prepare_canvas, draw_logic_ops, .count = 40),
    {0},
};
