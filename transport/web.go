package transport

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"path"
	"strings"
	"sync/atomic"
	"time"
)

const (
	httpProtocol = "http/1.1"
	// strangerTimeout bounds a request until it has shown a token, and the wait for the next one.
	strangerTimeout = 10 * time.Second
	maxHeaderBytes  = 64 << 10
	// sessionHeader asks for, and answers with, a ticket that only this process takes. A page trades its
	// token for that, since it goes on asking once the process has ended and anyone may listen on the port.
	sessionHeader  = "Tsalps-Session"
	longestSession = 30 * 24 * time.Hour
)

type (
	connKey   struct{}
	rightsKey struct{}
)

type handlers struct{ public, guarded http.Handler }

// web guards a node's HTTP.
type web struct {
	identity identity
	// host is the name that the operator has given the port.
	host     string
	server   http.Server
	handlers atomic.Pointer[handlers]
	// bearers is keyed by digests, so that the time of a lookup says nothing of a token.
	bearers map[[sha256.Size]byte]rights
	// own seals the tickets that no other process takes. It has the rights of the identity.
	own      Secret
	asMember http.RoundTripper
	asReader http.RoundTripper

	strangers, readers throttle
}

func newWeb(life context.Context, id identity, address string) (*web, error) {
	readOnly, err := newIdentity(id.secret.ReadOnly(), Peer{})
	if err != nil {
		return nil, err
	}
	w := &web{
		identity: id, host: hostOf(address), asMember: id.roundTripper(life), asReader: readOnly.roundTripper(life),
		bearers: map[[sha256.Size]byte]rights{sha256.Sum256([]byte(readOnly.secret.Token())): reader}, own: NewSecret(),
		strangers: newThrottle(), readers: newThrottle(),
	}
	if id.secret.MayWrite() {
		w.bearers[sha256.Sum256([]byte(id.secret.Token()))] = member
	} else {
		w.own = w.own.ReadOnly()
	}
	w.server = http.Server{
		Handler:        w,
		ReadTimeout:    strangerTimeout,
		WriteTimeout:   strangerTimeout,
		MaxHeaderBytes: maxHeaderBytes,
		ConnContext: func(ctx context.Context, conn net.Conn) context.Context {
			return context.WithValue(ctx, connKey{}, conn)
		},
	}
	return w, nil
}

func (w *web) ServeHTTP(out http.ResponseWriter, request *http.Request) {
	isolate(out.Header())
	handlers := w.handlers.Load()
	if handlers == nil {
		refuse(out, http.StatusServiceUnavailable, "the process is starting")
		return
	}
	if isPublic(request) {
		if handlers.tells(request.URL.Path) && mayBeRebound(request, w.host) {
			refuse(out, http.StatusForbidden, "a browser gets this only by IP address, from localhost or over HTTPS: use one of those")
			return
		}
		if isProbe(request.URL.Path) || !w.strangers.refuses(out) {
			handlers.public.ServeHTTP(out, request)
		}
		return
	}
	granted, problem := w.authenticate(out.Header(), request)
	if granted == stranger {
		if !w.strangers.refuses(out) {
			out.Header().Set("WWW-Authenticate", "Bearer")
			refuse(out, http.StatusUnauthorized, problem)
		}
		return
	}
	if plain, ok := request.Context().Value(connKey{}).(*socket); ok {
		plain.leaveLobby()
	}
	if granted == reader && w.readers.refuses(out) {
		return
	}
	// These fail only on a connection that has ended, which the handler will find.
	control := http.NewResponseController(out)
	_, _ = control.SetReadDeadline(time.Time{}), control.SetWriteDeadline(time.Time{})
	request = request.Clone(context.WithValue(request.Context(), rightsKey{}, granted))
	request.Header.Del("Authorization")
	cmp.Or(handlers.guarded, http.NotFoundHandler()).ServeHTTP(out, request)
}

func isPublic(request *http.Request) bool {
	asked := request.URL.Path
	return (request.Method == http.MethodGet || request.Method == http.MethodHead) && path.Clean(asked) == asked &&
		(asked == "/" || isProbe(asked) || asked == "/metrics" || strings.HasPrefix(asked, "/assets/"))
}

func isProbe(path string) bool { return path == "/healthz" || path == "/readyz" }

// tells reports whether a public path says anything of the cluster. The dashboard's page is the same
// everywhere, but a process with no API has none, and names its servers there instead.
func (h *handlers) tells(path string) bool {
	return path == "/metrics" || path == "/" && h.guarded == nil
}

