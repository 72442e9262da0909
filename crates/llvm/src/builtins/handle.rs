//! OpenCL's opaque types and address spaces, under all the names that LLVM IR has for them.

use spirvkit_core::spec::{AccessQualifier, Dim, Op, StorageClass};

use super::Scalar;

/// The storage class of each of LLVM's address spaces for SPIR targets.
pub const ADDRESS_SPACES: [StorageClass; 8] = [
    StorageClass::Function,
    StorageClass::CrossWorkgroup,
    StorageClass::UniformConstant,
    StorageClass::Workgroup,
    StorageClass::Generic,
    StorageClass::DeviceOnlyINTEL,
    StorageClass::HostOnlyINTEL,
    StorageClass::Input,
];

/// The operands of `OpTypeImage`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Image {
    /// The sampled type, which is `void` for OpenCL C.
    pub sampled_type: Scalar,
    /// Dim, Depth, Arrayed, MS, Sampled, Image Format and Access Qualifier.
    pub operands: [u32; 7],
}

const SHAPES: [(&str, Dim); 4] = [("1d_buffer", Dim::Buffer), ("1d", Dim(0)), ("2d", Dim(1)), ("3d", Dim(2))];
const ACCESS: [&str; 3] = ["_ro", "_wo", "_rw"];

impl Image {
    /// Its dimensionality.
    pub fn dim(&self) -> Dim {
        Dim(self.operands[0])
    }

    /// How many coordinates name a texel within one layer.
    pub fn coordinates(&self) -> u32 {
        match self.dim() {
            Dim(0) | Dim::Buffer => 1,
            Dim(2) => 3,
            _ => 2,
        }
    }

    /// Whether it is a depth image.
    pub fn is_depth(&self) -> bool {
        self.operands[1] == 1
    }

    /// Whether it has layers.
    pub fn is_arrayed(&self) -> bool {
        self.operands[2] == 1
    }

    /// Whether it has several samples for each texel.
    pub fn is_multisampled(&self) -> bool {
        self.operands[3] == 1
    }

    /// Parses a name such as `image2d_array_ro`. Without its last part, the image is read-only.
    fn from_stem(stem: &str) -> Option<Self> {
        let mut rest = stem.strip_prefix("image")?;
        let mut eat = |part: &str| rest.strip_prefix(part).map(|after| rest = after).is_some();
        let dim = SHAPES.iter().find(|(name, _)| eat(name))?.1;
        let [arrayed, multisampled, depth] = ["_array", "_msaa", "_depth"].map(|part| u32::from(eat(part)));
        let access = ACCESS.iter().position(|part| eat(part)).unwrap_or(0) as u32;
        let operands = [dim.0, depth, arrayed, multisampled, 0, 0, access];
        rest.is_empty().then_some(Self { sampled_type: Scalar::Void, operands })
    }

    /// The name of its type in OpenCL C without the `_t`, such as `image2d_array`.
    pub fn stem(&self) -> Option<String> {
        let shape = SHAPES.iter().find(|(_, dim)| *dim == self.dim())?.0;
        let part = |present: bool, text: &'static str| if present { text } else { "" };
        let (array, msaa) = (part(self.is_arrayed(), "_array"), part(self.is_multisampled(), "_msaa"));
        Some(format!("image{shape}{array}{msaa}{}", part(self.is_depth(), "_depth")))
    }
}

/// An opaque type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Handle {
    /// `OpTypeImage`
    Image(Image),
    /// `OpTypeSampledImage`
    SampledImage(Image),
    /// `OpTypePipe`
    Pipe(AccessQualifier),
    /// A type without operands, by the instruction that declares it.
    Plain(Op),
}

/// The plain handles, with the stems of their structure names and of their mangled names.
const PLAIN: [(Op, &str, &str); 5] = [
    (Op::TypeSampler, "sampler", "sampler"),
    (Op::TypeEvent, "event", "event"),
    (Op::TypeDeviceEvent, "clk_event", "clkevent"),
    (Op::TypeQueue, "queue", "queue"),
    (Op::TypeReserveId, "reserve_id", "reserveid"),
];

impl Handle {
    /// The handle that `name` stands for, be it the name of an opaque structure (`opencl.image2d_ro_t`,
    /// `spirv.Pipe._0`), a name within a mangled symbol (`ocl_event`, `__spirv_Sampler`) or a type
    /// of OpenCL C (`queue_t`).
    pub fn from_name(name: &str) -> Option<Self> {
        if let Some(rest) = name.strip_prefix("spirv.").or_else(|| name.strip_prefix("__spirv_")) {
            let mut parts = rest.split(['.', '_']).filter(|part| !part.is_empty()).peekable();
            let kind = parts.next()?;
            let sampled_type =
                parts.next_if(|part| Scalar::from_name(part).is_some()).and_then(Scalar::from_name);
            let operands = parts.map(|part| part.parse().ok()).collect::<Option<Vec<_>>>()?;
            return Self::from_target(kind, sampled_type, &operands);
        }
        let c_name = || name.strip_prefix("opencl.").unwrap_or(name).strip_suffix("_t");
        match name.strip_prefix("ocl_").or_else(c_name)? {
            "pipe_ro" => Some(Self::Pipe(AccessQualifier::ReadOnly)),
            "pipe_wo" => Some(Self::Pipe(AccessQualifier::WriteOnly)),
            stem => match PLAIN.iter().find(|plain| plain.1 == stem || plain.2 == stem) {
                Some(plain) => Some(Self::Plain(plain.0)),
                None => Image::from_stem(stem).map(Self::Image),
            },
        }
    }

    /// The handle that `target("spirv.KIND", sampled_type, operands...)` stands for.
    pub fn from_target(kind: &str, sampled_type: Option<Scalar>, operands: &[u32]) -> Option<Self> {
        let image = || {
            let mut all = [0; 7];
            all.get_mut(..operands.len())?.copy_from_slice(operands);
            Some(Image { sampled_type: sampled_type?, operands: all })
        };
        match kind {
            "Image" | "SignedImage" => image().map(Self::Image),
            "SampledImage" => image().map(Self::SampledImage),
            "Pipe" => Some(Self::Pipe(AccessQualifier(*operands.first()?))),
            "Sampler" | "Event" | "DeviceEvent" | "Queue" | "ReserveId" | "PipeStorage" | "NamedBarrier" => {
                Op::from_name(&format!("OpType{kind}")).map(Self::Plain)
            }
            _ => None,
        }
    }

    /// The name of its type in OpenCL C, such as `image2d_t`. A pipe has none.
    pub fn type_name(&self) -> Option<String> {
        match self {
            Self::Image(image) => Some(image.stem()? + "_t"),
            Self::Plain(op) => Some(format!("{}_t", PLAIN.iter().find(|plain| plain.0 == *op)?.1)),
            Self::Pipe(_) | Self::SampledImage(_) => None,
        }
    }

    /// The name within the symbol of an OpenCL C function, such as `ocl_image2d_ro`.
    pub fn mangled_name(&self) -> Option<String> {
        Some(match self {
            Self::Image(image) => format!("ocl_{}{}", image.stem()?, ACCESS.get(image.operands[6] as usize)?),
            Self::Pipe(_) => "ocl_pipe".to_owned(),
            Self::Plain(op) => format!("ocl_{}", PLAIN.iter().find(|plain| plain.0 == *op)?.2),
            Self::SampledImage(_) => return None,
        })
    }
}
