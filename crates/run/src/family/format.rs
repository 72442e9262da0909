//! C's formatted output, with OpenCL's vector specifier.

use spirvkit_core::limits::MAX_PRINTED_WIDTH;
use spirvkit_eval::Scalar;

pub(super) enum Item {
    Numbers(Scalar, Vec<u64>),
    Text(Vec<u8>),
}

#[derive(Default)]
struct Conversion<'t> {
    flags: &'t [u8],
    width: usize,
    precision: Option<usize>,
    /// The type that an integer is cut to, where a length modifier says so.
    cut: Option<Scalar>,
    letter: u8,
}

/// Fills in `template`. `next` gives each argument, and is told the most bytes wanted of a string.
pub(super) fn format(
    mut template: &[u8],
    mut next: impl FnMut(Option<usize>) -> Option<Item>,
) -> Result<Vec<u8>, String> {
    let mut output = Vec::new();
    loop {
        output.extend_from_slice(take(&mut template, |byte| byte != b'%'));
        if template.split_off_first().is_none() {
            return Ok(output);
        }
        let conversion = Conversion::parse(&mut template).ok_or("a conversion is incomplete or too wide")?;
        let letter = conversion.letter.escape_ascii();
        if conversion.letter == b'%' {
            output.push(b'%');
            continue;
        }
        match next((conversion.letter == b's').then(|| conversion.precision.unwrap_or(usize::MAX))) {
            Some(Item::Text(text)) => conversion.pad("", &text, false, &mut output),
            Some(Item::Numbers(scalar, numbers)) => {
                for (at, bits) in numbers.into_iter().enumerate() {
                    output.extend((at > 0).then_some(b','));
                    conversion
                        .number(scalar, bits, &mut output)
                        .ok_or_else(|| format!("%{letter} does not print a {scalar}"))?;
                }
            }
            None => return Err(format!("%{letter} has no argument that can be read")),
        }
    }
}

fn take<'t>(text: &mut &'t [u8], is_taken: impl Fn(u8) -> bool) -> &'t [u8] {
    text.split_off(..text.iter().take_while(|&&byte| is_taken(byte)).count()).unwrap_or_default()
}

fn take_number(text: &mut &[u8]) -> Option<usize> {
    let mut digits = take(text, |byte| byte.is_ascii_digit()).iter();
    digits.try_fold(0, |number, digit| {
        Some(number * 10 + usize::from(digit - b'0')).filter(|&number| number <= MAX_PRINTED_WIDTH)
    })
}

impl<'t> Conversion<'t> {
    fn parse(text: &mut &'t [u8]) -> Option<Self> {
        let (flags, width) = (take(text, |byte| b"-+ #0".contains(&byte)), take_number(text)?);
        let precision =
            if take(text, |byte| byte == b'.').is_empty() { None } else { Some(take_number(text)?) };
        if !take(text, |byte| byte == b'v').is_empty() {
            take_number(text)?;
        }
        let cut = match take(text, |byte| b"hlzjt".contains(&byte)) {
            b"hh" => Some(Scalar::I8),
            b"h" => Some(Scalar::I16),
            _ => None,
        };
        Some(Self { flags, width, precision, cut, letter: *text.split_off_first()? })
    }

    fn has(&self, flag: u8) -> bool {
        self.flags.contains(&flag)
    }

