# Four rules for the freezers of a shop, each of which reports once a minute. Without INPUT the readings are made up.
name: freezers
steps:
  - name: readings
    read:
      url: ${INPUT:-examples/data/freezers.csv}
      format: csv
      fields: {freezer: string, at: time, temp: float, door: string}
      time: at

  # One alert for each spell of warmth that lasts. It stands until the freezer is well below the limit again.
  - alert: {by: [freezer], when: temp > -15, for: 5m, until: temp < -17, ends: true}
  - write: {url: "${OUTPUT:-out}/warm.jsonl"}

  - from: readings
    states:
      by: [freezer]
      start: closed
      transitions:
        - {from: closed, to: open, when: door == "open"}
        - {from: open, to: forgotten, after: 3m}
        - {to: closed, when: door == "shut"}
  - write: {url: "${OUTPUT:-out}/doors.jsonl"}

  # The door opens, and the temperature rises by 8 degrees before it is shut.
  - from: readings
    sequence:
      by: [freezer]
      within: 15m
      steps:
        - {name: opened, when: door == "open"}
        - {when: door == "shut", absent: true}
        - {name: thawing, when: temp >= opened.temp + 8}
      compute: {rise: thawing.temp - opened.temp}
  - write: {url: "${OUTPUT:-out}/thaws.jsonl"}

  - from: readings
    silence: {by: [freezer], for: 5m, ends: true}
  - write: {url: "${OUTPUT:-out}/silences.jsonl"}
