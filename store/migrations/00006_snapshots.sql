-- The first migration's rules hold here too.

-- +goose Up

-- What each node last said of a running job. Nodes overwrite their rows, so there is no second index to keep up.
CREATE TABLE IF NOT EXISTS commprof_snapshot (
    cluster   VARCHAR(64)      NOT NULL,
    job_id    INT UNSIGNED     NOT NULL,
    uid       INT UNSIGNED     NOT NULL,
    kind      TINYINT UNSIGNED NOT NULL COMMENT 'see SnapshotKind',
    node      VARCHAR(255)     NOT NULL,
    writer    BIGINT           NOT NULL COMMENT 'the collector''s start, so that a node that was reset keeps what it lost',
    sequence  INT UNSIGNED     NOT NULL,
    chunks    INT UNSIGNED     NOT NULL COMMENT 'rows past this many are left from a longer snapshot',
    at        BIGINT           NOT NULL COMMENT 'within the run, by the node''s clock',
    taken     BIGINT           NOT NULL COMMENT 'by the database''s clock',
    data      MEDIUMBLOB       NOT NULL,
    PRIMARY KEY (cluster, job_id, uid, kind, node, writer, sequence)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_general_ci;
