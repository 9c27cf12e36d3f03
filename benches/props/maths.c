/* Arithmetic that rounds the same way on every system. */
#include <stdint.h>

#include "props.h"

float sine(float turns) {
    double fraction = turns - (int)turns;
    fraction += fraction > 0.5 ? -1 : fraction < -0.5 ? 1 : 0;
    double x = fraction * 6.283185307179586, term = x, sum = x;
    for (int n = 3; n < 19; n += 2) {
        term *= -x * x / (n * (n - 1));
        sum += term;
    }
    return (float)sum;
}

float cosine(float turns) { return sine(turns + 0.25f); }

float square_root(float value) { return __builtin_sqrtf(value); }

float chance(int index, int purpose) {
    uint32_t bits = (uint32_t)index * 0x9E3779B1u + (uint32_t)purpose * 0x85EBCA77u + 1;
    for (int round = 0; round < 2; round++) bits = (bits ^ bits >> 15) * 0x2C1B3C6Du;
    return (float)(bits >> 8) / 16777216;
}

Vector vector_add(Vector a, Vector b, float b_scale) {
    return (Vector){a.x + b.x * b_scale, a.y + b.y * b_scale, a.z + b.z * b_scale};
}

Vector vector_cross(Vector a, Vector b) {
    return (Vector){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

float vector_dot(Vector a, Vector b) { return a.x * b.x + a.y * b.y + a.z * b.z; }

Vector vector_unit(Vector v) {
    float length = square_root(vector_dot(v, v));
    return length > 0 ? (Vector){v.x / length, v.y / length, v.z / length} : (Vector){0, 1, 0};
}
