//! From SPIR-V to the executor's own form.

mod arithmetic;
mod composite;
mod control;
mod extended;
mod geometry;
mod inlining;
mod interface;
mod memory;
mod types;
mod variables;

pub(crate) use interface::{EntryPoint, Slot};
use rustc_hash::FxHashMap;
use spirvkit_core::analysis::{Decorations, Names};
use spirvkit_core::limits::{MAX_SCALAR_OPERANDS, MAX_SCALAR_OPERATIONS};
use spirvkit_core::spec::{AddressingModel, Op};
use spirvkit_core::{Id, Instruction, Module, Section};
use spirvkit_eval::{Code, Constants, Operation, Scalar};
pub(crate) use types::{Form, Types};

use crate::ir::{self, Custom, Effect, Inst, Kind, Parts, Site, Value};
use crate::machine::{self, Call, Signature};
use crate::region::Region;
use crate::{Error, Options, Parameter, Pipe, Result, allocation, family};

/// About the most that a value and its instruction take on their way to code.
const BYTES_FOR_A_VALUE: u64 = 400;

/// Lowers the instructions of one family, giving the scalars of the result. `None` for other instructions.
pub(crate) type Family = fn(&mut Lowering<'_>, Instruction<'_>) -> Result<Option<Parts>>;

/// Earlier families may take an instruction for some of its types.
const FAMILIES: &[Family] = &[
    family::matrix::lower,
    memory::lower,
    composite::lower,
    control::lower,
    extended::lower,
    geometry::lower,
    family::atomic::lower,
    family::barrier::lower,
    family::group::lower,
    family::ballot::lower,
    family::shuffle::lower,
    family::quad::lower,
    family::printf::lower,
    family::image::lower,
    family::pipe::lower,
    family::enqueue::lower,
    arithmetic::lower,
];

/// What a kernel needs of the way that its work-items are put into batches.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Grouping {
    #[default]
    Any,
    /// It is faster if each batch is a work-group.
    Preferred,
    /// Each batch must be a work-group, which has local memory but never waits for its members.
    ForMemory,
    /// Each batch must be a work-group, whose members work together.
    Required,
}

pub(crate) struct Lowered {
    pub program: ir::Program,
    pub parameters: Vec<Parameter>,
    pub slots: Vec<Slot>,
    pub pipes: Vec<(Id, Pipe)>,
    pub grouping: Grouping,
    /// Whether it reads a built-in variable that depends on the size of its work-groups.
    pub sees_groups: bool,
    pub local_size: Option<[u64; 3]>,
    pub subgroup_size: u32,
    pub address: Scalar,
}

/// The values of one function, or of one inlined copy of it.
#[derive(Default)]
struct Frame {
    values: FxHashMap<Id, Parts>,
    /// For a pointer to a matrix or a column, the strides that its structure gives it.
    strides: FxHashMap<Id, types::Strides>,
}

pub(crate) struct Lowering<'m> {
    pub module: &'m Module<'m>,
    pub decorations: &'m Decorations<'m>,
    pub constants: &'m Constants,
    pub types: &'m Types<'m>,
    pub entry: &'m EntryPoint,
    pub out: Lowered,
    names: Names<'m>,
    plan: inlining::Plan,
    /// The function that is being made, and the block that instructions go to.
    function: ir::Function,
    block: u32,
    site: Site,
    frame: Frame,
    /// The module-scope values that are constants, and this function's built-in variables.
    globals: FxHashMap<Id, Parts>,
    built_ins: FxHashMap<Id, Parts>,
    /// The length of each array of buffer bindings.
    buffer_arrays: FxHashMap<Id, u64>,
    next_address: u64,
    global_bytes: u64,
    /// How many scalars instructions have taken so far.
    operand_count: usize,
    /// How many values memory is known to have room for.
    room_in_values: usize,
    /// How deep module-scope values are being lowered, and initializers among them.
    depth: u32,
    depth_of_initializers: u32,
    local_block: Option<(crate::region::RegionId, [Value; 2])>,
    /// The first operation that did not exist, so that building expressions needs no `?`.
    failure: Option<Error>,
}

