/* Display lists made from GDI's fonts: bitmaps and outlines. */
#include "fixture.h"

#include <math.h>

static HFONT true_type_font(int height, BOOL italic) {
    return CreateFontA(-height, 0, 0, 0, FW_BOLD, italic, 0, 0, ANSI_CHARSET, OUT_TT_ONLY_PRECIS, 0,
                       NONANTIALIASED_QUALITY, 0, "DejaVu Sans");
}

static void use_pixel_coordinates(void) {
    glLoadIdentity();
    glOrtho(0, SIDE, 0, SIDE, -SIDE, SIDE);
}

/* Draws the text through lists 1000 and up, and counts the pixels that differ from GDI's own drawing. */
static void check_against_gdi(HFONT font, const WCHAR *text) {
    enum { LEFT = 6, BASELINE = 20 };
    int length = lstrlenW(text), wrong = 0, ink = 0;
    HDC dc = CreateCompatibleDC(NULL);
    HBITMAP bitmap = CreateBitmap(SIDE, SIDE, 1, 1, NULL);
    SelectObject(dc, bitmap);
    SelectObject(dc, font);
    PatBlt(dc, 0, 0, SIDE, SIDE, BLACKNESS);
    SetTextColor(dc, WHITE);
    SetBkMode(dc, TRANSPARENT);
    SetTextAlign(dc, TA_BASELINE);
    TextOutW(dc, LEFT, SIDE - BASELINE, text, length);

    clear_to(BLACK);
    use_pixel_coordinates();
    glRasterPos2f(LEFT + 0.25f, BASELINE + 0.25f);
    glListBase(1000);
    glCallLists(length, GL_UNSIGNED_SHORT, text);
    static DWORD pixels[SIDE][SIDE];
    glReadPixels(0, 0, SIDE, SIDE, GL_BGRA, GL_UNSIGNED_BYTE, pixels);
    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < SIDE; x++) {
            int expected = dc_pixel(dc, x, SIDE - 1 - y);
            ink += expected == WHITE;
            wrong += (int)(pixels[y][x] & WHITE) != expected;
        }
    CHECK(ink > 30);
    CHECK_EQUAL(wrong, 0);
    DeleteDC(dc);
    DeleteObject(bitmap);
}

TEST(bitmap_fonts_draw_what_gdi_draws_whatever_the_unpack_state) {
    View view = open_view();
    HFONT fonts[] = {GetStockObject(SYSTEM_FONT), GetStockObject(ANSI_FIXED_FONT), true_type_font(20, TRUE)};
    TEXTMETRICA metrics;
    SelectObject(view.dc, fonts[0]);
    CHECK_OF("SYSTEM_FONT is a raster font",
             GetTextMetricsA(view.dc, &metrics) && !(metrics.tmPitchAndFamily & TMPF_VECTOR));
    glPixelStorei(GL_UNPACK_LSB_FIRST, 1);
    glPixelStorei(GL_UNPACK_ROW_LENGTH, 99);
    glPixelStorei(GL_UNPACK_SKIP_PIXELS, 3);
    glPixelStorei(GL_UNPACK_ALIGNMENT, 8);
    for (size_t i = 0; i < COUNT(fonts); i++) {
        SelectObject(view.dc, fonts[i]);
        CHECK(wglUseFontBitmapsA(view.dc, 0, 256, 1000));
        check_against_gdi(fonts[i], L"fj \u00e9W");
    }
    CHECK(wglUseFontBitmapsW(view.dc, 0x416, 2, 1000 + 0x416));
    check_against_gdi(fonts[2], L"\u0416\u0417");
    CHECK(integer(GL_UNPACK_LSB_FIRST) == 1 && integer(GL_UNPACK_ROW_LENGTH) == 99);
    close_view(view);
    DeleteObject(fonts[2]);
}

