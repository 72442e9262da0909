//! Seeded properties: modules survive being text, and no input causes a panic.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use spirvkit_core::spec::{Category, ExtInstSet, Op, OperandKind, OperandWalk, Quantifier, Table, Version};
use spirvkit_core::{Header, Instruction, LiteralString, Module};
use spirvkit_text::*;

/// Width, and signedness or encoding, of the types that have ids from 1 up.
const NUMBER_TYPES: [(Op, &[u32]); 16] = [
    (Op::TypeInt, &[32, 0]),
    (Op::TypeInt, &[32, 1]),
    (Op::TypeInt, &[64, 0]),
    (Op::TypeInt, &[64, 1]),
    (Op::TypeInt, &[128, 0]),
    (Op::TypeInt, &[8, 0]),
    (Op::TypeInt, &[16, 1]),
    (Op::TypeFloat, &[16]),
    (Op::TypeFloat, &[32]),
    (Op::TypeFloat, &[64]),
    (Op::TypeFloat, &[16, 0]),
    (Op::TypeFloat, &[8, 4214]),
    (Op::TypeFloat, &[6, 4224]),
    (Op::TypeFloat, &[4, 4225]),
    (Op::TypeFloat, &[8, 4226]),
    (Op::TypeFloat, &[8, 4227]),
];
/// A value of each integer type follows the types, and an import of each set follows those.
const INTEGER_TYPES: u32 = 7;
const FIRST_VALUE: u32 = NUMBER_TYPES.len() as u32 + 1;
const FIRST_SET: u32 = FIRST_VALUE + INTEGER_TYPES;

/// Builds a module from the grammar, with every choice taken from a seed.
struct Generator {
    state: u64,
    words: Vec<u32>,
    bound: u32,
    /// Whether it also writes opcodes, enumerants and sets that the grammar does not have.
    is_from_future: bool,
}

