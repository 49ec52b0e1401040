CREATE OR REPLACE MACRO z95() AS 1.959963984540054e0;

-- An end of Wilson's score interval for k of n: the lower for a negative z, the upper for a positive one.
CREATE OR REPLACE MACRO wilson_end(k, n, z) AS
    (k + z * (z / 2 + sqrt(k * (1 - k / nullif(n, 0)) + z * z / 4))) / (n + z * z);

-- The 95% interval. Its ends at 0 and 1 are exact, and it is null where n is 0.
CREATE OR REPLACE MACRO wilson_low(k, n) AS CASE WHEN k = 0 AND n > 0 THEN 0 ELSE wilson_end(k, n, -z95()) END;
CREATE OR REPLACE MACRO wilson_high(k, n) AS CASE WHEN k = n AND n > 0 THEN 1 ELSE wilson_end(k, n, z95()) END;
