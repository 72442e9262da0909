//! The optimiser and its options.

use std::ffi::c_char;
use std::ptr;

use spirvkit::opt::{Options, PassFlags, Step};
use spirvkit::{Environment, checked, printable, val};

use crate::boundary::{self, Failure, Out, Outcome, Status, guarded, required};
use crate::context::environment;
use crate::results::{Binary, Position, terminated};

type Consumer = unsafe extern "C" fn(u32, *const c_char, &Position, *const c_char);

/// `SPV_MSG_ERROR`
const ERROR_LEVEL: u32 = 2;

/// `spv_optimizer_t`
struct Optimizer {
    environment: Environment,
    passes: PassFlags,
    preserve_interface: bool,
    consumer: Option<Consumer>,
}

impl Optimizer {
    /// Hands a failure to the consumer.
    fn tell(&self, outcome: Outcome) -> Status {
        let Err(Failure { status, message, position, .. }) = outcome else { return Status::SUCCESS };
        if let (Some(consumer), Some(message)) = (self.consumer, message) {
            // SAFETY: the consumer has this signature, and the strings outlive the call.
            unsafe {
                consumer(ERROR_LEVEL, c"".as_ptr(), &position, terminated(message.as_bytes()).as_ptr().cast())
            };
        }
        status
    }
}

/// `spv_optimizer_options_t`
#[derive(Default)]
struct Settings {
    skip_validation: bool,
    rules: val::Options,
    options: Options,
}

#[unsafe(no_mangle)]
extern "C" fn spvOptimizerOptionsCreate() -> Box<Settings> {
    Box::default()
}

#[unsafe(no_mangle)]
extern "C" fn spvOptimizerOptionsDestroy(_settings: Option<Box<Settings>>) {}

setters! { settings: Settings;
    spvOptimizerOptionsSetRunValidator(value: bool) => settings.skip_validation = !value;
    spvOptimizerOptionsSetMaxIdBound(value: u32) => settings.options.max_id_bound = value;
    spvOptimizerOptionsSetPreserveBindings(value: bool) => settings.options.preserve_bindings = value;
    spvOptimizerOptionsSetPreserveSpecConstants(value: bool) => settings.options.preserve_spec_constants = value;
    spvOptimizerOptionsSetValidatorOptions(rules: Option<&val::Options>) =>
        settings.rules = rules.cloned().unwrap_or_default();
}

#[unsafe(no_mangle)]
extern "C" fn spvOptimizerCreate(number: u32) -> Option<Box<Optimizer>> {
    let environment = environment(number)?;
    Some(Box::new(Optimizer {
        environment,
        passes: PassFlags::default(),
        preserve_interface: false,
        consumer: None,
    }))
}

#[unsafe(no_mangle)]
extern "C" fn spvOptimizerDestroy(_optimizer: Option<Box<Optimizer>>) {}

setters! { optimizer: Optimizer;
    spvOptimizerSetMessageConsumer(consumer: Option<Consumer>) => optimizer.consumer = consumer;
    spvOptimizerRegisterLegalizationPasses() => optimizer.passes.steps.push(Step::LegalizeHlsl);
    spvOptimizerRegisterPerformancePasses() => optimizer.passes.steps.push(Step::Speed);
    spvOptimizerRegisterSizePasses() => optimizer.passes.steps.push(Step::Size);
}

/// # Safety
/// `flag` is null or ends with a zero.
#[unsafe(no_mangle)]
unsafe extern "C" fn spvOptimizerRegisterPassFromFlag(
    optimizer: Option<&mut Optimizer>,
    flag: *const c_char,
) -> bool {
    unsafe { spvOptimizerRegisterPassesFromFlags(optimizer, ptr::from_ref(&flag), 1) }
}

/// # Safety
/// `flags` is null or points to `count` strings.
#[unsafe(no_mangle)]
unsafe extern "C" fn spvOptimizerRegisterPassesFromFlags(
    optimizer: Option<&mut Optimizer>,
    flags: *const *const c_char,
    count: usize,
) -> bool {
    let Some(optimizer) = optimizer else { return false };
    let outcome = guarded(|| {
        let flags = unsafe { boundary::array(flags, count, "flags") }?.iter();
        let flags = flags.map(|&flag| unsafe { boundary::string(flag) }.ok_or_else(|| Failure::null("flag")));
        let added = optimizer.passes.extend(flags.collect::<Outcome<Vec<_>>>()?);
        added.map_err(|why| Failure::new(Status::INVALID_VALUE, printable(&why)))
    });
    optimizer.tell(outcome) == Status::SUCCESS
}

/// # Safety
/// `flags` is null or points to `count` strings.
#[unsafe(no_mangle)]
unsafe extern "C" fn spvOptimizerRegisterPassesFromFlagsWhilePreservingTheInterface(
    mut optimizer: Option<&mut Optimizer>,
    flags: *const *const c_char,
    count: usize,
) -> bool {
    optimizer.iter_mut().for_each(|optimizer| optimizer.preserve_interface = true);
    unsafe { spvOptimizerRegisterPassesFromFlags(optimizer, flags, count) }
}

/// # Safety
/// `words` is null or points to `count` words.
#[unsafe(no_mangle)]
unsafe extern "C" fn spvOptimizerRun(
    optimizer: Option<&Optimizer>,
    words: *const u32,
    count: usize,
    result: Out<'_, Binary>,
    settings: Option<&Settings>,
) -> Status {
    let (result, defaults) = (required(result, "optimized"), Settings::default());
    let (Some(optimizer), settings) = (optimizer, settings.unwrap_or(&defaults)) else {
        return Status::INVALID_POINTER;
    };
    let &Optimizer { environment, preserve_interface, ref passes, .. } = optimizer;
    optimizer.tell(result.and_then(|result| {
        let optimize = || {
            let module = unsafe { boundary::module(words, count) }?;
            let options = Options { environment, preserve_interface, ..settings.options.clone() };
            let rules =
                (!settings.skip_validation).then(|| val::Options { environment, ..settings.rules.clone() });
            *result = Binary::give(checked::optimize(module, None, passes, options, rules)?.into_words());
            Ok(())
        };
        // Callers of this function expect one code for every module that it cannot optimise.
        guarded(optimize).map_err(|failure| Failure { status: Status::INTERNAL, ..failure })
    }))
}
