use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use csv::{ReaderBuilder, StringRecord, Trim};
use runtime::{accent_forms, word_error::words};

const MANIFEST: &str = "manifest.tsv";
/// The name that a spreadsheet gives it when it is saved with commas.
const CSV_MANIFEST: &str = "manifest.csv";
const DELIMITERS: [u8; 3] = *b"\t,;";
/// Among the folders of a collection, these hold no speech or noise with a label to score.
const UNSCORED: [&str; 2] = ["echo", "formats"];

/// A folder of recordings with a manifest.
pub struct Folder {
    pub path: PathBuf,
    pub rows: Vec<Row>,
}

pub struct Row {
    pub file: String,
    pub path: PathBuf,
    pub label: Label,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Label {
    Transcript(String),
    /// Speech whose words are not given.
    Speech,
    Noise,
}

impl Label {
    pub fn is_stop(&self) -> bool {
        matches!(self, Self::Transcript(text) if words(text) == ["stop"])
    }
}

impl Folder {
    /// The folder, or else those inside it that have a manifest. `noise` labels every row so.
    pub fn find(dir: &Path, noise: bool) -> anyhow::Result<Vec<Self>> {
        if find_manifest(dir).exists() {
            return Ok(vec![Self::read(dir, noise)?]);
        }
        let entries = dir.read_dir().with_context(|| format!("cannot read {}", dir.display()))?;
        let mut inside = Vec::from_iter(entries.flatten().map(|entry| entry.path()));
        inside.retain(|dir| find_manifest(dir).exists() && !UNSCORED.contains(&&*name_of(dir)));
        ensure!(!inside.is_empty(), "{} has no {MANIFEST}, nor a folder with one", dir.display());
        inside.sort();
        inside.iter().map(|dir| Self::read(dir, noise)).collect()
    }

    fn read(dir: &Path, noise: bool) -> anyhow::Result<Self> {
        let manifest = find_manifest(dir);
        let noise = noise || name_of(&dir.canonicalize()?).starts_with("noise");
        let rows = || rows(&runtime::read_text(&manifest)?, dir, noise);
        let rows = rows().with_context(|| format!("cannot read {}", manifest.display()))?;
        Ok(Self { path: dir.into(), rows })
    }
}

fn name_of(dir: &Path) -> String {
    dir.file_name().unwrap_or_default().to_string_lossy().to_lowercase()
}

fn find_manifest(dir: &Path) -> PathBuf {
    let mut paths = [MANIFEST, CSV_MANIFEST].map(|name| dir.join(name)).into_iter();
    paths.find(|path| path.exists()).unwrap_or_else(|| dir.join(MANIFEST))
}

fn find_recording(dir: &Path, file: &str) -> Option<PathBuf> {
    let names = [file.into()].into_iter().chain(accent_forms(file));
    names.map(|name| dir.join(name)).find(|path| path.is_file())
}

fn read_records(text: &str, delimiter: u8) -> impl Iterator<Item = csv::Result<StringRecord>> {
    let mut builder = ReaderBuilder::new();
    builder.delimiter(delimiter).has_headers(false).flexible(true).trim(Trim::All);
    builder.from_reader(text.as_bytes()).into_records()
}

/// The first line that names the columns `file` and `text`. The lines above it are a title.
struct Header {
    line_index: usize,
    delimiter: u8,
    column_count: usize,
    file_column: usize,
    text_column: usize,
    note_column: Option<usize>,
}

impl Header {
    fn parse_line(line_index: usize, line: &str, delimiter: u8) -> Option<Self> {
        let names = read_records(line, delimiter).next()?.ok()?;
        let find_column = |name: &str| names.iter().position(|it| it.eq_ignore_ascii_case(name));
        Some(Self {
            line_index,
            delimiter,
            column_count: names.len(),
            file_column: find_column("file")?,
            text_column: find_column("text")?,
            note_column: find_column("note"),
        })
    }

