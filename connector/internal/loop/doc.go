// Package loop connects the packages that decide, dispatch and core, to the code that does I/O. One goroutine, the loop,
// tells them the time and what happened. It hands their requests to senders, which call the sink, their reads and writes
// to each partition's owner in package partition, and their commits to the group.
//
// # Where to start
//
//  1. loop.go: [Loop.Run], which calls everything else here.
//  2. senders.go: the goroutines that call the sink.
//  3. commit.go: committing offsets.
//  4. partitions.go: adding and removing partitions.
//
// idempotency.go and sinkfault.go serve the senders. Every other file reports what is going on, to the log, the metrics
// or reseek status; for those, start at report.go.
package loop
