package importer

import (
	"fmt"
	"path"
	"strings"
)

// carryTrustStore carries over the Java trust store under prefix, for the tls section at section.
func (d *draft) carryTrustStore(section, prefix string) {
	store := prefix + "truststore."
	location, password := store+"location", store+"password"
	switch {
	case d.hasAny(store + "certificates"):
		d.askUser(section+".ca", "the trust store's certificates, as PEM", store+"certificates", location)
	case !d.hasAny(location):
	case d.isPEM(store):
		d.carryStorePath(section+".ca", location)
	default:
		d.carryStorePath(section+".truststore", location)
		d.askUserIfGiven(section+".truststore_password", "the trust store's password", password)
	}
	d.noteIfGiven(notNeeded, "reseek tells a store's type by its content.", d.unhandledKeys(store+"type")...)
	d.noteIfGiven(notNeeded, "No store needs it.", d.unhandledKeys(password)...)

	key := prefix + "endpoint.identification.algorithm"
	if algorithm, given := d.settings[key]; given && algorithm == "" {
		d.note(differs, fmt.Sprintf("The name in the certificate is checked. If it is not the host's, set %s.server_name.", section), key)
	} else {
		d.noteIfGiven(notNeeded, "The name in the certificate is always checked.", key)
	}
}

// carryKeyStore carries over the client certificate of the Java key store under prefix.
func (d *draft) carryKeyStore(section, prefix string) {
	store := prefix + "keystore."
	location, password, keyPassword := store+"location", store+"password", prefix+"key.password"
	hasOwnPassword := true
	switch {
	case d.hasAny(store+"key", store+"certificate.chain"):
		d.askUser(section+".cert", "the key store's certificate chain, as PEM", store+"certificate.chain", location)
		d.askUser(section+".key", "its private key, as PEM", store+"key")
	case !d.hasAny(location):
		return
	case d.isPEM(store):
		d.carryStorePath(section+".cert", location)
		d.carryStorePath(section+".key", location)
	default:
		d.carryStorePath(section+".keystore", location)
		d.askUserIfGiven(section+".keystore_password", "the key store's password", password)
		hasOwnPassword = d.text(keyPassword) != d.text(password)
	}
	if hasOwnPassword {
		d.askUserIfGiven(section+".key_password", "the key's password", keyPassword)
	}
	d.noteIfGiven(notNeeded, "reseek tells a store's type by its content.", d.unhandledKeys(store+"type")...)
	d.noteIfGiven(notNeeded, "The key opens without it.", d.unhandledKeys(password, keyPassword)...)
}

func (d *draft) isPEM(store string) bool { return strings.EqualFold(d.text(store+"type"), "PEM") }

func (d *draft) askUserIfGiven(setting, what, key string) {
	if d.hasAny(key) {
		d.askUser(setting, what, key)
	}
}

// carryStorePath sets the _file key of setting to the path under key.
func (d *draft) carryStorePath(setting, key string) {
	location := d.text(key)
	if d.kind.cloud {
		d.askUser(setting+"_file", "the path of the store that was uploaded to Confluent Cloud", key)
		return
	}
	if isFromProvider(location) {
		d.askUser(setting+"_file", "the store's path, which the config provider gave", key)
		return
	}
	d.set(setting+"_file", location, key)
	if !path.IsAbs(location) {
		d.note(differs, "A relative path starts at the config file's folder, and not at the worker's.", key)
	}
}
