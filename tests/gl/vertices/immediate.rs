//! `glBegin`, `glEnd` and the current attributes.

use super::*;

#[test]
fn a_primitive_larger_than_the_buffer_equals_one_array_draw() {
    let vertices = scattered(17_003);
    let _canvas = canvas();
    point_at(&vertices);
    for mode in GL_POINTS..GL_POLYGON {
        // Outlines show which edges are hidden, and culling shows the winding.
        for polygon_mode in [GL_FILL, GL_LINE] {
            unsafe {
                glEnable(GL_CULL_FACE);
                glShadeModel(GL_FLAT);
                glPolygonMode(GL_FRONT_AND_BACK, polygon_mode);
            }
            let direct = feedback(GL_3D_COLOR, || primitive(mode, || vertices.iter().for_each(Vertex::give)));
            let whole = feedback(GL_3D_COLOR, || unsafe { glDrawArrays(mode, 0, vertices.len() as i32) });
            assert!(!whole.is_empty() && direct == whole, "mode {mode}, polygon mode {polygon_mode:#x}");
        }
    }
}

#[test]
fn a_polygon_larger_than_the_buffer_has_only_its_own_edges() {
    let _canvas = canvas();
    unsafe { glPolygonMode(GL_FRONT_AND_BACK, GL_LINE) };
    for corners in [16_342, 16_343, 16_344, 40_000] {
        let outline = feedback(GL_2D, || {
            primitive(GL_POLYGON, || {
                for angle in (0..corners).map(|corner| corner as f64 * std::f64::consts::TAU / corners as f64)
                {
                    unsafe { glVertex2d(32.0 + 30.0 * angle.cos(), 32.0 + 30.0 * angle.sin()) };
                }
            });
        });
        assert_eq!(outline.len(), 5 * corners);
        assert!(outline.chunks(5).all(|line| (line[1] - line[3]).hypot(line[2] - line[4]) < 0.1));
    }
}

#[test]
fn an_attribute_that_starts_to_vary_leaves_earlier_vertices_alone() {
    let _canvas = canvas();
    for before in [1, 100, 9000, 16_342] {
        let points = feedback(GL_3D_COLOR_TEXTURE, || unsafe {
            glColor3f(1.0, 0.0, 0.0);
            glTexCoord4f(1.0, 2.0, 3.0, 4.0);
            primitive(GL_POINTS, || {
                (0..before).for_each(|_| glVertex2i(8, 8));
                glTexCoord2f(5.0, 6.0);
                glColor3f(0.0, 1.0, 0.0);
                glVertex2i(8, 8);
            });
        });
        let (early, last) = points.split_at(12 * before);
        assert!(early.chunks(12).all(|point| point[4..] == [1.0, 0.0, 0.0, 1.0, 1.0, 2.0, 3.0, 4.0]));
        assert_eq!(last[4..], [0.0, 1.0, 0.0, 1.0, 5.0, 6.0, 0.0, 1.0]);
    }
}

#[test]
fn spare_vertices_do_not_join_the_next_primitive() {
    let _canvas = canvas();
    let lines = feedback(GL_2D, || unsafe {
        primitive(GL_LINES, || (1..4).for_each(|x| glVertex2i(x, 1)));
        glVertex2i(9, 9);
        primitive(GL_LINES, || (5..7).for_each(|x| glVertex2i(x, 1)));
    });
    let reset = GL_LINE_RESET_TOKEN as f32;
    assert_eq!(lines, [reset, 1.0, 1.0, 2.0, 1.0, reset, 5.0, 1.0, 6.0, 1.0]);
}

#[test]
fn a_material_keeps_the_colour_that_it_tracked() {
    let _canvas = canvas();
    let diffuse = |face| {
        let mut value = [0.0; 4];
        unsafe { glGetMaterialfv(face, GL_DIFFUSE, value.as_mut_ptr()) };
        value
    };
    unsafe {
        glColorMaterial(GL_FRONT, GL_DIFFUSE);
        glEnable(GL_COLOR_MATERIAL);
        glColor3f(1.0, 0.0, 0.0);
        assert_eq!([diffuse(GL_FRONT), diffuse(GL_BACK)], [[1.0, 0.0, 0.0, 1.0], [0.8, 0.8, 0.8, 1.0]]);
        glColorMaterial(GL_BACK, GL_DIFFUSE);
        glColor3f(0.0, 1.0, 0.0);
        glPushAttrib(GL_LIGHTING_BIT);
        glDisable(GL_COLOR_MATERIAL);
        glColor3f(0.0, 0.0, 1.0);
        assert_eq!([diffuse(GL_FRONT), diffuse(GL_BACK)], [[1.0, 0.0, 0.0, 1.0], [0.0, 1.0, 0.0, 1.0]]);
        glMaterialfv(GL_FRONT, GL_DIFFUSE, [0.5; 4].as_ptr());
        glPopAttrib();
        assert_eq!([diffuse(GL_FRONT), diffuse(GL_BACK)], [[1.0, 0.0, 0.0, 1.0], [0.0, 0.0, 1.0, 1.0]]);
    }
}

#[test]
fn a_material_can_change_between_vertices() {
    let _canvas = canvas();
    let points = feedback(GL_3D_COLOR, || unsafe {
        glEnable(GL_LIGHTING);
        glLightModelfv(GL_LIGHT_MODEL_AMBIENT, [0.0; 4].as_ptr());
        primitive(GL_POINTS, || {
            for red in [0.25, 0.5] {
                glMaterialfv(GL_FRONT, GL_EMISSION, [red, 0.0, 0.0, 1.0].as_ptr());
                glVertex2i(8, 8);
            }
        });
    });
    assert_eq!([points[4], points[12]], [0.25, 0.5]);
}

#[test]
fn faces_with_a_material_each_equal_faces_that_are_drawn_one_by_one() {
    let draw = |between: &dyn Fn()| {
        picture(|| unsafe {
            let mut random = Random(3);
            [GL_LIGHTING, GL_LIGHT0, GL_BLEND].into_iter().for_each(|switch| glEnable(switch));
            glBlendFunc(GL_ONE_MINUS_DST_COLOR, GL_SRC_ALPHA);
            // The long faces at the end fill the buffer while the materials stay the same.
            for corners in [3; 1500].into_iter().chain([9000, 9000, 3]) {
                let name = [GL_AMBIENT_AND_DIFFUSE, GL_SPECULAR, GL_EMISSION, GL_SHININESS];
                let value = [(); 4].map(|()| random.below(3) as f32 / 2.0);
                glMaterialfv(GL_FRONT_AND_BACK, name[random.below(4) as usize], value.as_ptr());
                primitive(GL_TRIANGLE_STRIP, || {
                    for _ in 0..corners {
                        glNormal3f(random.below(2) as f32 / 2.0, 0.0, 0.8);
                        glVertex2f(
                            random.below(if corners > 3 { SIDE / 2 } else { SIDE }) as f32,
                            random.below(SIDE) as f32,
                        );
                    }
                });
                between();
            }
        })
    };
    assert!(draw(&|| ()) == draw(&|| unsafe { glFlush() }));
}

#[test]
fn popping_current_values_spares_the_vertices_already_given() {
    let pixels = picture(|| unsafe {
        glPushAttrib(GL_CURRENT_BIT);
        glColor3f(1.0, 0.0, 0.0);
        glRecti(0, 0, 1, 1);
        glPopAttrib();
        glRecti(1, 0, 2, 1);
    });
    assert_eq!(pixels[..2], [[255, 0, 0, 255], [255; 4]]);
}
