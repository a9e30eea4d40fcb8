package threads

import (
	"database/sql"
	"fmt"
	"testing"

	"modernc.org/sqlite"
)

func TestPreparedStatementsCanBeUsedAgain(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	connector, err := sqlite.NewConnector(":memory:")
	must(err)
	db := sql.OpenDB(preparingConnector{connector})
	defer func() { must(db.Close()) }()
	tx, err := db.BeginTx(t.Context(), nil)
	must(err)
	defer func() { must(tx.Commit()) }()
	_, err = tx.ExecContext(t.Context(), `CREATE TABLE numbers (n INTEGER UNIQUE)`)
	must(err)

	// A statement works again after it has failed.
	for i, n := range []int{1, 2, 2, 3} {
		_, err := tx.ExecContext(t.Context(), `INSERT INTO numbers VALUES ($1)`, n)
		if repeated := i == 2; repeated != (err != nil) {
			t.Fatalf("insert %d: %v", i, err)
		}
	}

	// Open rows are disturbed neither by the same query, nor by more queries than are kept.
	const query = `SELECT n FROM numbers WHERE n >= $1 ORDER BY n`
	var outer, inner int
	must(tx.QueryRowContext(t.Context(), query, 1).Scan(&inner))
	rows, err := tx.QueryContext(t.Context(), query, 1)
	must(err)
	defer rows.Close()
	var pairs []int
	for rows.Next() {
		must(rows.Scan(&outer))
		for i := range maxPrepared + 1 {
			must(tx.QueryRowContext(t.Context(), fmt.Sprint("SELECT $1 + ", i), 0).Scan(&inner))
		}
		must(tx.QueryRowContext(t.Context(), query, 3).Scan(&inner))
		pairs = append(pairs, outer, inner)
	}
	must(rows.Err())
	if got := fmt.Sprint(pairs); got != "[1 3 2 3 3 3]" {
		t.Errorf("got %s", got)
	}
}
