-- Goes before a statement, and shows it a file of format 1 or 2 as the current tables.
-- Ids and tokens are derived from the content, so that they are the same before and after the
-- migration.

WITH
    people AS (
        SELECT derived_id(name || digest) AS id, name, name_key(name) AS folded, NULL AS enrolled
        FROM (SELECT name, digest, min(id) FROM {walks} GROUP BY name)
    ),
    walks AS (
        SELECT old.id, people.id AS person, source, digest, start_time, end_time, quality,
            heading, extractor, coalesce(camera, '') AS camera, refined, 0 AS learnt
        FROM {walks} AS old JOIN people USING (name) LEFT JOIN {origins} ON walk = old.id
    ),
    state (identity, revision, log_revision, clock, leap, backup, unscrubbed) AS (
        SELECT token, token, token, NULL, NULL, FALSE, 0
        FROM (
            SELECT printf('%x', derived_id(group_concat(id || name || digest || start_time)))
                AS token
            FROM {walks}
        )
    ),
    -- These are empty.
    departed (id, fate, heir) AS (SELECT 0, 0, 0 WHERE FALSE),
    cameras (id, name) AS (SELECT 0, 0 WHERE FALSE),
    events (id, camera, time, expires, kept_until, person, confirmed, source, details) AS (
        SELECT 0, 0, 0, 0, 0, 0, 0, 0, 0 WHERE FALSE
    ),
    kept (event, picture, data) AS (SELECT 0, 0, 0 WHERE FALSE)
