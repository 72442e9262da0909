//! Instructions whose operands are a call's arguments, fitted to them by the grammar.

use spirvkit_bitcode::{Attribute, AttributeKind, AttributesId, Slot, Type, Value};
use spirvkit_core::spec::{
    Bits, Category, Class, Decoration, Op, OpenClStd, OperandInfo, OperandKind, Quantifier, StorageClass,
};

use super::Translator;
use super::callee::Role;
use super::calls::Site;
use super::emit::{Emitter, Kind, MemoryUse, Ty, Val, Words, ids};
use super::instruction::NOTHING;
use super::options::RELAXED_PRINTF;
use crate::builtins::{self, Form, Handle, Operand, Target};

impl Translator<'_> {
    /// A call of `__spirv_` and an instruction's name.
    pub(super) fn direct_call(&mut self, op: Op, site: &Site<'_>) -> Option<Val> {
        let (e, ty) = (self.e, site.ty);
        let result = match (op, site.arguments) {
            (Op::SpecConstant, &[id, default]) => {
                specialization_constant(e, e.known(id)?, e.known(default)?, ty)?
            }
            (Op::SpecConstantComposite, members) => e.construct(ty, members),
            // Some front ends give both casts a storage class, but the result's type has it already.
            (Op::GenericCastToPtr | Op::GenericCastToPtrExplicit, &[pointer, ..]) => {
                let class = e.count(e.pointer(ty)?.0.0.into());
                self.core(op, site, &[pointer, class][..1 + usize::from(op == Op::GenericCastToPtrExplicit)])?
            }
            (Op::BuildNDRange, _) => return self.direct_range(site),
            (Op::CooperativeMatrixLengthKHR, &[matrix]) => e.op(op, ty, &[e.id(matrix.ty).0]),
            (Op::AbortKHR, &[message]) => {
                e.effect(op, &[e.id(message.ty).0, message.id.0]);
                let rest = e.new_block();
                e.builder().switch_to(rest);
                NOTHING
            }
            (Op::Select, &[condition, then, otherwise]) => {
                e.select(e.is_nonzero(condition), e.coerce(then, ty), e.coerce(otherwise, ty))
            }
            (Op::AccessChain | Op::InBoundsAccessChain, &[base, ref indices @ ..]) => {
                let (class, pointee) = e.pointer(base.ty)?;
                let member = |ty, &index| match e.kind(ty) {
                    Kind::Matrix(element, _) => element,
                    _ => e.member_type(ty, e.known(index).unwrap_or(0) as u32),
                };
                e.op(
                    op,
                    e.ty(Kind::Pointer(class, indices.iter().fold(pointee, member))),
                    &ids(site.arguments),
                )
            }
            _ if op.is_terminator() || op.is_type() || op.is_constant() || !is_plain_code(op) => return None,
            (_, &[result, ref operands @ ..]) if let Some(ty) = self.returned_in_memory(site) => {
                e.store(
                    result,
                    self.core(op, &Site { ty, arguments: operands, ..*site }, operands)?,
                    MemoryUse::default(),
                );
                return Some(NOTHING);
            }
            _ => self.core(op, site, site.arguments)?,
        };
        let suffixes = site.callee.suffixes;
        if suffixes.saturated && !matches!(op, Op::SatConvertSToU | Op::SatConvertUToS) {
            e.decorate(result.id, Decoration::SaturatedConversion, &[]);
        }
        suffixes.rounding.inspect(|mode| e.decorate(result.id, Decoration::FPRoundingMode, &[mode.0]));
        Some(result)
    }

    /// The type of the result, if the first argument is where it goes.
    pub(super) fn returned_in_memory(&self, site: &Site<'_>) -> Option<Ty> {
        let module = self.module;
        let declared = match self.origin(site.call.callee) {
            Value::Function(id) => module[id].attributes,
            _ => None,
        };
        let returned =
            |list: AttributesId| match module[list].find(Slot::Parameter(0), AttributeKind::STRUCT_RET) {
                Some(&Attribute::Type(_, ty)) => Some(self.types.get(ty)),
                _ => None,
            };
        site.call.attributes.into_iter().chain(declared).find_map(returned)
    }

    /// A core instruction with `operands`, which are fitted to it. Gives its result as LLVM wants it.
    pub(super) fn core(&mut self, op: Op, site: &Site<'_>, operands: &[Val]) -> Option<Val> {
        let (e, entry) = (self.e, op.entry()?);
        let mut operands = operands.to_vec();
        let row = builtins::all().iter().find(|row| row.target == Target::Core(op));
        for (operand, value) in row.iter().flat_map(|row| &row.operands).zip(&mut operands) {
            if matches!(operand, Operand::Boolean(_) | Operand::Signs(_)) {
                *value = e.is_nonzero(*value);
            }
        }
        if let Some(result) = self.atomic_call(op, site, &operands) {
            return Some(result);
        }
        let ty = self.fit_pointers(op, site, &mut operands)?;
        if matches!(op, Op::ImageSampleImplicitLod | Op::ImageQueryLod) {
            self.functions[self.frame.id.index()].illegal_in_kernel = Some(op);
        }
        if matches!(entry.class, Some(Class::Group | Class::NonUniform)) && e.structure(ty).is_some() {
            return None;
        }
        let words = encode(e, entry.operands, &operands)?;
        if !op.shape().has_result_type() || ty == Ty::VOID {
            return (!op.shape().has_result())
                .then(|| e.effect(op, &words))
                .map(|_| NOTHING)
                .filter(|_| ty == Ty::VOID);
        }
        let is_test =
            row.is_some_and(|row| row.form == Form::Test) || entry.class == Some(Class::RelationalAndLogical);
        if !is_test {
            return Some(e.op(op, ty, &words));
        }
        e.is_int(ty).then(|| e.resize(e.op(op, e.shaped(Ty::BOOL, ty), &words), ty, e.length(ty).is_some()))
    }

    /// Gives the pointers among `operands` the types that `op` wants. Gives the type of its result.
    fn fit_pointers(&mut self, op: Op, site: &Site<'_>, operands: &mut [Val]) -> Option<Ty> {
        let (e, ty) = (self.e, site.ty);
        let handle = |op| e.handle_type(Handle::Plain(op));
        self.fit_block_operands(op, operands);
        let pointee = |position: usize| e.pointer(operands.get(position)?.ty).map(|(_, pointee)| pointee);
        let (positions, wanted) = match op {
            Op::AtomicFlagTestAndSet | Op::AtomicFlagClear => (0..1, Ty::I32),
            Op::AtomicStore => (0..1, operands.get(3)?.ty),
            Op::Store => (0..1, operands.get(1)?.ty),
            _ if op == Op::Load || op.class() == Some(Class::Atomic) => (0..1, ty),
            Op::GroupAsyncCopy => {
                (1..3, self.declared_pointee(site, usize::from(matches!(site.callee.role, Role::Direct(_))))?)
            }
            Op::GroupWaitEvents => (2..3, handle(Op::TypeEvent)),
            Op::EnqueueMarker => (2..4, handle(Op::TypeDeviceEvent)),
            Op::EnqueueKernel => (4..6, handle(Op::TypeDeviceEvent)),
            Op::CaptureEventProfilingInfo => (2..3, Ty::I8),
            Op::PtrEqual | Op::PtrNotEqual => (1..2, pointee(0)?),
            Op::PtrDiff => (0..2, self.declared_pointee(site, 0).or(pointee(0))?),
            Op::CooperativeMatrixLoadKHR | Op::CooperativeMatrixStoreKHR => {
                let Kind::Matrix(element, _) = e.kind(if ty == Ty::VOID { operands.get(1)?.ty } else { ty })
                else {
                    return None;
                };
                (0..1, self.declared_pointee(site, 0).unwrap_or(element))
            }
            Op::GenericCastToPtr | Op::GenericCastToPtrExplicit | Op::PtrCastToGeneric => {
                return Some(e.ty(Kind::Pointer(e.pointer(ty)?.0, pointee(0)?)));
            }
            Op::SampledImage => {
                let Handle::Image(image) = e.handle(operands.first()?.ty)? else { return None };
                return Some(e.handle_type(Handle::SampledImage(image)));
            }
            _ => return Some(ty),
        };
        operands
            .get_mut(positions)?
            .iter_mut()
            .for_each(|pointer| *pointer = e.pointing_to(*pointer, wanted));
        Some(ty)
    }

    /// What the parameter at `position` points to, by the mangled name or by a typed pointer.
    fn declared_pointee(&self, site: &Site<'_>, position: usize) -> Option<Ty> {
        let mangled = site
            .callee
            .signature
            .parameters
            .get(position)
            .and_then(|parameter| self.types.described(parameter));
        let typed = || {
            let ty = *self.module.types.signature(site.call.signature)?.1.get(position)?;
            matches!(self.module[ty], Type::Pointer { pointee: Some(_), .. }).then(|| self.types.get(ty))
        };
        self.e.pointer(mangled.or_else(typed)?).map(|(_, pointee)| pointee)
    }

    /// An instruction of `OpenCL.std`. A vector length or a rounding mode may be an argument or part of the name.
    pub(super) fn extended_call(
        &mut self,
        function: OpenClStd,
        site: &Site<'_>,
        arguments: &[Val],
    ) -> Option<Val> {
        use OpenClStd as S;
        let (e, ty, entry) = (self.e, site.ty, function.entry()?);
        let mut operands = arguments.to_vec();
        let first = *arguments.first()?;
        let pointee = match function {
            S::vloadn => Some(e.element(ty)),
            S::vstoren => Some(e.element(first.ty)),
            S::fract | S::modf | S::sincos => Some(ty),
            S::frexp | S::lgamma_r | S::remquo => Some(e.ints_like(ty, 32)),
            S::prefetch => Some(self.declared_pointee(site, 0).unwrap_or(Ty::I8)),
            S::printf => Some(Ty::I8),
            _ => entry.name.starts_with('v').then_some(Ty::HALF),
        };
        for operand in operands.iter_mut().filter(|operand| e.pointer(operand.ty).is_some()) {
            *operand = e.pointing_to(*operand, pointee?);
        }
        if operands.len() + 1 == entry.operands.len() {
            operands.extend(match entry.operands.last()?.kind {
                OperandKind::LiteralInteger => e.length(ty).map(|length| e.count(length.into())),
                OperandKind::FPRoundingMode => {
                    site.callee.suffixes.rounding.map(|mode| e.count(mode.0.into()))
                }
                _ => None,
            });
        }
        if function == S::printf && e.pointer(first.ty)?.0 != StorageClass::UniformConstant {
            if !self.options.allows(RELAXED_PRINTF) {
                return Some(e.fail(
                    ty,
                    format_args!("a format of printf outside constant memory needs {RELAXED_PRINTF}"),
                ));
            }
            e.with_string(Op::Extension, &[], RELAXED_PRINTF, &[]);
        }
        Some(e.extended(function, ty, &encode(e, entry.operands, &operands)?))
    }
}

