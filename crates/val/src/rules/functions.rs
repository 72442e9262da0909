//! Functions, calls and returns (sections 3.3.9 and 3.3.17).

use spirvkit_core::Section;

use super::composites::match_logically;
use super::logical_pointers::{are_restricted, is_logical, may_vary};
use super::prelude::*;

rules! {
    SIGNATURE = "function-signature": "A function's result type and parameters are those of its function type.";
    USE = "function-use": "Functions and their types are used only by the instructions that take them.";
    CALL = "function-call": "A call has the argument and result types of its function.";
    ARGUMENT = "function-pointer-argument": "A logical pointer argument is a memory object in storage that can be passed.";
    RETURN = "return": "A function returns a value of its result type, or none if that is void.";
    PARAMETERS = "function-parameters" extra: "A function leaves out none of the parameters of its type.";
}

pub static GROUP: Group =
    Group { rules: RULES, rows: &[check(&[Op::FunctionCall], call)], module: Some(check_module) };

fn check_module(cx: &Context<'_>) {
    cx.module.functions().for_each(|function| drop(check_function(cx, function)));
    for found in &cx.watched_uses {
        let _ = match cx.op_of(found.id) {
            Op::Function => check_use(cx.site_at(found.user), found.id),
            Op::TypeFunction => check_type_use(cx.site_at(found.user), found.id),
            _ => Ok(()),
        };
    }
}

fn check_type_use(at: Site<'_>, ty: Id) -> Check {
    let is_allowed = match at.op() {
        Op::Function | Op::AsmINTEL => true,
        Op::TypePointer => at.cx.has(Capability::FunctionPointersINTEL),
        op => at.is_non_semantic() || matches!(Section::of(op), Section::Names | Section::Annotations),
    };
    require!(at, is_allowed, USE, "the function type {ty} can only be the type of a function");
    Ok(())
}

fn check_function(cx: &Context<'_>, function: spirvkit_core::Function<'_>) -> Check {
    let at = cx.site(function.definition());
    let (result, declared) = (at.result_ty(), at.def_at(4));
    require!(
        at,
        declared.op() == Op::TypeFunction,
        SIGNATURE,
        "{} must be a function type, but is an {}",
        at.id(4),
        declared.op()
    );
    let returned = cx.ty(declared.id(2));
    require!(
        at,
        result == returned,
        SIGNATURE,
        "the result must be {returned}, as in {}, but is {result}",
        at.id(4)
    );
    let (wanted, count) = (declared.ids_from(3), function.parameters().count());
    let rule = if count < wanted.len() { PARAMETERS } else { SIGNATURE };
    require!(
        at,
        count == wanted.len(),
        rule,
        "{} has {} parameters, but the function has {count}",
        at.id(4),
        wanted.len()
    );
    for (parameter, &wanted) in function.parameters().map(|parameter| cx.site(parameter)).zip(wanted) {
        let (found, wanted) = (parameter.result_ty(), cx.ty(wanted));
        require!(
            parameter,
            found == wanted,
            SIGNATURE,
            "the type must be {wanted}, as in {}, but is {found}",
            at.id(4)
        );
    }
    for terminator in function.blocks().filter_map(|block| block.terminator()) {
        let _ = check_return(cx.site(terminator), result);
    }
    Ok(())
}

fn check_use(at: Site<'_>, function: Id) -> Check {
    let is_allowed = match at.op() {
        Op::FunctionCall | Op::ConstantFunctionPointerINTEL | Op::CooperativeMatrixLoadTensorNV => true,
        Op::CooperativeMatrixPerElementOpEXT | Op::CooperativeMatrixReduceEXT => true,
        op if op.is_ext_inst() => {
            at.is_non_semantic() || at.extended().is_some_and(|(set, _)| set.is_debug_info())
        }
        op if (Op::EnqueueKernel..=Op::GetKernelPreferredWorkGroupSizeMultiple).contains(&op) => true,
        Op::GetKernelLocalSizeForSubgroupCount | Op::GetKernelMaxNumSubgroups => true,
        op => Section::of(op) < Section::Globals,
    };
    require!(at, is_allowed, USE, "the function {function} is not a value that this instruction can take");
    Ok(())
}

