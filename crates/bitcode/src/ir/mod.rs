//! The in-memory form of LLVM IR.

/// Defines an id that indexes one table.
macro_rules! id {
    ($(#[$doc:meta])* $name:ident $(: $owner:ident . $table:ident -> $item:ty)?) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(std::num::NonZeroU32);

        impl $name {
            /// The id of the item at `index` of its table.
            #[inline]
            pub const fn new(index: usize) -> Self {
                Self(std::num::NonZeroU32::MIN.saturating_add(index as u32))
            }

            /// The item's position in its table.
            #[inline]
            pub const fn index(self) -> usize {
                self.0.get() as usize - 1
            }
        }

        $(impl std::ops::Index<$name> for $owner {
            type Output = $item;
            #[inline]
            fn index(&self, id: $name) -> &$item {
                &self.$table[id.index()]
            }
        })?
    };
}

/// Defines an enum whose variants have a number in bitcode and a keyword in text.
macro_rules! coded {
    ($(#[$doc:meta])* $name:ident { $($variant:ident = $code:literal $keyword:literal),* $(,)? }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $name {
            $(#[doc = concat!("`", $keyword, "`")] $variant = $code),*
        }

        impl $name {
            /// The variant that bitcode writes as `code`. The reverse is an `as` cast.
            #[inline]
            pub fn from_code(code: u64) -> Option<Self> {
                match code {
                    $($code => Some(Self::$variant),)*
                    _ => None,
                }
            }

            /// The keyword in LLVM's text form.
            pub fn keyword(self) -> &'static str {
                match self {
                    $(Self::$variant => $keyword),*
                }
            }
        }
    };
}

mod attribute;
mod instruction;
mod metadata;
mod module;
mod types;
mod value;

pub use attribute::*;
pub use instruction::*;
pub use metadata::*;
pub use module::*;
pub use types::*;
pub use value::*;
