/* Seeded rounds of random calls on contexts that share objects. After each, the context must still draw.
 *
 *   fuzz FIRST_SEED ROUNDS [trace]
 *
 * A round depends on its seed alone, and "trace" prints each call before it is made. */
#include <stdlib.h>
#include <string.h>

#include "fuzz.h"

enum { CALLS_A_ROUND = 2000, CONTEXTS = 3, SIZE = RANDOM_SIZE };

bool tracing;
static int seed;
static long calls, accepted;
static OSMesaContext contexts[CONTEXTS];
static GLubyte surfaces[CONTEXTS][SIZE * SIZE * 4];

HostFunction required_function(const char *name) {
    HostFunction function = host_function(name);
    if (!function) host_fail("declared in the header, but not in the library", name);
    return function;
}

static void trace(const char *what) {
    if (tracing) fprintf(stderr, "\n%s", what);
}

static void call_any_command(void) {
    const Command *command = &commands[random_below(command_count)];
    trace(command->name);
    command->call();
    calls++;
}

static void call_some_commands(void) {
    for (int left = random_below(12); left; left--) call_any_command();
}

static void call_between_begin_and_end(void) {
    trace("glBegin");
    glBegin(random_below(11));
    for (int left = random_below(10); left; left--) {
        Dice dice = random_dice();
        if (dice.n[0] % 2) call_any_command();
        glVertex4f(2 * dice.f[0] - 1, 2 * dice.f[1] - 1, dice.f[2], 0.5f + dice.f[3]);
    }
    trace("glEnd");
    glEnd();
}

/* A list calls at most one other, itself included: with two, any library would need 2^64 steps. */
static void compile_list(void) {
    GLuint name = any_name(), callee = any_name();
    trace("glNewList");
    TRACE(name), TRACE(callee);
    glNewList(name, random_below(2) ? GL_COMPILE : GL_COMPILE_AND_EXECUTE);
    call_some_commands();
    if (random_below(2)) random_draw();
    if (random_below(2)) glCallList(callee);
    if (random_below(2)) call_between_begin_and_end();
    trace("glEndList");
    glEndList();
}

static void call_lists(void) {
    GLuint names[4];
    for (int i = 0; i < COUNT(names); i++) names[i] = any_name();
    trace("glCallLists");
    glCallLists(COUNT(names), GL_BYTE + random_below(10), names);
}

/* Offsets into a buffer may be anything. The array goes back to valid memory before the buffer can be
 * deleted. */
static void draw_from_buffer(void) {
    GLsizei counts[] = {0, 0};
    GLint firsts[] = {0, 0};
    const void *starts[] = {any_indices(), any_indices()};
    for (int i = 0; i < 2; i++) counts[i] = any_size(), firsts[i] = any_size();
    Dice dice = random_dice();
    trace("drawing from a buffer");
    gl.BindBuffer(GL_ARRAY_BUFFER, 1 + dice.n[0] % 6);
    gl.BufferData(GL_ARRAY_BUFFER, dice.n[1] % 600, any_input(BYTES, NULL, 0), GL_STREAM_DRAW);
    glVertexPointer(2 + dice.n[2] % 3, GL_FLOAT, dice.n[3] % 20, (const void *)(size_t)(GLuint)any_integer());
    glEnableClientState(GL_VERTEX_ARRAY);
    CALL(glMultiDrawArrays)(dice.n[4] % 10, firsts, counts, 2);
    gl.MultiDrawElements(dice.n[5] % 10, counts, GL_UNSIGNED_SHORT, starts, 2);
    gl.BindBuffer(GL_ARRAY_BUFFER, 0);
    glVertexPointer(3, GL_FLOAT, 0, any_input(BYTES, NULL, 0));
}

static void use_shaders(void) {
    static const char *const sources[] = {
        "attribute vec4 bend; void main() { gl_TexCoord[0] = gl_Color; gl_Position = ftransform() + bend; }",
        "uniform vec4 tint[2]; uniform sampler2D skin;"
        "void main() { if (tint[1].a > 0.5) discard; gl_FragColor = tint[0] + texture2D(skin, "
        "gl_TexCoord[0].st); }",
    };
    trace("using shaders");
    GLuint program = gl.CreateProgram();
    for (int i = random_below(2); i < 2; i++) {
        GLuint shader = gl.CreateShader(i ? GL_FRAGMENT_SHADER : GL_VERTEX_SHADER);
        gl.ShaderSource(shader, 1, &sources[i], NULL);
        gl.CompileShader(shader);
        gl.AttachShader(program, shader);
    }
    gl.LinkProgram(program);
    gl.UseProgram(random_below(2) ? program : 0);
}

