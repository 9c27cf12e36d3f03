/* Cameras, light and colours. */
#include "props.h"

static void edit_projection(void) {
    glMatrixMode(GL_PROJECTION);
    glLoadIdentity();
}

void view_perspective(int width, int height, double far_plane) {
    double half_width = 0.1 * width / height;
    edit_projection();
    glFrustum(-half_width, half_width, -0.1, 0.1, 0.25, far_plane);
    glMatrixMode(GL_MODELVIEW);
}

void view_orbit(float distance, float pitch, float yaw) {
    glLoadIdentity();
    glTranslatef(0, 0, -distance);
    glRotatef(pitch, 1, 0, 0);
    glRotatef(yaw, 0, 1, 0);
}

void view_pixels(int width, int height) {
    edit_projection();
    glOrtho(0, width, 0, height, -1, 1);
    glMatrixMode(GL_MODELVIEW);
    glLoadIdentity();
}

void view_lit(void) {
    glEnable(GL_DEPTH_TEST);
    glEnable(GL_LIGHTING);
    glEnable(GL_LIGHT0);
    glEnable(GL_COLOR_MATERIAL);
    glLightfv(GL_LIGHT0, GL_POSITION, FLOATS(0.4f, 0.7f, 1, 0));
    glMaterialfv(GL_FRONT_AND_BACK, GL_SPECULAR, FLOATS(0.6f, 0.6f, 0.6f, 1));
    glMaterialf(GL_FRONT_AND_BACK, GL_SHININESS, 30);
}

void pick_colour(int index, float alpha) {
    glColor4f(0.3f + 0.7f * chance(index, 101), 0.3f + 0.7f * chance(index, 102),
              0.3f + 0.7f * chance(index, 103), alpha);
}
