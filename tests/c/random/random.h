/* Seeded valid state changes and drawing, the same on every system. */
#ifndef RANDOM_H
#define RANDOM_H

#include "props.h"

/* The width and height of the surface that the drawing fits. */
enum { RANDOM_SIZE = 96 };

typedef enum {
    /* Only what the specification pins down well enough that two libraries must agree. */
    COMPARABLE,
    ALL_FEATURES,
    /* All features, and now and then a number such as NaN, infinity or a denormal. */
    AWKWARD,
} Temper;

/* numbers.c. C leaves the order of a call's arguments open, so the numbers for one step are rolled
 * beforehand. */

typedef struct {
    /* Whole numbers of 24 bits, and numbers that are in [0, 1) unless the temper is awkward. */
    unsigned n[8];
    float f[16];
} Dice;

extern Temper temper;

void random_start(int seed, Temper temper);
unsigned random_below(unsigned limit);
float random_float(void);
Dice random_dice(void);

#define ONE_OF(number, ...) \
    (((const GLenum[]){__VA_ARGS__})[(number) % COUNT(((const GLenum[]){__VA_ARGS__}))])

/* state.c */

/* Gives a new context textures and a background. */
void random_prepare(void);
/* Returns the name of the topic that it changed. */
const char *random_state_change(void);

/* drawing.c */

void random_draw(void);

#endif
