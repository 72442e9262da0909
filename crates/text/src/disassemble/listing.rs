//! Laying instructions out as lines: indentation, titles and comments.

use std::io::{self, Write};
use std::ops::Range;

use rustc_hash::FxHashMap;
use spirvkit_core::spec::{Class, Op};
use spirvkit_core::{Id, Instruction};

use super::line::{Indent, ROOM_BYTES, write_line};
use super::patterns::Patterns;
use super::printer::{RESET, write_unknown};
use super::{Disassembler, blocks};

const OPCODE_COLUMN: usize = 15;
const FIRST_COMMENT_COLUMN: usize = 50;
/// One long line pushes the comments after it no further than this.
const LAST_COMMENT_COLUMN: usize = 256;
/// Small enough to stay in the processor's cache.
const FLUSH_BYTES: usize = 128 << 10;
const BLUE: &[u8] = b"\x1b[34m";
const GREY: &[u8] = b"\x1b[1;30m";

pub(super) struct Listing<'a> {
    source: &'a Disassembler<'a>,
    text: Vec<u8>,
    pub indent: usize,
    pub patterns: Patterns<'a>,
    room: [u8; ROOM_BYTES],
    comment: Vec<u8>,
    titles: Vec<&'static str>,
    decorations: FxHashMap<Id, Vec<u8>>,
    /// Where the last line's comment starts, or zero if it has none.
    comment_column: usize,
}

impl<'a> Listing<'a> {
    pub fn new(source: &'a Disassembler<'a>) -> Self {
        Self {
            source,
            text: Vec::new(),
            indent: if source.options.no_indent { 0 } else { OPCODE_COLUMN },
            patterns: Patterns::new(source.printer.module),
            room: [0; _],
            comment: Vec::new(),
            titles: Vec::new(),
            decorations: FxHashMap::default(),
            comment_column: 0,
        }
    }

    pub fn write(mut self, output: &mut dyn Write) -> io::Result<()> {
        let (module, options) = (self.source.printer.module, self.source.options);
        let mut next = 0;
        for function in module.functions().filter(|_| options.nested_indent || options.reorder_blocks) {
            let (Some(first), Some(last)) = (function.blocks().next(), function.blocks().next_back()) else {
                continue;
            };
            self.lines(next..first.indexes().start, 0, output)?;
            for (block, level) in blocks::arrange(function, options.reorder_blocks) {
                let Range { start, end } = block.indexes();
                let step = if options.nested_indent { 2 } else { 0 };
                self.text.extend(options.nested_indent.then_some(b'\n'));
                self.lines(start..start + 1, step * level, output)?;
                self.lines(start + 1..end, step * (level + 1), output)?;
            }
            next = last.indexes().end;
        }
        self.lines(next..module.instruction_count(), 0, output)?;
        output.write_all(&self.text)
    }

    fn lines(&mut self, indexes: Range<u32>, nesting: usize, output: &mut dyn Write) -> io::Result<()> {
        for instruction in self.source.printer.module.range(indexes) {
            self.line(instruction, nesting);
            if self.text.len() >= FLUSH_BYTES {
                output.write_all(&self.text)?;
                self.text.clear();
            }
        }
        Ok(())
    }

    /// The line of an instruction, where no option makes it depend on other lines.
    pub fn lone_line(&mut self, instruction: Instruction<'_>) -> &[u8] {
        self.text.clear();
        if self.shows_as_unknown(instruction) {
            self.unknown_line(instruction);
        } else {
            self.any_instruction(instruction, 0);
        }
        self.text.push(b'\n');
        &self.text
    }

    fn shows_as_unknown(&self, instruction: Instruction<'_>) -> bool {
        let Disassembler { options, survey, .. } = self.source;
        options.handle_unknown_opcodes && survey.unknown.binary_search(&instruction.index()).is_ok()
    }

    fn line(&mut self, instruction: Instruction<'_>, nesting: usize) {
        let options = self.source.options;
        if self.shows_as_unknown(instruction) {
            self.unknown_line(instruction);
        } else if options.comments || options.offsets {
            self.commented_line(instruction, nesting);
        } else {
            self.instruction(instruction, nesting);
        }
        self.text.push(b'\n');
    }

    #[inline(always)]
    fn spaces(&mut self, count: usize) {
        let end = self.text.len() + count;
        self.text.extend_from_slice(&[b' '; 16]);
        self.text.resize(end, b' ');
    }

    #[inline(always)]
    fn instruction(&mut self, instruction: Instruction<'_>, nesting: usize) {
        let printer = &self.source.printer;
        let indent = Indent { column: self.indent, nesting };
        if !printer.has_color
            && let Some(pattern) = self.patterns.known(instruction.words())
            && let Some(length) = write_line(&mut self.room, pattern, &printer.names, indent)
        {
            return self.text.extend_from_slice(&self.room[..length - "\n".len()]);
        }
        if !printer.has_color {
            self.patterns.learn(instruction);
        }
        self.any_instruction(instruction, nesting);
    }