pub(crate) fn lower(module: &Module<'_>, entry: &EntryPoint, options: &Options) -> Result<Lowered> {
    let constants =
        &Constants::new(module, &options.specializations).map_err(|error| Error::Usage(error.to_string()))?;
    let decorations = &Decorations::new(module);
    let addressing = module.section(Section::MemoryModel).find_map(|model| model.get(1));
    let address = if addressing == Some(AddressingModel::Physical32) { Scalar::I32 } else { Scalar::I64 };
    let program = ir::Program {
        functions: Vec::new(),
        values: ir::Values::default(),
        regions: vec![Region::default()],
        checks: options.checks,
    };
    entry.check_float_modes(module)?;
    let (local_size, subgroup_size) = entry.sizes(module, decorations, constants, options)?;
    let (parameters, slots, pipes, grouping, sees_groups) = Default::default();
    let mut lowering = Lowering {
        module,
        decorations,
        constants,
        types: &Types::new(
            module,
            decorations,
            constants,
            address,
            entry.is_shader,
            family::matrix::Holders::new(local_size, subgroup_size),
        ),
        entry,
        out: Lowered {
            program,
            parameters,
            slots,
            pipes,
            grouping,
            sees_groups,
            local_size,
            subgroup_size,
            address,
        },
        names: Names::new(module),
        plan: inlining::Plan::new(module, entry.function)?,
        function: ir::Function::default(),
        block: 0,
        site: 0,
        frame: Frame::default(),
        globals: FxHashMap::default(),
        built_ins: FxHashMap::default(),
        buffer_arrays: FxHashMap::default(),
        next_address: 1 << 16,
        global_bytes: 0,
        operand_count: 0,
        room_in_values: 1 << 15,
        depth: 0,
        depth_of_initializers: 0,
        local_block: None,
        failure: None,
    };
    lowering.functions(options)?;
    Ok(lowering.out)
}

