//! Random programs give what a plain interpreter gives for each work-item alone.

use std::fmt::Write;

use spirvkit_core::spec::{Op, OpenClStd as Cl};
use spirvkit_eval::{Code, Operation, Scalar};
use spirvkit_run::{Argument, Checks, Dispatch};

const VARIABLES: usize = 6;
const CELLS: usize = 4;
/// How many backward branches a work-item may take.
const FUEL: u32 = 9;

struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % bound
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    fn operand(&mut self) -> Operand {
        match self.below(2) {
            0 => Operand::Variable(self.below(VARIABLES)),
            _ => Operand::Constant(self.pick(&[
                0,
                1,
                2,
                3,
                7,
                16,
                31,
                40,
                64,
                255,
                0x7fff_fff0,
                0xffff_fff0,
                u32::MAX,
            ])),
        }
    }

    fn step(&mut self) -> Step {
        let core = [
            Op::IAdd,
            Op::ISub,
            Op::IMul,
            Op::UDiv,
            Op::SDiv,
            Op::UMod,
            Op::SRem,
            Op::SMod,
            Op::BitwiseAnd,
            Op::BitwiseOr,
            Op::BitwiseXor,
        ];
        let code = match self.below(6) {
            0 => self.pick(&[Cl::s_min, Cl::u_min, Cl::s_max, Cl::u_max]).into(),
            1 => self.pick(&[Op::ShiftLeftLogical, Op::ShiftRightLogical, Op::ShiftRightArithmetic]).into(),
            2 => Op::IAdd.into(),
            _ => self.pick(&core).into(),
        };
        let (to, from, operand) = (self.below(VARIABLES), self.below(VARIABLES), self.operand());
        match self.below(12) {
            6 => Step::Pair(
                to,
                [code, self.pick(&[Op::IAdd, Op::BitwiseXor, Op::BitwiseAnd, Op::BitwiseOr]).into()],
                from,
                operand,
            ),
            7 => Step::Either(to, code, from, operand),
            0 => Step::Put(from, operand),
            1 => Step::Get(to, operand),
            2 => Step::Input(to, from),
            3 => Step::Copy(to, operand),
            4 => Step::Through(
                to,
                self.pick(&[Scalar::I8, Scalar::I16]),
                self.pick(&[Op::SConvert, Op::UConvert]),
            ),
            5 => Step::Call(to, from),
            _ => Step::Compute(to, code, from, operand),
        }
    }
}

#[derive(Clone, Copy)]
enum Operand {
    Variable(usize),
    Constant(u32),
}

#[derive(Clone, Copy)]
enum Step {
    Compute(usize, Code, usize, Operand),
    /// Computes a value, and combines that with the variable.
    Pair(usize, [Code; 2], usize, Operand),
    /// Computes a value only if the source variable is odd.
    Either(usize, Code, usize, Operand),
    Copy(usize, Operand),
    /// Stores a variable in the private array, and loads from that.
    Put(usize, Operand),
    Get(usize, Operand),
    Input(usize, usize),
    /// Cuts a variable to a narrow type and extends it again.
    Through(usize, Scalar, Op),
    /// Calls a function that is nested too deep to be inlined.
    Call(usize, usize),
}

/// Goes on to the next block, unless the test holds and there is fuel for a backward target.
struct Block {
    steps: Vec<Step>,
    test: (Op, usize, Operand),
    /// With two, the lowest bit of the tested variable chooses.
    targets: Vec<usize>,
    /// The steps are in a counted loop of this many turns, which adds its counter to a variable.
    turns: u32,
}

fn program(random: &mut Random) -> Vec<Block> {
    let count = 1 + random.below(7);
    let tests =
        [Op::IEqual, Op::INotEqual, Op::ULessThan, Op::SLessThan, Op::UGreaterThanEqual, Op::SGreaterThan];
    let block = |_| Block {
        steps: (0..random.below(6)).map(|_| random.step()).collect(),
        test: (random.pick(&tests), random.below(VARIABLES), random.operand()),
        targets: (0..1 + random.below(4) / 3).map(|_| random.below(count + 1)).collect(),
        turns: random.pick(&[1, 1, 2, 5]),
    };
    (0..count).map(block).collect()
}

