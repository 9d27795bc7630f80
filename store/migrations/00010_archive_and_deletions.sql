-- The first migration's rules hold here too.

-- +goose Up

-- The blobs that have moved to a file on the server's host.
CREATE TABLE IF NOT EXISTS commprof_archived (
    chunks  VARCHAR(32)    NOT NULL COMMENT 'the table that it was in',
    owner   VARBINARY(128) NOT NULL,
    cluster VARCHAR(64)    NOT NULL,
    bytes   BIGINT         NOT NULL COMMENT 'what it counted for in the database',
    PRIMARY KEY (chunks, owner)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_general_ci;

-- What `commprof db delete` removed, so that late data does not bring it back.
CREATE TABLE IF NOT EXISTS commprof_deleted (
    cluster VARCHAR(64) NOT NULL,
    mark    BINARY(32)  NOT NULL COMMENT 'see Mark',
    deleted BIGINT      NULL COMMENT 'it covers the runs that began up to then; NULL for the mark of a single run',
    PRIMARY KEY (cluster, mark)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_general_ci;

-- Where `commprof xdmod export` has written.
CREATE TABLE IF NOT EXISTS commprof_feed (
    cluster VARCHAR(64)     NOT NULL,
    folder  VARBINARY(2048) NOT NULL,
    PRIMARY KEY (cluster, folder)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_general_ci;

-- When each host had profiling switched off, so that its jobs of that time are not taken for silent ones.
CREATE TABLE IF NOT EXISTS commprof_switched_off (
    cluster VARCHAR(64)  NOT NULL,
    host    VARCHAR(255) NOT NULL COMMENT 'empty for the server''s, which stands for all',
    began   BIGINT       NOT NULL,
    ended   BIGINT       NOT NULL COMMENT '0 while it lasts',
    PRIMARY KEY (cluster, host, began),
    KEY ended (cluster, ended)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_general_ci;
