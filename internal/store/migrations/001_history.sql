-- +goose Up
CREATE TABLE conversations (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    profile    TEXT NOT NULL,
    checkpoint BLOB
) STRICT;

CREATE TABLE runs (
    id           INTEGER PRIMARY KEY AUTOINCREMENT,
    conversation INTEGER NOT NULL REFERENCES conversations ON DELETE CASCADE,
    started      INTEGER NOT NULL, -- Unix milliseconds
    task         TEXT NOT NULL,
    url          TEXT NOT NULL DEFAULT '',
    answer       TEXT NOT NULL DEFAULT '',
    outcome      TEXT NOT NULL DEFAULT '',
    steps        INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE INDEX runs_by_conversation ON runs (conversation);
CREATE INDEX runs_by_age ON runs (started);

CREATE TABLE events (
    id    INTEGER PRIMARY KEY,
    run   INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    at    INTEGER NOT NULL,
    event BLOB NOT NULL
) STRICT;
CREATE INDEX events_by_run ON events (run);

-- Trigrams find parts of words, and words in scripts that have no spaces.
CREATE VIRTUAL TABLE run_text USING fts5 (
    task, url, answer, content = runs, content_rowid = id, tokenize = 'trigram remove_diacritics 1'
);
INSERT INTO run_text (run_text, rank) VALUES ('secure-delete', 1);

-- +goose StatementBegin
CREATE TRIGGER run_added AFTER INSERT ON runs BEGIN
    INSERT INTO run_text (rowid, task, url, answer) VALUES (new.id, new.task, new.url, new.answer);
END;
CREATE TRIGGER run_changed AFTER UPDATE OF task, url, answer ON runs BEGIN
    INSERT INTO run_text (run_text, rowid, task, url, answer) VALUES ('delete', old.id, old.task, old.url, old.answer);
    INSERT INTO run_text (rowid, task, url, answer) VALUES (new.id, new.task, new.url, new.answer);
END;
-- A checkpoint quotes every run of its conversation, so it goes with any of them.
CREATE TRIGGER run_deleted AFTER DELETE ON runs BEGIN
    INSERT INTO run_text (run_text, rowid, task, url, answer) VALUES ('delete', old.id, old.task, old.url, old.answer);
    UPDATE conversations SET checkpoint = NULL WHERE id = old.conversation;
    DELETE FROM conversations WHERE id = old.conversation
        AND NOT EXISTS (SELECT 1 FROM runs WHERE conversation = old.conversation);
END;
-- +goose StatementEnd

CREATE TABLE memories (
    id   INTEGER PRIMARY KEY AUTOINCREMENT,
    text TEXT NOT NULL UNIQUE
) STRICT;
