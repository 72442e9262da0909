//! Global variables and functions: their names, linkage and attributes.

use rustc_hash::{FxHashMap, FxHashSet};
use spirvkit_bitcode::{
    self as ir, Align, Attribute, AttributeGroup, AttributeKind as Kind, Attributes, AttributesId,
    CallingConvention, FunctionId, GlobalId, Linkage, Slot, Type, TypeId, Value,
};
use spirvkit_core::spec::{
    BuiltIn, Decoration, FunctionControl, FunctionParameterAttribute as Given, LinkageType, Op, StorageClass,
};
use spirvkit_core::{Function, Id, Instruction, LiteralString};

use super::emit::{Val, mistyped};
use super::types::{GLOBAL, LOCAL};
use super::{Meaning, Result, Translator, refused};

#[derive(Default)]
pub(super) struct Symbols {
    /// What has a name that other modules see.
    pub linked: FxHashMap<String, Value>,
    /// The kernel that stands for each function which is an entry point or is enqueued.
    pub kernels: FxHashMap<Id, FunctionId>,
    /// The functions that have a body. A built-in function of the same name is not one of them.
    pub defined: FxHashSet<FunctionId>,
    /// The attributes that calls of each function have.
    pub call_attributes: FxHashMap<FunctionId, AttributesId>,
    lists: FxHashMap<Attributes, AttributesId>,
}

/// Whether a function reads or writes memory, as LLVM's `memory` attribute has it.
pub(super) const NO_MEMORY: Attribute = Attribute::Int(Kind::MEMORY, 0);
const READS_MEMORY: Attribute = Attribute::Int(Kind::MEMORY, 0b01_01_01);
pub(super) const NO_UNWIND: Attribute = Attribute::Flag(Kind::NO_UNWIND);
/// Any function may hold a barrier, for all that is known here.
pub(super) const CONVERGENT: Attribute = Attribute::Flag(Kind::CONVERGENT);

impl<'m> Translator<'m> {
    pub(super) fn linkage(&self, id: Id) -> Option<(LiteralString<'m>, LinkageType)> {
        let parameters = self.decorations.find(id, Decoration::LinkageAttributes)?.parameters;
        Some((LiteralString::read(parameters), LinkageType(*parameters.last()?)))
    }

