-- The full-text index of `events`: an inverted index with one dictionary for each segment.
--
-- FTS5 would either keep a deleted row's words until its next merge, or, with secure-delete, edit
-- its b-trees once for each word of each row. Here a segment's postings are contiguous, so a few
-- events are deleted from a few pages, and a whole segment is deleted as a range.

-- Appended to in rowid order, like `events`. No index has `term` in its key, because the pages of an
-- index are rebalanced on insertion, which leaves stale copies that secure_delete does not zero.
CREATE TABLE search_terms (
    id INTEGER PRIMARY KEY,
    segment INTEGER NOT NULL REFERENCES segments ON DELETE CASCADE,
    bucket INTEGER NOT NULL,
    term TEXT NOT NULL
) STRICT;
CREATE INDEX search_terms_by_bucket ON search_terms (segment, bucket);

CREATE TABLE search_postings (
    term_id INTEGER NOT NULL REFERENCES search_terms ON DELETE CASCADE,
    seq INTEGER NOT NULL,
    PRIMARY KEY (term_id, seq)
) STRICT, WITHOUT ROWID;

CREATE INDEX segments_by_bot ON segments (bot);

-- Splits `input` at spaces and punctuation, folds case and removes diacritics. It stores nothing.
CREATE VIRTUAL TABLE search_tokenizer USING fts3tokenize (unicode61, "remove_diacritics=2");

-- The terms of the text that a query gives as `input`, for events and for searches alike.
--
-- A token with a character of an unspaced script (Thai, Lao, Myanmar, Khmer, kana or Han) yields a
-- term at every offset: a bigram, or the rest of the token where a spaced script begins. The array
-- of zeros generates those offsets. `bucket` hashes a term's first two characters, 7 bits each.
CREATE VIEW search_input_terms AS
SELECT input, term, unicode(term) % 128 * 128 + ifnull(unicode(substr(term, 2)), 0) % 128 AS bucket
FROM (
    SELECT input, substr(token, key + 1, iif(substr(token, key + 1, 1) GLOB unspaced, 2, 64)) AS term
    FROM (
        SELECT input, token, '*[' || char(
            0x0E00, 45, 0x0EFF, 0x1000, 45, 0x109F, 0x1780, 45, 0x17FF, 0x3040, 45, 0x30FF,
            0x3400, 45, 0x9FFF, 0xF900, 45, 0xFAFF, 0xFF66, 45, 0xFF9F, 0x20000, 45, 0x3FFFF
        ) || ']*' AS unspaced
        FROM search_tokenizer
    )
    CROSS JOIN json_each(iif(
        token GLOB unspaced, '[0' || replace(hex(zeroblob(length(token) - 1)), '00', ',0') || ']', '[0]'
    ))
);

-- What the timeline shows of an event: its type, its strings apart from ids, and all of a tool's
-- arguments and a move's targets. The Studio words `skip:` as "dropped".
CREATE VIEW event_texts AS
SELECT seq, segment, iif(
    json_valid(body),
    replace(events.type, 'skip:', 'skip: dropped ') || ifnull((
        SELECT ' ' || group_concat(CASE
            WHEN path GLOB '*.arguments*' OR path = '$.targets'
                THEN iif(typeof(key) = 'text', key, '') || ' ' || ifnull(atom, '')
            WHEN path GLOB '$.quotes*' THEN iif(key = 'text', atom, NULL)
            WHEN node.type = 'text'
                AND key NOT IN ('kind', 'verdict', 'heard', 'via', 'utteranceId', 'turnId', 'sessionId')
                THEN atom
        END, ' ')
        FROM json_tree(body) AS node
    ), ''),
    'journal:unreadable'
) AS text
FROM events;

-- Inserting a row of this view adds it to the index, and deleting one removes it.
CREATE VIEW event_terms AS
SELECT seq, segment, bucket, term FROM event_texts CROSS JOIN search_input_terms ON input = text;

CREATE TRIGGER event_terms_insert INSTEAD OF INSERT ON event_terms BEGIN
    INSERT INTO search_terms (segment, bucket, term) SELECT new.segment, new.bucket, new.term
    WHERE NOT EXISTS (
        SELECT 1 FROM search_terms WHERE segment = new.segment AND bucket = new.bucket AND term = new.term
    );
    INSERT INTO search_postings VALUES ((
        SELECT id FROM search_terms WHERE segment = new.segment AND bucket = new.bucket AND term = new.term
    ), new.seq) ON CONFLICT DO NOTHING;
END;

CREATE TRIGGER event_terms_delete INSTEAD OF DELETE ON event_terms BEGIN
    DELETE FROM search_postings WHERE seq = old.seq AND term_id = (
        SELECT id FROM search_terms WHERE segment = old.segment AND bucket = old.bucket AND term = old.term
    );
    DELETE FROM search_terms WHERE id = (
        SELECT id FROM search_terms WHERE segment = old.segment AND bucket = old.bucket AND term = old.term
    ) AND NOT EXISTS (SELECT 1 FROM search_postings WHERE term_id = id);
END;

CREATE TRIGGER events_after_insert AFTER INSERT ON events BEGIN
    INSERT INTO event_terms SELECT * FROM event_terms WHERE seq = new.seq;
END;

CREATE TRIGGER events_after_update AFTER UPDATE OF segment, type, body ON events BEGIN
    INSERT INTO event_terms SELECT * FROM event_terms WHERE seq = new.seq;
END;

-- Indexes the existing rows one at a time, with no temporary copy of their words.
UPDATE events SET body = body;

CREATE TRIGGER events_before_update BEFORE UPDATE OF segment, type, body ON events BEGIN
    DELETE FROM event_terms WHERE seq = old.seq;
END;

-- In a cascade the segment is already gone, and its terms go by their own foreign key.
CREATE TRIGGER events_before_delete BEFORE DELETE ON events
WHEN EXISTS (SELECT 1 FROM segments WHERE id = old.segment) BEGIN
    DELETE FROM event_terms WHERE seq = old.seq;
END;
