//! Picks the translation of each instruction within a block.

use spirvkit_bitcode::{self as ir, FunctionId, TypeId, Value};
use spirvkit_core::spec::{ExtInstSet, Op, OpenClStd};
use spirvkit_core::{Id, Instruction};

use super::arithmetic::{binary_operator, predicate};
use super::emit::Val;
use super::{BuiltinStyle, Meaning, Result, Stop, Translator, refused};

impl Translator<'_> {
    /// Translates any instruction but a phi or a terminator.
    #[inline]
    pub(super) fn instruction(&mut self, instruction: Instruction<'_>) -> Result {
        let op = instruction.op();
        match op {
            Op::Load => self.load_instruction(instruction),
            Op::Store => self.store_instruction(instruction),
            Op::AccessChain | Op::InBoundsAccessChain | Op::PtrAccessChain | Op::InBoundsPtrAccessChain => {
                self.access_chain(instruction)
            }
            Op::Variable | Op::UntypedVariableKHR => self.local_variable(instruction),
            Op::FunctionCall => self.function_call(instruction),
            Op::Line | Op::NoLine => {
                self.follow_line(instruction);
                Ok(self.nothing())
            }
            Op::LoopMerge => {
                self.loop_hints(instruction);
                Ok(self.nothing())
            }
            Op::Nop | Op::SelectionMerge | Op::LoopControlINTEL => Ok(self.nothing()),
            Op::CopyMemory | Op::CopyMemorySized => self.copy_memory(instruction),
            Op::LifetimeStart | Op::LifetimeStop => self.lifetime(instruction),
            Op::AssumeTrueKHR => {
                let condition = self.value(instruction.id(1))?;
                let condition = self.conform(condition, self.common.bool)?;
                self.intrinsic("llvm.assume", &[condition], self.common.void)
            }
            _ if op.is_ext_inst() => self.extended_instruction(instruction),
            _ if op.shape().has_result_type() => self.operation_with_result(instruction),
            _ => self.built_in_call(instruction),
        }
    }

    fn operation_with_result(&mut self, instruction: Instruction<'_>) -> Result {
        let (op, ty, first) = (instruction.op(), self.sized(instruction.id(1))?, instruction.id(3));
        if self.is_matrix(ty) && !matches!(op, Op::Undef | Op::CopyObject | Op::Select | Op::CompositeExtract)
        {
            return self.spirv_call(instruction);
        } else if let Some(operator) = binary_operator(op) {
            return self.arithmetic(operator, instruction);
        } else if let Some(predicate) = predicate(op) {
            return self.comparison(predicate, instruction);
        }
        match op {
            Op::Undef | Op::PoisonKHR => Ok(self.undefined(ty)),
            Op::CopyObject | Op::ExpectKHR => self.value(first),
            Op::FreezeKHR => self.value(first).and_then(|val| self.emit(ir::Op::Freeze(val.value), ty)),
            Op::Select => {
                let [condition, then, otherwise] = self.operands(instruction)?;
                self.select(condition, then, otherwise)
            }
            Op::SNegate | Op::FNegate | Op::Not | Op::LogicalNot => self.unary(instruction),
            Op::SMod | Op::FMod => self.modulo(instruction),
            Op::IAddCarry | Op::ISubBorrow | Op::UMulExtended | Op::SMulExtended => {
                self.two_results(instruction, ty)
            }
            Op::VectorTimesScalar => self.scaled(instruction),
            Op::BitCount => self.bit_count(first, ty),
            Op::Dot if self.style != BuiltinStyle::Spirv => self.dot(instruction),
            Op::ConvertFToU
            | Op::ConvertFToS
            | Op::ConvertSToF
            | Op::ConvertUToF
            | Op::UConvert
            | Op::SConvert
            | Op::FConvert
            | Op::SatConvertSToU
            | Op::SatConvertUToS => self.conversion(instruction, ty),
            Op::Bitcast
            | Op::ConvertPtrToU
            | Op::ConvertUToPtr
            | Op::PtrCastToGeneric
            | Op::GenericCastToPtr
            | Op::PtrCastToCrossWorkgroupINTEL
            | Op::CrossWorkgroupCastToPtrINTEL => self.value(first).and_then(|val| self.reinterpret(val, ty)),
            Op::UntypedAccessChainKHR
            | Op::UntypedInBoundsAccessChainKHR
            | Op::UntypedPtrAccessChainKHR
            | Op::UntypedInBoundsPtrAccessChainKHR => self.access_chain(instruction),
            Op::PtrDiff => self.pointer_difference(instruction, ty),
            Op::SizeOf => {
                let size = self.size_of(self.pointee(first).unwrap_or(first))?;
                Ok(self.number(ty, size))
            }
            Op::CompositeConstruct => self.construct(instruction.ids_from(3), ty),
            Op::CompositeConstructReplicateEXT => self.replicate(first, ty),
            Op::CompositeExtract | Op::VectorExtractDynamic
                if let Some(variable) = self.loaded_built_in(first) =>
            {
                let axis = if op == Op::CompositeExtract {
                    self.int(instruction.word(4))
                } else {
                    self.value(instruction.id(4))?
                };
                self.built_in_part(variable, Some(axis), ty)
            }
            Op::CompositeExtract => {
                self.value(first).and_then(|whole| self.extract(whole, instruction.words_from(4)))
            }
            Op::CompositeInsert => {
                let [part, whole] = self.operands(instruction)?;
                self.insert(whole, part, instruction.words_from(5))
            }
            Op::VectorExtractDynamic | Op::VectorInsertDynamic => self.dynamic_element(instruction, ty),
            Op::VectorShuffle => {
                let [left, right] = self.operands(instruction)?;
                self.shuffle(left, right, instruction.words_from(5))
            }
            Op::CopyLogical => self.value(first).and_then(|val| self.copy_logical(val, ty)),
            // OpenCL C's functions take the image and the sampler apart.
            Op::SampledImage if self.style != BuiltinStyle::Spirv => Ok(self.nothing()),
            _ => self.built_in_call(instruction),
        }
    }

    /// The first operands of an instruction that has a result.
    #[inline]
    pub(super) fn operands<const N: usize>(&mut self, instruction: Instruction<'_>) -> Result<[Val; N]> {
        let mut operands = [self.nothing(); N];
        for (at, operand) in (3..).zip(&mut operands) {
            *operand = self.value(instruction.id(at))?;
        }
        Ok(operands)
    }

    /// The type of the result of any instruction; `void` if it has none.
    pub(super) fn result_type(&self, instruction: Instruction<'_>) -> Result<TypeId> {
        match instruction.result_type() {
            Some(id) if !self.is_void(self.ty(id)?) => self.sized(id),
            _ => Ok(self.common.void),
        }
    }

    pub(super) fn callee(&self, id: Id) -> Result<FunctionId> {
        match self.meanings[id] {
            Meaning::Value(Val { value: Value::Function(function), .. }) => Ok(function),
            _ => Err(refused(format_args!("{id} is not a function"))),
        }
    }

    fn function_call(&mut self, instruction: Instruction<'_>) -> Result {
        let arguments = instruction.ids_from(4).iter().map(|&id| self.value(id));
        let arguments = arguments.collect::<Result<smallvec::SmallVec<[_; 8]>>>()?;
        self.call(self.callee(instruction.id(3))?, &arguments)
    }

    fn extended_instruction(&mut self, instruction: Instruction<'_>) -> Result {
        if let Some((ExtInstSet::OpenClStd, number)) = instruction.extended() {
            return self.opencl_std(OpenClStd(number), instruction);
        } else if !self.is_debug_info(instruction) {
            return Err(refused(format_args!(
                "the instruction set {:?} is not supported",
                self.set_name(instruction)
            )));
        }
        self.follow_line(instruction);
        Ok(self.nothing())
    }

    pub(super) fn built_in_call(&mut self, instruction: Instruction<'_>) -> Result {
        self.either_style(|this| this.opencl_call(instruction), |this| this.spirv_call(instruction))
    }

    /// A call of an OpenCL C function if the style wants that and there is one; else the `__spirv_` form.
    pub(super) fn either_style(
        &mut self,
        opencl: impl FnOnce(&mut Self) -> Result,
        spirv: impl FnOnce(&mut Self) -> Result,
    ) -> Result {
        match if self.style == BuiltinStyle::Spirv { Err(Stop::NoFunction) } else { opencl(self) } {
            Err(Stop::NoFunction) => spirv(self),
            result => result,
        }
    }
}
