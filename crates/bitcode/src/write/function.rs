use super::bitstream::Encoding::{self, Array, Variable};
use super::{Writer, signed, type_number};
use crate::codes::{block, call, function, name};
use crate::ir::*;

/// The commonest records, each with a code and how its fields are written.
const ABBREVIATIONS: [(u64, &[Encoding]); 5] = [
    (function::LOAD, &[Variable(6), Variable(6), Variable(4), Variable(2)]),
    (function::STORE, &[Variable(6), Variable(6), Variable(4), Variable(2)]),
    (function::BINARY, &[Variable(6), Variable(6), Variable(5)]),
    (function::CAST, &[Variable(6), Variable(6), Variable(5)]),
    (function::GEP, &[Variable(2), Array(6)]),
];

impl Writer<'_> {
    pub(super) fn block_info(&mut self) {
        const SET_BLOCK: u64 = 1;
        self.out.enter(block::BLOCKINFO);
        self.out.record(SET_BLOCK, &[block::FUNCTION]);
        ABBREVIATIONS.iter().for_each(|(code, encodings)| self.out.define(*code, encodings));
        self.out.leave();
    }

    pub(super) fn function(&mut self, own: &Function, body: &Body) {
        let module = self.module;
        let mut next = (self.first_local() + body.arguments.len()) as u32;
        self.results.clear();
        self.results.extend(body.instructions.iter().map(|inst| {
            let after = next + u32::from(!matches!(module[inst.ty], Type::Void));
            std::mem::replace(&mut next, after)
        }));
        self.out.enter(block::FUNCTION);
        self.out.record(function::DECLARE_BLOCKS, &[body.block_ends.len() as u64]);
        let mut last_location = None;
        for (index, inst) in body.instructions.iter().enumerate() {
            let code = Record { here: self.results[index], writer: self, body }.instruction(inst);
            self.flush_instruction(code);
            match inst.location {
                None => {}
                same if same == last_location => self.out.record(function::LOCATION_AGAIN, &[]),
                Some(id) => {
                    let Location { line, column, scope, inlined_at } = body[id];
                    let [scope, inlined_at] = [Some(scope), inlined_at].map(|id| self.nullable(id));
                    self.out.record(function::LOCATION, &[line.into(), column.into(), scope, inlined_at, 0]);
                    last_location = inst.location;
                }
            }
        }
        self.local_names(body);
        self.local_attachments(own, body);
        self.out.leave();
    }

    #[inline]
    fn flush_instruction(&mut self, code: u64) {
        // Each arm names its abbreviation by a constant, so that the widths are known when compiling.
        let (out, fields) = (&mut self.out, &self.fields[..]);
        match (code, fields.len()) {
            (function::LOAD, 4) => out.abbreviated(0, ABBREVIATIONS[0].1, fields),
            (function::STORE, 4) => out.abbreviated(1, ABBREVIATIONS[1].1, fields),
            (function::BINARY, 3) => out.abbreviated(2, ABBREVIATIONS[2].1, fields),
            (function::CAST, 3) => out.abbreviated(3, ABBREVIATIONS[3].1, fields),
            (function::GEP, _) => out.abbreviated(4, ABBREVIATIONS[4].1, fields),
            _ => out.record(code, fields),
        }
        self.fields.clear();
    }

    fn local_names(&mut self, body: &Body) {
        if body.value_names.is_empty() && body.block_names.is_empty() {
            return;
        }
        self.out.enter(block::VALUE_NAMES);
        for (value, text) in &body.value_names {
            self.out.text(name::VALUE, &[self.number(*value)], text);
        }
        for (block, text) in &body.block_names {
            self.out.text(name::BLOCK, &[block.index() as u64], text);
        }
        self.out.leave();
    }

    fn local_attachments(&mut self, own: &Function, body: &Body) {
        const ATTACHMENT: u64 = 11;
        if own.attachments.is_empty() && body.attachments.is_empty() {
            return;
        }
        self.out.enter(block::METADATA_ATTACHMENTS);
        if !own.attachments.is_empty() {
            self.attachments(ATTACHMENT, &own.attachments);
        }
        for run in body.attachments.chunk_by(|a, b| a.0 == b.0) {
            self.fields.push(run[0].0.index() as u64);
            self.attachments(ATTACHMENT, run.iter().map(|(_, attachment)| attachment));
        }
        self.out.leave();
    }
}

