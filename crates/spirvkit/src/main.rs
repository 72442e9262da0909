//! The `spirvkit` program.

fn main() -> std::process::ExitCode {
    spirvkit::cli::main(std::env::args_os()).into()
}

/// The progress bar's one need of the system's maths library. Loading that would add a tenth to the
/// time of a small job.
// SAFETY: it takes the place of the C function, with the same signature and meaning.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[allow(unsafe_code)]
#[unsafe(no_mangle)]
extern "C" fn pow(base: f64, exponent: f64) -> f64 {
    libm::pow(base, exponent)
}
