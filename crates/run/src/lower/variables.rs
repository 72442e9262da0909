//! Constants and variables.

use spirvkit_core::limits::{MAX_PRIVATE_BYTES, MAX_PROGRAM_VARIABLE_BYTES, MAX_RUN_NESTING};
use spirvkit_core::spec::{BuiltIn, Decoration, LinkageType, Op, StorageClass};
use spirvkit_core::{Context, Id, Instruction};
use spirvkit_eval::{Constant, Scalar};

use super::types::Strides;
use super::{Form, Grouping, Lowering};
use crate::ir::{self, Kind, Parts, Value};
use crate::region::{Region, RegionId, Space, address_after};
use crate::{Error, Result, allocation, machine};

/// What an `OpVariable` or `OpUntypedVariableKHR` says.
#[derive(Clone, Copy)]
pub(super) struct Variable {
    pub id: Id,
    pub class: StorageClass,
    pub ty: Id,
    pub initializer: Option<Id>,
}

impl Lowering<'_> {
    pub(super) fn variable(&self, inst: Instruction<'_>) -> Result<Variable> {
        let (class, pointee) = self.types.pointer(inst.id(1))?;
        let (ty, initializer) =
            if inst.op() == Op::Variable { (pointee, inst.get(4)) } else { (inst.id(4), inst.get(5)) };
        Ok(Variable { id: inst.id(2), class, ty, initializer })
    }

    /// Adds a region, and gives a pointer to its start.
    pub fn add_region(&mut self, region: Region) -> (RegionId, [Value; 2]) {
        let id = RegionId(self.out.program.regions.len() as u32);
        let mut base = u64::from(id.0) << RegionId::SPACING_BITS;
        if self.out.address == Scalar::I32 {
            base = self.next_address;
            self.next_address = address_after(base, region.size);
        }
        self.out.program.regions.push(Region { base, ..region });
        (id, [self.constant(self.out.address, base), self.out.program.values.region(id)])
    }

    /// Declares a private variable at the current place.
    pub(super) fn private_variable(
        &mut self,
        source: Id,
        size: u64,
        is_module_scope: bool,
    ) -> Result<[Value; 2]> {
        if size > MAX_PRIVATE_BYTES {
            return Err(Error::Unsupported(format!("more than {MAX_PRIVATE_BYTES} bytes of private memory")));
        }
        let (region, pointer) = self.add_region(Region {
            space: Space::Private,
            size,
            source,
            is_module_scope,
            ..Region::default()
        });
        self.add(Kind::Declare(region), &[], &[]);
        Ok(pointer)
    }

    pub(super) fn initialised_private(&mut self, variable: Variable) -> Result<Parts> {
        let is_module_scope = variable.class == StorageClass::Private;
        let pointer = self.private_variable(variable.id, self.types.size(variable.ty)?, is_module_scope)?;
        if let Some(initializer) = variable.initializer {
            let parts = self.parts(initializer)?;
            self.store(pointer, variable.ty, Strides::default(), None, &parts)?;
        }
        Ok(pointer[..].into())
    }

    /// The scalars of a module-scope value, on its first use.
    pub(super) fn global(&mut self, id: Id) -> Result<Parts> {
        let definition =
            self.module.definition(id).ok_or_else(|| self.invalid(&format!("{id} is not defined")))?;
        if self.depth >= MAX_RUN_NESTING {
            return Err(Error::Unsupported(format!("constants that nest more than {MAX_RUN_NESTING} deep")));
        }
        self.depth += 1;
        let parts = match (definition.op(), self.constants.get(id)) {
            (Op::Variable | Op::UntypedVariableKHR, _) => self.global_variable(self.variable(definition)?),
            (_, Some(constant)) if constant.symbolic() == Some(id) => self.symbolic(definition),
            (_, Some(constant)) => self.flatten(constant, definition.id(1)),
            _ => Err(self.invalid(&format!("{id} is not a value that is defined before it"))),
        }?;
        self.depth -= 1;
        if !self.built_ins.contains_key(&id) && parts.iter().all(|&part| self.bits(part).is_some()) {
            self.globals.insert(id, parts.clone());
        }
        Ok(parts)
    }

    /// A constant that depends on an address or stands for an object, lowered like any instruction.
    fn symbolic(&mut self, definition: Instruction<'_>) -> Result<Parts> {
        self.types.form(definition.id(1))?;
        if definition.op() != Op::SpecConstantOp {
            return self.instruction(definition);
        }
        let first = Instruction::first_word(Op(definition.word(3) & 0xffff), definition.words().len() - 1);
        let words = [&[first, definition.word(1), definition.word(2)], definition.words_from(4)].concat();
        self.instruction(Instruction::new(&words, definition.index(), Context::None))
    }

    /// Zeros that count as uninitialised.
    pub(super) fn undefined(&mut self, sizes: &[u8]) -> Parts {
        let mut part = |size| match self.out.program.checks.uninit && self.depth_of_initializers == 0 {
            true => self.add(Kind::Undefined(RegionId::NULL, 0), &[], &[size])[0],
            false => self.constant(ir::integer(size), 0),
        };
        sizes.iter().map(|&size| part(size)).collect()
    }

    fn flatten(&mut self, constant: Constant<'_>, ty: Id) -> Result<Parts> {
        if constant.is_undefined() || self.types.count(ty)? == 0 {
            return Ok(self.undefined(&self.types.sizes(ty)?));
        }
        if let Some(bits) = constant.bits() {
            return Ok(self
                .types
                .sizes(ty)?
                .into_iter()
                .map(|size| self.constant(ir::integer(size), bits))
                .collect());
        }
        if let Some(id) = constant.symbolic() {
            return self.parts(id);
        }
        let mut parts = Parts::new();
        for index in 0..self.types.length(ty)? {
            let element =
                constant.element(index as u32).ok_or_else(|| self.invalid("a constant lacks a part"))?;
            parts.extend(self.flatten(element, self.types.element(ty, index)?.0)?);
        }
        Ok(parts)
    }

    fn global_variable(&mut self, variable: Variable) -> Result<Parts> {
        if let Some(built_in) = self.decorations.value(variable.id, Decoration::BuiltIn) {
            return self.built_in_variable(variable, BuiltIn(built_in));
        }
        let linkage = self.decorations.find(variable.id, Decoration::LinkageAttributes);
        if linkage.is_some_and(|found| found.parameters.last() == Some(&LinkageType::Import.0)) {
            return Err(self.unresolved(variable.id));
        }
        let region = Region {
            size: self.types.size(variable.ty)?,
            source: variable.id,
            is_module_scope: true,
            ..Region::default()
        };
        match variable.class {
            StorageClass::Workgroup => Ok(self.local_variable(variable, region)),
            StorageClass::CrossWorkgroup | StorageClass::UniformConstant => {
                self.program_variable(variable, region)
            }
            class => {
                Err(Error::Unsupported(format!("the variable {} in the storage class {class}", variable.id)))
            }
        }
    }

    fn local_variable(&mut self, variable: Variable, region: Region) -> Parts {
        self.require_local_memory();
        let is_block = self.decorations.has(variable.ty, Decoration::Block);
        // Blocks in work-group memory are views of the same bytes.
        if let Some((shared, pointer)) = self.local_block.filter(|_| is_block) {
            let size = &mut self.out.program.regions[shared.index()].size;
            *size = region.size.max(*size);
            return pointer[..].into();
        }
        let zeros = variable
            .initializer
            .filter(|&id| self.constants.get(id).is_some_and(|value| !value.is_undefined()));
        let added =
            self.add_region(Region { space: Space::Local, contents: zeros.map(|_| Vec::new()), ..region });
        self.local_block = self.local_block.or(is_block.then_some(added));
        added.1[..].into()
    }

    fn program_variable(&mut self, variable: Variable, region: Region) -> Result<Parts> {
        self.global_bytes = self.global_bytes.saturating_add(region.size);
        if self.global_bytes > MAX_PROGRAM_VARIABLE_BYTES {
            return Err(Error::Unsupported(format!(
                "more than {MAX_PROGRAM_VARIABLE_BYTES} bytes of program-scope variables"
            )));
        }
        let mut contents = allocation::zeroed(region.size as usize)
            .ok_or_else(|| allocation::shortage("its program-scope variables"))?;
        let is_read_only = variable.class == StorageClass::UniformConstant
            || self.decorations.has(variable.id, Decoration::Constant);
        let (id, pointer) = self.add_region(Region { is_read_only, ..region });
        // Known from here on, since its initializer may point to it.
        self.globals.insert(variable.id, pointer[..].into());
        self.depth_of_initializers += 1;
        match variable.initializer.map(|id| (id, self.constants.get(id))) {
            Some((_, Some(constant))) => {
                self.write_constant(constant, variable.ty, Strides::default(), &mut contents)?
            }
            Some((id, None)) => self.write_value(id, variable.ty, &mut contents)?,
            None => {}
        }
        self.depth_of_initializers -= 1;
        self.out.program.regions[id.index()].contents = Some(contents);
        Ok(pointer[..].into())
    }

    fn write_constant(
        &mut self,
        constant: Constant<'_>,
        ty: Id,
        strides: Strides,
        bytes: &mut [u8],
    ) -> Result<()> {
        if constant.is_null() || constant.is_undefined() || self.types.is_empty(ty)? {
            return Ok(());
        }
        if let Some(id) = constant.symbolic() {
            return self.write_value(id, ty, bytes);
        }
        if let (Some(bits), Form::Scalar(scalar)) = (constant.bits(), self.types.form(ty)?) {
            bytes.iter_mut().zip(&bits.to_le_bytes()[..scalar.bytes()]).for_each(|(byte, new)| *byte = *new);
        }
        for index in 0..self.types.length(ty)? {
            let part = self.types.place(ty, index, strides)?;
            if let Some((element, bytes)) =
                constant.element(index as u32).zip(bytes.get_mut(part.distance as usize..))
            {
                self.write_constant(element, part.ty, part.strides, bytes)?;
            }
        }
        Ok(())
    }

    fn write_value(&mut self, id: Id, ty: Id, bytes: &mut [u8]) -> Result<()> {
        let (mut runs, mut parts) = (Vec::new(), self.parts(id)?.into_iter());
        self.types.runs(ty, 0, Strides::default(), &mut runs)?;
        for run in runs {
            for offset in (run.offset as usize..).step_by(run.size.into()).take(run.count.into()) {
                let bits = parts
                    .next()
                    .and_then(|part| self.bits(part))
                    .ok_or_else(|| self.invalid("an initializer is not constant"))?;
                bytes
                    .iter_mut()
                    .skip(offset)
                    .zip(&bits.to_le_bytes()[..run.size.into()])
                    .for_each(|(byte, new)| *byte = *new);
            }
            if run.is_pointer {
                parts.next();
            }
        }
        Ok(())
    }

    /// A private copy of a built-in variable, which promotion then does away with.
    fn built_in_variable(&mut self, variable: Variable, built_in: BuiltIn) -> Result<Parts> {
        if let Some(pointer) = self.built_ins.get(&variable.id) {
            return Ok(pointer.clone());
        }
        if !machine::is_provided(built_in) {
            return Err(Error::Unsupported(format!("the built-in variable {built_in}")));
        }
        let block = std::mem::replace(&mut self.block, 0);
        let pointer = self.private_variable(variable.id, self.types.size(variable.ty)?, false)?;
        let sizes = self.types.sizes(variable.ty)?;
        let parts: Parts = (0..4)
            .zip(sizes)
            .map(|(component, size)| self.built_in(built_in, component, ir::integer(size)))
            .collect();
        self.store(pointer, variable.ty, Strides::default(), None, &parts)?;
        self.block = block;
        self.built_ins.insert(variable.id, pointer[..].into());
        Ok(pointer[..].into())
    }

    /// A component of a built-in variable.
    pub fn built_in(&mut self, built_in: BuiltIn, component: u8, scalar: Scalar) -> Value {
        self.out.sees_groups |= machine::depends_on_group_size(built_in);
        if machine::needs_whole_groups(built_in) {
            self.require_groups();
        } else if machine::varies_by_group(built_in) {
            self.out.grouping = self.out.grouping.max(Grouping::Preferred);
        }
        let op = match built_in {
            BuiltIn::SubgroupId => Op::UDiv,
            BuiltIn::SubgroupLocalInvocationId => Op::UMod,
            _ => return self.add(Kind::BuiltIn(built_in, component), &[], &[scalar.bytes() as u8])[0],
        };
        let index = self.built_in(BuiltIn::LocalInvocationIndex, 0, scalar);
        self.op_with(op, index, self.out.subgroup_size.into())
    }
}
