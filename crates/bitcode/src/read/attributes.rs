use super::{Fields, Reader, Record, in_range, text};
use crate::codes::attribute;
use crate::error::{Error, Result};
use crate::ir::*;

impl Reader<'_> {
    pub(super) fn attribute_group(&mut self, record: &Record<'_>) -> Result<()> {
        let mut fields = Fields(record.fields());
        let number = fields.next()?;
        let slot = match fields.next()? as u32 {
            u32::MAX => Slot::Function,
            0 => Slot::Result,
            position => Slot::Parameter(position - 1),
        };
        let mut attributes = Vec::new();
        while !fields.is_empty() {
            attributes.extend(one_attribute(&mut fields)?);
        }
        self.attribute_groups.insert(number, AttributeGroup { slot, attributes: attributes.into() });
        Ok(())
    }

    pub(super) fn attribute_list(&mut self, record: &Record<'_>) -> Result<()> {
        let group = |number| {
            let group = self.attribute_groups.get(number).cloned();
            group.ok_or_else(|| {
                Error::damaged(format_args!("attribute group {number} is used but not defined"))
            })
        };
        let groups = record.fields().iter().map(group).collect::<Result<_>>()?;
        self.module.attributes.push(Attributes(groups));
        Ok(())
    }

    /// The attribute list that a function or a call names.
    #[inline]
    pub(super) fn attributes_id(&self, field: u64) -> Result<Option<AttributesId>> {
        let Some(number) = field.checked_sub(1) else { return Ok(None) };
        in_range(number, self.module.attributes.len(), "attribute list")
            .map(|index| Some(AttributesId::new(index)))
    }

    /// Some producers write attributes before types, so the types in them are checked last.
    pub(super) fn check_attribute_types(&self) -> Result<()> {
        let groups = self.module.attributes.iter().flat_map(|list| &list.0);
        groups.flat_map(|group| group.attributes.iter()).try_for_each(|attribute| match attribute {
            Attribute::Type(_, ty) => self.type_id(ty.index() as u64).map(drop),
            _ => Ok(()),
        })
    }
}

fn one_attribute(fields: &mut Fields<'_>) -> Result<Option<Attribute>> {
    let form = fields.next()?;
    if form == attribute::KEY || form == attribute::KEY_VALUE {
        let key = terminated(fields)?;
        let value = if form == attribute::KEY { Box::default() } else { terminated(fields)? };
        return Ok(Some(Attribute::String(key, value)));
    }
    let kind = AttributeKind(fields.next()? as u32);
    Ok(match form {
        attribute::FLAG | attribute::NO_TYPE => Some(Attribute::Flag(kind)),
        attribute::INT => Some(Attribute::Int(kind, fields.next()?)),
        attribute::TYPE => Some(Attribute::Type(kind, TypeId::new(fields.next()? as usize))),
        attribute::RANGE | attribute::RANGE_LIST => {
            let count = if form == attribute::RANGE { 1 } else { fields.next()? };
            let bits = fields.next()?;
            (0..count).try_for_each(|_| fields.skip_range(bits))?;
            None
        }
        _ => return Err(Error::unsupported(format_args!("attribute form {form} is not known"))),
    })
}

fn terminated(fields: &mut Fields<'_>) -> Result<Box<str>> {
    let length = fields.0.iter().take_while(|&&field| field != 0).count();
    let string = text(fields.take(length as u64)?);
    fields.next()?;
    Ok(string.into())
}
