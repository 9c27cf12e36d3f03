//! How shaders fit into the pipeline.

use super::*;

fn read<T: Default>(format: u32, kind: u32, x: i32) -> T {
    let mut value = T::default();
    unsafe { glReadPixels(x, 5, 1, 1, format, kind, (&raw mut value).cast()) };
    value
}

fn slanted_triangle() {
    unsafe {
        glBegin(GL_TRIANGLES);
        for [x, y, z] in [[-3.1, -2.3, -2.7], [4.3, -1.9, -6.1], [0.3, 3.7, -3.3]] {
            glVertex3f(x, y, z);
        }
        glEnd();
    }
}

#[test]
fn ftransform_gives_the_depths_of_the_fixed_pipeline() {
    let canvas = canvas();
    unsafe {
        glMatrixMode(GL_PROJECTION);
        glFrustum(-1.1, 0.9, -0.7, 1.3, 1.7, 31.0);
        glMatrixMode(GL_MODELVIEW);
        glRotatef(17.0, 0.3, 0.5, 0.7);
        glEnable(GL_DEPTH_TEST);
        glClear(GL_DEPTH_BUFFER_BIT);
        slanted_triangle();
        glDepthFunc(GL_EQUAL);
    }
    use_shaders(c"void main() { gl_Position = ftransform(); gl_FrontColor = vec4(0, 1, 0, 1); }", c"");
    slanted_triangle();
    let pixels = canvas.pixels().unwrap();
    assert!(pixels.contains(&GREEN) && !pixels.contains(&[255; 4]));
}

#[test]
fn a_discarded_fragment_leaves_stencil_and_depth_alone_even_with_no_colour_writes() {
    let _canvas = canvas();
    use_shaders(c"", c"void main() { if (gl_FragCoord.x < 16.0) discard; }");
    unsafe {
        glClear(GL_DEPTH_BUFFER_BIT | GL_STENCIL_BUFFER_BIT);
        glColorMask(0, 0, 0, 0);
        glEnable(GL_DEPTH_TEST);
        glEnable(GL_STENCIL_TEST);
        glStencilOp(GL_INCR, GL_INCR, GL_INCR);
    }
    fill();
    assert_eq!([15, 16].map(|x| read::<u8>(GL_STENCIL_INDEX, GL_UNSIGNED_BYTE, x)), [0, 1]);
    assert_eq!([15, 16].map(|x| read::<f32>(GL_DEPTH_COMPONENT, GL_FLOAT, x) == 1.0), [true, false]);
}

#[test]
fn a_written_depth_is_the_one_that_is_tested() {
    let canvas = canvas();
    use_shaders(
        c"",
        c"void main() { gl_FragDepth = gl_FragCoord.x / 32.0; gl_FragColor = vec4(0, 1, 0, 1); }",
    );
    unsafe {
        glClearDepth(0.25);
        glClear(GL_DEPTH_BUFFER_BIT);
        glEnable(GL_DEPTH_TEST);
    }
    fill();
    assert_eq!([7, 8].map(|x| pixel(&canvas, x, 5)), [GREEN, [0; 4]]);
}

#[test]
fn derivatives_hold_next_to_discarded_fragments() {
    let canvas = canvas();
    use_shaders(
        c"varying vec2 at; void main() { gl_Position = gl_Vertex; at = gl_Vertex.xy; }",
        c"varying vec2 at; void main() {
            if (mod(gl_FragCoord.x, 2.0) < 1.0) discard;
            gl_FragColor = vec4(dFdx(at), dFdy(at)) * 16.0; }",
    );
    fill();
    assert_eq!([4, 5].map(|x| pixel(&canvas, x, 5)), [[0; 4], [255, 0, 0, 255]]);
}

#[test]
fn back_colours_need_the_two_sided_switch() {
    let canvas = canvas();
    use_shaders(
        c"void main() { gl_Position = gl_Vertex; gl_FrontColor = vec4(1); gl_BackColor = vec4(0, 2, -1, 1); }",
        c"void main() { gl_FragColor = gl_FrontFacing ? vec4(0) : gl_Color; }",
    );
    unsafe {
        glFrontFace(GL_CW);
        fill();
        assert_eq!(pixel(&canvas, 5, 5), [255; 4]);
        glEnable(GL_VERTEX_PROGRAM_TWO_SIDE);
        fill();
        assert_eq!(pixel(&canvas, 5, 5), GREEN);
    }
}

#[test]
fn a_material_change_between_primitives_reaches_the_shader() {
    let canvas = canvas();
    use_shaders(PASS_THROUGH, c"void main() { gl_FragColor = gl_FrontMaterial.diffuse; }");
    unsafe {
        glEnable(GL_COLOR_MATERIAL);
        glColor3f(1.0, 0.0, 0.0);
        fill();
        glColor3f(0.0, 1.0, 0.0);
        glRectf(0.0, -1.0, 1.0, 1.0);
    }
    assert_eq!([5, 25].map(|x| pixel(&canvas, x, 5)), [[255, 0, 0, 255], GREEN]);
}

