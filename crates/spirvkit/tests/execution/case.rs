//! Turns the short notation of the case files into modules, runs them, and checks their results.
//!
//! A file is a common head and cases that each start with `== NAME`. Lines are assembly in any order of
//! sections, with these additions:
//!
//! - `%i32`, `%f32x4`, `%bool` and `%Function_i32` are types, declared on first use.
//! - `f32x2:1,2` is a constant. `i32:5|6|7|8` has a value for each of four work-items; `%id` is theirs.
//! - A constant in place of a result id gives the result's type, and what the result must be.
//! - `%x = Argument TYPE WHAT` is an image whose channels count up from 0, a sampler, a pipe or a queue.
//! - `@items X Y`, `@subgroup N` and `@version V` set the run up; `@finds RULE` expects a finding, and
//!   `@refuses TEXT` an error.

use std::collections::BTreeSet;

use spirvkit::run::{Argument, Checks, Dispatch, ImageLayout, Kernel, Options, Pipe, Scalar};
use spirvkit::spec::{Op, StorageClass};
use spirvkit::text::{AssembleOptions, assemble};
use spirvkit::{Module, Section, val};

#[derive(Default)]
pub struct Case {
    pub name: String,
    is_shader: bool,
    items: Vec<u64>,
    subgroup: Option<u32>,
    version: String,
    findings: Vec<String>,
    pub refusal: Option<String>,
    declared: BTreeSet<String>,
    /// Instructions, each with its section.
    outside: Vec<(Section, String)>,
    interface: Vec<String>,
    parameters: Vec<(String, String)>,
    arguments: Vec<String>,
    variables: Vec<String>,
    body: Vec<String>,
    is_in_function: bool,
    /// For each stored scalar: its line, its type, and its value in each work-item.
    expected: Vec<(String, Scalar, Vec<u64>)>,
}

/// A scalar or vector type's name, as its component and how many there are.
fn numeric(name: &str) -> Option<(Scalar, usize)> {
    let (scalar, count) = name.split_once('x').unwrap_or((name, "1"));
    let scalar = match scalar {
        "bool" => Scalar::Bool,
        "f16" => Scalar::F16,
        "f32" => Scalar::F32,
        "f64" => Scalar::F64,
        _ => Scalar::integer(scalar.strip_prefix('i')?.parse().ok()?)?,
    };
    Some((scalar, count.parse().ok()?))
}

fn literal(token: &str) -> Option<(&str, &str)> {
    token.split_once(':').filter(|(ty, _)| numeric(ty).is_some())
}

pub fn parse(file: &str) -> Vec<Case> {
    let mut parts = file.split("\n== ");
    let head = parts.next().unwrap();
    let case = |text: &str| {
        let (name, lines) = text.split_once('\n').unwrap();
        let is_shader = head.contains("OpCapability Shader");
        let mut case =
            Case { name: name.into(), is_shader, items: vec![1], version: "1.6".into(), ..Case::default() };
        head.lines().for_each(|line| case.line(line.trim()));
        case.start();
        lines.lines().for_each(|line| case.line(line.trim()));
        case
    };
    parts.map(case).collect()
}

impl Case {
    /// Declares `%id`, and the buffer `%out` that results go to.
    fn start(&mut self) {
        let lines = match self.is_shader {
            true => {
                "%words = OpTypeRuntimeArray %i64\nOpDecorate %words ArrayStride 8\n%block = OpTypeStruct %words
                 OpDecorate %block Block\nOpMemberDecorate %block 0 Offset 0\nOpDecorate %out DescriptorSet 0
                 %out = OpVariable %StorageBuffer_block StorageBuffer\nOpDecorate %out Binding 0
                 %index = OpVariable %Input_i32 Input\nOpDecorate %index BuiltIn LocalInvocationIndex
                 %id = OpLoad %i32 %index"
            }
            false => {
                "%out = Argument %CrossWorkgroup_i64\n%index = OpVariable %Input_i64 Input
                 OpDecorate %index BuiltIn GlobalLinearId\n%wide = OpLoad %i64 %index\n%id = OpUConvert %i32 %wide"
            }
        };
        lines.lines().for_each(|line| self.line(line.trim()));
    }

