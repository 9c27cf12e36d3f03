//! What stands between a fragment and the colour buffer: alpha test, blending, logic op and write masks.

use super::{Context, Dirty, Enables, Error, Result, Value, consts::*, gl_enum};
use crate::image::{saturate, to_argb};
use crate::raster::{Blend, BlendEquation, BlendFactor, BlendFunction, Compare, LogicOp};

gl_enum!(BlendFactor {
    GL_ZERO => Zero,
    GL_ONE => One,
    GL_SRC_COLOR => SourceColor,
    GL_ONE_MINUS_SRC_COLOR => OneMinusSourceColor,
    GL_SRC_ALPHA => SourceAlpha,
    GL_ONE_MINUS_SRC_ALPHA => OneMinusSourceAlpha,
    GL_DST_COLOR => DestinationColor,
    GL_ONE_MINUS_DST_COLOR => OneMinusDestinationColor,
    GL_DST_ALPHA => DestinationAlpha,
    GL_ONE_MINUS_DST_ALPHA => OneMinusDestinationAlpha,
    GL_CONSTANT_COLOR => ConstantColor,
    GL_ONE_MINUS_CONSTANT_COLOR => OneMinusConstantColor,
    GL_CONSTANT_ALPHA => ConstantAlpha,
    GL_ONE_MINUS_CONSTANT_ALPHA => OneMinusConstantAlpha,
    GL_SRC_ALPHA_SATURATE => SourceAlphaSaturate,
});

gl_enum!(BlendEquation {
    GL_FUNC_ADD => Add,
    GL_FUNC_SUBTRACT => Subtract,
    GL_FUNC_REVERSE_SUBTRACT => ReverseSubtract,
    GL_MIN => Min,
    GL_MAX => Max,
});

gl_enum!(LogicOp {
    GL_CLEAR => Clear,
    GL_AND => And,
    GL_AND_REVERSE => AndReverse,
    GL_COPY => Copy,
    GL_AND_INVERTED => AndInverted,
    GL_NOOP => Noop,
    GL_XOR => Xor,
    GL_OR => Or,
    GL_NOR => Nor,
    GL_EQUIV => Equiv,
    GL_INVERT => Invert,
    GL_OR_REVERSE => OrReverse,
    GL_COPY_INVERTED => CopyInverted,
    GL_OR_INVERTED => OrInverted,
    GL_NAND => Nand,
    GL_SET => Set,
});

#[derive(Clone, Copy, PartialEq)]
pub struct Color {
    alpha_test: (Compare, f32),
    /// Source and destination of the colour, then of alpha.
    factors: [BlendFactor; 4],
    /// Of the colour, then of alpha.
    equations: [BlendEquation; 2],
    constant: [f32; 4],
    logic_op: LogicOp,
    mask: [bool; 4],
    index_mask: u32,
    clear: [f32; 4],
    clear_index: f32,
}

impl Default for Color {
    fn default() -> Color {
        Color {
            alpha_test: (Compare::Always, 0.0),
            factors: [BlendFactor::One, BlendFactor::Zero, BlendFactor::One, BlendFactor::Zero],
            equations: [BlendEquation::Add; 2],
            constant: [0.0; 4],
            logic_op: LogicOp::Copy,
            mask: [true; 4],
            index_mask: !0,
            clear: [0.0; 4],
            clear_index: 0.0,
        }
    }
}

impl Color {
    fn blend(&self) -> Blend {
        let function = |part: usize| BlendFunction {
            equation: self.equations[part],
            source: self.factors[2 * part],
            destination: self.factors[2 * part + 1],
        };
        Blend { color: function(0), alpha: function(1), constant: to_argb(self.constant) }
    }
}

impl Context {
    pub fn alpha_func(&mut self, func: Compare, reference: f32) {
        self.set(Dirty::COLOR, |gl| &mut gl.color.alpha_test, (func, saturate(reference)));
    }

    pub fn blend_func(&mut self, source: BlendFactor, destination: BlendFactor) -> Result {
        self.blend_func_separate(source, destination, source, destination)
    }

    pub fn blend_func_separate(
        &mut self,
        source: BlendFactor,
        destination: BlendFactor,
        alpha_source: BlendFactor,
        alpha_destination: BlendFactor,
    ) -> Result {
        if [destination, alpha_destination].contains(&BlendFactor::SourceAlphaSaturate) {
            return Err(Error::bad_enum(GL_SRC_ALPHA_SATURATE));
        }
        self.set(
            Dirty::COLOR,
            |gl| &mut gl.color.factors,
            [source, destination, alpha_source, alpha_destination],
        );
        Ok(())
    }

