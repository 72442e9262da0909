#!/usr/bin/env bash
# Builds a dev wheel, installs it in a virtual environment under target/, and lints and tests it.
set -euo pipefail
cd "$(dirname "$0")/.."
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$PWD/target}
work=$CARGO_TARGET_DIR/python
if [ ! -x "$work/venv/bin/pytest" ]; then
  python3 -m venv "$work/venv"
  "$work/venv/bin/pip" install --quiet maturin mypy numpy pytest ruff
fi
PATH=$work/venv/bin:$PATH

rm -rf "$work/wheels"
maturin build --profile dev --compression-level 1 --out "$work/wheels"
pip install --quiet --force-reinstall --no-index "$work"/wheels/*.whl

ruff check python
ruff format --check python
mypy
pytest -q -p no:cacheprovider python/tests

cargo fmt --check --manifest-path python/Cargo.toml
cargo clippy --manifest-path python/Cargo.toml -- -D warnings
