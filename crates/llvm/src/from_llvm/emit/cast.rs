//! Conversions and reinterpretations.

use spirvkit_bitcode::{BinaryOp, CastOp};
use spirvkit_core::spec::{Op, StorageClass};

use super::{Emitter, Kind, MemoryUse, Repr, Ty, Val};

/// Integers of up to 64 bits that are read as one string of bits, lowest first. Past the end it is zero.
pub(super) struct BitString {
    pieces: std::vec::IntoIter<Val>,
    /// The piece being read, and how many of its bits have been.
    current: Option<(Val, u32)>,
}

impl BitString {
    pub(super) fn new(pieces: Vec<Val>) -> Self {
        Self { pieces: pieces.into_iter(), current: None }
    }

    /// The next bits, as an integer of up to 64 bits.
    pub(super) fn take(&mut self, e: &Emitter, ty: Ty) -> Val {
        let (wanted, mut filled, mut result) = (e.bits(ty), 0, None);
        while filled < wanted
            && let Some((piece, used)) = self.current.take().or_else(|| Some((self.pieces.next()?, 0)))
        {
            let part =
                e.shift(BinaryOp::Shl, e.resize(e.shift(BinaryOp::LShr, piece, used), ty, false), filled);
            result = Some(result.map_or(part, |lower| e.or(lower, part)));
            let taken = (e.bits(piece.ty) - used).min(wanted - filled);
            filled += taken;
            self.current = Some((piece, used + taken)).filter(|&(_, used)| used < e.bits(piece.ty));
        }
        result.unwrap_or_else(|| e.null(ty))
    }
}

impl Emitter {
    /// A pointer result keeps its pointee if it can, whatever `ty` says.
    pub fn cast(&self, op: CastOp, value: Val, ty: Ty) -> Val {
        match op {
            CastOp::Trunc | CastOp::ZExt | CastOp::SExt => self.resize(value, ty, op == CastOp::SExt),
            CastOp::Bitcast => self.reinterpret(value, ty),
            _ if self.any_spread(ty, &[value]) => {
                self.per_lane(ty, &[value], &|ty, lane| self.cast(op, lane[0], ty))
            }
            CastOp::FpTrunc | CastOp::FpExt => self.op(Op::FConvert, ty, &[value.id.0]),
            CastOp::FpToUi | CastOp::FpToSi if self.repr(ty) == Repr::Wide => self.float_to_wide(value, ty),
            CastOp::FpToUi | CastOp::FpToSi => {
                let op = if op == CastOp::FpToSi { Op::ConvertFToS } else { Op::ConvertFToU };
                self.resize(self.op(op, self.container(ty), &[value.id.0]), ty, false)
            }
            CastOp::UiToFp | CastOp::SiToFp => {
                let signed = op == CastOp::SiToFp;
                if self.repr(value.ty) == Repr::Wide {
                    return self.wide_to_float(value, ty, signed);
                }
                let value = self.resize(value, self.container(value.ty), signed);
                self.op(if signed { Op::ConvertSToF } else { Op::ConvertUToF }, ty, &[value.id.0])
            }
            CastOp::PtrToInt | CastOp::PtrToAddr => self.resize(self.address_of(value), ty, false),
            CastOp::IntToPtr if self.pointer(ty).is_none() => self.reinterpret(value, ty),
            CastOp::IntToPtr => self.op(Op::ConvertUToPtr, ty, &[self.resize(value, self.size, false).id.0]),
            CastOp::AddrSpaceCast => self.pointer(ty).map_or(value, |(class, _)| self.in_class(value, class)),
        }
    }

