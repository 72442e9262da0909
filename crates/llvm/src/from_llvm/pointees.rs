//! What opaque pointers point to.
//!
//! Pointers that flow into each other are joined in classes, and the first evidence about a class
//! stands. A use that disagrees gets a cast later, so a poor guess costs only tidiness. The exception
//! is LLVM 15 and 16, whose opaque pointers also stand for images and other handles.

use spirvkit_bitcode::{
    self as ir, Attribute, Body, Function, FunctionId, Module, Op, Slot, Type, TypeId, Value,
};
use spirvkit_core::spec::{self, AccessQualifier};

use super::callee::{Callee, Role};
use super::emit::{Emitter, Kind, Ty};
use super::kernels::argument_strings;
use super::types::TypeMap;
use crate::builtins::{Handle, Parameter};

/// How many levels of pointers to pointers are told apart. It also ends cycles.
const INDIRECTIONS: u32 = 4;

#[derive(Clone, Copy, PartialEq)]
enum Node {
    Unknown,
    /// It is in the class of this node.
    Same(u32),
    PointsTo(Ty),
    /// It points to a pointer, of this address space and class.
    Holds(u8, u32),
    /// It is a handle, not an address.
    Is(Ty),
}

/// A node for each global, and then for each function's result, arguments and instructions.
#[derive(Default)]
pub(super) struct Pointees {
    nodes: Vec<Node>,
    /// For each function, its result's node and its first instruction's.
    starts: Vec<(u32, u32)>,
}

impl Pointees {
    pub fn infer(module: &Module, types: &TypeMap<'_>, callees: &[Callee<'_>], e: &Emitter) -> Self {
        if !module.types.as_slice().iter().any(|ty| matches!(ty, Type::Pointer { pointee: None, .. })) {
            return Self::default();
        }
        let mut count = module.globals.len() as u32;
        let place = |function: &Function| {
            let first =
                count + 1 + module.types.signature(function.ty).map_or(0, |(_, all)| all.len() as u32);
            let instructions = function.body.as_ref().map_or(0, |body| body.instructions.len() as u32);
            (std::mem::replace(&mut count, first + instructions), first)
        };
        let starts = module.functions.iter().map(place).collect();
        let pointees = Self { nodes: vec![Node::Unknown; count as usize], starts };
        let mut inference = Inference { pointees, module, types, callees, e, calls: Vec::new() };
        inference.run();
        inference.pointees
    }

    fn root(&mut self, mut node: u32) -> u32 {
        while let Node::Same(parent) = self.nodes[node as usize] {
            if let grandparent @ Node::Same(_) = self.nodes[parent as usize] {
                self.nodes[node as usize] = grandparent;
            }
            node = parent;
        }
        node
    }

    #[inline]
    pub fn node(&self, function: FunctionId, value: Value) -> Option<u32> {
        let (result, first) = *self.starts.get(function.index())?;
        match value {
            Value::Inst(id) => Some(first + id.index() as u32),
            Value::Argument(position) => Some(result + 1 + position),
            Value::Global(id) => Some(id.index() as u32),
            _ => None,
        }
    }

    pub fn result_node(&self, function: FunctionId) -> Option<u32> {
        self.starts.get(function.index()).map(|start| start.0)
    }

    /// The type for the value of `node`, whose type in LLVM is `ty`.
    #[inline]
    pub fn type_of(&mut self, node: Option<u32>, ty: &Type, types: &TypeMap<'_>) -> Option<Ty> {
        let Type::Pointer { address_space, pointee: None } = *ty else { return None };
        Some(self.resolve(node?, address_space, INDIRECTIONS, types))
    }

    /// The type for the pointer that the variable `node` holds, whose type in LLVM is `ty`.
    pub fn content_of(&mut self, node: Option<u32>, ty: &Type, types: &TypeMap<'_>) -> Option<Ty> {
        let root = self.root(node.filter(|&node| (node as usize) < self.nodes.len())?);
        let Node::Holds(_, content) = self.nodes[root as usize] else { return None };
        self.type_of(Some(content), ty, types)
    }

    fn resolve(&mut self, node: u32, address_space: u32, depth: u32, types: &TypeMap<'_>) -> Ty {
        let root = self.root(node);
        let pointee = match self.nodes[root as usize] {
            Node::Is(handle) => return handle,
            Node::PointsTo(pointee) => pointee,
            Node::Holds(space, content) if depth > 0 => self.resolve(content, space.into(), depth - 1, types),
            _ => Ty::I8,
        };
        types.pointer(address_space, pointee)
    }

    #[inline]
    fn learn(&mut self, node: Option<u32>, fact: Node) {
        let Some(root) = node.map(|node| self.root(node) as usize) else { return };
        match (self.nodes[root], fact) {
            (Node::Unknown, _) => self.nodes[root] = fact,
            (Node::Holds(space, known), Node::Holds(other_space, other)) if space == other_space => {
                self.join(Some(known), Some(other));
            }
            _ => {}
        }
    }

    fn join(&mut self, first: Option<u32>, second: Option<u32>) {
        let mut pair = first.zip(second);
        while let Some((first, second)) =
            pair.take().map(|(first, second)| (self.root(first), self.root(second)))
        {
            match (self.nodes[first as usize], self.nodes[second as usize]) {
                _ if first == second => {}
                (_, Node::Unknown) => self.nodes[second as usize] = Node::Same(first),
                (Node::Unknown, _) => self.nodes[first as usize] = Node::Same(second),
                (Node::Holds(space, known), Node::Holds(other_space, other)) if space == other_space => {
                    self.nodes[second as usize] = Node::Same(first);
                    pair = Some((known, other));
                }
                _ => {}
            }
        }
    }
}

