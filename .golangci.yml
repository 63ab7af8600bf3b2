version: "2"

run:
  build-tags: [integration]

linters:
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - forbidigo
    - funlen
    - gochecknoglobals
    - gochecknoinits
    - gocognit
    - gocritic
    - intrange
    - lll
    - misspell
    - modernize
    - nilerr
    - nolintlint
    - predeclared
    - revive
    - thelper
    - unconvert
    - unparam
    - usetesting
    - wastedassign
  settings:
    errcheck:
      # Messages for a person: there is nowhere left to report that they failed.
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    funlen: {lines: 70, statements: -1}
    gocognit: {min-complexity: 25}
    lll: {line-length: 130}
    nolintlint: {require-explanation: true, require-specific: true}
    forbidigo:
      forbid:
        - pattern: ^time\.(Now|Since|Until|Sleep|After|AfterFunc|Tick|NewTimer|NewTicker)$
          msg: decision code is pure, so time comes in as an argument
    # A package imports only from its own folder and the rows below it.
    depguard:
      rules:
        row-0-pipeline:
          list-mode: lax
          files: ["${base-path}/pipeline/**"]
          allow: [github.com/tsalps/tsalps/pipeline]
          deny: &other-rooms
            - {pkg: github.com/tsalps/tsalps, desc: a package imports only from its own folder and the rows below}
        row-1-forecast:
          list-mode: lax
          files: ["${base-path}/forecast/**"]
          allow: [github.com/tsalps/tsalps/forecast, github.com/tsalps/tsalps/pipeline]
          deny: *other-rooms
        row-1-operator:
          list-mode: lax
          files: ["${base-path}/operator/**"]
          allow: [github.com/tsalps/tsalps/operator, github.com/tsalps/tsalps/pipeline]
          deny: *other-rooms
        row-1-partitioner:
          list-mode: lax
          files: ["${base-path}/partitioner/**"]
          allow: [github.com/tsalps/tsalps/partitioner, github.com/tsalps/tsalps/pipeline]
          deny: *other-rooms
        row-1-transport:
          list-mode: lax
          files: ["${base-path}/transport/**"]
          allow: [github.com/tsalps/tsalps/transport, github.com/tsalps/tsalps/pipeline]
          deny: *other-rooms
        row-2-raftstore:
          list-mode: lax
          files: ["${base-path}/raftstore/**"]
          allow:
            - github.com/tsalps/tsalps/raftstore
            - github.com/tsalps/tsalps/forecast
            - github.com/tsalps/tsalps/partitioner
            - github.com/tsalps/tsalps/transport
            - github.com/tsalps/tsalps/pipeline
          deny: *other-rooms
        row-2-scaler:
          list-mode: lax
          files: ["${base-path}/scaler/**"]
          allow:
            - github.com/tsalps/tsalps/scaler
            - github.com/tsalps/tsalps/forecast
            - github.com/tsalps/tsalps/partitioner
            - github.com/tsalps/tsalps/transport
            - github.com/tsalps/tsalps/pipeline
          deny: *other-rooms
        row-2-statemgr:
          list-mode: lax
          files: ["${base-path}/statemgr/**"]
          allow:
            - github.com/tsalps/tsalps/statemgr
            - github.com/tsalps/tsalps/forecast
            - github.com/tsalps/tsalps/partitioner
            - github.com/tsalps/tsalps/transport
            - github.com/tsalps/tsalps/pipeline
          deny: *other-rooms
        row-3-controller:
          list-mode: lax
          files: ["${base-path}/controller/**"]
          deny:
            - {pkg: github.com/tsalps/tsalps/dataplane, desc: the controller drives any engine through its Engine interface}
            - &experiments {pkg: github.com/tsalps/tsalps/experiments, desc: it is in a higher row}
            - &commands {pkg: github.com/tsalps/tsalps/cmd, desc: it is in a higher row}
        row-3-dataplane:
          list-mode: lax
          files: ["${base-path}/dataplane/**"]
          deny:
            - {pkg: github.com/tsalps/tsalps/controller, desc: an engine does not know who drives it}
            - *experiments
            - *commands
        row-4-experiments:
          list-mode: lax
          files: ["${base-path}/experiments/**"]
          deny: [*commands]
        pure:
          list-mode: lax
          files: ["${base-path}/scaler/**", "${base-path}/partitioner/**", "${base-path}/forecast/**", "!$test"]
          deny:
            - {pkg: os, desc: decision code does no I/O}
            - {pkg: net, desc: decision code does no I/O}
            - {pkg: sync, desc: decision code has no goroutines}
  exclusions:
    rules:
      - {linters: [forbidigo], path-except: ^(scaler|partitioner|forecast)/}
      # The scaler's scenarios play in the simulator.
      - {linters: [depguard], path: ^scaler/\w+_test\.go$, text: experiments/simulator}
      - {linters: [funlen], path: _test\.go$}

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/tsalps/tsalps]
