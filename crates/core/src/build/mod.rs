//! Making a module from nothing.
//!
//! ```
//! use spirvkit_core::build::Builder;
//! use spirvkit_core::spec::{AddressingModel, Capability, FunctionControl, MemoryModel};
//!
//! let mut b = Builder::new();
//! let float = b.type_float(32, None);
//! let (square, [x]) = b.begin_function(float, FunctionControl::Pure, [float]);
//! let product = b.f_mul(float, x, x);
//! b.ret_value(product);
//! b.name(square, "square");
//! b.memory_model(AddressingModel::Logical, MemoryModel::GLSL450);
//! b.capability(Capability::Shader);
//! b.capability(Capability::Linkage);
//! assert_eq!(b.finish()?.functions().len(), 1);
//! # Ok::<(), spirvkit_core::build::BuildError>(())
//! ```

mod blocks;
mod constants;
mod declare;
pub(crate) mod encode;
mod error;
mod finish;
mod generated;
mod globals;
mod place;
mod structured;

use rustc_hash::FxHashMap;

pub use crate::analysis::{Extensions, Target};
pub use crate::parameters::*;
pub use error::BuildError;
pub use generated::sets;

use crate::limits::MAX_INSTRUCTION_WORDS;
use crate::spec::{ExtInstSet, Op, Version};
use crate::{Context, Id, Instruction, OperandError, Section};
use blocks::Bodies;
use place::Place;

/// Builds a module, an instruction a call, in any order.
///
/// Each instruction goes where it belongs: to its section, or else to the current block. Equal
/// types, constants, strings, capabilities and decorations are added once. No call fails: the
/// first misuse is kept, and [`Self::finish`] returns it.
#[derive(Clone)]
pub struct Builder {
    version: Version,
    /// The words of all functions in the order of the calls, and then the instruction being written.
    code: Vec<u32>,
    bodies: Bodies,
    /// The words of each section. Those under [`Section::Functions`] follow the last function.
    sections: [Vec<u32>; Section::ALL.len()],
    ids: Vec<Definition>,
    /// For each section, where each instruction that is added only once starts, by the hash of
    /// its words less its result. One whose hash is taken has the next free one.
    shared: [FxHashMap<u32, u32>; Section::ALL.len()],
    imports: Vec<(Id, Context)>,
    next: NextResult,
    /// An `OpLine` or `OpNoLine` that waits for the next global, function or parameter.
    line: Vec<u32>,
    /// Whether a global has a reserved id, which an earlier one may use.
    has_late_globals: bool,
    places: &'static [Place],
    error: Option<BuildError>,
}

/// What is known about an id.
#[derive(Clone, Copy, PartialEq)]
enum Definition {
    Reserved,
    /// Defined, with this type or [`Id::NONE`].
    Local(Id),
    /// Defined at this word of [`Section::Globals`].
    Global(u32),
    Block(u32),
    Function(u32),
}

/// How the next result gets its id.
#[derive(Clone, Copy, Default, PartialEq)]
enum NextResult {
    #[default]
    Any,
    Distinct,
    Given(Id),
}

impl Default for Builder {
    fn default() -> Self {
        Self::new()
    }
}

impl Builder {
    /// An empty module of SPIR-V 1.0.
    pub fn new() -> Self {
        Self {
            version: Version::V1_0,
            code: Vec::new(),
            bodies: Bodies::default(),
            sections: Default::default(),
            ids: vec![Definition::Reserved],
            shared: Default::default(),
            imports: Vec::new(),
            next: NextResult::Any,
            line: Vec::new(),
            has_late_globals: false,
            places: Place::table(),
            error: None,
        }
    }

    /// Makes room for this many more words of code and ids, which spares a large module being copied as it grows.
    pub fn reserve(&mut self, words: usize, ids: usize) {
        self.code.reserve(words);
        self.ids.reserve(ids);
    }

    /// Sets the version in the header.
    pub fn set_version(&mut self, version: Version) {
        self.version = version;
    }

    /// An id to refer to now and to [`define`](Self::define) later. It may also stay unused.
    #[inline]
    pub fn reserve_id(&mut self) -> Id {
        self.new_id(Definition::Reserved)
    }

    /// Makes the reserved `id` the result of the next call that has one: `b.define(id).i_add(..)`.
    pub fn define(&mut self, id: Id) -> &mut Self {
        if id != Id::NONE && self.ids.get(id.0 as usize) == Some(&Definition::Reserved) {
            self.next = NextResult::Given(id);
        } else {
            self.fail(BuildError::NotReserved(id));
        }
        self
    }

    /// Makes the next type or constant a new one that no other call returns, so that it can have
    /// decorations of its own: `b.distinct().type_struct(..)`.
    pub fn distinct(&mut self) -> &mut Self {
        if self.next == NextResult::Any {
            self.next = NextResult::Distinct;
        }
        self
    }

    /// The type of a value that has been defined.
    pub fn type_of(&self, id: Id) -> Option<Id> {
        match *self.ids.get(id.0 as usize)? {
            Definition::Local(ty) => Some(ty).filter(|&ty| ty != Id::NONE),
            _ => self.global(id)?.result_type(),
        }
    }

