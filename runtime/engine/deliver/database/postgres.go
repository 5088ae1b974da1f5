package database

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"scrape/runtime/engine/deliver/output"
	store "scrape/runtime/store/postgres"
)

// postgres is a transaction on a connection of its own.
type postgres struct {
	ctx    context.Context
	conn   *pgx.Conn
	schema string
}

// landingLock is the advisory lock under which landings take turns, since each may create what the next looks for.
const landingLock = 0x5c4a9e

func beginPostgres(ctx context.Context, target output.Target, writes bool) (*postgres, error) {
	p := &postgres{ctx: ctx}
	config, err := store.ParseURL(target.To)
	if err != nil {
		return p, err
	}
	config.ConnConfig.DefaultQueryExecMode = pgx.QueryExecModeExec // a pooler may keep no prepared statement
	if p.conn, err = pgx.ConnectConfig(ctx, config.ConnConfig); err != nil {
		return p, err
	}
	err = p.exec(fmt.Sprintf("BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = %d; SET LOCAL synchronous_commit = on", patience(writes).Milliseconds()))
	if err == nil && writes {
		err = p.exec(fmt.Sprintf("SELECT pg_advisory_xact_lock(%d)", landingLock))
	}
	if err == nil {
		err = p.chooseSchema(target.Table)
	}
	if err != nil {
		p.close()
	}
	return p, err
}

// chooseSchema takes the one that --table names, or else the search path's first. That of --store has a table called
// items too, and comes first for a user of its name.
func (p *postgres) chooseSchema(table string) error {
	statement, args := "SELECT name::text FROM unnest(current_schemas(false)) AS name WHERE name <> $1", []any{store.Schema}
	missing := errors.New("the search path has no schema for the tables; name one, as in --table public.items")
	if schema, _, isNamed := strings.Cut(table, "."); isNamed {
		statement, args = "SELECT nspname::text FROM pg_namespace WHERE nspname <> $1 AND nspname = $2", append(args, schema)
		missing = fmt.Errorf("there is no schema %s that can take the tables", schema)
	}
	schemas, err := p.query(statement, args...)
	if len(schemas) == 0 {
		return cmp.Or(err, missing)
	}
	p.schema = schemas[0][0]
	return nil
}

func (p *postgres) exec(sql string, args ...any) error {
	_, err := p.conn.Exec(p.ctx, sql, args...)
	return err
}

func (p *postgres) query(sql string, args ...any) ([][]string, error) {
	rows, _ := p.conn.Query(p.ctx, sql, args...) // the rows have its error
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (values []string, _ error) {
		for _, value := range row.RawValues() {
			values = append(values, string(value))
		}
		return values, nil
	})
}

func (p *postgres) commit() error { return p.exec("COMMIT") }

func (p *postgres) close() { _ = p.conn.Close(p.ctx) } // the server undoes the rest in any case

func (p *postgres) isPassing(err error) bool {
	const lockNotAvailable, lacksResources = "55P03", "53"
	refusal, isRefusal := errors.AsType[*pgconn.PgError](err)
	return store.IsPassing(err) || (isRefusal && (refusal.Code == lockNotAvailable || refusal.Code[:2] == lacksResources))
}

// describe leaves out the driver's list of attempts, and adds where the server has met a fault.
func describe(err error) string {
	if refusal, isRefusal := errors.AsType[*pgconn.PgError](err); isRefusal && refusal.Where+refusal.Detail != "" {
		return fmt.Sprintf("%s (%.300s)", refusal.Message, cmp.Or(refusal.Detail, refusal.Where))
	}
	return store.Explain(err)
}

func (p *postgres) qualified(table string) string { return quoted(p.schema) + "." + quoted(table) }

func (p *postgres) columns(table string) (columns []column, exists bool, err error) {
	rows, err := p.query(`
		SELECT attname::text, format_type(atttypid, atttypmod), typcategory::text, typname::text
		FROM pg_attribute JOIN pg_type ON pg_type.oid = atttypid
		WHERE attrelid = to_regclass($1) AND attnum > 0 AND NOT attisdropped ORDER BY attnum`, p.qualified(table))
	for _, row := range rows {
		columns = append(columns, postgresColumn(row[0], row[1], row[2], row[3]))
	}
	return columns, len(rows) > 0, err
}

