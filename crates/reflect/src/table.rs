//! The plain form of `spirvkit info`: tables for a person to read.

use std::fmt::{self, Display, Formatter, Write};

use spirvkit_core::spec::{ExecutionMode, Generator};
use spirvkit_core::{Id, printable};

use crate::report::{LARGEST_FUNCTIONS, ModeOperand};
use crate::{EntryPoint, Length, Member, Reflection, Type, TypeKind, Variable, WorkGroupSize};

/// A longer cell pushes the rest of its own row aside, and not every row.
const WIDEST_COLUMN: usize = 40;

macro_rules! row {
    ($($cell:expr),* $(,)?) => { [$($cell.to_string()),*] };
}

impl Display for Reflection<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.show_header(f)?;
        self.entry_points.iter().try_for_each(|entry_point| self.show_entry_point(f, entry_point))?;
        self.show_resources(f)?;
        self.structures().into_iter().try_for_each(|structure| show_structure(f, structure))?;
        for (title, symbols) in [("Imports", &self.imports), ("Exports", &self.exports)] {
            let rows = symbols
                .iter()
                .map(|found| row![if found.is_function { "function" } else { "variable" }, found.name]);
            section(f, title, ["kind", "name"], rows)?;
        }
        self.show_sizes(f)
    }
}

impl Reflection<'_> {
    fn show_header(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let header = self.module().header();
        write!(f, "SPIR-V {}", header.version)?;
        if let Some(tool) = Generator::from_word(header.generator).and_then(|generator| generator.tool) {
            write!(f, ", made by {tool}")?;
        }
        writeln!(f)?;
        let capabilities =
            self.capabilities.iter().map(|found| found.name().map_or(found.0.to_string(), String::from));
        facts(f, [("capabilities", list(capabilities)), ("extensions", list(&self.extensions))])
    }

    fn show_entry_point(&self, f: &mut Formatter<'_>, entry_point: &EntryPoint<'_>) -> fmt::Result {
        writeln!(f, "\nEntry point {:?} ({})", entry_point.name, entry_point.model)?;
        let is_size = |mode| matches!(mode, ExecutionMode::LocalSize | ExecutionMode::LocalSizeId);
        let modes = entry_point.modes.iter().filter(|found| !is_size(found.mode)).map(|&found| {
            self.mode_operands(found).fold(found.mode.to_string(), |text, operand| match operand {
                ModeOperand::Number(number) => format!("{text} {number}"),
                ModeOperand::Name(name) => format!("{text} {name}"),
            })
        });
        let local_memory =
            if entry_point.local_memory == Some(0) { String::new() } else { bytes(entry_point.local_memory) };
        let size = entry_point.work_group_size.map(work_group_size).unwrap_or_default();
        let built_ins =
            |variables: &[Variable<'_>]| list(variables.iter().flat_map(|found| self.built_ins(found)));
        let (read, written) = (built_ins(&entry_point.inputs), built_ins(&entry_point.outputs));
        facts(
            f,
            [
                ("local size", size),
                ("local memory", local_memory),
                ("modes", list(modes)),
                ("built-in in", read),
                ("built-in out", written),
            ],
        )?;

        let arguments = entry_point.arguments.iter().enumerate().map(|(place, found)| {
            let (space, access) = (maybe(found.address_space), maybe(found.access));
            row![
                place,
                found.name,
                self.type_of(found.type_id),
                space,
                access,
                maybe(found.size),
                maybe(found.alignment)
            ]
        });
        table(f, ["argument", "name", "type", "address space", "access", "size", "alignment"], arguments)?;
        let heaps =
            entry_point.heaps.iter().map(|found| row![found.heap, found.kind, self.type_of(found.type_id)]);
        table(f, ["heap", "kind", "indexed as"], heaps)?;
        let interface = entry_point.inputs.iter().chain(&entry_point.outputs);
        let interface = interface.filter(|found| self.built_ins(found).next().is_none()).map(|found| {
            row![
                found.storage_class,
                maybe(found.location),
                maybe(found.component),
                found.name,
                self.type_of(found.type_id)
            ]
        });
        table(f, ["interface", "location", "component", "name", "type"], interface)
    }

    fn show_resources(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let users = self.binding_users();
        let bindings = (0..).zip(&self.bindings).map(|(place, found)| {
            let count = if found.count == Length::Fixed(1) { String::new() } else { found.count.to_string() };
            let users = users[place]
                .iter()
                .map(|&(user, access)| format!("{} ({access})", self.entry_points[user].name));
            let users = if found.access.is_some() { list(users) } else { "none".into() };
            row![found.set, found.binding, found.name, found.kind, count, self.type_of(found.type_id), users]
        });
        section(f, "Bindings", ["set", "binding", "name", "kind", "count", "type", "used by"], bindings)?;

        let blocks = self.push_constants.iter();
        let blocks = blocks
            .map(|found| row![found.name, self.type_of(found.type_id), found.offset, maybe(found.size)]);
        section(f, "Push constants", ["name", "type", "first offset", "size"], blocks)?;

        let constants = self.spec_constants.iter().map(|found| {
            let value = Some(found.value.to_string()).filter(|value| *value != found.default.to_string());
            row![found.id, found.name, self.type_of(found.type_id), found.default, maybe(value)]
        });
        section(f, "Specialisation constants", ["id", "name", "type", "default", "set to"], constants)?;

        let variables = self.other_variables().map(|found| {
            let (held, location, built_in) =
                (self.type_of(found.type_id), maybe(found.location), maybe(found.built_in));
            row![found.storage_class, self.name_or_id(found.id), held, maybe(held.size()), location, built_in]
        });
        section(
            f,
            "Other variables",
            ["storage class", "name", "type", "size", "location", "built-in"],
            variables,
        )
    }

    fn show_sizes(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let sizes = self.sizes();
        let share = |name: String, bytes: u64| {
            row![name, bytes, format!("{:.0}%", 100.0 * bytes as f64 / sizes.total() as f64)]
        };
        let parts = sizes.parts().map(|(name, bytes)| share(name.into(), bytes));
        let largest = sizes.functions.iter().take(LARGEST_FUNCTIONS).filter(|_| sizes.functions.len() > 1);
        let largest = largest.map(|&(id, bytes)| share(format!("  {}", self.name_or_id(id)), bytes));
        section(
            f,
            &format!("Size: {} bytes", sizes.total()),
            ["part", "bytes", "share"],
            parts.into_iter().chain(largest),
        )
    }

    fn name_or_id(&self, id: Id) -> String {
        if self.name(id).0.is_empty() { id.to_string() } else { self.name(id).to_string() }
    }
}

