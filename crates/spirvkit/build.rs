//! Links the program at a fixed address, where that is simple.
//!
//! The grammar's tables hold some ten thousand pointers. Relocating them takes a third of the time
//! that a command needs for a small shader.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let setting = |name| std::env::var(format!("CARGO_CFG_TARGET_{name}")).unwrap_or_default();
    let is_dynamic_gnu =
        setting("OS") == "linux" && setting("ENV") == "gnu" && !setting("FEATURE").contains("crt-static");
    if is_dynamic_gnu {
        println!("cargo::rustc-link-arg-bins=-no-pie");
        // With the unwinder inside, there is one library fewer to load.
        println!("cargo::rustc-link-arg-bins=-Wl,--whole-archive,-lgcc_eh,--no-whole-archive");
    }
}
