\pset format unaligned
\pset tuples_only on
SET TimeZone = 'UTC';
SET DateStyle = 'ISO';
SET client_min_messages = warning;

CREATE TABLE users (id serial PRIMARY KEY, name text, created_at timestamptz);
CREATE TABLE credits (user_id integer REFERENCES users ON DELETE CASCADE, amount integer);
CREATE VIEW balances AS SELECT user_id, sum(amount) FROM credits GROUP BY user_id;
INSERT INTO users (name, created_at) VALUES ('ada', '2025-01-15 10:30'), ('bob', '2025-02-01');
INSERT INTO credits VALUES (1, 50), (2, 7);

CALL timeid_migrate('users', 'created_at', salt => '', swap => false);
INSERT INTO users (name, created_at) VALUES ('cyd', '2025-03-01');
INSERT INTO credits VALUES (1, 5), (3, 1);
CALL timeid_migrate('users', 'created_at', salt => '');

SELECT name, id_old, extract_timestamp(id), id = uuidv7_derive(created_at, id_old::text), sum
FROM users JOIN balances ON user_id = id ORDER BY id;
SELECT count(*) FROM timeid_migration_plan('users', 'created_at');

-- New rows get new keys, and the foreign key still acts.
INSERT INTO users (name) VALUES ('dee') RETURNING is_uuidv7(id), id_old IS NULL;
DELETE FROM users WHERE name = 'ada';
SELECT sum(amount) FROM credits;

DROP VIEW balances;
DROP TABLE credits, users;
