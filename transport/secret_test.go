package transport

import (
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

func TestFirstServersAgreeOnOnePrivateSecret(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CONFIG_HOME", "")
	t.Setenv(tokenVariable, "")
	if _, err := LoadSecret(); !errors.Is(err, ErrNoSecret) {
		t.Fatalf("before the first server: %v", err)
	}
	secrets, failures := make([]Secret, 8), make([]error, 8)
	var servers sync.WaitGroup
	for i := range secrets {
		servers.Go(func() { secrets[i], failures[i] = EnsureSecret() })
	}
	servers.Wait()
	path, err := secretPath()
	if err = errors.Join(append(failures, err)...); err != nil {
		t.Fatal(err)
	}
	for _, secret := range secrets {
		if secret.Token() != secrets[0].Token() {
			t.Fatal("the servers have different secrets")
		}
	}
	files, _ := os.ReadDir(filepath.Dir(path))
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 || len(files) != 1 {
		t.Errorf("got %v, %v, among %v", info, err, files)
	}
	t.Setenv(tokenVariable, "from the environment")
	if secret, err := EnsureSecret(); err != nil || secret.Token() != "from the environment" {
		t.Errorf("the variable did not win: %v", err)
	}
}

func TestTokensGiveTheSameKeysEverywhere(t *testing.T) {
	chosen, err := ParseSecret("a phrase of my own")
	if err != nil {
		t.Fatal(err)
	}
	for _, secret := range []Secret{NewSecret(), chosen, chosen.ReadOnly()} {
		again, err := ParseSecret(secret.Token() + "\n")
		if err != nil || !again.keys().cluster.Equal(secret.keys().cluster) || again.ReadOnly().Token() != secret.ReadOnly().Token() {
			t.Errorf("the keys differ: %v", err)
		}
	}
	for _, token := range []string{"hunter2", readOnlyPrefix + "hunter2"} {
		if _, err := ParseSecret(token); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: %v", token, err)
		}
	}
}

func TestASecretIsNeverPrinted(t *testing.T) {
	secret := NewSecret()
	var printed strings.Builder
	for _, value := range []any{secret, &secret, Config{Secret: secret}, struct{ hidden Secret }{secret}} {
		for _, verb := range []string{"%v", "%+v", "%#v", "%s", "%q", "%d"} {
			fmt.Fprintf(&printed, verb, value)
		}
		slog.New(slog.NewTextHandler(&printed, nil)).Info("", "value", value)
		if err := json.NewEncoder(&printed).Encode(value); err != nil {
			t.Fatal(err)
		}
	}
	if strings.Contains(printed.String(), strings.TrimPrefix(secret.Token(), randomPrefix)) {
		t.Error(printed.String())
	}
}

func FuzzReadOnlyToken(f *testing.F) {
	f.Add(strings.TrimPrefix(NewSecret().ReadOnly().Token(), readOnlyPrefix))
	f.Fuzz(func(t *testing.T, text string) {
		if secret, err := ParseSecret(readOnlyPrefix + text); err == nil && secret.keys().member != nil {
			t.Error("a read-only token has a member's key")
		}
	})
}
