//! Friendly names for ids, made from debug names, built-ins, types and constants.

use std::io::Write;

use spirvkit_core::limits::MAX_DERIVED_NAME_BYTES;
use spirvkit_core::spec::{AccessQualifier, BuiltIn, Decoration, Op, StorageClass};
use spirvkit_core::{Id, IdMap, Instruction, Module};

use super::literal_type;
use crate::SourceMap;
use crate::assemble::is_name_byte;
use crate::interner::{Interner, Name};
use crate::number::{NumberType, canonical_decimal, write_decimal};

/// An id without a name shows as its number.
#[derive(Default)]
pub(super) struct Names {
    /// The number beside each name is the first suffix that may still be free for it.
    interner: Interner,
    /// Few ids have names, so asking here first leaves most pages of the larger table untouched.
    is_named: IdMap<bool>,
    /// An index into `names`.
    of_id: IdMap<u32>,
    names: Vec<Name>,
}

impl Names {
    /// No instruction from `end` on may be one that [`can_give_name`].
    pub fn friendly(module: &Module<'_>, end: u32) -> Self {
        let mut namer = Namer { module, names: Self::empty(module), draft: Vec::new(), has_numbers: false };
        for instruction in module.instructions() {
            if instruction.index() >= end && !namer.has_numbers {
                break;
            }
            namer.visit(instruction);
        }
        namer.names
    }

    pub fn as_written(module: &Module<'_>, map: &SourceMap) -> Self {
        let mut names = Self::empty(module);
        map.named_ids().for_each(|(id, text)| names.add(id, text));
        names
    }

    fn empty(module: &Module<'_>) -> Self {
        Self { of_id: module.id_map(0), is_named: module.id_map(false), ..Self::default() }
    }

    fn add(&mut self, id: Id, text: &[u8]) {
        if let Some(name) = self.interner.insert(text, 0) {
            (self.is_named[id], self.of_id[id]) = (true, self.names.len() as u32);
            self.names.push(name);
        }
    }

    /// Bytes that start with the name of `id`, and the name's length.
    #[inline(always)]
    pub fn padded(&self, id: Id) -> Option<(&[u8], usize)> {
        let name = self.name(id)?;
        Some((self.interner.text_onward(name), name.len as usize))
    }

    #[inline(always)]
    fn name(&self, id: Id) -> Option<Name> {
        if self.is_named[id] { self.names.get(self.of_id[id] as usize).copied() } else { None }
    }

    #[inline(always)]
    pub fn length(&self, id: Id) -> usize {
        self.name(id).map_or(id.0.checked_ilog10().unwrap_or(0) + 1, |name| name.len) as usize
    }

    /// Appends the name, without a `%`.
    #[inline(always)]
    pub fn write(&self, id: Id, out: &mut Vec<u8>) {
        match self.name(id) {
            Some(name) => out.extend_from_slice(self.interner.text(name)),
            None => write_decimal(id.0.into(), out),
        }
    }
}

pub(super) fn can_give_name(op: Op) -> bool {
    op.is_type() || op.is_constant() || matches!(op, Op::Name | Op::Decorate)
}

struct Namer<'m> {
    module: &'m Module<'m>,
    names: Names,
    draft: Vec<u8>,
    /// Whether some name is a number, which an unnamed id may then have to give way to.
    has_numbers: bool,
}

