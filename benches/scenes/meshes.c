/* Lit models of many small triangles, through every way of sending vertices. */
#include "scene.h"

static Mesh mesh;
static GLuint list;

static void prepare_model(const Scene *scene) {
    mesh = scene->count > 100 ? mesh_knot(scene->count) : mesh_grid(shape_terrain, scene->count / 2, 1);
    view_lit();
    glColor3f(0.9f, 0.55f, 0.2f);
}

static void turn(int phase) { view_orbit(2.6f, 55, 20 + phase); }

static void draw_immediate(const Scene *scene, int phase) {
    (void)scene;
    turn(phase);
    mesh_draw_immediate(&mesh);
}

static void draw_arrays(const Scene *scene, int phase) {
    (void)scene;
    turn(phase);
    mesh_draw_arrays(&mesh);
}

static void prepare_list(const Scene *scene) {
    prepare_model(scene);
    list = mesh_list(&mesh);
}

static void draw_list(const Scene *scene, int phase) {
    (void)scene;
    turn(phase);
    glCallList(list);
}

static void prepare_buffers(const Scene *scene) {
    prepare_model(scene);
    mesh_to_buffers(&mesh);
    glEnable(GL_CULL_FACE);
}

/* Facets with a normal each, as a viewer of STL files sends them. */
static void draw_facets(const Scene *scene, int phase) {
    (void)scene;
    turn(phase);
    glShadeModel(GL_FLAT);
    glBegin(GL_TRIANGLES);
    for (int i = 0; i < mesh.index_count; i++) {
        const Vertex *vertex = &mesh.vertices[mesh.indices[i]];
        if (i % 3 == 0) glNormal3d(vertex->normal.x, vertex->normal.y, vertex->normal.z);
        glVertex3d(vertex->position.x, vertex->position.y, vertex->position.z);
    }
    glEnd();
}

/* Facets with a material each, as a simple viewer of OBJ files sends them. */
static void draw_materials(const Scene *scene, int phase) {
    (void)scene;
    turn(phase);
    glDisable(GL_COLOR_MATERIAL);
    for (int i = 0; i < mesh.index_count; i += 3) {
        glMaterialfv(GL_FRONT, GL_AMBIENT_AND_DIFFUSE, FLOATS(chance(i, 0), 0.5f, chance(i, 1), 1));
        glBegin(GL_POLYGON);
        for (int corner = i; corner < i + 3; corner++) {
            glNormal3fv(&mesh.vertices[mesh.indices[corner]].normal.x);
            glVertex3fv(&mesh.vertices[mesh.indices[corner]].position.x);
        }
        glEnd();
    }
}

static void draw_elements_singly(const Scene *scene, int phase) {
    (void)scene;
    turn(phase);
    glInterleavedArrays(GL_T2F_N3F_V3F, 0, mesh.vertices);
    glBegin(GL_TRIANGLES);
    for (int i = 0; i < mesh.index_count; i++) glArrayElement(mesh.indices[i]);
    glEnd();
}

/* An editor that compiles its model again after each change. */
static void draw_recompiled(const Scene *scene, int phase) {
    glDeleteLists(list, 1);
    list = mesh_list(&mesh);
    draw_list(scene, phase);
}

/* A character skinned by the program: new vertices each frame. */
static void draw_mapped(const Scene *scene, int phase) {
    (void)scene;
    turn(phase);
    gl.BindBuffer(GL_ARRAY_BUFFER, 1);
    gl.BufferData(GL_ARRAY_BUFFER, mesh.vertex_count * sizeof(Vertex), NULL, GL_STREAM_DRAW);
    Vertex *mapped = gl.MapBuffer(GL_ARRAY_BUFFER, GL_WRITE_ONLY);
    for (int i = 0; i < mesh.vertex_count; i++) {
        mapped[i] = mesh.vertices[i];
        mapped[i].position.y *= 1 + 0.02f * phase;
    }
    gl.UnmapBuffer(GL_ARRAY_BUFFER);
    glInterleavedArrays(GL_T2F_N3F_V3F, 0, NULL);
    gl.DrawRangeElements(GL_TRIANGLES, 0, mesh.vertex_count - 1, mesh.index_count, GL_UNSIGNED_INT,
                         mesh.indices);
}

static void draw_multi(const Scene *scene, int phase) {
    enum { PARTS = 200 };
    GLsizei counts[PARTS];
    const void *starts[PARTS];
    int triangles = mesh.index_count / 3;
    for (int i = 0; i < PARTS; i++) {
        starts[i] = mesh.indices + 3 * (triangles * i / PARTS);
        counts[i] = 3 * (triangles * (i + 1) / PARTS - triangles * i / PARTS);
    }
    (void)scene;
    turn(phase);
    glEnable(GL_RESCALE_NORMAL);
    gl.MultTransposeMatrixf(FLOATS(0.9f, 0, 0, 0.1f, 0, 0.9f, 0, 0, 0, 0, 0.9f, 0, 0, 0, 0, 1));
    glInterleavedArrays(GL_T2F_N3F_V3F, 0, mesh.vertices);
    gl.MultiDrawElements(GL_TRIANGLES, counts, GL_UNSIGNED_INT, starts, PARTS);
}

