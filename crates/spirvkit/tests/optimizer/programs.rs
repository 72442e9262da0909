//! Random programs with branches, loops, calls and memory, whose results are all defined.

use std::fmt::Write;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Flavor {
    Kernel,
    Shader,
}

pub struct Random(pub u64);

impl Random {
    pub fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 31).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        ((mixed ^ mixed >> 29) >> 16) as usize % bound
    }

    pub fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == 0
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }
}

const MORE_VARIABLES: &str = "; more variables";

const DECLARATIONS: &str = "
%void = OpTypeVoid\n%bool = OpTypeBool\n%u = OpTypeInt 32 0\n%f = OpTypeFloat 32
%v = OpTypeVector %u 4\n%v2 = OpTypeVector %u 2\n%v3 = OpTypeVector %u 3
%true = OpConstantTrue %bool\n%false = OpConstantFalse %bool\n%k4 = OpConstant %u 4
%a = OpTypeArray %u %k4\n%s = OpTypeStruct %u %v %a
%k0 = OpConstant %u 0\n%k1 = OpConstant %u 1\n%k2 = OpConstant %u 2\n%k3 = OpConstant %u 3
%k7 = OpConstant %u 7\n%k8 = OpConstant %u 8\n%k31 = OpConstant %u 31\n%max = OpConstant %u 4294967295
%zero = OpConstantNull %u\n%f0 = OpConstant %f 0\n%f1 = OpConstant %f 1\n%f2 = OpConstant %f -0.3
%init_u = OpConstant %u 5\n%init_v = OpConstantComposite %v %k1 %k2 %k3 %k7
%init_a = OpConstantComposite %a %k7 %k0 %k31 %k2\n%init_s = OpConstantNull %s
%p_u = OpTypePointer Function %u\n%p_v = OpTypePointer Function %v
%p_a = OpTypePointer Function %a\n%p_s = OpTypePointer Function %s
%p_id = OpTypePointer Input %v3\n%id = OpVariable %p_id Input
";

const KERNEL: [&str; 3] = [
    "OpCapability Addresses\nOpCapability Kernel\nOpMemoryModel Physical32 OpenCL
OpEntryPoint Kernel %main \"main\" %id\n%file = OpString \"random\"",
    "",
    "%p_p = OpTypePointer Function %p_u\n%p_out = OpTypePointer CrossWorkgroup %u\n%fn_main = OpTypeFunction %void %p_out
%fn_u = OpTypeFunction %u %u %p_u %p_out\n%fn_void = OpTypeFunction %void %u %p_u %p_out",
];

const SHADER: [&str; 3] = [
    "OpCapability Shader\nOpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main \"main\" %id %buffer %private\nOpExecutionMode %main LocalSize 1 1 1
%file = OpString \"random\"",
    "OpDecorate %words ArrayStride 4\nOpDecorate %block Block\nOpMemberDecorate %block 0 Offset 0
OpDecorate %buffer DescriptorSet 0\nOpDecorate %buffer Binding 0",
    "%words = OpTypeRuntimeArray %u\n%block = OpTypeStruct %words\n%p_block = OpTypePointer StorageBuffer %block
%p_out = OpTypePointer StorageBuffer %u\n%buffer = OpVariable %p_block StorageBuffer
%p_private = OpTypePointer Private %u\n%private = OpVariable %p_private Private %k3
%fn_main = OpTypeFunction %void\n%fn_u = OpTypeFunction %u %u %p_u\n%fn_void = OpTypeFunction %void %u %p_u",
];

/// The assembly text of a program whose entry point `main` reads and writes one buffer.
pub fn program(seed: u64, flavor: Flavor) -> String {
    let mut writer = Writer {
        random: Random(seed),
        flavor,
        code: String::new(),
        ids: 0,
        helpers: Vec::new(),
        decorations: String::new(),
        scope: Scope::default(),
    };
    for _ in 0..writer.random.below(5) {
        writer.helper();
    }
    writer.main();
    let [head, decorations, types] = if flavor == Flavor::Kernel { KERNEL } else { SHADER };
    format!(
        "{head}\nOpDecorate %id BuiltIn GlobalInvocationId\n{decorations}\n{}{DECLARATIONS}{types}\n{}",
        writer.decorations, writer.code
    )
}

