//! What is packed unpacks to itself, and a pop undoes what followed its push.

use super::*;

/// A format, a type that keeps eight bits a channel, the bytes of a pixel, and the bytes of the unit that is aligned.
const LAYOUTS: [(u32, u32, usize, usize); 11] = [
    (GL_RGBA, GL_UNSIGNED_BYTE, 4, 1),
    (GL_RGB, GL_UNSIGNED_BYTE, 3, 1),
    (GL_BGR, GL_UNSIGNED_SHORT, 6, 2),
    (GL_BGRA, GL_UNSIGNED_BYTE, 4, 1),
    (GL_ABGR_EXT, GL_SHORT, 8, 2),
    (GL_RGB, GL_FLOAT, 12, 4),
    (GL_RGBA, GL_INT, 16, 4),
    (GL_BGR, GL_UNSIGNED_INT, 12, 4),
    (GL_RGBA, GL_UNSIGNED_INT_8_8_8_8, 4, 4),
    (GL_BGRA, GL_UNSIGNED_INT_8_8_8_8_REV, 4, 4),
    (GL_RGBA, GL_UNSIGNED_INT_2_10_10_10_REV, 4, 4),
];

#[test]
fn what_is_packed_stays_in_its_rows_and_unpacks_to_itself() {
    let _gl = canvas();
    for seed in 0..300 {
        let rng = &mut Rng::with_seed(seed);
        let (format, kind, pixel_bytes, unit_bytes) = LAYOUTS[seed as usize % LAYOUTS.len()];
        let [width, height, skip_pixels, skip_rows] =
            [rng.usize(1..70), rng.usize(1..9), rng.usize(..4), rng.usize(..4)];
        let (row_length, alignment) = (skip_pixels + width + rng.usize(..3), 1 << rng.usize(..4));
        let stride = (row_length * pixel_bytes).next_multiple_of(unit_bytes.max(alignment));
        let original: Vec<[u8; 4]> = (0..AREA).map(|_| any_color(rng)).collect();
        // GL asks for memory that is aligned for its type.
        let mut words = vec![0xA5A5_A5A5_u32; (skip_rows + height + 1) * stride / 4 + 1];
        let store = [rng.usize(..2), row_length, skip_rows, skip_pixels, alignment];
        unsafe {
            glWindowPos2i(0, 0);
            glDrawPixels(SIZE, SIZE, GL_RGBA, GL_UNSIGNED_BYTE, original.as_ptr().cast());
            glPushClientAttrib(GL_CLIENT_PIXEL_STORE_BIT);
            let names = [
                GL_PACK_SWAP_BYTES,
                GL_PACK_ROW_LENGTH,
                GL_PACK_SKIP_ROWS,
                GL_PACK_SKIP_PIXELS,
                GL_PACK_ALIGNMENT,
            ];
            for (name, value) in names.into_iter().zip(store) {
                glPixelStorei(name, value as i32);
                glPixelStorei(name - (GL_PACK_ALIGNMENT - GL_UNPACK_ALIGNMENT), value as i32);
            }
            glReadPixels(0, 0, width as i32, height as i32, format, kind, words.as_mut_ptr().cast());
            clear();
            glDrawPixels(width as i32, height as i32, format, kind, words.as_ptr().cast());
            glPopClientAttrib();
        }
        for (at, byte) in words.iter().flat_map(|word| word.to_ne_bytes()).enumerate() {
            let inside = (skip_rows..skip_rows + height).contains(&(at / stride))
                && (skip_pixels..skip_pixels + width).contains(&(at % stride / pixel_bytes));
            assert!(inside || byte == 0xA5, "seed {seed}: byte {at} was written");
        }
        let channels =
            if matches!(format, GL_RGB | GL_BGR) || kind == GL_UNSIGNED_INT_2_10_10_10_REV { 3 } else { 4 };
        for (at, color) in colors().into_iter().enumerate() {
            let inside = at % (SIZE as usize) < width && at / (SIZE as usize) < height;
            let expected = if inside { original[at] } else { [0; 4] };
            assert_eq!(color[..channels], expected[..channels], "seed {seed}, pixel {at}");
        }
    }
}

type Change = unsafe fn(&mut Rng);

