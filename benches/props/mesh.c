/* Parametric surfaces, and the ways to send them to GL. */
#include "props.h"

Vector shape_sphere(float u, float v) {
    float ring = sine(v / 2);
    return (Vector){ring * sine(u), -cosine(v / 2), ring * cosine(u)};
}

Vector shape_torus(float u, float v) {
    float ring = 0.72f + 0.28f * cosine(v);
    return (Vector){ring * sine(u), 0.28f * sine(v), ring * cosine(u)};
}

Vector shape_knot(float u, float v) {
    float ring = 0.6f + 0.26f * cosine(3 * u);
    Vector outward = {sine(2 * u), 0, cosine(2 * u)};
    Vector centre = {ring * outward.x, 0.3f * sine(3 * u), ring * outward.z};
    Vector around = {2 * ring * outward.z, 0.9f * cosine(3 * u), -2 * ring * outward.x};
    Vector along = vector_add(around, outward, -0.78f * sine(3 * u));
    Vector up = vector_unit(vector_cross(outward, along)), side = vector_unit(vector_cross(along, up));
    return vector_add(vector_add(centre, side, 0.14f * cosine(v)), up, 0.14f * sine(v));
}

Vector shape_terrain(float u, float v) {
    return (Vector){2 * u - 1, 0.07f * sine(2 * u) * cosine(3 * v) + 0.02f * sine(7 * u + 5 * v), 1 - 2 * v};
}

Mesh mesh_grid(Shape shape, int columns, int rows) {
    Mesh mesh = {.columns = columns, .rows = rows, .vertex_count = (columns + 1) * (rows + 1)};
    mesh.vertices = arena_allocate(mesh.vertex_count * sizeof *mesh.vertices);
    mesh.indices = arena_allocate((size_t)columns * rows * 6 * sizeof *mesh.indices);
    for (int i = 0; i < mesh.vertex_count; i++) {
        float u = (float)(i / (rows + 1)) / columns, v = (float)(i % (rows + 1)) / rows;
        mesh.vertices[i] = (Vertex){.s = u, .t = v, .position = shape(u, v)};
    }
    for (int cell = 0; cell < columns * rows; cell++) {
        int first = cell + cell / rows, next = first + rows + 1;
        int corners[] = {first, next, first + 1, first + 1, next, next + 1};
        for (int i = 0; i < 6; i++) mesh.indices[mesh.index_count++] = corners[i];
        const Vertex *at = mesh.vertices;
        Vector normal = vector_cross(vector_add(at[next + 1].position, at[first].position, -1),
                                     vector_add(at[first + 1].position, at[next].position, -1));
        int quad[] = {first, first + 1, next, next + 1};
        for (int i = 0; i < 4; i++) mesh.vertices[quad[i]].normal = vector_add(at[quad[i]].normal, normal, 1);
    }
    for (int i = 0; i < mesh.vertex_count; i++)
        mesh.vertices[i].normal = vector_unit(mesh.vertices[i].normal);
    return mesh;
}

Mesh mesh_knot(int triangles) {
    int rows = 3 + (int)square_root((float)triangles / 28);
    return mesh_grid(shape_knot, (triangles + 2 * rows - 1) / (2 * rows), rows);
}

void mesh_draw_arrays(const Mesh *mesh) {
    glInterleavedArrays(GL_T2F_N3F_V3F, 0, mesh->vertices);
    glDrawElements(GL_TRIANGLES, mesh->index_count, GL_UNSIGNED_INT, mesh->indices);
}

void mesh_draw_immediate(const Mesh *mesh) {
    int stride = mesh->rows + 1;
    for (int column = 0; column < mesh->columns; column++) {
        glBegin(GL_TRIANGLE_STRIP);
        for (int i = 0; i < 2 * stride; i++) {
            const Vertex *vertex = &mesh->vertices[(column + i % 2) * stride + i / 2];
            glNormal3fv(&vertex->normal.x);
            glVertex3fv(&vertex->position.x);
        }
        glEnd();
    }
}

GLuint mesh_list(const Mesh *mesh) {
    GLuint list = glGenLists(1);
    glNewList(list, GL_COMPILE);
    mesh_draw_immediate(mesh);
    glEndList();
    return list;
}

void mesh_to_buffers(Mesh *mesh) {
    gl.BindBuffer(GL_ARRAY_BUFFER, 1);
    gl.BufferData(GL_ARRAY_BUFFER, mesh->vertex_count * sizeof *mesh->vertices, mesh->vertices,
                  GL_STATIC_DRAW);
    gl.BindBuffer(GL_ELEMENT_ARRAY_BUFFER, 2);
    gl.BufferData(GL_ELEMENT_ARRAY_BUFFER, mesh->index_count * sizeof *mesh->indices, mesh->indices,
                  GL_STATIC_DRAW);
    mesh->vertices = NULL;
    mesh->indices = NULL;
}

/* The corners of a closed mesh's quad, counter-clockwise. Both seams wrap, so that the volume has no crack.
 */
static void quad_corners(const Mesh *mesh, int column, int row, Vector corners[4]) {
    for (int i = 0; i < 4; i++) {
        int c = (column + mesh->columns + (i == 1 || i == 2)) % mesh->columns,
            r = (row + mesh->rows + i / 2) % mesh->rows;
        corners[i] = mesh->vertices[c * (mesh->rows + 1) + r].position;
    }
}

static bool quad_is_lit(const Mesh *mesh, int column, int row, Vector light) {
    Vector p[4];
    quad_corners(mesh, column, row, p);
    Vector normal = vector_cross(vector_add(p[2], p[0], -1), vector_add(p[3], p[1], -1));
    return vector_dot(normal, vector_add(light, p[0], -1)) > 0;
}

static void emit(Vector point) { glVertex3f(point.x, point.y, point.z); }

void mesh_draw_shadow_volume(const Mesh *mesh, Vector light, float length) {
    static const int neighbours[4][2] = {{0, -1}, {1, 0}, {0, 1}, {-1, 0}};
    glBegin(GL_QUADS);
    for (int cell = 0; cell < mesh->columns * mesh->rows; cell++) {
        int column = cell / mesh->rows, row = cell % mesh->rows;
        /* Built on the unlit side, the volume cannot speckle the lit side of its own mesh. */
        if (quad_is_lit(mesh, column, row, light)) continue;
        Vector start[4], end[4];
        quad_corners(mesh, column, row, start);
        for (int i = 0; i < 4; i++)
            end[i] = vector_add(start[i], vector_unit(vector_add(start[i], light, -1)), length);
        for (int i = 0; i < 4; i++) emit(start[3 - i]);
        for (int i = 0; i < 4; i++) emit(end[i]);
        for (int i = 0; i < 4; i++) {
            if (!quad_is_lit(mesh, column + neighbours[i][0], row + neighbours[i][1], light)) continue;
            int next = (i + 1) % 4;
            emit(start[i]), emit(start[next]), emit(end[next]), emit(end[i]);
        }
    }
    glEnd();
}
