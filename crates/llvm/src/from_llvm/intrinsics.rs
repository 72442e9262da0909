//! LLVM's intrinsics.

use spirvkit_bitcode::{self as ir, Attribute, AttributeKind, BinaryOp, CastOp, Predicate, Slot, Value};
use spirvkit_core::spec::{BuiltIn, Decoration, FPRoundingMode, Op, OpenClStd, StorageClass};

use super::Translator;
use super::emit::{Emitter, Kind, MemoryUse, Repr, Ty, Val};
use super::instruction::NOTHING;

/// The intrinsics of LLVM's own SPIR-V target that read a built-in variable.
const VARIABLES: [(&str, BuiltIn); 12] = [
    ("thread.id", BuiltIn::GlobalInvocationId),
    ("thread.id.in.group", BuiltIn::LocalInvocationId),
    ("group.id", BuiltIn::WorkgroupId),
    ("num.workgroups", BuiltIn::NumWorkgroups),
    ("workgroup.size", BuiltIn::WorkgroupSize),
    ("global.size", BuiltIn::GlobalSize),
    ("global.offset", BuiltIn::GlobalOffset),
    ("subgroup.size", BuiltIn::SubgroupSize),
    ("subgroup.max.size", BuiltIn::SubgroupMaxSize),
    ("num.subgroups", BuiltIn::NumSubgroups),
    ("subgroup.id", BuiltIn::SubgroupId),
    ("subgroup.local.invocation.id", BuiltIn::SubgroupLocalInvocationId),
];

