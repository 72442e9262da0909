//! The instructions of `OpenCL.std` and `GLSL.std.450` that touch memory or mix components.

use spirvkit_core::spec::{FPRoundingMode, GlslStd450 as Glsl, Op, OpenClStd as Cl};
use spirvkit_core::{Id, Instruction};
use spirvkit_eval::{Code, Operation, Scalar};

use super::Lowering;
use crate::Result;
use crate::ir::{self, Access, Parts, Value};

pub(super) fn lower(cx: &mut Lowering<'_>, inst: Instruction<'_>) -> Result<Option<Parts>> {
    match Code::of(inst) {
        Code::OpenCl(code) => opencl(cx, inst, code),
        Code::Glsl(code) => glsl(cx, inst, code),
        _ => Ok(None),
    }
}

fn opencl(cx: &mut Lowering<'_>, inst: Instruction<'_>, code: Cl) -> Result<Option<Parts>> {
    let (ty, operands) = (inst.id(1), inst.ids_from(5));
    Ok(Some(match code {
        Cl::prefetch => Parts::new(),
        Cl::vloadn | Cl::vload_half | Cl::vload_halfn | Cl::vloada_halfn => load_vector(cx, inst, code)?,
        _ if code == Cl::vstoren || (Cl::vstore_half.0..=Cl::vstorea_halfn_r.0).contains(&code.0) => {
            store_vector(cx, inst, code)?
        }
        Cl::fract | Cl::frexp | Cl::lgamma_r | Cl::modf | Cl::remquo | Cl::sincos => {
            with_output(cx, inst, code)?
        }
        Cl::u_abs => cx.parts(inst.id(5))?,
        Cl::s_mul24 | Cl::u_mul24 => cx.componentwise(Op::IMul, ty, operands)?,
        Cl::s_mad24 | Cl::u_mad24 => {
            let (scalar, products) =
                (cx.types.component(ty)?, cx.componentwise(Op::IMul, ty, &[inst.id(5), inst.id(6)])?);
            products
                .into_iter()
                .zip(cx.parts(inst.id(7))?)
                .map(|(a, b)| cx.op(Op::IAdd, scalar, &[a, b]))
                .collect()
        }
        Cl::select => {
            let [no, yes, conditions] = [cx.parts(inst.id(5))?, cx.parts(inst.id(6))?, cx.parts(inst.id(7))?];
            let op = if conditions.len() == 1 { Op::INotEqual } else { Op::SLessThan };
            let choose = |(condition, (yes, no))| {
                let condition = cx.test_with(op, condition, 0);
                cx.select(condition, yes, no)
            };
            conditions.into_iter().zip(yes.into_iter().zip(no)).map(choose).collect()
        }
        Cl::shuffle | Cl::shuffle2 => {
            let (&mask, sources) = operands.split_last().ok_or_else(|| cx.invalid("it has no operands"))?;
            let (sources, mask) = (cx.all_parts(sources)?, cx.parts(mask)?);
            let pick = |index| {
                let index = cx.op_with(Op::UMod, index, sources.len() as u64);
                cx.pick(&sources, index)
            };
            mask.into_iter().filter_map(pick).collect()
        }
        _ => return Ok(None),
    }))
}

/// Where vector `offset` of `count` components is, and how it is accessed.
fn vector_place(
    cx: &mut Lowering<'_>,
    [offset, pointer]: [Id; 2],
    scalar: Scalar,
    count: usize,
    is_aligned: bool,
) -> Result<([Value; 2], Access)> {
    let (offset, pointer, size) = (cx.scalar(offset)?, cx.pointer(pointer)?, scalar.bytes());
    let stride = size * if is_aligned { count.next_power_of_two() } else { count };
    let count = u8::try_from(count)
        .ok()
        .filter(|count| (1..=16).contains(count))
        .ok_or_else(|| cx.invalid("its vector is too long"))?;
    let access = Access::new(size as u8, count, if is_aligned { stride } else { size } as u32);
    Ok((cx.advance(pointer, offset, stride as u64), access))
}

fn load_vector(cx: &mut Lowering<'_>, inst: Instruction<'_>, code: Cl) -> Result<Parts> {
    let (scalar, count) = (cx.types.component(inst.id(1))?, cx.types.count(inst.id(1))?);
    let stored = if code == Cl::vloadn { scalar } else { Scalar::F16 };
    let (pointer, access) =
        vector_place(cx, [inst.id(5), inst.id(6)], stored, count, code == Cl::vloada_halfn)?;
    Ok(cx
        .load_run(pointer, 0, access)
        .into_iter()
        .map(|value| cx.convert(Op::FConvert, scalar, stored, value))
        .collect())
}

fn store_vector(cx: &mut Lowering<'_>, inst: Instruction<'_>, code: Cl) -> Result<Parts> {
    let (scalar, mut parts) = (cx.component_of(inst.id(5))?, cx.parts(inst.id(5))?);
    let stored = if code == Cl::vstoren { scalar } else { Scalar::F16 };
    if stored != scalar {
        let narrow = Operation {
            rounding: inst.get::<FPRoundingMode>(8),
            ..Operation::new(Op::FConvert, stored, &[scalar])
        };
        parts.iter_mut().for_each(|part| *part = cx.operate(narrow, &[*part]));
    }
    let is_aligned = matches!(code, Cl::vstorea_halfn | Cl::vstorea_halfn_r);
    let (pointer, access) = vector_place(cx, [inst.id(6), inst.id(7)], stored, parts.len(), is_aligned)?;
    cx.store_run(pointer, 0, access, &parts);
    Ok(Parts::new())
}