static void prepare_textured(const Scene *scene) {
    prepare_model(scene);
    texture_make(MARBLE, 256, GL_LINEAR_MIPMAP_NEAREST);
    glEnable(GL_TEXTURE_2D);
    glEnable(GL_CULL_FACE);
    glDepthFunc(GL_LEQUAL);
    glBlendFunc(GL_ONE, GL_ONE);
}

/* Two passes over locked arrays, as Quake III draws a surface with a glow. */
static void draw_locked(const Scene *scene, int phase) {
    (void)scene;
    turn(phase);
    glInterleavedArrays(GL_T2F_N3F_V3F, 0, mesh.vertices);
    gl.LockArraysEXT(0, mesh.vertex_count);
    for (int pass = 0; pass < 2; pass++) {
        (pass ? glEnable : glDisable)(GL_BLEND);
        glColor3f(pass ? 0 : 0.8f, 0.4f, pass ? 0.5f : 0);
        glDrawElements(GL_TRIANGLES, mesh.index_count, GL_UNSIGNED_INT, mesh.indices);
    }
    gl.UnlockArraysEXT();
}

static void prepare_spotlights(const Scene *scene) {
    prepare_textured(scene);
    glLightModeli(GL_LIGHT_MODEL_LOCAL_VIEWER, GL_TRUE);
    glLightModeli(GL_LIGHT_MODEL_COLOR_CONTROL, GL_SEPARATE_SPECULAR_COLOR);
    for (int i = 0; i < 8; i++) {
        GLenum light = GL_LIGHT0 + i;
        const GLfloat colour[] = {0.5f * chance(i, 0), 0.5f * chance(i, 1), 0.5f * chance(i, 2), 1};
        glLightfv(light, GL_POSITION, FLOATS(sine(i / 8.0f), cosine(i / 8.0f), -0.5f, 1));
        glLightfv(light, GL_DIFFUSE, colour);
        glLightfv(light, GL_SPECULAR, colour);
        glLightf(light, GL_LINEAR_ATTENUATION, 0.1f);
        glLightf(light, GL_SPOT_CUTOFF, i % 2 ? 50 : 180);
        glLightf(light, GL_SPOT_EXPONENT, i % 2 ? 4 : 0);
        glEnable(light);
    }
}

/* A section view: two clip planes open the model and show its inside. */
static void prepare_section(const Scene *scene) {
    prepare_list(scene);
    glLightModeli(GL_LIGHT_MODEL_TWO_SIDE, GL_TRUE);
    turn(0);
    glClipPlane(GL_CLIP_PLANE0, (const GLdouble[]){0, -1, 0, 0.15});
    glClipPlane(GL_CLIP_PLANE1, (const GLdouble[]){1, 0, 0.3, 0.6});
    glEnable(GL_CLIP_PLANE0);
    glEnable(GL_CLIP_PLANE1);
}

/* Index 0 to 255 runs through a ramp, which the maps turn into colours when the picture is read. */
static void prepare_indexed(const Scene *scene) {
    GLfloat ramp[256];
    for (int i = 0; i < 256; i++) ramp[i] = i / 255.0f;
    glPixelMapfv(GL_PIXEL_MAP_I_TO_G, 256, ramp);
    prepare_list(scene);
    glMaterialfv(GL_FRONT, GL_COLOR_INDEXES, FLOATS(20, 200, 255));
}

static void prepare_molecule(const Scene *scene) {
    (void)scene;
    mesh = mesh_grid(shape_sphere, 12, 8);
    list = mesh_list(&mesh);
    view_lit();
    glEnable(GL_NORMALIZE);
    glEnable(GL_CULL_FACE);
}

static void draw_molecule(const Scene *scene, int phase) {
    turn(phase);
    for (int i = 0; i < scene->count; i++) {
        glLoadName(i);
        glPushMatrix();
        glTranslatef(1.6f * chance(i, 0) - 0.8f, chance(i, 1) - 0.5f, 1.6f * chance(i, 2) - 0.8f);
        glScalef(0.06f, 0.06f, 0.06f);
        pick_colour(i % 5, 1);
        glCallList(list);
        glPopMatrix();
    }
}

/* Picks the atoms near the middle of the window, and shows each hit as a bar. */
static void draw_picked(const Scene *scene, int phase) {
    static GLuint hits[4096];
    glSelectBuffer(COUNT(hits), hits);
    glRenderMode(GL_SELECT);
    glInitNames();
    glPushName(0);
    glMatrixMode(GL_PROJECTION);
    glLoadIdentity();
    glFrustum(-0.004, 0.004, -0.004, 0.004, 0.25, 100);
    glMatrixMode(GL_MODELVIEW);
    draw_molecule(scene, phase);
    int count = glRenderMode(GL_RENDER);
    view_pixels(scene->count, 1);
    for (int i = 0; i < count; i++) glRectf(hits[4 * i + 3], 0, hits[4 * i + 3] + scene->count / 50.0f, 1);
}

