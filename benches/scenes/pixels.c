/* Moving pixels: uploads, copies, rectangles, text, accumulation, and the swap alone. */
#include "scene.h"

static GLubyte *picture;
static Mesh mesh;

static void prepare_canvas(const Scene *scene) { view_pixels(scene->width, scene->height); }

/* The picture has spare rows, so that each frame can start at another. */
static void prepare_picture(const Scene *scene) {
    prepare_canvas(scene);
    picture = pattern_pixels(CLOUDS, scene->width, scene->height + 8);
}

static const GLubyte *picture_at(const Scene *scene, int phase) { return picture + phase * scene->width * 4; }

enum { RGBA, BGRA, ABGR, RGB, PACKED };

static const struct {
    GLenum format, type;
} layouts[] = {
    [RGBA] = {GL_RGBA, GL_UNSIGNED_BYTE},         [BGRA] = {GL_BGRA, GL_UNSIGNED_INT_8_8_8_8_REV},
    [ABGR] = {GL_ABGR_EXT, GL_UNSIGNED_BYTE},     [RGB] = {GL_RGB, GL_UNSIGNED_BYTE},
    [PACKED] = {GL_RGB, GL_UNSIGNED_SHORT_5_6_5},
};

/* A film or an emulator's screen. The BGRA variant uses a rectangle texture of the window's size. */
static void prepare_video(const Scene *scene) {
    GLenum target = scene->variant == BGRA ? GL_TEXTURE_RECTANGLE_ARB : GL_TEXTURE_2D;
    prepare_picture(scene);
    glMatrixMode(GL_TEXTURE);
    if (target == GL_TEXTURE_2D) {
        glTexImage2D(target, 0, GL_RGB, 1024, 512, 0, GL_RGB, GL_UNSIGNED_BYTE,
                     arena_allocate(1024 * 512 * 3));
        glScalef(scene->width / 1024.0f, scene->height / 512.0f, 1);
    } else {
        glTexImage2D(target, 0, GL_RGBA8, scene->width, scene->height, 0, GL_RGB, GL_UNSIGNED_BYTE, NULL);
        glScalef(scene->width, scene->height, 1);
    }
    glTexEnvi(GL_TEXTURE_ENV, GL_TEXTURE_ENV_MODE, GL_REPLACE);
    texture_filter(target, GL_LINEAR);
    glEnable(target);
}

static void draw_video(const Scene *scene, int phase) {
    glTexSubImage2D(scene->variant == BGRA ? GL_TEXTURE_RECTANGLE_ARB : GL_TEXTURE_2D, 0, 0, 0, scene->width,
                    scene->height, layouts[scene->variant].format, layouts[scene->variant].type,
                    picture_at(scene, phase));
    draw_tile(0, 0, scene->width, scene->height);
}

static void prepare_atlas(const Scene *scene) {
    prepare_picture(scene);
    texture_make(BRICKS, 512, GL_LINEAR);
    glEnable(GL_TEXTURE_2D);
    glPixelStorei(GL_UNPACK_ROW_LENGTH, scene->width);
}

/* A small part of one large texture changes before each draw, as with dynamic lightmaps and glyph caches. */
static void draw_atlas(const Scene *scene, int phase) {
    for (int i = 0; i < scene->count; i++) {
        int x = i % 32 * 16, y = i / 32 % 32 * 16;
        glTexSubImage2D(GL_TEXTURE_2D, 0, x, y, 16, 16, GL_RGBA, GL_UNSIGNED_BYTE,
                        picture_at(scene, phase + y) + 4 * x);
        glMatrixMode(GL_TEXTURE);
        glLoadIdentity();
        glScalef(1 / 512.0f, 1 / 512.0f, 1);
        glTranslatef(x + 0.5f, y + 0.5f, 0);
        glScalef(15, 15, 1);
        draw_tile(i % 20 * 40, i / 20 % 15 * 40, 38, 38);
    }
}