impl Generator {
    fn module(seed: u64, instructions: usize, is_from_future: bool) -> Module<'static> {
        let header = Header::new(Version::new(1, (seed % 7) as u8), 0);
        let mut this = Self { state: seed, words: header.words().to_vec(), bound: 1, is_from_future };
        for (op, operands) in NUMBER_TYPES {
            this.define(op, &[], operands);
        }
        (1..=INTEGER_TYPES).for_each(|integer| this.define(Op::Undef, &[integer], &[]));
        for name in
            ExtInstSet::ALL.iter().map(|set| set.import_name()).chain(is_from_future.then_some("New.set"))
        {
            let mut words = Vec::new();
            LiteralString::from(name).write(&mut words);
            this.define(Op::ExtInstImport, &[], &words);
        }
        (0..instructions).for_each(|_| this.instruction());
        this.words[3] = this.bound;
        Module::from_words(this.words).unwrap()
    }

    fn word(&mut self) -> u32 {
        self.state =
            self.state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.state >> 32) as u32
    }

    fn below(&mut self, end: usize) -> u32 {
        self.word() % end as u32
    }

    fn value_in(&mut self, table: &Table) -> u32 {
        table.entries()[self.below(table.entries().len()) as usize].value
    }

    fn define(&mut self, op: Op, before: &[u32], after: &[u32]) {
        self.words.push(Instruction::first_word(op, 2 + before.len() + after.len()));
        self.words.extend(before.iter().chain([&self.bound]).chain(after));
        self.bound += 1;
    }

    fn instruction(&mut self) {
        let common =
            [Op::Constant, Op::Switch, Op::ExtInst, Op::SpecConstantOp, Op::Decorate, Op::Name, Op::Load];
        let op =
            common.get(self.below(14) as usize).copied().unwrap_or_else(|| Op(self.value_in(Op::table())));
        if matches!(op, Op::TypeInt | Op::TypeFloat | Op::ExtInstImport) {
            return;
        }
        let op = if self.is_from_future && self.below(20) == 0 { Op(60_000) } else { op };
        let start = self.words.len();
        self.words.push(0);
        let mut walk = OperandWalk::new(op.entry().map_or(&[], |entry| entry.operands));
        let mut is_known = op.entry().is_some();
        while is_known && let Some(operand) = walk.next() {
            if operand.quantifier != Quantifier::One && self.below(3) == 0 {
                break;
            }
            is_known = self.operand(op, start, operand.kind, &mut walk);
        }
        for _ in 0..if is_known { 0 } else { 3 } {
            let id = 1 + self.below(self.bound as usize - 1);
            self.words.push(id);
        }
        self.words[start] = Instruction::first_word(op, self.words.len() - start);
    }

    /// Tells whether the grammar knows what follows.
    fn operand(&mut self, op: Op, start: usize, kind: OperandKind, walk: &mut OperandWalk) -> bool {
        let is_new = self.is_from_future && self.below(10) == 0;
        let word = match (kind, op, self.words.len() - start) {
            (_, Op::Constant | Op::SpecConstant, 1) => 1 + self.below(NUMBER_TYPES.len()),
            (_, Op::Switch, 1) => FIRST_VALUE + self.below(INTEGER_TYPES as usize),
            (.., 3) if op.is_ext_inst() => {
                FIRST_SET + self.below(ExtInstSet::ALL.len() + usize::from(is_new))
            }
            (OperandKind::IdResult, ..) => {
                self.bound += 1;
                self.bound - 1
            }
            (OperandKind::LiteralString, ..) => {
                let bytes: Vec<u8> =
                    (0..self.below(9)).map(|_| b"a1_ \"\\;%\n\r\xc3\xff"[self.below(12) as usize]).collect();
                LiteralString(&bytes).write(&mut self.words);
                return true;
            }
            (OperandKind::LiteralContextDependentNumber, ..) => {
                self.number(self.words[start + 1] - if op == Op::Switch { FIRST_VALUE } else { 1 });
                return true;
            }
            (OperandKind::LiteralExtInstInteger, ..) => {
                let Some(set) = ExtInstSet::ALL.get((self.words[start + 3] - FIRST_SET) as usize) else {
                    return false;
                };
                let number = self.value_in(set.instructions());
                walk.continue_with(set.instructions().get(number).unwrap().operands);
                number
            }
            (OperandKind::LiteralSpecConstantOpInteger, ..) => {
                let operation =
                    Op::all().filter(|op| op.is_spec_constant_operation()).nth(self.below(65) as usize);
                walk.continue_with(operation.unwrap().entry().unwrap().operands);
                operation.unwrap().0
            }
            _ => match kind.category() {
                Category::Id => 1 + self.below(self.bound as usize - 1),
                Category::Literal => self.word() >> self.below(32),
                _ if is_new => 1 << 29,
                Category::Mask => self.value_in(kind.enumerants()) | self.value_in(kind.enumerants()),
                _ => self.value_in(kind.enumerants()),
            },
        };
        self.words.push(word);
        !matches!(kind.category(), Category::Value | Category::Mask) || walk.select(kind, word)
    }

    fn number(&mut self, type_index: u32) {
        let (op, operands) = NUMBER_TYPES[type_index as usize];
        for _ in 0..operands[0].div_ceil(32) {
            let (word, unused) = (self.word(), 32u32.saturating_sub(operands[0]));
            let is_signed = op == Op::TypeInt && operands[1] == 1;
            self.words.push(if is_signed { (word as i32 >> unused) as u32 } else { word >> unused });
        }
    }
}

fn text_of(module: &Module<'_>, options: DisassembleOptions) -> Vec<u8> {
    let mut text = Vec::new();
    Disassembler::new(module, &options).write_to(&mut text).unwrap();
    text
}

fn options_from(flags: u16) -> DisassembleOptions {
    let flag = |bit: u16| flags >> bit & 1 != 0;
    DisassembleOptions {
        raw_ids: flag(0),
        no_indent: flag(1),
        nested_indent: flag(2),
        offsets: flag(3),
        comments: flag(4),
        no_header: flag(5),
        reorder_blocks: flag(6),
        color: flag(7),
        handle_unknown_opcodes: flag(8),
    }
}

const KEEP: AssembleOptions = AssembleOptions { environment: None, preserve_numeric_ids: true };

