use std::fmt::{self, Display, Formatter, from_fn};

use super::values::ellipsis;
use super::{Labels, Printer, address_space, alignment, convention, list, quoted, when};
use crate::ir::*;

/// LLVM cuts local names to 1,024 bytes. This leaves room for a suffix.
const LONGEST_LOCAL_NAME: usize = 1000;

impl Printer<'_> {
    pub(super) fn function(&self, id: FunctionId, function: &Function, f: &mut Formatter<'_>) -> fmt::Result {
        let Type::Function { result, parameters, variadic } = &self.module[function.ty] else {
            return Err(fmt::Error);
        };
        let code = function.body.as_ref().map(|body| Code::new(self, body));
        let attachments = self.attachments("", &function.attachments);
        if code.is_some() { f.write_str("\ndefine") } else { write!(f, "\ndeclare{attachments}") }?;
        if function.linkage != Linkage::External {
            write!(f, " {}", function.linkage.keyword())?;
        }
        let (code, attributes) = (code.as_ref(), function.attributes);
        let parameter = |(position, &ty)| {
            from_fn(move |f| {
                write!(f, "{}{}", self.ty(ty), self.attributes(attributes, Slot::Parameter(position)))?;
                code.map_or(Ok(()), |code| write!(f, " {}", code.value(Value::Argument(position))))
            })
        };
        write!(
            f,
            "{}{} {} {}({}{}){}",
            convention(function.convention),
            self.attributes(attributes, Slot::Result),
            self.ty(*result),
            self.constant(Value::Function(id)),
            list((0..).zip(parameters).map(parameter)),
            ellipsis(*variadic, parameters),
            self.attribute_group(attributes),
        )?;
        let Some(code) = code else { return writeln!(f) };
        write!(f, "{attachments} {{")?;
        code.blocks(f)?;
        writeln!(f, "}}")
    }
}

/// Prints the body of a function.
struct Code<'p> {
    printer: &'p Printer<'p>,
    body: &'p Body,
    /// The arguments, then each block followed by its instructions.
    labels: Labels<'p>,
    /// Where in `labels` each instruction is.
    places: Vec<usize>,
}

impl<'p> Code<'p> {
    fn new(printer: &'p Printer<'p>, body: &'p Body) -> Self {
        let mut names = vec![Some(""); body.arguments.len()];
        let mut places = Vec::with_capacity(body.instructions.len());
        for block in 0..body.block_ends.len() {
            names.push(Some(""));
            for inst in &body.instructions[body.block(BlockId::new(block))] {
                places.push(names.len());
                names.push(Some("").filter(|_| printer.module[inst.ty] != Type::Void));
            }
        }
        for (value, name) in &body.value_names {
            match *value {
                Value::Argument(position) => names[position as usize] = Some(name),
                Value::Inst(id) => names[places[id.index()]] = Some(name),
                _ => {}
            }
        }
        for (block, name) in &body.block_names {
            names[places[body.block(*block).start] - 1] = Some(name);
        }
        Self { printer, body, labels: Labels::new(names.into_iter(), LONGEST_LOCAL_NAME), places }
    }

    fn block(&self, block: BlockId) -> impl Display {
        self.labels.get(self.places[self.body.block(block).start] - 1)
    }

    fn value(&self, value: Value) -> impl Display {
        from_fn(move |f| match value {
            Value::Argument(position) => write!(f, "%{}", self.labels.get(position as usize)),
            Value::Inst(id) => write!(f, "%{}", self.labels.get(self.places[id.index()])),
            _ => self.printer.constant(value).fmt(f),
        })
    }

    fn type_of(&self, value: Value) -> impl Display {
        from_fn(move |f| match self.printer.module.type_of(value, self.body) {
            Some(ty) => self.printer.ty(ty).fmt(f),
            None => f.write_str("metadata"),
        })
    }

    fn typed(&self, value: Value) -> impl Display {
        from_fn(move |f| write!(f, "{} {}", self.type_of(value), self.value(value)))
    }

    fn all<const N: usize>(&self, values: [Value; N]) -> impl Display {
        list(values.into_iter().map(|value| self.typed(value)))
    }

