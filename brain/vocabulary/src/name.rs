use serde::Serialize;
use serde_json::json;

/// Returns the serde name of a unit `variant`. Protocols and labels use it in place of `Debug`
/// output, which changes when the variant is renamed.
pub fn get_serialized_name(variant: impl Serialize) -> String {
    json!(variant).as_str().unwrap_or_default().into()
}
