# The simulated pipelines. What their records cost, and how much state they keep, is in subjects.go.
name: windows
goals: {latency: "${LATENCY:-2s}", recovery: "${RECOVERY:-30s}"}
steps:
  - read: {url: "generate://reddit?rate=1", time: created_utc}
  - aggregate: {by: [link_id], window: {tumble: 1m}, compute: {comments: count()}}
  - write: {url: "-", format: json}
---
name: totals
goals: {latency: "${LATENCY:-1s}", recovery: "${RECOVERY:-30s}"}
steps:
  - read: {url: "generate://reddit?rate=1"}
  - aggregate: {by: [author], emit: 1s, compute: {comments: count()}}
  - write: {url: "-", format: json}
---
name: sessions
goals: {latency: "${LATENCY:-500ms}", recovery: "${RECOVERY:-10s}"}
steps:
  - read: {url: "generate://reddit?rate=1", time: created_utc}
  - aggregate: {by: [author], window: {session: 30m}, compute: {comments: count()}}
  - aggregate: {by: [comments], emit: 1s, compute: {sessions: count()}}
  - write: {url: "-", format: json}
