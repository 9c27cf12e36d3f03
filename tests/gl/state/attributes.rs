//! The attribute stacks: each value is restored by the groups that hold it, and by no other.

use super::*;

/// The groups that hold some state (OpenGL 2.1, tables 6.5 to 6.40), and calls that change it.
const CHANGES: &[(u32, fn())] = &[
    (GL_ACCUM_BUFFER_BIT, || unsafe { glClearAccum(0.5, 0.0, 0.0, 0.0) }),
    (GL_COLOR_BUFFER_BIT, || unsafe {
        glAlphaFunc(GL_LESS, 0.5);
        glBlendFuncSeparate(GL_ZERO, GL_ONE, GL_SRC_ALPHA, GL_DST_ALPHA);
        glBlendEquation(GL_MIN);
        glDrawBuffer(GL_NONE);
        glClearColor(1.0, 0.0, 0.0, 0.0);
        glColorMask(0, 1, 0, 1);
    }),
    (GL_COLOR_BUFFER_BIT | GL_ENABLE_BIT, || unsafe { glDisable(GL_DITHER) }),
    (GL_CURRENT_BIT, || unsafe {
        glColor3f(0.5, 0.5, 0.5);
        glTexCoord1f(3.0);
        glRasterPos2f(0.5, 0.5);
        glEdgeFlag(0);
    }),
    (GL_DEPTH_BUFFER_BIT, || unsafe {
        glDepthFunc(GL_EQUAL);
        glDepthMask(0);
        glClearDepth(0.5);
    }),
    (GL_DEPTH_BUFFER_BIT | GL_ENABLE_BIT, || unsafe { glEnable(GL_DEPTH_TEST) }),
    (GL_EVAL_BIT, || unsafe { glMapGrid1f(5, 2.0, 3.0) }),
    (GL_EVAL_BIT | GL_ENABLE_BIT, || unsafe { glEnable(GL_MAP2_VERTEX_4) }),
    (GL_FOG_BIT, || unsafe { glFogi(GL_FOG_MODE, GL_LINEAR as i32) }),
    (GL_FOG_BIT | GL_ENABLE_BIT, || unsafe { glEnable(GL_COLOR_SUM) }),
    (GL_HINT_BIT, || unsafe { glHint(GL_FOG_HINT, GL_NICEST) }),
    (GL_LIGHTING_BIT, || unsafe {
        glShadeModel(GL_FLAT);
        glLightf(GL_LIGHT0, GL_SPOT_CUTOFF, 30.0);
        glMaterialf(GL_FRONT, GL_SHININESS, 9.0);
        glColorMaterial(GL_BACK, GL_EMISSION);
    }),
    (GL_LIGHTING_BIT | GL_ENABLE_BIT, || unsafe { glEnable(GL_LIGHT7) }),
    (GL_LINE_BIT, || unsafe { glLineStipple(3, 0x0f0f) }),
    (GL_LIST_BIT, || unsafe { glListBase(9) }),
    (GL_MULTISAMPLE_BIT, || unsafe { glSampleCoverage(0.5, 1) }),
    (GL_PIXEL_MODE_BIT, || unsafe {
        glPixelZoom(2.0, 3.0);
        glPixelTransferf(GL_RED_BIAS, 0.5);
        glReadBuffer(GL_LEFT);
    }),
    (GL_POINT_BIT, || unsafe { glPointParameterf(GL_POINT_SIZE_MIN, 2.0) }),
    (GL_POLYGON_BIT, || unsafe { glPolygonMode(GL_BACK, GL_LINE) }),
    (GL_POLYGON_BIT | GL_ENABLE_BIT, || unsafe { glEnable(GL_POLYGON_STIPPLE) }),
    (GL_SCISSOR_BIT, || unsafe { glScissor(1, 1, 2, 2) }),
    (GL_STENCIL_BUFFER_BIT, || unsafe {
        glStencilFuncSeparate(GL_BACK, GL_LESS, 1, 2);
        glClearStencil(4);
        glActiveStencilFaceEXT(GL_BACK);
        glStencilMask(3);
    }),
    (GL_TEXTURE_BIT, || unsafe {
        glTexParameteri(GL_TEXTURE_1D, GL_TEXTURE_WRAP_S, GL_CLAMP as i32);
        glBindTexture(GL_TEXTURE_2D, 5);
        glTexEnvi(GL_TEXTURE_ENV, GL_TEXTURE_ENV_MODE, GL_ADD as i32);
        glTexGeni(GL_S, GL_TEXTURE_GEN_MODE, GL_SPHERE_MAP as i32);
    }),
    (GL_TEXTURE_BIT, || unsafe { glActiveTexture(GL_TEXTURE3) }),
    (GL_TEXTURE_BIT | GL_ENABLE_BIT, || unsafe {
        glEnable(GL_TEXTURE_3D);
        glEnable(GL_TEXTURE_GEN_Q);
    }),
    (GL_TRANSFORM_BIT, || unsafe { glMatrixMode(GL_TEXTURE) }),
    (GL_TRANSFORM_BIT | GL_ENABLE_BIT, || unsafe { glEnable(GL_DEPTH_CLAMP) }),
    (GL_VIEWPORT_BIT, || unsafe { glDepthRange(0.25, 0.5) }),
    (0, || unsafe { glTranslatef(1.0, 0.0, 0.0) }),
];

