//! One pass over a module that lists each distinct thing that it needs.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Unmet;
use super::types::Narrow;
use crate::spec::{
    AddressingModel, Bits, BuiltIn, Capability, Category, Decoration, Entry, ExecutionModel, GroupOperation,
    MemoryAccess, MemoryModel, MemorySemantics, Op, OperandKind, Scope, StorageClass, Version,
};
use crate::{Id, IdMap, Instruction, Module, Operand, OperandError, Section};

/// Something that a module uses, and what provides it.
#[derive(Clone, Copy)]
pub(super) struct Need {
    /// The first instruction that has the need.
    pub instruction: u32,
    /// What it is about the instruction, or nothing if it is the opcode.
    pub subject: &'static str,
    /// Any one of these.
    pub capabilities: &'static [Capability],
    /// Any one of these, before `first_version`.
    pub extensions: &'static [&'static str],
    pub first_version: Option<Version>,
    pub last_version: Option<Version>,
}

impl Need {
    pub(super) const NOTHING: Self = Self {
        instruction: 0,
        subject: "",
        capabilities: &[],
        extensions: &[],
        first_version: Some(Version::V1_0),
        last_version: None,
    };

    pub(super) fn of(entry: &'static Entry, instruction: u32) -> Self {
        let &Entry { name, capabilities, extensions, first_version, last_version, .. } = entry;
        let subject = if entry.class.is_some() { "" } else { name };
        Self { instruction, subject, capabilities, extensions, first_version, last_version }
    }
}

/// What is left to look at in an instruction whose opcode has been seen.
#[derive(Clone, Copy, PartialEq)]
enum Rest {
    Unseen,
    Nothing,
    /// The operands after the required ones.
    OptionalOperands,
    Operands,
}

pub(super) struct Needs<'m> {
    pub module: &'m Module<'m>,
    pub list: Vec<Need>,
    /// Whether the module is for OpenCL and its like, and not for a graphics API.
    pub is_kernel: bool,
    /// The index of the instruction being looked at.
    pub at: u32,
    pub addressing: AddressingModel,
    memory_model: MemoryModel,
    pub declared: FxHashSet<Capability>,
    pub models: Vec<ExecutionModel>,
    /// The 8-bit and 16-bit types in each type, and in each value of a shader.
    pub narrow: IdMap<Narrow>,
    /// For each of [`Narrow::KINDS`], its first declaration and whether a storage class enables it.
    pub narrow_types: [Option<(u32, bool)>; 3],
    pub blocks: FxHashMap<Id, Decoration>,
    pub non_uniform: FxHashSet<Id>,
    /// The built-in members that need their capability only if they are accessed.
    pub lazy_members: FxHashMap<(Id, u32), BuiltIn>,
    seen_entries: FxHashSet<*const Entry>,
    seen_rules: FxHashSet<(&'static str, &'static [Capability])>,
    seen_access: MemoryAccess,
    rest: Vec<Rest>,
}

impl<'m> Needs<'m> {
    pub fn of(module: &'m Module<'m>) -> Result<Self, Unmet> {
        let model = module.section(Section::MemoryModel).next();
        let memory_model = MemoryModel(model.map_or(0, |model| model.word(2)));
        let entry_points = module.section(Section::EntryPoints).filter(|entry| entry.op() == Op::EntryPoint);
        let mut models: Vec<_> = entry_points.map(|entry| ExecutionModel(entry.word(1))).collect();
        models.sort_unstable();
        models.dedup();
        let declared = module.section(Section::Capabilities).filter(|found| found.op() == Op::Capability);
        let mut needs = Self {
            declared: declared.map(|declaration| Capability(declaration.word(1))).collect(),
            module,
            list: Vec::new(),
            is_kernel: memory_model == MemoryModel::OpenCL || models.contains(&ExecutionModel::Kernel),
            at: 0,
            addressing: AddressingModel(model.map_or(0, |model| model.word(1))),
            memory_model,
            models,
            narrow: module.id_map(Narrow::NONE),
            narrow_types: [None; 3],
            blocks: FxHashMap::default(),
            non_uniform: FxHashSet::default(),
            lazy_members: FxHashMap::default(),
            seen_entries: FxHashSet::default(),
            seen_rules: FxHashSet::default(),
            seen_access: MemoryAccess::None,
            rest: Vec::new(),
        };
        for instruction in module.instructions() {
            needs.at = instruction.index();
            needs.instruction(instruction).map_err(|error| {
                Unmet::new(module, instruction.index(), format!("has needs that cannot be known: {error}"))
            })?;
        }
        needs.unstored_narrow_types();
        let has_graph =
            || module.instructions().any(|instruction| instruction.op() == Op::GraphEntryPointARM);
        if module.section(Section::EntryPoints).next().is_none() && !has_graph() {
            needs.at = model.map_or(0, Instruction::index);
            needs.capability("a module with no entry point", &[Capability::Linkage]);
        }
        Ok(needs)
    }

