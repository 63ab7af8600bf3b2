// The API's answers, as far as the page reads them. The Go types in controller/view say what each field means.

/**
 * @typedef {{may_change: boolean, cluster: boolean}} Caller
 * @typedef {{message: string, warning?: string, freed?: string[]}} Outcome
 * @typedef {{since: string, until?: string}} Freeze
 * @typedef {{value: number, low: number, high: number}} Band
 */

/**
 * @typedef {object} Summary
 * @property {string} name
 * @property {Record<string, string>} [labels]
 * @property {string} [group]
 * @property {number} [share]
 * @property {Membership} [members]
 * @property {string} state
 * @property {{level: string, rank: number, reason?: string}} health
 * @property {string} engine
 * @property {{step: string, cause: string, since: string}[]} [troubles]
 * @property {string[]} [warnings]
 * @property {{read: number, written?: number, rejected?: number, late?: number}} records
 * @property {number} tasks
 * @property {string[]} controls
 * @property {Freeze} [freeze]
 * @property {boolean} endless
 * @property {number} goal_seconds
 * @property {number} [latency_seconds]
 * @property {number} rate
 * @property {{records: number, seconds: number}} [lag]
 * @property {number[]} [spark]
 * @property {Decision} [last_decision]
 * @property {{fixed_tasks: number, task_seconds: number, saved_task_seconds: number, share: number}} [saving]
 */

/**
 * @typedef {{count: number, shapes: number, stopped: number, failed: number, troubled: number,
 *   sick: {name: string, reason: string}[], heavy: {name: string, share: number}[]}} Membership
 */

/**
 * @typedef {object} Overview
 * @property {{pipelines: number, running: number, groups: number, levels: Record<string, number>, load: number, backlog: number,
 *   tasks: number, task_seconds: number, saved_task_seconds: number}} totals
 * @property {Freeze} [freeze]
 * @property {Summary[]} groups
 * @property {number} matches
 * @property {Summary[]} pipelines
 */

/**
 * @typedef {object} Particulars
 * @property {Stage[]} stages
 * @property {{state: string, reason: string}[]} now
 * @property {Checkpoint} [checkpoint]
 * @property {Checkpoint[]} [checkpoints]
 * @property {{rows: number, bytes: number, seconds: number}} [restore]
 * @property {number} [expected_outage_seconds]
 * @property {Recovery} [recovery]
 * @property {{with: number, alike: number, busy_seconds?: number, backlog_bytes?: number, alone?: string}} [sharing]
 * @property {{rows: number, memory_bytes: number, disk_bytes: number}} [state_size]
 *
 * @typedef {Summary & Particulars} Status
 * @typedef {{number: number, at: string, bytes: number, written: number}} Checkpoint
 * @typedef {{goal_seconds: number, expected_seconds?: number, worst_seconds?: number, start_seconds: number,
 *   restore_seconds: number, catch_up_tasks: number, catch_up_capacity: number, checkpoint_interval_seconds: number,
 *   checkpoint_work_seconds: number, alone?: boolean, unmet?: string, last?: Failure}} Recovery
 * @typedef {{at: string, seconds: number, predicted_seconds?: number, unfinished?: boolean}} Failure
 */

/**
 * @typedef {object} Stage
 * @property {string} name
 * @property {string[]} steps
 * @property {string[]} kinds
 * @property {{stage: string, rate: number}[]} inputs
 * @property {number} parallelism
 * @property {number} min
 * @property {number} max
 * @property {number} wanted
 * @property {number} [advised]
 * @property {number} [floor]
 * @property {string} [limit]
 * @property {boolean} pinned
 * @property {string} [pinned_until]
 * @property {{at?: string, held_by: string}} [watermark]
 * @property {string} partitioning
 * @property {number} rate
 * @property {number} busy
 * @property {number} blocked
 * @property {number} hottest
 * @property {boolean} bottleneck
 * @property {Keys} [keys]
 * @property {Task[]} tasks
 *
 * @typedef {{id: string, worker: string, state_rows: number, rate: number, busy: number, blocked: number}} Task
 * @typedef {{hot: {key: string, share: number, replicas: number}[], hashed: number[], actual: number[]}} Keys
 */

/**
 * @typedef {{now: string, goal_seconds: number, points: Point[], ahead: (Band & {at: string})[]}} Timeline
 * @typedef {{at: string, seconds: number, load: number, forecast?: Band, tasks: number, latency_seconds?: number,
 *   backlog: number, lag_seconds?: number}} Point
 */

/**
 * @typedef {{id: string, at: string, epoch: number, action: string, reason: string, numbers?: Numbers,
 *   checks?: Record<string, Check>}} Decision  The page adds the id.
 * @typedef {{predicted: number, measured: number, held: boolean}} Check
 * @typedef {{sources?: Demand[], stages?: Sizing[], outlook?: Outlook, recovery?: Recovery,
 *   tasks?: Record<string, number>}} Numbers
 * @typedef {{stage: string, arrivals: number, forecast: Band, backlog: number, stalled?: number}} Demand
 * @typedef {{stage: string, rate: number, seconds_a_record: number, load: number, predicted: number, ceiling?: number,
 *   hot_key?: string, hot_share?: number, limit?: string, floor?: number}} Sizing
 * @typedef {{capacity: number, seconds: number, peak: number, pause_seconds: number}} Outlook
 */

/**
 * @typedef {{servers: {name: string, address: string, state: string}[], workers: Worker[], freeze?: Freeze,
 *   warning?: string, wanted: Wanted, taskmanagers?: Wanted[]}} Members
 * @typedef {{count: number, reason: string, problem?: string, provisioner?: string}} Wanted
 * @typedef {{name: string, address: string, zone: string, rack: string, state: string, slots: number, tasks: number,
 *   cores: number}} Worker
 * @typedef {{name: string, loss: Loss, racks: Rack[]}} Zone
 * @typedef {{name: string, loss: Loss, workers: Host[]}} Rack
 * @typedef {Worker & {loss: Loss, runs: {pipeline: string, tasks: string[], lead: boolean}[]}} Host
 * @typedef {{tasks: number, pipelines: string[], outage_seconds?: number, free_slots: number, room: string,
 *   no_majority?: boolean}} Loss
 */

/**
 * @typedef {{file?: string, line?: number, message?: {topic: string, partition?: number, offset?: number}, step: string,
 *   reason: string, record: string, cut?: boolean}} Reject
 * @typedef {{name: string, type: string, dropped?: boolean}} Field
 * @typedef {{fields: Field[], records: Record<string, any>[], passed: number, too_large: number, next: string}} Sample
 */

export {};
