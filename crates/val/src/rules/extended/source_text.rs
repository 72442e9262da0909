//! Lines and columns in debug info, against the text that the module embeds.

use ShaderDebugInfo as D;

use super::debug_info::number;
use super::*;

/// Checks that a `DebugLine` ends no sooner than it starts.
pub fn check_span(at: Site<'_>) -> Check {
    let [first, last, start, end] = [1, 2, 3, 4].map(|place| number(at, FIRST + place));
    require!(at, first != 0, POSITION, "lines count from 1, but Line Start is 0");
    let is_in_order = (first, start) <= (last, end);
    require!(
        at,
        is_in_order,
        POSITION,
        "the span starts at {first}:{start}, but ends sooner, at {last}:{end}"
    );
    Ok(())
}

/// The length of each line of a `DebugSource` and its continuations.
fn line_lengths(source: Site<'_>) -> Vec<u64> {
    let cx = source.cx;
    let following = cx.module.range(source.index() + 1..u32::MAX);
    let continued = following
        .take_while(|next| next.op().is_ext_inst() && next.word(4) != D::DebugSource.0)
        .filter(|next| next.is_non_semantic() && next.word(4) == D::DebugSourceContinued.0);
    let mut lengths = Vec::with_capacity(256);
    for id in [source.id(FIRST + 1)].into_iter().chain(continued.map(|next| next.id(FIRST))) {
        let (text, mut start) = (cx.def(id).instruction.string(2).0, 0);
        let mut unfinished = lengths.pop().unwrap_or(0);
        for end in memchr::memchr_iter(b'\n', text).chain([text.len()]) {
            lengths.push(std::mem::take(&mut unfinished) + (end - start) as u64);
            start = end + 1;
        }
    }
    lengths.pop_if(|last| *last == 0);
    lengths
}

/// Checks every position that refers to a `DebugSource`.
pub fn check_positions(source: Site<'_>) {
    let lengths = if source.words().len() > FIRST + 1 { line_lengths(source) } else { Vec::new() };
    if lengths.is_empty() {
        return;
    }
    for (user, word) in source.cx.uses(source.id(2)) {
        let position = |line, column| check_position(user, &lengths, word + line, word + column);
        let _ = match user
            .extended()
            .filter(|(set, _)| set.is_debug_info())
            .map(|(_, number)| ShaderDebugInfo(number))
        {
            Some(D::DebugLine) => position(1, 3).and_then(|()| position(2, 4)),
            Some(
                D::DebugTypedef
                | D::DebugTypeEnum
                | D::DebugTypeComposite
                | D::DebugTypeMember
                | D::DebugTypeTemplateParameter
                | D::DebugGlobalVariable
                | D::DebugLocalVariable
                | D::DebugFunction
                | D::DebugFunctionDeclaration
                | D::DebugLexicalBlock,
            ) => position(1, 2),
            _ => Ok(()),
        };
    }
}

fn check_position(at: Site<'_>, lengths: &[u64], line_word: usize, column_word: usize) -> Check {
    let (line, column, lines) = (number(at, line_word), number(at, column_word), lengths.len() as u64);
    require!(at, line <= lines, POSITION, "the source text has {lines} lines, but this is on line {line}");
    // A position may be just past a line's last character.
    if let Some(last) = lengths.get((line as usize).wrapping_sub(1)).map(|length| length + 1) {
        require!(at, column <= last, POSITION, "line {line} ends at column {last}, but this is at {column}");
    }
    Ok(())
}
