//! What queries answer, and how their values convert.

use super::*;

#[test]
fn the_first_error_is_kept_until_read_and_belongs_to_its_context() {
    let first = context();
    unsafe {
        glLineWidth(0.0);
        glPopMatrix();
    }
    let _second = context();
    assert_eq!(error(), GL_NO_ERROR);
    first.make_current().unwrap();
    assert_eq!([error(), error()], [GL_INVALID_VALUE, GL_NO_ERROR]);
}

#[test]
fn integer_queries_round_floats_and_scale_colours() {
    let _context = context();
    unsafe {
        glLineWidth(2.6);
        glClearColor(2.0, 0.0, 0.5, -1.0);
        glLightModeliv(GL_LIGHT_MODEL_AMBIENT, [i32::MIN, i32::MAX, 0, 0].as_ptr());
    }
    assert_eq!(int(GL_LINE_WIDTH), 3);
    assert_eq!(ints(GL_COLOR_CLEAR_VALUE), [i32::MAX, 0, i32::MAX / 2, 0]);
    assert_eq!(floats::<4>(GL_LIGHT_MODEL_AMBIENT)[..2], [-1.0, 1.0]);
    assert_eq!(ints(GL_LIGHT_MODEL_AMBIENT), [i32::MIN, i32::MAX, 0, 0]);
    let mut booleans = [9; 4];
    unsafe { glGetBooleanv(GL_COLOR_CLEAR_VALUE, booleans.as_mut_ptr()) };
    assert_eq!(booleans, [1, 0, 1, 0]);
}

#[test]
fn pointers_need_not_be_aligned() {
    let _context = context();
    let mut words = [0u32; 5];
    let odd = unsafe { words.as_mut_ptr().byte_add(1) };
    unsafe {
        glGetIntegerv(GL_VIEWPORT, odd.cast());
        assert_eq!(odd.cast::<[u32; 4]>().read_unaligned(), [0, 0, 4, 4]);
        glGenTextures(2, odd);
        assert_eq!(odd.cast::<[u32; 3]>().read_unaligned(), [1, 2, 4]);
    }
}

#[test]
fn the_scalar_form_of_a_call_refuses_a_vector_parameter() {
    let _context = context();
    unsafe { glLightf(GL_LIGHT0, GL_POSITION, 1.0) };
    assert_eq!(error(), GL_INVALID_ENUM);
}

#[test]
fn transformations_multiply_on_the_right() {
    let _context = context();
    unsafe {
        glTranslatef(1.0, 2.0, 3.0);
        glRotatef(120.0, 5.0, 5.0, 5.0);
        glScaled(2.0, 3.0, 4.0);
    }
    let expected = [0., 2., 0., 0., 0., 0., 3., 0., 4., 0., 0., 0., 1., 2., 3., 1.];
    let matrix = floats::<16>(GL_MODELVIEW_MATRIX);
    assert!(matrix.iter().zip(expected).all(|(ours, right)| (ours - right).abs() < 1e-5), "{matrix:?}");
    assert_eq!(floats::<16>(GL_TRANSPOSE_MODELVIEW_MATRIX)[3], 1.0);
}

#[test]
fn turning_about_z_leaves_depth_exact() {
    let _context = context();
    unsafe { glRotatef(37.0, 0.0, 0.0, 3.0) };
    assert_eq!(floats::<16>(GL_MODELVIEW_MATRIX)[8..12], [0.0, 0.0, 1.0, 0.0]);
}

#[test]
fn a_matrix_stack_holds_as_many_as_it_says() {
    let _context = context();
    (1..int(GL_MAX_MODELVIEW_STACK_DEPTH)).for_each(|_| unsafe { glPushMatrix() });
    assert_eq!(error(), GL_NO_ERROR);
    unsafe { glPushMatrix() };
    assert_eq!(error(), GL_STACK_OVERFLOW);
    assert_eq!(int(GL_MODELVIEW_STACK_DEPTH), int(GL_MAX_MODELVIEW_STACK_DEPTH));
}

#[test]
fn lights_and_planes_are_kept_in_eye_coordinates() {
    let _context = context();
    let (mut position, mut direction, mut plane) = ([0.0; 4], [0.0; 3], [0.0; 4]);
    unsafe {
        glTranslatef(0.0, 0.0, -5.0);
        glScalef(2.0, 2.0, 2.0);
        glLightfv(GL_LIGHT1, GL_POSITION, [1.0, 0.0, 0.0, 1.0].as_ptr());
        glLightiv(GL_LIGHT1, GL_SPOT_DIRECTION, [0, 1, 0].as_ptr());
        glClipPlane(GL_CLIP_PLANE2, [0.0, 0.0, 1.0, 0.0].as_ptr());
        glLoadIdentity();
        glGetLightfv(GL_LIGHT1, GL_POSITION, position.as_mut_ptr());
        glGetLightfv(GL_LIGHT1, GL_SPOT_DIRECTION, direction.as_mut_ptr());
        glGetClipPlane(GL_CLIP_PLANE2, plane.as_mut_ptr());
    }
    assert_eq!((position, direction, plane), ([2.0, 0.0, -5.0, 1.0], [0.0, 2.0, 0.0], [0.0, 0.0, 0.5, 2.5]));
}
