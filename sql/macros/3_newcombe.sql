-- Newcombe's interval for a difference of paired shares (Statistics in Medicine 17, 1998, method 10).
-- Of n pairs, the first member has the property in a, the second in b, and both have it in ab.

-- The correlation within pairs. Only a positive one takes the continuity correction.
CREATE OR REPLACE MACRO paired_phi(n, a, b, ab) AS coalesce(
    least(n * ab - a * b, greatest(n * ab - a * b - n / 2, 0)) / nullif(sqrt(a::DOUBLE * (n - a) * b * (n - b)), 0),
    0
);

CREATE OR REPLACE MACRO joint_margin(x, y, phi) AS sqrt(abs(x * (x - 2 * phi * y) + y * y));

-- An end of the interval for (a - b) / n: the lower for a negative z, the upper for a positive one.
CREATE OR REPLACE MACRO paired_end(n, a, b, ab, z) AS share(a - b, n) + sign(z) * joint_margin(
    wilson_end(a, n, z) - a / n, b / n - wilson_end(b, n, -z), paired_phi(n, a, b, ab)
);

CREATE OR REPLACE MACRO paired_low(n, a, b, ab) AS paired_end(n, a, b, ab, -z95());
CREATE OR REPLACE MACRO paired_high(n, a, b, ab) AS paired_end(n, a, b, ab, z95());
