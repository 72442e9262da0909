//! The types of the source program.

use spirvkit_bitcode::{DebugKind, DebugNode, Field, MetadataId};
use spirvkit_core::Id;
use spirvkit_core::limits::MAX_DEBUG_INFO_DEPTH;
use spirvkit_core::spec::{
    OpenClDebugBaseTypeAttributeEncoding as Encoding, OpenClDebugCompositeType as Composite,
    OpenClDebugInfo as D, OpenClDebugInfoFlags as Flags, OpenClDebugTypeQualifier as Qualifier, StorageClass,
};

use super::super::emit::Ty;
use super::super::types::storage_class;
use super::{DebugInfo, flags};

/// DWARF's tags.
mod tag {
    pub const ARRAY: u64 = 0x01;
    pub const CLASS: u64 = 0x02;
    pub const ENUMERATION: u64 = 0x04;
    pub const MEMBER: u64 = 0x0D;
    pub const POINTER: u64 = 0x0F;
    pub const REFERENCE: u64 = 0x10;
    pub const STRUCTURE: u64 = 0x13;
    pub const TYPEDEF: u64 = 0x16;
    pub const UNION: u64 = 0x17;
    pub const INHERITANCE: u64 = 0x1C;
    pub const CONST: u64 = 0x26;
    pub const VOLATILE: u64 = 0x35;
    pub const RESTRICT: u64 = 0x37;
    pub const RVALUE_REFERENCE: u64 = 0x42;
    pub const ATOMIC: u64 = 0x47;
}

/// The bit of `DIFlags` that makes an array a vector.
const VECTOR_FLAG: u64 = 1 << 11;

pub(super) fn composite_tag(node: &DebugNode) -> Option<Composite> {
    match node.number(Field::Tag) {
        tag::CLASS => Some(Composite::Class),
        tag::STRUCTURE => Some(Composite::Structure),
        tag::UNION => Some(Composite::Union),
        _ => None,
    }
}

impl<'a> DebugInfo<'a> {
    fn size(&self, node: &DebugNode, field: Field) -> u32 {
        self.e.count(node.number(field)).id.0
    }

    /// `None` for `void`, and for what the instruction set cannot describe.
    pub(super) fn ty(&mut self, id: Option<MetadataId>) -> Option<Id> {
        let (id, node) = (id?, self.module.debug_node(id)?);
        let describe = |this: &mut Self| match (node.kind, node.number(Field::Tag)) {
            (DebugKind::BasicType, _) => Some(this.basic_type(node)),
            (DebugKind::SubroutineType, _) => Some(this.function_type(Some(node))),
            (DebugKind::DerivedType, tag::TYPEDEF) => this.typedef(node),
            (DebugKind::DerivedType, _) => this.derived_type(node),
            (_, tag::ARRAY) => Some(this.array_type(node)),
            (_, tag::ENUMERATION) => Some(this.enumeration(node)),
            _ => this.composite_type(node, node),
        };
        let is_type = matches!(
            node.kind,
            DebugKind::BasicType
                | DebugKind::SubroutineType
                | DebugKind::DerivedType
                | DebugKind::CompositeType
        );
        is_type.then(|| self.memoized(id, describe))?
    }

    /// Where an operand must be a type, `void` and the unknown are a basic type without a size.
    pub(super) fn known_type(&mut self, id: Option<MetadataId>) -> u32 {
        let name = if id.is_none() { "void" } else { "unknown" };
        let placeholder = |this: &mut Self| {
            this.emit_once(D::DebugTypeBasic, &[this.text(name), this.e.word(0), Encoding::Unspecified.0])
        };
        self.ty(id).unwrap_or_else(|| placeholder(self)).0
    }

    fn basic_type(&mut self, node: &DebugNode) -> Id {
        let encoding = match node.number(Field::Encoding) {
            1 => Encoding::Address,
            2 => Encoding::Boolean,
            4 => Encoding::Float,
            5 => Encoding::Signed,
            6 => Encoding::SignedChar,
            7 => Encoding::Unsigned,
            8 => Encoding::UnsignedChar,
            _ => Encoding::Unspecified,
        };
        self.emit(
            D::DebugTypeBasic,
            &[self.string(node, Field::Name), self.size(node, Field::Size), encoding.0],
        )
    }

    pub(super) fn function_type(&mut self, node: Option<&DebugNode>) -> Id {
        let types = self.module.metadata_operands(node.and_then(|node| node.reference(Field::Types)));
        let result = self.ty(types.first().copied().flatten()).unwrap_or_else(|| self.e.id(Ty::VOID));
        let mut operands = vec![node.map_or(0, flags), result.0];
        // A last parameter that is null stands for `...`.
        operands.extend(types.iter().skip(1).flatten().map(|&ty| self.known_type(Some(ty))));
        self.emit_once(D::DebugTypeFunction, &operands)
    }

    /// The base type of `node`, less any typedefs.
    fn underlying(&self, node: &DebugNode) -> Option<(MetadataId, &'a DebugNode)> {
        let base = |node: &DebugNode| {
            node.reference(Field::BaseType).and_then(|id| Some((id, self.module.debug_node(Some(id))?)))
        };
        let mut chain =
            std::iter::successors(base(node), |(_, node)| base(node)).take(MAX_DEBUG_INFO_DEPTH as usize);
        chain.find(|(_, node)| node.number(Field::Tag) != tag::TYPEDEF)
    }

