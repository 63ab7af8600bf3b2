name: tumbling
steps:
  - read: {url: tumbling.jsonl, follow: "${FOLLOW:-true}", fields: {n: int, key: string, at: time}, time: at}
  - filter: n >= 0
  - aggregate: {by: [key], window: {tumble: 25s}, compute: {records: count(), least: min(n)}}
  - write: {url: out/tumbling/}
