//! ARB_vertex_program and ARB_fragment_program.

use super::*;

fn load(target: u32, text: &str) {
    unsafe {
        glEnable(target);
        glProgramStringARB(target, GL_PROGRAM_FORMAT_ASCII_ARB, text.len() as i32, text.as_ptr().cast());
    }
}

fn error() -> (i32, String) {
    let mut position = 0;
    unsafe {
        glGetIntegerv(GL_PROGRAM_ERROR_POSITION_ARB, &mut position);
        (position, CStr::from_ptr(glGetString(GL_PROGRAM_ERROR_STRING_ARB).cast()).to_str().unwrap().into())
    }
}

#[test]
fn a_bad_program_says_where_and_leaves_the_old_one() {
    let canvas = canvas();
    load(GL_FRAGMENT_PROGRAM_ARB, "!!ARBfp1.0\nMOV result.color, {0, 1};\nEND");
    assert_eq!(error(), (-1, String::new()));
    load(GL_FRAGMENT_PROGRAM_ARB, "!!ARBfp1.0\nMOV result.color, what;\nEND");
    assert_error(GL_INVALID_OPERATION);
    assert_eq!(error(), (29, "line 2: `what` is not declared".into()));
    fill();
    assert_eq!(pixel(&canvas, 5, 5), GREEN);
}

#[test]
fn an_enabled_target_with_no_program_stops_draws() {
    let _canvas = canvas();
    unsafe { glEnable(GL_VERTEX_PROGRAM_ARB) };
    fill();
    assert_error(GL_INVALID_OPERATION);
}

#[test]
fn local_parameters_belong_to_the_program_and_environment_ones_to_the_target() {
    let canvas = canvas();
    let target = GL_FRAGMENT_PROGRAM_ARB;
    unsafe {
        glProgramEnvParameter4fARB(target, 1000, 0.0, 0.0, 0.0, 1.0);
        for (name, red, green) in [(1, 0.0, 1.0), (2, 1.0, 0.0)] {
            glBindProgramARB(target, name);
            load(target, "!!ARBfp1.0 ADD result.color, program.env[1000], program.local[3]; END");
            glProgramLocalParameter4fARB(target, 3, red, green, 0.0, 0.0);
        }
        glBindProgramARB(target, 1);
    }
    fill();
    assert_eq!(pixel(&canvas, 5, 5), GREEN);
}

#[test]
fn a_position_invariant_program_is_clipped_by_the_user_planes() {
    let canvas = canvas();
    load(GL_VERTEX_PROGRAM_ARB, "!!ARBvp1.0 OPTION ARB_position_invariant; MOV result.color, {0, 1}; END");
    unsafe {
        glClipPlane(GL_CLIP_PLANE2, [1.0, 0.0, 0.0, 0.0].as_ptr());
        glEnable(GL_CLIP_PLANE2);
    }
    fill();
    assert_eq!([15, 16].map(|x| pixel(&canvas, x, 5)), [[0; 4], GREEN]);
}

#[test]
fn fog_comes_from_the_option_and_not_from_the_switch() {
    let canvas = canvas();
    unsafe {
        glEnable(GL_FOG);
        glFogfv(GL_FOG_COLOR, [1.0; 4].as_ptr());
        glFogi(GL_FOG_COORD_SRC, GL_FOG_COORD as i32);
        glFogCoordf(0.2);
    }
    for (option, color) in [("", GREEN), ("OPTION ARB_fog_linear;", [51, 255, 51, 255])] {
        load(GL_FRAGMENT_PROGRAM_ARB, &format!("!!ARBfp1.0 {option} MOV result.color, {{0, 1}}; END"));
        fill();
        assert_eq!(pixel(&canvas, 5, 5), color);
    }
}