/* Captures the model as an exporter of PostScript does, and shows which cells of a grid its polygons reach.
 */
static void draw_feedback(const Scene *scene, int phase) {
    enum { VERTEX = 7, GRID = 25 };
    static GLfloat captured[1 << 20];
    bool reached[GRID + 1][GRID + 1] = {0};
    view_perspective(scene->width, scene->height, 100);
    glEnable(GL_LIGHTING);
    glFeedbackBuffer(COUNT(captured), GL_3D_COLOR, captured);
    glRenderMode(GL_FEEDBACK);
    draw_list(scene, phase);
    int values = glRenderMode(GL_RENDER);
    for (int at = 0; at < values; at += 2 + VERTEX * (int)captured[at + 1]) {
        const GLfloat *first = captured + at + 2;
        reached[(int)(GRID * first[1] / scene->height)][(int)(GRID * first[0] / scene->width)] = true;
    }
    view_pixels(GRID, GRID);
    glDisable(GL_LIGHTING);
    for (int i = 0; i < GRID * GRID; i++)
        if (reached[i / GRID][i % GRID]) draw_tile(i % GRID, i / GRID, 1, 1);
}

static void prepare_patches(const Scene *scene) {
    (void)scene;
    view_lit();
    glEnable(GL_MAP2_VERTEX_3);
    glEnable(GL_AUTO_NORMAL);
    glMapGrid2f(16, 0, 1, 16, 0, 1);
}

static void draw_patches(const Scene *scene, int phase) {
    turn(phase);
    for (int patch = 0; patch < scene->count; patch++) {
        Vector points[16];
        for (int i = 0; i < 16; i++)
            points[i] =
                shape_torus((patch / 4 + i % 4 / 3.0f) * 4 / scene->count, (patch % 4 + i / 4 / 3.0f) / 4);
        pick_colour(patch, 1);
        glMap2f(GL_MAP2_VERTEX_3, 0, 1, 3, 4, 0, 1, 12, 4, &points[0].x);
        glEvalMesh2(GL_FILL, 0, 16, 0, 16);
    }
}

#define BUFFERS .extensions = "GL_ARB_vertex_buffer_object"

const Scene mesh_scenes[] = {
    SCENE("mesh-10-64px", prepare_model, draw_immediate, .count = 10, .width = 64, .height = 64),
    SCENE("mesh-1k", prepare_list, draw_list, .count = 1000, .width = 300, .height = 300),
    SCENE("mesh-immediate", prepare_model, draw_immediate, .count = 100000),
    SCENE("mesh-facets", prepare_model, draw_facets, .count = 50000),
    SCENE("mesh-list", prepare_list, draw_list, .count = 100000),
    SCENE("mesh-recompiled", prepare_list, draw_recompiled, .count = 30000),
    SCENE("mesh-materials", prepare_model, draw_materials, .count = 10000),
    SCENE("mesh-array-element", prepare_model, draw_elements_singly, .count = 20000),
    SCENE("mesh-arrays", prepare_model, draw_arrays, .count = 100000),
    SCENE("mesh-buffers", prepare_buffers, draw_arrays, .count = 100000, BUFFERS),
    SCENE("mesh-million", prepare_buffers, draw_arrays, .count = 1000000, .width = 1280, .height = 960,
          BUFFERS),
    SCENE("mesh-mapped", prepare_model, draw_mapped, .count = 50000, BUFFERS),
    SCENE("mesh-multi-draw", prepare_model, draw_multi, .count = 50000,
          .extensions = "GL_EXT_multi_draw_arrays GL_EXT_rescale_normal GL_ARB_transpose_matrix"),
    SCENE("mesh-locked", prepare_textured, draw_locked, .count = 10000,
          .extensions = "GL_EXT_compiled_vertex_array"),
    SCENE("mesh-8-lights", prepare_spotlights, draw_arrays, .count = 50000,
          .extensions = "GL_EXT_separate_specular_color"),
    SCENE("mesh-section", prepare_section, draw_list, .count = 50000),
    SCENE("mesh-colour-index", prepare_indexed, draw_list, .count = 20000, .features = HOST_INDEXED),
    SCENE("mesh-molecule", prepare_molecule, draw_molecule, .count = 800),
    SCENE("mesh-evaluators", prepare_patches, draw_patches, .count = 32),
    SCENE("select", prepare_molecule, draw_picked, .count = 800, .width = 400, .height = 300),
    SCENE("feedback", prepare_list, draw_feedback, .count = 20000, .width = 400, .height = 300),
    {0},
};
