# Totals are written as they grow, so only a key's last row is kept.
name: totals
steps:
  - read: {url: totals.jsonl, follow: "${FOLLOW:-true}", fields: {n: int, key: string, at: time}, time: at}
  - {name: numbers, filter: n >= 0}
  - write: {url: out/totals.jsonl}
  - name: sums
    from: numbers
    aggregate: {by: [key], compute: {records: count(), sum: sum(n), mean: avg(n / 2), since: min(at), most: max(key)}}
  - filter: records == 40
  - write: {url: out/totals/}
