//! Gives every value a shadow, which says whether it is initialised.
//!
//! Shadows are ordinary values. They are nearly always zero in all lanes, and then cost next to nothing.

use rustc_hash::FxHashMap;
use spirvkit_core::spec::{Op, OpenClStd};
use spirvkit_eval::{Code, Operation, Scalar};

use super::shadows::{self, Origin, PADDING, Shadow};
use crate::ir::{Access, Block, Custom, Effect, Exit, Inst, Kind, Parts, Program, Site, Value, Values};
use crate::machine::Call;
use crate::region::RegionId;

const SIZE: u8 = size_of::<Shadow>() as u8;

/// The blocks of the program's functions must be in reverse post-order.
pub(crate) fn instrument(program: &mut Program) {
    let zero = program.values.constant(SIZE, 0);
    let mut pass =
        Pass { values: &mut program.values, shadows: FxHashMap::default(), insts: Vec::new(), site: 0, zero };
    for (number, function) in program.functions.iter_mut().enumerate() {
        for block in function.blocks.iter_mut().skip(usize::from(number == 0)) {
            let shadows = pass.new_shadows(&block.parameters);
            block.parameters.extend(shadows);
        }
        function.blocks.iter_mut().for_each(|block| pass.block(block));
    }
}

struct Pass<'p> {
    values: &'p mut Values,
    shadows: FxHashMap<Value, Value>,
    insts: Vec<Inst>,
    site: Site,
    zero: Value,
}

