//! Builds a Vulkan compute shader with a sub-group scan and a cooperative matrix product:
//! `cargo run --example compute > compute.spv`.

use std::error::Error;
use std::io::Write;

use spirvkit::build::{BuildError, Builder, Decoration, ExecutionMode, Target};
use spirvkit::spec::{
    AddressingModel, BuiltIn, CooperativeMatrixLayout, CooperativeMatrixUse, ExecutionModel, FunctionControl,
    GroupOperation, MemoryModel, Scope, StorageClass,
};
use spirvkit::{Environment, Id, Module};

/// Rows and columns of a tile.
const SIDE: u32 = 16;

/// A storage buffer in set 0 that is one array of 32-bit `element`s.
struct Buffer {
    variable: Id,
    element: Id,
}

impl Buffer {
    fn new(b: &mut Builder, binding: u32, element: Id) -> Self {
        let array = b.type_runtime_array(element);
        b.decorate(array, Decoration::ArrayStride(4));
        let block = b.distinct().type_struct(&[array]);
        b.decorate(block, Decoration::Block);
        b.member_decorate(block, 0, Decoration::Offset(0));
        let variable = b.variable_of(block, StorageClass::StorageBuffer);
        b.decorate(variable, Decoration::DescriptorSet(0));
        b.decorate(variable, Decoration::Binding(binding));
        Self { variable, element }
    }

    fn at(&self, b: &mut Builder, index: Id) -> Id {
        let (pointer, array) = (b.type_pointer(StorageClass::StorageBuffer, self.element), b.constant_u32(0));
        b.access_chain(pointer, self.variable, &[array, index])
    }
}

/// Replaces each count in binding 0 with the sum of those before it in its sub-group.
fn scan(b: &mut Builder) {
    let (uint, subgroup) = (b.type_int(32, 0), b.constant_enum(Scope::Subgroup));
    let lane = b.variable_of(uint, StorageClass::Input);
    b.decorate(lane, Decoration::BuiltIn(BuiltIn::LocalInvocationIndex));
    let index = b.load(uint, lane, None);
    let slot = Buffer::new(b, 0, uint).at(b, index);
    let count = b.load(uint, slot, None);
    let before = b.group_non_uniform_i_add(uint, subgroup, GroupOperation::ExclusiveScan, count, None);
    b.store(slot, before, None);
}

/// Sums the products of `tiles` tiles of bindings 1 and 2 into binding 3.
fn multiply(b: &mut Builder, tiles: u32) {
    let (uint, float) = (b.type_int(32, 0), b.type_float(32, None));
    let [left, right, out] = [1, 2, 3].map(|binding| Buffer::new(b, binding, float));
    let [zero, side, area, tiles] = [0, SIDE, SIDE * SIDE, tiles].map(|value| b.constant_u32(value));
    let subgroup = b.constant_enum(Scope::Subgroup);
    let by_rows = b.constant_enum(CooperativeMatrixLayout::RowMajorKHR);
    let uses = [
        CooperativeMatrixUse::MatrixAKHR,
        CooperativeMatrixUse::MatrixBKHR,
        CooperativeMatrixUse::MatrixAccumulatorKHR,
    ];
    let [left_type, right_type, sum_type] = uses.map(|usage| {
        let usage = b.constant_enum(usage);
        b.type_cooperative_matrix_khr(float, subgroup, side, side, usage)
    });

    let nothing = b.constant_null(sum_type);
    let [sum] = b.for_range(zero, tiles, [nothing], |b, tile, [sum]| {
        let offset = b.i_mul(uint, tile, area);
        let [x, y] = [(&left, left_type), (&right, right_type)].map(|(buffer, matrix)| {
            let start = buffer.at(b, offset);
            b.cooperative_matrix_load_khr(matrix, start, by_rows, side, None)
        });
        [b.cooperative_matrix_mul_add_khr(sum_type, x, y, sum, None)]
    });
    let start = out.at(b, zero);
    b.cooperative_matrix_store_khr(start, sum, by_rows, side, None);
}

/// The shader, for Vulkan 1.3.
pub fn shader() -> Result<Module<'static>, BuildError> {
    let mut b = Builder::new();
    b.memory_model(AddressingModel::Logical, MemoryModel::Vulkan);
    let void = b.type_void();
    let (main, []) = b.begin_function(void, FunctionControl::None, []);
    b.entry_point(ExecutionModel::GLCompute, main, "main", &[]);
    b.execution_mode(main, ExecutionMode::LocalSize(32, 1, 1));
    scan(&mut b);
    multiply(&mut b, 4);
    b.ret();
    b.finish_for(&Target::from(Environment::Vulkan { minor: 3 }))
}

fn main() -> Result<(), Box<dyn Error>> {
    Ok(std::io::stdout().write_all(shader()?.bytes())?)
}

#[test]
fn declares_what_it_needs() {
    use spirvkit::spec::Version;
    use spirvkit::typed::op;

    let module = shader().unwrap();
    let environment = "vulkan1.3".parse().unwrap();
    spirvkit::val::validate(&module, &spirvkit::val::Options::new(environment)).unwrap();
    let declared: Vec<_> = module.instructions().filter_map(op::Extension::new).map(|e| e.name()).collect();
    assert_eq!(declared, ["SPV_KHR_cooperative_matrix", "SPV_KHR_vulkan_memory_model"]);
    assert_eq!(module.header().version, Version::V1_3);
}
