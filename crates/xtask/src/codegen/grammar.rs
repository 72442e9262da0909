//! The grammar files, read into one model.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Deserializer, de::Error};

pub struct Grammar {
    pub core: File,
    pub sets: Vec<Set>,
    pub generators: Vec<Generator>,
}

#[derive(Deserialize)]
pub struct File {
    #[serde(default)]
    pub major_version: u8,
    #[serde(default)]
    pub minor_version: u8,
    pub version: Option<u32>,
    #[serde(default)]
    pub revision: u32,
    pub instructions: Vec<Entry>,
    #[serde(default)]
    pub operand_kinds: Vec<Kind>,
}

#[derive(Deserialize)]
pub struct Kind {
    #[serde(rename = "kind")]
    pub name: String,
    pub category: Category,
    #[serde(default)]
    pub enumerants: Vec<Entry>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
pub enum Category {
    Id,
    Literal,
    ValueEnum,
    BitEnum,
    Composite,
}

/// An instruction or an enumerant.
#[derive(Deserialize)]
pub struct Entry {
    #[serde(alias = "opname", alias = "enumerant")]
    pub name: String,
    #[serde(alias = "opcode", deserialize_with = "number")]
    pub value: u32,
    #[serde(default)]
    pub aliases: Vec<String>,
    #[serde(default, alias = "parameters")]
    pub operands: Vec<Operand>,
    #[serde(default)]
    pub capabilities: Vec<String>,
    /// How one instruction of OpenCL.DebugInfo.100 spells `capabilities`.
    pub capability: Option<String>,
    #[serde(default)]
    pub extensions: Vec<String>,
    pub version: Option<String>,
    #[serde(rename = "lastVersion")]
    pub last_version: Option<String>,
    #[serde(default)]
    pub provisional: bool,
    pub class: Option<String>,
}

#[derive(Deserialize)]
pub struct Operand {
    pub kind: String,
    #[serde(default)]
    pub quantifier: Quantifier,
    pub name: Option<String>,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
pub enum Quantifier {
    #[default]
    One,
    #[serde(rename = "?")]
    Optional,
    #[serde(rename = "*")]
    Many,
}

pub struct Set {
    pub rust_name: &'static str,
    pub import_name: String,
    /// What the import names of all of the set's versions start with.
    pub import_prefix: Option<&'static str>,
    pub file: File,
}

pub struct Generator {
    pub id: u16,
    pub vendor: String,
    pub tool: Option<String>,
}

/// File, Rust name, import name, and the prefix that keeps the set's operand kinds apart from
/// other sets'. The grammar does not state import names. One that ends in a dot takes a version.
const SETS: [(&str, &str, &str, &str); 18] = [
    ("glsl.std.450", "GlslStd450", "GLSL.std.450", ""),
    ("opencl.std.100", "OpenClStd", "OpenCL.std", ""),
    ("debuginfo", "DebugInfo", "DebugInfo", ""),
    ("opencl.debuginfo.100", "OpenClDebugInfo", "OpenCL.DebugInfo.100", "OpenCl"),
    (
        "nonsemantic.shader.debuginfo.100",
        "ShaderDebugInfo100",
        "NonSemantic.Shader.DebugInfo.100",
        "Shader100",
    ),
    ("nonsemantic.shader.debuginfo", "ShaderDebugInfo", "NonSemantic.Shader.DebugInfo.", "Shader"),
    ("nonsemantic.graph.debuginfo", "GraphDebugInfo", "NonSemantic.Graph.DebugInfo.", ""),
    ("nonsemantic.debugbreak", "DebugBreak", "NonSemantic.DebugBreak", ""),
    ("nonsemantic.debugprintf", "DebugPrintf", "NonSemantic.DebugPrintf", ""),
    ("nonsemantic.clspvreflection", "ClspvReflection", "NonSemantic.ClspvReflection.", ""),
    ("nonsemantic.vkspreflection", "VkspReflection", "NonSemantic.VkspReflection.", ""),
    ("spv-amd-gcn-shader", "AmdGcnShader", "SPV_AMD_gcn_shader", ""),
    ("spv-amd-shader-ballot", "AmdShaderBallot", "SPV_AMD_shader_ballot", ""),
    (
        "spv-amd-shader-explicit-vertex-parameter",
        "AmdExplicitVertexParameter",
        "SPV_AMD_shader_explicit_vertex_parameter",
        "",
    ),
    ("spv-amd-shader-trinary-minmax", "AmdTrinaryMinMax", "SPV_AMD_shader_trinary_minmax", ""),
    ("tosa.001000.1", "Tosa", "TOSA.001000.1", ""),
    ("arm.motion-engine.100", "ArmMotionEngine", "Arm.MotionEngine.100", ""),
    ("arm.experimental-ml-operations", "ArmMlOperations", "Arm.ExperimentalMLOperations.", ""),
];

impl Grammar {
    pub fn load(directory: &Path) -> Result<Self> {
        let read = |name: &str| {
            let path = directory.join(name);
            fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()))
        };
        let read_file = |name: String| -> Result<File> {
            let mut file: File = serde_json::from_str(&read(&name)?).context(name)?;
            file.instructions.sort_by_key(|instruction| instruction.value);
            Ok(file)
        };
        let mut sets = Vec::new();
        for (stem, rust_name, import, kind_prefix) in SETS {
            let mut file = read_file(format!("extinst.{stem}.grammar.json"))?;
            file.prefix_kinds(kind_prefix);
            let import_prefix = import.ends_with('.').then_some(import);
            let newest = import_prefix.map(|_| file.version.unwrap_or(file.revision).to_string());
            let import_name = format!("{import}{}", newest.unwrap_or_default());
            sets.push(Set { rust_name, import_name, import_prefix, file });
        }
        for entry in fs::read_dir(directory)? {
            let name = entry?.file_name().to_string_lossy().into_owned();
            let stem = name.strip_prefix("extinst.").and_then(|name| name.strip_suffix(".grammar.json"));
            ensure!(stem.is_none_or(|stem| SETS.iter().any(|set| set.0 == stem)), "add {name} to SETS");
        }
        let core = read_file("spirv.core.grammar.json".into())?;
        Ok(Self { core, sets, generators: generators(&read("spir-v.xml")?)? })
    }

