//! Views that serve all instructions of a sort.

use super::decode::{Decode, Reader};
use super::is_readable;
use crate::parameters::ImageOperands;
use crate::spec::{Class, GroupOperation, Op, OperandKind, StorageClass};
use crate::{Id, Instruction};

/// The word of the first operand with one of these names in the grammar. In all families, every
/// operand before the last takes one word.
fn position(instruction: Instruction<'_>, names: &[&str]) -> Option<usize> {
    let operands = instruction.op().entry()?.operands;
    Some(1 + operands.iter().position(|operand| names.contains(&operand.name))?)
}

fn named<'a, T: Decode<'a>>(instruction: Instruction<'a>, names: &[&str]) -> Option<T> {
    Reader::at(instruction, position(instruction, names)?).read()
}

macro_rules! families {
    ($($(#[$doc:meta])* $name:ident {
        $($(#[$fixed_doc:meta])* $fixed:ident = $at:expr;)*
        ---
        $($(#[$field_doc:meta])* $field:ident: $type:ty = $names:expr;)*
    })*) => {
        /// An instruction as a member of a family, so that one arm of a `match` serves them all.
        #[derive(Clone, Copy, Debug)]
        #[non_exhaustive]
        pub enum Family<'a> {
            $($(#[$doc])* $name($name<'a>),)*
        }

        $($(#[$doc])*
        #[derive(Clone, Copy, Debug)]
        pub struct $name<'a>(Instruction<'a>);

        impl<'a> $name<'a> {
            /// The view, if `instruction` is of this family and its words are its operands.
            pub fn new(instruction: Instruction<'a>) -> Option<Self> {
                if let Family::$name(view) = Family::new(instruction)? { Some(view) } else { None }
            }

            /// The untyped instruction.
            pub fn instruction(self) -> Instruction<'a> {
                self.0
            }

            /// Which member of the family it is.
            pub fn op(self) -> Op {
                self.0.op()
            }

            $($(#[$fixed_doc])*
            pub fn $fixed(self) -> Id {
                self.0.id(self.0.op().shape().first_argument().wrapping_add_signed($at))
            })*

            $($(#[$field_doc])*
            pub fn $field(self) -> Option<$type> {
                named(self.0, &$names)
            })*
        })*
    };
}

families! {
    /// Arithmetic, bitwise and logical operations on two operands, shifts and products included.
    Binary {
        /// The result's type.
        result_type = -2;
        /// The result.
        result = -1;
        /// The first operand.
        left = 0;
        /// The second operand.
        right = 1;
        ---
    }
    /// Comparisons of two integers or floating-point numbers.
    Compare {
        /// The result's type.
        result_type = -2;
        /// The result.
        result = -1;
        /// The first operand.
        left = 0;
        /// The second operand.
        right = 1;
        ---
    }
    /// Conversions, negations and tests of one operand.
    Unary {
        /// The result's type.
        result_type = -2;
        /// The result.
        result = -1;
        /// The operand.
        operand = 0;
        ---
        /// The class that an `OpGenericCastToPtrExplicit` casts to.
        storage_class: StorageClass = ["Storage"];
    }
    /// Atomic loads, stores, updates and flags.
    Atomic {
        /// What is accessed.
        pointer = 0;
        /// The memory scope.
        scope = 1;
        /// The memory semantics; of a compare-exchange, those for equal values.
        semantics = 2;
        ---
        /// The result, which stores lack.
        result: Id = ["Result"];
        /// The result's type.
        result_type: Id = ["Result Type"];
        /// The value to store or to combine with.
        value: Id = ["Value"];
        /// What a compare-exchange compares with.
        comparator: Id = ["Comparator"];
        /// The semantics of a compare-exchange for unequal values.
        unequal_semantics: Id = ["Unequal"];
    }
    /// Uniform and non-uniform group instructions that have an execution scope.
    Group {
        /// The execution scope.
        scope = 0;
        ---
        /// The result.
        result: Id = ["Result"];
        /// The result's type.
        result_type: Id = ["Result Type"];
        /// Whether it reduces or scans.
        operation: GroupOperation = ["Operation"];
        /// What each invocation contributes.
        value: Id = ["X", "Value", "Predicate"];
        /// The index, mask, distance or direction that picks another invocation or a bit.
        selector: Id = ["LocalId", "Invocation Id", "Index", "Mask", "Delta", "Direction"];
        /// The size of a cluster.
        cluster_size: Id = ["ClusterSize"];
    }
    /// Instructions on pipes, their reservations and their storage.
    Pipe {
        ---
        /// The result.
        result: Id = ["Result"];
        /// The result's type.
        result_type: Id = ["Result Type"];
        /// The execution scope, if a whole group takes part.
        scope: Id = ["Execution"];
        /// The pipe, or the storage to make one from.
        pipe: Id = ["Pipe", "Pipe Storage"];
        /// The reservation.
        reserve_id: Id = ["Reserve Id"];
        /// The packet's place in the reservation.
        index: Id = ["Index"];
        /// Where the packet is read to or written from.
        pointer: Id = ["Pointer"];
        /// How many packets to reserve.
        packet_count: Id = ["Num Packets"];
        /// A packet's size.
        packet_size: Id = ["Packet Size"];
        /// A packet's alignment.
        packet_alignment: Id = ["Packet Alignment"];
    }
    /// Device-side enqueue: kernels, markers, events and queries.
    Enqueue {
        ---
        /// The result.
        result: Id = ["Result"];
        /// The result's type.
        result_type: Id = ["Result Type"];
        /// The queue.
        queue: Id = ["Queue"];
        /// The range of work-items.
        nd_range: Id = ["ND Range"];
        /// The event that it acts on, or where it puts a new one.
        event: Id = ["Event", "Ret Event"];
        /// How many events it waits for.
        wait_count: Id = ["Num Events"];
        /// The events that it waits for.
        wait_events: Id = ["Wait Events"];
        /// The function to run or to ask about.
        invoke: Id = ["Invoke"];
        /// The function's first argument.
        param: Id = ["Param"];
        /// The size of what that points to.
        param_size: Id = ["Param Size"];
        /// The alignment of what that points to.
        param_align: Id = ["Param Align"];
    }
    /// Instructions that sample, read, write, query, combine or split an image.
    Image {
        /// The image or sampled image.
        image = 0;
        ---
        /// The result, which writes lack.
        result: Id = ["Result"];
        /// The result's type.
        result_type: Id = ["Result Type"];
        /// Where in the image.
        coordinate: Id = ["Coordinate", "Coordinates", "Target Coordinates"];
        /// The sampler of an `OpSampledImage`.
        sampler: Id = ["Sampler"];
        /// What is written.
        texel: Id = ["Texel"];
        /// The reference value of a depth comparison.
        depth_reference: Id = ["Dref"];
        /// The component that is gathered.
        component: Id = ["Component"];
        /// The level that an `OpImageQuerySizeLod` asks about.
        level: Id = ["Level of Detail"];
        /// The image operands.
        operands: ImageOperands = ["ImageOperands"];
    }
}

impl Unary<'_> {
    /// Whether it converts or casts.
    pub fn is_conversion(self) -> bool {
        self.op().class() == Some(Class::Conversion)
    }
}

impl<'a> Family<'a> {
    /// The family of `instruction`, if it has one and its words are its operands.
    pub fn new(instruction: Instruction<'a>) -> Option<Self> {
        let (op, entry) = (instruction.op(), instruction.op().entry()?);
        let arguments = &entry.operands[op.shape().first_argument() - 1..];
        let first = arguments.first().map_or("", |operand| operand.name);
        let ids = arguments.iter().filter(|operand| operand.kind == OperandKind::IdRef).count();
        let is_logical =
            matches!(op, Op::LogicalEqual | Op::LogicalNotEqual | Op::LogicalOr | Op::LogicalAnd);
        let computes = |class| matches!(class, Class::Arithmetic | Class::Bit | Class::RelationalAndLogical);
        let family = match entry.class? {
            Class::RelationalAndLogical if ids == 2 && !is_logical => Self::Compare(Compare(instruction)),
            class if computes(class) && ids == 2 => Self::Binary(Binary(instruction)),
            class if ids == 1 && (computes(class) || class == Class::Conversion) => {
                Self::Unary(Unary(instruction))
            }
            Class::Atomic => Self::Atomic(Atomic(instruction)),
            Class::Group | Class::NonUniform if first == "Execution" => Self::Group(Group(instruction)),
            Class::Pipe if !op.is_constant() => Self::Pipe(Pipe(instruction)),
            Class::DeviceSideEnqueue => Self::Enqueue(Enqueue(instruction)),
            Class::Image if first.ends_with("Image") || matches!(first, "Texture" | "Target") => {
                Self::Image(Image(instruction))
            }
            _ => return None,
        };
        is_readable(instruction).then_some(family)
    }
}