// postgresColumn goes by the type's category and name in pg_type. The server reads the text of any other type, or refuses it.
func postgresColumn(name, sqlType, category, typeName string) column {
	c := column{name: name, sqlType: sqlType, takes: output.AnyKind, form: asText}
	switch {
	case strings.HasPrefix(typeName, "json"):
		c.form = asJSON
	case category == "N" && strings.HasPrefix(typeName, "int"):
		c.takes = output.Integer
	case category == "N":
		c.takes = output.Number
	case category == "B":
		c.takes = output.Boolean
	case typeName == "date" || strings.HasPrefix(typeName, "timestamp"): // the server would guess at 01/02/2024
		c.takes, c.wouldAlter = output.Text, func(text string) bool {
			_, err := time.Parse(time.DateOnly, text[:min(len(text), len(time.DateOnly))])
			return err != nil
		}
	case category != "S":
		c.takes = output.Text
	}
	return c
}

func (p *postgres) newColumn(name string, kinds output.Kind) column {
	switch {
	case kinds == output.Integer:
		return postgresColumn(name, "bigint", "N", "int8")
	case kinds == output.Fraction || kinds == output.Number:
		return postgresColumn(name, "double precision", "N", "float8")
	case kinds == output.Boolean:
		return postgresColumn(name, "boolean", "B", "bool")
	case kinds&output.Nested != 0:
		return postgresColumn(name, "jsonb", "U", "jsonb")
	}
	return postgresColumn(name, "text", "S", "text")
}

func (p *postgres) stampType() string { return "timestamptz" }

func (p *postgres) isSameName(a, b string) bool { return a == b }

func (p *postgres) checkName(name string) error {
	const longest = 63 // the server cuts longer ones short
	if name == "" || len(name) > longest || strings.Contains(name, "\x00") {
		return fmt.Errorf("%.80q cannot be a name in PostgreSQL, which takes 1 to %d bytes", name, longest)
	}
	return nil
}

func (p *postgres) isReserved(name string) bool {
	return slices.Contains([]string{"tableoid", "xmin", "cmin", "xmax", "cmax", "ctid"}, name)
}

func (p *postgres) retype(table string, to column, isWidened bool) error {
	statement := "ALTER TABLE " + p.qualified(table) + " ALTER COLUMN " + quoted(to.name) + " TYPE " + to.sqlType
	if !isWidened {
		statement += " USING NULL"
	}
	return p.exec(statement)
}

func (p *postgres) dependant(table string) (string, error) {
	rows, err := p.query("SELECT conrelid::regclass::text FROM pg_constraint WHERE confrelid = to_regclass($1) AND confdeltype IN ('c', 'n', 'd')", p.qualified(table))
	if len(rows) == 0 {
		return "", err
	}
	return rows[0][0], err
}

func (p *postgres) stagedTable() string { return "pg_temp." + recordsTable + "_rows" }

func (p *postgres) prepareMerge(*load) error { return p.exec("ANALYZE " + p.stagedTable()) }

// differs compares text, since not every type has an equality.
func (p *postgres) differs(kept, given string) string {
	return "ROW(" + kept + ")::text <> ROW(" + given + ")::text"
}

// insert sends the rows in COPY's text format, which the server reads while the next are written.
func (p *postgres) insert(table string, rows *load) error {
	reader, writer := io.Pipe()
	written := make(chan error, 1)
	go func() {
		out := bufio.NewWriterSize(writer, 60<<10)
		err := rows.each(func(row []string) error { return writeCopyRow(out, rows, row) })
		if err == nil {
			err = out.Flush()
		}
		written <- err
		_ = writer.CloseWithError(err) // it cannot fail
	}()
	_, err := p.conn.PgConn().CopyFrom(p.ctx, reader, "COPY "+table+" ("+rows.names("")+") FROM STDIN")
	_ = reader.Close() // it cannot fail
	if own := <-written; own != nil && !errors.Is(own, io.ErrClosedPipe) {
		return own
	}
	return err
}

var copyEscapes = strings.NewReplacer(`\`, `\\`, "\t", `\t`, "\n", `\n`, "\r", `\r`)

func writeCopyRow(out *bufio.Writer, rows *load, row []string) error {
	line := out.AvailableBuffer()
	for i, value := range row {
		text, isUnquoted := value, rows.columns[i].form != asJSON && strings.HasPrefix(value, `"`)
		switch {
		case value == "":
			text = `\N`
		case strings.IndexByte(value, '\\') < 0: // JSON has escaped all that COPY needs to
			if isUnquoted {
				text = value[1 : len(value)-1]
			}
		case strings.Contains(strings.ReplaceAll(value, `\\`, ""), `\u0000`):
			return fmt.Errorf("%w: PostgreSQL cannot keep the character NUL", rows.misfit(i, value))
		case isUnquoted:
			text = copyEscapes.Replace(output.CellText(value))
		default:
			text = copyEscapes.Replace(value)
		}
		line = append(append(line, text...), '\t')
	}
	line[len(line)-1] = '\n'
	_, err := out.Write(line)
	return err
}
