/* A walk through a hall of pillars, as in a first-person game: large triangles under each kind of 2D
 * texturing. */
#include "scene.h"

enum {
    GOURAUD,
    NEAREST,
    BILINEAR,
    TRILINEAR_FOG,
    ANISOTROPIC,
    LIGHTMAP,
    DOT3,
    CROSSBAR,
    EIGHT_UNITS,
    MIRRORED,
    BORDER,
    LOD_LIMITS,
    ANY_SIZE,
    COMPRESSED,
    PALETTED
};

static GLuint hall;

static void build_hall(void) {
    hall = glGenLists(1);
    glNewList(hall, GL_COMPILE);
    for (int bay = 0; bay < 16; bay++) {
        float front = -2.0f * bay, back = front - 2, shade = 1 - 0.03f * bay;
        glColor3f(shade, shade, 0.9f * shade);
        draw_box((Vector){-1.6f, -1, back}, (Vector){-1.2f, 1.5f, back + 0.4f});
        draw_box((Vector){1.2f, -1, back}, (Vector){1.6f, 1.5f, back + 0.4f});
        draw_box((Vector){-3, -1.2f, back}, (Vector){3, -1, front});
        draw_box((Vector){-3, 1.5f, back}, (Vector){3, 1.7f, front});
        draw_box((Vector){-3.2f, -1, back}, (Vector){-3, 1.5f, front});
        draw_box((Vector){3, -1, back}, (Vector){3.2f, 1.5f, front});
    }
    draw_box((Vector){-3, -1, -33}, (Vector){3, 1.5f, -32});
    glEndList();
}

/* Adds a layer on a further unit, stretched over the hall by generated coordinates. */
static void add_layer(int unit, Pattern pattern, float repeats, GLenum mode) {
    gl.ActiveTexture(GL_TEXTURE0 + unit);
    texture_make(pattern, 128, pattern == CLOUDS ? GL_LINEAR : GL_LINEAR_MIPMAP_NEAREST);
    glEnable(GL_TEXTURE_2D);
    glTexEnvi(GL_TEXTURE_ENV, GL_TEXTURE_ENV_MODE, mode);
    texture_generate(2, GL_OBJECT_LINEAR);
    glTexGenfv(GL_S, GL_OBJECT_PLANE, FLOATS(repeats, repeats, 0, 0));
    glTexGenfv(GL_T, GL_OBJECT_PLANE, FLOATS(0, repeats, repeats, 0));
}

static void combine(GLenum function, GLenum first, GLenum second) {
    glTexEnvi(GL_TEXTURE_ENV, GL_TEXTURE_ENV_MODE, GL_COMBINE);
    glTexEnvi(GL_TEXTURE_ENV, GL_COMBINE_RGB, function);
    glTexEnvi(GL_TEXTURE_ENV, GL_SOURCE0_RGB, first);
    glTexEnvi(GL_TEXTURE_ENV, GL_SOURCE1_RGB, second);
}

/* DXT1 blocks that each take one colour from the pattern and shade it by a changing set of indices. */
static void load_compressed(void) {
    for (int level = 0, size = 256; size; level++, size /= 2) {
        int blocks = (size + 3) / 4;
        const GLubyte *colour = pattern_pixels(BRICKS, blocks, blocks);
        GLushort *data = arena_allocate(8 * blocks * blocks);
        for (int i = 0; i < blocks * blocks; i++, colour += 4) {
            data[4 * i] = colour[0] >> 3 << 11 | colour[1] >> 2 << 5 | colour[2] >> 3;
            data[4 * i + 1] = data[4 * i] >> 1 & 0x7BEF;
            data[4 * i + 2] = (GLushort)(65536 * chance(i, 0));
        }
        gl.CompressedTexImage2D(GL_TEXTURE_2D, level, GL_COMPRESSED_RGB_S3TC_DXT1_EXT, size, size, 0,
                                8 * blocks * blocks, data);
    }
}

static void load_paletted(void) {
    GLubyte *indices = pattern_pixels(BRICKS, 256, 256);
    for (int i = 0; i < 256 * 256; i++) indices[i] = indices[4 * i + 1];
    glEnable(GL_SHARED_TEXTURE_PALETTE_EXT);
    gl.ColorTableEXT(GL_SHARED_TEXTURE_PALETTE_EXT, GL_RGB, 256, GL_RGBA, GL_UNSIGNED_BYTE,
                     pattern_pixels(MARBLE, 256, 1));
    glTexImage2D(GL_TEXTURE_2D, 0, GL_COLOR_INDEX8_EXT, 256, 256, 0, GL_COLOR_INDEX, GL_UNSIGNED_BYTE,
                 indices);
    texture_filter(GL_TEXTURE_2D, GL_LINEAR);
}

