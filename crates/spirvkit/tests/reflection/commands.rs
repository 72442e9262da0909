use std::process::Command;

use serde_json::{Value, json};
use spirvkit::reflect::control_flow_dot;

use crate::{DEVICE_POINTERS, FUTURE_ENUMERANTS, KERNEL, SHADERS, assemble};

/// The exit status, and standard output or else standard error.
fn run(arguments: &[&str], input: impl AsRef<[u8]>) -> (i32, String) {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(file.path(), input).unwrap();
    let output =
        Command::new(env!("CARGO_BIN_EXE_spirvkit")).args(arguments).arg(file.path()).output().unwrap();
    let text = if output.status.success() { output.stdout } else { output.stderr };
    (output.status.code().unwrap(), String::from_utf8(text).unwrap())
}

fn info(options: &[&str], source: &str) -> Value {
    let (status, text) = run(&[&["info", "--format", "json"], options].concat(), assemble(source).bytes());
    assert_eq!(status, 0, "{text}");
    serde_json::from_str(&text).unwrap()
}

#[test]
fn device_pointers_are_followed_once() {
    let info = info(&[], DEVICE_POINTERS);
    let ([block], [_, node]) =
        (&info["push_constants"].as_array().unwrap()[..], &info["structs"].as_array().unwrap()[..])
    else {
        panic!("expected one block and two structures in {info:#}");
    };
    assert_eq!((&block["name"], &block["size"], &node["name"]), (&json!("Args"), &json!(40), &json!("Node")));
    let (id, device) = (&node["id"], "PhysicalStorageBuffer");
    let members = json!([
        {"name": "count", "type": "u32", "offset": 0, "size": 4},
        {"name": "head", "type": "*Node", "struct": id, "offset": 8, "size": 8, "address_space": device},
        {"name": "ends", "type": "[*Node; 2]", "struct": id, "offset": 16, "size": 16, "count": 2, "array_stride": 8},
        {"name": "total", "type": "*u32", "offset": 32, "size": 8, "address_space": device},
    ]);
    assert_eq!(block["members"], members);
    let members = json!([
        {"name": "next", "type": "*Node", "struct": id, "offset": 0, "size": 8, "address_space": device},
        {"name": "weight", "type": "u32", "offset": 8, "size": 4},
    ]);
    assert_eq!(node["members"], members);
}

#[test]
fn unknown_values_are_listed() {
    let (status, text) = run(&["info"], assemble(FUTURE_ENUMERANTS).bytes());
    assert_eq!(status, 0);
    for line in [
        "capabilities  Shader, 60001",
        "Entry point \"main\" (GLCompute)",
        "local size    8 4 2",
        "224 bytes",
    ] {
        assert!(text.contains(line), "{line} is not in {text}");
    }
    assert_eq!(info(&[], FUTURE_ENUMERANTS)["capabilities"], json!(["Shader", 60001]));
}

#[test]
fn json_has_the_fixed_names() {
    let shaders = info(&["--spec", "3=4", "--spec", "2=inf"], SHADERS);
    let (scan, source) = (&shaders["entry_points"][0], &shaders["bindings"][0]);
    assert_eq!(
        json!([scan["name"], scan["model"], scan["local_size"]]),
        json!(["scan", "GLCompute", [4, 8, 1]])
    );
    assert_eq!(scan["modes"], json!([{"name": "LocalSizeId", "operands": [4, 8, 1]}]));
    let found = json!([source["set"], source["binding"], source["name"], source["kind"], source["used_by"]]);
    assert_eq!(found, json!([0, 0, "source", "storage_buffer", ["scan", "paint"]]));
    assert_eq!(
        shaders["spec_constants"][1],
        json!({"id": 2, "name": "", "type": "f32", "default": 0.1, "value": "inf"})
    );
    assert_eq!(info(&[], KERNEL)["entry_points"][0]["arguments"][0]["address_space"], "CrossWorkgroup");
}

#[test]
fn wrong_values_and_modules_are_refused() {
    for value in ["9=1", "3=-x", "3"] {
        assert_eq!(run(&["info", "--spec", value], SHADERS).0, 2, "{value}");
    }
    let (status, message) = run(&["info"], "OpEntryPoint Kernel %k \"k\"\n%k = OpTypeVoid");
    assert!(status == 1 && message.contains("not a function"), "{message}");
}

#[test]
fn names_stay_text() {
    let name = "a\"\\&lt;\u{1b}[0m\n";
    let source =
        SHADERS.replace("\"source\"", &format!("\"{}\"", name.replace('\\', "\\\\").replace('"', "\\\"")));
    assert_eq!(info(&[], &source)["bindings"][0]["name"], name);
    assert!(run(&["info"], &source).1.contains(r#"a"\&lt;\u{1b}[0m\n"#));
    let module = assemble(SHADERS);
    let dot = control_flow_dot(&[module.function_at(0)], |_| name.into()).to_string();
    assert!(dot.contains(r#"label="a\"\\&amp;lt;\\u{1b}[0m\\n""#), "{dot}");
}

#[test]
fn merge_and_continue_edges_differ_from_branches() {
    let (status, dot) = run(&["cfg", "--function", "scan"], SHADERS);
    assert_eq!(status, 0);
    let count = |text| dot.matches(text).count();
    assert_eq!(
        [
            count("subgraph"),
            count("->"),
            count("\"merge\", style=dashed"),
            count("\"continue\", style=dotted")
        ],
        [1, 11, 2, 1]
    );
    assert_eq!([count("label=\"%header\""), count("label=\"-1, 7\"")], [1, 1]);
}

#[test]
fn a_function_is_found_by_any_of_its_names() {
    let drawn = |arguments: &[&str], source| {
        run(&[&["cfg"], arguments].concat(), source).1.matches("subgraph").count()
    };
    assert_eq!(drawn(&[], SHADERS), 4);
    for (name, source) in
        [("pick", SHADERS), ("pick(u1;", SHADERS), ("%draw", SHADERS), ("blur_body", KERNEL)]
    {
        assert_eq!(drawn(&["--function", name], source), 1, "{name}");
    }
    let (status, message) = run(&["cfg", "--function", "helper"], KERNEL);
    assert!(status == 2 && message.contains("defines no function named \"helper\""), "{message}");
}
