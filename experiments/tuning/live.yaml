# Windows with a long key for each comment. The cost stands for real work on one.
name: live
${TUNING}
goals: {latency: 2s, recovery: 30s}
steps:
  - read:
      url: generate://reddit
      replay: {trace: load.csv, step: "${STEP}"}
      time: created_utc
      lateness: 0s
  - name: windows
    cost: ${COST}
    aggregate:
      by: [id, body]
      window: {tumble: "${WINDOW}"}
      compute: {comments: count(), score: sum(score)}
  - filter: comments > 1
  - write: {url: "-", format: json}
