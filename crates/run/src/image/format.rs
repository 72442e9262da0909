//! How the channels of a texel lie in memory, and what their bits mean.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use spirvkit_core::spec::{ImageChannelDataType as DataType, ImageChannelOrder as Order, ImageFormat};
use spirvkit_eval::Scalar;

use super::ImageError;
use super::srgb::SRGB;

/// Red, green, blue and alpha: the bits of an `f32` each, or integers extended to 64 bits.
pub(crate) type Texel = [u64; 4];

/// The format of an image's texels.
///
/// It is parsed from a channel order and a channel type, such as `rgba8`, `bgra8`, `r32f`,
/// `rg16snorm` or `luminance16f`. SPIR-V's names for image formats are among these.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TexelFormat {
    order: &'static ChannelOrder,
    channels: &'static ChannelType,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Encoding {
    Unorm,
    Snorm,
    Unsigned,
    Signed,
    Float,
}

/// One stored channel of a texel.
pub(crate) struct Field {
    /// Which of red, green, blue and alpha it is.
    pub components: Range<usize>,
    pub first: u32,
    pub width: u32,
    pub is_srgb: bool,
}

#[derive(Debug, PartialEq, Eq)]
struct ChannelOrder {
    name: &'static str,
    code: Order,
    /// The stored channels, first to last. `x` is unused; `l` is red, green and blue; `i` is all four.
    stored: &'static str,
}

#[derive(Debug, PartialEq, Eq)]
struct ChannelType {
    name: &'static str,
    code: Option<DataType>,
    encoding: Encoding,
    /// The bits of one channel, or of a whole packed texel.
    bits: u8,
    /// The first bit and the width of each channel of a packed texel.
    packed: &'static [(u8, u8)],
}

const fn order(name: &'static str, code: Order, stored: &'static str) -> ChannelOrder {
    ChannelOrder { name, code, stored }
}

static ORDERS: [ChannelOrder; 20] = [
    order("r", Order::R, "r"),
    order("rg", Order::RG, "rg"),
    order("rgb", Order::RGB, "rgb"),
    order("rgba", Order::RGBA, "rgba"),
    order("a", Order::A, "a"),
    order("ra", Order::RA, "ra"),
    order("bgra", Order::BGRA, "bgra"),
    order("argb", Order::ARGB, "argb"),
    order("abgr", Order::ABGR, "abgr"),
    order("intensity", Order::Intensity, "i"),
    order("luminance", Order::Luminance, "l"),
    order("rx", Order::Rx, "rx"),
    order("rgx", Order::RGx, "rgx"),
    order("rgbx", Order::RGBx, "rgbx"),
    order("depth", Order::Depth, "r"),
    order("depthstencil", Order::DepthStencil, "r"),
    order("srgb", Order::sRGB, "rgb"),
    order("srgbx", Order::sRGBx, "rgbx"),
    order("srgba", Order::sRGBA, "rgba"),
    order("sbgra", Order::sBGRA, "bgra"),
];

const fn channels(
    name: &'static str,
    code: Option<DataType>,
    encoding: Encoding,
    bits: u8,
    packed: &'static [(u8, u8)],
) -> ChannelType {
    ChannelType { name, code, encoding, bits, packed }
}

const LOW_RED_10: &[(u8, u8)] = &[(0, 10), (10, 10), (20, 10), (30, 2)];

