//! Counts the instructions of the module on standard input.

use std::io::Read;

fn main() {
    let mut bytes = Vec::new();
    std::io::stdin().read_to_end(&mut bytes).unwrap();
    #[cfg(feature = "spirvkit")]
    println!("{}", spirvkit::Module::from_bytes(&bytes).unwrap().instructions().count());
    #[cfg(feature = "rspirv")]
    println!("{}", rspirv::dr::load_bytes(&bytes).unwrap().all_inst_iter().count());
}
