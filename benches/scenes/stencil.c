/* Work for the stencil and depth buffers: shadows, solid geometry, mirrors and occlusion. */
#include "scene.h"

static Mesh ring, ball;
static const Vector light = {1, 5, 1.5f};

static void prepare_yard(const Scene *scene) {
    (void)scene;
    ring = mesh_grid(shape_torus, 24, 12);
    ball = mesh_grid(shape_sphere, 32, 24);
    texture_make(CHESSBOARD, 128, GL_LINEAR_MIPMAP_NEAREST);
    view_lit();
    glEnable(GL_CULL_FACE);
    glDepthFunc(GL_LEQUAL);
}

static Vector place(int index) {
    return (Vector){6 * chance(index, 0) - 3, 0.6f + 1.6f * chance(index, 1), 6 * chance(index, 2) - 3};
}

static void push_place(int index) {
    Vector at = place(index);
    glPushMatrix();
    glTranslatef(at.x, at.y, at.z);
}

static void draw_rings(int count) {
    for (int i = 0; i < count; i++) {
        push_place(i);
        pick_colour(i, 1);
        mesh_draw_arrays(&ring);
        glPopMatrix();
    }
}

static void draw_floor(float alpha) {
    glEnable(GL_TEXTURE_2D);
    glColor4f(1, 1, 1, alpha);
    draw_ground(6, 8);
    glDisable(GL_TEXTURE_2D);
}

static void look(int phase) {
    view_orbit(9, 35, 20 + phase);
    glLightfv(GL_LIGHT0, GL_POSITION, FLOATS(light.x, light.y, light.z, 1));
}

static void write_colour(GLboolean on) { glColorMask(on, on, on, on); }

static void draw_volumes(int count) {
    for (int i = 0; i < count; i++) {
        push_place(i);
        mesh_draw_shadow_volume(&ring, vector_add(light, place(i), -1), 8);
        glPopMatrix();
    }
}

enum { TWO_PASSES, TWO_SIDE, SEPARATE, BOUNDED };

/* Counts the sides of the volumes that lie behind each pixel. */
static void count_volumes(const Scene *scene) {
    switch (scene->variant) {
    case TWO_SIDE:
        glDisable(GL_CULL_FACE);
        glEnable(GL_DEPTH_CLAMP);
        glEnable(GL_STENCIL_TEST_TWO_SIDE_EXT);
        gl.ActiveStencilFaceEXT(GL_BACK);
        glStencilOp(GL_KEEP, GL_INCR_WRAP, GL_KEEP);
        gl.ActiveStencilFaceEXT(GL_FRONT);
        glStencilOp(GL_KEEP, GL_DECR_WRAP, GL_KEEP);
        break;
    case SEPARATE:
        glDisable(GL_CULL_FACE);
        gl.StencilOpSeparateATI(GL_BACK, GL_KEEP, GL_INCR_WRAP, GL_KEEP);
        gl.StencilOpSeparateATI(GL_FRONT, GL_KEEP, GL_DECR_WRAP, GL_KEEP);
        break;
    default:
        if (scene->variant == BOUNDED) {
            gl.DepthBoundsEXT(0.96, 0.977);
            glEnable(GL_DEPTH_BOUNDS_TEST_EXT);
        }
        glCullFace(GL_FRONT);
        glStencilOp(GL_KEEP, GL_INCR, GL_KEEP);
        draw_volumes(scene->count);
        glCullFace(GL_BACK);
        glStencilOp(GL_KEEP, GL_DECR, GL_KEEP);
    }
    draw_volumes(scene->count);
}

static void draw_shadows(const Scene *scene, int phase) {
    look(phase);
    glDisable(GL_LIGHT0);
    draw_floor(1);
    draw_rings(scene->count);

    glPushAttrib(GL_ENABLE_BIT | GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT);
    write_colour(GL_FALSE);
    glDepthMask(GL_FALSE);
    glDisable(GL_LIGHTING);
    glEnable(GL_STENCIL_TEST);
    glStencilFunc(GL_ALWAYS, 0, ~0u);
    count_volumes(scene);
    glPopAttrib();

    glEnable(GL_LIGHT0);
    glEnable(GL_STENCIL_TEST);
    glStencilFunc(GL_EQUAL, 0, ~0u);
    glStencilOp(GL_KEEP, GL_KEEP, GL_KEEP);
    draw_floor(1);
    draw_rings(scene->count);
    glDisable(GL_STENCIL_TEST);
}

