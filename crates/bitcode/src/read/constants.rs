use super::types::within;
use super::{Fields, Reader, in_range, known, signed, verify};
use crate::codes::{block, constant};
use crate::error::{Error, Result};
use crate::ir::*;
use crate::limits;

impl Reader<'_> {
    pub(super) fn constant_block(&mut self) -> Result<()> {
        let first = self.module.constants.len();
        let mut ty = None;
        let mut named = 0;
        self.each_record(block::CONSTANTS, |reader, record| {
            let fields = &mut Fields(record.fields());
            if record.code() == constant::SET_TYPE {
                ty = Some(reader.type_id(fields.next()?)?);
                return Ok(());
            }
            let ty = *ty.get_or_insert_with(|| reader.module.types.intern(Type::Int(32)));
            let kind = Constants { reader, named: &mut named }.one(record.code(), ty, fields)?;
            let value = reader.module.add_constant(ty, kind);
            reader.values.push(value);
            Ok(())
        })?;
        if named > 0 {
            in_range(named - 1, self.values.len(), "value")?;
        }
        self.check_constants(first)
    }

    /// Checks the constants from `first` on, and that none contains itself or nests too deeply.
    fn check_constants(&self, first: usize) -> Result<()> {
        let mut depths = vec![0; self.module.constants.len() - first];
        for index in first..self.module.constants.len() {
            verify::constant(&self.module, &self.module.constants[index])?;
            self.depth(ConstantId::new(index), 1, first, &mut depths)?;
        }
        Ok(())
    }

    fn depth(&self, id: ConstantId, level: u32, first: usize, depths: &mut [u32]) -> Result<u32> {
        let check = |depth: u32| {
            within(depth.into(), limits::MAX_BITCODE_NESTING.into(), "levels of nesting in a constant")
        };
        let Some(slot) = id.index().checked_sub(first) else { return Ok(1) };
        if depths[slot] == 0 {
            check(level)?;
            let mut deepest = Ok(0);
            let mut visit = |value: &Value| {
                if let (Value::Constant(part), Ok(so_far)) = (*value, &deepest) {
                    deepest = self.depth(part, level + 1, first, depths).map(|depth| depth.max(*so_far));
                }
            };
            match &self.module[id].kind {
                ConstantKind::Aggregate(members) => self.module[*members].iter().for_each(visit),
                ConstantKind::Expression(op) => op.for_each_operand(&self.module.lists, &mut visit),
                _ => {}
            }
            depths[slot] = check(deepest? + 1)?;
        }
        Ok(depths[slot])
    }
}

struct Constants<'r, 'a> {
    reader: &'r mut Reader<'a>,
    /// One more than the highest value number that the block has named.
    named: &'r mut u64,
}

impl Constants<'_, '_> {
    /// The value `number`, which may be a constant that comes later in this block.
    fn value(&mut self, number: u64) -> Value {
        *self.named = number.saturating_add(1).max(*self.named);
        let Reader { values, module, .. } = &self.reader;
        let later = || (number as usize - values.len()).saturating_add(module.constants.len());
        values.get(number as usize).copied().unwrap_or_else(|| Value::Constant(ConstantId::new(later())))
    }

    fn next(&mut self, fields: &mut Fields<'_>) -> Result<Value> {
        Ok(self.value(fields.next()?))
    }

    /// Reads a type, which the value has anyway, and a value.
    fn next_typed(&mut self, fields: &mut Fields<'_>) -> Result<Value> {
        fields.next()?;
        self.next(fields)
    }

