-- Fills the tables of format 4 from those of format 3, whose names have been given the prefix old_.

INSERT INTO cameras SELECT DISTINCT derived_id(camera), camera FROM old_events;

-- An older event's walk is not at hand, so its fingerprint is only that of its clip.
INSERT INTO events
SELECT id, derived_id(camera), time, logged, old_events.expires, old_kept.expires, person,
    confirmed, NULL, derived_id(digest), source, details
FROM old_events LEFT JOIN old_kept ON event = id;
DELETE FROM sqlite_sequence WHERE name = 'events';
UPDATE sqlite_sequence SET name = 'events' WHERE name = 'old_events';

-- Two people who are in view from a clip's first frame have the same digest and start, so their
-- names decide.
UPDATE events SET walk = link.walk
FROM (
    SELECT passes.id AS event, walks.id AS walk
    FROM (
        SELECT id, person, digest, start_time,
            count(*) OVER (PARTITION BY digest, start_time) AS twins
        FROM old_events
    ) AS passes JOIN walks USING (digest, start_time)
    WHERE twins = 1 OR walks.person = passes.person
) AS link
WHERE link.event = events.id;

INSERT INTO shelved SELECT event, stem FROM old_kept WHERE NOT discarded;

-- Whatever was logged in the future was logged after a leap of the clock.
INSERT INTO state
SELECT identity, revision, log_revision,
    (SELECT max(logged) FROM events WHERE logged <= now()),
    (SELECT min(logged) FROM events WHERE logged > now()),
    FALSE, unscrubbed
FROM old_state;
