/* Reads the frame back and saves it. */
#include <stdio.h>
#include <stdlib.h>

#include "host.h"

GLubyte *host_read_picture(int width, int height) {
    GLubyte *pixels = host_allocate((size_t)width * height * 4);
    glReadPixels(0, 0, width, height, GL_RGBA, GL_UNSIGNED_BYTE, pixels);
    return pixels;
}

void host_save_ppm(const char *path, int width, int height) {
    FILE *file = fopen(path, "wb");
    if (!file) host_fail("cannot write", path);
    GLubyte *pixels = host_read_picture(width, height);
    fprintf(file, "P6\n%d %d\n255\n", width, height);
    for (int y = height - 1; y >= 0; y--) {
        GLubyte *row = pixels + (size_t)y * width * 4;
        for (int i = 0; i < width * 3; i++) row[i] = row[i + i / 3];
        fwrite(row, 3, width, file);
    }
    free(pixels);
    if (ferror(file) || fclose(file)) host_fail("cannot write", path);
}