static void draw_mirror(const Scene *scene, int phase) {
    look(phase);
    glEnable(GL_STENCIL_TEST);
    glStencilFunc(GL_ALWAYS, 1, 1);
    glStencilOp(GL_KEEP, GL_KEEP, GL_REPLACE);
    write_colour(GL_FALSE);
    glDepthMask(GL_FALSE);
    draw_ground(6, 8);
    glDepthMask(GL_TRUE);
    write_colour(GL_TRUE);

    glStencilFunc(GL_EQUAL, 1, 1);
    glPushMatrix();
    glScalef(1, -1, 1);
    glFrontFace(GL_CW);
    draw_rings(scene->count);
    glFrontFace(GL_CCW);
    glPopMatrix();
    glDisable(GL_STENCIL_TEST);

    glEnable(GL_BLEND);
    glBlendFunc(GL_SRC_ALPHA, GL_ONE_MINUS_SRC_ALPHA);
    draw_floor(0.6f);
    glDisable(GL_BLEND);
    draw_rings(scene->count);
}

static void draw_block(void) { draw_box((Vector){-0.8f, -0.8f, -0.8f}, (Vector){0.8f, 0.8f, 0.8f}); }
static void draw_ball(void) { mesh_draw_arrays(&ball); }

/* Shows the part of one solid's surface that lies inside or outside another, by the parity of the faces
 * before it. */
static void draw_trimmed(void (*solid)(void), GLenum hidden_side, void (*trimmer)(void), GLint inside) {
    glClear(GL_DEPTH_BUFFER_BIT | GL_STENCIL_BUFFER_BIT);
    write_colour(GL_FALSE);
    glCullFace(hidden_side);
    solid();
    glDepthMask(GL_FALSE);
    glDisable(GL_CULL_FACE);
    glEnable(GL_STENCIL_TEST);
    glStencilFunc(GL_ALWAYS, 0, 1);
    glStencilOp(GL_KEEP, GL_KEEP, GL_INVERT);
    trimmer();
    glEnable(GL_CULL_FACE);
    glDepthMask(GL_TRUE);
    write_colour(GL_TRUE);
    glStencilFunc(GL_EQUAL, inside, 1);
    glStencilOp(GL_KEEP, GL_KEEP, GL_KEEP);
    solid();
    glDisable(GL_STENCIL_TEST);
}

/* Blocks with a ball taken out of each. */
static void draw_solids(const Scene *scene, int phase) {
    glLightModeli(GL_LIGHT_MODEL_TWO_SIDE, GL_TRUE);
    for (int i = 0; i < scene->count; i++) {
        glLoadIdentity();
        glTranslatef(2.6f * (i % 3 - 1), 2.6f * (i / 3 % 2) - 1.3f, -7.5f);
        glRotatef(30 + 10 * i + phase, 1, 1, 0);
        glColor3f(0.4f, 0.8f, 0.3f);
        draw_trimmed(draw_ball, GL_FRONT, draw_block, 1);
        glColor3f(0.9f, 0.8f, 0.2f);
        draw_trimmed(draw_block, GL_BACK, draw_ball, 0);
    }
}

/* Draws only the rings whose boxes show past a wall. */
static void draw_occluded(const Scene *scene, int phase) {
    look(phase);
    draw_floor(1);
    draw_box((Vector){-4, 0, 3.4f}, (Vector){0, 4.5f, 3.6f});
    write_colour(GL_FALSE);
    glDepthMask(GL_FALSE);
    for (int i = 0; i < scene->count; i++) {
        push_place(i);
        gl.BeginQuery(GL_SAMPLES_PASSED, i + 1);
        draw_box((Vector){-1, -0.3f, -1}, (Vector){1, 0.3f, 1});
        gl.EndQuery(GL_SAMPLES_PASSED);
        glPopMatrix();
    }
    write_colour(GL_TRUE);
    glDepthMask(GL_TRUE);
    for (int i = 0; i < scene->count; i++) {
        GLuint samples;
        gl.GetQueryObjectuiv(i + 1, GL_QUERY_RESULT, &samples);
        if (!samples) continue;
        push_place(i);
        pick_colour(i, 1);
        mesh_draw_arrays(&ring);
        glPopMatrix();
    }
}