static void switch_context(int index, bool replace) {
    trace(replace ? "replacing a context" : "switching contexts");
    if (replace && contexts[index]) {
        OSMesaDestroyContext(contexts[index]);
        contexts[index] = NULL;
    }
    bool fresh = !contexts[index];
    if (fresh) {
        Dice dice = random_dice();
        GLenum format = index == 2 && dice.n[0] % 2 ? OSMESA_COLOR_INDEX : OSMESA_RGBA;
        contexts[index] =
            OSMesaCreateContextExt(format, ONE_OF(dice.n[1], 0, 16, 24, 24), dice.n[2] % 4 ? 8 : 0,
                                   dice.n[3] % 2 * 16, contexts[(index + 1) % CONTEXTS]);
    }
    int width = random_below(4) ? SIZE : 1 + random_below(SIZE);
    if (!OSMesaMakeCurrent(contexts[index], surfaces[index], GL_UNSIGNED_BYTE, width, SIZE))
        host_fail("fuzz", "no context");
    host_load_functions();
    if (fresh) random_prepare();
}

static void take_step(void) {
    unsigned roll = random_below(400);
    if (roll < 280) {
        glGetError();
        call_any_command();
        accepted += glGetError() == GL_NO_ERROR;
    } else if (roll < 330) {
        trace("changing ");
        const char *topic = random_state_change();
        if (tracing) fputs(topic, stderr);
    } else if (roll < 360) {
        trace("drawing");
        random_draw();
    } else if (roll < 370)
        call_between_begin_and_end();
    else if (roll < 380)
        compile_list();
    else if (roll < 388)
        call_lists();
    else if (roll < 396)
        draw_from_buffer();
    else if (roll < 397)
        use_shaders();
    else
        switch_context(random_below(CONTEXTS), roll == 399);
}

static void restore_plain_state(void) {
    glEnd();
    glRenderMode(GL_RENDER);
    gl.UseProgram(0);
    gl.BindFramebufferEXT(GL_FRAMEBUFFER, 0);
    glDrawBuffer(GL_FRONT);
    for (int i = 0; i < constant_count; i++) glDisable(constants[i]);
    for (int i = 0; i < 8 * 5; i++) {
        gl.ActiveTexture(GL_TEXTURE0 + i / 5);
        glDisable(ONE_OF(i, GL_TEXTURE_1D, GL_TEXTURE_2D, GL_TEXTURE_3D, GL_TEXTURE_CUBE_MAP,
                         GL_TEXTURE_RECTANGLE_ARB));
    }
    view_pixels(1, 1);
    glViewport(0, 0, SIZE, SIZE);
    glPolygonMode(GL_FRONT_AND_BACK, GL_FILL);
    glColorMask(GL_TRUE, GL_TRUE, GL_TRUE, GL_TRUE);
}

static bool still_draws(void) {
    trace("checking");
    switch_context(0, false);
    restore_plain_state();
    glColor3ub(10, 200, (GLubyte)seed);
    glRecti(0, 0, 1, 1);
    glFinish();
    return memcmp(surfaces[0], (const GLubyte[]){10, 200, (GLubyte)seed}, 3) == 0;
}

static bool run_round(void) {
    random_start(seed, AWKWARD);
    reset_arguments();
    switch_context(0, false);
    host_require_our_renderer();
    for (long end = calls + CALLS_A_ROUND; calls < end;) take_step();
    bool draws = still_draws();
    for (int i = 0; i < CONTEXTS; i++) OSMesaDestroyContext(contexts[i]);
    memset(contexts, 0, sizeof contexts);
    return draws;
}

int main(int argc, char **argv) {
    if (argc < 3 || atoi(argv[2]) < 1) host_fail("usage", "fuzz FIRST_SEED ROUNDS [trace]");
    int first = atoi(argv[1]), rounds = atoi(argv[2]), failed = 0;
    tracing = argc > 3;
    for (seed = first; seed < first + rounds; seed++) {
        /* So that a crash, a hang or the message of a panic can be traced to its round. */
        fprintf(stderr, "seed %d\n", seed);
        if (run_round()) continue;
        fprintf(stderr, "the context no longer draws\n");
        failed++;
    }
    printf("%ld random calls of %d commands in %d rounds, at least %ld without an error; %d rounds failed\n",
           calls, command_count, rounds, accepted, failed);
    return failed != 0;
}
