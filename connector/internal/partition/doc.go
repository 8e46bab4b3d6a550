// Package partition does the Kafka I/O of each assigned partition. It takes the partition over, and then makes the reads,
// seeks and writes that package core asks for. Their results go back to the core through the loop.
//
// # Where to start
//
//  1. server.go and takeover.go: [Server.Serve] loads a partition's references, and starts an [Owner] (owner.go).
//  2. actions.go: [Owner.StartIO] starts each action of the core.
//  3. reader.go: reading new records from the source.
//  4. outcomes.go and writes.go: writing outcomes, references, dead letters and copies.
//  5. retryworker.go: reading failed records again, and following operators' commands.
//
// The other files can be read when needed:
//
//   - scanner.go: searching the source for the records of backlogs;
//   - loans.go: a loan is memory that a partition borrows briefly, to read a record batch that is larger than its share;
//   - logcheck.go: noticing that a log was truncated or restored;
//   - logsize.go: estimating when retention.bytes will remove records;
//   - labels.go: correcting references after destinations.by has changed.
//
// Package core defines the other words.
package partition
