/* Compiled as C and as C++, alone and beside other headers; then linked, which checks the names' decoration.
 */
#ifdef WINDOWS_FIRST
#include <windows.h>
#endif

#include "opengl32.h"

#ifdef WINDOWS_LAST
#include <windows.h>
#endif
#ifdef OTHERS_LAST
#include <GL/gl.h>
#include <GL/glu.h>
#endif

int main(void) {
    GLubyte pixel[4];
    GLint function = 0;
    OSMesaContext context = OSMesaCreateContext(OSMESA_RGBA, 0);
    if (!OSMesaMakeCurrent(context, pixel, GL_UNSIGNED_BYTE, 1, 1)) return 1;
    glStencilFunc(GL_NOTEQUAL, 1, 0xFF);
    glGetIntegerv(GL_STENCIL_FUNC, &function);
    OSMesaDestroyContext(context);
    return function != GL_NOTEQUAL;
}
