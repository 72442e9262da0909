//! Which variables each function uses, and whether it reads or writes them.
//!
//! Each pointer or handle that may come from a variable is a node, linked to the nodes that it is
//! made from. An access flows back along the links, through phis, parameters and return values, to
//! the node that stands for the variable in one function.

use spirvkit_core::analysis::{CallGraph, Lists};
use spirvkit_core::spec::{Class, ExtInstSet, GlslStd450, Op, OperandKind, StorageClass};
use spirvkit_core::{Function, Id, IdMap, Instruction, Module};

use crate::variables::Globals;
use crate::{Access, Variable};

/// The variables that functions use. Constants made of addresses count as further functions.
pub(crate) struct Usage {
    /// There is none if no function calls another, or none uses a variable.
    pub calls: Option<CallGraph>,
    /// Each function with what it uses itself. Sorted.
    pub uses: Vec<(u32, Used)>,
}

/// One use of the variable at a place in the list of variables.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Used {
    pub variable: u32,
    pub access: Access,
    /// The type that a descriptor heap is indexed as.
    pub indexed_as: Id,
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    None,
    /// The variable at this place in the list.
    Variable(u32),
    /// The constant with this number in the call graph.
    Address(u32),
    Node(u32),
}

const NO_LINK: u32 = u32::MAX;

#[derive(Clone, Copy)]
struct Node {
    access: Access,
    first_link: u32,
}

struct Link {
    source: u32,
    next: u32,
}

struct Tracer<'a> {
    module: &'a Module<'a>,
    variables: &'a [Variable<'a>],
    /// Only bindings need their accesses followed.
    has_bindings: bool,
    roles: IdMap<Role>,
    nodes: Vec<Node>,
    links: Vec<Link>,
    pending: Vec<u32>,
    /// The function that is being read, and its `OpFunction`'s result.
    current: (u32, Id),
    /// For each variable: the function that used it last, and its node there.
    last_uses: Vec<(u32, u32)>,
    /// A function, a variable that it uses, and the node for that.
    uses: Vec<(u32, u32, u32)>,
    heap_uses: Vec<(u32, Used)>,
    calls: Vec<(u32, u32)>,
}

impl Usage {
    pub fn new(module: &Module<'_>, globals: &Globals<'_>) -> Self {
        if !globals.variables.iter().any(is_traced) {
            return Self { calls: None, uses: Vec::new() };
        }
        let mut tracer = Tracer::new(module, &globals.variables);
        let mut count = module.functions().len() as u32;
        for &constant in &globals.address_constants {
            if tracer.may_use_traced_id(constant) {
                tracer.current = (count, Id::NONE);
                tracer.note_operands(constant);
                tracer.roles[constant.id(2)] = Role::Address(count);
                count += 1;
            }
        }
        module.functions().for_each(|function| tracer.read(function));
        tracer.calls.sort_unstable();
        tracer.calls.dedup();
        let mut uses = tracer.heap_uses;
        uses.extend(tracer.uses.iter().map(|&(user, variable, node)| {
            (user, Used { variable, access: tracer.nodes[node as usize].access, indexed_as: Id::NONE })
        }));
        uses.sort_unstable();
        uses.dedup();
        let graph =
            || CallGraph::from_callees(Lists::from_pairs(count as usize, tracer.calls.iter().copied()));
        Self { calls: (!tracer.calls.is_empty()).then(graph), uses }
    }
}

