//! What each scalar operation computes, once, for folding and for running.
//!
//! An [`Operation`] works on the raw bits of scalars, zero-extended to 64. [`Constants`] gives the
//! values of a module's constants under chosen [`Specialization`]s.
//!
//! ```
//! use spirvkit_core::spec::Op;
//! use spirvkit_eval::{Operation, Scalar};
//!
//! let divide = Operation::new(Op::SDiv, Scalar::I8, &[Scalar::I8, Scalar::I8]);
//! assert_eq!(divide.fold(&[0xf8, 2]), Some(0xfc));
//! assert_eq!(divide.fold(&[1, 0]), None);
//! ```

#[macro_use]
mod number;
mod chain;
mod constants;
mod convert;
mod extended;
mod halves;
mod instructions;
mod operation;
mod scalar;
mod specialization;

pub use chain::Chain;
pub use constants::{Constant, Constants};
pub use number::Number;
pub use operation::{Code, Function, General, Operation, Visitor};
pub use scalar::Scalar;
pub use specialization::{SpecValue, Specialization, SpecializationError};
