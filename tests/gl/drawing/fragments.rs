//! Blending, logic ops, and which colour buffer is drawn and read.

use super::*;
use opengl32::platform::formats;

const FACTORS: [u32; 15] = [
    GL_ZERO,
    GL_ONE,
    GL_SRC_COLOR,
    GL_ONE_MINUS_SRC_COLOR,
    GL_DST_COLOR,
    GL_ONE_MINUS_DST_COLOR,
    GL_SRC_ALPHA,
    GL_ONE_MINUS_SRC_ALPHA,
    GL_DST_ALPHA,
    GL_ONE_MINUS_DST_ALPHA,
    GL_CONSTANT_COLOR,
    GL_ONE_MINUS_CONSTANT_COLOR,
    GL_CONSTANT_ALPHA,
    GL_ONE_MINUS_CONSTANT_ALPHA,
    GL_SRC_ALPHA_SATURATE,
];

fn factor(name: u32, channel: usize, [source, destination, constant]: [[f32; 4]; 3]) -> f32 {
    let plain = |name| match name {
        GL_ZERO => 0.0,
        GL_SRC_COLOR => source[channel],
        GL_DST_COLOR => destination[channel],
        GL_CONSTANT_COLOR => constant[channel],
        GL_SRC_ALPHA => source[3],
        GL_DST_ALPHA => destination[3],
        GL_CONSTANT_ALPHA => constant[3],
        _ if channel == 3 => 1.0,
        _ => source[3].min(1.0 - destination[3]),
    };
    // In the list, each factor is followed by one minus itself.
    let index = FACTORS.iter().position(|&other| other == name).unwrap();
    if index % 2 == 0 { plain(name) } else { 1.0 - plain(FACTORS[index - 1]) }
}

fn draw_over(destination: [u8; 4], source: [u8; 4]) -> [u8; 4] {
    let [red, green, blue, alpha] = unit(destination);
    unsafe {
        glClearColor(red, green, blue, alpha);
        glClear(GL_COLOR_BUFFER_BIT);
        glColor4ubv(source.as_ptr());
    }
    fill();
    middle(colors())
}

/// `factors` and `equations` are for the colour and then for alpha.
fn check_blend(rng: &mut Rng, has_alpha: bool, factors: [[u32; 2]; 2], equations: [u32; 2]) {
    let [source, mut destination, constant] = [(); 3].map(|()| any_color(rng));
    let [red, green, blue, alpha] = unit(constant);
    unsafe {
        glEnable(GL_BLEND);
        glBlendColor(red, green, blue, alpha);
        glBlendFuncSeparate(factors[0][0], factors[0][1], factors[1][0], factors[1][1]);
        glBlendEquationSeparate(equations[0], equations[1]);
    }
    let actual = draw_over(destination, source);
    if !has_alpha {
        destination[3] = 255;
    }
    let inputs = [source, destination, constant].map(unit);
    let exact = [0, 1, 2, 3].map(|c| {
        let [s, d] = [0, 1].map(|side| inputs[side][c] * factor(factors[c / 3][side], c, inputs));
        match equations[c / 3] {
            _ if c == 3 && !has_alpha => 1.0,
            GL_FUNC_ADD => s + d,
            GL_FUNC_SUBTRACT => s - d,
            GL_FUNC_REVERSE_SUBTRACT => d - s,
            GL_MIN => inputs[0][c].min(inputs[1][c]),
            _ => inputs[0][c].max(inputs[1][c]),
        }
    });
    assert!(is_near(actual, exact, 1.01), "{factors:x?} {equations:x?}: {actual:?} for {exact:?}");
}

