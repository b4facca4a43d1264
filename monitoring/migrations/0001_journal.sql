-- What each bot keeps across restarts (history, timers, quiet mode), apart from the journal.
CREATE TABLE bots (
    name TEXT PRIMARY KEY,
    kept TEXT NOT NULL
) STRICT;

-- What each bot keeps of its body: the emergency stop, and where its servos were left.
CREATE TABLE bodies (
    bot TEXT PRIMARY KEY,
    kept TEXT NOT NULL
) STRICT;

-- An unbroken run of one bot's steps, opening with a snapshot of its brain.
CREATE TABLE segments (
    id INTEGER PRIMARY KEY,
    bot TEXT NOT NULL,
    started_at INTEGER NOT NULL,
    format INTEGER NOT NULL,
    snapshot TEXT NOT NULL
) STRICT;
CREATE INDEX segments_by_time ON segments (bot, started_at);

-- One call of the brain. Its events are in `events`, and its other effects here.
CREATE TABLE steps (
    segment INTEGER NOT NULL REFERENCES segments ON DELETE CASCADE,
    step INTEGER NOT NULL,
    at INTEGER NOT NULL,
    input TEXT NOT NULL,
    effects TEXT NOT NULL,
    PRIMARY KEY (segment, step)
) STRICT, WITHOUT ROWID;

-- The system prompts, tool lists and messages that a segment's model requests refer to.
CREATE TABLE parts (
    segment INTEGER NOT NULL REFERENCES segments ON DELETE CASCADE,
    part INTEGER NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (segment, part)
) STRICT;

-- AUTOINCREMENT, so that a reader's cursor stays valid when the newest rows are deleted.
CREATE TABLE events (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    segment INTEGER NOT NULL REFERENCES segments ON DELETE CASCADE,
    step INTEGER NOT NULL,
    at INTEGER NOT NULL,
    bot TEXT NOT NULL,
    lane TEXT NOT NULL,
    type TEXT NOT NULL,
    body TEXT NOT NULL
) STRICT;
CREATE INDEX events_by_bot ON events (bot);
CREATE INDEX events_by_time ON events (bot, at, lane);
CREATE INDEX events_by_segment ON events (segment, step);

CREATE TABLE clips (
    id INTEGER PRIMARY KEY,
    bot TEXT NOT NULL,
    started_at INTEGER NOT NULL,
    wav BLOB NOT NULL,
    UNIQUE (bot, started_at)
) STRICT;
CREATE INDEX clips_by_time ON clips (started_at);
