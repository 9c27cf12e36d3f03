/* SGI's GLU draws through our DLL: quadrics, the tessellator, NURBS and mipmaps. */
#include "../fixture.h"

#include <GL/glu.h>

static View open_stencil_view(void) {
    View view = open_view();
    clear_to(BLACK);
    glClear(GL_DEPTH_BUFFER_BIT | GL_STENCIL_BUFFER_BIT);
    glEnable(GL_STENCIL_TEST);
    glStencilOp(GL_KEEP, GL_KEEP, GL_INCR);
    return view;
}

static int layers_at(int x, int y) {
    GLubyte count = 99;
    glReadPixels(x, y, 1, 1, GL_STENCIL_INDEX, GL_UNSIGNED_BYTE, &count);
    return count;
}

TEST(a_sphere_is_round_closed_and_lit) {
    View view = open_stencil_view();
    GLUquadric *quadric = gluNewQuadric();
    glEnable(GL_LIGHTING);
    glEnable(GL_LIGHT0);
    gluSphere(quadric, 0.9, 32, 16);
    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < SIDE; x++) {
            int squared = (x - SIDE / 2) * (x - SIDE / 2) + (y - SIDE / 2) * (y - SIDE / 2);
            if (squared < 27 * 27 || squared > 30 * 30)
                CHECK_EQUAL(layers_at(x, y), squared < 27 * 27 ? 2 : 0);
        }
    glEnable(GL_CULL_FACE);
    gluSphere(quadric, 0.9, 32, 16);
    CHECK(read_pixel(SIDE / 2, SIDE / 2) > 0xd00000 && read_pixel(6, SIDE / 2) < 0x900000);
    gluDeleteQuadric(quadric);
    close_view(view);
}

TEST(a_tessellated_polygon_has_its_hole) {
    static GLdouble corners[2][4][3] = {{{-1, -1}, {1, -1}, {1, 1}, {-1, 1}},
                                        {{-.5, -.5}, {-.5, .5}, {.5, .5}, {.5, -.5}}};
    typedef void(CALLBACK * Callback)(void);
    View view = open_stencil_view();
    GLUtesselator *tessellator = gluNewTess();
    gluTessCallback(tessellator, GLU_TESS_BEGIN, (Callback)glBegin);
    gluTessCallback(tessellator, GLU_TESS_VERTEX, (Callback)glVertex3dv);
    gluTessCallback(tessellator, GLU_TESS_END, glEnd);
    gluTessBeginPolygon(tessellator, NULL);
    for (int contour = 0; contour < 2; contour++) {
        gluTessBeginContour(tessellator);
        for (int i = 0; i < 4; i++) gluTessVertex(tessellator, corners[contour][i], corners[contour][i]);
        gluTessEndContour(tessellator);
    }
    gluTessEndPolygon(tessellator);
    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < SIDE; x++) CHECK_EQUAL(layers_at(x, y), min(x, y) < 16 || max(x, y) >= 48);
    gluDeleteTess(tessellator);
    close_view(view);
}

TEST(a_nurbs_surface_is_drawn_and_trimmed) {
    static GLfloat knots[] = {0, 0, 0, 0, 1, 1, 1, 1};
    static GLfloat trim[][2] = {{0, 0}, {.5, 0}, {.5, 1}, {0, 1}, {0, 0}};
    GLfloat points[4][4][3];
    for (int u = 0; u < 4; u++)
        for (int v = 0; v < 4; v++)
            memcpy(points[u][v], (GLfloat[]){u / 2.f - .75f, v / 2.f - .75f, u % 3 && v % 3},
                   sizeof points[u][v]);
    View view = open_stencil_view();
    GLUnurbs *nurbs = gluNewNurbsRenderer();
    gluNurbsProperty(nurbs, GLU_SAMPLING_TOLERANCE, 5);
    for (int trimmed = 0; trimmed < 2; trimmed++) {
        gluBeginSurface(nurbs);
        gluNurbsSurface(nurbs, 8, knots, 8, knots, 12, 3, **points, 4, 4, GL_MAP2_VERTEX_3);
        if (trimmed) {
            gluBeginTrim(nurbs);
            gluPwlCurve(nurbs, COUNT(trim), *trim, 2, GLU_MAP1_TRIM_2);
            gluEndTrim(nurbs);
        }
        gluEndSurface(nurbs);
    }
    for (int x = 0; x < SIDE; x++) CHECK_EQUAL(layers_at(x, 30), x < 8 || x >= 56 ? 0 : x < 32 ? 2 : 1);
    gluDeleteNurbsRenderer(nurbs);
    close_view(view);
}

TEST(built_mipmaps_average_a_small_picture) {
    static GLubyte texels[100][100][3];
    for (int y = 0; y < 100; y++)
        for (int x = 0; x < 100; x++) texels[y][x][x < 50] = 255;
    View view = open_stencil_view();
    CHECK_EQUAL(gluBuild2DMipmaps(GL_TEXTURE_2D, 3, 100, 100, GL_RGB, GL_UNSIGNED_BYTE, texels), 0);
    glEnable(GL_TEXTURE_2D);
    glBegin(GL_QUADS);
    for (int corner = 0; corner < 4; corner++) {
        int right = corner == 1 || corner == 2, top = corner > 1;
        glTexCoord2i(right * 1000, top * 1000);
        glVertex2i(2 * right - 1, 2 * top - 1);
    }
    glEnd();
    int color = read_pixel(9, 9);
    CHECK(abs((color >> 16) - 127) < 4 && abs((color >> 8 & 255) - 127) < 4 && !(color & 255));
    close_view(view);
}
