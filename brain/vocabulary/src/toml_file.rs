//! Parsing of hand-written TOML.

use serde::de::DeserializeOwned;

/// Deserializes `text`. An error names the line, the key and the cause. It never quotes the line,
/// which may hold a secret.
pub fn parse_toml<T: DeserializeOwned>(text: &str) -> Result<T, String> {
    let (line_number, message) = match deserialize_with_line_number(text) {
        Ok(value) => return Ok(value),
        Err(error) => error,
    };
    // Such a character is valid in a string or a comment, so it is the cause only if replacing it
    // changes the error.
    let line = text.split('\n').nth(line_number - 1).unwrap_or_default();
    let cause = line.chars().find_map(|character| {
        let (name, replacement) = describe_confusable(character)?;
        let corrected = deserialize_with_line_number::<T>(&text.replace(character, replacement));
        (corrected.err() != Some((line_number, message.clone()))).then(|| {
            let code = u32::from(character);
            match replacement {
                "" => format!("{name} (U+{code:04X}) is not valid here: delete it"),
                _ => format!("{name} (U+{code:04X}) is not valid here: replace it with a space"),
            }
        })
    });
    Err(format!("line {line_number}: {}", cause.unwrap_or(message)))
}

fn deserialize_with_line_number<T: DeserializeOwned>(text: &str) -> Result<T, (usize, String)> {
    toml::from_str(text).map_err(|mut error: toml::de::Error| {
        let offset = error.span().map_or(0, |span| span.start);
        let line_number = text.bytes().take(offset).filter(|&byte| byte == b'\n').count() + 1;
        // Without its input, the error displays the key path in place of the line.
        error.set_input(None);
        (line_number, error.to_string().trim_end().replace('\n', ", "))
    })
}

/// The name of a character that looks like a space or like nothing, and its valid replacement.
fn describe_confusable(character: char) -> Option<(&'static str, &'static str)> {
    match character {
        '\u{a0}' | '\u{2007}' | '\u{202f}' => Some(("a non-breaking space", " ")),
        '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}' => Some(("an invisible character", "")),
        _ if character.is_whitespace() && !character.is_ascii() => Some(("a Unicode space", " ")),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    type Tables = BTreeMap<String, BTreeMap<String, u32>>;

    #[test]
    fn a_confusable_character_is_named_wherever_a_space_would_be_valid() {
        let valid = "# arm\n [ neck ] \n min = 1 \n max = 2 # degrees\n";
        let comment_offsets = [valid.find(" arm").unwrap(), valid.find(" degrees").unwrap()];
        for (offset, _) in valid.match_indices(' ') {
            for (character, name) in
                [('\u{a0}', "non-breaking space (U+00A0)"), ('\u{200b}', "invisible character")]
            {
                let text = format!("{}{character}{}", &valid[..offset], &valid[offset + 1..]);
                let result = parse_toml::<Tables>(&text);
                if comment_offsets.contains(&offset) {
                    assert!(result.is_ok(), "{text:?}");
                    continue;
                }
                let (error, line_number) = (result.unwrap_err(), valid[..=offset].lines().count());
                assert!(error.starts_with(&format!("line {line_number}: ")), "{text:?}: {error}");
                assert!(error.contains(name), "{text:?}: {error}");
            }
        }
    }

    #[test]
    fn a_confusable_character_in_a_comment_does_not_hide_the_cause() {
        let error = parse_toml::<Tables>("[neck]\nmax = true # 30\u{a0}degrees").unwrap_err();
        assert_eq!(error, "line 2: invalid type: boolean `true`, expected u32, in `neck.max`");
    }
}
