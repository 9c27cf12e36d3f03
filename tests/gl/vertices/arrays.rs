//! Vertex arrays and their objects.

use std::ptr;

use super::*;

#[test]
fn every_array_command_equals_immediate_mode() {
    let vertices = scattered(20);
    let bytes: Vec<u8> = (3..15).collect();
    let shorts: Vec<u16> = (3..15).collect();
    let ints: Vec<u32> = (3..15).collect();
    for mode in MODES {
        let expected = picture(|| primitive(mode, || vertices[3..15].iter().for_each(Vertex::give)));
        let commands: [&dyn Fn(); 6] = unsafe {
            [
                &|| glDrawArrays(mode, 3, 12),
                &|| glDrawElements(mode, 12, GL_UNSIGNED_BYTE, bytes.as_ptr().cast()),
                &|| glDrawRangeElements(mode, 3, 14, 12, GL_UNSIGNED_SHORT, shorts.as_ptr().cast()),
                &|| glMultiDrawArrays(mode, [0, 3].as_ptr(), [0, 12].as_ptr(), 2),
                &|| glMultiDrawElements(mode, &12, GL_UNSIGNED_INT, [ints.as_ptr().cast()].as_ptr(), 1),
                &|| primitive(mode, || (3..15).for_each(|element| glArrayElement(element))),
            ]
        };
        for (number, command) in commands.iter().enumerate() {
            let direct = picture(|| {
                point_at(&vertices);
                command();
            });
            let listed = picture(|| unsafe {
                point_at(&vertices);
                let list = compiled(command);
                glDisableClientState(GL_VERTEX_ARRAY);
                glCallList(list);
            });
            assert!(direct == expected && listed == expected, "mode {mode}, command {number}");
        }
    }
}

#[test]
fn colours_of_every_type_convert_as_their_commands_do() {
    fn check<T: Copy>(kind: u32, color: [T; 4], command: unsafe extern "system" fn(*const T)) {
        let expected = feedback(GL_3D_COLOR, || unsafe {
            command(color.as_ptr());
            primitive(GL_POINTS, || glVertex2i(8, 8));
            glColor3f(0.0, 0.0, 0.0);
        });
        unsafe { glColorPointer(4, kind, 0, color.as_ptr().cast()) };
        assert_eq!(feedback(GL_3D_COLOR, || unsafe { glDrawArrays(GL_POINTS, 0, 1) }), expected);
        assert_eq!(feedback(GL_3D_COLOR, || primitive(GL_POINTS, || unsafe { glArrayElement(0) })), expected);
    }
    let (_canvas, position) = (canvas(), [8i16, 8]);
    unsafe {
        glVertexPointer(2, GL_SHORT, 0, position.as_ptr().cast());
        glEnableClientState(GL_VERTEX_ARRAY);
        glEnableClientState(GL_COLOR_ARRAY);
    }
    check(GL_BYTE, [0, 1, 77, i8::MAX], glColor4bv);
    check(GL_UNSIGNED_BYTE, [0, 1, 77, u8::MAX], glColor4ubv);
    check(GL_SHORT, [0, 1, 7777, i16::MAX], glColor4sv);
    check(GL_UNSIGNED_SHORT, [0, 1, 7777, u16::MAX], glColor4usv);
    check(GL_INT, [0, 1, 777_777_777, i32::MAX], glColor4iv);
    check(GL_UNSIGNED_INT, [0, 1, 777_777_777, u32::MAX], glColor4uiv);
    check(GL_DOUBLE, [0.0, 0.1, 0.7, 1.0], glColor4dv);
}

#[test]
fn array_draws_leave_the_current_colour_alone() {
    let (_canvas, vertices) = (canvas(), scattered(3));
    point_at(&vertices);
    unsafe {
        glDrawArrays(GL_TRIANGLES, 0, 3);
        glCallList(compiled(|| glDrawArrays(GL_POINTS, 0, 1)));
    }
    assert_eq!(floats(GL_CURRENT_COLOR), [1.0; 4]);
}

#[test]
fn a_rejected_pointer_changes_nothing() {
    let _canvas = canvas();
    let refusals = [
        (1, GL_FLOAT, 0, GL_INVALID_VALUE),
        (2, GL_BYTE, 0, GL_INVALID_ENUM),
        (2, GL_INT, -1, GL_INVALID_VALUE),
    ];
    for (size, kind, stride, error) in refusals {
        unsafe { glVertexPointer(size, kind, stride, ptr::null()) };
        assert_error(error);
        assert_eq!([floats(GL_VERTEX_ARRAY_SIZE), floats(GL_VERTEX_ARRAY_TYPE)], [[4.0], [GL_FLOAT as f32]]);
    }
}

