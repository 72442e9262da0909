//! Builds the OpenCL kernel `y[i] = a * x[i] + y[i]`: `cargo run --example saxpy > saxpy.spv`.

use std::error::Error;
use std::io::Write;

use spirvkit::Module;
use spirvkit::build::{BuildError, Builder, Decoration, MemoryAccess, Target};
use spirvkit::spec::{AddressingModel, BuiltIn, ExecutionModel, FunctionControl, MemoryModel, StorageClass};

/// The kernel `saxpy(float a, global float *x, global float *y, ulong n)`.
pub fn saxpy() -> Result<Module<'static>, BuildError> {
    let mut b = Builder::new();
    b.memory_model(AddressingModel::Physical64, MemoryModel::OpenCL);
    let (void, boolean) = (b.type_void(), b.type_bool());
    let (float, size) = (b.type_float(32, None), b.type_int(64, 0));
    let floats = b.type_pointer(StorageClass::CrossWorkgroup, float);

    let size3 = b.type_vector(size, 3);
    let global_id = b.variable_of(size3, StorageClass::Input);
    b.decorate(global_id, Decoration::BuiltIn(BuiltIn::GlobalInvocationId));

    let (kernel, [a, x, y, n]) = b.begin_function(void, FunctionControl::None, [float, floats, floats, size]);
    b.entry_point(ExecutionModel::Kernel, kernel, "saxpy", &[]);
    let id = b.load(size3, global_id, None);
    let i = b.composite_extract(size, id, &[0]);
    let is_inside = b.u_less_than(boolean, i, n);
    b.if_then(is_inside, |b| {
        let aligned = MemoryAccess::NONE.aligned(4);
        let [x_i, y_i] = [x, y].map(|array| b.in_bounds_ptr_access_chain(floats, array, i, &[]));
        let [x_value, y_value] = [x_i, y_i].map(|element| b.load(float, element, aligned));
        let sum = b.opencl().fma(float, a, x_value, y_value);
        b.store(y_i, sum, aligned);
    });
    b.ret();

    // Works out the capabilities, the version and the entry point's interface.
    b.finish_for(&Target::default())
}

fn main() -> Result<(), Box<dyn Error>> {
    Ok(std::io::stdout().write_all(saxpy()?.bytes())?)
}

#[test]
fn declares_what_it_needs() {
    use spirvkit::spec::{Capability, Version};
    use spirvkit::typed::op;

    let module = saxpy().unwrap();
    let environment = "opencl1.2".parse().unwrap();
    spirvkit::val::validate(&module, &spirvkit::val::Options::new(environment)).unwrap();
    let declared: Vec<_> =
        module.instructions().filter_map(op::Capability::new).map(|c| c.capability()).collect();
    assert_eq!(declared, [Capability::Addresses, Capability::Kernel, Capability::Int64]);
    assert_eq!(module.header().version, Version::V1_0);
    assert_eq!(module.instructions().find_map(op::EntryPoint::new).unwrap().interface().len(), 1);
}
