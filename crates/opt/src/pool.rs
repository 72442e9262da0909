//! Reading types and constants, and making each at most once.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spirvkit_core::spec::{Capability, Op, StorageClass};
use spirvkit_core::{Editor, Id, Instruction, Section};
use spirvkit_eval::Scalar;

use crate::work::{Words, Work};

/// The bits of each component of a scalar or a vector.
pub type Lanes = SmallVec<[u64; 4]>;

/// The undecorated declarations that passes ask for, by their opcode and operands less the result.
/// They are gathered when the first is asked for.
#[derive(Default)]
pub struct Pool(Option<FxHashMap<Key, Id>>);

type Key = SmallVec<[u32; 4]>;

fn gather(editor: &Editor) -> FxHashMap<Key, Id> {
    let mut known = FxHashMap::default();
    for global in editor.section(Section::Globals).filter(|global| is_pooled(global.op())) {
        if let Some(id) = global.result().filter(|&id| editor.decorations(id).next().is_none()) {
            known.entry(key_of(global)).or_insert(id);
        }
    }
    known
}

fn is_pooled(op: Op) -> bool {
    is_plain_constant(op)
        || matches!(op, Op::Undef | Op::TypeBool | Op::TypeInt | Op::TypeVector | Op::TypePointer)
}

#[inline]
fn is_plain_constant(op: Op) -> bool {
    matches!(
        op,
        Op::Constant | Op::ConstantTrue | Op::ConstantFalse | Op::ConstantComposite | Op::ConstantNull
    )
}

fn key_of(global: Instruction<'_>) -> Key {
    let result_at = global.op().shape().first_argument() - 1;
    let operands = global.words()[1..result_at].iter().chain(global.words_from(result_at + 1));
    [global.op().0].into_iter().chain(operands.copied()).collect()
}

/// The opcode and the literal of a constant of the type `declaration`, which is `scalar`.
pub fn literal(declaration: Instruction<'_>, scalar: Scalar, bits: u64) -> (Op, Words) {
    let is_signed = declaration.op() == Op::TypeInt && declaration.word(3) != 0;
    let bits = if is_signed { scalar.signed(bits) as u64 } else { bits & scalar.mask() };
    match scalar.width() {
        1 => (if bits != 0 { Op::ConstantTrue } else { Op::ConstantFalse }, Words::new()),
        64 => (Op::Constant, Words::from_slice(&[bits as u32, (bits >> 32) as u32])),
        _ => (Op::Constant, Words::from_slice(&[bits as u32])),
    }
}

