package dashboard

import (
	"net/http"
	"time"
)

// LongestLinkLife bounds the life of a link, since one cannot be revoked by itself.
const LongestLinkLife = 30 * 24 * time.Hour

// LinkLife is how long a link to the dashboard works, unless the user says otherwise.
const LinkLife = 12 * time.Hour

// SignedInLink has its ticket in the fragment, which a browser sends to no server.
func SignedInLink(address, ticket string) string { return "http://" + address + "/#ticket=" + ticket }

// Beside adds the dashboard's page and files to the other paths that need no token.
func Beside(others http.Handler) http.Handler {
	public, page := http.NewServeMux(), Handler()
	public.Handle("/", others)
	public.Handle("/{$}", page)
	public.Handle("/assets/", page)
	return public
}
