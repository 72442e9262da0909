//! Prints a [`Module`] in LLVM's text form.

mod function;
mod metadata;
mod names;
mod values;

use std::fmt::{self, Display, Formatter, from_fn};

use names::{Labels, quoted};

use crate::error::{Error, Result};
use crate::ir::*;
use crate::portable;

/// The text of `module`, for `llvm-as` of LLVM 17 and later. It has what [`write`](crate::write) writes.
///
/// # Errors
///
/// Those of [`write`](crate::write), and if the keyword of an attribute is not known.
pub fn print(module: &Module) -> Result<impl Display> {
    portable::check(module)?;
    let attributes = module.attributes.iter().flat_map(|list| &list.0).flat_map(|group| &*group.attributes);
    for attribute in attributes.filter(|own| portable::has_attribute(own)) {
        if let Attribute::Flag(kind) | Attribute::Int(kind, _) | Attribute::Type(kind, _) = attribute
            && kind.keyword().is_none()
        {
            return Err(Error::unsupported(format_args!("attribute {} cannot be printed", kind.0)));
        }
    }
    let globals = module.globals.iter().map(|global| &*global.name);
    let symbols = Labels::new(globals.chain(module.functions.iter().map(|f| &*f.name)).map(Some), usize::MAX);
    let structures = module.types.as_slice().iter().map(|ty| match ty {
        Type::Struct { name, .. } => name.as_deref(),
        Type::Opaque(name) => Some(&**name),
        _ => None,
    });
    let printer = Printer { module, symbols, structures: Labels::new(structures, usize::MAX) };
    Ok(from_fn(move |f| printer.module(f)))
}

struct Printer<'m> {
    module: &'m Module,
    /// Global variables, then functions.
    symbols: Labels<'m>,
    structures: Labels<'m>,
}

/// The items with commas between them.
fn list<T: Display>(items: impl IntoIterator<Item = T> + Clone) -> impl Display {
    from_fn(move |f| {
        let mut items = items.clone().into_iter();
        items.next().map_or(Ok(()), |first| write!(f, "{first}"))?;
        items.try_for_each(|item| write!(f, ", {item}"))
    })
}

fn when(condition: bool, text: &str) -> &str {
    if condition { text } else { "" }
}

fn alignment(align: Align) -> impl Display {
    from_fn(move |f| align.bytes().map_or(Ok(()), |bytes| write!(f, ", align {bytes}")))
}

fn address_space(prefix: &str, space: u32) -> impl Display {
    from_fn(move |f| if space == 0 { Ok(()) } else { write!(f, "{prefix} addrspace({space})") })
}

fn convention(convention: CallingConvention) -> impl Display {
    from_fn(move |f| match convention {
        CallingConvention::C => Ok(()),
        CallingConvention::SPIR_FUNCTION => f.write_str(" spir_func"),
        CallingConvention::SPIR_KERNEL => f.write_str(" spir_kernel"),
        CallingConvention(number) => write!(f, " cc {number}"),
    })
}

impl Printer<'_> {
    fn module(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let module = self.module;
        if !module.source_filename.is_empty() {
            writeln!(f, "source_filename = {}", quoted(module.source_filename.bytes()))?;
        }
        writeln!(f, "target datalayout = {}", quoted(module.data_layout.bytes()))?;
        writeln!(f, "target triple = {}\n", quoted(module.triple.bytes()))?;
        for (index, ty) in module.types.as_slice().iter().enumerate() {
            let name = self.structures.get(index);
            match ty {
                Type::Opaque(_) => writeln!(f, "%{name} = type opaque")?,
                Type::Struct { name: Some(_), fields, packed } => {
                    writeln!(f, "%{name} = type {}", self.structure_type(fields, *packed))?;
                }
                _ => {}
            }
        }
        module.globals.iter().enumerate().try_for_each(|(index, global)| self.global(index, global, f))?;
        for (index, function) in module.functions.iter().enumerate() {
            self.function(FunctionId::new(index), function, f)?;
        }
        writeln!(f)?;
        for index in 0..module.attributes.len() {
            let id = Some(AttributesId::new(index));
            if self.attributes_of(id, Slot::Function).next().is_some() {
                writeln!(f, "attributes #{index} = {{{} }}", self.attributes(id, Slot::Function))?;
            }
        }
        self.all_metadata(f)
    }

    fn global(&self, index: usize, global: &Global, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "@{} =", self.symbols.get(index))?;
        if global.linkage != Linkage::External || global.initializer.is_none() {
            write!(f, " {}", global.linkage.keyword())?;
        }
        write!(
            f,
            "{}{} {} {}",
            when(global.unnamed_addr, " unnamed_addr"),
            address_space("", self.module.types.address_space(global.pointer_type)),
            if global.constant { "constant" } else { "global" },
            self.ty(global.ty)
        )?;
        global.initializer.map_or(Ok(()), |value| write!(f, " {}", self.constant(value)))?;
        if !global.section.is_empty() {
            write!(f, ", section {}", quoted(global.section.bytes()))?;
        }
        writeln!(f, "{}{}", alignment(global.align), self.attachments(",", &global.attachments))
    }

    fn attributes_of(&self, id: Option<AttributesId>, slot: Slot) -> impl Iterator<Item = &Attribute> {
        id.map_or(&[][..], |id| self.module[id].of(slot)).iter().filter(|own| portable::has_attribute(own))
    }

    /// The name of the group that holds the attributes of the function as a whole, if there are any.
    fn attribute_group(&self, id: Option<AttributesId>) -> impl Display {
        let id = id.filter(|_| self.attributes_of(id, Slot::Function).next().is_some());
        from_fn(move |f| id.map_or(Ok(()), |id| write!(f, " #{}", id.index())))
    }

    /// Each attribute of `slot`, after a space.
    fn attributes(&self, id: Option<AttributesId>, slot: Slot) -> impl Display {
        let keyword = |kind: &AttributeKind| kind.keyword().unwrap_or_default();
        from_fn(move |f| {
            self.attributes_of(id, slot).try_for_each(|attribute| match attribute {
                Attribute::Flag(kind) => write!(f, " {}", keyword(kind)),
                Attribute::Int(AttributeKind::ALIGN, bytes) => write!(f, " align {bytes}"),
                Attribute::Int(AttributeKind::MEMORY, effects) => {
                    let [arguments, hidden, other] = [0, 2, 4]
                        .map(|at| ["none", "read", "write", "readwrite"][*effects as usize >> at & 3]);
                    if [arguments, hidden] == [other; 2] {
                        return write!(f, " memory({other})");
                    }
                    write!(f, " memory({other}, argmem: {arguments}, inaccessiblemem: {hidden})")
                }
                Attribute::Int(kind, value) => write!(f, " {}({value})", keyword(kind)),
                Attribute::Type(kind, ty) => write!(f, " {}({})", keyword(kind), self.ty(*ty)),
                Attribute::String(key, value) => {
                    write!(f, " {}={}", quoted(key.bytes()), quoted(value.bytes()))
                }
            })
        })
    }
}
