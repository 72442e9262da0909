//! Parsing one instruction after another, and going on after a mistake.

use std::ops::Range;

use spirvkit_core::limits::{MAX_INSTRUCTION_WORDS, MAX_SUGGESTIONS};
use spirvkit_core::spec::{Entry, FPEncoding, Op, Table};
use spirvkit_core::{Context, Id, Instruction};

use super::Assembler;
use super::error::{Fault, Step, names_in, nearest, quoted};
use super::lexer::Lexer;
use crate::number::{FloatFormat, NumberType};

/// A token that starts with `%`.
#[derive(Clone, Copy)]
pub(super) struct IdToken<'t> {
    /// The text from after the `%` on.
    pub name: &'t [u8],
    pub name_length: usize,
    pub start: usize,
}

impl IdToken<'_> {
    pub fn span(self) -> Range<usize> {
        self.start..self.start + 1 + self.name_length
    }
}

pub(super) struct Parser<'a, 't> {
    pub module: &'a mut Assembler,
    pub lexer: Lexer<'t>,
    /// Where the instruction in hand starts among the words.
    pub first_word: usize,
    /// Kept until the result's place among the words comes.
    pub result: Option<IdToken<'t>>,
}

impl<'a, 't> Parser<'a, 't> {
    pub fn new(module: &'a mut Assembler, lexer: Lexer<'t>) -> Self {
        Self { module, lexer, first_word: 0, result: None }
    }

    /// Parses all that is sure to be whole, and tells where the rest starts.
    pub fn statements(&mut self, text: &[u8]) -> usize {
        while !self.lexer.is_at_end() {
            if self.module.map.is_none() {
                let start = self.module.usual_lines(text, self.lexer.start);
                self.lexer.skip_to(start);
            }
            let start = self.lexer.start;
            (self.first_word, self.result) = (self.module.words.len(), None);
            let fault = self.statement().err().inspect(|fault| self.skip_statement(start, fault));
            if self.lexer.is_starved() {
                self.module.words.truncate(self.first_word);
                return start;
            }
            if let Some(fault) = fault {
                self.report(text, *fault);
            } else if let Some(map) = &mut self.module.map {
                map.add_statement(self.first_word, start..self.lexer.previous_end);
            } else {
                self.module.learn_ending(text, self.first_word, self.lexer.previous_end);
            }
        }
        text.len()
    }

    #[cold]
    fn skip_statement(&mut self, start: usize, fault: &Fault) {
        let blamed = if fault.span.is_empty() { start } else { fault.span.start.max(start) };
        while self.lexer.start <= blamed && !self.lexer.is_at_end() || !self.lexer.is_past_instruction() {
            self.lexer.advance();
        }
    }

    #[cold]
    fn report(&mut self, text: &[u8], fault: Fault) {
        if !fault.message.is_empty() {
            self.module.errors.push(self.module.cursor.locate(text, fault));
        }
        let result =
            self.result.and_then(|token| self.module.ids.resolve(token.name, token.name_length).ok());
        self.module.broken.extend(result);
    }

    #[cold]
    pub fn expected(&self, what: impl std::fmt::Display) -> Box<Fault> {
        let end = self.lexer.previous_end;
        let span = if self.lexer.is_at_end() { end..end } else { self.lexer.span() };
        Fault::new(span, format_args!("expected {what}, but found {}", quoted(self.lexer.token)))
    }