/// What the code being written can name.
#[derive(Clone, Default)]
struct Scope {
    /// Values and pointers whose definitions dominate it.
    values: Vec<String>,
    pointers: Vec<String>,
    /// Each with its type.
    variables: Vec<(String, &'static str)>,
    buffer: String,
    base: String,
    break_to: Option<String>,
    continue_to: Option<String>,
    returns_value: bool,
}

struct Writer {
    random: Random,
    flavor: Flavor,
    code: String,
    decorations: String,
    ids: u32,
    /// Each function, and whether it returns a value.
    helpers: Vec<(String, bool)>,
    scope: Scope,
}

macro_rules! emit {
    ($writer:expr, $($text:tt)*) => {{
        let text = format!($($text)*);
        writeln!($writer.code, "{text}").unwrap()
    }};
}

macro_rules! value {
    ($writer:expr, $($text:tt)*) => {{
        let (text, id) = (format!($($text)*), $writer.fresh());
        emit!($writer, "{id} = {text}");
        id
    }};
}

impl Writer {
    fn fresh(&mut self) -> String {
        self.ids += 1;
        format!("%t{}", self.ids)
    }

    fn is_kernel(&self) -> bool {
        self.flavor == Flavor::Kernel
    }

    fn helper(&mut self) {
        let (returns_value, control) =
            (!self.random.one_in(3), self.random.pick(&["None", "None", "Inline", "DontInline"]));
        let result = if returns_value { "u" } else { "void" };
        let id = value!(self, "OpFunction %{result} {control} %fn_{result}");
        let (value, pointer) =
            (value!(self, "OpFunctionParameter %u"), value!(self, "OpFunctionParameter %p_u"));
        if self.is_kernel() && self.random.one_in(4) {
            writeln!(self.decorations, "OpDecorate {pointer} FuncParamAttr ByVal").unwrap();
        }
        self.body(Scope { values: vec![value], pointers: vec![pointer], returns_value, ..Scope::default() });
        self.helpers.push((id, returns_value));
    }

    fn main(&mut self) {
        emit!(self, "%main = OpFunction %void None %fn_main");
        self.body(Scope::default());
    }

    fn body(&mut self, scope: Scope) {
        self.scope = scope;
        if self.is_kernel() {
            self.scope.buffer = value!(self, "OpFunctionParameter %p_out");
        }
        value!(self, "OpLabel");
        self.declare_variables();
        let ids = value!(self, "OpLoad %v3 %id");
        let id = value!(self, "OpCompositeExtract %u {ids} 0");
        self.scope.base = value!(self, "OpIMul %u {id} %k8");
        self.scope.values.push(id);
        let depth = 1 + self.random.below(3);
        self.statements(depth);
        for index in 0..3 {
            let (pointer, value) = (self.word(&format!("%k{index}")), self.load());
            let old = value!(self, "OpLoad %u {pointer}");
            let sum = value!(self, "OpIAdd %u {old} {value}");
            emit!(self, "OpStore {pointer} {sum}");
        }
        self.leave();
        emit!(self, "OpFunctionEnd");
    }

    fn declare_variables(&mut self) {
        let mut stores = String::new();
        for index in 0..2 + self.random.below(5) {
            let type_name = if index == 0 { "u" } else { self.random.pick(&["u", "u", "v", "a", "s"]) };
            let initial = if self.random.one_in(2) { format!("%init_{type_name}") } else { String::new() };
            let variable = value!(self, "OpVariable %p_{type_name} Function {initial}");
            if initial.is_empty() {
                writeln!(stores, "OpStore {variable} %init_{type_name}").unwrap();
            }
            self.scope.variables.push((variable, type_name));
        }
        emit!(self, "{MORE_VARIABLES}");
        self.code += &stores;
    }

