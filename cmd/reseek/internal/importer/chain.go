package importer

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// chain is what Connect's transforms did to a record, in their order.
type chain struct {
	steps []step
	// key and value map a field of the transformed record back to the original record, which is what templates read.
	key, value   locator
	topicChanged bool
	topicUnknown bool // a transform changed the topic in a way that jq cannot express
}

// locator takes the path of a field after the transforms, and returns the parts of the placeholder that reads the same
// field before them, such as value, customer and id. It returns nil if no placeholder can.
type locator func(path []string) []string

// step is one transform as jq.
type step struct {
	change
	condition string // true of the records that it applies to; empty for all
	blocked   bool   // the transform is not carried over, and value is a marker that keeps the config from loading
	from      []string
}

// change is what a transform does. An expression that is empty changes nothing.
type change struct {
	value, topic, headers string // expressions for the new value, topic and headers
	drops                 bool
	obscuresTopic         bool // it changes the topic, and no expression says how
	makesNull             bool // it can turn a value into null
	changesNull           bool // it turns a null value into another value, or fails on it
	// origin takes a field's path after the transform, and returns its path before. It returns false if the transform
	// made or altered the field.
	origin func(path []string) ([]string, bool)
}

func (d *draft) carryTransforms() {
	d.chain.value = func(path []string) []string { return append([]string{"value"}, path...) }
	d.chain.key = func(path []string) []string {
		if d.formatOf(keyConverter) == envelopedJSON {
			return append([]string{"key", "payload"}, path...)
		}
		return append([]string{"key"}, path...)
	}
	if isFromProvider(d.text("transforms")) {
		d.refuse("transforms", "their names")
		return
	}
	const maxTransforms = 100
	aliases := splitList(d.text("transforms"), ",")
	if len(aliases) > maxTransforms {
		d.refuse("transforms", fmt.Sprintf("a list of at most %d", maxTransforms))
		return
	}
	for _, alias := range aliases {
		t := d.newPlugin("transforms." + alias + ".")
		if err := d.addTransform(t); err != nil {
			d.addBlockingStep(alias, fmt.Sprintf("%s %v.", t.title(), err), t.sourceKeys())
		}
	}
	d.noteIfGiven(notNeeded, "Not in the list of transforms.", d.unhandledKeys("transforms", "predicates")...)
}

// addBlockingStep adds a marker in place of a step that cannot be carried over, so that the config does not load until the user
// replaces it.
func (d *draft) addBlockingStep(name, why string, keys []string) {
	s := step{change: change{value: markerFor(name), makesNull: true}, blocked: true, from: keys}
	d.chain.steps = append(d.chain.steps, s)
	d.note(blocking, s.value+". "+why, keys...)
}

// addTransform adds t to the chain. An error continues a sentence whose subject is the transform.
func (d *draft) addTransform(t *plugin) error {
	name, part, _ := strings.Cut(strings.TrimPrefix(t.class, transformPackage), "$")
	translate := transformsByName[name]
	if translate == nil || !strings.HasPrefix(t.class, transformPackage) || !slices.Contains([]string{"", "Key", "Value"}, part) {
		return errors.New("is not one of Kafka's own transforms")
	}
	condition, err := d.condition(t)
	if err != nil {
		return err
	}
	t.get("replace.null.with.default") // the converter has put the defaults in
	t.onKey = part == "Key"
	c, err := translate(t)
	if err == nil {
		err = t.checkOptions()
	}
	s := step{change: c, condition: condition, from: t.sourceKeys()}
	switch {
	case err != nil:
		return err
	case t.onKey:
		d.addKeyTransform(name, s)
		return nil
	case d.chain.topicUnknown && strings.Contains(condition+c.value, "$topic"):
		return errors.New("reads a topic's name that an earlier transform changed")
	case c.value != "":
		if err := d.checkHasFields(name); err != nil {
			return err
		}
	}
	if name == "ValueToKey" {
		d.chain.key = keyFromValue(d.chain.value, t.list("fields"), condition)
	}
	d.chain.value = traceBack(d.chain.value, s)
	d.chain.topicChanged = d.chain.topicChanged || c.topic != "" || c.obscuresTopic
	d.chain.topicUnknown = d.chain.topicUnknown || c.obscuresTopic
	d.chain.steps = append(d.chain.steps, s)
	for _, difference := range t.differences {
		d.note(differs, difference, t.prefix+"type")
	}
	if c.value == "" && !c.drops {
		d.note(notNeeded, "This changes nothing in the request's body.", s.from...)
	} else {
		d.cite(s.from)
	}
	return nil
}

