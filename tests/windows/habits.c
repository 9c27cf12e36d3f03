/* What old hosts do to their stacks, their floating-point units and their drivers. */
#include "fixture.h"

#include <tlhelp32.h>

static unsigned scene_hash;

static void draw_in_new_view(void) {
    View view = open_view();
    scene_hash = draw_scene(SIDE);
    CHECK(SwapBuffers(view.dc));
    close_view(view);
}

/* The 64-bit convention has no looser alignment to allow for. */
#ifndef _WIN64
TEST(a_stack_aligned_to_four_bytes_is_enough) {
    draw_in_new_view();
    unsigned expected = scene_hash;
    for (int offset = 0; offset < 32; offset += 4) {
        void (*function)(void) = draw_in_new_view;
        int skew = offset;
        scene_hash = 0;
        __asm__ volatile("mov %%esp, %%esi; and $-32, %%esp; sub %%ecx, %%esp; call *%%eax; mov %%esi, %%esp"
                         : "+a"(function), "+c"(skew)
                         :
                         : "edx", "esi", "memory", "cc");
        CHECK_EQUAL(scene_hash, expected);
    }
}
#endif

enum { PAINTED = 512 << 10, PAINT = 0xa5 };

__attribute__((noinline)) static volatile BYTE *paint_stack(void) {
    volatile BYTE area[PAINTED], *volatile lowest = area;
    for (int i = 0; i < PAINTED; i++) area[i] = PAINT;
    return lowest;
}

TEST(drawing_needs_under_64_kb_of_the_callers_stack) {
    View view = open_view();
    volatile BYTE *lowest = paint_stack();
    draw_scene(SIDE);
    SwapBuffers(view.dc);
    int untouched = 0;
    while (lowest[untouched] == PAINT) untouched++;
    CHECK_EQUAL(max(PAINTED - untouched, 64 << 10), 64 << 10);
    close_view(view);
}

typedef struct {
    WORD x87;
    DWORD sse;
} ControlWords;

static ControlWords control_words(void) {
    ControlWords words;
    __asm__ volatile("fnstcw %0; stmxcsr %1" : "=m"(words.x87), "=m"(words.sse));
    return words;
}

static void set_control_words(ControlWords words) {
    __asm__ volatile("fnclex; fldcw %0; ldmxcsr %1" : : "m"(words.x87), "m"(words.sse));
}

TEST(the_floating_point_state_changes_no_pixel_and_is_left_as_found) {
    /* Invalid, zero-divide and overflow unmasked, as Delphi has them; 24 bits; then other roundings too. */
    static const ControlWords hostile[] = {{0x0072, 0x1900}, {0x0c72, 0xf940}, {0x0872, 0x5900}};
    enum { SSE_FLAGS = 0x3f };
    ControlWords usual = control_words();
    draw_in_new_view();
    unsigned expected = scene_hash;
    for (size_t i = 0; i < COUNT(hostile); i++) {
        View view = open_view();
        set_control_words(hostile[i]);
        HGLRC context = wglCreateContext(view.dc);
        CHECK(wglMakeCurrent(view.dc, context));
        CHECK_EQUAL(draw_scene(SIDE), expected);
        glColor4d(1e300, -1e300, __builtin_nan(""), 0);
        glVertex3d(1e300, 0, 0);
        glRasterPos4f(1, 1, 1, 0);
        glRotatef(1, 0, 0, 0);
        glDepthRange(1e300, __builtin_nan(""));
        CHECK(integer(GL_CURRENT_COLOR) > 0);
        CHECK(SwapBuffers(view.dc));
        CHECK(wglDeleteContext(context));
        ControlWords after = control_words();
        set_control_words(usual);
        CHECK_EQUAL(after.x87, hostile[i].x87);
        CHECK_EQUAL(after.sse & ~SSE_FLAGS, hostile[i].sse);
        close_view(view);
    }
}

static int thread_count(void) {
    HANDLE snapshot = CreateToolhelp32Snapshot(TH32CS_SNAPTHREAD, 0);
    THREADENTRY32 thread = {.dwSize = sizeof thread};
    int count = 0;
    for (BOOL more = Thread32First(snapshot, &thread); more; more = Thread32Next(snapshot, &thread))
        count += thread.th32OwnerProcessID == GetCurrentProcessId();
    CloseHandle(snapshot);
    return count;
}

static HDC large_window(void) {
    HWND window = open_window();
    SetWindowPos(window, NULL, 0, 0, 640, 480, SWP_NOZORDER);
    return GetDC(window);
}

/* Enough work that the library calls on its threads. */
static void draw_many_layers(HMODULE driver) {
    IMPORT(driver, glEnable)(GL_BLEND);
    IMPORT(driver, glColor3f)(0, 1, 0);
    for (int layer = 0; layer < 20; layer++) IMPORT(driver, glRecti)(-1, -1, 1, 1);
}

PROCESS_TEST(reloading_the_driver_piles_up_no_threads) {
    SetEnvironmentVariableA("OPENGL32_THREADS", "3");
    HDC dc = large_window();
    int before = thread_count();
    CHECK(FreeLibrary(LoadLibraryA("3dfxgl.dll")));
    CHECK(!GetModuleHandleA("3dfxgl.dll"));
    for (int restart = 0; restart < 8; restart++) {
        BOOL leaves_context_alive = restart >= 4;
        HMODULE driver = LoadLibraryA("3dfxgl.dll");
        if (restart == 0) CHECK_EQUAL(thread_count(), before);
        HGLRC context = IMPORT(driver, wglCreateContext)(dc);
        CHECK(IMPORT(driver, wglMakeCurrent)(dc, context));
        draw_many_layers(driver);
        DWORD pixel = 0;
        IMPORT(driver, glReadPixels)(9, 9, 1, 1, GL_BGRA, GL_UNSIGNED_BYTE, &pixel);
        CHECK_EQUAL(pixel & WHITE, GREEN);
        CHECK(thread_count() > before && thread_count() <= before + 3);
        draw_many_layers(driver);
        if (!leaves_context_alive) CHECK(IMPORT(driver, wglDeleteContext)(context));
        CHECK(FreeLibrary(driver));
    }
}

