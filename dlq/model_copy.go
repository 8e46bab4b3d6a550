package dlq

// Copy locates a payload in the copy topic.
type Copy struct {
	Partition int32 `json:"partition"`
	Offset    int64 `json:"offset"`
	// Epoch is the epoch of the owner that writerEpoch the copy, or a negative token if an operator did. It is part of the copy's key,
	// so that compaction cannot replace this copy with a former owner's copy of the same record.
	Epoch int64 `json:"epoch"`
	Bytes int64 `json:"bytes"`
}

// ByOperator reports whether the copy was made for a command, and so may differ from the source.
func (c Copy) ByOperator() bool { return c.Epoch < 0 }

// CopyOf is a Copy together with the offset of its record in the source.
type CopyOf struct {
	Offset int64
	Copy   Copy
}
