-- commprof's schema and accounts on the accounting MySQL server. `commprof setup` runs this, and
-- with --print-sql fills it in for you. Otherwise, replace the two passwords before you run it.

-- It can be run again, and must be after an upgrade. Each '%' can be narrowed to your hosts.
-- The connection caps leave room for slurmdbd within the default 151.
CREATE DATABASE IF NOT EXISTS commprof;

CREATE USER IF NOT EXISTS 'commprof_server'@'%' IDENTIFIED BY 'SERVER_PASSWORD' WITH MAX_USER_CONNECTIONS 16;
GRANT SELECT, INSERT, UPDATE, DELETE, CREATE, ALTER, INDEX, DROP, CREATE VIEW ON commprof.* TO 'commprof_server'@'%';

-- Nodes can add summaries and read nothing. CREATE is granted for a moment because
-- the server refuses any other grant on a table that does not exist yet.
CREATE USER IF NOT EXISTS 'commprof_collector'@'%' IDENTIFIED BY 'COLLECTOR_PASSWORD' WITH MAX_USER_CONNECTIONS 32;
GRANT CREATE, INSERT ON commprof.commprof_part TO 'commprof_collector'@'%';
GRANT CREATE, INSERT ON commprof.commprof_part_chunk TO 'commprof_collector'@'%';
GRANT CREATE, INSERT, DELETE ON commprof.commprof_snapshot TO 'commprof_collector'@'%';
GRANT CREATE, INSERT, DELETE ON commprof.commprof_heartbeat TO 'commprof_collector'@'%';
REVOKE CREATE ON commprof.commprof_heartbeat FROM 'commprof_collector'@'%';
REVOKE CREATE ON commprof.commprof_snapshot FROM 'commprof_collector'@'%';
REVOKE CREATE ON commprof.commprof_part FROM 'commprof_collector'@'%';
REVOKE CREATE ON commprof.commprof_part_chunk FROM 'commprof_collector'@'%';

-- Grafana's account reads the four views, which show every user's jobs, and nothing else. It is locked until you run
--   ALTER USER 'commprof_reader'@'%' IDENTIFIED BY 'a password' ACCOUNT UNLOCK;
CREATE USER IF NOT EXISTS 'commprof_reader'@'%' WITH MAX_USER_CONNECTIONS 4 ACCOUNT LOCK;
GRANT CREATE, SELECT ON commprof.commprof_jobs TO 'commprof_reader'@'%';
GRANT CREATE, SELECT ON commprof.commprof_losses TO 'commprof_reader'@'%';
GRANT CREATE, SELECT ON commprof.commprof_node_troubles TO 'commprof_reader'@'%';
GRANT CREATE, SELECT ON commprof.commprof_days TO 'commprof_reader'@'%';
REVOKE CREATE ON commprof.commprof_jobs FROM 'commprof_reader'@'%';
REVOKE CREATE ON commprof.commprof_losses FROM 'commprof_reader'@'%';
REVOKE CREATE ON commprof.commprof_node_troubles FROM 'commprof_reader'@'%';
REVOKE CREATE ON commprof.commprof_days FROM 'commprof_reader'@'%';
