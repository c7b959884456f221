-- A transactional outbox with independent consumers. Each sees every event once, in id order,
-- however the producers' transactions overlap. For bigint ids, use snowflake_next() and
-- snowflake_horizon() in the same way, and start from -1.
CREATE EXTENSION IF NOT EXISTS timeid;
CREATE SCHEMA outbox;

CREATE TABLE outbox.events (id uuid PRIMARY KEY DEFAULT uuidv7_next(), payload jsonb NOT NULL);
CREATE TABLE outbox.consumers (name text PRIMARY KEY,
                               last_seen uuid NOT NULL DEFAULT uuidv7_min('epoch'));

-- Call it in the transaction that acts on the events: a rollback hands them out again.
CREATE FUNCTION outbox.take(consumer text, batch integer DEFAULT 500) RETURNS SETOF outbox.events
    LANGUAGE sql SET search_path FROM CURRENT
AS $$
    SELECT FROM outbox.consumers WHERE name = consumer FOR UPDATE;

    WITH taken AS (
        SELECT * FROM outbox.events
        WHERE id > (SELECT last_seen FROM outbox.consumers WHERE name = consumer)
            AND id < uuidv7_horizon()
        ORDER BY id LIMIT batch
    ), moved AS (
        UPDATE outbox.consumers SET last_seen = (SELECT id FROM taken ORDER BY id DESC LIMIT 1)
        WHERE name = consumer AND EXISTS (SELECT FROM taken)
    )
    SELECT * FROM taken ORDER BY id;
$$;

-- Removes what every consumer has seen.
CREATE FUNCTION outbox.prune() RETURNS void LANGUAGE sql
    AS 'DELETE FROM outbox.events
        WHERE id <= (SELECT last_seen FROM outbox.consumers ORDER BY last_seen LIMIT 1)';

INSERT INTO outbox.consumers VALUES ('email'), ('search');
INSERT INTO outbox.events (payload) VALUES ('{"signed_up": "ada"}');
SELECT payload FROM outbox.take('email');
SELECT payload FROM outbox.take('search');
