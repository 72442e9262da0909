//! Remembering what short tokens meant. A look-up here has no loop and no call.

const KEY_BYTES: usize = 32;

/// Text, with spaces turned to zeros and zeros after it. Spaces at its end make no difference.
type Key = [u64; KEY_BYTES / 8];

/// For each length, all ones over that many bytes.
static MASKS: [Key; KEY_BYTES + 1] = {
    let mut masks = [[0; KEY_BYTES / 8]; KEY_BYTES + 1];
    let mut length = 0;
    while length < KEY_BYTES {
        masks[length + 1] = masks[length];
        masks[length + 1][length / 8] |= 0xff << (length % 8 * 8);
        length += 1;
    }
    masks
};

/// The key and slot of the first `length` bytes of `text`, if it goes on far enough after them.
#[inline(always)]
fn locate<const SLOTS: usize>(text: &[u8], length: usize, salt: u32) -> Option<(Key, usize)> {
    const SPACES: u64 = u64::from_le_bytes([b' '; 8]);
    let (lanes, mask): (Key, _) = (bytemuck::cast(*text.first_chunk::<KEY_BYTES>()?), MASKS.get(length)?);
    let key @ [a, b, c, d] = std::array::from_fn(|lane| (lanes[lane] ^ SPACES) & mask[lane]);
    let folded = a ^ b.rotate_left(13) ^ c.rotate_left(27) ^ d.rotate_left(41) ^ u64::from(salt);
    Some((key, (folded.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - SLOTS.ilog2())) as usize))
}

/// A cache: a token may be forgotten when another takes its slot. A salt only chooses the slot,
/// so that one token can have several meanings.
pub(super) struct Memo<T, const SLOTS: usize = 512>(Box<[(Key, Option<T>); SLOTS]>);

impl<T: Copy, const SLOTS: usize> Memo<T, SLOTS> {
    pub fn new() -> Self {
        Self(Box::new([(Key::default(), None); SLOTS]))
    }

    /// What the first `length` bytes of `text` meant.
    #[inline(always)]
    pub fn get(&self, text: &[u8], length: usize, salt: u32) -> Option<T> {
        let (key, slot) = locate::<SLOTS>(text, length, salt)?;
        let (known, value) = &self.0[slot];
        let difference = (0..key.len()).fold(0, |difference, lane| difference | (key[lane] ^ known[lane]));
        if difference == 0 { *value } else { None }
    }

    pub fn set(&mut self, text: &[u8], length: usize, salt: u32, value: T) {
        if let Some((key, slot)) = locate::<SLOTS>(text, length, salt) {
            self.0[slot] = (key, Some(value));
        }
    }
}