#[rustfmt::skip]
static TYPES: [ChannelType; 22] = [
    channels("8", Some(DataType::UnormInt8), Encoding::Unorm, 8, &[]),
    channels("16", Some(DataType::UnormInt16), Encoding::Unorm, 16, &[]),
    channels("8snorm", Some(DataType::SnormInt8), Encoding::Snorm, 8, &[]),
    channels("16snorm", Some(DataType::SnormInt16), Encoding::Snorm, 16, &[]),
    channels("8i", Some(DataType::SignedInt8), Encoding::Signed, 8, &[]),
    channels("16i", Some(DataType::SignedInt16), Encoding::Signed, 16, &[]),
    channels("32i", Some(DataType::SignedInt32), Encoding::Signed, 32, &[]),
    channels("64i", None, Encoding::Signed, 64, &[]),
    channels("8ui", Some(DataType::UnsignedInt8), Encoding::Unsigned, 8, &[]),
    channels("16ui", Some(DataType::UnsignedInt16), Encoding::Unsigned, 16, &[]),
    channels("32ui", Some(DataType::UnsignedInt32), Encoding::Unsigned, 32, &[]),
    channels("64ui", None, Encoding::Unsigned, 64, &[]),
    channels("16f", Some(DataType::HalfFloat), Encoding::Float, 16, &[]),
    channels("32f", Some(DataType::Float), Encoding::Float, 32, &[]),
    channels("24", Some(DataType::UnormInt24), Encoding::Unorm, 32, &[(0, 24)]),
    channels("565", Some(DataType::UnormShort565), Encoding::Unorm, 16, &[(11, 5), (5, 6), (0, 5)]),
    channels("555", Some(DataType::UnormShort555), Encoding::Unorm, 16, &[(10, 5), (5, 5), (0, 5)]),
    channels("101010", Some(DataType::UnormInt101010), Encoding::Unorm, 32, &[(20, 10), (10, 10), (0, 10)]),
    channels("1010102", Some(DataType::UnormInt101010_2), Encoding::Unorm, 32, &[(22, 10), (12, 10), (2, 10), (0, 2)]),
    channels("2101010", Some(DataType::UnormInt2_101010EXT), Encoding::Unorm, 32, LOW_RED_10),
    channels("2101010ui", None, Encoding::Unsigned, 32, LOW_RED_10),
    channels("111110f", None, Encoding::Float, 32, &[(0, 11), (11, 11), (22, 10)]),
];

/// SPIR-V's names that are not a channel order followed by a channel type.
const ALIASES: [(&str, &str); 3] =
    [("rgb10a2", "rgba2101010"), ("rgb10a2ui", "rgba2101010ui"), ("r11fg11fb10f", "rgb111110f")];

impl TexelFormat {
    /// Four bytes, each from 0 for 0.0 to 255 for 1.0.
    pub const RGBA8: Self = Self { order: &ORDERS[3], channels: &TYPES[0] };
    /// One `f32`.
    pub const R32F: Self = Self { order: &ORDERS[0], channels: &TYPES[13] };
    /// Four `f32`.
    pub const RGBA32F: Self = Self { order: &ORDERS[3], channels: &TYPES[13] };

    /// The format that an `OpTypeImage` declares, unless that is `Unknown`.
    pub fn of(declared: ImageFormat) -> Option<Self> {
        declared.to_string().parse().ok()
    }

    /// The first `count` of red, green, blue and alpha, each of `bits` bits.
    pub(crate) fn plain(count: usize, encoding: Encoding, bits: u32) -> Option<Self> {
        let fits = |ty: &&ChannelType| ty.encoding == encoding && u32::from(ty.bits) == bits;
        let channels = TYPES.iter().filter(|ty| ty.packed.is_empty()).find(fits)?;
        Self { order: ORDERS[..4].get(count.checked_sub(1)?)?, channels }.checked()
    }

    fn checked(self) -> Option<Self> {
        let used = self.order.stored.trim_end_matches('x').len();
        let fits = match self.channels.packed.len() {
            0 => self.channels.bits < 64 || self.order.code == Order::R,
            fields => fields == used,
        };
        (fits && (!self.is_srgb() || *self.channels == TYPES[0])).then_some(self)
    }

    /// How many bytes a texel takes.
    pub fn bytes(self) -> usize {
        usize::from(self.channels.bits / 8) * if self.is_packed() { 1 } else { self.order.stored.len() }
    }

    /// The type of the stored numbers, and whether they have a sign. A packed texel is one number.
    pub fn element(self) -> (Scalar, bool) {
        let scalar = match (self.encoding(), self.channels.bits) {
            (Encoding::Float, 16) => Scalar::F16,
            (Encoding::Float, _) if !self.is_packed() => Scalar::F32,
            (_, bits) => Scalar::integer(bits.into()).unwrap_or(Scalar::I8),
        };
        (scalar, matches!(self.encoding(), Encoding::Signed | Encoding::Snorm))
    }