    pub fn add_declared(&mut self) {
        for declaration in self.module.section(Section::Capabilities) {
            let declared =
                Capability(declaration.word(1)).entry().filter(|_| declaration.op() == Op::Capability);
            self.list.extend(declared.map(|entry| Need {
                instruction: declaration.index(),
                capabilities: std::slice::from_ref(bytemuck::cast_ref(&entry.value)),
                ..Need::NOTHING
            }));
        }
        let known = Capability::table().entries().iter().flat_map(|entry| entry.extensions);
        for declaration in self.module.section(Section::Extensions) {
            self.list.extend(known.clone().find(|&name| declaration.string(1) == *name).map(|name| Need {
                instruction: declaration.index(),
                extensions: std::slice::from_ref(name),
                first_version: None,
                ..Need::NOTHING
            }));
        }
    }

    /// Notes that the current instruction needs one of `capabilities`.
    pub fn capability(&mut self, subject: &'static str, capabilities: &'static [Capability]) {
        self.rule(Need { subject, capabilities, ..Need::NOTHING });
    }

    fn version(&mut self, subject: &'static str, version: Version) {
        self.rule(Need { subject, first_version: Some(version), ..Need::NOTHING });
    }

    pub fn rule(&mut self, need: Need) {
        if self.seen_rules.insert((need.subject, need.capabilities)) {
            self.list.push(Need { instruction: self.at, ..need });
        }
    }

    pub fn entry(&mut self, entry: Option<&'static Entry>) {
        let Some(entry) = entry.filter(|&entry| self.seen_entries.insert(entry)) else { return };
        let need = Need::of(entry, self.at);
        // These extensions' specifications ask for all of the capabilities that the grammar lists.
        let needs_all = matches!(
            entry.capabilities,
            [Capability::SubgroupAvcMotionEstimationINTEL, ..] | [.., Capability::RayTracingMotionBlurNV]
        );
        if needs_all {
            self.list.extend(entry.capabilities.chunks(1).map(|capabilities| Need { capabilities, ..need }));
        } else {
            self.list.push(need);
        }
    }

    #[inline]
    fn instruction(&mut self, instruction: Instruction<'m>) -> Result<(), OperandError> {
        let op = instruction.op();
        let rest = match self.rest.get(op.0 as usize) {
            None | Some(Rest::Unseen) => self.first_of_opcode(op)?,
            Some(&rest) => rest,
        };
        let has_more = match rest {
            Rest::OptionalOperands => self.has_new_options(instruction),
            _ => rest == Rest::Operands,
        };
        if has_more {
            let mut operands = instruction.operands();
            while let Some(operand) = operands.try_next()? {
                self.operand(instruction, operand);
            }
        }
        self.types(instruction);
        self.resources(instruction);
        self.relaxations(instruction);
        Ok(())
    }

