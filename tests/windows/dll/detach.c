/* Stands for a renderer's DLL, whose DllMain runs after the ending process has killed its other threads. */
#include <windows.h>

static void (*action)(void);

__declspec(dllexport) void call_at_detach(void (*function)(void)) { action = function; }

BOOL WINAPI DllMain(HINSTANCE module, DWORD reason, void *reserved) {
    (void)module, (void)reserved;
    if (reason == DLL_PROCESS_DETACH && action) action();
    return TRUE;
}
