//! Writes a [`Module`] as bitcode.
//!
//! All constants and metadata go into the module's own blocks, so that the number of each in the
//! file follows from its id.

mod bitstream;
mod function;
mod metadata;

pub(crate) use bitstream::Stream;
use rustc_hash::FxHashMap;

use crate::codes::{attribute, block, constant, identification, module, ty};
use crate::error::Result;
use crate::ir::*;
use crate::portable;

/// The bitcode of `module`, for LLVM 17 and later.
///
/// Attributes that LLVM 17 lacks are hints, and are left out. Intrinsics are written as they are.
///
/// # Errors
///
/// If the module has typed pointers, aliases, inline assembly, debug information other than line
/// tables, or a type or a constant expression that not all of those releases have.
///
/// # Panics
///
/// If an id in the module is out of range.
pub fn write(module: &Module) -> Result<Vec<u8>> {
    portable::check(module)?;
    let code: usize = module.functions.iter().flat_map(|f| &f.body).map(|body| body.instructions.len()).sum();
    let mut writer = Writer {
        module,
        out: Stream::file(8 * code + 4096),
        fields: Vec::new(),
        metadata_numbers: metadata::numbers(module),
        results: Vec::new(),
    };
    writer.out.enter(block::IDENTIFICATION);
    writer.out.text(identification::STRING, &[], concat!("spirvkit", env!("CARGO_PKG_VERSION")));
    writer.out.record(identification::EPOCH, &[0]);
    writer.out.leave();
    let symbols = writer.module_block();
    writer.out.enter(block::STRING_TABLE);
    writer.out.blob(1, &[], symbols.as_bytes());
    writer.out.leave();
    Ok(writer.out.finish())
}

struct Writer<'m> {
    module: &'m Module,
    out: Stream,
    /// The record that is being put together.
    fields: Vec<u64>,
    metadata_numbers: Vec<u64>,
    /// The value number of each instruction of the present function.
    results: Vec<u32>,
}

fn type_number(ty: TypeId) -> u64 {
    ty.index() as u64
}

/// Moves the sign into the lowest bit.
fn signed(value: i64) -> u64 {
    value.unsigned_abs() << 1 | u64::from(value < 0)
}

