package item

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// Row holds the fields of one element of config.xml.
type Row map[string]Value

// Value is a text, or a table whose rows are stored as <item> elements. pfSense reads an empty one like a missing one.
type Value struct {
	Text string
	Rows []Row
}

// RowOf returns a row of texts.
func RowOf(texts map[string]string) Row {
	row := Row{}
	for field, text := range texts {
		row.Set(field, text)
	}
	return row
}

// Text returns a field's text, or nothing.
func (r Row) Text(field string) string { return r[field].Text }

// Set gives a field a text.
func (r Row) Set(field, text string) { r[field] = Value{Text: text} }

// Append adds rows to a table.
func (r Row) Append(table string, rows ...Row) {
	r[table] = Value{Rows: slices.Concat(r[table].Rows, rows)}
}

// IsEmpty reports whether there is neither a text nor a row.
func (v Value) IsEmpty() bool { return v.Text == "" && len(v.Rows) == 0 }

// Equal ignores the numbers that the web interface gives to the rows of a table when it saves.
func (v Value) Equal(other Value) bool {
	return v.Text == other.Text && slices.EqualFunc(v.Rows, other.Rows, func(a, b Row) bool {
		return a.within(b) && b.within(a)
	})
}

func (r Row) within(other Row) bool {
	for field, value := range r {
		numbering := field == "_index" || (field == "id" && (value.IsEmpty() || other[field].IsEmpty()))
		if !numbering && !value.Equal(other[field]) {
			return false
		}
	}
	return true
}

// Identical overlooks nothing, unlike Value.Equal, and is quick for a row and itself.
func (r Row) Identical(other Row) bool {
	return reflect.ValueOf(r).Pointer() == reflect.ValueOf(other).Pointer() || reflect.DeepEqual(r, other)
}

// Differences returns, in order, those of the row's own fields that other does not match.
func (r Row) Differences(other Row) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(r)), func(field string) bool { return r[field].Equal(other[field]) })
}

// MarshalJSON gives the shape of pfSense's $config. Rows lose their empty fields, which PHP 8 refuses to index.
func (v Value) MarshalJSON() ([]byte, error) {
	if len(v.Rows) == 0 {
		return json.Marshal(v.Text)
	}
	rows := make([]Row, len(v.Rows))
	for i, row := range v.Rows {
		rows[i] = maps.Clone(row)
		maps.DeleteFunc(rows[i], func(_ string, value Value) bool { return value.IsEmpty() })
	}
	return json.Marshal(map[string][]Row{"item": rows})
}

// UnmarshalJSON reads what the firewall holds. A shape that Portico never writes becomes a text, which equals nothing that Portico writes.
func (v *Value) UnmarshalJSON(data []byte) error {
	var table struct{ Item []json.RawMessage }
	if json.Unmarshal(data, &v.Text) == nil {
		return nil
	}
	if json.Unmarshal(data, &table) != nil {
		v.Text = string(data)
	}
	for _, text := range table.Item {
		if row := (Row{}); json.Unmarshal(text, &row) == nil { // Up to 2.6, an empty tag leaves "" in the list.
			v.Rows = append(v.Rows, row)
		}
	}
	return nil
}

// Definition holds the fields of a row as a user wrote them.
type Definition map[string]json.RawMessage

var fieldName = regexp.MustCompile(`^[a-z_][a-z0-9_.-]*$`)

// Row reads a definition as pfSense stores it when kubernetes-pfsense-controller passes it on: null, false and even
// true all leave a field empty. The fields that were true are returned too, since their author meant otherwise.
func (d Definition) Row() (row Row, wereTrue []string, err error) {
	row = Row{}
	for _, written := range slices.Sorted(maps.Keys(d)) {
		field, data := strings.ToLower(written), d[written]
		var value Value
		switch {
		case string(data) == "true":
			wereTrue = append(wereTrue, field)
		case slices.Contains([]string{"null", "false", "[]"}, string(bytes.Join(bytes.Fields(data), nil))):
		case data[0] == '{' || data[0] == '[':
			var nested []string
			if value.Rows, nested, err = parseTable(data); err != nil {
				return nil, nil, fmt.Errorf("%.80s: %w", field, err)
			}
			wereTrue = append(wereTrue, nested...)
		case json.Unmarshal(data, &value.Text) != nil:
			value.Text = string(data) // A number.
		}
		value.Text = strings.Trim(value.Text, "\t\r\n") // As pfSense does when it reads.
		if err := CheckField(field, value.Text); err != nil {
			return nil, nil, err
		}
		row[field] = value
	}
	return row, wereTrue, nil
}

func parseTable(data []byte) (rows []Row, wereTrue []string, err error) {
	var table map[string][]Definition
	err = json.Unmarshal(data, &table)
	definitions := table["item"]
	delete(table, "item")
	if err != nil || len(table) > 0 {
		return nil, nil, fmt.Errorf("write a table as %s", `{"item": [{...}, {...}]}`)
	}
	for _, definition := range definitions {
		row, nested, err := definition.Row()
		if err != nil {
			return nil, nil, err
		}
		if len(row.Differences(nil)) > 0 {
			rows = append(rows, row)
		}
		wereTrue = append(wereTrue, nested...)
	}
	return rows, wereTrue, nil
}

// CheckField refuses what would make config.xml unreadable. The error never holds the text, which may be a password.
func CheckField(field, text string) error {
	if !fieldName.MatchString(field) || field == "item" || strings.HasPrefix(field, ownFieldPrefix) {
		return fmt.Errorf("%.80q cannot be the name of a field; spell it as in config.xml", field)
	}
	if strings.ContainsFunc(text, func(r rune) bool {
		return (!unicode.IsPrint(r) && r != '\n' && r != '\t') || (r > unicode.MaxASCII && !strings.HasPrefix(field, "descr"))
	}) {
		return fmt.Errorf("%.80s holds a character that pfSense cannot store there; use printable ASCII", field)
	}
	return nil
}
