//! Literals, names, source maps and hex dumps, each against its right value.

use spirvkit_core::limits::MAX_DERIVED_NAME_BYTES;
use spirvkit_core::spec::MAGIC;
use spirvkit_core::{Id, Module};
use spirvkit_text::*;

fn module(text: &str) -> Module<'static> {
    assemble(text, &AssembleOptions::default()).unwrap()
}

/// The bits of a constant, and how it is printed.
fn constant(declaration: &str, literal: &str) -> Option<(u64, String)> {
    let text = format!("%t = OpType{declaration}\n%c = OpConstant %t {literal}");
    let module = assemble(text, &AssembleOptions::default()).ok()?;
    let line = Printer::with_raw_ids(&module).instruction(module.instruction(1));
    Some((module.constant_bits(Id(2))?, line.strip_prefix("%2 = OpConstant %1 ")?.into()))
}

#[test]
fn a_decoration_group_and_an_intel_type_start_no_section() {
    let module =
        assemble("%1 = OpDecorationGroup\n%2 = OpTypeAvcImePayloadINTEL", &Default::default()).unwrap();
    let options =
        DisassembleOptions { comments: true, no_header: true, no_indent: true, ..Default::default() };
    assert_eq!(disassemble(&module, &options), "%1 = OpDecorationGroup\n%2 = OpTypeAvcImePayloadINTEL\n");
}

#[test]
fn an_instruction_that_starts_in_the_middle_of_a_line_numbers_its_type_first() {
    let padding = "OpNop\n".repeat(40);
    for between in [" ", "\n", " ; a comment\n"] {
        let text = format!("OpReturnValue %a %b{between}= OpUndef %type\n{padding}");
        let module = assemble(text, &AssembleOptions::default()).unwrap();
        assert_eq!(module.instruction(1).words_from(1), [2, 3]);
    }
}

#[test]
fn literals_have_the_right_bits_and_text() {
    for (declaration, literal, bits, printed) in [
        ("Int 8 1", "-128", 0xffff_ff80, "-128"),
        ("Int 8 1", "0xff", 0xffff_ffff, "-1"),
        ("Int 16 0", "017", 15, "15"),
        ("Int 48 1", "-5", -5i64 as u64, "-5"),
        ("Int 64 0", "18446744073709551615", u64::MAX, "18446744073709551615"),
        ("Int 128 0", "!1 !0 !0 !2", 1, "!1 !0 !0 !2"),
        ("Float 32", "0.1", 0x3dcc_cccd, "0.100000001"),
        ("Float 32", "-0", 0x8000_0000, "-0"),
        ("Float 32", "1e10", 0x5015_02f9, "1e+10"),
        ("Float 32", "100", 0x42c8_0000, "100"),
        ("Float 32", "0.0001220703125", 0x3900_0000, "0.000122070312"),
        ("Float 32", "1e-5", 0x3727_c5ac, "9.99999975e-06"),
        ("Float 32", "1e-45", 1, "0x1p-149"),
        ("Float 32", "-0x1.8p+128", 0xffc0_0000, "-0x1.8p+128"),
        ("Float 64", "0.1", 0x3fb9_9999_9999_999a, "0.10000000000000001"),
        ("Float 16", "1.99", 0x3ff5, "0x1.fd4p+0"),
        ("Float 16", "0x1p200", 0x7c00, "0x1p+16"),
        ("Float 16 BFloat16KHR", "1.3", 0x3fa6, "0x1.4cp+0"),
        ("Float 8 Float8E4M3EXT", "448", 0x7e, "0x1.cp+8"),
        ("Float 6 Float6E2M3EXT", "5", 0x1a, "0x1.4p+2"),
        ("Float 6 Float6E3M2EXT", "0x1.8p-3", 3, "0x1.8p-3"),
        ("Float 8 Float8UnsignedE8M0EXT", "0.5", 126, "0x1p-1"),
        ("Float 8 MXInt8EXT", "-2", 0x80, "-0x1p+1"),
    ] {
        assert_eq!(constant(declaration, literal), Some((bits, printed.into())), "{declaration}");
    }
}

#[test]
fn literals_that_do_not_fit_are_refused() {
    for (declaration, literals) in [
        ("Int 8 1", "128 -129 0x100 1.0 08 0x"),
        ("Int 64 0", "-0 18446744073709551616"),
        ("Int 128 0", "1"),
        ("Float 32", "1e39 inf nan 0x3 1f --1"),
        ("Float 16", "65536"),
        ("Float 8 Float8E4M3EXT", "449 0x1p9"),
        ("Float 8 Float8UnsignedE8M0EXT", "0 3 -1"),
        ("Float 8 MXInt8EXT", "2 0.001"),
    ] {
        literals.split(' ').for_each(|literal| assert_eq!(constant(declaration, literal), None, "{literal}"));
    }
}

