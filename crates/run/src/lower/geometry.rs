//! Functions of whole vectors and matrices.

use spirvkit_core::Instruction;
use spirvkit_core::spec::{GlslStd450 as Glsl, Op, OpenClStd as Cl};
use spirvkit_eval::{Code, Scalar};

use super::Lowering;
use crate::Result;
use crate::ir::{Parts, Value};

pub(super) fn lower(cx: &mut Lowering<'_>, inst: Instruction<'_>) -> Result<Option<Parts>> {
    type Function = fn(&mut Math<'_, '_>, &[Vec<Parts>]) -> Option<Parts>;
    let function: Function = match Code::of(inst) {
        Code::Core(Op::Transpose) => |_, operands| Some(transpose(operands.first()?).concat().into()),
        Code::Core(Op::Dot | Op::VectorTimesMatrix) => |math, operands| {
            let [vector, matrix] = operands else { return None };
            Some(matrix.iter().map(|column| math.dot(&vector[0], column)).collect())
        },
        Code::Core(Op::MatrixTimesVector | Op::MatrixTimesMatrix) => {
            |math, operands| math.product(operands.first()?, operands.get(1)?)
        }
        Code::Core(Op::OuterProduct) => {
            |math, operands| math.product(operands.first()?, &transpose(operands.get(1)?))
        }
        Code::Glsl(Glsl::Determinant) => {
            |math, operands| Some(Parts::from_elem(math.determinant(square(operands)?), 1))
        }
        Code::Glsl(Glsl::MatrixInverse) => |math, operands| Some(math.inverse(square(operands)?)),
        Code::OpenCl(Cl::cross) | Code::Glsl(Glsl::Cross) => |math, operands| math.cross(vectors(operands)?),
        Code::OpenCl(Cl::length | Cl::distance) => {
            |math, operands| math.difference(operands).map(|vector| math.careful_length(&vector))
        }
        Code::OpenCl(Cl::fast_length | Cl::fast_distance) | Code::Glsl(Glsl::Length | Glsl::Distance) => {
            |math, operands| math.difference(operands).map(|vector| Parts::from_elem(math.length(&vector), 1))
        }
        Code::OpenCl(Cl::normalize) => {
            |math, operands| vectors(operands).map(|[vector]| math.careful_normal(vector))
        }
        Code::OpenCl(Cl::fast_normalize) | Code::Glsl(Glsl::Normalize) => {
            |math, operands| vectors(operands).map(|[vector]| math.normal(vector))
        }
        Code::Glsl(Glsl::FaceForward) => |math, operands| Some(math.face_forward(vectors(operands)?)),
        Code::Glsl(Glsl::Reflect) => |math, operands| Some(math.reflect(vectors(operands)?)),
        Code::Glsl(Glsl::Refract) => |math, operands| Some(math.refract(vectors(operands)?)),
        _ => return Ok(None),
    };
    let (scalar, ids) =
        (cx.types.component(inst.id(1))?, inst.ids_from(if inst.op().is_ext_inst() { 5 } else { 3 }));
    let mut operands = Vec::new();
    for &id in ids {
        let (from, mut columns) = (cx.component_of(id)?, cx.columns(id)?);
        columns
            .iter_mut()
            .flatten()
            .for_each(|value| *value = cx.convert(Op::FConvert, scalar, from, *value));
        operands.push(columns);
    }
    let result = operands
        .iter()
        .all(|columns| !columns.is_empty())
        .then(|| function(&mut Math { cx, scalar }, &operands))
        .flatten();
    result.map(Some).ok_or_else(|| cx.invalid("its operands have the wrong shapes"))
}

fn vectors<const N: usize>(operands: &[Vec<Parts>]) -> Option<[&Parts; N]> {
    Some(<&[_; N]>::try_from(operands).ok()?.each_ref().map(|columns| &columns[0]))
}

fn square(operands: &[Vec<Parts>]) -> Option<&[Parts]> {
    operands.first().filter(|matrix| matrix.len() == matrix[0].len() && matrix.len() <= 4).map(Vec::as_slice)
}

fn transpose(matrix: &[Parts]) -> Vec<Parts> {
    (0..matrix[0].len()).map(|row| matrix.iter().map(|column| column[row]).collect()).collect()
}

fn minor(matrix: &[Parts], column: usize, row: usize) -> Vec<Parts> {
    let mut minor = matrix.to_vec();
    minor.remove(column);
    minor.iter_mut().for_each(|column| _ = column.remove(row));
    minor
}

