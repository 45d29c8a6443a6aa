-- +goose Up
CREATE TABLE schedules (
    name TEXT PRIMARY KEY,
    due  INTEGER, -- Unix milliseconds; NULL when nothing is to be done
    job  BLOB NOT NULL
) STRICT;

-- What unattended runs came to, until a screen has shown it.
CREATE TABLE reports (
    id     INTEGER PRIMARY KEY,
    report BLOB NOT NULL
) STRICT;
