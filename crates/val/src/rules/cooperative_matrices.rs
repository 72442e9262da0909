//! Cooperative matrices, in their KHR, NV, EXT and QCOM forms.

use CooperativeMatrixUse as Use;
use StorageClass as S;

use super::memory::{Access, accessed, check_access};
use super::prelude::*;
use crate::scan::availability::need_capability;

rules! {
    TYPE = "cooperative-matrix-type": "A cooperative matrix has numeric components, and a constant scope, size and use.";
    SHAPE = "cooperative-matrix-shape": "Cooperative matrices in one instruction agree in scope, size and use.";
    OPERANDS = "cooperative-matrix-operands": "Cooperative matrix instructions have the types that they take.";
    MEMORY = "cooperative-matrix-memory": "A cooperative matrix is loaded and stored with a layout and stride that fit it.";
    ARRAY = "cooperative-matrix-array": "An array that is converted to or from a cooperative matrix has its size.";
}

pub const MATRIX: Want = declared(Op::TypeCooperativeMatrixKHR);
const MATRIX_NV: Want = declared(Op::TypeCooperativeMatrixNV);
const ARRAY_OF_WORDS: Want = declared(Op::TypeArray).holding(&NUMBER.bits(16 | 32));

#[rustfmt::skip]
pub static GROUP: Group = Group {
    rules: RULES,
    rows: &[
        signature(&[Op::TypeCooperativeMatrixKHR, Op::TypeCooperativeMatrixNV], TYPE,
            &[ANY, INT.constant(), INT.constant(), INT.constant(), INT.constant()]),
        check(&[Op::TypeCooperativeMatrixKHR, Op::TypeCooperativeMatrixNV], declaration),
        check(&[Op::CooperativeMatrixLengthKHR], |at| length(at, Op::TypeCooperativeMatrixKHR)),
        check(&[Op::CooperativeMatrixLengthNV], |at| length(at, Op::TypeCooperativeMatrixNV)),
        signature(&[Op::CooperativeMatrixLoadKHR], MEMORY, &[MATRIX, ANY, INT32.constant(), INT]),
        signature(&[Op::CooperativeMatrixStoreKHR], MEMORY, &[ANY, MATRIX, INT32.constant(), INT]),
        signature(&[Op::CooperativeMatrixLoadNV], MEMORY, &[MATRIX_NV, ANY, INT, BOOL.constant()]),
        signature(&[Op::CooperativeMatrixStoreNV], MEMORY, &[ANY, MATRIX_NV, INT, BOOL.constant()]),
        check(&[Op::CooperativeMatrixLoadKHR, Op::CooperativeMatrixLoadNV], |at| transfer(at, 3, 1, 4)),
        check(&[Op::CooperativeMatrixStoreKHR, Op::CooperativeMatrixStoreNV], |at| transfer(at, 1, 2, 3)),
        signature(&[Op::CooperativeMatrixMulAddKHR], OPERANDS, &[MATRIX; 4]),
        signature(&[Op::CooperativeMatrixMulAddNV], OPERANDS, &[MATRIX_NV; 4]),
        check(&[Op::CooperativeMatrixMulAddKHR, Op::CooperativeMatrixMulAddNV], multiply_add),
        signature(&[Op::CooperativeMatrixConvertUseEXT], OPERANDS, &[MATRIX, MATRIX.width_of(0)]),
        check(&[Op::CooperativeMatrixConvertUseEXT], convert_use),
        check(&[Op::Decorate], transposed),
        signature(&[Op::CooperativeMatrixTransposeNV, Op::CooperativeMatrixReduceEXT],
            OPERANDS, &[MATRIX, MATRIX.component_of(0)]),
        check(&[Op::CooperativeMatrixConvertUseEXT, Op::CooperativeMatrixTransposeNV], check_conversion),
        check(&[Op::CooperativeMatrixReduceEXT], reduce),
        signature(&[Op::CooperativeMatrixPerElementOpEXT], OPERANDS, &[MATRIX, RESULT]),
        check(&[Op::CooperativeMatrixPerElementOpEXT], per_element),
        signature(&[Op::CooperativeMatrixGetCoordinateEXT], OPERANDS, &[INT32.vector_of(2), MATRIX, INT32]),
        signature(&[Op::BitCastArrayQCOM], ARRAY, &[ARRAY_OF_WORDS; 2]),
        check(&[Op::BitCastArrayQCOM], cast_array),
        signature(&[Op::ExtractSubArrayQCOM], ARRAY, &[ARRAY_OF_WORDS, ARRAY_OF_WORDS.element_of(0), INT32]),
        signature(&[Op::CompositeConstructCoopMatQCOM], ARRAY, &[MATRIX, declared(Op::TypeArray)]),
        check(&[Op::CompositeConstructCoopMatQCOM], |at| as_array(at, at.result_ty(), at.type_at(3))),
        signature(&[Op::CompositeExtractCoopMatQCOM], ARRAY, &[declared(Op::TypeArray), MATRIX]),
        check(&[Op::CompositeExtractCoopMatQCOM], |at| as_array(at, at.type_at(3), at.result_ty())),
    ],
    module: None,
};

