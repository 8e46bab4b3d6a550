package parse

import "errors"

// Form describes the text that a parser accepts. A parser attaches its Form to the error for text of the wrong form, so
// that the JSON Schema is made from the same rules that loading applies.
type Form struct {
	Words       []string // each taken in either case
	Pattern     string   // a regular expression for any other text that is accepted, or empty
	Number      string   // "integer" or "number" if a bare one is taken, and otherwise empty
	Least, Most float64  // of that number; a Most of 0 is no bound
}

type formError struct {
	error
	form Form
}

func (f Form) refuse(reason error) error { return formError{reason, f} }

// FormOf returns the Form that is attached to a parser's error, if there is one.
func FormOf(err error) (Form, bool) {
	refusal, ok := errors.AsType[formError](err)
	return refusal.form, ok
}