/// Whether `op` stands within a block, and leaves the shape of the function as it is.
fn is_plain_code(op: Op) -> bool {
    let excluded = matches!(
        op.class(),
        Some(Class::Annotation | Class::Debug | Class::Extension | Class::Function | Class::ModeSetting)
    );
    !excluded && !matches!(op, Op::Variable | Op::Label | Op::Phi | Op::LoopMerge | Op::SelectionMerge)
}

fn specialization_constant(e: &Emitter, id: u64, default: u64, ty: Ty) -> Option<Val> {
    let constant = match e.kind(ty) {
        Kind::Bool => e.op(if default == 0 { Op::SpecConstantFalse } else { Op::SpecConstantTrue }, ty, &[]),
        Kind::Int(8 | 16 | 32 | 64) | Kind::Float(_) => {
            let result_type = e.id(ty);
            Val { id: e.builder().spec_constant(result_type, default), ty }
        }
        _ => return None,
    };
    e.decorate(constant.id, Decoration::SpecId, &[id as u32]);
    Some(constant)
}

/// The words for `values` as the operands that `grammar` lists. A literal must be a constant.
fn encode(e: &Emitter, grammar: &[OperandInfo], values: &[Val]) -> Option<Words> {
    let is_operand =
        |operand: &&OperandInfo| !matches!(operand.kind, OperandKind::IdResultType | OperandKind::IdResult);
    let mut expected: Vec<_> = grammar.iter().filter(is_operand).rev().collect();
    let mut words = Words::new();
    for &value in values {
        let operand = expected.pop()?;
        expected.extend((operand.quantifier == Quantifier::Many).then_some(operand));
        let word = match operand.kind.category() {
            Category::Id => value.id.0,
            _ => u32::try_from(e.known(value)?).ok()?,
        };
        let enumerants: Vec<_> = match operand.kind.category() {
            Category::Mask => Bits(word).collect(),
            Category::Value => vec![word],
            _ => Vec::new(),
        };
        for enumerant in enumerants.into_iter().rev() {
            expected.extend(operand.kind.enumerants().get(enumerant)?.operands.iter().rev());
        }
        words.push(word);
    }
    expected.iter().all(|operand| operand.quantifier != Quantifier::One).then_some(words)
}
