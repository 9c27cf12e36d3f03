/* The list of all scenes, and the life of one. */
#include "scene.h"

bool scene_at(int index, Scene *scene) {
    static const Scene *const tables[] = {mesh_scenes, line_scenes,      stencil_scenes,
                                          hall_scenes, texturing_scenes, blend_scenes,
                                          draw_scenes, pixel_scenes,     shader_scenes};
    for (int i = 0; i < COUNT(tables); i++) {
        for (const Scene *entry = tables[i]; entry->name; entry++) {
            if (index--) continue;
            *scene = *entry;
            if (!scene->width) scene->width = 800, scene->height = 600;
            return true;
        }
    }
    return false;
}

Host *scene_open(const Scene *scene) {
    Host *host = host_open(scene->width, scene->height, scene->features);
    if (!host) return NULL;
    /* Mesa may answer a request for colour indices or accumulation with a plain RGBA context. */
    GLboolean indexed, accumulates;
    glGetBooleanv(GL_INDEX_MODE, &indexed);
    glGetBooleanv(GL_ACCUM_RED_BITS, &accumulates);
    bool right_format = indexed == !!(scene->features & HOST_INDEXED) &&
                        (accumulates || !(scene->features & HOST_ACCUMULATION));
    if (!right_format || (scene->extensions && !host_has_extensions(scene->extensions))) {
        host_close(host);
        return NULL;
    }
    glClearColor(0.1f, 0.12f, 0.2f, 1);
    view_perspective(scene->width, scene->height, 100);
    scene->prepare(scene);
    return host;
}

void scene_draw(const Scene *scene, int frame) {
    glClear(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT |
            (scene->features & HOST_STENCIL ? GL_STENCIL_BUFFER_BIT : 0));
    scene->draw(scene, frame % 8);
}

void scene_close(const Scene *scene, Host *host) {
    if (glGetError() != GL_NO_ERROR) host_fail(scene->name, "caused a GL error");
    host_close(host);
    arena_release();
}