#[test]
fn friendly_names_are_legal_and_unique() {
    let module = module(
        r#"OpName %a "x.y"  OpName %b "x_y"  OpName %c "x_y_0"  OpName %d "x_y"  OpName %e ""  OpName %f "7"
           %g = OpTypeSampler  OpDecorate %h BuiltIn WorkgroupId
           %i = OpTypeInt 16 1  %j = OpConstant %i -3  %k = OpTypeArray %i %j  %l = OpTypePointer Private %k"#,
    );
    let printer = Printer::new(&module);
    let names: Vec<_> = (1..=12).map(|id| printer.name(Id(id))).collect();
    let expected = "%x_y %x_y_0 %x_y_0_0 %x_y_1 %_ %7 %7_0 %gl_WorkGroupID %short %short_n3 \
        %_arr_short_short_n3 %_ptr_Private__arr_short_short_n3";
    assert_eq!(names.join(" "), expected);
}

#[test]
fn names_of_nested_types_stop_growing() {
    let text: String =
        (1..100).map(|level| format!("%{} = OpTypeArray %{level} %{level}\n", level + 1)).collect();
    let module = module(&text);
    let printer = Printer::new(&module);
    assert!((1..100).all(|id| printer.name(Id(id)).len() <= MAX_DERIVED_NAME_BYTES + 1));
}

#[test]
fn the_source_map_has_lines_spans_and_names() {
    let text = "; a comment\n%file = OpString \"two\nlines\"\n\n  OpName %7 \"\" ; more\n!0x10000 !0x10000";
    let (module, map) = assemble_with_map(text, &AssembleOptions::default()).unwrap();
    assert_eq!([0, 1, 2, 3, 4].map(|index| map.line(index)), [Some(2), Some(5), Some(6), Some(6), None]);
    assert_eq!(&text[map.span(1).unwrap()], "OpName %7 \"\"");
    assert_eq!([1, 2, 3].map(|id| map.name(Id(id))), [Some("file"), Some("7"), None]);
    assert_eq!(Printer::with_source(&module, &map).instruction(module.instruction(1)), "OpName %7 \"\"");
}

#[test]
fn text_is_the_same_however_it_was_saved() {
    let text = "; Version: 1.2\n%a = OpTypeVoid ; note\nOpName %a \"é\"\n";
    let utf16 =
        |to_bytes: fn(u16) -> [u8; 2]| format!("\u{feff}{text}").encode_utf16().flat_map(to_bytes).collect();
    let saved = [
        text.replace('\n', "\r\n"),
        text.replace('\n', "\r"),
        text.replace(" %", "\t%"),
        format!("\u{feff}{text}"),
        text.trim().into(),
    ];
    for bytes in
        saved.map(String::into_bytes).into_iter().chain([utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)])
    {
        assert_eq!(
            assemble_from(&bytes[..], &AssembleOptions::default()).unwrap().unwrap(),
            module(text).words()
        );
    }
}

#[test]
fn an_instruction_past_the_word_limit_is_refused() {
    let errors =
        assemble(format!("%s = OpTypeStruct{}", " %t".repeat(65_534)), &Default::default()).unwrap_err();
    assert_eq!(errors.to_string(), "1:6: this instruction has 65536 words, past the limit of 65535");
}

#[test]
fn hex_dumps_of_every_layout_are_read() {
    for dump in [
        "0x07230203, 0x10000",
        "07230203\r\n00010000",
        "0302 2307 0000 0100",
        "x7 x23 x2 x3 x0 x1 x0 x0",
        r"\x03\x02\x23\x07\x00\x00\x01\x00",
        "// made by a tool\nuint32_t code[2] = { 0x07230203u, /* version */ 0x00010000U, };\nint length = 8;",
        "unsigned char code[] = {0x03,0x02,0x23,0x07,0x00,0x00,0x01,0x00};",
    ] {
        assert_eq!(read_hex_dump(dump), Some(Ok(vec![MAGIC, 0x10000])), "{dump}");
    }
    assert_eq!(read_hex_dump("OpSourceExtension \"{ 0x07230203 }\""), None);
    let error = |dump| read_hex_dump(dump).unwrap().unwrap_err().to_string();
    assert_eq!(error("0x07230203,\n 12"), "2:2: expected a word like 0x07230203, but found `12`");
    assert_eq!(error("03 02 23 07 00"), "1:13: the dump ends inside a 32-bit word");
}

#[test]
fn indentation_stops_at_the_limit_on_nesting() {
    let blocks: String = (0..1100)
        .map(|at| format!("%b{at} = OpLabel\nOpBranchConditional %c %b{0} %b{0}\n", at + 1))
        .collect();
    let module =
        assemble(format!("%f = OpFunction %void None %fn\n{blocks}OpFunctionEnd"), &Default::default())
            .unwrap();
    let text = disassemble(&module, &DisassembleOptions { nested_indent: true, ..Default::default() });
    let widths: Vec<_> = text.lines().filter_map(|line| line.find("OpLabel")).collect();
    assert!(widths[1022] < widths[1023] && widths[1023] == widths[1099]);
}

#[test]
fn an_unknown_float_encoding_may_have_parameters() {
    let original = module("%1 = OpTypeFloat 32 !11 !32");
    assert_eq!(module(&disassemble(&original, &Default::default())).words(), original.words());
    assert!(assemble("%1 = OpTypeFloat 16 BFloat16KHR !32", &Default::default()).is_err());
}
