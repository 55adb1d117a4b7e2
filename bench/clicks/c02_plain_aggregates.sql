-- Aggregates with no groups, one of them over integers too large to add in 64 bits.
SELECT sum(ad_engine_id) AS ads, avg(screen_width) AS width, avg(user_id) AS mean_user,
    min(event_date) AS first_day, max(event_date) AS last_day
FROM hits;
