use std::fmt;
use std::str::FromStr;

use spirvkit_eval::Specialization;

/// How [`to_llvm`](super::to_llvm) translates.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ToLlvmOptions {
    /// Which functions stand for the instructions that LLVM lacks.
    pub builtins: BuiltinStyle,
    /// Values for specialisation constants. The others keep their defaults.
    pub specializations: Vec<Specialization>,
}

/// A set of built-in functions. It parses from the values of `--spirv-target-env`.
///
/// An instruction that a set has no function for gets one of the next set.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum BuiltinStyle {
    /// `CL1.2`: those of OpenCL C 1.2, such as `atomic_add` and `barrier`.
    #[default]
    OpenCl12,
    /// `CL2.0`: those of OpenCL C 2.0, such as `atomic_fetch_add_explicit` and `work_group_barrier`.
    OpenCl20,
    /// `SPV-IR`: one for each instruction, such as `__spirv_AtomicIAdd`.
    Spirv,
}

const STYLES: [(BuiltinStyle, &str); 3] =
    [(BuiltinStyle::OpenCl12, "CL1.2"), (BuiltinStyle::OpenCl20, "CL2.0"), (BuiltinStyle::Spirv, "SPV-IR")];

impl fmt::Display for BuiltinStyle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(STYLES[*self as usize].1)
    }
}

impl FromStr for BuiltinStyle {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let style = STYLES.iter().find(|(_, name)| name.eq_ignore_ascii_case(text));
        style.map(|&(style, _)| style).ok_or_else(|| "the choices are CL1.2, CL2.0 and SPV-IR".to_owned())
    }
}
