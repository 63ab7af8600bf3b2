name: joins
steps:
  - {name: numbers, read: {url: joins.jsonl, follow: "${FOLLOW:-true}", fields: {n: int, key: string, at: time}, time: at}}
  - {name: some, filter: n >= 0 && n % 5 == 0}
  - {name: all, from: numbers, filter: n >= 0}
  - {from: all, join: {with: some, on: [key], within: 6s, kind: left}}
  - write: {url: out/joins-left/}
  - {from: all, join: {with: some, on: [key], kind: asof}}
  - write: {url: out/joins-asof/}