    /// The operand kinds of the core grammar and of every set.
    pub fn kinds(&self) -> impl Iterator<Item = &Kind> {
        let files = [&self.core].into_iter().chain(self.sets.iter().map(|set| &set.file));
        files.flat_map(|file| &file.operand_kinds)
    }
}

impl File {
    fn prefix_kinds(&mut self, prefix: &str) {
        for operand in self.instructions.iter_mut().flat_map(|instruction| &mut instruction.operands) {
            if self.operand_kinds.iter().any(|kind| kind.name == operand.kind) {
                operand.kind.insert_str(0, prefix);
            }
        }
        for kind in &mut self.operand_kinds {
            kind.name.insert_str(0, prefix);
        }
    }
}

impl Kind {
    pub fn is_mask(&self) -> bool {
        self.category == Category::BitEnum
    }
}

impl Operand {
    /// The name in the specification on one line, or else the kind's.
    pub fn label(&self) -> String {
        match (&self.name, self.kind.as_str()) {
            (Some(name), _) => {
                name.replace(['\'', '~', '+'], "").split_whitespace().collect::<Vec<_>>().join(" ")
            }
            (None, "IdResultType") => "Result Type".into(),
            (None, "IdResult") => "Result".into(),
            (None, kind) => kind.into(),
        }
    }
}

/// The Rust constant for an enumerant. A name such as `2D` gets its kind as a prefix.
pub fn constant_name(kind: &str, name: &str) -> String {
    match name {
        _ if kind == "Op" => name["Op".len()..].into(),
        _ if name.starts_with(|c: char| c.is_ascii_digit()) => format!("{kind}{name}"),
        _ => name.into(),
    }
}

fn generators(xml: &str) -> Result<Vec<Generator>> {
    let document = roxmltree::Document::parse(xml)?;
    let vendors = document.descendants().filter(|node| node.attribute("type") == Some("vendor"));
    vendors
        .flat_map(|vendors| vendors.children().filter(|node| node.has_tag_name("id")))
        .map(|node| {
            Ok(Generator {
                id: node.attribute("value").context("a generator has no value")?.parse()?,
                vendor: node.attribute("vendor").context("a generator has no vendor")?.into(),
                tool: node.attribute("tool").map(Into::into),
            })
        })
        .collect()
}

fn number<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u32, D::Error> {
    match serde_json::Value::deserialize(deserializer)? {
        serde_json::Value::String(text) => match text.strip_prefix("0x") {
            Some(hex) => u32::from_str_radix(hex, 16).map_err(Error::custom),
            None => text.parse().map_err(Error::custom),
        },
        number => u32::deserialize(number).map_err(Error::custom),
    }
}
