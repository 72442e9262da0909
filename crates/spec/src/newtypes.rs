//! What all the open enums and masks have in common.

use core::fmt;

use crate::Table;

/// The error of parsing a name that the grammar does not have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct UnknownName {
    /// The enum or mask that was asked for.
    pub kind: &'static str,
}

impl fmt::Display for UnknownName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "not a known {}", self.kind)
    }
}

impl core::error::Error for UnknownName {}

/// The set bits of a word, lowest first, each as a word of its own.
#[derive(Clone, Copy, Debug)]
pub struct Bits(pub u32);

impl Iterator for Bits {
    type Item = u32;

    #[inline]
    fn next(&mut self) -> Option<u32> {
        let lowest = self.0 & self.0.wrapping_neg();
        self.0 ^= lowest;
        (lowest != 0).then_some(lowest)
    }
}

pub(crate) fn show_value(kind: &str, table: &Table, value: u32, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    match table.get(value) {
        Some(entry) => f.pad(entry.name),
        None => write!(f, "{kind}({value})"),
    }
}

pub(crate) fn show_mask(kind: &str, table: &Table, mask: u32, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    let mut bits = Bits(mask);
    show_value(kind, table, bits.next().unwrap_or(0), f)?;
    bits.try_for_each(|bit| f.write_str("|").and_then(|()| show_value(kind, table, bit, f)))
}

pub(crate) fn parse_value(kind: &'static str, table: &Table, text: &str) -> Result<u32, UnknownName> {
    let numbered = || text.strip_prefix(kind)?.strip_prefix('(')?.strip_suffix(')')?.parse().ok();
    table.named(text).map(|entry| entry.value).or_else(numbered).ok_or(UnknownName { kind })
}

pub(crate) fn parse_mask(kind: &'static str, table: &Table, text: &str) -> Result<u32, UnknownName> {
    text.split('|').try_fold(0, |mask, name| Ok(mask | parse_value(kind, table, name)?))
}

macro_rules! newtype {
    ($(#[$doc:meta])* $name:ident, $table:path, $show:ident, $parse:ident, $($constant:ident = $value:literal,)*) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[repr(transparent)]
        pub struct $name(pub u32);

        // SAFETY: a transparent wrapper of `u32`, for which every bit pattern is valid. bytemuck's
        // derive proves the same, but would put a procedural macro into every user's build.
        #[allow(unsafe_code)]
        unsafe impl bytemuck::Zeroable for $name {}
        #[allow(unsafe_code)]
        unsafe impl bytemuck::Pod for $name {}

        #[allow(non_upper_case_globals)]
        impl $name {
            $(#[doc = stringify!($value)] pub const $constant: Self = Self($value);)*
        }

        impl $name {
            /// The grammar's entries for all known values.
            #[inline]
            pub fn table() -> &'static $crate::Table {
                &$table
            }

            /// What the grammar says about this value, if it knows it.
            #[inline]
            pub fn entry(self) -> Option<&'static $crate::Entry> {
                $table.get(self.0)
            }

            /// The name in the specification, if the value has one.
            #[inline]
            pub fn name(self) -> Option<&'static str> {
                Some(self.entry()?.name)
            }

            /// The value with this name or alias.
            #[inline]
            pub fn from_name(name: &str) -> Option<Self> {
                Some(Self($table.named(name)?.value))
            }

            /// Every known value.
            #[inline]
            pub fn all() -> impl ExactSizeIterator<Item = Self> + Clone {
                $table.entries().iter().map(|entry| Self(entry.value))
            }
        }

        impl From<u32> for $name {
            #[inline]
            fn from(value: u32) -> Self {
                Self(value)
            }
        }

        impl From<$name> for u32 {
            #[inline]
            fn from(value: $name) -> u32 {
                value.0
            }
        }

        impl core::fmt::Display for $name {
            #[inline]
            fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                $crate::newtypes::$show(stringify!($name), &$table, self.0, f)
            }
        }

        impl core::fmt::Debug for $name {
            #[inline]
            fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                core::fmt::Display::fmt(self, f)
            }
        }

        impl core::str::FromStr for $name {
            type Err = $crate::UnknownName;

            #[inline]
            fn from_str(text: &str) -> Result<Self, Self::Err> {
                $crate::newtypes::$parse(stringify!($name), &$table, text).map(Self)
            }
        }
    };
}

macro_rules! value_enum {
    ($(#[$doc:meta])* $name:ident in $table:path { $($constants:tt)* }) => {
        newtype!($(#[$doc])* $name, $table, show_value, parse_value, $($constants)*);
    };
}

macro_rules! mask_operator {
    ($name:ident, $operator:ident::$method:ident, $assign:ident::$assign_method:ident) => {
        impl core::ops::$operator for $name {
            type Output = Self;

            #[inline]
            fn $method(self, other: Self) -> Self {
                Self(self.0.$method(other.0))
            }
        }

        impl core::ops::$assign for $name {
            #[inline]
            fn $assign_method(&mut self, other: Self) {
                self.0.$assign_method(other.0)
            }
        }
    };
}

macro_rules! mask_enum {
    ($(#[$doc:meta])* $name:ident in $table:path { $($constants:tt)* }) => {
        newtype!($(#[$doc])* $name, $table, show_mask, parse_mask, $($constants)*);
        mask_operator!($name, BitOr::bitor, BitOrAssign::bitor_assign);
        mask_operator!($name, BitAnd::bitand, BitAndAssign::bitand_assign);
        mask_operator!($name, BitXor::bitxor, BitXorAssign::bitxor_assign);

        impl $name {
            /// Whether every bit of `other` is set.
            #[inline]
            pub const fn contains(self, other: Self) -> bool {
                self.0 & other.0 == other.0
            }

            /// Whether any bit of `other` is set.
            #[inline]
            pub const fn intersects(self, other: Self) -> bool {
                self.0 & other.0 != 0
            }

            /// Whether no bit is set.
            #[inline]
            pub const fn is_empty(self) -> bool {
                self.0 == 0
            }

            /// The set bits, lowest first, unknown ones too.
            #[inline]
            pub fn iter(self) -> <Self as IntoIterator>::IntoIter {
                self.into_iter()
            }
        }

        impl IntoIterator for $name {
            type Item = Self;
            type IntoIter = core::iter::Map<$crate::Bits, fn(u32) -> Self>;

            #[inline]
            fn into_iter(self) -> Self::IntoIter {
                $crate::Bits(self.0).map(Self)
            }
        }

        impl core::ops::Not for $name {
            type Output = Self;

            #[inline]
            fn not(self) -> Self {
                Self(!self.0)
            }
        }
    };
}
