use std::ops::Range;

use super::*;

id! {
    /// Names a [`Global`].
    GlobalId: Module.globals -> Global
}
id! {
    /// Names a [`Function`].
    FunctionId: Module.functions -> Function
}
id! {
    /// Names an [`Alias`].
    AliasId: Module.aliases -> Alias
}
id! {
    /// Names an [`Inst`] within its [`Body`].
    InstId: Body.instructions -> Inst
}
id! {
    /// Names a basic block within its [`Body`]. The first is the entry.
    BlockId
}
id! {
    /// Names a [`Location`] within its [`Body`].
    LocationId: Body.locations -> Location
}

/// An LLVM module.
///
/// In one that was [read](crate::read), every id is in range, the operands of instructions and
/// constants have fitting types, and no type or constant contains itself.
#[derive(Clone, Debug, Default)]
pub struct Module {
    /// What wrote the bitcode, such as `LLVM19.1.7`.
    pub producer: String,
    /// The name of the source file.
    pub source_filename: String,
    /// The target triple.
    pub triple: String,
    /// The data layout string.
    pub data_layout: String,
    /// Module-level inline assembly.
    pub assembly: String,
    /// All types.
    pub types: Types,
    /// All constants, those that only one function uses too.
    pub constants: Vec<Constant>,
    /// The operand lists of instructions and constants.
    pub lists: Lists,
    /// Global variables.
    pub globals: Vec<Global>,
    /// Functions, declared and defined.
    pub functions: Vec<Function>,
    /// Aliases.
    pub aliases: Vec<Alias>,
    /// The attribute lists of functions and calls.
    pub attributes: Vec<Attributes>,
    /// All metadata, that which only one function uses too.
    pub metadata: Vec<Metadata>,
    /// Named metadata, such as `!llvm.dbg.cu`.
    pub named_metadata: Vec<(String, Vec<MetadataId>)>,
    /// The names of the kinds of [`Attachment`], with their numbers.
    pub metadata_kinds: Vec<(u32, String)>,
    /// The names of synchronisation scopes, by number. 0 is `singlethread`; 1, the whole system, is empty.
    pub sync_scopes: Vec<String>,
}

impl std::ops::Index<TypeId> for Module {
    type Output = Type;
    #[inline]
    fn index(&self, id: TypeId) -> &Type {
        &self.types[id]
    }
}

impl Module {
    /// Adds a constant.
    pub fn add_constant(&mut self, ty: TypeId, kind: ConstantKind) -> Value {
        self.constants.push(Constant { ty, kind });
        Value::Constant(ConstantId::new(self.constants.len() - 1))
    }

    /// The type of `value` as seen from `body`; `None` for metadata, and for a local value that `body` lacks.
    #[inline(always)]
    pub fn type_of(&self, value: Value, body: &Body) -> Option<TypeId> {
        match value {
            Value::Inst(id) => body.instructions.get(id.index()).map(|inst| inst.ty),
            Value::Constant(id) => Some(self[id].ty),
            Value::Argument(position) => body.arguments.get(position as usize).copied(),
            Value::Global(id) => Some(self[id].pointer_type),
            Value::Function(id) => Some(self[id].pointer_type),
            Value::Alias(id) => Some(self[id].pointer_type),
            Value::Metadata(_) => None,
        }
    }

    /// The bits of `value` if it is a scalar constant of up to 64 bits.
    #[inline]
    pub fn bits_of(&self, value: Value) -> Option<u64> {
        let Value::Constant(id) = value else { return None };
        match self[id].kind {
            ConstantKind::Bits(bits) => Some(bits),
            ConstantKind::Null if self[self[id].ty].bits().is_some() => Some(0),
            _ => None,
        }
    }

    /// The type that `getelementptr` reaches from `source` with `indices`, if they fit it.
    #[inline]
    pub fn indexed_type(&self, source: TypeId, indices: List<Value>) -> Option<TypeId> {
        self[indices].iter().skip(1).try_fold(source, |ty, &index| match &self[ty] {
            structure @ Type::Struct { .. } => {
                structure.member(self.bits_of(index).or_else(|| self.first_lane(index))?)
            }
            sequence => sequence.member(0),
        })
    }

    /// A vector of addresses picks its field with a vector of equal numbers.
    fn first_lane(&self, vector: Value) -> Option<u64> {
        let Value::Constant(id) = vector else { return None };
        match &self[id].kind {
            ConstantKind::Null => Some(0),
            ConstantKind::Data(lanes) => {
                lanes.first().copied().filter(|first| lanes.iter().all(|lane| lane == first))
            }
            _ => None,
        }
    }

