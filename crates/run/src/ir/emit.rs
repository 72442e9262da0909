//! From values to registers.

use rustc_hash::FxHashMap;
use spirvkit_core::spec::Op;
use spirvkit_eval::Operation;

use super::allocate::Allocation;
use super::schedule::Schedule;
use super::{Access, Exit, Function, Inst, Kind, Program, Value, Values, addresses, chains, spinning, tidy};
use crate::code::{self, Code, Move, MoveKind, Operands, Place, Reg, Step, Transfer};
use crate::machine::Compute;

/// Turns the program's functions into code.
pub(crate) fn emit(program: &mut Program) -> Code {
    let (mut code, mut constants) = (Code::default(), FxHashMap::default());
    let values = &mut program.values;
    for mut function in std::mem::take(&mut program.functions) {
        addresses::fuse(&mut function, values);
        tidy::dead_code(&mut function, values);
        let schedule = Schedule::new(&mut function, values);
        chains::join(&mut function, &schedule, values);
        let allocation = Allocation::new(&function, &schedule, values, &mut code);
        let mut emitter =
            Emitter { code: &mut code, constants: &mut constants, values, schedule, allocation };
        let function = emitter.function(&function);
        code.functions.push(function);
    }
    code
}

struct Emitter<'e> {
    code: &'e mut Code,
    constants: &'e mut FxHashMap<Value, Reg>,
    values: &'e mut Values,
    schedule: Schedule,
    allocation: Allocation,
}

