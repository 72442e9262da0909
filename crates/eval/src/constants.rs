//! The values of a module's constants.

use rustc_hash::{FxHashMap, FxHashSet};
use spirvkit_core::limits::MAX_EVALUATED_COMPONENTS;
use spirvkit_core::spec::{Decoration, FPRoundingMode, Op};
use spirvkit_core::{Id, IdMap, Instruction, Module, Section};

use crate::{Operation, Scalar, Specialization, SpecializationError};

/// The values of a module's constants, specialisation constants and global `OpUndef`s.
///
/// The module need not be valid: what cannot be evaluated is [`Constant::symbolic`].
#[derive(Clone, Debug)]
pub struct Constants {
    values: IdMap<Option<Node>>,
    elements: Vec<Node>,
}

/// Composites share their parts, so a value costs no more than the instruction that makes it.
#[derive(Clone, Copy, Debug)]
enum Node {
    Bits(u64),
    Null,
    Undefined,
    Symbolic(Id),
    List {
        start: u32,
        count: u32,
    },
    Repeated(u32),
    /// `elements[at]` with its element `index` replaced by `elements[at + 1]`.
    Patched {
        at: u32,
        index: u32,
    },
}

/// The value of a constant, or of a part of one.
#[derive(Clone, Copy, Debug)]
pub struct Constant<'c> {
    constants: &'c Constants,
    node: Node,
}

impl Constant<'_> {
    /// A scalar's bits, zero-extended. A null of any type gives zero.
    pub fn bits(self) -> Option<u64> {
        match self.node {
            Node::Bits(bits) => Some(bits),
            Node::Null => Some(0),
            _ => None,
        }
    }

    /// A part of a composite. The parts of a null are null, and of an undefined value undefined.
    pub fn element(self, index: u32) -> Option<Self> {
        Some(Self { node: self.constants.element(self.node, index)?, ..self })
    }

    /// Whether it comes from an `OpConstantNull`.
    pub fn is_null(self) -> bool {
        matches!(self.node, Node::Null)
    }

    /// Whether it comes from an `OpUndef`, or from an operation with an undefined result.
    pub fn is_undefined(self) -> bool {
        matches!(self.node, Node::Undefined)
    }

    /// The id that stands for a value which is not known here: an address, something computed from
    /// one, a sampler, or a number of a type that is no [`Scalar`].
    pub fn symbolic(self) -> Option<Id> {
        if let Node::Symbolic(id) = self.node { Some(id) } else { None }
    }
}

impl Constants {
    /// Evaluates with the default values of specialisation constants.
    pub fn with_defaults(module: &Module<'_>) -> Self {
        Evaluator::new(module).run(&FxHashMap::default())
    }

    /// Evaluates with these values for specialisation constants. Of two for one id, the last holds.
    pub fn new(module: &Module<'_>, specializations: &[Specialization]) -> Result<Self, SpecializationError> {
        let evaluator = Evaluator::new(module);
        let chosen: FxHashMap<_, _> = specializations.iter().map(|chosen| (chosen.id, chosen)).collect();
        let (mut overrides, mut used) = (FxHashMap::default(), FxHashSet::default());
        for constant in module.section(Section::Globals).filter(|_| !chosen.is_empty()) {
            let id = constant.id(2);
            let spec_id =
                evaluator.decorated.get(&(id, Decoration::SpecId)).filter(|_| constant.op().is_constant());
            if let Some(chosen) = spec_id.and_then(|spec_id| chosen.get(spec_id)) {
                let unsupported = SpecializationError::UnsupportedType(chosen.id);
                overrides.insert(id, chosen.bits(evaluator.shape(constant.id(1)).ok_or(unsupported)?.0)?);
                used.insert(chosen.id);
            }
        }
        match specializations.iter().find(|chosen| !used.contains(&chosen.id)) {
            Some(unused) => Err(SpecializationError::UnknownId(unused.id)),
            None => Ok(evaluator.run(&overrides)),
        }
    }

    /// The value of `id`, if that is a constant or a global `OpUndef`.
    pub fn get(&self, id: Id) -> Option<Constant<'_>> {
        Some(Constant { constants: self, node: self.values[id]? })
    }

    /// The [`Constant::bits`] of `id`.
    pub fn bits(&self, id: Id) -> Option<u64> {
        self.get(id)?.bits()
    }

    fn element(&self, mut node: Node, wanted: u32) -> Option<Node> {
        loop {
            let at = match node {
                Node::Null | Node::Undefined => return Some(node),
                Node::List { start, count } if wanted < count => start + wanted,
                Node::Repeated(at) => at,
                Node::Patched { at, index } if index == wanted => at + 1,
                Node::Patched { at, .. } => {
                    node = self.elements[at as usize];
                    continue;
                }
                _ => return None,
            };
            return Some(self.elements[at as usize]);
        }
    }

    fn push(&mut self, nodes: &[Node]) -> u32 {
        self.elements.extend_from_slice(nodes);
        (self.elements.len() - nodes.len()) as u32
    }

    fn list(&mut self, nodes: &[Node]) -> Node {
        Node::List { start: self.push(nodes), count: nodes.len() as u32 }
    }
}

