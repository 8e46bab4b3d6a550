package scenario

// ForgetRestored is for after a broker's restore, which loses records that the scenario has read and written.
// The scenario reads the connectors' topics from their starts again, and its producer starts new sequence numbers.
func (s *Scenario) ForgetRestored() {
	for _, c := range s.connectors {
		clear(c.tails)
		s.Client.PurgeTopicsFromClient(c.Topic)
	}
}
