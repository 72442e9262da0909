//! The JSON form of `spirvkit info`.

use std::fmt::Display;

use serde_json::{Value as Json, json};
use spirvkit_core::Id;
use spirvkit_core::spec::{Capability, Generator};

use crate::report::{LARGEST_FUNCTIONS, ModeOperand};
use crate::{
    Access, Argument, Binding, EntryPoint, Length, Member, PushConstants, Reflection, SpecConstant, Symbol,
    Type, TypeKind, Value, Variable,
};

impl Reflection<'_> {
    /// Everything, as `spirvkit info --format json` prints it. Needs the `json` feature.
    pub fn to_json(&self) -> Json {
        let header = self.module().header();
        let users = self.binding_users();
        let capability = |found: &Capability| found.name().map_or(json!(found.0), Json::from);
        object([
            ("version", text(header.version)),
            (
                "generator",
                Generator::from_word(header.generator).map(|found| found.tool.unwrap_or(found.vendor)).into(),
            ),
            ("capabilities", self.capabilities.iter().map(capability).collect()),
            ("extensions", self.extensions.iter().map(text).collect()),
            ("entry_points", self.entry_points.iter().map(|found| self.entry_point_json(found)).collect()),
            (
                "bindings",
                (0..).zip(&self.bindings).map(|(at, found)| self.binding_json(found, &users[at])).collect(),
            ),
            (
                "push_constants",
                self.push_constants.iter().map(|found| self.push_constants_json(found)).collect(),
            ),
            (
                "spec_constants",
                self.spec_constants.iter().map(|found| self.spec_constant_json(found)).collect(),
            ),
            ("variables", self.other_variables().map(|found| self.other_variable_json(found)).collect()),
            ("structs", self.structures().into_iter().map(structure).collect()),
            ("imports", self.imports.iter().map(symbol).collect()),
            ("exports", self.exports.iter().map(symbol).collect()),
            ("bytes", self.sizes_json()),
        ])
    }

    fn entry_point_json(&self, entry_point: &EntryPoint<'_>) -> Json {
        let operand = |operand| match operand {
            ModeOperand::Number(number) => Json::from(number),
            ModeOperand::Name(name) => Json::from(name),
        };
        let modes = entry_point.modes.iter().map(|&mode| {
            object([("name", text(mode.mode)), ("operands", self.mode_operands(mode).map(operand).collect())])
        });
        let bindings = entry_point.bindings.iter().map(|found| {
            let binding = &self.bindings[found.index];
            json!({"set": binding.set, "binding": binding.binding, "name": text(binding.name), "access": text(found.access)})
        });
        let heaps = entry_point.heaps.iter().map(|found| {
json!({"heap": text(found.heap), "kind": text(found.kind), "type": text(self.type_of(found.type_id))})
});
        let interface =
            |variables: &[Variable<'_>]| variables.iter().map(|found| self.interface_json(found)).collect();
        object([
            ("name", text(entry_point.name)),
            ("model", text(entry_point.model)),
            ("modes", modes.collect()),
            ("local_size", json!(entry_point.work_group_size.map(|found| found.size))),
            ("local_size_spec_ids", json!(entry_point.work_group_size.map(|found| found.spec_ids))),
            ("local_memory", entry_point.local_memory.into()),
            ("arguments", entry_point.arguments.iter().map(|found| self.argument_json(found)).collect()),
            ("bindings", bindings.collect()),
            ("heaps", heaps.collect()),
            ("push_constants", entry_point.push_constants.map(|variable| variable.0).into()),
            ("inputs", interface(&entry_point.inputs)),
            ("outputs", interface(&entry_point.outputs)),
        ])
    }

    fn argument_json(&self, argument: &Argument<'_>) -> Json {
        let rest = [
            ("address_space", argument.address_space.map(text).into()),
            ("access", argument.access.map(text).into()),
            ("size", argument.size.into()),
            ("alignment", argument.alignment.into()),
            ("pointee_alignment", argument.pointee_alignment.into()),
        ];
        typed(argument.name, self.type_of(argument.type_id), rest)
    }

    fn interface_json(&self, variable: &Variable<'_>) -> Json {
        let rest = [
            ("location", variable.location.into()),
            ("component", variable.component.into()),
            ("built_in", variable.built_in.map(text).into()),
        ];
        typed(variable.name, self.type_of(variable.type_id), rest)
    }

    fn other_variable_json(&self, variable: &Variable<'_>) -> Json {
        let held = self.type_of(variable.type_id);
        let rest = [
            ("storage_class", text(variable.storage_class)),
            ("size", held.size().into()),
            ("location", variable.location.into()),
            ("built_in", variable.built_in.map(text).into()),
        ];
        typed(variable.name, held, rest)
    }

    fn binding_json(&self, binding: &Binding<'_>, users: &[(usize, Access)]) -> Json {
        let descriptor = self.type_of(binding.type_id);
        let rest = [
            ("id", binding.variable.0.into()),
            ("set", binding.set.into()),
            ("binding", binding.binding.into()),
            ("kind", text(binding.kind)),
            ("count", length(binding.count)),
            ("runtime_array", (binding.count == Length::Runtime).into()),
            ("allowed", text(binding.allowed)),
            ("access", binding.access.map(text).into()),
            ("used_by", users.iter().map(|&(place, _)| text(self.entry_points[place].name)).collect()),
            ("input_attachment_index", binding.input_attachment_index.into()),
            ("counter", binding.counter.map(|variable| variable.0).into()),
            ("size", binding.size.into()),
            ("members", members(descriptor)),
        ];
        typed(binding.name, descriptor, rest)
    }

    fn push_constants_json(&self, block: &PushConstants<'_>) -> Json {
        let block_type = self.type_of(block.type_id);
        let rest = [
            ("id", block.variable.0.into()),
            ("offset", block.offset.into()),
            ("size", block.size.into()),
            ("members", members(block_type)),
        ];
        typed(block.name, block_type, rest)
    }

    fn spec_constant_json(&self, constant: &SpecConstant<'_>) -> Json {
        object([
            ("id", constant.id.into()),
            ("name", text(constant.name)),
            ("type", text(self.type_of(constant.type_id))),
            ("default", value(constant.default)),
            ("value", value(constant.value)),
        ])
    }

    fn sizes_json(&self) -> Json {
        let sizes = self.sizes();
        let function =
            |&(id, bytes): &(Id, u64)| json!({"id": id.0, "name": text(self.name(id)), "bytes": bytes});
        let largest = sizes.functions.iter().take(LARGEST_FUNCTIONS).map(function).collect();
        let numbers = [("total", sizes.total())].into_iter().chain(sizes.parts());
        object(numbers.map(|(name, bytes)| (name, bytes.into())).chain([("largest_functions", largest)]))
    }
}

