//! Link, specialise and optimise SPIR-V modules.
//!
//! An [`Optimizer`] runs [`Step`]s, and any [`Pass`] of your own, on one [`Editor`]. [`link`] joins
//! modules, and [`specialize`] fixes specialisation constants.
//!
//! Input should be valid; the output then is too. Invalid input causes no panic, but what it turns
//! into is not defined.
//!
//! ```
//! use spirvkit_core::spec::Op;
//! use spirvkit_core::{Editor, Module, Section};
//! use spirvkit_opt::{Error, Optimizer, Options, Step};
//!
//! fn drop_member_names(editor: &mut Editor, _: &Options) -> Result<(), Error> {
//!     editor.retain(Section::Names, |name| name.op() != Op::MemberName);
//!     Ok(())
//! }
//!
//! fn shrink(module: Module<'_>) -> Result<Module<'static>, Error> {
//!     Optimizer::new(Options::default()).then(Step::Size).then(drop_member_names).run(module)
//! }
//! ```
//!
//! [`Editor`]: spirvkit_core::Editor

mod body;
mod capabilities;
mod check;
mod dead;
mod debug;
mod duplicates;
mod effects;
mod error;
mod flags;
mod flow;
mod inline;
mod interfaces;
mod link;
mod optimizer;
mod pipeline;
mod pool;
mod promote;
mod renumber;
mod resources;
mod simplify;
mod specialize;
mod step;
mod storage;
mod strip;
mod work;

pub use error::Error;
pub use flags::PassFlags;
pub use link::{LinkInput, LinkOptions, LinkProblem, link};
pub use optimizer::{Optimizer, Options, Pass, specialize};
pub use specialize::spec_ids;
pub use spirvkit_eval::{SpecValue, Specialization, SpecializationError};
pub use step::Step;
