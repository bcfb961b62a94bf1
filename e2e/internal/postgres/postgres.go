// Package postgres runs a throwaway PostgreSQL cluster on loopback, from the
// installed binaries.
package postgres

import (
	"context"
	"crypto/rand"
	"net"
	"net/url"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/staunch/staunch/internal/testkit"
)

// Server is a running cluster.
type Server struct {
	// Addr is its host and port.
	Addr string
	// Stop is a fast shutdown, which ends every session. It waits for the exit.
	Stop func()

	password string
}

// Start runs a cluster until the test ends. It takes a second or two, so share
// one among subtests. Without PostgreSQL it skips the test, or fails it in CI.
func Start(t testing.TB) *Server {
	t.Helper()
	bin := binaries(t)
	s := &Server{Addr: freeAddr(t), password: rand.Text()}

	// Not t.TempDir, whose parent another user cannot enter.
	dir, err := os.MkdirTemp("", "postgres")
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(dir)) })
	must(t, os.WriteFile(filepath.Join(dir, "password"), []byte(s.password), 0o644))
	attributes := &syscall.SysProcAttr{Credential: handOver(t, dir)}
	dieWithParent(attributes)
	command := func(name string, args ...string) *exec.Cmd {
		cmd := exec.Command(filepath.Join(bin, name), append([]string{"-D", "data"}, args...)...)
		cmd.Dir, cmd.SysProcAttr = dir, attributes
		return cmd
	}

	initdb := command("initdb", "--username=postgres", "--pwfile=password", "--auth=scram-sha-256", "--no-sync", "--no-locale", "--encoding=UTF8")
	if output, err := initdb.CombinedOutput(); err != nil {
		t.Fatalf("initdb: %v\n%s", err, output)
	}

	host, port, _ := net.SplitHostPort(s.Addr)
	server := command("postgres", "-h", host, "-p", port, "-c", "unix_socket_directories=", "-c", "fsync=off", "-c", "shared_buffers=16MB")
	var output testkit.Log
	server.Stderr = &output
	must(t, server.Start())
	s.Stop = sync.OnceFunc(func() {
		_ = server.Process.Signal(os.Interrupt) // it may have exited
		if err := server.Wait(); err != nil {
			t.Errorf("postgres: %v\n%s", err, &output)
		}
	})
	t.Cleanup(s.Stop)
	if !testkit.Eventually(func() bool { return s.exec("SELECT 1") == nil }) {
		t.Fatalf("postgres did not start:\n%s", &output)
	}
	return s
}

// NewDatabase creates an empty database, and returns the superuser's URL for it.
func (s *Server) NewDatabase(t testing.TB) url.URL {
	t.Helper()
	name := rand.Text()
	must(t, s.exec(`CREATE DATABASE "`+name+`"`))
	return s.url(name)
}

func (s *Server) url(database string) url.URL {
	return url.URL{Scheme: "postgres", User: url.UserPassword("postgres", s.password), Host: s.Addr, Path: "/" + database, RawQuery: "sslmode=disable"}
}

func (s *Server) exec(statement string) error {
	ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
	defer cancel()
	address := s.url("postgres")
	conn, err := pgx.Connect(ctx, address.String())
	if err != nil {
		return err
	}
	defer conn.Close(ctx) //nolint:errcheck // the statement's error is the one that matters
	_, err = conn.Exec(ctx, statement)
	return err
}

// binaries returns the directory of initdb and postgres.
func binaries(t testing.TB) string {
	t.Helper()
	if initdb, err := exec.LookPath("initdb"); err == nil {
		return filepath.Dir(initdb)
	}
	if found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb"); len(found) > 0 {
		return filepath.Dir(found[len(found)-1])
	}
	const missing = "PostgreSQL is not installed: no initdb in PATH or /usr/lib/postgresql/*/bin"
	if os.Getenv("CI") == "true" {
		t.Fatal(missing)
	}
	t.Skip(missing)
	return ""
}

// handOver gives dir to an ordinary user if we are root, as whom PostgreSQL
// will not run.
func handOver(t testing.TB, dir string) *syscall.Credential {
	t.Helper()
	if os.Geteuid() != 0 {
		return nil
	}
	nobody, err := user.Lookup("nobody")
	must(t, err)
	uid, err := strconv.Atoi(nobody.Uid)
	must(t, err)
	gid, err := strconv.Atoi(nobody.Gid)
	must(t, err)
	must(t, os.Chown(dir, uid, gid))
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
}

func freeAddr(t testing.TB) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	return listener.Addr().String()
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
