/* The stencil buffer has two jobs here: its top bit marks the mirror, and the others count shadow volumes. */
#include "room.h"

enum { MIRROR_BIT = 0x80, COUNT_BITS = 0x7F };

static const float wall_z = -3, mirror_left = -3.6f, mirror_right = 2, mirror_bottom = 0.35f,
                   mirror_top = 3.35f;

typedef struct {
    Shape shape;
    int columns, rows;
    Vector place;
    float size, lean, degrees_a_second;
    GLfloat colour[3];
    bool polished;
    Mesh mesh;
} Sculpture;

static Vector shape_bead(float u, float v);
static Vector shape_vase(float u, float v);

static Sculpture sculptures[] = {
    {shape_knot, 240, 24, {0.3f, 1.65f, 0}, 1.45f, 68, 20, {0.85f, 0.56f, 0.12f}, true, {0}},
    {shape_torus, 64, 32, {-2.5f, 0.8f, 1}, 0.8f, 90, -30, {0.05f, 0.6f, 0.62f}, true, {0}},
    {shape_bead, 48, 64, {1.9f, 0.5f, 1.3f}, 0.5f, 0, 0, {0.9f, 0.1f, 0.12f}, true, {0}},
    {shape_bead, 32, 48, {-0.7f, 0.3f, 2.6f}, 0.3f, 0, 0, {0.2f, 0.35f, 1}, true, {0}},
    {shape_vase, 48, 96, {3.2f, 1.1f, -0.9f}, 1.1f, 0, 0, {1, 1, 1}, false, {0}},
};

static GLuint bricks, chessboard, marble;
static float now;
static Vector lamp;

/* Shadow volumes need a surface that closes in both directions: this sphere returns down its own axis. */
static Vector shape_bead(float u, float v) {
    const float outside = 15 / 16.0f;
    return v <= outside ? shape_sphere(u, v / outside)
                        : (Vector){0, 1 - 2 * (v - outside) / (1 - outside), 0};
}

static Vector shape_vase(float u, float v) {
    Vector point = shape_bead(u, v);
    float width = 0.42f - 0.2f * sine(0.55f * point.y + 0.05f),
          ring = square_root(point.x * point.x + point.z * point.z);
    float scale = ring > 0.3f ? width / ring : width / 0.3f;
    return (Vector){point.x * scale, point.y, point.z * scale};
}

void room_build(void) {
    for (Sculpture *s = sculptures; s < sculptures + COUNT(sculptures); s++)
        s->mesh = mesh_grid(s->shape, s->columns, s->rows);
    bricks = texture_make(BRICKS, 512, GL_LINEAR_MIPMAP_LINEAR);
    chessboard = texture_make(CHESSBOARD, 512, GL_LINEAR_MIPMAP_LINEAR);
    marble = texture_make(MARBLE, 512, GL_LINEAR_MIPMAP_LINEAR);
    view_lit();
    glLightModeli(GL_LIGHT_MODEL_COLOR_CONTROL, GL_SEPARATE_SPECULAR_COLOR);
    glLightModeli(GL_LIGHT_MODEL_LOCAL_VIEWER, GL_TRUE);
    glLightModelfv(GL_LIGHT_MODEL_AMBIENT, FLOATS(0, 0, 0, 1));
    glLightfv(GL_LIGHT0, GL_DIFFUSE, FLOATS(1.45f, 1.3f, 1.05f, 1));
    glLightf(GL_LIGHT0, GL_QUADRATIC_ATTENUATION, 0.005f);
    glLightf(GL_LIGHT0, GL_SPOT_CUTOFF, 90);
    glLightf(GL_LIGHT0, GL_SPOT_EXPONENT, 4);
    glLightfv(GL_LIGHT1, GL_AMBIENT, FLOATS(0.1f, 0.11f, 0.16f, 1));
    glLightfv(GL_LIGHT1, GL_DIFFUSE, FLOATS(0.14f, 0.18f, 0.3f, 1));
    glLightfv(GL_LIGHT1, GL_SPECULAR, FLOATS(0.2f, 0.25f, 0.4f, 1));
    glLightfv(GL_LIGHT2, GL_DIFFUSE, FLOATS(0.4f, 0.36f, 0.34f, 1));
    glLightfv(GL_LIGHT2, GL_SPECULAR, FLOATS(0.5f, 0.5f, 0.5f, 1));
    glMaterialf(GL_FRONT, GL_SHININESS, 60);
    glDepthFunc(GL_LEQUAL);
    glEnable(GL_NORMALIZE);
    glEnable(GL_CULL_FACE);
    glEnable(GL_STENCIL_TEST);
    glEnable(GL_TEXTURE_2D);
}