/* Whole textures made anew with their mipmaps, as while a level streams in. */
static void draw_streamed(const Scene *scene, int phase) {
    glEnable(GL_TEXTURE_2D);
    glPixelStorei(GL_UNPACK_ROW_LENGTH, scene->width);
    for (int i = 0; i < scene->count; i++) {
        glBindTexture(GL_TEXTURE_2D, i + 1);
        glTexParameteri(GL_TEXTURE_2D, GL_GENERATE_MIPMAP, GL_TRUE);
        glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, 256, 256, 0, GL_RGBA, GL_UNSIGNED_BYTE,
                     picture_at(scene, phase) + i % 8 * 256);
        draw_tile(i % 8 * 100, 250, 96, 96);
    }
}

static void prepare_model(const Scene *scene) {
    mesh = mesh_knot(2000);
    picture = arena_allocate((size_t)scene->width * scene->height * 4);
    view_lit();
    glEnable(GL_CULL_FACE);
}

static void draw_model(const Scene *scene, float yaw) {
    glEnable(GL_LIGHTING);
    glEnable(GL_DEPTH_TEST);
    view_perspective(scene->width, scene->height, 100);
    view_orbit(2.6f, 55, yaw);
    glColor3f(0.3f, 0.7f, 0.9f);
    mesh_draw_arrays(&mesh);
    glDisable(GL_LIGHTING);
    glDisable(GL_DEPTH_TEST);
    prepare_canvas(scene);
}

static void prepare_monitor(const Scene *scene) {
    prepare_model(scene);
    texture_make(BRICKS, 512, GL_LINEAR);
}

/* The frame goes to a texture and comes back small, like a monitor in a game. */
static void draw_monitor(const Scene *scene, int phase) {
    draw_model(scene, phase);
    glCopyTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, 144, 44, 512, 512);
    glEnable(GL_TEXTURE_2D);
    draw_tile(0, 0, 256, 256);
    glDisable(GL_TEXTURE_2D);
}

/* `count` is the zoom. */
static void draw_image(const Scene *scene, int phase) {
    glRasterPos2i(0, 0);
    glPixelZoom(scene->count, scene->count);
    glDrawPixels(scene->width / scene->count, scene->height / scene->count, layouts[scene->variant].format,
                 layouts[scene->variant].type, picture_at(scene, phase));
}

static void draw_icons(const Scene *scene, int phase) {
    glEnable(GL_BLEND);
    glBlendFunc(GL_SRC_ALPHA, GL_ONE_MINUS_SRC_ALPHA);
    glPixelStorei(GL_UNPACK_ROW_LENGTH, scene->width);
    for (int i = 0; i < scene->count; i++) {
        gl.WindowPos2i(i % 25 * 32, i / 25 * 32);
        glDrawPixels(24, 24, layouts[scene->variant].format, layouts[scene->variant].type,
                     picture_at(scene, phase) + i * 4);
    }
}

/* Records each frame, and shows a strip of the recording. */
static void draw_recorded(const Scene *scene, int phase) {
    GLenum format = layouts[scene->variant].format, type = layouts[scene->variant].type;
    draw_model(scene, phase);
    glReadPixels(0, 0, scene->width, scene->height, format, type, picture);
    glRasterPos2i(0, 0);
    glPixelStorei(GL_UNPACK_SKIP_ROWS, scene->height / 2);
    glDrawPixels(scene->width, 16, format, type, picture);
}

/* Reads the whole depth buffer, and marks where it found the model along the middle row. */
static void draw_depth_read(const Scene *scene, int phase) {
    GLfloat *depths = (GLfloat *)picture;
    draw_model(scene, phase);
    glReadPixels(0, 0, scene->width, scene->height, GL_DEPTH_COMPONENT, GL_FLOAT, depths);
    for (int x = 0; x < scene->width; x += 16)
        if (depths[scene->height / 2 * scene->width + x] < 1) glRecti(x, 0, x + 16, 40);
}

static void draw_scrolled(const Scene *scene, int phase) {
    draw_model(scene, phase);
    glRasterPos2i(20, 40);
    glCopyPixels(0, 0, scene->width - 20, scene->height - 40, GL_COLOR);
}

