package config

import (
	"slices"
	"strings"
)

var defaultsPath = []string{defaultsKey}

// decodeWithDefaults gives each connector the defaults that it does not override, and decodes and checks the result.
//
// A setting that has no effect is a mistake when a connector sets it. A default, though, is meant only for the
// connectors that it suits: a default http.timeout must not keep a Kafka target from loading. So each copy of a default
// that has no effect is removed, and the rest is decoded again.
func (l *loader) decodeWithDefaults() *Config {
	l.checkDefaults()
	for _, name := range l.values.names([]string{connectorsKey}) {
		l.copyDefaults(name)
	}
	problems, unchecked := slices.Clip(l.problems), slices.Clip(l.unchecked)
	for {
		l.problems, l.unchecked = problems, unchecked // forget what the last round found
		l.files = nil
		config := l.decode()
		l.crossCheck(config)
		removed := l.removeIneffectiveDefaults()
		if !removed {
			l.reportUnusedDefaults()
			return config
		}
	}
}

// checkDefaults decodes the defaults by themselves, so that a bad value is found even if every connector overrides it.
func (l *loader) checkDefaults() {
	trial := newLoader(l.file, l.schema)
	trial.opts.Secrets = NoSecrets
	trial.values = l.values
	trial.sectionOrder = l.sectionOrder
	trial.refused[flat(defaultsPath)] = true // so that nothing is required: a connector may complete a rule
	for _, s := range (&Connector{Name: "name"}).settings() {
		s.fromFile = nil // files are opened for the connectors that use them
		if !strings.HasSuffix(s.key, "_files") {
			trial.apply(s, defaultsPath)
		}
	}
	l.problems = append(l.problems, trial.problems...)
}

// copyDefaults copies into the named connector each default that it does not override or contradict.
func (l *loader) copyDefaults(name string) {
	connector := []string{connectorsKey, name}
	var own []string
	for _, path := range l.values.leaves(connector) {
		own = append(own, strings.Join(path[2:], "."))
	}
	if url, _ := l.entry(connectorPath(name, "http.url")); len(url.Texts) > 0 && hasUser(NewSecret(url.Texts[0])) {
		own = append(own, "http.headers.Authorization")
	}
	for _, path := range l.values.leaves(defaultsPath) {
		key := path[1:]
		isOwn := func(key []string) bool { return l.values.at(extend(connector, key...)) != nil }
		otherForm, _ := l.entry(extend(connector, otherSecretPath(key)...))
		hasOtherForm := isOwn(otherSecretPath(key)) && !otherForm.Origin.isDefault()
		if isOwn(key) || hasOtherForm || choosesOtherWay(strings.Join(key, "."), own) || l.isForOtherAccount(name, strings.Join(key, ".")) {
			continue
		}
		e, _ := l.entry(path)
		e.Origin.Connector = name
		e.Origin.Key = flat(key)
		l.values.set(extend(connector, key...), e)
	}
}

// alternatives lists the choices in which a connector can take only one way, such as its kind of login. Each choice is a
// list of ways, and each way is the list of its keys.
var alternatives = func() [][][]string {
	all := [][][]string{
		{{"http.url"}, {"kafka.topic"}},
		{{"http.auth.basic"}, {"http.auth.bearer"}, {"http.auth.oauth2"}, {"http.auth.aws"}, {"http.headers.Authorization", "http.header_files.Authorization"}},
		{{"http.auth.aws.profile"}, {"http.auth.aws.access_key_id", "http.auth.aws.secret_access_key", "http.auth.aws.session_token"}},
		{{"schema_registry.username", "schema_registry.password"}, {"schema_registry.token"}, {"schema_registry.oauth2"}, {"schema_registry.headers.Authorization"}},
		{{"kafka.sasl.token"}, {"kafka.sasl.oauth2"}},
	}
	for _, client := range []string{"http", "http.auth.oauth2", "schema_registry", "schema_registry.oauth2", "kafka", "kafka.sasl.oauth2"} {
		tls := client + ".tls."
		all = append(all, [][]string{{tls + "ca"}, {tls + "truststore"}}, [][]string{{tls + "cert", tls + "key"}, {tls + "keystore"}})
	}
	return all
}()

// choosesOtherWay reports whether a connector's own keys take another of the alternatives than the default with this key does.
func choosesOtherWay(key string, own []string) bool {
	wayOf := func(ways [][]string, key string) int {
		return slices.IndexFunc(ways, func(way []string) bool { return isAmong(key, way) })
	}
	for _, ways := range alternatives {
		way := wayOf(ways, key)
		isOtherWay := func(ownKey string) bool { return wayOf(ways, ownKey) >= 0 && wayOf(ways, ownKey) != way }
		if way >= 0 && slices.ContainsFunc(own, isOtherWay) {
			return true
		}
	}
	return false
}

// logins lists the credentials that must not be copied to a connector that has another account or server than the defaults.
var logins = func() (all []login) {
	for _, oauth := range []string{"http.auth.oauth2.", "schema_registry.oauth2.", "kafka.sasl.oauth2."} {
		all = append(all, login{proof: []string{oauth + "client_secret", oauth + "params", oauth + "param_files"}, belongsTo: []string{oauth + "token_url", oauth + "client_id"}})
	}
	return append(all,
		login{[]string{"http.auth.basic.password"}, []string{"http.auth.basic.username"}},
		login{[]string{"http.auth.aws.secret_access_key", "http.auth.aws.session_token"}, []string{"http.auth.aws.access_key_id"}},
		login{[]string{"kafka.sasl"}, []string{"kafka.brokers"}},
		login{[]string{"kafka.sasl.password"}, []string{"kafka.sasl.username"}},
		login{[]string{"schema_registry.password"}, []string{"schema_registry.username"}},
		login{[]string{"schema_registry.username", "schema_registry.password", "schema_registry.token", "schema_registry.oauth2", "schema_registry.headers"}, []string{"schema_registry.url"}},
	)
}()

