//! `SPV_ARM_graph`, and its debug info.

use rustc_hash::{FxHashMap, FxHashSet};
use spirvkit_core::Section;

use super::extended::{DEBUG, NUMBER_CONSTANT, VOID, is_number_constant, wrong_sort};
use super::prelude::*;

rules! {
    TYPE = "graph-type": "A graph's type is its inputs and at least one output, all tensors or arrays of them.";
    CONSTANT = "graph-constant": "A graph constant is a tensor, with a number of its own.";
    ENTRY = "graph-entry-point": "Graphs have entry points with distinct names, and a variable for each input and output.";
    PORT = "graph-port": "A graph reads each input and sets each output at most once, with its declared type.";
}

const TENSOR: Want = declared(Op::TypeTensorARM);

#[rustfmt::skip]
pub static GROUP: Group = Group {
    rules: RULES,
    rows: &[
        check(&[Op::TypeGraphARM], graph_type),
        signature(&[Op::GraphConstantARM], CONSTANT, &[TENSOR]),
        check(&[Op::GraphEntryPointARM], entry_point),
        signature(&[Op::GraphARM], TYPE, &[declared(Op::TypeGraphARM)]),
        check(&[Op::GraphARM], ports),
    ],
    module: Some(|cx| _ = distinct(cx)),
};

/// The types of a graph type's inputs, and those of its outputs.
fn interface(ty: Site<'_>) -> (&[Id], &[Id]) {
    let all = ty.instruction.ids_from(3);
    all.split_at_checked(ty.word(2) as usize).unwrap_or((all, &[]))
}

fn graph_type(at: Site<'_>) -> Check {
    let (cx, inputs, all) = (at.cx, at.word(2), at.ids_from(3));
    let count = all.len();
    require!(at, count > inputs as usize, TYPE, "{inputs} inputs and an output need more types than {count}");
    for ty in all.iter().map(|&id| cx.ty(id)) {
        let is_allowed = TENSOR.admits(cx, if ty.is_array() { cx.element(ty) } else { ty });
        require!(
            at,
            is_allowed,
            TYPE,
            "inputs and outputs must be tensors or arrays of them, but one is {ty}"
        );
    }
    Ok(())
}

fn entry_point(at: Site<'_>) -> Check {
    let (cx, graph) = (at.cx, at.def_at(1));
    if graph.op() != Op::GraphARM {
        return wrong_sort(at, 1, ENTRY, "an OpGraphARM");
    }
    let (wanted, given) =
        (graph.def_at(1).instruction.ids_from(3), at.ids_from(2 + at.string(2).word_count()));
    let (ports, count) = (wanted.len(), given.len());
    require!(
        at,
        ports == count,
        ENTRY,
        "{} has {ports} inputs and outputs, but {count} are listed",
        at.id(1)
    );
    for (&port, &id) in wanted.iter().zip(given) {
        let ty = cx.type_of(id);
        let fits = cx.op_of(id) == Op::Variable
            && ty.points_into(&[StorageClass::UniformConstant])
            && ty.element == port;
        require!(
            at,
            fits,
            ENTRY,
            "{id} must be a UniformConstant variable holding {port}, but has type {ty}"
        );
    }
    Ok(())
}

/// For each input or output in use: its elements in use, where `None` is all of it.
type Taken = FxHashMap<(Op, u64), FxHashSet<Option<u64>>>;

fn ports(graph: Site<'_>) -> Check {
    let (cx, mut taken) = (graph.cx, Taken::default());
    let (inputs, outputs) = interface(graph.def_at(1));
    let body = cx.module.range(graph.index() + 1..u32::MAX).take_while(|next| next.op() != Op::GraphEndARM);
    for at in body.map(|instruction| cx.site(instruction)) {
        let _ = match at.op() {
            Op::GraphInputARM => port(at, 3, inputs, &mut taken, "StandaloneSpirv-OpGraphInputARM-09931"),
            Op::GraphSetOutputARM => {
                port(at, 2, outputs, &mut taken, "StandaloneSpirv-OpGraphSetOutputARM-09932")
            }
            _ => Ok(()),
        };
    }
    Ok(())
}