#[test]
fn every_pair_of_blend_factors_follows_the_formula_with_and_without_stored_alpha() {
    let rng = &mut Rng::with_seed(1);
    for (bits, has_alpha) in [(formats::RGBA8, true), (formats::RGB8, false)] {
        let _gl =
            Headless::with_format(SIZE as u32, SIZE as u32, formats::nearest(bits, 0, 0, 0, false), None)
                .unwrap();
        for source in FACTORS {
            for &destination in &FACTORS[..14] {
                check_blend(rng, has_alpha, [[source, destination]; 2], [GL_FUNC_ADD; 2]);
            }
        }
    }
}

#[test]
fn colour_and_alpha_blend_by_their_own_factors_and_equations() {
    let (_gl, rng) = (canvas(), &mut Rng::with_seed(2));
    let equations = [GL_FUNC_ADD, GL_FUNC_SUBTRACT, GL_FUNC_REVERSE_SUBTRACT, GL_MIN, GL_MAX];
    for round in 0..500 {
        let factors = [(); 2].map(|()| [FACTORS[rng.usize(..15)], FACTORS[rng.usize(..14)]]);
        check_blend(rng, true, factors, [equations[round % 5], equations[round / 5 % 5]]);
    }
}

#[test]
fn every_logic_op_follows_its_truth_table_under_the_mask_and_replaces_blending() {
    let (_gl, rng) = (canvas(), &mut Rng::with_seed(3));
    unsafe {
        glEnable(GL_COLOR_LOGIC_OP);
        glEnable(GL_BLEND);
        glBlendFunc(GL_ZERO, GL_ZERO);
    }
    for operation in GL_CLEAR..=GL_SET {
        let (source, destination) = (any_color(rng), any_color(rng));
        unsafe { glLogicOp(operation) };
        // The low four bits of the name are the truth table.
        let expected = [0, 1, 2, 3].map(|c| {
            let (s, d) = (source[c], destination[c]);
            let terms = [s & d, s & !d, !s & d, !s & !d];
            (0..4).filter(|bit| operation >> bit & 1 == 1).fold(0, |sum, bit| sum | terms[bit])
        });
        assert_eq!(draw_over(destination, source), expected, "{operation:x}");

        unsafe {
            glColorMask(0, 1, 0, 1);
            glLogicOp(GL_INVERT);
            fill();
            glColorMask(1, 1, 1, 1);
        }
        assert_eq!(middle(colors()), [expected[0], !expected[1], expected[2], !expected[3]]);
    }
}

#[test]
fn front_and_back_are_drawn_and_read_apart() {
    let format = formats::nearest(formats::RGBA8, 24, 8, 0, true);
    let _gl = Headless::with_format(SIZE as u32, SIZE as u32, format, None).unwrap();
    let reds = || {
        [GL_FRONT, GL_BACK].map(|buffer| {
            unsafe { glReadBuffer(buffer) };
            middle(colors())[0]
        })
    };
    let add = |buffer, red| unsafe {
        glDrawBuffer(buffer);
        glColor3ub(red, 0, 0);
        fill();
        reds()
    };
    unsafe {
        glDrawBuffer(GL_FRONT_AND_BACK);
        clear();
        glEnable(GL_BLEND);
        glBlendFunc(GL_ONE, GL_ONE);
        assert_eq!(add(GL_FRONT, 1), [1, 0]);
        assert_eq!(add(GL_BACK, 2), [1, 2]);
        assert_eq!(add(GL_NONE, 4), [1, 2]);

        // Each buffer blends with its own contents, but the fragment is tested once.
        glEnable(GL_DEPTH_TEST);
        glEnable(GL_STENCIL_TEST);
        glStencilOp(GL_INCR, GL_INCR, GL_INCR);
        assert_eq!(add(GL_FRONT_AND_BACK, 8), [9, 10]);
        assert_eq!(middle(stencils()), 1);

        glDisable(GL_DEPTH_TEST);
        glDrawBuffer(GL_FRONT);
        glWindowPos2i(0, 0);
        glCopyPixels(0, 0, SIZE, SIZE, GL_COLOR);
        assert_eq!(reds(), [19, 10]);
    }
}
