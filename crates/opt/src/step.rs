//! The built-in passes.

use spirvkit_core::Editor;
use spirvkit_eval::Specialization;

use crate::dead::{self, Sweep};
use crate::duplicates::{self, Structures};
use crate::inline::Policy;
use crate::work::Work;
use crate::{
    Error, Options, Pass, capabilities, check, flow, interfaces, pipeline, promote, renumber, simplify,
    specialize, storage, strip,
};

/// A built-in pass.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Step {
    /// All optimisations, to make the module run faster: `-O`.
    Speed,
    /// All optimisations, but none that makes the module larger: `-Os`.
    Size,
    /// Turns what an HLSL compiler writes into valid SPIR-V for Vulkan.
    LegalizeHlsl,
    /// Inlines every call that it may, as far as the growth budget goes.
    Inline,
    /// Gives each function one return.
    MergeReturns,
    /// Splits functions' variables into their parts, and turns those into SSA values.
    Promote,
    /// Moves `Private` variables that only one entry point's own function uses into that function.
    PrivateToLocal,
    /// Folds constants and branches, applies algebra, and reuses what was computed or loaded before.
    Simplify,
    /// Removes unreachable and empty blocks and needless constructs, and joins blocks.
    TidyFlow,
    /// Turns small `if`s into `OpSelect`s.
    ConvertIfs,
    /// Unrolls the loops that are marked `Unroll` and run a known number of times.
    Unroll,
    /// Removes all code and declarations that nothing needs.
    RemoveDead,
    /// Removes the functions that nothing needs.
    RemoveDeadFunctions,
    /// Removes the module's variables that nothing needs.
    RemoveDeadVariables,
    /// Removes the constants that nothing needs.
    RemoveDeadConstants,
    /// Merges equal types, constants, decorations, capabilities, extensions and imports.
    RemoveDuplicates,
    /// Merges equal constants, and equal types other than structures.
    UnifyConstants,
    /// Gives each target of a decoration group the group's decorations as its own.
    FlattenDecorations,
    /// Takes variables that an entry point does not use out of its interface.
    RemoveUnusedInterface,
    /// Removes capabilities and extensions that the module is known not to need.
    TrimCapabilities,
    /// Removes names, lines, sources and debug information.
    StripDebug,
    /// Removes non-semantic instructions, and the decorations that only serve HLSL reflection.
    StripNonSemantic,
    /// Numbers ids from 1 without gaps.
    CompactIds,
    /// Changes the default values of specialisation constants. A `SpecId` that the module lacks is
    /// passed over, as Vulkan does.
    SetSpecDefaults(Vec<Specialization>),
    /// Makes specialisation constants plain ones with their default values: those with these
    /// `SpecId`s, or all.
    FreezeSpecConstants(Option<Vec<u32>>),
    /// Computes the specialisation constants that depend only on plain constants.
    FoldSpecConstants,
    /// Sets, freezes and folds in one step.
    Specialize(Vec<Specialization>),
}

impl Pass for Step {
    fn run(&self, editor: &mut Editor, options: &Options) -> Result<(), Error> {
        match self {
            Self::StripDebug => strip::strip_debug(editor),
            Self::StripNonSemantic => strip::strip_non_semantic(editor),
            Self::CompactIds => renumber::compact(editor)?,
            Self::FlattenDecorations => {
                check::groups(&editor.to_module()?)?;
                duplicates::flatten_groups(editor);
            }
            Self::TrimCapabilities => capabilities::trim(editor)?,
            Self::RemoveUnusedInterface if options.preserve_interface => {}
            Self::RemoveUnusedInterface => interfaces::remove_unused(editor)?,
            Self::SetSpecDefaults(values) => specialize::set_defaults(editor, values)?,
            Self::FreezeSpecConstants(ids) => specialize::freeze(editor, ids.as_deref())?,
            Self::Specialize(values) => {
                specialize::set_defaults(editor, values)?;
                specialize::freeze(editor, Some(&values.iter().map(|value| value.id).collect::<Vec<_>>()))?;
                specialize::fold(&mut Work::new(editor, options))?;
            }
            Self::FoldSpecConstants => specialize::fold(&mut Work::new(editor, options))?,
            _ => self.optimize(&mut Work::new(editor, options)),
        }
        Ok(())
    }

    fn needs_known_instructions(&self) -> bool {
        !matches!(
            self,
            Self::StripDebug
                | Self::StripNonSemantic
                | Self::FlattenDecorations
                | Self::SetSpecDefaults(_)
                | Self::FreezeSpecConstants(_)
        )
    }
}

impl Step {
    fn optimize(&self, work: &mut Work<'_>) {
        match self {
            Self::Speed => pipeline::optimize(work, Policy::Speed),
            Self::Size => pipeline::optimize(work, Policy::Size),
            Self::LegalizeHlsl => pipeline::legalize_hlsl(work),
            Self::Inline => {
                pipeline::each_function(work, Policy::Always, |_, _, _| {});
                dead::remove_dead_globals(work, Sweep::Functions);
            }
            Self::PrivateToLocal => _ = storage::localize_privates(work),
            Self::RemoveDeadFunctions => dead::remove_dead_globals(work, Sweep::Functions),
            Self::RemoveDeadVariables => dead::remove_dead_globals(work, Sweep::Variables),
            Self::RemoveDeadConstants => dead::remove_dead_globals(work, Sweep::Constants),
            Self::RemoveDuplicates => duplicates::remove_duplicates(work),
            Self::UnifyConstants => duplicates::unify(work, Structures::Keep),
            _ => {
                pipeline::each_function(work, Policy::Never, |work, body, budget| match self {
                    Self::MergeReturns => _ = flow::merge_returns(work, body),
                    Self::Promote if promote::promote(work, body).any => work.resolve_function(body.function),
                    Self::Simplify => _ = simplify::simplify(work, body),
                    Self::TidyFlow => _ = flow::tidy(work, body, false),
                    Self::ConvertIfs => _ = flow::tidy(work, body, true),
                    Self::Unroll => _ = flow::unroll_loops(work, body, budget),
                    Self::RemoveDead => dead::remove_dead_code(work, body),
                    _ => {}
                });
                if *self == Self::RemoveDead {
                    dead::remove_dead_globals(work, Sweep::Everything);
                }
            }
        }
    }
}
