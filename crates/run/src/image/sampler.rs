//! Samplers.

use std::str::FromStr;

use super::ImageError;

/// Declares a setting of a sampler, with the word that names each choice.
macro_rules! setting {
    ($(#[$doc:meta])* $name:ident { $($(#[$choice_doc:meta])* $choice:ident = $word:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $name {
            $($(#[$choice_doc])* $choice,)*
        }

        impl $name {
            const ALL: &[(Self, &str)] = &[$((Self::$choice, $word),)*];

            fn named(word: &str) -> Option<Self> {
                Self::ALL.iter().find(|choice| choice.1 == word).map(|choice| choice.0)
            }
        }
    };
}

setting! {
    /// What a coordinate outside the image means. The order is SPIR-V's.
    Addressing {
        /// Nothing: the value read is undefined.
        None = "none",
        /// The nearest texel.
        ClampToEdge = "edge",
        /// The border colour.
        ClampToBorder = "border",
        /// The image repeats.
        Repeat = "repeat",
        /// The image repeats, every other time mirrored.
        Mirror = "mirror",
        /// The image is mirrored once about zero; past that, the nearest texel.
        MirrorOnce = "mirror-once",
    }
}

setting! {
    /// How neighbouring texels or levels are combined.
    Filter {
        /// The nearest is taken.
        Nearest = "nearest",
        /// They are weighted by distance.
        Linear = "linear",
    }
}

setting! {
    /// When a reference passes against a stored depth. Bit 0 is "less", bit 1 "equal", bit 2 "greater".
    Comparison {
        /// Never.
        Never = "never",
        /// If it is less.
        Less = "less",
        /// If it is equal.
        Equal = "equal",
        /// If it is less or equal.
        LessOrEqual = "less-equal",
        /// If it is greater.
        Greater = "greater",
        /// If it differs.
        NotEqual = "not-equal",
        /// If it is greater or equal.
        GreaterOrEqual = "greater-equal",
        /// Always.
        Always = "always",
    }
}

setting! {
    /// The colour around an image in a shader. In a kernel the channel order decides.
    Border {
        /// Zero in every channel.
        Transparent = "transparent",
        /// Opaque black.
        Black = "black",
        /// Opaque white.
        White = "white",
    }
}

/// How an image is sampled.
///
/// It is parsed from settings between commas, such as `normalized,repeat,linear`. The default takes
/// the nearest texel, at normalised coordinates that are clamped to the edge.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Sampler {
    /// Whether coordinates run from 0 to 1, and not from 0 to the image's size.
    pub normalized: bool,
    /// For each axis, what lies outside the image.
    pub addressing: [Addressing; 3],
    /// The filter at a level of detail of zero or less.
    pub magnify: Filter,
    /// The filter at a level of detail above zero.
    pub minify: Filter,
    /// The filter between levels.
    pub mipmap: Filter,
    /// What the `Dref` instructions test.
    pub comparison: Comparison,
    /// The colour for [`Addressing::ClampToBorder`].
    pub border: Border,
}

impl Default for Sampler {
    fn default() -> Self {
        Self::new(true, Addressing::ClampToEdge, Filter::Nearest)
    }
}

impl Sampler {
    /// A sampler with OpenCL's three settings.
    pub fn new(normalized: bool, addressing: Addressing, filter: Filter) -> Self {
        Self {
            normalized,
            addressing: [addressing; 3],
            magnify: filter,
            minify: filter,
            mipmap: Filter::Nearest,
            comparison: Comparison::LessOrEqual,
            border: Border::Transparent,
        }
    }

    /// The sampler of an `OpConstantSampler` with these three literals.
    pub(crate) fn constant([addressing, normalized, filter]: [u32; 3]) -> Option<Self> {
        let (addressing, filter) =
            (Addressing::ALL.get(addressing as usize)?.0, Filter::ALL.get(filter as usize)?.0);
        Some(Self::new(normalized != 0, addressing, filter))
    }

    /// Applies one setting, if `text` is one.
    fn set(&mut self, text: &str) -> Option<()> {
        match text.split_once('=') {
            Some(("u", mode)) => self.addressing[0] = Addressing::named(mode)?,
            Some(("v", mode)) => self.addressing[1] = Addressing::named(mode)?,
            Some(("w", mode)) => self.addressing[2] = Addressing::named(mode)?,
            Some(("mag", filter)) => self.magnify = Filter::named(filter)?,
            Some(("min", filter)) => self.minify = Filter::named(filter)?,
            Some(("mip", filter)) => self.mipmap = Filter::named(filter)?,
            Some(("compare", test)) => self.comparison = Comparison::named(test)?,
            Some(("border", colour)) => self.border = Border::named(colour)?,
            _ if matches!(text, "normalized" | "unnormalized") => self.normalized = text == "normalized",
            _ => match Filter::named(text) {
                Some(filter) => (self.magnify, self.minify) = (filter, filter),
                None => self.addressing = [Addressing::named(text)?; 3],
            },
        }
        Some(())
    }
}

impl FromStr for Sampler {
    type Err = ImageError;

    fn from_str(text: &str) -> Result<Self, ImageError> {
        let mut sampler = Self::default();
        for setting in text.split_terminator(',') {
            sampler.set(setting).ok_or_else(|| {
                ImageError::new(format!(
                    "{setting:?} is not a sampler's setting; they are normalized, unnormalized, nearest, linear, \
                     none, edge, border, repeat, mirror, mirror-once, u=, v=, w=, mag=, min=, mip=, compare= \
                     and border="
                ))
            })?;
        }
        Ok(sampler)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn later_settings_refine_earlier_ones() {
        let text = "unnormalized,mirror-once,v=repeat,min=linear,mip=linear,compare=always,border=white";
        let sampler: Sampler = text.parse().unwrap();
        assert_eq!(sampler.addressing, [Addressing::MirrorOnce, Addressing::Repeat, Addressing::MirrorOnce]);
        assert_eq!(
            [sampler.magnify, sampler.minify, sampler.mipmap],
            [Filter::Nearest, Filter::Linear, Filter::Linear]
        );
        assert_eq!(
            (sampler.normalized, sampler.comparison, sampler.border),
            (false, Comparison::Always, Border::White)
        );
        assert!("linear,wrap".parse::<Sampler>().unwrap_err().to_string().starts_with("\"wrap\" is not"));
    }
}
