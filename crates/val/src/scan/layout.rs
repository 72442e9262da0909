//! The order of sections, functions and blocks (section 2.4).

use spirvkit_core::Section;

use crate::context::{Context, Site};
use crate::rule::{Check, Failed};
use crate::spec::{Capability, DebugInfo, ExtInstSet, Op, ShaderDebugInfo};

rules! {
    SECTION = "layout-section": "Each instruction is in its section, and the sections are in order.";
    MEMORY_MODEL = "layout-memory-model": "There is exactly one OpMemoryModel.";
    FUNCTION = "layout-function": "A function is its parameters, its blocks and its end; declarations come first.";
    BLOCK = "layout-block": "A block is a label, instructions and one terminator.";
    POSITION = "layout-position": "Variables and phis start their block, and a merge comes just before its branch.";
    GRAPH = "layout-graph": "Graphs follow the functions; each is inputs, operations, outputs and an end.";
    PIPE_STORAGE = "layout-pipe-storage" compat: "OpConstantPipeStorage is in a block, not among the constants.";
}

/// Which block an instruction is in, counted through the module from 1; zero outside functions.
/// A function's parameters count as part of its entry block.
#[derive(Clone, Copy, Default)]
pub struct Place {
    pub block: u32,
    pub entry_block: u32,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum State {
    #[default]
    Outside,
    Parameters,
    /// Only variables or phis so far.
    BlockStart,
    Block,
    /// After a merge instruction.
    Merge(Op),
    BetweenBlocks,
    GraphInputs,
    GraphBody,
    GraphOutputs,
}

#[derive(Default)]
pub struct Layout {
    state: State,
    section: Option<Section>,
    place: Place,
    blocks: u32,
    has_definition: bool,
    has_graph: bool,
    /// Whether a non-semantic instruction came among the parameters, so that it is too late for variables.
    follows_non_semantic: bool,
    last_op: Op,
}

impl Layout {
    pub fn place(&self) -> Place {
        self.place
    }

    /// Whether the instruction is in order here, and changes nothing about the layout.
    #[inline(always)]
    pub fn is_mid_block(&self, op: Op) -> bool {
        self.state == State::Block && is_ordinary(op)
    }

    /// Whether it is a plain name or decoration, in the section that it belongs to.
    #[inline(always)]
    pub fn is_note_in_place(&self, op: Op) -> bool {
        match op {
            Op::Name | Op::MemberName => self.section == Some(Section::Names),
            Op::Decorate | Op::MemberDecorate => self.section == Some(Section::Annotations),
            _ => false,
        }
    }

    #[inline(always)]
    pub fn advance(&mut self, at: &Site<'_>) -> Check {
        let op = at.op();
        match (self.state, op) {
            (State::Block, Op::Branch | Op::BranchConditional | Op::Return | Op::ReturnValue) => {
                self.state = State::BetweenBlocks
            }
            (State::BetweenBlocks, Op::Label) => self.begin_block(),
            (State::BlockStart, Op::Variable) if self.place.block == self.place.entry_block => {}
            (State::Parameters, Op::FunctionParameter) => {}
            (
                State::Outside,
                Op::Constant | Op::ConstantComposite | Op::Variable | Op::TypePointer | Op::TypeVector,
            ) if self.section == Some(Section::Globals) => {}
            _ if self.is_mid_block(op) => {}
            _ => return self.advance_by_rule(*at),
        }
        Ok(())
    }

    #[inline(never)]
    fn advance_by_rule(&mut self, at: Site<'_>) -> Check {
        let op = at.op();
        let outcome = match self.state {
            _ if op == Op::Function => self.begin_function(at),
            State::Outside => self.outside(at),
            State::GraphInputs | State::GraphBody | State::GraphOutputs => self.in_graph(at),
            _ if matches!(op, Op::Line | Op::NoLine) && !matches!(self.state, State::Merge(_)) => Ok(()),
            State::Parameters | State::BetweenBlocks => self.between_blocks(at),
            State::BlockStart | State::Block | State::Merge(_) => self.in_block(at),
        };
        self.last_op = op;
        outcome
    }