    pub(super) fn function_name(&self, id: Id) -> LiteralString<'m> {
        let mut entry_points = self.entry_points().filter(|entry| entry.id(2) == id);
        let linked = self.linkage(id).map(|(name, _)| name).or_else(|| Some(entry_points.next()?.string(3)));
        linked.unwrap_or_else(|| self.names.of(id))
    }

    /// The name that `id` asks for, and how it is linked.
    pub(super) fn symbol(&self, id: Id) -> Result<(String, Linkage)> {
        let Some((name, kind)) = self.linkage(id) else {
            return Ok((self.names.of(id).text().into(), Linkage::Internal));
        };
        let linkage = match kind {
            LinkageType::Export | LinkageType::Import => Linkage::External,
            LinkageType::LinkOnceODR => Linkage::LinkOnceOdr,
            LinkageType::WeakAMD => Linkage::Weak,
            _ => return Err(refused(format_args!("the linkage {kind} is not supported"))),
        };
        let name =
            str::from_utf8(name.0).map_err(|_| refused(format_args!("the name {name:?} is not UTF-8")))?;
        Ok((name.to_owned(), linkage))
    }

    pub(super) fn is_imported(&self, id: Id) -> bool {
        self.linkage(id).is_some_and(|(_, kind)| kind == LinkageType::Import)
    }

    fn claim(&mut self, name: &str, linkage: Linkage, value: Value) -> Result<()> {
        let is_linked = linkage != Linkage::Internal && !name.is_empty();
        if is_linked && self.symbols.linked.insert(name.to_owned(), value).is_some() {
            return Err(refused(format_args!("the module gives the name {name:?} to two things")));
        }
        Ok(())
    }

    /// Internal symbols give way to all others, and to LLVM's own prefix.
    pub(super) fn name_internal_symbols(&mut self) {
        let globals = self.out.globals.iter_mut().map(|global| (&mut global.name, global.linkage));
        let functions = self.out.functions.iter_mut().map(|function| (&mut function.name, function.linkage));
        let (taken, mut suffix) = (&mut self.symbols.linked, 0);
        for (name, _) in
            globals.chain(functions).filter(|own| own.1 == Linkage::Internal && !own.0.is_empty())
        {
            if name.starts_with("llvm.") {
                name.insert(0, '_');
            }
            let stem = name.len();
            while taken.contains_key(name) {
                suffix += 1;
                name.replace_range(stem.., &format!(".{suffix}"));
            }
            taken.insert(name.clone(), Value::Argument(0));
        }
    }

    pub(super) fn built_in(&self, id: Id) -> Option<BuiltIn> {
        self.decorations.value(id, Decoration::BuiltIn).map(BuiltIn)
    }

    pub(super) fn alignment(&self, id: Id) -> Align {
        let bytes = self.decorations.of(id).find_map(|own| match own.kind {
            Decoration::Alignment => Some(own.value()),
            Decoration::AlignmentId => self.constant_number(Id(own.value())).ok()?.try_into().ok(),
            _ => None,
        });
        Align::from_bytes(bytes.unwrap_or(0))
    }

    /// The type of what a variable holds.
    pub(super) fn held_type(&self, variable: Instruction<'_>) -> Result<Id> {
        let held = if variable.op() == Op::Variable { self.pointee(variable.id(2)) } else { variable.get(4) };
        held.ok_or_else(|| refused("the type of what it holds is not known"))
    }

    pub(super) fn initializer(&mut self, variable: Instruction<'_>, ty: TypeId) -> Result<Option<Val>> {
        let id = variable.get(if variable.op() == Op::Variable { 4 } else { 5 });
        id.map(|id| self.value(id).and_then(|val| self.conform(val, ty))).transpose()
    }

    pub(super) fn global_variable(&mut self, variable: Instruction<'m>) -> Result<()> {
        let (id, class) = (variable.id(2), StorageClass(variable.word(3)));
        if self.built_in(id).is_some() {
            return Ok(());
        } else if class == StorageClass::Input {
            return Err(refused("an Input variable that is not built in is not supported"));
        }
        let (pointer_type, held) = (self.ty(variable.id(1))?, self.held_type(variable)?);
        let (name, linkage) = self.symbol(id)?;
        if !self.is_pointer(pointer_type) {
            return Err(mistyped());
        } else if linkage != Linkage::Internal && name.starts_with("llvm.") {
            return Err(reserved(&name));
        }
        let is_opaque = self.is_imported(id) && matches!(self.out[self.ty(held)?], Type::Opaque(_));
        let ty = if is_opaque { self.ty(held) } else { self.sized(held) }?;
        let initializer = match self.initializer(variable, ty)? {
            None if self.is_imported(id) => None,
            None if self.out.types.address_space(pointer_type) == LOCAL => Some(self.undefined(ty)),
            None => Some(self.null(ty)),
            given => given,
        };
        let value = Value::Global(GlobalId::new(self.out.globals.len()));
        self.claim(&name, linkage, value)?;
        let constant =
            class == StorageClass::UniformConstant || self.decorations.has(id, Decoration::Constant);
        let global = ir::Global {
            initializer: initializer.map(|val| val.value),
            constant,
            linkage,
            align: self.alignment(id),
            ..plain_global(name, ty, pointer_type)
        };
        self.out.globals.push(global);
        self.meanings[id] = Meaning::Value(Val { value, ty: pointer_type });
        Ok(())
    }

    /// The storage of a pipe is a variable that holds its packet size, alignment and capacity.
    pub(super) fn pipe_storage(&mut self, definition: Instruction<'_>) -> Val {
        let name = Some("spirv.ConstantPipeStorage".into());
        let ty =
            self.out.types.intern(Type::Struct { name, fields: [self.common.int; 3].into(), packed: false });
        let fields = [3, 4, 5].map(|at| self.int(definition.word(at)).value);
        let fields = ir::ConstantKind::Aggregate(self.out.lists.values.add(fields));
        let initializer = Some(self.constant(ty, fields).value);
        let pointer_type = self.pointer_type(GLOBAL);
        let name = self.names.of(definition.id(2)).text().into();
        self.out.globals.push(ir::Global { initializer, ..plain_global(name, ty, pointer_type) });
        Val { value: Value::Global(GlobalId::new(self.out.globals.len() - 1)), ty: pointer_type }
    }

    pub(super) fn attribute_list(
        &mut self,
        groups: impl IntoIterator<Item = (Slot, Vec<Attribute>)>,
    ) -> AttributesId {
        let groups = groups.into_iter().filter(|(_, attributes)| !attributes.is_empty());
        let list = groups.map(|(slot, attributes)| AttributeGroup { slot, attributes: attributes.into() });
        let all = &mut self.out.attributes;
        *self.symbols.lists.entry(Attributes(list.collect())).or_insert_with_key(|list| {
            all.push(list.clone());
            AttributesId::new(all.len() - 1)
        })
    }

    /// Adds a function that has no body yet.
    pub(super) fn add_function(
        &mut self,
        (name, linkage): (String, Linkage),
        ty: TypeId,
        convention: CallingConvention,
        attributes: AttributesId,
    ) -> Result<FunctionId> {
        let id = FunctionId::new(self.out.functions.len());
        self.claim(&name, linkage, Value::Function(id))?;
        self.symbols.call_attributes.insert(id, attributes);
        self.out.functions.push(ir::Function {
            name,
            ty,
            pointer_type: self.common.private_pointer,
            convention,
            linkage,
            attributes: Some(attributes),
            attachments: Vec::new(),
            body: None,
        });
        Ok(id)
    }

    /// Declares `function` under the given symbol.
    pub(super) fn declare(
        &mut self,
        function: Function<'m>,
        symbol: (String, Linkage),
        convention: CallingConvention,
    ) -> Result<FunctionId> {
        let definition = function.definition();
        let ty = self.ty(definition.id(4))?;
        let (result, parameters) = self.out.types.signature(ty).ok_or_else(mistyped)?;
        let declared = function.parameters().map(|parameter| self.ty(parameter.id(1)).ok());
        if !declared.eq(parameters.iter().copied().map(Some)) {
            return Err(refused("its parameters are not those of its type"));
        }
        let is_intrinsic = symbol.1 != Linkage::Internal && symbol.0.starts_with("llvm.");
        if is_intrinsic && !function.is_declaration() {
            return Err(reserved(&symbol.0));
        }
        let mut groups = vec![(Slot::Function, vec![CONVERGENT, NO_UNWIND])];
        groups.push((Slot::Result, self.extension(function.id(), result).into_iter().collect()));
        for ((position, parameter), &ty) in (0..).zip(function.parameters()).zip(parameters) {
            let may_hold_result = position == 0 && self.is_void(result);
            groups.push((
                Slot::Parameter(position),
                self.parameter_attributes(parameter.id(2), ty, may_hold_result),
            ));
        }
        let at_calls = self.attribute_list(groups.clone());
        groups[0].1.extend(control_attributes(FunctionControl(definition.word(3))));
        let own = self.attribute_list(groups);
        let convention = if is_intrinsic { CallingConvention::C } else { convention };
        let id = self.add_function(symbol, ty, convention, own)?;
        self.symbols.call_attributes.insert(id, at_calls);
        self.symbols.defined.extend((!function.is_declaration()).then_some(id));
        Ok(id)
    }

    pub(super) fn has_attribute(&self, id: Id, attribute: Given) -> bool {
        self.decorations.of(id).any(|own| own.kind == Decoration::FuncParamAttr && own.value() == attribute.0)
    }

    /// How a narrow integer is passed.
    fn extension(&self, id: Id, ty: TypeId) -> Option<Attribute> {
        let extensions = [(Given::Zext, Kind::ZERO_EXT), (Given::Sext, Kind::SIGN_EXT)];
        let (_, kind) = extensions.into_iter().find(|&(given, _)| self.has_attribute(id, given))?;
        matches!(self.out[ty], Type::Int(_)).then_some(Attribute::Flag(kind))
    }

    fn parameter_attributes(&self, id: Id, ty: TypeId, may_hold_result: bool) -> Vec<Attribute> {
        if !self.is_pointer(ty) {
            return self.extension(id, ty).into_iter().collect();
        }
        let has = |given| self.has_attribute(id, given);
        let flag = |present: bool, kind| present.then_some(Attribute::Flag(kind));
        let passing =
            [(has(Given::ByVal), Kind::BY_VAL), (has(Given::Sret) && may_hold_result, Kind::STRUCT_RET)];
        let passing = passing.into_iter().find(|(present, _)| *present);
        [
            passing.and_then(|(_, kind)| Some(Attribute::Type(kind, self.sized(self.pointee(id)?).ok()?))),
            flag(has(Given::NoAlias) || self.decorations.has(id, Decoration::Restrict), Kind::NO_ALIAS),
            flag(has(Given::NoCapture), Kind::NO_CAPTURE),
            flag(has(Given::NoReadWrite), Kind::READ_NONE).or(flag(has(Given::NoWrite), Kind::READ_ONLY)),
            self.alignment(id).bytes().map(|bytes| Attribute::Int(Kind::ALIGN, bytes.into())),
        ]
        .into_iter()
        .flatten()
        .collect()
    }
}

fn reserved(name: &str) -> super::Stop {
    refused(format_args!("LLVM reserves the name {name:?}"))
}

fn plain_global(name: String, ty: TypeId, pointer_type: TypeId) -> ir::Global {
    ir::Global {
        name,
        ty,
        pointer_type,
        initializer: None,
        constant: false,
        unnamed_addr: false,
        linkage: Linkage::Internal,
        align: Align::default(),
        section: String::new(),
        attachments: Vec::new(),
    }
}

fn control_attributes(control: FunctionControl) -> impl Iterator<Item = Attribute> {
    let has = |bit: FunctionControl| control.0 & bit.0 != 0;
    let inlining: &[Kind] = match () {
        () if has(FunctionControl::OptNoneEXT) => &[Kind::NO_INLINE, Kind::OPT_NONE],
        () if has(FunctionControl::DontInline) => &[Kind::NO_INLINE],
        () if has(FunctionControl::Inline) => &[Kind::ALWAYS_INLINE],
        () => &[],
    };
    let memory = has(FunctionControl::Const).then_some(NO_MEMORY);
    let memory = memory.or(has(FunctionControl::Pure).then_some(READS_MEMORY));
    inlining.iter().copied().map(Attribute::Flag).chain(memory)
}
