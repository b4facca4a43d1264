use std::{
    fs::File,
    io::{self, ErrorKind, Read},
    path::Path,
};

use icu_normalizer::{ComposingNormalizerBorrowed, DecomposingNormalizerBorrowed};

/// TOML and YAML take a hundred times their size to parse.
const MAX_TEXT_MIB: u64 = 4;
const MAX_FILE_MIB: u64 = 100;

/// Reads a file as editors save it, with any line endings.
pub fn read_text(path: &Path) -> io::Result<String> {
    Ok(decode_text(&read_within(path, MAX_TEXT_MIB)?)?.replace("\r\n", "\n").replace('\r', "\n"))
}

/// Reads a recording, or a file that a program wrote.
pub fn read_file(path: &Path) -> io::Result<Vec<u8>> {
    read_within(path, MAX_FILE_MIB)
}

/// The text with each accent joined to its letter, and with each apart, as macOS may store a name.
pub fn accent_forms(text: &str) -> [String; 2] {
    let joined = ComposingNormalizerBorrowed::new_nfc().normalize(text);
    [joined.into(), DecomposingNormalizerBorrowed::new_nfd().normalize(text).into()]
}

fn read_within(path: &Path, max_mib: u64) -> io::Result<Vec<u8>> {
    let (file, most, mut bytes) = (File::open(path)?, max_mib << 20, Vec::new());
    // A device or a pipe has no length.
    if file.metadata()?.len() > most || file.take(most + 1).read_to_end(&mut bytes)? as u64 > most {
        return Err(io::Error::new(ErrorKind::FileTooLarge, format!("it is over {max_mib} MiB")));
    }
    Ok(bytes)
}

/// UTF-8, or UTF-16 with a byte order mark.
pub fn decode_text(bytes: &[u8]) -> io::Result<String> {
    match encoding_rs::UTF_8.decode(bytes) {
        (text, _, false) if !text.contains('\0') => Ok(text.into_owned()),
        _ => Err(io::Error::other("its encoding is unknown: save it as UTF-8")),
    }
}