fn input(index: u32) -> u32 {
    index.wrapping_mul(0x9e37_79b9) >> 26
}

fn interpret(blocks: &[Block], x: u32, y: u32) -> [u32; VARIABLES] {
    let (mut variables, mut cells, mut fuel, mut at) = ([x, y, x + 3 * y, 5, x, 0], [0; CELLS], FUEL, 0);
    let compute = |code: Code, result, from, operands: [u32; 2]| {
        Operation::new(code, result, &[from, from]).compute(&operands.map(u64::from)).unwrap() as u32
    };
    let value = |variables: &[u32], operand| match operand {
        Operand::Variable(index) => variables[index],
        Operand::Constant(bits) => bits,
    };
    while let Some(block) = blocks.get(at) {
        let counted = (0..block.turns).flat_map(|turn| {
            block.steps.iter().copied().chain([Step::Compute(0, Op::IAdd.into(), 0, Operand::Constant(turn))])
        });
        for step in counted {
            match step {
                Step::Either(_, _, a, _) if variables[a] & 1 == 0 => {}
                Step::Compute(to, code, a, b) | Step::Either(to, code, a, b) => {
                    variables[to] =
                        compute(code, Scalar::I32, Scalar::I32, [variables[a], value(&variables, b)])
                }
                Step::Pair(to, [first, second], a, b) => {
                    let inner =
                        compute(first, Scalar::I32, Scalar::I32, [variables[a], value(&variables, b)]);
                    variables[to] = compute(second, Scalar::I32, Scalar::I32, [variables[to], inner]);
                }
                Step::Copy(to, from) => variables[to] = value(&variables, from),
                Step::Put(from, index) => cells[value(&variables, index) as usize % CELLS] = variables[from],
                Step::Get(to, index) => variables[to] = cells[value(&variables, index) as usize % CELLS],
                Step::Input(to, index) => variables[to] = input(variables[index] & 63),
                Step::Through(to, scalar, op) => {
                    variables[to] = compute(op.into(), Scalar::I32, scalar, [variables[to], 0])
                }
                Step::Call(to, from) => {
                    variables[to] = if variables[from] & 2 == 0 { variables[from] } else { 9 }
                }
            }
        }
        let (op, tested, other) = block.test;
        let holds =
            compute(op.into(), Scalar::Bool, Scalar::I32, [variables[tested], value(&variables, other)]) == 1;
        let goes_back = block.targets.iter().any(|&target| target <= at);
        fuel = fuel.saturating_sub(goes_back.into());
        at = if holds && (fuel > 0 || !goes_back) {
            block.targets[variables[tested] as usize % block.targets.len()]
        } else {
            at + 1
        };
    }
    variables
}

#[derive(Default)]
struct Writer {
    declarations: String,
    body: String,
    ids: usize,
}

impl Writer {
    fn value(&mut self, instruction: String) -> String {
        self.ids += 1;
        writeln!(self.body, "%t{} = {instruction}", self.ids).unwrap();
        format!("%t{}", self.ids)
    }

    fn operand(&mut self, operand: Operand) -> String {
        match operand {
            Operand::Variable(index) => self.value(format!("OpLoad %u32 %v{index}")),
            Operand::Constant(bits) => {
                self.ids += 1;
                writeln!(self.declarations, "%t{} = OpConstant %u32 {bits}", self.ids).unwrap();
                format!("%t{}", self.ids)
            }
        }
    }

    fn cell(&mut self, index: Operand) -> String {
        let index = self.operand(index);
        let index = self.value(format!("OpUMod %u32 {index} %c{CELLS}"));
        self.value(format!("OpAccessChain %private %cells {index}"))
    }

