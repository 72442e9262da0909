//! Edits that keep a module's framing, and often its validity.

use fastrand::Rng;
use spirvkit::spec::{Category, Entry, Op, OperandInfo, OperandKind, OperandWalk, Quantifier, Version};
use spirvkit::{Context, Header, Id, Instruction, Module, Operand, Section, val};

use crate::findings::catch;

/// Declares the custom mutator and crossover of a target whose input is a module. One mutation in
/// `$careless` is not asked to leave a valid module valid.
#[macro_export]
macro_rules! module_mutators {
    ($careless:expr) => {
        libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
            match $crate::mutate::mutate(&data[..size], None, $careless, seed) {
                Some(bytes) => $crate::mutate::put(&bytes, &mut data[..most]),
                None => libfuzzer_sys::fuzzer_mutate(data, size, most),
            }
        });
        libfuzzer_sys::fuzz_crossover!(|own: &[u8], other: &[u8], out: &mut [u8], seed: u32| {
            $crate::mutate::put(
                &$crate::mutate::mutate(own, Some(other), $careless, seed).unwrap_or_default(),
                out,
            )
        });
    };
}

/// Copies `bytes` if they fit, and gives how many it copied.
pub fn put(bytes: &[u8], out: &mut [u8]) -> usize {
    out.get_mut(..bytes.len()).map_or(0, |out| {
        out.copy_from_slice(bytes);
        bytes.len()
    })
}

/// An edit of `input`, or a splice of `donor` into it. `None` leaves it to libFuzzer's edits of bytes.
pub fn mutate(input: &[u8], donor: Option<&[u8]>, careless: u32, seed: u32) -> Option<Vec<u8>> {
    let mut rng = Rng::with_seed(seed.into());
    let is_careless = rng.u32(..careless) == 0;
    if is_careless && rng.u8(..4) == 0 {
        return None;
    }
    catch(move || {
        let module = Module::from_bytes(input).ok()?;
        let donor = donor.and_then(|donor| Module::from_bytes(donor).ok());
        let is_wanted = |bytes: &Vec<u8>| {
            // An input that makes the validator panic is one that the target must see.
            let is_valid =
                |module| val::validate(&module, &val::Options { compat: true, ..Default::default() }).is_ok();
            is_careless || catch(|| Module::from_bytes(bytes).is_ok_and(is_valid)).unwrap_or(true)
        };
        let mut last = None;
        for _ in 0..8 {
            let mut mutation = Mutation { module: &module, draft: Draft::of(&module), rng: rng.fork() };
            let is_changed = match &donor {
                Some(donor) => mutation.splice(donor),
                None => mutation.edit(),
            };
            last = is_changed.map(|()| mutation.draft.bytes()).or(last);
            if is_changed.is_some() && last.as_ref().is_some_and(is_wanted) {
                break;
            }
        }
        last
    })
    .ok()?
}

/// A module as a list of instructions. Their word counts are set when it is written.
#[derive(Clone)]
pub(crate) struct Draft {
    pub header: Header,
    pub code: Vec<Vec<u32>>,
}

pub(crate) fn view(words: &[u32]) -> Instruction<'_> {
    Instruction::new(words, 0, Context::None)
}

impl Draft {
    pub fn of(module: &Module<'_>) -> Self {
        Self {
            header: module.header(),
            code: module.instructions().map(|own| own.words().to_vec()).collect(),
        }
    }

    pub fn bytes(&self) -> Vec<u8> {
        let mut words = self.header.words().to_vec();
        for own in self.code.iter().filter(|own| !own.is_empty()) {
            words.push(Instruction::first_word(view(own).op(), own.len()));
            words.extend(&own[1..]);
        }
        words.into_iter().flat_map(u32::to_le_bytes).collect()
    }

    /// Less the instruction at `at`, or the function or block that it starts, and the names of those.
    pub fn without(&self, at: usize) -> Self {
        let mut draft = self.clone();
        let Some(first) = self.code.get(at).map(|own| view(own).op()) else { return draft };
        let is_last = |own: &Vec<u32>| match first {
            Op::Function => view(own).op() == Op::FunctionEnd,
            Op::Label => view(own).op().is_terminator(),
            _ => true,
        };
        let last = at + self.code[at..].iter().position(is_last).unwrap_or(0);
        let gone: Vec<_> = draft.code.drain(at..=last).filter_map(|own| view(&own).result()).collect();
        draft.code.retain(|own| {
            !matches!(view(own).op(), Op::Name | Op::Decorate | Op::MemberDecorate)
                || !gone.contains(&view(own).id(1))
        });
        draft
    }