/// Each attribute group, and a change to some of its state that leaves the other groups alone.
const GROUPS: [(u32, Change); 19] = unsafe {
    [
        (GL_ACCUM_BUFFER_BIT, |rng| glClearAccum(rng.f32(), 0.0, 0.0, rng.f32())),
        (GL_COLOR_BUFFER_BIT, |rng| glBlendFunc(rng.u32(GL_SRC_COLOR..=GL_DST_COLOR), rng.u32(..2))),
        (GL_COLOR_BUFFER_BIT, |rng| glAlphaFunc(rng.u32(GL_NEVER..=GL_ALWAYS), rng.f32())),
        (GL_CURRENT_BIT, |rng| glColor4ubv(any_color(rng).as_ptr())),
        (GL_CURRENT_BIT, |rng| glWindowPos2f(rng.f32(), rng.f32())),
        (GL_DEPTH_BUFFER_BIT, |rng| glDepthFunc(rng.u32(GL_NEVER..=GL_ALWAYS))),
        (GL_ENABLE_BIT, |rng| {
            let switches = [
                GL_BLEND,
                GL_FOG,
                GL_LIGHTING,
                GL_LIGHT0,
                GL_TEXTURE_2D,
                GL_SCISSOR_TEST,
                GL_ALPHA_TEST,
                GL_CULL_FACE,
            ];
            (if rng.bool() { glEnable } else { glDisable })(switches[rng.usize(..switches.len())]);
        }),
        (GL_EVAL_BIT, |rng| glMapGrid1f(rng.i32(1..9), 0.0, 1.0 + rng.f32())),
        (GL_FOG_BIT, |rng| glFogf(GL_FOG_DENSITY, 3.0 * rng.f32())),
        (GL_LIGHTING_BIT, |rng| glMaterialfv(GL_FRONT, GL_EMISSION, unit(any_color(rng)).as_ptr())),
        (GL_LINE_BIT, |rng| glLineWidth(between(rng, 1.0, 5.0))),
        (GL_LIST_BIT, |rng| glListBase(rng.u32(..1000))),
        (GL_PIXEL_MODE_BIT, |rng| glPixelZoom(rng.f32(), 1.0)),
        (GL_POINT_BIT, |rng| glPointSize(between(rng, 1.0, 5.0))),
        (GL_POLYGON_BIT, |rng| glFrontFace(rng.u32(GL_CW..=GL_CCW))),
        (GL_SCISSOR_BIT, |rng| glScissor(rng.i32(0..30), 0, 50, rng.i32(30..90))),
        (GL_STENCIL_BUFFER_BIT, |rng| glStencilFunc(GL_EQUAL, rng.i32(0..255), rng.u32(..255))),
        (GL_TEXTURE_BIT, |rng| {
            glTexEnvi(
                GL_TEXTURE_ENV,
                GL_TEXTURE_ENV_MODE,
                [GL_ADD, GL_DECAL, GL_REPLACE][rng.usize(..3)] as i32,
            )
        }),
        (GL_VIEWPORT_BIT, |rng| glViewport(rng.i32(-9..9), 0, rng.i32(50..90), 70)),
    ]
};

/// The answer to every query that there is.
fn all_answers() -> Vec<(u32, [f64; 16])> {
    let answer = |name| unsafe {
        let mut values = [0.0; 16];
        glGetDoublev(name, values.as_mut_ptr());
        (glGetError() == GL_NO_ERROR).then_some((name, values))
    };
    (0xB00..0xE00).chain(0x8000..0x8E00).filter_map(answer).collect()
}

fn picture() -> Vec<[u8; 4]> {
    let rng = &mut Rng::with_seed(0);
    unsafe {
        glPushAttrib(GL_SCISSOR_BIT);
        glDisable(GL_SCISSOR_TEST);
        clear();
        glPopAttrib();
    }
    for mode in [GL_TRIANGLES, GL_LINES, GL_POINTS] {
        draw(mode, (0..12).map(|_| any_vertex(rng)));
    }
    colors()
}

#[test]
fn a_pop_undoes_the_changes_to_the_groups_that_were_pushed() {
    let _gl = canvas();
    load_level(0, GL_RGBA, 1, [200, 100, 50, 128]);
    for seed in 0..100 {
        let rng = &mut Rng::with_seed(seed);
        let change = |rng: &mut Rng, mask: u32| {
            for _ in 0..30 {
                let (group, change) = GROUPS[rng.usize(..GROUPS.len())];
                if group & mask != 0 {
                    unsafe { change(rng) };
                }
            }
        };
        change(rng, GL_ALL_ATTRIB_BITS);
        let (drawn, answers) = (picture(), all_answers());
        let mask = rng.u32(..);
        unsafe { glPushAttrib(mask) };
        change(rng, mask);
        // Drawing hands the changed state to the pipeline, which the pop must also correct.
        picture();
        unsafe { glPopAttrib() };
        let changed = all_answers().into_iter().zip(answers).find(|(now, then)| now != then);
        assert_eq!(changed, None, "seed {seed}");
        assert!(picture() == drawn, "seed {seed}");
    }
}
