//! Runs whatever validates, on made-up arguments. The generator word picks the checks and the sizes.
#![no_main]

use std::time::Duration;

use spirvkit::run::{
    Argument, Checks, Dispatch, ImageLayout, ImageType, Kernel, Options, ParameterKind, Pipe,
};
use spirvkit::spec::{Dim, Op};
use spirvkit::{Module, Section, checked};
use spirvkit_fuzz::findings::check;

spirvkit_fuzz::module_mutators!(64);
libfuzzer_sys::fuzz_target!(|input: &[u8]| -> libfuzzer_sys::Corpus { check(input, target) });

const BUFFER_BYTES: usize = 4096;

fn target(input: &[u8]) {
    let Ok(module) = Module::from_bytes(input) else { return };
    let mut rng = fastrand::Rng::with_seed(module.header().generator.into());
    let entries: Vec<_> = module.section(Section::EntryPoints).collect();
    let options = Options {
        entry: rng.choice(entries).map(|entry| entry.string(3).to_string()),
        checks: Checks { races: rng.bool(), uninit: rng.bool() },
        subgroup_size: rng.bool().then(|| 1 << rng.u8(..8)),
        ..Options::default()
    };
    let Ok(mut kernel) = checked::kernel(&module, None, &options) else { return };
    let most = [1, 3, 255][rng.usize(..3)];
    let words = (0..BUFFER_BYTES / 4).map(|_| if most == 255 { rng.u32(..) } else { rng.u32(..=most) });
    let mut memory = vec![words.flat_map(u32::to_le_bytes).collect::<Vec<_>>(); kernel.parameters().len()];
    let mut arguments: Vec<_> = memory
        .iter_mut()
        .enumerate()
        .map(|(index, bytes)| argument(&kernel, index, bytes, &mut rng))
        .collect();
    let local = kernel.work_group_size().unwrap_or([rng.u64(1..40), rng.u64(1..3), 1]);
    let dispatch = Dispatch::new([local[0].saturating_mul(rng.u64(1..3)), local[1], local[2]]).local(local);
    if let Ok(report) =
        kernel.dispatch(&dispatch.threads(1).timeout(Duration::from_millis(20)), &mut arguments)
    {
        assert_eq!(report.written.len(), arguments.len());
    }
}

fn argument<'a>(
    kernel: &Kernel,
    index: usize,
    bytes: &'a mut Vec<u8>,
    rng: &mut fastrand::Rng,
) -> Argument<'a> {
    const SAMPLERS: [&str; 4] = ["nearest", "linear,repeat", "unnormalized,border", "linear,mirror"];
    let sampler = SAMPLERS[rng.usize(..SAMPLERS.len())].parse().unwrap();
    match (kernel.parameters()[index].kind, kernel.image_type(index)) {
        (ParameterKind::Value { size, .. }, _) => {
            Argument::Value(bytes.iter().copied().cycle().take(size.min(1 << 16)).collect())
        }
        (ParameterKind::Object { op, .. }, Some(ty)) => {
            let layout = layout(&ty, rng);
            bytes.resize(layout.bytes().unwrap_or(0), 1);
            if op == Op::TypeImage {
                Argument::Image(layout, bytes)
            } else {
                Argument::SampledImage(layout, bytes, sampler)
            }
        }
        (ParameterKind::Object { op: Op::TypeSampler, .. }, _) => Argument::Sampler(sampler),
        (ParameterKind::Object { op: Op::TypePipe, .. }, _) => Argument::Pipe(Pipe::new(4, 8).unwrap()),
        (ParameterKind::Object { .. }, _) => Argument::Queue,
        (ParameterKind::Local, _) => Argument::Local(BUFFER_BYTES),
        _ => Argument::Buffer(bytes),
    }
}

fn layout(ty: &ImageType, rng: &mut fastrand::Rng) -> ImageLayout {
    let formats = match ty.component.map_or_else(|| rng.bool(), |scalar| scalar.is_float()) {
        true => ["r32f", "rgba8", "rgba16f"],
        false => ["r32ui", "rgba8i", "r64ui"],
    };
    let format = ty.format.unwrap_or_else(|| formats[rng.usize(..3)].parse().unwrap());
    let mut layout =
        ImageLayout::new(format, std::array::from_fn(|axis| if axis < ty.axes() { 4 } else { 1 }));
    layout.layers = ty.least_layers() * if ty.is_arrayed { 2 } else { 1 };
    layout.samples = if ty.is_multisampled { 2 } else { 1 };
    layout.levels = if ty.is_multisampled || ty.dim == Dim::Buffer { 1 } else { rng.u32(1..3) };
    layout
}
