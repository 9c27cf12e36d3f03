/* demo PICTURE.png [SECONDS]: saves a picture of the room, then shows it moving for that long or until a key.
 */
#include <stdio.h>
#include <stdlib.h>

#include "room.h"

enum { WIDTH = 1000, HEIGHT = 560, SAMPLES = 24 };

static void aim_camera(float time, float shift_x, float shift_y) {
    glMatrixMode(GL_PROJECTION);
    glLoadIdentity();
    glTranslatef(2 * shift_x / WIDTH, 2 * shift_y / HEIGHT, 0);
    glFrustum(-0.3 * WIDTH / HEIGHT, 0.3 * WIDTH / HEIGHT, -0.3, 0.3, 1, 60);
    glMatrixMode(GL_MODELVIEW);
    view_orbit(9.6f, 19, -24 + 14 * sine(time / 20));
    glTranslatef(0, -1.15f, 0);
}

/* Many frames, each with the camera and the lamp slightly moved, give smooth edges and soft shadows. */
static void draw_still(void) {
    for (int i = 0; i < SAMPLES; i++) {
        float radius = square_root((i + 0.5f) / SAMPLES), angle = 0.381966f * i;
        float x = radius * cosine(angle), y = radius * sine(angle);
        aim_camera(0, 0.7f * x, 0.7f * y);
        room_draw(0, (Vector){0.2f * y, 0, 0.2f * x});
        glAccum(i ? GL_ACCUM : GL_LOAD, 1.0f / SAMPLES);
    }
    glAccum(GL_RETURN, 1);
}

static void animate(Host *host, double seconds) {
    double start = host_seconds(), time = 0;
    int frames = 0;
    for (; host_swap(host) && time < seconds; frames++, time = host_seconds() - start) {
        aim_camera((float)time, 0, 0);
        room_draw((float)time, (Vector){0, 0, 0});
    }
    if (frames) printf("%.1f frames a second\n", frames / time);
}

int main(int argc, char **argv) {
    if (argc < 2) host_fail("usage", "demo PICTURE.png [SECONDS]");
    Host *host = host_open(WIDTH, HEIGHT, HOST_STENCIL | HOST_ACCUMULATION);
    if (!host) host_fail("demo", "no pixel format with stencil and accumulation");
    host_require_our_renderer();
    printf("%s, OpenGL %s\n", glGetString(GL_RENDERER), glGetString(GL_VERSION));

    room_build();
    draw_still();
    if (!opengl32SavePng(GL_COLOR, argv[1])) host_fail("cannot write", argv[1]);
    animate(host, argc > 2 ? atof(argv[2]) : 0);
    if (glGetError() != GL_NO_ERROR) host_fail("demo", "caused a GL error");
    host_close(host);
    return 0;
}
