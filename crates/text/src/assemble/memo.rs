//! Remembering what short tokens meant. A look-up here has no loop and no call.

const KEY_BYTES: usize = 32;
const SLOTS: usize = 512;

/// A token, padded.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Key([u64; KEY_BYTES / 8]);

/// A window on this is zero over a token's bytes, and all ones after them.
static PADDING: [u8; 2 * KEY_BYTES] = {
    let mut padding = [0; 2 * KEY_BYTES];
    let mut at = KEY_BYTES;
    while at < padding.len() {
        padding[at] = 0xff;
        at += 1;
    }
    padding
};

impl Key {
    /// The key of the first `length` bytes of `text`, if it goes on far enough after them.
    #[inline(always)]
    fn new(text: &[u8], length: usize) -> Option<Self> {
        let lanes = |bytes: &[u8]| {
            bytes.first_chunk::<KEY_BYTES>().map(|&bytes| bytemuck::cast::<_, [u64; 4]>(bytes))
        };
        let (text, padding) = (lanes(text)?, lanes(&PADDING[KEY_BYTES.checked_sub(length)?..])?);
        Some(Self(std::array::from_fn(|lane| text[lane] | padding[lane])))
    }

    #[inline(always)]
    fn slot(self) -> usize {
        let [a, b, c, d] = self.0;
        let folded = a ^ b.rotate_left(13) ^ c.rotate_left(27) ^ d.rotate_left(41);
        ((folded ^ folded >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - SLOTS.ilog2())) as usize
    }
}

/// A cache: a token may be forgotten when another takes its slot.
pub(super) struct Memo<T>(Vec<Option<(Key, usize, T)>>);

impl<T: Copy> Memo<T> {
    /// One that is not worth its memory for so short a text remembers nothing.
    pub fn new(text_bytes: usize) -> Self {
        Self(vec![None; if text_bytes < 64 * SLOTS { 0 } else { SLOTS }])
    }

    /// What the first `length` bytes of `text` meant.
    #[inline(always)]
    pub fn get(&self, text: &[u8], length: usize) -> Option<T> {
        let key = Key::new(text, length)?;
        let (known, known_length, value) = self.0.get(key.slot())?.as_ref()?;
        (*known == key && *known_length == length).then_some(*value)
    }

    pub fn set(&mut self, text: &[u8], length: usize, value: T) {
        if let Some(key) = Key::new(text, length)
            && let Some(slot) = self.0.get_mut(key.slot())
        {
            *slot = Some((key, length, value));
        }
    }
}
