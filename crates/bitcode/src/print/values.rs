//! Types and constants.

use std::fmt::{self, Display, Formatter, from_fn};

use super::{Printer, address_space, list, quoted, when};
use crate::ir::*;
use crate::write::sign_extended;

impl Printer<'_> {
    pub(super) fn ty(&self, ty: TypeId) -> impl Display {
        from_fn(move |f| self.write_type(ty, f))
    }

    fn write_type(&self, ty: TypeId, f: &mut Formatter<'_>) -> fmt::Result {
        match &self.module[ty] {
            Type::Pointer { address_space: space, .. } => write!(f, "ptr{}", address_space("", *space)),
            Type::Vector { element, length } => write!(f, "<{length} x {}>", self.ty(*element)),
            Type::Array { element, length } => write!(f, "[{length} x {}]", self.ty(*element)),
            Type::Struct { name: None, fields, packed } => self.structure_type(fields, *packed).fmt(f),
            Type::Struct { .. } | Type::Opaque(_) => write!(f, "%{}", self.structures.get(ty.index())),
            Type::Function { result, parameters, variadic } => {
                let types = list(parameters.iter().map(|&ty| self.ty(ty)));
                write!(f, "{} ({types}{})", self.ty(*result), ellipsis(*variadic, parameters))
            }
            Type::Target { name, types, ints } => {
                write!(f, "target({}", quoted(name.bytes()))?;
                types.iter().try_for_each(|&ty| write!(f, ", {}", self.ty(ty)))?;
                ints.iter().try_for_each(|int| write!(f, ", {int}"))?;
                f.write_str(")")
            }
            _ => self.module.types.display(ty).fmt(f),
        }
    }

    pub(super) fn structure_type(&self, fields: &[TypeId], packed: bool) -> impl Display {
        let fields = list(fields.iter().map(|&ty| self.ty(ty)));
        from_fn(move |f| write!(f, "{}{{ {fields} }}{}", when(packed, "<"), when(packed, ">")))
    }

    /// A constant or an address, after its type.
    pub(super) fn typed_constant(&self, value: Value) -> impl Display {
        from_fn(move |f| match self.module.type_of(value, &Body::default()) {
            Some(ty) => write!(f, "{} {}", self.ty(ty), self.constant(value)),
            None => write!(f, "metadata {}", self.constant(value)),
        })
    }

    /// A value that belongs to no function.
    pub(super) fn constant(&self, value: Value) -> impl Display {
        from_fn(move |f| match value {
            Value::Constant(id) => self.write_constant(&self.module[id], f),
            Value::Global(id) => write!(f, "@{}", self.symbols.get(id.index())),
            Value::Function(id) => write!(f, "@{}", self.symbols.get(self.module.globals.len() + id.index())),
            Value::Metadata(id) => self.write_metadata(Some(id), f),
            Value::Alias(_) | Value::Argument(_) | Value::Inst(_) => Err(fmt::Error),
        })
    }

    fn write_constant(&self, constant: &Constant, f: &mut Formatter<'_>) -> fmt::Result {
        let (module, ty) = (self.module, &self.module[constant.ty]);
        let [open, close] = match ty {
            Type::Vector { .. } => ["<", ">"],
            Type::Struct { packed: true, .. } => ["<{ ", " }>"],
            Type::Struct { .. } => ["{ ", " }"],
            _ => ["[", "]"],
        };
        match &constant.kind {
            ConstantKind::Null if ty.bits().is_some() => scalar(ty, 0).fmt(f),
            ConstantKind::Null if matches!(ty, Type::Pointer { .. }) => f.write_str("null"),
            ConstantKind::Null => f.write_str("zeroinitializer"),
            ConstantKind::Poison => f.write_str("poison"),
            ConstantKind::Undef | ConstantKind::Other(_) => f.write_str("undef"),
            ConstantKind::Bits(bits) => scalar(ty, *bits).fmt(f),
            ConstantKind::Wide(words) => {
                f.write_str("u0x0")?;
                words.iter().rev().try_for_each(|word| write!(f, "{word:016X}"))
            }
            ConstantKind::Data(elements) => {
                let element = ty.member(0).ok_or(fmt::Error)?;
                if matches!((ty, &module[element]), (Type::Array { .. }, Type::Int(8))) {
                    return write!(f, "c{}", quoted(elements.iter().map(|&byte| byte as u8)));
                }
                let typed = |&bits| {
                    from_fn(move |f| write!(f, "{} {}", self.ty(element), scalar(&module[element], bits)))
                };
                write!(f, "{open}{}{close}", list(elements.iter().map(typed)))
            }
            ConstantKind::Aggregate(members) => {
                write!(f, "{open}{}{close}", self.constants(&module[*members]))
            }
            ConstantKind::Expression(op) => match **op {
                Op::Cast { op, value } => {
                    write!(f, "{} ({} to {})", op.keyword(), self.typed_constant(value), self.ty(constant.ty))
                }
                Op::Binary { op, left, right, .. } => {
                    write!(f, "{} ({})", op.keyword(), self.constants(&[left, right]))
                }
                Op::GetElementPtr { source, base, indices, inbounds } => {
                    let operands = [&[base], &module[indices]].concat();
                    let (inbounds, source) = (when(inbounds, " inbounds"), self.ty(source));
                    write!(f, "getelementptr{inbounds} ({source}, {})", self.constants(&operands))
                }
                _ => Err(fmt::Error),
            },
        }
    }

    fn constants(&self, values: &[Value]) -> impl Display {
        list(values.iter().map(|&value| self.typed_constant(value)))
    }
}

pub(super) fn ellipsis(variadic: bool, parameters: &[TypeId]) -> &'static str {
    when(variadic, if parameters.is_empty() { "..." } else { ", ..." })
}

fn scalar(ty: &Type, bits: u64) -> impl Display {
    from_fn(move |f| match *ty {
        Type::Int(1) => (bits != 0).fmt(f),
        Type::Int(width @ ..=64) => sign_extended(bits, width).fmt(f),
        Type::Half => write!(f, "0xH{bits:04X}"),
        Type::BFloat => write!(f, "0xR{bits:04X}"),
        Type::Float => double(widened(bits as u32), f),
        Type::Double => double(bits, f),
        _ => bits.fmt(f),
    })
}

/// A `float` is written as the `double` of the same value. A conversion might change the bits of a NaN.
fn widened(bits: u32) -> u64 {
    let (value, bits) = (f32::from_bits(bits), u64::from(bits));
    if value.is_nan() {
        (bits >> 31) << 63 | 0x7FF << 52 | (bits & 0x7F_FFFF) << 29
    } else {
        f64::from(value).to_bits()
    }
}

/// In decimal where that is short.
fn double(bits: u64, f: &mut Formatter<'_>) -> fmt::Result {
    let text = format!("{:?}", f64::from_bits(bits));
    if text.len() <= 12 && text.contains('.') { f.write_str(&text) } else { write!(f, "0x{bits:016X}") }
}
