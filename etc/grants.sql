-- commprof's schema and accounts on the accounting MySQL server. Replace the two
-- passwords, and narrow each '%' to your hosts, before you run it.
-- The connection caps leave room for slurmdbd within the default 151.
CREATE DATABASE IF NOT EXISTS commprof;

CREATE USER IF NOT EXISTS 'commprof_server'@'%' IDENTIFIED BY 'SERVER_PASSWORD' WITH MAX_USER_CONNECTIONS 12;
GRANT SELECT, INSERT, UPDATE, DELETE, CREATE, ALTER, INDEX, DROP ON commprof.* TO 'commprof_server'@'%';

-- Nodes can add summaries and read nothing. CREATE is granted for a moment because
-- the server refuses any other grant on a table that does not exist yet.
CREATE USER IF NOT EXISTS 'commprof_collector'@'%' IDENTIFIED BY 'COLLECTOR_PASSWORD' WITH MAX_USER_CONNECTIONS 32;
GRANT CREATE, INSERT ON commprof.commprof_part TO 'commprof_collector'@'%';
GRANT CREATE, INSERT ON commprof.commprof_part_chunk TO 'commprof_collector'@'%';
REVOKE CREATE ON commprof.commprof_part FROM 'commprof_collector'@'%';
REVOKE CREATE ON commprof.commprof_part_chunk FROM 'commprof_collector'@'%';