    fn blocks(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { printer, body, .. } = self;
        let mut attachments = body.attachments.iter().peekable();
        for block in (0..body.block_ends.len()).map(BlockId::new) {
            writeln!(f, "\n{}:", self.block(block))?;
            for id in body.block(block).map(InstId::new) {
                let inst = &body[id];
                match printer.module[inst.ty] {
                    Type::Void => f.write_str("  ")?,
                    _ => write!(f, "  {} = ", self.value(Value::Inst(id)))?,
                }
                self.instruction(inst, f)?;
                inst.location.map_or(Ok(()), |at| write!(f, ", !dbg {}", printer.location(&body[at])))?;
                while let Some(&(_, attachment)) = attachments.next_if(|(owner, _)| *owner == id) {
                    printer.attachments(",", &[attachment]).fmt(f)?;
                }
                writeln!(f)?;
            }
        }
        Ok(())
    }

    fn instruction(&self, inst: &Inst, f: &mut Formatter<'_>) -> fmt::Result {
        let (module, ty) = (self.printer.module, self.printer.ty(inst.ty));
        match inst.op {
            Op::FNeg { value, flags } => write!(f, "fneg{} {}", fast_math(flags), self.typed(value)),
            Op::Binary { op, left, right, flags } => {
                let flags = operator_flags(op, flags);
                write!(f, "{}{flags} {}, {}", op.keyword(), self.typed(left), self.value(right))
            }
            Op::Compare { predicate, left, right, flags } => {
                if predicate.is_float() {
                    write!(f, "fcmp{}", fast_math(flags))
                } else {
                    f.write_str("icmp")
                }?;
                write!(f, " {} {}, {}", predicate.keyword(), self.typed(left), self.value(right))
            }
            Op::Cast { op, value } => {
                let op = if op == CastOp::PtrToAddr { CastOp::PtrToInt } else { op };
                write!(f, "{} {} to {ty}", op.keyword(), self.typed(value))
            }
            Op::Select { condition, then, otherwise } => {
                write!(f, "select {}", self.all([condition, then, otherwise]))
            }
            Op::Freeze(value) => write!(f, "freeze {}", self.typed(value)),
            Op::Phi(edges) => {
                let edge = |&Edge { value, block }| {
                    from_fn(move |f| write!(f, "[ {}, %{} ]", self.value(value), self.block(block)))
                };
                write!(f, "phi {ty} {}", list(module[edges].iter().map(edge)))
            }
            Op::ExtractElement { vector, index } => write!(f, "extractelement {}", self.all([vector, index])),
            Op::InsertElement { vector, element, index } => {
                write!(f, "insertelement {}", self.all([vector, element, index]))
            }
            Op::ShuffleVector { first, second, mask } => {
                write!(f, "shufflevector {}", self.all([first, second, mask]))
            }
            Op::ExtractValue { aggregate, indices } => {
                write!(f, "extractvalue {}, {}", self.typed(aggregate), list(&module[indices]))
            }
            Op::InsertValue { aggregate, member, indices } => {
                write!(f, "insertvalue {}, {}", self.all([aggregate, member]), list(&module[indices]))
            }
            Op::Call(call) => self.call(&call, inst.ty, f),
            op if op.is_terminator() => self.terminator(op, f),
            _ => self.memory(inst, f),
        }
    }

    fn terminator(&self, op: Op, f: &mut Formatter<'_>) -> fmt::Result {
        match op {
            Op::Return(None) => f.write_str("ret void"),
            Op::Return(Some(value)) => write!(f, "ret {}", self.typed(value)),
            Op::Branch(target) => write!(f, "br label %{}", self.block(target)),
            Op::BranchIf { condition, then, otherwise } => {
                let [then, otherwise] = [then, otherwise].map(|block| self.block(block));
                write!(f, "br {}, label %{then}, label %{otherwise}", self.typed(condition))
            }
            Op::Switch { selector, default, cases } => {
                writeln!(f, "switch {}, label %{} [", self.typed(selector), self.block(default))?;
                for case in &self.printer.module[cases] {
                    writeln!(f, "    {}, label %{}", self.typed(case.value), self.block(case.block))?;
                }
                f.write_str("  ]")
            }
            _ => f.write_str("unreachable"),
        }
    }

