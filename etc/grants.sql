-- commprof's schema and accounts on the accounting MySQL server. `commprof setup` runs this, and with --print-sql fills it
-- in for you. Otherwise, replace the two passwords, the server's address 192.0.2.1 and the nodes' network 192.0.2.0 first.

-- It can be run again, and must be after an upgrade. The connection caps leave room for slurmdbd within the default 151.
CREATE DATABASE IF NOT EXISTS commprof;

CREATE USER IF NOT EXISTS 'commprof_server'@'192.0.2.1' IDENTIFIED BY 'SERVER_PASSWORD' REQUIRE SSL WITH MAX_USER_CONNECTIONS 16;
GRANT SELECT, INSERT, UPDATE, DELETE, CREATE, ALTER, INDEX, DROP, CREATE VIEW ON commprof.* TO 'commprof_server'@'192.0.2.1';

-- Nodes can add summaries and read nothing. CREATE is granted for a moment because
-- the server refuses any other grant on a table that does not exist yet.
CREATE USER IF NOT EXISTS 'commprof_collector'@'192.0.2.0/255.255.255.0' IDENTIFIED BY 'COLLECTOR_PASSWORD'
    REQUIRE SSL WITH MAX_USER_CONNECTIONS 32;
GRANT CREATE, INSERT ON commprof.commprof_part TO 'commprof_collector'@'192.0.2.0/255.255.255.0';
GRANT CREATE, INSERT ON commprof.commprof_part_chunk TO 'commprof_collector'@'192.0.2.0/255.255.255.0';
GRANT CREATE, INSERT, DELETE ON commprof.commprof_snapshot TO 'commprof_collector'@'192.0.2.0/255.255.255.0';
GRANT CREATE, INSERT, DELETE ON commprof.commprof_heartbeat TO 'commprof_collector'@'192.0.2.0/255.255.255.0';
REVOKE CREATE ON commprof.commprof_heartbeat FROM 'commprof_collector'@'192.0.2.0/255.255.255.0';
REVOKE CREATE ON commprof.commprof_snapshot FROM 'commprof_collector'@'192.0.2.0/255.255.255.0';
REVOKE CREATE ON commprof.commprof_part FROM 'commprof_collector'@'192.0.2.0/255.255.255.0';
REVOKE CREATE ON commprof.commprof_part_chunk FROM 'commprof_collector'@'192.0.2.0/255.255.255.0';

-- What nodes say of running jobs is overwritten every few seconds, and must stay out of the binary log. Replicas therefore lack these
-- rows, and a logged change to one would stop them. So the tables have a schema of their own, where only the procedures write.
CREATE DATABASE IF NOT EXISTS commprof_live CHARACTER SET utf8mb4 COLLATE utf8mb4_general_ci;
CREATE TABLE IF NOT EXISTS commprof_live.commprof_snapshot (
    cluster VARCHAR(64) NOT NULL, job_id INT UNSIGNED NOT NULL, uid INT UNSIGNED NOT NULL, kind TINYINT UNSIGNED NOT NULL,
    node VARCHAR(255) NOT NULL, writer BIGINT NOT NULL, sequence INT UNSIGNED NOT NULL, chunks INT UNSIGNED NOT NULL,
    at BIGINT NOT NULL, taken BIGINT NOT NULL, data MEDIUMBLOB NOT NULL, PRIMARY KEY (cluster, job_id, uid, kind, node, writer, sequence)
) ENGINE = InnoDB COMMENT 'Not replicated. Empty it with TRUNCATE, never with DELETE.';
CREATE TABLE IF NOT EXISTS commprof_live.commprof_heartbeat (
    cluster VARCHAR(64) NOT NULL, host VARCHAR(255) NOT NULL, sent BIGINT NOT NULL, received BIGINT NOT NULL, report BLOB NOT NULL,
    PRIMARY KEY (cluster, host)
) ENGINE = InnoDB COMMENT 'Not replicated. Empty it with TRUNCATE, never with DELETE.';

-- They run with the rights of whoever runs this file. Where several servers take writes, as under Galera, all must have the rows.
-- There stop_logging refuses, and nodes write to the logged tables of the same names in the first schema.
DROP PROCEDURE IF EXISTS commprof_live.stop_logging;
DROP PROCEDURE IF EXISTS commprof_live.put_snapshot;
DROP PROCEDURE IF EXISTS commprof_live.put_heartbeat;
DROP PROCEDURE IF EXISTS commprof_live.drop_snapshot;
DELIMITER //
CREATE PROCEDURE commprof_live.stop_logging() IF @@sql_log_bin THEN
    IF EXISTS (SELECT 1 FROM /*M! information_schema.global_variables */ /*!80000 performance_schema.global_variables */
        WHERE variable_name = 'wsrep_on' AND variable_value = 'ON'
        OR variable_name = 'group_replication_single_primary_mode' AND variable_value = 'OFF')
    THEN SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'several servers take writes, and all must have the rows'; END IF;
    SET sql_log_bin = 0;
END IF//
CREATE PROCEDURE commprof_live.put_snapshot(cluster VARCHAR(64), job_id INT UNSIGNED, uid INT UNSIGNED, kind TINYINT UNSIGNED,
    node VARCHAR(255), writer BIGINT, sequence INT UNSIGNED, chunks INT UNSIGNED, at BIGINT, taken BIGINT, data MEDIUMBLOB) BEGIN
    CALL stop_logging();
    REPLACE INTO commprof_snapshot VALUES (cluster, job_id, uid, kind, node, writer, sequence, chunks, at, taken, data);
END//
CREATE PROCEDURE commprof_live.put_heartbeat(cluster VARCHAR(64), host VARCHAR(255), sent BIGINT, received BIGINT, report BLOB) BEGIN
    CALL stop_logging();
    REPLACE INTO commprof_heartbeat VALUES (cluster, host, sent, received, report);
END//
CREATE PROCEDURE commprof_live.drop_snapshot(cluster VARCHAR(64), job_id INT UNSIGNED, uid INT UNSIGNED, kind TINYINT UNSIGNED,
    node VARCHAR(255), writer BIGINT, at BIGINT) BEGIN
    CALL stop_logging();
    DELETE old FROM commprof_snapshot AS old WHERE old.cluster = cluster AND old.job_id = job_id AND old.uid = uid AND old.kind = kind
        AND old.node = node AND old.writer = writer AND old.at = at;
END//
DELIMITER ;
GRANT SELECT, EXECUTE ON commprof_live.* TO 'commprof_server'@'192.0.2.1';

-- Nodes call them through an account that can do nothing else, so that nothing else of theirs escapes the log.
CREATE USER IF NOT EXISTS 'commprof_collector_live'@'192.0.2.0/255.255.255.0' IDENTIFIED BY 'COLLECTOR_PASSWORD'
    REQUIRE SSL WITH MAX_USER_CONNECTIONS 32;
GRANT EXECUTE ON commprof_live.* TO 'commprof_collector_live'@'192.0.2.0/255.255.255.0';
