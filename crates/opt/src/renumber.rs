//! Numbering ids in the order of their first mention.

use spirvkit_core::{EditError, Editor, Header, Id, IdMap, Instruction, Module};

pub struct Renumbering {
    new_ids: IdMap<u32>,
    /// Above every id given out so far.
    pub bound: u32,
}

impl Renumbering {
    /// `new_ids` is all zero, and `first` the first id to give out.
    pub fn new(new_ids: IdMap<u32>, first: u32) -> Self {
        Self { new_ids, bound: first }
    }

    #[inline]
    pub fn rename(&mut self, id: Id) -> Id {
        let new = &mut self.new_ids[id];
        if *new == 0 {
            *new = self.bound;
            self.bound += 1;
        }
        Id(*new)
    }

    /// Appends a renumbered copy of an instruction.
    #[inline]
    pub fn copy(&mut self, instruction: Instruction<'_>, words: &mut Vec<u32>) {
        let start = words.len();
        words.extend_from_slice(instruction.words());
        if let Some(result) = instruction.result() {
            words[start + instruction.op().shape().first_argument() - 1] = self.rename(result).0;
        }
        instruction.for_each_use(|at, id| words[start + at] = self.rename(id).0);
    }
}

/// The module with its ids numbered from 1 without gaps.
pub fn compacted(editor: &Editor) -> Result<Module<'static>, EditError> {
    editor.error().map_or(Ok(()), Err)?;
    let (mut renumbering, mut words) = (Renumbering::new(editor.id_map(0), 1), vec![0; Header::WORDS]);
    editor.instructions().for_each(|instruction| renumbering.copy(instruction, &mut words));
    words[..Header::WORDS].copy_from_slice(&Header { bound: renumbering.bound, ..editor.header() }.words());
    Module::from_words(words).map_err(|_| EditError::TooLarge)
}

pub fn compact(editor: &mut Editor) -> Result<(), EditError> {
    *editor = Editor::new(compacted(editor)?);
    Ok(())
}
