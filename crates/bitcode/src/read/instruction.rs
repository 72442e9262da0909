//! The records of instructions.

use super::function::{BodyReader, FORWARD};
use super::{Fields, Reader, in_range, known, signed, too_short};
use crate::codes::{call, function};
use crate::error::{Error, Result};
use crate::ir::*;

type Typed = (Op, TypeId);

impl Reader<'_> {
    /// Bitcode has one number for an integer operator and its floating-point twin.
    #[inline]
    pub(super) fn binary_op(&self, code: u64, ty: TypeId) -> Result<BinaryOp> {
        let types = &self.module.types;
        let float_bit = if types[types.scalar(ty)].is_float() { BinaryOp::FLOAT_BIT } else { 0 };
        known(BinaryOp::from_code, code | float_bit, "binary operator")
    }
}

fn mistyped(keyword: &str) -> Error {
    Error::damaged(format_args!("an operand of `{keyword}` has the wrong type"))
}

impl BodyReader<'_, '_> {
    /// The number of the value that is `distance` before the next one.
    #[inline]
    fn number(&self, distance: u64) -> usize {
        (self.reader.values.len() as u32).wrapping_sub(distance as u32) as usize
    }

    #[inline]
    fn numbered(&mut self, number: usize) -> Value {
        self.reader.values.get(number).copied().unwrap_or_else(|| {
            self.has_forward_reference = true;
            Value::Inst(InstId::new(number | FORWARD))
        })
    }

    #[inline]
    fn value(&mut self, fields: &mut Fields<'_>) -> Result<Value> {
        Ok(self.numbered(self.number(fields.next()?)))
    }

    /// Reads a value that is followed by its type if it is defined later.
    #[inline(always)]
    pub(super) fn typed(&mut self, fields: &mut Fields<'_>) -> Result<(Value, TypeId)> {
        let value = self.value(fields)?;
        match self.reader.module.type_of(value, &self.body) {
            Some(ty) => Ok((value, ty)),
            None => Ok((value, self.ty(fields)?)),
        }
    }

    #[inline]
    fn ty(&self, fields: &mut Fields<'_>) -> Result<TypeId> {
        self.reader.type_id(fields.next()?)
    }

    #[inline]
    fn block(&self, fields: &mut Fields<'_>) -> Result<BlockId> {
        in_range(fields.next()?, self.block_count, "block").map(BlockId::new)
    }

    /// `element`, or a vector of it if `shape` is a vector.
    fn shaped(&mut self, element: TypeId, shape: TypeId) -> TypeId {
        let types = &mut self.reader.module.types;
        types.vector_length(shape).map_or(element, |length| types.intern(Type::Vector { element, length }))
    }

    #[inline(always)]
    pub(super) fn instruction(&mut self, code: u64, fields: &mut Fields<'_>) -> Result<Typed> {
        let refuse =
            |keyword| Err(Error::unsupported(format_args!("the instruction `{keyword}` is not supported")));
        match code {
            function::LOAD | function::ATOMIC_LOAD => {
                let (pointer, ty) = (self.typed(fields)?.0, self.ty(fields)?);
                Ok((Op::Load { pointer, access: access(fields)? }, ty))
            }
            function::STORE | function::ATOMIC_STORE => {
                let (pointer, value) = (self.typed(fields)?.0, self.typed(fields)?.0);
                Ok((Op::Store { pointer, value, access: access(fields)? }, self.void))
            }
            function::BINARY => {
                let ((left, ty), right) = (self.typed(fields)?, self.value(fields)?);
                let op = self.reader.binary_op(fields.next()?, ty)?;
                Ok((Op::Binary { op, left, right, flags: Flags(fields.optional() as u8) }, ty))
            }
            function::CAST => {
                let (value, ty) = (self.typed(fields)?.0, self.ty(fields)?);
                Ok((Op::Cast { op: known(CastOp::from_code, fields.next()?, "cast")?, value }, ty))
            }
            function::GEP => self.address(fields),
            function::CALL => self.call(fields),
            function::ALLOCA => self.alloca(fields),
            function::PHI => self.phi(fields),
            function::UNARY | function::COMPARE | function::SELECT | function::FREEZE => {
                self.scalar(code, fields)
            }
            function::EXTRACT_ELEMENT..=function::SHUFFLE => self.vector(code, fields),
            function::EXTRACT_VALUE | function::INSERT_VALUE => self.aggregate(code, fields),
            function::FENCE | function::COMPARE_EXCHANGE | function::ATOMIC_RMW => self.atomic(code, fields),
            function::RETURN..=function::SWITCH | function::UNREACHABLE => {
                Ok((self.terminator(code, fields)?, self.void))
            }
            function::INVOKE => refuse("invoke"),
            function::VA_ARG => refuse("va_arg"),
            function::INDIRECT_BRANCH => refuse("indirectbr"),
            function::RESUME => refuse("resume"),
            function::LANDING_PAD => refuse("landingpad"),
            function::CALL_BRANCH => refuse("callbr"),
            _ => Err(Error::unsupported(format_args!("instruction record {code} is not known"))),
        }
    }

