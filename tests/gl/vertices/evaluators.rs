//! Evaluators.

use super::*;

/// The square from (8, 8) to (40, 40), with u along y and v along x.
const SQUARE: [f32; 12] = [8.0, 8.0, 0.0, 40.0, 8.0, 0.0, 8.0, 40.0, 0.0, 40.0, 40.0, 0.0];

#[test]
fn a_curve_follows_its_polynomial_and_leaves_current_values_alone() {
    let _canvas = canvas();
    let points = feedback(GL_3D_COLOR, || unsafe {
        let control = [0.0, 0.0, 0.0, -1.0, 16.0, 32.0, 0.0, -1.0, 32.0, 0.0, 0.0];
        glMap1d(GL_MAP1_VERTEX_3, 2.0, 6.0, 4, 3, control.as_ptr());
        glMap1f(GL_MAP1_COLOR_4, 2.0, 6.0, 4, 2, [0.0, 0.0, 0.0, 0.0, 1.0, 1.0, 1.0, 1.0].as_ptr());
        glEnable(GL_MAP1_VERTEX_3);
        glEnable(GL_MAP1_COLOR_4);
        primitive(GL_POINTS, || glEvalCoord1f(3.0));
    });
    assert_eq!(points[1..], [8.0, 12.0, 0.5, 0.25, 0.25, 0.25, 0.25]);
    assert_eq!(floats(GL_CURRENT_COLOR), [1.0; 4]);
}

#[test]
fn a_mesh_covers_its_patch() {
    let mesh = picture(|| unsafe {
        glMap2f(GL_MAP2_VERTEX_3, 0.0, 1.0, 6, 2, 0.0, 1.0, 3, 2, SQUARE.as_ptr());
        glEnable(GL_MAP2_VERTEX_3);
        glMapGrid2f(7, 0.0, 1.0, 3, 1.0, 0.0);
        glEvalMesh2(GL_FILL, 0, 7, 0, 3);
    });
    assert!(mesh == picture(|| unsafe { glRecti(8, 8, 40, 40) }));
}

#[test]
fn the_automatic_normal_is_the_u_tangent_crossed_with_the_v_tangent() {
    let _canvas = canvas();
    let point = feedback(GL_3D_COLOR_TEXTURE, || unsafe {
        glMap2f(GL_MAP2_VERTEX_3, 0.0, 1.0, 6, 2, 0.0, 1.0, 3, 2, SQUARE.as_ptr());
        glTexGeni(GL_R, GL_TEXTURE_GEN_MODE, GL_NORMAL_MAP as i32);
        [GL_MAP2_VERTEX_3, GL_AUTO_NORMAL, GL_TEXTURE_GEN_R].into_iter().for_each(|switch| glEnable(switch));
        primitive(GL_POINTS, || glEvalCoord2f(0.25, 0.5));
    });
    assert_eq!([point[1], point[2], point[10]], [24.0, 16.0, -1.0]);
}

#[test]
fn a_map_reads_back_packed_and_survives_a_refusal() {
    let _canvas = canvas();
    let (mut points, mut orders) = ([0.0; 4], [0; 2]);
    unsafe {
        glMap2f(GL_MAP2_INDEX, 0.0, 1.0, 3, 2, 0.0, 1.0, 7, 2, SQUARE.as_ptr());
        glMap2f(GL_MAP2_INDEX, 0.0, 1.0, 1, 31, 0.0, 1.0, 1, 1, SQUARE.as_ptr());
        assert_error(GL_INVALID_VALUE);
        glGetMapfv(GL_MAP2_INDEX, GL_COEFF, points.as_mut_ptr());
        glGetMapiv(GL_MAP2_INDEX, GL_ORDER, orders.as_mut_ptr());
    }
    assert_eq!((points, orders), ([8.0, 40.0, 40.0, 40.0], [2, 2]));
}

#[test]
fn a_mesh_past_the_limit_is_refused() {
    let _canvas = canvas();
    unsafe { glEvalMesh2(GL_FILL, i32::MIN, i32::MAX, i32::MIN, i32::MAX) };
    assert_error(GL_OUT_OF_MEMORY);
}