    fn first_of_opcode(&mut self, op: Op) -> Result<Rest, OperandError> {
        let entry = op.entry().ok_or(OperandError::UnknownOpcode(op))?;
        self.entry(Some(entry));
        let is_plain = |kind| {
            use OperandKind as K;
            matches!(kind, K::IdResultType | K::IdResult | K::IdRef | K::LiteralInteger | K::LiteralString)
                || matches!(kind, K::LiteralContextDependentNumber)
                || kind.category() == Category::Pair
        };
        let rest = match entry.operands.iter().position(|operand| !is_plain(operand.kind)) {
            _ if op == Op::Capability => Rest::Nothing,
            Some(first) if first + 1 >= op.shape().min_words.into() => Rest::OptionalOperands,
            Some(_) => Rest::Operands,
            None => Rest::Nothing,
        };
        self.rest.resize(self.rest.len().max(op.0 as usize + 1), Rest::Unseen);
        self.rest[op.0 as usize] = rest;
        Ok(rest)
    }

    /// Spares most loads and stores the operand walk.
    #[inline]
    fn has_new_options(&mut self, instruction: Instruction<'_>) -> bool {
        let Some(first) = instruction.get::<MemoryAccess>(instruction.op().shape().min_words.into()) else {
            return false;
        };
        if !matches!(instruction.op(), Op::Load | Op::Store) {
            return true;
        }
        let is_new = !self.seen_access.contains(first);
        self.seen_access |= first & !(MemoryAccess::MakePointerAvailable | MemoryAccess::MakePointerVisible);
        is_new
    }

    fn operand(&mut self, instruction: Instruction<'m>, operand: Operand<'m>) {
        let (kind, word) = (operand.kind, operand.word());
        let constant = || self.module.constant_bits(operand.id()).map(|bits| bits as u32);
        match kind {
            OperandKind::IdScope => {
                let scope = constant().map(Scope);
                self.entry(scope.and_then(Scope::entry));
                if scope == Some(Scope::Device) && self.memory_model == MemoryModel::Vulkan {
                    self.capability("the Device scope", &[Capability::VulkanMemoryModelDeviceScope]);
                }
            }
            OperandKind::IdMemorySemantics => {
                // Compilers set these two in every barrier, and consumers ignore them where they lack them.
                let ignored = MemorySemantics::UniformMemory | MemorySemantics::AtomicCounterMemory;
                (MemorySemantics(constant().unwrap_or(0)) & !ignored)
                    .iter()
                    .for_each(|bit| self.entry(bit.entry()));
            }
            OperandKind::LiteralExtInstInteger => {
                self.entry(instruction.extended().and_then(|(set, number)| set.instructions().get(number)));
            }
            OperandKind::LiteralSpecConstantOpInteger => {
                self.entry(Op(word).entry());
                if Op(word) == Op::UConvert && !self.is_kernel {
                    let (subject, extensions) = ("OpUConvert", &["SPV_AMD_gpu_shader_int16"]);
                    self.rule(Need {
                        subject,
                        extensions,
                        first_version: Some(Version::V1_4),
                        ..Need::NOTHING
                    });
                }
            }
            OperandKind::BuiltIn => self.built_in(instruction, BuiltIn(word)),
            OperandKind::GroupOperation => self.group_operation(instruction.op(), GroupOperation(word)),
            OperandKind::ImageOperands => self.image_operands(instruction, operand),
            _ if kind.category() == Category::Value => self.entry(kind.enumerants().get(word)),
            _ if kind.category() == Category::Mask => {
                Bits(word).for_each(|bit| self.entry(kind.enumerants().get(bit)));
            }
            _ => {}
        }
    }

    fn group_operation(&mut self, op: Op, operation: GroupOperation) {
        let is_plain = operation <= GroupOperation::ExclusiveScan;
        match op.entry().map(|entry| (entry.capabilities, entry.extensions)) {
            Some(([Capability::GroupNonUniformArithmetic, ..], _)) if is_plain => {
                self.capability("", &[Capability::GroupNonUniformArithmetic]);
            }
            // That extension brings the three plain operations with it.
            Some((_, ["SPV_AMD_shader_ballot"])) if is_plain => {}
            _ => self.entry(operation.entry()),
        }
    }

