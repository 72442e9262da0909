//! The sRGB curve, for channels of one byte.

use std::sync::LazyLock;

/// So many that no step holds the starts of two bytes.
const STEPS: usize = 4096;

pub(crate) struct Curve {
    intensities: [f32; 256],
    /// For each byte, the least intensity that belongs to the next.
    ends: [f32; 256],
    /// The byte at the start of each step of intensity.
    bytes: [u8; STEPS + 1],
}

pub(crate) static SRGB: LazyLock<Curve> = LazyLock::new(|| {
    let ends = std::array::from_fn(|byte| intensity(byte as f64 + 0.5));
    let byte_at = |step: usize| ends.partition_point(|&end| end <= step as f32 / STEPS as f32) as u8;
    Curve {
        intensities: std::array::from_fn(|byte| intensity(byte as f64)),
        ends,
        bytes: std::array::from_fn(byte_at),
    }
});

fn intensity(byte: f64) -> f32 {
    let value = byte / 255.0;
    (if value <= 0.04045 { value / 12.92 } else { libm::pow((value + 0.055) / 1.055, 2.4) }) as f32
}

impl Curve {
    #[inline(always)]
    pub fn decode(&self, byte: u8) -> f32 {
        self.intensities[usize::from(byte)]
    }

    /// The byte that is nearest on the curve. NaN gives zero.
    #[inline(always)]
    pub fn encode(&self, intensity: f32) -> u8 {
        let intensity = intensity.clamp(0.0, 1.0);
        let byte = self.bytes[((intensity * STEPS as f32) as u32 as usize).min(STEPS)];
        byte + u8::from(intensity >= self.ends[usize::from(byte)])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bytes_are_the_nearest_on_the_curve() {
        for value in (0..=100_000).map(|step| step as f32 / 100_000.0) {
            let wide = f64::from(value);
            let curved = if wide < 0.003_130_8 { wide * 12.92 } else { 1.055 * wide.powf(1.0 / 2.4) - 0.055 };
            assert!((f64::from(SRGB.encode(value)) - curved * 255.0).abs() < 0.5001, "{value}");
        }
        assert_eq!([-1.0, f32::NAN, 9.0].map(|value| SRGB.encode(value)), [0, 0, 255]);
    }
}
