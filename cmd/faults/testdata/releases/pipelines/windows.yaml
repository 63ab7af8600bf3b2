name: windows
steps:
  - read: {url: windows.jsonl, follow: "${FOLLOW:-true}", fields: {n: int, key: string, at: time}, time: at}
  - {name: numbers, filter: n >= 0}
  - aggregate:
      by: [key]
      window: {slide: 10s, size: 30s}
      compute: {first: first(n), last: last(n), kinds: distinct(n % 7), median: 'quantile(n, 0.5)', top: 'top(key, 1)'}
  - write: {url: out/windows-sliding/}
  - {from: numbers, aggregate: {by: [key], window: {session: 5s}, compute: {sum: sum(n)}}}
  - write: {url: out/windows-session/}
  - {from: numbers, aggregate: {by: [key], window: {count: 8}, compute: {sum: sum(n)}}}
  - write: {url: out/windows-count/}
