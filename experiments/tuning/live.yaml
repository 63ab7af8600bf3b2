# Windows with a long key for each comment. The padding gives them state, and the cost work, at a rate that takes little of a real core.
name: live
${TUNING}
goals: {latency: 2s, recovery: 30s}
steps:
  - read:
      url: generate://reddit
      replay: {trace: load.csv, step: "${STEP}"}
      time: created_utc
      lateness: 0s
  - map: {text: 'id + "${PADDING}"'}
  - name: windows
    cost: ${COST}
    aggregate:
      by: [text]
      window: {tumble: "${WINDOW}"}
      compute: {comments: count(), score: sum(score)}
  - filter: comments > 1
  - write: {url: "-", format: json}