    /// Adds a variable to the current function.
    fn variable(&mut self, type_name: &str) -> String {
        let (id, at) = (self.fresh(), self.code.rfind(MORE_VARIABLES).unwrap());
        self.code.insert_str(at, &format!("{id} = OpVariable %p_{type_name} Function\n"));
        id
    }

    fn leave(&mut self) {
        match self.scope.returns_value.then(|| self.number(2)) {
            Some(value) => emit!(self, "OpReturnValue {value}"),
            None => emit!(self, "OpReturn"),
        }
    }

    fn statements(&mut self, depth: usize) {
        (0..self.random.below(6)).for_each(|_| self.statement(depth));
    }

    /// Writes a block's statements, and ends it with a branch to `next` unless it has ended.
    fn arm(&mut self, label: &str, depth: usize, next: &str) {
        let outer = self.scope.clone();
        emit!(self, "{label} = OpLabel");
        self.statements(depth);
        if !self.jump() {
            emit!(self, "OpBranch {next}");
        }
        self.scope = outer;
    }

    fn jump(&mut self) -> bool {
        match (self.random.below(10), self.scope.break_to.clone(), self.scope.continue_to.clone()) {
            (0, ..) => self.leave(),
            (1, Some(target), _) | (2, _, Some(target)) => emit!(self, "OpBranch {target}"),
            _ => return false,
        }
        true
    }

    fn statement(&mut self, depth: usize) {
        if self.random.one_in(4) {
            emit!(self, "OpLine %file {} 1", self.ids);
        }
        match self.random.below(if depth == 0 { 6 } else { 12 }) {
            0..=2 => {
                let (value, pointer) = (self.number(2), self.place());
                emit!(self, "OpStore {pointer} {value}");
            }
            3 => self.copy_aggregate(),
            4 => _ = self.call(),
            5 => self.conditional_exit(),
            6..=8 => self.selection(depth - 1),
            9 => self.switch(depth - 1),
            _ => self.repetition(depth - 1),
        }
    }

    fn merge(&mut self, declaration: &str) {
        if !self.is_kernel() {
            emit!(self, "{declaration}");
        }
    }

    fn selection(&mut self, depth: usize) {
        let (condition, yes, merge) = (self.condition(2), self.fresh(), self.fresh());
        let no = if self.random.one_in(2) { merge.clone() } else { self.fresh() };
        self.merge(&format!("OpSelectionMerge {merge} None"));
        emit!(self, "OpBranchConditional {condition} {yes} {no}");
        // A kernel can enter one arm from the other.
        let next = if self.is_kernel() && self.random.one_in(4) { &no } else { &merge };
        self.arm(&yes, depth, next);
        if no != merge {
            self.arm(&no, depth, &merge);
        }
        emit!(self, "{merge} = OpLabel");
    }

    fn conditional_exit(&mut self) {
        if let Some(target) = self.random.pick(&[self.scope.break_to.clone(), self.scope.continue_to.clone()])
        {
            let (condition, next) = (self.condition(1), self.fresh());
            emit!(self, "OpBranchConditional {condition} {target} {next}\n{next} = OpLabel");
        }
    }

    fn switch(&mut self, depth: usize) {
        let (selector, merge) = (self.index(), self.fresh());
        let labels: Vec<_> = (0..1 + self.random.below(3)).map(|_| self.fresh()).collect();
        let cases: String =
            labels.iter().enumerate().skip(1).map(|(case, label)| format!(" {case} {label}")).collect();
        self.merge(&format!("OpSelectionMerge {merge} None"));
        emit!(self, "OpSwitch {selector} {}{cases}", labels[0]);
        let outer = self.scope.break_to.replace(merge.clone());
        for (index, label) in labels.iter().enumerate() {
            let next = labels.get(index + 1).filter(|_| self.random.one_in(3)).unwrap_or(&merge);
            if *next != merge && self.random.one_in(3) {
                let (rest, before) = (self.fresh(), self.scope.clone());
                emit!(self, "{label} = OpLabel");
                let condition = self.condition(1);
                emit!(self, "OpBranchConditional {condition} {next} {rest}");
                self.arm(&rest, depth, &merge);
                self.scope = before;
            } else {
                self.arm(label, depth, next);
            }
        }
        self.scope.break_to = outer;
        emit!(self, "{merge} = OpLabel");
    }