TEST(a_character_that_the_font_lacks_gets_an_empty_list) {
    enum { UNASSIGNED = 0x379 };
    View view = open_view();
    HFONT font = true_type_font(20, FALSE);
    SelectObject(view.dc, font);
    CHECK(wglUseFontBitmapsW(view.dc, UNASSIGNED, 1, 1) && glIsList(1));
    CHECK(wglUseFontBitmapsW(view.dc, ' ', 1, 2));
    GLfloat tokens[16];
    glFeedbackBuffer(COUNT(tokens), GL_2D, tokens);
    glRasterPos2i(0, 0);
    glRenderMode(GL_FEEDBACK);
    glCallList(1);
    CHECK_EQUAL(glRenderMode(GL_RENDER), 0);
    CHECK_EQUAL(integer(GL_CURRENT_RASTER_POSITION), SIDE / 2);
    glCallList(2);
    CHECK(integer(GL_CURRENT_RASTER_POSITION) > SIDE / 2);
    close_view(view);
    DeleteObject(font);
}

TEST(font_calls_fail_without_a_context_a_dc_or_outlines) {
    HDC screen = GetDC(NULL);
    CHECK_FAILS(wglUseFontBitmapsA(screen, 0, 1, 1), ERROR_INVALID_HANDLE);
    ReleaseDC(NULL, screen);
    View view = open_view();
    CHECK_FAILS(wglUseFontBitmapsA(NULL, 0, 1, 1), ERROR_INVALID_HANDLE);
    CHECK_FAILS(wglUseFontBitmapsW(view.dc, 0, 0xffffffff, 1), ERROR_INVALID_PARAMETER);
    CHECK_FAILS(wglUseFontOutlinesA(view.dc, 0, 1, 1, 0, 0, 7, NULL), ERROR_INVALID_PARAMETER);
    CHECK_FAILS(wglUseFontOutlinesA(view.dc, 0, 1, 1, -1, 0, WGL_FONT_LINES, NULL), ERROR_INVALID_PARAMETER);
    SelectObject(view.dc, GetStockObject(SYSTEM_FONT));
    CHECK(!wglUseFontOutlinesA(view.dc, 'A', 1, 1, 0, 0, WGL_FONT_POLYGONS, NULL));
    CHECK(!glIsList(1));
    close_view(view);
}

TEST(outline_polygons_have_holes_and_match_their_metrics) {
    enum { EM = 56, MARGIN = 4 };
    View view = open_view();
    HFONT font = true_type_font(12, FALSE);
    GLYPHMETRICSFLOAT metrics[256], *o = &metrics['O'];
    SelectObject(view.dc, font);
    CHECK(wglUseFontOutlinesA(view.dc, 0, 256, 1000, 0, 0, WGL_FONT_POLYGONS, metrics));
    CHECK(GetCurrentObject(view.dc, OBJ_FONT) == font);
    CHECK(o->gmfBlackBoxY > 0.6f && o->gmfBlackBoxY < 0.9f && o->gmfCellIncX > o->gmfBlackBoxX);
    CHECK(glIsList(1000 + ' ') && metrics[' '].gmfCellIncX > 0.2f);
    clear_to(BLACK);
    use_pixel_coordinates();
    glTranslatef(MARGIN, MARGIN, 0);
    glScalef(EM, EM, EM);
    glEnable(GL_CULL_FACE);
    GLfloat before[16], after[16];
    glGetFloatv(GL_MODELVIEW_MATRIX, before);
    glCallList(1000 + 'O');
    glGetFloatv(GL_MODELVIEW_MATRIX, after);
    CHECK(fabsf(after[12] - before[12] - before[0] * o->gmfCellIncX) < 1e-4f);
    int left = MARGIN + EM * o->gmfptGlyphOrigin.x, top = MARGIN + EM * o->gmfptGlyphOrigin.y;
    int middle = left + EM * o->gmfBlackBoxX / 2, waist = top - EM * o->gmfBlackBoxY / 2;
    CHECK(read_pixel(left + 2, waist) == WHITE && read_pixel(left - 2, waist) == BLACK);
    CHECK(read_pixel(middle, top - 2) == WHITE && read_pixel(middle, top + 2) == BLACK);
    CHECK_EQUAL(read_pixel(middle, waist), BLACK);
    close_view(view);
    DeleteObject(font);
}

static GLfloat feedback[1 << 16];

