//! Runs what `from_llvm` makes of types and intrinsics that SPIR-V lacks, and checks the results.

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use spirvkit_bitcode::{self as ir, BinaryOp, CastOp, ConstantKind, Op, Predicate, Type, TypeId, Value};
use spirvkit_core::Module;
use spirvkit_llvm::{FromLlvmOptions, Translation, from_llvm, from_llvm_module};
use spirvkit_run::{Argument, Dispatch, ImageLayout, Kernel};

fn kernel(translation: Translation) -> Kernel {
    let module = Module::from_words(translation.words).unwrap();
    spirvkit_val::validate(&module, &Default::default()).unwrap();
    Kernel::new(&module, &Default::default()).unwrap()
}

fn fixture(name: &str) -> Kernel {
    let bitcode = std::fs::read(format!("{}/tests/fixtures/{name}.bc", env!("CARGO_MANIFEST_DIR"))).unwrap();
    kernel(from_llvm(&bitcode, &FromLlvmOptions::default()).unwrap())
}

fn run(kernel: &mut Kernel, work_items: u64, arguments: &mut [Argument<'_>]) {
    let findings = kernel.dispatch(&Dispatch::new([work_items]), arguments).unwrap().findings;
    assert!(findings.is_empty(), "{findings:?}");
}

#[test]
fn what_clang_makes_of_plain_integers() {
    let input = [0, 1, 6, 163_851, 2_147_450_884, 2_147_483_661, u32::MAX - 1, u32::MAX];
    let expected = input.map(|x| {
        let picked = [x / 5, x.wrapping_mul(x), !x, x >> 1][x as usize & 3];
        [
            picked,
            (0..x >> 15).fold(0, u32::wrapping_add),
            x.reverse_bits() >> 28,
            input[..4].contains(&x).into(),
        ]
    });
    for name in ["odd-widths.opaque", "odd-widths.debug"] {
        let mut output = [[0u32; 4]; 8];
        run(&mut fixture(name), 8, &mut [Argument::input(&input), Argument::buffer(&mut output)]);
        assert_eq!(output, expected, "{name}");
    }
}

#[test]
fn odd_types_in_memory_and_initialisers() {
    let mut output = [0i32; 6];
    run(&mut fixture("odd-types"), 1, &mut [Argument::buffer(&mut output), Argument::value(1)]);
    assert_eq!(output, [-2, 30, 13, 20, 99, 7]);
}

#[test]
fn memory_intrinsics_and_atomics() {
    let mut words: [u32; 10] = std::array::from_fn(|index| index as u32);
    run(&mut fixture("memory"), 1, &mut [Argument::buffer(&mut words), Argument::value(8)]);
    assert_eq!(words, [0, 1, 3, 3, 0x0808_0808, 8, 2f32.to_bits(), u32::MAX, 80, 90]);
}

#[test]
fn loops_with_hints_keep_their_meaning() {
    for name in ["loops.typed", "loops.debug"] {
        for (stop, sum) in [(99, 28), (2, 3)] {
            let mut words = [0, 0, 0, 1, stop, 10u32];
            run(&mut fixture(name), 1, &mut [Argument::buffer(&mut words), Argument::value(5)]);
            assert_eq!(words, [sum, 21, 4, 17, stop, 12], "{name}");
        }
    }
    for (bound, expected) in [(3, [3, 0]), (6, [6, 0]), (7, [9, 0]), (20, [24, 9]), (55, [60, 0x0909])] {
        let mut words = [0u32; 2];
        run(&mut fixture("loop-shapes"), 1, &mut [Argument::buffer(&mut words), Argument::value(bound)]);
        assert_eq!(words, expected, "{bound}");
    }
}

#[test]
fn images_and_samplers_are_chosen_at_run_time() {
    let layout = ImageLayout::new("r32i".parse().unwrap(), [1, 1, 1]);
    for (count, expected) in [(2, [7, 8, -1, -1]), (3, [0, 0, 0, -1]), (4, [8, 7, 8, 7])] {
        let mut output = [-1i32; 4];
        let [a, b] = [&[7i32], &[8]].map(|texel| Argument::input_image(layout, texel));
        run(&mut fixture("choices"), 1, &mut [a, b, Argument::buffer(&mut output), Argument::value(count)]);
        assert_eq!(output, expected);
    }
}

/// Two operands of `bits` bits, and a distance to shift by that is less than that.
#[derive(Clone, Copy, Debug)]
struct Operands {
    bits: u32,
    a: u128,
    b: u128,
    distance: u32,
}

impl Operands {
    fn max(self) -> u128 {
        u128::MAX >> (128 - self.bits)
    }

    fn signed(self, value: u128) -> i128 {
        (value << (128 - self.bits)) as i128 >> (128 - self.bits)
    }

    /// A signed operation's result, unless it does not fit.
    fn exact(self, operation: fn(i128, i128) -> Option<i128>) -> Option<i128> {
        operation(self.signed(self.a), self.signed(self.b))
            .filter(|&result| self.signed(result as u128) == result)
    }

    /// The bound on the side of zero that `a` is on.
    fn bound(self) -> i128 {
        (self.max() / 2 + u128::from(self.signed(self.a) < 0)) as i128
    }

    /// `b`, as a divisor that is neither 0 nor -1.
    fn divisor(self) -> u128 {
        self.b & !2 | 1
    }
}

#[derive(Clone, Copy, Debug)]
enum Form {
    Binary(BinaryOp),
    Compare(Predicate),
    /// An intrinsic, and which of `a`, `b` and the distance it takes.
    Call(&'static str, &'static [usize]),
    /// The flag of an intrinsic that reports overflow.
    Overflow(&'static str),
    /// A conversion to `double`, and a saturating one back.
    ThroughDouble(CastOp, &'static str),
}

type Case = (Form, fn(Operands) -> u128);

const CASES: &[Case] = &[
    (Form::Binary(BinaryOp::Add), |o| o.a.wrapping_add(o.b)),
    (Form::Binary(BinaryOp::Sub), |o| o.a.wrapping_sub(o.b)),
    (Form::Binary(BinaryOp::Mul), |o| o.a.wrapping_mul(o.b)),
    (Form::Binary(BinaryOp::Xor), |o| o.a ^ o.b),
    (Form::Binary(BinaryOp::UDiv), |o| o.a / o.divisor()),
    (Form::Binary(BinaryOp::SRem), |o| (o.signed(o.a) % o.signed(o.divisor())) as u128),
    (Form::Binary(BinaryOp::Shl), |o| o.a << o.distance),
    (Form::Binary(BinaryOp::LShr), |o| o.a >> o.distance),
    (Form::Binary(BinaryOp::AShr), |o| (o.signed(o.a) >> o.distance) as u128),
    (Form::Compare(Predicate::Ne), |o| (o.a != o.b).into()),
    (Form::Compare(Predicate::Ule), |o| (o.a <= o.b).into()),
    (Form::Compare(Predicate::Sgt), |o| (o.signed(o.a) > o.signed(o.b)).into()),
    (Form::Call("abs", &[0]), |o| o.signed(o.a).unsigned_abs()),
    (Form::Call("smin", &[0, 1]), |o| o.signed(o.a).min(o.signed(o.b)) as u128),
    (Form::Call("ctpop", &[0]), |o| o.a.count_ones().into()),
    (Form::Call("ctlz", &[0]), |o| (o.a.leading_zeros() - (128 - o.bits)).into()),
    (Form::Call("cttz", &[0]), |o| o.a.trailing_zeros().min(o.bits).into()),
    (Form::Call("bitreverse", &[0]), |o| o.a.reverse_bits() >> (128 - o.bits)),
    (Form::Call("fshl", &[0, 1, 2]), |o| o.a << o.distance | o.b.unbounded_shr(o.bits - o.distance)),
    (Form::Call("fshr", &[0, 0, 2]), |o| o.a >> o.distance | o.a.unbounded_shl(o.bits - o.distance)),
    (Form::Call("uadd.sat", &[0, 1]), |o| o.a.saturating_add(o.b).min(o.max())),
    (Form::Call("ssub.sat", &[0, 1]), |o| o.exact(i128::checked_sub).unwrap_or(o.bound()) as u128),
    (Form::Overflow("sadd"), |o| o.exact(i128::checked_add).is_none().into()),
    (Form::Overflow("smul"), |o| o.exact(i128::checked_mul).is_none().into()),
    (Form::Overflow("umul"), |o| o.a.checked_mul(o.b).is_none_or(|product| product > o.max()).into()),
    (Form::ThroughDouble(CastOp::UiToFp, "fptoui.sat"), |o| (o.a as f64 as u128).min(o.max())),
    (Form::ThroughDouble(CastOp::SiToFp, "fptosi.sat"), |o| {
        (o.signed(o.a) as f64 as i128).min((o.max() / 2) as i128) as u128
    }),
];

/// Writes a kernel whose two arguments are buffers of `i128`, one for each element of each value.
struct Writer {
    module: ir::Module,
    body: ir::Body,
    /// The length of vectors, or `None` for scalars.
    length: Option<u32>,
}

impl Writer {
    fn ty(&mut self, ty: Type) -> TypeId {
        self.module.types.intern(ty)
    }

    fn shaped(&mut self, element: Type) -> TypeId {
        let element = self.ty(element);
        self.length.map_or(element, |length| self.ty(Type::Vector { element, length }))
    }

    fn add(&mut self, op: Op, ty: TypeId) -> Value {
        self.body.instructions.push(ir::Inst { op, ty, location: None });
        Value::Inst(ir::InstId::new(self.body.instructions.len() - 1))
    }

    fn index(&mut self, index: u32) -> Value {
        let ty = self.ty(Type::Int(32));
        self.module.add_constant(ty, ConstantKind::Bits(index.into()))
    }

    fn function(
        &mut self,
        name: String,
        result: TypeId,
        parameters: Vec<TypeId>,
    ) -> (ir::FunctionId, TypeId) {
        let ty = self.ty(Type::Function { result, parameters: parameters.into(), variadic: false });
        let pointer_type = self.ty(Type::Pointer { address_space: 0, pointee: None });
        let (convention, linkage) = (ir::CallingConvention::SPIR_KERNEL, ir::Linkage::External);
        let function = ir::Function {
            name,
            ty,
            pointer_type,
            convention,
            linkage,
            attributes: None,
            attachments: Vec::new(),
            body: None,
        };
        self.module.functions.push(function);
        (ir::FunctionId::new(self.module.functions.len() - 1), ty)
    }

    fn call(&mut self, name: &str, arguments: &[Value], result: TypeId) -> Value {
        let parameters =
            arguments.iter().map(|&value| self.module.type_of(value, &self.body).unwrap()).collect();
        let (callee, signature) = self.function(format!("llvm.{name}"), result, parameters);
        let arguments = self.module.lists.values.add(arguments.iter().copied());
        let (convention, flags) = Default::default();
        let call = ir::Call {
            callee: Value::Function(callee),
            signature,
            arguments,
            attributes: None,
            convention,
            flags,
            tail: false,
        };
        self.add(Op::Call(call), result)
    }

    /// Calls `visit` with the index and the address of each element of value `slot` in a buffer.
    fn each_element(&mut self, buffer: u32, slot: usize, mut visit: impl FnMut(&mut Self, Value, Value)) {
        let (source, count) = (self.ty(Type::Int(128)), self.length.unwrap_or(1));
        for lane in 0..count {
            let (index, place) = (self.index(lane), self.index(slot as u32 * count + lane));
            let indices = self.module.lists.values.add([place]);
            let address =
                Op::GetElementPtr { source, base: Value::Argument(buffer), indices, inbounds: true };
            let address = self.add(address, self.body.arguments[0]);
            visit(self, index, address);
        }
    }

    fn load(&mut self, slot: usize, ty: TypeId) -> Value {
        let mut whole = self.module.add_constant(ty, ConstantKind::Poison);
        self.each_element(0, slot, |w, index, pointer| {
            let element = w.add(Op::Load { pointer, access: ACCESS }, w.module.types.scalar(ty));
            whole =
                w.length.map_or(element, |_| w.add(Op::InsertElement { vector: whole, element, index }, ty));
        });
        whole
    }

    fn store(&mut self, slot: usize, whole: Value) {
        let (element, void) =
            (self.module.types.scalar(self.module.type_of(whole, &self.body).unwrap()), self.ty(Type::Void));
        self.each_element(1, slot, |w, index, pointer| {
            let value =
                w.length.map_or(whole, |_| w.add(Op::ExtractElement { vector: whole, index }, element));
            w.add(Op::Store { pointer, value, access: ACCESS }, void);
        });
    }

    fn case(&mut self, form: Form, ty: TypeId, inputs: [Value; 4]) -> Value {
        let ([left, right, distance, divisor], flags) = (inputs, ir::Flags::default());
        let flag = self.shaped(Type::Int(1));
        match form {
            Form::Binary(op) => {
                let right = match op {
                    BinaryOp::Shl | BinaryOp::LShr | BinaryOp::AShr => distance,
                    BinaryOp::UDiv | BinaryOp::SRem => divisor,
                    _ => right,
                };
                self.add(Op::Binary { op, left, right, flags }, ty)
            }
            Form::Compare(predicate) => self.add(Op::Compare { predicate, left, right, flags }, flag),
            Form::Call(name, picks) => {
                self.call(name, &picks.iter().map(|&pick| inputs[pick]).collect::<Vec<_>>(), ty)
            }
            Form::Overflow(name) => {
                let pair = self.ty(Type::Struct { name: None, fields: [ty, flag].into(), packed: false });
                let aggregate = self.call(&format!("{name}.with.overflow"), &[left, right], pair);
                let indices = self.module.lists.indices.add([1]);
                self.add(Op::ExtractValue { aggregate, indices }, flag)
            }
            Form::ThroughDouble(op, back) => {
                let double = self.shaped(Type::Double);
                let converted = self.add(Op::Cast { op, value: left }, double);
                self.call(back, &[converted], ty)
            }
        }
    }
}

const ACCESS: ir::Access =
    ir::Access { align: ir::Align(4), volatile: false, ordering: ir::Ordering::NotAtomic, scope: 1 };

fn all_cases(bits: u32, length: Option<u32>) -> Kernel {
    let mut w = Writer {
        module: ir::Module { triple: "spir64".into(), ..Default::default() },
        body: Default::default(),
        length,
    };
    let (ty, void) = (w.shaped(Type::Int(bits)), w.ty(Type::Void));
    w.body.arguments = vec![w.ty(Type::Pointer { address_space: 1, pointee: None }); 2];
    let (id, _) = w.function("k".into(), void, w.body.arguments.clone());
    let inputs = [0, 1, 2, 3].map(|slot| w.load(slot, ty));
    for (slot, &(form, _)) in CASES.iter().enumerate() {
        let result = w.case(form, ty, inputs);
        w.store(slot, result);
    }
    w.add(Op::Return(None), void);
    w.body.block_ends.push(w.body.instructions.len() as u32);
    w.module.functions[id.index()].body = Some(w.body);
    kernel(from_llvm_module(&w.module, &FromLlvmOptions::default()).unwrap())
}

fn operands(bits: u32) -> impl Strategy<Value = Operands> {
    let max = u128::MAX >> (128 - bits);
    let edges = prop::sample::select(vec![0, 1, max, max / 2, max / 2 + 1]);
    let any_size =
        (any::<i128>(), 128 - bits..128).prop_map(move |(value, drop)| (value >> drop) as u128 & max);
    let value = prop_oneof![1 => edges, 3 => any_size];
    (value.clone(), value, 0..bits).prop_map(move |(a, b, distance)| Operands { bits, a, b, distance })
}

#[test]
fn integers_of_every_width_and_shape() {
    let scalars = [3, 16, 24, 33, 64, 65, 128].map(|bits| (bits, None));
    for (bits, length) in scalars.into_iter().chain([(4, Some(4)), (32, Some(5)), (70, Some(2))]) {
        let (mut kernel, lanes) = (all_cases(bits, length), length.unwrap_or(1) as usize);
        let mut runner = TestRunner::deterministic();
        for _ in 0..24 {
            let all = prop::collection::vec(operands(bits), lanes).new_tree(&mut runner).unwrap().current();
            let slots: [fn(&Operands) -> u128; 4] =
                [|o| o.a, |o| o.b, |o| o.distance.into(), |o| o.divisor()];
            let input: Vec<_> = slots.iter().flat_map(|slot| all.iter().map(slot)).collect();
            let mut output = vec![0u128; CASES.len() * lanes];
            run(&mut kernel, 1, &mut [Argument::input(&input), Argument::buffer(&mut output)]);
            for ((form, expected), results) in CASES.iter().zip(output.chunks(lanes)) {
                let expected: Vec<_> = all.iter().map(|&lane| expected(lane) & lane.max()).collect();
                assert_eq!(results, expected, "{form:?} of {all:?}");
            }
        }
    }
}
