//! The metadata that describes kernels, their arguments and the module.

use rustc_hash::FxHashMap;
use spirvkit_bitcode::{Attachment, Metadata, MetadataId, Type, TypeId, Value};
use spirvkit_core::spec::{
    Decoration, ExecutionMode, FunctionParameterAttribute as Given, Op, SourceLanguage,
};
use spirvkit_core::{Id, Instruction, Section};

use super::kernels::Kernel;
use super::types::GLOBAL;
use super::{BuiltinStyle, Result, Translator, refused};
use crate::builtins::Handle;

/// What the module says about one kernel outside its function.
#[derive(Default)]
pub(super) struct Notes<'m> {
    modes: FxHashMap<Id, Vec<Instruction<'m>>>,
    /// The lists in strings such as `kernel_arg_type.NAME.int,float*,`, by what comes before them.
    lists: FxHashMap<String, Vec<String>>,
}

impl<'m> Translator<'m> {
    pub(super) fn add_metadata(&mut self, metadata: Metadata) -> MetadataId {
        self.out.metadata.push(metadata);
        MetadataId::new(self.out.metadata.len() - 1)
    }

    pub(super) fn string_metadata(&mut self, text: &str) -> MetadataId {
        self.add_metadata(Metadata::String(text.into()))
    }

    pub(super) fn int_metadata(&mut self, number: u32) -> MetadataId {
        let value = self.int(number).value;
        self.add_metadata(Metadata::Value(value))
    }

    pub(super) fn tuple(&mut self, operands: &[MetadataId]) -> MetadataId {
        self.add_metadata(Metadata::Node {
            distinct: false,
            operands: operands.iter().copied().map(Some).collect(),
        })
    }

    pub(super) fn int_tuple(&mut self, numbers: &[u32]) -> MetadataId {
        let operands: Vec<_> = numbers.iter().map(|&number| self.int_metadata(number)).collect();
        self.tuple(&operands)
    }

    fn string_tuple(&mut self, texts: &[String]) -> MetadataId {
        let operands: Vec<_> = texts.iter().map(|text| self.string_metadata(text)).collect();
        self.tuple(&operands)
    }

    pub(super) fn attachment(&mut self, kind: &str, node: MetadataId) -> Attachment {
        let next = self.out.metadata_kinds.len() as u32;
        let kind = self.out.metadata_kind(kind).unwrap_or_else(|| {
            self.out.metadata_kinds.push((next, kind.to_owned()));
            next
        });
        Attachment { kind, node }
    }

    pub(super) fn add_named(&mut self, name: &str, node: MetadataId) {
        match self.out.named_metadata.iter_mut().find(|(own, _)| own == name) {
            Some((_, operands)) => operands.push(node),
            None => self.out.named_metadata.push((name.to_owned(), vec![node])),
        }
    }

    fn attach(&mut self, kernel: &Kernel<'_>, kind: &str, node: MetadataId) {
        let attachment = self.attachment(kind, node);
        self.out.functions[kernel.id.index()].attachments.push(attachment);
    }

    pub(super) fn describe(&mut self, kernels: &[Kernel<'m>]) -> Result<()> {
        let notes = self.notes();
        let mut may_contract = true;
        for kernel in kernels {
            self.present = Some(kernel.function.definition());
            self.describe_arguments(kernel, &notes)?;
            for &mode in notes.modes.get(&kernel.entry).into_iter().flatten() {
                self.present = Some(mode);
                self.execution_mode(kernel, mode)?;
                may_contract &= mode.word(2) != ExecutionMode::ContractionOff.0;
            }
        }
        if may_contract && !kernels.is_empty() {
            self.out.named_metadata.push(("opencl.enable.FP_CONTRACT".to_owned(), Vec::new()));
        }
        self.describe_module();
        Ok(())
    }

    fn notes(&self) -> Notes<'m> {
        let mut notes = Notes::default();
        for mode in self.source.section(Section::ExecutionModes) {
            notes.modes.entry(mode.id(1)).or_default().push(mode);
        }
        for string in self.source.section(Section::Sources).filter(|own| own.op() == Op::String) {
            let text = string.string(2).text();
            let key_end = text.match_indices('.').nth(1).filter(|_| text.starts_with("kernel_arg_type"));
            if let Some((end, _)) = key_end {
                notes.lists.insert(text[..end].to_owned(), split_list(&text[end + 1..]));
            }
        }
        notes
    }