/// Enough instructions for several threads, and enough text for several parts.
#[test]
fn a_large_module_is_the_same_on_every_path() {
    let module = Generator::module(1, 66_000, false);
    let plain = text_of(&module, DisassembleOptions::default());
    let without_colors = |text: Vec<u8>| -> Vec<u8> {
        let mut parts = text.split(|&byte| byte == 0x1b);
        let first = parts.next().unwrap().iter();
        first
            .chain(parts.flat_map(|part| part.iter().skip_while(|&&byte| byte != b'm').skip(1)))
            .copied()
            .collect()
    };
    assert!(
        plain == without_colors(text_of(&module, DisassembleOptions { color: true, ..Default::default() }))
    );
    let streamed = assemble_from(&plain[..], &AssembleOptions::default()).unwrap().unwrap();
    assert!(streamed == assemble(&plain, &AssembleOptions::default()).unwrap().words());
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(2), failure_persistence: None, cases: 128, ..Default::default() })]

    #[test]
    fn a_module_survives_text(seed: u64, flags in 0..32u16) {
        let module = Generator::module(seed, 60, false);
        prop_assert_eq!(Disassembler::new(&module, &DisassembleOptions::default()).damage().to_vec(), []);
        let again = assemble(text_of(&module, options_from(flags | 1)), &KEEP).unwrap();
        prop_assert_eq!(again.words(), module.words());
    }

    #[test]
    fn friendly_names_only_renumber(seed: u64) {
        let module = Generator::module(seed, 60, false);
        let [named, numbered] = [0, 1].map(|raw| assemble(text_of(&module, options_from(raw)), &Default::default()).unwrap());
        prop_assert_eq!(named.words(), numbered.words());
    }

    #[test]
    fn a_module_from_a_newer_compiler_survives_without_flags(seed: u64, flags in 0..32u16) {
        let module = Generator::module(seed, 60, true);
        prop_assert_eq!(Disassembler::new(&module, &DisassembleOptions::default()).damage().to_vec(), []);
        let again = assemble(text_of(&module, options_from(flags)), &AssembleOptions::default()).unwrap();
        prop_assert_eq!(again.words(), module.words());
    }

    /// With a source map, every line goes through the parser.
    #[test]
    fn repeated_lines_mean_what_the_parser_says(seed: u64, keeps_ids: bool, edits in prop::collection::vec((any::<usize>(), any::<usize>()), 0..3)) {
    const SLIPS: &[&[u8]] = &[b"\n", b"\r\n", b" ", b"\t", b"; x", b" %1", b" 1", b"\n%1", b"\n!1", b"\"", b"\\", b" = ", b"|", b" OpNop"];
    let text = String::from_utf8_lossy(&text_of(&Generator::module(seed, 40, false), options_from(0))).into_owned();
    let repeatable: String = text.split_inclusive('\n').filter(|line| !line.contains("OpType") && !line.contains("Import")).collect();
    let mut text = [text, repeatable.repeat(3)].concat().into_bytes();
    for (at, slip) in edits {
    let blanks: Vec<usize> = (0..text.len()).filter(|&at| text[at] == b'\n' || text[at] == b' ' && at > 0 && text[at - 1] != b' ').collect();
    let at = blanks[at % blanks.len()];
    text.splice(at..at, SLIPS[slip % SLIPS.len()].iter().copied());
    }
    let options = AssembleOptions { preserve_numeric_ids: keeps_ids, ..KEEP };
    let parsed = assemble_with_map(&text, &options).map(|(module, _)| module.into_words());
    prop_assert_eq!(assemble(&text, &options).map(Module::into_words), parsed);
    }

    #[test]
    fn any_words_are_shown_or_refused(seed: u64, flags: u16, edits in prop::collection::vec((any::<usize>(), 0..300u32), 1..30)) {
        let mut words = Generator::module(seed, 40, true).into_words();
        for (at, value) in edits {
            let at = 1 + at % (words.len() - 1);
            words[at] = words[at] & 0xffff_0000 | value;
        }
        let (module, _) = Module::salvage(words.into()).unwrap();
        let lines = text_of(&module, options_from(flags)).iter().filter(|&&byte| byte == b'\n').count();
        prop_assert!(lines >= module.instruction_count() as usize);
        let printer = Printer::new(&module);
        prop_assert!(module.instructions().all(|instruction| printer.instruction(instruction).contains("Op")));
    }

    #[test]
    fn any_text_is_assembled_or_refused(seed: u64, cut: usize, edits in prop::collection::vec((any::<usize>(), any::<u8>()), 0..30)) {
        const SLIPS: &[u8] = b"%=!\"\\;\n |(),.-09x";
        let mut text = text_of(&Generator::module(seed, 40, seed % 2 == 0), options_from(2));
        text.truncate(1 + cut % text.len());
        for (at, byte) in edits {
            let at = at % text.len();
            text[at] = SLIPS.get(usize::from(byte % 24)).copied().unwrap_or(byte);
        }
        match assemble_with_map(&text, &AssembleOptions::default()) {
            Ok((module, map)) => prop_assert!(module.instructions().all(|found| map.line(found.index()).is_some())),
            Err(Errors(errors)) => {
                prop_assert!(errors.is_sorted_by_key(|error| error.line));
                prop_assert!(errors.iter().all(|error| error.marked_line().contains('^')));
            }
        }
        let dump = [b"0x07230203, ", &text[..]].concat();
        prop_assert!(read_hex_dump(dump).is_some());
    }
}