    pub fn finish(&self, cx: &Context<'_>) -> Check {
        let at = cx.whole();
        let has_model = cx.module.instructions().any(|instruction| instruction.op() == Op::MemoryModel);
        require!(at, has_model, MEMORY_MODEL, "there is no OpMemoryModel");
        let has_addressing = cx.module.section(Section::SamplerImageAddressing).next().is_some();
        let needs_addressing = cx.has(Capability::BindlessTextureNV);
        require!(
            at,
            has_addressing || !needs_addressing,
            SECTION,
            "BindlessTextureNV needs an OpSamplerImageAddressingModeNV"
        );
        let last = cx.module.instructions().next_back().map_or(at, |last| cx.site(last));
        match self.state {
            State::Outside => Ok(()),
            State::GraphInputs | State::GraphBody | State::GraphOutputs => {
                last.fail(GRAPH, format_args!("the module ends here, without an OpGraphEndARM"))
            }
            _ => last.fail(FUNCTION, format_args!("the module ends here, without an OpFunctionEnd")),
        }
    }

    fn open_body(&mut self, state: State) {
        self.blocks += 1;
        (self.state, self.section) = (state, Some(Section::Functions));
        self.place = Place { block: self.blocks, entry_block: self.blocks };
    }

    fn close_body(&mut self) {
        (self.state, self.place) = (State::Outside, Place::default());
    }

    fn begin_function(&mut self, at: Site<'_>) -> Check {
        let was_outside = self.state == State::Outside;
        self.open_body(State::Parameters);
        require!(at, was_outside, FUNCTION, "the function before this one has no OpFunctionEnd");
        require!(at, !self.has_graph, GRAPH, "functions must come before graphs");
        Ok(())
    }

    fn outside(&mut self, at: Site<'_>) -> Check {
        let (op, section) = (at.op(), Section::of(at.op()));
        match op {
            Op::GraphARM | Op::GraphEntryPointARM => {
                (self.has_graph, self.section) = (true, Some(Section::Functions));
                if op == Op::GraphARM {
                    self.open_body(State::GraphInputs);
                }
                return Ok(());
            }
            Op::Line | Op::NoLine if self.section == Some(Section::Functions) => return Ok(()),
            Op::ExtInst | Op::ExtInstWithForwardRefsKHR
                if self.section == Some(Section::Functions) && home(at) == Home::Anywhere =>
            {
                return Ok(());
            }
            _ => {}
        }
        let (is_local, rule) = if op == Op::ConstantPipeStorage {
            (true, PIPE_STORAGE)
        } else {
            (home(at) == Home::Block, SECTION)
        };
        require!(at, !is_local, rule, "this instruction belongs in a function, but is outside any");
        let current = self.section.unwrap_or(Section::Capabilities);
        // Alias scopes come before the decorations that name them, but compilers also put them later.
        let is_alias_scope =
            matches!(op, Op::AliasDomainDeclINTEL | Op::AliasScopeDeclINTEL | Op::AliasScopeListDeclINTEL);
        let section =
            if is_alias_scope { current.clamp(Section::Annotations, Section::Globals) } else { section };
        let is_single = matches!(section, Section::MemoryModel | Section::SamplerImageAddressing);
        require!(at, !is_single || self.section != Some(section), MEMORY_MODEL, "a module may have only one");
        require!(
            at,
            current <= section,
            SECTION,
            "{} must come before {}",
            describe(section),
            describe(current)
        );
        self.section = Some(section);
        let continues = op != Op::SourceContinued || matches!(self.last_op, Op::Source | Op::SourceContinued);
        require!(at, continues, SECTION, "this must follow an OpSource, but follows an {}", self.last_op);
        Ok(())
    }

