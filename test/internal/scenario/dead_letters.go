package scenario

import "regexp"

// ExpectDeadLetters requires one dead letter for each of these values and no other. Each value
// comes with a regular expression for its letter's reason and error, which are joined by ": ".
func (c *Connector) ExpectDeadLetters(want map[string]string) {
	c.s.tb.Helper()
	seen := map[string]bool{}
	for _, letter := range c.DeadLetters() {
		value := string(letter.Raw.Value)
		why := string(letter.Reason) + ": " + letter.Header("__connect.errors.exception.message")
		pattern, wanted := want[value]
		if !wanted || seen[value] || !regexp.MustCompile(pattern).MatchString(why) {
			c.s.tb.Errorf("%.200q was dead-lettered as %q; want once, and only if it matches %q", value, why, pattern)
		}
		seen[value] = true
	}
	for value := range want {
		if !seen[value] {
			c.s.tb.Errorf("%.200q was not dead-lettered", value)
		}
	}
}
