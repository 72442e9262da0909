//! Operands and constants.

use spirvkit_bitcode::{self as ir, ConstantId, ConstantKind, Value};
use spirvkit_core::limits::MAX_BITCODE_NESTING;
use spirvkit_core::spec::Op;

use super::Translator;
use super::emit::{Ty, Val};

impl Translator<'_> {
    #[inline(always)]
    pub(super) fn value(&mut self, value: Value) -> Val {
        match value {
            Value::Inst(id) => self
                .frame
                .result(id)
                .unwrap_or_else(|| self.e.fail(Ty::I32, "a value is used where it is not defined")),
            Value::Argument(position) => self.frame.arguments[position as usize],
            Value::Constant(id) => self.constant(id),
            _ => self.address(value),
        }
    }

    /// `value` as exactly `ty`.
    pub(super) fn value_as(&mut self, value: Value, ty: Ty) -> Val {
        self.e.coerce(self.value(value), ty)
    }

    pub(super) fn values(&mut self, values: &[Value]) -> smallvec::SmallVec<[Val; 6]> {
        let mut own = smallvec::SmallVec::new();
        values.iter().for_each(|&value| own.push(self.value(value)));
        own
    }

    /// What `value` is an alias or a cast of, or has the same address as.
    pub(super) fn origin(&self, mut value: Value) -> Value {
        let module = self.module;
        // Damaged aliases may form a cycle.
        for _ in 0..MAX_BITCODE_NESTING {
            let op = match value {
                Value::Inst(id) if let Some(inst) = self.frame.body.instructions.get(id.index()) => &inst.op,
                Value::Constant(id) if let ConstantKind::Expression(op) = &module[id].kind => op,
                Value::Alias(id) => &ir::Op::Freeze(module[id].target),
                _ => break,
            };
            value = match *op {
                ir::Op::Cast { op: ir::CastOp::Bitcast | ir::CastOp::AddrSpaceCast, value }
                | ir::Op::Freeze(value) => value,
                ir::Op::GetElementPtr { base, indices, .. }
                    if module[indices].iter().all(|&index| module.bits_of(index) == Some(0)) =>
                {
                    base
                }
                _ => break,
            };
        }
        value
    }

    fn address(&mut self, value: Value) -> Val {
        let (e, module) = (self.e, self.module);
        let ty = module.type_of(value, self.frame.body).map_or(Ty::I32, |ty| self.types.get(ty));
        match self.origin(value) {
            Value::Global(id) => self.global(id),
            // A block is called by name, so the address in its literal is never used.
            Value::Function(id) if module[id].name.contains("_block_invoke") => e.null(ty),
            Value::Function(id) => {
                e.fail(ty, format_args!("the address of the function {:?} is taken", module[id].name))
            }
            Value::Metadata(_) => e.fail(ty, "metadata is used as a value"),
            _ => e.fail(ty, "an alias of a computed address is not supported"),
        }
    }

    fn constant(&mut self, id: ConstantId) -> Val {
        match self.constants[id.index()] {
            Some((value, None)) => value,
            Some((value, Some(block))) if block == self.e.current_block() => value,
            _ => {
                let value = self.new_constant(&self.module[id]);
                let computed = self.e.global_op(value).is_none_or(|op| op == Op::Variable);
                self.constants[id.index()] = Some((value, computed.then(|| self.e.current_block())));
                value
            }
        }
    }

    fn new_constant(&mut self, constant: &ir::Constant) -> Val {
        let (e, module, ty) = (self.e, self.module, self.types.get(constant.ty));
        match &constant.kind {
            ConstantKind::Null => e.null(ty),
            ConstantKind::Undef | ConstantKind::Poison => e.undef(ty),
            ConstantKind::Bits(bits) => e.number(ty, *bits),
            ConstantKind::Wide(limbs) => e.limbs_constant(ty, limbs),
            ConstantKind::Data(elements) => {
                e.build(ty, |index, element| e.number(element, elements[index as usize]))
            }
            ConstantKind::Aggregate(members) => {
                e.build(ty, |index, _| self.value(module[*members][index as usize]))
            }
            ConstantKind::Expression(op) => self.operation(op, constant.ty, None),
            ConstantKind::Other(what) => e.fail(ty, format_args!("{what} is not supported")),
        }
    }
}