// authenticate returns the caller's rights, and what to say if it has none. The answer gets a session if one is asked for.
func (w *web) authenticate(answer http.Header, request *http.Request) (rights, string) {
	conn := request.Context().Value(connKey{}).(net.Conn)
	if secure, ok := conn.(stream); ok {
		return w.identity.rightsOf(secure.ConnectionState()), "the key is not of this cluster"
	}
	if from, ok := conn.RemoteAddr().(*net.TCPAddr); !ok || !from.IP.IsLoopback() {
		return stranger, "plain HTTP is accepted from loopback only; use the tsalps command or 'tsalps dashboard', which encrypt"
	}
	scheme, token, _ := strings.Cut(request.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return stranger, "a token is needed; send the header Authorization: Bearer TOKEN"
	}
	granted, until := w.redeem(token)
	switch {
	case granted == stranger:
		return stranger, "the token is not of this cluster; 'tsalps dashboard' prints a link that is"
	case time.Now().After(until):
		return stranger, "the link has expired; 'tsalps dashboard' prints a new one"
	case request.Header.Get(sessionHeader) == "":
	case granted == member:
		answer.Set(sessionHeader, w.own.Ticket(until))
	default:
		answer.Set(sessionHeader, w.own.ReadOnly().Ticket(until))
	}
	return granted, ""
}

// redeem returns the rights of any kind of token or ticket, and until when a session may have them.
func (w *web) redeem(token string) (rights, time.Time) {
	for _, sealer := range []Secret{w.identity.secret, w.own} {
		if granted, until := sealer.redeem(token); granted != stranger {
			return granted, until
		}
	}
	return w.bearers[sha256.Sum256([]byte(token))], time.Now().Add(longestSession)
}

func refuse(out http.ResponseWriter, status int, problem string) {
	out.Header().Set("Content-Type", "application/json")
	out.WriteHeader(status)
	_ = json.NewEncoder(out).Encode(map[string]string{"error": problem}) // nobody is left to tell
}

// MayWrite reports whether a guarded request came with the secret, and not with the read-only token.
func MayWrite(request *http.Request) bool { return request.Context().Value(rightsKey{}) == member }

// Forward has the node at address answer a guarded request, with the rights of its caller.
// If it returns an error it has written nothing, but may have read the request's body.
func (n *Node) Forward(out http.ResponseWriter, request *http.Request, address string) error {
	return n.web.forward(out, request, address)
}

func (w *web) forward(out http.ResponseWriter, request *http.Request, address string) (err error) {
	proxy := httputil.ReverseProxy{
		Transport: w.roundTripperFor(request),
		// The proxy adds the answer's headers to those that are set already, and a browser ignores some that come twice.
		ModifyResponse: func(response *http.Response) error {
			for name := range response.Header {
				out.Header().Del(name)
			}
			return nil
		},
		Rewrite:      func(r *httputil.ProxyRequest) { r.Out.URL.Scheme, r.Out.URL.Host = "https", address },
		ErrorHandler: func(_ http.ResponseWriter, _ *http.Request, cause error) { err = cause },
		ErrorLog:     log.New(io.Discard, "", 0),
	}
	proxy.ServeHTTP(out, request)
	return err
}

// roundTripperFor reaches other nodes with the rights of the caller of a guarded request.
func (w *web) roundTripperFor(request *http.Request) http.RoundTripper {
	if MayWrite(request) {
		return w.asMember
	}
	return w.asReader
}

// NewClient returns a client for commands. It takes either kind of token, always
// encrypts, whatever the scheme of a URL, and speaks only to members of the cluster.
func NewClient(secret Secret) (*http.Client, error) {
	id, err := newIdentity(secret, Peer{})
	if err != nil {
		return nil, err
	}
	return &http.Client{Transport: id.roundTripper(context.Background())}, nil
}

func (id identity) roundTripper(life context.Context) http.RoundTripper {
	dial := func(ctx context.Context, _, address string) (net.Conn, error) {
		conn, err := id.dial(ctx, life, address, httpProtocol)
		if err != nil {
			return nil, err
		}
		return conn, nil
	}
	// An idle connection is dropped here first, so that no request meets one that the server is closing.
	return &http.Transport{DialContext: dial, DialTLSContext: dial, IdleConnTimeout: strangerTimeout / 2}
}
