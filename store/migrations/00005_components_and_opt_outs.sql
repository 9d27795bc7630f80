-- The first migration's rules hold here too.

-- +goose Up

UPDATE commprof_run AS run JOIN commprof_record AS record USING (cluster, job_id, start_time) SET run.account = record.account;

UPDATE commprof_run SET array_id = SUBSTRING_INDEX(display_id, '_', 1) WHERE display_id REGEXP '^[0-9]+_[0-9]+$';

UPDATE commprof_run SET profile_bytes = (SELECT SUM(LENGTH(data)) FROM commprof_run_chunk WHERE owner = id);

-- A heterogeneous job is one run, under its leader's id. These are its other names.
CREATE TABLE IF NOT EXISTS commprof_component (
    run_id     BIGINT UNSIGNED NOT NULL,
    job_id     INT UNSIGNED    NOT NULL,
    display_id VARCHAR(64)     NOT NULL,
    PRIMARY KEY (run_id, job_id),
    KEY job (job_id),
    KEY display (display_id)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_general_ci;

-- Users who want no mail about jobs that the site's policy profiled.
CREATE TABLE IF NOT EXISTS commprof_opt_out (
    cluster VARCHAR(64)  NOT NULL,
    uid     INT UNSIGNED NOT NULL,
    PRIMARY KEY (cluster, uid)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_general_ci;

-- Where a profile takes in a silent node's snapshot, the same without it. Late data is merged with this.
CREATE TABLE IF NOT EXISTS commprof_base_chunk (
    owner     BIGINT UNSIGNED NOT NULL,
    sequence  INT UNSIGNED    NOT NULL,
    data      MEDIUMBLOB      NOT NULL,
    PRIMARY KEY (owner, sequence)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_general_ci;
