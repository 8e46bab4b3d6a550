// Package health interprets a target's answers. It decides whether a failed try counts as an attempt, whether the target
// is down, and how fast it may be sent requests. It does no I/O and reads no clock.
//
// # Where to start
//
//  1. attempts.go: the rule for when a try counts as an attempt, stated at the top of the file, and its code.
//  2. target.go: [Target], which the dispatcher tells of each request and answer.
//  3. outage.go: when failures are an outage, and how an outage is probed.
//
// The other files can be read when needed:
//
//   - refusals.go and refusedkeys.go: telling congestion from a target that refuses only some keys;
//   - pace.go and paceround.go: how many requests may start each second;
//   - limit.go: how many requests may be in flight;
//   - host.go and part.go: outages that are wider or narrower than one destination;
//   - thresholds.go: the figures that all of these turn on.
//
// # Words
//
// These add to the glossary in docs/concepts.md.
//
//   - refusal: an answer that says the target cannot take the request at present, such as a 429, a 503 or a time-out.
//   - congestion: refusals that are caused by load.
//   - run: the failures since the last success.
//   - part: something that only some records need, such as one schema.
//   - round: the answers that one decision about the pace or the limit rests on.
//   - goodput: how many requests the target serves each second.
package health
