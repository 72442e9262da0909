//! Remembering the text of common instructions, which differ from each other only in ids and integers.

use spirvkit_core::spec::{Category, OperandKind};
use spirvkit_core::{Instruction, Module, Operand};

use super::Printer;
use super::names::{Names, can_give_name};

/// Short text that is copied whole, padding and all, because a copy of fixed size is much cheaper.
#[derive(Clone, Copy, Default)]
pub(super) struct Snippet {
    pub bytes: [u8; 32],
    pub len: u8,
}

impl Snippet {
    fn new(text: &[u8]) -> Option<Self> {
        let mut snippet = Self { len: text.len() as u8, ..Self::default() };
        snippet.bytes.get_mut(..text.len())?.copy_from_slice(text);
        Some(snippet)
    }
}

/// What follows the ids that an instruction starts with.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Ending {
    /// Nothing, or integers.
    Plain,
    /// One or two words whose text needs no context, such as `Aligned 4`.
    Words,
    /// A name, and more ids, as in `Lod %1`.
    Named,
    /// The number of an extended instruction, and more ids.
    Extended,
    /// Anything else, which has no pattern.
    #[default]
    Other,
}

impl Ending {
    #[inline(always)]
    pub fn has_ids(self) -> bool {
        matches!(self, Self::Named | Self::Extended)
    }
}

/// What all instructions with the same opcode and word count have in common.
#[derive(Clone, Copy, Default)]
pub(super) struct Form {
    first_word: u32,
    /// How many ids come first.
    ids: u16,
    /// How many of those are the result type and the result.
    pub result_words: u8,
    pub ending: Ending,
    pub can_give_name: bool,
    pub opcode: Snippet,
}

/// A well-formed instruction, in parts.
pub(super) struct Pattern<'p, 'm> {
    pub form: &'p Form,
    pub ids: &'m [u32],
    /// The text of [`Ending::Words`], or the name.
    pub text: Option<&'p Snippet>,
    /// The integers, or the ids after the name.
    pub rest: &'m [u32],
    /// The words after the instruction.
    pub after: &'m [u32],
}

/// An instruction's first word and ending, and the two words that settle its [`Pattern::text`].
type Key = (u32, Ending, u64);

pub(super) struct Patterns<'m> {
    printer: Printer<'m>,
    forms: Box<[Form; 256]>,
    texts: Box<[(Key, Option<Snippet>); 256]>,
}

impl<'m> Patterns<'m> {
    pub fn new(module: &'m Module<'m>) -> Self {
        Self {
            printer: Printer { module, names: Names::default(), has_color: false },
            forms: Box::new([Form::default(); _]),
            texts: Box::new([((0, Ending::Other, 0), None); _]),
        }
    }

    /// The pattern of the instruction that `words` start with, if it has been learnt and not forgotten.
    #[inline(always)]
    pub fn known<'w>(&self, words: &'w [u32]) -> Option<Pattern<'_, 'w>> {
        let (&first, operands) = words.split_first()?;
        let form = Some(&self.forms[form_slot(first)]).filter(|form| form.first_word == first)?;
        let (operands, after) = operands.split_at_checked((first as usize >> 16).wrapping_sub(1))?;
        let (ids, ending) = operands.split_at_checked(form.ids.into())?;
        let pattern = Pattern { form, ids, text: None, rest: ending, after };
        if form.ending == Ending::Plain {
            return Some(pattern);
        }
        let (key, rest) = text_key(form, ids, ending)?;
        let (known, text) = &self.texts[text_slot(key)];
        Some(Pattern { text: Some(text.as_ref().filter(|_| *known == key)?), rest, ..pattern })
    }

    /// The pattern of `instruction`, if it has one. From now on it is known.
    #[inline(never)]
    pub fn learn<'w>(&mut self, instruction: Instruction<'w>) -> Option<Pattern<'_, 'w>> {
        let form = &mut self.forms[form_slot(instruction.word(0))];
        if form.first_word != instruction.word(0) {
            *form = learn_form(instruction);
        }
        let (ids, ending) = instruction.words_from(1).split_at(form.ids.into());
        if let Some((key, _)) = text_key(form, ids, ending)
            && let slot = &mut self.texts[text_slot(key)]
            && slot.0 != key
        {
            *slot = (key, learn_text(&self.printer, instruction, form));
        }
        self.known(instruction.words())
    }
}

#[inline(always)]
fn form_slot(first_word: u32) -> usize {
    first_word.wrapping_mul(0x9e37_79b9) as usize >> 24
}

#[inline(always)]
fn text_slot((first_word, _, words): Key) -> usize {
    ((words ^ u64::from(first_word) << 16).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 56) as usize
}

/// Also gives the words that the text leaves out.
#[inline(always)]
fn text_key<'w>(form: &Form, ids: &[u32], ending: &'w [u32]) -> Option<(Key, &'w [u32])> {
    let (&low, rest) = ending.split_first()?;
    let (high, rest) = match form.ending {
        Ending::Words => (*ending.last()?, &rest[..0]),
        Ending::Named => (0, rest),
        Ending::Extended => (*ids.last()?, rest),
        _ => return None,
    };
    Some(((form.first_word, form.ending, u64::from(high) << 32 | u64::from(low)), rest))
}

fn is_id(operand: &Operand<'_>) -> bool {
    operand.kind.category() == Category::Id
}

#[cold]
fn learn_form(instruction: Instruction<'_>) -> Form {
    let (op, ids) = (instruction.op(), instruction.operands().take_while(is_id).count());
    let kinds = || instruction.operands().skip(ids).map(|operand| operand.kind);

    let opcode = op.name().and_then(|name| Snippet::new(name.as_bytes()));
    // The kinds of operands up to the first enumerant or literal do not depend on any word's value.
    let ending = match kinds().next() {
        _ if opcode.is_none() => Ending::Other,

        Some(OperandKind::LiteralExtInstInteger) => Ending::Extended,
        _ if kinds().all(|kind| kind == OperandKind::LiteralInteger) && instruction.check().is_ok() => {
            Ending::Plain
        }
        Some(kind) if matches!(kind.category(), Category::Value | Category::Mask) => match kinds().nth(1) {
            Some(next) if next.category() == Category::Id => Ending::Named,
            _ if instruction.words().len() <= 1 + ids + 2 => Ending::Words,
            _ => Ending::Other,
        },
        _ => Ending::Other,
    };
    Form {
        first_word: instruction.word(0),
        ids: ids as u16,
        result_words: op.shape().first_argument() as u8 - 1,
        ending,
        can_give_name: can_give_name(op),
        opcode: opcode.unwrap_or_default(),
    }
}

#[cold]
fn learn_text(printer: &Printer<'_>, instruction: Instruction<'_>, form: &Form) -> Option<Snippet> {
    instruction.check().ok()?;
    let mut text = Vec::new();
    for (place, operand) in instruction.operands().skip(form.ids.into()).enumerate() {
        let is_argument = form.ending.has_ids() && place > 0;
        (is_id(&operand) == is_argument).then_some(())?;
        if !is_argument {
            text.push(b' ');
            printer.write_operand(instruction, operand, &mut text)?;
        }
    }
    Snippet::new(&text)
}
