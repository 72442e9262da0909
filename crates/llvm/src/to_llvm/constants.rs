//! Constants, and the values of ids.

use spirvkit_bitcode::{self as ir, ConstantKind, Type, TypeId, Value};
use spirvkit_core::limits::{self, MAX_EXPANDED_MEMBERS};
use spirvkit_core::spec::Op;
use spirvkit_core::{Context, Id, Instruction};
use spirvkit_eval::{Constant, Constants};

use super::emit::{Val, mistyped};
use super::{Meaning, Result, Translator, refused};

/// How large a constant is when its shared parts are written out, as LLVM's text has them.
#[derive(Clone, Copy, Default)]
pub(super) struct Size {
    depth: u32,
    members: u64,
}

pub(super) fn check_members(count: u64) -> Result<()> {
    if count > MAX_EXPANDED_MEMBERS {
        return Err(refused(format_args!("a value has more than {MAX_EXPANDED_MEMBERS} members")));
    }
    Ok(())
}

impl<'m> Translator<'m> {
    #[inline]
    pub(super) fn value(&mut self, id: Id) -> Result {
        match self.meanings[id] {
            Meaning::Value(val) => Ok(val),
            _ => self.deferred_value(id),
        }
    }

    /// A value that needs code, which is added only to the functions that use it.
    #[cold]
    fn deferred_value(&mut self, id: Id) -> Result {
        let definition = self.definition(id)?;
        let (op, is_global) =
            (definition.op(), self.source.function_containing(definition.index()).is_none());
        let waits = match op {
            Op::SampledImage => true,
            Op::Load => self.built_in(definition.id(3)).is_some(),
            _ => is_global && (op.is_constant() || self.built_in(id).is_some()),
        };
        if !waits {
            return Err(refused(format_args!("{id} is not a value that is defined before its use")));
        } else if self.frame.returned.is_none() {
            return Err(self
                .unfolded
                .get(&id)
                .cloned()
                .unwrap_or_else(|| refused(format_args!("{id} is not a constant"))));
        } else if self.frame.deferred_depth >= limits::MAX_BITCODE_NESTING / 4 {
            return Err(refused(format_args!("{id} is among constants that nest too deeply")));
        }
        self.frame.deferred_depth += 1;
        let val = match op {
            Op::SampledImage => self.spirv_call(definition),
            _ => self.at_entry(|this| this.compute(definition)).inspect(|&val| self.define(id, val)),
        };
        self.frame.deferred_depth -= 1;
        val
    }

    fn compute(&mut self, definition: Instruction<'m>) -> Result {
        let ty = self.sized(definition.id(1))?;
        match definition.op() {
            Op::Variable | Op::UntypedVariableKHR => {
                let val = self.read_built_in(definition.id(2), self.sized(self.held_type(definition)?)?)?;
                self.spill(val)
            }
            Op::Load => self.read_built_in(definition.id(3), ty),
            Op::ConstantSampler => self.sampler(definition, ty),
            Op::SpecConstantOp => self.operation(definition),
            Op::ConstantComposite | Op::SpecConstantComposite => self.construct(definition.ids_from(3), ty),
            Op::ConstantCompositeReplicateEXT | Op::SpecConstantCompositeReplicateEXT => {
                self.replicate(definition.id(3), ty)
            }
            op => Err(refused(format_args!("{op} is not supported"))),
        }
    }

    /// The value of an integer that a type or an execution mode names.
    pub(super) fn constant_number(&self, id: Id) -> Result<u64> {
        let own = if let Meaning::Value(val) = self.meanings[id] { self.known(val) } else { None };
        own.ok_or_else(|| refused(format_args!("{id} is not a constant number")))
    }

    /// What is no constant in LLVM IR may still be computed in a function, so its error waits for a use.
    pub(super) fn global_constant(&mut self, definition: Instruction<'m>) -> Result<()> {
        let Some(id) = definition.result() else { return Ok(()) };
        match self.sized(definition.id(1)).and_then(|ty| self.fold(definition, ty)) {
            Ok(val) => self.meanings[id] = Meaning::Value(val),
            Err(stop) => drop(self.unfolded.insert(id, stop)),
        }
        Ok(())
    }

    fn fold(&mut self, definition: Instruction<'m>, ty: TypeId) -> Result {
        match definition.op() {
            Op::Undef | Op::PoisonKHR => Ok(self.undefined(ty)),
            Op::ConstantTrue => self.literal_number(ty, &[1]),
            Op::Constant => self.literal_number(ty, definition.words_from(3)),
            Op::ConstantNull | Op::ConstantFalse => Ok(self.null(ty)),
            Op::ConstantComposite | Op::SpecConstantComposite => {
                let members = self.constituents(definition).map(|id| self.value(id));
                let members = members.collect::<Result<Vec<_>>>()?;
                self.aggregate(ty, &members)
            }
            Op::ConstantSampler => Err(refused("a sampler is not a constant in LLVM IR")),
            Op::ConstantPipeStorage => Ok(self.pipe_storage(definition)),
            _ => self.specialized(definition, ty),
        }
    }

    fn specialized(&mut self, definition: Instruction<'m>, ty: TypeId) -> Result {
        let values = self.values.get_or_init(|| Constants::with_defaults(self.source));
        match (values.get(definition.id(2)).filter(|value| value.symbolic().is_none()), definition.op()) {
            (Some(value), _) => self.unfold(value, ty, &mut 0).and_then(|tree| self.evaluated(&tree, ty)),
            (None, Op::SpecConstant) => self.literal_number(ty, definition.words_from(3)),
            (None, Op::SpecConstantOp) => self.operation(definition),
            (None, op) => Err(refused(format_args!("{op} is not supported"))),
        }
    }

