//! Which functions become kernels.
//!
//! LLVM does not let a kernel be called, and gives it one name. So a function that is called, or that
//! has several names, stays a plain function, and gets kernels that call it.

use rustc_hash::{FxHashMap, FxHashSet};
use spirvkit_bitcode::{CallingConvention, FunctionId, Linkage, Value};
use spirvkit_core::spec::{ExecutionModel, Op};
use spirvkit_core::{Function, Id, Instruction, LiteralString, Section};

use super::emit::Val;
use super::enqueue::invoked;
use super::{Meaning, Result, Translator, refused};

pub(super) struct Kernel<'m> {
    pub id: FunctionId,
    /// The id that its execution modes name.
    pub entry: Id,
    /// The function that has its code and describes its arguments.
    pub function: Function<'m>,
}

impl<'m> Translator<'m> {
    pub(super) fn entry_points(&self) -> impl Iterator<Item = Instruction<'m>> + use<'m> {
        self.source.section(Section::EntryPoints)
    }

    /// Declares every function, and gives the kernels.
    pub(super) fn declare_functions(&mut self) -> Result<Vec<Kernel<'m>>> {
        let (mut callers, mut enqueued) = (self.source.id_map(0_u8), Vec::new());
        for instruction in self.source.section(Section::Functions) {
            if instruction.op() == Op::FunctionCall {
                callers[instruction.id(3)] = callers[instruction.id(3)].saturating_add(1);
            } else {
                enqueued.extend(invoked(instruction));
            }
        }
        let (mut wanted, mut wrappers) = (Vec::new(), FxHashSet::default());
        let mut entries = FxHashMap::<Id, u32>::default();
        self.entry_points().for_each(|entry_point| *entries.entry(entry_point.id(2)).or_default() += 1);
        for entry_point in self.entry_points() {
            self.present = Some(entry_point);
            let (model, entry, name) =
                (ExecutionModel(entry_point.word(1)), entry_point.id(2), entry_point.string(3));
            if model != ExecutionModel::Kernel {
                return Err(refused(format_args!("{name:?} is a {model} entry point, and not a Kernel")));
            }
            let own = self.defined_function(entry)?;
            let inner = self.wrapped(own, name).filter(|_| callers[entry] == 0 && entries[&entry] == 1);
            if let Some(inner) = inner {
                wrappers.insert(entry);
                callers[inner.id()] = callers[inner.id()].saturating_sub(1);
            }
            wanted.push((entry, inner.unwrap_or(own), name.text().into_owned()));
        }
        let mut is_kernel: FxHashSet<_> =
            wanted.iter().flat_map(|(entry, own, _)| [*entry, own.id()]).collect();
        for id in enqueued.into_iter().filter(|&id| is_kernel.insert(id)) {
            wanted.push((id, self.defined_function(id)?, format!("__enqueued_kernel_{}", id.0)));
        }
        let mut names = FxHashMap::<Id, Vec<&str>>::default();
        wanted.iter().for_each(|(_, function, name)| names.entry(function.id()).or_default().push(name));
        // An import may name a function that the module also defines.
        let functions = self.source.functions().filter(|function| !function.is_declaration());
        let imports = self.source.functions().filter(|function| function.is_declaration());
        for function in functions.chain(imports) {
            let names = names.get(&function.id()).map_or(&[][..], Vec::as_slice);
            if !wrappers.contains(&function.id()) || !names.is_empty() {
                self.declare_function(function, names, callers[function.id()] > 0)?;
            }
        }
        wanted.into_iter().map(|(entry, function, name)| self.kernel(entry, function, name)).collect()
    }

    fn defined_function(&self, id: Id) -> Result<Function<'m>> {
        let function = self.source.function(id).filter(|function| !function.is_declaration());
        function
            .ok_or_else(|| refused(format_args!("the kernel {id} is not a function that the module defines")))
    }

    /// The function that the entry point only passes its arguments to, if that is exported under its name.
    fn wrapped(&self, entry: Function<'m>, name: LiteralString<'_>) -> Option<Function<'m>> {
        let is_code = |own: &Instruction<'_>| !matches!(own.op(), Op::Label | Op::Line | Op::NoLine);
        let mut code = entry.block_at(0).instructions().filter(is_code);
        let (call, end) = (code.next()?, code.next()?);
        let is_wrapper = (call.op(), end.op()) == (Op::FunctionCall, Op::Return)
            && entry.parameters().map(|parameter| parameter.id(2)).eq(call.ids_from(4).iter().copied())
            && self.linkage(entry.id()).is_none()
            && self.linkage(call.id(3)).is_some_and(|(own, _)| own == name);
        self.defined_function(call.id(3)).ok().filter(|_| is_wrapper)
    }

    fn declare_function(
        &mut self,
        function: Function<'m>,
        kernel_names: &[&str],
        is_called: bool,
    ) -> Result<()> {
        self.present = Some(function.definition());
        let (name, linkage) = self.symbol(function.id())?;
        let is_linked = linkage != Linkage::Internal;
        let id = match (kernel_names, self.symbols.linked.get(&name)) {
            _ if function.is_declaration() && !self.is_imported(function.id()) => {
                return Err(refused("a function that is not imported has no body"));
            }
            (_, Some(&Value::Function(id)))
                if function.is_declaration()
                    && self.out[id].ty == self.ty(function.definition().id(4))? =>
            {
                id
            }
            (&[only], _) if !is_called && (!is_linked || name == only) => {
                let symbol = (only.to_owned(), Linkage::External);
                let id = self.declare(function, symbol, CallingConvention::SPIR_KERNEL)?;
                *self.symbols.kernels.entry(function.id()).or_insert(id)
            }
            _ => {
                let linkage = if kernel_names.contains(&&*name) { Linkage::Internal } else { linkage };
                self.declare(function, (name, linkage), CallingConvention::SPIR_FUNCTION)?
            }
        };
        let address = Val { value: Value::Function(id), ty: self.common.private_pointer };
        self.meanings[function.id()] = Meaning::Value(address);
        Ok(())
    }

    fn kernel(&mut self, entry: Id, function: Function<'m>, name: String) -> Result<Kernel<'m>> {
        self.present = Some(function.definition());
        let own = self.callee(function.id())?;
        if self.out.types.signature(self.out[own].ty).is_none_or(|(result, _)| !self.is_void(result)) {
            return Err(refused("a kernel must return void"));
        }
        let mut id = own;
        if self.out[own].convention != CallingConvention::SPIR_KERNEL {
            id = self.declare(function, (name, Linkage::External), CallingConvention::SPIR_KERNEL)?;
            self.forwarding_body(id, own)?;
        }
        self.symbols.kernels.extend([(entry, id), (function.id(), id)]);
        Ok(Kernel { id, entry, function })
    }
}
