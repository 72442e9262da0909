use std::marker::PhantomData;

use super::{AliasId, BlockId, FunctionId, GlobalId, InstId, MetadataId, Module, Op, TypeId};

id! {
    /// Names a [`Constant`].
    ConstantId: Module.constants -> Constant
}

/// An operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Value {
    /// A constant.
    Constant(ConstantId),
    /// The address of a global variable.
    Global(GlobalId),
    /// The address of a function.
    Function(FunctionId),
    /// The address of an alias.
    Alias(AliasId),
    /// The argument at this position of the enclosing function.
    Argument(u32),
    /// The result of an instruction of the enclosing function.
    Inst(InstId),
    /// Metadata, as the argument of an intrinsic.
    Metadata(MetadataId),
}

/// A constant with its type. Equal constants may have different ids.
#[derive(Clone, Debug, PartialEq)]
pub struct Constant {
    /// The type.
    pub ty: TypeId,
    /// The value.
    pub kind: ConstantKind,
}

/// The value of a [`Constant`].
#[derive(Clone, Debug, PartialEq)]
pub enum ConstantKind {
    /// All bits zero, of any type.
    Null,
    /// `undef`
    Undef,
    /// `poison`
    Poison,
    /// An integer of up to 64 bits, zero-extended, or the bits of a float.
    Bits(u64),
    /// A wider integer or float, low word first. Missing words are zero.
    Wide(Box<[u64]>),
    /// An array or vector of scalars, each as in [`ConstantKind::Bits`].
    Data(Box<[u64]>),
    /// A structure, array or vector of other constants and addresses.
    Aggregate(List<Value>),
    /// A constant expression. Its operands are constants and addresses.
    Expression(Box<Op>),
    /// A constant that is known only by its description, such as `inline assembly`.
    Other(&'static str),
}

/// A value paired with a block: an input of a `phi`, or a case of a `switch`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Edge {
    /// The incoming value, or the case's constant.
    pub value: Value,
    /// The predecessor, or the case's target.
    pub block: BlockId,
}

/// A run of items in one of a module's [`Pool`]s. Index the module with it to get a slice.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct List<T> {
    start: u32,
    end: u32,
    item: PhantomData<T>,
}

impl<T> List<T> {
    #[inline]
    fn range(&self) -> std::ops::Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// Holds many short lists in one allocation.
#[derive(Clone, Debug)]
pub struct Pool<T>(Vec<T>);

impl<T> Default for Pool<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Pool<T> {
    /// Stores `items` as one list.
    #[inline]
    pub fn add(&mut self, items: impl IntoIterator<Item = T>) -> List<T> {
        let start = self.0.len() as u32;
        self.0.extend(items);
        List { start, end: self.0.len() as u32, item: PhantomData }
    }

    /// The items of `list`.
    #[inline]
    pub fn get(&self, list: List<T>) -> &[T] {
        &self.0[list.range()]
    }

    /// The items of `list`, for changing.
    #[inline]
    pub fn get_mut(&mut self, list: List<T>) -> &mut [T] {
        &mut self.0[list.range()]
    }
}

/// The operand lists of a module's instructions and constants.
#[derive(Clone, Debug, Default)]
pub struct Lists {
    /// Arguments, `getelementptr` indices and members of aggregates.
    pub values: Pool<Value>,
    /// Inputs of `phi` and cases of `switch`.
    pub edges: Pool<Edge>,
    /// Indices of `extractvalue` and `insertvalue`.
    pub indices: Pool<u32>,
}

macro_rules! index_by_list {
    ($($pool:ident: $item:ty),*) => {$(
        impl std::ops::Index<List<$item>> for Module {
            type Output = [$item];
            #[inline]
            fn index(&self, list: List<$item>) -> &[$item] {
                self.lists.$pool.get(list)
            }
        }
    )*};
}

index_by_list!(values: Value, edges: Edge, indices: u32);