    /// Fails if the parser has joined rows or split a cell, either of which would change a label.
    fn check_record(&self, record: &StringRecord, line: usize, dir: &Path) -> anyhow::Result<()> {
        let is_row = |text: &str| {
            let file = text.split(char::from(self.delimiter)).nth(self.file_column);
            file.is_some_and(|file| find_recording(dir, file.trim_matches([' ', '"'])).is_some())
        };
        ensure!(
            !record.iter().flat_map(|cell| cell.lines().skip(1)).any(is_row),
            "line {line} opens a quotation mark and never closes it"
        );
        ensure!(
            self.delimiter == b'\t' || record.iter().skip(self.column_count).all(str::is_empty),
            "line {line} has more cells than the header: put text that has {:?} in quotation marks",
            char::from(self.delimiter)
        );
        Ok(())
    }
}

fn rows(text: &str, dir: &Path, noise: bool) -> anyhow::Result<Vec<Row>> {
    let header = text.lines().enumerate().find_map(|(index, line)| {
        DELIMITERS.into_iter().find_map(|delimiter| Header::parse_line(index, line, delimiter))
    });
    let header = header
        .context("no line names the columns file and text, between tabs, commas or semicolons")?;
    let body = String::from_iter(text.split_inclusive('\n').skip(header.line_index + 1));
    let mut rows = Vec::new();
    for record in read_records(&body, header.delimiter) {
        let record = record?;
        if record.iter().all(str::is_empty) {
            continue;
        }
        let line = header.line_index + 1 + record.position().map_or(0, |at| at.line() as usize);
        header.check_record(&record, line, dir)?;
        let cell = |column: Option<usize>| column.and_then(|at| record.get(at)).unwrap_or_default();
        let (file, note) =
            (cell(Some(header.file_column)), cell(header.note_column).to_lowercase());
        let text = &*cell(Some(header.text_column)).replace('\n', " ");
        let Some(path) = find_recording(dir, file) else {
            bail!("line {line} names {file:?}, which is not a file there");
        };
        let label = match text {
            _ if noise || note == "noise" => Label::Noise,
            _ if note == "slots" || text.is_empty() || text.ends_with(".tsv") => Label::Speech,
            text => Label::Transcript(text.into()),
        };
        rows.push(Row { file: file.into(), path, label });
    }
    ensure!(!rows.is_empty(), "it lists no recordings");
    Ok(rows)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_manifest_is_read_however_it_was_saved() {
        let dir = tempfile::tempdir().unwrap();
        std::fs::write(dir.path().join("a.wav"), "").unwrap();
        let read = |text: &str| {
            std::fs::write(dir.path().join(MANIFEST), text).unwrap();
            let folders = Folder::find(dir.path(), false).map_err(|error| format!("{error:#}"))?;
            Ok::<_, String>(Vec::from_iter(folders[0].rows.iter().map(|row| row.label.clone())))
        };
        let hello = || Ok(vec![Label::Transcript("Hello".into())]);
        assert_eq!(read("file\ttext\na.wav\tHello"), hello());
        assert_eq!(read("\u{feff}Text\tFILE \r\n\r\n\"Hello\"\t a.wav\r\n\t\r\n"), hello());
        let noted = "file\ttext\tnote\na.wav\tlatte\tslots\na.wav\tdog\tNoise\n";
        assert_eq!(read(noted), Ok(vec![Label::Speech, Label::Noise]));
        assert_eq!(read("file,text\na.wav,Hello"), hello());
        assert_eq!(read("\"Kitchen, day 1;;\n;;\nfile;text;\na.wav;Hello;"), hello());
        let two_lines = read("file,text\na.wav,\"Hello,\r\nthere\"\n");
        assert_eq!(two_lines, Ok(vec![Label::Transcript("Hello, there".into())]));
        for (text, expected) in [
            ("name\twords\na.wav\tHello", "no line names the columns"),
            ("Title\nfile,text\na.wav,Hello, there", "line 3 has more cells"),
            ("file\ttext\na.wav\t\"Hello\na.wav\tBye\n", "line 2 opens a quotation mark"),
            ("text\tfile\n\"Hello\ta.wav\nBye\ta.wav\n", "line 2 opens a quotation mark"),
        ] {
            assert!(read(text).unwrap_err().contains(expected), "{text:?}");
        }
        assert!(read("file\ttext\nb.wav\tHello").unwrap_err().contains("line 2 names \"b.wav\""));
    }
}
