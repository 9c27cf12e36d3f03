/* A few primitives with every attribute, or a rectangle of pixels. */
#include "random.h"

static void send_vertex(void) {
    Dice dice = random_dice();
    const float *f = dice.f;
    glColor4fv(f);
    gl.SecondaryColor3f(0.3f * f[4], 0.3f * f[5], 0.3f * f[6]);
    gl.FogCoordf(f[7]);
    glNormal3f(f[8] - 0.5f, f[9] - 0.5f, 0.7f);
    for (int unit = 0; unit < 3; unit++)
        gl.MultiTexCoord3f(GL_TEXTURE0 + unit, 1.5f * f[10 + unit] - 0.25f,
                           1.5f * f[10 + (unit + 1) % 3] - 0.25f, f[unit]);
    glEdgeFlag(dice.n[0] % 8 != 0);
    glVertex3f(2.6f * f[13] - 1.3f, 2.6f * f[14] - 1.3f, 2.2f * f[15] - 1.1f);
}

static void draw_pixels(const unsigned *n, const float *f) {
    static GLubyte image[32 * 32 * 4];
    int width = 1 + n[1] % 32, height = 1 + n[2] % 32;
    for (int i = 0; i < COUNT(image); i++) image[i] = (GLubyte)(256 * chance(i, n[3]));
    glRasterPos3f(2 * f[0] - 1, 2 * f[1] - 1, f[2] - 0.5f);
    glPixelZoom(n[4] % 2 ? 1 : 6 * f[3] - 3, n[4] % 2 ? 1 : 6 * f[4] - 3);
    switch (n[5] % 3) {
    case 0: glBitmap(width, height, 8 * f[5], 8 * f[6], f[7], f[8], image); break;
    case 1:
        glCopyPixels(n[6] % 64, n[7] % 64, width, height, ONE_OF(n[5] / 3, GL_COLOR, GL_DEPTH, GL_STENCIL));
        break;
    default:
        glDrawPixels(width, height,
                     ONE_OF(n[6], GL_RGBA, GL_BGR, GL_LUMINANCE, GL_DEPTH_COMPONENT, GL_STENCIL_INDEX),
                     GL_UNSIGNED_BYTE, image);
    }
}

void random_draw(void) {
    Dice dice = random_dice();
    if (temper != COMPARABLE && dice.n[0] % 6 == 0) {
        draw_pixels(dice.n, dice.f);
        return;
    }
    if (temper == COMPARABLE && glIsEnabled(GL_FOG)) {
        /* The sum of the two colours is clamped before fog (section 3.9 of OpenGL 1.5), but not by Mesa. */
        glDisable(GL_COLOR_SUM);
        glLightModeli(GL_LIGHT_MODEL_COLOR_CONTROL, GL_SINGLE_COLOR);
    }
    /* How a quad is split, and which pixels a line takes, is left to the library. */
    bool triangles = temper == COMPARABLE || dice.n[1] % 2;
    glBegin(triangles ? GL_TRIANGLES + dice.n[2] % 3 : GL_POINTS + dice.n[2] % 10);
    for (unsigned i = 0; i < 3 + dice.n[3] % (temper == COMPARABLE ? 4 : 10); i++) send_vertex();
    glEnd();
}
