//! The entry point, and what a dispatch must give it.

use spirvkit_core::analysis::{Decorations, Reachable};
use spirvkit_core::limits::MAX_BINDING_ELEMENTS;
use spirvkit_core::spec::{BuiltIn, Capability, Decoration, ExecutionMode, ExecutionModel, Op, StorageClass};
use spirvkit_core::{Function, Id, Instruction, Module, Section, printable};
use spirvkit_eval::Constants;

use super::variables::Variable;
use super::{Form, Lowering};
use crate::ir::{Access, Parts, Value};
use crate::region::{Region, RegionId, Space};
use crate::{Binding, Error, Options, Parameter, ParameterKind, Result};

const DEFAULT_SUBGROUP_SIZE: u32 = 32;

pub(crate) struct EntryPoint {
    pub name: String,
    pub function: Id,
    pub is_shader: bool,
    /// Whether it is a shader that can tell which invocations of a sub-group are active.
    pub has_active_sets: bool,
}

/// How an argument reaches the kernel.
#[derive(Clone, Debug)]
pub(crate) enum Slot {
    /// The entry function's next parameters are these scalars of it: an offset and a size each.
    Scalars(Vec<(usize, u8)>),
    /// It fills the region, and the entry function's next two parameters point to it.
    Pointer(RegionId),
    /// It fills the region, whose address the code knows.
    Region(RegionId),
    /// It is an object, whose handle is one more than the parameter's number. An image fills the region.
    Object(RegionId),
}

impl EntryPoint {
    pub fn find(module: &Module<'_>, name: Option<&str>) -> Result<Self> {
        let all: Vec<_> = module.section(Section::EntryPoints).collect();
        let model = |entry: &Instruction<'_>| ExecutionModel(entry.word(1));
        let can_run = |entry: &&Instruction<'_>| {
            matches!(model(entry), ExecutionModel::Kernel | ExecutionModel::GLCompute)
        };
        let named: Vec<_> =
            all.iter().filter(|entry| name.is_none_or(|name| entry.string(3) == name)).collect();
        let runnable: Vec<_> = named.iter().copied().filter(can_run).collect();
        let names: Vec<_> =
            all.iter().filter(can_run).map(|entry| printable(&entry.string(3).text()).to_string()).collect();
        let mut capabilities =
            module.section(Section::Capabilities).filter_map(|declared| Capability(declared.word(1)).name());
        let has_subgroups =
            capabilities.any(|name| name.starts_with("GroupNonUniform") || name.starts_with("Subgroup"));
        match (&runnable[..], named.first(), name) {
            ([entry], ..) | ([entry, ..], _, Some(_)) => Ok(Self {
                name: entry.string(3).to_string(),
                function: entry.id(2),
                is_shader: model(entry) != ExecutionModel::Kernel,
                has_active_sets: model(entry) != ExecutionModel::Kernel && has_subgroups,
            }),
            ([], Some(other), _) => Err(Error::Unsupported(format!("a {} entry point", model(other)))),
            _ if names.is_empty() => {
                Err(Error::Invalid("the module has no kernel or compute entry point".into()))
            }
            (.., Some(name)) => Err(Error::Usage(format!(
                "no entry point is named `{}`; there are: {}",
                printable(name),
                names.join(", ")
            ))),
            _ => Err(Error::Usage(format!("choose an entry point; there are: {}", names.join(", ")))),
        }
    }

    /// The parameters of one of its execution modes.
    pub fn mode<'m>(&self, module: &'m Module<'_>, mode: ExecutionMode) -> Option<&'m [u32]> {
        let mut modes = module.section(Section::ExecutionModes);
        modes
            .find(|found| found.id(1) == self.function && found.word(2) == mode.0)
            .map(|found| found.words_from(3))
    }

    /// Arithmetic always rounds to nearest and keeps subnormals.
    pub(super) fn check_float_modes(&self, module: &Module<'_>) -> Result<()> {
        use ExecutionMode as M;
        let mut others =
            [M::RoundingModeRTZ, M::RoundingModeRTPINTEL, M::RoundingModeRTNINTEL, M::DenormFlushToZero]
                .into_iter();
        others
            .find(|&mode| self.mode(module, mode).is_some())
            .map_or(Ok(()), |mode| Err(Error::Unsupported(format!("the execution mode {mode}"))))
    }

    /// The work-group size that it asks for, and the sub-group size that it gets.
    pub(super) fn sizes(
        &self,
        module: &Module<'_>,
        decorations: &Decorations<'_>,
        constants: &Constants,
        options: &Options,
    ) -> Result<(Option<[u64; 3]>, u32)> {
        let is_size = |&id: &Id| decorations.value(id, Decoration::BuiltIn) == Some(BuiltIn::WorkgroupSize.0);
        let three = |get: &dyn Fn(usize) -> Option<u64>| Some([get(0)?, get(1)?, get(2)?]);
        let constant = decorations.targets().filter(is_size).find_map(|id| constants.get(id));
        let local = (constant.and_then(|size| three(&|at| size.element(at as u32)?.bits())))
            .or_else(|| {
                three(&|at| constants.bits(Id(*self.mode(module, ExecutionMode::LocalSizeId)?.get(at)?)))
            })
            .or_else(|| three(&|at| Some((*self.mode(module, ExecutionMode::LocalSize)?.get(at)?).into())));
        let required =
            self.mode(module, ExecutionMode::SubgroupSize).and_then(|words| words.first().copied());
        match (options.subgroup_size.or(required).unwrap_or(DEFAULT_SUBGROUP_SIZE), required) {
            (size, Some(required)) if size != required => {
                Err(Error::Usage(format!("the kernel requires sub-groups of {required}, not {size}")))
            }
            (size @ ..=128, _) if size.is_power_of_two() => Ok((local, size)),
            (size, _) => {
                Err(Error::Usage(format!("the sub-group size must be a power of two up to 128, not {size}")))
            }
        }
    }
}