impl Emitter<'_> {
    fn register(&mut self, value: Value) -> Reg {
        let known =
            self.allocation.register(value, self.values).or_else(|| self.constants.get(&value).copied());
        known.unwrap_or_else(|| {
            let register =
                self.code.add_register(self.values.size(value), self.values.bits(value).unwrap_or(0));
            self.constants.insert(value, register);
            register
        })
    }

    fn function(&mut self, function: &Function) -> code::Function {
        let (mut blocks, mut results) = (Vec::new(), Vec::new());
        for (index, block) in (0..).zip(&function.blocks) {
            let steps = block.insts.iter().map(|inst| self.step(inst)).collect();
            let mut edges: Vec<_> = (0..block.edges.len()).map(|at| self.edge(function, index, at)).collect();
            let exit = match &block.exit {
                Exit::Unreachable => code::Exit::Unreachable,
                Exit::Jump => code::Exit::Jump,
                Exit::Branch => code::Exit::Branch(self.register(block.operands[0])),
                Exit::Switch(cases) => code::Exit::Switch(self.register(block.operands[0]), cases.clone()),
                Exit::Return => {
                    let give = |&value| Move {
                        to: self.code.add_register(self.values.size(value), 0),
                        from: self.register(value),
                        kind: MoveKind::Pass,
                    };
                    let moves: Vec<_> = block.operands.iter().map(give).collect();
                    results = moves.iter().map(|given| given.to).collect();
                    edges.push(code::Edge { target: code::Edge::RETURN, moves });
                    code::Exit::Jump
                }
            };
            let takes_turns = self.schedule.may_spin && !block.insts.iter().any(spinning::needs_group);
            blocks.push(code::Block { steps, exit, edges, site: block.site, takes_turns });
        }
        let parameters =
            function.blocks[0].parameters.iter().map(|&parameter| self.register(parameter)).collect();
        code::Function { blocks, parameters, results, is_tangled: self.schedule.is_tangled }
    }

    fn edge(&mut self, function: &Function, source: u32, at: usize) -> code::Edge {
        let edge = &function.blocks[source as usize].edges[at];
        let target = &function.blocks[edge.target as usize];
        let kept = self.schedule.kept.remove(&(source, at)).unwrap_or_default();
        let mut moves: Vec<_> = kept.into_iter().map(|(to, from)| (to, from, MoveKind::Keep)).collect();
        // On a back edge, what the loop made for its next turn can simply change places with the old.
        let is_latch = edge.target <= source && !self.schedule.is_tangled;
        let last_uses: FxHashMap<_, _> =
            edge.arguments.iter().zip(&target.parameters).filter(|_| is_latch).collect();
        for (to, from) in target.parameters.iter().zip(&edge.arguments) {
            let is_spent = last_uses.get(from) == Some(&to)
                && self.allocation.ends_with(*from, edge.target, source, self.values);
            moves.push((*to, *from, if is_spent { MoveKind::Give } else { MoveKind::Pass }));
        }
        let moves = moves.into_iter().map(|(to, from, kind)| Move {
            to: self.register(to),
            from: self.register(from),
            kind,
        });
        // Work-items that have nothing left to do return at once, and so stop counting as alive.
        let is_end =
            matches!(target.exit, Exit::Return) && target.insts.is_empty() && target.operands.is_empty();
        code::Edge { target: if is_end { code::Edge::RETURN } else { edge.target }, moves: moves.collect() }
    }

    fn step(&mut self, inst: &Inst) -> Step {
        let inputs: smallvec::SmallVec<[Reg; 4]> =
            inst.operands.iter().map(|&operand| self.register(operand)).collect();
        let outputs: smallvec::SmallVec<[Reg; 4]> =
            inst.results.iter().map(|&result| self.register(result)).collect();
        let operands =
            || Box::new(Operands { inputs: inputs.to_vec(), outputs: outputs.to_vec(), site: inst.site });
        let transfer = |access, values| {
            let place =
                Place { region: inputs[0], base: inputs[1], index: inputs[2], access, site: inst.site };
            Box::new(Transfer { place, values })
        };
        match &inst.kind {
            Kind::Compute(operation) => self.compute(*operation, inst, &inputs, outputs[0]),
            Kind::Chain(chain) => {
                let [first, second] =
                    [chain.first, chain.second].map(|code| Operation::new(code, chain.scalar, &[]));
                let outer =
                    if chain.is_on_the_right { [inputs[2], outputs[1]] } else { [outputs[1], inputs[2]] };
                let parts =
                    [Compute::new(first, &inputs[..2], outputs[1]), Compute::new(second, &outer, outputs[0])];
                Step::Compute(Compute::chain(chain, &inputs, outputs[0], parts))
            }
            Kind::Copy | Kind::Expose => Step::Copy { to: outputs[0], from: inputs[0] },
            Kind::Keep => Step::Keep { to: outputs[0], from: inputs[0] },
            Kind::Load(access) => Step::Load(transfer(*access, outputs.clone())),
            Kind::Store(access) => Step::Store(transfer(*access, inputs[Access::PLACE..].into())),
            Kind::Locate => Step::Locate { to: outputs[0], from: inputs[0] },
            Kind::Declare(region) => Step::Declare(*region),
            Kind::Undefined(..) => {
                let zero = self.values.constant(self.values.size(inst.results[0]), 0);
                Step::Copy { to: outputs[0], from: self.register(zero) }
            }
            Kind::BuiltIn(built_in, component) => Step::BuiltIn(*built_in, *component, outputs[0]),
            Kind::Call(function) => Step::Call(*function, operands()),
            Kind::Custom(custom) => Step::Custom(custom.clone(), operands()),
        }
    }

    fn compute(&mut self, operation: Operation, inst: &Inst, inputs: &[Reg], output: Reg) -> Step {
        let factor = inst.operands.get(1).and_then(|&operand| self.values.bits(operand));
        if let Some(factor) =
            factor.filter(|factor| operation.code == Op::IMul.into() && factor.is_power_of_two())
        {
            let amount = self.values.constant(self.values.size(inst.results[0]), factor.ilog2().into());
            let shift = Operation { code: Op::ShiftLeftLogical.into(), ..operation };
            return Step::Compute(Compute::new(shift, &[inputs[0], self.register(amount)], output));
        }
        Step::Compute(Compute::new(operation, inputs, output))
    }
}