    fn between_blocks(&mut self, at: Site<'_>) -> Check {
        let has_blocks = self.state == State::BetweenBlocks;
        match at.op() {
            Op::FunctionParameter if !has_blocks => {}
            Op::Label => self.begin_block(),
            Op::FunctionEnd => {
                self.close_body();
                let is_in_order = has_blocks || !self.has_definition;
                require!(
                    at,
                    is_in_order,
                    FUNCTION,
                    "functions without a body must come before those with one"
                );
            }
            _ if is_local_debug_info(at) => self.follows_non_semantic |= !has_blocks && at.is_non_semantic(),
            op => {
                // Carry on as if the label were there.
                if !op.is_terminator() && op != Op::FunctionParameter && home(at) != Home::Module {
                    self.begin_block();
                }
                at.fail(
                    BLOCK,
                    format_args!("this instruction is in no block: an OpLabel must come before it"),
                )?;
            }
        }
        Ok(())
    }

    fn begin_block(&mut self) {
        if self.state != State::Parameters {
            self.blocks += 1;
        }
        let state =
            if std::mem::take(&mut self.follows_non_semantic) { State::Block } else { State::BlockStart };
        (self.state, self.place.block, self.has_definition) = (state, self.blocks, true);
    }

    fn in_block(&mut self, at: Site<'_>) -> Check {
        let (op, before) = (at.op(), self.state);
        let is_entry = self.place.block == self.place.entry_block;
        self.state = State::Block;
        match op {
            Op::Label => self.begin_block(),
            Op::FunctionEnd => self.close_body(),
            Op::SelectionMerge | Op::LoopMerge => self.state = State::Merge(op),
            _ if op.is_terminator() => self.state = State::BetweenBlocks,
            Op::Variable | Op::UntypedVariableKHR | Op::Phi => self.state = State::BlockStart,
            _ if before == State::BlockStart && is_debug_info(at) && !at.is_non_semantic() => {
                self.state = before
            }
            _ => {}
        }
        require!(
            at,
            !matches!(op, Op::Label | Op::FunctionEnd),
            BLOCK,
            "the block before this has no terminator"
        );
        require!(
            at,
            op != Op::FunctionParameter,
            FUNCTION,
            "parameters must come straight after their OpFunction"
        );
        require!(at, home(at) != Home::Module, SECTION, "this instruction belongs before the functions");
        // Later rules do not depend on these, so they may still run.
        let _ = check_position(at, before, is_entry);
        Ok(())
    }

