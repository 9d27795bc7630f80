-- The first migration's rules hold here too.

-- +goose Up

-- What each node's collector last said of itself, for `commprof doctor`.
CREATE TABLE IF NOT EXISTS commprof_heartbeat (
    cluster  VARCHAR(64)  NOT NULL,
    host     VARCHAR(255) NOT NULL,
    sent     BIGINT       NOT NULL COMMENT 'by the node''s clock',
    received BIGINT       NOT NULL COMMENT 'by the database''s clock',
    report   BLOB         NOT NULL COMMENT 'JSON',
    PRIMARY KEY (cluster, host)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_general_ci;