fn object(fields: impl IntoIterator<Item = (&'static str, Json)>) -> Json {
    fields.into_iter().collect()
}

fn text(value: impl Display) -> Json {
    value.to_string().into()
}

/// An object with a name, a type, the id of any structure in that type, and `rest`.
fn typed(name: impl Display, of: Type<'_>, rest: impl IntoIterator<Item = (&'static str, Json)>) -> Json {
    let structure = of.structure().map(|structure| ("struct", structure.id().0.into()));
    object([("name", text(name)), ("type", text(of))].into_iter().chain(structure).chain(rest))
}

fn structure(structure: Type<'_>) -> Json {
    let why_no_size = structure.layout().err().map(|error| ("layout_error", text(error)));
    let fields = [
        ("id", structure.id().0.into()),
        ("name", text(structure.name())),
        ("size", structure.size().into()),
        ("members", members(structure)),
    ];
    object(fields.into_iter().chain(why_no_size))
}

fn members(structure: Type<'_>) -> Json {
    structure.members().map(member).collect()
}

fn member(member: Member<'_>) -> Json {
    let (array_length, storage_class) = match member.member_type.kind() {
        TypeKind::Array { length, .. } => (Some(length), None),
        TypeKind::Pointer { storage_class, .. } => (None, Some(storage_class)),
        _ => (None, None),
    };
    let where_they_apply = [
        ("count", array_length.map(length)),
        ("array_stride", member.array_stride().map(Json::from)),
        ("matrix_stride", member.matrix_stride().map(Json::from)),
        ("row_major", member.matrix_stride().and(member.layout).map(|layout| layout.row_major.into())),
        ("address_space", storage_class.map(text)),
        ("location", member.location().map(Json::from)),
        ("built_in", member.built_in().map(text)),
    ];
    let optional = where_they_apply.into_iter().filter_map(|(name, value)| Some((name, value?)));
    let always = [("offset", member.offset().into()), ("size", member.size().into())];
    typed(member.name, member.member_type, always.into_iter().chain(optional))
}

fn length(length: Length) -> Json {
    if let Length::Fixed(length) = length { length.into() } else { Json::Null }
}

fn symbol(symbol: &Symbol<'_>) -> Json {
    let kind = if symbol.is_function { "function" } else { "variable" };
    json!({"name": text(symbol.name), "kind": kind, "linkage": text(symbol.linkage)})
}

/// Going by the text keeps a 32-bit 0.1 short. JSON has no number for `inf`, `NaN` and raw bits.
fn value(value: Value) -> Json {
    let shown = value.to_string();
    match value {
        Value::Bool(value) => value.into(),
        Value::Signed(value) => value.into(),
        Value::Unsigned(value) => value.into(),
        _ => shown.parse().ok().and_then(serde_json::Number::from_f64).map_or(shown.into(), Json::Number),
    }
}
