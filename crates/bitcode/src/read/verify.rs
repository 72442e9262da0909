//! Checks that operands have fitting types, so that users of a module can rely on them.

use crate::error::{Error, Result};
use crate::ir::*;

pub(super) fn constant(module: &Module, constant: &Constant) -> Result<()> {
    let checker = Checker { module, body: &Body::default(), returned: constant.ty };
    let ty = &module[constant.ty];
    let has_members = |count: usize| ty.member_count() == Some(count as u64);
    let fits = match &constant.kind {
        ConstantKind::Null | ConstantKind::Undef | ConstantKind::Poison => checker.is_data(constant.ty),
        ConstantKind::Bits(_) | ConstantKind::Other(_) => true,
        ConstantKind::Wide(_) => matches!(ty, Type::Int(65..) | Type::Other(_)),
        ConstantKind::Data(elements) => {
            let bits =
                ty.member(0).filter(|_| !matches!(ty, Type::Struct { .. })).and_then(|ty| module[ty].bits());
            let fit = |bits: u32| elements.iter().all(|element| element.unbounded_shr(bits) == 0);
            has_members(elements.len()) && bits.is_some_and(|bits| bits <= 64 && fit(bits))
        }
        ConstantKind::Aggregate(members) => {
            let members = &module[*members];
            has_members(members.len())
                && (0..).zip(members).all(|(index, &value)| checker.ty(value) == ty.member(index))
        }
        ConstantKind::Expression(op) => checker.op(op, constant.ty) == Some(true),
    };
    if fits {
        return Ok(());
    }
    Err(Error::damaged(format_args!(
        "a constant does not fit its type, {}",
        module.types.display(constant.ty)
    )))
}

/// Checks the instruction at `index`, whose operands have all been read.
#[inline(always)]
pub(super) fn instruction(module: &Module, body: &Body, returned: TypeId, index: usize) -> Result<()> {
    let Inst { op, ty, .. } = &body.instructions[index];
    let may_precede_phi = |inst: &Inst| matches!(inst.op, Op::Phi(_)) || inst.op.is_terminator();
    let is_in_place =
        !matches!(op, Op::Phi(_)) || body.instructions[..index].last().is_some_and(may_precede_phi);
    if is_in_place && (Checker { module, body, returned }).op(op, *ty) == Some(true) {
        return Ok(());
    }
    Err(Error::damaged(format_args!("instruction {index} has operands that do not fit it")))
}

impl Module {
    /// Whether `op` can have its operands and give a `ty`, in a `body` that returns a `returned`.
    #[inline]
    pub fn is_well_typed(&self, op: &Op, ty: TypeId, body: &Body, returned: TypeId) -> bool {
        Checker { module: self, body, returned }.op(op, ty) == Some(true)
    }
}

/// The type of the member of `ty` that `extractvalue` or `insertvalue` names.
pub(super) fn member_at(module: &Module, ty: TypeId, indices: List<u32>) -> Option<TypeId> {
    module[indices].first()?;
    module[indices].iter().try_fold(ty, |ty, &index| {
        let ty = &module[ty];
        ty.member(index.into())
            .filter(|_| !matches!(ty, Type::Vector { .. }) && ty.member_count() > Some(index.into()))
    })
}

struct Checker<'m> {
    module: &'m Module,
    body: &'m Body,
    returned: TypeId,
}

