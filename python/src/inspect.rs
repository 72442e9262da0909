//! Modules, instructions and the grammar's enums, to look at.

use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyIndexError;
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use spirvkit::Operand;
use spirvkit::spec::{Category, Op, OperandKind, Table};
use spirvkit::text::Printer;

use crate::failure::Outcome;
use crate::source::Source;

fn tables() -> impl Iterator<Item = (&'static str, bool, &'static Table)> {
    let kinds =
        OperandKind::ALL.iter().filter(|kind| matches!(kind.category(), Category::Value | Category::Mask));
    kinds.map(|kind| (kind.name(), kind.category() == Category::Mask, kind.enumerants())).chain([(
        "Op",
        false,
        Op::table(),
    )])
}

/// The name of each enum, and whether it is a mask.
#[pyfunction]
pub fn enumerations() -> Vec<(&'static str, bool)> {
    tables().map(|(name, is_mask, _)| (name, is_mask)).collect()
}

/// The names and values of an enum. Aliases follow the names that they stand for.
#[pyfunction]
pub fn enumerants(name: &str) -> Vec<(&'static str, u32)> {
    let entries = tables().filter(|table| table.0 == name).flat_map(|table| table.2.entries());
    entries
        .flat_map(|entry| [&entry.name].into_iter().chain(entry.aliases).map(|&name| (name, entry.value)))
        .collect()
}

/// The member of an enum in `spirvkit.spec`, or the number if there is none.
fn member<'py>(py: Python<'py>, kind: &str, value: u32) -> PyResult<Bound<'py, PyAny>> {
    py.import("spirvkit.spec")?.call_method1("member", (kind, value))
}

/// A module as a sequence of instructions.
#[pyclass(frozen, sequence, module = "spirvkit")]
pub struct Module(spirvkit::Module<'static>);

#[pymethods]
impl Module {
    #[new]
    fn new(py: Python<'_>, module: Source) -> Outcome<Self> {
        py.detach(|| Ok(Self(module.read(None)?.0.into_owned())))
    }

    /// The version of SPIR-V, as `(major, minor)`.
    #[getter]
    fn version(&self) -> (u8, u8) {
        (self.0.header().version.major(), self.0.header().version.minor())
    }

    /// The header's word for the tool that made it.
    #[getter]
    fn generator(&self) -> u32 {
        self.0.header().generator
    }

    /// The number that every id is below.
    #[getter]
    fn bound(&self) -> u32 {
        self.0.header().bound
    }

    /// The instruction whose result is this id.
    fn definition(this: Py<Self>, id: u32) -> Option<Instruction> {
        let index = this.get().0.definition_index(spirvkit::Id(id))?;
        Some(Instruction { module: this, index })
    }

    fn __len__(&self) -> usize {
        self.0.instruction_count() as usize
    }

    fn __getitem__(this: Py<Self>, index: i64) -> PyResult<Instruction> {
        let count = i64::from(this.get().0.instruction_count());
        if !(-count..count).contains(&index) {
            return Err(PyIndexError::new_err(format!("the module has {count} instructions")));
        }
        Ok(Instruction { module: this, index: index.rem_euclid(count) as u32 })
    }

    fn __iter__<'py>(this: &Bound<'py, Self>) -> PyResult<Bound<'py, PyAny>> {
        let builtins = this.py().import("builtins")?;
        let indexes = builtins.call_method1("range", (this.get().__len__(),))?;
        builtins.call_method1("map", (this.getattr("__getitem__")?, indexes))
    }

    fn __bytes__(&self) -> &[u8] {
        self.0.bytes()
    }
}

/// One instruction of a `Module`.
#[pyclass(frozen, module = "spirvkit")]
pub struct Instruction {
    module: Py<Module>,
    /// Its place in the module.
    #[pyo3(get)]
    index: u32,
}

impl Instruction {
    fn view(&self) -> spirvkit::Instruction<'_> {
        self.module.get().0.instruction(self.index)
    }
}

fn value<'py>(py: Python<'py>, operand: Operand<'_>) -> PyResult<Bound<'py, PyAny>> {
    match (operand.kind, operand.kind.category()) {
        (OperandKind::LiteralString, _) => operand.string().text().into_bound_py_any(py),
        (OperandKind::LiteralFloat, _) => f32::from_bits(operand.word()).into_bound_py_any(py),
        (OperandKind::LiteralSpecConstantOpInteger, _) => member(py, "Op", operand.word()),
        (kind, Category::Value | Category::Mask) => member(py, kind.name(), operand.word()),
        (kind, _) if kind == OperandKind::Unparsed || operand.words.len() > 2 => {
            Ok(PyTuple::new(py, operand.words)?.into_any())
        }
        _ => operand.bits().into_bound_py_any(py),
    }
}

#[pymethods]
impl Instruction {
    /// The opcode, as a member of `spirvkit.spec.Op`.
    #[getter]
    fn op<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        member(py, "Op", self.view().op().0)
    }

    /// The id that it defines.
    #[getter]
    fn result(&self) -> Option<u32> {
        self.view().result().map(|id| id.0)
    }

    /// The id of its result's type.
    #[getter]
    fn result_type(&self) -> Option<u32> {
        self.view().result_type().map(|id| id.0)
    }

    /// All its words, from the one with the opcode.
    #[getter]
    fn words(&self) -> &[u32] {
        self.view().words()
    }

    /// The kind and the value of each operand, those of the result and its type included.
    #[getter]
    fn operands<'py>(&self, py: Python<'py>) -> PyResult<Vec<(&'static str, Bound<'py, PyAny>)>> {
        self.view().operands().map(|operand| Ok((operand.kind.name(), value(py, operand)?))).collect()
    }

    fn __repr__(&self) -> String {
        Printer::with_raw_ids(&self.module.get().0).instruction(self.view())
    }
}
