-- +goose Up

-- People are disabled, never deleted, so that their runs keep an owner.
CREATE TABLE users (
    id            INTEGER PRIMARY KEY AUTOINCREMENT,
    name          TEXT    NOT NULL,
    folded_name   TEXT    NOT NULL UNIQUE,
    role          TEXT    NOT NULL CHECK (role IN ('admin', 'member', 'viewer')),
    password_hash TEXT    NOT NULL, -- empty until one is set
    disabled      INTEGER NOT NULL DEFAULT 0
) STRICT;
INSERT INTO users (id, name, folded_name, role, password_hash) VALUES (1, 'owner', 'owner', 'admin', '');

ALTER TABLE experiments ADD COLUMN owner_id INTEGER NOT NULL DEFAULT 1;
ALTER TABLE sessions ADD COLUMN user_id INTEGER NOT NULL DEFAULT 1;

CREATE TABLE api_tokens (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    token_hash BLOB    NOT NULL UNIQUE,
    user_id    INTEGER NOT NULL REFERENCES users,
    label      TEXT    NOT NULL,
    created_at INTEGER NOT NULL
) STRICT;

-- A link that works once. With a user_id it sets that person's password;
-- without, it adds a person.
CREATE TABLE invitations (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    token_hash BLOB    NOT NULL UNIQUE,
    role       TEXT    NOT NULL,
    label      TEXT    NOT NULL,
    user_id    INTEGER REFERENCES users,
    issuer_id  INTEGER NOT NULL REFERENCES users,
    expires_at INTEGER NOT NULL
) STRICT;

-- One row. Its id tells this server's cookie from another's on the same host,
-- and its url is where the server last answered.
CREATE TABLE instance (id TEXT NOT NULL, url TEXT NOT NULL) STRICT;
INSERT INTO instance VALUES (lower(hex(randomblob(6))), '');