PROCESS_TEST(a_process_that_may_use_one_processor_gets_no_more_threads) {
    DWORD_PTR allowed, present;
    CHECK(GetProcessAffinityMask(GetCurrentProcess(), &allowed, &present));
    CHECK(SetProcessAffinityMask(GetCurrentProcess(), allowed & -allowed));
    HDC dc = large_window();
    int before = thread_count();
    CHECK(wglMakeCurrent(dc, wglCreateContext(dc)));
    draw_many_layers(GetModuleHandleA("opengl32.dll"));
    CHECK(SwapBuffers(dc));
    CHECK_EQUAL(thread_count(), before);
}

void call_at_detach(void (*function)(void));

static void delete_context_and_end(void) {
    HGLRC context = wglGetCurrentContext();
    glFinish();
    if (wglMakeCurrent(NULL, NULL) && wglDeleteContext(context))
        TerminateProcess(GetCurrentProcess(), PASSED);
}

PROCESS_TEST(a_dll_can_delete_a_busy_context_while_the_process_exits) {
    SetEnvironmentVariableA("OPENGL32_THREADS", "3");
    HDC dc = large_window();
    CHECK(wglMakeCurrent(dc, wglCreateContext(dc)));
    IMPORT(LoadLibraryA("detach.dll"), call_at_detach)(delete_context_and_end);
    for (int frame = 0; frame < 200; frame++) draw_many_layers(GetModuleHandleA("opengl32.dll"));
    glFlush();
    Sleep(10);
    /* Only the DLL's call can turn this into a success. */
    ExitProcess(1);
}

PROCESS_TEST(the_process_exits_with_drawing_under_way) {
    SetEnvironmentVariableA("OPENGL32_THREADS", "3");
    HDC dc = large_window();
    CHECK(wglMakeCurrent(dc, wglCreateContext(dc)));
    for (int frame = 0; frame < 20; frame++) draw_many_layers(GetModuleHandleA("opengl32.dll"));
    glFlush();
}

PROCESS_TEST(a_host_that_holds_many_thread_local_slots_is_served) {
    for (int slot = 0; slot < 100; slot++) TlsSetValue(TlsAlloc(), &scene_hash);
    View view = open_view();
    SetLastError(0xbeef);
    set_color(RED);
    CHECK_EQUAL(GetLastError(), 0xbeef);
    glRecti(-1, -1, 1, 1);
    CHECK_EQUAL(read_pixel(3, 3), RED);
    close_view(view);
}

TEST(an_unknown_enum_leaves_the_callers_output_untouched) {
    enum { VENDOR_ENUM = 0x9048 };
    View view = open_view();
    GLint whole = 77;
    GLfloat real = 77;
    GLboolean truth = 77;
    glGetIntegerv(VENDOR_ENUM, &whole);
    CHECK_EQUAL(glGetError(), GL_INVALID_ENUM);
    glGetFloatv(VENDOR_ENUM, &real);
    CHECK_EQUAL(glGetError(), GL_INVALID_ENUM);
    glGetBooleanv(VENDOR_ENUM, &truth);
    CHECK_EQUAL(glGetError(), GL_INVALID_ENUM);
    glGetTexParameteriv(GL_TEXTURE_2D, VENDOR_ENUM, &whole);
    CHECK_EQUAL(glGetError(), GL_INVALID_ENUM);
    CHECK(!glGetString(VENDOR_ENUM));
    CHECK_EQUAL(glGetError(), GL_INVALID_ENUM);
    CHECK(whole == 77 && real == 77 && truth == 77);
    close_view(view);
}

static ULONGLONG address_space_in_use(void) {
    MEMORY_BASIC_INFORMATION region;
    ULONGLONG used = 0;
    for (const char *at = NULL; VirtualQuery(at, &region, sizeof region); at += region.RegionSize)
        if (region.State != MEM_FREE) used += region.RegionSize;
    return used;
}

PROCESS_TEST(a_window_and_sixteen_threads_take_under_100_mb_of_address_space) {
    SetEnvironmentVariableA("OPENGL32_THREADS", "16");
    HDC dc = large_window();
    ULONGLONG before = address_space_in_use();
    CHECK(wglMakeCurrent(dc, wglCreateContext(dc)));
    draw_many_layers(GetModuleHandleA("opengl32.dll"));
    draw_scene(480);
    CHECK(SwapBuffers(dc));
    CHECK_EQUAL(max((address_space_in_use() - before) >> 20, 99), 99);
}

TEST(windows_that_come_and_go_leave_no_memory_behind) {
    ULONGLONG before = 0;
    for (int round = 0; round < 16; round++) {
        if (round == 2) before = address_space_in_use();
        View view = open_view();
        SetWindowPos(view.window, NULL, 0, 0, 800, 800, SWP_NOZORDER);
        glViewport(0, 0, 800, 800);
        clear_to(RED);
        CHECK(SwapBuffers(view.dc));
        close_view(view);
    }
    CHECK(address_space_in_use() < before + (24 << 20));
}