    pub fn new_id(&mut self) -> u32 {
        self.header.bound = self.header.bound.wrapping_add(1);
        self.header.bound.wrapping_sub(1)
    }

    /// Adds an instruction at the end of its section outside functions, unless it is there.
    pub fn declare(&mut self, words: Vec<u32>) {
        let section = Section::of(view(&words).op());
        let is_later =
            |own: &Vec<u32>| Section::of(view(own).op()) > section || view(own).op() == Op::Function;
        let at = self.code.iter().position(is_later).unwrap_or(self.code.len());
        if !self.code[..at].iter().any(|own| view(own).op() == view(&words).op() && own[1..] == words[1..]) {
            self.code.insert(at, words);
        }
    }

    /// Declares a capability and an extension that allow `entry`.
    fn allow(&mut self, entry: &Entry) {
        let capability = entry.capabilities.first();
        capability.into_iter().for_each(|own| self.declare(vec![Op::Capability.0, own.0]));
        let extensions =
            capability.and_then(|own| own.entry()).map_or(entry.extensions, |own| own.extensions);
        if let Some(name) = extensions.first() {
            let padded = [name.as_bytes(), &[0; 4]].concat();
            let words = padded.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word));
            self.declare([Op::Extension.0].into_iter().chain(words).collect());
        }
    }
}

/// One edit in the making. Until it inserts or removes, `draft` has the indexes of `module`.
pub(crate) struct Mutation<'m> {
    pub module: &'m Module<'m>,
    pub draft: Draft,
    pub rng: Rng,
}

