//! Source lines, as a line table.

use rustc_hash::FxHashMap;
use spirvkit_bitcode::{
    DebugKind, DebugNode, Field, FunctionId, Location, LocationId, Metadata, MetadataId, Op as IrOp,
};
use spirvkit_core::spec::{ExtInstSet, Op, OpenClDebugInfo, ShaderDebugInfo100};
use spirvkit_core::{Id, Instruction};

use super::Translator;

#[derive(Default)]
pub(super) struct Lines {
    /// The compilation unit, and the type that all functions are given.
    unit: Option<[MetadataId; 2]>,
    /// By the `OpString` of their paths.
    files: FxHashMap<Id, MetadataId>,
    /// The index of the `DebugFunction` that describes each function.
    descriptions: FxHashMap<Id, u32>,
    /// The function that is being translated.
    function: Id,
    subprogram: Option<MetadataId>,
    /// The present function's scope for the lines of each file.
    scopes: FxHashMap<Id, MetadataId>,
}

fn reference(id: MetadataId) -> u64 {
    id.index() as u64 + 1
}

impl Translator<'_> {
    pub(super) fn note_debug_function(&mut self, instruction: Instruction<'_>) {
        const FUNCTION: usize = 14;
        if instruction.extended() == Some((ExtInstSet::OpenClDebugInfo, OpenClDebugInfo::DebugFunction.0)) {
            self.lines.descriptions.insert(instruction.id(FUNCTION), instruction.index());
        }
    }

    pub(super) fn begin_lines(&mut self, function: Id) {
        self.lines.function = function;
        self.lines.scopes.clear();
    }

    /// LLVM wants a place for every call in a function that has lines.
    pub(super) fn finish_lines(&mut self, function: FunctionId) {
        let Some(scope) = self.lines.subprogram.take() else { return };
        let attachment = self.attachment("dbg", scope);
        self.out.functions[function.index()].attachments.push(attachment);
        let body = &mut self.frame.body;
        let unknown = LocationId::new(body.locations.len());
        body.locations.push(Location { line: 0, column: 0, scope, inlined_at: None });
        for call in body.instructions.iter_mut().filter(|inst| matches!(inst.op, IrOp::Call(_))) {
            call.location.get_or_insert(unknown);
        }
    }

    /// Follows `OpLine`, `OpNoLine` and their non-semantic forms. Other instructions change nothing.
    pub(super) fn follow_line(&mut self, instruction: Instruction<'_>) {
        let own = instruction
            .extended()
            .filter(|(set, _)| matches!(set, ExtInstSet::ShaderDebugInfo100 | ExtInstSet::ShaderDebugInfo));
        match (instruction.op(), own.map(|(_, number)| ShaderDebugInfo100(number))) {
            (Op::Line, _) => self.move_to(instruction.id(1), instruction.word(2), instruction.word(3)),
            (Op::NoLine, _) | (_, Some(ShaderDebugInfo100::DebugNoLine)) => self.frame.location = None,
            (_, Some(ShaderDebugInfo100::DebugLine)) => {
                let [line, column] =
                    [6, 8].map(|at| self.constant_number(instruction.id(at)).unwrap_or(0) as u32);
                self.move_to(self.path_of(instruction.id(5)), line, column);
            }
            _ => {}
        }
    }

    /// The `OpString` in a `DebugSource`.
    fn path_of(&self, source: Id) -> Id {
        self.source.definition(source).map_or(Id::NONE, |source| source.id(5))
    }

    fn move_to(&mut self, path: Id, line: u32, column: u32) {
        let scope = self.lines.scopes.get(&path).copied().unwrap_or_else(|| self.new_scope(path, line));
        // LLVM has 16 bits for a column.
        let column = u16::try_from(column).map_or(0, u32::from);
        let locations = &mut self.frame.body.locations;
        self.frame.location = Some(LocationId::new(locations.len()));
        locations.push(Location { line, column, scope, inlined_at: None });
    }

    fn new_scope(&mut self, path: Id, line: u32) -> MetadataId {
        let subprogram = self.lines.subprogram.unwrap_or_else(|| self.new_subprogram(path, line));
        let scope = self.lines.scopes.get(&path).copied().unwrap_or_else(|| {
            let fields = [(Field::Scope, reference(subprogram)), (Field::File, self.file(path))];
            self.debug_node(DebugKind::LexicalBlockFile, &fields)
        });
        *self.lines.scopes.entry(path).or_insert(scope)
    }

    /// A function that is not described starts at its first line.
    fn new_subprogram(&mut self, path: Id, line: u32) -> MetadataId {
        const DEFINITION: u64 = 8;
        let description =
            self.lines.descriptions.get(&self.lines.function).map(|&at| self.source.instruction(at));
        let (name, path, line) = match description {
            Some(own) => (self.string(own.id(5)), self.path_of(own.id(7)), own.word(8)),
            None => (self.frame.name.clone(), path, line),
        };
        let file = self.file(path);
        let [unit, ty] = self.lines.unit.unwrap_or_else(|| self.new_unit(file)).map(reference);
        let fields = [
            (Field::Name, reference(self.string_metadata(&name))),
            (Field::Scope, file),
            (Field::File, file),
            (Field::Line, line.into()),
            (Field::ScopeLine, line.into()),
            (Field::Type, ty),
            (Field::SubprogramFlags, DEFINITION),
            (Field::Unit, unit),
        ];
        let subprogram = self.debug_node(DebugKind::Subprogram, &fields);
        self.lines.scopes.insert(path, subprogram);
        *self.lines.subprogram.insert(subprogram)
    }

    fn new_unit(&mut self, file: u64) -> [MetadataId; 2] {
        const OPENCL: u64 = 0x15;
        const LINE_TABLES_ONLY: u64 = 2;
        const WARN_IF_DIFFERENT: u32 = 2;
        let fields = [
            (Field::Language, OPENCL),
            (Field::File, file),
            (Field::Producer, reference(self.string_metadata("spirvkit"))),
            (Field::EmissionKind, LINE_TABLES_ONLY),
        ];
        let unit = self.debug_node(DebugKind::CompileUnit, &fields);
        self.add_named("llvm.dbg.cu", unit);
        let version = [
            self.int_metadata(WARN_IF_DIFFERENT),
            self.string_metadata("Debug Info Version"),
            self.int_metadata(3),
        ];
        let version = self.tuple(&version);
        self.add_named("llvm.module.flags", version);
        let no_types = reference(self.tuple(&[]));
        let ty = self.debug_node(DebugKind::SubroutineType, &[(Field::Types, no_types)]);
        *self.lines.unit.insert([unit, ty])
    }

    fn string(&self, id: Id) -> String {
        let string = self.source.definition(id).filter(|own| own.op() == Op::String);
        string.map(|own| own.string(2).text().into_owned()).unwrap_or_default()
    }

    fn file(&mut self, path: Id) -> u64 {
        let file = self.lines.files.get(&path).copied().unwrap_or_else(|| {
            let name = Some(self.string(path)).filter(|name| !name.is_empty());
            let name = reference(self.string_metadata(name.as_deref().unwrap_or("<unknown>")));
            self.debug_node(DebugKind::File, &[(Field::Filename, name)])
        });
        reference(*self.lines.files.entry(path).or_insert(file))
    }

    fn debug_node(&mut self, kind: DebugKind, given: &[(Field, u64)]) -> MetadataId {
        let value = |field: &Field| given.iter().find(|(own, _)| own == field).map_or(0, |&(_, value)| value);
        let distinct = matches!(kind, DebugKind::CompileUnit | DebugKind::Subprogram);
        self.add_metadata(Metadata::Debug(DebugNode {
            kind,
            distinct,
            values: kind.fields().iter().map(value).collect(),
        }))
    }
}