/// A matrix type's operands, where they are not specialisation constants.
#[derive(Clone, Copy)]
struct Dimensions {
    scope: Option<u64>,
    rows: Option<u64>,
    columns: Option<u64>,
    usage: Option<Use>,
}

impl Dimensions {
    fn of(cx: &Context<'_>, matrix: &Type) -> Self {
        let [scope, rows, columns, usage] = [3, 4, 5, 6].map(|word| cx.def(matrix.id).constant_at(word));
        Self { scope, rows, columns, usage: usage.map(|usage| Use(usage as u32)) }
    }
}

/// Demands that two values be equal, if both are known.
pub fn agree<T: PartialEq + std::fmt::Display>(
    at: Site<'_>,
    rule: Rule,
    what: &str,
    left: Option<T>,
    right: Option<T>,
) -> Check {
    let (Some(left), Some(right)) = (left, right) else { return Ok(()) };
    require!(at, left == right, rule, "{what} must be the same, but are {left} and {right}");
    Ok(())
}

fn declaration(at: Site<'_>) -> Check {
    let (cx, component) = (at.cx, at.cx.ty(at.id(2)));
    require!(at, NUMBER.admits(cx, component), TYPE, "the component must be a number, but is {component}");
    let needed: &[Capability] = match component.encoding {
        Some(FPEncoding::BFloat16KHR) => &[Capability::BFloat16CooperativeMatrixKHR],
        Some(FPEncoding::Float8E4M3EXT | FPEncoding::Float8E5M2EXT) => {
            &[Capability::Float8CooperativeMatrixEXT]
        }
        _ => &[],
    };
    need_capability(at, format_args!("a cooperative matrix of {component}"), needed)?;
    let scope = at.constant_at(3).map(|scope| Scope(scope as u32));
    if let Some(scope) = scope.filter(|_| at.op() == Op::TypeCooperativeMatrixKHR) {
        let rule = TYPE.vuid("StandaloneSpirv-Scope-12243");
        require!(
            at,
            matches!(scope, Scope::Workgroup | Scope::Subgroup),
            rule,
            "the scope must be Workgroup or Subgroup, not {scope}"
        );
    }
    if scope == Some(Scope::Workgroup) {
        for entry in &cx.entry_points {
            let (name, by_id) = (entry.name, entry.mode(ExecutionMode::LocalSizeId));
            let is_sized = by_id.is_some() || entry.has_mode(ExecutionMode::LocalSize);
            require!(
                at,
                is_sized,
                TYPE,
                "the scope is Workgroup, but {name:?} has no LocalSize or LocalSizeId"
            );
            let late = by_id
                .and_then(|mode| mode.ids_from(3).iter().find(|&&size| cx.def(size).index() > at.index()));
            require!(
                at,
                late.is_none(),
                TYPE,
                "the work-group size of {name:?} must be declared before this type"
            );
        }
    }
    Ok(())
}

fn length(at: Site<'_>, op: Op) -> Check {
    at.expect(1, OPERANDS, &UINT32)?;
    let (id, found) = (at.id(3), at.cx.op_of(at.id(3)));
    require!(at, found == op, OPERANDS, "{id} must be an {op}, but is an {found}");
    Ok(())
}

