-- The first migration's rules hold here too. A day is the Unix time of its midnight in UTC.

-- +goose Up

-- One run of a job, reduced to what can be summed. Rows lie in the order of their ends, so a period is one range.
CREATE TABLE IF NOT EXISTS commprof_record (
    cluster                VARCHAR(64)     NOT NULL,
    end_time               BIGINT          NOT NULL,
    job_id                 INT UNSIGNED    NOT NULL,
    start_time             BIGINT          NOT NULL,
    display_id             VARCHAR(255)    NOT NULL,
    state                  VARCHAR(255)    NOT NULL,
    uid                    INT UNSIGNED    NOT NULL,
    user_name              VARCHAR(255)    NOT NULL,
    account                VARCHAR(255)    NOT NULL,
    partition_name         VARCHAR(255)    NOT NULL,
    application            VARCHAR(255)    NOT NULL,
    mpi_library            VARCHAR(255)    NOT NULL,
    pattern                VARCHAR(255)    NOT NULL,
    top_finding            VARCHAR(255)    NOT NULL,
    jobs                   BIGINT UNSIGNED NOT NULL,
    mpi_jobs               BIGINT UNSIGNED NOT NULL,
    incomplete_jobs        BIGINT UNSIGNED NOT NULL,
    ranks                  BIGINT UNSIGNED NOT NULL,
    core_seconds           DOUBLE          NOT NULL,
    judged_core_seconds    DOUBLE          NOT NULL,
    lost_core_seconds      DOUBLE          NOT NULL,
    rank_seconds           DOUBLE          NOT NULL,
    mpi_seconds            DOUBLE          NOT NULL,
    wait_seconds           DOUBLE          NOT NULL,
    point_to_point_seconds DOUBLE          NOT NULL,
    collective_seconds     DOUBLE          NOT NULL,
    io_seconds             DOUBLE          NOT NULL,
    useful_seconds         DOUBLE          NOT NULL,
    slowest_seconds        DOUBLE          NOT NULL,
    span_seconds           DOUBLE          NOT NULL,
    bytes_sent             DOUBLE          NOT NULL,
    messages               DOUBLE          NOT NULL,
    message_bytes          DOUBLE          NOT NULL,
    instructions           DOUBLE          NULL,
    cycles                 DOUBLE          NULL,
    flops                  DOUBLE          NULL,
    flop_seconds           DOUBLE          NULL,
    details                MEDIUMBLOB      NOT NULL COMMENT 'lists, packed: a row for each MPI function would be twenty times the rows',
    PRIMARY KEY (cluster, end_time, job_id, start_time),
    UNIQUE KEY run (cluster, job_id, start_time),
    KEY owner (cluster, uid, end_time)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_general_ci;

-- The next two repeat the short lists of a record's details, where SQL can read them.
CREATE TABLE IF NOT EXISTS commprof_record_loss (
    cluster           VARCHAR(64)  NOT NULL,
    end_time          BIGINT       NOT NULL,
    job_id            INT UNSIGNED NOT NULL,
    start_time        BIGINT       NOT NULL,
    sequence          INT UNSIGNED NOT NULL,
    finding           VARCHAR(255) NOT NULL,
    lost_core_seconds DOUBLE       NOT NULL,
    PRIMARY KEY (cluster, end_time, job_id, start_time, sequence)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_general_ci;

CREATE TABLE IF NOT EXISTS commprof_record_trouble (
    cluster       VARCHAR(64)     NOT NULL,
    end_time      BIGINT          NOT NULL,
    job_id        INT UNSIGNED    NOT NULL,
    start_time    BIGINT          NOT NULL,
    sequence      INT UNSIGNED    NOT NULL,
    node          VARCHAR(255)    NOT NULL,
    slow          BOOLEAN         NOT NULL,
    fabric_errors BIGINT UNSIGNED NOT NULL,
    PRIMARY KEY (cluster, end_time, job_id, start_time, sequence)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_general_ci;

-- Kept with the records, so that an export finds what has changed without reading them.
CREATE TABLE IF NOT EXISTS commprof_record_day (
    cluster VARCHAR(64) NOT NULL,
    day     BIGINT      NOT NULL,
    records BIGINT      NOT NULL,
    changed BIGINT      NOT NULL COMMENT 'Unix microseconds; grows with every change',
    PRIMARY KEY (cluster, day)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_general_ci;

-- What accounting says of all jobs that ended on a day, profiled or not.
CREATE TABLE IF NOT EXISTS commprof_usage_day (
    cluster      VARCHAR(64) NOT NULL,
    day          BIGINT      NOT NULL,
    core_seconds DOUBLE      NOT NULL,
    PRIMARY KEY (cluster, day)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_general_ci;