impl Translator<'_> {
    /// `name` has no `llvm.` and no types. Gives `None` if there is no such intrinsic, or if the call does not fit it.
    pub(super) fn intrinsic(&mut self, name: &str, call: &ir::Call, ty: Ty) -> Option<Val> {
        let (e, operands) = (self.e, &self.module[call.arguments]);
        match name {
            "dbg.declare" | "dbg.value" | "dbg.assign" | "dbg.addr" => self.debug_intrinsic(name, operands),
            "lifetime.start" | "lifetime.end" => self.lifetime(name == "lifetime.start", *operands.last()?),
            "assume" if self.options.asks_for("SPV_KHR_expect_assume") => {
                e.effect(Op::AssumeTrueKHR, &[self.value_as(*operands.first()?, Ty::BOOL).id.0]);
            }
            "trap" | "debugtrap" | "ubsantrap" => {
                self.warn::<()>(format!("`llvm.{name}` is left out: SPIR-V has no way to stop a kernel"));
            }
            // Hints.
            "assume"
            | "dbg.label"
            | "donothing"
            | "sideeffect"
            | "fake.use"
            | "experimental.noalias.scope.decl"
            | "var.annotation"
            | "invariant.end"
            | "stackrestore"
            | "prefetch"
            | "pseudoprobe"
            | "instrprof.increment"
            | "instrprof.increment.step"
            | "instrprof.value.profile" => {}
            "invariant.start" | "stacksave" => return Some(e.null(ty)),
            "expect"
            | "expect.with.probability"
            | "annotation"
            | "ptr.annotation"
            | "arithmetic.fence"
            | "ssa.copy"
            | "launder.invariant.group"
            | "strip.invariant.group"
            | "threadlocal.address" => {
                return Some(self.value_as(*operands.first()?, ty));
            }
            "spv.generic.cast.to.ptr.explicit" => {
                let (pointer, (class, _)) = (self.value(*operands.first()?), e.pointer(ty)?);
                let ty = e.ty(Kind::Pointer(class, e.pointer(pointer.ty)?.1));
                return Some(e.op(Op::GenericCastToPtrExplicit, ty, &[pointer.id.0, class.0]));
            }
            _ if let Some(name) = name.strip_prefix("spv.") => {
                let axis = operands.first().map(|&axis| self.value(axis));
                return self.variable_call(VARIABLES.iter().find(|variable| variable.0 == name)?.1, axis, ty);
            }
            "is.constant" => {
                return Some(e.number(ty, self.module.bits_of(*operands.first()?).is_some().into()));
            }
            "objectsize" => {
                return Some(if self.module.bits_of(*operands.get(1)?)? == 1 {
                    e.null(ty)
                } else {
                    e.ones(ty)
                });
            }
            _ => {
                return match name.strip_prefix("experimental.constrained.") {
                    Some(name) => self.constrained(name, operands, ty),
                    None if name.starts_with("mem") => self.memory_intrinsic(name, call),
                    None => computed(e, name, &self.values(operands), ty)
                        .filter(|result| result.ty == ty || e.pointer(ty).is_some()),
                };
            }
        }
        (ty == Ty::VOID).then_some(NOTHING)
    }

    fn lifetime(&mut self, starts: bool, pointer: Value) {
        if let origin @ Value::Inst(id) = self.origin(pointer)
            && let ir::Op::Alloca { .. } = self.frame.body[id].op
        {
            self.e.effect(
                if starts { Op::LifetimeStart } else { Op::LifetimeStop },
                &[self.value(origin).id.0, 0],
            );
        }
    }

    fn memory_intrinsic(&mut self, name: &str, call: &ir::Call) -> Option<Val> {
        let (e, module) = (self.e, self.module);
        let [target, source, length, volatile] = self.values(&module[call.arguments])[..] else {
            return None;
        };
        let align = |position| match call
            .attributes
            .and_then(|id| module[id].find(Slot::Parameter(position), AttributeKind::ALIGN))
        {
            Some(&Attribute::Int(_, align)) => 1 << align.trailing_zeros().min(31),
            _ => 1,
        };
        let how = |align| MemoryUse {
            align: Some(align),
            volatile: e.known(volatile) == Some(1),
            nontemporal: false,
        };
        match name.trim_end_matches(".inline") {
            _ if !e.is_int(length.ty) || e.length(length.ty).is_some() => return None,
            "memcpy" => e.copy_memory(target, source, length, how(align(0).min(align(1)))),
            "memmove" => e.move_memory(target, source, length, how(align(0).min(align(1)))),
            "memset" if source.ty == Ty::I8 => e.set_memory(target, source, length, how(align(0))),
            _ => return None,
        }
        Some(NOTHING)
    }

    /// SPIR-V has no floating-point exceptions, and rounding modes only on conversions.
    fn constrained(&mut self, name: &str, operands: &[Value], ty: Ty) -> Option<Val> {
        let (e, module) = (self.e, self.module);
        let (values, texts) = operands
            .split_at(operands.iter().take_while(|value| !matches!(value, Value::Metadata(_))).count());
        let Value::Metadata(first) = *texts.first()? else { return None };
        let (values, text) = (self.values(values), module.metadata_string(Some(first))?);
        let modes = ["round.tonearest", "round.towardzero", "round.upward", "round.downward"];
        let rounding = (0..).zip(modes).find(|(_, mode)| *mode == text).map(|(mode, _)| FPRoundingMode(mode));
        let cast = (0..16).filter_map(CastOp::from_code).find(|op| op.keyword() == name);
        let binary = (16..32).filter_map(BinaryOp::from_code).find(|op| op.keyword() == name);
        let is_directed =
            rounding.is_some_and(|mode| mode != FPRoundingMode::RTE) || text == "round.tonearestaway";
        Some(match (name, &values[..], cast, binary) {
            ("fcmp" | "fcmps", &[left, right], ..) if left.ty == right.ty && e.is_float(left.ty) => e
                .compare(
                    (0..16).filter_map(Predicate::from_code).find(|own| own.keyword() == text)?,
                    left,
                    right,
                ),
            (_, &[value], Some(op), _)
                if !is_directed || rounding.is_some() && e.repr(ty) == Repr::Native =>
            {
                let result = e.cast(op, value, ty);
                rounding
                    .filter(|_| is_directed)
                    .inspect(|mode| e.decorate(result.id, Decoration::FPRoundingMode, &[mode.0]));
                result
            }
            _ if is_directed => {
                e.fail(ty, format_args!("`{name}` with the rounding mode {text:?} has no form in SPIR-V"))
            }
            (_, &[left, right], _, Some(op)) if left.ty == right.ty && e.is_float(ty) => {
                let result = e.binary(op, left, right);
                self.float_flags(op, result, ir::Flags::default());
                result
            }
            _ => computed(e, name, &values, ty)?,
        })
    }
}

/// An intrinsic whose result depends only on its operands, or on the memory that they point to.
fn computed(e: &Emitter, name: &str, operands: &[Val], ty: Ty) -> Option<Val> {
    let first = *operands.first()?;
    if let Some(name) = name.strip_prefix("vector.reduce.") {
        return reduction(e, name, operands);
    }
    if name.starts_with("masked.") {
        return masked(e, name, operands, ty);
    }
    match (name, operands) {
        _ if e.is_float(first.ty) => float(e, name, operands, ty),
        _ if e.is_int(first.ty) => integer(e, name, operands, ty),
        ("ptrmask", &[pointer, mask]) if e.pointer(ty).is_some() && mask.ty == e.size => {
            Some(e.cast(CastOp::IntToPtr, e.and(e.address_of(pointer), mask), ty))
        }
        _ => None,
    }
}

