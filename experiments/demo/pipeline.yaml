# Running totals for each subreddit. The cost stands for real work on a comment,
# such as a call to a model, and lets one small machine play a cluster.
name: ${NAME}
goals:
  latency: 1s
steps:
  - name: comments
    read:
      url: generate://reddit?skew=1.1&keys=1000&shift=${SHIFT}&seed=1
      format: json
      fields: {subreddit: string, score: int}
      replay: {trace: "${TRACE}", step: "${STEP}"}
  - name: activity
    cost: 1ms
    aggregate:
      by: [subreddit]
      compute:
        comments: count()
        score: sum(score)
  - write: {url: "-", format: json}
