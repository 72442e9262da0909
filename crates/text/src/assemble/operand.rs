//! Parsing an instruction's operands.

use spirvkit_core::spec::{
    Category, Entry, ExtInstSet, Op, OperandInfo, OperandKind, OperandWalk, Quantifier,
};
use spirvkit_core::{Context, Id, LiteralString};

use super::error::{Fault, Step, names_in, quoted};
use super::statement::{IdToken, Parser};
use crate::number::{NumberError, NumberType, short_decimal};

impl Parser<'_, '_> {
    pub fn operands(&mut self, entry: &'static Entry) -> Step {
        let (op, mut walk) = (Op(entry.value), OperandWalk::new(entry.operands));
        while let Some(expected) = walk.next() {
            if expected.kind == OperandKind::IdResult {
                self.result_id()?;
                continue;
            }
            // An opcode where an operation belongs is more likely a slip than a new instruction.
            if self.lexer.is_past_instruction() && !self.is_misplaced_opcode(expected.kind) {
                return if expected.quantifier == Quantifier::One {
                    Err(self.missing(entry, expected))
                } else {
                    Ok(())
                };
            }
            match self.lexer.token {
                [b'%', ..] if expected.kind.category() == Category::Id => self.id(self.id_token())?,
                [b'!', ..] => return self.immediate_operands(expected.kind),
                _ => self.literal_or_name(op, expected, &mut walk)?,
            }
            self.lexer.advance();
        }
        Ok(())
    }

    #[inline(always)]
    fn is_misplaced_opcode(&self, expected: OperandKind) -> bool {
        expected == OperandKind::LiteralSpecConstantOpInteger && self.lexer.token.starts_with(b"Op")
    }

    #[cold]
    fn missing(&self, entry: &Entry, operand: OperandInfo) -> Box<Fault> {
        let end = self.lexer.previous_end;
        Fault::new(end..end, format_args!("{} ends before its {} operand", entry.name, operand.name))
    }

    #[inline(always)]
    fn result_id(&mut self) -> Step {
        if let Some(token) = self.result { self.id(token) } else { Ok(()) }
    }

    #[inline(always)]
    fn id(&mut self, token: IdToken<'_>) -> Step {
        let id = self
            .module
            .ids
            .resolve(token.name, token.name_length)
            .map_err(|why| Fault::new(token.span(), why))?;
        self.module.words.push(id.0);
        if let Some(map) = &mut self.module.map {
            map.add_name(id, token.span());
        }
        Ok(())
    }

    /// After an immediate, the grammar no longer says what the operands are.
    #[cold]
    fn immediate_operands(&mut self, replaced: OperandKind) -> Step {
        self.raw_operand()?;
        if replaced == OperandKind::IdResultType {
            self.result_id()?;
        }
        self.raw_operands()
    }

    pub fn raw_operands(&mut self) -> Step {
        while !self.lexer.is_past_instruction() {
            self.raw_operand()?;
        }
        Ok(())
    }

    /// An operand whose form alone tells what it is.
    pub fn raw_operand(&mut self) -> Step {
        let token = self.lexer.token;
        match token {
            [b'%', ..] => self.id(self.id_token())?,
            [b'"', ..] => self.string()?,
            [b'!', ..] => {
                let word = self.number(NumberType::U32, 1)?;
                self.module.words.push(word as u32);
            }
            [b'0'..=b'9' | b'+' | b'-' | b'.', ..] => self.push_number(match token {
                _ if token.contains(&b'.') => NumberType::F32,
                [b'-', ..] => NumberType::I32,
                _ => NumberType::U32,
            })?,
            _ => return Err(self.expected("a number, a string or an id among raw words")),
        }
        self.lexer.advance();
        Ok(())
    }

    #[inline(always)]
    fn literal_or_name(&mut self, op: Op, expected: OperandInfo, walk: &mut OperandWalk) -> Step {
        match expected.kind {
            OperandKind::LiteralInteger => match short_decimal(self.lexer.onward(), self.lexer.token.len()) {
                Some(number) => {
                    self.module.words.push(number);
                    Ok(())
                }
                None => self.push_number(NumberType::U32),
            },
            OperandKind::LiteralFloat => self.push_number(NumberType::F32),
            OperandKind::LiteralContextDependentNumber => self.push_number(self.literal_type(op)?),
            OperandKind::LiteralString if op == Op::ExtInstImport => self.import_name(),
            OperandKind::LiteralString => self.string(),
            OperandKind::LiteralExtInstInteger => self.extended_instruction(walk),
            OperandKind::LiteralSpecConstantOpInteger => self.operation(walk),
            kind if kind.category() == Category::Id => {
                Err(self.expected(format_args!("an id for the {} operand", expected.name)))
            }
            kind => {
                let value = self.enumerants(kind)?;
                walk.select(kind, value);
                self.module.words.push(value);
                Ok(())
            }
        }
    }

    /// Word number `at` of the instruction in hand.
    fn written_id(&self, at: usize) -> Id {
        Id(self.module.words[self.first_word + at])
    }

    fn literal_type(&self, op: Op) -> Step<NumberType> {
        let number_type = |id| self.module.types.get(&id).copied().flatten();
        let first = self.written_id(1);
        if op != Op::Switch {
            let message = "a literal needs a result type that is an integer or float type declared before it";
            return number_type(first).ok_or_else(|| self.fault_through(&[first], message));
        }
        let selector_type = Id(self.module.value_types[first]);
        let message = "a case needs a selector that is a scalar integer defined before it";
        number_type(selector_type)
            .filter(|found| matches!(found, NumberType::Integer { .. }))
            .ok_or_else(|| self.fault_through(&[first, selector_type], message))
    }

