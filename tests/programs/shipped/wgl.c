/* A Windows program: twenty frames of three glLineWidth. */
#include <windows.h>

#include <GL/gl.h>

int main(void)
{
    HDC device = GetDC(CreateWindowA("STATIC", "wgl", WS_POPUP | WS_VISIBLE, 0, 0, 64, 64, NULL, NULL, NULL, NULL));
    PIXELFORMATDESCRIPTOR format = {sizeof format, 1, PFD_DRAW_TO_WINDOW | PFD_SUPPORT_OPENGL | PFD_DOUBLEBUFFER};
    if (!SetPixelFormat(device, ChoosePixelFormat(device, &format), &format) || !wglMakeCurrent(device, wglCreateContext(device)))
        return 1;
    for (int frame = 0; frame < 20; frame++) {
        for (int width = 1; width <= 3; width++)
            glLineWidth(width);
        SwapBuffers(device);
    }
    return 0;
}