impl Lowering<'_> {
    pub fn dot(&mut self, scalar: Scalar, a: &[Value], b: &[Value]) -> Value {
        let (add, multiply) = if scalar.is_float() { (Op::FAdd, Op::FMul) } else { (Op::IAdd, Op::IMul) };
        let mut sum = None;
        for (&a, &b) in a.iter().zip(b) {
            let product = self.op(multiply, scalar, &[a, b]);
            sum = Some(sum.map_or(product, |sum| self.op(add, scalar, &[sum, product])));
        }
        sum.unwrap_or_else(|| self.constant(scalar, 0))
    }
}

/// Arithmetic in one float type.
struct Math<'c, 'm> {
    cx: &'c mut Lowering<'m>,
    scalar: Scalar,
}

impl Math<'_, '_> {
    fn op(&mut self, code: impl Into<Code>, operands: &[Value]) -> Value {
        self.cx.op(code, self.scalar, operands)
    }

    fn float(&mut self, value: f64) -> Value {
        self.cx.float(self.scalar, value)
    }

    fn is(&mut self, value: Value, op: Op, bound: f64) -> Value {
        let bound = self.float(bound);
        self.cx.test(op, self.scalar, &[value, bound])
    }

    fn dot(&mut self, a: &[Value], b: &[Value]) -> Value {
        self.cx.dot(self.scalar, a, b)
    }

    fn each(&mut self, op: Op, vector: &[Value], other: Value) -> Parts {
        vector.iter().map(|&component| self.op(op, &[component, other])).collect()
    }

    fn minus(&mut self, a: &[Value], b: &[Value]) -> Parts {
        a.iter().zip(b).map(|(&a, &b)| self.op(Op::FSub, &[a, b])).collect()
    }

    fn choose(&mut self, condition: Value, yes: &[Value], no: &[Value]) -> Parts {
        yes.iter().zip(no).map(|(&yes, &no)| self.cx.select(condition, yes, no)).collect()
    }

    fn product(&mut self, left: &[Parts], right: &[Parts]) -> Option<Parts> {
        let rows = transpose(left);
        let pairs = right.iter().flat_map(|column| rows.iter().map(move |row| (row, column)));
        pairs.map(|(row, column)| (row.len() == column.len()).then(|| self.dot(row, column))).collect()
    }

    fn cofactor(&mut self, matrix: &[Parts], column: usize, row: usize) -> Value {
        let determinant = self.determinant(&minor(matrix, column, row));
        if (column + row).is_multiple_of(2) { determinant } else { self.op(Op::FNegate, &[determinant]) }
    }

    fn determinant(&mut self, matrix: &[Parts]) -> Value {
        match matrix {
            [] => self.float(1.0),
            [only] => only[0],
            [first, ..] => {
                let cofactors: Parts = (0..matrix.len()).map(|row| self.cofactor(matrix, 0, row)).collect();
                self.dot(first, &cofactors)
            }
        }
    }

    fn inverse(&mut self, matrix: &[Parts]) -> Parts {
        let (size, determinant) = (matrix.len(), self.determinant(matrix));
        let adjugate: Parts =
            (0..size * size).map(|at| self.cofactor(matrix, at % size, at / size)).collect();
        self.each(Op::FDiv, &adjugate, determinant)
    }

    fn cross(&mut self, [a, b]: [&Parts; 2]) -> Option<Parts> {
        let vectors = [a.get(..3)?, b.get(..3)?];
        let rows = [(1, 2), (2, 0), (0, 1)]
            .map(|(i, j)| vectors.map(|vector| Parts::from_slice(&[vector[i], vector[j]])));
        let mut product: Parts = rows.iter().map(|minor| self.determinant(minor)).collect();
        product.resize(a.len(), self.float(0.0));
        Some(product)
    }

    /// The only operand, or the first less the second.
    fn difference(&mut self, operands: &[Vec<Parts>]) -> Option<Parts> {
        vectors(operands).map(|[a, b]| self.minus(a, b)).or_else(|| vectors(operands).map(|[a]| a.clone()))
    }

    fn length(&mut self, vector: &[Value]) -> Value {
        let square = self.dot(vector, vector);
        self.op(Cl::sqrt, &[square])
    }

    /// The zero vector stays as it is.
    fn normal(&mut self, vector: &[Value]) -> Parts {
        let (length, one) = (self.length(vector), self.float(1.0));
        let is_zero = self.is(length, Op::FOrdEqual, 0.0);
        let divisor = self.cx.select(is_zero, one, length);
        self.each(Op::FDiv, vector, divisor)
    }

