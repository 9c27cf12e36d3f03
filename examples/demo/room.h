/* The demo's room: sculptures on a polished floor, before a mirror in a brick wall. */
#ifndef ROOM_H
#define ROOM_H

#include "props.h"

void room_build(void);
/* Draws the room as it is at a time in seconds, under the current camera, with its lamp moved a little. */
void room_draw(float time, Vector lamp_offset);

#endif
