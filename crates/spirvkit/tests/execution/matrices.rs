//! Cooperative matrices against a plain matrix product.

use crate::case::{Case, parse};

const HEAD: &str = "
OpCapability Shader
OpCapability Int8
OpCapability Int16
OpCapability Int64
OpCapability Float16
OpCapability CooperativeMatrixKHR
OpCapability VulkanMemoryModel
OpExtension \"SPV_KHR_cooperative_matrix\"
OpMemoryModel Logical Vulkan";

struct Product {
    /// M, N and K.
    sizes: [usize; 3],
    /// The types of the factors and of the sums.
    types: [&'static str; 2],
    subgroup: usize,
    is_column_major: bool,
    operands: &'static str,
    /// The least and the greatest sum.
    range: [i64; 2],
}

/// Elements with both signs, and no symmetry.
fn element(matrix: usize, row: usize, column: usize) -> i64 {
    ((matrix * 5 + row * 7 + column * column * 3) % 13) as i64 - 6
}

impl Product {
    /// Lines that put a matrix into work-group memory, with a gap after each row or column, and load it.
    fn input(&self, matrix: usize, ty: &str, [rows, columns]: [usize; 2]) -> String {
        let (layout, stride, length) = self.layout(rows, columns);
        let mut lines = format!(
            "%type{matrix} = OpTypeCooperativeMatrixKHR %{ty} i32:3 i32:{rows} i32:{columns} i32:{matrix}
             %array{matrix} = OpTypeArray %{ty} i32:{length}
             %memory{matrix} = OpVariable %Workgroup_array{matrix} Workgroup
             OpSelectionMerge %filled{matrix} None
             OpBranchConditional %is_first %fill{matrix} %filled{matrix}
             %fill{matrix} = OpLabel\n"
        );
        for (row, column, at) in self.places(rows, columns) {
            lines += &format!("%to{matrix}_{at} = OpAccessChain %Workgroup_{ty} %memory{matrix} i32:{at}\n");
            lines += &format!("OpStore %to{matrix}_{at} {ty}:{}\n", element(matrix, row, column));
        }
        lines
            + &format!(
                "OpBranch %filled{matrix}
                 %filled{matrix} = OpLabel
                 OpControlBarrier i32:2 i32:2 i32:0x108
                 %start{matrix} = OpAccessChain %Workgroup_{ty} %memory{matrix} i32:0
                 %matrix{matrix} = OpCooperativeMatrixLoadKHR %type{matrix} %start{matrix} i32:{layout} i32:{stride}\n"
            )
    }

    /// The memory layout, the stride, and how many elements the memory has.
    fn layout(&self, rows: usize, columns: usize) -> (u8, usize, usize) {
        let (lines, length) = if self.is_column_major { (columns, rows) } else { (rows, columns) };
        (self.is_column_major.into(), length + 1, lines * (length + 1))
    }

    fn places(&self, rows: usize, columns: usize) -> impl Iterator<Item = (usize, usize, usize)> {
        let stride = self.layout(rows, columns).1;
        let steps = if self.is_column_major { [1, stride] } else { [stride, 1] };
        (0..rows * columns)
            .map(move |at| (at / columns, at % columns, at / columns * steps[0] + at % columns * steps[1]))
    }

    fn text(&self) -> String {
        let Self { sizes: [m, n, k], types: [factor, sum], subgroup, operands, range, .. } = *self;
        let (layout, stride, _) = self.layout(m, n);
        let mut text =
            format!("\n== {m}x{n}x{k} of {factor} to {sum}\n@items {subgroup}\n@subgroup {subgroup}\n");
        text += "%is_first = OpIEqual %bool %id i32:0\n";
        text += &[self.input(0, factor, [m, k]), self.input(1, factor, [k, n]), self.input(2, sum, [m, n])]
            .concat();
        text += &format!(
            "%sum = OpCooperativeMatrixMulAddKHR %type2 %matrix0 %matrix1 %matrix2 {operands}
             OpControlBarrier i32:2 i32:2 i32:0x108
             OpCooperativeMatrixStoreKHR %start2 %sum i32:{layout} i32:{stride}
             OpControlBarrier i32:2 i32:2 i32:0x108\n"
        );
        for (row, column, at) in self.places(m, n) {
            let product: i64 = (0..k).map(|inner| element(0, row, inner) * element(1, inner, column)).sum();
            text += &format!("%from{at} = OpAccessChain %Workgroup_{sum} %memory2 i32:{at}\n");
            text += &format!(
                "{sum}:{} = OpLoad %from{at}\n",
                (product + element(2, row, column)).clamp(range[0], range[1])
            );
        }
        text
    }
}

pub fn cases() -> Vec<Case> {
    const SIGNED: &str = "MatrixASignedComponentsKHR|MatrixBSignedComponentsKHR|MatrixCSignedComponentsKHR|MatrixResultSignedComponentsKHR";
    const SATURATED: &str = "MatrixASignedComponentsKHR|MatrixBSignedComponentsKHR|MatrixCSignedComponentsKHR|MatrixResultSignedComponentsKHR|SaturatingAccumulationKHR";
    let product = |sizes, types, subgroup, is_column_major, operands| Product {
        sizes,
        types,
        subgroup,
        is_column_major,
        operands,
        range: [i64::MIN, i64::MAX],
    };
    let products = [
        product([16, 8, 16], ["f16", "f32"], 32, false, ""),
        product([3, 5, 7], ["f32", "f32"], 8, true, ""),
        product([8, 8, 4], ["i8", "i32"], 16, true, SIGNED),
        Product { range: [-128, 127], ..product([4, 4, 40], ["i8", "i8"], 4, false, SATURATED) },
    ];
    parse(&products.iter().fold(HEAD.to_owned(), |text, product| text + &product.text()))
}
