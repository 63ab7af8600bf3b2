package pipeline

import "strings"

// urlParts is a URL cut at its delimiters. net/url would refuse lists of hosts, wildcards and places for fields.
type urlParts struct {
	scheme, credentials, host string
	hasCredentials            bool
	// tail is the path and the parameters.
	tail string
}

// splitURL takes text without a scheme to start at the user or the host.
func splitURL(text string) urlParts {
	var parts urlParts
	if scheme, rest, found := strings.Cut(text, "://"); found && !strings.Contains(scheme, "/") {
		parts.scheme, text = scheme, rest
	}
	if end := strings.IndexAny(text, "/?"); end >= 0 {
		text, parts.tail = text[:end], text[end:]
	}
	if at := strings.LastIndexByte(text, '@'); at >= 0 {
		parts.credentials, parts.hasCredentials, text = text[:at], true, text[at+1:]
	}
	parts.host = text
	return parts
}

func (u urlParts) isWebhook() bool {
	return strings.EqualFold(u.scheme, httpScheme) || strings.EqualFold(u.scheme, httpsScheme)
}