/// The pointer in `word`, which must be into storage that invocations share.
pub fn shared_pointer<'c>(at: Site<'c>, word: usize, rule: Rule) -> Check<&'c Type> {
    let pointer = accessed(at, word)?;
    at.expect(word, rule, &POINTER.in_storage(&[S::Workgroup, S::StorageBuffer, S::PhysicalStorageBuffer]))?;
    Ok(pointer)
}

/// A load or a store, given the words of its pointer, its matrix and the two operands after them.
fn transfer(at: Site<'_>, word: usize, matrix: usize, layout: usize) -> Check {
    let is_khr = matches!(at.op(), Op::CooperativeMatrixLoadKHR | Op::CooperativeMatrixStoreKHR);
    let pointer = if is_khr && !at.cx.is_vulkan() {
        accessed(at, word)?
    } else {
        shared_pointer(at, word, MEMORY.vuid("StandaloneSpirv-Pointer-08973"))?
    };
    at.expect(word, MEMORY, &POINTER.holding(&NUMBERS))?;
    if let Some(kind) = at.constant_at(layout).filter(|_| is_khr) {
        strided(at, CooperativeMatrixLayout(kind as u32), layout + 1, at.type_at(matrix))?;
    }
    let access = if matrix == 1 { Access::read(pointer) } else { Access::write(pointer) };
    if layout + 2 < at.words().len() { check_access(at, layout + 2, access, &Type::NONE) } else { Ok(()) }
}

fn strided(at: Site<'_>, layout: CooperativeMatrixLayout, word: usize, matrix: &Type) -> Check {
    use CooperativeMatrixLayout as L;
    require!(
        at,
        word < at.words().len() || layout.name().is_none(),
        MEMORY,
        "the layout {layout} needs a stride"
    );
    if !matches!(layout, L::RowBlockedInterleavedARM | L::ColumnBlockedInterleavedARM) {
        return Ok(());
    }
    at.expect(word, MEMORY, &INT.constant())?;
    let Some(stride) = at.constant_at(word) else { return Ok(()) };
    require!(
        at,
        matches!(stride, 1 | 2 | 4),
        MEMORY,
        "the stride of {layout} must be 1, 2 or 4, but is {stride}"
    );
    let (size, across) = (Dimensions::of(at.cx, matrix), u64::from(128 / matrix.width.max(1)));
    let block =
        if layout == L::RowBlockedInterleavedARM { [4, across * stride] } else { [4 * stride, across] };
    for (what, count, unit) in [("rows", size.rows, block[0]), ("columns", size.columns, block[1])] {
        let fits = count.is_none_or(|count| count.is_multiple_of(unit));
        require!(
            at,
            fits,
            MEMORY,
            "with this layout and stride the {what} of {matrix} must be a multiple of {unit}"
        );
    }
    Ok(())
}

fn multiply_add(at: Site<'_>) -> Check {
    let [result, a, b, c] = [1, 3, 4, 5].map(|word| Dimensions::of(at.cx, at.type_at(word)));
    let all_agree = |what, values: &[Option<u64>]| {
        let first = values.iter().copied().flatten().next();
        values.iter().try_for_each(|&value| agree(at, SHAPE, what, first, value))
    };
    all_agree("the scopes", &[result.scope, a.scope, b.scope, c.scope])?;
    all_agree("the rows of the result, A and C", &[result.rows, a.rows, c.rows])?;
    all_agree("the columns of the result, B and C", &[result.columns, b.columns, c.columns])?;
    agree(at, SHAPE, "the columns of A and the rows of B", a.columns, b.rows)?;
    let accumulator = Use::MatrixAccumulatorKHR;
    let uses = [
        ("A", a, Use::MatrixAKHR),
        ("B", b, Use::MatrixBKHR),
        ("C", c, accumulator),
        ("the result", result, accumulator),
    ];
    for (name, matrix, wanted) in uses {
        let found = matrix.usage.unwrap_or(wanted);
        require!(at, found == wanted, SHAPE, "the use of {name} must be {wanted}, but is {found}");
    }
    Ok(())
}

/// Demands that the result and the operand in `word` be matrices of one shape.
pub fn check_same_shape(at: Site<'_>, word: usize) -> Check {
    let (result, input) = same_size(at, word, false)?;
    agree(at, SHAPE, "the uses", result.usage, input.usage)
}

