/* Times scenes on whichever OpenGL library the system loads.
 *
 *   bench                          lists the scenes
 *   bench SCENE SECONDS [SCALE]    draws one scene for that long: the form for a profiler
 *   bench -                        obeys commands on its input, so that two libraries can take turns
 *
 * Each command gets one line in reply:
 *
 *   open SCENE SCALE    the renderer, or "skipped"
 *   compiled            seconds from the start of compiling to the end of the first frame
 *   save FILE           "saved", after writing the first frame as a PPM file
 *   time SECONDS        seconds a frame
 *   floor SECONDS       seconds a bare copy to the window
 *   close               "closed"
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "scene.h"

static Scene scene;
static Host *host;
static double first_frame_end;

static void open_scene(const char *name, int scale) {
    int index = 0;
    do {
        if (!scene_at(index++, &scene)) host_fail("no such scene", name);
    } while (strcmp(scene.name, name) != 0);
    scene.count *= scale;
    host = scene_open(&scene);
    if (host) {
        /* The first frame pays for what a library does once, such as compiling. */
        scene_draw(&scene, 0);
        host_swap(host);
        glFinish();
        first_frame_end = host_seconds();
    }
    puts(host ? (const char *)glGetString(GL_RENDERER) : "skipped");
}

static void show_frame(int frame) {
    scene_draw(&scene, frame);
    host_swap(host);
}

static void copy_frame(int frame) {
    (void)frame;
    host_bare_copy(host);
}

static double seconds_each(void (*step)(int frame), double seconds) {
    host_raise(host);
    double start = host_seconds();
    int frames = 0;
    do step(++frames);
    while (host_seconds() - start < seconds);
    glFinish();
    host_wait(host);
    return (host_seconds() - start) / frames;
}

static void obey(const char *line) {
    char text[1024];
    double seconds;
    int scale;
    if (!host && sscanf(line, "open %1023s %d", text, &scale) == 2) {
        open_scene(text, scale);
    } else if (host && strncmp(line, "compiled", 8) == 0) {
        printf("%.9f\n", first_frame_end - compile_start);
    } else if (host && sscanf(line, "save %1023[^\r\n]", text) == 1) {
        scene_draw(&scene, 0);
        host_save_ppm(text, scene.width, scene.height);
        puts("saved");
    } else if (host && sscanf(line, "time %lf", &seconds) == 1) {
        printf("%.9f\n", seconds_each(show_frame, seconds));
    } else if (host && sscanf(line, "floor %lf", &seconds) == 1) {
        copy_frame(0);
        printf("%.9f\n", seconds_each(copy_frame, seconds));
    } else if (host && strncmp(line, "close", 5) == 0) {
        scene_close(&scene, host);
        host = NULL;
        puts("closed");
    } else {
        host_fail("unexpected command", line);
    }
    fflush(stdout);
}

int main(int argc, char **argv) {
    if (argc == 1) {
        for (int i = 0; scene_at(i, &scene); i++) puts(scene.name);
    } else if (argc == 2 && strcmp(argv[1], "-") == 0) {
        char line[1100];
        while (fgets(line, sizeof line, stdin)) obey(line);
    } else if ((argc == 3 || (argc == 4 && atoi(argv[3]) > 0)) && atof(argv[2]) > 0) {
        open_scene(argv[1], argc == 4 ? atoi(argv[3]) : 1);
        if (!host) return 1;
        printf("%.3f ms a frame\n", 1000 * seconds_each(show_frame, atof(argv[2])));
        scene_close(&scene, host);
    } else {
        host_fail("usage", "bench [- | SCENE SECONDS [SCALE]]");
    }
    return 0;
}
