-- The views are the public side of the records: docs/summary.md describes them. A column may be added, but none renamed.

-- +goose Up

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
    instructions, cycles, flops, flop_seconds
FROM commprof_record;

CREATE OR REPLACE VIEW commprof_losses AS
SELECT loss.cluster, loss.end_time, loss.start_time, loss.job_id, user_name, account, partition_name, application,
    finding, loss.lost_core_seconds / 3600 AS lost_core_hours
FROM commprof_record_loss AS loss JOIN commprof_record USING (cluster, end_time, job_id, start_time);

CREATE OR REPLACE VIEW commprof_node_troubles AS
SELECT trouble.cluster, trouble.end_time, trouble.start_time, trouble.job_id, user_name, application, node, slow, fabric_errors
FROM commprof_record_trouble AS trouble JOIN commprof_record USING (cluster, end_time, job_id, start_time);

-- It is not joined to the records here, because MySQL would then read all of them for any one day.
CREATE OR REPLACE VIEW commprof_days AS
SELECT cluster, day, core_seconds / 3600 AS all_core_hours FROM commprof_usage_day;
