package storage

import (
	"regexp"
	"strings"
	"sync"
)

// A URL ends at white space or a quote, and punctuation at its end belongs to the text around it.
var urlPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`[A-Za-z0-9]+://(?:''|[^\s'"])*[^\s'":,;)\]]`)
})

// Redact removes from every URL in text what may be a secret: the user and password, and for HTTP the query.
func Redact(text string) string {
	if !strings.Contains(text, "://") {
		return text
	}
	return urlPattern().ReplaceAllStringFunc(text, redactURL)
}

// redactURL is for one whole path. It does not parse it, because a mistyped URL has secrets too.
func redactURL(path string) string {
	scheme := schemeOf(path)
	if scheme == "" {
		return path
	}
	rest := path[len(scheme)+len("://"):]
	rest = rest[strings.LastIndexByte(rest[:authorityLength(rest)], '@')+1:]
	if scheme == "http" || scheme == "https" {
		rest, _, _ = strings.Cut(rest, "?")
	}
	return scheme + "://" + rest
}

// authorityLength says how far a user and password may reach. That is to the first slash, unless what
// precedes it has a colon and no port after it: the slash is then part of a password.
func authorityLength(rest string) int {
	end := strings.IndexAny(rest+"/", "/?")
	host := rest[strings.LastIndexAny(rest[:end], "@]")+1 : end]
	if _, port, _ := strings.Cut(host, ":"); strings.Trim(port, "0123456789") != "" {
		return len(rest)
	}
	return end
}
