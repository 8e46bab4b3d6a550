package importer

import "slices"

// body is what the connector did with a value once it was converted and transformed.
type body struct {
	onNull     entry
	quoted     bool     // a string went as JSON, with quotes
	jsonItems  bool     // each value is an item in a batch of JSON
	wrapper    string   // jq that frames a value that goes alone
	wrapsJSON  bool     // the wrapper reads JSON, and not text
	wrapperFor []string // the keys that call for it
	hidesKey   []string // the keys of transforms that hid parts of the record's key
}

// carryMapping turns the chain and the wrapper into the mapping settings. It also sets on_null, which depends on both.
func (d *draft) carryMapping() {
	b := &d.body
	steps, nullsEndInJQ := d.carryNulls(d.chain.steps)
	pipe, from := stages(steps), keysOf(steps)
	changesValue := slices.ContainsFunc(steps, func(s step) bool { return s.value != "" })
	hasExpression := pipe != nil || b.wrapper != "" || b.hidesKey != nil
	// With only a filter, the value goes byte for byte.
	if pipe != nil && !changesValue {
		d.set("mapping.filter", jqProgram(append(pipe, "true")), from...)
		if b.onNull.value != "skip" {
			d.set("mapping.filter_nulls", "true")
		}
		pipe, from = nil, nil
	}
	if nullsEndInJQ {
		pipe = append(pipe, "values")
	}
	switch {
	case b.wrapper != "" && changesValue:
		pipe = append(pipe, "unless_null("+b.wrapper+")")
	case b.wrapper != "":
		pipe = append(pipe, b.wrapper)
	}
	if pipe != nil {
		d.set("mapping.value", jqProgram(pipe), append(from, b.wrapperFor...)...)
	}
	if changesValue {
		d.set("mapping.value_nulls", "true")
		d.note(differs, "A transformed value has its fields sorted by name. A record on which a transform fails is invalid.")
	}
	if b.hidesKey != nil {
		d.set("mapping.key", `""`, b.hidesKey...) // otherwise Kafka-Key would show what the transforms hid
	}

	reading := d.formatOf(valueConverter)
	readsText := !reading.isJSON() && (!b.wrapsJSON || d.chain.makesJSON())
	if hasExpression && readsText {
		d.set("mapping.input", "text")
	}
	keepsQuotes := !readsText && (b.wrapsJSON || b.jsonItems || b.quoted && b.wrapper == "")
	if !keepsQuotes && (pipe != nil || reading.isJSON()) {
		d.set("mapping.output", "text")
	}
}

// makesJSON reports whether the transforms give JSON even if they are given text.
func (c *chain) makesJSON() bool {
	return slices.ContainsFunc(c.steps, func(s step) bool { return s.value != "" && !s.blocked })
}

// carryNulls sets on_null, and returns the steps that are still needed. endInJQ is true if the jq program must filter out
// null values, because on_null cannot.
func (d *draft) carryNulls(steps []step) (_ []step, endInJQ bool) {
	e := &d.body.onNull
	changesNull := func(s step) bool { return s.changesNull }
	at := slices.IndexFunc(steps, func(s step) bool { return s.drops && s.condition == isNull })
	switch {
	case at >= 0 && !slices.ContainsFunc(steps[:at], changesNull) && !slices.ContainsFunc(steps, func(s step) bool { return s.makesNull }):
		*e = entry{value: "skip", from: append(e.from, steps[at].from...)}
		steps = slices.Delete(slices.Clone(steps), at, at+1)
	case e.value == "skip" && slices.ContainsFunc(steps, changesNull):
		// skip would leave a tombstone out before the transforms saw it.
		e.value = "send"
		endInJQ = true
	case e.value == "send" && at < 0:
		d.note(differs, "A null value stopped the task. reseek sends it, with an empty body or as the item null in a batch of JSON; see on_null.", e.from...)
	}
	if e.value != "send" || e.from != nil {
		e.path = d.fullPath("on_null")
		d.add(*e)
	}
	return steps, endInJQ
}

func keysOf(steps []step) (keys []string) {
	for _, s := range steps {
		for _, key := range s.from {
			if !slices.Contains(keys, key) {
				keys = append(keys, key)
			}
		}
	}
	return keys
}