    /// A loop that tests its counter in the header, in a block of its own, or at the end.
    fn repetition(&mut self, depth: usize) {
        let [header, body, latch, merge] = [(); 4].map(|()| self.fresh());
        let (counter, limit, form) = (self.variable("u"), self.index(), self.random.below(3));
        let declaration = format!("OpLoopMerge {merge} {latch} {}", self.random.pick(&["None", "Unroll"]));
        emit!(self, "OpStore {counter} %k0\nOpBranch {header}\n{header} = OpLabel");
        let count = value!(self, "OpLoad %u {counter}");
        self.scope.values.push(count.clone());
        if self.random.one_in(3) {
            self.number(2);
        }
        let test = (form == 0).then(|| value!(self, "OpULessThan %bool {count} {limit}"));
        if !self.is_kernel() || self.random.one_in(2) {
            emit!(self, "{declaration}");
        }
        match (test, form) {
            (Some(test), _) => emit!(self, "OpBranchConditional {test} {body} {merge}"),
            (_, 1) => {
                let label = self.fresh();
                emit!(self, "OpBranch {label}\n{label} = OpLabel");
                let test = value!(self, "OpULessThan %bool {count} {limit}");
                emit!(self, "OpBranchConditional {test} {body} {merge}");
            }
            _ => emit!(self, "OpBranch {body}"),
        }
        let outer = self.scope.clone();
        (self.scope.break_to, self.scope.continue_to) = (Some(merge.clone()), Some(latch.clone()));
        self.arm(&body, depth, &latch);
        emit!(self, "{latch} = OpLabel");
        if self.random.one_in(4) {
            self.call();
        }
        let next = value!(self, "OpIAdd %u {count} %k1");
        emit!(self, "OpStore {counter} {next}");
        match (form == 2).then(|| value!(self, "OpULessThan %bool {next} {limit}")) {
            Some(_) if self.random.one_in(3) => emit!(self, "OpBranchConditional %false {header} {merge}"),
            Some(test) => emit!(self, "OpBranchConditional {test} {header} {merge}"),
            None => emit!(self, "OpBranch {header}"),
        }
        self.scope = outer;
        emit!(self, "{merge} = OpLabel");
    }

    fn call(&mut self) -> Option<String> {
        let (helper, returns_value) = (!self.helpers.is_empty()).then(|| self.random.pick(&self.helpers))?;
        let argument = self.number(1);
        let pointer = if self.is_kernel() { self.local_place() } else { self.scope.variables[0].0.clone() };
        let result = if returns_value { "u" } else { "void" };
        Some(value!(self, "OpFunctionCall %{result} {helper} {argument} {pointer} {}", self.scope.buffer))
            .filter(|_| returns_value)
    }

    fn copy_aggregate(&mut self) {
        let (target, type_name) = self.random.pick(&self.scope.variables);
        let alike: Vec<_> =
            self.scope.variables.iter().filter(|found| found.1 == type_name).cloned().collect();
        let source = self.random.pick(&alike).0;
        let mut value =
            if type_name == "v" { self.vector(2) } else { value!(self, "OpLoad %{type_name} {source}") };
        if let Some(path) = match type_name {
            "a" => Some("2"),
            "s" => Some(self.random.pick(&["0", "1 3", "2 0"])),
            _ => None,
        } {
            let (part, old) = (self.number(1), value!(self, "OpCompositeExtract %u {value} {path}"));
            value = value!(self, "OpCompositeInsert %{type_name} {part} {value} {path}");
            self.scope.values.push(old);
        }
        emit!(self, "OpStore {target} {value}");
    }