impl Writer<'_> {
    /// Gives the table of the symbols' names.
    fn module_block(&mut self) -> String {
        let module = self.module;
        self.out.enter(block::MODULE);
        self.out.record(module::VERSION, &[2]);
        self.block_info();
        self.types();
        self.attributes();
        self.out.text(module::TRIPLE, &[], &module.triple);
        self.out.text(module::DATA_LAYOUT, &[], &module.data_layout);
        self.out.text(module::SOURCE_FILENAME, &[], &module.source_filename);
        let symbols = self.symbols();
        self.constants();
        self.metadata();
        if !module.sync_scopes.is_empty() {
            self.out.enter(block::SYNC_SCOPES);
            module.sync_scopes.iter().for_each(|name| self.out.text(1, &[], name));
            self.out.leave();
        }
        for function in &module.functions {
            function.body.as_ref().inspect(|body| self.function(function, body));
        }
        self.out.leave();
        symbols
    }

    /// Writes `self.fields` as a record, and empties them.
    fn flush(&mut self, code: u64) {
        self.out.record(code, &self.fields);
        self.fields.clear();
    }

    /// The number of the first value that belongs to a function.
    #[inline]
    fn first_local(&self) -> usize {
        self.module.globals.len() + self.module.functions.len() + self.module.constants.len()
    }

    #[inline]
    fn number(&self, value: Value) -> u64 {
        let Module { globals, functions, .. } = self.module;
        (match value {
            Value::Inst(id) => self.results[id.index()] as usize,
            Value::Constant(id) => globals.len() + functions.len() + id.index(),
            Value::Argument(position) => self.first_local() + position as usize,
            Value::Function(id) => globals.len() + id.index(),
            Value::Global(id) => id.index(),
            Value::Alias(_) => unreachable!("a module with aliases is refused"),
            Value::Metadata(id) => return self.metadata_numbers[id.index()],
        }) as u64
    }

    /// The numbers of the type of `value` and of the value itself.
    fn typed_constant(&self, value: Value) -> [u64; 2] {
        [self.module.type_of(value, &Body::default()).map_or(0, type_number), self.number(value)]
    }

    fn types(&mut self) {
        let types = self.module.types.as_slice();
        self.out.enter(block::TYPES);
        self.out.record(ty::COUNT, &[types.len() as u64]);
        for own in types {
            if let Type::Struct { name: Some(name), .. } | Type::Opaque(name) | Type::Target { name, .. } =
                own
            {
                self.out.text(ty::NAME, &[], name);
            }
            let mut fields = |code, head: &[u64], types: &[TypeId]| {
                self.fields.extend(head.iter().copied().chain(types.iter().copied().map(type_number)));
                code
            };
            let code = match own {
                Type::Void => ty::VOID,
                Type::Label => ty::LABEL,
                Type::Metadata => ty::METADATA,
                Type::Half => ty::HALF,
                Type::BFloat => ty::BFLOAT,
                Type::Float => ty::FLOAT,
                Type::Double => ty::DOUBLE,
                Type::Int(bits) => fields(ty::INTEGER, &[(*bits).into()], &[]),
                Type::Pointer { address_space, .. } => fields(ty::POINTER, &[(*address_space).into()], &[]),
                Type::Vector { element, length } => fields(ty::VECTOR, &[(*length).into()], &[*element]),
                Type::Array { element, length } => fields(ty::ARRAY, &[*length], &[*element]),
                Type::Struct { name, fields: members, packed } => {
                    let code = if name.is_some() { ty::NAMED_STRUCT } else { ty::LITERAL_STRUCT };
                    fields(code, &[(*packed).into()], members)
                }
                Type::Opaque(_) | Type::Other(_) => fields(ty::OPAQUE, &[0], &[]),
                Type::Function { result, parameters, variadic } => {
                    fields(ty::FUNCTION, &[(*variadic).into(), type_number(*result)], parameters)
                }
                Type::Target { types, ints, .. } => {
                    fields(ty::TARGET, &[types.len() as u64], types);
                    self.fields.extend(ints.iter().copied().map(u64::from));
                    ty::TARGET
                }
            };
            self.flush(code);
        }
        self.out.leave();
    }

    fn attributes(&mut self) {
        const LIST: u64 = 2;
        const GROUP: u64 = 3;
        let lists = &self.module.attributes;
        let mut numbers = FxHashMap::default();
        self.out.enter(block::ATTRIBUTE_GROUPS);
        for group in lists.iter().flat_map(|list| &list.0) {
            let mut written = group.attributes.iter().filter(|own| portable::has_attribute(own)).peekable();
            if numbers.contains_key(group) || written.peek().is_none() {
                continue;
            }
            numbers.insert(group, numbers.len() as u64 + 1);
            let slot = match group.slot {
                Slot::Function => u32::MAX,
                Slot::Result => 0,
                Slot::Parameter(position) => position + 1,
            };
            self.fields.extend([numbers.len() as u64, slot.into()]);
            written.for_each(|own| attribute_fields(own, &mut self.fields));
            self.flush(GROUP);
        }
        self.out.leave();
        self.out.enter(block::ATTRIBUTES);
        for list in lists {
            self.fields.extend(list.0.iter().filter_map(|group| numbers.get(group)));
            self.flush(LIST);
        }
        self.out.leave();
    }

    fn symbols(&mut self) -> String {
        let module = self.module;
        let (mut names, mut sections) = (String::new(), FxHashMap::default());
        let mut add_name = |name: &str| {
            names.push_str(name);
            [(names.len() - name.len()) as u64, name.len() as u64]
        };
        for global in &module.globals {
            const HAS_VALUE_TYPE: u64 = 2;
            if !global.section.is_empty() && !sections.contains_key(&global.section) {
                sections.insert(&global.section, sections.len() as u64 + 1);
                self.out.text(module::SECTION_NAME, &[], &global.section);
            }
            self.fields.extend(add_name(&global.name));
            self.fields.extend([
                type_number(global.ty),
                u64::from(module.types.address_space(global.pointer_type)) << 2
                    | HAS_VALUE_TYPE
                    | u64::from(global.constant),
                global.initializer.map_or(0, |value| self.number(value) + 1),
                global.linkage as u64,
                global.align.0.into(),
                sections.get(&global.section).copied().unwrap_or(0),
                0,
                0,
                global.unnamed_addr.into(),
            ]);
            self.flush(module::GLOBAL_VARIABLE);
        }
        for function in &module.functions {
            self.fields.extend(add_name(&function.name));
            self.fields.extend([
                type_number(function.ty),
                function.convention.0.into(),
                function.body.is_none().into(),
                function.linkage as u64,
                function.attributes.map_or(0, |id| id.index() as u64 + 1),
                0,
                0,
                0,
            ]);
            self.flush(module::FUNCTION);
        }
        names
    }

    fn constants(&mut self) {
        let mut present = None;
        self.out.enter(block::CONSTANTS);
        for own in &self.module.constants {
            if present.replace(own.ty) != Some(own.ty) {
                self.out.record(constant::SET_TYPE, &[type_number(own.ty)]);
            }
            let (code, fields) = self.constant(own);
            self.out.record(code, &fields);
        }
        self.out.leave();
    }

    fn constant(&self, own: &Constant) -> (u64, Vec<u64>) {
        let module = self.module;
        match (&own.kind, &module[own.ty]) {
            (ConstantKind::Null, _) => (constant::NULL, Vec::new()),
            (ConstantKind::Poison, _) => (constant::POISON, Vec::new()),
            (ConstantKind::Undef | ConstantKind::Other(_), _) => (constant::UNDEF, Vec::new()),
            (&ConstantKind::Bits(bits), &Type::Int(width @ ..=64)) => {
                (constant::INTEGER, vec![signed(sign_extended(bits, width))])
            }
            (&ConstantKind::Bits(bits), Type::Int(_)) => (constant::WIDE_INTEGER, vec![signed(bits as i64)]),
            (&ConstantKind::Bits(bits), _) => (constant::FLOAT, vec![bits]),
            (ConstantKind::Wide(words), _) => {
                (constant::WIDE_INTEGER, words.iter().map(|&word| signed(word as i64)).collect())
            }
            (ConstantKind::Data(elements), _) => (constant::DATA, elements.to_vec()),
            (&ConstantKind::Aggregate(members), _) if module[members].is_empty() => {
                (constant::NULL, Vec::new())
            }
            (&ConstantKind::Aggregate(members), _) => {
                (constant::AGGREGATE, module[members].iter().map(|&member| self.number(member)).collect())
            }
            (ConstantKind::Expression(op), _) => match **op {
                Op::Cast { op, value } => {
                    (constant::CAST, [&[op as u64][..], &self.typed_constant(value)].concat())
                }
                Op::Binary { op, left, right, .. } => {
                    (constant::BINARY, vec![op as u64, self.number(left), self.number(right)])
                }
                Op::GetElementPtr { source, base, indices, inbounds } => {
                    let operands = [&base].into_iter().chain(&module[indices]);
                    let operands = operands.flat_map(|&value| self.typed_constant(value));
                    let code = if inbounds { constant::INBOUNDS_GEP } else { constant::PLAIN_GEP };
                    (code, [type_number(source)].into_iter().chain(operands).collect())
                }
                _ => unreachable!("other constant expressions are refused"),
            },
        }
    }
}

/// The value of the low `width` bits, as a signed number.
pub(crate) fn sign_extended(bits: u64, width: u32) -> i64 {
    (bits << (64 - width)) as i64 >> (64 - width)
}

fn attribute_fields(own: &Attribute, fields: &mut Vec<u64>) {
    match own {
        Attribute::Flag(kind) => fields.extend([attribute::FLAG, kind.0.into()]),
        Attribute::Int(kind, value) => fields.extend([attribute::INT, kind.0.into(), *value]),
        Attribute::Type(kind, ty) => fields.extend([attribute::TYPE, kind.0.into(), type_number(*ty)]),
        Attribute::String(key, value) => {
            fields.push(attribute::KEY_VALUE);
            fields.extend([key, value].iter().flat_map(|text| text.bytes().chain([0])).map(u64::from));
        }
    }
}