impl Lowering<'_> {
    /// Lowers an instruction that does not end a block.
    fn instruction(&mut self, inst: Instruction<'_>) -> Result<Parts> {
        let mut families = FAMILIES.iter().filter_map(|family| family(self, inst).transpose());
        let parts = families.next().unwrap_or_else(|| Err(self.unsupported(inst)))?;
        self.failure.take().map_or(Ok(()), Err)?;
        self.check_size()?;
        match inst.result_type() {
            Some(ty) if !self.has_sizes(&parts, &self.types.sizes(ty)?) => {
                Err(self.invalid("its result is of another type"))
            }
            _ => Ok(parts),
        }
    }

    fn check_size(&mut self) -> Result<()> {
        if self.out.program.values.count() > self.room_in_values {
            self.room_in_values = (2 * self.out.program.values.count()).min(MAX_SCALAR_OPERATIONS);
            if !allocation::is_available(self.room_in_values as u64 * BYTES_FOR_A_VALUE) {
                return Err(allocation::shortage("its code"));
            }
        }
        let (limit, what) = match () {
            () if self.out.program.values.count() > MAX_SCALAR_OPERATIONS => {
                (MAX_SCALAR_OPERATIONS, "operations")
            }
            () if self.operand_count > MAX_SCALAR_OPERANDS => (MAX_SCALAR_OPERANDS, "operands"),
            () => return Ok(()),
        };
        Err(Error::Unsupported(format!("a kernel of more than {limit} scalar {what}")))
    }

    fn has_sizes(&self, parts: &[Value], sizes: &[u8]) -> bool {
        parts.iter().map(|&part| self.size(part)).eq(sizes.iter().copied())
    }

    /// The error that `inst` cannot be run.
    pub fn unsupported(&self, inst: Instruction<'_>) -> Error {
        let set = |(set, number): (spirvkit_core::spec::ExtInstSet, u32)| {
            let name = set
                .instructions()
                .get(number)
                .map_or_else(|| number.to_string(), |entry| entry.name.to_owned());
            format!("{name} of {}", set.import_name())
        };
        Error::Unsupported(format!(
            "{} (instruction {})",
            inst.extended().map_or_else(|| inst.op().to_string(), set),
            self.site
        ))
    }

    /// The error that the current instruction breaks a rule.
    pub fn invalid(&self, why: &str) -> Error {
        Error::Invalid(format!(
            "{} (instruction {}): {why}",
            self.module.instruction(self.site).op(),
            self.site
        ))
    }

    /// The number of the code for a function that is not inlined.
    pub fn separate_function(&mut self, function: spirvkit_core::Function<'_>) -> u32 {
        self.plan.number(function)
    }

    pub fn require_groups(&mut self) {
        self.out.grouping = Grouping::Required;
    }

    fn require_local_memory(&mut self) {
        self.out.grouping = self.out.grouping.max(Grouping::ForMemory);
    }

    /// The scalars of the value `id`.
    pub fn parts(&mut self, id: Id) -> Result<Parts> {
        let parts = match self.frame.values.get(&id).or_else(|| self.globals.get(&id)) {
            Some(parts) => parts.clone(),
            None => self.global(id)?,
        };
        self.operand_count += parts.len();
        self.check_size().map(|()| parts)
    }

    /// The scalars of all these values.
    pub fn all_parts(&mut self, ids: &[Id]) -> Result<Parts> {
        ids.iter().try_fold(Parts::new(), |mut all, &id| {
            all.extend(self.parts(id)?);
            Ok(all)
        })
    }

    /// A value that has exactly `N` scalars.
    pub fn exactly<const N: usize>(&mut self, id: Id) -> Result<[Value; N]> {
        self.parts(id)?[..].try_into().map_err(|_| self.invalid(&format!("{id} is of the wrong type")))
    }

    pub fn scalar(&mut self, id: Id) -> Result<Value> {
        Ok(self.exactly::<1>(id)?[0])
    }

    /// A pointer's address and region.
    pub fn pointer(&mut self, id: Id) -> Result<[Value; 2]> {
        let pointer = self.exactly(id)?;
        let is_pointer = self.has_sizes(&pointer, &[self.address_size(), crate::region::RegionId::SIZE]);
        if is_pointer { Ok(pointer) } else { Err(self.invalid(&format!("{id} is not a pointer"))) }
    }

    /// The value of a scalar that must be constant.
    pub fn known(&mut self, id: Id) -> Result<u64> {
        let value = self.scalar(id)?;
        self.bits(value).ok_or_else(|| self.invalid(&format!("{id} is not a constant")))
    }

    pub fn type_of(&self, id: Id) -> Result<Id> {
        self.module.type_of(id).ok_or_else(|| self.invalid(&format!("{id} is not a value")))
    }

    /// The component type of the scalar, vector or matrix `id`.
    pub fn component_of(&self, id: Id) -> Result<Scalar> {
        self.types.component(self.type_of(id)?)
    }

    pub fn size(&self, value: Value) -> u8 {
        self.out.program.values.size(value)
    }

    pub fn bits(&self, value: Value) -> Option<u64> {
        self.out.program.values.bits(value)
    }

    pub fn address_size(&self) -> u8 {
        self.out.address.bytes() as u8
    }

    pub fn constant(&mut self, scalar: Scalar, bits: u64) -> Value {
        self.out.program.values.constant(scalar.bytes() as u8, bits)
    }

    pub fn float(&mut self, scalar: Scalar, value: f64) -> Value {
        self.constant(scalar, scalar.from_float(value))
    }

    fn fresh(&mut self, sizes: &[u8]) -> Parts {
        sizes.iter().map(|&size| self.out.program.values.fresh(size)).collect()
    }

    /// Adds an instruction with results of these sizes.
    pub fn add(&mut self, kind: Kind, operands: &[Value], sizes: &[u8]) -> Parts {
        let results = self.fresh(sizes);
        self.function.blocks[self.block as usize].insts.push(Inst::new(kind, operands, &results, self.site));
        results
    }

    /// Adds an instruction that `run` carries out, with results of these sizes.
    pub fn custom(
        &mut self,
        effect: Effect,
        operands: &[Value],
        sizes: &[u8],
        run: impl Fn(&mut Call<'_, '_>) + Send + Sync + 'static,
    ) -> Parts {
        self.add(Kind::Custom(Custom::new(effect, run)), operands, sizes)
    }

    pub fn operate(&mut self, operation: Operation, operands: &[Value]) -> Value {
        let fits = |signature| match (signature, operands) {
            (Signature::Sizes { first, others, result }, [head, tail @ ..]) => {
                let has_size = |value: &Value| self.size(*value) == others;
                self.size(*head) == first
                    && tail.iter().all(has_size)
                    && usize::from(result) == operation.result.bytes()
            }
            _ => (1..=Operation::MAX_OPERANDS).contains(&operands.len()),
        };
        if !machine::signature(&operation).is_some_and(fits) {
            self.failure = Some(self.invalid(&format!("it cannot work on a {}", operation.operands[0])));
            return self.constant(operation.result, 0);
        }
        let insts = &mut self.function.blocks[self.block as usize].insts;
        self.out.program.values.compute(insts, operation, operands, self.site)
    }

    /// An operation whose operands and result are all of type `scalar`.
    pub fn op(&mut self, code: impl Into<Code>, scalar: Scalar, operands: &[Value]) -> Value {
        self.operate(Operation::new(code, scalar, &[]), operands)
    }

    /// An integer operation with a constant second operand.
    pub fn op_with(&mut self, code: impl Into<Code>, value: Value, bits: u64) -> Value {
        let scalar = ir::integer(self.size(value));
        let constant = self.constant(scalar, bits);
        self.op(code, scalar, &[value, constant])
    }

    /// A comparison of values of type `scalar`.
    pub fn test(&mut self, op: Op, scalar: Scalar, operands: &[Value]) -> Value {
        self.operate(Operation::new(op, Scalar::Bool, &[scalar, scalar]), operands)
    }

    /// Whether the integer `value` stands in the relation `op` to a constant.
    pub fn test_with(&mut self, op: Op, value: Value, bits: u64) -> Value {
        let scalar = ir::integer(self.size(value));
        let constant = self.constant(scalar, bits);
        self.test(op, scalar, &[value, constant])
    }

    pub fn convert(&mut self, op: Op, to: Scalar, from: Scalar, value: Value) -> Value {
        if to == from { value } else { self.operate(Operation::new(op, to, &[from]), &[value]) }
    }

    /// An integer extended or cut to the type `to`.
    pub fn resize(&mut self, value: Value, to: Scalar, is_signed: bool) -> Value {
        let op = if is_signed { Op::SConvert } else { Op::UConvert };
        self.convert(op, ir::integer(to.bytes() as u8), ir::integer(self.size(value)), value)
    }

    pub fn select(&mut self, condition: Value, yes: Value, no: Value) -> Value {
        self.operate(
            Operation::new(Op::Select, ir::integer(self.size(yes)), &[Scalar::Bool]),
            &[condition, yes, no],
        )
    }

    /// The same bytes as scalars of another size.
    pub fn regroup(&mut self, parts: &[Value], size: u8) -> Parts {
        let Some(from) = parts.first().map(|&part| self.size(part)) else { return Parts::new() };
        let (values, insts) =
            (&mut self.out.program.values, &mut self.function.blocks[self.block as usize].insts);
        let mut regrouped = Parts::new();
        for group in parts.chunks(usize::from(size.div_ceil(from))) {
            if from >= size {
                let offsets = (0..from.into()).step_by(size.into());
                regrouped
                    .extend(offsets.map(|offset| values.extract(insts, group[0], offset, size, self.site)));
            } else {
                let (zero, offsets) = (values.constant(size, 0), (0..).step_by(from.into()));
                let deposit = |low, (&high, offset)| values.deposit(insts, low, high, offset, self.site);
                regrouped.push(group.iter().zip(offsets).fold(zero, deposit));
            }
        }
        regrouped
    }
}
