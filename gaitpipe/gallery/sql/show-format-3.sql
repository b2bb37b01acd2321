-- Goes before a statement, and shows it a file of format 3 as the current tables.
-- Its kept walks are files, which only the migration takes over.

WITH
    cameras (id, name) AS (SELECT DISTINCT camera, camera FROM main.events),
    events AS (SELECT *, NULL AS kept_until FROM main.events),
    kept (event, picture, data) AS (SELECT 0, 0, 0 WHERE FALSE),
    state AS (
        SELECT identity, revision, log_revision, NULL AS clock, NULL AS leap, FALSE AS backup,
            unscrubbed
        FROM main.state
    )
