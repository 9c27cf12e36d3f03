/* The source of chance. */
#include <float.h>
#include <math.h>

#include "random.h"

Temper temper;
static int stream, position;

void random_start(int seed, Temper new_temper) {
    stream = seed;
    position = 0;
    temper = new_temper;
}

unsigned random_below(unsigned limit) { return (unsigned)(chance(position++, stream) * 16777216) % limit; }

float random_float(void) {
    static const float awkward[] = {NAN, INFINITY,      FLT_MAX,       FLT_MIN, 1e-42f, 0,
                                    1,   2147483648.0f, 4294967296.0f, 1e9f,    65536,  300};
    if (temper != AWKWARD || random_below(24)) return chance(position++, stream);
    float value = awkward[random_below(COUNT(awkward))];
    return random_below(2) ? value : -value;
}

Dice random_dice(void) {
    Dice dice;
    for (int i = 0; i < COUNT(dice.n); i++) dice.n[i] = random_below(1 << 24);
    for (int i = 0; i < COUNT(dice.f); i++) dice.f[i] = random_float();
    return dice;
}