static void prepare_hall(const Scene *scene) {
    build_hall();
    view_lit();
    glEnable(GL_CULL_FACE);
    if (scene->variant == GOURAUD) return;
    glDisable(GL_LIGHTING);
    glEnable(GL_TEXTURE_2D);
    texture_make(scene->variant == DOT3 ? BUMPS : BRICKS, 256, GL_LINEAR_MIPMAP_NEAREST);
    switch (scene->variant) {
    case NEAREST: texture_filter(GL_TEXTURE_2D, GL_NEAREST_MIPMAP_NEAREST); break;
    case TRILINEAR_FOG:
        texture_filter(GL_TEXTURE_2D, GL_LINEAR_MIPMAP_LINEAR);
        glEnable(GL_FOG);
        glFogf(GL_FOG_DENSITY, 0.1f);
        glFogfv(GL_FOG_COLOR, FLOATS(0.5f, 0.6f, 0.7f, 1));
        break;
    case ANISOTROPIC:
        texture_filter(GL_TEXTURE_2D, GL_LINEAR_MIPMAP_LINEAR);
        glTexParameterf(GL_TEXTURE_2D, GL_TEXTURE_MAX_ANISOTROPY_EXT, 8);
        break;
    case LIGHTMAP: add_layer(1, CLOUDS, 0.1f, GL_MODULATE); break;
    case DOT3:
        glTexEnvfv(GL_TEXTURE_ENV, GL_TEXTURE_ENV_COLOR, FLOATS(0.75f, 0.7f, 0.85f, 1));
        combine(GL_DOT3_RGB, GL_TEXTURE, GL_CONSTANT);
        add_layer(1, BRICKS, 0.5f, GL_COMBINE);
        glTexEnvf(GL_TEXTURE_ENV, GL_RGB_SCALE, 2);
        break;
    case CROSSBAR:
        add_layer(1, MARBLE, 0.5f, GL_COMBINE);
        combine(GL_INTERPOLATE, GL_TEXTURE0, GL_TEXTURE1);
        glTexEnvi(GL_TEXTURE_ENV, GL_SOURCE2_RGB, GL_TEXTURE2);
        add_layer(2, CLOUDS, 0.1f, GL_COMBINE);
        combine(GL_MODULATE, GL_PREVIOUS, GL_PRIMARY_COLOR);
        break;
    case EIGHT_UNITS:
        for (int unit = 1; unit < 8; unit++)
            add_layer(unit, CLOUDS, 0.04f * unit, unit == 3 ? GL_ADD : GL_MODULATE);
        break;
    case MIRRORED: texture_wrap(GL_TEXTURE_2D, GL_MIRRORED_REPEAT); break;
    case BORDER:
        add_layer(1, CLOUDS, 0.3f, GL_ADD);
        glTexGenfv(GL_T, GL_OBJECT_PLANE, FLOATS(0, 0, -0.15f, -0.2f));
        texture_wrap(GL_TEXTURE_2D, GL_CLAMP_TO_BORDER);
        break;
    case LOD_LIMITS:
        glTexEnvf(GL_TEXTURE_FILTER_CONTROL, GL_TEXTURE_LOD_BIAS, 1);
        glTexParameterf(GL_TEXTURE_2D, GL_TEXTURE_MAX_LOD, 3);
        glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_BASE_LEVEL, 1);
        break;
    case ANY_SIZE:
        glTexParameteri(GL_TEXTURE_2D, GL_GENERATE_MIPMAP, GL_TRUE);
        glTexImage2D(GL_TEXTURE_2D, 0, GL_RGB8, 320, 192, 0, GL_RGBA, GL_UNSIGNED_BYTE,
                     pattern_pixels(BRICKS, 320, 192));
        break;
    case COMPRESSED: load_compressed(); break;
    case PALETTED: load_paletted(); break;
    }
}

static void draw_hall(const Scene *scene, int phase) {
    (void)scene;
    view_orbit(-0.5f - 0.02f * phase, 3, 12);
    glCallList(hall);
}

#define HALL(title, ...) SCENE(title, prepare_hall, draw_hall, .variant = __VA_ARGS__)

const Scene hall_scenes[] = {
    HALL("fill-gouraud", GOURAUD),
    HALL("fill-nearest", NEAREST),
    HALL("fill-bilinear", BILINEAR),
    HALL("fill-bilinear-64px", BILINEAR, .width = 64, .height = 64),
    HALL("fill-bilinear-4k", BILINEAR, .width = 3840, .height = 2160),
    HALL("fill-16-bit", BILINEAR, .features = HOST_16_BIT),
    HALL("fill-trilinear-fog", TRILINEAR_FOG),
    HALL("fill-anisotropic", ANISOTROPIC, .extensions = "GL_EXT_texture_filter_anisotropic"),
    HALL("fill-lightmap", LIGHTMAP, .extensions = "GL_ARB_multitexture"),
    HALL("fill-lightmap-1080p", LIGHTMAP, .width = 1920, .height = 1080, .extensions = "GL_ARB_multitexture"),
    HALL("fill-dot3", DOT3, .extensions = "GL_ARB_texture_env_dot3"),
    HALL("fill-crossbar", CROSSBAR, .extensions = "GL_ARB_texture_env_crossbar"),
    HALL("fill-8-units", EIGHT_UNITS, .width = 640, .height = 480, .extensions = "GL_ARB_texture_env_add"),
    HALL("fill-mirrored", MIRRORED, .extensions = "GL_ARB_texture_mirrored_repeat"),
    HALL("fill-border", BORDER, .extensions = "GL_ARB_texture_border_clamp GL_ARB_texture_env_add"),
    HALL("fill-lod-limits", LOD_LIMITS, .extensions = "GL_EXT_texture_lod_bias GL_SGIS_texture_lod"),
    HALL("fill-any-size", ANY_SIZE, .extensions = "GL_ARB_texture_non_power_of_two GL_SGIS_generate_mipmap"),
    HALL("fill-s3tc", COMPRESSED, .extensions = "GL_EXT_texture_compression_s3tc"),
    HALL("fill-paletted", PALETTED, .extensions = "GL_EXT_paletted_texture GL_EXT_shared_texture_palette"),
    {0},
};
