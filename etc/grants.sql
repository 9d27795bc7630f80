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