enum { MAP_SIZE = 512 };

static void prepare_shadow_map(const Scene *scene) {
    prepare_yard(scene);
    gl.ActiveTexture(GL_TEXTURE1);
    glBindTexture(GL_TEXTURE_2D, 100);
    glTexImage2D(GL_TEXTURE_2D, 0, GL_DEPTH_COMPONENT24, MAP_SIZE, MAP_SIZE, 0, GL_DEPTH_COMPONENT, GL_FLOAT,
                 NULL);
    texture_filter(GL_TEXTURE_2D, GL_LINEAR);
    texture_wrap(GL_TEXTURE_2D, GL_CLAMP_TO_EDGE);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_COMPARE_MODE, GL_COMPARE_R_TO_TEXTURE);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_COMPARE_FUNC, GL_LESS);
    texture_generate(3, GL_EYE_LINEAR);
}

/* The sun stands straight above. */
static void draw_shadow_map(const Scene *scene, int phase) {
    gl.ActiveTexture(GL_TEXTURE1);
    glDisable(GL_TEXTURE_2D);
    glViewport(0, 0, MAP_SIZE, MAP_SIZE);
    view_pixels(1, 1);
    glLoadMatrixf(FLOATS(1 / 12.0f, 0, 0, 0, 0, 0, 0.25f, 0, 0, -1 / 12.0f, 0, 0, 0.5f, 0.5f, 0, 1));
    write_colour(GL_FALSE);
    draw_rings(scene->count);
    glCopyTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, 0, 0, MAP_SIZE, MAP_SIZE);
    write_colour(GL_TRUE);
    glClear(GL_DEPTH_BUFFER_BIT);

    glViewport(0, 0, scene->width, scene->height);
    view_perspective(scene->width, scene->height, 100);
    look(phase);
    glTexGenfv(GL_S, GL_EYE_PLANE, FLOATS(1 / 12.0f, 0, 0, 0.5f));
    glTexGenfv(GL_T, GL_EYE_PLANE, FLOATS(0, 0, -1 / 12.0f, 0.5f));
    glTexGenfv(GL_R, GL_EYE_PLANE, FLOATS(0, -0.125f, 0, 0.49f));
    glEnable(GL_TEXTURE_2D);
    gl.ActiveTexture(GL_TEXTURE0);
    draw_floor(1);
    draw_rings(scene->count);
}

#define STENCIL .features = HOST_STENCIL

const Scene stencil_scenes[] = {
    SCENE("shadow-volumes", prepare_yard, draw_shadows, .count = 12, .variant = TWO_PASSES, STENCIL),
    SCENE("shadow-two-side", prepare_yard, draw_shadows, .count = 12, .variant = TWO_SIDE, STENCIL,
          .extensions = "GL_EXT_stencil_two_side GL_EXT_stencil_wrap GL_ARB_depth_clamp"),
    SCENE("shadow-separate-1080p", prepare_yard, draw_shadows, .count = 12, .variant = SEPARATE, STENCIL,
          .width = 1920, .height = 1080, .extensions = "GL_ATI_separate_stencil GL_EXT_stencil_wrap"),
    SCENE("shadow-depth-bounds", prepare_yard, draw_shadows, .count = 12, .variant = BOUNDED, STENCIL,
          .extensions = "GL_EXT_depth_bounds_test"),
    SCENE("shadow-map", prepare_shadow_map, draw_shadow_map, .count = 12,
          .extensions = "GL_ARB_depth_texture GL_ARB_shadow GL_EXT_shadow_funcs"),
    SCENE("stencil-csg", prepare_yard, draw_solids, .count = 6, STENCIL),
    SCENE("stencil-mirror", prepare_yard, draw_mirror, .count = 12, STENCIL),
    SCENE("occlusion-queries", prepare_yard, draw_occluded, .count = 60,
          .extensions = "GL_ARB_occlusion_query"),
    {0},
};
