//! Operands: constants, global variables and built-in variables.

use spirvkit_bitcode::{self as ir, ConstantId, ConstantKind, Global, GlobalId, Linkage, Type, Value};
use spirvkit_core::Id;
use spirvkit_core::limits;
use spirvkit_core::spec::{BuiltIn, Decoration, LinkageType, Op, StorageClass};

use super::emit::{Kind, MemoryUse, Ty, Val, string_words};
use super::{Result, Translator};
use crate::builtins::Handle;

impl Translator<'_> {
    #[inline(always)]
    pub(super) fn value(&mut self, value: Value) -> Val {
        match value {
            Value::Inst(id) => self
                .frame
                .result(id)
                .unwrap_or_else(|| self.e.fail(Ty::I32, "a value is used where it is not defined")),
            Value::Argument(position) => self.frame.arguments[position as usize],
            Value::Constant(id) => self.constant(id),
            _ => self.address(value),
        }
    }

    /// `value` as exactly `ty`.
    pub(super) fn value_as(&mut self, value: Value, ty: Ty) -> Val {
        self.e.coerce(self.value(value), ty)
    }

    pub(super) fn values(&mut self, values: &[Value]) -> smallvec::SmallVec<[Val; 6]> {
        values.iter().map(|&value| self.value(value)).collect()
    }

    /// What `value` is an alias or a cast of, or has the same address as.
    pub(super) fn origin(&self, mut value: Value) -> Value {
        let module = self.module;
        // Damaged aliases may form a cycle.
        for _ in 0..limits::MAX_BITCODE_NESTING {
            let op = match value {
                Value::Inst(id) if let Some(inst) = self.frame.body.instructions.get(id.index()) => &inst.op,
                Value::Constant(id) if let ConstantKind::Expression(op) = &module[id].kind => op,
                Value::Alias(id) => &ir::Op::Freeze(module[id].target),
                _ => break,
            };
            value = match *op {
                ir::Op::Cast { op: ir::CastOp::Bitcast | ir::CastOp::AddrSpaceCast, value }
                | ir::Op::Freeze(value) => value,
                ir::Op::GetElementPtr { base, indices, .. }
                    if module[indices].iter().all(|&index| module.bits_of(index) == Some(0)) =>
                {
                    base
                }
                _ => break,
            };
        }
        value
    }

    fn address(&mut self, value: Value) -> Val {
        let (e, module) = (self.e, self.module);
        let ty = module.type_of(value, self.frame.body).map_or(Ty::I32, |ty| self.types.get(ty));
        match self.origin(value) {
            Value::Global(id) => self.global(id),
            // A block is called by name, so the address in its literal is never used.
            Value::Function(id) if module[id].name.contains("_block_invoke") => e.null(ty),
            Value::Function(id) => {
                e.fail(ty, format_args!("the address of the function {:?} is taken", module[id].name))
            }
            Value::Metadata(_) => e.fail(ty, "metadata is used as a value"),
            _ => e.fail(ty, "an alias of a computed address is not supported"),
        }
    }

    fn constant(&mut self, id: ConstantId) -> Val {
        match self.constants[id.index()] {
            Some((value, None)) => value,
            Some((value, Some(block))) if block == self.e.current_block() => value,
            _ => {
                let value = self.new_constant(&self.module[id]);
                let computed = self.e.global_op(value).is_none_or(|op| op == Op::Variable);
                self.constants[id.index()] = Some((value, computed.then(|| self.e.current_block())));
                value
            }
        }
    }

    fn new_constant(&mut self, constant: &ir::Constant) -> Val {
        let (e, module, ty) = (self.e, self.module, self.types.get(constant.ty));
        match &constant.kind {
            ConstantKind::Null => e.null(ty),
            ConstantKind::Undef | ConstantKind::Poison => e.undef(ty),
            ConstantKind::Bits(bits) => e.number(ty, *bits),
            ConstantKind::Wide(limbs) => e.limbs_constant(ty, limbs),
            ConstantKind::Data(elements) => {
                e.build(ty, |index, element| e.number(element, elements[index as usize]))
            }
            ConstantKind::Aggregate(members) => {
                e.build(ty, |index, _| self.value(module[*members][index as usize]))
            }
            ConstantKind::Expression(op) => self.operation(op, constant.ty, None),
            ConstantKind::Other(what) => e.fail(ty, format_args!("{what} is not supported")),
        }
    }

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

    fn built_in_of(&self, global: &Global) -> Option<BuiltIn> {
        let variable = BuiltIn::from_name(global.name.strip_prefix("__spirv_BuiltIn")?)?;
        self.options.missing_vendor_extension(variable.entry()?).is_none().then_some(variable)
    }

    /// The address of a global. Those that SPIR-V keeps in another storage class are copied.
    fn global(&mut self, id: GlobalId) -> Val {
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

    /// The built-in variable that `pointer` is the address of.
    pub(super) fn built_in_at(&self, pointer: Value) -> Option<BuiltIn> {
        let Value::Global(id) = pointer else { return None };
        self.built_in_of(&self.module[id])
    }

    /// The value of a built-in variable, in the type that the OpenCL environment gives it.
    /// `otherwise` is the type for one that the environment does not have.
    pub(super) fn load_built_in(&mut self, variable: BuiltIn, otherwise: Ty) -> Val {
        use BuiltIn as B;
        let e = self.e;
        let ty = match variable {
            B::GlobalSize
            | B::GlobalInvocationId
            | B::GlobalOffset
            | B::WorkgroupSize
            | B::EnqueuedWorkgroupSize
            | B::LocalInvocationId
            | B::NumWorkgroups
            | B::WorkgroupId => e.ty(Kind::Vector(e.size, 3)),
            B::GlobalLinearId | B::LocalInvocationIndex => e.size,
            B::SubgroupEqMask
            | B::SubgroupGeMask
            | B::SubgroupGtMask
            | B::SubgroupLeMask
            | B::SubgroupLtMask => e.ty(Kind::Vector(Ty::I32, 4)),
            B::WorkDim
            | B::SubgroupSize
            | B::SubgroupMaxSize
            | B::NumSubgroups
            | B::NumEnqueuedSubgroups
            | B::SubgroupId
            | B::SubgroupLocalInvocationId => Ty::I32,
            _ => otherwise,
        };
        let address = *self.built_in_variables.entry(variable).or_insert_with(|| {
            let address = e.variable(StorageClass::Input, ty, None);
            e.name(address.id, &format!("__spirv_BuiltIn{variable}"));
            e.decorate(address.id, Decoration::BuiltIn, &[variable.0]);
            e.decorate(address.id, Decoration::Constant, &[]);
            address
        });
        e.op(Op::Load, e.pointer(address.ty).map_or(ty, |(_, ty)| ty), &[address.id.0])
    }

    /// The value of a built-in variable as a `ty`. A scalar of a vector is its first element.
    pub(super) fn built_in(&mut self, variable: BuiltIn, ty: Ty) -> Val {
        let (e, value) = (self.e, self.load_built_in(variable, ty));
        let element = |index, ty| match e.length(value.ty) {
            _ if !e.is_int(ty) || e.length(ty).is_some() => {
                e.fail(ty, format_args!("{variable} is declared with a type that it cannot have"))
            }
            Some(length) if index < length => e.resize(e.extract(value, index), ty, false),
            None if index == 0 => e.resize(value, ty, false),
            _ => e.null(ty),
        };
        match e.kind(ty) {
            _ if value.ty == ty => value,
            Kind::Int(_) | Kind::Bool => element(0, ty),
            _ => e.build(ty, element),
        }
    }
}
