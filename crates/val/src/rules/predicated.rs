//! `SPV_INTEL_predicated_io`.

use super::memory::{Access, check_access};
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
        check(&[Op::PredicatedLoadINTEL], |at| operands(at, 6, Access::read(at.type_at(3)), at.result_ty())),
        check(&[Op::PredicatedStoreINTEL], |at| operands(at, 4, Access::write(at.type_at(1)), at.type_at(2))),
    ],
    module: None,
};

fn operands(at: Site<'_>, word: usize, access: Access, value: &Type) -> Check {
    let mask = MemoryAccess(at.word(word));
    require!(
        at,
        !mask.contains(MemoryAccess::Volatile),
        PREDICATED,
        "the access must not be Volatile, but is {mask}"
    );
    check_access(at, word, access, value)
}
