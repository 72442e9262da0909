//! What `run` says when it is done.

use std::time::Duration;

use crate::Module;
use crate::run::{Finding, Kernel, Location, Report};
use crate::text::Printer;
use serde_json::{Value, json};

use super::data::{Buffer, Data};
use crate::cli::failure::{Outcome, shown, tell};
use crate::cli::files;
use crate::cli::input::Input;

/// A longer buffer shows only its ends.
const SHOWN_ELEMENTS: usize = 32;

pub struct Run<'r> {
    pub input: &'r Input,
    pub module: &'r Module<'r>,
    pub kernel: &'r Kernel,
    pub report: &'r Report,
    pub data: &'r [Data],
    pub time: Duration,
}

impl Run<'_> {
    fn written_buffers(&self) -> impl Iterator<Item = (usize, &Buffer)> {
        let written = self
            .data
            .iter()
            .enumerate()
            .filter(|&(index, data)| self.report.written[index] || matches!(data, Data::Pipe(_)));
        written.filter_map(|(index, data)| Some((index, data.contents()?)))
    }

    fn printer(&self) -> Option<Printer<'_>> {
        let new = || {
            self.input
                .source_map()
                .map_or_else(|| Printer::new(self.module), |map| Printer::with_source(self.module, map))
        };
        (!self.report.findings.is_empty()).then(new)
    }

    /// The file and line: of the source if the module has them, else of its assembly text.
    fn place(&self, location: &Location) -> (String, Option<usize>) {
        match (&location.file, location.line) {
            (Some(file), Some(line)) => (shown(file.as_ref()), Some(line as usize)),
            _ => (
                shown(&self.input.path),
                self.input.source_map().and_then(|map| map.line(location.instruction)),
            ),
        }
    }

    fn instruction(&self, printer: &Printer<'_>, location: &Location) -> String {
        printer.instruction(self.module.instruction(location.instruction))
    }

    pub fn tell(&self, shows_buffers: bool, shows_time: bool) -> Outcome {
        if let Some(printer) = self.printer() {
            self.report.findings.iter().for_each(|finding| tell(self.text(&printer, finding)));
        }
        if shows_time {
            tell(format_args!("best time: {:.3} ms", self.time.as_secs_f64() * 1e3));
        }
        let mut output = self.report.output.clone();
        for (index, buffer) in self.written_buffers().filter(|_| shows_buffers) {
            output.extend(output.last().filter(|&&last| last != b'\n').map(|_| b'\n'));
            let (name, count) = (
                self.kernel.parameters()[index].describe(index),
                buffer.bytes.len() / buffer.element.scalar.bytes(),
            );
            output.extend(
                format!("{name}: {}[{count}] = {}\n", buffer.element, short(buffer).join(", ")).bytes(),
            );
        }
        files::print_report(&output)
    }

    fn text(&self, printer: &Printer<'_>, finding: &Finding) -> String {
        let prefix = |location: &Location| match self.place(location) {
            (file, Some(line)) => format!("{file}:{line}"),
            (file, None) => file,
        };
        let quote = |location: &Location| {
            format!("    instruction {}: {}", location.instruction, self.instruction(printer, location))
        };
        let mut lines = vec![
            format!("{}: error[{}]: {}", prefix(&finding.location), finding.rule.name(), finding.message),
            quote(&finding.location),
        ];
        if let Some(related) = &finding.related {
            lines.extend([
                format!("  {}: {}", prefix(&related.location), related.note),
                quote(&related.location),
            ]);
        }
        lines.extend((finding.count > 1).then(|| format!("  this happened {} times", finding.count)));
        lines.join("\n")
    }

    pub fn json(&self, shows_time: bool) -> Value {
        let printer = self.printer();
        let diagnostics = printer
            .iter()
            .flat_map(|printer| self.report.findings.iter().map(|finding| self.diagnostic(printer, finding)));
        let buffer = |(index, buffer): (usize, &Buffer)| json!({"index": index, "type": buffer.element.to_string(), "bytes": buffer.bytes.len(), "preview": short(buffer)});
        let mut object = json!({
            "diagnostics": diagnostics.collect::<Vec<_>>(),
            "output": String::from_utf8_lossy(&self.report.output),
            "written": self.written_buffers().map(buffer).collect::<Vec<_>>(),
        });
        if shows_time {
            object["seconds"] = json!(self.time.as_secs_f64());
        }
        object
    }

    fn diagnostic(&self, printer: &Printer<'_>, finding: &Finding) -> Value {
        let with_location = |location: &Location, mut object: Value| {
            let (file, line) = self.place(location);
            (object["file"], object["line"], object["column"]) =
                (json!(file), json!(line), json!(location.column));
            (object["instruction"], object["index"]) =
                (json!(self.instruction(printer, location)), json!(location.instruction));
            object.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, value| !value.is_null()));
            object
        };
        let related = finding.related.as_ref().map(|related| {
            with_location(&related.location, json!({"note": related.note, "work_item": related.work_item}))
        });
        let (memory, offset) = finding.memory.clone().unzip();
        let object = json!({
            "rule": finding.rule.name(), "message": finding.message, "work_item": finding.work_item,
            "count": finding.count, "memory": memory, "offset": offset, "related": related,
        });
        with_location(&finding.location, object)
    }
}

/// A buffer's elements, without the middle of a long one.
fn short(buffer: &Buffer) -> Vec<String> {
    let elements = buffer.bytes.chunks_exact(buffer.element.scalar.bytes());
    let show = |bytes| buffer.element.show(bytes);
    match elements.len() {
        ..=SHOWN_ELEMENTS => elements.map(show).collect(),
        count => elements
            .clone()
            .take(8)
            .map(show)
            .chain(["...".into()])
            .chain(elements.skip(count - 4).map(show))
            .collect(),
    }
}
