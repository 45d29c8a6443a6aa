-- +goose Up
CREATE TABLE pictures (
    run  INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    at   INTEGER NOT NULL,
    jpeg BLOB NOT NULL
) STRICT;
CREATE INDEX pictures_by_run ON pictures (run);