    /// For a plain normalised format, the one that reads the same bits as integers.
    pub fn as_integers(self) -> Self {
        let encoding = match self.encoding() {
            Encoding::Unorm => Encoding::Unsigned,
            Encoding::Snorm => Encoding::Signed,
            _ => return self,
        };
        Self::plain(self.elements().0, encoding, self.elements().1)
            .filter(|_| self.is_in_order())
            .unwrap_or(self)
    }

    pub(crate) fn order(self) -> Order {
        self.order.code
    }

    /// What `OpImageQueryFormat` gives. OpenCL has no name for some of Vulkan's formats.
    pub(crate) fn data_type(self) -> Option<DataType> {
        self.channels.code
    }

    pub(crate) fn encoding(self) -> Encoding {
        self.channels.encoding
    }

    /// How many channels are stored and the bits of each. A packed texel counts as one.
    pub(crate) fn elements(self) -> (usize, u32) {
        (self.bytes() * 8 / usize::from(self.channels.bits), self.channels.bits.into())
    }

    pub(crate) fn is_packed(self) -> bool {
        !self.channels.packed.is_empty()
    }

    pub(crate) fn is_integer(self) -> bool {
        matches!(self.encoding(), Encoding::Signed | Encoding::Unsigned)
    }

    pub(crate) fn is_srgb(self) -> bool {
        (Order::sRGB.0..=Order::sBGRA.0).contains(&self.order.code.0)
    }

    /// The same bits, without the sRGB curve.
    pub(crate) fn linear(self) -> Self {
        let name = self.order.name.trim_start_matches('s');
        Self { order: ORDERS.iter().find(|order| order.name == name).unwrap_or(self.order), ..self }
    }

    /// Whether it stores the first channels of red, green, blue and alpha, in that order.
    pub(crate) fn is_in_order(self) -> bool {
        !self.is_packed()
            && matches!(self.order.code, Order::R | Order::RG | Order::RGB | Order::RGBA | Order::Depth)
    }

    /// The value of alpha where none is stored.
    pub(crate) fn one(self) -> u64 {
        if self.is_integer() { 1 } else { from_float(1.0) }
    }

    /// What a kernel reads outside the image: OpenCL's border colour.
    pub(crate) fn border(self) -> Texel {
        [
            0,
            0,
            0,
            if self.order.stored.bytes().any(|letter| matches!(letter, b'a' | b'i' | b'x')) {
                0
            } else {
                self.one()
            },
        ]
    }

    /// A colour with the channels that the format lacks at their defaults.
    pub(crate) fn stored_part(self, colour: Texel) -> Texel {
        self.decode(self.encode(colour))
    }

    /// The stored channels.
    pub(crate) fn fields(self) -> impl Iterator<Item = Field> {
        let ChannelType { bits, packed, .. } = *self.channels;
        self.order.stored.bytes().zip(0..).filter(|&(letter, _)| letter != b'x').map(move |(letter, at)| {
            let (first, width) = packed.get(usize::from(at)).copied().unwrap_or((at * bits, bits));
            let components = match letter {
                b'r' => 0..1,
                b'g' => 1..2,
                b'b' => 2..3,
                b'a' => 3..4,
                b'l' => 0..3,
                _ => 0..4,
            };
            Field {
                components,
                first: first.into(),
                width: width.into(),
                is_srgb: self.is_srgb() && letter != b'a',
            }
        })
    }

    /// The colour of a texel with these bits.
    pub(crate) fn decode(self, bits: u128) -> Texel {
        let mut texel = [0, 0, 0, self.one()];
        for Field { components, first, width, is_srgb } in self.fields() {
            let stored = (bits >> first) as u64 & mask(width);
            let value = if is_srgb {
                from_float(SRGB.decode(stored as u8))
            } else {
                self.encoding().decode(stored, width)
            };
            texel[components].fill(value);
        }
        texel
    }

