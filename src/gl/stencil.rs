//! The stencil test's state: the front, OpenGL 2.0's back, and the back of `GL_EXT_stencil_two_side`.

use super::primitive::{Face, Faces};
use super::{Context, Dirty, Enables, Value, consts::*, gl_enum};
use crate::raster::{Compare, StencilOp, StencilSide};

gl_enum!(Compare {
    GL_NEVER => Never,
    GL_LESS => Less,
    GL_EQUAL => Equal,
    GL_LEQUAL => LessOrEqual,
    GL_GREATER => Greater,
    GL_NOTEQUAL => NotEqual,
    GL_GEQUAL => GreaterOrEqual,
    GL_ALWAYS => Always,
});

gl_enum!(StencilOp {
    GL_KEEP => Keep,
    GL_ZERO => Zero,
    GL_REPLACE => Replace,
    GL_INCR => Increment,
    GL_DECR => Decrement,
    GL_INVERT => Invert,
    GL_INCR_WRAP => IncrementWrap,
    GL_DECR_WRAP => DecrementWrap,
});

#[derive(Clone, Copy, PartialEq)]
struct Test {
    func: Compare,
    /// As given: the buffer that it is clamped to can change.
    reference: i32,
    mask: u32,
}

#[derive(Clone, Copy, PartialEq)]
struct Side {
    test: Test,
    /// On failing the stencil test, on failing the depth test, and on passing both.
    operations: [StencilOp; 3],
    write_mask: u32,
}

impl Side {
    fn reference(&self, bits: u8) -> u8 {
        self.test.reference.clamp(0, (1 << bits) - 1) as u8
    }

    fn for_raster(&self) -> StencilSide {
        let [fail, depth_fail, depth_pass] = self.operations;
        StencilSide {
            func: self.test.func,
            reference: self.reference(u8::BITS as u8),
            value_mask: self.test.mask as u8,
            write_mask: self.write_mask as u8,
            fail,
            depth_fail,
            depth_pass,
        }
    }
}

const FRONT: usize = 0;
const BACK: usize = 1;
const TWO_SIDE_BACK: usize = 2;

#[derive(Clone, Copy, PartialEq)]
pub struct Stencil {
    sides: [Side; 3],
    active_face: Face,
    pub clear: i32,
}

impl Default for Stencil {
    fn default() -> Stencil {
        let test = Test { func: Compare::Always, reference: 0, mask: !0 };
        let side = Side { test, operations: [StencilOp::Keep; 3], write_mask: !0 };
        Stencil { sides: [side; 3], active_face: Face::Front, clear: 0 }
    }
}

impl Stencil {
    /// The sides that the calls without a face set. Queries without a face read the first.
    fn active_sides(&self) -> &'static [usize] {
        match self.active_face {
            Face::Front => &[FRONT, BACK],
            Face::Back => &[TWO_SIDE_BACK],
        }
    }
}

impl Context {
    fn set_stencil<T: Copy + PartialEq>(
        &mut self,
        sides: &[usize],
        field: impl Fn(&mut Side) -> &mut T,
        value: T,
    ) {
        for &side in sides {
            self.set(Dirty::STENCIL, |gl| field(&mut gl.stencil.sides[side]), value);
        }
    }

    fn set_stencil_test(&mut self, sides: &[usize], test: Test) {
        self.set_stencil(sides, |side| &mut side.test, test);
    }

    pub fn stencil_func(&mut self, func: Compare, reference: i32, mask: u32) {
        self.set_stencil_test(self.stencil.active_sides(), Test { func, reference, mask });
    }

    pub fn stencil_func_separate(&mut self, faces: Faces, func: Compare, reference: i32, mask: u32) {
        self.set_stencil_test(faces.sides(), Test { func, reference, mask });
    }

    /// `GL_ATI_separate_stencil` takes a function for each face, not a face.
    pub fn stencil_func_pair(&mut self, front: Compare, back: Compare, reference: i32, mask: u32) {
        self.stencil_func_separate(Faces::Front, front, reference, mask);
        self.stencil_func_separate(Faces::Back, back, reference, mask);
    }