fn integer(e: &Emitter, name: &str, operands: &[Val], ty: Ty) -> Option<Val> {
    use BinaryOp::*;
    let same = operands.iter().take_while(|operand| operand.ty == operands[0].ty).count();
    let (signed, unsigned_name) = (name.starts_with('s'), name.strip_prefix(['s', 'u']));
    let operator = |name| [Add, Sub, Mul, Shl].into_iter().find(|op| op.keyword() == name);
    Some(match (name, &operands[..same]) {
        ("abs", &[value, ..]) => e.abs(value),
        ("ctlz", &[value, ..]) => e.leading_zeros(value),
        ("cttz", &[value, ..]) => e.trailing_zeros(value),
        ("ctpop", &[value]) => e.population(value),
        ("bswap", &[value]) => e.reverse(value, 8),
        ("bitreverse", &[value]) => e.reverse(value, 1),
        ("fshl", &[high, low, distance]) => e.funnel(Shl, high, low, distance),
        ("fshr", &[high, low, distance]) => e.funnel(LShr, high, low, distance),
        ("smax", &[left, right]) => e.extreme(Predicate::Sgt, left, right),
        ("smin", &[left, right]) => e.extreme(Predicate::Slt, left, right),
        ("umax", &[left, right]) => e.extreme(Predicate::Ugt, left, right),
        ("umin", &[left, right]) => e.extreme(Predicate::Ult, left, right),
        ("scmp" | "ucmp", &[left, right]) if e.is_int(ty) => e.three_way(ty, signed, left, right),
        (_, &[left, right]) => match unsigned_name?.split_once('.')? {
            (op, "sat") if op != "mul" => e.saturating(operator(op)?, signed, left, right),
            (op, "with.overflow") => {
                let (result, overflow) = e.overflowing(operator(op)?, signed, left, right);
                pair(e, ty, result, overflow)
            }
            _ => return None,
        },
        _ => return None,
    })
}

fn pair(e: &Emitter, ty: Ty, first: Val, second: Val) -> Val {
    e.build(ty, |index, _| if index == 0 { first } else { second })
}

fn float(e: &Emitter, name: &str, operands: &[Val], ty: Ty) -> Option<Val> {
    let all_same = operands.iter().all(|operand| operand.ty == ty);
    let function = match (name, operands) {
        ("maximum" | "minimum" | "maximumnum" | "minimumnum", &[left, right]) if all_same => {
            return Some(e.ordered_extreme(name.starts_with("max"), !name.ends_with("num"), left, right));
        }
        ("is.fpclass", &[value, classes]) => return Some(e.is_in_classes(value, e.known(classes)?)),
        ("fptosi.sat" | "fptoui.sat", &[value]) if e.is_int(ty) => {
            return Some(e.saturating_to_int(value, ty, name == "fptosi.sat"));
        }
        ("lround" | "llround" | "lrint" | "llrint", &[value]) if e.is_int(ty) => {
            let whole =
                e.math(if name.ends_with("round") { OpenClStd::round } else { OpenClStd::rint }, &[value]);
            return Some(e.cast(CastOp::FpToSi, whole, ty));
        }
        ("powi" | "ldexp", &[value, exponent]) if e.is_int(exponent.ty) => {
            let function = if name == "powi" { OpenClStd::pown } else { OpenClStd::ldexp };
            return Some(e.math(function, &[value, e.splat(as_int(e, exponent), ty)]));
        }
        ("sincos", &[value]) => {
            return Some(pair(e, ty, e.math(OpenClStd::sin, &[value]), e.math(OpenClStd::cos, &[value])));
        }
        ("frexp" | "modf", &[value]) => return Some(with_second_result(e, name == "frexp", value, ty)),
        ("canonicalize", &[value]) => return Some(e.math(OpenClStd::fmax, &[value, value])),
        ("fmuladd", _) => "mad",
        ("maxnum", _) => "fmax",
        ("minnum", _) => "fmin",
        ("nearbyint" | "roundeven", _) => "rint",
        (
            "sqrt" | "sin" | "cos" | "tan" | "asin" | "acos" | "atan" | "atan2" | "sinh" | "cosh" | "tanh"
            | "pow" | "exp" | "exp2" | "exp10" | "log" | "log2" | "log10" | "fma" | "fabs" | "copysign"
            | "floor" | "ceil" | "trunc" | "rint" | "round",
            _,
        ) => name,
        _ => return None,
    };
    let entry = OpenClStd::table().named(function)?;
    (all_same && entry.operands.len() == operands.len()).then(|| e.math(OpenClStd(entry.value), operands))
}

