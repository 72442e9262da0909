//! Entry points, and what metadata says about the module, its kernels and their arguments.

use spirvkit_bitcode::{
    self as ir, CallingConvention, Function, FunctionId, Metadata, MetadataId, Module, Value,
};
use spirvkit_core::Id;
use spirvkit_core::spec::{
    Capability, Category, Decoration, Entry, ExecutionMode, ExecutionModel, Op, SourceLanguage,
};

use super::emit::{Kind, Ty, Val, ids, string_words};
use super::{FunctionFacts, Result, Translator};

/// The operands of the metadata `kind` of `function`.
fn attached<'m>(module: &'m Module, function: &Function, kind: &str) -> &'m [Option<MetadataId>] {
    if function.attachments.is_empty() {
        return &[];
    }
    let kind = module.metadata_kind(kind);
    let attachment = function.attachments.iter().find(|attachment| Some(attachment.kind) == kind);
    module.metadata_operands(attachment.map(|attachment| attachment.node))
}

/// A string for each argument, such as `kernel_arg_type` has; or none.
pub(super) fn argument_strings<'m>(module: &'m Module, function: &Function, kind: &str) -> Vec<&'m str> {
    attached(module, function, kind)
        .iter()
        .map(|&operand| module.metadata_string(operand).unwrap_or_default())
        .collect()
}

fn numbers(module: &Module, operands: &[Option<MetadataId>]) -> Vec<u32> {
    operands.iter().map_while(|&operand| module.metadata_bits(operand)).map(|number| number as u32).collect()
}

/// The source language and its version.
pub(super) fn language(module: &Module) -> (SourceLanguage, u32) {
    let first = |name| numbers(module, module.metadata_operands(module.named(name).first().copied()));
    let version =
        |major: u32, minor: u32| major.saturating_mul(100_000).saturating_add(minor.saturating_mul(1000));
    match (&first("spirv.Source")[..], &first("opencl.cxx.version")[..], &first("opencl.ocl.version")[..]) {
        (&[language, version, ..], ..) if SourceLanguage(language).entry().is_some() => {
            (SourceLanguage(language), version)
        }
        (_, &[major, minor], _) => (SourceLanguage::CPP_for_OpenCL, version(major, minor)),
        (.., &[major, minor]) => (SourceLanguage::OpenCL_C, version(major, minor)),
        _ => (SourceLanguage::Unknown, 0),
    }
}