    fn describe_arguments(&mut self, kernel: &Kernel<'m>, notes: &Notes<'_>) -> Result<()> {
        let mut spaces = Vec::new();
        let [mut access, mut types, mut qualifiers, mut names] = Default::default();
        for parameter in kernel.function.parameters() {
            let (id, ty) = (parameter.id(2), self.ty(parameter.id(1))?);
            let qualifier = match self.handle(ty) {
                Some(Handle::Image(image)) => Some(image.operands[6]),
                Some(Handle::Pipe(qualifier)) => Some(qualifier.0),
                _ => None,
            };
            spaces.push(qualifier.map_or(self.out.types.address_space(ty), |_| GLOBAL));
            let qualifier =
                qualifier.and_then(|own| ["read_only", "write_only", "read_write"].get(own as usize));
            Vec::push(&mut access, qualifier.map_or("none", |name| name).to_owned());
            types.push(self.argument_type(parameter));
            qualifiers.push(self.type_qualifiers(id, ty));
            names.push(self.names.of(id).text().into_owned());
        }
        let stated = |kind: &str| {
            let list = notes.lists.get(&format!("{kind}.{}", self.out[kernel.id].name));
            list.filter(|list| list.len() == spaces.len())
        };
        let (stated_types, stated_qualifiers) = (stated("kernel_arg_type"), stated("kernel_arg_type_qual"));
        let node = self.int_tuple(&spaces);
        self.attach(kernel, "kernel_arg_addr_space", node);
        let lists = [
            ("kernel_arg_access_qual", &access),
            ("kernel_arg_type", stated_types.unwrap_or(&types)),
            (
                "kernel_arg_base_type",
                stated_types.filter(|list| list.iter().all(|own| is_base_type(own))).unwrap_or(&types),
            ),
            ("kernel_arg_type_qual", stated_qualifiers.unwrap_or(&qualifiers)),
        ];
        let has_names = names.iter().any(|name| !name.is_empty());
        for (kind, list) in lists.into_iter().chain(has_names.then_some(("kernel_arg_name", &names))) {
            let node = self.string_tuple(list);
            self.attach(kernel, kind, node);
        }
        Ok(())
    }

    /// The type of a parameter in OpenCL C, as far as SPIR-V tells. Integers have no sign there.
    fn argument_type(&self, parameter: Instruction<'_>) -> String {
        const MOST_STARS: usize = 8;
        let id = parameter.id(2);
        let pointee = |&ty: &Id| self.source.definition(ty).filter(|own| own.op() == Op::TypePointer)?.get(3);
        let chain: Vec<_> = std::iter::successors(Some(parameter.id(1)), pointee).take(MOST_STARS).collect();
        let stars = (chain.len() - 1).saturating_sub(self.has_attribute(id, Given::ByVal).into());
        let base = self.ty(chain[chain.len() - 1]).ok();
        let name = base.and_then(|ty| self.type_name(ty, self.has_attribute(id, Given::Zext)));
        name.unwrap_or_else(|| "void".to_owned()) + &"*".repeat(stars)
    }

    fn type_name(&self, ty: TypeId, unsigned: bool) -> Option<String> {
        match (&self.out[ty], self.handle(ty)) {
            (Type::Struct { name: Some(name), .. } | Type::Opaque(name), _) => {
                Some(match name.split_once('.') {
                    Some((keyword @ ("struct" | "union" | "class"), tag)) => format!("{keyword} {tag}"),
                    _ => format!("struct {name}").trim_end().to_owned(),
                })
            }
            (&Type::Array { element, .. }, _) => self.type_name(element, unsigned),
            (Type::Pointer { .. }, _) => Some("void*".to_owned()),
            (_, Some(Handle::Pipe(_))) => Some("pipe".to_owned()),
            (_, Some(handle)) => handle.type_name(),
            (_, None) => self.number_type_name(ty, unsigned),
        }
    }

    fn type_qualifiers(&self, id: Id, ty: TypeId) -> String {
        let is_address = self.is_pointer(ty) && !self.has_attribute(id, Given::ByVal);
        let is_restrict =
            self.has_attribute(id, Given::NoAlias) || self.decorations.has(id, Decoration::Restrict);
        let qualifiers = [
            ("restrict", is_address && is_restrict),
            ("const", is_address && self.has_attribute(id, Given::NoWrite)),
            ("volatile", is_address && self.decorations.has(id, Decoration::Volatile)),
            ("pipe", matches!(self.handle(ty), Some(Handle::Pipe(_)))),
        ];
        qualifiers.iter().filter(|(_, present)| *present).map(|(word, _)| *word).collect::<Vec<_>>().join(" ")
    }

