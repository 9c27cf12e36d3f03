/* Textures that are not flat pictures on walls: reflections, volumes, and a landscape in mist. */
#include "scene.h"

static Mesh mesh;

static void prepare_sphere_map(const Scene *scene) {
    mesh = mesh_knot(scene->count);
    view_lit();
    glEnable(GL_CULL_FACE);
    texture_make(MARBLE, 128, GL_LINEAR);
    texture_generate(2, GL_SPHERE_MAP);
    glEnable(GL_TEXTURE_2D);
}

static void draw_model(const Scene *scene, int phase) {
    (void)scene;
    view_orbit(2.2f, 55, 20 + phase);
    mesh_draw_arrays(&mesh);
}

static void prepare_cube_map(const Scene *scene) {
    mesh = mesh_knot(scene->count);
    for (int face = 0; face < 6; face++)
        glTexImage2D(GL_TEXTURE_CUBE_MAP_POSITIVE_X + face, 0, GL_RGB8, 128, 128, 0, GL_RGBA,
                     GL_UNSIGNED_BYTE, pattern_pixels(face % 3, 128, 128));
    texture_filter(GL_TEXTURE_CUBE_MAP, GL_LINEAR);
    texture_wrap(GL_TEXTURE_CUBE_MAP, GL_CLAMP_TO_EDGE);
    glTexGenfv(GL_R, GL_OBJECT_PLANE, FLOATS(0, 0, 1, 0));
    glEnable(GL_TEXTURE_CUBE_MAP);
    glEnable(GL_DEPTH_TEST);
}

/* A chrome model in the sky box that it reflects. */
static void draw_cube_map(const Scene *scene, int phase) {
    texture_generate(3, GL_REFLECTION_MAP);
    draw_model(scene, phase);
    texture_generate(3, GL_OBJECT_LINEAR);
    draw_box((Vector){-9, -9, -9}, (Vector){9, 9, 9});
}

static void prepare_volume(const Scene *scene) {
    enum { SIZE = 64 };
    GLubyte *voxels = arena_allocate(SIZE * SIZE * SIZE * 2);
    for (int i = 0; i < SIZE * SIZE * SIZE; i++) {
        Vector at = {i % SIZE / 32.0f - 1, i / SIZE % SIZE / 32.0f - 1, i / SIZE / SIZE / 32.0f - 1};
        float density = 0.9f - vector_dot(at, at);
        voxels[2 * i] = (GLubyte)(140 + 110 * sine(2 * at.x) * sine(at.y + at.z));
        voxels[2 * i + 1] = density > 0 ? (GLubyte)(120 * density) : 0;
    }
    (void)scene;
    gl.TexImage3D(GL_TEXTURE_3D, 0, GL_LUMINANCE8_ALPHA8, SIZE, SIZE, SIZE, 0, GL_LUMINANCE_ALPHA,
                  GL_UNSIGNED_BYTE, voxels);
    texture_filter(GL_TEXTURE_3D, GL_LINEAR);
    glEnable(GL_TEXTURE_3D);
    glEnable(GL_BLEND);
    glBlendFunc(GL_SRC_ALPHA, GL_ONE_MINUS_SRC_ALPHA);
}

/* Slices from back to front, as a viewer of medical scans draws. */
static void draw_volume(const Scene *scene, int phase) {
    for (int slice = 0; slice < scene->count; slice++) {
        float depth = (slice + 0.5f) / scene->count;
        glMatrixMode(GL_TEXTURE);
        glLoadIdentity();
        glTranslatef(0, 0, depth);
        glMatrixMode(GL_MODELVIEW);
        view_orbit(3.6f, 15, 20 + phase);
        glTranslatef(0, 0, 2 * depth - 1);
        draw_tile(-1, -1, 2, 2);
    }
}

/* Mist lies in the valleys and sunlight glints on the slopes, both computed by the program. */
static void prepare_landscape(const Scene *scene) {
    int side = (int)square_root(scene->count / 2.0f);
    mesh = mesh_grid(shape_terrain, side, side);
    GLfloat *extras = arena_allocate(mesh.vertex_count * 4 * sizeof *extras);
    for (int i = 0; i < mesh.vertex_count; i++) {
        extras[4 * i] = extras[4 * i + 1] = 0.5f * mesh.vertices[i].normal.x * mesh.vertices[i].normal.x;
        extras[4 * i + 3] = 0.1f - mesh.vertices[i].position.y;
    }
    glInterleavedArrays(GL_T2F_N3F_V3F, 0, mesh.vertices);
    gl.SecondaryColorPointer(3, GL_FLOAT, 4 * sizeof *extras, extras);
    gl.FogCoordPointer(GL_FLOAT, 4 * sizeof *extras, extras + 3);
    glEnableClientState(GL_SECONDARY_COLOR_ARRAY);
    glEnableClientState(GL_FOG_COORDINATE_ARRAY);
    glFogi(GL_FOG_COORDINATE_SOURCE, GL_FOG_COORDINATE);
    glFogi(GL_FOG_MODE, GL_LINEAR);
    glFogf(GL_FOG_END, 0.22f);
    glFogfv(GL_FOG_COLOR, FLOATS(0.7f, 0.75f, 0.8f, 1));
    texture_make(LEAVES, 256, GL_LINEAR_MIPMAP_LINEAR);
    const GLenum switches[] = {GL_FOG, GL_COLOR_SUM, GL_TEXTURE_2D, GL_DEPTH_TEST, GL_CULL_FACE};
    for (int i = 0; i < COUNT(switches); i++) glEnable(switches[i]);
}

static void draw_landscape(const Scene *scene, int phase) {
    (void)scene;
    view_orbit(1, 30, 20 + phase);
    glDrawElements(GL_TRIANGLES, mesh.index_count, GL_UNSIGNED_INT, mesh.indices);
}

const Scene texturing_scenes[] = {
    SCENE("sphere-map", prepare_sphere_map, draw_model, .count = 6000),
    SCENE("cube-map", prepare_cube_map, draw_cube_map, .count = 6000,
          .extensions = "GL_ARB_texture_cube_map GL_NV_texgen_reflection"),
    SCENE("volume-3d", prepare_volume, draw_volume, .count = 24, .width = 400, .height = 300,
          .extensions = "GL_EXT_texture3D"),
    SCENE("landscape-fog-coord", prepare_landscape, draw_landscape, .count = 20000,
          .extensions = "GL_EXT_fog_coord GL_EXT_secondary_color"),
    {0},
};