impl Checker<'_> {
    #[inline(always)]
    fn ty(&self, value: Value) -> Option<TypeId> {
        self.module.type_of(value, self.body)
    }

    #[inline]
    fn scalar(&self, ty: TypeId) -> &Type {
        &self.module[self.module.types.scalar(ty)]
    }

    #[inline]
    fn length(&self, ty: TypeId) -> Option<u32> {
        self.module.types.vector_length(ty)
    }

    #[inline]
    fn is_data(&self, ty: TypeId) -> bool {
        !matches!(
            self.module[ty],
            Type::Void | Type::Label | Type::Metadata | Type::Function { .. } | Type::Opaque(_)
        )
    }

    #[inline]
    fn is_int(&self, value: Value) -> Option<bool> {
        Some(matches!(self.module[self.ty(value)?], Type::Int(_)))
    }

    #[inline(always)]
    fn is_pointer(&self, value: Value) -> Option<bool> {
        Some(matches!(self.module[self.ty(value)?], Type::Pointer { .. }))
    }

    /// Whether `op` can have its operands and give a `ty`. `None` is as good as false.
    #[inline(always)]
    fn op(&self, op: &Op, ty: TypeId) -> Option<bool> {
        let module = self.module;
        Some(match *op {
            Op::Load { pointer, .. } => self.is_pointer(pointer)? && self.is_data(ty),
            Op::Store { pointer, value, .. } => self.is_pointer(pointer)? && self.is_data(self.ty(value)?),
            Op::Binary { op, left, right, .. } => {
                let fits = if op.is_float() {
                    self.scalar(ty).is_float()
                } else {
                    matches!(self.scalar(ty), Type::Int(_))
                };
                fits && self.ty(left)? == ty && self.ty(right)? == ty
            }
            Op::GetElementPtr { source, base, indices, .. } => {
                let is_index =
                    |&index: &Value| self.ty(index).is_some_and(|ty| matches!(self.scalar(ty), Type::Int(_)));
                module.indexed_type(source, indices)?;
                self.address_space(self.ty(base)?)? == self.address_space(ty)?
                    && module[indices].iter().all(is_index)
            }
            Op::Cast { op, value } => self.cast(op, self.ty(value)?, ty)?,
            Op::Call(call) => self.call(&call)?,
            Op::Alloca { allocated, count, .. } => self.is_data(allocated) && self.is_int(count)?,
            Op::Return(None) => module[self.returned] == Type::Void,
            Op::Return(Some(value)) => self.ty(value)? == self.returned,
            Op::Branch(_) | Op::BranchIf { .. } | Op::Switch { .. } => self.branch(op)?,
            Op::Unreachable | Op::Fence { .. } => true,
            Op::Phi(edges) => {
                self.is_data(ty) && module[edges].iter().all(|edge| self.ty(edge.value) == Some(ty))
            }
            _ => self.rarer_op(op, ty)?,
        })
    }

    fn rarer_op(&self, op: &Op, ty: TypeId) -> Option<bool> {
        let module = self.module;
        Some(match *op {
            Op::FNeg { value, .. } => self.ty(value)? == ty && self.scalar(ty).is_float(),
            Op::Freeze(value) => self.ty(value)? == ty,
            Op::Compare { predicate, left, right, .. } => {
                let compared = self.ty(left)?;
                let scalar = self.scalar(compared);
                let fits = if predicate.is_float() {
                    scalar.is_float()
                } else {
                    matches!(scalar, Type::Int(_) | Type::Pointer { .. })
                };
                fits && self.ty(right)? == compared
                    && *self.scalar(ty) == Type::Int(1)
                    && self.length(ty) == self.length(compared)
            }
            Op::Select { condition, then, otherwise } => {
                let condition = self.ty(condition)?;
                let shape_fits =
                    self.length(condition).is_none() || self.length(condition) == self.length(ty);
                *self.scalar(condition) == Type::Int(1)
                    && shape_fits
                    && self.ty(then)? == ty
                    && self.ty(otherwise)? == ty
            }
            Op::ExtractElement { vector, index } => {
                self.element(self.ty(vector)?)? == ty && self.is_int(index)?
            }
            Op::InsertElement { vector, element, index } => {
                self.ty(vector)? == ty && self.element(ty)? == self.ty(element)? && self.is_int(index)?
            }
            Op::ShuffleVector { first, second, mask } => {
                let (input, shape) = (self.ty(first)?, self.ty(mask)?);
                let mask_fits =
                    matches!(mask, Value::Constant(_)) && module[self.element(shape)?] == Type::Int(32);
                mask_fits
                    && self.ty(second)? == input
                    && self.element(input)? == self.element(ty)?
                    && self.length(shape) == self.length(ty)
            }
            Op::ExtractValue { aggregate, indices } => member_at(module, self.ty(aggregate)?, indices)? == ty,
            Op::InsertValue { aggregate, member, indices } => {
                self.ty(aggregate)? == ty && member_at(module, ty, indices)? == self.ty(member)?
            }
            Op::CmpXchg { pointer, expected, new, .. } => {
                self.is_pointer(pointer)?
                    && self.ty(expected)? == self.ty(new)?
                    && module[ty].member(0)? == self.ty(new)?
            }
            Op::AtomicRmw { pointer, value, .. } => self.is_pointer(pointer)? && self.ty(value)? == ty,
            _ => false,
        })
    }

    fn element(&self, vector: TypeId) -> Option<TypeId> {
        self.length(vector).map(|_| self.module.types.scalar(vector))
    }

    #[inline]
    fn address_space(&self, ty: TypeId) -> Option<u32> {
        match *self.scalar(ty) {
            Type::Pointer { address_space, .. } => Some(address_space),
            _ => None,
        }
    }

    fn branch(&self, op: &Op) -> Option<bool> {
        let operands_fit = match *op {
            Op::BranchIf { condition, .. } => self.module[self.ty(condition)?] == Type::Int(1),
            Op::Switch { selector, cases, .. } => {
                let is_case = |case: &Edge| {
                    matches!(case.value, Value::Constant(_)) && self.ty(case.value) == self.ty(selector)
                };
                self.is_int(selector)? && self.module[cases].iter().all(is_case)
            }
            _ => true,
        };
        Some(operands_fit && op.successors(&self.module.lists).all(|target| target.index() > 0))
    }

    fn call(&self, call: &Call) -> Option<bool> {
        let Type::Function { parameters, variadic, .. } = &self.module[call.signature] else { return None };
        let arguments = &self.module[call.arguments];
        let fits = |(&argument, &ty)| matches!(argument, Value::Metadata(_)) || self.ty(argument) == Some(ty);
        let count_fits = *variadic || arguments.len() == parameters.len();
        Some(self.is_pointer(call.callee)? && count_fits && arguments.iter().zip(parameters).all(fits))
    }

    fn cast(&self, op: CastOp, from: TypeId, to: TypeId) -> Option<bool> {
        use CastOp::*;
        use Type::{Int, Pointer};
        let (source, target) = (self.scalar(from), self.scalar(to));
        let total_bits =
            |ty| Some(u64::from(self.scalar(ty).bits()?) * u64::from(self.length(ty).unwrap_or(1)));
        let elements_fit = match (op, source, target) {
            (Trunc, Int(from), Int(to)) => from > to,
            (ZExt | SExt, Int(from), Int(to)) => from < to,
            (FpToUi | FpToSi, _, Int(_)) => source.is_float(),
            (UiToFp | SiToFp, Int(_), _) => target.is_float(),
            (FpTrunc | FpExt, ..) => source.is_float() && target.is_float() && source != target,
            (PtrToInt | PtrToAddr, Pointer { .. }, Int(_)) | (IntToPtr, Int(_), Pointer { .. }) => true,
            (AddrSpaceCast, Pointer { .. }, Pointer { .. }) => true,
            (Bitcast, Pointer { .. }, Pointer { .. }) => {
                let lanes = |ty| self.length(ty).unwrap_or(1);
                return Some(self.address_space(from) == self.address_space(to) && lanes(from) == lanes(to));
            }
            (Bitcast, Type::Other(_) | Type::Target { .. }, _)
            | (Bitcast, _, Type::Other(_) | Type::Target { .. }) => return Some(self.is_data(to)),
            (Bitcast, ..) => return Some(from == to || total_bits(from)? == total_bits(to)?),
            _ => false,
        };
        Some(elements_fit && self.length(from) == self.length(to))
    }
}
