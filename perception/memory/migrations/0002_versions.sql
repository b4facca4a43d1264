-- What a memory said before each edit. Erasing the time of an edit restores the version before it.
CREATE TABLE memory_versions (
    id INTEGER PRIMARY KEY,
    memory INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
    text TEXT NOT NULL,
    who TEXT,
    overheard INTEGER NOT NULL,
    sources TEXT NOT NULL
) STRICT;
CREATE INDEX memory_versions_by_memory ON memory_versions (memory);

CREATE INDEX memories_to_expire ON memories (ended_at) WHERE overheard;
