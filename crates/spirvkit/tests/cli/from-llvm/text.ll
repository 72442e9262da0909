; RUN: from-llvm % -o %t/out.spv
; RUN: from-llvm % --spirv-max-version=2.0
; RUN: from-llvm % --spirv-ext=SPV_KHR_linkonce_odr
target triple = "spir64"
