package storage

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
)

// Allowlist is the schemes and hosts that a transfer may reach. The nil list allows all.
type Allowlist []origin

// origin is where a path leads. A bucket counts as a host, and a local file has none.
type origin struct{ scheme, host, port string }

var defaultPorts = map[string]string{"http": "80", "https": "443"}

// ParseAllowlist reads entries such as https://example.com, https://*.example.com:8443, http://*:*, s3://bucket and
// file://, with commas or spaces between them. Text with no entry allows nothing.
func ParseAllowlist(text string) (Allowlist, error) {
	list := Allowlist{}
	for entry := range strings.FieldsSeq(strings.ReplaceAll(text, ",", " ")) {
		address, anyPort := strings.CutSuffix(strings.TrimSuffix(entry, "/"), ":*")
		u, err := url.Parse(address)
		switch {
		case strings.EqualFold(entry, "file://"):
			list = append(list, origin{scheme: "file"})
			continue
		case err != nil || !slices.Contains([]string{"http", "https", "s3", "hf"}, u.Scheme) || u.Hostname() == "" ||
			!strings.EqualFold(address, u.Scheme+"://"+u.Host) || strings.Contains(strings.TrimPrefix(u.Host+".", "*."), "*") && !strings.HasPrefix(u.Host, "*:"):
			return nil, fmt.Errorf("cannot allow %s: write a scheme and a host, as in https://example.com, https://*.example.com:8443, s3://bucket or file://", redactURL(entry))
		}
		allowed := originOf(u)
		if anyPort {
			allowed.port = "*"
		}
		list = append(list, allowed)
	}
	return list, nil
}

func originOf(u *url.URL) origin {
	return origin{u.Scheme, strings.ToLower(u.Hostname()), cmp.Or(u.Port(), defaultPorts[u.Scheme])}
}

var errNotAllowed = errors.New("the option allow does not list")

// check takes a path that is resolved. It finds the host as the path's backend does, so the two cannot disagree.
func (a Allowlist) check(path string) error {
	if a == nil {
		return nil
	}
	at := origin{scheme: cmp.Or(schemeOf(path), "file")}
	if defaultPorts[at.scheme] != "" {
		u, err := url.Parse(path)
		if err != nil {
			return errNotURL
		}
		at = originOf(u)
	} else if schemeOf(path) != "" {
		at.host, _, _ = strings.Cut(path[len(at.scheme+"://"):], "/")
	}
	if slices.ContainsFunc(a, at.matches) {
		return nil
	}
	return fmt.Errorf("%w %s", errNotAllowed, redactURL(at.String()))
}

func (o origin) matches(allowed origin) bool {
	suffix, wild := strings.CutPrefix(allowed.host, "*")
	return o.scheme == allowed.scheme && (o.port == allowed.port || allowed.port == "*") &&
		(o.host == allowed.host || wild && strings.HasSuffix(o.host, suffix))
}

func (o origin) String() string {
	if o.port == defaultPorts[o.scheme] {
		return o.scheme + "://" + o.host
	}
	return o.scheme + "://" + o.host + ":" + o.port
}