    /// A value below 4.
    fn index(&mut self) -> String {
        if !self.random.one_in(3) {
            return format!("%k{}", self.random.below(4));
        }
        let value = self.number(0);
        value!(self, "OpBitwiseAnd %u {value} %k3")
    }

    fn word(&mut self, index: &str) -> String {
        let at = value!(self, "OpIAdd %u {} {index}", self.scope.base);
        match self.flavor {
            Flavor::Kernel => value!(self, "OpInBoundsPtrAccessChain %p_out {} {at}", self.scope.buffer),
            Flavor::Shader => value!(self, "OpAccessChain %p_out %buffer %k0 {at}"),
        }
    }

    /// A pointer to an integer.
    fn place(&mut self) -> String {
        match self.random.below(8) {
            0 if !self.is_kernel() => "%private".to_owned(),
            0..=2 => {
                let index = self.random.pick(&["%k7", "%k4", "%k3", "%k0"]).to_owned();
                let index = if self.random.one_in(3) { self.index() } else { index };
                self.word(&index)
            }
            _ => self.local_place(),
        }
    }

    fn local_place(&mut self) -> String {
        if !self.scope.pointers.is_empty() && self.random.one_in(3) {
            return self.random.pick(&self.scope.pointers);
        }
        let (variable, type_name) = self.random.pick(&self.scope.variables);
        let path = match type_name {
            "u" => String::new(),
            "s" if self.random.one_in(3) => "%k0".to_owned(),
            "s" => format!("%k{} {}", 1 + self.random.below(2), self.index()),
            _ => self.index(),
        };
        let pointer = match self.random.below(if self.is_kernel() { 5 } else { 1 }) {
            1 => value!(self, "OpInBoundsPtrAccessChain %p_u {variable} %k0 {path}"),
            2 if type_name == "a" => {
                let first = value!(self, "OpBitcast %p_u {variable}");
                value!(self, "OpPtrAccessChain %p_u {first} {path}")
            }
            _ if path.is_empty() => variable,
            _ => value!(self, "OpAccessChain %p_u {variable} {path}"),
        };
        self.scope.pointers.push(pointer.clone());
        if !self.is_kernel() || !self.random.one_in(6) {
            return pointer;
        }
        let holder = self.variable("p");
        emit!(self, "OpStore {holder} {pointer}");
        value!(self, "OpLoad %p_u {holder}")
    }

    fn load(&mut self) -> String {
        let pointer = self.place();
        value!(self, "OpLoad %u {pointer}")
    }

    fn number(&mut self, depth: usize) -> String {
        let value = match self.random.below(if depth == 0 { 2 } else { 14 }) {
            0 => return self.random.pick(&["%k0", "%k1", "%k2", "%k7", "%max", "%zero"]).to_owned(),
            1 => return self.random.pick(&self.scope.values),
            2..=5 => self.load(),
            6 => self.call().unwrap_or_else(|| self.load()),
            7 => {
                let (condition, yes, no) =
                    (self.condition(depth - 1), self.number(depth - 1), self.number(depth - 1));
                value!(self, "OpSelect %u {condition} {yes} {no}")
            }
            8 => {
                let (vector, index) = (self.vector(depth), self.index());
                match index.strip_prefix("%k").filter(|_| !self.random.one_in(3)) {
                    Some(index) => value!(self, "OpCompositeExtract %u {vector} {index}"),
                    None => value!(self, "OpVectorExtractDynamic %u {vector} {index}"),
                }
            }
            9 => {
                let float = self.float(depth);
                value!(self, "OpBitcast %u {float}")
            }
            10 => {
                let op = self.random.pick(&[
                    "UDiv",
                    "UMod",
                    "SDiv",
                    "SRem",
                    "ShiftLeftLogical",
                    "ShiftRightArithmetic",
                ]);
                let (value, amount) = (self.number(depth - 1), self.random.pick(&["%k1", "%k2", "%k31"]));
                value!(self, "Op{op} %u {value} {amount}")
            }
            _ => {
                let op = self.random.pick(&[
                    "IAdd",
                    "IAdd",
                    "ISub",
                    "IMul",
                    "BitwiseAnd",
                    "BitwiseOr",
                    "BitwiseXor",
                ]);
                let (left, right) = (self.number(depth - 1), self.number(depth - 1));
                value!(self, "Op{op} %u {left} {right}")
            }
        };
        self.scope.values.push(value.clone());
        value
    }