    fn execution_mode(&mut self, kernel: &Kernel<'_>, instruction: Instruction<'_>) -> Result<()> {
        use ExecutionMode as M;
        let mode = M(instruction.word(2));
        let mut numbers = instruction.words_from(3).to_vec();
        if instruction.op() == Op::ExecutionModeId {
            if !matches!(mode, M::LocalSizeId | M::LocalSizeHintId | M::SubgroupsPerWorkgroupId) {
                // Only the freedom to compute less exactly is lost.
                let is_hint = mode == M::FPFastMathDefault;
                return if is_hint {
                    Ok(())
                } else {
                    Err(refused(format_args!("the mode {mode} is not supported")))
                };
            }
            for number in &mut numbers {
                *number = self.constant_number(Id(*number))? as u32;
            }
        }
        let (kind, node) = match mode {
            M::LocalSize | M::LocalSizeId => ("reqd_work_group_size", self.int_tuple(&numbers)),
            M::LocalSizeHint | M::LocalSizeHintId => ("work_group_size_hint", self.int_tuple(&numbers)),
            M::SubgroupSize => ("intel_reqd_sub_group_size", self.int_tuple(&numbers)),
            M::VecTypeHint => ("vec_type_hint", self.type_hint(instruction.word(3))?),
            _ => {
                let mode = if mode == M::SubgroupsPerWorkgroupId { M::SubgroupsPerWorkgroup } else { mode };
                let mut operands = vec![self.add_metadata(Metadata::Value(Value::Function(kernel.id)))];
                operands.extend([mode.0].into_iter().chain(numbers).map(|number| self.int_metadata(number)));
                let node = self.tuple(&operands);
                self.add_named("spirv.ExecutionMode", node);
                return Ok(());
            }
        };
        self.attach(kernel, kind, node);
        Ok(())
    }

    fn type_hint(&mut self, hint: u32) -> Result<MetadataId> {
        use Type::{Double, Float, Half, Int};
        let element =
            [Int(8), Int(16), Int(32), Int(64), Half, Float, Double].into_iter().nth(hint as usize & 0xFFFF);
        let element = self.out.types.intern(element.ok_or_else(|| refused("the hinted type is not known"))?);
        let ty = if hint >> 16 > 1 { self.vector_of(element, hint >> 16) } else { element };
        let example = Metadata::Value(self.undefined(ty).value);
        let operands = [self.add_metadata(example), self.int_metadata((!self.is_float(ty)).into())];
        Ok(self.tuple(&operands))
    }

    fn describe_module(&mut self) {
        let sources = self.source.section(Section::Sources);
        let source = sources.clone().find(|own| own.op() == Op::Source).map(|own| [own.word(1), own.word(2)]);
        let is_opencl_c =
            |&[language, version]: &[u32; 2]| language == SourceLanguage::OpenCL_C.0 && version >= 100_000;
        let version = match source.filter(is_opencl_c) {
            Some([_, version]) => [version / 100_000, version / 1000 % 100],
            None if self.style == BuiltinStyle::OpenCl12 => [1, 2],
            None => [2, 0],
        };
        // Readers look for calls of OpenCL C's functions only in modules that are said to be in that language.
        let is_neutral = self.style == BuiltinStyle::Spirv;
        let mut named = Vec::from_iter(
            source.filter(|own| is_neutral || is_opencl_c(own)).map(|own| ("spirv.Source", own)),
        );
        if !is_neutral || source.is_some_and(|own| is_opencl_c(&own)) {
            named.extend([("opencl.ocl.version", version), ("opencl.spir.version", version)]);
        }
        named.extend(
            self.source
                .section(Section::MemoryModel)
                .map(|own| ("spirv.MemoryModel", [own.word(1), own.word(2)])),
        );
        for (name, numbers) in named {
            let node = self.int_tuple(&numbers);
            self.add_named(name, node);
        }
        let extensions = sources.filter(|own| own.op() == Op::SourceExtension);
        let extensions: Vec<_> = extensions.map(|own| own.string(1).text().into_owned()).collect();
        let node = self.string_tuple(&extensions);
        self.add_named("opencl.used.extensions", node);
    }
}

/// Whether a stated type is free of the user's own names, so that it is its own base type.
fn is_base_type(name: &str) -> bool {
    let name = name.trim_end_matches('*');
    crate::builtins::Parameter::from_name(name).is_some() || Handle::from_name(name).is_some()
}

/// The items of a list in which each ends in a comma. Those within a template's arguments do not count.
fn split_list(list: &str) -> Vec<String> {
    let mut depth = 0_i32;
    let is_end = |c: char| {
        depth += i32::from(c == '<') - i32::from(c == '>');
        c == ',' && depth <= 0
    };
    list.split_terminator(is_end).map(str::to_owned).collect()
}
