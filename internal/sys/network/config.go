// Package network carries HTTP requests through the proxies, and with the certificate authorities, that a set of
// variables names. It never reads or changes the environment of the process.
//
// A Config (config.go) holds the variables. A Transport (transport.go) picks each request's proxy (proxy.go), loads
// the authorities when TLS is first needed (authorities.go), and says how to mend a failure (errors.go).
// RetryAfter (retry_after.go) reads how long a server asks its clients to wait.
package network

import (
	"strings"

	"patchbay/internal/sys/envvars"
)

// Variable is one setting. Its zero value is a variable that is not set.
type Variable struct {
	// Name is the name as the person spelled it.
	Name  string
	Value string
	// Source says where it was set, such as "the shell".
	Source string
}

func (v Variable) isSet() bool { return v.Value != "" }

// Origin names the variable and where it was set, without its value.
func (v Variable) Origin() string { return v.Name + " in " + v.Source }

// Source is a place where variables are set.
type Source struct {
	Name string
	Vars envvars.Map
}

// Config is the settings that are in force. Its zero value uses no proxy, and trusts the system's authorities.
type Config struct {
	HTTPProxy, HTTPSProxy, AllProxy, NoProxy Variable
	CertFile, CertDir, ExtraCerts            Variable
	// File is where errors tell the person to put a setting.
	File string
}

// ProxyNames lists the variables that choose a proxy. Each may be written in lower case too.
func ProxyNames() []string { return []string{"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"} }

// CertificateNames lists the variables that hold paths of authorities. The last two are only for other programs.
func CertificateNames() []string {
	return []string{"SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"}
}

// Read takes each setting from the first source that has it, even if it is empty there.
func Read(sources ...Source) Config {
	return Config{
		HTTPProxy:  find(sources, Spellings("HTTP_PROXY")...),
		HTTPSProxy: find(sources, Spellings("HTTPS_PROXY")...),
		AllProxy:   find(sources, Spellings("ALL_PROXY")...),
		NoProxy:    find(sources, Spellings("NO_PROXY")...),
		CertFile:   find(sources, "SSL_CERT_FILE"),
		CertDir:    find(sources, "SSL_CERT_DIR"),
		ExtraCerts: find(sources, "NODE_EXTRA_CA_CERTS"),
	}
}

// Spellings returns the ways to write one of ProxyNames, with the stronger first.
func Spellings(name string) []string { return []string{name, strings.ToLower(name)} }

func find(sources []Source, spellings ...string) Variable {
	for _, source := range sources {
		isCleared := false
		for _, name := range spellings {
			value, set := source.Vars.Lookup(name)
			if value != "" {
				return Variable{Name: name, Value: value, Source: source.Name}
			}
			isCleared = isCleared || set
		}
		if isCleared {
			break
		}
	}
	return Variable{}
}

// place says where a setting may be put.
func (c Config) place() string {
	if c.File == "" {
		return "in the shell"
	}
	return "in " + c.File + " or the shell"
}

// Finding is what is known of one variable that is set.
type Finding struct {
	Variable Variable
	// Summary is the value in a form that is safe to show.
	Summary string
	// Err says why the value cannot be used.
	Err error
}

// Check describes each variable that is set. It reads the certificates, and contacts nothing.
func (c Config) Check() []Finding {
	var findings []Finding
	for _, variable := range c.proxyVariables() {
		finding := Finding{Variable: variable}
		address, err := parseProxy(variable)
		if err == nil {
			finding.Summary = showProxy(address)
		}
		finding.Err = err
		findings = append(findings, finding)
	}
	if c.NoProxy.isSet() {
		findings = append(findings, Finding{Variable: c.NoProxy, Summary: c.NoProxy.Value})
	}
	for _, bundle := range c.readBundles() {
		findings = append(findings, Finding{Variable: bundle.variable, Summary: bundle.variable.Value, Err: bundle.err})
	}
	return findings
}