    fn line(&mut self, line: &str) {
        let tokens: Vec<_> = line.split_whitespace().collect();
        match tokens[..] {
            [] | [";", ..] => {}
            ["@items", ref sizes @ ..] => {
                self.items = sizes.iter().map(|size| size.parse().unwrap()).collect()
            }
            ["@subgroup", size] => self.subgroup = size.parse().ok(),
            ["@version", version] => self.version = version.into(),
            ["@finds", rule] => self.findings.push(rule.into()),
            ["@refuses", ref text @ ..] => self.refusal = Some(text.join(" ")),
            [name, "=", "Argument", ty, ref what @ ..] => self.argument(name, ty, &what.join(" ")),
            [result, "=", op, ref operands @ ..] if let Some((ty, values)) = literal(result) => {
                let name = format!("%result{}", self.expected.len());
                self.line(&format!("{name} = {op} %{ty} {}", operands.join(" ")));
                self.expect(line, &name, ty, values);
            }
            _ => self.instruction(&tokens),
        }
    }

    fn argument(&mut self, name: &str, ty: &str, what: &str) {
        self.arguments.extend((!what.is_empty()).then(|| what.into()));
        if !self.is_shader {
            let ty = self.token(ty);
            return self.parameters.push((name.into(), ty));
        }
        self.line(&format!("{name}_variable = OpVariable %UniformConstant_{} UniformConstant", &ty[1..]));
        self.line(&format!("OpDecorate {name}_variable DescriptorSet 0"));
        self.line(&format!("OpDecorate {name}_variable Binding {}", self.arguments.len()));
        self.line(&format!("{name} = OpLoad {ty} {name}_variable"));
    }

    fn instruction(&mut self, tokens: &[&str]) {
        let text = tokens.iter().map(|token| self.token(token)).collect::<Vec<_>>().join(" ");
        let op = Op::from_name(tokens.iter().find(|token| token.starts_with("Op")).unwrap()).expect(&text);
        let is_global = op == Op::Variable || op == Op::UntypedVariableKHR;
        self.is_in_function |= op == Op::Function;
        match Section::of(op) {
            _ if self.is_in_function => self.outside.push((Section::Functions, text)),
            _ if is_global && tokens[4] == "Function" => self.variables.push(text),
            _ if is_global => {
                self.interface
                    .extend((tokens[4] == "Input" || *self.version >= *"1.4").then(|| tokens[0].into()));
                self.outside.push((Section::Globals, text));
            }
            Section::MemoryModel => {
                self.outside.retain(|(section, _)| *section != Section::MemoryModel);
                self.outside.push((Section::MemoryModel, text));
            }
            Section::Globals if !op.is_type() && !op.is_constant() && op != Op::TypeForwardPointer => {
                self.body.push(text)
            }
            section => self.outside.push((section, text)),
        }
        self.is_in_function &= op != Op::FunctionEnd;
    }

    /// The id that a token stands for, declared if this is its first use.
    fn token(&mut self, token: &str) -> String {
        if let Some((ty, values)) = literal(token) {
            return self.constant(ty, values);
        }
        let name = token.strip_prefix('%').unwrap_or_default();
        let declaration = match (numeric(name), name.split_once('_')) {
            (Some((Scalar::Bool, 1)), _) => "OpTypeBool".into(),
            (Some((scalar, 1)), _) if scalar.is_float() => format!("OpTypeFloat {}", scalar.width()),
            (Some((scalar, 1)), _) => format!("OpTypeInt {} 0", scalar.width()),
            (Some((_, count)), _) => format!("OpTypeVector %{} {count}", name.split_once('x').unwrap().0),
            (_, Some((class, pointee))) if StorageClass::from_name(class).is_some() => {
                format!("OpTypePointer {class} %{pointee}")
            }
            _ if name == "void" => "OpTypeVoid".into(),
            _ => return token.into(),
        };
        if self.declared.insert(token.into()) {
            self.declare(&format!("{token} = {declaration}"));
        }
        token.into()
    }

