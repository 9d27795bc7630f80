REPLACE INTO ${DESTINATION_SCHEMA}.application (id, name) VALUES (-1, 'Not profiled')//
REPLACE INTO ${DESTINATION_SCHEMA}.library (id, name) VALUES (-1, 'Not profiled')//
REPLACE INTO ${DESTINATION_SCHEMA}.pattern (id, name) VALUES (-1, 'Not profiled')//
REPLACE INTO ${DESTINATION_SCHEMA}.top_finding (id, name) VALUES (-1, 'Not profiled')//
