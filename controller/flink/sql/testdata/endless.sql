-- The pipeline endless, for Flink 2.2
SET 'execution.checkpointing.externalized-checkpoint-retention' = 'RETAIN_ON_CANCELLATION';
SET 'execution.checkpointing.interval' = '1000ms';
SET 'execution.checkpointing.interval-during-backlog' = '1000ms';
SET 'execution.checkpointing.num-retained' = '10';
SET 'execution.runtime-mode' = 'streaming';
SET 'parallelism.default' = '1';
SET 'pipeline.global-job-parameters.tsalps.longest-checkpoint-interval' = '1000ms';
SET 'pipeline.max-parallelism' = '720';
SET 'pipeline.name' = 'endless';
SET 'pipeline.object-reuse' = 'true';
SET 's3.secret-key' = '***';
SET 'state.backend.type' = 'rocksdb';
SET 'table.exec.mini-batch.enabled' = 'false';
SET 'table.exec.state.ttl' = '0';
SET 'table.local-time-zone' = 'UTC';
SET 'table.optimizer.agg-phase-strategy' = 'TWO_PHASE';
SET 'table.optimizer.distinct-agg.split.enabled' = 'false';
SET 'table.optimizer.reuse-optimize-block-with-digest-enabled' = 'true';
ADD JAR 'tsalps.jar';

LOAD MODULE `tsalps`;

CREATE TABLE `clicks` (
  `page` STRING,
  `#file` STRING,
  `#line` BIGINT,
  `#record` BYTES,
  `#place` BIGINT,
  `#time` TIMESTAMP(9),
  `#rowtime` TIMESTAMP(3),
  `#watermark` TIMESTAMP(9),
  `#fault` STRING,
  `#topic` STRING METADATA FROM 'topic' VIRTUAL,
  `#offset` BIGINT METADATA FROM 'offset' VIRTUAL,
  WATERMARK FOR `#rowtime` AS `#rowtime` - INTERVAL '0 00:00:00.001' DAY(3) TO SECOND(3)
) WITH (
  'connector' = 'kafka',
  'format' = 'tsalps',
  'properties.bootstrap.servers' = 'broker:9092',
  'properties.sasl.mechanism' = 'PLAIN',
  'properties.sasl.jaas.config' = 'org.apache.flink.kafka.shaded.org.apache.kafka.common.security.plain.PlainLoginModule required username="***" password="***";',
  'properties.security.protocol' = 'SASL_PLAINTEXT',
  'topic' = 'clicks',
  'tsalps.spelling' = '{"format":"json","fields":[{"name":"page","type":"string","path":["page"]}]}',
  'scan.startup.mode' = 'earliest-offset',
  'scan.watermark.idle-timeout' = '5s'
);

CREATE VIEW `clicks#messages` AS
SELECT `page`,
  `#topic` AS `#file`,
  `#offset` AS `#line`,
  `#record`,
  `#offset` AS `#place`,
  `#fault`, `#time`, `#rowtime`, `#watermark`
FROM `clicks`;

CREATE TABLE `edits` (
  `page` STRING,
  `at` TIMESTAMP(9),
  `#file` STRING,
  `#line` BIGINT,
  `#record` BYTES,
  `#place` BIGINT,
  `#time` TIMESTAMP(9),
  `#rowtime` TIMESTAMP(3),
  `#watermark` TIMESTAMP(9),
  `#fault` STRING,
  WATERMARK FOR `#rowtime` AS SOURCE_WATERMARK()
) WITH (
  'connector' = 'tsalps',
  'path' = '/home/edits/*.jsonl',
  'tsalps.spelling' = '{"format":"json","fields":[{"name":"page","type":"string","path":["page"]},{"name":"at","type":"time","path":["at"],"zone":"UTC"}],"time":1}',
  'step' = 'edits',
  'state' = 'read-76ac6214f6220316',
  'follow' = 'true',
  'lateness' = '0'
);