impl<'a> Tracer<'a> {
    fn new(module: &'a Module<'a>, variables: &'a [Variable<'a>]) -> Self {
        let mut roles = module.id_map(Role::None);
        for (place, variable) in (0..).zip(variables).filter(|(_, variable)| is_traced(variable)) {
            roles[variable.id] = Role::Variable(place);
        }
        Self {
            module,
            variables,
            has_bindings: variables.iter().any(|variable| variable.binding.is_some()),
            roles,
            nodes: Vec::with_capacity(32),
            links: Vec::with_capacity(32),
            pending: Vec::new(),
            current: (0, Id::NONE),
            last_uses: vec![(u32::MAX, 0); variables.len()],
            uses: Vec::with_capacity(8),
            heap_uses: Vec::new(),
            calls: Vec::new(),
        }
    }

    fn read(&mut self, function: Function<'_>) {
        self.current = (function.index(), function.id());
        for instruction in function.instructions() {
            match instruction.op() {
                Op::FunctionCall => self.note_call(instruction),
                // What these are made from may come later in the module.
                Op::FunctionParameter | Op::Phi if self.may_hold_resource(instruction.id(1)) => {
                    let result = self.node(instruction.id(2));
                    for &value in instruction.ids_from(3).iter().step_by(2) {
                        let source = self.node(value);
                        self.link(result, source);
                    }
                }
                Op::Function => {}
                _ if self.may_use_traced_id(instruction) => self.note_operands(instruction),
                _ => {}
            }
        }
    }

    fn may_hold_resource(&self, type_id: Id) -> bool {
        let holds = |declaration: Instruction<'_>| match declaration.op() {
            Op::TypeVoid | Op::TypeBool | Op::TypeInt | Op::TypeFloat | Op::TypeVector | Op::TypeMatrix => {
                false
            }
            Op::TypePointer => {
                !matches!(declaration.word(2).into(), StorageClass::Function | StorageClass::Private)
            }
            _ => true,
        };
        self.has_bindings && self.module.definition(type_id).is_some_and(holds)
    }

    /// A quick test, which takes literals for ids too.
    #[inline]
    fn may_use_traced_id(&self, instruction: Instruction<'_>) -> bool {
        let words = instruction.ids_from(instruction.op().shape().first_argument());
        words.iter().any(|&id| self.roles[id] != Role::None)
    }

    fn note_call(&mut self, call: Instruction<'_>) {
        let Some(callee) = self.module.function(call.id(3)) else { return self.note_operands(call) };
        self.calls.push((self.current.0, callee.index()));
        if self.may_hold_resource(call.id(1)) {
            let (result, returned) = (self.node(call.id(2)), self.node(callee.id()));
            self.link(result, returned);
        }
        if !self.may_use_traced_id(call) {
            return;
        }
        for (&argument, parameter) in call.ids_from(4).iter().zip(callee.parameters()) {
            let Some(source) = self.traced(argument) else { continue };
            if callee.is_declaration() {
                self.spread(source, Access::READ_WRITE);
            } else {
                let parameter = self.node(parameter.id(2));
                self.link(parameter, source);
            }
        }
    }

    fn note_operands(&mut self, instruction: Instruction<'_>) {
        if instruction.is_non_semantic() || instruction.extended().is_some_and(|(set, _)| set.is_debug_info())
        {
            return;
        }
        if instruction.try_for_each_use(|word, id| self.note_operand(instruction, word, id)).is_err() {
            // Any word that the grammar cannot explain may be an id.
            for operand in instruction.operands().filter(|operand| operand.kind == OperandKind::Unparsed) {
                for &word in operand.words {
                    if let Some(node) = self.traced(Id(word)) {
                        self.spread(node, Access::READ_WRITE);
                    }
                }
            }
        }
    }

    #[inline]
    fn note_operand(&mut self, user: Instruction<'_>, word: usize, id: Id) {
        if let Role::Variable(variable) = self.roles[id]
            && self.variables[variable as usize].is_heap()
        {
            let is_chain = matches!(user.op(), Op::UntypedAccessChainKHR | Op::UntypedInBoundsAccessChainKHR);
            let indexed_as = if is_chain { user.id(3) } else { Id::NONE };
            return self
                .heap_uses
                .push((self.current.0, Used { variable, access: Access::NONE, indexed_as }));
        }
        let Some(source) = self.traced(id) else { return };
        let made = match user.op() {
            Op::ReturnValue => self.current.1,
            Op::Load if self.is_handle_pointer(id) => user.id(2),
            Op::Bitcast if self.may_hold_resource(user.id(1)) => user.id(2),
            op if passes_on(op) => user.id(2),
            _ => return self.spread(source, access(user, word)),
        };
        let made = self.node(made);
        self.link(made, source);
    }

    /// Whether loading through the pointer gives an image, a sampler or the like, and reads no memory.
    fn is_handle_pointer(&self, pointer: Id) -> bool {
        let pointer_type = self.module.type_of(pointer).and_then(|id| self.module.definition(id));
        pointer_type.is_some_and(|found| found.word(2) == StorageClass::UniformConstant.0)
    }

    /// The node of an id that is being traced, after noting that the current function uses the id.
    #[inline]
    fn traced(&mut self, id: Id) -> Option<u32> {
        let function = self.current.0;
        match self.roles[id] {
            Role::None => None,
            Role::Node(node) => Some(node),
            Role::Address(constant) => {
                self.calls.push((function, constant));
                None
            }
            Role::Variable(place) => {
                if self.last_uses[place as usize].0 != function {
                    let node = self.new_node();
                    self.last_uses[place as usize] = (function, node);
                    self.uses.push((function, place, node));
                }
                self.variables[place as usize].binding.map(|_| self.last_uses[place as usize].1)
            }
        }
    }

    /// The node of an id, which is traced from now on.
    fn node(&mut self, id: Id) -> u32 {
        self.traced(id).unwrap_or_else(|| {
            let node = self.new_node();
            if self.roles[id] == Role::None {
                self.roles[id] = Role::Node(node);
            }
            node
        })
    }

    fn new_node(&mut self) -> u32 {
        self.nodes.push(Node { access: Access::NONE, first_link: NO_LINK });
        self.nodes.len() as u32 - 1
    }

    fn link(&mut self, made: u32, source: u32) {
        let next = std::mem::replace(&mut self.nodes[made as usize].first_link, self.links.len() as u32);
        self.links.push(Link { source, next });
        self.spread(source, self.nodes[made as usize].access);
    }

    /// Adds `access` to a node and to all that it is made from. A node changes at most twice.
    fn spread(&mut self, node: u32, access: Access) {
        let mut next = Some(node);
        while let Some(node) = next.take().or_else(|| self.pending.pop()) {
            let node = &mut self.nodes[node as usize];
            if node.access | access != node.access {
                node.access |= access;
                let link_at = |at: u32| self.links.get(at as usize);
                for link in std::iter::successors(link_at(node.first_link), |link| link_at(link.next)) {
                    self.pending.extend(next.replace(link.source));
                }
            }
        }
    }
}