/* The list's primitives, with coordinates in ems and each normal coded in its texture coordinates. */
static int feed_back(GLuint list) {
    glLoadIdentity();
    glMatrixMode(GL_PROJECTION);
    glLoadIdentity();
    glScalef(0.5f, 0.5f, 0.5f);
    glMatrixMode(GL_MODELVIEW);
    for (int axis = 0; axis < 3; axis++) {
        glTexGeni(GL_S + axis, GL_TEXTURE_GEN_MODE, GL_NORMAL_MAP);
        glEnable(GL_TEXTURE_GEN_S + axis);
    }
    glFeedbackBuffer(COUNT(feedback), GL_3D_COLOR_TEXTURE, feedback);
    glRenderMode(GL_FEEDBACK);
    glCallList(list);
    return glRenderMode(GL_RENDER);
}

enum { VERTEX_FLOATS = 11, NORMAL = 7 };

static void position_in_ems(const GLfloat *vertex, float *position) {
    position[0] = vertex[0] * 4 / SIDE - 2;
    position[1] = vertex[1] * 4 / SIDE - 2;
    position[2] = vertex[2] * 4 - 2;
}

TEST(extruded_outlines_are_closed_solids_with_outward_unit_normals) {
    View view = open_view();
    HFONT font = true_type_font(12, FALSE);
    SelectObject(view.dc, font);
    CHECK(wglUseFontOutlinesW(view.dc, 0x412, 1, 1, 0.001f, 0.25f, WGL_FONT_POLYGONS, NULL));
    float front_area = 0, volume = 0, total[3] = {0};
    for (const GLfloat *at = feedback, *end = at + feed_back(1); at < end; at += 2 + 3 * VERTEX_FLOATS) {
        CHECK(at[0] == GL_POLYGON_TOKEN && at[1] == 3);
        float p[3][3], area[3];
        for (int i = 0; i < 3; i++) position_in_ems(at + 2 + i * VERTEX_FLOATS, p[i]);
        for (int i = 0; i < 3; i++) {
            int j = (i + 1) % 3, k = (i + 2) % 3;
            area[i] =
                ((p[1][j] - p[0][j]) * (p[2][k] - p[0][k]) - (p[1][k] - p[0][k]) * (p[2][j] - p[0][j])) / 2;
            total[i] += area[i];
            volume += area[i] * p[0][i] / 3;
        }
        const GLfloat *n = at + 2 + NORMAL;
        float size = sqrtf(area[0] * area[0] + area[1] * area[1] + area[2] * area[2]);
        CHECK(fabsf(n[0] * n[0] + n[1] * n[1] + n[2] * n[2] - 1) < 1e-3f);
        CHECK(n[0] * area[0] + n[1] * area[1] + n[2] * area[2] > 0.9f * size - 1e-4f);
        CHECK(fabsf(p[0][2]) < 1e-3f || fabsf(p[0][2] + 0.25f) < 1e-3f);
        if (n[2] > 0.5f) front_area += area[2];
    }
    CHECK(front_area > 0.1f && fabsf(volume - front_area * 0.25f) < 1e-3f);
    CHECK(fabsf(total[0]) + fabsf(total[1]) + fabsf(total[2]) < 1e-3f);
    close_view(view);
    DeleteObject(font);
}

TEST(outline_lines_follow_the_deviation_and_the_extrusion) {
    View view = open_view();
    HFONT font = true_type_font(12, FALSE);
    SelectObject(view.dc, font);
    CHECK(wglUseFontOutlinesA(view.dc, 'O', 1, 1, 0, 0, WGL_FONT_LINES, NULL));
    CHECK(wglUseFontOutlinesA(view.dc, 'O', 1, 2, 0.05f, 0, WGL_FONT_LINES, NULL));
    CHECK(wglUseFontOutlinesA(view.dc, 'O', 1, 3, 0.05f, 0.5f, WGL_FONT_LINES, NULL));
    int fine = feed_back(1), coarse = feed_back(2);
    CHECK(feedback[0] == GL_LINE_RESET_TOKEN);
    CHECK(coarse > 0 && fine > 2 * coarse);
    CHECK_EQUAL(feed_back(3), 3 * coarse);
    close_view(view);
    DeleteObject(font);
}
