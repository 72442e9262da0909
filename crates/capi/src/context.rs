//! Environments, contexts and names.

use std::collections::BTreeMap;
use std::ffi::{CString, c_char};
use std::sync::LazyLock;

use spirvkit::Environment;
use spirvkit::spec::{Op, Version};

use crate::boundary::{self, Failure, Outcome};

/// The environments by `spv_target_env`. Number 19 was withdrawn.
#[rustfmt::skip]
const NAMES: [&str; 27] = [
    "spv1.0", "vulkan1.0", "spv1.1", "opencl2.1", "opencl2.2", "opengl4.0", "opengl4.1", "opengl4.2",
    "opengl4.3", "opengl4.5", "spv1.2", "opencl1.2", "opencl1.2embedded", "opencl2.0", "opencl2.0embedded",
    "opencl2.1embedded", "opencl2.2embedded", "spv1.3", "vulkan1.1", "", "spv1.4", "vulkan1.1spv1.4", "spv1.5",
    "vulkan1.2", "spv1.6", "vulkan1.3", "vulkan1.4",
];

static ENVIRONMENTS: LazyLock<[Option<Environment>; NAMES.len()]> =
    LazyLock::new(|| NAMES.map(|name| name.parse().ok()));

pub fn environment(number: u32) -> Option<Environment> {
    *ENVIRONMENTS.get(number as usize)?
}

/// `spv_context_t`
pub struct Context(Environment);

pub fn environment_of(context: Option<&Context>) -> Outcome<Environment> {
    context.map(|context| context.0).ok_or_else(|| Failure::null("context"))
}

#[unsafe(no_mangle)]
extern "C" fn spvContextCreate(number: u32) -> Option<Box<Context>> {
    environment(number).map(|environment| Box::new(Context(environment)))
}

#[unsafe(no_mangle)]
extern "C" fn spvContextDestroy(_context: Option<Box<Context>>) {}

/// # Safety
/// `name` is null or ends with a zero.
#[unsafe(no_mangle)]
unsafe extern "C" fn spvParseTargetEnv(name: *const c_char, number: Option<&mut u32>) -> bool {
    let name = unsafe { boundary::string(name) }.unwrap_or_default();
    let found = (0..).zip(NAMES).filter(|(_, own)| !own.is_empty() && name.starts_with(own));
    let found = found.max_by_key(|(_, own)| own.len());
    number.into_iter().for_each(|number| *number = found.map_or(0, |(found, _)| found));
    found.is_some()
}

#[unsafe(no_mangle)]
extern "C" fn spvParseVulkanEnv(vulkan: u32, spirv: u32, number: Option<&mut u32>) -> bool {
    let is_enough = |&number: &u32| {
        environment(number).is_some_and(|own| {
            own.vulkan_minor().is_some_and(|minor| vulkan <= 1 << 22 | u32::from(minor) << 12)
                && Version(spirv) <= own.spirv_version()
        })
    };
    let Some(found) = (0..NAMES.len() as u32).find(is_enough) else { return false };
    number.into_iter().for_each(|number| *number = found);
    true
}

fn describe(environment: Environment) -> String {
    let api = match (environment, environment.vulkan_minor()) {
        (_, Some(minor)) => format!("Vulkan 1.{minor}"),
        (Environment::OpenGl { minor }, _) => format!("OpenGL 4.{minor}"),
        (Environment::OpenCl { major, minor, embedded }, _) => {
            format!("OpenCL {major}.{minor} {} Profile", if embedded { "Embedded" } else { "Full" })
        }
        _ => return format!("SPIR-V {}", environment.spirv_version()),
    };
    format!("SPIR-V {} (under {api} semantics)", environment.spirv_version())
}

#[unsafe(no_mangle)]
extern "C" fn spvTargetEnvDescription(number: u32) -> *const c_char {
    static DESCRIPTIONS: LazyLock<[CString; NAMES.len()]> = LazyLock::new(|| {
        ENVIRONMENTS.map(|own| CString::new(own.map(describe).unwrap_or_default()).unwrap_or_default())
    });
    DESCRIPTIONS.get(number as usize).map_or(c"", CString::as_c_str).as_ptr()
}

#[unsafe(no_mangle)]
extern "C" fn spvOpcodeString(opcode: u32) -> *const c_char {
    static OPCODES: LazyLock<BTreeMap<u32, CString>> = LazyLock::new(|| {
        Op::all().filter_map(|op| Some((op.0, CString::new(op.name()?.strip_prefix("Op")?).ok()?))).collect()
    });
    OPCODES.get(&opcode).map_or(c"unknown", CString::as_c_str).as_ptr()
}

#[unsafe(no_mangle)]
extern "C" fn spvSoftwareVersionString() -> *const c_char {
    concat!("v", env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

#[unsafe(no_mangle)]
extern "C" fn spvSoftwareVersionDetailsString() -> *const c_char {
    concat!("spirvkit v", env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}
