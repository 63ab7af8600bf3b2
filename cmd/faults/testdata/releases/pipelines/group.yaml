name: group-low
steps:
  - read: {url: group.jsonl, follow: "${FOLLOW:-true}", fields: {n: int, key: string, at: time}, time: at}
  - filter: n >= 0
  - aggregate: {by: [key], window: {tumble: 25s}, compute: {sum: sum(n)}}
  - write: {url: out/group-low/}
---
name: group-high
steps:
  - read: {url: group.jsonl, follow: "${FOLLOW:-true}", fields: {n: int, key: string, at: time}, time: at}
  - filter: n >= 10
  - aggregate: {by: [key], window: {tumble: 25s}, compute: {sum: sum(n)}}
  - write: {url: out/group-high/}
