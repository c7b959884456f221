\pset format unaligned
\pset tuples_only on
SET TimeZone = 'UTC';
SET DateStyle = 'ISO';

-- A row an hour, from 1 to 10 January.
CREATE TABLE uuids (id uuid PRIMARY KEY);
CREATE TABLE flakes (id bigint PRIMARY KEY);
INSERT INTO uuids SELECT uuidv7_min(t)
FROM generate_series(timestamptz '2025-01-01', '2025-01-10 23:00', '1 hour') t;
INSERT INTO flakes SELECT snowflake_min(extract_timestamp(id)) FROM uuids;
-- A version 4 that sorts into 2 January.
INSERT INTO uuids VALUES ('01942600-0000-4000-8000-000000000000');

CREATE FUNCTION index_condition(query text) RETURNS text LANGUAGE plpgsql
SET enable_seqscan = off SET enable_bitmapscan = off AS $$
DECLARE
    plan jsonb;
BEGIN
    EXECUTE 'EXPLAIN (FORMAT JSON) ' || query INTO plan;
    RETURN coalesce(jsonb_path_query_first(plan, '$.**."Index Cond"') #>> '{}', 'none');
END
$$;

SELECT index_condition($$SELECT FROM uuids WHERE id_created_in(id, '2025-01-02', '2025-01-03')$$);
SELECT index_condition($$SELECT FROM flakes WHERE extract_timestamp(id) > '2024-01-01'$$);

CREATE VIEW counts AS SELECT
    (SELECT count(*) FROM uuids WHERE id_created_in(id, '2025-01-02', '2025-01-03')) AS day,
    (SELECT count(*) FROM uuids
     WHERE extract_timestamp(id) BETWEEN date '2025-01-02' AND date '2025-01-03') AS inclusive,
    (SELECT count(*) FROM flakes WHERE extract_timestamp(id) > '2025-01-10 21:00') AS last_hours,
    (SELECT max(extract_timestamp(id)) FROM flakes) AS latest;
TABLE counts;

SET timeid.enable_key_ranges = off;
SELECT index_condition($$SELECT FROM flakes WHERE extract_timestamp(id) > '2024-01-01'$$);
TABLE counts;

DROP VIEW counts;
DROP TABLE uuids, flakes;
