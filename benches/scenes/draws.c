/* Thousands of tiny draws between changes of state: what scene graphs, 2D games and user interfaces do. */
#include "scene.h"

static GLuint first_list;

static void draw_crate(void) { draw_box((Vector){0, 0, 0}, (Vector){0.05f, 0.05f, 0.05f}); }

static void push_place(int index, int phase) {
    glPushMatrix();
    glTranslatef(3 * chance(index, 0) - 1.5f, 2 * chance(index, 1) - 1, 2 * chance(index, 2) - 1);
    glRotatef(index + phase, 0.6f, 0.8f, 0);
}

static void prepare_crates(const Scene *scene) {
    (void)scene;
    view_lit();
    glEnable(GL_CULL_FACE);
    view_orbit(3.5f, 0, 0);
}

static void draw_with_matrices(const Scene *scene, int phase) {
    for (int i = 0; i < scene->count; i++) {
        push_place(i, phase);
        pick_colour(i, 1);
        draw_crate();
        glPopMatrix();
    }
}

static void prepare_lists(const Scene *scene) {
    prepare_crates(scene);
    glDisable(GL_COLOR_MATERIAL);
    first_list = glGenLists(scene->count);
    for (int i = 0; i < scene->count; i++) {
        glNewList(first_list + i, GL_COMPILE);
        glMaterialfv(GL_FRONT, GL_AMBIENT_AND_DIFFUSE, FLOATS(chance(i, 3), chance(i, 4), chance(i, 5), 1));
        push_place(i, 0);
        draw_crate();
        glPopMatrix();
        glEndList();
    }
}

static void draw_lists(const Scene *scene, int phase) {
    view_orbit(3.5f, 0, phase);
    for (int i = 0; i < scene->count; i++) glCallList(first_list + i);
}

static void make_textures(int count, Pattern pattern) {
    GLubyte *pixels = pattern_pixels(pattern, 32, 64);
    for (int i = 0; i < count; i++) {
        glBindTexture(GL_TEXTURE_2D, i + 1);
        texture_filter(GL_TEXTURE_2D, GL_LINEAR);
        glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA, 32, 32, 0, GL_RGBA, GL_UNSIGNED_BYTE,
                     pixels + i % 32 * 32 * 4);
    }
}

static Mesh pebble;

static void prepare_mixed(const Scene *scene) {
    prepare_crates(scene);
    make_textures(16, BRICKS);
    pebble = mesh_grid(shape_sphere, 5, 3);
    for (int i = 0; i < pebble.vertex_count; i++)
        pebble.vertices[i].position = vector_add((Vector){0, 0, 0}, pebble.vertices[i].position, 0.04f);
    glBlendFunc(GL_SRC_ALPHA, GL_ONE_MINUS_SRC_ALPHA);
}

/* An engine that neither sorts by state nor remembers it. */
static void draw_mixed(const Scene *scene, int phase) {
    for (int i = 0; i < scene->count; i++) {
        (i % 3 ? glEnable : glDisable)(GL_TEXTURE_2D);
        (i % 5 ? glDisable : glEnable)(GL_BLEND);
        (i % 7 ? glEnable : glDisable)(GL_LIGHTING);
        glBindTexture(GL_TEXTURE_2D, i % 16 + 1);
        glTexEnvi(GL_TEXTURE_ENV, GL_TEXTURE_ENV_MODE, GL_MODULATE);
        glMaterialf(GL_FRONT, GL_SHININESS, 10 + i % 4 * 20);
        pick_colour(i, 0.7f);
        push_place(i, phase);
        mesh_draw_arrays(&pebble);
        glPopMatrix();
    }
}

static void prepare_sprites(const Scene *scene) {
    view_pixels(scene->width, scene->height);
    make_textures(scene->count, CLOUDS);
    glEnable(GL_TEXTURE_2D);
    glEnable(GL_BLEND);
    glBlendFunc(GL_SRC_ALPHA, GL_ONE_MINUS_SRC_ALPHA);
}

static void draw_sprites(const Scene *scene, int phase) {
    for (int i = 0; i < scene->count; i++) {
        glBindTexture(GL_TEXTURE_2D, i + 1);
        pick_colour(i, 1);
        draw_tile(scene->width * chance(i, 0) + phase, scene->height * chance(i, 1), 16, 16);
    }
}

static void prepare_widgets(const Scene *scene) { view_pixels(scene->width, scene->height); }

/* Each widget saves the state, clips to its box, and draws a face and a frame. */
static void draw_widgets(const Scene *scene, int phase) {
    for (int i = 0; i < scene->count; i++) {
        int x = i % 25 * 32, y = i / 25 % 40 * 15;
        glPushAttrib(GL_ENABLE_BIT | GL_SCISSOR_BIT | GL_CURRENT_BIT | GL_COLOR_BUFFER_BIT);
        glEnable(GL_SCISSOR_TEST);
        glScissor(x, y, 30, 14);
        pick_colour(i + phase, 1);
        glRecti(x, y, x + 40, y + 14);
        glColor3f(1, 1, 1);
        glBegin(GL_LINE_LOOP);
        for (int corner = 0; corner < 4; corner++)
            glVertex2f(x + (corner % 3 ? 29.5f : 0.5f), y + (corner / 2 ? 13.5f : 0.5f));
        glEnd();
        glPopAttrib();
    }
}

const Scene draw_scenes[] = {
    SCENE("draws-matrices", prepare_crates, draw_with_matrices, .count = 3000),
    SCENE("draws-lists", prepare_lists, draw_lists, .count = 3000),
    SCENE("draws-states", prepare_mixed, draw_mixed, .count = 2000),
    SCENE("draws-textures", prepare_sprites, draw_sprites, .count = 2000),
    SCENE("draws-widgets", prepare_widgets, draw_widgets, .count = 1000),
    {0},
};
