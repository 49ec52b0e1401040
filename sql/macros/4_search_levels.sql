-- One finalist's one-sided level. Confirmation number r gets 1 / (r (r + 1)) of the search's level, which adds up to
-- less than 1 however many follow. Its finalists share that equally.
CREATE OR REPLACE MACRO finalist_level(level, round, finalists) AS level / (round * (round + 1)) / finalists;

CREATE OR REPLACE MACRO one_sided_z(level) AS z_among(0.025e0 / level);

CREATE OR REPLACE MACRO search_step(stage) AS
    list_position(['propose', 'teacher', 'inherit', 'harm', 'paraphrase', 'confirm'], stage);