    fn largest(&mut self, vector: &[Value]) -> Value {
        let sizes: Parts = vector.iter().map(|&component| self.op(Cl::fabs, &[component])).collect();
        sizes[1..].iter().fold(sizes[0], |most, &size| self.op(Cl::fmax, &[most, size]))
    }

    /// A power of two that keeps the squares of a vector from overflowing and from vanishing.
    fn scale(&mut self, largest: Value) -> Value {
        let (large, small, down, up) = match self.scalar {
            Scalar::F32 => (60, -50, -70, 100),
            _ => (500, -480, -600, 600),
        };
        let [is_large, is_small] = [(Op::FOrdGreaterThan, large), (Op::FOrdLessThan, small)]
            .map(|(op, power)| self.is(largest, op, 2f64.powi(power)));
        let [down, up, one] = [down, up, 0].map(|power| self.float(2f64.powi(power)));
        let otherwise = self.cx.select(is_small, up, one);
        self.cx.select(is_large, down, otherwise)
    }

    /// Runs `function` on the vector in single precision at least, since halves have too little range.
    fn widened(
        &mut self,
        vector: &[Value],
        function: impl FnOnce(&mut Math<'_, '_>, &[Value]) -> Parts,
    ) -> Parts {
        let (own, wide) = (self.scalar, Scalar::F32.max(self.scalar));
        let vector: Parts =
            vector.iter().map(|&value| self.cx.convert(Op::FConvert, wide, own, value)).collect();
        let result = function(&mut Math { cx: self.cx, scalar: wide }, &vector);
        result.into_iter().map(|value| self.cx.convert(Op::FConvert, own, wide, value)).collect()
    }

    fn careful_length(&mut self, vector: &[Value]) -> Parts {
        self.widened(vector, |math, vector| {
            let largest = math.largest(vector);
            let scale = math.scale(largest);
            let scaled = math.each(Op::FMul, vector, scale);
            let length = math.length(&scaled);
            math.each(Op::FDiv, &[length], scale)
        })
    }

    /// Where a component is infinite, the infinite ones count as one and the others as zero.
    fn careful_normal(&mut self, vector: &[Value]) -> Parts {
        self.widened(vector, |math, vector| {
            let (largest, zero, one) = (math.largest(vector), math.float(0.0), math.float(1.0));
            let (has_infinity, scale) = (math.is(largest, Op::FOrdEqual, f64::INFINITY), math.scale(largest));
            let scale = math.cx.select(has_infinity, zero, scale);
            let tame = |&value: &Value| {
                let is_infinite = math.cx.test(Op::IsInf, math.scalar, &[value]);
                let (unit, scaled) =
                    (math.op(Cl::copysign, &[one, value]), math.op(Op::FMul, &[value, scale]));
                math.cx.select(is_infinite, unit, scaled)
            };
            let tamed: Parts = vector.iter().map(tame).collect();
            math.normal(&tamed)
        })
    }

    fn face_forward(&mut self, [normal, incident, reference]: [&Parts; 3]) -> Parts {
        let facing = self.dot(reference, incident);
        let is_kept = self.is(facing, Op::FOrdLessThan, 0.0);
        let turned: Parts = normal.iter().map(|&component| self.op(Op::FNegate, &[component])).collect();
        self.choose(is_kept, normal, &turned)
    }

    fn reflect(&mut self, [incident, normal]: [&Parts; 2]) -> Parts {
        let along = self.dot(normal, incident);
        let twice = self.op(Op::FAdd, &[along, along]);
        let step = self.each(Op::FMul, normal, twice);
        self.minus(incident, &step)
    }

    fn refract(&mut self, [incident, normal, ratio]: [&Parts; 3]) -> Parts {
        let (eta, cosine, one, zero) =
            (ratio[0], self.dot(normal, incident), self.float(1.0), self.float(0.0));
        let [eta_squared, cosine_squared] = [eta, cosine].map(|value| self.op(Op::FMul, &[value, value]));
        let sine_squared = self.op(Op::FSub, &[one, cosine_squared]);
        let bent = self.op(Op::FMul, &[eta_squared, sine_squared]);
        let k = self.op(Op::FSub, &[one, bent]);
        let root = self.op(Cl::sqrt, &[k]);
        let factor = self.op(Cl::fma, &[eta, cosine, root]);
        let (along, across) = (self.each(Op::FMul, incident, eta), self.each(Op::FMul, normal, factor));
        let (refracted, is_reflected) = (self.minus(&along, &across), self.is(k, Op::FOrdLessThan, 0.0));
        self.choose(is_reflected, &Parts::from_elem(zero, refracted.len()), &refracted)
    }
}