    fn any_instruction(&mut self, instruction: Instruction<'_>, nesting: usize) {
        let printer = &self.source.printer;
        if let Some(result) = instruction.result() {
            printer.color(BLUE, &mut self.text);
            self.spaces(self.indent.saturating_sub(printer.names.length(result) + "% = ".len()));
            printer.write_name(result, &mut self.text);
            printer.color(RESET, &mut self.text);
            self.text.extend_from_slice(b" = ");
        } else {
            self.spaces(self.indent);
        }
        if nesting > 0 {
            self.spaces(nesting);
        }
        printer.write_body(instruction, &mut self.text);
    }

    fn unknown_line(&mut self, instruction: Instruction<'_>) {
        self.spaces(self.indent);
        write_unknown(instruction, &mut self.text);
        self.text.extend_from_slice(b"  ; note: ID bound may be incorrect after reassembly");
        self.comment_column = 0;
    }

    fn commented_line(&mut self, instruction: Instruction<'_>, nesting: usize) {
        if self.source.options.comments {
            self.title(instruction);
            self.remember_decoration(instruction);
        }
        let start = self.text.len();
        self.instruction(instruction, nesting);
        self.draft_comment(instruction);
        if self.comment.is_empty() {
            self.comment_column = 0;
            return;
        }
        let width = visible_width(&self.text[start..]);
        self.comment_column =
            (width + 2).max(self.comment_column).max(FIRST_COMMENT_COLUMN).next_multiple_of(4);
        self.spaces(self.comment_column - width);
        self.comment_column = self.comment_column.min(LAST_COMMENT_COLUMN);
        self.text.extend_from_slice(b"; ");
        self.text.extend_from_slice(&self.comment);
    }

    fn title(&mut self, instruction: Instruction<'_>) {
        let op = instruction.op();
        let title = match op {
            Op::Function => "Function ",
            Op::ModuleProcessed => "Debug Information",
            _ if op.class() == Some(Class::Debug) => "Debug Information",
            Op::DecorationGroup => return,
            _ if op.class() == Some(Class::Annotation) => "Annotations",
            _ if op.is_type() && !op.name().is_some_and(|name| name.ends_with("INTEL")) => {
                "Types, variables and constants"
            }
            _ => return,
        };
        if op != Op::Function {
            if self.titles.contains(&title) {
                return;
            }
            self.titles.push(title);
        } else if self.source.options.nested_indent {
            self.text.push(b'\n');
        }
        self.text.push(b'\n');
        self.spaces(self.indent);
        self.text.extend(b"; ".iter().chain(title.as_bytes()));
        if op == Op::Function {
            self.source.printer.names.write(instruction.id(2), &mut self.text);
        }
        self.text.push(b'\n');
    }

    fn remember_decoration(&mut self, instruction: Instruction<'_>) {
        if instruction.op() != Op::Decorate {
            return;
        }
        let text = self.decorations.entry(instruction.id(1)).or_default();
        text.extend((!text.is_empty()).then_some(b','));
        for operand in instruction.operands().skip(1) {
            text.extend((!text.is_empty()).then_some(b' '));
            self.source.printer.write_operand(instruction, operand, text);
        }
    }

    fn draft_comment(&mut self, instruction: Instruction<'_>) {
        let Disassembler { options, printer, .. } = self.source;
        let comment = &mut self.comment;
        comment.clear();
        if options.offsets {
            printer.color(GREY, comment);
            let offset = 4 * printer.module.word_offset(instruction.index());
            comment.extend_from_slice(b"0x");
            comment
                .extend([28, 24, 20, 16, 12, 8, 4, 0].map(|shift| b"0123456789abcdef"[offset >> shift & 15]));
            printer.color(RESET, comment);
        }
        let note = match instruction.op() {
            Op::Name if options.comments => Some(format!("id {}", instruction.id(1)).into_bytes()),
            _ if self.decorations.is_empty() => None,
            _ => instruction.result().and_then(|id| self.decorations.remove(&id)),
        };
        let Some(note) = note else { return };
        if options.offsets {
            comment.extend_from_slice(b", ");
        }
        // A line break in a decoration's string would end the comment, and the rest would be assembled.
        comment.extend(note.into_iter().map(|byte| if b"\n\r".contains(&byte) { b' ' } else { byte }));
    }
}

/// How many bytes a line has outside its colour escapes.
fn visible_width(line: &[u8]) -> usize {
    let Some(first) = memchr::memchr(0x1b, line) else { return line.len() };
    let parts = line[first + 1..].split(|&byte| byte == 0x1b);
    let after_escape = |part: &[u8]| memchr::memchr(b'm', part).map_or(0, |end| part.len() - end - 1);
    first + parts.map(after_escape).sum::<usize>()
}