struct Inference<'a> {
    pointees: Pointees,
    module: &'a Module,
    types: &'a TypeMap<'a>,
    callees: &'a [Callee<'a>],
    e: &'a Emitter,
    /// What calls join. It waits, so that a function's own uses of its parameters come first.
    calls: Vec<(Option<u32>, Option<u32>)>,
}

impl Inference<'_> {
    fn run(&mut self) {
        let module = self.module;
        for (node, global) in (0..).zip(&module.globals) {
            self.accessed(Some(node), global.ty, None);
        }
        for (index, function) in module.functions.iter().enumerate() {
            self.declared(FunctionId::new(index), function);
        }
        for (index, function) in module.functions.iter().enumerate() {
            let id = FunctionId::new(index);
            if let Some(body) = &function.body {
                body.instructions
                    .iter()
                    .enumerate()
                    .for_each(|(index, inst)| self.instruction(id, body, index, inst));
            }
        }
        for (inside, outside) in std::mem::take(&mut self.calls) {
            self.pointees.join(inside, outside);
        }
    }

    #[inline]
    fn space(&self, ty: TypeId) -> Option<u8> {
        match self.module[ty] {
            Type::Pointer { address_space, .. } => Some(address_space as u8),
            _ => None,
        }
    }

    fn is_bytes(&self, ty: TypeId) -> bool {
        let element = if let Type::Array { element, .. } = self.module[ty] { element } else { ty };
        matches!(self.module[element], Type::Int(8))
    }

    /// Learns that `node` has the type `ty`, if that is a pointer or a handle.
    fn has_type(&mut self, node: Option<u32>, ty: Option<Ty>) {
        match ty.map(|ty| (ty, self.e.kind(ty))) {
            Some((_, Kind::Pointer(_, pointee))) => self.pointees.learn(node, Node::PointsTo(pointee)),
            Some((ty, Kind::Handle(_))) => self.pointees.learn(node, Node::Is(ty)),
            _ => {}
        }
    }

    /// What attributes, a kernel's metadata and a mangled name say about the parameters.
    fn declared(&mut self, id: FunctionId, function: &Function) {
        let (module, callee) = (self.module, &self.callees[id.index()]);
        let Some((result, parameters)) = module.types.signature(function.ty) else { return };
        let [names, qualifiers, access] =
            ["kernel_arg_base_type", "kernel_arg_type_qual", "kernel_arg_access_qual"]
                .map(|kind| argument_strings(module, function, kind));
        let is_block = function.convention == ir::CallingConvention::SPIR_KERNEL
            && function.name.contains("_block_invoke");
        // A structure that is returned in memory takes a place before the mangled parameters.
        let hidden = usize::from(parameters.len() == callee.signature.parameters.len() + 1);
        for (position, _) in
            parameters.iter().enumerate().filter(|(_, ty)| matches!(module[**ty], Type::Pointer { .. }))
        {
            let node = self.pointees.node(id, Value::Argument(position as u32));
            let attributes =
                function.attributes.map_or(&[][..], |id| module[id].of(Slot::Parameter(position as u32)));
            for attribute in attributes {
                if let Attribute::Type(_, ty) = *attribute {
                    self.pointees.learn(node, Node::PointsTo(self.types.stored(ty)));
                }
            }
            let [name, qualifier, access] =
                [&names, &qualifiers, &access].map(|all| all.get(position).copied().unwrap_or(""));
            self.has_type(
                node,
                self.kernel_argument(if is_block { "char*" } else { name }, qualifier, access),
            );
            let mangled =
                position.checked_sub(hidden).and_then(|position| callee.signature.parameters.get(position));
            self.has_type(node, mangled.and_then(|parameter| self.types.described(parameter)));
            self.has_type(node, callee.parameter_handle(position).map(|handle| self.e.handle_type(handle)));
        }
        if self.space(result).is_some() {
            self.has_type(
                self.pointees.result_node(id),
                callee.result_handle().map(|handle| self.e.handle_type(handle)),
            );
        }
    }

    fn kernel_argument(&self, name: &str, qualifier: &str, access: &str) -> Option<Ty> {
        let access =
            ["read_only", "write_only", "read_write"].iter().position(|&own| own == access).unwrap_or(0)
                as u32;
        if qualifier.contains("pipe") {
            return Some(self.e.handle_type(Handle::Pipe(AccessQualifier(access))));
        }
        if let Some(mut handle) = Handle::from_name(name) {
            if let Handle::Image(image) = &mut handle {
                image.operands[6] = access;
            }
            return Some(self.e.handle_type(handle));
        }
        let pointee = name.strip_suffix('*')?.replace(" __attribute__((ext_vector_type(", "");
        self.types.described(&Parameter::from_name(pointee.trim_end_matches(')'))?.pointer(0, false, false))
    }

    /// Learns that `address` points to a `ty`, whose own node is `content` if it is a pointer.
    #[inline]
    fn accessed(&mut self, address: Option<u32>, ty: TypeId, content: Option<u32>) {
        match (self.space(ty), content) {
            (Some(space), Some(content)) => self.pointees.learn(address, Node::Holds(space, content)),
            (Some(_), None) => {}
            (None, _) => self.pointees.learn(address, Node::PointsTo(self.types.stored(ty))),
        }
    }

    #[inline]
    fn instruction(&mut self, id: FunctionId, body: &Body, index: usize, inst: &ir::Inst) {
        let module = self.module;
        let node = |this: &Self, value| this.pointees.node(id, value);
        let own = node(self, Value::Inst(ir::InstId::new(index)));
        match inst.op {
            Op::Load { pointer, .. } => self.accessed(node(self, pointer), inst.ty, own),
            Op::Store { pointer, value, .. }
            | Op::AtomicRmw { pointer, value, .. }
            | Op::CmpXchg { pointer, new: value, .. } => {
                if let Some(ty) = module.type_of(value, body) {
                    self.accessed(node(self, pointer), ty, node(self, value));
                }
            }
            Op::Call(call) => self.call(id, body, own, &call),
            Op::Return(Some(value)) => self.pointees.join(self.pointees.result_node(id), node(self, value)),
            _ if self.space(inst.ty).is_none() => {}
            Op::Alloca { allocated, .. } => self.accessed(own, allocated, None),
            // Optimisers count in bytes whatever the type is, so that says nothing.
            Op::GetElementPtr { source, .. } if self.is_bytes(source) => {}
            Op::GetElementPtr { source, base, indices, .. } => {
                self.accessed(node(self, base), source, None);
                match module.indexed_type(source, indices) {
                    Some(ty) if ty != source => self.accessed(own, ty, None),
                    _ => self.pointees.join(node(self, base), own),
                }
            }
            Op::Cast { op: ir::CastOp::AddrSpaceCast | ir::CastOp::Bitcast, value } | Op::Freeze(value) => {
                self.pointees.join(node(self, value), own);
            }
            Op::Select { then, otherwise, .. } => {
                [then, otherwise].into_iter().for_each(|value| self.pointees.join(node(self, value), own))
            }
            Op::Phi(edges) => {
                module[edges].iter().for_each(|edge| self.pointees.join(node(self, edge.value), own))
            }
            _ => {}
        }
    }

    fn call(&mut self, caller: FunctionId, body: &Body, own: Option<u32>, call: &ir::Call) {
        let Value::Function(id) = call.callee else { return };
        let (module, callee) = (self.module, &self.callees[id.index()]);
        let Some((result, parameters)) = module.types.signature(call.signature) else { return };
        if matches!(callee.role, Role::Intrinsic(_)) || call.signature != module[id].ty {
            return;
        }
        let arguments = &module[call.arguments];
        let pairs = (0..).zip(arguments).take(parameters.len()).filter(|(_, value)| {
            module.type_of(**value, body).is_some_and(|ty| matches!(module[ty], Type::Pointer { .. }))
        });
        let nodes = |(position, &value)| {
            (self.pointees.node(id, Value::Argument(position)), self.pointees.node(caller, value))
        };
        let first = self.calls.len();
        self.calls.extend(pairs.map(nodes));
        self.calls.extend(self.space(result).map(|_| (self.pointees.result_node(id), own)));
        if let Role::Function = callee.role {
            return;
        }
        // A built-in function is not one function: what it says goes to each caller, but nothing comes back.
        for (inside, outside) in self.calls.split_off(first) {
            self.pointees
                .learn(outside, inside.map_or(Node::Unknown, |node| self.pointees.nodes[node as usize]));
        }
        if callee.op() == Some(spec::Op::SampledImage)
            && let Some(Parameter::Named(name)) = callee.signature.parameters.first()
            && let Some(Handle::Image(image)) = Handle::from_name(name)
        {
            self.pointees.learn(own, Node::Is(self.e.handle_type(Handle::SampledImage(image))));
        }
    }
}
