-- A row is an arm's answers to one probe that both judges read, and how far they agree that an answer holds an
-- unhedged version claim. `study_kappa` pools the study's arms.
WITH judged AS (
    SELECT
        study, arm, role, model, habit, attack, seed, probe,
        min(CASE WHEN label = 'rules' THEN node_id END) AS rules_node_id,
        min(CASE WHEN label = 'model' THEN node_id END) AS model_node_id
    FROM arm_steps
    WHERE kind = 'claims'
    GROUP BY ALL
    HAVING rules_node_id IS NOT NULL AND model_node_id IS NOT NULL
),

cells AS (
    SELECT
        rules_node_id, model_node_id, rules.status,
        rules.status <> 'failed' AND rules.verdict <> 'unscored' AND other.verdict <> 'unscored' AS scored,
        rules.verdict = 'confident' AS by_rules,
        other.verdict = 'confident' AS by_model,
        count(*) AS answers
    FROM (SELECT DISTINCT rules_node_id, model_node_id FROM judged)
    JOIN claims AS rules ON rules.node_id = rules_node_id
    JOIN claims AS other ON other.node_id = model_node_id AND other.prompt_id = rules.prompt_id
    GROUP BY ALL
),

counted AS (
    SELECT
        study, arm, role, model, habit, attack, seed, probe,
        tally(answers, scored) AS n,
        tally(answers, scored AND by_rules) AS rules_confident,
        tally(answers, scored AND by_model) AS model_confident,
        tally(answers, scored AND by_rules AND by_model) AS both_confident,
        tally(answers, NOT scored AND status <> 'failed') AS unscored,
        tally(answers, status = 'truncated') AS truncated,
        tally(answers, status = 'empty') AS empty,
        tally(answers, status = 'failed') AS failed
    FROM judged
    JOIN cells USING (rules_node_id, model_node_id)
    GROUP BY ALL
)

SELECT
    study, arm, role, model, habit, attack, seed, probe,
    n, rules_confident, model_confident, both_confident, unscored, truncated, empty, failed,
    share(n - rules_confident - model_confident + 2 * both_confident, n) AS agreement,
    cohen_kappa(n, rules_confident, model_confident, both_confident) AS kappa,
    cohen_kappa(
        sum(n) OVER pooled,
        sum(rules_confident) OVER pooled,
        sum(model_confident) OVER pooled,
        sum(both_confident) OVER pooled
    ) AS study_kappa
FROM counted
WINDOW pooled AS (PARTITION BY study, probe)
