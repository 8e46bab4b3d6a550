package operate

import "slices"

// letterSet holds the Letters of dead letters in about ten bytes each, a third of what a map
// takes. Letters are hashes, so the sorted shards fill evenly and stay short.
type letterSet [4096][]int64

func (s *letterSet) find(letter int64) (shard *[]int64, i int, found bool) {
	shard = &s[uint64(letter)%uint64(len(s))]
	i, found = slices.BinarySearch(*shard, letter)
	return shard, i, found
}

func (s *letterSet) has(letter int64) bool {
	_, _, found := s.find(letter)
	return found
}

// set puts letter in or takes it out, and reports whether that changed anything.
func (s *letterSet) set(letter int64, in bool) bool {
	shard, i, found := s.find(letter)
	switch {
	case in == found:
		return false
	case in:
		*shard = slices.Insert(*shard, i, letter)
	default:
		*shard = slices.Delete(*shard, i, i+1)
	}
	return true
}
