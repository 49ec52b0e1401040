-- The normal quantile whose upper tail is exp(-(r + 1.6)^2), for tails from 1e-11 to 0.075
-- (Wichura, Applied Statistics 37, 1988, algorithm AS 241).
CREATE OR REPLACE MACRO tail_quantile(r) AS
    (1.4234371107496836e0 + r * (4.630337846156545e0 + r * (5.769497221460691e0 + r * (3.6478483247632046e0
        + r * (1.2704582524523684e0 + r * (2.417807251774506e-1 + r * (2.2723844989269185e-2
        + r * 7.745450142783414e-4)))))))
    / (1 + r * (2.053191626637759e0 + r * (1.6763848301838038e0 + r * (6.897673349851e-1
        + r * (1.4810397642748007e-1 + r * (1.5198666563616457e-2 + r * (5.475938084995345e-4
        + r * 1.0507500716444168e-9)))))));

-- The z of a two-sided interval at the level 0.05 / tests.
CREATE OR REPLACE MACRO z_among(tests) AS tail_quantile(sqrt(ln(40 * tests)) - 1.6e0);
