//! Carrying an instruction or a function from one module into another, with all that it needs.

use std::collections::HashMap;

use spirvkit::spec::{Op, StorageClass, Version};
use spirvkit::{Id, Instruction, Module, Section};

use crate::mutate::{Mutation, view};

struct Splice<'s, 'm> {
    into: &'s mut Mutation<'m>,
    donor: &'m Module<'m>,
    /// The index in the receiver that the code goes before.
    place: u32,
    ids: HashMap<Id, u32>,
    code: Vec<Vec<u32>>,
    declarations: Vec<Vec<u32>>,
    functions: Vec<Vec<u32>>,
}

impl<'m> Mutation<'m> {
    pub fn splice(&mut self, donor: &'m Module<'m>) -> Option<()> {
        let is_movable = |own: Instruction<'_>| {
            let is_structure =
                matches!(own.op(), Op::Label | Op::Phi | Op::FunctionParameter | Op::FunctionEnd);
            !(is_structure
                || own.op().is_terminator()
                || matches!(own.op(), Op::SelectionMerge | Op::LoopMerge))
        };
        let taken = (0..8).find_map(|_| self.pick(donor).filter(|&own| is_movable(own)))?;
        let is_place = |own: Instruction<'_>| {
            matches!(own.op(), Op::Store | Op::Load | Op::Return | Op::ReturnValue | Op::FunctionCall)
        };
        let place = self.choose(u32::MAX, is_place)?.index();
        let (code, declarations, functions) = Default::default();
        let mut splice =
            Splice { into: self, donor, place, ids: HashMap::new(), code, declarations, functions };
        match taken.op() {
            Op::Function => splice.call(taken)?,
            _ => _ = splice.carry(taken),
        }
        splice.finish();
        Some(())
    }
}

impl Splice<'_, '_> {
    fn fresh(&mut self, id: Id) -> u32 {
        let new = self.into.draft.new_id();
        self.ids.insert(id, new);
        new
    }

    /// The words of `own` with the receiver's ids.
    fn translated(&mut self, own: Instruction<'_>) -> Vec<u32> {
        let mut words = own.words().to_vec();
        if let Some(id) = own.result() {
            words[own.op().shape().first_argument() - 1] =
                self.ids.get(&id).copied().unwrap_or_else(|| self.fresh(id));
        }
        own.for_each_use(|at, id| words[at] = self.id(id));
        words
    }

    /// A value of the receiver's type `ty` that is there before the place, or else an undefined one.
    fn value(&mut self, ty: u32) -> u32 {
        let (module, place) = (self.into.module, self.place);
        let start = module.function_containing(place).map_or(0, |function| function.indexes().start);
        let fits = |own: Instruction<'_>| {
            own.result_type() == Some(Id(ty)) && (own.index() > start || own.op().is_constant())
        };
        self.into.choose(place, fits).map(|own| own.word(2)).unwrap_or_else(|| {
            let new = self.into.draft.new_id();
            self.code.push(vec![Op::Undef.0, ty, new]);
            new
        })
    }

    fn id(&mut self, id: Id) -> u32 {
        if let Some(&known) = self.ids.get(&id) {
            return known;
        }
        let Some(own) = self.donor.definition(id) else { return id.0 };
        let is_local = own.op() != Op::Function && self.donor.function_containing(own.index()).is_some();
        let is_bound_to_place = matches!(own.op(), Op::Phi | Op::FunctionParameter | Op::Variable);
        match own.result_type() {
            Some(ty) if is_local && (is_bound_to_place || self.into.rng.u8(..4) == 0) => {
                self.fresh(id);
                let ty = self.id(ty);
                let value = self.value(ty);
                self.ids.insert(id, value);
                value
            }
            _ => self.carry(own),
        }
    }

    /// Copies `own`, or finds its like if it is a type or an import. Gives its new id.
    fn carry(&mut self, own: Instruction<'_>) -> u32 {
        if let Some(function) = self.donor.function(own.id(2)).filter(|_| own.op() == Op::Function) {
            let code = self.donor.range(function.indexes());
            code.clone().filter_map(Instruction::result).for_each(|id| _ = self.fresh(id));
            let copy: Vec<_> = code.map(|own| self.translated(own)).collect();
            self.functions.extend(copy);
            return self.ids[&own.id(2)];
        }
        let words = self.translated(own);
        let mut new = view(&words).result().map_or(0, |id| id.0);
        let is_same = |other: &Instruction<'_>| {
            other.op() == own.op() && other.words_from(2) == view(&words).words_from(2)
        };
        let is_shared = (own.op().is_type() && own.op() != Op::TypeStruct) || own.op() == Op::ExtInstImport;
        if let Some(same) = is_shared.then(|| self.into.module.instructions().find(is_same)).flatten() {
            new = same.word(1);
            self.ids.insert(own.id(1), new);
        } else if self.donor.function_containing(own.index()).is_some() {
            self.code.push(words);
        } else {
            self.declarations.push(words);
            for annotation in
                self.donor.section(Section::Annotations).filter(|other| own.result() == other.get(1))
            {
                let words = self.translated(annotation);
                self.declarations.push(words);
            }
        }
        new
    }

    fn call(&mut self, function: Instruction<'_>) -> Option<()> {
        let callee = self.carry(function);
        let mut call = vec![Op::FunctionCall.0, self.id(function.id(1)), self.into.draft.new_id(), callee];
        for &parameter in self.donor.definition(function.id(4))?.ids_from(3) {
            let ty = self.id(parameter);
            call.push(self.value(ty));
        }
        self.code.push(call);
        Some(())
    }

    fn finish(self) {
        let Self { into, donor, place, code, declarations, functions, .. } = self;
        // The new value takes the place of an old one, so that it is not dead.
        if let Some(last) = code.last().map(|last| view(last)).filter(|last| last.result_type().is_some())
            && let Some(old) = into.choose(place, |own| own.result_type() == last.result_type())
        {
            into.redirect(old.id(2), last.word(2), place, false);
        }
        let draft = &mut into.draft;
        draft.code.splice(place as usize..place as usize, code);
        draft.code.extend(functions);
        let features = donor.section(Section::Capabilities).chain(donor.section(Section::Extensions));
        features.for_each(|own| draft.declare(own.words().to_vec()));
        for words in declarations {
            let own = view(&words);
            let is_listed = draft.header.version >= Version::V1_4
                || matches!(own.get(3), Some(StorageClass::Input | StorageClass::Output));
            if own.op() == Op::Variable && is_listed {
                let entries = draft.code.iter_mut().filter(|entry| view(entry).op() == Op::EntryPoint);
                entries.for_each(|entry| entry.push(own.word(2)));
            }
            draft.declare(words);
        }
    }
}
