package dispatch

// shareMemory shares out max_buffer_bytes. Half of it is assured to the partitions in equal parts, so that none waits for
// another's records. The other half goes in equal extra shares to the busy partitions. Memory that a partition still holds
// from an earlier extra share is not given to another until it is freed.
func (d *Dispatcher) shareMemory() {
	if len(d.partitions) == 0 {
		return
	}
	spare := d.settings.MaxBufferBytes / 2
	assured := spare / int64(len(d.partitions))
	var busy int64
	for _, p := range d.partitions {
		p.busy = p.WantsMemory()
		if p.busy {
			busy++
		}
	}
	fairExtra := spare / max(busy, 1)
	for _, p := range d.partitions {
		spare -= max(p.HeldBytes()-assured-p.extraShare(fairExtra), 0)
	}
	extra := max(spare, 0) / max(busy, 1)
	for _, p := range d.partitions {
		p.SetMemoryShare(assured, p.extraShare(extra))
	}
}

// extraShare returns p's extra share, given the size of each busy partition's.
func (p *partition) extraShare(each int64) int64 {
	if p.busy {
		return each
	}
	return 0
}

func (p *partition) becameBusy() bool { return !p.busy && p.Changed() && p.WantsMemory() }
