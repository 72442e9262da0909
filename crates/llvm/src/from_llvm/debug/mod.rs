//! Debug information, as `OpLine` and `OpenCL.DebugInfo.100`.

mod code;
mod types;

use rustc_hash::FxHashMap;
use spirvkit_bitcode::{DebugKind, DebugNode, Field, Function, Metadata, MetadataId, Module};
use spirvkit_core::Id;
use spirvkit_core::limits::MAX_DEBUG_INFO_DEPTH;
use spirvkit_core::spec::{ExtInstSet, Op, OpenClDebugInfo as D, OpenClDebugInfoFlags as Flags};

use super::emit::{Emitter, Ty, Val};
use super::kernels::language;

pub(super) struct DebugInfo<'a> {
    e: &'a Emitter,
    module: &'a Module,
    /// What each piece of metadata has become; `Id::NONE` if nothing yet.
    ids: Vec<Id>,
    /// The instructions that are made once for their operands.
    shared: FxHashMap<Vec<u32>, Id>,
    /// The `OpString` of the path of each file.
    paths: FxHashMap<Option<MetadataId>, u32>,
    /// The function that each subprogram describes.
    functions: FxHashMap<MetadataId, Id>,
    /// The name of each parameter, by its subprogram and its position from 1.
    parameters: FxHashMap<(MetadataId, u64), &'a str>,
    /// Members whose structure has named them, but that are still to be described.
    pending_members: Vec<(Id, &'a DebugNode, Id)>,
    /// Local variables that their function lists, which may have no location anywhere.
    retained: Vec<MetadataId>,
    unit: MetadataId,
    attachment_kind: Option<u32>,
    depth: u32,
    position: code::Position,
}

impl<'a> DebugInfo<'a> {
    pub fn new(module: &'a Module, e: &'a Emitter) -> Option<Self> {
        let is_unit = |&id: &MetadataId| {
            module.debug_node(Some(id)).is_some_and(|node| node.kind == DebugKind::CompileUnit)
        };
        let parameter = |metadata: &Metadata| match metadata {
            Metadata::Debug(node) if node.kind == DebugKind::LocalVariable => Some((
                (node.reference(Field::Scope)?, Some(node.number(Field::Argument)).filter(|&at| at > 0)?),
                module.metadata_string(node.reference(Field::Name))?,
            )),
            _ => None,
        };
        Some(Self {
            e,
            module,
            unit: module.named("llvm.dbg.cu").iter().copied().find(is_unit)?,
            ids: vec![Id::NONE; module.metadata.len()],
            shared: FxHashMap::default(),
            paths: FxHashMap::default(),
            functions: FxHashMap::default(),
            parameters: module.metadata.iter().filter_map(parameter).collect(),
            pending_members: Vec::new(),
            retained: Vec::new(),
            attachment_kind: module.metadata_kind("dbg"),
            depth: 0,
            position: code::Position::default(),
        })
    }

    /// Notes the id of a function, which its description needs even where it is only inlined.
    pub fn note_function(&mut self, function: &Function, id: Id) {
        self.functions.extend(self.subprogram(function).map(|subprogram| (subprogram, id)));
    }

    fn subprogram(&self, function: &Function) -> Option<MetadataId> {
        Some(function.attachments.iter().find(|own| Some(own.kind) == self.attachment_kind)?.node)
    }