    /// Extends or truncates integers.
    pub fn resize(&self, value: Val, ty: Ty, signed: bool) -> Val {
        if value.ty == ty {
            return value;
        }
        let (from_bits, to_bits) = (self.bits(value.ty), self.bits(ty));
        let signed = signed && to_bits > from_bits;
        if let Some(known) = self.known(value).filter(|_| to_bits <= 64) {
            let spare = if signed { 64 - from_bits } else { 0 };
            return self.number(ty, ((known << spare) as i64 >> spare) as u64);
        }
        match (self.repr(value.ty), self.repr(ty)) {
            (Repr::Spread, _) | (_, Repr::Spread) => {
                self.per_lane(ty, &[value], &|ty, lane| self.resize(lane[0], ty, signed))
            }
            (Repr::Wide, _) | (_, Repr::Wide) => {
                self.join_limbs(ty, self.limbs(value, self.limb_count(ty), signed))
            }
            (Repr::Bool, _) => {
                self.select(value, if signed { self.ones(ty) } else { self.number(ty, 1) }, self.null(ty))
            }
            (_, Repr::Bool) => self.is_nonzero(self.and(value, self.number(value.ty, 1))),
            (_, repr) => {
                let (mut held, container) =
                    (Val { id: value.id, ty: self.container(value.ty) }, self.container(ty));
                if signed {
                    let spare = self.bits(held.ty) - from_bits;
                    held = self.shift(BinaryOp::AShr, self.shift(BinaryOp::Shl, held, spare), spare);
                }
                if held.ty != container {
                    held = self.op(if signed { Op::SConvert } else { Op::UConvert }, container, &[held.id.0]);
                }
                if repr == Repr::Narrow && (signed || to_bits < from_bits) {
                    held = self.and(held, self.number(container, (1 << to_bits) - 1));
                }
                Val { id: held.id, ty }
            }
        }
    }

    /// The same bits as another type. A pointer stays as it is until it is used.
    pub fn reinterpret(&self, value: Val, ty: Ty) -> Val {
        let lanes = |ty| self.length(ty).unwrap_or(1);
        match (self.kind(value.ty), self.kind(ty)) {
            _ if value.ty == ty => value,
            (Kind::Pointer(..), Kind::Pointer(..)) | (Kind::Handle(_), Kind::Pointer(..)) => value,
            // These are `CLK_NULL_QUEUE`, and `CLK_NULL_EVENT` and `CLK_NULL_RESERVE_ID`.
            (_, Kind::Handle(_))
                if self.known(value).is_some_and(|bits| bits == 0 || self.ones(value.ty) == value) =>
            {
                self.null(ty)
            }
            (Kind::Handle(_), _) | (_, Kind::Handle(_)) => self.through_memory(value, ty),
            _ if self.pointer(self.element(ty)).is_some() => match self.length(ty) {
                Some(_) => self.per_lane(ty, &[value], &|_, lane| lane[0]),
                None => self.extract(value, 0),
            },
            _ if [value.ty, ty].iter().all(|&ty| self.repr(ty) == Repr::Native)
                && lanes(value.ty).max(lanes(ty)) % lanes(value.ty).min(lanes(ty)) == 0 =>
            {
                self.op(Op::Bitcast, ty, &[value.id.0])
            }
            _ => self.assemble(ty, &mut BitString::new(self.pieces(value))),
        }
    }

    /// The bits of a number or a vector of numbers, as integers of up to 64 bits.
    pub(super) fn pieces(&self, value: Val) -> Vec<Val> {
        match self.kind(value.ty) {
            Kind::Vector(..) => self.members(value).into_iter().flat_map(|lane| self.pieces(lane)).collect(),
            Kind::Float(bits) => vec![self.reinterpret(value, self.int_type(bits))],
            Kind::Int(bits @ 65..) => {
                let trim = |(limb, start): (Val, u32)| {
                    self.resize(limb, self.int_type((bits - start).min(64)), false)
                };
                self.members(value).into_iter().zip((0..).step_by(64)).map(trim).collect()
            }
            _ => vec![value],
        }
    }

    pub(super) fn assemble(&self, ty: Ty, bits: &mut BitString) -> Val {
        match self.kind(ty) {
            Kind::Vector(..) => self.build(ty, |_, element| self.assemble(element, bits)),
            Kind::Float(width) => self.reinterpret(bits.take(self, self.int_type(width)), ty),
            Kind::Int(width @ 65..) => self.build(ty, |index, limb| {
                self.resize(bits.take(self, self.int_type((width - 64 * index).min(64))), limb, false)
            }),
            _ => bits.take(self, ty),
        }
    }