fn is_traced(variable: &Variable<'_>) -> bool {
    variable.binding.is_some()
        || variable.is_heap()
        || matches!(variable.storage_class, StorageClass::Workgroup | StorageClass::PushConstant)
}

/// Whether the result refers to the same resources as the operands do.
fn passes_on(op: Op) -> bool {
    matches!(
        op,
        Op::AccessChain
            | Op::InBoundsAccessChain
            | Op::PtrAccessChain
            | Op::InBoundsPtrAccessChain
            | Op::UntypedAccessChainKHR
            | Op::UntypedInBoundsAccessChainKHR
            | Op::UntypedPtrAccessChainKHR
            | Op::UntypedInBoundsPtrAccessChainKHR
            | Op::RawAccessChainNV
            | Op::ImageTexelPointer
            | Op::UntypedImageTexelPointerEXT
            | Op::SampledImage
            | Op::Image
            | Op::CopyObject
            | Op::CopyLogical
            | Op::CompositeConstruct
            | Op::CompositeExtract
            | Op::CompositeInsert
            | Op::Select
    )
}

/// What `user` does with the resource in its operand at `word`. Whatever is not known to do less,
/// such as storing the pointer itself, counts as both reading and writing.
fn access(user: Instruction<'_>, word: usize) -> Access {
    match user.op() {
        Op::Store
        | Op::CopyMemory
        | Op::CopyMemorySized
        | Op::AtomicStore
        | Op::ImageWrite
        | Op::CooperativeMatrixStoreKHR
        | Op::CooperativeMatrixStoreNV
        | Op::CooperativeMatrixStoreTensorNV
        | Op::CooperativeVectorStoreNV
        | Op::SubgroupBlockWriteINTEL
        | Op::TensorWriteARM
            if word == 1 =>
        {
            Access::WRITE
        }
        Op::Load
        | Op::CopyMemory
        | Op::CopyMemorySized
        | Op::AtomicLoad
        | Op::CooperativeMatrixLoadKHR
        | Op::CooperativeMatrixLoadNV
        | Op::CooperativeMatrixLoadTensorNV
        | Op::CooperativeVectorLoadNV
        | Op::CooperativeVectorMatrixMulNV
        | Op::CooperativeVectorMatrixMulAddNV
        | Op::SubgroupBlockReadINTEL
        | Op::TensorReadARM => Access::READ,
        Op::ArrayLength
        | Op::UntypedArrayLengthKHR
        | Op::PtrEqual
        | Op::PtrNotEqual
        | Op::PtrDiff
        | Op::ImageQueryFormat
        | Op::ImageQueryOrder
        | Op::ImageQuerySizeLod
        | Op::ImageQuerySize
        | Op::ImageQueryLod
        | Op::ImageQueryLevels
        | Op::ImageQuerySamples
        | Op::TensorQuerySizeARM => Access::NONE,
        op if op.class() == Some(Class::Image) => Access::READ,
        _ => match user.extended().map(|(set, number)| (set, GlslStd450(number))) {
            Some((ExtInstSet::GlslStd450, GlslStd450::Modf | GlslStd450::Frexp)) => Access::WRITE,
            _ => Access::READ_WRITE,
        },
    }
}
