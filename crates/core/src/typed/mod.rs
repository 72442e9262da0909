//! Instructions with named, typed operands.
//!
//! There is a `Copy` view for each opcode, in [`op`], and for each extended instruction, in its
//! set's module. [`View`] has them all, and [`Family`] groups those that are alike. A malformed
//! instruction has no view, so no accessor can fail or give an operand that is not there.
//!
//! ```
//! use spirvkit_core::Module;
//! use spirvkit_core::typed::{Family, View, op, opencl};
//!
//! fn describe(module: &Module) {
//!     for instruction in module.instructions() {
//!         match (instruction.view(), instruction.family()) {
//!             (View::Load(load), _) => println!("reads {}", load.pointer()),
//!             (View::OpenClStd(opencl::View::Fma(fma)), _) => println!("adds {}", fma.c()),
//!             (_, Some(Family::Atomic(atomic))) => println!("changes {}", atomic.pointer()),
//!             _ => {}
//!         }
//!     }
//!     for entry_point in module.instructions().filter_map(op::EntryPoint::new) {
//!         println!("{} uses {:?}", entry_point.name(), entry_point.interface());
//!     }
//! }
//! ```

pub(crate) mod decode;
mod family;
mod generated;

use std::fmt;

pub use decode::Pairs;
pub use family::{Atomic, Binary, Compare, Enqueue, Family, Group, Image, Pipe, Unary};
pub use generated::op::{self, View};
pub use generated::sets::*;

use crate::spec::{Category, ExtInstSet, Op, OperandKind};
use crate::{Id, Instruction, OperandError};

/// What the generated views use.
mod prelude {
    pub(super) use std::fmt;

    pub(super) use super::decode::{Pairs, Reader};
    pub(super) use super::{Code, is, is_readable};
    pub(super) use crate::{Id, Instruction, LiteralString, parameters as p, spec as s};
}

enum Code {
    Core(Op),
    Extended(ExtInstSet, u32),
}

#[inline]
fn is(instruction: Instruction<'_>, code: Code) -> bool {
    let has_code = match code {
        Code::Core(op) => instruction.op() == op,
        Code::Extended(set, number) => {
            instruction.op().is_ext_inst() && instruction.extended() == Some((set, number))
        }
    };
    has_code && is_readable(instruction)
}

#[inline]
fn is_readable(instruction: Instruction<'_>) -> bool {
    instruction.check().err().is_none_or(|error| is_readable_despite(instruction, error))
}

/// A value from a newer grammar may have parameters, which would move the operands after it.
#[cold]
fn is_readable_despite(instruction: Instruction<'_>, error: OperandError) -> bool {
    use OperandKind as K;
    let (count, least) = (instruction.words().len(), usize::from(instruction.op().shape().min_words));
    let takes_the_rest =
        |kind| matches!(kind, K::Decoration | K::ExecutionMode | K::LiteralSpecConstantOpInteger);
    match error {
        OperandError::UnknownSet(_) => true,
        OperandError::UnknownValue { .. } if instruction.op().is_ext_inst() => {
            matches!(error, OperandError::UnknownValue { kind: K::LiteralExtInstInteger, .. })
        }
        OperandError::UnknownValue { kind, .. } if count >= least => {
            let mut kinds = instruction.operands().map(|operand| operand.kind);
            let is_last = kinds.clone().all(|kind| kind != K::Unparsed);
            // With the fewest words there is no room for parameters, but a string could be cut short.
            let has_string = matches!(instruction.op(), Op::EntryPoint | Op::ConditionalEntryPointINTEL);
            let has_no_room = count == least && kind.category() == Category::Value && !has_string;
            is_last || has_no_room || kinds.any(takes_the_rest)
        }
        _ => false,
    }
}

impl<'a> Instruction<'a> {
    /// The instruction as what it is.
    #[inline]
    pub fn view(self) -> View<'a> {
        View::new(self)
    }

    /// The instruction as a member of its family, if it has one.
    pub fn family(self) -> Option<Family<'a>> {
        Family::new(self)
    }
}

impl fmt::Debug for View<'_> {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.instruction().fmt(f)
    }
}

impl<'a> op::Switch<'a> {
    /// The low 64 bits of each literal, and its target.
    pub fn cases(self) -> impl ExactSizeIterator<Item = (u64, Id)> + Clone + 'a {
        self.0.switch_cases()
    }
}

impl op::Constant<'_> {
    /// The low 64 bits of the value.
    pub fn bits(self) -> u64 {
        crate::operand::bits(self.value())
    }
}

impl op::SpecConstant<'_> {
    /// The low 64 bits of the default.
    pub fn bits(self) -> u64 {
        crate::operand::bits(self.value())
    }
}

impl<'a> op::SpecConstantOp<'a> {
    /// The words of the operation's operands: ids, and then any literal indexes.
    pub fn operands(self) -> &'a [u32] {
        self.0.words_from(4)
    }
}
