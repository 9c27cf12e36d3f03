//! The built-in variables, constants and state uniforms (GLSL 1.20 chapter 7).

use super::tree::{Meaning, Storage, Variable};
use super::types::Type;
use crate::shader::interface::{Slot, Stage};
use crate::shader::limits::*;
use crate::shader::state::{Matrix, Reflectance, State};

const REFLECTANCES: [(&str, Reflectance); 3] = [
    ("ambient", Reflectance::Ambient),
    ("diffuse", Reflectance::Diffuse),
    ("specular", Reflectance::Specular),
];

pub fn built_in(name: &str, stage: Stage) -> Option<Variable> {
    let short = name.strip_prefix("gl_")?;
    if let Some(value) = constant(short) {
        return Some(Variable {
            value: Some([value as f32].into()),
            ..Variable::new(name, Type::INT, Storage::Const)
        });
    }
    if let Some((ty, scalars)) = uniform(short) {
        return Some(Variable {
            meaning: Meaning::State(scalars),
            ..Variable::new(name, ty, Storage::Uniform)
        });
    }
    let (ty, storage, slots) = special(short, stage)?;
    let size = ty.element().size();
    let ports = slots.into_iter().flat_map(|slot| (0..size).map(move |component| slot.port(component)));
    Some(Variable { meaning: Meaning::Ports(ports.collect()), ..Variable::new(name, ty, storage) })
}

/// The structure of a state uniform, by the structure's own name.
pub fn built_in_type(name: &str) -> Option<Type> {
    let example = match name.strip_prefix("gl_")? {
        "MaterialParameters" => "FrontMaterial",
        "LightModelProducts" => "FrontLightModelProduct",
        "LightProducts" => "FrontLightProduct",
        other => other.strip_suffix("Parameters")?,
    };
    Some(uniform(example)?.0.element().clone())
        .filter(|ty| matches!(ty, Type::Struct(found) if found.name == name))
}

fn constant(name: &str) -> Option<usize> {
    Some(match name {
        "MaxLights" => LIGHTS,
        "MaxClipPlanes" => CLIP_PLANES,
        "MaxTextureUnits" | "MaxTextureCoords" => TEXTURE_COORDINATES,
        "MaxVertexAttribs" => ATTRIBUTES,
        "MaxVertexUniformComponents" | "MaxFragmentUniformComponents" => UNIFORM_COMPONENTS,
        "MaxVaryingFloats" => VARYING_FLOATS,
        "MaxVertexTextureImageUnits" | "MaxTextureImageUnits" | "MaxCombinedTextureImageUnits" => IMAGE_UNITS,
        "MaxDrawBuffers" => DRAW_BUFFERS,
        _ => return None,
    })
}

/// Attributes, varyings and special variables, with a slot for each element.
fn special(name: &str, stage: Stage) -> Option<(Type, Storage, Vec<Slot>)> {
    use Stage::{Fragment, Vertex};
    use Storage::{Attribute, Input, Output, Varying};
    let vec4 = Type::matrix(1, 4);
    let (rows, storage, slot) = match (stage, name) {
        (_, "TexCoord") => {
            return Some((
                vec4.array(0),
                Varying,
                (0..TEXTURE_COORDINATES as u8).map(Slot::Texture).collect(),
            ));
        }
        (Fragment, "FragData") => {
            return Some((
                vec4.array(DRAW_BUFFERS),
                Output,
                (0..DRAW_BUFFERS as u8).map(Slot::Data).collect(),
            ));
        }
        (Fragment, "FrontFacing") => return Some((Type::BOOL, Input, vec![Slot::FrontFacing])),
        (Vertex, "Vertex") => (4, Attribute, Slot::Position),
        (Vertex, "Normal") => (3, Attribute, Slot::Normal),
        (Vertex, "Color") => (4, Attribute, Slot::Color),
        (Vertex, "SecondaryColor") => (4, Attribute, Slot::SecondaryColor),
        (Vertex, "FogCoord") => (1, Attribute, Slot::Fog),
        (Vertex, "Position") => (4, Output, Slot::Position),
        (Vertex, "PointSize") => (1, Output, Slot::PointSize),
        (Vertex, "ClipVertex") => (4, Output, Slot::ClipVertex),
        (Vertex, "FrontColor") | (Fragment, "Color") => (4, Varying, Slot::Color),
        (Vertex, "FrontSecondaryColor") | (Fragment, "SecondaryColor") => (4, Varying, Slot::SecondaryColor),
        (Vertex, "BackColor") => (4, Varying, Slot::BackColor),
        (Vertex, "BackSecondaryColor") => (4, Varying, Slot::BackSecondaryColor),
        (_, "FogFragCoord") => (1, Varying, Slot::Fog),
        (Fragment, "FragCoord") => (4, Input, Slot::Position),
        (Fragment, "PointCoord") => (2, Input, Slot::PointCoordinate),
        (Fragment, "FragColor") => (4, Output, Slot::Color),
        (Fragment, "FragDepth") => (1, Output, Slot::Depth),
        _ => match name.strip_prefix("MultiTexCoord")?.as_bytes() {
            [unit @ b'0'..=b'7'] if stage == Vertex => (4, Attribute, Slot::Texture(unit - b'0')),
            _ => return None,
        },
    };
    Some((Type::matrix(1, rows), storage, vec![slot]))
}

/// A type, and the component of state that each of its scalars is.
type Layout = (Type, Vec<(State, u8)>);

fn part(state: State, components: std::ops::Range<u8>) -> Layout {
    (Type::matrix(1, components.len()), components.map(|component| (state, component)).collect())
}

