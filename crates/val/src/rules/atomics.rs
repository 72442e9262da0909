//! Atomic instructions (section 3.3.18).

use spirvkit_core::Environment;

use super::prelude::*;
use super::scopes::scope_and_semantics;

rules! {
    TYPES = "atomic-types": "An atomic instruction's result and values have the type that it points to.";
    STORAGE = "atomic-storage": "An atomic instruction points into storage that has atomics.";
    WIDTH = "atomic-capability": "Atomics on 64-bit integers and on floats have their capabilities.";
    OPENCL = "opencl-atomic" extra: "In OpenCL, atomic integers have 32 or 64 bits.";
}

#[rustfmt::skip]
pub static GROUP: Group = Group {
    rules: RULES,
    rows: &[
        check(&[Op::AtomicLoad], |at| atomic(at, &NUMBER)),
        check(&[Op::AtomicExchange], |at| atomic(at, or_halves(at, &NUMBER))),
        check(&[Op::AtomicFAddEXT, Op::AtomicFMinEXT, Op::AtomicFMaxEXT], float_atomic),
        check(&[
            Op::AtomicCompareExchange, Op::AtomicCompareExchangeWeak, Op::AtomicIIncrement,
            Op::AtomicIDecrement, Op::AtomicIAdd, Op::AtomicISub, Op::AtomicSMin, Op::AtomicUMin,
            Op::AtomicSMax, Op::AtomicUMax, Op::AtomicAnd, Op::AtomicOr, Op::AtomicXor,
        ], |at| atomic(at, &INT)),
        check(&[Op::AtomicStore], store),
        signature(&[Op::AtomicFlagTestAndSet], TYPES, &[BOOL]),
        check(&[Op::AtomicFlagTestAndSet, Op::AtomicFlagClear], flag),
    ],
    module: None,
};

pub const HALVES: Want = FLOAT.vector().bits(16).counts(&[2, 4]);

/// What the result must be: `scalar`, unless the module has atomics on vectors and this is one.
fn or_halves(at: Site<'_>, scalar: &'static Want) -> &'static Want {
    if at.result_ty().is_vector() && at.cx.has(Capability::AtomicFloat16VectorNV) { &HALVES } else { scalar }
}

fn atomic(at: Site<'_>, result: &Want) -> Check {
    at.expect(1, TYPES, result)?;
    at.expect(3, TYPES, &POINTER.holding(&RESULT))?;
    let compares = matches!(at.op(), Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak);
    (6 + usize::from(compares)..at.words().len()).try_for_each(|word| at.expect(word, TYPES, &RESULT))?;
    access(at, 3, at.result_ty())
}

fn float_atomic(at: Site<'_>) -> Check {
    atomic(at, or_halves(at, &FLOAT))?;
    let ty = at.result_ty();
    let needed = match (at.op() == Op::AtomicFAddEXT, ty.width) {
        _ if ty.is_vector() => return Ok(()),
        (true, 16) => Capability::AtomicFloat16AddEXT,
        (true, 32) => Capability::AtomicFloat32AddEXT,
        (true, 64) => Capability::AtomicFloat64AddEXT,
        (false, 16) => Capability::AtomicFloat16MinMaxEXT,
        (false, 32) => Capability::AtomicFloat32MinMaxEXT,
        (false, 64) => Capability::AtomicFloat64MinMaxEXT,
        _ => return Ok(()),
    };
    require!(at, at.cx.has(needed), WIDTH, "on {ty} this needs the capability {needed}");
    Ok(())
}

fn store(at: Site<'_>) -> Check {
    at.expect(1, TYPES, &POINTER.holding(&NUMBER))?;
    let is_typed = at.type_at(1).op == Op::TypePointer;
    at.expect(4, TYPES, &if is_typed { ANY.held_by(0) } else { NUMBER })?;
    access(at, 1, at.type_at(4))
}

fn flag(at: Site<'_>) -> Check {
    let word = at.op().shape().first_argument();
    at.expect(word, TYPES, &TYPED_POINTER.holding(&INT32))?;
    access(at, word, at.cx.element(at.type_at(word)))
}

/// Checks the pointer in word `word` to `data`, and the scope and semantics after it.
fn access(at: Site<'_>, word: usize, data: &Type) -> Check {
    use StorageClass as In;
    const VULKAN: &[In] = &[
        In::Uniform,
        In::StorageBuffer,
        In::Workgroup,
        In::Image,
        In::PhysicalStorageBuffer,
        In::TaskPayloadWorkgroupEXT,
    ];
    const OPENCL_STORAGE: &[In] = &[In::CrossWorkgroup, In::Workgroup, In::Function, In::Generic];
    let (cx, pointer) = (at.cx, at.type_at(word));
    let is_allowed = pointer.points_into(VULKAN)
        || pointer.points_into(&[In::CrossWorkgroup, In::Generic, In::AtomicCounter])
        || pointer.points_into(&[In::Function]) && !cx.has(Capability::Shader);
    if cx.is_vulkan() {
        at.expect(word, STORAGE.vuid("StandaloneSpirv-None-04686"), &ANY.in_storage(VULKAN))?;
    } else if cx.env.is_opencl() {
        let has_generic = !matches!(cx.env, Environment::OpenCl { major: 1, embedded: false, .. });
        at.expect(word, STORAGE, &ANY.in_storage(&OPENCL_STORAGE[..3 + usize::from(has_generic)]))?;
    }
    require!(at, is_allowed, STORAGE, "Pointer must point to storage with atomics, but has type {pointer}");
    if data.is_int_scalar() {
        let is_enabled = data.width != 64 || cx.has(Capability::Int64Atomics);
        require!(at, is_enabled, WIDTH, "on {data} this needs the capability Int64Atomics");
        let is_allowed = !cx.env.is_opencl()
            || matches!(data.width, 32 | 64)
            || data.width == 16 && cx.has_extension("SPV_INTEL_16bit_atomics");
        require!(at, is_allowed, OPENCL, "the integer must have 32 or 64 bits, but is {data}");
    }
    scope_and_semantics(at, word + 1)
}
