//! Removes the remnants of deleted rows from the database's files.
//!
//! `secure_delete` zeroes a row where it is. But when SQLite rebalances a b-tree it leaves copies
//! of the moved rows in the unused space of their old pages. `VACUUM` would remove those, at the
//! cost of writing the database twice while nothing is recorded. This zeroes them in place. The
//! page layout is that of <https://sqlite.org/fileformat.html>, sections 1.6 and 1.8.

use std::{
    fs::File,
    io::{self, Read, Seek, SeekFrom, Write},
    ops::Range,
    path::Path,
    sync::Arc,
    time::Duration,
};

use parking_lot::Mutex;
use sqlx::{Connection, SqliteConnection};
use tokio::{task::spawn_blocking, time::sleep};

use crate::{Journal, JournalError};

/// The first byte of each type of b-tree page.
const INDEX_INTERIOR: u8 = 2;
const TABLE_INTERIOR: u8 = 5;
const INDEX_LEAF: u8 = 10;
const TABLE_LEAF: u8 = 13;

const PAGES_PER_READ: usize = 64;
const PAGES_PER_TRANSACTION: usize = 4096;
/// Recording waits while a checkpoint waits for readers, so each attempt is short.
const CHECKPOINT_ATTEMPTS: u32 = 50;
const CHECKPOINT_RETRY_DELAY: Duration = Duration::from_millis(100);
/// Overflow and free-list pages begin with a page number. From here on its first byte could be
/// taken for a b-tree page's type. It is 137 GB of 4 KB pages.
const MAX_PAGES: u64 = 1 << 25;
/// The offset of the page that SQLite keeps for file locks.
const LOCK_PAGE_OFFSET: u64 = 1 << 30;

/// The pages that a scrub examines.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ScrubScope {
    /// These hold all text and audio, and few of them have remnants.
    Tables,
    /// Indexes also hold bots' names, and most of their pages have remnants.
    TablesAndIndexes,
}

/// A second handle on the database file. Closing it would release every POSIX lock that this
/// process has on that file, so it must outlive the connections.
#[derive(Clone)]
pub(crate) struct DatabaseFile {
    file: Arc<Mutex<File>>,
    page_size: usize,
    /// Whether the file has pointer-map pages, which `auto_vacuum` needs.
    has_pointer_maps: bool,
}

impl Journal {
    /// Moves the write-ahead log into the database file, syncs that, and empties the log.
    pub async fn checkpoint(&self) -> Result<(), JournalError> {
        self.scrub_pages(Vec::new()).await
    }

    /// Returns once everything committed so far is on the disk. No reader can delay it.
    pub async fn sync(&self) -> Result<(), JournalError> {
        // Only a commit that changes a page syncs the log.
        let commit = "PRAGMA synchronous = FULL; PRAGMA application_id = 0;
            PRAGMA synchronous = NORMAL";
        self.execute_write(sqlx::query(commit)).await.map(drop)
    }

    /// Leaves nothing of the rows deleted so far in the database file or its log. It reads the
    /// whole file, and writes only the pages that have remnants.
    pub async fn scrub(&self, scope: ScrubScope) -> Result<(), JournalError> {
        // An incremental vacuum would move pages between the search and the writes.
        let _no_sweep = self.maintenance.lock().await;
        self.checkpoint().await?;
        let file = self.file.clone();
        let pages = run_blocking(move || file.find_pages_with_remnants(scope)).await?;
        for pages in pages.chunks(PAGES_PER_TRANSACTION) {
            self.scrub_pages(pages.to_vec()).await?;
        }
        let file = self.file.clone();
        run_blocking(move || file.file.lock().sync_data()).await
    }

    async fn scrub_pages(&self, pages: Vec<u64>) -> Result<(), JournalError> {
        for _ in 0..CHECKPOINT_ATTEMPTS {
            let (file, pages) = (self.file.clone(), pages.clone());
            match self.run_on_writer(|db| Box::pin(checkpoint_and_zero(db, file, pages))).await {
                Err(JournalError::Busy) => sleep(CHECKPOINT_RETRY_DELAY).await,
                result => return result,
            }
        }
        Err(JournalError::Busy)
    }
}

async fn checkpoint_and_zero(
    db: &mut SqliteConnection,
    file: DatabaseFile,
    pages: Vec<u64>,
) -> Result<(), JournalError> {
    sqlx::raw_sql("PRAGMA busy_timeout = 50").execute(&mut *db).await?;
    let is_busy = sqlx::query_scalar("PRAGMA wal_checkpoint(TRUNCATE)").fetch_one(&mut *db).await;
    sqlx::raw_sql("PRAGMA busy_timeout = 5000").execute(&mut *db).await?;
    if is_busy? {
        return Err(JournalError::Busy);
    }
    // With the log empty and the write lock held, nothing else changes the file. Readers never
    // look at the bytes that are zeroed.
    let lock = db.begin_with("BEGIN IMMEDIATE").await?;
    run_blocking(move || pages.into_iter().try_for_each(|page| file.zero_remnants(page))).await?;
    lock.rollback().await?;
    // The connection's page cache has the remnants too, and would write them back.
    sqlx::raw_sql("PRAGMA shrink_memory").execute(db).await?;
    Ok(())
}

