package sqlite

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	_ "modernc.org/sqlite" // pure Go

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/tree/dialog"
)

const (
	applicationID = 0x53617077 // "Sapw"
	schemaVersion = 1
	schema        = `
CREATE TABLE conversations (
	name     TEXT PRIMARY KEY,
	revision INTEGER NOT NULL,
	updated  TEXT NOT NULL,
	summary  TEXT NOT NULL,
	earlier  INTEGER NOT NULL,
	state    TEXT NOT NULL
) STRICT;
CREATE TABLE messages (
	conversation TEXT NOT NULL REFERENCES conversations,
	number       INTEGER NOT NULL,
	role         TEXT NOT NULL,
	content      TEXT NOT NULL,
	PRIMARY KEY (conversation, number)
) STRICT, WITHOUT ROWID;`
	// A file of this version may lack the table.
	imagesSchema = `
CREATE TABLE IF NOT EXISTS images (
	conversation TEXT NOT NULL,
	number       INTEGER NOT NULL,
	file         BLOB NOT NULL,
	PRIMARY KEY (conversation, number)
) STRICT;
CREATE TRIGGER IF NOT EXISTS forget_image AFTER DELETE ON messages BEGIN
	DELETE FROM images WHERE conversation = old.conversation AND number = old.number;
END;`
)

// A DB is an open file. It is safe for concurrent use, also by several processes.
type DB struct{ sql *sql.DB }

// Open opens a file, or creates one that only its owner can read. A file of another
// program, or of a newer Sapwood, is refused and left as it is.
func Open(ctx context.Context, path string) (*DB, error) {
	db, err := open(ctx, path)
	if err != nil {
		return nil, fmt.Errorf("open the conversations in %s: %w", path, err)
	}
	return db, nil
}

func open(ctx context.Context, path string) (*DB, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	// Closing a file that exists would drop this process's locks on it.
	if file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600); err == nil {
		file.Close()
	} else if !errors.Is(err, os.ErrExist) {
		return nil, errors.Unwrap(err)
	}
	// Closing a connection that can write would fold another program's log into its file.
	if _, err := os.Stat(path + "-wal"); err == nil {
		reader, err := connect(ctx, path, "mode=ro")
		if err != nil {
			return nil, err
		}
		reader.Close()
	}
	return connect(ctx, path, "_txlock=immediate&_pragma=synchronous(extra)&_pragma=secure_delete(on)")
}