struct Evaluator<'m> {
    module: &'m Module<'m>,
    /// The first operand of the decorations that bear on values.
    decorated: FxHashMap<(Id, Decoration), u32>,
    constants: Constants,
}

const RELEVANT: [Decoration; 3] =
    [Decoration::SpecId, Decoration::FPRoundingMode, Decoration::SaturatedConversion];

impl<'m> Evaluator<'m> {
    fn new(module: &'m Module<'m>) -> Self {
        let mut decorated = FxHashMap::default();
        for annotation in module.section(Section::Annotations) {
            let (target, decoration) = (annotation.id(1), Decoration(annotation.word(2)));
            if annotation.op() == Op::Decorate && RELEVANT.contains(&decoration) {
                decorated.insert((target, decoration), annotation.word(3));
            } else if annotation.op() == Op::GroupDecorate {
                for decoration in RELEVANT {
                    if let Some(&value) = decorated.get(&(target, decoration)) {
                        decorated.extend(annotation.ids_from(2).iter().map(|&id| ((id, decoration), value)));
                    }
                }
            }
        }
        Self { module, decorated, constants: Constants { values: module.id_map(None), elements: Vec::new() } }
    }

    fn run(mut self, overrides: &FxHashMap<Id, u64>) -> Constants {
        for instruction in self.module.section(Section::Globals) {
            if instruction.op().is_constant() || instruction.op() == Op::Undef {
                let Some(id) = instruction.result() else { continue };
                let value =
                    overrides.get(&id).map(|&bits| Node::Bits(bits)).or_else(|| self.evaluate(instruction));
                self.constants.values[id] = value.or(Some(Node::Symbolic(id)));
            }
        }
        self.constants
    }

    fn node(&self, id: Id) -> Node {
        self.constants.values[id].unwrap_or(Node::Symbolic(id))
    }

    /// The component type of a scalar or vector type, and a vector's size.
    fn shape(&self, type_id: Id) -> Option<(Scalar, Option<u32>)> {
        let declaration = self.module.definition(type_id)?;
        let count = match declaration.op() {
            Op::TypeVector => declaration.word(3),
            Op::TypeVectorIdEXT => self.constants.bits(declaration.id(3))?.try_into().ok()?,
            _ => return Some((Scalar::of(declaration)?, None)),
        };
        let scalar = Scalar::of(self.module.definition(declaration.id(2))?)?;
        (count <= MAX_EVALUATED_COMPONENTS).then_some((scalar, Some(count)))
    }

    fn shape_of(&self, value: Id) -> Option<(Scalar, Option<u32>)> {
        self.shape(self.module.type_of(value)?)
    }

    fn components(&self, value: Id) -> Option<Vec<Node>> {
        match self.shape_of(value)?.1 {
            Some(count) => (0..count).map(|index| self.constants.element(self.node(value), index)).collect(),
            None => Some(vec![self.node(value)]),
        }
    }

    fn evaluate(&mut self, instruction: Instruction<'_>) -> Option<Node> {
        Some(match instruction.op() {
            Op::ConstantTrue | Op::SpecConstantTrue => Node::Bits(1),
            Op::ConstantFalse | Op::SpecConstantFalse => Node::Bits(0),
            Op::Constant | Op::SpecConstant => {
                let bits = u64::from(instruction.word(4)) << 32 | u64::from(instruction.word(3));
                Node::Bits(bits & self.shape(instruction.id(1))?.0.mask())
            }
            Op::ConstantNull => Node::Null,
            Op::Undef => Node::Undefined,
            Op::ConstantComposite | Op::SpecConstantComposite => {
                let parts: Vec<_> = self.constituents(instruction).map(|&id| self.node(id)).collect();
                match self.module.definition(instruction.id(1))?.op() {
                    Op::TypeCooperativeMatrixKHR | Op::TypeCooperativeMatrixNV => {
                        Node::Repeated(self.constants.push(parts.get(..1)?))
                    }
                    _ => self.constants.list(&parts),
                }
            }
            Op::ConstantCompositeReplicateEXT | Op::SpecConstantCompositeReplicateEXT => {
                Node::Repeated(self.constants.push(&[self.node(instruction.id(3))]))
            }
            Op::SpecConstantOp => self.operate(instruction)?,
            _ => return None,
        })
    }

