//! The stencil test's three sets of state, and which of them a polygon meets.

use super::*;

fn stencil_value() -> u8 {
    let mut value = 0u8;
    unsafe { glReadPixels(1, 1, 1, 1, GL_STENCIL_INDEX, GL_UNSIGNED_BYTE, (&raw mut value).cast()) };
    value
}

/// What polygons facing the front and the back write with `GL_REPLACE`.
fn written_by_each_face() -> [u8; 2] {
    [GL_FRONT, GL_BACK].map(|face| {
        cover(face);
        stencil_value()
    })
}

#[test]
fn the_test_starts_off_with_always_zero_and_all_ones() {
    let _context = context();
    assert_eq!(unsafe { glIsEnabled(GL_STENCIL_TEST) }, 0);
    for names in [
        [GL_STENCIL_FUNC, GL_STENCIL_REF, GL_STENCIL_VALUE_MASK, GL_STENCIL_WRITEMASK, GL_STENCIL_FAIL],
        [
            GL_STENCIL_BACK_FUNC,
            GL_STENCIL_BACK_REF,
            GL_STENCIL_BACK_VALUE_MASK,
            GL_STENCIL_BACK_WRITEMASK,
            GL_STENCIL_BACK_FAIL,
        ],
    ] {
        assert_eq!(names.map(int), [GL_ALWAYS as i32, 0, -1, -1, GL_KEEP as i32]);
    }
}

#[test]
fn the_reference_is_clamped_when_used_and_when_queried() {
    let _context = context();
    unsafe {
        glEnable(GL_STENCIL_TEST);
        glStencilOp(GL_KEEP, GL_KEEP, GL_REPLACE);
        glStencilFuncSeparate(GL_FRONT, GL_ALWAYS, 0x1234, !0);
        glStencilFuncSeparate(GL_BACK, GL_ALWAYS, -3, !0);
    }
    assert_eq!([GL_STENCIL_REF, GL_STENCIL_BACK_REF].map(int), [255, 0]);
    assert_eq!(written_by_each_face(), [255, 0]);
}

#[test]
fn the_back_of_two_sided_stencil_is_not_the_back_of_separate_stencil() {
    let _context = context();
    unsafe {
        glEnable(GL_STENCIL_TEST);
        glActiveStencilFaceEXT(GL_BACK);
        glStencilOp(GL_KEEP, GL_KEEP, GL_REPLACE);
        glStencilFunc(GL_ALWAYS, 3, !0);
        glStencilOpSeparate(GL_FRONT_AND_BACK, GL_KEEP, GL_KEEP, GL_REPLACE);
        glStencilFuncSeparate(GL_FRONT, GL_ALWAYS, 1, !0);
        glStencilFuncSeparate(GL_BACK, GL_ALWAYS, 2, !0);
        assert_eq!([GL_STENCIL_REF, GL_STENCIL_BACK_REF].map(int), [3, 2]);
        assert_eq!(written_by_each_face(), [1, 2]);
        glEnable(GL_STENCIL_TEST_TWO_SIDE_EXT);
        assert_eq!(written_by_each_face(), [1, 3]);

        glActiveStencilFaceEXT(GL_FRONT);
        glStencilFunc(GL_ALWAYS, 4, !0);
        assert_eq!(written_by_each_face(), [4, 3]);
        glDisable(GL_STENCIL_TEST_TWO_SIDE_EXT);
        assert_eq!(written_by_each_face(), [4, 4]);
    }
}

#[test]
fn the_ati_call_takes_a_function_for_each_face() {
    let _context = context();
    unsafe { glStencilFuncSeparateATI(GL_LESS, GL_GREATER, 5, 6) };
    let names = [GL_STENCIL_FUNC, GL_STENCIL_BACK_FUNC, GL_STENCIL_BACK_REF, GL_STENCIL_BACK_VALUE_MASK];
    assert_eq!(names.map(int), [GL_LESS as i32, GL_GREATER as i32, 5, 6]);
}

#[test]
fn a_clear_wraps_its_value_and_obeys_the_front_write_mask() {
    let _context = context();
    unsafe {
        glStencilMaskSeparate(GL_FRONT, 0x0f);
        glStencilMaskSeparate(GL_BACK, 0xf0);
        glClearStencil(0x1a5);
        glClear(GL_STENCIL_BUFFER_BIT);
    }
    assert_eq!(stencil_value(), 0x05);
}
