//! Global variables, with their initialisers and linkage.

use spirvkit_bitcode::{self as ir, ConstantKind, Global, GlobalId, Linkage, Type, Value};
use spirvkit_core::Id;
use spirvkit_core::spec::{Decoration, LinkageType, Op, StorageClass};

use super::emit::{MemoryUse, Ty, Val, string_words};
use super::{Result, Translator};
use crate::builtins::Handle;

impl Translator<'_> {
    /// A constant that has the bytes of `value` in memory. Its type may be any that has them.
    fn stored_constant(&mut self, value: Value, ty: Ty, done: &mut rustc_hash::FxHashMap<Value, Val>) -> Val {
        let (e, module) = (self.e, self.module);
        let kind = if let Value::Constant(id) = value { Some(&module[id].kind) } else { None };
        match kind {
            Some(ConstantKind::Null | ConstantKind::Undef | ConstantKind::Poison) => e.null(e.storage(ty)),
            _ if e.is_bit_packed(ty) && !e.is_regular(ty) => e.stored_bits(self.value(value)),
            Some(ConstantKind::Data(elements)) => {
                let element = e.member_type(ty, 0);
                let members: Vec<_> = elements.iter().map(|&bits| e.number(element, bits)).collect();
                e.stored_composite(ty, &members)
            }
            Some(ConstantKind::Aggregate(members)) => done.get(&value).copied().unwrap_or_else(|| {
                let member = |(index, &member)| self.stored_constant(member, e.member_type(ty, index), done);
                let members: Vec<_> = (0..).zip(&module[*members]).map(member).collect();
                *done.entry(value).or_insert(e.stored_composite(ty, &members))
            }),
            _ => {
                let value = self.value(value);
                if e.handle(value.ty).is_some() { value } else { e.coerce(value, ty) }
            }
        }
    }

    /// Adds the global variables, each after those that its initialiser names.
    pub(super) fn global_variables(&mut self) -> Result<()> {
        let module = self.module;
        let (mut seen_globals, mut seen_constants) =
            (vec![false; module.globals.len()], vec![false; module.constants.len()]);
        let mut stack: Vec<_> = (0..module.globals.len())
            .rev()
            .map(|index| (Value::Global(GlobalId::new(index)), false))
            .collect();
        self.e.in_initializer.set(true);
        while let Some((value, is_ready)) = stack.pop() {
            match value {
                Value::Global(id) if is_ready => {
                    self.globals[id.index()] = self.define_global(id);
                    self.check("global variable", &module[id].name)?;
                }
                Value::Global(id) if !std::mem::replace(&mut seen_globals[id.index()], true) => {
                    stack.push((value, true));
                    stack.extend(module[id].initializer.map(|initializer| (initializer, false)));
                }
                Value::Constant(id) if !std::mem::replace(&mut seen_constants[id.index()], true) => {
                    match &module[id].kind {
                        ConstantKind::Aggregate(members) => {
                            stack.extend(module[*members].iter().map(|&member| (member, false)))
                        }
                        ConstantKind::Expression(op) => {
                            op.for_each_operand(&module.lists, |&operand| stack.push((operand, false)))
                        }
                        _ => {}
                    }
                }
                Value::Alias(_) if let target @ Value::Global(_) = self.origin(value) => {
                    stack.push((target, false))
                }
                _ => {}
            }
        }
        self.e.in_initializer.set(false);
        // Functions compute constant expressions with plain instructions, which more consumers take.
        self.constants.fill(None);
        Ok(())
    }

    fn define_global(&mut self, id: GlobalId) -> Option<Val> {
        let (e, module, global) = (self.e, self.module, &self.module[id]);
        if global.name.starts_with("llvm.")
            || global.section == "llvm.metadata"
            || self.built_in_of(global).is_some()
        {
            self.check_constructors(global);
            return None;
        }
        if let Some(storage) = self.pipe_storage(global) {
            return Some(storage);
        }
        let class = match e.pointer(self.types.get(global.pointer_type)).map(|(class, _)| class) {
            // SPIR-V has no private variables outside functions.
            Some(StorageClass::Function) if global.constant => StorageClass::UniformConstant,
            Some(StorageClass::Function | StorageClass::Generic) => StorageClass::CrossWorkgroup,
            Some(class) => class,
            None => {
                return Some(e.fail(
                    Ty::I8,
                    format_args!("{} is not supported", module.types.display(global.pointer_type)),
                ));
            }
        };
        let node = Some(id.index() as u32);
        let ty = self
            .pointees
            .content_of(node, &module[global.ty], &self.types)
            .unwrap_or(self.types.get(global.ty));
        let is_undefined = |value| matches!(value, Value::Constant(id) if matches!(module[id].kind, ConstantKind::Undef | ConstantKind::Poison));
        let initializer = global
            .initializer
            .filter(|&value| !is_undefined(value) || class == StorageClass::UniformConstant);
        let initializer = initializer.map(|value| self.stored_constant(value, ty, &mut Default::default()));
        let list =
            global.attachments.iter().find(|attachment| Some(attachment.kind) == self.decorations_kind);
        let decorations = self.listed_decorations(list.map(|attachment| attachment.node));
        let variable =
            e.variable(class, initializer.map_or_else(|| e.storage(ty), |value| value.ty), initializer);
        e.name(variable.id, &global.name);
        self.align(variable, global.align.bytes().unwrap_or(e.align_of(ty)));
        if global.constant {
            e.decorate(variable.id, Decoration::Constant, &[]);
        }
        decorations.iter().for_each(|(kind, words)| e.decorate(variable.id, Decoration(*kind), words));
        if decorations.iter().all(|(kind, _)| *kind != Decoration::LinkageAttributes.0) {
            self.link(variable.id, &global.name, global.linkage, global.initializer.is_some());
        }
        Some(variable)
    }

    /// A constructor that is a kernel is for the host to run. Any other would never run.
    fn check_constructors(&self, global: &Global) {
        let module = self.module;
        let members = |value| match value {
            Value::Constant(id) if let ConstantKind::Aggregate(members) = module[id].kind => &module[members],
            _ => &[],
        };
        let is_kernel = |&value| matches!(self.origin(value), Value::Function(id) if module[id].convention == ir::CallingConvention::SPIR_KERNEL);
        let entries = global.initializer.map_or(&[][..], members);
        if matches!(global.name.as_str(), "llvm.global_ctors" | "llvm.global_dtors")
            && !entries.iter().all(|&entry| members(entry).get(1).is_none_or(is_kernel))
        {
            self.e.fail(Ty::VOID, "constructors and destructors that are not kernels are not supported");
        }
    }

    fn pipe_storage(&mut self, global: &Global) -> Option<Val> {
        let Type::Struct { name: Some(name), .. } = &self.module[global.ty] else { return None };
        let fields = self.value(global.initializer.filter(|_| &**name == "spirv.ConstantPipeStorage")?);
        let literals = self
            .e
            .members(fields)
            .into_iter()
            .map(|field| Some(self.e.known(field)? as u32))
            .collect::<Option<Vec<_>>>()?;
        let ty = self.e.handle_type(Handle::Plain(Op::TypePipeStorage));
        let result_type = self.e.id(ty);
        Some(Val {
            id: self.e.builder().distinct().emit(Op::ConstantPipeStorage, Some(result_type), &literals),
            ty,
        })
    }

    /// Says how `variable` is aligned, if its type does not.
    pub(super) fn align(&self, variable: Val, align: u32) {
        if self.e.pointer(variable.ty).is_some_and(|(_, pointee)| self.e.align_of(pointee) != align) {
            self.e.decorate(variable.id, Decoration::Alignment, &[align]);
        }
    }

    pub(super) fn link(&self, id: Id, name: &str, linkage: Linkage, is_defined: bool) {
        let kind = match linkage {
            _ if !is_defined => LinkageType::Import,
            Linkage::Internal | Linkage::Private | Linkage::AvailableExternally => return,
            _ if name.is_empty() => return,
            Linkage::LinkOnceOdr | Linkage::WeakOdr if self.options.asks_for("SPV_KHR_linkonce_odr") => {
                LinkageType::LinkOnceODR
            }
            _ => LinkageType::Export,
        };
        self.e.decorate(id, Decoration::LinkageAttributes, &[string_words(name), vec![kind.0]].concat());
    }

    /// The address of a global. Those that SPIR-V keeps in another storage class are copied.
    pub(super) fn global(&mut self, id: GlobalId) -> Val {
        let (e, global) = (self.e, &self.module[id]);
        let ty = self.types.get(global.ty);
        if let Some(variable) = self.built_in_of(global).filter(|_| !e.in_initializer.get()) {
            let copy = *self.frame.copies.entry(id).or_insert_with(|| e.local_variable(ty, None));
            e.store(copy, self.built_in(variable, ty), MemoryUse::default());
            return copy;
        }
        let Some(variable) = self.globals[id.index()] else {
            return e.fail(
                Ty::I8,
                format_args!("the address of {:?} is needed before it can be defined", global.name),
            );
        };
        let is_private = matches!(self.module[global.pointer_type], Type::Pointer { address_space: 0, .. });
        let initializer = e.builder().global(variable.id).and_then(|definition| definition.get(4));
        match (e.pointer(variable.ty), initializer) {
            (Some((StorageClass::UniformConstant, ty)), Some(initializer))
                if is_private && !e.in_initializer.get() =>
            {
                let copy = *self
                    .frame
                    .copies
                    .entry(id)
                    .or_insert_with(|| e.local_variable(ty, Some(Val { id: initializer, ty })));
                self.align(copy, global.align.bytes().unwrap_or(1).max(e.align_of(ty)));
                copy
            }
            _ => variable,
        }
    }
}
