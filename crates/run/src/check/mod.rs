//! The checks that are asked for: data races and uninitialised values.

mod instrument;
mod races;
mod shadows;

pub(crate) use instrument::instrument;
pub(crate) use races::Races;
pub(crate) use shadows::{Shadows, copy_shadow};
