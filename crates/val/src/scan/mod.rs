//! The first pass: framing, ids and layout. It fills in the [`Context`] that all other rules rely on.

pub mod availability;
pub mod ids;
pub mod layout;
pub mod operands;

use rustc_hash::FxHashMap;
use spirvkit_core::analysis::{CallGraph, Decorations, Reachable};
use spirvkit_core::limits::MAX_ENTRY_POINT_ITEMS;
use spirvkit_core::{Module, Section};

use crate::context::{Context, EntryPoint, IdInfo, Use};
use crate::features::Features;
use crate::rule::{Check, Failed};
use crate::spec::{AddressingModel, MemoryModel, Op, Version};
use crate::types::Type;
use crate::{Id, Instruction, Options};

rules! {
    VERSION = "version": "The module's version exists, and the target environment takes it.";
    ID_BOUND = "id-bound": "The id bound is within the limit, and above every id.";
    EXPANSION = "limit-expansion": "What decoration groups give, and what entry points reach, is within spirvkit's limits.";
    SCHEMA = "schema" extra: "The header's reserved word is zero.";
}

pub fn empty_context<'m>(module: &'m Module<'m>, options: &'m Options) -> Context<'m> {
    let model = module.section(Section::MemoryModel).next();
    let mut types = Vec::with_capacity(64);
    types.push(Type::NONE);
    Context {
        module,
        options,
        env: options.environment,
        version: module.header().version,
        bound: module.header().bound,
        first_function: module.functions().next().map_or(u32::MAX, |first| first.indexes().start),
        addressing: model.and_then(|model| model.get(1)).unwrap_or(AddressingModel::Logical),
        memory_model: model.and_then(|model| model.get(2)).unwrap_or(MemoryModel::Simple),
        features: Features::declared_by(module),
        decorations: Decorations::new(module),
        calls: CallGraph::default(),
        entry_points: Vec::new(),
        global_variables: Vec::with_capacity(32),
        ids: module.id_map(IdInfo::default()),
        types,
        watched_uses: Vec::with_capacity(128),
        uses_by_id: Default::default(),
        distant_uses: Vec::new(),
        origins: Default::default(),
        limited: Default::default(),
        faults: Default::default(),
    }
}

/// Fails if the module is too broken for the other rules to make sense of it.
pub fn scan(cx: &mut Context<'_>) -> Check {
    let _ = check_header(cx);
    let (mut layout, mut scanner) = (layout::Layout::default(), operands::Scanner::default());
    let mut is_sound = true;
    for instruction in cx.module.instructions() {
        let is_skimmed = if layout.is_mid_block(instruction.op()) {
            scanner.skim(cx, instruction, layout.place())
        } else {
            layout.is_note_in_place(instruction.op()) && scanner.skim_note(cx, instruction)
        };
        if !is_skimmed {
            is_sound &= visit(cx, instruction.index(), &mut layout, &mut scanner).is_ok();
        }
    }
    if !(layout.finish(cx).is_ok() && is_sound) {
        return Err(Failed);
    }
    if let Err(error) = cx.decorations.check_groups() {
        return cx.whole().fail(EXPANSION, format_args!("{error}")).and(Err(Failed));
    }
    cx.calls = call_graph(cx);
    cx.entry_points = entry_points(cx)?;
    Ok(())
}

#[inline(never)]
fn visit(
    cx: &mut Context<'_>,
    index: u32,
    layout: &mut layout::Layout,
    scanner: &mut operands::Scanner,
) -> Check {
    let instruction = cx.module.instruction(index);
    layout.advance(&cx.site(instruction)).and(scanner.visit(cx, instruction, layout.place()))
}

fn check_header(cx: &Context<'_>) -> Check {
    let (at, header, limit) = (cx.whole(), cx.module.header(), cx.options.limits.id_bound);
    let (version, newest) = (header.version, cx.env.spirv_version());
    let exists = version == Version::new(1, version.minor());
    require!(at, exists, VERSION, "the version word {:#010x} names no version of SPIR-V", version.0);
    require!(at, version <= newest, VERSION, "{} takes SPIR-V up to {newest}, but this is {version}", cx.env);
    require!(
        at,
        header.bound <= limit,
        ID_BOUND,
        "the id bound is {}, past the limit of {limit}",
        header.bound
    );
    require!(at, header.schema == 0, SCHEMA, "word 4 of the header must be 0, but is {}", header.schema);
    Ok(())
}

/// Makes the call graph from the uses that the scan has recorded, which spares a walk of the code.
fn call_graph(cx: &Context<'_>) -> CallGraph {
    let is_call = |found: &&Use| found.at == 3 && cx.module.instruction(found.user).op() == Op::FunctionCall;
    let functions = cx.watched_uses.iter().filter(|found| cx.op_of(found.id) == Op::Function);
    CallGraph::from_calls(cx.module, functions.filter(is_call).map(|found| (found.user, found.id)))
}

fn entry_points<'m>(cx: &Context<'m>) -> Check<Vec<EntryPoint<'m>>> {
    let (module, leads) = (cx.module, |id| cx.leads_to_variable(id));
    let uses = cx.watched_uses.iter().filter(|found| leads(found.id)).map(|found| (found.user, found.id));
    let used = Reachable::from_uses(module, &cx.calls, uses);
    let mut modes = FxHashMap::<Id, Vec<Instruction<'m>>>::default();
    for mode in module.section(Section::ExecutionModes) {
        let own = modes.entry(mode.id(1)).or_default();
        if own.iter().all(|earlier| earlier.word(2) != mode.word(2)) {
            own.push(mode);
        }
    }
    let describe = |instruction: Instruction<'m>| {
        let first = if instruction.op() == Op::ConditionalEntryPointINTEL { 2 } else { 1 };
        let (id, name) = (instruction.id(first + 1), instruction.string(first + 2));
        let function = module.function(id);
        EntryPoint {
            instruction,
            model: instruction.word(first).into(),
            id,
            name,
            interface: instruction.ids_from(first + 2 + name.word_count()),
            function,
            modes: modes.get(&id).cloned().unwrap_or_default(),
            variables: function
                .map(|function| used.variables_from(module, function.index(), leads))
                .unwrap_or_default(),
        }
    };
    let (mut entries, mut count) = (Vec::new(), 0);
    for entry in module.section(Section::EntryPoints).map(describe) {
        count += entry.variables.len();
        if count > MAX_ENTRY_POINT_ITEMS + module.words().len() {
            let message = format_args!(
                "entry points reach more variables in all than the limit of {MAX_ENTRY_POINT_ITEMS}"
            );
            return cx.whole().fail(EXPANSION, message).and(Err(Failed));
        }
        entries.push(entry);
    }
    Ok(entries)
}