    /// The bits of the token in hand, less its first `prefix` bytes.
    #[inline]
    pub fn number(&self, number_type: NumberType, prefix: usize) -> Step<u64> {
        number_type.parse(&self.lexer.token[prefix..]).map_err(|error| self.bad_number(number_type, error))
    }

    #[cold]
    fn bad_number(&self, number_type: NumberType, error: NumberError) -> Box<Fault> {
        let token = quoted(self.lexer.token);
        let message = match error {
            NumberError::Syntax => return self.expected(format_args!("a literal {number_type}")),
            NumberError::Range => format!("{token} is out of range for the {number_type} here"),
            NumberError::Negative => format!("{token} is negative, but the literal here is unsigned"),
            NumberError::Inexact => format!("this float type has no value that is exactly {token}"),
            NumberError::Unsupported => {
                format!("this {number_type} type takes only raw words, written as `!N`")
            }
        };
        Fault::new(self.lexer.span(), message)
    }

    #[inline]
    fn push_number(&mut self, number_type: NumberType) -> Step {
        let bits = self.number(number_type, 0)?;
        self.module.words.push(bits as u32);
        if number_type.word_count() > 1 {
            self.module.words.push((bits >> 32) as u32);
        }
        Ok(())
    }

    #[inline(never)]
    fn string(&mut self) -> Step {
        let Some(mut rest) = self.lexer.token.strip_prefix(b"\"") else {
            return Err(self.expected("a string"));
        };
        let fault = |message| Err(Fault::new(self.lexer.span(), message));
        let mut unescaped = Vec::new();
        let text = loop {
            match rest.split_at(memchr::memchr3(b'"', b'\\', 0, rest).unwrap_or(rest.len())) {
                (plain, b"\"") if unescaped.is_empty() => break plain,
                (plain, b"\"") => {
                    unescaped.extend(plain);
                    break &unescaped;
                }
                (_, [0, ..] | [b'\\', 0, ..]) => return fault("a string cannot hold a zero byte"),
                (plain, [b'\\', escaped, after @ ..] | [escaped @ b'"', after @ ..]) => {
                    unescaped.extend(plain.iter().chain([escaped]));
                    rest = after;
                }
                _ => return fault("this string does not end with a closing quote"),
            }
        };
        LiteralString(text).write(&mut self.module.words);
        Ok(())
    }

    #[inline(never)]
    fn import_name(&mut self) -> Step {
        self.string()?;
        let name = LiteralString::read(&self.module.words[self.first_word + 2..]);
        if Context::of_import(name) != Context::None {
            return Ok(());
        }
        let message = format_args!("{} is not a known extended instruction set", quoted(self.lexer.token));
        let known = ExtInstSet::ALL.iter().map(|set| set.import_name());
        Err(Fault::new(self.lexer.span(), message).suggesting(self.nearest(name.0, known)))
    }

    #[inline(never)]
    fn extended_instruction(&mut self, walk: &mut OperandWalk) -> Step {
        let (token, import) = (self.lexer.token, self.written_id(3));
        let set = match self.module.imports.get(&import) {
            Some(&Context::Set(set)) => set,
            Some(_) => return self.push_number(NumberType::U32),
            None => {
                return Err(
                    self.fault_through(&[import], "the set before this name is no earlier OpExtInstImport")
                );
            }
        };
        if set.is_non_semantic() {
            walk.allow_more_ids();
        }
        let instructions = crate::instructions_in_text(set);
        match instructions.named(token) {
            Some(entry) => {
                self.module.words.push(entry.value);
                walk.continue_with(entry.operands);
                Ok(())
            }
            None if set.is_non_semantic() && token[0].is_ascii_digit() => self.push_number(NumberType::U32),
            None => {
                let message =
                    format_args!("{} is not an instruction of {}", quoted(token), set.import_name());
                Err(Fault::new(self.lexer.span(), message)
                    .suggesting(self.nearest(token, names_in(instructions))))
            }
        }
    }

    /// The opcode in an `OpSpecConstantOp`, which is written without its `Op`.
    #[inline(never)]
    fn operation(&mut self, walk: &mut OperandWalk) -> Step {
        let token = self.lexer.token;
        let entry = Op::table().named([b"Op", token].concat());
        let Some(entry) = entry.filter(|entry| Op(entry.value).is_spec_constant_operation()) else {
            let operations = Op::all().filter(|op| op.is_spec_constant_operation());
            let names = operations.filter_map(|op| op.name()?.strip_prefix("Op"));
            let message = format_args!("{} is not an operation of OpSpecConstantOp", quoted(token));
            return Err(Fault::new(self.lexer.span(), message).suggesting(self.nearest(token, names)));
        };
        self.module.words.push(entry.value);
        walk.continue_with(entry.operands);
        Ok(())
    }

    /// The value of an enum's name, or of a mask's names joined by `|`.
    #[inline(always)]
    fn enumerants(&mut self, kind: OperandKind) -> Step<u32> {
        self.keyword(kind.enumerants()).map_or_else(|| self.joined_enumerants(kind), |entry| Ok(entry.value))
    }

    #[inline(never)]
    fn joined_enumerants(&self, kind: OperandKind) -> Step<u32> {
        let (table, token) = (kind.enumerants(), self.lexer.token);
        let (mut start, mut mask) = (self.lexer.start, 0);
        for name in token.split(|&byte| byte == b'|' && kind.category() == Category::Mask) {
            let Some(entry) = table.named(name) else {
                let shown = quoted(if name.is_empty() { token } else { name });
                let fault = Fault::new(
                    start..start + name.len(),
                    format_args!("{shown} is not a known {}", kind.name()),
                );
                return Err(fault.suggesting(self.nearest(name, names_in(table))));
            };
            mask |= entry.value;
            start += name.len() + 1;
        }
        Ok(mask)
    }
}
