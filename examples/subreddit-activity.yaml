# Comments and score for each subreddit and minute. INPUT is a Reddit comment
# dump, one JSON object a line; without it the comments are made up.
name: subreddit-activity
goals:
  latency: 500ms
steps:
  - name: comments
    read:
      url: ${INPUT:-generate://reddit?count=100000}
      format: json
      fields: {subreddit: string, score: int, created_utc: time}
      time: created_utc
      lateness: 5s
  - name: activity
    aggregate:
      by: [subreddit]
      window: {tumble: 1m}
      compute:
        comments: count()
        score: sum(score)
  - write:
      url: ${OUTPUT:--}
      format: json