impl Lowering<'_> {
    /// Sets up what the entry point starts with, and gives the arguments of its function.
    pub(super) fn interface(&mut self, function: Function<'_>, options: &Options) -> Result<Vec<Parts>> {
        let arguments =
            function.parameters().map(|parameter| self.kernel_parameter(parameter)).collect::<Result<_>>()?;
        if self.entry.is_shader {
            self.shader_variables(function)?;
        }
        for _ in 0..options.extra_buffers {
            let (region, _) = self.argument_region(Id::NONE, Space::Global, false);
            self.add_parameter(
                Parameter::new(None, ParameterKind::Buffer { element: None }),
                Slot::Region(region),
            );
        }
        Ok(arguments)
    }

    fn name(&self, id: Id) -> Option<String> {
        Some(self.names.of(id).to_string()).filter(|name| !name.is_empty())
    }

    /// Gives the handle that the parameter has if it is an object.
    fn add_parameter(&mut self, parameter: Parameter, slot: Slot) -> u64 {
        self.out.parameters.push(parameter);
        self.out.slots.push(slot);
        self.out.slots.len() as u64
    }

    fn argument_region(&mut self, source: Id, space: Space, is_read_only: bool) -> (RegionId, [Value; 2]) {
        self.add_region(Region {
            space,
            source,
            is_read_only,
            parameter: Some(self.out.parameters.len()),
            ..Region::default()
        })
    }

    fn object_slot(&mut self, source: Id) -> Slot {
        Slot::Object(self.argument_region(source, Space::Global, false).0)
    }

    fn kernel_parameter(&mut self, parameter: Instruction<'_>) -> Result<Parts> {
        let (ty, id) = (parameter.id(1), parameter.id(2));
        let (kind, slot, parts) = match self.types.form(ty)? {
            Form::Pointer { pointee, .. } if self.is_by_value(id) => self.value_in_memory(id, pointee)?,
            Form::Pointer { class, pointee } => {
                let (space, kind) = match class {
                    StorageClass::Workgroup => (Space::Local, ParameterKind::Local),
                    _ => (
                        Space::Global,
                        ParameterKind::Buffer { element: self.types.uniform_component(pointee) },
                    ),
                };
                if space == Space::Local {
                    self.require_local_memory();
                }
                let (region, _) = self.argument_region(id, space, class == StorageClass::UniformConstant);
                (kind, Slot::Pointer(region), self.parameters(&self.types.sizes(ty)?))
            }
            Form::Handle(op) => {
                let handle = self.constant(self.out.address, self.out.slots.len() as u64 + 1);
                (ParameterKind::Object { op, declaration: ty }, self.object_slot(id), [handle][..].into())
            }
            _ => self.value(ty)?,
        };
        self.add_parameter(Parameter::new(self.name(id), kind), slot);
        Ok(parts)
    }

    fn value(&mut self, ty: Id) -> Result<(ParameterKind, Slot, Parts)> {
        let (mut runs, mut scalars, mut parts) = (Vec::new(), Vec::new(), Parts::new());
        self.types.runs(ty, 0, Default::default(), &mut runs)?;
        for run in runs {
            for offset in (run.offset as usize..).step_by(run.size.into()).take(run.count.into()) {
                scalars.push((offset, run.size));
                let value = self.parameters(&[run.size])[0];
                parts.extend(if run.is_pointer {
                    self.pointer_from(value)[..].into()
                } else {
                    Parts::from_elem(value, 1)
                });
            }
        }
        let vector = self.types.component(ty).ok().map(|scalar| (scalar, scalars.len()));
        Ok((
            ParameterKind::Value { size: self.types.size(ty)? as usize, vector },
            Slot::Scalars(scalars),
            parts,
        ))
    }

    /// A structure that is passed by value, which the function sees through a pointer.
    fn value_in_memory(&mut self, id: Id, ty: Id) -> Result<(ParameterKind, Slot, Parts)> {
        let size = self.types.size(ty)?;
        let pointer = self.private_variable(id, size, false)?;
        let piece = 1 << size.trailing_zeros().min(2);
        let scalars: Vec<_> =
            (0..size as usize).step_by(piece.into()).map(|offset| (offset, piece)).collect();
        for &(offset, size) in &scalars {
            let value = self.parameters(&[size]);
            self.store_run(pointer, offset as u64, Access::new(size, 1, 1), &value);
        }
        Ok((
            ParameterKind::Value { size: size as usize, vector: None },
            Slot::Scalars(scalars),
            pointer[..].into(),
        ))
    }

    fn shader_variables(&mut self, function: Function<'_>) -> Result<()> {
        let used = Reachable::global_variables(self.module, &self.plan.calls).from(function.index());
        let mut resources = Vec::new();
        let declared = self
            .module
            .section(Section::Globals)
            .filter(|inst| matches!(inst.op(), Op::Variable | Op::UntypedVariableKHR));
        for inst in declared {
            let (variable, is_used) = (self.variable(inst)?, used.binary_search(&inst.id(2)).is_ok());
            let number = |decoration| self.decorations.value(variable.id, decoration).unwrap_or(0);
            match variable.class {
                StorageClass::Private if is_used => {
                    let pointer = self.initialised_private(variable)?;
                    self.globals.insert(variable.id, pointer);
                }
                StorageClass::PushConstant if is_used => resources.push((None, variable, true)),
                StorageClass::Uniform | StorageClass::StorageBuffer | StorageClass::UniformConstant => {
                    resources.push((
                        Some((number(Decoration::DescriptorSet), number(Decoration::Binding))),
                        variable,
                        is_used,
                    ));
                }
                _ => {}
            }
        }
        // Where a sampler shares its binding with an image, the argument is the image and carries it.
        let is_sampler =
            |variable| self.types.form(self.bindings_of(variable).0) == Ok(Form::Handle(Op::TypeSampler));
        resources.sort_by_key(|&(place, variable, is_used)| {
            (place.is_none(), place, !is_used, is_sampler(variable))
        });
        for aliases in resources.chunk_by(|a, b| a.0 == b.0) {
            let (place, variable, is_used) = aliases[0];
            let is_read_only = aliases.iter().all(|&(_, alias, _)| self.is_read_only(alias));
            let pointer = match self.resource(variable, place, is_used, is_read_only) {
                Err(_) if !is_used => continue,
                pointer => pointer?,
            };
            for (_, alias, _) in aliases {
                self.globals.insert(alias.id, pointer[..].into());
                self.buffer_arrays
                    .extend(self.buffer_arrays.get(&variable.id).map(|&count| (alias.id, count)));
            }
        }
        Ok(())
    }

    /// The type of each binding of a variable, and how many there are if it is an array.
    fn bindings_of(&self, variable: Variable) -> (Id, Option<u64>) {
        match self.types.form(variable.ty) {
            Ok(Form::Sequence { element, count, .. }) => {
                (element, Some(if count == 0 { MAX_BINDING_ELEMENTS } else { count }))
            }
            _ => (variable.ty, None),
        }
    }

    fn is_read_only(&self, variable: Variable) -> bool {
        let (ty, _) = self.bindings_of(variable);
        let is_storage = variable.class == StorageClass::StorageBuffer
            || self.decorations.has(ty, Decoration::BufferBlock);
        let members = self.types.length(ty).unwrap_or(0) as u32;
        let is_sealed = members > 0
            && (0..members).all(|member| self.decorations.member_has(ty, member, Decoration::NonWritable));
        !is_storage || is_sealed || self.decorations.has(variable.id, Decoration::NonWritable)
    }

    fn resource(
        &mut self,
        variable: Variable,
        place: Option<(u32, u32)>,
        is_used: bool,
        is_read_only: bool,
    ) -> Result<[Value; 2]> {
        let (ty, count) = self.bindings_of(variable);
        if count > Some(MAX_BINDING_ELEMENTS) {
            return Err(Error::Unsupported(format!("an array of more than {MAX_BINDING_ELEMENTS} bindings")));
        }
        let kind = match (ty != Id::NONE).then(|| self.types.form(ty)).transpose()? {
            Some(Form::Handle(op)) => ParameterKind::Object { op, declaration: ty },
            Some(Form::Sequence { .. }) => {
                return Err(Error::Unsupported("an array of arrays of bindings".into()));
            }
            _ => ParameterKind::Buffer { element: self.types.uniform_component(ty) },
        };
        let (name, mut handles, mut first) =
            (self.name(variable.id).or_else(|| self.name(ty)), Vec::new(), None);
        for element in 0..count.unwrap_or(1) as u32 {
            let binding =
                place.map(|(set, binding)| Binding { set, binding, element: count.map(|_| element) });
            let (is_optional, is_push_constant) = (!is_used || element > 0, place.is_none());
            let parameter =
                Parameter { binding, is_optional, is_push_constant, ..Parameter::new(name.clone(), kind) };
            if let ParameterKind::Object { .. } = kind {
                let slot = self.object_slot(variable.id);
                handles.extend(self.add_parameter(parameter, slot).to_le_bytes());
            } else {
                let (region, pointer) = self.argument_region(variable.id, Space::Global, is_read_only);
                self.add_parameter(parameter, Slot::Region(region));
                first = first.or(Some(pointer));
            }
        }
        if let Some(count) = count.filter(|_| first.is_some()) {
            self.buffer_arrays.insert(variable.id, count);
        }
        let table = Region {
            size: handles.len() as u64,
            contents: Some(handles),
            is_read_only: true,
            source: variable.id,
            ..Region::default()
        };
        Ok(first.unwrap_or_else(|| self.add_region(table).1))
    }
}