impl<'m> Mutation<'m> {
    /// An instruction of `module`; more often than not, one in a function.
    pub fn pick(&mut self, module: &'m Module<'m>) -> Option<Instruction<'m>> {
        let code = module.functions().next().filter(|_| self.rng.u8(..5) < 3);
        let first = code.map_or(0, |function| function.indexes().start);
        self.rng.choice(first..module.instruction_count()).map(|index| module.instruction(index))
    }

    /// One of the instructions that fit; more often than not, one of the last.
    pub fn choose(&mut self, before: u32, fits: impl Fn(Instruction<'_>) -> bool) -> Option<Instruction<'m>> {
        let found: Vec<_> = self.module.range(0..before).filter(|&own| fits(own)).collect();
        let first = if self.rng.bool() { found.len().saturating_sub(4) } else { 0 };
        self.rng.choice(&found[first..]).copied()
    }

    fn edit(&mut self) -> Option<()> {
        let own = self.pick(self.module)?;
        let at = own.index() as usize;
        match self.rng.u8(..32) {
            0 => self.draft.header.version = Version::new(1, self.rng.u8(..7)),
            1 => self.draft.header.generator = self.rng.u32(..),
            2 => self.draft.code[at].truncate(self.rng.usize(1..=own.words().len())),
            3 => self.repeat_operands(own),
            4 => *self.rng.choice(&mut self.draft.code[at])? = self.number(0),
            5..=7 => self.remove(own),
            8 | 9 => {
                let (moved, to) = (self.draft.code.remove(at), at + self.rng.usize(..16));
                self.draft.code.insert(to.saturating_sub(8).min(self.draft.code.len()), moved);
            }
            10..=12 => self.duplicate(own),
            13..=15 => self.change_opcode(own)?,
            16 => self.invent(own)?,
            17 => self.decorate(own)?,
            _ => {
                let operands: Vec<_> =
                    own.operands().filter(|own| own.kind != OperandKind::IdResult).collect();
                let operand = self.rng.choice(operands)?;
                self.change_operand(own, operand)?;
            }
        }
        Some(())
    }

    fn number(&mut self, old: u32) -> u32 {
        match self.rng.u8(..8) {
            0 => old.wrapping_add(1),
            1 => old.wrapping_sub(1),
            2 => old ^ 1 << self.rng.u8(..32),
            3 => 1 << self.rng.u8(..32),
            4 => u32::MAX >> self.rng.u8(..32),
            5 => [u32::MAX, 1 << 31, 1f32.to_bits(), f32::NAN.to_bits(), f32::INFINITY.to_bits()]
                [self.rng.usize(..5)],
            _ => self.rng.u32(..9),
        }
    }

    fn repeat_operands(&mut self, own: Instruction<'_>) {
        let last = own.words_from(own.words().len().saturating_sub(self.rng.usize(1..3)));
        self.draft.code[own.index() as usize].extend(last);
    }

    /// An id that could stand for `id` in the instruction at index `user`.
    fn similar(&mut self, id: Id, user: u32) -> Option<Id> {
        let (old, strictness) = (self.module.definition(id)?, self.rng.u8(..8));
        let is_forward = matches!(old.op(), Op::Label | Op::Function) || old.index() > user;
        let fits = |own: Instruction<'_>| match (old.result_type(), strictness) {
            _ if own.result().is_none_or(|own| own == id) => false,
            (Some(_), 0) => own.result_type().is_some(),
            (None, 0..=2) if old.op().is_type() => own.op().is_type(),
            (Some(ty), _) if old.op() != Op::Function => own.result_type() == Some(ty),
            _ => own.op() == old.op(),
        };
        self.choose(if is_forward { u32::MAX } else { user }, fits)?.result()
    }

    /// Makes some or all uses of `old` from the index `from` on uses of `new`.
    pub fn redirect(&mut self, old: Id, new: u32, from: u32, all: bool) {
        for user in self.module.range(from..u32::MAX) {
            user.for_each_use(|at, id| {
                if id == old && (all || self.rng.bool()) {
                    self.draft.code[user.index() as usize][at] = new;
                }
            });
        }
    }

    fn remove(&mut self, own: Instruction<'_>) {
        if let Some((old, new)) = own.result().and_then(|id| Some((id, self.similar(id, own.index())?))) {
            self.redirect(old, new.0, if own.op() == Op::Label { 0 } else { own.index() }, true);
        }
        self.draft = self.draft.without(own.index() as usize);
    }

    /// Puts a copy after `own`, which may be built on `own`, or be an `OpUndef` or another stand-in.
    fn duplicate(&mut self, own: Instruction<'_>) {
        let mut copy = own.words().to_vec();
        if let Some(old) = own.result() {
            let new = self.draft.new_id();
            self.redirect(old, new, own.index() + 1, false);
            copy[own.op().shape().first_argument() - 1] = new;
            let ty = self.module.type_of(old);
            match (ty, self.rng.u8(..12)) {
                _ if own.op() == Op::Label => copy = vec![Op::Branch.0, new],
                (Some(ty), 0) => copy = vec![Op::Undef.0, ty.0, new],
                (Some(ty), 1) if own.op().is_constant() => copy = vec![Op::ConstantNull.0, ty.0, new],
                (Some(ty), 1) => copy = vec![Op::CopyObject.0, ty.0, new, old.0],
                (_, 2..=6) => own.for_each_use(|at, id| {
                    copy[at] = if ty.is_some() && self.module.type_of(id) == ty { old.0 } else { copy[at] };
                }),
                _ => {}
            }
            if own.op() == Op::Label {
                self.draft.code.insert(own.index() as usize + 1, vec![Op::Label.0, new]);
            }
        }
        self.draft.code.insert(own.index() as usize + 1, copy);
    }

    /// One of `entries`; most often one of the class and the operands of `old`.
    fn sibling(&mut self, entries: &'static [Entry], old: &Entry) -> Option<&'static Entry> {
        let (kinds, strictness) =
            (|entry: &Entry| entry.operands.iter().map(|own| own.kind), self.rng.u8(..8));
        let fits = |own: &&Entry| {
            (own.class == old.class || strictness == 0) && (strictness == 1 || kinds(own).eq(kinds(old)))
        };
        self.rng.choice(entries.iter().filter(fits).collect::<Vec<_>>())
    }

    fn change_opcode(&mut self, own: Instruction<'_>) -> Option<()> {
        let (at, entry) = match own.extended() {
            Some((set, number)) => {
                (4, self.sibling(set.instructions().entries(), set.instructions().get(number)?)?)
            }
            None => (0, self.sibling(Op::table().entries(), own.op().entry()?)?),
        };
        self.draft.code[own.index() as usize][at] = entry.value;
        self.draft.allow(entry);
        Some(())
    }

    fn change_operand(&mut self, own: Instruction<'_>, operand: Operand<'_>) -> Option<()> {
        let index = own.index() as usize;
        if operand.kind.category() == Category::Id {
            self.draft.code[index][operand.at] = self.similar(operand.id(), own.index())?.0;
        } else if let Some(entry) = self.rng.choice(operand.kind.enumerants().entries()) {
            let has_parameters = !entry.operands.is_empty() || self.rng.u8(..4) == 0;
            let kept =
                if operand.kind.category() == Category::Mask && self.rng.bool() { operand.word() } else { 0 };
            self.draft.code[index][operand.at] = entry.value ^ kept;
            let mut needs = vec![entry];
            if has_parameters {
                let parameters = self.operands(entry.operands, own.index(), &mut needs)?;
                self.draft.code[index].splice(operand.at + 1.., parameters);
            }
            needs.into_iter().for_each(|entry| self.draft.allow(entry));
        } else {
            let at = operand.at + self.rng.usize(..operand.words.len());
            self.draft.code[index][at] = self.number(own.word(at));
        }
        Some(())
    }

    /// Words that fit `operands`, for an instruction at index `user`. `needs` gets their enumerants.
    fn operands(
        &mut self,
        operands: &'static [OperandInfo],
        user: u32,
        needs: &mut Vec<&Entry>,
    ) -> Option<Vec<u32>> {
        let (mut walk, mut words) = (OperandWalk::new(operands), Vec::new());
        while let Some(OperandInfo { kind, quantifier, .. }) = walk.next() {
            if quantifier != Quantifier::One && self.rng.bool() {
                break;
            }
            words.push(match self.rng.choice(kind.enumerants().entries()) {
                Some(entry) => {
                    walk.select(kind, entry.value);
                    needs.push(entry);
                    entry.value
                }
                None if kind == OperandKind::IdResult => self.draft.new_id(),
                None if kind.category() == Category::Id => {
                    let is_type =
                        kind == OperandKind::IdResultType || self.module.instruction(user).op().is_type();
                    let fits = |own: Instruction<'_>| {
                        if is_type { own.op().is_type() } else { own.result_type().is_some() }
                    };
                    self.choose(user, fits)?.result()?.0
                }
                None => self.number(0),
            });
        }
        Some(words)
    }

    /// Puts any instruction of the grammar before `own`.
    fn invent(&mut self, own: Instruction<'_>) -> Option<()> {
        let entry = self.rng.choice(Op::table().entries())?;
        let mut needs = vec![entry];
        let words = [vec![entry.value], self.operands(entry.operands, own.index(), &mut needs)?].concat();
        match Section::of(Op(entry.value)) {
            Section::Functions | Section::Globals => self.draft.code.insert(own.index() as usize, words),
            _ => self.draft.declare(words),
        }
        needs.into_iter().for_each(|entry| self.draft.allow(entry));
        Some(())
    }

    fn decorate(&mut self, own: Instruction<'_>) -> Option<()> {
        let (mut words, kind) = match own.op() {
            Op::EntryPoint => (vec![Op::ExecutionMode.0, own.word(2)], OperandKind::ExecutionMode),
            Op::TypeStruct if self.rng.bool() => {
                (vec![Op::MemberDecorate.0, own.word(1), self.rng.u32(..3)], OperandKind::Decoration)
            }
            _ => (vec![Op::Decorate.0, own.result()?.0], OperandKind::Decoration),
        };
        // The first ones are those of the core specification, which the tools have most to do with.
        let entries = kind.enumerants().entries();
        let count = if self.rng.u8(..4) == 0 { entries.len() } else { 48 };
        let entry = self.rng.choice(&entries[..count])?;
        let mut needs = vec![entry];
        words.push(entry.value);
        words.extend(self.operands(entry.operands, own.index(), &mut needs)?);
        self.draft.declare(words);
        needs.into_iter().for_each(|entry| self.draft.allow(entry));
        Some(())
    }
}
