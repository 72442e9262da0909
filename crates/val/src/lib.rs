//! Validates SPIR-V modules against the specification and a client API's environment.
//!
//! ```
//! use spirvkit_val::{Options, validate};
//!
//! let text = "OpCapability Shader\nOpMemoryModel Logical GLSL450";
//! let module = spirvkit_text::assemble(text, &Default::default()).unwrap();
//! let report = validate(&module, &Options::default()).unwrap_err();
//! assert_eq!(report.diagnostics.len(), 1);
//! ```

#[macro_use]
mod rule;
mod context;
mod dispatch;
mod features;
mod options;
mod report;
mod rules;
mod scan;
mod types;
mod want;

use spirvkit_core::{Id, Instruction, Module, spec};
use spirvkit_text::SourceMap;

use report::Fault;

pub use options::{DescriptorLayout, Limits, Options};
pub use report::{Diagnostic, Report, SourceLocation};
pub use rule::Rule;

/// Checks a module, and reports every independent error in it.
pub fn validate(module: &Module<'_>, options: &Options) -> Result<(), Report> {
    validate_assembled(module, None, options)
}

/// Like [`validate`], for a module that may come from assembly text: diagnostics then give the
/// text's lines and names.
pub fn validate_assembled(
    module: &Module<'_>,
    text: Option<&SourceMap>,
    options: &Options,
) -> Result<(), Report> {
    let mut cx = scan::empty_context(module, options);
    let is_sound = scan::scan(&mut cx).is_ok();
    if is_sound {
        dispatch::check_instructions(&cx);
        rules::GROUPS.iter().filter_map(|group| group.module).for_each(|check| check(&cx));
        dispatch::check_entry_limits(&cx);
    }
    if !is_sound && cx.faults.borrow().is_empty() {
        let message =
            format_args!("the module is too malformed to check, even with the rules that were dropped");
        Fault::record(&mut cx.faults.borrow_mut(), Fault::WHOLE_MODULE, scan::operands::OPERANDS, message);
    }
    let faults = cx.faults.take();
    if faults.is_empty() { Ok(()) } else { Err(Report::new(&cx, faults, text)) }
}

impl Rule {
    /// Every rule.
    pub fn all() -> impl Iterator<Item = Self> {
        let scanned = [
            scan::RULES,
            scan::operands::RULES,
            scan::layout::RULES,
            scan::ids::RULES,
            scan::availability::RULES,
        ];
        scanned.into_iter().chain(rules::GROUPS.iter().map(|group| group.rules)).flatten().copied()
    }

    /// The rule with this id.
    pub fn named(id: &str) -> Option<Self> {
        Self::all().find(|rule| rule.id == id)
    }
}
