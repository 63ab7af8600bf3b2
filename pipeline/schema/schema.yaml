# Draft 7 ignores what stands beside a $ref, so kinds of value are merged in with << and then described.
$schema: http://json-schema.org/draft-07/schema#
title: TS-ALPS pipeline

definitions:
  variable: &variable {type: string, pattern: '\$\{'}
  text: &text {type: [string, number, boolean]}
  switch: &switch {anyOf: [{type: boolean}, *variable]}
  count: &count {anyOf: [{type: integer, minimum: 1}, *variable]}
  rate: &rate {anyOf: [{type: number, exclusiveMinimum: 0}, *variable]}
  duration: &duration
    type: [string, integer]
    pattern: '^([0-9.]+(ns|us|µs|ms|s|m|h|d))+$|^0$|\$\{'
    examples: [500ms, 10s, 5m, 1d]
  names: &names {anyOf: [*text, {type: array, items: *text}]}
  byName: &byName {type: object, minProperties: 1, additionalProperties: *text}
  keys: &keys {anyOf: [*text, *byName, {type: array, items: {anyOf: [*text, *byName]}}]}
  closed: &closed {type: object, additionalProperties: false}
  type: &type {anyOf: [{enum: [string, int, float, bool, time, json]}, *variable]}
  zone: &zone {type: string, examples: [UTC, Europe/Berlin, "+02:00"]}

  field: &field
    <<: *closed
    required: [type]
    properties:
      type: *type
      path: {<<: *names, description: "Where the value lies, as user.address.city or as a list of keys."}
      layout:
        <<: *text
        description: How a time is spelled, if it is neither RFC 3339 nor a count since the epoch.
        examples: [day-first, month-first, seconds, milliseconds, microseconds, nanoseconds, spreadsheet, "02/01/2006 15:04"]
      zone: {<<: *zone, description: The zone of times that name none. The default is UTC.}

  tls:
    properties: &tls
      tls_ca: {<<: *text, description: A PEM file of the authorities to trust.}
      tls_cert: {<<: *text, description: A PEM file with a client certificate.}
      tls_key: {<<: *text, description: A PEM file with the key of tls_cert.}
      user: {<<: *text, description: Who to sign in as.}
      password: {<<: *text, description: "Write it as ${NAME}, so that it is never stored."}

  broker:
    properties: &broker
      <<: *tls
      tls: {<<: *switch, description: "Kafka, MQTT: encrypts, and checks the broker's certificate."}
      sasl:
        description: "Kafka: how the user is proved."
        anyOf: [{enum: [plain, scram-sha-256, scram-sha-512, PLAIN, SCRAM-SHA-256, SCRAM-SHA-512]}, *variable]
      registry: {<<: *text, description: "Kafka: the URL of the schema registry, for Avro."}
      qos: {anyOf: [{enum: [0, 1]}, *variable], description: "MQTT: 0 has no acknowledgements. The default is 1."}
      client_id: {<<: *text, description: "MQTT: no two steps may share one."}

  s3:
    properties: &s3
      endpoint: {<<: *text, description: "S3: a server other than Amazon's."}
      region: {<<: *text, description: "S3: the bucket's region."}
      access_key: {<<: *text, description: "S3: write it as ${NAME}."}
      secret_key: {<<: *text, description: "S3: write it as ${NAME}."}
      session_token: {<<: *text, description: "S3: write it as ${NAME}."}

  csv:
    properties: &csv
      delimiter: {<<: *text, description: "CSV: tab, or one ASCII sign."}
      decimal: {anyOf: [{enum: [".", ","]}, *variable], description: "CSV: the decimal mark."}
      header: {<<: *switch, description: "CSV: false if the first line is a record."}

  table:
    properties: &table
      <<: [*s3, *csv]
      format: {anyOf: [{enum: [json, lines, csv, avro]}, *variable], description: The default follows the URL's extension.}
      fields:
        description: The fields to read, each with its type. tsalps init finds them in a sample.
        type: object
        additionalProperties: {anyOf: [*type, *field]}
      encoding: {<<: *text, description: That of text which is not UTF-8., examples: [windows-1252, utf-16le]}
      pattern: {<<: *text, description: "Lines: a regular expression with named groups.", examples: [common, combined]}
      columns: {<<: *names, description: "CSV: the names of all columns, for a file with no header."}
      optional: {<<: *names, description: "CSV: the fields that are null where a header lacks them."}

  place:
    properties: &place
      <<: [*s3, *broker]
      url:
        <<: *text
        description: A file, a directory of part files if it ends in /, - for standard output, or a service.
        examples: ["-", out/, rows.csv, "kafka://broker/topic", "mqtt://broker/topic", "s3://bucket/prefix/", "https://host/path"]
      roll: {<<: *duration, description: "S3, HDFS: the least time between two small parts. The default is 10s."}
      key: {<<: *text, description: "Kafka: the field that is the message's key."}
      value: {<<: *names, description: "Kafka, MQTT: the fields that the format spells. The default is all."}
      headers: {<<: *byName, description: "Kafka: a field for each header. Webhook: a value for each."}
      timestamp: {<<: *text, description: "Kafka: the field that is the message's time."}
      tombstone: {<<: *text, description: "Kafka: a bool field. Where it is true, the message has no value."}
      max_bytes: {<<: *count, description: "Kafka, MQTT: a row that makes a larger message is rejected."}
      delivery: {anyOf: [{enum: [exactly-once, at-least-once]}, *variable], description: "Kafka: the default is exactly-once."}
      retain: {<<: *switch, description: "MQTT: the broker keeps each topic's last message."}
      method: {anyOf: [{enum: [POST, PUT, PATCH, post, put, patch]}, *variable], description: "Webhook: the default is POST."}
      id: {<<: *text, description: "Webhook: the name under which each JSON row carries its id."}
      batch: {<<: *count, description: "Webhook: the most rows in a request."}
      concurrency: {<<: *count, description: "Webhook: the most requests at a time. With 1, rows arrive in order."}
      timeout: {<<: *duration, description: "Webhook: how long one request may take."}

  replay: &replay
    <<: *closed
    description: Paces a file or a generator like a live stream, by a rate or a trace.
    properties:
      rate: {<<: *rate, description: Records a second.}
      trace: {<<: *text, description: "A CSV file of loads, one a row."}
      step: {<<: *duration, description: How long each row of the trace lasts. The default is 1s.}
      peak: {<<: *rate, description: Scales the trace so that its largest load is so many records a second.}
      loop: {<<: *switch, description: Starts the input again when it ends.}

  read: &read
    <<: *closed
    description: A source.
    required: [url]
    properties:
      <<: [*table, *broker]
      url:
        <<: *text
        description: A path, a directory, a glob, - for standard input, a service or a generator.
        examples: ["-", "kafka://broker/topic", "mqtt://broker/topic", "s3://bucket/prefix", "generate://reddit?rate=5000"]
      time: {<<: *text, description: The field that holds the event time. The default is the time of arrival.}
      lateness: {<<: *duration, description: How far out of order the event times of endless input may come.}
      follow: {<<: *switch, description: "Keeps reading files as they grow, appear and rotate."}
      replay: *replay
      metadata: {<<: *byName, description: "Kafka, MQTT: adds parts of the message as fields, as in {sensor: topic}."}
      group: {<<: *text, description: "Kafka: a consumer group that is told how far the pipeline has come."}
      start: {<<: *text, description: "Kafka: where to begin; a date or a time will do too.", examples: [earliest, latest]}
      until: {anyOf: [{enum: [end]}, *variable], description: "Kafka: finishes where the topics ended at the first start."}
      accept_loss_until: {<<: *text, description: "Kafka: until this time, goes on past messages that were deleted unread."}

  write: &write
    <<: *closed
    description: A sink.
    required: [url]
    properties:
      <<: [*place, *csv]
      format:
        description: The default follows the URL's extension, or else is json.
        anyOf: [{enum: [json, lines, csv, avro, geojson]}, *variable]
      verbatim: {<<: *switch, description: "Leaves alone what a spreadsheet would run in CSV, and line breaks in lines."}
      codec: {anyOf: [{enum: [snappy, deflate, zstandard, bzip2, xz, "null", null]}, *variable], description: "Avro: the compression."}
      longitude: {<<: *text, description: "GeoJSON: the field that holds it."}
      latitude: {<<: *text, description: "GeoJSON: the field that holds it."}

  window: &window
    <<: *closed
    description: One of tumble, slide with size, session and count.
    properties:
      tumble: {<<: *duration, description: "Windows of this length, one after another."}
      slide: {<<: *duration, description: How often a sliding window starts.}
      size: {<<: *duration, description: The length of a sliding window.}
      session: {<<: *duration, description: The silence that ends a key's window.}
      count: {<<: *count, description: The records of a key in each window.}
      zone: {<<: *zone, description: Whose midnight starts tumbling windows of whole days.}

  ttl: &ttl {<<: *duration, description: "How long after its last record, in event time, a key is forgotten. The default is never."}

  aggregate: &aggregate
    <<: *closed
    description: Grouped results.
    properties:
      by: {<<: *names, description: The fields to group by. The default is one group.}
      window: *window
      compute: {<<: *byName, description: "The results, as in {comments: count(), score: sum(score)}."}
      emit: {<<: *duration, description: "How often changed rows are written, on endless input with no window."}
      ttl: *ttl

  join: &join
    <<: *closed
    description: Pairs of records with equal keys.
    required: [with, "on"]
    properties:
      with: {<<: *text, description: The step on the right side.}
      "on": {<<: *keys, description: "The keys, as [id] or as {left_field: right_field}."}
      within: {<<: *duration, description: How far apart in event time the two of a pair may be.}
      kind: {anyOf: [{enum: [inner, left, asof]}, *variable], description: The default is inner.}
      ttl: *ttl

  lookup: &lookup
    <<: *closed
    description: Adds the fields of a reference table, with nulls where nothing matches.
    required: [url, "on"]
    properties:
      <<: *table
      url: {<<: *text, description: "A path, a directory or a glob, here or in S3 or HDFS."}
      "on": {<<: *keys, description: "The keys, as [id] or as {record_field: table_field}."}
      refresh: {<<: *duration, description: How often the table is read again.}

  ordered: &ordered
    by: {<<: *names, description: The fields that make the key. The default is one key for all records.}
    order: {anyOf: [{enum: [time, input]}, *variable], description: In which order a key's records are taken. The default is time.}
    ttl: *ttl
  contiguity: &contiguity
    anyOf: [{enum: [relaxed, strict]}, *variable]
    description: Whether other records of the key may come in between. The default is relaxed.

  alert: &alert
    <<: *closed
    description: One row for each episode in which a condition holds.
    required: [when]
    properties:
      <<: *ordered
      when: {<<: *text, description: The condition.}
      for: {<<: *duration, description: "How long it has to hold. If the read has a time, only a later record can end the wait."}
      until: {<<: *text, description: "What clears the alert. The default is a record for which when is false."}
      ends: {<<: *switch, description: Writes a row when the alert clears too.}

  transition: &transition
    <<: *closed
    required: [to]
    properties:
      from: {<<: *names, description: The states that it leaves. The default is all others.}
      to: {<<: *text, description: The state that it enters.}
      when: {<<: *text, description: The condition on a record that takes it.}
      after: {<<: *duration, description: "The time in the state that takes it. If the read has a time, only a later record can end it."}

  states: &states
    <<: *closed
    description: "A state machine for each key, with a row for each transition."
    required: [start, transitions]
    properties:
      <<: *ordered
      start: {<<: *text, description: The state of a new key.}
      transitions: {anyOf: [*transition, {type: array, items: *transition}], description: The first that fits is taken.}

  sequenceStep: &sequenceStep
    <<: *closed
    required: [when]
    properties:
      name: {<<: *text, description: "How expressions refer to it, as in low.pressure and count(low)."}
      when: {<<: *text, description: The condition on a record.}
      times:
        description: "How many records it takes: a number, or {min, max}."
        anyOf: [*count, {<<: *closed, properties: {min: {anyOf: [{type: integer, minimum: 0}, *variable]}, max: *count}}]
      optional: {<<: *switch, description: Lets a match go without it.}
      absent: {<<: *switch, description: No such record may come at this point.}
      contiguity: *contiguity

  sequence: &sequence
    <<: *closed
    description: A row when the records of a key meet some conditions one after another.
    required: [steps]
    properties:
      <<: *ordered
      steps: {anyOf: [*sequenceStep, {type: array, items: *sequenceStep}], description: "The conditions, in order."}
      within: {<<: *duration, description: The longest time from a match's first record to its last.}
      contiguity: *contiguity
      overlap: {<<: *switch, description: Lets matches share records.}
      limit: {<<: *count, description: The most partial matches of one key. The default is 100.}
      compute: {<<: *byName, description: "The results, as in {peak: spike.pressure}."}

  silence: &silence
    <<: *closed
    description: "A row for each key that falls silent, or one for the source if that does."
    required: [for]
    properties:
      <<: *ordered
      for: {<<: *duration, description: How long a key may go without a record.}
      ends: {<<: *switch, description: Writes a row when it is heard again too.}

  process: &process
    <<: *closed
    description: Hands each key's records, in order, to an operator of your own.
    required: [operator]
    properties:
      <<: *ordered
      operator: {<<: *text, description: The name under which the program or the module registers it.}
      settings: {type: object, description: Values for the operator's exported fields.}
      broadcast:
        anyOf: [{enum: [auto, flat, tree, pipeline, bidirectional]}, *variable]
        description: In place of by, gives every record to all tasks, by this route.
      parts: {<<: *count, description: How many shares the work of a broadcast operator has. Each is given every record.}

  gather: &gather
    type: [object, "null"]
    additionalProperties: false
    description: Collects the answers of all tasks to each record of a broadcast.
    properties:
      sync: {<<: *switch, description: Sends a record only when all have answered the last.}

  bounds: &bounds
    <<: *closed
    properties:
      min: {<<: *count, description: The fewest tasks.}
      max: {<<: *count, description: The most tasks.}
  parallelism: &parallelism {anyOf: [*count, *bounds], description: "A number pins the tasks, and {min, max} bounds the controller."}

  floor: &floor
    <<: *closed
    required: [tasks]
    properties:
      tasks: {<<: *count, description: The least size of the stage.}
      days: {<<: *names, description: The days of a weekly floor., examples: [mon-fri]}
      from: {<<: *text, description: 'A time of day such as "08:45", or a date.'}
      until: {<<: *text, description: 'A time of day such as "18:00", or a date.'}
      zone: {<<: *zone, description: Whose clocks the floor goes by.}
  floors: &floors {anyOf: [*floor, {type: array, items: *floor}], description: "Least sizes for the stage, on dates or each week."}

  step: &step
    <<: *closed
    oneOf:
      - required: [read]
      - required: [filter]
      - required: [map]
      - required: [select]
      - required: [flatmap]
      - required: [aggregate]
      - required: [join]
      - required: [lookup]
      - required: [alert]
      - required: [states]
      - required: [sequence]
      - required: [silence]
      - required: [process]
      - required: [gather]
      - required: [write]
    properties:
      read: *read
      filter: {<<: *text, description: Keeps the records for which the expression is true.}
      map: {<<: *byName, description: "Adds or replaces fields, as in {size: len(body)}."}
      select: {<<: *names, description: "Keeps these fields, in this order."}
      flatmap: {<<: *byName, maxProperties: 1, description: "Makes a record of each item of a list, as in {word: words(line)}."}
      aggregate: *aggregate
      join: *join
      lookup: *lookup
      alert: *alert
      states: *states
      sequence: *sequence
      silence: *silence
      process: *process
      gather: *gather
      write: *write
      name: {<<: *text, description: "How commands, metrics and other steps refer to it."}
      from: {<<: *names, description: "The step that it reads, or a list for their union. The default is the step above."}
      parallelism: *parallelism
      partitioning: {anyOf: [{enum: [auto, hash, tsa]}, *variable], description: "For a keyed step. tsa splits hot keys."}
      cost: {<<: *duration, description: "An emulated service time for each record, spent waiting."}
      floors: *floors

  goals: &goals
    <<: *closed
    description: What the controller is to achieve, with as few tasks as it can.
    properties:
      latency: {<<: *duration, description: The 99th percentile of the time from source to sink. The default is 1s.}
      recovery: {<<: *duration, description: The time allowed for catching up. The default is 30s.}

  rejects: &rejects
    <<: *closed
    properties:
      <<: *place
      action: {anyOf: [{enum: [keep, skip, halt]}, *variable], description: The default is keep.}

  vertex: &vertex
    <<: *closed
    properties: {parallelism: *parallelism, floors: *floors}

  flink: &flink
    <<: *closed
    description: Runs the steps on Apache Flink or, with job and no steps, manages a job that already runs there.
    required: [url]
    properties:
      <<: *tls
      url: {<<: *text, description: "The address of Flink's REST API."}
      job: {<<: *text, description: The name or the id of the job to manage.}
      token: {<<: *text, description: "A bearer token for a proxy in front. Write it as ${NAME}."}
      settings: {<<: *byName, description: "Flink's own options, for a job that is made from steps."}
      vertices: {type: object, additionalProperties: *vertex, description: "Bounds and floors, by the stage's name."}

<<: *closed
properties:
  name: {<<: *text, description: The default is the file's name without its extension.}
  goals: *goals
  steps: {type: array, items: *step, description: "What the pipeline reads, computes and writes."}
  rejects: {anyOf: [*text, *rejects], description: "Takes the records that could not be read or came late, with place and reason."}
  labels: {type: object, additionalProperties: *text, description: "Keys and values to select the pipeline by, as in {site: a}."}
  parameters:
    anyOf: [*text, {type: array, items: {type: object}}]
    description: "Makes this a template: a list of rows, or a CSV or JSON-lines file. Each row fills in ${column} and gives a pipeline."
  share: {<<: *switch, description: "false keeps the pipeline out of every group, with a connection and tasks of its own."}
  advise: {<<: *switch, description: Records the controller's decisions without applying them.}
  settings:
    <<: *closed
    description: Fixes what the controller would otherwise choose.
    properties:
      checkpoint: {<<: *duration, description: The longest time between two checkpoints.}
      batch: {<<: *count, description: The most records in a message between tasks.}
      memory: {<<: *text, description: "The most state that each worker keeps off its disk, such as 256MiB."}
      slots: {<<: *count, description: The most tasks that share a worker.}
  tuning: {anyOf: [{enum: [auto, "off"]}, *variable], description: "auto lets the controller run short trials, to find a cheaper configuration."}
  placement: {anyOf: [{enum: [save, spread]}, *variable], description: "In a cluster: fewer workers, or all of them."}
  flink: *flink
  module: {<<: *text, description: "A WebAssembly file with functions, aggregates and operators for the steps."}