    fn constituents<'i>(&self, composite: Instruction<'i>) -> impl Iterator<Item = &'i Id> + use<'i, 'm>
    where
        'm: 'i,
    {
        let continues = |next: &Instruction<'_>| {
            matches!(next.op(), Op::ConstantCompositeContinuedINTEL | Op::SpecConstantCompositeContinuedINTEL)
        };
        let rest = self.module.range(composite.index() + 1..u32::MAX).take_while(continues);
        composite.ids_from(3).iter().chain(rest.flat_map(|next| next.ids_from(1)))
    }

    fn operate(&mut self, instruction: Instruction<'_>) -> Option<Node> {
        let first = self.node(instruction.id(4));
        let components = match Op(instruction.word(3)) {
            Op::CompositeExtract => {
                let mut path = instruction.words_from(5).iter();
                return path.try_fold(first, |node, &index| self.constants.element(node, index));
            }
            Op::CompositeInsert => {
                return self.insert(first, self.node(instruction.id(5)), instruction.words_from(6));
            }
            Op::Select if self.shape_of(instruction.id(4))?.1.is_none() => {
                let Some(condition) = self.known(first) else { return self.undefined_if_any(&[first]) };
                return Some(self.node(instruction.id(if condition != 0 { 5 } else { 6 })));
            }
            Op::VectorShuffle => {
                let both =
                    [self.components(instruction.id(4))?, self.components(instruction.id(5))?].concat();
                let pick = |&index: &u32| both.get(index as usize).copied().unwrap_or(Node::Undefined);
                instruction.words_from(6).iter().map(pick).collect()
            }
            Op::Bitcast => self.bitcast(instruction.id(4), instruction.id(1))?,
            op => self.componentwise(instruction, op)?,
        };
        match self.shape(instruction.id(1))?.1 {
            Some(_) => Some(self.constants.list(&components)),
            None => components.first().copied(),
        }
    }

    fn known(&self, node: Node) -> Option<u64> {
        Constant { constants: &self.constants, node }.bits()
    }

    fn undefined_if_any(&self, nodes: &[Node]) -> Option<Node> {
        nodes.iter().copied().find(|node| matches!(node, Node::Undefined))
    }

    fn insert(&mut self, object: Node, mut composite: Node, path: &[u32]) -> Option<Node> {
        let mut outer = Vec::with_capacity(path.len());
        for &index in path {
            outer.push((composite, index));
            composite = self.constants.element(composite, index)?;
        }
        let patch = |part, (whole, index)| Node::Patched { at: self.constants.push(&[whole, part]), index };
        Some(outer.into_iter().rev().fold(object, patch))
    }

    fn bitcast(&self, value: Id, to: Id) -> Option<Vec<Node>> {
        let (from, to) = (self.shape_of(value)?.0, self.shape(to)?.0);
        let mut bytes = Vec::new();
        for component in self.components(value)? {
            bytes.extend_from_slice(&self.known(component)?.to_le_bytes()[..from.bytes()]);
        }
        let join =
            |bytes: &[u8]| Node::Bits(bytes.iter().rev().fold(0, |high, &low| high << 8 | u64::from(low)));
        Some(bytes.chunks(to.bytes()).map(join).collect())
    }

    fn componentwise(&self, instruction: Instruction<'_>, op: Op) -> Option<Vec<Node>> {
        let (result, count) = self.shape(instruction.id(1))?;
        let ids = Some(instruction.ids_from(4)).filter(|ids| ids.len() <= Operation::MAX_OPERANDS)?;
        let types: Vec<_> = ids.iter().map(|&id| Some(self.shape_of(id)?.0)).collect::<Option<_>>()?;
        let operands: Vec<_> = ids.iter().map(|&id| self.components(id)).collect::<Option<_>>()?;
        let decoration = |decoration| self.decorated.get(&(instruction.id(2), decoration));
        let operation = Operation {
            rounding: decoration(Decoration::FPRoundingMode).map(|&mode| FPRoundingMode(mode)),
            saturated: decoration(Decoration::SaturatedConversion).is_some(),
            ..Operation::new(op, result, &types)
        };
        let component = |at: usize| {
            let nodes: Vec<_> =
                operands.iter().map(|operand| operand.get(at).copied()).collect::<Option<_>>()?;
            let bits: Option<Vec<_>> = nodes.iter().map(|&node| self.known(node)).collect();
            let Some(bits) = bits else { return self.undefined_if_any(&nodes) };
            let value = operation.compute(&bits)?;
            Some(if operation.is_undefined(&bits) { Node::Undefined } else { Node::Bits(value) })
        };
        (0..count.unwrap_or(1) as usize).map(component).collect()
    }
}