type login struct {
	proof     []string // the keys that prove an identity
	belongsTo []string // the keys that say whose identity it is, or which server checks it
}

// isForOtherAccount reports whether the default with this key is for an account or a server that the connector has replaced.
func (l *loader) isForOtherAccount(name, key string) bool {
	isReplaced := func(key string) bool {
		shared, own := l.textsOrFile(defaultsPath, key), l.textsOrFile([]string{connectorsKey, name}, key)
		return len(shared) > 0 && len(own) > 0 && !slices.Equal(shared, own)
	}
	return slices.ContainsFunc(logins, func(of login) bool { return isAmong(key, of.proof) && slices.ContainsFunc(of.belongsTo, isReplaced) })
}

// textsOrFile returns a setting's value, or the name of the file that holds it.
func (l *loader) textsOrFile(section []string, key string) []string {
	value, _ := l.entry(extend(section, strings.Split(key, ".")...))
	file, _ := l.entry(extend(section, strings.Split(key+"_file", ".")...))
	return slices.Concat(value.Texts, file.Texts)
}

// isAmong reports whether key is in keys, is the _file form of a key in keys, or lies in a section that keys names.
func isAmong(key string, keys []string) bool {
	return slices.ContainsFunc(keys, func(k string) bool { return key == k || key == k+"_file" || strings.HasPrefix(key, k+".") })
}

// noEffectPrefixes are how a problem begins if it says that a setting does nothing where it is. A check that words such
// a problem differently makes the default an error for every connector that it does not suit.
var noEffectPrefixes = []string{"has no effect", "has an effect only", "is never reached"}

// removeIneffectiveDefaults removes the copies of defaults that were found to have no effect, and reports whether it removed any.
func (l *loader) removeIneffectiveDefaults() (removed bool) {
	isFirstRound := len(l.unused) == 0
	for _, p := range l.problems {
		hasNoEffect := slices.ContainsFunc(noEffectPrefixes, func(words string) bool { return strings.HasPrefix(p.text, p.at.Name+": "+words) })
		if !p.at.isDefault() || !hasNoEffect {
			continue
		}
		path := extend([]string{connectorsKey, p.at.Connector}, strings.Split(p.at.Key, delimiter)...)
		for _, copied := range l.withDependents(path) {
			if e, _ := l.entry(copied); e.Origin.isDefault() {
				l.values.remove(copied)
				removed = true
			}
		}
		if isRule(path) && len(l.values.leaves(path[:len(path)-1])) == 0 {
			l.values.remove(path[:len(path)-1])
		}
		p.lacksSecret = p.lacksSecret && isFirstRound // in later rounds, the missing secret may be a default that was removed
		l.unused = append(l.unused, p)
	}
	return removed
}

// isRule reports whether path has the form connectors.<name>.http.rules.<name>.<key>.
func isRule(path []string) bool { return len(path) == 6 && path[2] == "http" && path[3] == "rules" }

// withDependents returns path and the settings that would be incomplete without it: the rest of a rule, or a certificate's key.
func (l *loader) withDependents(path []string) [][]string {
	section, key := path[:len(path)-1], path[len(path)-1]
	switch {
	case isRule(path):
		return l.values.leaves(section)
	case key == "cert" || key == "cert_file":
		return [][]string{path, extend(section, "key"), extend(section, "key_file")}
	}
	return [][]string{path}
}

// reportUnusedDefaults warns of the defaults that no connector has kept. If such a default lacks its secret, that is an
// error: otherwise a missing variable would have every record sent unsigned, or with no login.
func (l *loader) reportUnusedDefaults() {
	names := l.values.names([]string{connectorsKey})
	for _, p := range l.unused {
		isKept := slices.ContainsFunc(names, func(name string) bool {
			e, _ := l.entry(extend([]string{connectorsKey, name}, strings.Split(p.at.Key, delimiter)...))
			return e.Origin.isDefault()
		})
		name := p.at.Connector
		p.at.Connector = ""
		switch {
		case isKept && p.lacksSecret:
			l.warnings.add(p.at, "connector %s goes without it, as it %s", name, strings.TrimPrefix(p.text, p.at.Name+": "))
		case isKept:
		case p.lacksSecret:
			l.problems = append(l.problems, p)
		default:
			l.warnings.add(p.at, "no connector uses it, as it %s", strings.TrimPrefix(p.text, p.at.Name+": "))
		}
	}
}

// inheritedFrom returns the path under defaults from which a connector's section was copied whole. It returns nil if the
// connector set anything in that section.
func (l *loader) inheritedFrom(path []string) []string {
	isOwn := func(leaf []string) bool { return !l.origin(leaf).isDefault() }
	if connectorOf(path) == "" || slices.ContainsFunc(l.values.leaves(path), isOwn) {
		return nil
	}
	return extend(defaultsPath, path[2:]...)
}