static float heading(const Sculpture *s) { return 35 + s->degrees_a_second * now; }

static void push_pose(const Sculpture *s) {
    glPushMatrix();
    glTranslatef(s->place.x, s->place.y, s->place.z);
    glRotatef(heading(s), 0, 1, 0);
    glRotatef(s->lean, 1, 0, 0);
    glScalef(s->size, s->size, s->size);
}

/* The lamp in a sculpture's own space: `push_pose` undone. */
static Vector lamp_seen_from(const Sculpture *s) {
    Vector p = vector_add(lamp, s->place, -1);
    float c = cosine(heading(s) / 360), n = sine(heading(s) / 360);
    p = (Vector){c * p.x - n * p.z, p.y, n * p.x + c * p.z};
    c = cosine(s->lean / 360), n = sine(s->lean / 360);
    return (Vector){p.x / s->size, (c * p.y + n * p.z) / s->size, (c * p.z - n * p.y) / s->size};
}

static void use_surface(GLuint texture, float repeats, float gloss) {
    glBindTexture(GL_TEXTURE_2D, texture);
    glMatrixMode(GL_TEXTURE);
    glLoadIdentity();
    glScalef(repeats, repeats, 1);
    glMatrixMode(GL_MODELVIEW);
    glMaterialfv(GL_FRONT, GL_SPECULAR, FLOATS(gloss, gloss, gloss, 1));
}

static void draw_sculptures(void) {
    for (const Sculpture *s = sculptures; s < sculptures + COUNT(sculptures); s++) {
        use_surface(s->polished ? 0 : marble, 2, s->polished ? 1 : 0.3f);
        glColor3fv(s->colour);
        push_pose(s);
        mesh_draw_arrays(&s->mesh);
        glPopMatrix();
    }
}

static void draw_wall(void) {
    use_surface(bricks, 0.25f, 0);
    glColor3f(1, 1, 1);
    glPushMatrix();
    glTranslatef(0, 12, wall_z - 0.05f);
    glRotatef(90, 1, 0, 0);
    draw_ground(12, 48);
    glPopMatrix();

    const float edge = 0.16f, front = wall_z + 0.1f, back = wall_z - 0.05f;
    use_surface(marble, 0.5f, 0.5f);
    glColor3f(0.95f, 0.75f, 0.4f);
    for (int far = 0; far < 2; far++) {
        float x = far ? mirror_right : mirror_left - edge, y = far ? mirror_top : mirror_bottom - edge;
        draw_box((Vector){x, mirror_bottom, back}, (Vector){x + edge, mirror_top, front});
        draw_box((Vector){mirror_left - edge, y, back}, (Vector){mirror_right + edge, y + edge, front});
    }
}

static void draw_floor(void) {
    use_surface(chessboard, 0.25f, 0.15f);
    glColor4f(1, 1, 1, 0.75f);
    glPushMatrix();
    glTranslatef(0, 0, wall_z + 15.95f);
    draw_ground(16, 56);
    glPopMatrix();
}

static void use_lights(bool lamp_on, bool fill_on) {
    glLightfv(GL_LIGHT0, GL_POSITION, FLOATS(lamp.x, lamp.y, lamp.z, 1));
    glLightfv(GL_LIGHT0, GL_SPOT_DIRECTION, FLOATS(-lamp.x, 1 - lamp.y, -lamp.z));
    glLightfv(GL_LIGHT1, GL_POSITION, FLOATS(1, 0.6f, 0.5f, 0));
    /* The lamp again, as it comes back from the mirror. */
    glLightfv(GL_LIGHT2, GL_POSITION, FLOATS(-0.5f, 0.25f, -1, 0));
    (lamp_on ? glEnable : glDisable)(GL_LIGHT0);
    (fill_on ? glEnable : glDisable)(GL_LIGHT1);
    (fill_on ? glEnable : glDisable)(GL_LIGHT2);
}

