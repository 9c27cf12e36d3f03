/* What the scenes and the demo are made of. All of it is computed, with the same bits on every system. */
#ifndef PROPS_H
#define PROPS_H

#include "host.h"

#define FLOATS(...) ((const GLfloat[]){__VA_ARGS__})

/* maths.c. Angles are in turns; the C library's trigonometry differs between systems. */

typedef struct {
    float x, y, z;
} Vector;

float sine(float turns);
float cosine(float turns);
float square_root(float value);
/* A number in [0, 1) that depends on the arguments alone, so that the order of calls does not matter. */
float chance(int index, int purpose);
Vector vector_add(Vector a, Vector b, float b_scale);
Vector vector_cross(Vector a, Vector b);
float vector_dot(Vector a, Vector b);
Vector vector_unit(Vector v);

/* arena.c */

/* Zeroed memory that lives until `arena_release`. */
void *arena_allocate(size_t bytes);
void arena_release(void);

/* mesh.c */

/* Laid out as GL_T2F_N3F_V3F. */
typedef struct {
    float s, t;
    Vector normal, position;
} Vertex;

/* A grid of quads as indexed triangles, counter-clockwise from outside. */
typedef struct {
    Vertex *vertices;
    GLuint *indices;
    int columns, rows, vertex_count, index_count;
} Mesh;

typedef Vector (*Shape)(float u, float v);

/* The closed shapes fit the unit sphere; the terrain spans [-1, 1] in x and z. */
Vector shape_sphere(float u, float v);
Vector shape_torus(float u, float v);
Vector shape_knot(float u, float v);
Vector shape_terrain(float u, float v);

Mesh mesh_grid(Shape shape, int columns, int rows);
/* A knot of about so many triangles. */
Mesh mesh_knot(int triangles);
void mesh_draw_arrays(const Mesh *mesh);
void mesh_draw_immediate(const Mesh *mesh);
GLuint mesh_list(const Mesh *mesh);
/* Moves the mesh to buffer objects 1 and 2; `mesh_draw_arrays` then draws from them. */
void mesh_to_buffers(Mesh *mesh);
/* Draws the capped shadow volume of a closed mesh, for a light at a point in the mesh's space. */
void mesh_draw_shadow_volume(const Mesh *mesh, Vector light, float length);

/* shapes.c */

void draw_box(Vector low, Vector high);
/* A textured rectangle in the plane z = 0. */
void draw_tile(float x, float y, float width, float height);
/* A square in the plane y = 0, of `cells` by `cells` quads with one repeat of the texture each. */
void draw_ground(float radius, int cells);

/* texture.c */

typedef enum { BRICKS, MARBLE, CLOUDS, PUFF, LEAVES, BUMPS, CHESSBOARD } Pattern;

/* RGBA bytes. */
GLubyte *pattern_pixels(Pattern pattern, int width, int height);
/* Makes and binds a square 2D texture, with mipmaps if the filter uses them. */
GLuint texture_make(Pattern pattern, int size, GLenum min_filter);
void texture_filter(GLenum target, GLenum min_filter);
void texture_wrap(GLenum target, GLenum wrap);
/* Enables one way of generating the first `coordinates` texture coordinates. */
void texture_generate(int coordinates, GLenum mode);

/* view.c */

void view_perspective(int width, int height, double far_plane);
/* Loads the model-view matrix of a camera that circles the origin. Angles in degrees. */
void view_orbit(float distance, float pitch, float yaw);
/* Both matrices for drawing in window coordinates. */
void view_pixels(int width, int height);
/* Depth test, one white light, and a shiny material that follows the current colour. */
void view_lit(void);
/* One of an endless series of bright colours. */
void pick_colour(int index, float alpha);

#endif