    fn one(&mut self, code: u64, ty: TypeId, fields: &mut Fields<'_>) -> Result<ConstantKind> {
        let types = &self.reader.module.types;
        let bits = types[types.scalar(ty)].bits().filter(|&bits| bits <= 64);
        let scalar_or_splat = |value: u64, bits: u32| {
            let value = value & u64::MAX >> (64 - bits);
            match types.vector_length(ty) {
                Some(length) => {
                    self.reader.allowance.spend(size_of_val(&value) * length as usize)?;
                    Ok(ConstantKind::Data(vec![value; length as usize].into()))
                }
                None => Ok(ConstantKind::Bits(value)),
            }
        };
        Ok(match (code, bits) {
            (constant::NULL, _) => ConstantKind::Null,
            (constant::UNDEF, _) => ConstantKind::Undef,
            (constant::POISON, _) => ConstantKind::Poison,
            (constant::INTEGER, Some(bits)) => scalar_or_splat(signed(fields.next()?), bits)?,
            (constant::FLOAT, Some(bits)) => scalar_or_splat(fields.next()?, bits)?,
            (constant::INTEGER | constant::WIDE_INTEGER, _) => {
                ConstantKind::Wide(fields.0.iter().map(|&word| signed(word)).collect())
            }
            (constant::FLOAT, _) => ConstantKind::Wide(fields.0.into()),
            (constant::STRING | constant::DATA, _) => ConstantKind::Data(fields.0.into()),
            (constant::C_STRING, _) => ConstantKind::Data(fields.0.iter().copied().chain([0]).collect()),
            (constant::AGGREGATE, _) => {
                let members: Vec<_> = fields.0.iter().map(|&number| self.value(number)).collect();
                ConstantKind::Aggregate(self.reader.module.lists.values.add(members))
            }
            (constant::INLINE_ASM, _) => ConstantKind::Other("inline assembly"),
            (constant::BLOCK_ADDRESS, _) => ConstantKind::Other("blockaddress"),
            (constant::DSO_LOCAL_EQUIVALENT, _) => ConstantKind::Other("dso_local_equivalent"),
            (constant::NO_CFI, _) => ConstantKind::Other("no_cfi"),
            _ => ConstantKind::Expression(Box::new(self.expression(code, ty, fields)?)),
        })
    }

    fn expression(&mut self, code: u64, ty: TypeId, fields: &mut Fields<'_>) -> Result<Op> {
        let flags = Flags::default();
        Ok(match code {
            constant::UNARY => Op::FNeg { value: self.next_typed(fields)?, flags },
            constant::BINARY => {
                let op = self.reader.binary_op(fields.next()?, ty)?;
                Op::Binary { op, left: self.next(fields)?, right: self.next(fields)?, flags }
            }
            constant::CAST => Op::Cast {
                op: known(CastOp::from_code, fields.next()?, "cast")?,
                value: self.next_typed(fields)?,
            },
            constant::COMPARE => Op::Compare {
                left: self.next_typed(fields)?,
                right: self.next(fields)?,
                predicate: known(Predicate::from_code, fields.next()?, "predicate")?,
                flags,
            },
            constant::SELECT => Op::Select {
                condition: self.next(fields)?,
                then: self.next(fields)?,
                otherwise: self.next(fields)?,
            },
            constant::EXTRACT_ELEMENT => {
                Op::ExtractElement { vector: self.next_typed(fields)?, index: self.next_typed(fields)? }
            }
            constant::INSERT_ELEMENT => Op::InsertElement {
                vector: self.next(fields)?,
                element: self.next(fields)?,
                index: self.next_typed(fields)?,
            },
            constant::SHUFFLE | constant::RESIZING_SHUFFLE => {
                fields.take(u64::from(code == constant::RESIZING_SHUFFLE))?;
                Op::ShuffleVector {
                    first: self.next(fields)?,
                    second: self.next(fields)?,
                    mask: self.next(fields)?,
                }
            }
            constant::PLAIN_GEP
            | constant::INBOUNDS_GEP
            | constant::FLAGGED_GEP
            | constant::RANGED_GEP
            | constant::GEP => self.address(code, fields)?,
            _ => return Err(Error::unsupported(format_args!("constant record {code} is not known"))),
        })
    }

    fn address(&mut self, code: u64, fields: &mut Fields<'_>) -> Result<Op> {
        let source = self.reader.type_id(fields.next()?)?;
        let inbounds = match code {
            constant::PLAIN_GEP => false,
            constant::INBOUNDS_GEP => true,
            _ => fields.next()? & 1 != 0,
        };
        if code == constant::RANGED_GEP {
            let bits = fields.next()?;
            fields.skip_range(bits)?;
        }
        let base = self.next_typed(fields)?;
        let mut indices = Vec::new();
        while !fields.is_empty() {
            indices.push(self.next_typed(fields)?);
        }
        Ok(Op::GetElementPtr {
            source,
            base,
            indices: self.reader.module.lists.values.add(indices),
            inbounds,
        })
    }
}
