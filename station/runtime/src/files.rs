//! Files in the data folder.

use std::{
    fs::{self, DirBuilder, File},
    io::{self, ErrorKind, Write},
    path::Path,
};

use crate::Error;

/// Creates a folder and its parents, private to their user.
pub fn private_folder(path: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}

/// Replaces the file at `path` atomically, and syncs it and its directory, so that the result
/// survives a power cut. Only its owner can read it.
///
/// The temporary file's name is fixed, so one left by a crash is removed by the next write.
/// Callers must not write the same `path` concurrently.
pub fn write_file_durably(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let (directory, stem) = path.parent().zip(path.file_stem()).ok_or(ErrorKind::InvalidInput)?;
    let temporary_name = format!(".tmp-{}", stem.display());
    fs::remove_file(directory.join(&temporary_name)).ok();
    let mut file =
        tempfile::Builder::new().prefix(&temporary_name).rand_bytes(0).tempfile_in(directory)?;
    file.write_all(bytes)?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    sync_directory(directory)
}

/// Makes the creations, renames and removals in `directory` survive a power cut.
pub fn sync_directory(directory: &Path) -> io::Result<()> {
    // Windows cannot open a directory as a file.
    if cfg!(unix) { File::open(directory)?.sync_all() } else { Ok(()) }
}

/// The names in a folder, in order. A missing folder has none.
pub(crate) fn names_in(folder: &Path) -> Result<Vec<String>, Error> {
    let entries = match fs::read_dir(folder) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries.map_err(Error::file(folder))?,
    };
    let mut names =
        Vec::from_iter(entries.filter_map(|entry| entry.ok()?.file_name().into_string().ok()));
    names.sort();
    Ok(names)
}

/// Runs `work` to its end on a thread of its own, for a future that computes between its awaits.
pub(crate) async fn run_detached<T: Send + 'static>(
    work: impl Future<Output = T> + Send + 'static,
) -> T {
    blocking(|| tokio::runtime::Handle::current().block_on(work)).await
}

/// Runs work on files off the async threads.
pub(crate) async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    tokio::task::spawn_blocking(work).await.expect("work on files does not panic")
}
