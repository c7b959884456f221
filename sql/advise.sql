\pset format unaligned
\pset tuples_only on
SET TimeZone = 'UTC';
SET DateStyle = 'ISO';
SET timeid.worker_id = 1;

CREATE TABLE healthy (id uuid PRIMARY KEY DEFAULT gen_random_uuid_v7(), n serial);
SELECT count(*) FROM timeid_advise() WHERE relation = 'healthy'::regclass;

CREATE TABLE ageing (id serial PRIMARY KEY);
SELECT setval('ageing_id_seq', 1610612736);
CREATE TABLE narrow (id integer DEFAULT snowflake_next());
CREATE TABLE resets (reset_token uuid DEFAULT gen_random_uuid_v7());
CREATE TABLE stalled (id uuid DEFAULT gen_random_uuid_v7()) PARTITION BY RANGE (id);

SELECT relation, column_name, finding, substring(advice FROM '[0-9]+%')
FROM timeid_advise() WHERE relation IS NOT NULL;

DROP TABLE healthy, ageing, narrow, resets, stalled;
