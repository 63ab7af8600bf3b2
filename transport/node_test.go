package transport

import (
	"bufio"
	"bytes"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"strings"
	"testing"
	"time"
)

func TestAddresses(t *testing.T) {
	for _, c := range []struct{ address, advertise, want string }{
		{":0", "", "127.0.0.1:PORT"},
		{"localhost:0", "", "localhost:PORT"},
		{":0", "node.example", "node.example:PORT"},
		{":0", "node.example:7", "node.example:7"},
		{":0", "[::1]", "[::1]:PORT"},
		{"7070", "", "write HOST:PORT"},
		{":0", "0.0.0.0:7", "cannot advertise"},
		{":0", ":7", "cannot advertise"},
		{":0", "node.example:seven", "cannot advertise"},
	} {
		listener, got, err := bind(c.address, c.advertise)
		if err != nil {
			if !strings.Contains(err.Error(), c.want) {
				t.Errorf("%+v: %v", c, err)
			}
			continue
		}
		bound := listener.Addr().(*net.TCPAddr)
		if _, port, _ := net.SplitHostPort(bound.String()); got != strings.Replace(c.want, "PORT", port, 1) || !bound.IP.IsLoopback() {
			t.Errorf("%+v: got %s, bound to %s", c, got, bound)
		}
		_ = listener.Close()
	}
}

func TestAWrongSecretIsNamed(t *testing.T) {
	caller, peer := start(t, ":0", NewSecret()), start(t, ":0", NewSecret())
	if _, err := echo.Do(t.Context(), caller, peer.Address(), ""); !errors.Is(err, ErrWrongSecret) || errors.Is(err, ErrGone) {
		t.Error(err)
	}
}

func identityOf(t *testing.T, secret Secret) identity {
	t.Helper()
	id, err := newIdentity(secret, Peer{})
	if err != nil {
		t.Fatal(err)
	}
	return id
}

func TestOnlyMembersOpenStreams(t *testing.T) {
	secret := NewSecret()
	node := start(t, ":0", secret)
	node.Listener("data")
	for _, c := range []struct {
		secret   Secret
		protocol string
	}{{secret.ReadOnly(), "data"}, {secret.ReadOnly(), callProtocol}, {NewSecret(), "data"}, {NewSecret(), httpProtocol}} {
		// This client takes any server, so the refusal is the node's own.
		conn, err := tls.Dial("tcp", node.Address(), identityOf(t, c.secret).config(c.protocol, stranger))
		if err == nil {
			_, err = conn.Read(make([]byte, 1))
			_ = conn.Close()
		}
		if err == nil || !strings.Contains(err.Error(), "bad certificate") {
			t.Errorf("%s: %v", c.protocol, err)
		}
	}
}

func TestAReadOnlyTokenIsNoServer(t *testing.T) {
	secret := NewSecret()
	if _, err := Listen(Config{Address: ":0", Secret: secret.ReadOnly()}); err == nil {
		t.Error("it listens")
	}
	listener, err := tls.Listen("tcp", "127.0.0.1:0", identityOf(t, secret.ReadOnly()).config(httpProtocol, stranger))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = listener.Close() }()
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_, _ = io.Copy(io.Discard, conn)
			_ = conn.Close()
		}
	}()
	for _, client := range []Secret{secret, secret.ReadOnly()} {
		_, err := identityOf(t, client).dial(t.Context(), t.Context(), listener.Addr().String(), httpProtocol)
		if !errors.Is(err, ErrWrongSecret) {
			t.Error(err)
		}
	}
}

func TestIdleStrangersAreDropped(t *testing.T) {
	t.Parallel()
	node := start(t, ":0", NewSecret())
	var strangers []net.Conn
	for _, greeting := range []string{"", "\x16\x03"} {
		conn, err := net.Dial("tcp", node.Address())
		if err != nil {
			t.Fatal(err)
		}
		_, _ = io.WriteString(conn, greeting)
		_ = conn.SetDeadline(time.Now().Add(time.Minute))
		strangers = append(strangers, conn)
	}
	for _, conn := range strangers {
		if _, err := io.ReadAll(conn); errors.Join(err, conn.Close()) != nil {
			t.Error(err)
		}
	}
}

func FuzzFrame(f *testing.F) {
	f.Add([]byte("\x01\x00\x00\x00\x07\x00\x00\x00\x00\x00\x00\x00\x02\x00abc"))
	f.Add(bytes.Repeat([]byte{0xff}, headerBytes))
	f.Fuzz(func(t *testing.T, data []byte) {
		read, err := readFrame(bytes.NewReader(data))
		if err != nil {
			return
		}
		var written bytes.Buffer
		out := bufio.NewWriter(&written)
		read.write(out)
		if err := out.Flush(); err != nil || !bytes.HasPrefix(data, written.Bytes()) {
			t.Errorf("%q became %q, %v", data, written.Bytes(), err)
		}
	})
}

func TestTheAddressFoundForAWildcardIsNotLoopback(t *testing.T) {
	found, err := ownAddress()
	if err != nil {
		t.Skip(err)
	}
	if !net.ParseIP(found).IsGlobalUnicast() {
		t.Error(found)
	}
}
