-- The first migration's rules hold here too. No row is rewritten, so the binary log gets only these statements.

-- +goose Up

-- How far the server has come in giving ledgers to the records of earlier releases. It goes from the latest to the first.
CREATE TABLE IF NOT EXISTS commprof_ledger_progress (
    cluster      VARCHAR(64) NOT NULL PRIMARY KEY,
    ended_before BIGINT      NOT NULL COMMENT 'these are still to do; 0 when none is'
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_general_ci;

-- The shares are of core_seconds, and all 0 in a record without a ledger.
-- MySQL has no ADD COLUMN IF NOT EXISTS, and this cannot come last, as the view needs it.
SET @add_ledger = IF(EXISTS (SELECT 1 FROM information_schema.columns
    WHERE table_schema = DATABASE() AND table_name = 'commprof_record' AND column_name = 'sampled'), 'DO 0',
'ALTER TABLE commprof_record
    ADD COLUMN sampled            BOOLEAN     NOT NULL DEFAULT FALSE,
    ADD COLUMN wait_source        VARCHAR(16) NOT NULL DEFAULT '''',
    ADD COLUMN compute_share      DOUBLE      NOT NULL DEFAULT 0,
    ADD COLUMN mpi_wait_share     DOUBLE      NOT NULL DEFAULT 0,
    ADD COLUMN mpi_transfer_share DOUBLE      NOT NULL DEFAULT 0,
    ADD COLUMN mpi_startup_share  DOUBLE      NOT NULL DEFAULT 0,
    ADD COLUMN thread_wait_share  DOUBLE      NOT NULL DEFAULT 0,
    ADD COLUMN io_share           DOUBLE      NOT NULL DEFAULT 0,
    ADD COLUMN asleep_share       DOUBLE      NOT NULL DEFAULT 0,
    ADD COLUMN queued_share       DOUBLE      NOT NULL DEFAULT 0,
    ADD COLUMN unused_share       DOUBLE      NOT NULL DEFAULT 0,
    ADD COLUMN unknown_share      DOUBLE      NOT NULL DEFAULT 0');
PREPARE add_ledger FROM @add_ledger;
EXECUTE add_ledger;
DEALLOCATE PREPARE add_ledger;

-- A record without a ledger gets the estimate that centre.Record.Time gives it.
CREATE OR REPLACE VIEW commprof_jobs AS
SELECT cluster, end_time, start_time, job_id, display_id, state, uid, user_name, account, partition_name,
    application, mpi_library, pattern, top_finding, mpi_jobs AS has_mpi, incomplete_jobs AS is_incomplete, ranks,
    core_seconds / 3600 AS core_hours, judged_core_seconds / 3600 AS judged_core_hours,
    IF(judged_core_seconds > 0, lost_core_seconds / 3600, NULL) AS lost_core_hours,
    IF(mpi_jobs > 0, rank_seconds, NULL) AS rank_seconds,
    IF(mpi_jobs > 0, mpi_seconds, NULL) AS mpi_seconds,
    IF(mpi_jobs > 0, wait_seconds, NULL) AS wait_seconds,
    IF(mpi_jobs > 0, point_to_point_seconds, NULL) AS point_to_point_seconds,
    IF(mpi_jobs > 0, collective_seconds, NULL) AS collective_seconds,
    IF(mpi_jobs > 0, io_seconds, NULL) AS io_seconds,
    IF(mpi_jobs > 0, useful_seconds, NULL) AS useful_seconds,
    IF(mpi_jobs > 0, slowest_seconds, NULL) AS slowest_seconds,
    IF(mpi_jobs > 0, span_seconds, NULL) AS span_seconds,
    IF(mpi_jobs > 0, bytes_sent, NULL) AS bytes_sent,
    IF(mpi_jobs > 0, messages, NULL) AS messages,
    IF(mpi_jobs > 0, message_bytes, NULL) AS message_bytes,
    instructions, cycles, flops, flop_seconds,
    end_time - end_time % 86400 AS end_day, core_seconds, sampled AS is_sampled, core_seconds * sampled AS sampled_core_seconds,
    core_seconds * compute_core_share AS compute_core_seconds,
    core_seconds * mpi_wait_core_share AS mpi_wait_core_seconds,
    core_seconds * mpi_transfer_core_share AS mpi_transfer_core_seconds,
    core_seconds * mpi_startup_core_share AS mpi_startup_core_seconds,
    core_seconds * thread_wait_core_share AS thread_wait_core_seconds,
    core_seconds * io_core_share AS io_core_seconds,
    core_seconds * asleep_core_share AS asleep_core_seconds,
    core_seconds * queued_core_share AS queued_core_seconds,
    core_seconds * unused_core_share AS unused_core_seconds,
    core_seconds * unknown_core_share AS unknown_core_seconds,
    compute_core_share, mpi_wait_core_share, mpi_transfer_core_share, mpi_startup_core_share, thread_wait_core_share,
    io_core_share, asleep_core_share, queued_core_share, unused_core_share, unknown_core_share
FROM (
    SELECT record.*,
        IF(has_ledger, compute_share, GREATEST(0, rank_seconds - in_mpi) / whole) AS compute_core_share,
        IF(has_ledger, mpi_wait_share, wait_seconds / whole) AS mpi_wait_core_share,
        IF(has_ledger, mpi_transfer_share, (in_mpi - wait_seconds) / whole) AS mpi_transfer_core_share,
        mpi_startup_share AS mpi_startup_core_share,
        IF(sampled, thread_wait_share, NULLIF(thread_wait_share, 0)) AS thread_wait_core_share,
        IF(sampled, io_share, NULLIF(io_share, 0)) AS io_core_share,
        IF(sampled, asleep_share, NULLIF(asleep_share, 0)) AS asleep_core_share,
        IF(sampled, queued_share, NULLIF(queued_share, 0)) AS queued_core_share,
        unused_share AS unused_core_share,
        IF(has_ledger, unknown_share, 1 - GREATEST(rank_seconds, in_mpi) / whole) AS unknown_core_share
    FROM (
        SELECT commprof_record.*, GREATEST(mpi_seconds, wait_seconds) AS in_mpi,
            GREATEST(core_seconds, rank_seconds, mpi_seconds, wait_seconds, 1e-9) AS whole,
            compute_share + mpi_wait_share + mpi_transfer_share + mpi_startup_share + thread_wait_share
                + io_share + asleep_share + queued_share + unused_share + unknown_share > 0 AS has_ledger
        FROM commprof_record
    ) AS record
) AS divided;
