package config

import (
	"slices"

	"reseek/config/internal/parse"
)

// Rule overrides the answer table for the answers that meet all of its conditions.
type Rule struct {
	Name     string
	Statuses []StatusRange // none means any
	Body     string        // a regular expression
	When     string        // a jq expression
	Action   RuleAction
	Methods  []string // of the request; none means any
}

// StatusRange includes both its ends.
type StatusRange struct{ First, Last int }

func parseStatuses(text string) (StatusRange, error) {
	first, last, err := parse.Statuses(text)
	return StatusRange{first, last}, err
}

// Covers reports whether the rule applies to answers of the given status.
func (r *Rule) Covers(status int) bool {
	return len(r.Statuses) == 0 ||
		slices.ContainsFunc(r.Statuses, func(s StatusRange) bool { return s.First <= status && status <= s.Last })
}

// ReadsBody reports whether the rule needs more than the status.
func (r *Rule) ReadsBody() bool { return r.Body != "" || r.When != "" }

// RuleAction says what a rule makes of an answer.
type RuleAction string

// The values of a rule's action.
const (
	RuleDelivered  RuleAction = "delivered"
	RuleRetry      RuleAction = "retry"
	RuleDeadLetter RuleAction = "dead_letter"
	RuleHold       RuleAction = "hold"
	RuleDrop       RuleAction = "drop"
)

func (r *Rule) settings(name string) []setting {
	r.Name = name
	return []setting{
		list("status", "", &r.Statuses, parseStatuses).
			means("Statuses that the [rule](requests.md#response-rules) applies to, such as `409`, `500-504` or `5xx`."),
		list("method", "", &r.Methods, ParseMethod).
			means("Request methods that the rule applies to."),
		scalar("body", "", &r.Body, parse.Regexp).
			means("The rule applies only if this regular expression is found in the answer's body."),
		scalar("when", "", &r.When, parse.JQ()).
			means("The rule applies only if this jq expression is true of the answer's JSON body."),
		scalar("action", required, &r.Action, parse.OneOf(RuleDelivered, RuleRetry, RuleDeadLetter, RuleHold, RuleDrop)).
			means("What becomes of the record: `delivered`, `retry`, `dead_letter`, `hold` or `drop`."),
	}
}

func (l *loader) checkRules(c *Connector) {
	h := &c.HTTP
	given := func(key string) bool { return l.isGiven(connectorPath(c.Name, "http."+key)) }
	readsBody := given("batch.results")
	for i, rule := range h.Rules {
		key := "rules." + rule.Name
		conditional := given(key+".body") || given(key+".when")
		readsBody = readsBody || conditional
		switch {
		case !conditional && !given(key+".status"):
			l.refuseHTTP(c, key+".action", "would apply to every answer; give the rule a status, body or when")
		case len(rule.Statuses) > 0 && l.isUnreachable(c, i):
			l.refuseHTTP(c, key+".status", "is never reached, since earlier rules take all such answers; move this rule up, or remove it")
		}
	}
	if !readsBody {
		l.refuseHTTP(c, "max_answer_bytes", "has no effect unless a rule's body or when, or http.batch.results, reads answers; remove it")
	}
}

// isUnreachable reports whether earlier rules, with no condition on the body, already take every status of rule i.
func (l *loader) isUnreachable(c *Connector, i int) bool {
	rule := &c.HTTP.Rules[i]
	unconditional := slices.DeleteFunc(slices.Clone(c.HTTP.Rules[:i]), func(r Rule) bool {
		key := "http.rules." + r.Name
		readsBody := l.isGiven(connectorPath(c.Name, key+".body")) || l.isGiven(connectorPath(c.Name, key+".when"))
		return readsBody || len(r.Statuses) == 0 || !r.takesMethodsOf(rule)
	})
	for _, statuses := range rule.Statuses {
		for status := statuses.First; status <= statuses.Last; status++ {
			if !slices.ContainsFunc(unconditional, func(r Rule) bool { return r.Covers(status) }) {
				return false
			}
		}
	}
	return true
}

// takesMethodsOf reports whether r is for every method that other is for.
func (r *Rule) takesMethodsOf(other *Rule) bool {
	lacks := func(method string) bool { return !slices.Contains(r.Methods, method) }
	return len(r.Methods) == 0 || len(other.Methods) > 0 && !slices.ContainsFunc(other.Methods, lacks)
}