    /// The instruction that defines a type, a constant or a global variable.
    pub fn global(&self, id: Id) -> Option<Instruction<'_>> {
        let Definition::Global(offset) = *self.ids.get(id.0 as usize)? else { return None };
        split(&self.sections[Section::Globals as usize][offset as usize..]).next()
    }

    /// Adds any instruction, given the words that follow its result type and result.
    ///
    /// Returns its result, or [`Id::NONE`] if it has none. Of an opcode that the grammar does not
    /// have, `operands` are all the words after the first.
    pub fn emit(&mut self, op: Op, result_type: Option<Id>, operands: &[u32]) -> Id {
        let (shape, start) = (op.shape(), self.start());
        match (shape.has_result_type(), result_type) {
            (true, None) => {
                self.fail(BuildError::Malformed { op, error: OperandError::Missing("Result Type") })
            }
            (false, Some(_)) => self.fail(BuildError::Malformed { op, error: OperandError::ExtraWords(1) }),
            _ => {}
        }
        self.code.extend(shape.has_result_type().then_some(result_type.unwrap_or_default().0));
        self.code.extend(shape.has_result().then_some(0));
        self.code.extend_from_slice(operands);
        self.commit(op, start)
    }

    /// Adds any instruction of an extended set, given the words that follow its number.
    pub fn emit_extended(&mut self, set: ExtInstSet, number: u32, result_type: Id, operands: &[u32]) -> Id {
        let start = self.start_extended(set, number, result_type);
        self.code.extend_from_slice(operands);
        self.commit(Op::ExtInst, start)
    }

    /// Adds whole functions that are encoded already, with ids from [`Self::reserve_id`]. They come
    /// word for word, after the functions that other calls make.
    pub fn append_functions(&mut self, words: &[u32]) {
        self.sections[Section::Functions as usize].extend_from_slice(words);
    }

    /// The id of an extended set, which is imported if it has not been.
    pub fn import(&mut self, set: ExtInstSet) -> Id {
        match self.imports.iter().find(|import| import.1 == Context::Set(set)) {
            Some(&(id, _)) => id,
            None => self.aside(|b| b.ext_inst_import(set.import_name())),
        }
    }

    fn context_of_set(&self, set: Id) -> Context {
        self.imports.iter().find(|import| import.0 == set).map_or(Context::None, |import| import.1)
    }

    /// Makes calls that [`Self::define`] and [`Self::distinct`] are not meant for.
    fn aside<T>(&mut self, calls: impl FnOnce(&mut Self) -> T) -> T {
        let waiting = (std::mem::take(&mut self.next), std::mem::take(&mut self.line));
        let value = calls(self);
        (self.next, self.line) = waiting;
        value
    }

    #[cold]
    fn fail(&mut self, error: BuildError) {
        self.error.get_or_insert(error);
    }

    #[inline]
    fn new_id(&mut self, definition: Definition) -> Id {
        self.ids.push(definition);
        Id(self.ids.len() as u32 - 1)
    }

    /// The id for a result, which takes up any [`Self::define`].
    #[inline]
    fn result_id(&mut self, definition: Definition) -> Id {
        match std::mem::take(&mut self.next) {
            NextResult::Given(id) => {
                self.ids[id.0 as usize] = definition;
                id
            }
            _ => self.new_id(definition),
        }
    }

    /// Begins an instruction at the end of `code`. Its operands follow, with zero for its result.
    #[inline]
    fn start(&mut self) -> usize {
        self.code.push(0);
        self.code.len() - 1
    }

    fn start_extended(&mut self, set: ExtInstSet, number: u32, result_type: Id) -> usize {
        let (set, start) = (self.import(set), self.start());
        self.code.extend([result_type.0, 0, set.0, number]);
        start
    }

    /// Only the last optional operands can be left out: the others would take their places.
    #[inline]
    fn check_presence(&mut self, op: Op, present: &[bool]) {
        if !present.is_sorted_by(|before, after| before >= after) {
            self.fail(BuildError::SkippedOperand(op));
        }
    }

    /// Completes the instruction begun at `start`, and moves it to where it belongs.
    #[inline]
    fn commit(&mut self, op: Op, start: usize) -> Id {
        let words = self.code.len() - start;
        self.code[start] = Instruction::first_word(op, words);
        let place = self.places.get(op.0 as usize).copied().unwrap_or(Place::Unknown);
        if place == Place::Body && self.bodies.is_open && words <= MAX_INSTRUCTION_WORDS {
            self.define_local(op, start)
        } else {
            self.commit_elsewhere(op, place, start)
        }
    }

    #[inline]
    fn define_local(&mut self, op: Op, start: usize) -> Id {
        let shape = op.shape();
        if !shape.has_result() {
            return Id::NONE;
        }
        let ty = if shape.has_result_type() { Id(self.code[start + 1]) } else { Id::NONE };
        let id = self.result_id(Definition::Local(ty));
        self.code[start + shape.first_argument() - 1] = id.0;
        id
    }
}

/// The instructions in words that a builder wrote.
fn split(mut words: &[u32]) -> impl Iterator<Item = Instruction<'_>> {
    std::iter::from_fn(move || {
        let instruction = words.split_off(..(*words.first()? >> 16).max(1) as usize)?;
        Some(Instruction::new(instruction, 0, Context::None))
    })
}
