-- The ring's snapshots and the summary's lines. AUTOINCREMENT, so that the summarizer cannot
-- mistake a new snapshot for one that was erased while it worked.
CREATE TABLE snapshots (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    bot TEXT NOT NULL,
    in_summary INTEGER NOT NULL,
    started_at INTEGER NOT NULL,
    ended_at INTEGER NOT NULL,
    -- Whether the summarizer has yet to be offered it.
    fresh INTEGER NOT NULL,
    body TEXT NOT NULL
) STRICT;
CREATE INDEX snapshots_by_bot ON snapshots (bot, in_summary);

CREATE TABLE pictures (
    id INTEGER PRIMARY KEY,
    bot TEXT NOT NULL,
    taken_at INTEGER NOT NULL,
    jpeg BLOB NOT NULL,
    UNIQUE (bot, taken_at)
) STRICT;

CREATE TABLE memories (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    bot TEXT NOT NULL,
    text TEXT NOT NULL,
    who TEXT,
    overheard INTEGER NOT NULL,
    -- Memories with the same topic cannot both be true.
    topic TEXT NOT NULL,
    started_at INTEGER NOT NULL,
    ended_at INTEGER NOT NULL,
    sources TEXT NOT NULL,
    superseded_by INTEGER REFERENCES memories ON DELETE SET NULL,
    -- Its embedding, a signed byte for each dimension.
    vector BLOB
) STRICT;
CREATE INDEX memories_by_topic ON memories (bot, topic);
CREATE INDEX memories_by_successor ON memories (superseded_by);
CREATE INDEX memories_to_embed ON memories (bot) WHERE vector IS NULL;

CREATE VIRTUAL TABLE memory_words USING fts5 (
    text, content = memories, content_rowid = id, tokenize = 'porter unicode61'
);
-- Otherwise a deleted memory's words would stay in the index.
INSERT INTO memory_words (memory_words, rank) VALUES ('secure-delete', 1);

CREATE TRIGGER memory_added AFTER INSERT ON memories BEGIN
    INSERT INTO memory_words (rowid, text) VALUES (new.id, new.text);
END;
CREATE TRIGGER memory_removed AFTER DELETE ON memories BEGIN
    INSERT INTO memory_words (memory_words, rowid, text) VALUES ('delete', old.id, old.text);
END;
CREATE TRIGGER memory_edited AFTER UPDATE OF text ON memories BEGIN
    INSERT INTO memory_words (memory_words, rowid, text) VALUES ('delete', old.id, old.text);
    INSERT INTO memory_words (rowid, text) VALUES (new.id, new.text);
END;
