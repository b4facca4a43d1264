-- The times that each event's content derives from, so that an erasure finds the later events
-- that quote its range without reading them all.
CREATE VIEW derived_event_sources AS
    SELECT seq, quote.key AS position, bot,
           quote.value ->> 'startedAt' AS started_at, quote.value ->> 'endedAt' AS ended_at
    FROM events, json_each(iif(lane = 'memory' AND json_valid(body), body, '{}'), '$.quotes') AS quote
    UNION ALL
    -- A replayed turn does not record which earlier turn it repeats.
    SELECT seq, 0, bot, 0, at FROM events
    WHERE type = 'turn:open' AND iif(json_valid(body), body ->> 'cause') = 'replay';

CREATE TABLE event_sources (
    seq INTEGER NOT NULL REFERENCES events ON DELETE CASCADE,
    position INTEGER NOT NULL,
    bot TEXT NOT NULL,
    started_at INTEGER,
    ended_at INTEGER,
    PRIMARY KEY (seq, position)
) STRICT, WITHOUT ROWID;
CREATE INDEX event_sources_by_time ON event_sources (bot, ended_at, started_at);

INSERT INTO event_sources SELECT * FROM derived_event_sources;

CREATE TRIGGER event_sources_added AFTER INSERT ON events
WHEN new.lane = 'memory' OR new.type = 'turn:open' BEGIN
    INSERT INTO event_sources SELECT * FROM derived_event_sources WHERE seq = new.seq;
END;

-- No index may hold what was said. SQLite rebalances an index as it grows, which leaves stale copies
-- in nearly every page, whereas a rowid table is only appended to. So `steps` gets a rowid.
ALTER TABLE steps RENAME TO steps_without_rowid;
CREATE TABLE steps (
    segment INTEGER NOT NULL REFERENCES segments ON DELETE CASCADE,
    step INTEGER NOT NULL,
    at INTEGER NOT NULL,
    input TEXT NOT NULL,
    effects TEXT NOT NULL,
    PRIMARY KEY (segment, step)
) STRICT;
INSERT INTO steps SELECT * FROM steps_without_rowid;
DROP TABLE steps_without_rowid;