    fn declare(&mut self, line: &str) {
        let text = line.split(' ').map(|token| self.token(token)).collect::<Vec<_>>().join(" ");
        self.outside.push((Section::Globals, text));
    }

    fn constant(&mut self, ty: &str, values: &str) -> String {
        let name = format!("%c{ty}_{}", values.replace('-', "m").replace('|', "o").replace([',', '.'], "_"));
        let (scalar, count) = numeric(ty).unwrap();
        if !self.declared.insert(name.clone()) {
            return name;
        }
        if values.contains('|') {
            self.line(&format!(
                "{name} = OpVectorExtractDynamic %{ty} {ty}x4:{} %id",
                values.replace('|', ",")
            ));
        } else if count > 1 {
            let parts: Vec<_> =
                values.split(',').map(|value| format!("{}:{value}", ty.split_once('x').unwrap().0)).collect();
            self.declare(&format!("{name} = OpConstantComposite %{ty} {}", parts.join(" ")));
        } else {
            let bits = scalar.parse(values).expect(values);
            self.declare(&match scalar.width() {
                1 => format!("{name} = OpConstant{} %bool", if bits == 1 { "True" } else { "False" }),
                64 => format!("{name} = OpConstant %{ty} !{} !{}", bits as u32, bits >> 32),
                _ => format!("{name} = OpConstant %{ty} !{bits}"),
            });
        }
        name
    }

    /// Stores each component of a result in 64 bits.
    fn expect(&mut self, line: &str, result: &str, ty: &str, values: &str) {
        let ((scalar, count), part) = (numeric(ty).unwrap(), ty.split('x').next().unwrap());
        for component in 0..count {
            let (n, width) = (self.expected.len(), scalar.width());
            let value = |item: &str| scalar.parse(item.split(',').nth(component).expect(line)).expect(line);
            self.expected.push((line.into(), scalar, values.split('|').map(value).collect()));
            let extract = if count > 1 {
                format!("OpCompositeExtract %{part} {result} {component}")
            } else {
                format!("OpCopyObject %{part} {result}")
            };
            let widen = match width {
                1 => format!("%long{n} = OpSelect %i64 %part{n} i64:1 i64:0"),
                64 => format!("%long{n} = OpBitcast %i64 %part{n}"),
                _ => format!("%bits{n} = OpBitcast %i{width} %part{n}\n%long{n} = OpUConvert %i64 %bits{n}"),
            };
            let chain = if self.is_shader {
                "OpAccessChain %StorageBuffer_i64 %out i32:0"
            } else {
                "OpPtrAccessChain %CrossWorkgroup_i64 %out"
            };
            let first = n as u64 * self.items.iter().product::<u64>();
            let lines = format!(
                "%part{n} = {extract}\n{widen}\n%slot{n} = OpIAdd %i32 %id i32:{first}\n%place{n} = {chain} %slot{n}\nOpStore %place{n} %long{n}"
            );
            lines.lines().for_each(|line| self.line(line));
        }
    }