fn show_structure(f: &mut Formatter<'_>, structure: Type<'_>) -> fmt::Result {
    if structure.members().any(|member| member.built_in().is_some()) {
        return Ok(());
    }
    let size = structure.layout().map_or_else(|error| error.to_string(), |layout| bytes(Some(layout.size)));
    let last = structure.members().last().map(|member| member.member_type.kind());
    let is_open = matches!(last, Some(TypeKind::Array { length: Length::Runtime, .. }));
    let rest = if is_open { " before its runtime array" } else { "" };
    writeln!(f, "\nLayout of {}: {size}{rest}", printable(&structure.to_string()))?;
    let rows = structure.members().map(|member| {
        let (offset, size, stride) =
            (maybe(member.offset()), maybe(member.size()), maybe(member.array_stride()));
        row![
            offset,
            size,
            member.name,
            member.member_type,
            stride,
            matrix_stride(&member),
            maybe(member.location())
        ]
    });
    table(f, ["offset", "size", "name", "type", "array stride", "matrix stride", "location"], rows)
}

fn matrix_stride(member: &Member<'_>) -> String {
    let order = if member.layout.is_some_and(|layout| layout.row_major) { " row-major" } else { "" };
    maybe(member.matrix_stride().map(|stride| format!("{stride}{order}")))
}

fn work_group_size(WorkGroupSize { size: [x, y, z], spec_ids }: WorkGroupSize) -> String {
    let sources =
        "xyz".chars().zip(spec_ids).filter_map(|(axis, id)| Some(format!("{axis} from SpecId {}", id?)));
    let sources = list(sources);
    if sources.is_empty() { format!("{x} {y} {z}") } else { format!("{x} {y} {z} ({sources})") }
}

fn bytes(count: Option<u64>) -> String {
    count.map_or("unknown".into(), |count| format!("{count} byte{}", if count == 1 { "" } else { "s" }))
}

fn maybe(value: Option<impl Display>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

fn list(items: impl IntoIterator<Item: Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

/// A line for each value that is not empty.
fn facts<const N: usize>(f: &mut Formatter<'_>, facts: [(&str, String); N]) -> fmt::Result {
    let mut given = facts.iter().filter(|(_, value)| !value.is_empty());
    given.try_for_each(|(name, value)| writeln!(f, "  {name:12}  {}", printable(value)))
}

fn section<const N: usize>(
    f: &mut Formatter<'_>,
    title: &str,
    headings: [&str; N],
    rows: impl Iterator<Item = [String; N]>,
) -> fmt::Result {
    let mut rows = rows.peekable();
    if rows.peek().is_some() {
        writeln!(f, "\n{title}")?;
    }
    table(f, headings, rows)
}

/// Lines up the rows under their headings. Empty columns are left out, and so is an empty table.
fn table<const N: usize>(
    f: &mut Formatter<'_>,
    headings: [&str; N],
    rows: impl Iterator<Item = [String; N]>,
) -> fmt::Result {
    let mut rows = Vec::from_iter(rows.map(|row| row.map(|cell| printable(&cell).into_owned())));
    if rows.is_empty() {
        return Ok(());
    }
    let widths: [usize; N] = std::array::from_fn(|column| {
        let widest = rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
        if widest == 0 { 0 } else { widest.clamp(headings[column].len(), WIDEST_COLUMN) }
    });
    rows.insert(0, headings.map(str::to_uppercase));
    let mut line = String::new();
    for row in &rows {
        line.clear();
        for (cell, width) in row.iter().zip(widths).filter(|&(_, width)| width > 0) {
            write!(line, "  {cell:width$}")?;
        }
        writeln!(f, "{}", line.trim_end())?;
    }
    Ok(())
}