    /// The bits of the texel nearest to a colour.
    pub(crate) fn encode(self, texel: Texel) -> u128 {
        self.fields().fold(0, |bits, Field { components, first, width, is_srgb }| {
            let value = texel[components.start];
            let stored = if is_srgb {
                SRGB.encode(to_float(value)).into()
            } else {
                self.encoding().encode(value, width)
            };
            bits | u128::from(stored & mask(width)) << first
        })
    }
}

#[inline]
fn mask(width: u32) -> u64 {
    u64::MAX >> (64 - width)
}

#[inline]
pub(crate) fn to_float(channel: u64) -> f32 {
    f32::from_bits(channel as u32)
}

#[inline]
pub(crate) fn from_float(value: f32) -> u64 {
    value.to_bits().into()
}

/// The nearest integer to a value below 2^22, ties to even. Unlike a cast, this becomes vector code.
#[inline(always)]
pub(crate) fn nearest_small(value: f32) -> i32 {
    const SHIFT: f32 = (3 << 22) as f32;
    (value + SHIFT).to_bits().wrapping_sub(SHIFT.to_bits()) as i32
}

impl Encoding {
    #[inline(always)]
    pub(crate) fn decode(self, bits: u64, width: u32) -> u64 {
        let signed = (bits << (64 - width)) as i64 >> (64 - width);
        match self {
            // Two products round as the division does, and are much faster.
            Self::Unorm if width == 8 => from_float(bits as i32 as f32 * 3.0 * (1.0 / 765.0)),
            Self::Unorm => from_float(bits as i32 as f32 / mask(width) as f32),
            Self::Snorm => from_float((signed as i32 as f32 / mask(width - 1) as f32).max(-1.0)),
            Self::Unsigned => bits,
            Self::Signed => signed as u64,
            Self::Float if width == 32 => bits,
            Self::Float if width == 16 => from_float(Scalar::F16.float(bits) as f32),
            // Floats of 10 and 11 bits are halves without the sign and the last digits.
            Self::Float => from_float(Scalar::F16.float(bits << (15 - width)) as f32),
        }
    }

    #[inline(always)]
    pub(crate) fn encode(self, value: u64, width: u32) -> u64 {
        let float = to_float(value);
        let scaled = |least: i32, most: u64| {
            let product = if float.is_nan() { 0.0 } else { float * most as f32 };
            let product = product.clamp(least as f32, most as f32);
            if width < 22 { nearest_small(product) } else { product.round_ties_even() as i32 }
        };
        match self {
            Self::Unorm => scaled(0, mask(width)) as u64,
            Self::Snorm => scaled(!mask(width - 1) as i32, mask(width - 1)) as u64,
            Self::Unsigned => value.min(mask(width)),
            Self::Signed => (value as i64).clamp(!mask(width - 1) as i64, mask(width - 1) as i64) as u64,
            Self::Float if width == 32 => value,
            Self::Float if width == 16 => Scalar::F16.from_float(float.into()),
            Self::Float => small_float(float, width - 5),
        }
    }
}

/// The nearest unsigned float with a 5-bit exponent. A finite value stays finite.
fn small_float(value: f32, digits: u32) -> u64 {
    let infinity = 31 << digits;
    match value {
        f32::INFINITY => infinity,
        _ if value.is_nan() => infinity | 1 << (digits - 1),
        ..=0.0 => 0,
        _ => {
            let exponent = ((value.to_bits() >> 23) as i32 - 127).max(-14);
            let steps = (f64::from(value) * 2f64.powi(digits as i32 - exponent)).round_ties_even() as u64;
            ((((exponent + 14) as u64) << digits) + steps).min(infinity - 1)
        }
    }
}

impl FromStr for TexelFormat {
    type Err = ImageError;

    fn from_str(text: &str) -> Result<Self, ImageError> {
        let lower = text.to_ascii_lowercase().replace('_', "");
        let name = ALIASES.iter().find(|alias| alias.0 == lower).map_or(&*lower, |alias| alias.1);
        let (order, channels) = name.split_at(name.find(|c: char| c.is_ascii_digit()).unwrap_or(0));
        let order = ORDERS.iter().find(|known| known.name == order);
        let channels = TYPES.iter().find(|known| known.name == channels);
        order.zip(channels).and_then(|(order, channels)| Self { order, channels }.checked()).ok_or_else(|| {
            ImageError::new(format!(
                "{text:?} is not a texel format; some are rgba8, srgba8, r32f, rgba16f, rg16snorm and r32ui"
            ))
        })
    }
}