    /// The instruction set has typedefs only of basic types. Any other is its base type, and
    /// lends its name to a structure that has none.
    fn typedef(&mut self, node: &DebugNode) -> Option<Id> {
        let (id, base) = self.underlying(node)?;
        match base.kind {
            DebugKind::BasicType => {
                let head = [self.string(node, Field::Name), self.ty(Some(id))?.0];
                let operands = [&head[..], &self.place(node)].concat();
                Some(self.emit(D::DebugTypedef, &operands))
            }
            DebugKind::CompositeType
                if base.reference(Field::Name).is_none() && composite_tag(base).is_some() =>
            {
                self.memoized(id, |this| this.composite_type(base, node))
            }
            _ => self.ty(Some(id)),
        }
    }

    fn derived_type(&mut self, node: &DebugNode) -> Option<Id> {
        let base = self.known_type(node.reference(Field::BaseType));
        let space = node.number(Field::AddressSpace).checked_sub(1);
        let class = space.and_then(|space| storage_class(space as u32)).unwrap_or(StorageClass::Function);
        let pointer = |flag: Flags| (D::DebugTypePointer, vec![base, class.0, flags(node) | flag.0]);
        let qualified = |qualifier: Qualifier| (D::DebugTypeQualifier, vec![base, qualifier.0]);
        let (instruction, operands) = match node.number(Field::Tag) {
            tag::POINTER => pointer(Flags::None),
            tag::REFERENCE => pointer(Flags::FlagLValueReference),
            tag::RVALUE_REFERENCE => pointer(Flags::FlagRValueReference),
            tag::CONST => qualified(Qualifier::ConstType),
            tag::VOLATILE => qualified(Qualifier::VolatileType),
            tag::RESTRICT => qualified(Qualifier::RestrictType),
            tag::ATOMIC => qualified(Qualifier::AtomicType),
            _ => return None,
        };
        Some(self.emit(instruction, &operands))
    }

    fn elements(&self, node: &DebugNode) -> impl Iterator<Item = &'a DebugNode> + use<'a> {
        let module = self.module;
        module
            .metadata_operands(node.reference(Field::Elements))
            .iter()
            .filter_map(|&element| module.debug_node(element))
    }

    fn array_type(&mut self, node: &DebugNode) -> Id {
        let (module, base) = (self.module, self.known_type(node.reference(Field::BaseType)));
        let count = |range: &DebugNode| {
            module.metadata_bits(range.reference(Field::Count)).filter(|&count| count as i64 > 0)
        };
        let counts: Vec<_> = self.elements(node).map(count).collect();
        let basic = self.underlying(node).filter(|(_, base)| base.kind == DebugKind::BasicType);
        match (&counts[..], basic) {
            (&[Some(count @ ..=4)], Some((basic, _))) if node.number(Field::Flags) & VECTOR_FLAG != 0 => {
                let element = self.known_type(Some(basic));
                self.emit(D::DebugTypeVector, &[element, count as u32])
            }
            // An array must have a length, so one whose length is unknown shows its first element.
            _ => {
                let lengths = counts.iter().map(|count| self.e.count(count.unwrap_or(1)).id.0);
                self.emit(D::DebugTypeArray, &[base].into_iter().chain(lengths).collect::<Vec<_>>())
            }
        }
    }

    fn enumeration(&mut self, node: &DebugNode) -> Id {
        let underlying =
            self.ty(node.reference(Field::BaseType)).map(|ty| ty.0).unwrap_or_else(|| self.none());
        let size = self.e.count(node.number(Field::Size).max(1)).id.0;
        let mut operands =
            [&[self.string(node, Field::Name), underlying][..], &self.place(node), &[size, flags(node)]]
                .concat();
        let value_type = if node.number(Field::Size) > 32 { Ty::I64 } else { Ty::I32 };
        for item in self.elements(node).filter(|item| item.kind == DebugKind::Enumerator) {
            operands.extend([
                self.e.number(value_type, item.number(Field::Number)).id.0,
                self.string(item, Field::Name),
            ]);
        }
        self.emit(D::DebugTypeEnum, &operands)
    }

    /// The members come later, since their types may lead back here.
    fn composite_type(&mut self, node: &DebugNode, named: &DebugNode) -> Option<Id> {
        let (tag, place) = (composite_tag(node)?, self.place(node));
        let is_declaration = flags(node) & Flags::FlagFwdDecl.0 != 0;
        let size = if is_declaration { self.none() } else { self.size(node, Field::Size) };
        let (name, linkage_name) = (self.string(named, Field::Name), self.string(node, Field::Identifier));
        let mut operands = [&[name, tag.0][..], &place, &[linkage_name, size, flags(node)]].concat();
        let id = self.e.builder().reserve_id();
        let is_member =
            |member: &&DebugNode| matches!(member.number(Field::Tag), tag::MEMBER | tag::INHERITANCE);
        for member in self.elements(node).filter(is_member) {
            let member_id = self.e.builder().reserve_id();
            operands.push(member_id.0);
            self.pending_members.push((member_id, member, id));
        }
        Some(self.emit_as(Some(id), D::DebugTypeComposite, &operands))
    }

    /// A base class is described as a member without a name.
    pub(super) fn describe_members(&mut self) {
        while let Some((id, node, parent)) = self.pending_members.pop() {
            let (name, ty, source) = (
                self.string(node, Field::Name),
                self.known_type(node.reference(Field::BaseType)),
                self.source(node),
            );
            let (offset, size) = (self.size(node, Field::Offset), self.size(node, Field::Size));
            let operands =
                [name, ty, source, node.number(Field::Line) as u32, 0, parent.0, offset, size, flags(node)];
            self.emit_as(Some(id), D::DebugTypeMember, &operands);
        }
    }
}