CREATE VIEW `join#left` AS
SELECT `page`, `#file`, `#line`, `#record`, `#place`, `#time`, `#rowtime`, `#watermark`,
  TSALPS_UNTIMELY(`#time`, `#watermark`, 600000000000, 0) AS `#fault`
FROM (SELECT * FROM `clicks#messages` WHERE `#fault` IS NULL);

CREATE VIEW `join#right` AS
SELECT `page`, `at`, `#file`, `#line`, `#record`, `#place`, `#time`, `#rowtime`, `#watermark`,
  TSALPS_UNTIMELY(`#time`, `#watermark`, 600000000000, 0) AS `#fault`
FROM (SELECT * FROM `edits` WHERE `#fault` IS NULL);

CREATE VIEW `join` AS
SELECT
  `l`.`page` AS `page`,
  `r`.`at` AS `at`,
  `l`.`#time` AS `#time`,
  `l`.`#rowtime` AS `#rowtime`,
  CAST(NULL AS TIMESTAMP(9)) AS `#watermark`,
  TSALPS_STATE('join-4085da186acdfc93 join') AS `#fault`
FROM (SELECT * FROM `join#left` WHERE `#fault` IS NULL) AS `l`
INNER JOIN (SELECT * FROM `join#right` WHERE `#fault` IS NULL) AS `r`
ON `l`.`page` = `r`.`page`
  AND TSALPS_WITHIN(`l`.`#time`, `r`.`#time`, 600000000000)
  AND `l`.`#rowtime` BETWEEN `r`.`#rowtime` - INTERVAL '0 00:10:00.001' DAY(3) TO SECOND(3) AND `r`.`#rowtime` + INTERVAL '0 00:10:00.001' DAY(3) TO SECOND(3);

CREATE VIEW `minutes#checked` AS
SELECT `page`, `at`, `#time`, `#rowtime`, `#watermark`,
  TSALPS_UNTIMELY(`#time`, `#watermark`, 60000000000, 60000000000) AS `#fault`
FROM (SELECT * FROM `join` WHERE `#fault` IS NULL);

CREATE VIEW `minutes#arguments` AS
SELECT `#time`, `#rowtime`,
  `page` AS `#key1`
FROM (SELECT * FROM `minutes#checked` WHERE `#fault` IS NULL);

CREATE VIEW `minutes` AS
SELECT
  `#key1` AS `page`,
  CAST(`window_start` AS TIMESTAMP(9)) AS `window_start`,
  CAST(`window_end` AS TIMESTAMP(9)) AS `window_end`,
  COUNT(*) AS `clicks`,
  TSALPS_TIMESTAMPADD('nanosecond', -1, CAST(`window_end` AS TIMESTAMP(9)), 'UTC') AS `#time`,
  `window_time` AS `#rowtime`,
  CAST(NULL AS TIMESTAMP(9)) AS `#watermark`,
  TSALPS_STATE('aggregate-f268f07213c4c803 minutes') AS `#fault`
FROM TABLE(TUMBLE(TABLE `minutes#arguments`, DESCRIPTOR(`#rowtime`), INTERVAL '0 00:01:00.000' DAY(3) TO SECOND(3)))
GROUP BY `#key1`, `window_start`, `window_end`, `window_time`
HAVING TSALPS_COUNT(CAST(1000000 AS BIGINT)) >= 0;

CREATE TABLE `write` (
  `page` STRING,
  `window_start` TIMESTAMP(9),
  `window_end` TIMESTAMP(9),
  `clicks` BIGINT
) WITH (
  'connector' = 'kafka',
  'format' = 'tsalps',
  'properties.bootstrap.servers' = 'broker:9092',
  'properties.security.protocol' = 'PLAINTEXT',
  'topic' = 'minutes',
  'tsalps.spelling' = '{"format":"json","fields":[{"name":"page","type":"string"},{"name":"window_start","type":"time"},{"name":"window_end","type":"time"},{"name":"clicks","type":"int"}]}',
  'sink.delivery-guarantee' = 'exactly-once',
  'sink.transactional-id-prefix' = 'tsalps-endless-write-bd3bc68a39fc595c',
  'properties.transaction.timeout.ms' = '900000'
);

