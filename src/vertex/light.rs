//! Lighting, as in section 2.14 of the specification.

use glam::{Vec3, Vec4Swizzles};

use super::record::Job;
use super::varyings::{Eye, Records, Vector, difference, dot, inverse_root, normalized, scaled, splat};
use super::{Attribute, Light, Lighting, Material};
use crate::raster::Layout;
use crate::simd::*;

/// A light, and what is the same about it for every vertex.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Lamp {
    pub light: Light,
    /// The position of a local light, or the unit vector towards a distant one.
    place: Vec3,
    local: bool,
    attenuates: bool,
    /// For a distant light and viewer.
    halfway: Vec3,
    /// The unit direction and the cosine of the cutoff.
    spot: Option<(Vec3, f32)>,
    shines: bool,
}

pub struct Lights<'a> {
    lighting: &'a Lighting,
    /// For the front and the back: whether the material has any specular reflection.
    glossy: [bool; 2],
}

impl Lighting {
    /// The attribute that holds a material value.
    #[inline(always)]
    pub(super) fn source(&self, value: Material, back: bool) -> Attribute {
        let own = Attribute::material(value, back);
        if self.color_material.contains(own) { Attribute::COLOR } else { own }
    }
}

impl Lamp {
    pub fn new(light: Light) -> Self {
        let local = light.position.w != 0.0;
        let place = if local {
            light.position.xyz() / light.position.w
        } else {
            light.position.xyz().normalize_or_zero()
        };
        Self {
            light,
            place,
            local,
            attenuates: light.attenuation != [1.0, 0.0, 0.0],
            halfway: (place + Vec3::Z).normalize_or_zero(),
            spot: (light.spot_cutoff != 180.0).then(|| {
                (
                    light.spot_direction.normalize_or_zero(),
                    libm::cosf(light.spot_cutoff.to_radians()).max(0.0),
                )
            }),
            shines: light.specular.xyz() != Vec3::ZERO,
        }
    }
}

impl<'a> Lights<'a> {
    pub fn new(job: &Job<'_>, lighting: &'a Lighting) -> Self {
        let glossy = |back: bool| {
            job.needs.index
                || job
                    .constant(lighting.source(Material::Specular, back))
                    .is_none_or(|color| color[..3] != [0.0; 3])
        };
        Self { lighting, glossy: [glossy(false), lighting.two_side && glossy(true)] }
    }

    pub fn use_position(&self) -> bool {
        self.lighting.local_viewer || self.lighting.lights.iter().any(|light| light.local)
    }
}

/// The light that reaches one side, before the material.
#[derive(Clone, Copy)]
struct Received<S: Simd> {
    diffuse: Vector<S>,
    specular: Vector<S>,
}

#[inline(always)]
fn add_scaled<S: Simd>(sum: &mut Vector<S>, color: Vec3, by: Floats<S>) {
    *sum = [sum[0] + by * color.x, sum[1] + by * color.y, sum[2] + by * color.z];
}

#[simd]
pub fn light<S: Simd>(
    simd: S,
    job: &Job<'_>,
    lights: &Lights<'_>,
    eye: &Eye<S>,
    block: usize,
    layout: &Layout,
    out: &mut Records<'_>,
) {
    let lighting = lights.lighting;
    let (zero, one) = (Floats::splat(simd, 0.0), Floats::splat(simd, 1.0));
    let sides = 1 + usize::from(lighting.two_side);
    let from_viewer = if lighting.local_viewer { normalized(eye.position) } else { [zero, zero, -one] };
    let mut ambient = splat(simd, lighting.ambient.xyz());
    let mut received = [Received { diffuse: [zero; 3], specular: [zero; 3] }; 2];
    for lamp @ Lamp { light, .. } in &lighting.lights {
        let (mut towards, mut strength) = (splat(simd, lamp.place), one);
        if lamp.local {
            towards = difference(towards, eye.position);
            let square = dot(towards, towards);
            let per_length = inverse_root(square);
            towards = scaled(towards, per_length);
            if lamp.attenuates {
                let [constant, linear, quadratic] = light.attenuation;
                strength = one / (square * per_length * linear + square * quadratic + constant);
            }
        }
        if let Some((direction, cutoff)) = lamp.spot {
            let cosine = -dot(towards, splat(simd, direction));
            strength *=
                cosine.simd_ge(cutoff).select(pow(saturate(cosine), zero + light.spot_exponent), zero);
        }
        add_scaled(&mut ambient, light.ambient.xyz(), strength);
        let mut facing = dot(eye.normal, towards);
        for (side, received) in received.iter_mut().enumerate().take(sides) {
            let lit = facing.simd_gt(0.0);
            if lit.any_true() {
                add_scaled(&mut received.diffuse, light.diffuse.xyz(), lit.select(facing * strength, zero));
                if lamp.shines && lights.glossy[side] {
                    let halfway = match lamp.local || lighting.local_viewer {
                        true => normalized(difference(towards, from_viewer)),
                        false => splat(simd, lamp.halfway),
                    };
                    let cosine = dot(eye.normal, halfway) * if side == 0 { 1.0 } else { -1.0 };
                    let shininess = job.load(simd, lighting.source(Material::Shininess, side != 0), block)[0];
                    let highlight = pow(clamp(cosine, 0.0, 1e9), shininess) * strength;
                    add_scaled(&mut received.specular, light.specular.xyz(), lit.select(highlight, zero));
                }
            }
            facing = -facing;
        }
    }
    for (side, received) in received.iter().enumerate().take(sides) {
        let slot = side * usize::from(layout.back_colors);
        if job.needs.index {
            let indexes = job.load(simd, Attribute::material(Material::Indexes, side != 0), block);
            out.store(slot, [index(received, indexes), zero, zero, one]);
            continue;
        }
        let mut color = job.load(simd, lighting.source(Material::Emission, side != 0), block);
        let mut highlight = [zero; 4];
        let parts = [
            (Material::Ambient, &ambient),
            (Material::Diffuse, &received.diffuse),
            (Material::Specular, &received.specular),
        ];
        for &(value, light) in &parts[..2 + usize::from(lights.glossy[side])] {
            let material = job.load(simd, lighting.source(value, side != 0), block);
            let sum = if value == Material::Specular && lighting.separate_specular {
                &mut highlight
            } else {
                &mut color
            };
            for i in 0..3 {
                sum[i] += material[i] * light[i];
            }
            if value == Material::Diffuse {
                color[3] = material[3];
            }
        }
        for (slot, [r, g, b, a]) in
            (slot..).zip([color, highlight]).take(1 + usize::from(job.needs.secondary))
        {
            out.store(slot, [saturate(r), saturate(g), saturate(b), saturate(a)]);
        }
    }
}

/// Section 2.14.5.
#[inline(always)]
fn index<S: Simd>(received: &Received<S>, [ambient, diffuse, specular, _]: [Floats<S>; 4]) -> Floats<S> {
    let luminance = splat(ambient.simd, Vec3::new(0.30, 0.59, 0.11));
    let (d, s) = (dot(received.diffuse, luminance), saturate(dot(received.specular, luminance)));
    let index = ambient + d * (-s + 1.0) * (diffuse - ambient) + s * (specular - ambient);
    index.simd_lt(specular).select(index, specular)
}