    fn float(&mut self, depth: usize) -> String {
        match self.random.below(if depth == 0 { 2 } else { 5 }) {
            0 => self.random.pick(&["%f0", "%f1", "%f2"]).to_owned(),
            1 => {
                let index = self.index();
                value!(self, "OpConvertUToF %f {index}")
            }
            2 => {
                let value = self.float(depth - 1);
                value!(self, "OpFNegate %f {value}")
            }
            _ => {
                let (op, left, right) = (
                    self.random.pick(&["FAdd", "FSub", "FMul"]),
                    self.float(depth - 1),
                    self.float(depth - 1),
                );
                value!(self, "Op{op} %f {left} {right}")
            }
        }
    }

    fn vector(&mut self, depth: usize) -> String {
        let variables: Vec<_> = self.scope.variables.iter().filter(|found| found.1 == "v").cloned().collect();
        let [a, b, c, d] = [(); 4].map(|()| self.random.below(8));
        match self.random.below(if depth == 0 { 2 } else { 7 }) {
            0 if !variables.is_empty() => value!(self, "OpLoad %v {}", self.random.pick(&variables).0),
            0 | 1 => {
                let parts = [(); 4].map(|()| self.number(0));
                value!(self, "OpCompositeConstruct %v {}", parts.join(" "))
            }
            2 => {
                let (vector, part) = (self.vector(depth - 1), self.number(0));
                value!(self, "OpCompositeInsert %v {part} {vector} {}", a % 4)
            }
            3 => {
                let (vector, part) = (self.vector(depth - 1), self.number(0));
                let pair = value!(self, "OpVectorShuffle %v2 {vector} %init_v {a} {b}");
                let last = value!(self, "OpCompositeExtract %u {vector} {}", c % 4);
                value!(self, "OpCompositeConstruct %v {part} {pair} {last}")
            }
            form => {
                let (left, right) = (self.vector(depth - 1), self.vector(depth - 1));
                match form {
                    4 => value!(self, "OpIAdd %v {left} {right}"),
                    _ => value!(self, "OpVectorShuffle %v {left} {right} {a} {b} {c} {d}"),
                }
            }
        }
    }

    fn condition(&mut self, depth: usize) -> String {
        match self.random.below(if depth == 0 { 6 } else { 9 }) {
            0 => self.random.pick(&["%true", "%false"]).to_owned(),
            1..=5 => {
                let op = self.random.pick(&[
                    "IEqual",
                    "INotEqual",
                    "ULessThan",
                    "SLessThanEqual",
                    "UGreaterThanEqual",
                    "SGreaterThan",
                ]);
                let (left, right) = (self.number(depth), self.number(depth));
                value!(self, "Op{op} %bool {left} {right}")
            }
            6 => {
                let inner = self.condition(depth - 1);
                value!(self, "OpLogicalNot %bool {inner}")
            }
            _ => {
                let op = self.random.pick(&["LogicalAnd", "LogicalOr", "LogicalEqual", "LogicalNotEqual"]);
                let (left, right) = (self.condition(depth - 1), self.condition(depth - 1));
                value!(self, "Op{op} %bool {left} {right}")
            }
        }
    }
}
