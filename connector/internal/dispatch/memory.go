package dispatch

// lendMemory shares out max_buffer_bytes. Half of it is assured to the partitions in equal parts, so that
// none waits for another's records. The other half is lent, in equal parts, to those that are busy.
// What a partition still holds of an earlier loan is not lent again until it has let go of it.
func (d *Dispatcher) lendMemory() {
	if len(d.partitions) == 0 {
		return
	}
	lendable := d.settings.MaxBufferBytes / 2
	assured := lendable / int64(len(d.partitions))
	var busy int64
	for _, p := range d.partitions {
		p.busy = p.WantsMemory()
		if p.busy {
			busy++
		}
	}
	fairLoan := lendable / max(busy, 1)
	for _, p := range d.partitions {
		lendable -= max(p.HeldBytes()-assured-p.loan(fairLoan), 0)
	}
	loan := max(lendable, 0) / max(busy, 1)
	for _, p := range d.partitions {
		p.SetShare(assured, p.loan(loan))
	}
}

// loan returns p's, if each busy partition gets so much.
func (p *partition) loan(each int64) int64 {
	if p.busy {
		return each
	}
	return 0
}

func (p *partition) becameBusy() bool { return !p.busy && p.Changed() && p.WantsMemory() }