impl fmt::Display for TexelFormat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.order.name, self.channels.name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn format(name: &str) -> TexelFormat {
        name.parse().unwrap()
    }

    #[test]
    fn every_format_of_the_grammar_is_known() {
        assert_eq!(TexelFormat::of(ImageFormat::Unknown), None);
        assert!((1..=41).all(|number| TexelFormat::of(ImageFormat(number)).is_some()));
        assert_eq!(
            [TexelFormat::RGBA8, TexelFormat::R32F, TexelFormat::RGBA32F],
            ["rgba8", "r32f", "rgba32f"].map(format)
        );
        assert!(
            ["rg565", "srgba16", "rgba64i", "8", "rgba"]
                .iter()
                .all(|name| name.parse::<TexelFormat>().is_err())
        );
    }

    #[test]
    fn channels_are_where_the_specifications_put_them() {
        for (name, bits, colour) in [
            ("bgra8", 0x00ff_3300, [1.0, 0.2, 0.0, 0.0]),
            ("argb8", 0x0000_33ff, [0.2, 0.0, 0.0, 1.0]),
            ("a8", 0x33, [0.0, 0.0, 0.0, 0.2]),
            ("luminance16f", 0xc000, [-2.0, -2.0, -2.0, 1.0]),
            ("intensity8snorm", 0x81, [-1.0; 4]),
            ("rgb565", 0xf81f, [1.0, 0.0, 1.0, 1.0]),
            ("rgbx555", 0x03e0, [0.0, 1.0, 0.0, 1.0]),
            ("rgb101010", 0x3ff0_0000, [1.0, 0.0, 0.0, 1.0]),
            ("rgba1010102", 0xffc, [0.0, 0.0, 1.0, 0.0]),
            ("Rgb10A2", 0xc000_03ff, [1.0, 0.0, 0.0, 1.0]),
            ("R11fG11fB10f", 0x3c0 | 0x420 << 11 | 1 << 22, [1.0, 3.0, 2f32.powi(-19), 1.0]),
            ("depth24", 0xff_ffff, [1.0, 0.0, 0.0, 1.0]),
        ] {
            assert_eq!(format(name).decode(bits).map(to_float), colour, "{name}");
            assert_eq!(format(name).encode(colour.map(from_float)), bits, "{name}");
        }
    }

    #[test]
    fn writes_saturate_and_round_to_even() {
        let colour = [-1.0, 0.5, 7.0, f32::NAN].map(from_float);
        assert_eq!(format("rgba8").encode(colour), 0x00ff_8000);
        assert_eq!(format("rg8snorm").encode([-1.0, -1.1, 0.0, 0.0].map(from_float)), 0x8081);
        assert_eq!(format("rgba8i").encode([-200i64 as u64, 200, -3i64 as u64, 3]), 0x03fd_7f80);
        assert_eq!(format("rg16ui").encode([70_000, 9, 0, 0]), 0x0009_ffff);
        assert_eq!(format("rgb111110f").encode([1e9, -1.0, 0.0, 0.0].map(from_float)), 0x7bf);
    }

    #[test]
    fn bytes_are_divided_exactly() {
        assert!((0..256).all(|byte| to_float(Encoding::Unorm.decode(byte, 8)) == byte as f32 / 255.0));
    }

    #[test]
    fn every_srgb_value_survives() {
        let srgb = format("srgba8");
        assert!((0..256).all(|byte| srgb.encode(srgb.decode(byte * 0x0101_0101)) == byte * 0x0101_0101));
        let [red, .., alpha] = srgb.decode(0x8000_0080).map(to_float);
        assert!((red - 0.215_860_5).abs() < 1e-6 && alpha == 128.0 / 255.0);
    }
}
