//! What work-items print, until it can be put in their order.

/// For a message that there is no memory for it.
pub(crate) const PRINTED: &str = "what it prints";

/// The texts of one thread, each with its work-item's number and its end.
#[derive(Default)]
struct Texts {
    bytes: Vec<u8>,
    ends: Vec<(u64, usize)>,
}

/// Its methods give `None` if memory runs out.
#[derive(Default)]
pub(crate) struct Printed {
    own: Texts,
    others: Vec<Texts>,
}

impl Printed {
    pub fn add(&mut self, item: u64, text: &[u8]) -> Option<()> {
        let Texts { bytes, ends } = &mut self.own;
        bytes.try_reserve(text.len()).and(ends.try_reserve(1)).ok()?;
        bytes.extend_from_slice(text);
        ends.pop_if(|last| last.0 == item);
        ends.push((item, bytes.len()));
        Some(())
    }

    pub fn merge(&mut self, other: Self) {
        self.others.extend(other.others.into_iter().chain([other.own]));
    }

    pub fn sorted(&self) -> Option<Vec<u8>> {
        let all = || self.others.iter().chain([&self.own]);
        let (mut pieces, mut output) = (Vec::new(), Vec::new());
        pieces.try_reserve_exact(all().map(|texts| texts.ends.len()).sum()).ok()?;
        output.try_reserve_exact(all().map(|texts| texts.bytes.len()).sum()).ok()?;
        for Texts { bytes, ends } in all() {
            let starts = [0].into_iter().chain(ends.iter().map(|&(_, end)| end));
            pieces.extend(starts.zip(ends).map(|(start, &(item, end))| (item, &bytes[start..end])));
        }
        // A work-item stays on one thread, where its later texts have higher addresses.
        pieces.sort_unstable_by_key(|&(item, text): &(u64, &[u8])| (item, text.as_ptr()));
        pieces.into_iter().for_each(|(_, text)| output.extend_from_slice(text));
        Some(output)
    }
}