    fn memory(&self, inst: &Inst, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { printer, .. } = self;
        let volatile = |access: Access| when(access.volatile, " volatile");
        let atomic = |access: Access| when(access.ordering != Ordering::NotAtomic, " atomic");
        let order = |access: Access| self.ordering(access.ordering, access.scope);
        let end =
            |access: Access| from_fn(move |f| write!(f, "{}{}", order(access), alignment(access.align)));
        match inst.op {
            Op::Alloca { allocated, count, align } => {
                write!(f, "alloca {}", printer.ty(allocated))?;
                if printer.module.bits_of(count) != Some(1) {
                    write!(f, ", {}", self.typed(count))?;
                }
                write!(
                    f,
                    "{}{}",
                    alignment(align),
                    address_space(",", printer.module.types.address_space(inst.ty))
                )
            }
            Op::Load { pointer, access } => {
                let (ty, pointer) = (printer.ty(inst.ty), self.typed(pointer));
                write!(f, "load{}{} {ty}, {pointer}{}", atomic(access), volatile(access), end(access))
            }
            Op::Store { pointer, value, access } => {
                let operands = self.all([value, pointer]);
                write!(f, "store{}{} {operands}{}", atomic(access), volatile(access), end(access))
            }
            Op::GetElementPtr { source, base, indices, inbounds } => {
                let inbounds = when(inbounds, " inbounds");
                write!(f, "getelementptr{inbounds} {}, {}", printer.ty(source), self.typed(base))?;
                printer.module[indices].iter().try_for_each(|&index| write!(f, ", {}", self.typed(index)))
            }
            Op::Fence { ordering, scope } => write!(f, "fence{}", self.ordering(ordering, scope)),
            Op::CmpXchg { pointer, expected, new, access, failure, weak } => {
                let operands = self.all([pointer, expected, new]);
                write!(f, "cmpxchg{}{} {operands}", when(weak, " weak"), volatile(access))?;
                write!(f, "{} {}{}", order(access), failure.keyword(), alignment(access.align))
            }
            Op::AtomicRmw { op, pointer, value, access } => {
                let operands = self.all([pointer, value]);
                write!(f, "atomicrmw{} {} {operands}{}", volatile(access), op.keyword(), end(access))
            }
            _ => Err(fmt::Error),
        }
    }

    fn ordering(&self, ordering: Ordering, scope: u8) -> impl Display {
        from_fn(move |f| {
            if ordering == Ordering::NotAtomic {
                return Ok(());
            }
            if scope != Access::SYSTEM_SCOPE {
                let name = self.printer.module.sync_scopes.get(usize::from(scope));
                write!(f, " syncscope({})", quoted(name.map_or("singlethread", |name| name).bytes()))?;
            }
            write!(f, " {}", ordering.keyword())
        })
    }

    fn call(&self, call: &Call, result: TypeId, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { printer, .. } = self;
        let is_variadic = matches!(printer.module[call.signature], Type::Function { variadic: true, .. });
        let argument = |(position, &value)| {
            let attributes = printer.attributes(call.attributes, Slot::Parameter(position));
            from_fn(move |f| write!(f, "{}{attributes} {}", self.type_of(value), self.value(value)))
        };
        write!(
            f,
            "{}call{}{}{} {} {}({}){}",
            when(call.tail, "tail "),
            fast_math(call.flags),
            convention(call.convention),
            printer.attributes(call.attributes, Slot::Result),
            printer.ty(if is_variadic { call.signature } else { result }),
            self.value(call.callee),
            list((0..).zip(&printer.module[call.arguments]).map(argument)),
            printer.attribute_group(call.attributes),
        )
    }
}

/// The keyword for each bit of `flags` that is set, lowest first.
fn keywords(flags: Flags, keywords: &'static [&'static str]) -> impl Display {
    let set = keywords.iter().enumerate().filter(move |(bit, _)| flags.0 >> bit & 1 == 1);
    from_fn(move |f| set.clone().try_for_each(|(_, keyword)| f.write_str(keyword)))
}

const FAST_MATH: &[&str] = &[" fast", " nnan", " ninf", " nsz", " arcp", " contract", " afn", " reassoc"];

fn fast_math(flags: Flags) -> impl Display {
    // The lowest bit is the old way to say all of them.
    keywords(if flags.contains(Flags::FAST) { Flags(1) } else { flags }, FAST_MATH)
}

fn operator_flags(op: BinaryOp, flags: Flags) -> impl Display {
    use BinaryOp::*;
    from_fn(move |f| match op {
        Add | Sub | Mul | Shl => keywords(flags, &[" nuw", " nsw"]).fmt(f),
        UDiv | SDiv | LShr | AShr => keywords(flags, &[" exact"]).fmt(f),
        _ if op.is_float() => fast_math(flags).fmt(f),
        _ => Ok(()),
    })
}
