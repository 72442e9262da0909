//! The records of the module block itself.

use super::{Fields, Reader, Record, in_range, known, text};
use crate::codes::module;
use crate::error::{Error, Result};
use crate::ir::*;

impl Reader<'_> {
    pub(super) fn module_record(&mut self, record: &Record<'_>) -> Result<()> {
        let fields = &mut Fields(record.fields());
        match record.code() {
            module::VERSION => match fields.next()? {
                2 => {}
                version => {
                    return Err(Error::unsupported(format_args!("the module is of version {version}")));
                }
            },
            module::TRIPLE => self.module.triple = text(fields.0),
            module::DATA_LAYOUT => self.module.data_layout = text(fields.0),
            module::ASM => self.module.assembly = text(fields.0),
            module::SOURCE_FILENAME => self.module.source_filename = text(fields.0),
            module::SECTION_NAME => self.sections.push(text(fields.0)),
            module::GLOBAL_VARIABLE => self.global(fields)?,
            module::FUNCTION => self.function(fields)?,
            module::ALIAS => self.alias(fields)?,
            module::IFUNC => {
                return Err(Error::unsupported(format_args!("{:?} is an ifunc", self.symbol(fields)?)));
            }
            _ => {}
        }
        Ok(())
    }

    fn symbol(&self, fields: &mut Fields<'_>) -> Result<String> {
        let (offset, length) = (fields.next()? as usize, fields.next()? as usize);
        let bytes = self.string_table.get(offset..).and_then(|rest| rest.get(..length));
        let bytes = bytes.ok_or_else(|| Error::damaged("a name lies outside the string table"))?;
        self.allowance.spend(length)?;
        Ok(String::from_utf8_lossy(bytes).into_owned())
    }

    fn global(&mut self, fields: &mut Fields<'_>) -> Result<()> {
        let name = self.symbol(fields)?;
        let ty = self.type_id(fields.next()?)?;
        let (flags, initializer) = (fields.next()?, fields.next()?);
        let linkage = known(Linkage::from_code, fields.next()?, "linkage")?;
        let align = Align(fields.next()? as u8);
        let section = match fields.next()?.checked_sub(1) {
            Some(number) => self.sections[in_range(number, self.sections.len(), "section")?].clone(),
            None => String::new(),
        };
        self.allowance.spend(section.len())?;
        let value = Value::Global(GlobalId::new(self.module.globals.len()));
        let global = Global {
            name,
            ty,
            pointer_type: self.pointer_to(ty, flags >> 2),
            initializer: None,
            constant: flags & 1 != 0,
            unnamed_addr: fields.0.get(2) == Some(&1),
            linkage,
            align,
            section,
            attachments: Vec::new(),
        };
        self.module.globals.push(global);
        self.values.push(value);
        self.pending_targets.extend(initializer.checked_sub(1).map(|number| (value, number)));
        Ok(())
    }

    fn function(&mut self, fields: &mut Fields<'_>) -> Result<()> {
        const ADDRESS_SPACE_FIELD: usize = 11;
        let name = self.symbol(fields)?;
        let ty = self.type_id(fields.next()?)?;
        if self.module.types.signature(ty).is_none() {
            return Err(Error::damaged("its type is not a function type").in_function(&name));
        }
        let id = FunctionId::new(self.module.functions.len());
        let convention = CallingConvention(fields.next()? as u16);
        if fields.next()? == 0 {
            self.pending_bodies.push_back(id);
        }
        let function = Function {
            name,
            ty,
            convention,
            linkage: known(Linkage::from_code, fields.next()?, "linkage")?,
            attributes: self.attributes_id(fields.next()?)?,
            pointer_type: self.pointer_to(ty, fields.0.get(ADDRESS_SPACE_FIELD).copied().unwrap_or(0)),
            attachments: Vec::new(),
            body: None,
        };
        self.module.functions.push(function);
        self.values.push(Value::Function(id));
        Ok(())
    }

    fn alias(&mut self, fields: &mut Fields<'_>) -> Result<()> {
        let name = self.symbol(fields)?;
        let ty = self.type_id(fields.next()?)?;
        let pointer_type = self.pointer_to(ty, fields.next()?);
        let value = Value::Alias(AliasId::new(self.module.aliases.len()));
        self.pending_targets.push((value, fields.next()?));
        let linkage = known(Linkage::from_code, fields.next()?, "linkage")?;
        self.module.aliases.push(Alias { name, pointer_type, target: value, linkage });
        self.values.push(value);
        Ok(())
    }

    pub(super) fn finish_module(&mut self) -> Result<()> {
        if let Some(&function) = self.pending_bodies.front() {
            return Err(Error::damaged("its body is missing").in_function(&self.module[function].name));
        }
        for (owner, number) in std::mem::take(&mut self.pending_targets) {
            let target = self.value(number)?;
            let found = self.module.type_of(target, &Body::default());
            let (name, wanted) = match owner {
                Value::Global(id) => {
                    let global = &mut self.module.globals[id.index()];
                    global.initializer = Some(target);
                    (&global.name, global.ty)
                }
                Value::Alias(id) => {
                    let alias = &mut self.module.aliases[id.index()];
                    alias.target = target;
                    (&alias.name, alias.pointer_type)
                }
                _ => continue,
            };
            if found != Some(wanted) {
                return Err(Error::damaged(format_args!("the value of {name:?} has the wrong type")));
            }
        }
        self.check_attribute_types()
    }
}
