package egress

import (
	"net/netip"
	"strings"
	"testing"
)

func mustParse(t testing.TB, text string) Host {
	t.Helper()
	host, err := ParseHost(text)
	if err != nil {
		t.Fatal(err)
	}
	return host
}

func TestEachHostHasOneCanonicalForm(t *testing.T) {
	tests := map[string]string{
		" Example.COM. ":             "example.com",
		"example.com.:08443":         "example.com:8443",
		"example.com:*":              "example.com:*",
		"*.Example.com:443":          "*.example.com:443",
		"bücher.example":             "xn--bcher-kva.example",
		"*.bücher。example":           "*.xn--bcher-kva.example",
		"r3---sn.a_b.example":        "r3---sn.a_b.example",
		"intranet":                   "intranet",
		"192.0.2.7:80":               "192.0.2.7:80",
		"2001:DB8:0::1":              "2001:db8::1",
		"[2001:db8::1]":              "2001:db8::1",
		"[2001:db8::1]:*":            "[2001:db8::1]:*",
		"[::ffff:192.0.2.7]:80":      "192.0.2.7:80",
		"HTTPS://API.example.com/":   "api.example.com",
		"http://localhost:3000":      "localhost:3000",
		"https://[2001:db8::1]:8443": "[2001:db8::1]:8443",
	}
	for text, want := range tests {
		if got := mustParse(t, text).String(); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
		if mustParse(t, want) != mustParse(t, text) {
			t.Errorf("%q does not read back as %q did", want, text)
		}
	}
}

func TestABadHostSaysWhatToWrite(t *testing.T) {
	tests := map[string]string{
		"":                                  "one name or address",
		":80":                               "one name or address",
		"a.example,b.example":               "one name or address",
		"a b.example":                       "one name or address",
		"a..example":                        "one name or address",
		"example.com..":                     "one name or address",
		".example.com":                      "*.example.com",
		"--network":                         "one name or address",
		"a\x1b[2J.example":                  `\x1b`,
		"a\xff.example":                     "one name or address",
		strings.Repeat("a", 64) + ".test":   "one name or address",
		strings.Repeat("a.", 130) + "test":  "one name or address",
		"*":                                 "--network",
		"*.com":                             "--network",
		"a.*.example.com":                   "*.example.com",
		"*example.com":                      "*.example.com",
		"*.192.0.2.7":                       "four numbers",
		"127.1":                             "four numbers",
		"2130706433":                        "four numbers",
		"0x7f000001":                        "four numbers",
		"127.0.0.01":                        "four numbers",
		"１２７.０.０.１":                         "four numbers",
		"fe80::1%eth0":                      "zone",
		"10.0.0.0/8":                        "range",
		"example.com:":                      "1 to 65535",
		"example.com:0":                     "1 to 65535",
		"example.com:65536":                 "1 to 65535",
		"me:hunter2@example.com":            "no user name",
		"https://me:hunter2@example.com":    "write example.com",
		"https://example.com:81/v1?hunter2": "write example.com:81",
		"postgres://me:hunter2@db":          "NAME:PORT",
	}
	for text, want := range tests {
		host, err := ParseHost(text)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q gave %v and %v, want an error with %q", text, host, err, want)
		}
	}
}

func TestAListOfHostsIsSortedAndHasNoDuplicates(t *testing.T) {
	got, err := Canonical([]string{"b.test", "A.test.", "https://a.test"})
	if err != nil || strings.Join(got, " ") != "a.test b.test" {
		t.Errorf("got %q and %v", got, err)
	}
}

func TestWhatAGrantCovers(t *testing.T) {
	tests := []struct{ grant, words, covered, others string }{
		{
			grant:   "a.test",
			words:   "a.test on ports 80 and 443",
			covered: "a.test:80 A.TEST.:443",
			others:  "a.test:22 b.a.test:443 aa.test:443 a.test.b.test:443",
		},
		{grant: "a.test:22", words: "a.test on port 22", covered: "a.test:22", others: "a.test:443"},
		{grant: "a.test:*", words: "a.test on any port", covered: "a.test:1 a.test:443", others: "b.test:1"},
		{
			grant:   "*.a.test",
			words:   "every name below a.test on ports 80 and 443",
			covered: "b.a.test:80 c.b.a.test:443",
			others:  "a.test:443 ba.test:443 b.a.test:22 192.0.2.7:443",
		},
		{
			grant:   "192.0.2.7:81",
			words:   "192.0.2.7 on port 81",
			covered: "192.0.2.7:81 [::ffff:192.0.2.7]:81",
			others:  "192.0.2.8:81 [64:ff9b::192.0.2.7]:81 a.test:81",
		},
		{
			grant:   "localhost:81",
			words:   "localhost on port 81",
			covered: "localhost:81 127.0.0.1:81 [::1]:81",
			others:  "127.0.0.1:82 127.0.0.2:81 0.0.0.0:81",
		},
	}
	for _, test := range tests {
		grant := mustParse(t, test.grant)
		if grant.Describe() != test.words {
			t.Errorf("%s is described as %q", grant, grant.Describe())
		}
		for target := range strings.FieldsSeq(test.covered) {
			if !grant.covers(mustParse(t, target)) {
				t.Errorf("%s does not cover %s", grant, target)
			}
		}
		for target := range strings.FieldsSeq(test.others) {
			if grant.covers(mustParse(t, target)) {
				t.Errorf("%s covers %s", grant, target)
			}
		}
	}
}

func TestWhichAddressesAreSpecial(t *testing.T) {
	const special = `
		0.0.0.0 10.1.2.3 100.100.100.200 127.9.9.9 168.63.129.16 169.254.169.254 172.31.255.255 192.0.0.192
		192.168.0.1 198.19.0.1 224.0.0.1 255.255.255.255
		:: ::1 fe80::1 fe80::1%eth0 fec0::1 fd00:ec2::254 ff02::1 ::127.0.0.1 ::ffff:10.0.0.1 ::ffff:0:a00:1
		64:ff9b::127.0.0.1 64:ff9b::169.254.169.254 64:ff9b:1::8.8.8.8 2002:7f00:1:: 2001::1 2001:db8::1`
	const public = `1.1.1.1 100.128.0.0 172.32.0.0 223.255.255.255 ::ffff:8.8.8.8 64:ff9b::8.8.8.8 2001:4860::8888`
	for text := range strings.FieldsSeq(special) {
		if !isSpecial(netip.MustParseAddr(text)) {
			t.Errorf("%s counts as public", text)
		}
	}
	for text := range strings.FieldsSeq(public) {
		if mustParse(t, text).IsLocal() {
			t.Errorf("%s counts as local", text)
		}
	}
}
