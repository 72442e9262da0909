//! Device-side enqueue.
//!
//! As drivers expect, the range and each local size are passed by address.

use spirvkit_bitcode::{self as ir, Value};
use spirvkit_core::spec::{Op, StorageClass};

use super::Translator;
use super::calls::Site;
use super::emit::{Kind, MemoryUse, Ty, Val, ids};
use super::instruction::NOTHING;

impl Translator<'_> {
    /// `ndrange_1D` and its like, which take a global size, then a local size too, then an offset first.
    pub(super) fn range(&mut self, dimensions: u32, site: &Site<'_>) -> Option<Val> {
        let e = self.e;
        let sizes_type = if dimensions == 1 { e.size } else { e.ty(Kind::Array(e.size, dimensions.into())) };
        let read = |&sizes: &Val| match e.pointer(sizes.ty) {
            Some(_) => e.load(sizes, sizes_type, MemoryUse::default()),
            None => e.coerce(sizes, sizes_type),
        };
        let (&result, sizes) = site.arguments.split_first()?;
        let none = e.null(sizes_type);
        let operands = match sizes.iter().map(read).collect::<Vec<_>>()[..] {
            [global] => [global, none, none],
            [global, local] => [global, local, none],
            [offset, global, local] => [global, local, offset],
            _ => return None,
        };
        self.build_range(site, result, &operands)
    }

    /// `__spirv_BuildNDRange_1D` and its like.
    pub(super) fn direct_range(&mut self, site: &Site<'_>) -> Option<Val> {
        match *site.arguments {
            [result, global, local, offset] => self.build_range(site, result, &[global, local, offset]),
            [_, _, _] => Some(self.e.op(Op::BuildNDRange, site.ty, &ids(site.arguments))),
            _ => None,
        }
    }

    fn build_range(&self, site: &Site<'_>, result: Val, operands: &[Val]) -> Option<Val> {
        let e = self.e;
        let ty = self
            .returned_in_memory(site)
            .or_else(|| Some(e.pointer(result.ty)?.1))
            .filter(|&ty| e.structure(ty).is_some())?;
        e.store(result, e.op(Op::BuildNDRange, ty, &ids(operands)), MemoryUse::default());
        Some(NOTHING)
    }

    /// Makes the operands for a block's literal and its range point to what they must.
    pub(super) fn fit_block_operands(&self, op: Op, operands: &mut [Val]) {
        let e = self.e;
        let (range, literal) = match op {
            Op::EnqueueKernel => (Some(2), 7),
            Op::GetKernelNDrangeSubGroupCount | Op::GetKernelNDrangeMaxSubGroupSize => (Some(0), 2),
            Op::GetKernelWorkGroupSize | Op::GetKernelPreferredWorkGroupSizeMultiple => (None, 1),
            Op::GetKernelMaxNumSubgroups => (None, 1),
            Op::GetKernelLocalSizeForSubgroupCount => (None, 2),
            _ => return,
        };
        if let Some(literal) = operands.get_mut(literal) {
            *literal = e.pointing_to(*literal, Ty::I8);
        }
        if let Some(range) = range.and_then(|range| operands.get_mut(range))
            && e.pointer(range.ty)
                .is_some_and(|(_, pointee)| e.structure(pointee).is_none_or(|own| own.fields.len() != 4))
        {
            let sizes = e.ty(Kind::Array(e.size, 3));
            *range = e.pointing_to(*range, e.struct_type(None, vec![Ty::I32, sizes, sizes, sizes], false));
        }
    }

    /// A call whose arguments from `position` on are a block's kernel, its literal and any local sizes.
    pub(super) fn block_call(&mut self, op: Op, position: usize, site: &Site<'_>) -> Option<Val> {
        let (e, module) = (self.e, self.module);
        let (before, &[kernel, literal, ref local @ ..]) = site.arguments.split_at_checked(position)? else {
            return None;
        };
        let mut operands = before.to_vec();
        if op == Op::EnqueueKernel && position == 3 {
            let no_events = e.null(e.ty(Kind::Pointer(StorageClass::Generic, Ty::I8)));
            operands.extend([e.null(Ty::I32), no_events, no_events]);
        }
        let (literal_type, align) = match self.origin(module[site.call.arguments][position + 1]) {
            Value::Global(id) => (module[id].ty, module[id].align),
            Value::Inst(id) if let ir::Op::Alloca { allocated, align, .. } = self.frame.body[id].op => {
                (allocated, align)
            }
            _ => return Some(e.fail(site.ty, "a block is enqueued whose literal is not known")),
        };
        let size = e.size_of(self.types.get(literal_type));
        let align = align.bytes().unwrap_or(e.align_of(e.size));
        let literal = e.in_class(e.pointing_to(literal, Ty::I8), StorageClass::Generic);
        operands.extend([
            Some(kernel).filter(|kernel| kernel.ty == Ty::VOID)?,
            literal,
            e.count(size),
            e.count(align.into()),
        ]);
        if let &[count, sizes] = local {
            let count = e.known(count).filter(|&count| count <= u16::MAX.into())?;
            let array = e.ty(Kind::Array(e.size, count));
            operands.extend((0..count).map(|index| {
                e.op(
                    Op::PtrAccessChain,
                    e.ty(Kind::Pointer(StorageClass::Function, e.size)),
                    &ids(&[e.pointing_to(sizes, array), e.count(0), e.count(index)]),
                )
            }));
        }
        self.core(op, site, &operands)
    }
}
