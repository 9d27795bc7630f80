-- The first migration's rules hold here too. The statement that cannot be repeated comes last.

-- +goose Up

-- How far each of the server's looks through accounting, for jobs that no node reported, has come.
CREATE TABLE IF NOT EXISTS commprof_search (
    cluster      VARCHAR(64) NOT NULL,
    look         TINYINT     NOT NULL,
    ended_before BIGINT      NOT NULL,
    PRIMARY KEY (cluster, look)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_general_ci;

ALTER TABLE commprof_run
    ADD COLUMN unheard       BOOLEAN         NOT NULL DEFAULT FALSE COMMENT 'it has no MPI figures, and nodes have yet to report',
    ADD COLUMN unanalysed    BOOLEAN         NOT NULL DEFAULT FALSE COMMENT 'its mail says only that no report could be made',
    ADD COLUMN mail_progress VARBINARY(4096) NOT NULL DEFAULT '' COMMENT 'what became of a due mail, for each recipient',
    ADD COLUMN mail_problem  VARBINARY(1024) NOT NULL DEFAULT '' COMMENT 'why the last try left someone without it';
