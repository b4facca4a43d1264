//! Work on a database's file from outside the station that may be using it.

use std::{
    fs::{self, File},
    path::Path,
};

use sqlx::{
    ConnectOptions, Connection, SqliteConnection,
    sqlite::{SqliteConnectOptions, SqliteJournalMode},
};

use crate::{Journal, JournalError};

/// Says that every row of the file was written and deleted under `secure_delete`.
pub(super) const MARK_SECURE: &str = "PRAGMA user_version = 1";

impl Journal {
    /// Looks for damage in any SQLite file, without writing.
    pub async fn check_intact(path: &Path) -> Result<SqliteConnection, JournalError> {
        // Even a reader would create the write-ahead log, if there is none.
        let at_rest = !path.with_extension("db-wal").exists();
        let options = SqliteConnectOptions::new().filename(path).read_only(true).immutable(at_rest);
        let mut db = options.disable_statement_logging().connect().await?;
        let verdict: String =
            sqlx::query_scalar("PRAGMA quick_check(1)").fetch_one(&mut db).await?;
        if verdict == "ok" { Ok(db) } else { Err(JournalError::Damaged(verdict)) }
    }

    /// Looks for damage, and for migrations that this version does not know, without writing.
    pub async fn inspect(path: &Path) -> Result<(), JournalError> {
        let mut db = Self::check_intact(path).await?;
        // There is no such table if a station made the file and stopped at once.
        let applied = sqlx::query_scalar("SELECT version FROM _sqlx_migrations").fetch_all(&mut db);
        let mut applied = applied.await.unwrap_or_default().into_iter();
        match applied.find(|version| !sqlx::migrate!().version_exists(*version)) {
            Some(version) => Err(sqlx::migrate::MigrateError::VersionMissing(version).into()),
            None => Ok(()),
        }
    }

    /// Rewrites, once, a file whose rows were deleted without `secure_delete`. Such a file has
    /// remnants at the ends of overflow pages, where [`Self::scrub`] does not look.
    pub(super) async fn compact_if_insecure(path: &Path) -> Result<(), JournalError> {
        let options = SqliteConnectOptions::new().filename(path).disable_statement_logging();
        let mut db = options.connect().await?;
        let version: u32 = sqlx::query_scalar("PRAGMA user_version").fetch_one(&mut db).await?;
        // Closing the last connection removes the log, which must not outlive its file.
        db.close().await?;
        if version > 0 {
            return Ok(());
        }
        tracing::warn!("upgrading {}, which happens once and can take minutes", path.display());
        let copy = path.with_file_name(".tmp-station.db");
        let compact = async {
            File::create(&copy)?.set_permissions(path.metadata()?.permissions())?;
            Self::copy(path, &copy).await?;
            // Migrating the copy needs no log, and so half the space and time.
            let options = options.clone().filename(&copy).journal_mode(SqliteJournalMode::Off);
            let mut db = options.pragma("secure_delete", "on").connect().await?;
            sqlx::migrate!().run(&mut db).await?;
            sqlx::raw_sql("PRAGMA incremental_vacuum").execute(&mut db).await?;
            sqlx::raw_sql(MARK_SECURE).execute(&mut db).await?;
            db.close().await?;
            if path.with_extension("db-wal").exists() {
                return Err(JournalError::Busy);
            }
            Ok(fs::rename(&copy, path)?)
        };
        compact.await.inspect_err(|_| drop(fs::remove_file(&copy)))
    }

    /// Copies any SQLite file as it is at one moment, into a file that is empty or not there.
    pub async fn copy(from: &Path, to: &Path) -> Result<(), JournalError> {
        let mut db = SqliteConnectOptions::new()
            .filename(from)
            .disable_statement_logging()
            .connect()
            .await?;
        sqlx::query("VACUUM INTO ?").bind(to.to_string_lossy()).execute(&mut db).await?;
        Ok(db.close().await?)
    }
}
