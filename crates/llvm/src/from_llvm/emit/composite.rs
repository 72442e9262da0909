//! Vectors, arrays and structures.

use smallvec::SmallVec;
use spirvkit_bitcode::Predicate;
use spirvkit_core::limits::MAX_LOWERED_MEMBERS;
use spirvkit_core::spec::Op;

use super::{Emitter, Kind, MemoryUse, Repr, Ty, Val, Words, ids};
use crate::builtins::Handle;

type Lanes = SmallVec<[Val; 4]>;

impl Emitter {
    /// The type of member `index`. The members of a wide integer are its limbs.
    #[inline]
    pub fn member_type(&self, ty: Ty, index: u32) -> Ty {
        match self.kind(ty) {
            Kind::Vector(element, _) | Kind::Array(element, _) | Kind::SpecArray(element, _) => element,
            Kind::Int(65..) => Ty::I64,
            _ => self
                .structure(ty)
                .and_then(|structure| structure.fields.get(index as usize).copied())
                .unwrap_or_else(|| {
                    self.id(ty);
                    self.fail(ty, "a member is wanted of what has none").ty
                }),
        }
    }

    /// How many members `ty` has, for work that takes them one by one.
    pub fn member_count(&self, ty: Ty) -> u32 {
        let count = match self.kind(ty) {
            Kind::Vector(_, length) => length.into(),
            Kind::Array(_, length) => length,
            Kind::Int(bits) => bits.div_ceil(64).into(),
            _ => self.structure(ty).map_or(0, |structure| structure.fields.len() as u64),
        };
        if count > MAX_LOWERED_MEMBERS.into() {
            self.fail(
                ty,
                format_args!(
                    "a value of {count} members must be taken apart; the limit is {MAX_LOWERED_MEMBERS}"
                ),
            );
        }
        if self.has_failed() { 0 } else { count as u32 }
    }

    /// A constant if all members are constants.
    pub fn construct(&self, ty: Ty, members: &[Val]) -> Val {
        let mut op = Op::ConstantComposite;
        for &member in members {
            match self.global_op(member) {
                Some(Op::Variable) if !self.in_initializer.get() => op = Op::CompositeConstruct,
                None => op = Op::CompositeConstruct,
                Some(own)
                    if op == Op::ConstantComposite && (own == Op::Variable || own.is_spec_constant()) =>
                {
                    op = Op::SpecConstantComposite;
                }
                Some(_) => {}
            }
        }
        self.op(if members.is_empty() { Op::ConstantNull } else { op }, ty, &ids(members))
    }

    pub fn splat(&self, scalar: Val, shape: Ty) -> Val {
        match self.length(shape) {
            Some(length) if self.length(scalar.ty).is_none() => {
                self.construct(self.shaped(scalar.ty, shape), &vec![scalar; length as usize])
            }
            _ => scalar,
        }
    }

    pub fn extract(&self, composite: Val, index: u32) -> Val {
        let ty = self.member_type(composite.ty, index);
        match self.global_op(composite) {
            Some(Op::ConstantNull) => self.null(ty),
            Some(Op::Undef) => self.undef(ty),
            Some(Op::ConstantComposite) => {
                let member =
                    self.builder().global(composite.id).map(|constant| constant.id(3 + index as usize));
                Val { id: member.unwrap_or_default(), ty }
            }
            _ => self.op(Op::CompositeExtract, ty, &[composite.id.0, index]),
        }
    }

    pub fn insert(&self, composite: Val, member: Val, path: &[u32]) -> Val {
        let member =
            self.coerce(member, path.iter().fold(composite.ty, |ty, &index| self.member_type(ty, index)));
        self.op(Op::CompositeInsert, composite.ty, &[&[member.id.0, composite.id.0], path].concat())
    }

    pub fn members(&self, composite: Val) -> Vec<Val> {
        (0..self.member_count(composite.ty)).map(|index| self.extract(composite, index)).collect()
    }

    /// Builds a `ty` from what `member` gives for each index and type.
    pub fn build(&self, ty: Ty, mut member: impl FnMut(u32, Ty) -> Val) -> Val {
        let each = |index| {
            let ty = self.member_type(ty, index);
            self.coerce(member(index, ty), ty)
        };
        self.construct(ty, &(0..self.member_count(ty)).map(each).collect::<Vec<_>>())
    }

    #[inline]
    pub fn any_spread(&self, ty: Ty, operands: &[Val]) -> bool {
        self.repr(ty) == Repr::Spread || operands.iter().any(|operand| self.repr(operand.ty) == Repr::Spread)
    }

    /// The vector `ty` of what `lane` gives for each element of the vectors among `operands`.
    pub fn per_lane(&self, ty: Ty, operands: &[Val], lane: &dyn Fn(Ty, &[Val]) -> Val) -> Val {
        self.build(ty, |index, element| {
            let pick =
                |&operand: &Val| self.length(operand.ty).map_or(operand, |_| self.extract(operand, index));
            lane(element, &operands.iter().map(pick).collect::<Lanes>())
        })
    }