/// Checks an input or an output whose index into `types` is in word `word`.
fn port(at: Site<'_>, word: usize, types: &[Id], taken: &mut Taken, vuid: &'static str) -> Check {
    let cx = at.cx;
    for word in [word, word + 1] {
        at.expect(word, PORT, &INT32)?;
        if cx.is_vulkan() {
            at.expect(word, PORT.vuid(vuid), &ANY.constant())?;
        }
    }
    let Some(index) = at.constant_at(word) else { return Ok(()) };
    let Some(mut ty) = types.get(index as usize).map(|&id| cx.ty(id)) else {
        return at.fail(PORT, format_args!("the index must be below {}, but is {index}", types.len()));
    };
    let (has_element, element) = (at.words().len() > word + 1, at.constant_at(word + 1));
    if has_element {
        require!(at, ty.is_array(), PORT, "ElementIndex needs an array, but index {index} has type {ty}");
        let element = element.unwrap_or(0);
        let is_inside = ty.count == 0 || element < ty.count.into();
        require!(at, is_inside, PORT, "ElementIndex must be inside {ty}, but is {element}");
        ty = cx.element(ty);
    }
    let found = at.type_at(1);
    require!(at, found == ty, PORT, "the graph's type has {ty} here, but the value has type {found}");
    if element.is_some() || !has_element {
        let used = taken.entry((at.op(), index)).or_default();
        let is_free = used.is_empty() || has_element && !used.contains(&None);
        require!(
            at,
            used.insert(element) && is_free,
            PORT,
            "index {index} may be used once, but is used again"
        );
    }
    Ok(())
}

fn distinct(cx: &Context<'_>) -> Check {
    if !cx.has(Capability::GraphARM) {
        return Ok(());
    }
    let (mut numbers, mut names) = (FxHashSet::default(), FxHashSet::default());
    let start = cx.module.section(Section::Globals).next().map_or(0, |first| first.index());
    for at in cx.module.range(start..u32::MAX).map(|instruction| cx.site(instruction)) {
        let _ = match at.op() {
            Op::GraphConstantARM if !numbers.insert(at.word(3)) => {
                at.fail(CONSTANT, format_args!("an earlier graph constant has the number {}", at.word(3)))
            }
            Op::GraphEntryPointARM if !names.insert(at.instruction.string(2).0) => {
                at.fail(ENTRY, format_args!("an earlier graph entry point has the name {:?}", at.string(2)))
            }
            _ => Ok(()),
        };
    }
    require!(
        cx.whole(),
        !names.is_empty(),
        ENTRY,
        "GraphARM needs an OpGraphEntryPointARM, but there is none"
    );
    Ok(())
}

/// Checks an instruction of `NonSemantic.Graph.DebugInfo`.
pub fn debug_info(at: Site<'_>, instruction: GraphDebugInfo) -> Check {
    let (cx, subject) = (at.cx, at.def_at(5));
    let expect =
        |holds: bool, word, wanted: &str| if holds { Ok(()) } else { wrong_sort(at, word, DEBUG, wanted) };
    if instruction.entry().is_none() {
        return Ok(());
    }
    at.expect(1, DEBUG, &VOID)?;
    expect(cx.op_of(at.id(6)) == Op::String, 6, "an OpString")?;
    match instruction {
        GraphDebugInfo::DebugGraph => expect(subject.op() == Op::GraphARM, 5, "an OpGraphARM"),
        GraphDebugInfo::DebugOperation => {
            let is_graph =
                subject.extended() == Some((ExtInstSet::GraphDebugInfo, GraphDebugInfo::DebugGraph.0));
            expect(is_graph, 5, "a DebugGraph")?;
            require!(at, at.words().len() > 7, DEBUG, "an operation needs an instruction, but has none");
            // A graph's body counts as one block, which starts at the graph itself.
            let is_inside = |id| cx.ids[id].block == cx.ids[subject.id(5)].block;
            (7..at.words().len())
                .try_for_each(|word| expect(is_inside(at.id(word)), word, "part of that graph"))
        }
        _ => {
            let (ty, has_index) = (at.type_at(5), at.words().len() > 7);
            let is_tensor = |&id: &Id| cx.ty(id).op == Op::TypeTensorARM;
            if !has_index {
                return expect(is_tensor(&ty.id), 5, "a tensor, as there is no Index");
            }
            let holds_tensors = match ty.op {
                Op::TypeStruct => cx.members(ty).iter().all(is_tensor),
                _ => ty.is_array() && is_tensor(&ty.element),
            };
            expect(holds_tensors, 5, "a composite of tensors, as there is an Index")?;
            expect(is_number_constant(cx, at.id(7)), 7, NUMBER_CONSTANT)
        }
    }
}
