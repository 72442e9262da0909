//! Entry points: their modes, and what they use.

use spirvkit_core::analysis::{Lists, Reachable};
use spirvkit_core::limits::MAX_ENTRY_POINT_ITEMS;
use spirvkit_core::spec::{Decoration, ExecutionMode, ExecutionModel, Op, StorageClass};
use spirvkit_core::{Id, Instruction, LiteralString, Module, Section};

use crate::usage::{Usage, Used};
use crate::variables::Globals;
use crate::{Access, Argument, Binding, Facts, HeapUse, ReflectError, Variable};

/// A kernel or a shader.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct EntryPoint<'m> {
    /// The name that the host asks for.
    pub name: LiteralString<'m>,
    /// Its stage.
    pub model: ExecutionModel,
    /// Its function's result id.
    pub function: Id,
    /// Its execution modes.
    pub modes: Vec<Mode<'m>>,
    /// The work-group size, if the module fixes one.
    pub work_group_size: Option<WorkGroupSize>,
    /// A kernel's arguments.
    pub arguments: Vec<Argument<'m>>,
    /// The `Input` variables of its interface: by location, and then those without one.
    pub inputs: Vec<Variable<'m>>,
    /// The `Output` variables of its interface, in the same order.
    pub outputs: Vec<Variable<'m>>,
    /// The bindings that it, or any function that it calls, refers to; by set and binding.
    pub bindings: Vec<BindingUse>,
    /// The ways in which it indexes descriptor heaps.
    pub heaps: Vec<HeapUse>,
    /// The variable of the push constant block that it refers to.
    pub push_constants: Option<Id>,
    /// The bytes that the `Workgroup` variables which it refers to take together, unless one has no size.
    /// Memory that the host passes as an argument comes on top.
    pub local_memory: Option<u64>,
}

/// One execution mode of an entry point.
#[derive(Clone, Copy, Debug)]
pub struct Mode<'m> {
    /// Which mode it is.
    pub mode: ExecutionMode,
    /// Its operands. Of those that are ids, [`Reflection::constant`](crate::Reflection::constant) gives the values.
    pub operands: &'m [u32],
    pub(crate) instruction: Instruction<'m>,
}

/// The number of invocations in a work-group.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct WorkGroupSize {
    /// In x, y and z, with specialisation constants worked out.
    pub size: [u32; 3],
    /// For each dimension that is a specialisation constant, its `SpecId`.
    pub spec_ids: [Option<u32>; 3],
}

/// An entry point's use of a binding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct BindingUse {
    /// Its place in [`Reflection::bindings`](crate::Reflection::bindings).
    pub index: usize,
    /// What the entry point does with it. Asking for its size is neither reading nor writing.
    pub access: Access,
}

/// Also notes in `bindings` what the entry points do with them.
pub(crate) fn entry_points<'m>(
    facts: &Facts<'m>,
    globals: &Globals<'m>,
    bindings: &mut [Binding<'m>],
) -> Result<Vec<EntryPoint<'m>>, ReflectError> {
    let module = facts.module;
    let Usage { calls, uses } = Usage::new(module, globals);
    let reachable = calls
        .as_ref()
        .map(|calls| Reachable::new(calls, Lists::from_pairs(calls.function_count(), uses.iter().copied())));
    let places = Places::new(facts, &globals.variables, bindings);
    let mut modes =
        Vec::from_iter(module.section(Section::ExecutionModes).map(|mode| (mode.word(1), mode.index())));
    modes.sort_unstable();

    let (mut entry_points, mut room) = (Vec::with_capacity(1), MAX_ENTRY_POINT_ITEMS + module.words().len());
    for declaration in module.section(Section::EntryPoints) {
        let at = 1 + usize::from(declaration.op() == Op::ConditionalEntryPointINTEL);
        let (model, id, name) =
            (declaration.word(at).into(), declaration.id(at + 1), declaration.string(at + 2));
        let function = module.function(id).ok_or(ReflectError::NotAFunction(id))?;
        let modes = Vec::from_iter(with_key(&modes, id.0).map(|mode| Mode::new(module.instruction(mode))));
        let interface = declaration.ids_from(at + 2 + name.word_count());
        let mut entry_point = EntryPoint {
            name,
            model,
            function: id,
            work_group_size: WorkGroupSize::new(facts, model, &modes, globals.work_group_size)?,
            modes,
            arguments: Argument::all_of(facts, function),
            inputs: places.variables_among(interface, StorageClass::Input),
            outputs: places.variables_among(interface, StorageClass::Output),
            bindings: Vec::new(),
            heaps: Vec::new(),
            push_constants: None,
            local_memory: None,
        };
        let used = match &reachable {
            Some(reachable) => reachable.from(function.index()),
            None => with_key(&uses, function.index()).collect(),
        };
        let items = used.len() + entry_point.modes.len() + entry_point.arguments.len();
        room = room.checked_sub(items).ok_or(ReflectError::TooManyItems)?;
        entry_point.note_uses(facts, &places, &used, bindings);
        entry_points.push(entry_point);
    }
    Ok(entry_points)
}

/// The values of the pairs with this key, in a list that is sorted by key.
fn with_key<T: Copy>(pairs: &[(u32, T)], key: u32) -> impl Iterator<Item = T> {
    let from_first = &pairs[pairs.partition_point(|pair| pair.0 < key)..];
    from_first.iter().take_while(move |pair| pair.0 == key).map(|pair| pair.1)
}

/// Finds variables and bindings by id.
struct Places<'g, 'm> {
    module: &'m Module<'m>,
    variables: &'g [Variable<'m>],
    /// Each binding's variable, with the binding's place. Sorted.
    bindings: Vec<(u32, usize)>,
}

