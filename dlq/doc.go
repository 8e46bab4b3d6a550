// Package dlq is what reseek keeps in Kafka, and the code that writes and reads it. It has four parts, and each
// file's name begins with its part.
//
// # The model: model_*.go
//
// These are the values that the rest of reseek passes around. They do no I/O. A [Record] is a source record, named by an [ID].
// A record that fails gets a [Reference]; many waiting records can share one [Backlog]. A record that reseek gives up on
// becomes a [DeadLetter], and an [Outcome] says how any record finished. An operator acts by storing a [Command].
// Start with model_record.go and model_reference.go. A program that supplies its own sink needs only [Record].
//
// # The stored formats: format_*.go
//
// These turn the model into the bytes that docs/formats.md describes, and back: see [Reference.Encode] and [DecodeReference].
// A [Change] is any record of the reference topic. What one release has stored, every later release must read.
//
// # The Kafka client: kafka_*.go
//
// A [Cluster] describes topics and groups, commits offsets and fetches a [Page] of records. It knows nothing of references.
// The work on the wire is in internal/link (connections), internal/fetch (reading) and internal/produce (writing).
//
// # The store: store_*.go
//
// A [Store] is one connector's own topics. The owner of a source partition writes its references through a [Journal].
// The next owner reads them into a [Ledger], and [Store.Seek] reads a referenced record from the source again.
// Start with store_open.go and store_journal.go. The store_topic*.go files create the topics and check their settings.
//
// Names that are marked as being for reseek's own use are exported because its other packages need them.
package dlq
