-- Empties all that staging and the Jobs realm can fill again.
TRUNCATE TABLE ${DESTINATION_SCHEMA}.last_success//
TRUNCATE TABLE ${DESTINATION_SCHEMA}.job//
TRUNCATE TABLE ${DESTINATION_SCHEMA}.end_day//
TRUNCATE TABLE ${DESTINATION_SCHEMA}.mpifact_by_day//
TRUNCATE TABLE ${DESTINATION_SCHEMA}.mpifact_by_month//
TRUNCATE TABLE ${DESTINATION_SCHEMA}.mpifact_by_quarter//
TRUNCATE TABLE ${DESTINATION_SCHEMA}.mpifact_by_year//
-- Profiles under a name that XDMoD does not know can match nothing. They stay if the feed, just loaded, still has the name.
DELETE FROM ${DESTINATION_SCHEMA}.staging WHERE resource NOT IN (SELECT code FROM ${UTILITY_SCHEMA}.resourcefact WHERE code IS NOT NULL)
    AND resource NOT IN (SELECT resource FROM ${DESTINATION_SCHEMA}.incoming)//
