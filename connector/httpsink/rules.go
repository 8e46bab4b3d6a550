package httpsink

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"time"

	"reseek/config"
	"reseek/connector/internal/jq"
)

// jqTime bounds one run of an expression. The request's deadline bounds them all together.
const jqTime = time.Second

// answer is what rules look at: a response whose body has been read, or one item's result in a response.
type answer struct {
	status     int    // 0 for an item that failed without one
	method     string // of the request
	items      int    // how many records of a batch it is about
	retryAfter time.Duration
	// listsNoFailure is set if http.batch.results gave an empty list of failures. An answer that refuses the whole
	// batch would give that too, so rules are still tried on the answer. Only rules that name a status are, since the
	// others may be meant for items.
	listsNoFailure bool
	namesFailure   bool // batch.results found an item that the target did not take

	body    []byte
	partial bool  // body is only the start
	readErr error // why the whole body could not be read, if it was needed

	parsed   bool
	document jq.Document
	parseErr error // may quote the body
}

func (a *answer) parse() {
	if !a.parsed {
		a.parsed = true
		a.document, a.parseErr = jq.Parse(a.body)
	}
}

type rule struct {
	config.Rule
	body *regexp.Regexp
	when *jq.Program
}

func newRule(settings config.Rule) (r rule, err error) {
	r.Rule = settings
	if settings.Body != "" {
		r.body, err = regexp.Compile(settings.Body)
		if err != nil {
			return rule{}, err
		}
	}
	if settings.When != "" {
		r.when, err = jq.Compile(settings.When)
	}
	return r, err
}

// firstRule returns the first rule for an answer's status and method, or nil. Unless that rule reads the body, it is
// sure to match, and so the body is not needed.
func (c *classifier) firstRule(a *answer) *rule {
	for i := range c.rules {
		if c.rules[i].isFor(a) {
			return &c.rules[i]
		}
	}
	return nil
}

// match returns the first rule that matches, or nil. It fails if it meets a rule that cannot be evaluated, because
// skipping that rule could count a refused record as delivered.
func (c *classifier) match(ctx context.Context, a *answer) (*rule, error) {
	for i := range c.rules {
		r := &c.rules[i]
		matched, err := r.matches(ctx, a)
		if err != nil {
			return nil, fmt.Errorf("rule %s cannot tell: %w", r.Name, err)
		}
		if matched {
			return r, nil
		}
	}
	return nil, nil
}

func (r *rule) isFor(a *answer) bool {
	return r.Covers(a.status) && (len(r.Methods) == 0 || slices.Contains(r.Methods, a.method))
}

func (r *rule) matches(ctx context.Context, a *answer) (bool, error) {
	switch {
	case !r.isFor(a), a.listsNoFailure && len(r.Statuses) == 0:
		return false, nil
	case !r.ReadsBody():
		return true, nil
	case a.readErr != nil:
		return false, a.readErr
	case r.body != nil && !r.body.Match(a.body):
		return false, nil
	case r.when == nil:
		return true, nil
	}
	a.parse()
	if a.parseErr != nil {
		return false, brokenJSON(a)
	}
	const maxOutputs = 100_000
	outputs, err := r.when.Run(ctx, jq.Limits{Time: jqTime, Outputs: maxOutputs}, a.document)
	if err != nil {
		return false, jqFailure(err)
	}
	matched := slices.ContainsFunc(outputs, jq.True)
	if !matched && len(outputs) == maxOutputs {
		return false, errors.New("the expression has too many outputs")
	}
	return matched, nil
}

// brokenJSON explains an answer that starts like JSON and does not parse. It returns nil for other text, such as a
// proxy's page. If a body ends with its connection, broken JSON is the only sign that it was cut short.
func brokenJSON(a *answer) error {
	switch {
	case !startsAsJSON.Match(a.body):
		return nil
	case errors.Is(a.parseErr, io.ErrUnexpectedEOF):
		return errCutShort
	default:
		return errors.New("the answer is malformed JSON")
	}
}

var startsAsJSON = regexp.MustCompile(`^\x{FEFF}?\s*(\{\s*("|$)|\[\s*([\[{"]|$))`)

// jqFailure leaves out the text of an error that can quote the answer.
func jqFailure(err error) error {
	if errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Canceled) {
		return errors.New("the request's time ran out")
	}
	return fmt.Errorf("the expression %w", jq.WithoutData(err))
}
