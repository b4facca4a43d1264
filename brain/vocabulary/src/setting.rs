//! Settings are declared beside their use with [`settings!`](crate::settings), and the runtime
//! joins the declarations into one registry.

use serde_json::Value;
#[doc(hidden)]
pub use serde_json::json;

/// One setting's description. The key is also its environment variable.
#[derive(Clone, Debug)]
pub struct Setting {
    pub key: &'static str,
    pub kind: Kind,
    pub default: Value,
    pub help: &'static str,
}

/// The values that a setting takes. Ranges include both ends.
#[derive(Clone, Copy, Debug)]
pub enum Kind {
    Switch,
    Whole(u32, u32),
    Number(f64, f64),
    /// Text that passes a check, whose error says what would be right.
    Text(fn(&str) -> Result<(), String>),
    /// Text that can be written and never read back.
    Secret,
}

impl Kind {
    pub const ANY_TEXT: Self = Self::Text(|_| Ok(()));
}

/// Declares a struct of settings, with its defaults and `described()`. A field's documentation is
/// its help text, and the struct is serialized under the settings' keys.
///
/// ```
/// use vocabulary::{setting::Kind, settings};
///
/// settings! {
///     /// How the lamp behaves.
///     pub struct Lamp {
///         /// Brightness, in per cent.
///         "LAMP_LEVEL" level: u32 = 80, Kind::Whole(0, 100);
///     }
/// }
///
/// assert_eq!(Lamp::default().level, 80);
/// assert_eq!(Lamp::described()[0].help, "Brightness, in per cent.");
/// ```
#[macro_export]
macro_rules! settings {
    (
        $(#[$meta:meta])*
        $vis:vis struct $name:ident {
            $($(#[doc = $help:literal])+ $key:literal $field:ident: $type:ty = $default:expr, $kind:expr;)+
        }
    ) => {
        $(#[$meta])*
        #[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
        #[serde(default)]
        $vis struct $name {
            $($(#[doc = $help])+ #[serde(rename = $key)] pub $field: $type,)+
        }

        impl Default for $name {
            fn default() -> Self {
                Self { $($field: $default,)+ }
            }
        }

        impl $name {
            pub fn described() -> Vec<$crate::setting::Setting> {
                let defaults = Self::default();
                vec![$($crate::setting::Setting {
                    key: $key,
                    kind: $kind,
                    default: $crate::setting::json!(defaults.$field),
                    help: concat!($($help),+).trim(),
                },)+]
            }
        }
    };
}
