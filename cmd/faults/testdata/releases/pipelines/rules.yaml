name: rules
steps:
  - read: {url: rules.jsonl, follow: "${FOLLOW:-true}", fields: {n: int, key: string, at: time}, time: at}
  - {name: numbers, filter: n >= 0}
  - alert: {by: [key], when: n % 30 < 18, for: 9s, ends: true}
  - write: {url: out/rules-alert/}
  - from: numbers
    states: {by: [key], start: low, transitions: [{to: high, when: n % 25 < 3}, {from: high, to: low, when: n % 25 > 18}]}
  - write: {url: out/rules-states/}
  - from: numbers
    sequence: {by: [key], steps: [{name: opened, when: n % 25 < 3}, {when: n % 25 > 18}], compute: {opened: opened.n}}
  - write: {url: out/rules-sequence/}
