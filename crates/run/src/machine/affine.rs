//! Integers that are a linear function of the lane's place, and what operations make of them.
//!
//! Ids start out so, and most addresses stay so. Such a value costs the same for any number of lanes,
//! and its extremes decide comparisons and bounds checks for the whole batch.

use spirvkit_core::spec::{GlslStd450 as Glsl, Op, OpenClStd as Cl};
use spirvkit_eval::{Code, Operation};

use super::mask::Mask;
use super::tile::Tile;

/// `base + dx * column + dy * row`, which wraps around as the value's type does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Affine {
    pub base: u64,
    pub dx: i64,
    pub dy: i64,
}

/// The columns and rows that hold the active lanes.
#[derive(Clone, Copy)]
pub(crate) struct Bounds {
    corner: (u32, u32),
    /// From the first column to the last, and the same for rows.
    reach: (u32, u32),
}

impl Bounds {
    #[inline(always)]
    pub fn of(mask: &Mask, tile: &Tile) -> Self {
        let (first, last) = (tile.position(mask.lanes.start), tile.position(mask.lanes.end - 1));
        match last.1 - first.1 {
            0 => Self { corner: first, reach: (last.0 - first.0, 0) },
            rows => Self { corner: (0, first.1), reach: (tile.width as u32 - 1, rows) },
        }
    }
}

/// A value that does not wrap around within some bounds: itself in 64 bits, and its extremes.
#[derive(Clone, Copy)]
pub(crate) struct Extent {
    pub wide: Affine,
    pub least: i64,
    pub most: i64,
}

impl Affine {
    #[inline(always)]
    pub fn uniform(base: u64) -> Self {
        Self { base, dx: 0, dy: 0 }
    }

    #[inline(always)]
    pub fn at(self, (column, row): (u32, u32)) -> u64 {
        let step = self.dx.wrapping_mul(column.into()).wrapping_add(self.dy.wrapping_mul(row.into()));
        self.base.wrapping_add_signed(step)
    }

    /// The same for a type that has `spare` bits fewer than 64.
    #[inline(always)]
    pub fn wrapped(self, spare: u32) -> Self {
        Self {
            base: self.base << spare >> spare,
            dx: self.dx << spare >> spare,
            dy: self.dy << spare >> spare,
        }
    }

    #[inline(always)]
    pub fn plus(self, other: Self) -> Self {
        let base = self.base.wrapping_add(other.base);
        Self { base, dx: self.dx.wrapping_add(other.dx), dy: self.dy.wrapping_add(other.dy) }
    }

    #[inline(always)]
    pub fn times(self, factor: i64) -> Self {
        let base = self.base.wrapping_mul(factor as u64);
        Self { base, dx: self.dx.wrapping_mul(factor), dy: self.dy.wrapping_mul(factor) }
    }

    #[inline(always)]
    fn as_uniform(self) -> Option<u64> {
        (self.dx == 0 && self.dy == 0).then_some(self.base)
    }

    /// The bits that differ between some lanes, or are set in all, as far as they are the lowest.
    #[inline(always)]
    pub fn low_bits(self) -> u64 {
        self.base | self.dx as u64 | self.dy as u64
    }

    /// Its range as a number of `64 - spare` bits, unless it wraps around or is 2^63 or more.
    #[inline(always)]
    pub fn extent(self, spare: u32, is_signed: bool, bounds: Bounds) -> Option<Extent> {
        let corner = self.at(bounds.corner);
        let first =
            if is_signed { (corner << spare) as i64 >> spare } else { (corner << spare >> spare) as i64 };
        let (x, y) =
            (self.dx.checked_mul(bounds.reach.0.into())?, self.dy.checked_mul(bounds.reach.1.into())?);
        let least = first.checked_add(x.min(0))?.checked_add(y.min(0))?;
        let most = first.checked_add(x.max(0))?.checked_add(y.max(0))?;
        let fits = match is_signed {
            true => least >= i64::MIN >> spare && most <= i64::MAX >> spare,
            false => least >= 0 && most as u64 <= u64::MAX >> spare,
        };
        let wide = Self { base: self.base.wrapping_add((first as u64).wrapping_sub(corner)), ..self };
        fits.then_some(Extent { wide, least, most })
    }
}

/// How an operation treats affine operands. A flag says whether it takes them as signed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Rule {
    None,
    Select,
    Add,
    Subtract,
    Multiply,
    ShiftLeft,
    Or,
    Truncate,
    Extend(bool),
    Equality,
    /// The result only ever moves one way as either operand grows.
    Monotonic(bool),
    Remainder(bool),
    And,
    /// The result is one of the operands, chosen by their order.
    Choice(bool),
}