fn check_return(at: Site<'_>, wanted: &Type) -> Check {
    let cx = at.cx;
    match at.op() {
        Op::Return => require!(
            at,
            wanted.op == Op::TypeVoid,
            RETURN,
            "the function must return {wanted}, but this returns nothing"
        ),
        Op::ReturnValue => {
            let (id, found) = (at.id(1), at.type_at(1));
            require!(
                at,
                found == wanted,
                RETURN,
                "the function must return {wanted}, but {id} has type {found}"
            );
            require!(at, found.op != Op::TypeVoid, RETURN, "a void function returns with OpReturn");
            if found.is_pointer()
                && cx.addressing == AddressingModel::Logical
                && !cx.options.relaxes_logical_pointers()
            {
                let is_allowed = may_vary(cx, found);
                require!(at, is_allowed, RETURN, "{found} can be returned only as a variable pointer");
            }
        }
        _ => {}
    }
    Ok(())
}

fn call(at: Site<'_>) -> Check {
    let (cx, id, callee) = (at.cx, at.id(3), at.def_at(3));
    require!(at, callee.op() == Op::Function, CALL, "{id} must be a function, but is an {}", callee.op());
    let (result, returned) = (at.result_ty(), callee.result_ty());
    require!(at, result == returned, CALL, "{id} returns {returned}, but the result is {result}");
    let (wanted, arguments) = (callee.def_at(4).instruction.ids_from(3), at.ids_from(4));
    require!(
        at,
        wanted.len() == arguments.len(),
        CALL,
        "{id} takes {} arguments, but gets {}",
        wanted.len(),
        arguments.len()
    );

    for (&wanted, &argument) in wanted.iter().zip(arguments) {
        let found = cx.type_of(argument);
        if found.id != wanted {
            let wanted = cx.ty(wanted);
            let is_alike = cx.options.before_hlsl_legalization
                && (found.op, wanted.op) == (Op::TypePointer, Op::TypePointer)
                && is_decorated_like(cx, found.id, wanted.id)
                && match_logically(cx, cx.element(found), cx.element(wanted), |a, b| {
                    is_decorated_like(cx, a, b)
                });
            require!(at, is_alike, CALL, "{id} takes {wanted}, but {argument} has type {found}");
        }
        if are_restricted(cx) && is_logical(found) {
            pointer_argument(at, argument, found)?;
        }
    }
    Ok(())
}

/// Whether the type of an argument has all decorations of its parameter's.
fn is_decorated_like(cx: &Context<'_>, argument: Id, parameter: Id) -> bool {
    let described =
        |id| cx.decorations.with_members(id).map(|found| (found.kind, found.member, found.parameters));
    described(parameter).all(|wanted| described(argument).any(|found| found == wanted))
}

fn pointer_argument(at: Site<'_>, argument: Id, ty: &Type) -> Check {
    use StorageClass as S;
    let (cx, may_vary) = (at.cx, may_vary(at.cx, ty));
    let always = [
        S::UniformConstant,
        S::Function,
        S::Private,
        S::Workgroup,
        S::AtomicCounter,
        S::TileImageEXT,
        S::TileAttachmentQCOM,
    ];
    require!(
        at,
        may_vary || ty.points_into(&always),
        ARGUMENT,
        "{argument} has type {ty}, which cannot be passed"
    );
    let op = cx.op_of(argument);
    let is_object = matches!(op, Op::Variable | Op::UntypedVariableKHR | Op::FunctionParameter);
    let is_allowed = is_object || may_vary || ty.points_into(&[S::UniformConstant]);
    require!(
        at,
        is_allowed,
        ARGUMENT,
        "a pointer argument must be a variable or a parameter, but {argument} is an {op}"
    );
    Ok(())
}