    fn in_graph(&mut self, at: Site<'_>) -> Check {
        let before = self.state;
        match at.op() {
            Op::GraphInputARM => {
                require!(at, before == State::GraphInputs, GRAPH, "inputs must start their graph")
            }
            Op::GraphSetOutputARM => self.state = State::GraphOutputs,
            Op::GraphEndARM => {
                self.close_body();
                require!(at, before == State::GraphOutputs, GRAPH, "a graph must end with its outputs");
            }
            Op::ExtInst if at.is_non_semantic() => {}
            Op::ExtInst | Op::CompositeExtract => {
                require!(
                    at,
                    before != State::GraphOutputs,
                    GRAPH,
                    "only outputs may follow a graph's first output"
                );
                self.state = State::GraphBody;
            }
            _ => {
                return at
                    .fail(GRAPH, format_args!("this instruction cannot be part of a graph"))
                    .and(Err(Failed));
            }
        }
        Ok(())
    }
}

fn check_position(at: Site<'_>, before: State, is_entry: bool) -> Check {
    let op = at.op();
    if let State::Merge(merge) = before {
        let other = if merge == Op::LoopMerge { Op::Branch } else { Op::Switch };
        let fits = op == Op::BranchConditional || op == other;
        require!(at, fits, POSITION, "an {merge} must be followed by an OpBranchConditional or an {other}");
    }
    let is_at_start = before == State::BlockStart;
    match op {
        Op::Phi => {
            require!(at, is_at_start && !is_entry, POSITION, "phis must start a block other than the entry")
        }
        Op::Variable | Op::UntypedVariableKHR => {
            require!(
                at,
                is_at_start && is_entry,
                POSITION,
                "variables must start their function's first block"
            );
        }
        _ => {}
    }
    Ok(())
}

#[derive(PartialEq)]
enum Home {
    Module,
    Block,
    Anywhere,
}

/// Whether it can be anywhere in a block's middle, and changes nothing about the layout.
#[inline]
fn is_ordinary(op: Op) -> bool {
    let between = |first: Op, last: Op| (first..=last).contains(&op);
    op == Op::FunctionCall
        || between(Op::ImageTexelPointer, Op::InBoundsPtrAccessChain)
        || between(Op::VectorExtractDynamic, Op::AtomicXor)
}

fn home(at: Site<'_>) -> Home {
    let op = at.op();
    match op {
        _ if is_ordinary(op) || op.is_terminator() || op == Op::Label => Home::Block,
        Op::Variable | Op::UntypedVariableKHR | Op::Undef | Op::PoisonKHR | Op::Line | Op::NoLine => {
            Home::Anywhere
        }
        Op::ExtInst | Op::ExtInstWithForwardRefsKHR if is_local_debug_info(at) => Home::Block,
        Op::ExtInst | Op::ExtInstWithForwardRefsKHR if is_debug_info(at) => Home::Module,
        Op::ExtInst | Op::ExtInstWithForwardRefsKHR if at.is_non_semantic() => Home::Anywhere,

        Op::ConstantPipeStorage => Home::Anywhere,
        Op::TypeForwardPointer
        | Op::TypeStructContinuedINTEL
        | Op::ConstantCompositeContinuedINTEL
        | Op::SpecConstantCompositeContinuedINTEL
        | Op::GraphConstantARM
        | Op::GraphEntryPointARM
        | Op::GraphARM
        | Op::AsmTargetINTEL
        | Op::AsmINTEL
        | Op::AliasDomainDeclINTEL
        | Op::AliasScopeDeclINTEL
        | Op::AliasScopeListDeclINTEL => Home::Module,
        _ if op.is_type() || op.is_constant() || Section::of(op) != Section::Globals => Home::Module,
        _ => Home::Block,
    }
}

fn is_debug_info(at: Site<'_>) -> bool {
    at.extended().is_some_and(|(set, _)| set.is_debug_info())
}

/// Whether it is debug info about the code around it. The sets number these alike.
fn is_local_debug_info(at: Site<'_>) -> bool {
    let is_common = matches!(
        DebugInfo(at.word(4)),
        DebugInfo::DebugScope | DebugInfo::DebugNoScope | DebugInfo::DebugDeclare | DebugInfo::DebugValue
    );
    is_debug_info(at) && is_common
        || is_shader_debug_position(at)
        || is_shader_debug_info(at) && at.word(4) == ShaderDebugInfo::DebugFunctionDefinition.0
}

fn is_shader_debug_info(at: Site<'_>) -> bool {
    matches!(at.extended(), Some((ExtInstSet::ShaderDebugInfo | ExtInstSet::ShaderDebugInfo100, _)))
}

fn is_shader_debug_position(at: Site<'_>) -> bool {
    is_shader_debug_info(at)
        && matches!(ShaderDebugInfo(at.word(4)), ShaderDebugInfo::DebugLine | ShaderDebugInfo::DebugNoLine)
}

fn describe(section: Section) -> &'static str {
    match section {
        Section::Capabilities => "capabilities",
        Section::Extensions => "extensions",
        Section::Imports => "imports of extended sets",
        Section::MemoryModel => "the memory model",
        Section::SamplerImageAddressing => "the image addressing mode",
        Section::EntryPoints => "entry points",
        Section::ExecutionModes => "execution modes",
        Section::Sources => "strings and sources",
        Section::Names => "names",
        Section::Processes => "OpModuleProcessed",
        Section::Annotations => "annotations",
        Section::Globals => "types, constants and global variables",
        Section::Functions => "functions",
    }
}
