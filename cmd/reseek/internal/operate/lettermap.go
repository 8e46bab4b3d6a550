package operate

import (
	"cmp"
	"slices"
)

// letterMap is a map whose keys are 64-bit hashes, such as the resolution keys of dead letters.
// It is a sorted slice for each shard. The keys are hashes, so the shards fill evenly and stay short.
//
// A running instance counts dead letters too, and there can be millions. As a set of a million keys
// this takes 10 bytes for each, where a Go map takes 38. With resolutions as values, it is 50 against 100.
type letterMap[V any] [4096][]letterEntry[V]

type letterEntry[V any] struct {
	value  V // first, since an empty field at the end would be padded
	letter int64
}

type letterSet = letterMap[struct{}]

func (m *letterMap[V]) find(letter int64) (shard *[]letterEntry[V], i int, found bool) {
	shard = &m[uint64(letter)%uint64(len(m))]
	i, found = slices.BinarySearchFunc(*shard, letter, func(e letterEntry[V], letter int64) int { return cmp.Compare(e.letter, letter) })
	return shard, i, found
}

func (m *letterMap[V]) get(letter int64) (value V, found bool) {
	shard, i, found := m.find(letter)
	if found {
		value = (*shard)[i].value
	}
	return value, found
}

// put stores a value, and reports whether its key is new.
func (m *letterMap[V]) put(letter int64, value V) bool {
	shard, i, found := m.find(letter)
	if !found {
		*shard = slices.Insert(*shard, i, letterEntry[V]{letter: letter})
	}
	(*shard)[i].value = value
	return !found
}

func (m *letterMap[V]) remove(letter int64) {
	if shard, i, found := m.find(letter); found {
		*shard = slices.Delete(*shard, i, i+1)
	}
}