fn same_size(at: Site<'_>, word: usize, is_transposed: bool) -> Check<(Dimensions, Dimensions)> {
    let (left, right) = (at.result_ty(), at.type_at(word));
    require!(at, left.op == right.op, SHAPE, "{left} is an {}, but {right} is an {}", left.op, right.op);
    let [result, input] = [left, right].map(|matrix| Dimensions::of(at.cx, matrix));
    let (rows, columns) =
        if is_transposed { (input.columns, input.rows) } else { (input.rows, input.columns) };
    agree(at, SHAPE, "the scopes", result.scope, input.scope)?;
    agree(at, SHAPE, "the rows", result.rows, rows)?;
    agree(at, SHAPE, "the columns", result.columns, columns)?;
    Ok((result, input))
}

/// The shapes in a conversion of the matrix in word 3, which may also change its use.
pub fn check_conversion(at: Site<'_>) -> Check {
    let (cx, op) = (at.cx, at.op());
    let is_decorated = cx.decorations.has(at.id(2), Decoration::CooperativeMatrixTransposeEXT);
    let (result, input) = same_size(at, 3, is_decorated || op == Op::CooperativeMatrixTransposeNV)?;
    let (Some(to), Some(from)) = (result.usage, input.usage) else { return Ok(()) };
    let (from_accumulator, to_accumulator) =
        (from == Use::MatrixAccumulatorKHR, to == Use::MatrixAccumulatorKHR);
    let is_change = from_accumulator && !to_accumulator
        || to_accumulator && !from_accumulator && cx.has(Capability::CooperativeMatrixConversionsEXT);
    let may_change = cx
        .has_any(&[Capability::CooperativeMatrixConversionsEXT, Capability::CooperativeMatrixConversionsNV]);
    let is_allowed = match op {
        Op::CooperativeMatrixTransposeNV => to == Use::MatrixBKHR && from_accumulator,
        _ if is_decorated => is_change && from_accumulator,
        Op::CooperativeMatrixConvertUseEXT => is_change,
        _ => to == from || is_change && may_change && op != Op::Bitcast,
    };
    require!(at, is_allowed, SHAPE, "this cannot turn a {from} into a {to}");
    Ok(())
}

fn convert_use(at: Site<'_>) -> Check {
    let (result, input) = (at.result_ty(), at.type_at(3));
    let is_alike =
        result.component == input.component || result.kind & kind::INT != 0 && input.kind & kind::INT != 0;
    require!(at, is_alike, OPERANDS, "the components of {input} and {result} may differ only in signedness");
    let [to, from] = [result, input].map(|matrix| at.cx.def(matrix.id).id(6));
    require!(at, to != from, SHAPE, "the use must change, but is {to} in both types");
    Ok(())
}

fn transposed(at: Site<'_>) -> Check {
    if at.word(2) == Decoration::CooperativeMatrixTransposeEXT.0 {
        let target = at.def_at(1);
        let is_conversion = target.op().class() == Some(Class::Conversion) && target.op() != Op::Bitcast
            || target.op() == Op::CooperativeMatrixConvertUseEXT;
        let is_allowed = is_conversion && target.result_ty().op == Op::TypeCooperativeMatrixKHR;
        require!(
            at,
            is_allowed,
            SHAPE,
            "only a cooperative matrix conversion can transpose, but {} is an {}",
            at.id(1),
            target.op()
        );
    }
    Ok(())
}

/// The result and parameter types of the function in `word`.
pub fn callback<'c>(at: Site<'c>, word: usize, rule: Rule) -> Check<(&'c Type, &'c [Id])> {
    let function = at.def_at(word);
    require!(
        at,
        function.op() == Op::Function,
        rule,
        "{} must be a function, but is an {}",
        at.id(word),
        function.op()
    );
    Ok((function.result_ty(), function.def_at(4).instruction.ids_from(3)))
}