    fn terminator(&mut self, code: u64, fields: &mut Fields<'_>) -> Result<Op> {
        Ok(match code {
            function::RETURN if fields.is_empty() => Op::Return(None),
            function::RETURN => Op::Return(Some(self.typed(fields)?.0)),
            function::BRANCH if fields.0.len() == 1 => Op::Branch(self.block(fields)?),
            function::BRANCH => Op::BranchIf {
                then: self.block(fields)?,
                otherwise: self.block(fields)?,
                condition: self.value(fields)?,
            },
            function::SWITCH => {
                fields.next()?;
                let (selector, default) = (self.value(fields)?, self.block(fields)?);
                let mut cases = Vec::new();
                while !fields.is_empty() {
                    cases
                        .push(Edge { value: self.reader.value(fields.next()?)?, block: self.block(fields)? });
                }
                Op::Switch { selector, default, cases: self.reader.module.lists.edges.add(cases) }
            }
            _ => Op::Unreachable,
        })
    }

    fn scalar(&mut self, code: u64, fields: &mut Fields<'_>) -> Result<Typed> {
        let (value, ty) = self.typed(fields)?;
        Ok(match code {
            function::UNARY => {
                fields.next()?;
                (Op::FNeg { value, flags: Flags(fields.optional() as u8) }, ty)
            }
            function::COMPARE => {
                let right = self.value(fields)?;
                let predicate = known(Predicate::from_code, fields.next()?, "predicate")?;
                let op = Op::Compare { predicate, left: value, right, flags: Flags(fields.optional() as u8) };
                let boolean = self.reader.module.types.intern(Type::Int(1));
                (op, self.shaped(boolean, ty))
            }
            function::SELECT => (
                Op::Select { then: value, otherwise: self.value(fields)?, condition: self.typed(fields)?.0 },
                ty,
            ),
            _ => (Op::Freeze(value), ty),
        })
    }

    fn vector(&mut self, code: u64, fields: &mut Fields<'_>) -> Result<Typed> {
        let (vector, ty) = self.typed(fields)?;
        let element = self.reader.module.types.scalar(ty);
        Ok(match code {
            function::EXTRACT_ELEMENT => {
                (Op::ExtractElement { vector, index: self.typed(fields)?.0 }, element)
            }
            function::INSERT_ELEMENT => {
                (Op::InsertElement { vector, element: self.value(fields)?, index: self.typed(fields)?.0 }, ty)
            }
            _ => {
                let (second, (mask, shape)) = (self.value(fields)?, self.typed(fields)?);
                (Op::ShuffleVector { first: vector, second, mask }, self.shaped(element, shape))
            }
        })
    }

    fn aggregate(&mut self, code: u64, fields: &mut Fields<'_>) -> Result<Typed> {
        let (aggregate, ty) = self.typed(fields)?;
        let member = if code == function::INSERT_VALUE { Some(self.typed(fields)?.0) } else { None };
        let module = &mut self.reader.module;
        let indices = module.lists.indices.add(fields.0.iter().map(|&index| index as u32));
        match member {
            Some(member) => Ok((Op::InsertValue { aggregate, member, indices }, ty)),
            None => {
                let member =
                    super::verify::member_at(module, ty, indices).ok_or_else(|| mistyped("extractvalue"))?;
                Ok((Op::ExtractValue { aggregate, indices }, member))
            }
        }
    }

    fn phi(&mut self, fields: &mut Fields<'_>) -> Result<Typed> {
        let ty = self.ty(fields)?;
        let mut edges = Vec::with_capacity(fields.0.len() / 2);
        // An odd field at the end holds fast-math flags.
        while fields.0.len() >= 2 {
            let value = self.numbered(self.number(signed(fields.next()?)));
            edges.push(Edge { value, block: self.block(fields)? });
        }
        Ok((Op::Phi(self.reader.module.lists.edges.add(edges)), ty))
    }

    fn alloca(&mut self, fields: &mut Fields<'_>) -> Result<Typed> {
        let allocated = self.ty(fields)?;
        fields.next()?;
        let count = self.numbered(fields.next()? as u32 as usize);
        let packed = fields.next()?;
        let align = Align((packed & 0x1F | packed >> 3 & 0xE0) as u8);
        Ok((Op::Alloca { allocated, count, align }, self.reader.pointer_to(allocated, fields.optional())))
    }

