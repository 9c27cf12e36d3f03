/* Wireframes, plots, point clouds and particles. */
#include "scene.h"

static Mesh mesh;

static void prepare_wireframe(const Scene *scene) {
    mesh = mesh_knot(scene->count);
    glEnable(GL_DEPTH_TEST);
    glPolygonOffset(1, 1);
    glEnable(GL_POLYGON_OFFSET_FILL);
}

enum { ALL_LINES, HIDDEN_LINES };

static void draw_wireframe(const Scene *scene, int phase) {
    view_orbit(2.6f, 55, 20 + phase);
    if (scene->variant == HIDDEN_LINES) {
        glPolygonMode(GL_FRONT_AND_BACK, GL_FILL);
        glColor3f(0.3f, 0.3f, 0.4f);
        mesh_draw_arrays(&mesh);
    }
    glPolygonMode(GL_FRONT_AND_BACK, GL_LINE);
    glColor3f(0.5f, 0.7f, 0.6f);
    mesh_draw_arrays(&mesh);
}

enum { THIN, WIDE, SMOOTH, STIPPLED };

static void blend_coverage(GLenum smoothing) {
    glEnable(smoothing);
    glEnable(GL_BLEND);
    glBlendFunc(GL_SRC_ALPHA, GL_ONE_MINUS_SRC_ALPHA);
}

static void prepare_contours(const Scene *scene) {
    mesh = mesh_grid(shape_terrain, scene->count / 100, 100);
    if (scene->variant == WIDE) glLineWidth(3);
    if (scene->variant == SMOOTH) blend_coverage(GL_LINE_SMOOTH);
    if (scene->variant == STIPPLED) glEnable(GL_LINE_STIPPLE);
    glLineStipple(1, 0x3F3F);
    glInterleavedArrays(GL_T2F_N3F_V3F, 0, mesh.vertices);
}

static void draw_contours(const Scene *scene, int phase) {
    (void)scene;
    view_orbit(2.2f, 50, 60 + phase);
    for (int column = 0; column < mesh.columns; column++) {
        pick_colour(column / 8, 1);
        glDrawArrays(GL_LINE_STRIP, column * (mesh.rows + 1), mesh.rows + 1);
    }
}

static void prepare_drawing(const Scene *scene) { view_pixels(scene->width, scene->height); }

/* Long lines in all directions and hatched areas, as in a technical drawing. */
static void draw_drawing(const Scene *scene, int phase) {
    GLubyte hatching[128];
    for (int i = 0; i < COUNT(hatching); i++) hatching[i] = 1 << (i / 4 % 8);
    glPolygonStipple(hatching);
    glEnable(GL_POLYGON_STIPPLE);
    for (int i = 0; i < scene->count; i++) {
        float x = 0.5f + (int)(scene->width * chance(i, 0)) + phase,
              y = 0.5f + (int)(scene->height * chance(i, 1));
        pick_colour(i % 7, 1);
        if (i % 40 == 0) glRectf(x - 0.5f, y - 0.5f, x + 89.5f, y + 59.5f);
        glBegin(GL_LINES);
        glVertex2f(x, y);
        glVertex2f(x + (i % 3 == 0 ? 0 : 400 * chance(i, 2) - 200),
                   y + (i % 3 == 1 ? 0 : 400 * chance(i, 3) - 200));
        glEnd();
    }
}

enum { SPRITES = STIPPLED + 1 };

static void prepare_cloud(const Scene *scene) {
    struct {
        GLubyte colour[4];
        Vector position;
    } *points = arena_allocate(scene->count * sizeof *points);
    for (int i = 0; i < scene->count; i++) {
        float u = chance(i, 0), v = chance(i, 1);
        points[i].position = shape_torus(u, v);
        const float colour[] = {u, v, 1 - u, 1};
        for (int c = 0; c < 4; c++) points[i].colour[c] = (GLubyte)(255 * colour[c]);
    }
    glInterleavedArrays(GL_C4UB_V3F, 0, points);
    if (scene->variant == THIN) glEnable(GL_DEPTH_TEST);
    if (scene->variant == SMOOTH) {
        glPointSize(4);
        blend_coverage(GL_POINT_SMOOTH);
    }
    if (scene->variant == SPRITES) {
        texture_make(PUFF, 32, GL_LINEAR);
        glEnable(GL_TEXTURE_2D);
        blend_coverage(GL_POINT_SPRITE);
        glTexEnvi(GL_POINT_SPRITE, GL_COORD_REPLACE, GL_TRUE);
        glPointSize(40);
        gl.PointParameterfv(GL_POINT_DISTANCE_ATTENUATION, FLOATS(0, 0, 1));
    }
}

static void draw_cloud(const Scene *scene, int phase) {
    view_orbit(2.6f, 45, phase);
    glDrawArrays(GL_POINTS, 0, scene->count);
}

const Scene line_scenes[] = {
    SCENE("wireframe", prepare_wireframe, draw_wireframe, .count = 20000, .variant = ALL_LINES),
    SCENE("wireframe-hidden", prepare_wireframe, draw_wireframe, .count = 10000, .variant = HIDDEN_LINES),
    SCENE("lines-drawing", prepare_drawing, draw_drawing, .count = 2000),
    SCENE("lines-wide", prepare_contours, draw_contours, .count = 10000, .variant = WIDE),
    SCENE("lines-smooth", prepare_contours, draw_contours, .count = 10000, .variant = SMOOTH),
    SCENE("lines-stippled", prepare_contours, draw_contours, .count = 10000, .variant = STIPPLED),
    SCENE("points", prepare_cloud, draw_cloud, .count = 100000, .variant = THIN),
    SCENE("points-smooth", prepare_cloud, draw_cloud, .count = 10000, .variant = SMOOTH),
    SCENE("point-sprites", prepare_cloud, draw_cloud, .count = 5000, .variant = SPRITES,
          .extensions = "GL_ARB_point_sprite GL_ARB_point_parameters"),
    {0},
};