// checkHasFields refuses a transform of the value unless the converter is known to give fields. With a wrong guess about
// the converter, a transform that masks a field would look for it in the wrong place.
func (d *draft) checkHasFields(name string) error {
	switch d.formatOf(valueConverter) {
	case unknown:
		return errors.New("depends on how the value was read; put the worker's value.converter and its settings in the input, and import again")
	case rawBytes:
		return errors.New("was given bytes, which have no fields")
	case plainText:
		if name != "HoistField" && !slices.ContainsFunc(d.chain.steps, func(s step) bool { return s.value != "" }) {
			return errors.New("was given text, which has no fields")
		}
	}
	return nil
}

// addKeyTransform records a transform of the key. It needs no jq, since Connect sent the key only through placeholders.
func (d *draft) addKeyTransform(name string, s step) {
	d.chain.key = traceBack(d.chain.key, s)
	d.chain.steps = append(d.chain.steps, step{change: change{headers: s.headers}, condition: s.condition})
	d.note(differs, "The key is not transformed, so a record on which this failed is now sent. Placeholders name what it would have given.", s.from...)
	if name == "MaskField" || name == "ReplaceField" {
		d.body.hidesKey = append(d.body.hidesKey, s.from...)
	}
}

// traceBack returns the locator for after a step, given the one for before it.
func traceBack(before locator, s step) locator {
	if s.origin == nil {
		return before
	}
	return func(path []string) []string {
		origin, ok := s.origin(path)
		if !ok || s.condition != "" && !slices.Equal(origin, path) {
			return nil
		}
		return before(origin)
	}
}

func keyFromValue(value locator, fields []string, condition string) locator {
	return func(path []string) []string {
		if condition != "" || len(path) == 0 || !slices.Contains(fields, path[0]) {
			return nil
		}
		return value(path)
	}
}

// placeholder returns reseek's placeholder for Confluent's ${name}, or "" if the transforms made what it stands for.
func (c *chain) placeholder(name string) string {
	var words []string
	switch {
	case name == "topic" && c.topicChanged:
	case name == "topic":
		words = []string{name}
	case name == "key":
		words = c.key(nil)
	default:
		words = c.value(strings.Split(name, "."))
	}
	if words == nil || slices.Equal(words, []string{"value"}) || strings.ContainsAny(strings.Join(words, ""), `{}|[\`) {
		return ""
	}
	for i, word := range words {
		words[i] = strings.ReplaceAll(word, ".", `\.`)
	}
	return "{" + strings.Join(words, ".") + "}"
}

// stages returns the steps as the stages of a pipe.
func stages(steps []step) (pipe []string) {
	for _, s := range slices.Backward(steps) {
		later := strings.Join(pipe, "")
		var own []string
		// The condition must read the value before this step changes it, so the topic and headers are bound first.
		if s.topic != "" && strings.Contains(later, "$topic") {
			own = append(own, "("+s.when(s.topic, "$topic")+") as $topic")
		}
		if s.headers != "" && strings.Contains(later, "$headers") {
			own = append(own, "("+s.when(s.headers, "$headers")+") as $headers")
		}
		switch {
		case s.drops:
			own = append(own, s.when("empty", "."))
		case s.value != "" && len(own) > 0 && s.condition != "":
			// The new headers must not change the condition's answer.
			own = slices.Insert(own, 0, "("+s.condition+") as $applies")
			own = append(own, "if $applies then "+s.value+" else . end")
		case s.value != "":
			own = append(own, s.when(s.value, "."))
		}
		pipe = append(own, pipe...)
	}
	return pipe
}

// when returns jq that gives expression for the records that the step applies to, and otherwise for the rest.
func (s step) when(expression, otherwise string) string {
	if s.condition == "" {
		return expression
	}
	return fmt.Sprintf("if %s then %s else %s end", s.condition, expression, otherwise)
}
