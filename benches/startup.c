/* A whole short life: a context, one lit and textured frame of 256 by 256 pixels, and the teardown. */
#include <stdio.h>

#include "props.h"

int main(void) {
    Host *host = host_open(256, 256, HOST_STENCIL);
    if (!host) host_fail("startup", "no pixel format");
    view_perspective(256, 256, 100);
    view_lit();
    texture_make(BRICKS, 32, GL_LINEAR);
    glEnable(GL_TEXTURE_2D);
    glClear(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT | GL_STENCIL_BUFFER_BIT);
    view_orbit(5, 30, 30);
    draw_box((Vector){-1, -1, -1}, (Vector){1, 1, 1});
    GLubyte middle[4];
    glReadPixels(128, 128, 1, 1, GL_RGBA, GL_UNSIGNED_BYTE, middle);
    if (!middle[0]) host_fail("startup", "nothing was drawn");
    host_swap(host);
    host_wait(host);
    puts((const char *)glGetString(GL_RENDERER));
    host_close(host);
    return 0;
}