    /// SPIR-V has no other way to get at the bits of a handle.
    fn through_memory(&self, value: Val, ty: Ty) -> Val {
        if self.in_initializer.get() || self.size_of(value.ty) != self.size_of(ty) {
            return self.fail(ty, "this cast of an opaque type has no form in SPIR-V");
        }
        let variable = self.local_variable(value.ty, None);
        self.store(variable, value, MemoryUse::default());
        self.load(variable, ty, MemoryUse::default())
    }

    /// A pointer or a handle, as a `size_t`.
    pub fn address_of(&self, pointer: Val) -> Val {
        match self.kind(pointer.ty) {
            _ if self.global_op(pointer) == Some(Op::ConstantNull) => self.null(self.size),
            Kind::Pointer(..) => self.op(Op::ConvertPtrToU, self.size, &[pointer.id.0]),
            _ => self.through_memory(pointer, self.size),
        }
    }

    /// A null or undefined pointer as another type.
    fn retyped_constant(&self, value: Val, ty: Ty) -> Option<Val> {
        match self.global_op(value)? {
            Op::ConstantNull => Some(self.null(ty)),
            Op::Undef => Some(self.undef(ty)),
            _ => None,
        }
    }

    /// `pointer`, cast to or from the generic address space.
    pub fn in_class(&self, pointer: Val, class: StorageClass) -> Val {
        let Some((own, pointee)) = self.pointer(pointer.ty).filter(|&(own, _)| own != class) else {
            return pointer;
        };
        let ty = self.ty(Kind::Pointer(class, pointee));
        let is_specific = |class| {
            matches!(class, StorageClass::Function | StorageClass::Workgroup | StorageClass::CrossWorkgroup)
        };
        self.retyped_constant(pointer, ty).unwrap_or_else(|| match (own, class) {
            (_, StorageClass::Generic) if is_specific(own) => {
                self.op(Op::PtrCastToGeneric, ty, &[pointer.id.0])
            }
            (StorageClass::Generic, _) if is_specific(class) => {
                self.op(Op::GenericCastToPtr, ty, &[pointer.id.0])
            }
            _ => self.fail(ty, format_args!("a pointer to {own} memory cannot become one to {class} memory")),
        })
    }

    /// `value` as exactly `ty`, from which its type may differ only in what a pointer points to.
    #[inline]
    pub fn coerce(&self, value: Val, ty: Ty) -> Val {
        if value.ty == ty { value } else { self.retype(value, ty) }
    }

    fn retype(&self, value: Val, ty: Ty) -> Val {
        self.retyped_constant(value, ty).unwrap_or_else(|| match (self.kind(value.ty), self.kind(ty)) {
            (Kind::Pointer(own, _), Kind::Pointer(class, _)) if own == class => {
                self.op(Op::Bitcast, ty, &[value.id.0])
            }
            (Kind::Pointer(..), Kind::Pointer(class, _)) => self.coerce(self.in_class(value, class), ty),
            (Kind::Pointer(..) | Kind::Handle(_), Kind::Pointer(..) | Kind::Handle(_)) => {
                self.through_memory(value, ty)
            }
            _ => self.fail(ty, "a value is used as a type that it does not have"),
        })
    }

    /// `pointer` as a pointer to `pointee`.
    #[inline]
    pub fn pointing_to(&self, pointer: Val, pointee: Ty) -> Val {
        match self.pointer(pointer.ty) {
            Some((_, own)) if own == pointee => pointer,
            Some((class, _)) => self.retype(pointer, self.ty(Kind::Pointer(class, pointee))),
            None => self.fail(
                self.ty(Kind::Pointer(StorageClass::Function, pointee)),
                "an opaque object is used as an address",
            ),
        }
    }
}