/// Puts the fields of one instruction together.
struct Record<'w, 'm> {
    writer: &'w mut Writer<'m>,
    body: &'w Body,
    /// The value number that the instruction has, or would have with a result.
    here: u32,
}

impl Record<'_, '_> {
    #[inline]
    fn add<const N: usize>(&mut self, fields: [u64; N]) -> &mut Self {
        self.writer.fields.extend_from_slice(&fields);
        self
    }

    /// A value, by how far back it is.
    #[inline]
    fn value(&mut self, value: Value) -> &mut Self {
        self.add([self.here.wrapping_sub(self.writer.number(value) as u32).into()])
    }

    /// A value, and its type if it is defined later.
    #[inline]
    fn typed(&mut self, value: Value) -> &mut Self {
        let number = self.writer.number(value) as u32;
        self.add([self.here.wrapping_sub(number).into()]);
        if number >= self.here { self.add([self.type_of(value)]) } else { self }
    }

    fn type_of(&self, value: Value) -> u64 {
        self.writer.module.type_of(value, self.body).map_or(0, type_number)
    }

    #[inline]
    fn flags(&mut self, flags: Flags) -> &mut Self {
        if flags == Flags::default() { self } else { self.add([flags.0.into()]) }
    }

    fn indices(&mut self, indices: List<u32>) -> &mut Self {
        self.writer.fields.extend(self.writer.module[indices].iter().copied().map(u64::from));
        self
    }

    /// Ends a load or a store, and picks between its two codes.
    #[inline]
    fn access(&mut self, access: Access, [plain, atomic]: [u64; 2]) -> u64 {
        self.add([access.align.0.into(), access.volatile.into()]);
        if access.ordering == Ordering::NotAtomic {
            return plain;
        }
        self.add([access.ordering as u64, access.scope.into()]).code(atomic)
    }

    #[inline]
    fn code(&self, code: u64) -> u64 {
        code
    }

    /// Gives the record's code.
    #[inline]
    fn instruction(&mut self, inst: &Inst) -> u64 {
        let (module, ty) = (self.writer.module, type_number(inst.ty));
        match inst.op {
            Op::Load { pointer, access } => {
                self.typed(pointer).add([ty]).access(access, [function::LOAD, function::ATOMIC_LOAD])
            }
            Op::Store { pointer, value, access } => {
                self.typed(pointer).typed(value).access(access, [function::STORE, function::ATOMIC_STORE])
            }
            Op::Binary { op, left, right, flags } => {
                let op = op as u64 & !BinaryOp::FLOAT_BIT;
                self.typed(left).value(right).add([op]).flags(flags).code(function::BINARY)
            }
            Op::Cast { op, value } => {
                let op = if op == CastOp::PtrToAddr { CastOp::PtrToInt } else { op };
                self.typed(value).add([ty, op as u64]).code(function::CAST)
            }
            Op::GetElementPtr { source, base, indices, inbounds } => {
                self.add([inbounds.into(), type_number(source)]).typed(base);
                module[indices].iter().fold(self, |record, &index| record.typed(index)).code(function::GEP)
            }
            Op::Alloca { allocated, count, align } => {
                const HAS_TYPE: u64 = 1 << 6;
                let align = u64::from(align.0 & 0x1F) | HAS_TYPE | u64::from(align.0 & 0xE0) << 3;
                self.add([type_number(allocated), self.type_of(count), self.writer.number(count), align]);
                self.add([module.types.address_space(inst.ty).into()]).code(function::ALLOCA)
            }
            Op::Call(own) => self.call(&own),
            Op::Phi(edges) => {
                self.add([ty]);
                for edge in &module[edges] {
                    let distance = i64::from(self.here) - self.writer.number(edge.value) as i64;
                    self.add([signed(distance), edge.block.index() as u64]);
                }
                function::PHI
            }
            op if op.is_terminator() => self.terminator(op),
            op => self.rarer_instruction(op),
        }
    }

