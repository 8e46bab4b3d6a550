package scenario

// RequireNoDeadLetters ends the test if there is a dead letter.
func (c *Connector) RequireNoDeadLetters() {
	c.s.tb.Helper()
	if letters := c.DeadLetters(); len(letters) > 0 {
		c.s.tb.Fatalf("got %d dead letters, want none; the first is %s", len(letters), letters[0])
	}
}

// RequireNoRepeats ends the test if the target has accepted any record twice.
func (c *Connector) RequireNoRepeats() {
	c.s.tb.Helper()
	if repeats := c.Audit().Repeats; repeats > 0 {
		c.s.tb.Fatalf("%d deliveries were repeated", repeats)
	}
}

// RequireSent ends the test unless the named record was sent exactly so many times.
func (c *Connector) RequireSent(name string, times int) {
	c.s.tb.Helper()
	if requests := c.Requests(name); len(requests) != times {
		c.s.tb.Fatalf("%s was sent %d times, want %d: %v", name, len(requests), times, requests)
	}
}

// ExpectOwnIdempotencyKeys requires that each value was sent with one idempotency key, which no other value had.
// It serves a test in which two records have the same offset, and which therefore has no audit.
func (c *Connector) ExpectOwnIdempotencyKeys() {
	c.s.tb.Helper()
	valueOf, keyOf := map[string]string{}, map[string]string{}
	for _, r := range c.Target.Requests() {
		key, value := r.IdempotencyKey(), string(r.Body)
		if other, taken := valueOf[key]; taken && other != value {
			c.s.tb.Errorf("%s has the idempotency key of %s", value, other)
		}
		if other, sent := keyOf[value]; sent && other != key {
			c.s.tb.Errorf("%s sent %s again, with the key %s after %s", c.Name, value, key, other)
		}
		valueOf[key], keyOf[value] = value, key
	}
}

// ExpectUndisturbed requires that a connector has started once on the instance, and has given up no partition there.
func (in *Instance) ExpectUndisturbed(c *Connector) {
	in.s.tb.Helper()
	log := in.Log().With("connector", c.Name)
	starts, releases := log.With("msg", "connector starting"), log.With("msg", "partition released")
	if len(starts) != 1 || len(releases) > 0 {
		in.s.tb.Errorf("want %s to start once and release nothing, got:\n%s%s", c.Name, starts, releases)
	}
}
