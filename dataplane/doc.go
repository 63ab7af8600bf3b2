// Package dataplane is the built-in engine: it runs a pipeline, in one process or
// across workers, under a plan that can change while records flow.
//
// Each worker runs a part of a job: some of the tasks of each stage. A task is a
// mailbox and its state; it runs the fused steps of its stage on one message at a
// time, and its edges post the results to the tasks of later stages, here or over
// a link. Senders wait for credit, so a slow sink slows the source.
//
// One worker leads, and holds the Job. It reads the sources and writes the sinks.
// Its coordinator does whatever concerns all tasks at once, by giving orders to
// every part: it changes the plan, and walks the barriers that close windows,
// move state and take checkpoints.
//
// What needs no running job is in packages: mail between tasks, the roster of where they
// are, the stored form of a checkpoint, and the tap that shows a step's rows.
//
// Files are named by what they belong to. A record passes source, decode, task, edge, outlet,
// link, keyed, writer and sink. The coordinator's work is in plan, barrier, watermark and checkpoint.
//
// A group of pipelines is one such job, whose stages run the steps of all its members. The
// files named group hold what it adds, and the package member what it knows of each.
//
// docs/architecture.md follows a record and a checkpoint through.
package dataplane