    pub fn stencil_op(&mut self, fail: StencilOp, depth_fail: StencilOp, pass: StencilOp) {
        self.set_stencil(self.stencil.active_sides(), |side| &mut side.operations, [fail, depth_fail, pass]);
    }

    pub fn stencil_op_separate(
        &mut self,
        faces: Faces,
        fail: StencilOp,
        depth_fail: StencilOp,
        pass: StencilOp,
    ) {
        self.set_stencil(faces.sides(), |side| &mut side.operations, [fail, depth_fail, pass]);
    }

    pub fn stencil_mask(&mut self, mask: u32) {
        self.set_stencil(self.stencil.active_sides(), |side| &mut side.write_mask, mask);
    }

    pub fn stencil_mask_separate(&mut self, faces: Faces, mask: u32) {
        self.set_stencil(faces.sides(), |side| &mut side.write_mask, mask);
    }

    pub fn active_stencil_face(&mut self, face: Face) {
        self.stencil.active_face = face;
    }

    pub fn clear_stencil(&mut self, value: i32) {
        self.stencil.clear = value;
    }

    /// The mask of clears and pixel rectangles, which face the front.
    pub fn stencil_write_mask(&self) -> u8 {
        self.stencil.sides[FRONT].write_mask as u8
    }

    /// The sides that polygons facing the front and the back meet.
    fn tested_sides(&self) -> [&Side; 2] {
        let back = if self.enabled(Enables::STENCIL_TEST_TWO_SIDE) { TWO_SIDE_BACK } else { BACK };
        [&self.stencil.sides[FRONT], &self.stencil.sides[back]]
    }

    pub(super) fn stencil_reference_out_of_range(&self) -> Option<i32> {
        self.tested_sides()
            .map(|side| side.test.reference)
            .into_iter()
            .find(|&given| u8::try_from(given).is_err())
    }

    pub(super) fn derive_stencil(&mut self) {
        let sides = self.enabled(Enables::STENCIL_TEST).then(|| self.tested_sides().map(Side::for_raster));
        self.queue.fragment_state_mut().stencil = sides;
    }

    pub(super) fn get_stencil(&self, pname: u32) -> Option<Value> {
        let (active, back) = (&self.stencil.sides[self.stencil.active_sides()[0]], &self.stencil.sides[BACK]);
        Some(match pname {
            GL_STENCIL_FUNC => Value::enumerant(active.test.func),
            GL_STENCIL_REF => active.reference(self.draw_format().stencil_bits).into(),
            GL_STENCIL_VALUE_MASK => active.test.mask.into(),
            GL_STENCIL_WRITEMASK => active.write_mask.into(),
            GL_STENCIL_FAIL => Value::enumerant(active.operations[0]),
            GL_STENCIL_PASS_DEPTH_FAIL => Value::enumerant(active.operations[1]),
            GL_STENCIL_PASS_DEPTH_PASS => Value::enumerant(active.operations[2]),
            GL_STENCIL_BACK_FUNC => Value::enumerant(back.test.func),
            GL_STENCIL_BACK_REF => back.reference(self.draw_format().stencil_bits).into(),
            GL_STENCIL_BACK_VALUE_MASK => back.test.mask.into(),
            GL_STENCIL_BACK_WRITEMASK => back.write_mask.into(),
            GL_STENCIL_BACK_FAIL => Value::enumerant(back.operations[0]),
            GL_STENCIL_BACK_PASS_DEPTH_FAIL => Value::enumerant(back.operations[1]),
            GL_STENCIL_BACK_PASS_DEPTH_PASS => Value::enumerant(back.operations[2]),
            GL_STENCIL_CLEAR_VALUE => self.stencil.clear.into(),
            GL_ACTIVE_STENCIL_FACE_EXT => Value::enumerant(self.stencil.active_face),
            _ => return None,
        })
    }
}
