package server

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"reflect"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/klauspost/compress/zstd"

	"github.com/sapwood/sapwood/engine/openai/internal/wire"
)

// maxBraces keeps a small body from becoming a million empty messages in memory.
const maxBraces = 1 << 16

// labelParams say who asked, or where and how to bill, and change no answer.
var labelParams = []string{
	"user", "metadata", "safety_identifier", "service_tier", "prompt_cache_key", "prompt_cache_retention", "prompt_cache_options", "store",
}

// idleParams are not supported, but clients often send the value that turns each off.
var idleParams = map[string]any{
	"best_of": 1.0, "suffix": "", "modalities": []any{"text"}, "verbosity": "medium",
	"speed": 1.0, "instructions": "", "stream_format": "audio",
}

// readBody reads all of a request's body, within the limits on its size and time.
func (x *exchange) readBody() ([]byte, error) {
	tooLarge := rejectWith(http.StatusRequestEntityTooLarge, "", "the body is past the limit of %d bytes", x.maxBodyBytes)
	if x.request.ContentLength > x.maxBodyBytes {
		return nil, tooLarge
	}
	body, err := io.ReadAll(http.MaxBytesReader(x.writer, x.request.Body, x.maxBodyBytes))
	switch {
	case errors.As(err, new(*http.MaxBytesError)):
		return nil, tooLarge
	case errors.Is(err, os.ErrDeadlineExceeded):
		return nil, rejectWith(http.StatusRequestTimeout, "", "the body took longer than %v to arrive", stallTime)
	case err != nil:
		return nil, rejectWith(http.StatusBadRequest, "", "the body could not be read: %v", err)
	}
	_ = http.NewResponseController(x.writer).SetReadDeadline(time.Time{}) // it would cancel a long request
	if x.request.Header.Get("Content-Encoding") != "zstd" {               // which typesafe-sdk sends unasked, where Python has it
		return body, nil
	}

	const leastWindow = 8 << 20 // that RFC 9659 has every server take
	unpacker, err := zstd.NewReader(bytes.NewReader(body), zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(leastWindow))
	if err != nil {
		return nil, err
	}
	defer unpacker.Close()
	body, err = io.ReadAll(io.LimitReader(unpacker, x.maxBodyBytes+1))
	if err != nil {
		return nil, rejectWith(http.StatusBadRequest, "", "the body could not be decompressed as zstd: %v", err)
	}
	if int64(len(body)) > x.maxBodyBytes {
		return nil, tooLarge
	}
	return body, nil
}

// decode reads the body into a wire type. It refuses by name each parameter that the type
// lacks, unless that asks for nothing.
func (x *exchange) decode(into any) error {
	body, err := x.readBody()
	if err != nil {
		return err
	}
	params, err := paramsOf(bytes.TrimPrefix(body, []byte("\ufeff")))
	if err != nil {
		return err
	}
	maps.DeleteFunc(params, func(_ string, raw json.RawMessage) bool { return isAbsent(raw) })

	target := reflect.ValueOf(into).Elem()
	for _, field := range reflect.VisibleFields(target.Type()) {
		name := jsonName(field)
		if field.Anonymous || params[name] == nil {
			continue
		}
		if err := decodeParam(name, params[name], target.FieldByIndex(field.Index).Addr().Interface()); err != nil {
			return err
		}
		if err := checkMembers(name, params[name], field.Type); err != nil {
			return err
		}
		delete(params, name)
	}
	for _, name := range slices.Sorted(maps.Keys(params)) {
		if !slices.Contains(labelParams, name) && !isIdle(name, params[name]) {
			return unsupportedParam(name)
		}
	}
	return nil
}

// maxCommas bounds the items of lists, each of which takes many times its bytes once decoded.
const maxCommas = 1 << 21

