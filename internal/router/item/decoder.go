package item

import (
	"crypto/sha256"
	"encoding/json"
)

// Listed is an item in a firewall's reply.
type Listed struct {
	Key
	Index int
	Row   json.RawMessage
	Binds []string
}

// Decoder decodes only the rows that the last reply did not have, since each reply lists them all. The zero value is ready.
type Decoder struct{ rows map[[sha256.Size]byte]Row }

// Decode returns items whose rows must not be changed.
func (d *Decoder) Decode(listed []Listed) ([]Stored, error) {
	items, rows := make([]Stored, len(listed)), make(map[[sha256.Size]byte]Row, len(listed))
	for i, one := range listed {
		digest := sha256.Sum256(one.Row)
		row, known := d.rows[digest]
		if !known {
			if err := json.Unmarshal(one.Row, &row); err != nil {
				return nil, err
			}
		}
		items[i], rows[digest] = Stored{Key: one.Key, Index: one.Index, Row: row, Binds: one.Binds}, row
	}
	d.rows = rows
	return items, nil
}
