-- One statement, because MySQL has no ADD COLUMN IF NOT EXISTS, and so could not repeat it.

-- +goose Up

ALTER TABLE commprof_run
    ADD COLUMN account       VARCHAR(255)    NOT NULL DEFAULT '',
    ADD COLUMN name          VARBINARY(1024) NOT NULL DEFAULT '',
    ADD COLUMN array_id      INT UNSIGNED    NOT NULL DEFAULT 0 COMMENT '0 unless it is an array''s task',
    ADD COLUMN by_policy     BOOLEAN         NOT NULL DEFAULT FALSE COMMENT 'its owner did not ask for a profile',
    ADD COLUMN profile_bytes BIGINT          NULL COMMENT 'NULL until the profile is stored, and after retention has dropped it',
    ADD COLUMN begun         INT UNSIGNED    NOT NULL DEFAULT 0 COMMENT 'analyses that began and never ended',
    ADD COLUMN digest_id     BIGINT UNSIGNED NULL COMMENT 'the run whose mail covers this task',
    MODIFY COLUMN mail_state VARCHAR(16)     NOT NULL DEFAULT 'waiting' COMMENT 'see MailState',
    ADD KEY owner (cluster, uid, start_time),
    ADD KEY array_tasks (cluster, array_id, mail_state),
    ADD KEY digest (digest_id),
    ADD KEY ended (cluster, end_time);
