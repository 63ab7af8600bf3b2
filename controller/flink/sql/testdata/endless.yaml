name: endless
flink: {url: "http://flink:8081", settings: {state.backend.type: rocksdb, s3.secret-key: "${PASSWORD}"}}
steps:
  - {name: clicks, read: {url: "kafka://ada:${PASSWORD}@broker/clicks", tls: false, fields: {page: string}}}
  - {name: edits, read: {url: "edits/*.jsonl", fields: {page: string, at: time}, time: at, follow: true}}
  - {from: clicks, join: {with: edits, on: [page], within: 10m}}
  - name: minutes
    partitioning: tsa
    cost: 1ms
    aggregate: {by: [page], window: {tumble: 1m}, compute: {clicks: count()}}
  - write: {url: "kafka://broker/minutes"}
  - {from: minutes, write: {url: minutes/}}