    fn terminator(&mut self, op: Op) -> u64 {
        let number = |block: BlockId| block.index() as u64;
        match op {
            Op::Return(value) => value.into_iter().fold(self, Self::typed).code(function::RETURN),
            Op::Branch(target) => self.add([number(target)]).code(function::BRANCH),
            Op::BranchIf { condition, then, otherwise } => {
                self.add([then, otherwise].map(number)).value(condition).code(function::BRANCH)
            }
            Op::Switch { selector, default, cases } => {
                self.add([self.type_of(selector)]).value(selector).add([number(default)]);
                for case in &self.writer.module[cases] {
                    self.add([self.writer.number(case.value), number(case.block)]);
                }
                function::SWITCH
            }
            _ => function::UNREACHABLE,
        }
    }

    fn rarer_instruction(&mut self, op: Op) -> u64 {
        let atomic = |access: Access| [access.volatile.into(), access.ordering as u64, access.scope.into()];
        match op {
            Op::FNeg { value, flags } => self.typed(value).add([0]).flags(flags).code(function::UNARY),
            Op::Compare { predicate, left, right, flags } => {
                let flags = if predicate.is_float() { flags } else { Flags::default() };
                self.typed(left).value(right).add([predicate as u64]).flags(flags).code(function::COMPARE)
            }
            Op::Select { condition, then, otherwise } => {
                self.typed(then).value(otherwise).typed(condition).code(function::SELECT)
            }
            Op::Freeze(value) => self.typed(value).code(function::FREEZE),
            Op::ExtractElement { vector, index } => {
                self.typed(vector).typed(index).code(function::EXTRACT_ELEMENT)
            }
            Op::InsertElement { vector, element, index } => {
                self.typed(vector).value(element).typed(index).code(function::INSERT_ELEMENT)
            }
            Op::ShuffleVector { first, second, mask } => {
                self.typed(first).value(second).typed(mask).code(function::SHUFFLE)
            }
            Op::ExtractValue { aggregate, indices } => {
                self.typed(aggregate).indices(indices).code(function::EXTRACT_VALUE)
            }
            Op::InsertValue { aggregate, member, indices } => {
                self.typed(aggregate).typed(member).indices(indices).code(function::INSERT_VALUE)
            }
            Op::Fence { ordering, scope } => self.add([ordering as u64, scope.into()]).code(function::FENCE),
            Op::CmpXchg { pointer, expected, new, access, failure, weak } => {
                self.typed(pointer).typed(expected).value(new).add(atomic(access));
                self.add([failure as u64, weak.into(), access.align.0.into()])
                    .code(function::COMPARE_EXCHANGE)
            }
            Op::AtomicRmw { op, pointer, value, access } => {
                self.typed(pointer).typed(value).add([op as u64]).add(atomic(access));
                self.add([access.align.0.into()]).code(function::ATOMIC_RMW)
            }
            _ => unreachable!("the common instructions are written by the caller"),
        }
    }

    fn call(&mut self, own: &Call) -> u64 {
        let module = self.writer.module;
        let fast_math = if own.flags == Flags::default() { 0 } else { call::HAS_FAST_MATH };
        let markers =
            u64::from(own.convention.0) << 1 | u64::from(own.tail) | call::EXPLICIT_TYPE | fast_math;
        self.add([own.attributes.map_or(0, |id| id.index() as u64 + 1), markers]).flags(own.flags);
        self.add([type_number(own.signature)]).typed(own.callee);
        let fixed = module.types.signature(own.signature).map_or(0, |(_, parameters)| parameters.len());
        for (position, &argument) in module[own.arguments].iter().enumerate() {
            if position < fixed {
                self.value(argument)
            } else {
                self.typed(argument)
            };
        }
        function::CALL
    }
}