impl Pass<'_> {
    fn shadow(&self, value: Value) -> Value {
        self.shadows.get(&value).copied().unwrap_or(self.zero)
    }

    fn shadows(&self, values: &[Value]) -> Parts {
        values.iter().map(|&value| self.shadow(value)).collect()
    }

    fn new_shadows(&mut self, values: &[Value]) -> Parts {
        let shadows: Parts = values.iter().map(|_| self.values.fresh(SIZE)).collect();
        self.shadows.extend(values.iter().copied().zip(shadows.iter().copied()));
        shadows
    }

    fn compute(&mut self, code: impl Into<Code>, result: Scalar, first: Scalar, operands: &[Value]) -> Value {
        let types = [first, if operands.len() == 2 { first } else { result }];
        self.values.compute(&mut self.insts, Operation::new(code, result, &types), operands, self.site)
    }

    fn select(&mut self, condition: Value, yes: Value, no: Value) -> Value {
        self.compute(Op::Select, Scalar::I32, Scalar::Bool, &[condition, yes, no])
    }

    fn worst(&mut self, mut shadows: Parts) -> Value {
        shadows.retain(|shadow| *shadow != self.zero);
        shadows.dedup();
        let worst = shadows
            .into_iter()
            .reduce(|a, b| self.compute(OpenClStd::u_max, Scalar::I32, Scalar::I32, &[a, b]));
        worst.unwrap_or(self.zero)
    }

    fn custom(
        &mut self,
        effect: Effect,
        operands: &[Value],
        results: &[Value],
        run: impl Fn(&mut Call<'_, '_>) + Send + Sync + 'static,
    ) {
        self.insts.push(Inst::new(Kind::Custom(Custom::new(effect, run)), operands, results, self.site));
    }

    fn require(&mut self, values: &[Value], least: Shadow, what: &'static str) {
        let shadow = self.worst(self.shadows(values));
        if shadow != self.zero {
            self.custom(Effect::Bookkeeping, &[shadow], &[], move |call| shadows::require(call, least, what));
        }
    }

    fn block(&mut self, block: &mut Block) {
        for mut inst in std::mem::take(&mut block.insts) {
            self.site = inst.site;
            self.inst(&mut inst);
            self.insts.push(inst);
        }
        self.site = block.site;
        match block.exit {
            Exit::Return => block.operands.extend(self.shadows(&block.operands)),
            _ => self.require(&block.operands, PADDING, "the branch"),
        }
        block.edges.iter_mut().for_each(|edge| edge.arguments.extend(self.shadows(&edge.arguments)));
        block.insts = std::mem::take(&mut self.insts);
    }

    fn inst(&mut self, inst: &mut Inst) {
        let shadow = match inst.kind {
            Kind::Compute(operation) => self.of_result(operation.code, &inst.operands),
            Kind::Load(access) | Kind::Store(access) => return self.access(inst, access),
            Kind::Undefined(RegionId::NULL, _) => self.values.constant(SIZE, PADDING.into()),
            Kind::Undefined(region, offset) => {
                let origin = Origin {
                    region,
                    offset,
                    size: self.values.size(inst.results[0]).into(),
                    site: inst.site,
                    is_read: false,
                };
                let results = self.new_shadows(&inst.results);
                return self.custom(Effect::None, &[], &results, move |call| {
                    let shadow = call.machine.shadows.as_mut().map_or(0, |shadows| shadows.number(origin));
                    call.set_uniform(0, shadow.into());
                });
            }
            Kind::Call(_) => {
                inst.operands.extend(self.shadows(&inst.operands));
                let shadows = self.new_shadows(&inst.results);
                return inst.results.extend(shadows);
            }
            Kind::Custom(Custom { effect: Effect::Atomic { size, overwrites }, .. }) => {
                return self.atomic(inst, size, overwrites);
            }
            Kind::Custom(Custom { effect: Effect::Output, .. }) => {
                return self.require(&inst.operands, PADDING + 1, "an operand");
            }
            Kind::Custom(Custom { effect: Effect::Other | Effect::Bookkeeping, .. }) => return,
            _ => self.worst(self.shadows(&inst.operands)),
        };
        self.shadows.extend(inst.results.iter().map(|&result| (result, shadow)));
    }

    /// An operand does not count where another decides the result alone.
    fn of_result(&mut self, code: Code, operands: &[Value]) -> Value {
        let mut shadows = self.shadows(operands);
        match (code, operands) {
            (Code::Core(Op::Select), &[condition, ..]) => {
                shadows[1] = self.select(condition, shadows[1], shadows[2]);
                shadows.truncate(2);
            }
            (Code::Core(op @ (Op::LogicalAnd | Op::LogicalOr)), &[a, b]) => {
                let mut counts = |own: Value, other: Value, other_shadow: Value| {
                    let unless_decided = if op == Op::LogicalAnd {
                        self.select(other, own, self.zero)
                    } else {
                        self.select(other, self.zero, own)
                    };
                    let is_known =
                        self.compute(Op::IEqual, Scalar::Bool, Scalar::I32, &[other_shadow, self.zero]);
                    self.select(is_known, unless_decided, own)
                };
                shadows = Parts::from_slice(&[
                    counts(shadows[0], b, shadows[1]),
                    counts(shadows[1], a, shadows[0]),
                ]);
            }
            _ => {}
        }
        self.worst(shadows)
    }

    fn atomic(&mut self, inst: &Inst, size: u8, overwrites: bool) {
        let (access, pointer) = (Access::new(size, 1, 1), &inst.operands[..2]);
        self.require(&inst.operands, PADDING + 1, "an operand");
        let results = self.new_shadows(&inst.results);
        self.custom(Effect::None, pointer, &results, move |call| shadows::load(call, access));
        if overwrites {
            self.custom(Effect::Bookkeeping, &[pointer[0], pointer[1], self.zero], &[], move |call| {
                shadows::store(call, access)
            });
        }
    }

    fn access(&mut self, inst: &Inst, access: Access) {
        let mut operands = Parts::from_slice(&[inst.operands[1], inst.operands[0]]);
        self.require(&operands[..1], PADDING, "the address");
        if let Kind::Load(_) = inst.kind {
            let results = self.new_shadows(&inst.results);
            self.custom(Effect::None, &operands, &results, move |call| shadows::load(call, access));
        } else {
            operands.extend(self.shadows(&inst.operands[Access::PLACE..]));
            self.custom(Effect::Bookkeeping, &operands, &[], move |call| shadows::store(call, access));
        }
    }
}
