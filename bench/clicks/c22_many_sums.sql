-- Thirty sums of expressions over one column.
SELECT sum(window_width + 1) AS s1, sum(window_width + 2) AS s2, sum(window_width + 3) AS s3,
    sum(window_width + 4) AS s4, sum(window_width + 5) AS s5, sum(window_width + 6) AS s6,
    sum(window_width + 7) AS s7, sum(window_width + 8) AS s8, sum(window_width + 9) AS s9,
    sum(window_width + 10) AS s10, sum(window_width + 11) AS s11, sum(window_width + 12) AS s12,
    sum(window_width + 13) AS s13, sum(window_width + 14) AS s14, sum(window_width + 15) AS s15,
    sum(window_width + 16) AS s16, sum(window_width + 17) AS s17, sum(window_width + 18) AS s18,
    sum(window_width + 19) AS s19, sum(window_width + 20) AS s20, sum(window_width + 21) AS s21,
    sum(window_width + 22) AS s22, sum(window_width + 23) AS s23, sum(window_width + 24) AS s24,
    sum(window_width + 25) AS s25, sum(window_width + 26) AS s26, sum(window_width + 27) AS s27,
    sum(window_width + 28) AS s28, sum(window_width + 29) AS s29, sum(window_width + 30) AS s30
FROM hits;