fn reduce(at: Site<'_>) -> Check {
    use CooperativeMatrixReduce as R;
    let ([result, input], mask) = ([1, 3].map(|word| Dimensions::of(at.cx, at.type_at(word))), R(at.word(4)));
    agree(at, SHAPE, "the scopes", result.scope, input.scope)?;
    let is_accumulator = [result, input]
        .iter()
        .all(|matrix| matrix.usage.is_none_or(|usage| usage == Use::MatrixAccumulatorKHR));
    require!(at, is_accumulator, SHAPE, "both matrices must have the use MatrixAccumulatorKHR");
    match mask {
        R::Row => agree(at, SHAPE, "the rows", result.rows, input.rows)?,
        R::Column => agree(at, SHAPE, "the columns", result.columns, input.columns)?,
        R::CooperativeMatrixReduce2x2 => {
            let twice = |count: u64| count.saturating_mul(2);
            agree(at, SHAPE, "twice the result's rows and the matrix's", result.rows.map(twice), input.rows)?;
            agree(
                at,
                SHAPE,
                "twice the result's columns and the matrix's",
                result.columns.map(twice),
                input.columns,
            )?;
        }
        _ => require!(at, mask == R::Row | R::Column, OPERANDS, "a matrix cannot be reduced by {mask}"),
    }
    let (component, (returned, parameters)) = (at.result_ty().component, callback(at, 5, OPERANDS)?);
    let fits = returned.id == component && parameters == [component; 2];
    require!(at, fits, OPERANDS, "{} must take two {component} and return one", at.id(5));
    Ok(())
}

fn per_element(at: Site<'_>) -> Check {
    let (cx, matrix, function, (returned, parameters)) =
        (at.cx, at.result_ty(), at.id(4), callback(at, 4, OPERANDS)?);
    require!(
        at,
        returned.id == matrix.component,
        OPERANDS,
        "{function} must return {}, but returns {returned}",
        matrix.component
    );
    let (extras, count) = (at.ids_from(5), parameters.len());
    require!(
        at,
        count == extras.len() + 3,
        OPERANDS,
        "{function} must have {} parameters, but has {count}",
        extras.len() + 3
    );
    let has_position = parameters.iter().take(2).all(|&parameter| INT32.admits(cx, cx.ty(parameter)));
    require!(at, has_position, OPERANDS, "the first two parameters of {function} must be 32-bit integers");
    for (&argument, &parameter) in [at.id(3)].iter().chain(extras).zip(parameters.iter().skip(2)) {
        let ty = cx.type_of(argument);
        require!(
            at,
            !ty.is_cooperative_matrix() || ty == matrix,
            OPERANDS,
            "{argument} must be {matrix}, but has type {ty}"
        );
        let passed = if ty == matrix { ty.component } else { ty.id };
        require!(
            at,
            passed == parameter,
            OPERANDS,
            "{function} must take {passed} for {argument}, but takes {parameter}"
        );
    }
    Ok(())
}

fn cast_array(at: Site<'_>) -> Check {
    let bits = |array: &Type| {
        (array.count > 0).then(|| u64::from(array.count) * u64::from(at.cx.element(array).width))
    };
    agree(at, ARRAY, "the bits in the arrays", bits(at.result_ty()), bits(at.type_at(3)))
}

/// An invocation's row of a matrix (of B, its column) as an array of components, or packed in words.
fn as_array(at: Site<'_>, matrix: &Type, array: &Type) -> Check {
    let (cx, size) = (at.cx, Dimensions::of(at.cx, matrix));
    let (element, component) = (cx.element(array), cx.ty(matrix.component));
    let is_packed = UINT32.admits(cx, element);
    require!(
        at,
        is_packed || element == component,
        ARRAY,
        "the elements must be {component} or 32-bit unsigned, but are {element}"
    );
    let Some(usage) = size.usage else { return Ok(()) };
    let is_accumulator = usage == Use::MatrixAccumulatorKHR;
    let integer = INT.bits(if is_accumulator { 32 } else { 8 });
    let is_allowed = integer.admits(cx, component) || FLOAT.bits(16 | 32).admits(cx, component);
    require!(
        at,
        is_allowed,
        ARRAY,
        "the components of a {usage} must be {integer} or a 16- or 32-bit float, not {component}"
    );
    let length = if usage == Use::MatrixBKHR { size.rows } else { size.columns };
    let bits = length.map(|length| length.saturating_mul(component.width.into()));
    require!(
        at,
        is_accumulator || bits.is_none_or(|bits| bits == 256),
        ARRAY,
        "an invocation's part of {matrix} must be 256 bits"
    );
    let array_bits = (array.count > 0).then(|| u64::from(array.count) * u64::from(element.width));
    agree(at, ARRAY, "the bits in an invocation's part of the matrix and in the array", bits, array_bits)
}
