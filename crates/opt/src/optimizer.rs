//! Running passes one after another.

use spirvkit_core::limits::UNIVERSAL_ID_BOUND;
use spirvkit_core::{Editor, Environment, Module};
use spirvkit_eval::Specialization;

use crate::{Error, Step, check, renumber, strip};

/// What applies to all passes of a run.
#[derive(Clone, Debug)]
pub struct Options {
    /// Where the module will run. Vulkan lets floats ignore signed zeros, infinities and NaNs.
    pub environment: Environment,
    /// Keep resources that are not used.
    pub preserve_bindings: bool,
    /// Keep all that entry points list as their interface.
    pub preserve_interface: bool,
    /// Keep specialisation constants that are not used.
    pub preserve_spec_constants: bool,
    /// The most parts of an array or structure that is split although it is also copied as a whole.
    pub scalar_replacement_limit: u32,
    /// The highest id bound of the result. Ids are compacted if that is needed to stay below it.
    pub max_id_bound: u32,
    /// The module has just been validated, so it needs no checks. An invalid one may cause a panic then.
    pub is_validated: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            environment: Environment::default(),
            preserve_bindings: false,
            preserve_interface: false,
            preserve_spec_constants: false,
            scalar_replacement_limit: 100,
            max_id_bound: UNIVERSAL_ID_BOUND,
            is_validated: false,
        }
    }
}

/// A change to a module: a [`Step`], or a function or type of your own.
pub trait Pass {
    /// Changes the module, and leaves it valid if it was.
    fn run(&self, editor: &mut Editor, options: &Options) -> Result<(), Error>;

    /// Whether it must know the operands of every instruction. If so, a module with an opcode,
    /// enumerant or extended set from a newer grammar is refused.
    fn needs_known_instructions(&self) -> bool {
        true
    }
}

impl<F: Fn(&mut Editor, &Options) -> Result<(), Error>> Pass for F {
    fn run(&self, editor: &mut Editor, options: &Options) -> Result<(), Error> {
        self(editor, options)
    }
}

/// A list of passes, which can run on any number of modules and threads.
pub struct Optimizer<'p> {
    options: Options,
    passes: Vec<Box<dyn Pass + Send + Sync + 'p>>,
}

impl<'p> Optimizer<'p> {
    /// An optimiser with no passes, which gives a module back word for word.
    pub fn new(options: Options) -> Self {
        Self { options, passes: Vec::new() }
    }

    /// Adds a pass after the others.
    #[must_use]
    pub fn then(mut self, pass: impl Pass + Send + Sync + 'p) -> Self {
        self.passes.push(Box::new(pass));
        self
    }

    /// Runs the passes.
    pub fn run(&self, module: Module<'_>) -> Result<Module<'static>, Error> {
        if !self.options.is_validated && self.passes.iter().any(|pass| pass.needs_known_instructions()) {
            check::check(&module)?;
        }
        let (old_bound, mut editor) = (module.header().bound, Editor::new(module));
        for pass in &self.passes {
            pass.run(&mut editor, &self.options)?;
            strip::remove_orphaned_notes(&mut editor);
        }
        let is_too_high = |editor: &Editor| editor.header().bound > self.options.max_id_bound.max(old_bound);
        if is_too_high(&editor) {
            renumber::compact(&mut editor)?;
        }
        if is_too_high(&editor) {
            return Err(Error::IdBound(editor.header().bound));
        }
        Ok(editor.finish()?)
    }
}

/// Fixes the specialisation constants that `values` name, and folds what depends on them alone.
/// The others stay open.
pub fn specialize(module: Module<'_>, values: &[Specialization]) -> Result<Module<'static>, Error> {
    Optimizer::new(Options::default()).then(Step::Specialize(values.to_vec())).run(module)
}