const CLIENT_CHANGES: &[(u32, fn())] = &[
    (GL_CLIENT_PIXEL_STORE_BIT, || unsafe { glPixelStorei(GL_PACK_ALIGNMENT, 1) }),
    (GL_CLIENT_VERTEX_ARRAY_BIT, || unsafe {
        glEnableClientState(GL_COLOR_ARRAY);
        glVertexPointer(2, GL_SHORT, 8, std::ptr::null());
        glClientActiveTexture(GL_TEXTURE1);
    }),
];

fn assert_groups(
    changes: &[(u32, fn())],
    push: unsafe extern "system" fn(u32),
    pop: unsafe extern "system" fn(),
) {
    for (row, (groups, change)) in changes.iter().enumerate() {
        for mask in (0..32).map(|bit| 1 << bit) {
            let _context = context();
            let before = snapshot();
            change();
            let changed = snapshot();
            assert_ne!(before, changed, "row {row} changes nothing");

            let _context = context();
            unsafe { push(mask) };
            change();
            unsafe { pop() };
            assert_eq!(error(), GL_NO_ERROR);
            let expected = if groups & mask == 0 { &changed } else { &before };
            assert_eq!(differences(expected, &snapshot()), [""; 0], "row {row}, mask {mask:#x}");
        }
    }
}

#[test]
fn pop_undoes_what_its_groups_hold_and_nothing_else() {
    assert_groups(CHANGES, glPushAttrib, glPopAttrib);
}

#[test]
fn the_client_stack_does_the_same() {
    assert_groups(CLIENT_CHANGES, glPushClientAttrib, glPopClientAttrib);
}

#[test]
fn restored_state_reaches_the_pixels() {
    let canvas = context();
    unsafe {
        glPushAttrib(GL_ALL_ATTRIB_BITS);
        glColor3f(1.0, 0.0, 0.0);
        glColorMask(1, 0, 0, 0);
        glEnable(GL_SCISSOR_TEST);
        glScissor(0, 0, 1, 1);
        cover(GL_FRONT);
        assert_eq!(canvas.pixels().unwrap()[..2], [[255, 0, 0, 0], [0; 4]]);
        glPopAttrib();
    }
    cover(GL_FRONT);
    assert_eq!(canvas.pixels().unwrap(), [[255; 4]; 16]);
}

#[test]
fn the_stack_overflows_and_underflows_at_its_ends() {
    let _context = context();
    let depth = int(GL_MAX_ATTRIB_STACK_DEPTH);
    (0..=depth).for_each(|_| unsafe { glPushAttrib(0) });
    assert_eq!((error(), int(GL_ATTRIB_STACK_DEPTH)), (GL_STACK_OVERFLOW, depth));
    (0..=depth).for_each(|_| unsafe { glPopAttrib() });
    assert_eq!((error(), int(GL_ATTRIB_STACK_DEPTH)), (GL_STACK_UNDERFLOW, 0));
}