    /// The ids in a composite constant, and in the instructions that continue it.
    fn constituents(&self, composite: Instruction<'m>) -> impl Iterator<Item = Id> + use<'m> {
        let continues = |next: &Instruction<'_>| {
            matches!(next.op(), Op::ConstantCompositeContinuedINTEL | Op::SpecConstantCompositeContinuedINTEL)
        };
        let rest = self.source.range(composite.index() + 1..u32::MAX).take_while(continues);
        composite.ids_from(3).iter().chain(rest.flat_map(|next| next.ids_from(1))).copied()
    }

    fn literal_number(&mut self, ty: TypeId, words: &[u32]) -> Result {
        let join = |pair: &[u32]| pair.iter().rev().fold(0, |high, &low| high << 32 | u64::from(low));
        match self.out[ty].bits().ok_or_else(mistyped)? {
            ..=64 => Ok(self.number(ty, join(words))),
            bits if words.len() == bits.div_ceil(32) as usize => {
                let mut wide: Box<[u64]> = words.chunks(2).map(join).collect();
                wide[wide.len() - 1] &= u64::MAX >> (bits.wrapping_neg() % 64);
                Ok(self.constant(ty, ConstantKind::Wide(wide)))
            }
            _ => Err(mistyped()),
        }
    }

    /// Translates the instruction within an `OpSpecConstantOp`.
    fn operation(&mut self, definition: Instruction<'m>) -> Result {
        let op = Op(definition.word(3));
        if !op.is_spec_constant_operation() {
            return Err(refused(format_args!("{op} is not allowed in OpSpecConstantOp")));
        }
        let first = Instruction::first_word(op, definition.words().len() - 1);
        let words = [&[first, definition.word(1), definition.word(2)], definition.words_from(4)].concat();
        let val = self.instruction(Instruction::new(&words, definition.index(), Context::None))?;
        self.conform(val, self.ty(definition.id(1))?)
    }

    fn unfold(&self, value: Constant<'_>, ty: TypeId, unfolded: &mut u64) -> Result<Tree> {
        let own = &self.out[ty];
        Ok(match (value.symbolic(), own.member_count()) {
            (Some(id), _) => Tree::Id(id),
            _ if value.is_undefined() => Tree::Undefined,
            (None, Some(count)) if !value.is_null() => {
                *unfolded = unfolded.saturating_add(count);
                check_members(*unfolded)?;
                let member = |index: u64| {
                    let (value, ty) =
                        value.element(index as u32).zip(own.member(index)).ok_or_else(mistyped)?;
                    self.unfold(value, ty, unfolded)
                };
                Tree::Members((0..count).map(member).collect::<Result<_>>()?)
            }
            _ => Tree::Bits(value.bits().ok_or_else(mistyped)?),
        })
    }

    fn evaluated(&mut self, tree: &Tree, ty: TypeId) -> Result {
        match tree {
            Tree::Bits(bits) => Ok(self.number(ty, *bits)),
            Tree::Undefined => Ok(self.undefined(ty)),
            Tree::Id(id) => self.value(*id).and_then(|val| self.conform(val, ty)),
            Tree::Members(members) => {
                let member =
                    |(index, tree)| self.evaluated(tree, self.out[ty].member(index).ok_or_else(mistyped)?);
                let members = (0..).zip(members).map(member).collect::<Result<Vec<_>>>()?;
                self.aggregate(ty, &members)
            }
        }
    }

    pub(super) fn aggregate(&mut self, ty: TypeId, members: &[Val]) -> Result {
        let own = &self.out[ty];
        let fits = (0..).zip(members).all(|(index, member)| own.member(index) == Some(member.ty));
        if !fits || own.member_count() != Some(members.len() as u64) {
            return Err(mistyped());
        } else if members.iter().all(|&member| self.is_null(member)) {
            return Ok(self.null(ty));
        }
        let is_packable =
            !matches!(own, Type::Struct { .. }) && matches!(self.width(members[0].ty), 8 | 16 | 32 | 64);
        let data = is_packable.then(|| members.iter().map(|&member| self.known(member)).collect()).flatten();
        let values = members.iter().map(|member| member.value);
        let kind = match data {
            Some(data) => ConstantKind::Data(data),
            None => ConstantKind::Aggregate(self.out.lists.values.add(values.clone())),
        };
        self.nested_constant(ty, kind, values)
    }

    pub(super) fn expression(&mut self, op: ir::Op, ty: TypeId) -> Result {
        if !op.is_constant_expression() {
            return Err(refused("LLVM IR has no such constant expression"));
        }
        let mut parts = Vec::new();
        op.for_each_operand(&self.out.lists, |&part| parts.push(part));
        self.nested_constant(ty, ConstantKind::Expression(Box::new(op)), parts.into_iter())
    }

    fn nested_constant(
        &mut self,
        ty: TypeId,
        kind: ConstantKind,
        parts: impl Iterator<Item = Value>,
    ) -> Result {
        let size = parts.fold(Size::default(), |whole, part| {
            let part = self.constant_sizes.get(&part).copied().unwrap_or_default();
            Size { depth: whole.depth.max(part.depth + 1), members: whole.members + part.members + 1 }
        });
        check_members(size.members)?;
        if size.depth >= limits::MAX_BITCODE_NESTING {
            return Err(refused("constants nest too deeply"));
        }
        let val = self.constant(ty, kind);
        self.constant_sizes.insert(val.value, size);
        Ok(val)
    }
}

/// The value of a specialisation constant, apart from the evaluator that lends it.
enum Tree {
    Bits(u64),
    Undefined,
    Id(Id),
    Members(Vec<Tree>),
}
