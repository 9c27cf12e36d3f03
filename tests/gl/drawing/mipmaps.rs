//! Which mipmap levels a fragment takes: sections 3.8.8 and 3.8.9 of OpenGL 1.5.

use super::*;

const TOP: i32 = 6;
/// The red of level n is n times this.
const STEP: f32 = 40.0;

fn textured_canvas() -> Headless {
    let gl = canvas();
    for level in 0..=TOP {
        load_level(level, GL_RGBA8, 1 << (TOP - level), [STEP as u8 * level as u8, 0, 0, 255]);
    }
    unsafe {
        glEnable(GL_TEXTURE_2D);
        glEnable(GL_TEXTURE_GEN_S);
        glEnable(GL_TEXTURE_GEN_T);
    }
    gl
}

fn set(name: u32, value: f32) {
    unsafe { glTexParameterf(GL_TEXTURE_2D, name, value) }
}

/// The level shown when one pixel steps over 2^lod texels of level 0 along s, and `squash` times that along t.
fn level_at(lod: f32, squash: f32) -> f32 {
    let scale = lod.exp2() * SIZE as f32 / 2.0 / (1 << TOP) as f32;
    unsafe {
        glTexGenfv(GL_S, GL_EYE_PLANE, [scale, 0.0, 0.0, 0.0].as_ptr());
        glTexGenfv(GL_T, GL_EYE_PLANE, [0.0, scale * squash, 0.0, 0.0].as_ptr());
    }
    fill();
    f32::from(middle(colors())[0]) / STEP
}

#[test]
fn the_level_follows_the_scale_the_biases_and_the_limits() {
    let _gl = textured_canvas();
    for seed in 0..600 {
        let rng = &mut Rng::with_seed(seed);
        let filter = rng.u32(GL_NEAREST_MIPMAP_NEAREST..=GL_LINEAR_MIPMAP_LINEAR);
        let base = rng.i32(0..3);
        let last = rng.i32(base..9);
        let [lod, object_bias, unit_bias] =
            [between(rng, -2.0, 8.0), between(rng, -1.0, 1.0), between(rng, -1.0, 1.0)];
        let (least, most) = (between(rng, -3.0, 1.5), between(rng, 1.5, 9.0));
        set(GL_TEXTURE_MIN_FILTER, filter as f32);
        set(GL_TEXTURE_MAG_FILTER, GL_NEAREST as f32);
        set(GL_TEXTURE_BASE_LEVEL, base as f32);
        set(GL_TEXTURE_MAX_LEVEL, last as f32);
        set(GL_TEXTURE_MIN_LOD, least);
        set(GL_TEXTURE_MAX_LOD, most);
        set(GL_TEXTURE_LOD_BIAS, object_bias);
        unsafe { glTexEnvf(GL_TEXTURE_FILTER_CONTROL, GL_TEXTURE_LOD_BIAS, unit_bias) };

        // The scale is measured in texels of the base level.
        let lambda = (lod - base as f32 + object_bias + unit_bias).clamp(least, most);
        let exact = (base as f32 + lambda.max(0.0)).min(last.min(TOP) as f32);
        let shown = level_at(lod, between(rng, 0.1, 1.0));
        if filter >= GL_NEAREST_MIPMAP_LINEAR {
            assert!((shown - exact).abs() < 0.1, "seed {seed}: {shown} for {exact}");
        } else {
            assert!(shown.fract() == 0.0 && (shown - exact).abs() < 0.56, "seed {seed}: {shown} for {exact}");
        }
    }
}

#[test]
fn a_linear_magnifier_lasts_until_half_a_level_beside_a_nearest_minifier() {
    let _gl = textured_canvas();
    set(GL_TEXTURE_MIN_FILTER, GL_NEAREST_MIPMAP_LINEAR as f32);
    assert_eq!(level_at(0.4, 1.0), 0.0);
    assert!((level_at(0.7, 1.0) - 0.7).abs() < 0.1);
}

#[test]
fn a_filter_without_mipmaps_takes_the_base_level() {
    let _gl = textured_canvas();
    set(GL_TEXTURE_MIN_FILTER, GL_LINEAR as f32);
    set(GL_TEXTURE_BASE_LEVEL, 2.0);
    assert_eq!(level_at(5.0, 1.0), 2.0);
}

#[test]
fn an_anisotropic_filter_takes_the_level_of_the_short_axis_within_its_limit() {
    let _gl = textured_canvas();
    set(GL_TEXTURE_MIN_FILTER, GL_LINEAR_MIPMAP_LINEAR as f32);
    for (limit, level) in [(1.0, 4.0), (2.0, 3.0), (16.0, 1.0)] {
        set(GL_TEXTURE_MAX_ANISOTROPY_EXT, limit);
        let shown = level_at(4.0, 0.125);
        assert!((shown - level).abs() < 0.25, "limit {limit}: {shown}");
    }
}

#[test]
fn a_missing_level_turns_texturing_off_unless_it_is_out_of_range() {
    let _gl = textured_canvas();
    load_level(4, GL_RGBA8, 0, [0; 4]);
    assert_eq!(level_at(1.0, 1.0), 255.0 / STEP);
    set(GL_TEXTURE_MAX_LEVEL, 3.0);
    assert!((level_at(1.0, 1.0) - 1.0).abs() < 0.1);
}
