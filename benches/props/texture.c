/* Computed pictures, and textures made from them. */
#include "props.h"

typedef struct {
    float red, green, blue, alpha;
} Colour;

/* Smooth noise that tiles, with `cells` features across. */
static float noise(float u, float v, int cells) {
    int x = (int)(u * cells), y = (int)(v * cells);
    float fx = u * cells - x, fy = v * cells - y, sum = 0;
    fx = fx * fx * (3 - 2 * fx);
    fy = fy * fy * (3 - 2 * fy);
    for (int i = 0; i < 4; i++)
        sum +=
            chance((x + i % 2) % cells, (y + i / 2) % cells) * (i % 2 ? fx : 1 - fx) * (i / 2 ? fy : 1 - fy);
    return sum;
}

static float clouds(float u, float v) {
    return 0.55f * noise(u, v, 4) + 0.3f * noise(u, v, 11) + 0.15f * noise(u, v, 37);
}

static float veins(float u, float v) {
    float wave = sine(u + 2 * v + 2.5f * clouds(u, v));
    return square_root(square_root(wave < 0 ? -wave : wave));
}

static Colour brick(float u, float v) {
    int row = (int)(v * 8);
    float across = u * 4 + 0.5f * (row % 2), grain = 0.7f + 0.3f * noise(u, v, 48);
    if (v * 8 - row < 0.12f || across - (int)across < 0.06f)
        return (Colour){0.7f * grain, 0.68f * grain, 0.6f * grain, 1};
    float shade = grain * (0.7f + 0.3f * chance((int)across % 4, row));
    return (Colour){0.85f * shade, 0.45f * shade, 0.3f * shade, 1};
}

static Colour pattern_at(Pattern pattern, float u, float v) {
    float x = 2 * u - 1, y = 2 * v - 1, disc = x * x + y * y < 1 ? 1 - x * x - y * y : 0, shade;
    switch (pattern) {
    case BRICKS: return brick(u, v);
    case MARBLE:
        shade = veins(u, v);
        return (Colour){0.45f + 0.55f * shade, 0.4f + 0.57f * shade, 0.4f + 0.5f * shade, 1};
    case CLOUDS:
        shade = clouds(u, v);
        return (Colour){0.25f + 0.75f * shade, 0.3f + 0.7f * shade, 0.5f + 0.5f * shade, shade};
    case PUFF: return (Colour){1, 1, 1, disc * disc};
    case LEAVES:
        shade = noise(u, v, 12);
        return (Colour){0.3f * shade, 0.3f + 0.6f * shade, 0.15f, square_root(disc) * shade};
    case BUMPS: return (Colour){0.5f + 0.25f * sine(4 * u), 0.5f + 0.25f * sine(4 * v), 0.9f, 1};
    default:
        shade = (u < 0.5f) == (v < 0.5f) ? 0.75f + 0.22f * veins(u, v) : 0.55f - 0.2f * veins(v, u);
        return (Colour){shade, 0.1f + 0.87f * shade, 0.22f + 0.7f * shade, 1};
    }
}

GLubyte *pattern_pixels(Pattern pattern, int width, int height) {
    GLubyte *pixels = arena_allocate((size_t)width * height * 4), *out = pixels;
    for (int i = 0; i < width * height; i++) {
        Colour colour = pattern_at(pattern, (i % width + 0.5f) / width, (i / width + 0.5f) / height);
        float channels[] = {colour.red, colour.green, colour.blue, colour.alpha};
        for (int c = 0; c < 4; c++) *out++ = (GLubyte)(255 * channels[c]);
    }
    return pixels;
}

static void halve_in_place(GLubyte *pixels, int size) {
    for (int i = 0; i < size * size; i++) {
        const GLubyte *from = pixels + i / (2 * size) * 8 * size + i % (2 * size) / 4 * 8 + i % 4;
        pixels[i] = (from[0] + from[4] + from[4 * size] + from[4 * size + 4] + 2) / 4;
    }
}

GLuint texture_make(Pattern pattern, int size, GLenum min_filter) {
    GLuint name;
    glGenTextures(1, &name);
    glBindTexture(GL_TEXTURE_2D, name);
    texture_filter(GL_TEXTURE_2D, min_filter);
    GLubyte *pixels = pattern_pixels(pattern, size, size);
    GLenum format = pattern == PUFF || pattern == LEAVES || pattern == CLOUDS ? GL_RGBA8 : GL_RGB8;
    for (int level = 0;; level++, size /= 2) {
        glTexImage2D(GL_TEXTURE_2D, level, format, size, size, 0, GL_RGBA, GL_UNSIGNED_BYTE, pixels);
        if (size == 1 || min_filter == GL_NEAREST || min_filter == GL_LINEAR) return name;
        halve_in_place(pixels, size);
    }
}

void texture_filter(GLenum target, GLenum min_filter) {
    bool nearest = min_filter == GL_NEAREST || min_filter == GL_NEAREST_MIPMAP_NEAREST;
    glTexParameteri(target, GL_TEXTURE_MIN_FILTER, min_filter);
    glTexParameteri(target, GL_TEXTURE_MAG_FILTER, nearest ? GL_NEAREST : GL_LINEAR);
}

void texture_wrap(GLenum target, GLenum wrap) {
    glTexParameteri(target, GL_TEXTURE_WRAP_S, wrap);
    glTexParameteri(target, GL_TEXTURE_WRAP_T, wrap);
}

void texture_generate(int coordinates, GLenum mode) {
    for (int i = 0; i < coordinates; i++) {
        glTexGeni(GL_S + i, GL_TEXTURE_GEN_MODE, mode);
        glEnable(GL_TEXTURE_GEN_S + i);
    }
}