impl Work<'_> {
    /// The id of a declaration, which is added if need be. `operands` leave out the result.
    pub fn declare(&mut self, op: Op, operands: &[u32]) -> Id {
        let mut key = Key::from_slice(&[op.0]);
        key.extend_from_slice(operands);
        let mut known = self.pool.0.take().unwrap_or_else(|| gather(self));
        let id = known.entry(key).or_default();
        if self.place_of(*id).is_none() {
            *id = self.fresh_id();
            let mut words = Words::from_slice(operands);
            words.insert(op.shape().first_argument() - 2, id.0);
            self.add(op, &words);
        }
        let id = *id;
        self.pool.0 = Some(known);
        id
    }

    pub fn undefined(&mut self, type_id: Id) -> Id {
        self.declare(Op::Undef, &[type_id.0])
    }

    pub fn pointer_type(&mut self, class: StorageClass, pointee: Id) -> Id {
        self.declare(Op::TypePointer, &[class.0, pointee.0])
    }

    pub fn boolean(&mut self, value: bool) -> Id {
        let bool_type = self.declare(Op::TypeBool, &[]);
        self.declare(if value { Op::ConstantTrue } else { Op::ConstantFalse }, &[bool_type.0])
    }

    /// A constant of the unsigned 32-bit type.
    pub fn unsigned(&mut self, value: u32) -> Id {
        let int = self.declare(Op::TypeInt, &[32, 0]);
        self.declare(Op::Constant, &[int.0, value])
    }

    /// The constant of a scalar or vector type with these components.
    pub fn constant(&mut self, type_id: Id, lanes: &[u64]) -> Option<Id> {
        let declaration = self.definition(type_id)?;
        if declaration.op() != Op::TypeVector {
            let (op, literal) = self.literal(type_id, *lanes.first()?)?;
            return Some(self.declare(op, &[&[type_id.0], &literal[..]].concat()));
        }
        let (component, mut operands) = (declaration.id(2), Words::from_slice(&[type_id.0]));
        for &bits in lanes {
            operands.push(self.constant(component, &[bits])?.0);
        }
        Some(self.declare(Op::ConstantComposite, &operands))
    }

    /// The opcode and the literal of a scalar constant, if the module may have one of this type.
    pub fn literal(&self, type_id: Id, bits: u64) -> Option<(Op, Words)> {
        let declaration = self.definition(type_id)?;
        let scalar = Scalar::of(declaration).filter(|&scalar| self.computes_with(scalar))?;
        Some(literal(declaration, scalar, bits))
    }

    /// Whether values of a type are for more than loading, storing and converting.
    pub fn computes_with(&self, scalar: Scalar) -> bool {
        match scalar {
            Scalar::I8 => self.facts.has(Capability::Int8),
            Scalar::I16 => self.facts.has(Capability::Int16),
            Scalar::F16 => self.facts.has(Capability::Float16),
            _ => true,
        }
    }

    /// Whether `id` is a constant that specialisation cannot change.
    #[inline]
    pub fn is_constant(&self, id: Id) -> bool {
        is_plain_constant(self.op_of(id))
    }

    /// The bits of a scalar constant, zero-extended.
    #[inline]
    pub fn bits(&self, id: Id) -> Option<u64> {
        let constant = self.definition(id).filter(|found| is_plain_constant(found.op()))?;
        let scalar = Scalar::of(self.definition(constant.id(1))?)?;
        let literal = u64::from(constant.word(4)) << 32 | u64::from(constant.word(3));
        Some(if constant.op() == Op::ConstantTrue { 1 } else { literal & scalar.mask() })
    }

    /// The components of a constant scalar or vector.
    pub fn lanes(&self, id: Id) -> Option<Lanes> {
        let constant = self.definition(id).filter(|found| is_plain_constant(found.op()))?;
        let (_, count) = self.shape(constant.id(1))?;
        match constant.op() {
            Op::ConstantNull => Some(Lanes::from_elem(0, count)),
            Op::ConstantComposite => constant.ids_from(3).iter().map(|&part| self.bits(part)).collect(),
            _ => Some(Lanes::from_elem(self.bits(id)?, 1)),
        }
    }

    /// The bits that every component of a constant has.
    #[inline]
    pub fn splat(&self, id: Id) -> Option<u64> {
        let lanes = self.lanes(id)?;
        lanes.first().copied().filter(|&first| lanes.iter().all(|&bits| bits == first))
    }

    /// The component type and count of a scalar or vector type.
    #[inline]
    pub fn shape(&self, type_id: Id) -> Option<(Scalar, usize)> {
        let declaration = self.definition(type_id)?;
        match declaration.op() {
            Op::TypeVector if (1..=16).contains(&declaration.word(3)) => {
                Some((Scalar::of(self.definition(declaration.id(2))?)?, declaration.word(3) as usize))
            }
            _ => Some((Scalar::of(declaration)?, 1)),
        }
    }

    /// How many parts a vector, matrix, structure or array of known length has.
    pub fn part_count(&self, type_id: Id) -> Option<u32> {
        let declaration = self.definition(type_id)?;
        match declaration.op() {
            Op::TypeVector | Op::TypeMatrix => Some(declaration.word(3)).filter(|&count| count > 0),
            Op::TypeArray => self.bits(declaration.id(3))?.try_into().ok(),
            Op::TypeStruct => {
                let next = self.next(declaration.place()).map(|next| self.op(next));
                (next != Some(Op::TypeStructContinuedINTEL)).then(|| declaration.words_from(2).len() as u32)
            }
            _ => None,
        }
    }

    /// The type of a part, if a composite type is known to have it.
    pub fn part_type(&self, type_id: Id, index: u32) -> Option<Id> {
        let declaration = self.definition(type_id).filter(|_| Some(index) < self.part_count(type_id))?;
        Some(declaration.id(if declaration.op() == Op::TypeStruct { 2 + index as usize } else { 2 }))
    }

    /// The storage class and the pointee of a typed pointer value.
    #[inline]
    pub fn pointee(&self, pointer: Id) -> Option<(StorageClass, Id)> {
        let declaration = self.defined_by(self.type_of(pointer)?, Op::TypePointer)?;
        Some((StorageClass(declaration.word(2)), declaration.id(3)))
    }

    pub fn is_pointer_type(&self, type_id: Id) -> bool {
        matches!(self.op_of(type_id), Op::TypePointer | Op::TypeUntypedPointerKHR)
    }

    /// Whether an `OpPhi` may have this type. Handles and logical pointers must have one origin.
    pub fn can_join(&self, type_id: Id) -> bool {
        let (mut pending, mut steps) = (SmallVec::<[Id; 8]>::from_slice(&[type_id]), 0..4096);
        while let Some(type_id) = pending.pop() {
            let Some(declaration) = self.definition(type_id).filter(|_| steps.next().is_some()) else {
                return false;
            };
            match declaration.op() {
                Op::TypeBool | Op::TypeInt | Op::TypeFloat | Op::TypeVector | Op::TypeMatrix => {}
                Op::TypeCooperativeMatrixKHR | Op::TypeCooperativeMatrixNV | Op::TypeVectorIdEXT => {}
                Op::TypeArray => pending.push(declaration.id(2)),
                Op::TypeStruct => pending.extend_from_slice(declaration.ids_from(2)),
                Op::TypePointer | Op::TypeUntypedPointerKHR
                    if self.facts.physical
                        || declaration.word(2) == StorageClass::PhysicalStorageBuffer.0 => {}
                Op::TypeEvent | Op::TypeDeviceEvent | Op::TypeReserveId | Op::TypeQueue => {}
                _ => return false,
            }
        }
        true
    }
}
