//! A method for every instruction, declared a line each.

macro_rules! operands {
    ($builder:expr, $op:ident, ($($required:ident)*) [] {$($rest:ident)*}) => {
        $($required.encode($builder);)*
        $($rest.encode($builder);)*
    };
    ($builder:expr, $op:ident, ($($required:ident)*) [$($optional:ident: $type:ty),*] {$($rest:ident)*}) => {
        $(let $optional: Option<$type> = $optional.into();)*
        $builder.check_presence(s::Op::$op, &[$($optional.is_some(),)* $(!$rest.is_empty()),*]);
        operands!($builder, $op, ($($required)* $($optional)*) [] {$($rest)*});
    };
}

macro_rules! methods {
    ($($op:ident $name:ident $(<$result_type:ident>)? ($($required:ident: $required_type:ty),*)
        [$($optional:ident: $given:ty => $optional_type:ty),*] {$($rest:ident: $rest_type:ty),*}
        $(-> $result:ident)?;)*) => {
        /// The instructions of the core grammar.
        #[allow(clippy::too_many_arguments, clippy::wrong_self_convention)]
        impl Builder {$(
            #[doc = concat!("Adds an `Op", stringify!($op), "`.")]
            #[inline]
            pub fn $name(
                &mut self, $($result_type: Id,)? $($required: $required_type,)* $($optional: $given,)*
                $($rest: &[$rest_type],)*
            ) $(-> $result)? {
                let start = self.start();
                $($result_type.encode(self);)?
                $($result::NONE.encode(self);)?
                operands!(self, $op, ($($required)*) [$($optional: $optional_type),*] {$($rest)*});
                let _result = self.commit(s::Op::$op, start);
                $(_result as $result)?
            }
        )*}
    };
}

macro_rules! set_methods {
    ($set:ident $accessor:ident $import:literal;
        $($number:ident $name:ident ($($required:ident: $required_type:ty),*)
        [$($optional:ident: $given:ty => $optional_type:ty),*] {$($rest:ident: $rest_type:ty),*};)*) => {
        #[doc = concat!("The instructions of `", $import, "`: see [`Builder::", stringify!($accessor), "`].")]
        pub struct $set<'b>(&'b mut Builder);

        impl Builder {
            #[doc = concat!("Leads to the instructions of `", $import, "`, which is imported on first use.")]
            #[inline]
            pub fn $accessor(&mut self) -> $set<'_> {
                $set(self)
            }
        }

        #[allow(clippy::too_many_arguments, clippy::wrong_self_convention)]
        impl $set<'_> {$(
            #[doc = concat!("Adds `", stringify!($number), "`.")]
            #[inline]
            pub fn $name(
                self, result_type: Id, $($required: $required_type,)* $($optional: $given,)*
                $($rest: &[$rest_type],)*
            ) -> Id {
                let start = self.0.start_extended(s::ExtInstSet::$set, s::$set::$number.0, result_type);
                operands!(self.0, ExtInst, ($($required)*) [$($optional: $optional_type),*] {$($rest)*});
                self.0.commit(s::Op::ExtInst, start)
            }
        )*}
    };
}

#[rustfmt::skip]
mod methods;
/// The methods of each extended instruction set.
#[rustfmt::skip]
pub mod sets;