async fn run_blocking<T: Send + 'static>(
    work: impl FnOnce() -> io::Result<T> + Send + 'static,
) -> Result<T, JournalError> {
    Ok(spawn_blocking(work).await.map_err(io::Error::other)??)
}

impl DatabaseFile {
    pub async fn open(path: &Path, db: &mut SqliteConnection) -> Result<Self, JournalError> {
        let query = "SELECT page_size, auto_vacuum > 0 FROM pragma_page_size, pragma_auto_vacuum";
        let (page_size, has_pointer_maps): (u32, _) = sqlx::query_as(query).fetch_one(db).await?;
        let file = Arc::new(Mutex::new(File::options().read(true).write(true).open(path)?));
        Ok(Self { file, page_size: page_size as usize, has_pointer_maps })
    }

    /// Returns page indices, which count from 0. A page may be read while it is being written, so
    /// each is examined again before it is changed.
    fn find_pages_with_remnants(&self, scope: ScrubScope) -> io::Result<Vec<u64>> {
        if self.file.lock().metadata()?.len() / self.page_size as u64 >= MAX_PAGES {
            return Err(io::Error::other(format!("cannot scrub a file of over {MAX_PAGES} pages")));
        }
        let (mut pages, mut buffer) = (Vec::new(), vec![0; PAGES_PER_READ * self.page_size]);
        let zeros = vec![0; self.page_size];
        for first in (0..).step_by(PAGES_PER_READ) {
            let length = self.read_pages(first, &mut buffer)?;
            for (index, page) in (first..).zip(buffer[..length].chunks_exact(self.page_size)) {
                if scope == ScrubScope::Tables && matches!(page[0], INDEX_INTERIOR | INDEX_LEAF) {
                    continue;
                }
                let mut unused = self.list_unused_ranges(index, page).into_iter();
                if unused.any(|range| page[range.clone()] != zeros[range]) {
                    pages.push(index);
                }
            }
            if length < buffer.len() {
                break;
            }
        }
        Ok(pages)
    }

    fn zero_remnants(&self, index: u64) -> io::Result<()> {
        let mut page = vec![0; self.page_size];
        if self.read_pages(index, &mut page)? < page.len() {
            return Ok(());
        }
        for range in self.list_unused_ranges(index, &page) {
            page[range].fill(0);
        }
        let mut file = self.file.lock();
        file.seek(SeekFrom::Start(index * self.page_size as u64))?;
        file.write_all(&page)
    }

    /// Returns how many bytes of `buffer` the file has, from the page `index` on.
    fn read_pages(&self, index: u64, buffer: &mut [u8]) -> io::Result<usize> {
        let (mut file, offset) = (self.file.lock(), index * self.page_size as u64);
        let length = file.metadata()?.len().saturating_sub(offset).min(buffer.len() as u64);
        file.seek(SeekFrom::Start(offset))?;
        file.read_exact(&mut buffer[..length as usize])?;
        Ok(length as usize)
    }

    /// Returns the unallocated region and the free blocks' contents of a b-tree page, and nothing
    /// for any other page. The first page, with the file's header and the schema, is left alone.
    fn list_unused_ranges(&self, index: u64, page: &[u8]) -> Vec<Range<usize>> {
        let header_size = match page[0] {
            _ if index == 0 || self.is_pointer_map(index) => return Vec::new(),
            INDEX_INTERIOR | TABLE_INTERIOR => 12,
            INDEX_LEAF | TABLE_LEAF => 8,
            _ => return Vec::new(),
        };
        let read_u16 = |at: usize| usize::from(u16::from_be_bytes([page[at], page[at + 1]]));
        let (cell_count, content_start) = (read_u16(3), read_u16(5));
        let (mut ranges, mut block, mut previous_end) = (Vec::new(), read_u16(1), content_start);
        ranges.push(header_size + 2 * cell_count..content_start);
        // Free blocks are chained in order of offset. Each begins with the next one's and its size.
        while block > 0 && block >= previous_end && block + 4 <= page.len() {
            previous_end = block + read_u16(block + 2).max(4);
            ranges.push(block + 4..previous_end);
            block = read_u16(block);
        }
        ranges.retain(|range| range.start < range.end && range.end <= page.len());
        ranges
    }

    fn is_pointer_map(&self, index: u64) -> bool {
        let (size, lock_page) = (self.page_size as u64, LOCK_PAGE_OFFSET / self.page_size as u64);
        let is_due = |index: u64| (index - 1).is_multiple_of(size / 5 + 1);
        self.has_pointer_maps && (is_due(index) || index == lock_page + 1 && is_due(lock_page))
    }
}
