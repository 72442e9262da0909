//! A view for every instruction, declared a line each.

macro_rules! view {
    ($doc:expr, $name:ident, $is:expr, $($field:ident: $type:ty = $at:literal $([$($skipped:ty),*])?),* $(,)?) => {
        #[doc = $doc]
        #[derive(Clone, Copy)]
        pub struct $name<'a>(pub(in crate::typed) Instruction<'a>);

        #[allow(clippy::wrong_self_convention)]
        impl<'a> $name<'a> {
            /// The view, if `instruction` is one of these and its words are its operands.
            #[inline]
            pub fn new(instruction: Instruction<'a>) -> Option<Self> {
                if is(instruction, $is) { Some(Self(instruction)) } else { None }
            }

            /// The untyped instruction.
            #[inline]
            pub fn instruction(self) -> Instruction<'a> {
                self.0
            }

            $(#[doc = concat!("The `", stringify!($field), "` operand.")]
            #[inline]
            pub fn $field(self) -> $type {
                Reader::at(self.0, $at)$($(.skip::<$skipped>())*)?.read()
            })*
        }

        impl fmt::Debug for $name<'_> {
            #[inline]
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Debug::fmt(&self.0, f)
            }
        }
    };
}

macro_rules! core_views {
    ([$($set:ident $module:ident),*] $($name:ident { $($fields:tt)* })*) => {
        $(view!(concat!("An `Op", stringify!($name), "`."), $name, Code::Core(s::Op::$name), $($fields)*);)*

        /// An instruction as what it is, to `match` on.
        #[derive(Clone, Copy)]
        #[non_exhaustive]
        pub enum View<'a> {
            $(#[doc = concat!("`Op", stringify!($name), "`")] $name($name<'a>),)*
            $(#[doc = concat!("An instruction of [`", stringify!($module), "`](crate::typed::", stringify!($module), ").")]
            $set(super::sets::$module::View<'a>),)*
            /// An instruction that the grammar cannot explain: see [`Instruction::check`].
            Unreadable(Instruction<'a>),
        }

        impl<'a> View<'a> {
            /// The view of `instruction`. [`Self::ExtInst`] is for those that no known set has.
            #[inline]
            pub fn new(instruction: Instruction<'a>) -> Self {
                if !is_readable(instruction) {
                    return Self::Unreadable(instruction);
                }
                let extended = match instruction.extended() {
                    $(Some((s::ExtInstSet::$set, _)) => super::sets::$module::View::of(instruction).map(Self::$set),)*
                    _ => None,
                };
                extended.unwrap_or(match instruction.op() {
                    $(s::Op::$name => Self::$name($name(instruction)),)*
                    _ => Self::Unreadable(instruction),
                })
            }

            /// The untyped instruction.
            #[inline]
            pub fn instruction(self) -> Instruction<'a> {
                match self {
                    $(Self::$name(view) => view.0,)*
                    $(Self::$set(view) => view.instruction(),)*
                    Self::Unreadable(instruction) => instruction,
                }
            }
        }
    };
}

macro_rules! set_views {
    ($set:ident $module:ident $import:literal; $($name:ident $number:ident { $($fields:tt)* })*) => {
        #[doc = concat!("The views of the instructions of `", $import, "`.")]
        pub mod $module {
            use crate::typed::prelude::*;

            $(view!(
                concat!("`", stringify!($number), "` of `", $import, "`."),
                $name,
                Code::Extended(s::ExtInstSet::$set, s::$set::$number.0),
                result_type: Id = 1, result: Id = 2, $($fields)*
            );)*

            /// An instruction of this set as what it is.
            #[derive(Clone, Copy)]
            #[non_exhaustive]
            pub enum View<'a> {
                $(#[doc = concat!("`", stringify!($number), "`")] $name($name<'a>),)*
            }

            impl<'a> View<'a> {
                #[inline]
                pub(in crate::typed) fn of(instruction: Instruction<'a>) -> Option<Self> {
                    match s::$set(instruction.word(4)) {
                        $(s::$set::$number => Some(Self::$name($name(instruction))),)*
                        _ => None,
                    }
                }

                /// The untyped instruction.
                #[inline]
                pub fn instruction(self) -> Instruction<'a> {
                    match self {
                        $(Self::$name(view) => view.0,)*
                    }
                }
            }

            impl fmt::Debug for View<'_> {
                fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                    fmt::Debug::fmt(&self.instruction(), f)
                }
            }
        }
    };
}

/// The views of the core instructions, each named as its opcode is.
#[rustfmt::skip]
pub mod op;
#[rustfmt::skip]
pub mod sets;
