use std::str::FromStr;

use spirvkit_core::analysis::{Extensions, Target};
use spirvkit_core::spec::{Capability, Entry, Version};

/// What the consumer of the module takes.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FromLlvmOptions {
    /// The newest version of SPIR-V that will do. The module gets the oldest that it can.
    pub max_version: Version,
    /// The extensions that are asked for or forbidden.
    pub extensions: ExtensionChoices,
}

impl Default for FromLlvmOptions {
    fn default() -> Self {
        Self { max_version: Version::LATEST, extensions: ExtensionChoices::default() }
    }
}

/// Extensions that are switched on or off. It parses from a list such as `+all,-SPV_KHR_linkonce_odr`,
/// in which later items win.
///
/// An extension that is not mentioned is used only if it is Khronos' own and the input cannot be
/// translated without it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ExtensionChoices(Vec<(String, bool)>);

const ALL: &str = "all";

impl ExtensionChoices {
    /// Switches the extension `name` on or off. The name `all` stands for every extension.
    pub fn set(&mut self, name: &str, enabled: bool) {
        self.0.push((name.to_owned(), enabled));
    }

    fn get(&self, name: &str) -> Option<bool> {
        self.0.iter().rev().find(|(own, _)| own == name || own == ALL).map(|&(_, enabled)| enabled)
    }
}

impl FromIterator<Self> for ExtensionChoices {
    fn from_iter<I: IntoIterator<Item = Self>>(lists: I) -> Self {
        Self(lists.into_iter().flat_map(|list| list.0).collect())
    }
}

impl FromStr for ExtensionChoices {
    type Err = String;

    fn from_str(list: &str) -> Result<Self, String> {
        let choice = |item: &str| match item.split_at_checked(1) {
            Some((sign @ ("+" | "-"), name)) if name == ALL || name.starts_with("SPV_") => {
                Ok((name.to_owned(), sign == "+"))
            }
            _ => Err(format!("{item:?} is not `+` or `-` followed by `all` or an extension's name")),
        };
        list.split(',').map(choice).collect::<Result<_, _>>().map(Self)
    }
}

pub(super) const RELAXED_PRINTF: &str = "SPV_EXT_relaxed_printf_string_address_space";

/// What an input can ask for that nothing in core SPIR-V does, at least not before the given version.
const UNAVOIDABLE: [(&str, Option<Version>); 14] = [
    ("SPV_EXT_shader_image_int64", None),
    ("SPV_KHR_abort", None),
    ("SPV_KHR_bit_instructions", None),
    ("SPV_KHR_cooperative_matrix", None),
    ("SPV_KHR_float_controls", Some(Version::V1_4)),
    ("SPV_KHR_float_controls2", None),
    ("SPV_KHR_fma", None),
    ("SPV_KHR_integer_dot_product", Some(Version::V1_6)),
    ("SPV_KHR_poison_freeze", None),
    ("SPV_KHR_shader_ballot", Some(Version::V1_3)),
    ("SPV_KHR_shader_clock", None),
    ("SPV_KHR_subgroup_rotate", None),
    ("SPV_KHR_uniform_group_instructions", None),
    (RELAXED_PRINTF, None),
];

impl FromLlvmOptions {
    /// Whether the user switched `extension` on.
    pub(super) fn asks_for(&self, extension: &str) -> bool {
        self.extensions.get(extension) == Some(true)
    }

    pub(super) fn allows(&self, extension: &str) -> bool {
        let is_needed = |&(name, core): &(&str, Option<Version>)| {
            name == extension && core.is_none_or(|core| core > self.max_version)
        };
        self.extensions.get(extension).unwrap_or_else(|| UNAVOIDABLE.iter().any(is_needed))
    }

    /// The extension that `entry` cannot do without, if it is a vendor's and is not allowed.
    pub(super) fn missing_vendor_extension(&self, entry: &Entry) -> Option<&'static str> {
        if entry.first_version.is_some() {
            return None;
        }
        let capabilities = entry.capabilities.iter().copied().filter_map(Capability::entry);
        let mut names =
            entry.extensions.iter().chain(capabilities.flat_map(|capability| capability.extensions)).copied();
        let is_vendors = |name: &str| !name.starts_with("SPV_KHR_") && !name.starts_with("SPV_EXT_");
        names.clone().all(|name| is_vendors(name) && !self.allows(name)).then(|| names.next()).flatten()
    }

    pub(super) fn target(&self) -> Target {
        let rest_allowed = self.asks_for(ALL);
        let mentioned =
            self.extensions.0.iter().map(|(name, _)| name.as_str()).chain(UNAVOIDABLE.map(|(name, _)| name));
        let exceptions =
            mentioned.filter(|name| self.allows(name) != rest_allowed).map(str::to_owned).collect();
        let extensions =
            if rest_allowed { Extensions::AllBut(exceptions) } else { Extensions::Only(exceptions) };
        Target { min_version: Version::V1_0, max_version: self.max_version, extensions }
    }
}
