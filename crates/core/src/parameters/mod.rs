//! The enums and masks whose enumerants take parameters, together with those parameters.
//!
//! Each has the name of its bare counterpart in [`spec`](crate::spec). The builder takes them, and
//! the typed views give them.
//!
//! ```
//! use spirvkit_core::parameters::{Decoration, MemoryAccess};
//! use spirvkit_core::spec;
//!
//! assert_eq!(Decoration::Location(3).value(), spec::Decoration::Location);
//! let access = MemoryAccess::NONE.aligned(16).volatile();
//! assert_eq!(access.aligned, Some(16));
//! assert_eq!(access.mask().to_string(), "Volatile|Aligned");
//! ```

/// A bare enum or mask of the grammar.
pub(crate) trait Enumerant: Into<u32> + From<u32> {}

macro_rules! enumerants {
    ($($name:ident)*) => { $(impl super::Enumerant for s::$name {})* };
}

macro_rules! choice {
    ($name:ident; $($variant:ident $(($($field:ident: $type:ty),*))?,)*) => {
        #[doc = concat!("A [`spec::", stringify!($name), "`](s::", stringify!($name), ") with its parameters.")]
        #[derive(Clone, Copy, Debug, PartialEq)]
        #[non_exhaustive]
        pub enum $name<'a> {
            $(#[doc = stringify!($variant $(($($field),*))?)] $variant $(($($type),*))?,)*
            /// Any value, with the words of its parameters. Views give it only for what the grammar
            /// cannot explain.
            Other(s::$name, &'a [u32]),
        }

        impl $name<'_> {
            /// The enumerant without its parameters.
            #[inline]
            pub fn value(&self) -> s::$name {
                match self {
                    $(Self::$variant { .. } => s::$name::$variant,)*
                    Self::Other(value, _) => *value,
                }
            }
        }

        #[cfg(feature = "build")]
        impl crate::build::encode::Encode for $name<'_> {
            #[inline]
            fn encode(self, builder: &mut crate::build::Builder) {
                self.value().encode(builder);
                match self {
                    $(Self::$variant $(($($field),*))? => { $($($field.encode(builder);)*)? })*
                    Self::Other(_, words) => words.encode(builder),
                }
            }
        }

        #[cfg(feature = "typed")]
        impl<'a> crate::typed::decode::Decode<'a> for $name<'a> {
            #[inline]
            fn decode(reader: &mut crate::typed::decode::Reader<'a>) -> Self {
                let value = s::$name::decode(reader);
                let other = Self::Other(value, reader.rest());
                let known = match value {
                    $(s::$name::$variant => Self::$variant $(($(<$type>::decode(reader)),*))?,)*
                    _ => other,
                };
                if reader.is_at_end() { known } else { other }
            }
        }
    };
}

macro_rules! mask {
    ($name:ident; [$($flag:ident $set_flag:ident),*] $($bit:ident $field:ident: $type:ty,)*) => {
        #[doc = concat!("A [`spec::", stringify!($name), "`](s::", stringify!($name), ") with its parameters.")]
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        #[non_exhaustive]
        pub struct $name {
            /// The bits that take no parameters.
            pub flags: s::$name,
            $(#[doc = concat!("The parameter of `", stringify!($bit), "`, if that bit is set.")]
            pub $field: Option<$type>,)*
        }

        impl $name {
            /// No bit set.
            pub const NONE: Self = Self { flags: s::$name(0), $($field: None),* };

            /// Every bit that is set.
            #[inline]
            pub fn mask(&self) -> s::$name {
                s::$name(self.flags.0 $(| if self.$field.is_some() { s::$name::$bit.0 } else { 0 })*)
            }

            $(#[doc = concat!("Sets `", stringify!($flag), "`.")]
            #[inline]
            #[must_use]
            pub const fn $set_flag(mut self) -> Self {
                self.flags.0 |= s::$name::$flag.0;
                self
            })*

            $(#[doc = concat!("Sets `", stringify!($bit), "`.")]
            #[inline]
            #[must_use]
            pub const fn $field(mut self, parameter: $type) -> Self {
                self.$field = Some(parameter);
                self
            })*
        }

        impl From<s::$name> for $name {
            #[inline]
            fn from(flags: s::$name) -> Self {
                Self { flags, ..Self::NONE }
            }
        }

        #[cfg(feature = "build")]
        impl crate::build::encode::Encode for $name {
            #[inline]
            fn encode(self, builder: &mut crate::build::Builder) {
                self.mask().encode(builder);
                $(self.$field.encode(builder);)*
            }
        }

        #[cfg(feature = "typed")]
        impl<'a> crate::typed::decode::Decode<'a> for $name {
            #[inline]
            fn decode(reader: &mut crate::typed::decode::Reader<'a>) -> Self {
                let mut mask = Self::from(s::$name::decode(reader));
                $(if mask.flags.contains(s::$name::$bit) && !reader.rest().is_empty() {
                    mask.flags ^= s::$name::$bit;
                    mask.$field = Some(<$type>::decode(reader));
                })*
                mask
            }
        }
    };
}

#[rustfmt::skip]
mod generated;

pub use generated::*;
