package watch

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/sapwood/sapwood"
)

const (
	maxValue   = 2000 // bytes shown of a value
	maxNesting = 6
	maxMapKeys = 100 // a larger map shows only its size, since its keys would have to be sorted
)

// describe shows a value of the user's. Unlike fmt, it stops early in a camera
// frame or a cycle, and follows no pointer: what that leads to may be changing.
func describe(value any) string {
	if value == (sapwood.Image{}) {
		return "no image"
	}
	var d description
	d.add(reflect.ValueOf(value), 0)
	return clip(d.String(), maxValue)
}

type description struct {
	strings.Builder
	visits int // bounds the work where maps hold maps
}

func (d *description) full() bool { return d.Len() > maxValue || d.visits > maxValue }

func (d *description) add(value reflect.Value, depth int) {
	if value.Kind() == reflect.Interface {
		value = value.Elem()
	}
	if d.visits++; depth > maxNesting || d.full() {
		d.WriteString("…")
		return
	}
	if text, ok := ownWords(value); ok {
		d.WriteString(clip(text, maxValue))
		return
	}
	switch value.Kind() {
	case reflect.Invalid:
		d.WriteString("nil")
	case reflect.String:
		d.WriteString(strconv.Quote(clip(value.String(), maxValue)))
	case reflect.Float32, reflect.Float64:
		text := strconv.FormatFloat(value.Float(), 'g', 6, 64)
		if size := max(value.Float(), -value.Float()); size >= 1 { // a coordinate or a time needs its decimals
			text = fmt.Sprint(value)
		}
		d.WriteString(text)
	case reflect.Pointer, reflect.Func, reflect.Chan, reflect.UnsafePointer:
		if value.IsNil() {
			d.WriteString("nil")
		} else {
			d.WriteString("(" + value.Type().String() + ")")
		}
	case reflect.Slice, reflect.Array:
		d.list("[", "]", value.Len(), func(i int) { d.add(value.Index(i), depth+1) })
	case reflect.Struct:
		d.list("{", "}", value.NumField(), func(i int) {
			d.WriteString(value.Type().Field(i).Name + ": ")
			d.add(value.Field(i), depth+1)
		})
	case reflect.Map:
		d.addMap(value, depth)
	default:
		fmt.Fprint(d, value)
	}
}

func (d *description) addMap(value reflect.Value, depth int) {
	if value.Len() > maxMapKeys {
		fmt.Fprintf(d, "{%d entries}", value.Len())
		return
	}
	type pair struct {
		key   string
		value reflect.Value
	}
	var pairs []pair
	for key, value := range value.Seq2() {
		text := description{visits: d.visits}
		text.add(key, depth+1)
		d.visits, pairs = text.visits, append(pairs, pair{text.String(), value})
	}
	slices.SortFunc(pairs, func(a, b pair) int { return strings.Compare(a.key, b.key) })
	d.list("{", "}", len(pairs), func(i int) {
		d.WriteString(pairs[i].key + ": ")
		d.add(pairs[i].value, depth+1)
	})
}

func (d *description) list(opening, closing string, length int, add func(int)) {
	d.WriteString(opening)
	for i := 0; i < length && !d.full(); i++ {
		if i > 0 {
			d.WriteString(", ")
		}
		add(i)
	}
	d.WriteString(closing)
}

// ownWords asks an error, or a value that is not a pointer, to describe itself.
func ownWords(value reflect.Value) (string, bool) {
	if !value.IsValid() || !value.CanInterface() {
		return "", false
	}
	kind := value.Type()
	if kind.Implements(reflect.TypeFor[error]()) || kind.Kind() != reflect.Pointer && kind.Implements(reflect.TypeFor[fmt.Stringer]()) {
		return fmt.Sprint(value.Interface()), true // which survives a panic in the method
	}
	return "", false
}

// clip keeps the start of a text. It copies, so that the rest can be freed.
func clip(text string, bytes int) string {
	if len(text) <= bytes {
		return strings.Clone(text)
	}
	return strings.ToValidUTF8(text[:bytes], "") + "…"
}

// clipStart keeps the end.
func clipStart(text string, bytes int) string {
	if len(text) <= bytes {
		return strings.Clone(text)
	}
	return "…" + strings.ToValidUTF8(text[len(text)-bytes:], "")
}