static void push_reflection(float y_scale, float z_scale) {
    GLint front;
    glPushAttrib(GL_POLYGON_BIT);
    glGetIntegerv(GL_FRONT_FACE, &front);
    glFrontFace(front == GL_CCW ? GL_CW : GL_CCW);
    glPushMatrix();
    glTranslatef(0, 0, wall_z * (1 - z_scale));
    glScalef(1, y_scale, z_scale);
}

static void pop_reflection(void) {
    glPopMatrix();
    glPopAttrib();
}

/* Counts the sides of shadow volumes behind each pixel, both faces in one pass. Lit pixels end at zero. */
static void count_shadows(void) {
    glPushAttrib(GL_ENABLE_BIT | GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT | GL_STENCIL_BUFFER_BIT);
    glColorMask(GL_FALSE, GL_FALSE, GL_FALSE, GL_FALSE);
    glDepthMask(GL_FALSE);
    glDisable(GL_CULL_FACE);
    glDisable(GL_LIGHTING);
    glStencilMask(COUNT_BITS);
    gl.StencilOpSeparate(GL_BACK, GL_KEEP, GL_INCR_WRAP, GL_KEEP);
    gl.StencilOpSeparate(GL_FRONT, GL_KEEP, GL_DECR_WRAP, GL_KEEP);
    for (const Sculpture *s = sculptures; s < sculptures + COUNT(sculptures); s++) {
        push_pose(s);
        mesh_draw_shadow_volume(&s->mesh, lamp_seen_from(s), 12 / s->size);
        glPopMatrix();
    }
    glPopAttrib();
}

/* Draws everything into the pixels whose mirror bit is `region`. */
static void draw_world(GLint region) {
    glStencilFunc(GL_EQUAL, region, MIRROR_BIT);
    push_reflection(-1, 1);
    use_lights(true, true);
    draw_sculptures();
    if (!region) draw_wall();
    pop_reflection();

    for (int lamp_pass = 0; lamp_pass < 2; lamp_pass++) {
        use_lights(lamp_pass, !lamp_pass);
        glEnable(GL_BLEND);
        glBlendFunc(GL_SRC_ALPHA, lamp_pass ? GL_ONE : GL_ONE_MINUS_SRC_ALPHA);
        draw_floor();
        glBlendFunc(GL_ONE, lamp_pass ? GL_ONE : GL_ZERO);
        draw_sculptures();
        if (!region) draw_wall();
        glDisable(GL_BLEND);
        if (!lamp_pass) count_shadows();
        glStencilFunc(GL_EQUAL, region, MIRROR_BIT | COUNT_BITS);
    }
}

/* The glass takes the colours of the evening sky that it reflects. */
static void draw_glass(void) {
    glPushAttrib(GL_ENABLE_BIT);
    glDisable(GL_CULL_FACE);
    glDisable(GL_LIGHTING);
    glDisable(GL_TEXTURE_2D);
    glBegin(GL_TRIANGLE_STRIP);
    for (int top = 0; top < 2; top++) {
        glColor3fv(top ? FLOATS(0.08f, 0.14f, 0.32f) : FLOATS(0.75f, 0.55f, 0.5f));
        glVertex3f(mirror_right, top ? mirror_top : mirror_bottom, wall_z);
        glVertex3f(mirror_left, top ? mirror_top : mirror_bottom, wall_z);
    }
    glEnd();
    glPopAttrib();
}

/* Sets the mirror bit where nothing hides the glass, and empties those pixels for the reflection. */
static void open_mirror(void) {
    glClear(GL_STENCIL_BUFFER_BIT);
    glStencilFunc(GL_ALWAYS, MIRROR_BIT, ~0u);
    glStencilOp(GL_KEEP, GL_KEEP, GL_REPLACE);
    draw_glass();
    glStencilOp(GL_KEEP, GL_KEEP, GL_KEEP);
    glClear(GL_DEPTH_BUFFER_BIT);
}

void room_draw(float time, Vector lamp_offset) {
    now = time;
    lamp = vector_add((Vector){-4, 6.5f, 3.6f}, lamp_offset, 1);
    glClear(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT | GL_STENCIL_BUFFER_BIT);
    draw_world(0);
    open_mirror();
    push_reflection(1, -1);
    draw_world(MIRROR_BIT);
    pop_reflection();
}
