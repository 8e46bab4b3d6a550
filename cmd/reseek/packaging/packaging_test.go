package main

import (
	"os"
	"strings"
	"testing"
)

func TestEveryLinkedModuleHasAnAcceptedLicence(t *testing.T) {
	// Only the host's modules are sure to be downloaded. make dist checks each platform.
	text, err := notices([]platform{host})
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{
		"\nGo go1.", "\ngithub.com/twmb/franz-go v", ": NOTICE\n", ": zstd/internal/xxhash/LICENSE.txt\n",
		"https://github.com/hashicorp/go-retryablehttp/tree/v",
	} {
		if !strings.Contains(string(text), want) {
			t.Errorf("the notices lack %q", want)
		}
	}
}

func TestOtherLicencesAreRefused(t *testing.T) {
	apache, err := os.ReadFile("../../../LICENSE")
	if err != nil {
		t.Fatal(err)
	}
	const mpl = "This Source Code Form is subject to the terms of the Mozilla Public License, v. 2.0. If a copy of " +
		"the MPL was not distributed with this file, You can obtain one at http://mozilla.org/MPL/2.0/."
	for _, tc := range []struct {
		name  string
		texts map[string][]byte
		want  string
	}{
		{"none", map[string][]byte{"NOTICE": apache}, "no licence file"},
		{"home-made", map[string][]byte{"LICENSE": []byte("Free for all but commercial use.")}, "not a known licence"},
		{"copyleft in one folder", map[string][]byte{"LICENSE": apache, "borrowed/COPYING": []byte(mpl)}, "under MPL-2.0"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			m := module{path: "example.com/new", texts: tc.texts}
			if _, err := m.licences(); err == nil || !strings.Contains(err.Error(), tc.want) {
				t.Errorf("got %v, want %q", err, tc.want)
			}
		})
	}
}

func TestDebianVersion(t *testing.T) {
	for version, want := range map[string]string{
		"v1.2.3":      "1.2.3",
		"v1.2.3-rc.1": "1.2.3~rc.1",
		"v1.2.4-0.20260301100000-0123456789ab+dirty": "1.2.4~0.20260301100000.0123456789ab+dirty",
	} {
		if got := debianVersion(version); got != want {
			t.Errorf("%s gives %s, want %s", version, got, want)
		}
	}
}
