//! The lines and scopes of instructions, and where variables are.

use spirvkit_bitcode::{self as ir, ConstantKind, InstId, Location, Metadata, MetadataId, Value};
use spirvkit_core::Id;
use spirvkit_core::spec::{Op, OpenClDebugInfo as D, OpenClDebugOperation as Operation};

use super::super::Translator;
use super::super::emit::{Ty, Val};
use super::DebugInfo;

/// What is in force. It ends with its block.
#[derive(Default)]
pub(super) struct Position {
    block: Id,
    line: Option<[u32; 3]>,
    scope: Option<(MetadataId, Option<MetadataId>)>,
    /// The `OpString` of the scope's file.
    path: u32,
}

/// DWARF's operations that the instruction set has, with how many arguments each takes.
const OPERATIONS: [(u64, Operation, usize); 10] = [
    (0x06, Operation::Deref, 0),
    (0x10, Operation::Constu, 1),
    (0x16, Operation::Swap, 0),
    (0x18, Operation::Xderef, 0),
    (0x1C, Operation::Minus, 0),
    (0x22, Operation::Plus, 0),
    (0x23, Operation::PlusUconst, 1),
    (0x9D, Operation::BitPiece, 2),
    (0x9F, Operation::StackValue, 0),
    (0x1000, Operation::Fragment, 2),
];

impl DebugInfo<'_> {
    fn move_to(&mut self, location: Option<&Location>) {
        let block = self.e.current_block();
        if self.position.block != block {
            self.position = Position { block, ..Position::default() };
        }
        if let Some(location) = location
            && self.position.scope.replace((location.scope, location.inlined_at))
                != Some((location.scope, location.inlined_at))
        {
            self.position.path = self.path(self.module.debug_node(Some(location.scope)));
            let (scope, inlined_at) =
                (self.scope(Some(location.scope)), self.inlined_at(location.inlined_at));
            self.emit(
                D::DebugScope,
                &[scope.0, inlined_at.unwrap_or_default().0][..1 + usize::from(inlined_at.is_some())],
            );
        }
        let line = location.filter(|location| location.line > 0);
        let line = line.map(|location| [self.position.path, location.line, location.column]);
        if std::mem::replace(&mut self.position.line, line) != line {
            line.map_or_else(|| self.e.effect(Op::NoLine, &[]), |line| self.e.effect(Op::Line, &line));
        }
    }

    /// `None` if the instruction set lacks one of its operations.
    fn expression(&mut self, id: MetadataId) -> Option<Id> {
        let Metadata::Expression(elements) = &self.module[id] else { return None };
        self.memoized(id, |this| {
            let (mut rest, mut operations) = (&elements[..], Vec::new());
            while let Some(&code) = rest.split_off_first() {
                let &(_, operation, count) = OPERATIONS.iter().find(|operation| operation.0 == code)?;
                let arguments = rest.split_off(..count)?.iter().map(|&argument| u32::try_from(argument).ok());
                let operands =
                    [Some(operation.0)].into_iter().chain(arguments).collect::<Option<Vec<_>>>()?;
                operations.push(this.emit_once(D::DebugOperation, &operands).0);
            }
            Some(this.emit_once(D::DebugExpression, &operations))
        })
    }

    /// Says that `variable` is `value`, or is at it. Without a value, or with an expression that
    /// cannot be given, it says that the variable is not known from here on.
    fn locate(&mut self, variable: MetadataId, value: Option<Val>, expression: MetadataId, instruction: D) {
        let Some(variable) = self.local_variable(variable) else { return };
        let (instruction, value, expression) = match (value, self.expression(expression)) {
            (Some(value), Some(expression)) => (instruction, value, expression),
            (_, expression) => (
                D::DebugValue,
                self.e.undef(Ty::I32),
                expression.unwrap_or_else(|| self.emit_once(D::DebugExpression, &[])),
            ),
        };
        self.emit(instruction, &[variable.0, value.id.0, expression.0]);
    }
}

impl Translator<'_> {
    /// Adds what comes before `inst` at the start of `records`, and then its line and scope.
    pub(in super::super) fn debug_before(
        &mut self,
        id: InstId,
        inst: &ir::Inst,
        records: &mut &[ir::DebugRecord],
    ) {
        let body = self.frame.body;
        while let [record, rest @ ..] = *records
            && record.before == id
        {
            *records = rest;
            if let (Some(debug), Metadata::Location(location)) =
                (&mut self.debug, &self.module[record.location])
            {
                debug.move_to(Some(location));
            }
            self.locate_variable(record.is_address, record.value, record.variable, record.expression);
        }
        if let Some(debug) =
            self.debug.as_mut().filter(|_| !matches!(inst.op, ir::Op::Phi(_) | ir::Op::Alloca { .. }))
        {
            debug.move_to(inst.location.map(|location| &body[location]));
        }
    }

    pub(in super::super) fn debug_intrinsic(&mut self, name: &str, operands: &[Value]) {
        if let [value, Value::Metadata(variable), Value::Metadata(expression), ..] = *operands {
            self.locate_variable(matches!(name, "dbg.declare" | "dbg.addr"), value, variable, expression);
        }
    }

    fn locate_variable(
        &mut self,
        is_address: bool,
        mut value: Value,
        variable: MetadataId,
        expression: MetadataId,
    ) {
        let module = self.module;
        if let Value::Metadata(id) = value
            && let Metadata::Value(wrapped) = module[id]
        {
            value = wrapped;
        }
        if is_address {
            value = self.origin(value);
        }
        let is_variable = |inst: &ir::Inst| matches!(inst.op, ir::Op::Alloca { .. });
        // Debug information must not add code or capabilities, so only what is there already is named.
        let known = match value {
            Value::Inst(id)
                if is_address && !self.frame.body.instructions.get(id.index()).is_some_and(is_variable) =>
            {
                None
            }
            Value::Inst(id) => self.frame.result(id).filter(|value| value.id != Id::NONE),
            Value::Argument(position) => self.frame.arguments.get(position as usize).copied(),
            Value::Constant(id)
                if !is_address && matches!(module[id].kind, ConstantKind::Bits(_) | ConstantKind::Null) =>
            {
                Some(self.types.get(module[id].ty))
                    .filter(|&ty| self.e.is_declared(ty))
                    .map(|_| self.value(value))
            }
            _ => None,
        };
        if let Some(debug) = self.debug.as_mut().filter(|_| known.is_some() || !is_address) {
            debug.locate(
                variable,
                known,
                expression,
                if is_address { D::DebugDeclare } else { D::DebugValue },
            );
        }
    }
}