#[test]
fn each_texture_unit_has_its_own_array_and_the_client_stack_restores_them() {
    let (_canvas, coordinates) = (canvas(), [0f32; 2]);
    let mut pointer = ptr::null_mut();
    unsafe {
        glClientActiveTexture(GL_TEXTURE3);
        glTexCoordPointer(2, GL_FLOAT, 12, coordinates.as_ptr().cast());
        glEnableClientState(GL_TEXTURE_COORD_ARRAY);
        glPushClientAttrib(GL_CLIENT_VERTEX_ARRAY_BIT);
        glInterleavedArrays(GL_V2F, 0, ptr::null());
        glClientActiveTexture(GL_TEXTURE0);
        assert_eq!(floats(GL_TEXTURE_COORD_ARRAY_STRIDE), [0.0]);
        glPopClientAttrib();
        glGetPointerv(GL_TEXTURE_COORD_ARRAY_POINTER, &raw mut pointer);
        assert_eq!([glIsEnabled(GL_TEXTURE_COORD_ARRAY), glIsEnabled(GL_VERTEX_ARRAY)], [1, 0]);
    }
    assert_eq!(pointer.cast_const(), coordinates.as_ptr().cast());
}

#[test]
fn vertex_array_objects_keep_their_own_arrays() {
    let _canvas = canvas();
    let mut names = [0; 2];
    unsafe {
        glGenVertexArrays(2, names.as_mut_ptr());
        for (name, stride) in [(0, 4), (names[0], 8), (names[1], 12)] {
            glBindVertexArray(name);
            glNormalPointer(GL_BYTE, stride, ptr::null());
        }
        glBindVertexArray(names[0]);
        assert_eq!(floats(GL_NORMAL_ARRAY_STRIDE), [8.0]);
        glDeleteVertexArrays(1, names.as_ptr());
        assert_eq!(floats(GL_NORMAL_ARRAY_STRIDE), [4.0]);
        glBindVertexArray(names[0]);
        assert_error(GL_INVALID_OPERATION);
        glBindVertexArray(names[1]);
        assert_eq!(floats(GL_NORMAL_ARRAY_STRIDE), [12.0]);
    }
}

#[test]
fn generic_attribute_zero_is_the_position() {
    let vertices = scattered(3);
    let expected = picture(|| primitive(GL_TRIANGLES, || vertices.iter().for_each(Vertex::give)));
    let generic = picture(|| unsafe {
        point_at(&vertices);
        glVertexPointer(2, GL_FLOAT, 0, ptr::null());
        let positions = vertices.as_ptr().cast::<u8>().add(4);
        glVertexAttribPointer(0, 2, GL_FLOAT, 0, size_of::<Vertex>() as i32, positions.cast());
        glEnableVertexAttribArray(0);
        glDrawArrays(GL_TRIANGLES, 0, 3);
    });
    assert!(generic == expected);
}

#[test]
fn tiny_draws_keep_their_order_and_values_among_immediate_ones() {
    let (_canvas, vertices) = (canvas(), scattered(9000));
    point_at(&vertices);
    let scene = |part: &dyn Fn(usize, usize, bool)| {
        feedback(GL_3D_COLOR, || {
            let mut random = Random(1);
            for first in (0..8900).step_by(3) {
                unsafe { glColor3f(0.5, random.below(2) as f32, 0.0) };
                part(first, if random.below(2000) == 0 { 40 } else { 4 }, random.below(4) > 0);
                if random.below(9) == 0 {
                    unsafe { glRecti(1, 1, 3, 3) };
                }
            }
        })
    };
    let from_arrays = scene(&|first, count, colored| unsafe {
        if colored {
            glEnableClientState(GL_COLOR_ARRAY)
        } else {
            glDisableClientState(GL_COLOR_ARRAY)
        }
        glDrawArrays(GL_TRIANGLE_STRIP, first as i32, count as i32);
    });
    let immediate = scene(&|first, count, colored| unsafe {
        glPushAttrib(GL_CURRENT_BIT);
        let give =
            |vertex: &Vertex| if colored { vertex.give() } else { glVertex2fv(vertex.position.as_ptr()) };
        primitive(GL_TRIANGLE_STRIP, || vertices[first..][..count].iter().for_each(give));
        glPopAttrib();
    });
    assert!(!immediate.is_empty() && from_arrays == immediate);
}