impl Namer<'_> {
    #[inline(always)]
    fn visit(&mut self, instruction: Instruction<'_>) {
        let op = instruction.op();
        let id = match op {
            Op::Name => instruction.get(1),
            Op::Decorate if instruction.get(2) == Some(Decoration::BuiltIn) => instruction.get(1),
            _ if self.has_numbers || op.is_type() || op.is_constant() => instruction.result(),
            _ => None,
        };
        if let Some(id) = id.filter(|&id| !self.names.is_named[id]) {
            self.name(id, instruction);
        }
    }

    fn name(&mut self, id: Id, instruction: Instruction<'_>) {
        let op = instruction.op();
        self.draft.clear();
        if self.describe(instruction).is_some()
            && (op == Op::Name || self.draft.len() <= MAX_DERIVED_NAME_BYTES)
        {
            self.save(id, instruction.index());
        } else if self.has_numbers && op != Op::Decorate {
            self.draft.clear();
            self.number(id.0).save(id, instruction.index());
        }
    }

    fn text(&mut self, text: &str) -> &mut Self {
        self.draft.extend_from_slice(text.as_bytes());
        self
    }

    fn number(&mut self, number: u32) -> &mut Self {
        write_decimal(number.into(), &mut self.draft);
        self
    }

    fn name_of(&mut self, id: Id) -> &mut Self {
        self.names.write(id, &mut self.draft);
        self
    }

    /// Drafts the name that `instruction` suggests, if it suggests one.
    fn describe(&mut self, instruction: Instruction<'_>) -> Option<&mut Self> {
        let (word, id) = (|at| instruction.word(at), |at| instruction.id(at));
        Some(match instruction.op() {
            Op::Name => self.string(instruction),
            Op::Decorate => self.built_in(instruction.get(3)?)?,
            Op::TypeVoid => self.text("void"),
            Op::TypeBool => self.text("bool"),
            Op::TypeInt | Op::TypeFloat => self.number_type(NumberType::declared_by(instruction)?),
            Op::TypeVector => self.text("v").number(word(3)).name_of(id(2)),
            Op::TypeMatrix => self.text("mat").number(word(3)).name_of(id(2)),
            Op::TypeArray => self.text("_arr_").name_of(id(2)).text("_").name_of(id(3)),
            Op::TypeRuntimeArray => self.text("_runtimearr_").name_of(id(2)),
            Op::TypeNodePayloadArrayAMDX => self.text("_payloadarr_").name_of(id(2)),
            Op::TypePointer => {
                self.text("_ptr_").text(StorageClass(word(2)).name()?).text("_").name_of(id(3))
            }
            Op::TypeUntypedPointerKHR => self.text("_ptr_").text(StorageClass(word(2)).name()?),
            Op::TypePipe => self.text("Pipe").text(AccessQualifier(word(2)).name()?),
            Op::TypeOpaque => self.text("Opaque_").string(instruction),
            Op::TypeStruct => self.text("_struct_").number(word(1)),
            op @ (Op::TypeEvent
            | Op::TypeDeviceEvent
            | Op::TypeReserveId
            | Op::TypeQueue
            | Op::TypePipeStorage
            | Op::TypeNamedBarrier) => self.text(op.name()?.strip_prefix("OpType")?),
            Op::ConstantTrue => self.text("true"),
            Op::ConstantFalse => self.text("false"),
            Op::Constant => self.constant(instruction)?,
            _ => return None,
        })
    }

    fn string(&mut self, instruction: Instruction<'_>) -> &mut Self {
        let text = instruction.string(2).0;
        self.draft.extend_from_slice(if text.is_empty() { b"_" } else { text });
        self
    }

    fn number_type(&mut self, number_type: NumberType) -> &mut Self {
        match number_type {
            NumberType::Float { format: Some(format), .. } => self.text(format.name()),
            NumberType::Float { width, .. } => self.text("fp").number(width),
            NumberType::Integer { width, signed } => {
                match (self.text(if signed { "" } else { "u" }), width) {
                    (this, 8) => this.text("char"),
                    (this, 16) => this.text("short"),
                    (this, 32) => this.text("int"),
                    (this, 64) => this.text("long"),
                    (this, _) => this.text(if signed { "i" } else { "" }).number(width),
                }
            }
        }
    }

    fn constant(&mut self, instruction: Instruction<'_>) -> Option<&mut Self> {
        let number_type = literal_type(self.module, instruction).filter(|found| found.has_text())?;
        let start = self.name_of(instruction.id(1)).text("_").draft.len();
        number_type
            .write(u64::from(instruction.word(4)) << 32 | u64::from(instruction.word(3)), &mut self.draft);
        self.draft[start..].iter_mut().filter(|byte| **byte == b'-').for_each(|byte| *byte = b'n');
        Some(self)
    }

    /// GLSL's name for a shader's built-in, and the specification's for a kernel's.
    fn built_in(&mut self, built_in: BuiltIn) -> Option<&mut Self> {
        let name = built_in.name()?;
        Some(match built_in.0 {
            0..=29 | 42 | 43 => {
                self.text("gl_").text(&name.replace("Id", "ID").replace("Workgroup", "WorkGroup"))
            }
            30..=41 => self.text(name),
            4416..=4420 => self.text(name).text("KHR"),
            4425 => self.text("gl_").text(name),
            _ => return None,
        })
    }

    /// Gives `id` the drafted name, made legal and unique.
    fn save(&mut self, id: Id, index: u32) {
        self.draft.iter_mut().filter(|byte| !is_name_byte(**byte)).for_each(|byte| *byte = b'_');
        if let Some(other) = canonical_decimal(&self.draft).map(Id) {
            self.has_numbers = true;
            let is_earlier = self.module.definition_index(other).is_some_and(|defined| defined < index);
            if other != id && is_earlier && !self.names.is_named[other] {
                self.names.add(other, &self.draft);
            }
        }
        let stem = self.draft.len();
        if let Some(&mut mut suffix) = self.names.interner.number_mut(&self.draft) {
            while self.names.interner.number_mut(&self.draft).is_some() {
                self.draft.truncate(stem);
                let _ = write!(self.draft, "_{suffix}");
                suffix += 1;
            }
            if let Some(next) = self.names.interner.number_mut(&self.draft[..stem]) {
                *next = suffix;
            }
        }
        self.names.add(id, &self.draft);
    }
}
