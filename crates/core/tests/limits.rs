//! `docs/limits.md` has every limit, with its value.

use std::collections::BTreeMap;
use std::fs;

/// A number as Rust or the docs write it: `0x3f_ffff`, `64 << 20`, `1,024`, `2^30` or `64 MiB`.
fn number(text: &str) -> u64 {
    let text = text.replace([',', '_'], "");
    match text.split(' ').collect::<Vec<_>>()[..] {
        [count, "<<", shift] => number(count) << number(shift),
        [count, "KiB"] => number(count) << 10,
        [count, "MiB"] => number(count) << 20,
        [count, "GiB"] => number(count) << 30,
        _ if let Some(power) = text.strip_prefix("2^") => 1 << number(power),
        _ if let Some(digits) = text.strip_prefix("0x") => u64::from_str_radix(digits, 16).unwrap(),
        _ => text.parse().expect(&text),
    }
}

#[test]
fn the_docs_have_every_limit() {
    let declared = include_str!("../src/limits.rs").lines().filter_map(|line| {
        let (name, rest) = line.strip_prefix("pub const ")?.split_once(':')?;
        Some((name, number(rest.split_once("= ")?.1.trim_end_matches(';'))))
    });
    let page = fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/limits.md")).unwrap();
    let documented = page.lines().filter_map(|row| match row.split(" | ").collect::<Vec<_>>()[..] {
        [_, most, _, name] => Some((name.strip_prefix('`')?.strip_suffix("` |")?, number(most))),
        _ => None,
    });
    assert_eq!(documented.collect::<BTreeMap<_, _>>(), declared.collect());
}