/// An exponent as an `int`, clamped if it is wider.
fn as_int(e: &Emitter, mut exponent: Val) -> Val {
    let int = e.ints_like(exponent.ty, 32);
    if e.bits(exponent.ty) > 32 {
        let [least, greatest] =
            [e.sign_bit(int), e.signed_max(int)].map(|bound| e.resize(bound, exponent.ty, true));
        exponent = e.extreme(Predicate::Sgt, e.extreme(Predicate::Slt, exponent, greatest), least);
    }
    e.resize(exponent, int, true)
}

/// `frexp` or `modf`, which in `OpenCL.std` give their second result through a pointer.
fn with_second_result(e: &Emitter, is_frexp: bool, value: Val, ty: Ty) -> Val {
    let second_type = if is_frexp { e.ints_like(value.ty, 32) } else { value.ty };
    let second = e.variable(StorageClass::Function, e.storage(second_type), None);
    let function = if is_frexp { OpenClStd::frexp } else { OpenClStd::modf };
    let call = |value: Val, slot: Val| e.extended(function, value.ty, &[value.id.0, slot.id.0]);
    let first = match e.repr(value.ty) {
        Repr::Spread => e.build(value.ty, |lane, _| {
            call(
                e.extract(value, lane),
                e.element_address(second, e.element(second_type), e.count(lane.into())),
            )
        }),
        _ => call(value, second),
    };
    let second = e.load(second, second_type, MemoryUse::default());
    pair(e, ty, first, if is_frexp { e.resize(second, e.member_type(ty, 1), true) } else { second })
}

/// Combines the elements in order, after the starting value if there is one.
fn reduction(e: &Emitter, name: &str, operands: &[Val]) -> Option<Val> {
    let (&vector, start) = operands.split_last()?;
    let binary = (0..32)
        .filter_map(BinaryOp::from_code)
        .find(|op| op.keyword() == name && op.is_float() == e.is_float(vector.ty));
    let pairwise = match name {
        "fmax" => "maxnum",
        "fmin" => "minnum",
        "fmaximum" | "fminimum" => &name[1..],
        _ => name,
    };
    let combine = |left: Val, right| match binary {
        Some(op) => Some(e.binary(op, left, right)),
        None => computed(e, pairwise, &[left, right], left.ty),
    };
    let mut elements = start.iter().copied().chain(e.members(vector));
    let first = elements.next()?;
    elements.try_fold(first, combine)
}

/// Loads and stores of those elements that a mask picks. Before LLVM 22 the mask follows an alignment.
fn masked(e: &Emitter, name: &str, operands: &[Val], ty: Ty) -> Option<Val> {
    let address = |pointers: Val, element, lane: u32| match e.length(pointers.ty) {
        Some(_) => e.extract(pointers, lane),
        None => e.element_address(pointers, element, e.count(lane.into())),
    };
    let how = MemoryUse { align: Some(1), ..MemoryUse::default() };
    let fits =
        |value: Val, mask: Val| mask.ty == e.shaped(Ty::BOOL, value.ty) && e.is_regular(e.element(value.ty));
    match (name, operands) {
        ("masked.load" | "masked.gather", &[pointers, .., mask, otherwise])
            if fits(otherwise, mask) && otherwise.ty == ty =>
        {
            Some(e.build(ty, |lane, element| {
                let slot = e.local_variable(element, None);
                e.store(slot, e.extract(otherwise, lane), MemoryUse::default());
                e.when(e.extract(mask, lane), || {
                    e.store(
                        slot,
                        e.load(address(pointers, element, lane), element, how),
                        MemoryUse::default(),
                    )
                });
                e.load(slot, element, MemoryUse::default())
            }))
        }
        ("masked.store" | "masked.scatter", &[value, pointers, .., mask]) if fits(value, mask) => {
            for (lane, element) in (0..).zip(e.members(value)) {
                e.when(e.extract(mask, lane), || e.store(address(pointers, element.ty, lane), element, how));
            }
            Some(NOTHING)
        }
        _ => None,
    }
}
