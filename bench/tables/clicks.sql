-- A month of made-up page views, stored by site, day, user and time. Sites, users, pages and words
-- follow Zipf's law, most rows have no search phrase, and much of the text is not ASCII.
CREATE MACRO n_rows() AS (5e6 * getvariable('scale'))::BIGINT;
CREATE SCHEMA parts;

CREATE MACRO syllable(letters, n) AS letters[1 + n % 14] || letters[15 + n // 14 % 5];
CREATE MACRO word(letters, n) AS syllable(letters, below(70, n, 1)) || syllable(letters, below(70, n, 2))
    || if(n > 50, syllable(letters, below(70, n, 3)), '') || letters[1 + below(20, n, 4)];
CREATE MACRO latin(n) AS word('bdfgklmnprstvzaeiou', n);
CREATE MACRO cyrillic(n) AS word('бвгдзклмнпрстфаеиоу', n);

-- Text is put together from pairs of words. About one pair in a thousand has the word that the queries look for.
CREATE TABLE parts.pairs AS
SELECT i, i % 1000 = 500 AS sought, zipf(20000, 0.9, i, 5) AS a, zipf(20000, 0.9, i, 6) AS b FROM range(4096) t(i);
SET VARIABLE slugs = (SELECT list(if(sought, 'kayak', latin(a)) || '-' || latin(b) ORDER BY i) FROM parts.pairs);
SET VARIABLE prose = (
    SELECT list(if(sought, 'Kayak', if(i % 4 = 0, latin(a), cyrillic(a))) || ' ' || cyrillic(b) ORDER BY i)
    FROM parts.pairs);
CREATE MACRO slug(seed, stream) AS getvariable('slugs')[1 + below(4096, seed, stream)];
CREATE MACRO words(seed, stream) AS getvariable('prose')[1 + below(4096, seed, stream)];

CREATE MACRO host_of(site) AS concat(if(site % 3 = 0, 'www.', ''), slug(site, 7), '.example');
CREATE MACRO url_of(site, page) AS concat(
    if(site % 4 = 0, 'http://', 'https://'), host_of(site), '/', slug(page, 8), '/', slug(page, 9), '/',
    below(10000000, page, 10),
    if(chance(0.3, page, 11), concat('?from=', slug(page, 12), '&session=', md5(page::TEXT)), ''));

-- A visit is a run of views by one user on one site. Larger sites have more pages.
CREATE TABLE parts.views AS
SELECT i, (i + below(6, i, 13)) // 3 AS visit,
    zipf(5000, 1.1, visit, 14) AS site,
    zipf(n_rows() // 2, 0.6, visit, 15) AS person,
    below(31, visit, 16) AS day_number,
    below(84000, visit, 17) + below(2400, i, 18) AS second_of_day,
    site * 100000000 + zipf(10 + n_rows() // 10 // site, 1.05, i, 19) AS page,
    zipf(20000, 1.1, visit, 20) AS source_site,
    source_site * 100000000 + zipf(10 + n_rows() // source_site, 1.05, visit, 21) AS source_page,
    if(chance(0.13, i, 22), zipf(n_rows(), 0.85, i, 23), 0) AS phrase
FROM range(n_rows()) t(i)
ORDER BY site, day_number, person, second_of_day, i;

CREATE VIEW hits AS
SELECT bits(i, 24) AS hit_id,
    site::INT AS site_id,
    DATE '2024-07-01' + day_number::INT AS event_date,
    event_date + to_seconds(second_of_day) AS event_time,
    bits(person, 25) AS user_id,
    below(2147483648, if(chance(0.8, visit, 26), person // 2, visit), 27)::INT AS client_ip,
    zipf(4000, 1.2, person, 28)::INT AS region_id,
    url_of(site, page) AS url,
    bits(page, 29) AS url_hash,
    if(chance(0.1, page, 30), '', concat_ws(' ', words(page, 31), words(page, 32),
        if(chance(0.5, page, 33), words(page, 34), NULL), '—', words(site, 35))) AS title,
    if(chance(0.2, visit, 36), '', url_of(source_site, source_page)) AS referer,
    if(chance(0.2, visit, 36), 0, bits(source_page, 29)) AS referer_hash,
    if(chance(0.08, i, 37), concat(url_of(site, page), '#', md5(i::TEXT)), '') AS original_url,
    if(phrase = 0, '', concat_ws(' ', words(phrase, 38), words(phrase, 39),
        if(chance(0.3, phrase, 40), words(phrase, 41), NULL))) AS search_phrase,
    if(phrase = 0, 0, zipf(90, 2, visit, 42))::SMALLINT AS search_engine_id,
    if(chance(0.007, visit, 43), zipf(20, 1.5, visit, 44), 0)::SMALLINT AS ad_engine_id,
    (zipf(10, 1.2, visit, 45) - 2)::SMALLINT AS traffic_source,
    if(chance(0.03, visit, 46), slug(zipf(60, 1.2, visit, 47), 48), '') AS utm_source,
    if(chance(0.03, visit, 46), slug(zipf(3000, 1.1, visit, 49), 50), '') AS utm_campaign,
    chance(0.06, person, 51)::SMALLINT AS is_mobile,
    if(is_mobile = 1, zipf(40, 1.5, person, 52), 0)::SMALLINT AS phone_vendor,
    if(is_mobile = 1, slug(zipf(160, 1.8, person, 53), 54), '') AS phone_model,
    zipf(90, 1.5, person, 55)::SMALLINT AS os,
    zipf(80, 1.5, person, 56)::SMALLINT AS browser,
    zipf(30, 1.2, person, 57)::SMALLINT AS browser_version,
    one_of([1920, 1366, 1536, 1280, 1440, 2560, 1600, 1024, 390, 360], person, 58)::SMALLINT AS screen_width,
    (screen_width::INT * 9 // 16)::SMALLINT AS screen_height,
    one_of([24, 32, 16], person, 59)::SMALLINT AS color_depth,
    (screen_width + 1 - zipf(300, 1.3, visit, 60))::SMALLINT AS window_width,
    (screen_height - zipf(150, 0.8, visit, 61))::SMALLINT AS window_height,
    one_of(['en', 'uk', 'bg', 'de', 'sr', 'fr', 'tr', 'es'], person, 62) AS browser_language,
    one_of(['utf-8', 'windows-1251', 'iso-8859-1'], site, 63) AS page_charset,
    one_of([0, 31, 22, 28, 50, 55], person, 64)::SMALLINT AS age,
    below(3, person, 65)::SMALLINT AS sex,
    below(4, person, 66)::SMALLINT AS income,
    (zipf(30000, 1.1, person, 67) - 1)::SMALLINT AS interests,
    chance(0.07, i, 68)::SMALLINT AS is_refresh,
    chance(0.07, i, 69)::SMALLINT AS is_link,
    chance(0.005, i, 70)::SMALLINT AS is_download,
    chance(0.02, person, 71)::SMALLINT AS is_robot,
    chance(0.99, person, 72)::SMALLINT AS has_cookies,
    one_of([200, 304, 302, 404, 500], i, 73)::SMALLINT AS http_status,
    (zipf(5000, 2, i, 74) - 1)::INT AS dns_ms,
    (zipf(10000, 1.5, i, 75) - 1)::INT AS connect_ms,
    zipf(30000, 1.1, i, 76)::INT AS response_ms
FROM parts.views;
