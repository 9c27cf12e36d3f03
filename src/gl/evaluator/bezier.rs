//! Bézier patches: the arithmetic of evaluators. A curve is a patch of order 1 in v.

/// `GL_MAX_EVAL_ORDER`.
pub const MAX_ORDER: usize = 30;

/// One parameter of a patch.
#[derive(Clone, Copy, Debug)]
pub struct Axis {
    pub order: usize,
    pub domain: [f32; 2],
}

impl Axis {
    pub const CONSTANT: Self = Self { order: 1, domain: [0.0, 1.0] };

    /// The Bernstein polynomials at `parameter`, and their derivatives with respect to it.
    fn basis(self, parameter: f32) -> ([f32; MAX_ORDER], [f32; MAX_ORDER]) {
        let length = self.domain[1] - self.domain[0];
        let t = (parameter - self.domain[0]) / length;
        let (mut weights, mut slopes) = ([0.0; MAX_ORDER], [0.0; MAX_ORDER]);
        weights[0] = 1.0;
        for degree in 1..self.order {
            let mut previous = 0.0;
            for (weight, slope) in weights.iter_mut().zip(&mut slopes).take(degree + 1) {
                let lower = *weight;
                *weight = t * previous + (1.0 - t) * lower;
                *slope = degree as f32 * (previous - lower) / length;
                previous = lower;
            }
        }
        (weights, slopes)
    }
}

#[derive(Clone, Debug)]
pub struct Patch {
    pub u: Axis,
    pub v: Axis,
    /// The control points, v varying fastest.
    pub points: Vec<[f32; 4]>,
}

impl Patch {
    pub fn constant(value: [f32; 4]) -> Self {
        Self { u: Axis::CONSTANT, v: Axis::CONSTANT, points: vec![value] }
    }

    pub fn value(&self, u: f32, v: f32) -> [f32; 4] {
        self.weigh(&self.u.basis(u).0, &self.v.basis(v).0)
    }

    /// The point of a surface and its unit normal, for `GL_AUTO_NORMAL`.
    pub fn value_and_normal(&self, u: f32, v: f32, homogeneous: bool) -> ([f32; 4], [f32; 3]) {
        let ((u_weights, u_slopes), (v_weights, v_slopes)) = (self.u.basis(u), self.v.basis(v));
        let point = self.weigh(&u_weights, &v_weights);
        let tangent = |slope: [f32; 4]| {
            // The quotient rule, without the positive divisor that normalising removes anyway.
            let (w, w_slope) = if homogeneous { (point[3], slope[3]) } else { (1.0, 0.0) };
            glam::Vec3::from_slice(&slope) * w - glam::Vec3::from_slice(&point) * w_slope
        };
        let along_u = tangent(self.weigh(&u_slopes, &v_weights));
        let along_v = tangent(self.weigh(&u_weights, &v_slopes));
        (point, along_u.cross(along_v).normalize_or_zero().to_array())
    }

    fn weigh(&self, u_weights: &[f32], v_weights: &[f32]) -> [f32; 4] {
        let add =
            |sum: [f32; 4], point: [f32; 4], weight: f32| std::array::from_fn(|i| sum[i] + point[i] * weight);
        self.points.chunks_exact(self.v.order).zip(u_weights).fold([0.0; 4], |sum, (row, &u_weight)| {
            let row =
                row.iter().zip(v_weights).fold([0.0; 4], |sum, (&point, &weight)| add(sum, point, weight));
            add(sum, row, u_weight)
        })
    }
}