impl Rule {
    pub fn of(operation: &Operation) -> Self {
        match operation.code {
            _ if operation.saturated => Self::None,
            Code::Core(Op::Select) => Self::Select,
            Code::Core(Op::IAdd) => Self::Add,
            Code::Core(Op::ISub) => Self::Subtract,
            Code::Core(Op::IMul) => Self::Multiply,
            Code::Core(Op::ShiftLeftLogical) => Self::ShiftLeft,
            Code::Core(Op::BitwiseOr) => Self::Or,
            Code::Core(Op::BitwiseAnd) => Self::And,
            Code::Core(Op::UConvert | Op::SConvert) if operation.result < operation.operands[0] => {
                Self::Truncate
            }
            Code::Core(op @ (Op::UConvert | Op::SConvert)) => Self::Extend(op == Op::SConvert),
            Code::Core(Op::IEqual | Op::INotEqual) => Self::Equality,
            Code::Core(Op::ULessThan | Op::ULessThanEqual | Op::UGreaterThan | Op::UGreaterThanEqual)
            | Code::Core(Op::UDiv | Op::ShiftRightLogical) => Self::Monotonic(false),
            Code::Core(Op::SLessThan | Op::SLessThanEqual | Op::SGreaterThan | Op::SGreaterThanEqual)
            | Code::Core(Op::SDiv | Op::ShiftRightArithmetic) => Self::Monotonic(true),
            Code::Core(Op::UMod) => Self::Remainder(false),
            Code::Core(Op::SRem | Op::SMod) => Self::Remainder(true),
            Code::OpenCl(Cl::u_min | Cl::u_max | Cl::u_clamp)
            | Code::Glsl(Glsl::UMin | Glsl::UMax | Glsl::UClamp) => Self::Choice(false),
            Code::OpenCl(Cl::s_min | Cl::s_max | Cl::s_clamp)
            | Code::Glsl(Glsl::SMin | Glsl::SMax | Glsl::SClamp) => Self::Choice(true),
            _ => Self::None,
        }
    }

    /// The result, if it is affine. `compute` is the operation on single values.
    #[inline(always)]
    pub fn apply(
        self,
        operands: [&Affine; 3],
        operation: &Operation,
        bounds: impl Fn() -> Bounds,
        compute: impl Fn([u64; 3]) -> u64,
    ) -> Option<Affine> {
        let [&a, &b, _] = operands;
        match self {
            Self::None | Self::Select => None,
            Self::Add => Some(a.plus(b)),
            Self::Subtract => Some(a.plus(b.times(-1))),
            Self::Multiply => {
                b.as_uniform().map(|b| a.times(b as i64)).or_else(|| Some(b.times(a.as_uniform()? as i64)))
            }
            Self::ShiftLeft => {
                Some(a.times(1 << (b.as_uniform()? & u64::from(operation.result.width() - 1))))
            }
            Self::Or if b.as_uniform()?.unbounded_shr(a.low_bits().trailing_zeros()) == 0 => Some(a.plus(b)),
            Self::Truncate => Some(a),
            Self::Extend(is_signed) => {
                Some(a.extent(64 - operation.operands[0].width(), is_signed, bounds())?.wide)
            }
            _ => self.apply_by_extent(operands, operation, bounds(), &compute),
        }
    }

    fn apply_by_extent(
        self,
        operands: [&Affine; 3],
        operation: &Operation,
        bounds: Bounds,
        compute: &impl Fn([u64; 3]) -> u64,
    ) -> Option<Affine> {
        let ([&a, &b, c], scalar) = (operands, operation.operands[0]);
        let extent = |value: Affine, is_signed| value.extent(64 - scalar.width(), is_signed, bounds);
        let result = |a: i64, b: i64| compute([a as u64 & scalar.mask(), b as u64 & scalar.mask(), c.base]);
        match self {
            Self::Equality => {
                let difference = extent(a.plus(b.times(-1)).wrapped(64 - scalar.width()), true)?;
                let is_decided =
                    difference.least > 0 || difference.most < 0 || difference.least == difference.most;
                is_decided.then(|| Affine::uniform(result(difference.least, 0)))
            }
            Self::Monotonic(is_signed) if operation.result != scalar || b.as_uniform().is_some() => {
                let (a, b) = (extent(a, is_signed)?, extent(b, is_signed)?);
                let first = result(a.least, b.most);
                (first == result(a.most, b.least)).then_some(Affine::uniform(first))
            }
            Self::Remainder(is_signed) => remainder(extent(a, is_signed)?, scalar.signed(b.as_uniform()?)),
            Self::And => {
                let modulus = b.as_uniform()?.checked_add(1).filter(|modulus| modulus.is_power_of_two())?;
                remainder(extent(a, false)?, modulus as i64)
            }
            Self::Choice(is_signed) => {
                c.as_uniform()?;
                let (moving, fixed) = if b.as_uniform().is_some() { (a, b) } else { (b, a) };
                let (Extent { least, most, .. }, fixed) =
                    (extent(moving, is_signed)?, fixed.as_uniform()? as i64);
                let end = |end| if moving == a { result(end, fixed) } else { result(fixed, end) };
                let ends = [end(least), end(most)];
                let is_unchanged = ends == [least as u64 & scalar.mask(), most as u64 & scalar.mask()];
                is_unchanged.then_some(moving).or((ends[0] == ends[1]).then_some(Affine::uniform(ends[0])))
            }
            _ => None,
        }
    }
}

/// The remainder is affine while the quotient stays the same.
fn remainder(value: Extent, divisor: i64) -> Option<Affine> {
    if value.least < 0 || divisor <= 0 {
        return None;
    }
    let multiple = value.least - value.least % divisor;
    (value.most - multiple < divisor)
        .then(|| value.wide.plus(Affine::uniform(multiple.wrapping_neg() as u64)))
}
