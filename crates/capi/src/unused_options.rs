//! The options of the reducer and the fuzzer.
//!
//! Only C++ classes read them, so a C program can do no more than make, set and destroy them. They are
//! here so that such a program, or a binding that wraps the whole header, links.

/// Has a size, so that each handle has an address of its own.
type Unread = u8;

macro_rules! handles {
    ($($create:ident, $destroy:ident;)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $create() -> Box<Unread> {
            Box::default()
        }

        #[unsafe(no_mangle)]
        extern "C" fn $destroy(_options: Option<Box<Unread>>) {}
    )*};
}

handles! {
    spvReducerOptionsCreate, spvReducerOptionsDestroy;
    spvFuzzerOptionsCreate, spvFuzzerOptionsDestroy;
}

macro_rules! ignored {
    ($($name:ident($($of:ty)?);)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name(_options: Option<&mut Unread> $(, _value: $of)?) {}
    )*};
}

ignored! {
    spvReducerOptionsSetStepLimit(u32);
    spvReducerOptionsSetFailOnValidationError(bool);
    spvReducerOptionsSetTargetFunction(u32);
    spvFuzzerOptionsEnableReplayValidation();
    spvFuzzerOptionsSetRandomSeed(u32);
    spvFuzzerOptionsSetReplayRange(i32);
    spvFuzzerOptionsSetShrinkerStepLimit(u32);
    spvFuzzerOptionsEnableFuzzerPassValidation();
    spvFuzzerOptionsEnableAllPasses();
}