func paramsOf(body []byte) (params map[string]json.RawMessage, _ error) {
	if !utf8.Valid(body) {
		return nil, rejectWith(http.StatusBadRequest, "", "the body is not UTF-8; send JSON in that encoding, uncompressed")
	}
	if bytes.Count(body, []byte("{")) > maxBraces {
		return nil, rejectWith(http.StatusRequestEntityTooLarge, "", "the body is past the limit of %d opening braces", maxBraces)
	}
	if bytes.Count(body, []byte(",")) > maxCommas {
		return nil, rejectWith(http.StatusRequestEntityTooLarge, "", "the body is past the limit of %d commas", maxCommas)
	}
	if err := json.Unmarshal(body, &params); errors.As(err, new(*json.SyntaxError)) {
		return nil, rejectWith(http.StatusBadRequest, "", "the body is not JSON: %v", err)
	}
	if params == nil {
		return nil, rejectWith(http.StatusBadRequest, "", "the body must be a JSON object")
	}
	return params, nil
}

func isAbsent(raw json.RawMessage) bool { return raw == nil || string(raw) == "null" }

func isIdle(name string, raw json.RawMessage) bool {
	var value any
	return json.Unmarshal(raw, &value) == nil && reflect.DeepEqual(value, idleParams[name])
}

func jsonName(field reflect.StructField) string {
	name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
	return name
}

// labelMembers change no answer, wherever in a parameter they are. Most are a reply's own,
// which clients send back with it.
var labelMembers = []string{
	"id", "index", "description", "title", "strict", "annotations", "parsed", "parsed_arguments", "cache_control",
	"metadata", "provider_specific_fields", "reasoning_details", "include_obfuscation", "prompt_cache_breakpoint", "phase", "status",
}

// checkMembers refuses by name what decoding a parameter as a type has dropped.
func checkMembers(param string, raw json.RawMessage, t reflect.Type) error {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Struct {
		var items []json.RawMessage
		_ = json.Unmarshal(raw, &items) // a string has none
		for i, item := range items {
			if err := checkMembers(fmt.Sprintf("%s[%d]", param, i), item, t.Elem()); err != nil {
				return err
			}
		}
	}
	if t.Kind() == reflect.Map && t.Elem().Kind() == reflect.Struct {
		var items map[string]json.RawMessage
		_ = json.Unmarshal(raw, &items) // it has been decoded once
		for _, key := range slices.Sorted(maps.Keys(items)) {
			if err := checkMembers(param+"."+key, items[key], t.Elem()); err != nil {
				return err
			}
		}
	}
	if t.Kind() != reflect.Struct || raw == nil {
		return nil
	}
	var members map[string]json.RawMessage
	_ = json.Unmarshal(raw, &members) // it has been decoded once
	for _, field := range reflect.VisibleFields(t) {
		if field.Anonymous {
			continue
		}
		name := jsonName(field)
		if err := checkMembers(param+"."+name, members[name], field.Type); err != nil {
			return err
		}
		delete(members, name)
	}
	for _, name := range slices.Sorted(maps.Keys(members)) {
		asksNothing := slices.Contains([]string{"null", "false", `""`, "[]", "{}"}, string(members[name]))
		if !asksNothing && !slices.Contains(labelMembers, name) {
			return unsupportedParam(param + "." + name)
		}
	}
	return nil
}

var stringsOrArrays = []reflect.Type{reflect.TypeFor[[]wire.Part](), reflect.TypeFor[[]wire.InputPart](), reflect.TypeFor[[]wire.Item]()}

// decodeParam reads valid JSON, and words a wrong type in JSON's terms.
func decodeParam(name string, raw json.RawMessage, into any) error {
	err := json.Unmarshal(raw, into)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		wanted := map[reflect.Kind]string{
			reflect.Bool: "true or false", reflect.Int: "a whole number", reflect.Int64: "a whole number of 64 bits",
			reflect.Float64: "a number", reflect.String: "a string", reflect.Slice: "an array", reflect.Struct: "an object",
			reflect.Map: "an object",
		}[wrong.Type.Kind()]
		if slices.Contains(stringsOrArrays, wrong.Type) {
			wanted = "a string or an array"
		}
		return rejectParam(strings.TrimSuffix(name+"."+wrong.Field, "."), "has a JSON %.40s where it needs %s", wrong.Value, wanted)
	}
	return err
}