    /// The operands of the named metadata `name`; none if the module lacks it.
    pub fn named(&self, name: &str) -> &[MetadataId] {
        self.named_metadata.iter().find(|(own, _)| own == name).map_or(&[], |(_, operands)| operands)
    }

    /// The number of the attachment kind `name`, if the module has it.
    pub fn metadata_kind(&self, name: &str) -> Option<u32> {
        self.metadata_kinds.iter().find(|(_, own)| own == name).map(|&(kind, _)| kind)
    }
}

coded! {
    /// How a global value is linked.
    Linkage {
        External = 0 "external", Appending = 2 "appending", Internal = 3 "internal", ExternWeak = 7 "extern_weak",
        Common = 8 "common", Private = 9 "private", AvailableExternally = 12 "available_externally",
        Weak = 16 "weak", WeakOdr = 17 "weak_odr", LinkOnce = 18 "linkonce", LinkOnceOdr = 19 "linkonce_odr",
    }
}

/// A calling convention, by its number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct CallingConvention(pub u16);

impl CallingConvention {
    /// `ccc`, the default.
    pub const C: Self = Self(0);
    /// `spir_func`
    pub const SPIR_FUNCTION: Self = Self(75);
    /// `spir_kernel`
    pub const SPIR_KERNEL: Self = Self(76);
}

/// A global variable.
#[derive(Clone, Debug)]
pub struct Global {
    /// The symbol, which may be empty.
    pub name: String,
    /// The type of what it holds.
    pub ty: TypeId,
    /// The type of its address, which has its address space.
    pub pointer_type: TypeId,
    /// The initial value; `None` for a declaration.
    pub initializer: Option<Value>,
    /// Whether it is never written.
    pub constant: bool,
    /// Whether only its content matters, not its address.
    pub unnamed_addr: bool,
    /// How it is linked.
    pub linkage: Linkage,
    /// Its alignment.
    pub align: Align,
    /// Its section, which is usually empty.
    pub section: String,
    /// Its metadata.
    pub attachments: Vec<Attachment>,
}

/// Another name for a global value.
#[derive(Clone, Debug)]
pub struct Alias {
    /// The symbol.
    pub name: String,
    /// The type of its address.
    pub pointer_type: TypeId,
    /// The address that it stands for.
    pub target: Value,
    /// How it is linked.
    pub linkage: Linkage,
}

/// A function.
#[derive(Clone, Debug)]
pub struct Function {
    /// The symbol, which may be empty.
    pub name: String,
    /// Its [`Type::Function`].
    pub ty: TypeId,
    /// The type of its address.
    pub pointer_type: TypeId,
    /// Its calling convention.
    pub convention: CallingConvention,
    /// How it is linked.
    pub linkage: Linkage,
    /// Its attributes.
    pub attributes: Option<AttributesId>,
    /// Its metadata.
    pub attachments: Vec<Attachment>,
    /// Its code; `None` for a declaration.
    pub body: Option<Body>,
}

/// The code of a function.
#[derive(Clone, Debug, Default)]
pub struct Body {
    /// The types of the arguments.
    pub arguments: Vec<TypeId>,
    /// The instructions of all blocks, in order.
    pub instructions: Vec<Inst>,
    /// For each block, the index just past its terminator.
    pub block_ends: Vec<u32>,
    /// The source locations that instructions name.
    pub locations: Vec<Location>,
    /// The metadata of instructions other than their locations, in the order of the instructions.
    pub attachments: Vec<(InstId, Attachment)>,
    /// Debug records, in the order of their instructions. Before LLVM 19 these are calls of `llvm.dbg.*`.
    pub debug_records: Vec<DebugRecord>,
    /// The names of arguments and instructions.
    pub value_names: Vec<(Value, String)>,
    /// The names of blocks.
    pub block_names: Vec<(BlockId, String)>,
}

impl Body {
    /// The indices of the instructions of `block`.
    #[inline]
    pub fn block(&self, block: BlockId) -> Range<usize> {
        let start = block.index().checked_sub(1).map_or(0, |previous| self.block_ends[previous]);
        start as usize..self.block_ends[block.index()] as usize
    }

    /// The last instruction of `block`.
    #[inline]
    pub fn terminator(&self, block: BlockId) -> &Inst {
        &self.instructions[self.block_ends[block.index()] as usize - 1]
    }

    /// The metadata of kind `kind` on `inst`.
    pub fn attachment(&self, inst: InstId, kind: u32) -> Option<MetadataId> {
        let first = self.attachments.partition_point(|(owner, _)| *owner < inst);
        let mut own = self.attachments[first..].iter().take_while(|(owner, _)| *owner == inst);
        own.find(|(_, attachment)| attachment.kind == kind).map(|(_, attachment)| attachment.node)
    }
}