CREATE TABLE `write-2` (
  `page` STRING,
  `window_start` TIMESTAMP(9),
  `window_end` TIMESTAMP(9),
  `clicks` BIGINT,
  `#place` BIGINT
) WITH (
  'connector' = 'tsalps',
  'path' = '/home/minutes/',
  'earlier' = 'refuse',
  'state' = 'write-f9d80a6abf334040',
  'tsalps.spelling' = '{"format":"json","fields":[{"name":"page","type":"string"},{"name":"window_start","type":"time"},{"name":"window_end","type":"time"},{"name":"clicks","type":"int"}]}'
);

CREATE TABLE `#rejects` (
  `file` STRING,
  `line` BIGINT,
  `step` STRING,
  `reason` STRING,
  `record` BYTES
) WITH (
  'connector' = 'tsalps',
  'path' = '/home/endless.rejects/',
  'earlier' = 'set-aside',
  'state' = 'rejects',
  'action' = 'keep',
  'inserts' = '1',
  'tsalps.spelling' = '{"format":"rejects"}'
);

EXECUTE STATEMENT SET BEGIN
INSERT INTO `write`
SELECT `page`, `window_start`, `window_end`, `clicks`
FROM (SELECT * FROM `minutes` WHERE `#fault` IS NULL)
; INSERT INTO `write-2`
SELECT `page`, `window_start`, `window_end`, `clicks`,
  CAST(0 AS BIGINT) AS `#place`
FROM (SELECT * FROM `minutes` WHERE `#fault` IS NULL)
; INSERT INTO `#rejects`
SELECT `#file`, `#line`,
  CAST('clicks' AS STRING) AS `step`,
  `#fault`, `#record`
FROM `clicks#messages` WHERE `#fault` IS NOT NULL
UNION ALL
SELECT `#file`, `#line`,
  CAST('edits' AS STRING) AS `step`,
  `#fault`, `#record`
FROM `edits` WHERE `#fault` IS NOT NULL
UNION ALL
SELECT `#file`, `#line`,
  CAST('join' AS STRING) AS `step`,
  `#fault`, `#record`
FROM `join#left` WHERE `#fault` IS NOT NULL
UNION ALL
SELECT `#file`, `#line`,
  CAST('join' AS STRING) AS `step`,
  `#fault`, `#record`
FROM `join#right` WHERE `#fault` IS NOT NULL
UNION ALL
SELECT
  CAST(NULL AS STRING) AS `#file`,
  CAST(NULL AS BIGINT) AS `#line`,
  CAST('join' AS STRING) AS `step`,
  `#fault`,
  CAST(TSALPS_RECORD('page', `page`, 'at', `at`) AS BYTES) AS `#record`
FROM `join` WHERE `#fault` IS NOT NULL
UNION ALL
SELECT
  CAST(NULL AS STRING) AS `#file`,
  CAST(NULL AS BIGINT) AS `#line`,
  CAST('minutes' AS STRING) AS `step`,
  `#fault`,
  CAST(TSALPS_RECORD('page', `page`, 'at', `at`) AS BYTES) AS `#record`
FROM `minutes#checked` WHERE `#fault` IS NOT NULL
UNION ALL
SELECT
  CAST(NULL AS STRING) AS `#file`,
  CAST(NULL AS BIGINT) AS `#line`,
  CAST('minutes' AS STRING) AS `step`,
  `#fault`,
  CAST(TSALPS_RECORD('page', `page`, 'window_start', `window_start`, 'window_end', `window_end`, 'clicks', `clicks`) AS BYTES) AS `#record`
FROM `minutes` WHERE `#fault` IS NOT NULL
; END;