impl Translator<'_> {
    pub(super) fn source_language(&self) {
        let (language, version) = language(self.module);
        self.e.effect(Op::Source, &[language.0, version]);
        for name in ["opencl.used.extensions", "spirv.SourceExtension"] {
            let operands =
                self.module.named(name).iter().flat_map(|&node| self.module.metadata_operands(Some(node)));
            for extension in operands.filter_map(|&operand| self.module.metadata_string(operand)) {
                self.e.with_string(Op::SourceExtension, &[], extension, &[]);
            }
        }
    }

    pub(super) fn describe_arguments(&mut self, function: &Function, parameters: &[Val]) {
        let (e, module) = (self.e, self.module);
        if function.body.as_ref().is_none_or(|body| body.value_names.is_empty()) {
            let mut names = argument_strings(module, function, "kernel_arg_name");
            // Only a kernel is sure to have the parameters of its source.
            if let Some(debug) = &self.debug
                && names.is_empty()
                && function.convention == CallingConvention::SPIR_KERNEL
            {
                names = debug.parameter_names(function, parameters.len());
            }
            names.iter().zip(parameters).for_each(|(name, own)| e.name(own.id, name));
        }
        for (qualifiers, parameter) in
            argument_strings(module, function, "kernel_arg_type_qual").iter().zip(parameters)
        {
            if qualifiers.contains("volatile") && e.pointer(parameter.ty).is_some() {
                e.decorate(parameter.id, Decoration::Volatile, &[]);
            }
        }
        for (&list, parameter) in
            attached(module, function, "spirv.ParameterDecorations").iter().zip(parameters)
        {
            self.decorations(parameter.id, list);
        }
    }

    /// The decorations in a `spirv.Decorations` list. Constants that they name must come before their target.
    pub(super) fn listed_decorations(&mut self, list: Option<MetadataId>) -> Vec<(u32, Vec<u32>)> {
        let module = self.module;
        let read = |&node| {
            self.enumerant("decoration", |kind| Decoration(kind).entry(), module.metadata_operands(node))
        };
        module.metadata_operands(list).iter().filter_map(read).collect()
    }

    pub(super) fn decorations(&mut self, id: Id, list: Option<MetadataId>) {
        self.listed_decorations(list)
            .iter()
            .for_each(|(kind, words)| self.e.decorate(id, Decoration(*kind), words));
    }

    /// An enumerant and its parameters from metadata, unless it must be left out.
    fn enumerant(
        &mut self,
        sort: &str,
        find: fn(u32) -> Option<&'static Entry>,
        operands: &[Option<MetadataId>],
    ) -> Option<(u32, Vec<u32>)> {
        let (e, module) = (self.e, self.module);
        let (&first, parameters) = operands.split_first()?;
        let number = module.metadata_bits(first).map_or(u32::MAX, |number| number as u32);
        let Some(entry) = find(number) else {
            return self.warn(format!("the {sort} {number} is left out: it is not known"));
        };
        if let Some(extension) = self.options.missing_vendor_extension(entry) {
            return self.warn(format!("the {sort} {} is left out: it needs {extension}", entry.name));
        }
        let mut words = Vec::new();
        for (position, &parameter) in parameters.iter().enumerate() {
            let is_id =
                entry.operands.get(position).is_some_and(|operand| operand.kind.category() == Category::Id);
            match parameter.map(|id| &module[id]) {
                Some(Metadata::String(text)) => words.extend(string_words(text)),
                Some(&Metadata::Value(Value::Constant(id))) if is_id => {
                    words.push(match module.bits_of(Value::Constant(id)) {
                        Some(bits) => e.number(self.types.get(module[id].ty), bits).id.0,
                        None => e.id(self.types.get(module[id].ty)).0,
                    })
                }
                _ => words.extend(module.metadata_bits(parameter).map(|number| number as u32)),
            }
        }
        Some((number, words))
    }

    pub(super) fn warn<T>(&mut self, warning: String) -> Option<T> {
        if self.warned.insert(warning.clone()) {
            self.warnings.push(warning);
        }
        None
    }

    /// For each function, what `fact` gives for it or for one that it calls.
    fn inherited<T: Copy>(&self, fact: impl Fn(usize, &FunctionFacts) -> Option<T>) -> Vec<Option<T>> {
        let mut facts: Vec<_> =
            self.functions.iter().enumerate().map(|(index, facts)| fact(index, facts)).collect();
        let mut pending: Vec<_> = (0..facts.len()).filter(|&index| facts[index].is_some()).collect();
        while let Some(callee) = pending.pop() {
            for caller in &self.functions[callee].callers {
                if facts[caller.index()].is_none() {
                    facts[caller.index()] = facts[callee];
                    pending.push(caller.index());
                }
            }
        }
        facts
    }

    pub(super) fn entry_points(&mut self) -> Result<()> {
        let (e, module) = (self.e, self.module);
        let may_contract = module.named_metadata.iter().any(|(name, _)| name == "opencl.enable.FP_CONTRACT");
        // Nothing is known of an imported function.
        let uncontracted = self.inherited(|index, facts| {
            (facts.forbids_contraction || module.functions[index].body.is_none()).then_some(())
        });
        let illegal = self
            .inherited(|index, facts| facts.illegal_in_kernel.map(|op| (op, &module.functions[index].name)));
        let is_kernel = |function: &Function| {
            function.convention == CallingConvention::SPIR_KERNEL && function.body.is_some()
        };
        if !module.functions.iter().any(is_kernel) {
            e.effect(Op::Capability, &[Capability::Linkage.0]);
        }
        let mut declared_modes = rustc_hash::FxHashMap::<_, Vec<_>>::default();
        for &node in module.named("spirv.ExecutionMode") {
            if let [Some(first), mode @ ..] = module.metadata_operands(Some(node))
                && let Metadata::Value(function) = module[*first]
            {
                declared_modes.entry(function).or_default().push(mode);
            }
        }
        for (index, function) in
            module.functions.iter().enumerate().filter(|(_, function)| is_kernel(function))
        {
            if let Some((op, holder)) = illegal[index] {
                e.fail(Ty::VOID, format_args!("{op}, in {holder:?}, is not allowed under a kernel"));
            }
            let id = self.entry_point(FunctionId::new(index));
            let mut modes = self.attribute_modes(function);
            modes.extend(
                uncontracted[index]
                    .filter(|()| !may_contract)
                    .map(|()| (ExecutionMode::ContractionOff.0, Vec::new())),
            );
            for operands in
                declared_modes.remove(&Value::Function(FunctionId::new(index))).unwrap_or_default()
            {
                modes.extend(self.enumerant("execution mode", |mode| ExecutionMode(mode).entry(), operands));
            }
            modes.iter().for_each(|(mode, words)| {
                _ = e.effect(Op::ExecutionMode, &[&[id.0, *mode], &words[..]].concat())
            });
            self.check("kernel", &function.name)?;
        }
        Ok(())
    }

    /// An entry point cannot be called, so a kernel that is gets one that calls it.
    fn entry_point(&mut self, kernel: FunctionId) -> Id {
        let (e, module, function) = (self.e, self.module, &self.module[kernel]);
        let signature = self.signature(kernel);
        let mut id = signature.id;
        if signature.result != Ty::VOID {
            e.fail(Ty::VOID, "a kernel must return void");
        }
        if !self.functions[kernel.index()].callers.is_empty() {
            id = e.builder().reserve_id();
            let arguments = ids(&self.begin_function(kernel, id));
            e.effect(Op::Label, &[]);
            e.op(Op::FunctionCall, Ty::VOID, &[&[signature.id.0], &arguments[..]].concat());
            e.effect(Op::Return, &[]);
        }
        e.with_string(Op::EntryPoint, &[ExecutionModel::Kernel.0, id.0], &function.name, &[]);
        // Drivers answer `clGetKernelArgInfo` from these strings.
        for kind in ["kernel_arg_type", "kernel_arg_type_qual"] {
            let list: String =
                argument_strings(module, function, kind).iter().flat_map(|text| [text, ","]).collect();
            if list.contains(|c| c != ',') {
                e.with_string(Op::String, &[], &format!("{kind}.{}.{list}", function.name), &[]);
            }
        }
        id
    }

    /// The execution modes for a kernel's attributes.
    fn attribute_modes(&self, function: &Function) -> Vec<(u32, Vec<u32>)> {
        let module = self.module;
        let mut modes = Vec::new();
        for (kind, mode, count) in [
            ("reqd_work_group_size", ExecutionMode::LocalSize, 3),
            ("work_group_size_hint", ExecutionMode::LocalSizeHint, 3),
            ("intel_reqd_sub_group_size", ExecutionMode::SubgroupSize, 1),
        ] {
            let mut sizes = numbers(module, attached(module, function, kind));
            if !sizes.is_empty() {
                sizes.resize(count, 1);
                modes.push((mode.0, sizes));
            }
        }
        if let Some(&Some(hint)) = attached(module, function, "vec_type_hint").first()
            && let Metadata::Value(value) = module[hint]
            && let Some(ty) = module.type_of(value, &ir::Body::default()).map(|ty| self.types.get(ty))
        {
            use Kind::{Float, Int};
            let kinds = [Int(8), Int(16), Int(32), Int(64), Float(16), Float(32), Float(64)];
            let element = (0..).zip(kinds).find(|&(_, kind)| kind == self.e.kind(self.e.element(ty)));
            modes.extend(element.map(|(code, _)| {
                (ExecutionMode::VecTypeHint.0, vec![code | self.e.length(ty).unwrap_or(1) << 16])
            }));
        }
        modes
    }
}
