//! The result code of each validation rule.

use spirvkit::val::Report;

use crate::boundary::{Failure, Status};

/// Each rule has the code that libSPIRV-Tools most often gives for it. Those not listed are invalid data.
#[rustfmt::skip]
const CODES: &[(Status, &[&str])] = &[
    (Status::INVALID_ID, &[
        "abort-message", "access-chain", "access-chain-index", "access-decoration", "array-length",
        "barrier-stage", "binding-missing", "block-layout-alignment", "block-layout-forbidden",
        "block-layout-missing", "block-layout-open-vector", "block-layout-overlap", "block-layout-straddle",
        "block-nested", "branch", "branch-target", "built-in-structure", "clspv-reflection", "component",
        "composite-constituents", "constant-composite", "constant-type", "cooperative-matrix-memory",
        "cooperative-matrix-operands", "cooperative-matrix-type", "cooperative-vector", "copy",
        "debug-target", "decoration-conflict", "decoration-glsl-layout", "decoration-group",
        "decoration-member", "decoration-opcode", "decoration-parameter", "decoration-repeated",
        "decoration-storage", "decoration-target", "dominance", "entry-point-function", "ext-import",
        "fast-math-mode", "function-call", "function-pointer-argument", "function-signature", "function-use",
        "heap-placement", "heap-source", "heap-types", "hint-types", "id-non-semantic", "id-order",
        "id-redefined", "id-scope", "id-sort", "id-undefined", "interface-built-in", "interface-type",
        "interface-variable", "interpolation", "limit-function-args", "logical-pointer", "memory-alignment",
        "memory-copy-size", "memory-model-decoration", "memory-operands", "memory-read-only", "memory-types",
        "mode-repeated", "mode-target", "phi", "pointer-comparison", "predicated-access", "relaxed-precision",
        "return", "rounding-mode", "runtime-array", "sampled-image-use", "storage-only-type",
        "tensor-addressing", "tensor-constant", "tensor-layout-operands", "tensor-layout-type", "tensor-type",
        "type-array", "type-forward-pointer", "type-function", "type-pointer", "type-struct", "type-vector",
        "undef-type", "uniform-decoration", "variable-contents", "variable-initializer", "variable-resource",
        "variable-type", "wrap-decoration",
    ]),
    (Status::INVALID_CFG, &[
        "back-edge", "block-order", "construct-entry", "construct-exit", "continue-construct",
        "maximal-reconvergence", "merge-block", "selection-merge", "switch-case",
    ]),
    (Status::INVALID_LAYOUT, &[
        "layout-block", "layout-function", "layout-graph", "layout-memory-model", "layout-section",
        "variable-storage",
    ]),
    (Status::INVALID_CAPABILITY, &["capability-missing", "capability-not-allowed", "entry-point-model", "ray-flags"]),
    (Status::INVALID_BINARY, &[
        "entry-point-called", "id-bound", "limit-struct", "linkage", "operands", "recursion",
        "reserved-opcode", "unknown-value", "work-group-blocks",
    ]),
    (Status::WRONG_VERSION, &["extension-version", "version"]),
    (Status::INVALID_VALUE, &["literal"]),
    (Status::MISSING_EXTENSION, &["version-or-extension"]),
];

impl From<Report> for Failure {
    fn from(report: Report) -> Self {
        let placed = report.diagnostics.iter().find(|found| found.index.is_some() || found.rule == "version");
        let first = placed.unwrap_or(&report.diagnostics[0]);
        let listed = CODES.iter().find(|(_, rules)| rules.contains(&first.rule));
        Self::new(listed.map_or(Status::INVALID_DATA, |&(status, _)| status), first)
            .at_instruction(first.index)
    }
}

#[cfg(test)]
mod tests {
    use spirvkit::val::Rule;

    #[test]
    fn every_listed_rule_exists() {
        let listed = super::CODES.iter().flat_map(|(_, rules)| *rules);
        assert_eq!(listed.filter(|id| Rule::named(id).is_none()).collect::<Vec<_>>(), [&""; 0]);
    }
}