    fn step(&mut self, step: Step) {
        let variable = |writer: &mut Self, index| writer.operand(Operand::Variable(index));
        let (to, instruction) = match step {
            Step::Compute(to, code, a, b) => (to, operation(code, variable(self, a), self.operand(b))),
            Step::Pair(to, [first, second], a, b) => {
                let inner = operation(first, variable(self, a), self.operand(b));
                (to, operation(second, variable(self, to), self.value(inner)))
            }
            Step::Either(to, code, a, b) => {
                let tested = variable(self, a);
                let bit = self.value(format!("OpBitwiseAnd %u32 {tested} %c1"));
                let is = self.value(format!("OpINotEqual %bool {bit} %c0"));
                writeln!(self.body, "OpBranchConditional {is} {is}_odd {is}_end  {is}_odd = OpLabel")
                    .unwrap();
                self.step(Step::Compute(to, code, a, b));
                return writeln!(self.body, "OpBranch {is}_end  {is}_end = OpLabel").unwrap();
            }
            Step::Copy(to, from) => (to, format!("OpCopyObject %u32 {}", self.operand(from))),
            Step::Put(from, index) => {
                let (value, cell) = (variable(self, from), self.cell(index));
                return writeln!(self.body, "OpStore {cell} {value}").unwrap();
            }
            Step::Get(to, index) => (to, format!("OpLoad %u32 {}", self.cell(index))),
            Step::Input(to, index) => {
                let index = variable(self, index);
                let index = self.value(format!("OpBitwiseAnd %u32 {index} %c63"));
                (to, format!("OpLoad %u32 {}", self.value(format!("OpPtrAccessChain %global %in {index}"))))
            }
            Step::Through(to, scalar, op) => {
                let wide = variable(self, to);
                (to, format!("{op} %u32 {}", self.value(format!("OpUConvert %u{} {wide}", scalar.width()))))
            }
            Step::Call(to, from) => (to, format!("OpFunctionCall %u32 %deep26 {}", variable(self, from))),
        };
        let value = self.value(instruction);
        writeln!(self.body, "OpStore %v{to} {value}").unwrap();
    }

    fn block(&mut self, at: usize, block: &Block) {
        writeln!(self.body, "%b{at} = OpLabel").unwrap();
        writeln!(
            self.body,
            "OpBranch %h{at}  %h{at} = OpLabel  %i{at} = OpPhi %u32 %c0 %b{at} %n{at} %z{at}"
        )
        .unwrap();
        block.steps.iter().for_each(|&step| self.step(step));
        let first = self.operand(Operand::Variable(0));
        let sum = self.value(format!("OpIAdd %u32 {first} %i{at}"));
        writeln!(
            self.body,
            "OpStore %v0 {sum}  OpBranch %z{at}  %z{at} = OpLabel  %n{at} = OpIAdd %u32 %i{at} %c1"
        )
        .unwrap();
        let goes_on = self.value(format!("OpULessThan %bool %n{at} %c{}", block.turns));
        writeln!(self.body, "OpBranchConditional {goes_on} %h{at} %e{at}  %e{at} = OpLabel").unwrap();
        let (op, tested, other) =
            (block.test.0, self.operand(Operand::Variable(block.test.1)), self.operand(block.test.2));
        let mut holds = self.value(format!("{op} %bool {tested} {other}"));
        if block.targets.iter().any(|&target| target <= at) {
            let fuel = self.value("OpLoad %u32 %fuel".into());
            let fuel = self.value(format!("OpExtInst %u32 %cl u_sub_sat {fuel} %c1"));
            writeln!(self.body, "OpStore %fuel {fuel}").unwrap();
            let has_fuel = self.value(format!("OpINotEqual %bool {fuel} %c0"));
            holds = self.value(format!("OpLogicalAnd %bool {holds} {has_fuel}"));
        }
        let exit = match block.targets[..] {
            [even, odd] => {
                let bit = self.value(format!("OpBitwiseAnd %u32 {tested} %c1"));
                format!(
                    "OpSwitch {} %b{} 0 %b{even} 1 %b{odd}",
                    self.value(format!("OpSelect %u32 {holds} {bit} %c2")),
                    at + 1
                )
            }
            [target] if target != at + 1 => format!("OpBranchConditional {holds} %b{target} %b{}", at + 1),
            _ => format!("OpBranch %b{}", at + 1),
        };
        writeln!(self.body, "{exit}").unwrap();
    }
}