    /// What the source calls a function's first `count` parameters; empty where that is not known.
    pub fn parameter_names(&self, function: &Function, count: usize) -> Vec<&'a str> {
        let Some(subprogram) = self.subprogram(function) else { return Vec::new() };
        (1..=count as u64).map(|at| self.parameters.get(&(subprogram, at)).copied().unwrap_or("")).collect()
    }

    /// Describes what no function's code has named: global variables, and types and variables that are kept.
    pub fn finish(&mut self, globals: &[Option<Val>]) {
        let module = self.module;
        let mut addresses = FxHashMap::default();
        for (global, address) in module.globals.iter().zip(globals) {
            let address = address.filter(|&address| self.e.global_op(address) == Some(Op::Variable));
            addresses.extend(
                global.attachments.iter().filter_map(|attachment| Some((attachment.node, address?.id))),
            );
        }
        for &unit in module.named("llvm.dbg.cu") {
            let Some(node) = module.debug_node(Some(unit)) else { continue };
            self.scope(Some(unit));
            let listed = |field| module.metadata_operands(node.reference(field)).iter().copied();
            listed(Field::Enums).chain(listed(Field::RetainedTypes)).for_each(|ty| _ = self.ty(ty));
            for pair in listed(Field::Globals).flatten() {
                let variable = module
                    .debug_node(Some(pair))
                    .and_then(|pair| module.debug_node(pair.reference(Field::Variable)));
                variable.inspect(|variable| self.global_variable(variable, addresses.get(&pair).copied()));
            }
        }
        while let Some(variable) = self.retained.pop() {
            self.local_variable(variable);
        }
        self.describe_members();
    }

    fn emit(&self, instruction: D, operands: &[u32]) -> Id {
        self.emit_as(None, instruction, operands)
    }

    fn emit_as(&self, id: Option<Id>, instruction: D, operands: &[u32]) -> Id {
        let (void, mut builder) = (self.e.id(Ty::VOID), self.e.builder());
        id.inspect(|&id| _ = builder.define(id));
        builder.emit_extended(ExtInstSet::OpenClDebugInfo, instruction.0, void, operands)
    }

    fn emit_once(&mut self, instruction: D, operands: &[u32]) -> Id {
        let key = [&[instruction.0], operands].concat();
        self.shared.get(&key).copied().unwrap_or_else(|| {
            let id = self.emit(instruction, operands);
            *self.shared.entry(key).or_insert(id)
        })
    }

    fn none(&mut self) -> u32 {
        self.emit_once(D::DebugInfoNone, &[]).0
    }

    fn text(&self, text: &str) -> u32 {
        self.e.with_string(Op::String, &[], text, &[]).0
    }

    fn string(&self, node: &DebugNode, field: Field) -> u32 {
        self.text(self.module.metadata_string(node.reference(field)).unwrap_or_default())
    }

    /// What `make` gives for `id`, once. `None` where the metadata leads back to itself, or is nested too deeply.
    fn memoized(&mut self, id: MetadataId, make: impl FnOnce(&mut Self) -> Option<Id>) -> Option<Id> {
        /// Stands for what is being made, or could not be.
        const UNAVAILABLE: Id = Id(u32::MAX);
        if self.ids[id.index()] == Id::NONE && self.depth < MAX_DEBUG_INFO_DEPTH {
            (self.ids[id.index()], self.depth) = (UNAVAILABLE, self.depth + 1);
            let made = make(self);
            (self.ids[id.index()], self.depth) = (made.unwrap_or(UNAVAILABLE), self.depth - 1);
        }
        Some(self.ids[id.index()]).filter(|&id| id != Id::NONE && id != UNAVAILABLE)
    }

    /// The `OpString` with the path of the file of `node`.
    fn path(&mut self, node: Option<&DebugNode>) -> u32 {
        let module = self.module;
        let file = node
            .and_then(|node| node.reference(Field::File))
            .or_else(|| module.debug_node(Some(self.unit))?.reference(Field::File));
        self.paths.get(&file).copied().unwrap_or_else(|| {
            let part = |field| {
                module
                    .metadata_string(module.debug_node(file).and_then(|file| file.reference(field)))
                    .unwrap_or_default()
            };
            let (directory, name) = (part(Field::Directory), part(Field::Filename));
            let is_absolute = name.starts_with(['/', '\\']) || name.get(1..2) == Some(":");
            let path = match is_absolute || matches!(directory, "" | ".") {
                true => self.text(name),
                false => self.text(&format!("{}/{name}", directory.trim_end_matches('/'))),
            };
            *self.paths.entry(file).or_insert(path)
        })
    }

    fn source(&mut self, node: &DebugNode) -> u32 {
        let path = self.path(Some(node));
        self.emit_once(D::DebugSource, &[path]).0
    }

    /// The operands Source, Line, Column and Parent.
    fn place(&mut self, node: &DebugNode) -> [u32; 4] {
        let parent = self.scope(node.reference(Field::Scope));
        [self.source(node), node.number(Field::Line) as u32, node.number(Field::Column) as u32, parent.0]
    }

    /// The compilation unit stands for any scope that cannot be described.
    fn scope(&mut self, id: Option<MetadataId>) -> Id {
        let node = self.module.debug_node(id);
        let own = id.zip(node).and_then(|(id, node)| match node.kind {
            DebugKind::CompositeType if types::composite_tag(node).is_some() => self.ty(Some(id)),
            DebugKind::CompileUnit => Some(self.compilation_unit(id, node)),
            DebugKind::Subprogram => self.memoized(id, |this| Some(this.function(id, node))),
            DebugKind::LexicalBlock | DebugKind::LexicalBlockFile | DebugKind::Namespace => {
                self.memoized(id, |this| {
                    let name = (node.kind == DebugKind::Namespace).then(|| this.string(node, Field::Name));
                    let operands: Vec<_> = this.place(node).into_iter().chain(name).collect();
                    Some(this.emit(D::DebugLexicalBlock, &operands))
                })
            }
            _ => None,
        });
        own.unwrap_or_else(|| self.scope(Some(self.unit)))
    }

    fn compilation_unit(&mut self, id: MetadataId, node: &DebugNode) -> Id {
        /// The version of the instruction set, 1.0.
        const VERSION: u32 = 0x1_0000;
        if self.ids[id.index()] == Id::NONE {
            let module = self.module;
            let dwarf = module.named("llvm.module.flags").iter().find_map(|&flag| {
                match *module.metadata_operands(Some(flag)) {
                    [_, name, version] if module.metadata_string(name) == Some("Dwarf Version") => {
                        module.metadata_bits(version)
                    }
                    _ => None,
                }
            });
            let source = self.source(node);
            self.ids[id.index()] = self.emit(
                D::DebugCompilationUnit,
                &[VERSION, dwarf.unwrap_or(4) as u32, source, language(module).0.0],
            );
        }
        self.ids[id.index()]
    }

    fn function(&mut self, id: MetadataId, node: &DebugNode) -> Id {
        self.retained
            .extend(self.module.metadata_operands(node.reference(Field::RetainedNodes)).iter().flatten());
        let properties = node.number(Field::SubprogramFlags);
        let property = |bit: u64, flag: Flags| if properties & bit != 0 { flag.0 } else { 0 };
        let flags = flags(node)
            | property(4, Flags::FlagIsLocal)
            | property(8, Flags::FlagIsDefinition)
            | property(16, Flags::FlagIsOptimized);
        let signature = self
            .module
            .debug_node(node.reference(Field::Type))
            .filter(|ty| ty.kind == DebugKind::SubroutineType);
        let ty = self.function_type(signature);
        let place = self.place(node);
        let function = self.functions.get(&id).map(|function| function.0).unwrap_or_else(|| self.none());
        let (name, linkage_name) = (self.string(node, Field::Name), self.string(node, Field::LinkageName));
        let rest = [linkage_name, flags, node.number(Field::ScopeLine) as u32, function];
        self.emit(D::DebugFunction, &[&[name, ty.0][..], &place, &rest].concat())
    }

    fn global_variable(&mut self, node: &DebugNode, address: Option<Id>) {
        let flag = |field, flag: Flags| if node.number(field) != 0 { flag.0 } else { 0 };
        let flags =
            flag(Field::IsLocal, Flags::FlagIsLocal) | flag(Field::IsDefinition, Flags::FlagIsDefinition);
        let (ty, place) = (self.known_type(node.reference(Field::Type)), self.place(node));
        let variable = address.map(|address| address.0).unwrap_or_else(|| self.none());
        let (name, linkage_name) = (self.string(node, Field::Name), self.string(node, Field::LinkageName));
        self.emit(
            D::DebugGlobalVariable,
            &[&[name, ty][..], &place, &[linkage_name, variable, flags]].concat(),
        );
    }

    fn local_variable(&mut self, id: MetadataId) -> Option<Id> {
        let node = self.module.debug_node(Some(id)).filter(|node| node.kind == DebugKind::LocalVariable)?;
        self.memoized(id, |this| {
            let (ty, place) = (this.known_type(node.reference(Field::Type)), this.place(node));
            let argument = Some(node.number(Field::Argument) as u32).filter(|&position| position > 0);
            let operands =
                [&[this.string(node, Field::Name), ty][..], &place, &[flags(node)], argument.as_slice()]
                    .concat();
            Some(this.emit(D::DebugLocalVariable, &operands))
        })
    }

    fn inlined_at(&mut self, id: Option<MetadataId>) -> Option<Id> {
        let Metadata::Location(location) = self.module[id?] else { return None };
        self.memoized(id?, |this| {
            let (scope, outer) = (this.scope(Some(location.scope)), this.inlined_at(location.inlined_at));
            let operands: Vec<_> =
                [location.line, scope.0].into_iter().chain(outer.map(|outer| outer.0)).collect();
            Some(this.emit_once(D::DebugInlinedAt, &operands))
        })
    }
}

/// LLVM's `DIFlags` as SPIR-V's.
fn flags(node: &DebugNode) -> u32 {
    let own = node.number(Field::Flags);
    let access =
        [Flags::None, Flags::FlagIsPrivate, Flags::FlagIsProtected, Flags::FlagIsPublic][own as usize & 3];
    let bits = [
        (2, Flags::FlagFwdDecl),
        (6, Flags::FlagArtificial),
        (7, Flags::FlagExplicit),
        (8, Flags::FlagPrototyped),
        (10, Flags::FlagObjectPointer),
        (12, Flags::FlagStaticMember),
        (22, Flags::FlagTypePassByValue),
        (23, Flags::FlagTypePassByReference),
        (24, Flags::FlagIsEnumClass),
    ];
    bits.iter().filter(|(bit, _)| own >> bit & 1 == 1).fold(access.0, |all, (_, flag)| all | flag.0)
}
