//! spirvkit as a C library. The headers in `include/` describe each function.
//!
//! # Safety
//!
//! Every function has the same contract. A pointer is null, or else is aligned and valid for its stated
//! length during the call; a string ends with a zero. A handle or a result comes from this library and
//! has not been destroyed, and no other thread uses a handle while it is changed or destroyed.
#![allow(unsafe_code, non_snake_case)]

/// Declares functions that change a handle, and do nothing to a null one.
macro_rules! setters {
    ($handle:ident: $type:ty; $($name:ident($($parameter:ident: $of:ty),*) => $change:expr;)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name($handle: Option<&mut $type>, $($parameter: $of),*) {
            if let Some($handle) = $handle {
                $change;
            }
        }
    )*};
}

mod argument;
mod boundary;
mod context;
mod kernel;
mod operand_types;
mod optimizer;
mod parse;
mod pipe;
mod result_codes;
mod results;
mod text;
mod tools;
mod unused_options;
mod validate;
