-- Text is case-insensitive and there is no JSON column, because slurmdbd checks
-- the collation of every column in its schema, where a site may put these tables.
-- Times are Unix seconds. MySQL cannot roll back DDL, so each statement can be repeated.

-- +goose Up

-- One node's share of a job. The row outlives its chunks, so that a repeated upload is ignored.
CREATE TABLE IF NOT EXISTS commprof_part (
    id        CHAR(32)        NOT NULL PRIMARY KEY,
    cluster   VARCHAR(64)     NOT NULL,
    job_id    INT UNSIGNED    NOT NULL,
    uid       INT UNSIGNED    NOT NULL,
    node      VARCHAR(255)    NOT NULL,
    at        BIGINT          NOT NULL COMMENT 'within the run, by the node''s clock',
    received  BIGINT          NOT NULL,
    run_id    BIGINT UNSIGNED NULL COMMENT 'NULL until merged; 0 if set aside',
    KEY pending (run_id, cluster, job_id, uid)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_general_ci;

CREATE TABLE IF NOT EXISTS commprof_part_chunk (
    owner     CHAR(32)     NOT NULL,
    sequence  INT UNSIGNED NOT NULL,
    data      MEDIUMBLOB   NOT NULL,
    PRIMARY KEY (owner, sequence)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_general_ci;

-- One run of a job. Requeues and wrapped ids reuse job_id, so the start is part of the key.
CREATE TABLE IF NOT EXISTS commprof_run (
    id            BIGINT UNSIGNED NOT NULL AUTO_INCREMENT PRIMARY KEY,
    cluster       VARCHAR(64)     NOT NULL,
    job_id        INT UNSIGNED    NOT NULL,
    display_id    VARCHAR(64)     NOT NULL,
    uid           INT UNSIGNED    NOT NULL,
    start_time    BIGINT          NOT NULL,
    end_time      BIGINT          NULL COMMENT 'NULL until the profile is stored',
    mail_to       VARBINARY(1024) NULL COMMENT 'as the user gave it; NULL until the controller has answered',
    mail_state    VARCHAR(16)     NOT NULL DEFAULT 'waiting' COMMENT 'waiting, due, sent, unwanted or failed',
    mail_attempts INT UNSIGNED    NOT NULL DEFAULT 0,
    mail_after    BIGINT          NOT NULL DEFAULT 0,
    UNIQUE KEY run (cluster, job_id, start_time),
    KEY display (cluster, display_id),
    KEY mail (mail_state, cluster, mail_after)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_general_ci;

CREATE TABLE IF NOT EXISTS commprof_run_chunk (
    owner     BIGINT UNSIGNED NOT NULL,
    sequence  INT UNSIGNED    NOT NULL,
    data      MEDIUMBLOB      NOT NULL,
    PRIMARY KEY (owner, sequence)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_general_ci;
