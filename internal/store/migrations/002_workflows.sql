-- +goose Up
CREATE TABLE workflow_defaults (
    workflow  TEXT NOT NULL,
    parameter TEXT NOT NULL,
    value     TEXT NOT NULL,
    PRIMARY KEY (workflow, parameter)
) STRICT;
