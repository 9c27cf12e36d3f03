/* Memory that is freed all at once when a scene ends. */
#include <stdlib.h>

#include "props.h"

typedef struct Block {
    struct Block *previous;
    max_align_t data[];
} Block;

static Block *last;

void *arena_allocate(size_t bytes) {
    Block *block = host_allocate(sizeof *block + bytes);
    block->previous = last;
    last = block;
    return block->data;
}

void arena_release(void) {
    while (last) {
        Block *block = last;
        last = block->previous;
        free(block);
    }
}