    /// The module, which must be valid.
    pub fn module(&mut self) -> Module<'static> {
        let types: Vec<_> = self.parameters.iter().map(|parameter| &*parameter.1).collect();
        self.declare(format!("%main_type = OpTypeFunction %void {}", types.join(" ")).trim());
        let (model, [x, y]) = (
            if self.is_shader { "GLCompute" } else { "Kernel" },
            [0, 1].map(|axis| *self.items.get(axis).unwrap_or(&1)),
        );
        self.outside.push((
            Section::EntryPoints,
            format!("OpEntryPoint {model} %main \"main\" {}", self.interface.join(" ")),
        ));
        if !self.outside.iter().any(|(_, text)| text.contains("LocalSizeId")) {
            self.outside
                .push((Section::ExecutionModes, format!("OpExecutionMode %main LocalSize {x} {y} 1")));
        }
        self.outside.sort_by_key(|(section, _)| *section);
        let mut lines: Vec<_> = self.outside.iter().map(|(_, text)| text.clone()).collect();
        lines.push("%main = OpFunction %void None %main_type".into());
        lines.extend(self.parameters.iter().map(|(name, ty)| format!("{name} = OpFunctionParameter {ty}")));
        lines.push("%entry = OpLabel".into());
        lines.extend(self.variables.iter().chain(&self.body).cloned());
        let text = lines.join("\n") + "\nOpReturn\nOpFunctionEnd";
        let environment = format!("spv{}", self.version).parse().ok();
        let options = AssembleOptions { environment, ..AssembleOptions::default() };
        let module = assemble(&text, &options).unwrap_or_else(|errors| panic!("{errors}"));
        val::validate(&module, &val::Options::default()).unwrap_or_else(|report| panic!("{report}"));
        module
    }

    /// Runs it with and without the optional checks, which take other paths.
    pub fn run(&mut self) {
        let module = self.module();
        for checks in [Checks::default(), Checks::ALL] {
            let options = Options { checks, subgroup_size: self.subgroup, ..Options::default() };
            match (Kernel::new(&module, &options), &self.refusal) {
                (Err(error), Some(text)) => assert!(error.to_string().contains(text), "{error}"),
                (kernel, refusal) => {
                    assert_eq!(refusal, &None);
                    self.dispatch(&mut kernel.unwrap());
                }
            }
        }
    }

    fn dispatch(&self, kernel: &mut Kernel) {
        let items = self.items.iter().product::<u64>() as usize;
        let mut out = vec![0xaaaa_aaaa_aaaa_aaaau64; self.expected.len() * items];
        let mut texels = vec![Vec::new(); self.arguments.len()];
        let mut arguments = vec![Argument::buffer(&mut out)];
        arguments.extend(self.arguments.iter().zip(&mut texels).map(|(what, texels)| argument(what, texels)));
        let report = kernel.dispatch(&Dispatch::new(&*self.items), &mut arguments).unwrap();
        let rules: Vec<_> = report.findings.iter().map(|finding| finding.rule.name()).collect();
        assert_eq!(rules, self.findings, "{:#?}", report.findings);
        for ((line, scalar, values), found) in self.expected.iter().zip(out.chunks(items)) {
            let is_nan = |bits| scalar.is_float() && scalar.float(bits).is_nan();
            let is_right =
                found.iter().zip(values.iter().cycle()).all(|(&a, &b)| a == b || is_nan(a) && is_nan(b));
            let shown =
                |&bits: &u64| if scalar.is_float() { scalar.float(bits) } else { scalar.signed(bits) as f64 };
            assert!(is_right, "{line}\ngives {:?}", found.iter().map(shown).collect::<Vec<_>>());
        }
    }
}

fn argument<'a>(what: &str, texels: &'a mut Vec<u8>) -> Argument<'a> {
    let words: Vec<_> = what.split(' ').collect();
    match words[..] {
        ["queue"] => Argument::Queue,
        ["same", index] => Argument::SameAs(index.parse().unwrap()),
        ["pipe", capacity] => Argument::Pipe(Pipe::new(4, capacity.parse().unwrap()).unwrap()),
        ["sampler", settings] => Argument::Sampler(settings.parse().unwrap()),
        [format, extents, ref sampler @ ..] => {
            let extents: Vec<u32> = extents.split(['x', '/']).map(|extent| extent.parse().unwrap()).collect();
            let [width, height, depth, layers, levels, samples] =
                std::array::from_fn(|at| *extents.get(at).unwrap_or(&1));
            let mut layout = ImageLayout::new(format.parse().unwrap(), [width, height, depth]);
            (layout.layers, layout.levels, layout.samples) = (layers, levels, samples);
            let (scalar, size) = (layout.format.element().0, layout.format.element().0.bytes());
            let bytes = |number: u64| {
                if scalar.is_float() { scalar.from_float(number as f64) } else { number }.to_le_bytes()
            };
            texels.extend(
                (0..).flat_map(|number| bytes(number).into_iter().take(size)).take(layout.bytes().unwrap()),
            );
            match sampler {
                [settings] => Argument::SampledImage(layout, texels, settings.parse().unwrap()),
                _ => Argument::Image(layout, texels),
            }
        }
        _ => panic!("{what} is no argument"),
    }
}
