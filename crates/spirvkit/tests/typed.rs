//! Views of instructions that are odd, unknown or damaged.
#![cfg(feature = "typed")]

use spirvkit::parameters::{Decoration, MemoryAccess};
use spirvkit::spec::{self, ExtInstSet, LinkageType, Op, StorageClass};
use spirvkit::typed::{Atomic, Image, View, op, opencl};
use spirvkit::{Context, Id, Instruction};

fn instruction(op: Op, operands: &[u32]) -> Instruction<'static> {
    let words = [&[Instruction::first_word(op, 1 + operands.len())], operands].concat();
    Instruction::new(words.leak(), 0, Context::Set(ExtInstSet::OpenClStd))
}

#[test]
fn operands_are_found_after_strings_and_parameters() {
    let entry_point =
        op::EntryPoint::new(instruction(Op::EntryPoint, &[6, 1, 0x6e69_616d, 0, 8, 9])).unwrap();
    assert_eq!((&*entry_point.name().text(), entry_point.interface()), ("main", &[Id(8), Id(9)][..]));
    let copy = op::CopyMemory::new(instruction(Op::CopyMemory, &[1, 2, 3, 16, 2, 8])).unwrap();
    assert_eq!(copy.memory_access(), Some(MemoryAccess::NONE.volatile().aligned(16)));
    assert_eq!(copy.memory_access_2(), Some(MemoryAccess::NONE.aligned(8)));
    let decorate = op::Decorate::new(instruction(Op::Decorate, &[1, 41, 0x66, 1])).unwrap();
    assert_eq!(decorate.decoration(), Decoration::LinkageAttributes("f".into(), LinkageType::Import));
}

#[test]
fn families_name_what_only_some_members_have() {
    let exchange = Atomic::new(instruction(Op::AtomicCompareExchange, &[1, 2, 3, 4, 5, 6, 7, 8])).unwrap();
    assert_eq!(
        (exchange.semantics(), exchange.value(), exchange.comparator()),
        (Id(5), Some(Id(7)), Some(Id(8)))
    );
    let store = Atomic::new(instruction(Op::AtomicStore, &[1, 2, 3, 4])).unwrap();
    assert_eq!((store.result(), store.pointer(), store.value()), (None, Id(1), Some(Id(4))));
    let sample = Image::new(instruction(Op::ImageSampleDrefExplicitLod, &[1, 2, 3, 4, 5, 2, 6])).unwrap();
    assert_eq!((sample.depth_reference(), sample.operands().unwrap().lod), (Some(Id(5)), Some(Id(6))));
}

#[test]
fn unknown_values_are_readable_only_where_they_move_nothing() {
    let pointer = op::TypePointer::new(instruction(Op::TypePointer, &[1, 999, 2])).unwrap();
    assert_eq!((pointer.storage_class(), pointer.ty()), (StorageClass(999), Id(2)));
    let decorate = op::Decorate::new(instruction(Op::Decorate, &[1, 999, 7, 8])).unwrap();
    assert_eq!(decorate.decoration(), Decoration::Other(spec::Decoration(999), &[7, 8]));
    assert!(matches!(instruction(Op::ExtInst, &[1, 2, 3, 999, 5]).view(), View::ExtInst(_)));
    // The last word may be the initialiser, or a parameter of the class.
    assert!(op::Variable::new(instruction(Op::Variable, &[1, 2, 999, 3])).is_none());
    assert!(matches!(instruction(Op(0xfff0), &[]).view(), View::Unreadable(_)));
}

#[test]
fn too_few_or_too_many_words_give_no_view() {
    for op in Op::all() {
        for count in 0..24 {
            for word in [0, 1, 2, u32::MAX] {
                let found = instruction(op, &vec![word; count]);
                let is_unreadable = matches!(found.view(), View::Unreadable(_));
                match found.check() {
                    Ok(()) => assert!(!is_unreadable, "{found:?}"),
                    Err(error) if error.is_unknown() && count + 1 >= op.shape().min_words.into() => {}
                    Err(_) => assert!(is_unreadable && found.family().is_none(), "{found:?}"),
                }
            }
        }
    }
    assert!(opencl::Fma::new(instruction(Op::ExtInst, &[1, 2, 3, 26, 4, 5])).is_none());
    assert!(opencl::Fma::new(instruction(Op::ExtInst, &[1, 2, 3, 26, 4, 5, 6])).is_some());
}