    fn sign(&self, is_negative: bool) -> &'static str {
        [("-", is_negative), ("+", self.has(b'+')), (" ", self.has(b' '))]
            .iter()
            .find(|choice| choice.1)
            .map_or("", |choice| choice.0)
    }

    fn pad(&self, prefix: &str, body: &[u8], takes_zeros: bool, output: &mut Vec<u8>) {
        let spare = self.width.saturating_sub(prefix.len() + body.len());
        let [before, zeros, after] = match () {
            _ if self.has(b'-') => [0, 0, spare],
            _ if self.has(b'0') && takes_zeros => [0, spare, 0],
            _ => [spare, 0, 0],
        };
        output.extend(
            [&vec![b' '; before], prefix.as_bytes(), &vec![b'0'; zeros], body, &vec![b' '; after]].concat(),
        );
    }

    fn number(&self, scalar: Scalar, bits: u64, output: &mut Vec<u8>) -> Option<()> {
        let (mut prefix, mut body, takes_zeros) = match self.letter.to_ascii_lowercase() {
            b'f' | b'e' | b'g' | b'a' if scalar.is_float() => self.float(scalar.float(bits)),
            _ if scalar.is_float() => return None,
            b'c' => {
                self.pad("", &[bits as u8], false, output);
                return Some(());
            }
            _ => self.integer(self.cut.map_or(scalar, |cut| cut.min(scalar)), bits)?,
        };
        if self.letter.is_ascii_uppercase() {
            prefix.make_ascii_uppercase();
            body.make_ascii_uppercase();
        }
        self.pad(&prefix, body.as_bytes(), takes_zeros, output);
        Some(())
    }

    fn integer(&self, scalar: Scalar, bits: u64) -> Option<(String, String, bool)> {
        let (signed, bits) = (scalar.signed(bits), bits & scalar.mask());
        let (prefix, digits) = match self.letter {
            b'd' | b'i' => (self.sign(signed < 0), signed.unsigned_abs().to_string()),
            b'u' => ("", bits.to_string()),
            b'o' => ("", format!("{bits:o}")),
            b'x' | b'X' => (if self.has(b'#') && bits != 0 { "0x" } else { "" }, format!("{bits:x}")),
            b'p' => ("0x", format!("{bits:x}")),
            _ => return None,
        };
        let digits = digits.trim_start_matches('0');
        let least = self.precision.unwrap_or(1).max(if self.letter == b'o' && self.has(b'#') {
            digits.len() + 1
        } else {
            0
        });
        Some((prefix.into(), format!("{digits:0>least$}"), self.precision.is_none()))
    }

    fn float(&self, value: f64) -> (String, String, bool) {
        let (mut prefix, size) =
            (self.sign(value.is_sign_negative() && !value.is_nan()).to_owned(), value.abs());
        if !value.is_finite() {
            return (prefix, if value.is_nan() { "nan" } else { "inf" }.into(), false);
        }
        let precision = self.precision.unwrap_or(6);
        let (mut digits, exponent) = match self.letter.to_ascii_lowercase() {
            b'f' => (format!("{size:.precision$}"), String::new()),
            b'e' => scientific(size, precision).0,
            b'g' => self.general(size, precision.max(1)),
            _ => {
                prefix += "0x";
                hexadecimal(size, self.precision)
            }
        };
        if self.has(b'#') && !digits.contains('.') {
            digits.push('.');
        }
        (prefix, digits + &exponent, true)
    }

    fn general(&self, size: f64, significant: usize) -> (String, String) {
        let (mut parts, power) = scientific(size, significant - 1);
        if (-4..significant as i32).contains(&power) {
            parts = (format!("{size:.*}", (significant as i32 - 1 - power) as usize), String::new());
        }
        if !self.has(b'#') && parts.0.contains('.') {
            parts.0 = parts.0.trim_end_matches('0').trim_end_matches('.').into();
        }
        parts
    }
}

/// The digits and the exponent as text, and the exponent.
fn scientific(size: f64, precision: usize) -> ((String, String), i32) {
    let text = format!("{size:.precision$e}");
    let (digits, power) = text.split_once('e').unwrap_or_default();
    let power = power.parse().unwrap_or(0);
    ((digits.into(), format!("e{power:+03}")), power)
}

fn hexadecimal(size: f64, precision: Option<usize>) -> (String, String) {
    const DIGITS: usize = 13;
    let (biased, fraction) = (size.to_bits() >> 52, size.to_bits() & ((1 << 52) - 1));
    let power = if size == 0.0 { 0 } else { biased.max(1) as i64 - 1023 };
    let unit = 1u64 << (4 * DIGITS.saturating_sub(precision.unwrap_or(DIGITS)));
    let rounded =
        ((fraction | u64::from(biased != 0) << 52) as f64 / unit as f64).round_ties_even() as u64 * unit;
    let digits = format!("{:0DIGITS$x}", rounded & ((1 << 52) - 1));
    let digits = format!("{:0<1$}", digits.trim_end_matches('0'), precision.unwrap_or(0));
    (format!("{}{}{digits}", rounded >> 52, if digits.is_empty() { "" } else { "." }), format!("p{power:+}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(template: &str, scalar: Scalar, bits: &[u64]) -> String {
        let item = |_| Some(Item::Numbers(scalar, bits.to_vec()));
        String::from_utf8(format(template.as_bytes(), item).unwrap()).unwrap()
    }

    #[test]
    fn integers_print_as_in_c() {
        assert_eq!(
            shown("%d|%5u|%-4hhx|%#o|%%", Scalar::I32, &[0xffff_fffe]),
            "-2|4294967294|fe  |037777777776|%"
        );
        assert_eq!(shown("%+05d|%.0d|%#X|%c", Scalar::I32, &[65]), "+0065|65|0X41|A");
        assert_eq!(shown("[%.0d]%v2hd", Scalar::I16, &[0, 0]), "[,]0,0");
    }

    #[test]
    fn floats_print_as_in_c() {
        let shown = |template, value: f64| shown(template, Scalar::F64, &[value.to_bits()]);
        assert_eq!(
            shown("%f|%.2e|%g|%G|%a|%.1A", 1234.5),
            "1234.500000|1.23e+03|1234.5|1234.5|0x1.34ap+10|0X1.3P+10"
        );
        assert_eq!(shown("%g|%#.0f|%08.2f", -0.00001), "-1e-05|-0.|-0000.00");
        assert_eq!(shown("%05f|%E", f64::INFINITY), "  inf|INF");
    }
}