func connect(ctx context.Context, path, settings string) (_ *DB, err error) {
	address := url.URL{Scheme: "file", Path: path, RawQuery: "_pragma=busy_timeout(10000)&" + settings}
	db := &DB{}
	if db.sql, err = sql.Open("sqlite", address.String()); err != nil {
		return nil, err
	}
	db.sql.SetMaxOpenConns(1)
	if err := db.transact(ctx, func(*sql.Tx) error { return nil }); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

func prepare(tx *sql.Tx) error {
	var id, version, tables int
	err := tx.QueryRow(`SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
		FROM pragma_application_id, pragma_user_version`).Scan(&id, &version, &tables)
	switch {
	case err != nil:
	case id == 0 && version == 0 && tables == 0:
		_, err = tx.Exec(fmt.Sprintf("%s PRAGMA application_id = %d; PRAGMA user_version = %d", schema, applicationID, schemaVersion))
	case id != applicationID:
		err = errors.New("this is another program's database; give another file")
	case version != schemaVersion:
		err = fmt.Errorf("its schema has version %d, and this Sapwood reads version %d; use a newer Sapwood", version, schemaVersion)
	}
	if err == nil {
		_, err = tx.Exec(imagesSchema)
	}
	return err
}

func (db *DB) transact(ctx context.Context, do func(*sql.Tx) error) error {
	tx, err := db.sql.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // after a commit there is nothing to undo
	// A newer Sapwood may have converted the file while it was open here.
	if err := prepare(tx); err != nil {
		return err
	} else if err := do(tx); err != nil {
		return err
	}
	return tx.Commit()
}

// Close closes the file.
func (db *DB) Close() error { return db.sql.Close() }

// Conversation returns the store of a name, which need not exist yet. If two are used
// for one name at once, the second to save gets an error, and changes nothing. The store is a
// [dialog.Archive].
func (db *DB) Conversation(name string) dialog.Store { return &store{db: db, name: name} }

type store struct {
	db       *DB
	name     string
	revision int64
}

func (s *store) Load(ctx context.Context) (record dialog.Record, _ error) {
	err := s.db.transact(ctx, func(tx *sql.Tx) error {
		var state string
		err := tx.QueryRow("SELECT revision, summary, earlier, state FROM conversations WHERE name = ?", s.name).
			Scan(&s.revision, &record.Summary, &record.Earlier, &state)
		if errors.Is(err, sql.ErrNoRows) {
			return nil
		} else if err != nil {
			return err
		} else if state != "" {
			record.State = []byte(state)
		}
		record.Messages, err = s.messages(tx, record.Earlier, math.MaxInt)
		return err
	})
	return record, err
}

func (s *store) Earlier(ctx context.Context, count int) ([]sapwood.Message, error) {
	return s.Between(ctx, 0, count)
}

// Between lets a history read no more of a long conversation than it can recall.
func (s *store) Between(ctx context.Context, from, to int) (messages []sapwood.Message, _ error) {
	err := s.db.transact(ctx, func(tx *sql.Tx) (err error) {
		messages, err = s.messages(tx, from, to)
		return err
	})
	return messages, err
}

// messages returns those from one number up to another.
func (s *store) messages(tx *sql.Tx, from, to int) (all []sapwood.Message, _ error) {
	rows, err := tx.Query(`SELECT role, content, file FROM messages LEFT JOIN images USING (conversation, number)
		WHERE conversation = ? AND number >= ? AND number < ? ORDER BY number`, s.name, from, to)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var m sapwood.Message
		var image []byte
		if err := rows.Scan(&m.Role, &m.Content, &image); err != nil {
			return nil, err
		}
		if image != nil {
			if m.Image, err = sapwood.ReadImage(bytes.NewReader(image)); err != nil {
				return nil, err
			}
		}
		all = append(all, m)
	}
	return all, rows.Err()
}

func (s *store) Save(ctx context.Context, record dialog.Record) error {
	err := s.db.transact(ctx, func(tx *sql.Tx) error {
		var revision int64
		if err := tx.QueryRow("SELECT coalesce(max(revision), 0) FROM conversations WHERE name = ?", s.name).Scan(&revision); err != nil {
			return err
		} else if revision != s.revision {
			return fmt.Errorf("something else has gone on with %q meanwhile; resume it again, or use another name", s.name)
		}
		_, err := tx.Exec("REPLACE INTO conversations VALUES (?, ?, datetime(), ?, ?, ?)", s.name, revision+1, record.Summary, record.Earlier, string(record.State))
		if err != nil {
			return err
		}
		return s.saveMessages(tx, record)
	})
	if err == nil {
		s.revision++
	}
	return err
}

// saveMessages writes only those that are new.
func (s *store) saveMessages(tx *sql.Tx, record dialog.Record) error {
	count, stored := record.Earlier+len(record.Messages), 0
	_, err := tx.Exec("DELETE FROM messages WHERE conversation = ? AND number >= ?", s.name, count)
	if err == nil {
		err = tx.QueryRow("SELECT coalesce(max(number) + 1, 0) FROM messages WHERE conversation = ?", s.name).Scan(&stored)
	}
	for number := max(stored, record.Earlier); number < count && err == nil; number++ {
		m := record.Messages[number-record.Earlier]
		_, err = tx.Exec("INSERT INTO messages VALUES (?, ?, ?, ?)", s.name, number, string(m.Role), strings.ToValidUTF8(m.Content, "\ufffd"))
		if err == nil && !m.Image.IsZero() {
			_, err = tx.Exec("INSERT INTO images VALUES (?, ?, ?)", s.name, number, m.Image.Bytes())
		}
	}
	return err
}
