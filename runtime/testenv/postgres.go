package testenv

import (
	"errors"
	"testing"

	"scrape/runtime/testenv/localpg"
)

// Postgres starts a database for the length of the test.
func Postgres(t testing.TB) *localpg.Server {
	t.Helper()
	server, err := localpg.Start("max_connections=200")
	if errors.Is(err, localpg.ErrMissing) {
		Missing(t, "PostgreSQL")
	}
	Must(t, err)
	t.Cleanup(server.Close)
	return server
}
