-- The first migration's rules hold here too.

-- +goose Up

-- A run's traces are kept apart from its profile, because they go sooner.
CREATE TABLE IF NOT EXISTS commprof_trace (
    run_id   BIGINT UNSIGNED NOT NULL PRIMARY KEY,
    cluster  VARCHAR(64)     NOT NULL,
    end_time BIGINT          NOT NULL COMMENT 'of the run',
    bytes    BIGINT          NOT NULL,
    KEY ended (cluster, end_time)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_general_ci;

CREATE TABLE IF NOT EXISTS commprof_trace_chunk (
    owner     BIGINT UNSIGNED NOT NULL,
    sequence  INT UNSIGNED    NOT NULL,
    data      MEDIUMBLOB      NOT NULL,
    PRIMARY KEY (owner, sequence)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_general_ci;
