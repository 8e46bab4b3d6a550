// Package dispatch decides which records an instance sends, and when. It gives destinations and partitions turns, makes
// batches, keeps to the limits, shares out memory, and can always say why it is not sending.
//
// It drives package core, which keeps the records safe, and package health, which interprets the target's answers. Like
// them it does no I/O and reads no clock, and its caller uses it from one goroutine.
//
// # Where to start
//
//  1. dispatcher.go: the methods that the loop calls.
//  2. request.go and candidate.go: [Dispatcher.StartRequest] picks the next record, and starts a request.
//  3. answer.go: [Dispatcher.Answer] takes the outcomes, asks health whether each failure counts, and tells the core.
//
// The other files can be read when needed:
//
//   - batch.go, linger.go and unsent.go: batches;
//   - destination.go, host.go, turns.go, slots.go and delay.go: sharing an instance fairly among destinations;
//   - parts.go: outages of something that only some records need, such as one schema;
//   - rate.go and memory.go: rate limits, and each partition's share of memory;
//   - status.go and conditions.go: what is reported.
//
// A stream is the records of one partition that go to one destination. A slot is the room for one request in flight.
// Package core defines the other words.
package dispatch