    pub fn select(&self, condition: Val, then: Val, otherwise: Val) -> Val {
        let ty = then.ty;
        match (self.kind(ty), self.repr(ty)) {
            (_, Repr::Spread) => self.per_lane(ty, &[condition, then, otherwise], &|_, lane| {
                self.select(lane[0], lane[1], lane[2])
            }),
            (_, Repr::Wide) => self.build(ty, |index, _| {
                self.select(condition, self.extract(then, index), self.extract(otherwise, index))
            }),
            (Kind::Bool | Kind::Int(_) | Kind::Float(_) | Kind::Vector(..) | Kind::Pointer(..), _) => {
                self.op(Op::Select, ty, &ids(&[self.splat(condition, ty), then, otherwise]))
            }
            _ if self.bars_phi(ty) => self.choose(otherwise, [(condition, then)]),
            _ => {
                let before = self.current_block();
                let taken = self.when(condition, || {});
                self.op(Op::Phi, ty, &[then.id.0, taken.0, otherwise.id.0, before.0])
            }
        }
    }

    /// Whether SPIR-V has no `OpPhi` for `ty`, so that a choice between two must go through a variable.
    #[inline]
    pub fn bars_phi(&self, ty: Ty) -> bool {
        matches!(self.handle(ty), Some(Handle::Image(_) | Handle::Plain(Op::TypeSampler)))
    }

    /// The last of `choices` whose condition holds, or else `default`.
    pub fn choose(&self, default: Val, choices: impl IntoIterator<Item = (Val, Val)>) -> Val {
        let (variable, how) = (self.local_variable(default.ty, None), MemoryUse::default());
        self.store(variable, default, how);
        for (condition, value) in choices {
            self.when(condition, || self.store(variable, value, how));
        }
        self.load(variable, default.ty, how)
    }

    fn is_index(&self, index: Val, lane: u32) -> Val {
        let index = self.resize(index, self.int_type(self.bits(index.ty).max(32)), false);
        self.compare(Predicate::Eq, index, self.number(index.ty, lane.into()))
    }

    /// `index` in a type that SPIR-V takes for one.
    fn native_index(&self, index: Val) -> Val {
        if self.repr(index.ty) == Repr::Native && self.bits(index.ty) >= 32 {
            index
        } else {
            self.resize(index, Ty::I32, false)
        }
    }

    pub fn extract_element(&self, vector: Val, index: Val) -> Val {
        let (element, length) = (self.element(vector.ty), self.length(vector.ty).unwrap_or(0));
        match self.known(index) {
            Some(index) if index < length.into() => self.extract(vector, index as u32),
            Some(_) => self.undef(element),
            None if self.repr(vector.ty) == Repr::Spread => {
                let pick =
                    |rest, lane| self.select(self.is_index(index, lane), self.extract(vector, lane), rest);
                (1..self.member_count(vector.ty)).fold(self.extract(vector, 0), pick)
            }
            None => self.op(Op::VectorExtractDynamic, element, &ids(&[vector, self.native_index(index)])),
        }
    }

    pub fn insert_element(&self, vector: Val, element: Val, index: Val) -> Val {
        match self.known(index) {
            Some(index) if Some(index) < self.length(vector.ty).map(u64::from) => {
                self.insert(vector, element, &[index as u32])
            }
            Some(_) => self.undef(vector.ty),
            None if self.repr(vector.ty) == Repr::Spread => self.build(vector.ty, |lane, ty| {
                self.select(self.is_index(index, lane), self.coerce(element, ty), self.extract(vector, lane))
            }),
            None => self.op(
                Op::VectorInsertDynamic,
                vector.ty,
                &ids(&[vector, element, self.native_index(index)]),
            ),
        }
    }

    pub fn shuffle(&self, ty: Ty, first: Val, second: Val, mask: Val) -> Val {
        let length = self.length(first.ty).unwrap_or(0);
        let in_range = |lane| self.known(lane).filter(|&source| source < 2 * u64::from(length));
        let sources: Vec<_> =
            self.members(mask).into_iter().map(|lane| in_range(lane).map(|source| source as u32)).collect();
        if !self.any_spread(ty, &[first]) {
            let sources = sources.iter().map(|source| source.unwrap_or(u32::MAX));
            return self.op(
                Op::VectorShuffle,
                ty,
                &[first.id.0, second.id.0].into_iter().chain(sources).collect::<Words>(),
            );
        }
        self.build(ty, |lane, element| match sources[lane as usize] {
            Some(source) if source < length => self.extract(first, source),
            Some(source) => self.extract(second, source - length),
            None => self.undef(element),
        })
    }
}