    #[inline(always)]
    pub fn id_token(&self) -> IdToken<'t> {
        IdToken {
            name: &self.lexer.onward()[1..],
            name_length: self.lexer.token.len() - 1,
            start: self.lexer.start,
        }
    }

    /// The entry of `table` that the token in hand names.
    #[inline(always)]
    pub fn keyword(&mut self, table: &'static Table) -> Option<&'static Entry> {
        self.module.keyword(table, self.lexer.onward(), self.lexer.token.len())
    }

    #[inline(always)]
    fn punctuation(&mut self, mark: u8) -> Step {
        if self.lexer.token != [mark] {
            return Err(self.expected(format_args!("`{}`", char::from(mark))));
        }
        self.lexer.advance();
        Ok(())
    }

    #[inline(always)]
    fn statement(&mut self) -> Step {
        match self.lexer.token {
            [b'!', ..] => return self.raw_operands(),
            [b'%', ..] => {
                if !self.lexer.is_past_instruction() {
                    return Err(self.stray_token());
                }
                self.result = Some(self.id_token());
                self.lexer.advance_past_equals();
            }
            _ => {}
        }
        let Some(entry) = self.keyword(Op::table()) else { return self.unnamed_instruction() };
        let opcode = self.lexer.span();
        if Op(entry.value).shape().has_result() != self.result.is_some() {
            return Err(self.wrong_result(entry));
        }
        if entry.first_version > Some(self.module.target) {
            self.check_newer_opcode(entry)?;
        }
        self.lexer.advance();
        self.module.words.push(0);
        self.operands(entry)?;
        let count = self.module.words.len() - self.first_word;
        if count > MAX_INSTRUCTION_WORDS {
            let message =
                format_args!("this instruction has {count} words, past the limit of {MAX_INSTRUCTION_WORDS}");
            return Err(Fault::new(opcode, message));
        }
        self.module.words[self.first_word] = Instruction::first_word(Op(entry.value), count);
        if self.lexer.is_starved() { Ok(()) } else { self.record(opcode) }
    }

    /// Whether a capability or an extension can provide a newer opcode is left to the validator.
    #[cold]
    fn check_newer_opcode(&self, entry: &Entry) -> Step {
        match entry {
            Entry { name, first_version: Some(needed), capabilities: [], extensions: [], .. } => {
                let message =
                    format_args!("{name} needs SPIR-V {needed}, but the target is {}", self.module.target);
                Err(Fault::new(self.lexer.span(), message))
            }
            _ => Ok(()),
        }
    }

    pub fn nearest(&self, token: &[u8], names: impl Iterator<Item = &'static str>) -> Option<&'static str> {
        (self.module.errors.len() < MAX_SUGGESTIONS).then(|| nearest(token, names))?
    }

    #[cold]
    fn stray_token(&self) -> Box<Fault> {
        if spirvkit_core::Module::is_binary(self.lexer.token) {
            return Fault::new(self.lexer.span(), "this is a binary module, not assembly text");
        }
        self.expected("a new instruction")
    }

    #[cold]
    fn wrong_result(&self, entry: &Entry) -> Box<Fault> {
        let name = entry.name;
        match self.result {
            Some(token) => Fault::new(token.span(), format_args!("{name} has no result to name")),
            None => {
                Fault::new(self.lexer.span(), format_args!("{name} has a result: write `%name = {name}`"))
            }
        }
    }

    /// `OpUnknown(opcode, word count) operands`, or a mistake.
    #[cold]
    fn unnamed_instruction(&mut self) -> Step {
        let (token, span) = (self.lexer.token, self.lexer.span());
        if token != b"OpUnknown" {
            let fault = match token {
                [b'O', b'p', ..] => Fault::new(span, format_args!("{} is not an opcode", quoted(token))),
                _ if self.result.is_some() => self.expected("an opcode"),
                _ => self.stray_token(),
            };
            return Err(fault.suggesting(self.nearest(token, names_in(Op::table()))));
        }
        if self.result.is_some() {
            return Err(Fault::new(span, "OpUnknown takes its result among its operands, not before `=`"));
        }
        self.lexer.advance();
        let opcode = self.half_word_after(b'(')?;
        let count = self.half_word_after(b',')?;
        self.punctuation(b')')?;
        if count == 0 {
            return Err(Fault::new(span, "a word count is at least 1, for the opcode's own word"));
        }
        self.module.words.push(count << 16 | opcode);
        while self.module.words.len() - self.first_word < count as usize {
            if self.lexer.is_past_instruction() {
                return Err(Fault::new(
                    span,
                    format_args!("this instruction has fewer than its {count} words"),
                ));
            }
            self.raw_operand()?;
        }
        Ok(())
    }

    fn half_word_after(&mut self, mark: u8) -> Step<u32> {
        self.punctuation(mark)?;
        let value = self.number(NumberType::Integer { width: 16, signed: false }, 0)?;
        self.lexer.advance();
        Ok(value as u32)
    }

    /// Notes what later instructions need to know of the one just parsed.
    #[inline(always)]
    fn record(&mut self, opcode: Range<usize>) -> Step {
        let module = &mut *self.module;
        let instruction = Instruction::new(&module.words[self.first_word..], 0, Context::None);
        let op = instruction.op();
        if op.shape().has_result_type() {
            module.note_value(instruction.id(2), instruction.id(1));
        } else if op.is_type() {
            check_number_type(instruction).map_err(|message| Fault::new(opcode, message))?;
            if module.types.insert(instruction.id(1), NumberType::declared_by(instruction)).is_some() {
                return Err(self.defined_twice("a type"));
            }
        } else if op == Op::ExtInstImport
            && module.imports.insert(instruction.id(1), Context::of_import(instruction.string(2))).is_some()
        {
            return Err(self.defined_twice("an import"));
        }
        Ok(())
    }

    #[cold]
    fn defined_twice(&self, what: &str) -> Box<Fault> {
        Fault::new(
            self.result.map_or(self.lexer.span(), IdToken::span),
            format_args!("this id already names {what}"),
        )
    }

    /// A mistake in the token in hand, unless it only follows from one in the definition of `cause`.
    #[cold]
    pub fn fault_through(&self, cause: &[Id], message: &str) -> Box<Fault> {
        let is_known = cause.iter().any(|id| self.module.broken.contains(id));
        Fault::new(self.lexer.span(), if is_known { "" } else { message })
    }
}

fn check_number_type(instruction: Instruction<'_>) -> Result<(), String> {
    match (instruction.op(), instruction.words().len()) {
        (Op::TypeInt, 4) | (Op::TypeFloat, 3) => Ok(()),
        (Op::TypeFloat, 4) => match instruction.get(3).and_then(FloatFormat::encoded) {
            Some(format) if format.width() != instruction.word(2) => {
                Err(format!("this encoding is {} bits wide, not {}", format.width(), instruction.word(2)))
            }
            _ => Ok(()),
        },
        // An encoding from a newer grammar may have parameters.
        (Op::TypeFloat, 5..) if FPEncoding(instruction.word(3)).entry().is_none() => Ok(()),
        (op @ (Op::TypeInt | Op::TypeFloat), count) => Err(format!("{op} cannot have {count} words")),
        _ => Ok(()),
    }
}
