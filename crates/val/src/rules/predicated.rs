//! `SPV_INTEL_predicated_io`.

use super::prelude::*;

rules! {
    PREDICATED = "predicated-access": "A predicated load or store moves numbers under a Boolean, and is not volatile.";
}

#[rustfmt::skip]
pub static GROUP: Group = Group {
    rules: RULES,
    rows: &[
        signature(&[Op::PredicatedLoadINTEL], PREDICATED, &[NUMBERS, POINTER.holding(&RESULT), BOOL, RESULT]),
        signature(&[Op::PredicatedStoreINTEL], PREDICATED, &[POINTER.holding(&same_as(1)), NUMBERS, BOOL]),
        check(&[Op::PredicatedLoadINTEL, Op::PredicatedStoreINTEL], not_volatile),
    ],
    module: None,
};

fn not_volatile(at: Site<'_>) -> Check {
    let access = MemoryAccess(at.word(at.op().shape().first_argument() + 3));
    let is_volatile = access.contains(MemoryAccess::Volatile);
    require!(at, !is_volatile, PREDICATED, "the access must not be Volatile, but is {access}");
    Ok(())
}