impl<'g, 'm> Places<'g, 'm> {
    fn new(facts: &Facts<'m>, variables: &'g [Variable<'m>], bindings: &[Binding<'m>]) -> Self {
        let mut bindings = Vec::from_iter(bindings.iter().map(|binding| binding.variable.0).zip(0..));
        bindings.sort_unstable();
        Self { module: facts.module, variables, bindings }
    }

    fn variable(&self, id: Id) -> Option<&Variable<'m>> {
        let index = self.module.definition_index(id)?;
        Some(&self.variables[self.variables.binary_search_by_key(&index, |variable| variable.index).ok()?])
    }

    fn variables_among(&self, ids: &[Id], class: StorageClass) -> Vec<Variable<'m>> {
        let all = ids.iter().filter_map(|&id| self.variable(id));
        let mut found = Vec::from_iter(all.filter(|variable| variable.storage_class == class).copied());
        found.sort_unstable_by_key(|found| (found.location.unwrap_or(u32::MAX), found.component, found.id));
        found.dedup_by_key(|variable| variable.id);
        found
    }
}

impl<'m> EntryPoint<'m> {
    /// The first execution mode of this sort.
    pub fn mode(&self, mode: ExecutionMode) -> Option<Mode<'m>> {
        self.modes.iter().find(|found| found.mode == mode).copied()
    }

    fn note_uses(
        &mut self,
        facts: &Facts<'_>,
        places: &Places<'_, '_>,
        uses: &[Used],
        bindings: &mut [Binding<'_>],
    ) {
        let runs = uses
            .chunk_by(|one, next| one.variable == next.variable)
            .map(|run| (&places.variables[run[0].variable as usize], run));
        for (variable, run) in runs.clone() {
            if let Some(index) = with_key(&places.bindings, variable.id.0).next() {
                let binding = &mut bindings[index];
                let access = run.iter().fold(Access::NONE, |all, used| all | used.access) & binding.allowed;
                *binding.access.get_or_insert_default() |= access;
                self.bindings.push(BindingUse { index, access });
            }
            if let Some(heap) = variable.built_in.filter(|_| variable.is_heap()) {
                self.heaps.extend(run.iter().map(|used| HeapUse::new(facts, heap, used.indexed_as)));
            }
            if variable.storage_class == StorageClass::PushConstant {
                self.push_constants = Some(variable.id);
            }
        }
        self.bindings.sort_unstable_by_key(|found| found.index);
        let shared =
            runs.map(|(variable, _)| variable).filter(|found| found.storage_class == StorageClass::Workgroup);
        self.local_memory = local_memory(facts, shared);
    }
}

/// Places the variables one after another, except that blocks all start at zero
/// (`SPV_KHR_workgroup_memory_explicit_layout`).
fn local_memory<'v>(facts: &Facts<'_>, mut variables: impl Iterator<Item = &'v Variable<'v>>) -> Option<u64> {
    variables.try_fold(0u64, |end, variable| {
        let layout = facts.layouts().of(variable.type_id).ok()?;
        if facts.decorations.has(variable.type_id, Decoration::Block) {
            return Some(end.max(layout.size));
        }
        let stated = facts.decorations.value(variable.id, Decoration::Alignment).unwrap_or(1);
        end.checked_next_multiple_of(layout.alignment.max(stated.into()))?.checked_add(layout.size)
    })
}

impl<'m> Mode<'m> {
    fn new(instruction: Instruction<'m>) -> Self {
        Self { mode: instruction.word(2).into(), operands: instruction.words_from(3), instruction }
    }
}

impl WorkGroupSize {
    /// A `built_in` constant overrides the modes, in every stage that has work-groups.
    fn new(
        facts: &Facts<'_>,
        model: ExecutionModel,
        modes: &[Mode<'_>],
        built_in: Option<Instruction<'_>>,
    ) -> Result<Option<Self>, ReflectError> {
        use ExecutionModel as Model;
        let has_groups = matches!(
            model,
            Model::GLCompute
                | Model::Kernel
                | Model::TaskNV
                | Model::MeshNV
                | Model::TaskEXT
                | Model::MeshEXT
        );
        let counted = |id| (id, facts.count(id));
        if let Some(vector) = built_in.filter(|_| has_groups) {
            let id = vector.id(2);
            return Self::from_dimensions(facts, |at| match vector.op() {
                Op::SpecConstantOp => {
                    (id, facts.constants().get(id).and_then(|all| all.element(at as u32)?.bits()))
                }
                _ => counted(vector.get(3 + at).unwrap_or(vector.id(3))),
            });
        }
        for mode in modes {
            match (mode.mode, <[u32; 3]>::try_from(mode.operands)) {
                (ExecutionMode::LocalSize, Ok(size)) => return Ok(Some(Self { size, ..Self::default() })),
                (ExecutionMode::LocalSizeId, Ok(ids)) => {
                    return Self::from_dimensions(facts, |at| counted(Id(ids[at])));
                }
                _ => {}
            }
        }
        Ok(None)
    }

    fn from_dimensions(
        facts: &Facts<'_>,
        dimension: impl Fn(usize) -> (Id, Option<u64>),
    ) -> Result<Option<Self>, ReflectError> {
        let mut found = Self::default();
        for at in 0..3 {
            let (id, value) = dimension(at);
            found.size[at] =
                value.and_then(|value| value.try_into().ok()).ok_or(ReflectError::WorkGroupSize(id))?;
            found.spec_ids[at] = facts.decorations.value(id, Decoration::SpecId);
        }
        Ok(Some(found))
    }
}
