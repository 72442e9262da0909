//! Standing in for another program when called by its name.

use std::ffi::{OsStr, OsString};
use std::path::Path;

/// A program that spirvkit can replace.
#[derive(Clone, Copy)]
pub struct DropIn {
    pub name: &'static str,
    /// What its arguments are put after.
    command: &'static [&'static str],
    /// Its exit status for an invalid input. For every other failure they all have 1.
    pub invalid_status: u8,
}

pub const TRANSLATOR: &str = "llvm-spirv";

pub const DROP_INS: [DropIn; 7] = [
    DropIn { name: "spirv-as", command: &["as"], invalid_status: 251 },
    DropIn { name: "spirv-dis", command: &["dis"], invalid_status: 252 },
    DropIn { name: "spirv-val", command: &["val", "--compat"], invalid_status: 1 },
    DropIn { name: "spirv-link", command: &["link"], invalid_status: 1 },
    DropIn { name: "spirv-opt", command: &["opt"], invalid_status: 1 },
    DropIn { name: "spirv-cfg", command: &["cfg"], invalid_status: 252 },
    DropIn { name: TRANSLATOR, command: &["from-llvm"], invalid_status: 1 },
];

impl DropIn {
    /// The program with this path's name, which may end in a version, as `llvm-spirv-19` does.
    pub fn called(program: &OsStr) -> Option<Self> {
        let name = Path::new(program).file_name()?.to_str()?.trim_end_matches(".exe");
        let name = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.').trim_end_matches('-');
        DROP_INS.into_iter().find(|drop_in| drop_in.name == name)
    }

    /// The arguments of `spirvkit` that do what these would.
    pub fn translate(self, mut arguments: Vec<OsString>) -> Vec<OsString> {
        let mut command = self.command;
        if self.name == TRANSLATOR {
            arguments = arguments.into_iter().map(with_two_dashes).collect();
            let is_reversed = arguments.extract_if(.., |argument| argument == "-r").count() > 0;
            if is_reversed || arguments.iter().any(|argument| argument == "--spec-const-info") {
                command = &["to-llvm"];
                // Reading always takes every extension that it knows, and always names the arguments.
                arguments.retain(|argument| {
                    !argument.as_encoded_bytes().starts_with(b"--spirv-ext=")
                        && argument != "--spirv-gen-kernel-arg-name-md"
                });
            }
        }
        ["spirvkit"].iter().chain(command).map(OsString::from).chain(arguments).collect()
    }
}

/// LLVM's programs take every option with one dash or with two.
fn with_two_dashes(argument: OsString) -> OsString {
    let Some(option) = argument.to_str().and_then(|text| text.strip_prefix("--").or(text.strip_prefix('-')))
    else {
        return argument;
    };
    match option.split('=').next() {
        Some("r" | "o") => format!("-{option}").into(),
        Some(name)
            if name.starts_with("spirv-")
                || matches!(name, "help" | "version" | "spec-const" | "spec-const-info") =>
        {
            format!("--{option}").into()
        }
        _ => argument,
    }
}
