//! Specialisation constants in the forms of `llvm-spirv`, which OpenCL drivers use.

use crate::analysis::Decorations;
use crate::llvm::{Scalar, SpecValue, Specialization};
use crate::spec::Decoration;
use crate::{Module, Section};

use crate::cli::failure::{Failure, Outcome};

const TYPES: [(&str, Scalar); 8] = [
    ("i1", Scalar::Bool),
    ("i8", Scalar::I8),
    ("i16", Scalar::I16),
    ("i32", Scalar::I32),
    ("i64", Scalar::I64),
    ("f16", Scalar::F16),
    ("f32", Scalar::F32),
    ("f64", Scalar::F64),
];

/// Each `SpecId` with the type of its constant, in the module's order.
fn declared(module: &Module<'_>) -> Vec<(u32, (&'static str, Scalar))> {
    let decorations = Decorations::new(module);
    let constants = module.section(Section::Globals).filter_map(|constant| {
        let id = decorations.value(constant.result()?, Decoration::SpecId)?;
        let scalar = Scalar::of(module.definition(constant.result_type()?)?)?;
        Some((id, TYPES.into_iter().find(|known| known.1 == scalar)?))
    });
    constants.collect()
}

/// The answer to `--spec-const-info`. Drivers parse it.
pub fn info(module: &Module<'_>) -> String {
    let constants = declared(module);
    let lines = constants.iter().map(|(id, (name, scalar))| {
        format!("Spec const id = {id}, size in bytes = {}, type = {name}\n", scalar.bytes())
    });
    let lines: String = lines.collect();
    format!("Number of scalar specialization constants in the module = {}\n{lines}", constants.len())
}

/// The values in a list of `ID:TYPE:VALUE`. The type gives the bits, and need only have the constant's size.
pub fn values(module: &Module<'_>, list: &str) -> Outcome<Vec<Specialization>> {
    let constants = declared(module);
    let read = |item: &str| {
        let wrong = |why: &str| Failure::Usage(format!("--spec-const: cannot use {item:?}: {why}"));
        let (id, scalar, bits) =
            parse(item).ok_or_else(|| wrong("it must be ID:TYPE:VALUE, as in 3:i32:7 or 4:f32:0.5"))?;
        match constants.iter().find(|(own, (_, ty))| *own == id && ty.bytes() != scalar.bytes()) {
            Some((_, (name, _))) => Err(wrong(&format!("the constant is an {name}"))),
            None => Ok(Specialization { id, value: SpecValue::Bits(bits) }),
        }
    };
    list.split_whitespace().map(read).collect()
}

fn parse(item: &str) -> Option<(u32, Scalar, u64)> {
    let (id, (name, value)) =
        item.split_once(':').and_then(|(id, rest)| Some((id, rest.split_once(':')?)))?;
    let (_, scalar) = TYPES.into_iter().find(|known| known.0 == name)?;
    let read_as = if value.starts_with("0x") { Scalar::integer(scalar.width())? } else { scalar };
    Some((id.parse().ok()?, scalar, read_as.parse(value)?))
}