/// An instruction whose last operand points to where its second result goes.
fn with_output(cx: &mut Lowering<'_>, inst: Instruction<'_>, code: Cl) -> Result<Parts> {
    let (&target, operands) =
        inst.ids_from(5).split_last().ok_or_else(|| cx.invalid("it has no operands"))?;
    let (pointer, ty) = (cx.pointer(target)?, cx.types.pointer(cx.type_of(target)?)?.1);
    let is_float = matches!(code, Cl::fract | Cl::modf | Cl::sincos);
    let scalar = if is_float {
        cx.types.component(inst.id(1))?
    } else {
        cx.types.component(ty).unwrap_or(Scalar::I32)
    };
    let second = if code == Cl::sincos { Code::OpenCl(Cl::cos) } else { Code::OpenClOutput(code) };
    let operation = Operation { result: scalar, ..cx.operation(second, inst.id(1), operands)? };
    let output = cx.apply(operation, cx.types.count(inst.id(1))?, operands)?;
    let size = scalar.bytes() as u8;
    cx.store_run(
        pointer,
        0,
        Access::new(size, output.len().min(16) as u8, size.into()),
        &output[..output.len().min(16)],
    );
    cx.componentwise(code, inst.id(1), operands)
}

fn glsl(cx: &mut Lowering<'_>, inst: Instruction<'_>, code: Glsl) -> Result<Option<Parts>> {
    let (ty, operands) = (inst.id(1), inst.ids_from(5));
    Ok(Some(match code {
        Glsl::Modf => with_output(cx, inst, Cl::modf)?,
        Glsl::Frexp => with_output(cx, inst, Cl::frexp)?,
        Glsl::ModfStruct | Glsl::FrexpStruct => {
            let code = if code == Glsl::ModfStruct { Cl::modf } else { Cl::frexp };
            let mut parts = cx.componentwise(code, cx.types.element(ty, 0)?.0, operands)?;
            parts.extend(cx.componentwise(Code::OpenClOutput(code), cx.types.element(ty, 1)?.0, operands)?);
            parts
        }
        Glsl::PackSnorm4x8 | Glsl::PackSnorm2x16 => pack(cx, inst.id(5), Packing::Signed)?,
        Glsl::PackUnorm4x8 | Glsl::PackUnorm2x16 => pack(cx, inst.id(5), Packing::Unsigned)?,
        Glsl::PackHalf2x16 => pack(cx, inst.id(5), Packing::Half)?,
        Glsl::UnpackSnorm4x8 | Glsl::UnpackSnorm2x16 => unpack(cx, inst, Packing::Signed)?,
        Glsl::UnpackUnorm4x8 | Glsl::UnpackUnorm2x16 => unpack(cx, inst, Packing::Unsigned)?,
        Glsl::UnpackHalf2x16 => unpack(cx, inst, Packing::Half)?,
        Glsl::PackDouble2x32 | Glsl::UnpackDouble2x32 => {
            let parts = cx.parts(inst.id(5))?;
            cx.regroup(&parts, if code == Glsl::PackDouble2x32 { 8 } else { 4 })
        }
        _ => return Ok(None),
    }))
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Packing {
    Signed,
    Unsigned,
    Half,
}

impl Packing {
    /// The type of each of `count` fields of a word, the least value, and the number that stands for one.
    fn fields(self, cx: &mut Lowering<'_>, count: usize) -> (Scalar, Value, Value) {
        let field = ir::integer(if count == 4 { 1 } else { 2 });
        let (least, unit) =
            if self == Self::Signed { (-1.0, field.mask() >> 1) } else { (0.0, field.mask()) };
        (field, cx.float(Scalar::F32, least), cx.float(Scalar::F32, unit as f64))
    }
}

fn pack(cx: &mut Lowering<'_>, vector: Id, packing: Packing) -> Result<Parts> {
    let mut parts = cx.parts(vector)?;
    let ((field, least, unit), one) = (packing.fields(cx, parts.len()), cx.float(Scalar::F32, 1.0));
    for part in &mut parts {
        *part = if packing == Packing::Half {
            cx.convert(Op::FConvert, Scalar::F16, Scalar::F32, *part)
        } else {
            let clamped = cx.op(Cl::fclamp, Scalar::F32, &[*part, least, one]);
            let scaled = cx.op(Op::FMul, Scalar::F32, &[clamped, unit]);
            let whole = cx.op(Cl::rint, Scalar::F32, &[scaled]);
            cx.convert(
                if packing == Packing::Signed { Op::ConvertFToS } else { Op::ConvertFToU },
                field,
                Scalar::F32,
                whole,
            )
        };
    }
    Ok(cx.regroup(&parts, 4))
}

fn unpack(cx: &mut Lowering<'_>, inst: Instruction<'_>, packing: Packing) -> Result<Parts> {
    let (word, (field, least, unit)) =
        (cx.parts(inst.id(5))?, packing.fields(cx, cx.types.count(inst.id(1))?));
    let mut parts = cx.regroup(&word, field.bytes() as u8);
    for part in &mut parts {
        *part = if packing == Packing::Half {
            cx.convert(Op::FConvert, Scalar::F32, Scalar::F16, *part)
        } else {
            let whole = cx.convert(
                if packing == Packing::Signed { Op::ConvertSToF } else { Op::ConvertUToF },
                Scalar::F32,
                field,
                *part,
            );
            let scaled = cx.op(Op::FDiv, Scalar::F32, &[whole, unit]);
            cx.op(Cl::fmax, Scalar::F32, &[scaled, least])
        };
    }
    Ok(parts)
}