fn vector(state: State) -> Layout {
    part(state, 0..4)
}

/// Members for the first components of a vector.
fn floats<'a>(state: State, names: &[&'a str]) -> Vec<(&'a str, Layout)> {
    names.iter().zip(0..).map(|(name, at)| (*name, part(state, at..at + 1))).collect()
}

fn colors(state: impl Fn(Reflectance) -> State) -> Vec<(&'static str, Layout)> {
    REFLECTANCES.map(|(name, color)| (name, vector(state(color)))).into()
}

fn structure<const N: usize>(name: &str, groups: [Vec<(&str, Layout)>; N]) -> Layout {
    let members = groups.concat();
    let ty = Type::structure(name, members.iter().map(|(name, layout)| (name.to_string(), layout.0.clone())));
    (ty, members.into_iter().flat_map(|(_, layout)| layout.1).collect())
}

fn array(length: usize, element: impl Fn(u8) -> Layout) -> Layout {
    (element(0).0.array(length), (0..length as u8).flat_map(|index| element(index).1).collect())
}

/// A GLSL matrix is a list of columns, which are the rows of its transpose.
fn matrix(matrix: Matrix, inverse: bool, transposed: bool, size: u8) -> Layout {
    let column = |row| part(State::MatrixRow { matrix, inverse, transpose: !transposed, row }, 0..size).1;
    (Type::matrix(size.into(), size.into()), (0..size).flat_map(column).collect())
}

fn light_source(light: u8) -> Layout {
    let (spot, attenuation) = (State::SpotDirection(light), State::LightAttenuation(light));
    let middle = vec![
        ("position", vector(State::LightPosition(light))),
        ("halfVector", vector(State::HalfVector(light))),
        ("spotDirection", part(spot, 0..3)),
        ("spotExponent", part(attenuation, 3..4)),
        ("spotCutoff", part(State::SpotCutoff(light), 0..1)),
        ("spotCosCutoff", part(spot, 3..4)),
    ];
    let last = floats(attenuation, &["constantAttenuation", "linearAttenuation", "quadraticAttenuation"]);
    structure("gl_LightSourceParameters", [colors(|color| State::Light(light, color)), middle, last])
}

fn sided(name: &str, back: bool) -> Option<Layout> {
    Some(match name {
        "Material" => structure(
            "gl_MaterialParameters",
            [
                vec![("emission", vector(State::Emission { back }))],
                colors(|color| State::Material { back, color }),
                floats(State::Shininess { back }, &["shininess"]),
            ],
        ),
        "LightModelProduct" => {
            structure("gl_LightModelProducts", [vec![("sceneColor", vector(State::SceneColor { back }))]])
        }
        "LightProduct" => array(LIGHTS, |light| {
            structure("gl_LightProducts", [colors(|color| State::LightProduct { light, back, color })])
        }),
        _ => return None,
    })
}

fn uniform(name: &str) -> Option<Layout> {
    if let Some((side, rest)) =
        ["Front", "Back"].into_iter().find_map(|side| Some((side, name.strip_prefix(side)?)))
    {
        return sided(rest, side == "Back");
    }
    if let Some((space @ ("Eye" | "Object"), letter)) = name.split_once("Plane") {
        let coordinate = ["S", "T", "R", "Q"].iter().position(|known| *known == letter)? as u8;
        return Some(array(TEXTURE_COORDINATES, |unit| {
            vector(State::TexGen { unit, eye: space == "Eye", coordinate })
        }));
    }
    if let Some((which, form @ ("" | "Inverse" | "Transpose" | "InverseTranspose"))) =
        name.split_once("Matrix")
    {
        let of = |which| matrix(which, form.starts_with("Inverse"), form.ends_with("Transpose"), 4);
        return match which {
            "ModelView" => Some(of(Matrix::ModelView)),
            "Projection" => Some(of(Matrix::Projection)),
            "ModelViewProjection" => Some(of(Matrix::ModelViewProjection)),
            "Texture" => Some(array(TEXTURE_COORDINATES, |unit| of(Matrix::Texture(unit)))),
            "Normal" if form.is_empty() => Some(matrix(Matrix::ModelView, true, true, 3)),
            _ => None,
        };
    }
    Some(match name {
        "NormalScale" => part(State::NormalScale, 0..1),
        "DepthRange" => {
            structure("gl_DepthRangeParameters", [floats(State::DepthRange, &["near", "far", "diff"])])
        }
        "ClipPlane" => array(CLIP_PLANES, |plane| vector(State::ClipPlane(plane))),
        "Point" => structure(
            "gl_PointParameters",
            [
                floats(State::PointSize, &["size", "sizeMin", "sizeMax", "fadeThresholdSize"]),
                floats(
                    State::PointAttenuation,
                    &[
                        "distanceConstantAttenuation",
                        "distanceLinearAttenuation",
                        "distanceQuadraticAttenuation",
                    ],
                ),
            ],
        ),
        "LightSource" => array(LIGHTS, light_source),
        "LightModel" => {
            structure("gl_LightModelParameters", [vec![("ambient", vector(State::LightModelAmbient))]])
        }
        "TextureEnvColor" => array(TEXTURE_COORDINATES, |unit| vector(State::TexEnvColor(unit))),
        "Fog" => structure(
            "gl_FogParameters",
            [
                vec![("color", vector(State::FogColor))],
                floats(State::FogParameters, &["density", "start", "end", "scale"]),
            ],
        ),
        _ => return None,
    })
}
