use super::{Module, TypeId};

id! {
    /// Names the [`Attributes`] of a function or a call.
    AttributesId: Module.attributes -> Attributes
}

/// A well-known attribute, by its number in bitcode. Any number may occur.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct AttributeKind(pub u32);

macro_rules! attribute_kinds {
    ($($name:ident = $code:literal $keyword:literal),* $(,)?) => {
        impl AttributeKind {
            $(#[doc = concat!("`", $keyword, "`")] pub const $name: Self = Self($code);)*

            /// The keyword in LLVM's text form, for the kinds that have a constant here.
            pub fn keyword(self) -> Option<&'static str> {
                match self.0 {
                    $($code => Some($keyword),)*
                    _ => None,
                }
            }
        }
    };
}

attribute_kinds! {
    ALIGN = 1 "align", ALWAYS_INLINE = 2 "alwaysinline", BY_VAL = 3 "byval", INLINE_HINT = 4 "inlinehint",
    NO_ALIAS = 9 "noalias", NO_CAPTURE = 11 "nocapture", NO_INLINE = 14 "noinline", NO_UNWIND = 18 "nounwind",
    READ_NONE = 20 "readnone", READ_ONLY = 21 "readonly", SIGN_EXT = 24 "signext", STRUCT_RET = 29 "sret",
    ZERO_EXT = 34 "zeroext", OPT_NONE = 37 "optnone", DEREFERENCEABLE = 41 "dereferenceable",
    CONVERGENT = 43 "convergent", NO_UNDEF = 68 "noundef", BY_REF = 69 "byref", MEMORY = 86 "memory",
    CAPTURES = 102 "captures", IN_REG = 5 "inreg", MIN_SIZE = 6 "minsize", NO_BUILTIN = 10 "nobuiltin",
    NO_DUPLICATE = 12 "noduplicate", NO_RETURN = 17 "noreturn", OPT_SIZE = 19 "optsize",
    RETURNED = 22 "returned", COLD = 36 "cold", NON_NULL = 39 "nonnull",
    DEREFERENCEABLE_OR_NULL = 42 "dereferenceable_or_null", ARG_MEM_ONLY = 45 "argmemonly",
    NO_RECURSE = 48 "norecurse", INACCESSIBLE_MEM_ONLY = 49 "inaccessiblememonly", WRITE_ONLY = 52 "writeonly",
    SPECULATABLE = 53 "speculatable", STRICT_FP = 54 "strictfp", IMM_ARG = 60 "immarg",
    WILL_RETURN = 61 "willreturn", NO_FREE = 62 "nofree", NO_SYNC = 63 "nosync",
    MUST_PROGRESS = 70 "mustprogress", NO_CALLBACK = 71 "nocallback",
}

/// One attribute. Those that hold ranges, which are only hints, are not kept.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Attribute {
    /// A well-known attribute without a value.
    Flag(AttributeKind),
    /// A well-known attribute with a number.
    Int(AttributeKind, u64),
    /// A well-known attribute with a type.
    Type(AttributeKind, TypeId),
    /// A key and a value, which may be empty.
    String(Box<str>, Box<str>),
}

/// What a group of attributes applies to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Slot {
    /// The function as a whole.
    Function,
    /// Its result.
    Result,
    /// The parameter at this position, from 0.
    Parameter(u32),
}

/// The attributes of one slot.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct AttributeGroup {
    /// What they apply to.
    pub slot: Slot,
    /// The attributes. Many lists share a group.
    pub attributes: std::sync::Arc<[Attribute]>,
}

/// The attributes of a function or a call: at most one group for each slot.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Attributes(pub Vec<AttributeGroup>);

impl Attributes {
    /// The attributes of `slot`.
    pub fn of(&self, slot: Slot) -> &[Attribute] {
        self.0.iter().find(|group| group.slot == slot).map_or(&[], |group| &group.attributes)
    }

    /// The attribute `kind` of `slot`, if it has it.
    pub fn find(&self, slot: Slot, kind: AttributeKind) -> Option<&Attribute> {
        self.of(slot).iter().find(|attribute| match attribute {
            Attribute::Flag(own) | Attribute::Int(own, _) | Attribute::Type(own, _) => *own == kind,
            Attribute::String(..) => false,
        })
    }
}
