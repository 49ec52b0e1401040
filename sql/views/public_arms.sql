-- A row is an arm, as exports and reports show it. An error can quote a request, and with it a secret key's variant.
SELECT * REPLACE (
    CASE
        WHEN error IS NOT NULL AND (study, habit) IN (SELECT study, habit FROM study_keys WHERE NOT is_public)
            THEN 'The cause is left out, since it may reveal the key. The store has it, in the table arms.'
        ELSE error
    END AS error
)
FROM arms