static void prepare_font(const Scene *scene) {
    prepare_canvas(scene);
    glPixelStorei(GL_UNPACK_ALIGNMENT, 1);
    for (int letter = 1; letter < 128; letter++) {
        GLubyte rows[13] = {0};
        for (int y = 2; y < 11; y++) rows[y] = (int)(256 * chance(letter, y / 2)) & 0x7E;
        glNewList(letter, GL_COMPILE);
        glBitmap(8, 13, 0, 2, 8, 0, rows);
        glEndList();
    }
}

static void draw_text(const Scene *scene, int phase) {
    static const char text[] = "The quick brown fox jumps over the lazy dog, 0123456789 times in a row, and "
                               "then goes back to its den.";
    for (int line = 0; line < scene->count; line++) {
        pick_colour(line, 1);
        glRasterPos2f(4.25f, 4.25f + line % 40 * 15);
        glCallLists(80, GL_UNSIGNED_BYTE, text + (line + phase) % 16);
    }
}

static void draw_motion_blur(const Scene *scene, int phase) {
    for (int i = 0; i < scene->count; i++) {
        if (i) glClear(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT);
        draw_model(scene, phase + 3 * i);
        glAccum(i ? GL_ACCUM : GL_LOAD, 1.0f / scene->count);
    }
    glAccum(GL_RETURN, 1);
}

static void draw_nothing(const Scene *scene, int phase) { (void)scene, (void)phase; }

static void draw_with_swap_hint(const Scene *scene, int phase) {
    typedef void(APIENTRY * AddHint)(GLint, GLint, GLsizei, GLsizei);
    (void)scene;
    glRecti(100 + phase, 100, 160 + phase, 160);
    ((AddHint)host_function("glAddSwapHintRectWIN"))(100, 100, 68, 60);
}

#define VIDEO .width = 640, .height = 480

const Scene pixel_scenes[] = {
    SCENE("upload-rgb", prepare_video, draw_video, .variant = RGB, VIDEO),
    SCENE("upload-565", prepare_video, draw_video, .variant = PACKED, VIDEO,
          .extensions = "GL_EXT_packed_pixels"),
    SCENE("upload-bgra-rectangle", prepare_video, draw_video, .variant = BGRA, .width = 1280, .height = 720,
          .extensions = "GL_EXT_bgra GL_ARB_texture_rectangle"),
    SCENE("upload-atlas", prepare_atlas, draw_atlas, .count = 300),
    SCENE("upload-mipmaps", prepare_picture, draw_streamed, .count = 8,
          .extensions = "GL_SGIS_generate_mipmap"),
    SCENE("copy-texture", prepare_monitor, draw_monitor, .count = 1),
    SCENE("draw-pixels", prepare_picture, draw_image, .count = 1, .variant = RGBA),
    SCENE("draw-pixels-zoom", prepare_picture, draw_image, .count = 2, .variant = RGB),
    SCENE("draw-pixels-icons", prepare_picture, draw_icons, .count = 300, .variant = ABGR,
          .extensions = "GL_EXT_abgr GL_ARB_window_pos"),
    SCENE("read-pixels", prepare_model, draw_recorded, .variant = RGB),
    SCENE("read-depth", prepare_model, draw_depth_read, .count = 1),
    SCENE("copy-pixels", prepare_model, draw_scrolled, .count = 1),
    SCENE("bitmap-text", prepare_font, draw_text, .count = 40),
    SCENE("accumulation", prepare_model, draw_motion_blur, .count = 4, .features = HOST_ACCUMULATION),
    SCENE("swap-64px", prepare_canvas, draw_nothing, .width = 64, .height = 64),
    SCENE("swap", prepare_canvas, draw_nothing, .features = HOST_STENCIL),
    SCENE("swap-4k", prepare_canvas, draw_nothing, .width = 3840, .height = 2160),
    SCENE("swap-hint", prepare_canvas, draw_with_swap_hint, .extensions = "GL_WIN_swap_hint",
          .needs_window = true),
    {0},
};
