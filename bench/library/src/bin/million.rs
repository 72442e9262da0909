//! Builds and writes a million instructions, with spirvkit and with rspirv.

use rspirv::binary::Assemble;
use rspirv::spirv;
use spirvkit::Module;
use spirvkit::build::{Builder, MemoryAccess, Target};
use spirvkit::spec::{AddressingModel, Capability, FunctionControl, MemoryModel, StorageClass};
use spirvkit_bench::best_time;

/// A block has 20 instructions: a label, three groups of six and a branch.
const FUNCTIONS: u32 = 1000;
const BLOCKS: u32 = 50;
const GROUPS: u32 = 3;

fn filled() -> Builder {
    let mut b = Builder::new();
    b.capability(Capability::Kernel);
    b.memory_model(AddressingModel::Physical64, MemoryModel::OpenCL);
    let uint = b.type_int(32, 0);
    let pointer = b.type_pointer(StorageClass::CrossWorkgroup, uint);
    for _ in 0..FUNCTIONS {
        let (_, [data, mut x]) = b.begin_function(uint, FunctionControl::None, [pointer, uint]);
        for _ in 0..BLOCKS {
            for _ in 0..GROUPS {
                let element = b.ptr_access_chain(pointer, data, x, &[]);
                let old = b.load(uint, element, MemoryAccess::NONE.aligned(4));
                let sum = b.i_add(uint, old, x);
                let product = b.i_mul(uint, sum, old);
                x = b.bitwise_xor(uint, product, x);
                b.store(element, x, None);
            }
            let next = b.new_block();
            b.branch(next);
            b.switch_to(next);
        }
        b.ret_value(x);
    }
    b
}

fn ours() -> Vec<u32> {
    filled().finish().unwrap().into_words()
}

fn theirs() -> Result<Vec<u32>, rspirv::dr::Error> {
    let mut b = rspirv::dr::Builder::new();
    b.capability(spirv::Capability::Kernel);
    b.memory_model(spirv::AddressingModel::Physical64, spirv::MemoryModel::OpenCL);
    let uint = b.type_int(32, 0);
    let pointer = b.type_pointer(None, spirv::StorageClass::CrossWorkgroup, uint);
    let signature = b.type_function(uint, [pointer, uint]);
    for _ in 0..FUNCTIONS {
        b.begin_function(uint, None, spirv::FunctionControl::NONE, signature)?;
        let (data, mut x) = (b.function_parameter(pointer)?, b.function_parameter(uint)?);
        b.begin_block(None)?;
        for _ in 0..BLOCKS {
            for _ in 0..GROUPS {
                let element = b.ptr_access_chain(pointer, None, data, x, [])?;
                let alignment = [rspirv::dr::Operand::LiteralBit32(4)];
                let old = b.load(uint, None, element, Some(spirv::MemoryAccess::ALIGNED), alignment)?;
                let sum = b.i_add(uint, None, old, x)?;
                let product = b.i_mul(uint, None, sum, old)?;
                x = b.bitwise_xor(uint, None, product, x)?;
                b.store(element, x, None, [])?;
            }
            let next = b.id();
            b.branch(next)?;
            b.begin_block(Some(next))?;
        }
        b.ret_value(x)?;
        b.end_function()?;
    }
    Ok(b.module().assemble())
}

fn main() {
    let words = ours();
    assert!(words[5..] == theirs().unwrap()[5..], "both build the same instructions");
    let count = Module::from_words(words).unwrap().instruction_count();
    let (ours, theirs) = (best_time(10, ours), best_time(10, theirs));
    println!(
        "{count} instructions: spirvkit {ours:.1?}, rspirv {theirs:.1?}, {:.1}x",
        theirs.div_duration_f64(ours)
    );
    let inferring = best_time(10, || filled().finish_for(&Target::default()).unwrap());
    println!("spirvkit, also inferring capabilities and version: {inferring:.1?}");
}
