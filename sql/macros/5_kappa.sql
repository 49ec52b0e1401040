-- Cohen's kappa for two judges who say yes to a and to b of n answers, and both to ab.
-- Null where both always give the same verdict, since chance then explains all.
CREATE OR REPLACE MACRO cohen_kappa(n, a, b, ab) AS share(2 * (n * ab - a * b), a * (n - b) + b * (n - a));