fn operation(code: Code, a: String, b: String) -> String {
    match code {
        Code::Core(op) => format!("{op} %u32 {a} {b}"),
        Code::OpenCl(code) => format!("OpExtInst %u32 %cl {code} {a} {b}"),
        _ => unreachable!(),
    }
}

fn deep_functions() -> String {
    let mut text = "%unary = OpTypeFunction %u32 %u32\n; functions
        %deep0 = OpFunction %u32 None %unary  %p0 = OpFunctionParameter %u32  %d0 = OpLabel
        %bit = OpBitwiseAnd %u32 %p0 %c2  OpSwitch %bit %nine 0 %same
        %same = OpLabel  OpReturnValue %p0  %nine = OpLabel  OpReturnValue %c9  OpFunctionEnd\n"
        .to_owned();
    for (inner, n) in (1..=26).enumerate() {
        text += &format!(
            "%deep{n} = OpFunction %u32 None %unary  %p{n} = OpFunctionParameter %u32  %d{n} = OpLabel\n"
        );
        text +=
            &format!("%r{n} = OpFunctionCall %u32 %deep{inner} %p{n}  OpReturnValue %r{n}  OpFunctionEnd\n");
    }
    text
}

fn write(blocks: &[Block], width: u64) -> Writer {
    let mut writer = Writer::default();
    let declarations = (0..VARIABLES).map(|index| format!("%v{index} = OpVariable %private Function %c0\n"));
    writer.declarations = format!(
        "%array = OpTypeArray %u32 %c{CELLS}  %to_array = OpTypePointer Function %array  %zeros = OpConstantNull %array
        %width = OpConstant %u32 {width}
        %cells = OpVariable %to_array Function %zeros
        %fuel = OpVariable %private Function %c{FUEL}\n{}",
        declarations.collect::<String>()
    );
    writer.body = "%y3 = OpIMul %u32 %y %c3  %sum = OpIAdd %u32 %x %y3
        OpStore %v0 %x  OpStore %v1 %y  OpStore %v2 %sum  OpStore %v3 %c5  OpStore %v4 %x  OpBranch %b0\n"
        .into();
    blocks.iter().enumerate().for_each(|(at, block)| writer.block(at, block));
    writer.body +=
        &format!("%b{} = OpLabel  %row = OpIMul %u32 %y %width  %item = OpIAdd %u32 %row %x\n", blocks.len());
    writer.body += &format!(
        "%first = OpIMul %u32 %item %c{VARIABLES}  %results = OpPtrAccessChain %global %out %first\n"
    );
    for index in 0..VARIABLES {
        let (value, place) = (
            writer.operand(Operand::Variable(index)),
            writer.value(format!("OpPtrAccessChain %global %results %c{index}")),
        );
        writeln!(writer.body, "OpStore {place} {value}").unwrap();
    }
    writer.declarations += &deep_functions();
    writer
}

#[test]
fn batches_agree_with_single_work_items() {
    let count = std::env::var("SPIRVKIT_RANDOM_PROGRAMS").map_or(150, |count| count.parse().unwrap());
    let inputs: Vec<_> = (0..64).map(input).collect();
    for seed in 0..count {
        let mut random = Random(seed);
        let (blocks, [width, height]) =
            (program(&mut random), random.pick(&[[70, 1], [9, 7], [33, 3], [1, 5], [600, 1], [140, 5]]));
        let (Writer { declarations, body, .. }, mut out) =
            (write(&blocks, width), vec![[0; VARIABLES]; (width * height) as usize]);
        let mut kernel =
            super::kernel(&declarations, &body, if seed % 4 == 0 { Checks::ALL } else { Checks::default() });
        let dispatch = Dispatch::new([width, height]).local(if seed % 2 == 0 { [1, 1] } else { [16, 4] });
        let report =
            kernel.dispatch(&dispatch, &mut [Argument::buffer(&mut out), Argument::input(&inputs)]).unwrap();
        assert_eq!(report.findings, [], "seed {seed}");
        for (item, got) in (0..).zip(out) {
            let (x, y) = (item % width as u32, item / width as u32);
            assert_eq!(got, interpret(&blocks, x, y), "seed {seed}, work-item ({x}, {y}) of\n{body}");
        }
    }
}
