//! Moves every binding one descriptor set up, and turns integer multiplications by a power of two
//! into shifts: `cargo run --example rewrite < in.spv > out.spv`.

use std::error::Error;
use std::io::{Read, Write};

use spirvkit::parameters::Decoration;
use spirvkit::spec::{self, Op};
use spirvkit::typed::{View, op};
use spirvkit::{EditError, Editor, Module};

/// `module` with both changes made.
pub fn rewrite(module: &Module<'_>) -> Result<Module<'static>, EditError> {
    let mut editor = Editor::new(module.clone());
    for instruction in module.instructions() {
        match instruction.view() {
            View::Decorate(decorate) => {
                if let Decoration::DescriptorSet(set) = decorate.decoration() {
                    editor.set_decoration(decorate.target(), spec::Decoration::DescriptorSet, &[set + 1]);
                }
            }
            View::IMul(product) => {
                let factor = module.definition(product.operand_2()).and_then(op::Constant::new);
                if let Some(&[factor]) = factor.map(op::Constant::value)
                    && factor.is_power_of_two()
                {
                    let (ty, shift) = (product.result_type(), editor.fresh_id());
                    editor.add(Op::Constant, &[ty.0, shift.0, factor.ilog2()]);
                    let operands = [ty, product.result(), product.operand_1(), shift].map(u32::from);
                    editor.replace(instruction.place(), Op::ShiftLeftLogical, &operands);
                }
            }
            _ => {}
        }
    }
    editor.finish()
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut bytes = Vec::new();
    std::io::stdin().read_to_end(&mut bytes)?;
    Ok(std::io::stdout().write_all(rewrite(&Module::from_bytes(&bytes)?)?.bytes())?)
}

#[test]
fn changes_sets_and_products() {
    let text = "
        OpDecorate %buffer DescriptorSet 0
        %uint = OpTypeInt 32 0
        %eight = OpConstant %uint 8
        %f = OpFunction %uint None %signature
        %entry = OpLabel
        %square = OpIMul %uint %eight %eight
        OpReturnValue %square
        OpFunctionEnd";
    let after = rewrite(&spirvkit::text::assemble(text, &Default::default()).unwrap()).unwrap();
    let decorate = after.instructions().find_map(op::Decorate::new).unwrap();
    assert_eq!(decorate.decoration(), Decoration::DescriptorSet(1));
    let shift = after.instructions().find_map(op::ShiftLeftLogical::new).unwrap();
    assert_eq!(after.constant_bits(shift.shift()), Some(3));
}