    /// What later versions or extensions allow, or forbid, of instructions that all versions have.
    #[inline]
    fn relaxations(&mut self, instruction: Instruction<'m>) {
        let module = self.module;
        let op_of = |id| module.definition(id).map_or(Op::Nop, Instruction::op);
        let type_op_of = |id| module.type_of(id).map_or(Op::Nop, op_of);
        let class_of = |id| module.definition(id).filter(|found| found.op() == Op::Variable)?.get(3);
        match instruction.op() {
            Op::ExtInstImport => self.import(instruction),
            Op::Select => match op_of(instruction.id(1)) {
                Op::TypeStruct | Op::TypeArray | Op::TypeMatrix => self.version("a composite", Version::V1_4),
                Op::TypeVector if type_op_of(instruction.id(3)) == Op::TypeBool => {
                    self.version("one condition for a whole vector", Version::V1_4);
                }
                _ => {}
            },
            Op::Bitcast if self.addressing != AddressingModel::PhysicalStorageBuffer64 => {
                let sides = [op_of(instruction.id(1)), type_op_of(instruction.id(3))];
                if sides.contains(&Op::TypeVector) && sides.contains(&Op::TypePointer) {
                    self.version("a cast between a pointer and a vector", Version::V1_5);
                }
            }
            Op::CopyMemory | Op::CopyMemorySized
                if instruction
                    .operands()
                    .filter(|operand| operand.kind == OperandKind::MemoryAccess)
                    .count()
                    > 1 =>
            {
                self.version("two memory operands", Version::V1_4);
            }
            Op::GroupNonUniformBroadcast | Op::GroupNonUniformQuadBroadcast
                if !op_of(instruction.id(5)).is_constant() =>
            {
                self.version("an index that is not constant", Version::V1_5);
            }
            Op::ControlBarrier => {
                use ExecutionModel as M;
                let lacks_barriers = |model: &M| {
                    !matches!(
                        *model,
                        M::TessellationControl | M::GLCompute | M::Kernel | M::TaskNV | M::MeshNV
                    )
                };
                if self.models.iter().any(lacks_barriers) {
                    self.version("this execution model", Version::V1_3);
                }
            }
            Op::BranchConditional if instruction.id(2) == instruction.id(3) => {
                self.rule(Need {
                    subject: "one label twice",
                    last_version: Some(Version::V1_5),
                    ..Need::NOTHING
                });
            }
            Op::Decorate
                if instruction.get(2) == Some(Decoration::NonWritable)
                    && matches!(
                        class_of(instruction.id(1)),
                        Some(StorageClass::Private | StorageClass::Function)
                    ) =>
            {
                self.version("NonWritable on a private or function variable", Version::V1_4);
            }
            Op::EntryPoint => {
                let interface = instruction.ids_from(3 + instruction.string(3).word_count());
                let mut classes = interface.iter().filter_map(|&id| class_of(id));
                if classes.any(|class| !matches!(class, StorageClass::Input | StorageClass::Output)) {
                    self.version("an interface beyond inputs and outputs", Version::V1_4);
                }
            }
            _ => {}
        }
    }

    fn import(&mut self, import: Instruction<'m>) {
        const AMD_SETS: &[&str] = &[
            "SPV_AMD_gcn_shader",
            "SPV_AMD_shader_ballot",
            "SPV_AMD_shader_explicit_vertex_parameter",
            "SPV_AMD_shader_trinary_minmax",
        ];
        let name = import.string(2);
        if name.0.starts_with(b"NonSemantic.") {
            let (subject, extensions) = ("a non-semantic set", &["SPV_KHR_non_semantic_info"]);
            self.rule(Need { subject, extensions, first_version: Some(Version::V1_6), ..Need::NOTHING });
        } else if let Some(extensions) = AMD_SETS.chunks(1).find(|set| name == set[0]) {
            self.rule(Need { subject: extensions[0], extensions, first_version: None, ..Need::NOTHING });
        }
    }
}
