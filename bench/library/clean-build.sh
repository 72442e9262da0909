#!/usr/bin/env bash
# Times a clean release build of a program that only reads modules, on spirvkit and on rspirv.
set -euo pipefail
cd "$(dirname "$0")/reader"
cargo fetch --quiet
for library in spirvkit rspirv; do
    cargo clean --quiet
    TIMEFORMAT="$library: %R s elapsed, %U s user, %S s system"
    time RUSTC_WRAPPER= cargo build --quiet --release --features "$library"
done
cargo clean --quiet
