//! The texture environments against the formulas of section 3.8.13 of OpenGL 1.5.

use super::*;

fn set(name: u32, value: u32) {
    unsafe { glTexEnvi(GL_TEXTURE_ENV, name, value as i32) }
}

/// Gives the active unit a plain texture and a constant colour, and returns both.
fn prepare_unit(rng: &mut Rng, name: u32, format: u32) -> [[f32; 4]; 2] {
    let (texel, constant) = (any_color(rng), unit(any_color(rng)));
    unsafe {
        glBindTexture(GL_TEXTURE_2D, name);
        glEnable(GL_TEXTURE_2D);
        glTexEnvfv(GL_TEXTURE_ENV, GL_TEXTURE_ENV_COLOR, constant.as_ptr());
    }
    load_level(0, format, 1, texel);
    [unit(texel), constant]
}

fn shade(primary: [u8; 4]) -> [u8; 4] {
    unsafe { glColor4ubv(primary.as_ptr()) };
    fill();
    middle(colors())
}

#[test]
fn each_classic_environment_follows_its_table_for_each_format() {
    let (_gl, rng) = (canvas(), &mut Rng::with_seed(1));
    for mode in [GL_REPLACE, GL_MODULATE, GL_DECAL, GL_BLEND, GL_ADD] {
        for format in [GL_ALPHA, GL_LUMINANCE, GL_LUMINANCE_ALPHA, GL_INTENSITY, GL_RGB, GL_RGBA] {
            let colored = matches!(format, GL_RGB | GL_RGBA);
            if mode == GL_DECAL && !colored {
                continue;
            }
            let ([texel, constant], primary) = (prepare_unit(rng, 1, format), any_color(rng));
            set(GL_TEXTURE_ENV_MODE, mode);
            let exact = [0, 1, 2, 3].map(|c| {
                let (fragment, intensity) = (unit(primary)[c], format == GL_INTENSITY);
                let present =
                    if c < 3 { format != GL_ALPHA } else { !matches!(format, GL_LUMINANCE | GL_RGB) };
                let texture = texel[if colored || (c == 3 && !intensity) { c } else { 0 }];
                match mode {
                    _ if !present => fragment,
                    GL_REPLACE => texture,
                    GL_DECAL if c == 3 => fragment,
                    GL_DECAL if format == GL_RGB => texture,
                    GL_DECAL => fragment + (texture - fragment) * texel[3],
                    GL_BLEND if c < 3 || intensity => fragment + (constant[c] - fragment) * texture,
                    GL_ADD if c < 3 || intensity => fragment + texture,
                    _ => fragment * texture,
                }
            });
            let actual = shade(primary);
            assert!(is_near(actual, exact, 1.5), "{mode:x} {format:x}: {actual:?} for {exact:?}");
        }
    }
}

/// Sets a random function of random arguments for the colour or alpha. Returns it, its result and its scale.
fn combine(rng: &mut Rng, alpha: bool, sources: &[(u32, [f32; 4])]) -> (u32, [f32; 4], f32) {
    let functions = [
        GL_REPLACE,
        GL_MODULATE,
        GL_ADD,
        GL_ADD_SIGNED,
        GL_INTERPOLATE,
        GL_SUBTRACT,
        GL_DOT3_RGB,
        GL_DOT3_RGBA,
    ];
    let [function_name, source_name, operand_name, scale_name] = if alpha {
        [GL_COMBINE_ALPHA, GL_SOURCE0_ALPHA, GL_OPERAND0_ALPHA, GL_ALPHA_SCALE]
    } else {
        [GL_COMBINE_RGB, GL_SOURCE0_RGB, GL_OPERAND0_RGB, GL_RGB_SCALE]
    };
    let (function, scale) = (functions[rng.usize(..if alpha { 6 } else { 8 })], [1, 1, 2, 4][rng.usize(..4)]);
    set(function_name, function);
    set(scale_name, scale);
    let [a, b, weight] = [0, 1, 2].map(|index| {
        let (source, color) = sources[rng.usize(..sources.len())];
        let operand = rng.u32(if alpha { GL_SRC_ALPHA } else { GL_SRC_COLOR }..=GL_ONE_MINUS_SRC_ALPHA);
        set(source_name + index, source);
        set(operand_name + index, operand);
        let taken = if operand >= GL_SRC_ALPHA { [color[3]; 4] } else { color };
        taken.map(|value| if matches!(operand, GL_SRC_COLOR | GL_SRC_ALPHA) { value } else { 1.0 - value })
    });
    let result = [0, 1, 2, 3].map(|c| match function {
        GL_REPLACE => a[c],
        GL_MODULATE => a[c] * b[c],
        GL_ADD => a[c] + b[c],
        GL_ADD_SIGNED => a[c] + b[c] - 0.5,
        GL_INTERPOLATE => b[c] + (a[c] - b[c]) * weight[c],
        GL_SUBTRACT => a[c] - b[c],
        _ => 4.0 * (0..3).map(|i| (a[i] - 0.5) * (b[i] - 0.5)).sum::<f32>(),
    });
    (function, result.map(|value| value * scale as f32), scale as f32)
}

#[test]
fn the_combiner_applies_each_function_to_each_source_operand_and_scale() {
    let _gl = canvas();
    for seed in 0..1000 {
        let rng = &mut Rng::with_seed(seed);
        unsafe { glActiveTexture(GL_TEXTURE0) };
        let [first_texel, previous] = prepare_unit(rng, 1, GL_RGBA);
        set(GL_TEXTURE_ENV_MODE, GL_COMBINE);
        for (function, source) in [(GL_COMBINE_RGB, GL_SOURCE0_RGB), (GL_COMBINE_ALPHA, GL_SOURCE0_ALPHA)] {
            set(function, GL_REPLACE);
            set(source, GL_CONSTANT);
        }
        unsafe { glActiveTexture(GL_TEXTURE3) };
        let ([texel, constant], primary) = (prepare_unit(rng, 2, GL_RGBA), any_color(rng));
        set(GL_TEXTURE_ENV_MODE, GL_COMBINE);
        let sources = [
            (GL_TEXTURE, texel),
            (GL_TEXTURE0, first_texel),
            (GL_CONSTANT, constant),
            (GL_PREVIOUS, previous),
            (GL_PRIMARY_COLOR, unit(primary)),
        ];
        let (function, mut exact, color_scale) = combine(rng, false, &sources);
        let (_, alpha, alpha_scale) = combine(rng, true, &sources);
        if function != GL_DOT3_RGBA {
            exact[3] = alpha[3];
        }
        let actual = shade(primary);
        assert!(
            is_near(actual, exact, 1.5 * color_scale.max(alpha_scale)),
            "seed {seed}: {actual:?} for {exact:?}"
        );
    }
}
