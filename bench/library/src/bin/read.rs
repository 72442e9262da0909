//! Loads each module named and visits every operand, with spirvkit, rspirv and rspirv2.

use std::error::Error;
use std::hint::black_box;
use std::path::PathBuf;
use std::time::Duration;

use rspirv::binary::{Consumer, ParseAction};
use rspirv2::core::inst_set::CoreInstSet;
use spirvkit_bench::best_time;

const ROUNDS: u32 = 15;

fn main() -> Result<(), Box<dyn Error>> {
    println!("| Module | spirvkit | rspirv | rspirv2 | Ratio to the faster | Floor | Goal |");
    println!("|---|---|---|---|---|---|---|");
    for path in std::env::args_os().skip(1).map(PathBuf::from) {
        let bytes = std::fs::read(&path)?;
        let time = |read: fn(&[u8]) -> Option<()>| read(&bytes).map(|()| best_time(ROUNDS, || read(&bytes)));
        let ours = time(with_spirvkit).ok_or_else(|| format!("{} is not a module", path.display()))?;
        let peers = [time(with_rspirv), time(with_rspirv2)];
        let rate = |time: Duration| format!("{:.0} MB/s", bytes.len() as f64 / time.as_secs_f64() / 1e6);
        let [rspirv, rspirv2] = peers.map(|time| time.map_or("refused".into(), rate));
        let ratio =
            peers.into_iter().flatten().min().map(|peer| format!("{:.1}x", peer.div_duration_f64(ours)));
        let name = path.file_stem().unwrap_or_default().display();
        println!(
            "| {name} | {} | {rspirv} | {rspirv2} | {} | 2x | 3x |",
            rate(ours),
            ratio.unwrap_or_default()
        );
    }
    Ok(())
}

fn with_spirvkit(bytes: &[u8]) -> Option<()> {
    let module = spirvkit::Module::from_bytes(bytes).ok()?;
    for instruction in module.instructions() {
        instruction.operands().for_each(|operand| _ = black_box((operand.kind, operand.word())));
    }
    Some(())
}

/// Its streaming parser, which is faster than loading a `dr::Module`.
fn with_rspirv(bytes: &[u8]) -> Option<()> {
    rspirv::binary::parse_bytes(bytes, &mut Visitor).ok()
}

struct Visitor;

impl Consumer for Visitor {
    fn initialize(&mut self) -> ParseAction {
        ParseAction::Continue
    }

    fn finalize(&mut self) -> ParseAction {
        ParseAction::Continue
    }

    fn consume_header(&mut self, _: rspirv::dr::ModuleHeader) -> ParseAction {
        ParseAction::Continue
    }

    fn consume_instruction(&mut self, instruction: rspirv::dr::Instruction) -> ParseAction {
        instruction.operands.iter().for_each(|operand| _ = black_box(operand));
        ParseAction::Continue
    }
}

/// Loading unchecked spares it one of two decodings; iterating decodes every operand.
fn with_rspirv2(bytes: &[u8]) -> Option<()> {
    let module = rspirv2::module::Module::<CoreInstSet>::from_bytes_unchecked(bytes).ok()?;
    module.iter().for_each(|instruction| _ = black_box(&instruction));
    Some(())
}