    fn address(&mut self, fields: &mut Fields<'_>) -> Result<Typed> {
        let (inbounds, source) = (fields.next()? & 1 != 0, self.ty(fields)?);
        let (base, mut ty) = self.typed(fields)?;
        let mut shape = ty;
        self.operands.clear();
        while !fields.is_empty() {
            let (index, index_type) = self.typed(fields)?;
            self.operands.push(index);
            if self.reader.module.types.vector_length(index_type).is_some() {
                shape = index_type;
            }
        }
        let module = &mut self.reader.module;
        let indices = module.lists.values.add(self.operands.iter().copied());
        ty = module.types.scalar(ty);
        if let Type::Pointer { address_space, pointee: Some(_) } = module[ty] {
            let pointee = module.indexed_type(source, indices).ok_or_else(|| mistyped("getelementptr"))?;
            ty = self.reader.pointer_to(pointee, address_space.into());
        }
        Ok((Op::GetElementPtr { source, base, indices, inbounds }, self.shaped(ty, shape)))
    }

    fn atomic(&mut self, code: u64, fields: &mut Fields<'_>) -> Result<Typed> {
        if code == function::FENCE {
            return Ok((
                Op::Fence { ordering: ordering(fields.next()?)?, scope: fields.next()? as u8 },
                self.void,
            ));
        }
        let (pointer, (value, ty)) = (self.typed(fields)?.0, self.typed(fields)?);
        let access = |volatile: u64, order: u64, scope: u64, align: u64| -> Result<Access> {
            Ok(Access {
                align: Align(align as u8),
                volatile: volatile != 0,
                ordering: ordering(order)?,
                scope: scope as u8,
            })
        };
        match (code, fields.0) {
            (function::ATOMIC_RMW, &[op, volatile, order, scope, align, ..]) => {
                let op = known(RmwOp::from_code, op, "atomicrmw operation")?;
                Ok((Op::AtomicRmw { op, pointer, value, access: access(volatile, order, scope, align)? }, ty))
            }
            (function::COMPARE_EXCHANGE, &[_, volatile, order, scope, failure, weak, align, ..]) => {
                let (new, access) = (self.value(fields)?, access(volatile, order, scope, align)?);
                let op = Op::CmpXchg {
                    pointer,
                    expected: value,
                    new,
                    access,
                    failure: ordering(failure)?,
                    weak: weak != 0,
                };
                let types = &mut self.reader.module.types;
                let fields = [ty, types.intern(Type::Int(1))].into();
                Ok((op, types.intern(Type::Struct { name: None, fields, packed: false })))
            }
            _ => Err(too_short()),
        }
    }

    fn call(&mut self, fields: &mut Fields<'_>) -> Result<Typed> {
        let attributes = self.reader.attributes_id(fields.next()?)?;
        let markers = fields.next()?;
        let flags = Flags(if markers & call::HAS_FAST_MATH != 0 { fields.next()? as u8 } else { 0 });
        let signature = self.ty(fields)?;
        let callee = self.typed(fields)?.0;
        let known =
            self.reader.module.types.signature(signature).filter(|_| markers & call::EXPLICIT_TYPE != 0);
        let (result, count) =
            known.map(|(result, all)| (result, all.len())).ok_or_else(|| mistyped("call"))?;
        self.operands.clear();
        for position in 0..count {
            let types = &self.reader.module.types;
            let argument = if types
                .signature(signature)
                .is_some_and(|(_, all)| matches!(types[all[position]], Type::Metadata))
            {
                Value::Metadata(self.reader.metadata_id(self.number(fields.next()?) as u64)?)
            } else {
                self.value(fields)?
            };
            self.operands.push(argument);
        }
        while !fields.is_empty() {
            let argument = self.typed(fields)?.0;
            self.operands.push(argument);
        }
        let arguments = self.reader.module.lists.values.add(self.operands.iter().copied());
        let convention = CallingConvention((markers >> 1 & 0x3FF) as u16);
        let tail = markers & call::TAIL != 0;
        Ok((Op::Call(Call { callee, signature, arguments, attributes, convention, flags, tail }), result))
    }
}

#[inline]
fn ordering(code: u64) -> Result<Ordering> {
    known(Ordering::from_code, code, "atomic ordering")
}

/// The last fields of a load or a store.
#[inline]
fn access(fields: &mut Fields<'_>) -> Result<Access> {
    let plain = Access::plain(Align(fields.next()? as u8), fields.next()? != 0);
    if fields.is_empty() {
        return Ok(plain);
    }
    Ok(Access { ordering: ordering(fields.next()?)?, scope: fields.next()? as u8, ..plain })
}
