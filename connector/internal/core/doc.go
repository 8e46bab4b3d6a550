// Package core keeps a partition's records safe. It decides when to read, open a reference, seek, copy, dead-letter,
// tombstone and commit. Package dispatch decides what to send, and when.
//
// The core does no I/O and reads no clock. Its caller, on one goroutine, tells it the time and what happened, and calls
// [Partition.PlanActions] for the I/O that it needs next.
//
// # Where to start
//
// Read these files in order. They follow one record, as "One failed record" in docs/architecture.md does.
//
//  1. entry.go and transition.go: an unfinished record, and the phases that it goes through.
//  2. read.go, window.go and queue.go: a record is read, holds the commit back, and waits behind its key.
//  3. schedule.go and send.go: what happens to it next, and how the dispatcher takes it.
//  4. tries.go: how a try ends. Whether a failure counts is decided in health/attempts.go.
//  5. openreference.go and writes.go: it gets a reference, and Kafka stores that.
//  6. seek.go: its payload is read again for the retry.
//  7. finish.go: it is delivered, dead-lettered, discarded or held.
//
// The other files can be read when needed:
//
//   - backlog*.go, cursor.go, scan.go and cap.go: backlogs, and the cap that calls for them;
//   - copies.go: copying records before retention removes them;
//   - command.go, resolutions.go and redrivepace.go: operators' commands;
//   - resume.go and oldlog.go: takeovers, and logs that were truncated or recreated;
//   - memory.go, seekpass.go and prefetch.go: which payloads are in memory;
//   - progress.go: keeping the commit close behind the deliveries.
//
// # Words
//
// These add to the glossary in docs/concepts.md.
//
//   - entry: what the core knows of one unfinished record. Its phase says what it is waiting for.
//   - chunk: the records that one read of the source returns.
//   - window: the entries that have been read and that the commit may not pass yet. An entry is committable once it is
//     finished or Kafka has its reference.
//   - queue: the unfinished entries of one key, oldest first. The first is the head. A follower is an entry that is sent
//     behind its head in the same batch.
//   - stream: the records of one partition that go to one destination.
//   - seek: reading records again by their offsets. A scan searches the source for the records of backlogs.
//   - round: the writes that a partition gives Kafka together.
//   - cut: the place at which a log was truncated or restored. What the log had before is the old log.
//   - tick: the checks that run every [TickInterval].
package core
