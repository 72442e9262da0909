//! Instructions as calls of `__spirv_` functions, whose arguments are their operands.

use spirvkit_bitcode::{CastOp, Predicate, TypeId};
use spirvkit_core::Instruction;
use spirvkit_core::spec::{AccessQualifier, Class, ImageOperands, Op, OperandKind, StorageClass};

use super::call::{Argument, Given};
use super::convert::conversion_signs;

use super::{Result, Translator, refused};
use crate::builtins::{self, Handle, Target};

impl Translator<'_> {
    pub(super) fn spirv_call(&mut self, instruction: Instruction<'_>) -> Result {
        let op = instruction.op();
        let class = op.class().ok_or_else(|| refused("this instruction is not known"))?;
        let is_declaration = matches!(
            class,
            Class::Annotation
                | Class::Debug
                | Class::Extension
                | Class::Function
                | Class::ModeSetting
                | Class::ControlFlow
        );
        let has_untyped_result = op.shape().has_result() && !op.shape().has_result_type();
        if is_declaration || has_untyped_result || op.is_type() || op.is_constant() {
            return Err(refused("this instruction is not supported within a block"));
        }
        let ty = self.result_type(instruction)?;
        let given = self.given(instruction)?;
        let name = self.spirv_name(instruction, &given, ty);
        let is_unsigned = has_unsigned_operands(op) || self.zero_extends(&given);
        let mut arguments = Vec::with_capacity(given.len());
        for own in &given {
            // Vectors of Booleans are passed as vectors of bytes.
            let passed = self.bytes_for_booleans(own.argument.val.ty);
            let val = self.cast(CastOp::SExt, own.argument.val, passed)?;
            let unsigned = is_unsigned && own.kind == OperandKind::IdRef;
            arguments.push(Argument { val, unsigned, ..own.argument });
        }
        if op == Op::BuildNDRange {
            return self.call_for_range(&name, &arguments, ty);
        }
        let returned = self.bytes_for_booleans(ty);
        let is_pure =
            matches!(class, Class::Conversion | Class::Arithmetic | Class::Bit | Class::RelationalAndLogical);
        let val = self.overloaded_call(name, &arguments, returned, is_pure)?;
        if returned == ty { Ok(val) } else { self.compare_to(Predicate::Ne, val, 0) }
    }

    fn bytes_for_booleans(&mut self, ty: TypeId) -> TypeId {
        if self.length(ty).is_some() && self.width(ty) == 1 { self.integers(8, ty) } else { ty }
    }

    fn zero_extends(&self, given: &[Given]) -> bool {
        let mask = given.iter().find(|own| own.kind == OperandKind::ImageOperands);
        mask.and_then(|mask| self.known(mask.argument.val))
            .is_some_and(|mask| mask as u32 & ImageOperands::ZeroExtend.0 != 0)
    }

    /// The instruction's name, with what its arguments do not tell.
    fn spirv_name(&self, instruction: Instruction<'_>, given: &[Given], ty: TypeId) -> String {
        let op = instruction.op();
        let result = |unsigned| {
            self.number_type_name(ty, unsigned).map(|name| format!("_R{name}")).unwrap_or_default()
        };
        let postfix = match op {
            _ if let Some([_, unsigned]) = conversion_signs(op) => {
                result(unsigned) + &self.suffixes(instruction.id(2)).concat()
            }
            Op::ImageRead | Op::ImageFetch | Op::ImageSampleExplicitLod | Op::ImageSampleImplicitLod => {
                result(self.zero_extends(given))
            }
            Op::ImageQuerySize | Op::ImageQuerySizeLod => result(false),
            Op::SDot | Op::SUDot | Op::SDotAccSat | Op::SUDotAccSat => result(false),
            Op::UDot | Op::UDotAccSat | Op::ReadClockKHR => result(true),
            Op::GenericCastToPtrExplicit => match StorageClass(instruction.word(4)) {
                StorageClass::CrossWorkgroup => "_ToGlobal",
                StorageClass::Workgroup => "_ToLocal",
                _ => "_ToPrivate",
            }
            .to_owned(),
            Op::CreatePipeFromPipeStorage => {
                let writes = self.handle(ty) == Some(Handle::Pipe(AccessQualifier::WriteOnly));
                if writes { "_write" } else { "_read" }.to_owned()
            }
            Op::BuildNDRange => {
                format!("_{}D", given.first().map_or(1, |sizes| self.dimensions(sizes.argument.val)))
            }
            _ => String::new(),
        };
        format!("__spirv_{}{postfix}", op.name().unwrap_or_default().trim_start_matches("Op"))
    }
}

pub(super) fn has_unsigned_operands(op: Op) -> bool {
    let row = || builtins::targeting(Target::Core(op)).next();
    conversion_signs(op)
        .map_or_else(|| row().is_some_and(|row| row.class == builtins::Class::Unsigned), |[from, _]| from)
}
