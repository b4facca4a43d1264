//! The built pages, which `build.rs` makes from the TypeScript beside it.

use include_dir::{Dir, include_dir};

static PAGES: Dir = include_dir!("$STUDIO_BUILD");

pub fn file(path: &str) -> Option<&'static [u8]> {
    PAGES.get_file(path).map(|file| file.contents())
}
