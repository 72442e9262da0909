//! The native part of the Python package. `spirvkit/_native.pyi` has the types of what it exports.

mod arguments;
mod failure;
mod inspect;
mod kernel;
mod pipe;
mod source;
mod string;
mod tools;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::arguments::Local;
    #[pymodule_export]
    use crate::inspect::{Instruction, Module, enumerants, enumerations};
    #[pymodule_export]
    use crate::kernel::Kernel;
    #[pymodule_export]
    use crate::pipe::Pipe;
    #[pymodule_export]
    use crate::tools::{assemble, disassemble, from_llvm, link, main, optimize, reflect, to_llvm, validate};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
