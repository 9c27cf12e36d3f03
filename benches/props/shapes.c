/* Flat-sided things, drawn in immediate mode. */
#include "props.h"

static const int corners[4][2] = {{0, 0}, {1, 0}, {1, 1}, {0, 1}};

void draw_box(Vector low, Vector high) {
    const float bounds[2][3] = {{low.x, low.y, low.z}, {high.x, high.y, high.z}};
    glBegin(GL_QUADS);
    for (int face = 0; face < 6; face++) {
        int axis = face / 2, side = face % 2, across = (axis + 1) % 3, up = (axis + 2) % 3;
        float normal[3] = {0}, point[3];
        normal[axis] = side ? 1 : -1;
        glNormal3fv(normal);
        for (int i = 0; i < 4; i++) {
            point[axis] = bounds[side][axis];
            point[across] = bounds[corners[i][!side]][across];
            point[up] = bounds[corners[i][side]][up];
            glTexCoord2f(point[axis ? 0 : 2], point[axis == 1 ? 2 : 1]);
            glVertex3fv(point);
        }
    }
    glEnd();
}

void draw_tile(float x, float y, float width, float height) {
    glBegin(GL_QUADS);
    for (int i = 0; i < 4; i++) {
        glTexCoord2iv(corners[i]);
        glVertex2f(x + width * corners[i][0], y + height * corners[i][1]);
    }
    glEnd();
}

void draw_ground(float radius, int cells) {
    glNormal3f(0, 1, 0);
    glBegin(GL_QUADS);
    for (int i = 0; i < 4 * cells * cells; i++) {
        int s = i / 4 % cells + corners[i % 4][0], t = i / 4 / cells + corners[i % 4][1];
        glTexCoord2i(s, t);
        glVertex3f(radius * (2.0f * s / cells - 1), 0, radius * (1 - 2.0f * t / cells));
    }
    glEnd();
}