    pub fn blend_equation(&mut self, equation: BlendEquation) {
        self.blend_equation_separate(equation, equation);
    }

    pub fn blend_equation_separate(&mut self, color: BlendEquation, alpha: BlendEquation) {
        self.set(Dirty::COLOR, |gl| &mut gl.color.equations, [color, alpha]);
    }

    pub fn blend_color(&mut self, color: [f32; 4]) {
        self.set(Dirty::COLOR, |gl| &mut gl.color.constant, color.map(saturate));
    }

    pub fn logic_op(&mut self, operation: LogicOp) {
        self.set(Dirty::COLOR, |gl| &mut gl.color.logic_op, operation);
    }

    pub fn color_mask(&mut self, red: bool, green: bool, blue: bool, alpha: bool) {
        self.set(Dirty::COLOR, |gl| &mut gl.color.mask, [red, green, blue, alpha]);
    }

    pub fn index_mask(&mut self, mask: u32) {
        self.set(Dirty::COLOR, |gl| &mut gl.color.index_mask, mask);
    }

    pub fn clear_color(&mut self, color: [f32; 4]) {
        self.color.clear = color.map(saturate);
    }

    pub fn clear_index(&mut self, index: f32) {
        self.color.clear_index = index;
    }

    pub fn is_index_mode(&self) -> bool {
        self.format.index_bits > 0
    }

    /// The bits of a stored colour or index that may be written.
    pub fn color_write_mask(&self) -> u32 {
        let [red, green, blue, alpha] = self.color.mask.map(|on| if on { u8::MAX } else { 0 });
        if self.is_index_mode() {
            self.color.index_mask
        } else {
            u32::from_be_bytes([alpha, red, green, blue])
        }
    }

    /// The clear colour or index, as the buffer stores it.
    pub(super) fn color_clear_value(&self) -> u32 {
        match self.format.index_bits {
            0 => to_argb(self.color.clear),
            bits => libm::roundf(self.color.clear_index) as i32 as u32 & ((1 << bits) - 1),
        }
    }

    pub(super) fn derive_color(&mut self) {
        let (rgba, mask) = (!self.is_index_mode(), self.color_write_mask());
        let (state, enables, color) = (self.queue.fragment_state_mut(), self.enables, &self.color);
        let logic_op = enables.contains(if rgba { Enables::COLOR_LOGIC_OP } else { Enables::INDEX_LOGIC_OP });
        state.alpha_test = (rgba && enables.contains(Enables::ALPHA_TEST)).then_some(color.alpha_test);
        state.blend = (rgba && !logic_op && enables.contains(Enables::BLEND)).then(|| color.blend());
        state.logic_op = (logic_op && color.logic_op != LogicOp::Copy).then_some(color.logic_op);
        state.dither = enables.contains(Enables::DITHER);
        state.color_mask = mask;
    }

    pub(super) fn get_color(&self, pname: u32) -> Option<Value> {
        let color = &self.color;
        Some(match pname {
            GL_ALPHA_TEST_FUNC => Value::enumerant(color.alpha_test.0),
            GL_ALPHA_TEST_REF => Value::color(&[color.alpha_test.1]),
            GL_BLEND_SRC | GL_BLEND_SRC_RGB => Value::enumerant(color.factors[0]),
            GL_BLEND_DST | GL_BLEND_DST_RGB => Value::enumerant(color.factors[1]),
            GL_BLEND_SRC_ALPHA => Value::enumerant(color.factors[2]),
            GL_BLEND_DST_ALPHA => Value::enumerant(color.factors[3]),
            GL_BLEND_EQUATION_RGB => Value::enumerant(color.equations[0]),
            GL_BLEND_EQUATION_ALPHA => Value::enumerant(color.equations[1]),
            GL_BLEND_COLOR => Value::color(&color.constant),
            GL_LOGIC_OP_MODE => Value::enumerant(color.logic_op),
            GL_COLOR_WRITEMASK => color.mask.into(),
            GL_INDEX_WRITEMASK => color.index_mask.into(),
            GL_COLOR_CLEAR_VALUE => Value::color(&color.clear),
            GL_INDEX_CLEAR_VALUE => color.clear_index.into(),
            _ => return None,
        })
    }
}
