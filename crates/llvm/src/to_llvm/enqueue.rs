//! Device-side enqueue, by the functions that clang calls for it.

use spirvkit_bitcode::{AttributeKind, CastOp, Op as IrOp, Type, TypeId, Value};
use spirvkit_core::spec::Op;
use spirvkit_core::{Id, Instruction};

use super::call::{Argument, Sort};
use super::emit::Val;
use super::types::GENERIC;
use super::{Result, Stop, Translator, refused};
use crate::builtins::{self, Form, Target};

/// The word that names the kernel of a block.
#[inline]
fn invoke_word(op: Op) -> Option<usize> {
    match op {
        Op::EnqueueKernel => Some(9),
        Op::GetKernelNDrangeSubGroupCount | Op::GetKernelNDrangeMaxSubGroupSize => Some(4),
        Op::GetKernelLocalSizeForSubgroupCount => Some(4),
        Op::GetKernelWorkGroupSize | Op::GetKernelPreferredWorkGroupSizeMultiple => Some(3),
        Op::GetKernelMaxNumSubgroups => Some(3),
        _ => None,
    }
}

/// What a mangled name calls a range, though it is passed by its address.
pub(super) const RANGE: &str = "ndrange_t";

/// The word that holds the range.
pub(super) fn range_word(op: Op) -> Option<usize> {
    match op {
        Op::EnqueueKernel => Some(5),
        Op::GetKernelNDrangeSubGroupCount | Op::GetKernelNDrangeMaxSubGroupSize => Some(3),
        _ => None,
    }
}

/// The function that `instruction` enqueues or asks about.
#[inline]
pub(super) fn invoked(instruction: Instruction<'_>) -> Option<Id> {
    instruction.get(invoke_word(instruction.op())?)
}

impl Translator<'_> {
    pub(super) fn kernel_address(&self, function: Id) -> Result {
        let kernel = self.symbols.kernels.get(&function);
        let kernel = kernel.ok_or_else(|| refused(format_args!("{function} is not a kernel")))?;
        Ok(Val { value: Value::Function(*kernel), ty: self.common.private_pointer })
    }

    /// How many dimensions the sizes of a range have.
    pub(super) fn dimensions(&self, sizes: Val) -> u64 {
        self.out[sizes.ty].member_count().unwrap_or(1)
    }

    /// `ndrange_1D` and its like, which take a global size, then a local size too, then an offset first.
    pub(super) fn range(&mut self, instruction: Instruction<'_>, ty: TypeId) -> Result {
        let [global, local, offset] = self.operands(instruction)?;
        let form = Form::Range(self.dimensions(global) as u32);
        let row = builtins::targeting(Target::Core(Op::BuildNDRange)).find(|row| row.form == form);
        let sizes = match [local, offset].map(|sizes| self.is_null(sizes)) {
            [true, true] => &[global][..],
            [false, true] => &[global, local],
            _ => &[offset, global, local],
        };
        let pass = |&sizes: &Val| match self.out[sizes.ty] {
            Type::Array { element, .. } => {
                let array = self.spill(sizes)?;
                let first = Argument::new(self.element_address(sizes.ty, array, 0)?);
                Ok(Argument { constant: true, ..first.pointing_to(element).unsigned(true) })
            }
            _ => self.count(sizes, self.common.size),
        };
        let arguments = sizes.iter().map(pass).collect::<Result<Vec<_>>>()?;
        self.call_for_range(&row.ok_or(Stop::NoFunction)?.name, &arguments, ty)
    }

    /// Calls a function that leaves its result where its first argument points.
    pub(super) fn call_for_range(&mut self, name: &str, arguments: &[Argument], ty: TypeId) -> Result {
        let place = self.temporary(ty)?;
        let result =
            Argument { passing: Some(AttributeKind::STRUCT_RET), ..Argument::new(place).pointing_to(ty) };
        self.call_built_in(name, &[&[result], arguments].concat(), self.common.void, Sort::Effectful)?;
        self.load(place, ty)
    }

    /// A call that takes a block as its kernel and its literal, which holds its own size and alignment.
    pub(super) fn block_call(&mut self, instruction: Instruction<'_>, ty: TypeId) -> Result {
        let op = instruction.op();
        let at = invoke_word(op).ok_or(Stop::NoFunction)?;
        let mut arguments =
            (3..at).map(|at| self.argument(instruction.id(at))).collect::<Result<Vec<_>>>()?;
        let local_sizes = if op == Op::EnqueueKernel { instruction.ids_from(at + 4) } else { &[] };
        if let [_, _, _, count, waited, returned] = arguments[..] {
            if self.is_null(count.val) && self.is_null(returned.val) {
                arguments.truncate(3);
            } else {
                arguments[4].val = self.in_address_space(waited.val, GENERIC)?;
                arguments[5].val = self.in_address_space(returned.val, GENERIC)?;
            }
        }
        let form = Form::Block(arguments.len() as u8);
        let mut rows = builtins::targeting(Target::Core(op)).filter(|row| row.form == form);
        let row = rows
            .find(|row| row.name.contains("varargs") != local_sizes.is_empty())
            .ok_or(Stop::NoFunction)?;
        if let Some(range) = arguments.get_mut(if op == Op::EnqueueKernel { 2 } else { 0 }) {
            // The specification has the range by value, and compilers write its address.
            if !self.is_pointer(range.val.ty) {
                *range = Argument::new(self.spill(range.val)?).pointing_to(range.val.ty);
            }
            let is_sized = range.pointee.is_some_and(|ty| matches!(self.out[ty], Type::Struct { .. }));
            range.passing = (row.name.ends_with("_basic") && is_sized).then_some(AttributeKind::BY_VAL);
        }
        let (kernel, generic) = (self.kernel_address(instruction.id(at))?.value, self.pointer_type(GENERIC));
        let kernel = self.expression(IrOp::Cast { op: CastOp::AddrSpaceCast, value: kernel }, generic)?;
        let literal =
            self.value(instruction.id(at + 1)).and_then(|val| self.in_address_space(val, GENERIC))?;
        arguments.extend([kernel, literal].map(Argument::new));
        if !local_sizes.is_empty() {
            arguments.extend(
                [self.int(local_sizes.len() as u32), self.size_array(local_sizes)?].map(Argument::new),
            );
        }
        self.call_built_in(&row.name, &arguments, ty, Sort::Effectful)
    }

    /// The address of an array of the sizes, which compilers write as addresses too.
    fn size_array(&mut self, sizes: &[Id]) -> Result {
        let size_type = self.common.size;
        let ty = self.out.types.intern(Type::Array { element: size_type, length: sizes.len() as u64 });
        let array = self.temporary(ty)?;
        for (index, &id) in (0..).zip(sizes) {
            let Argument { val, pointee, .. } = self.argument(id)?;
            let stored = pointee.filter(|&ty| matches!(self.out[ty], Type::Int(_))).unwrap_or(size_type);
            let size = if self.is_pointer(val.ty) { self.load(val, stored)? } else { val };
            let (size, place) =
                (self.resize(size, size_type, false)?, self.element_address(ty, array, index)?);
            self.store(place, size)?;
        }
        self.element_address(ty, array, 0)
    }
}
