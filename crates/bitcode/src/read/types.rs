use super::{Fields, Reader, text};
use crate::codes::{block, ty};
use crate::error::{Error, Result};
use crate::ir::*;
use crate::limits;

impl Reader<'_> {
    pub(super) fn type_block(&mut self) -> Result<()> {
        let first = self.module.types.as_slice().len();
        let mut name = String::new();
        self.each_record(block::TYPES, |reader, record| {
            match record.code() {
                ty::COUNT => {}
                ty::NAME => name = text(record.fields()),
                code => {
                    let ty = reader.one_type(code, &mut Fields(record.fields()), &mut name)?;
                    reader.module.types.push(ty);
                }
            }
            Ok(())
        })?;
        if first > 0 {
            Err(Error::damaged("there is more than one table of types"))
        } else {
            self.check_types()
        }
    }

    fn one_type(&mut self, code: u64, fields: &mut Fields<'_>, name: &mut String) -> Result<Type> {
        let mut take_name = || std::mem::take(name).into_boxed_str();
        Ok(match code {
            ty::VOID => Type::Void,
            ty::LABEL => Type::Label,
            ty::METADATA => Type::Metadata,
            ty::HALF => Type::Half,
            ty::BFLOAT => Type::BFloat,
            ty::FLOAT => Type::Float,
            ty::DOUBLE => Type::Double,
            ty::X86_FP80 => Type::Other("x86_fp80"),
            ty::FP128 => Type::Other("fp128"),
            ty::PPC_FP128 => Type::Other("ppc_fp128"),
            ty::X86_MMX => Type::Other("x86_mmx"),
            ty::X86_AMX => Type::Other("x86_amx"),
            ty::TOKEN => Type::Other("token"),
            ty::INTEGER => {
                Type::Int(within(fields.next()?, limits::MAX_BITCODE_INTEGER_BITS, "bits in an integer")?)
            }
            ty::POINTER => Type::Pointer { address_space: fields.next()? as u32, pointee: None },
            ty::TYPED_POINTER => {
                self.typed_pointers = true;
                let pointee = Some(TypeId::new(fields.next()? as usize));
                Type::Pointer { address_space: fields.optional() as u32, pointee }
            }
            ty::ARRAY => Type::Array { length: fields.next()?, element: self.type_id(fields.next()?)? },
            ty::VECTOR => {
                let length =
                    within(fields.next()?, limits::MAX_BITCODE_VECTOR_LENGTH, "elements in a vector")?;
                let element = self.type_id(fields.next()?)?;
                if fields.optional() != 0 {
                    return Err(Error::unsupported("a vector is scalable"));
                }
                Type::Vector { element, length }
            }
            ty::OPAQUE => Type::Opaque(take_name()),
            ty::LITERAL_STRUCT | ty::NAMED_STRUCT => Type::Struct {
                name: (code == ty::NAMED_STRUCT).then(take_name),
                packed: fields.next()? != 0,
                fields: self.type_ids(fields.0)?,
            },
            ty::FUNCTION => Type::Function {
                variadic: fields.next()? != 0,
                result: self.type_id(fields.next()?)?,
                parameters: self.type_ids(fields.0)?,
            },
            ty::TARGET => {
                let count = fields.next()?;
                let types = self.type_ids(fields.take(count)?)?;
                Type::Target {
                    name: take_name(),
                    types,
                    ints: fields.0.iter().map(|&int| int as u32).collect(),
                }
            }
            _ => return Err(Error::unsupported(format_args!("type record {code} is not known"))),
        })
    }

    fn type_ids(&self, fields: &[u64]) -> Result<Box<[TypeId]>> {
        fields.iter().map(|&field| self.type_id(field)).collect()
    }

    /// Checks what each type is made of, and how deep it nests.
    fn check_types(&self) -> Result<()> {
        let types = &self.module.types;
        let mut depths = Vec::new();
        for (index, ty) in types.as_slice().iter().enumerate() {
            let is_data = |&id: &TypeId| {
                !matches!(types[id], Type::Void | Type::Label | Type::Metadata | Type::Function { .. })
            };
            let (parts, sound): (&[TypeId], _) = match ty {
                Type::Pointer { pointee: Some(pointee), .. } if pointee.index() >= index => {
                    let pointee = &types[self.type_id(pointee.index() as u64)?];
                    (&[], matches!(pointee, Type::Struct { name: Some(_), .. } | Type::Opaque(_)))
                }
                Type::Pointer { pointee, .. } => (pointee.as_slice(), true),
                Type::Vector { element, .. } => {
                    let scalar = &types[*element];
                    (&[], scalar.is_float() || matches!(scalar, Type::Int(_) | Type::Pointer { .. }))
                }
                Type::Array { element, .. } => (std::slice::from_ref(element), is_data(element)),
                Type::Struct { fields, .. } => (fields, fields.iter().all(is_data)),
                Type::Function { result, parameters, .. } => {
                    let is_parameter = |id: &TypeId| is_data(id) || types[*id] == Type::Metadata;
                    (
                        parameters,
                        (is_data(result) || types[*result] == Type::Void)
                            && parameters.iter().all(is_parameter),
                    )
                }
                Type::Target { types, .. } => (types, true),
                _ => (&[], true),
            };
            if !sound {
                return Err(Error::damaged(format_args!(
                    "type {index} is made of types that cannot be in it"
                )));
            }
            let result = if let Type::Function { result, .. } = ty { Some(result) } else { None };
            let depth = 1 + parts.iter().chain(result).map(|part| depths[part.index()]).max().unwrap_or(0);
            depths.push(within(
                u64::from(depth),
                limits::MAX_BITCODE_NESTING.into(),
                "levels of nesting in a type",
            )?);
        }
        Ok(())
    }
}

pub(super) fn within(count: u64, limit: u64, what: &str) -> Result<u32> {
    match count {
        0 => Err(Error::damaged(format_args!("there are no {what}"))),
        _ if count > limit => {
            Err(Error::unsupported(format_args!("there are {count} {what}; the limit is {limit}")))
        }
        _ => Ok(count as u32),
    }
}