#[test]
fn a_vertex_shader_draws_from_any_generic_array() {
    let canvas = canvas();
    let program =
        use_shaders(c"attribute vec4 at, tint; void main() { gl_Position = at; gl_FrontColor = tint; }", c"");
    let corners: [f32; 6] = [-1.0, -1.0, 3.0, -1.0, -1.0, 3.0];
    unsafe {
        glBindAttribLocation(program, 7, c"at".as_ptr());
        glLinkProgram(program);
        assert_eq!(glGetAttribLocation(program, c"tint".as_ptr()), 0);
        glVertexAttrib3f(0, 0.0, 1.0, 0.0);
        glVertexAttribPointer(7, 2, GL_FLOAT, 0, 0, corners.as_ptr().cast());
        glEnableVertexAttribArray(7);
        glDrawArrays(GL_TRIANGLES, 0, 3);
    }
    assert_eq!(pixel(&canvas, 30, 30), GREEN);
}

#[test]
fn a_list_is_not_culled_by_where_its_vertices_would_be_without_the_shader() {
    let canvas = canvas();
    use_shaders(
        c"void main() { gl_Position = gl_Vertex - vec4(100, 0, 0, 0); gl_FrontColor = vec4(0, 1, 0, 1); }",
        c"",
    );
    unsafe {
        glNewList(1, GL_COMPILE);
        (0..100).for_each(|_| glRectf(99.0, -1.0, 101.0, 1.0));
        glEndList();
        glCallList(1);
    }
    assert_eq!(pixel(&canvas, 5, 5), GREEN);
}

#[test]
fn a_sprite_takes_its_size_and_coordinates_from_the_shaders() {
    let canvas = canvas();
    use_shaders(
        c"void main() { gl_Position = gl_Vertex; gl_PointSize = 16.0; }",
        c"void main() { gl_FragColor = vec4(step(0.5, gl_PointCoord), 0, 1); }",
    );
    unsafe {
        glEnable(GL_POINT_SPRITE);
        glEnable(GL_VERTEX_PROGRAM_POINT_SIZE);
        glBegin(GL_POINTS);
        glVertex2f(0.0, 0.0);
        glEnd();
    }
    let pixels = [(7, 8), (8, 8), (23, 23)].map(|(x, y)| pixel(&canvas, x, y));
    assert_eq!(pixels, [[0; 4], GREEN, [255, 0, 0, 255]]);
}

#[test]
fn drawn_pixels_go_through_the_fragment_shader() {
    let canvas = canvas();
    use_shaders(c"", c"void main() { gl_FragColor = gl_Color.gbra; }");
    unsafe { glDrawPixels(1, 1, GL_RGBA, GL_UNSIGNED_BYTE, [10_u8, 20, 30, 40].as_ptr().cast()) };
    assert_eq!(pixel(&canvas, 0, 0), [20, 30, 10, 40]);
}

#[test]
fn each_draw_buffer_gets_its_own_fragment_data() {
    let canvas = canvas();
    use_shaders(c"", c"void main() { gl_FragData[0] = vec4(1); gl_FragData[1] = vec4(0, 1, 0, 1); }");
    let buffers = [GL_COLOR_ATTACHMENT0, GL_COLOR_ATTACHMENT1];
    unsafe {
        let mut framebuffer = 0;
        glGenFramebuffers(1, &mut framebuffer);
        glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
        for (unit, buffer) in (0..).zip(buffers) {
            set_texel(unit, [0; 4]);
            glFramebufferTexture2D(GL_FRAMEBUFFER, buffer, GL_TEXTURE_2D, 1 + unit, 0);
        }
        glDrawBuffers(2, buffers.as_ptr());
        fill();
        for (buffer, color) in buffers.into_iter().zip([[255; 4], GREEN]) {
            glReadBuffer(buffer);
            assert_eq!(pixel(&canvas, 0, 0), color);
        }
    }
}

/// Small triangles leave quads empty, which a long shader packs away unless a pixel is watched.
#[test]
fn packed_quads_keep_their_colours_depths_derivatives_and_discards() {
    let frame = |watched: i32| {
        let canvas = canvas();
        use_shaders(
            c"varying vec3 v; void main() { v = gl_Vertex.xyz; gl_Position = gl_Vertex; }",
            c"varying vec3 v;
              void main() {
                  vec3 n = normalize(v + 0.3);
                  for (int i = 0; i < 6; i++) n = normalize(n.yzx + sin(5.0 * v));
                  if (n.x < -0.5) discard;
                  gl_FragColor = vec4(abs(n.xy), 4.0 * abs(dFdx(n.z)), 1.0);
                  gl_FragDepth = 0.5 + 0.4 * n.y;
              }",
        );
        let (mut random, mut depths) = (fastrand::Rng::with_seed(3), vec![0_u32; (SIDE * SIDE) as usize]);
        unsafe {
            opengl32WatchPixel(watched, watched);
            glEnable(GL_DEPTH_TEST);
            glClear(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT);
            glBegin(GL_TRIANGLES);
            for _ in 0..400 {
                let centre = [(); 3].map(|()| 1.8 * random.f32() - 0.9);
                (0..3).for_each(|_| glVertex3fv(centre.map(|at| at + 0.3 * random.f32() - 0.15).as_ptr()));
            }
            glEnd();
            glReadPixels(
                0,
                0,
                SIDE as i32,
                SIDE as i32,
                GL_DEPTH_COMPONENT,
                GL_UNSIGNED_INT,
                depths.as_mut_ptr().cast(),
            );
        }
        (canvas.pixels().unwrap(), depths)
    };
    let (packed, general) = (frame(-1), frame(0));
    assert!(general.0.iter().filter(|pixel| pixel[3] == 255).count() > 200);
    assert!(packed == general);
}
