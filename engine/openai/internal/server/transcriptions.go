package server

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"
)

var transcriptionsRoute = route{http.MethodPost, "/v1/audio/transcriptions", "transcribe", (*handler).transcriptions}

const maxFields = 1000

// transcriptions answers to any model's name, since clients have whisper-1 built in.
func (h *handler) transcriptions(x *exchange) error {
	form, err := x.readForm()
	if err != nil {
		return err
	}
	if h.Transcribe == nil {
		return fmt.Errorf("%w: this server has no recognizer", errors.ErrUnsupported)
	}
	var file []byte
	var language, format string
	var hints []string
	for _, field := range form {
		switch value := string(field.value); {
		case field.name == "file":
			file = field.value
		case !utf8.ValidString(value):
			return rejectWith(http.StatusBadRequest, "", "the field %.100q is not UTF-8", field.name)
		case field.name == "language":
			language = value
		case field.name == "prompt", field.name == "keywords[]":
			hints = append(hints, value)
		case field.name == "response_format":
			format = value
		case !slices.Contains(idleFields, field.name) && !slices.Contains(idleFields, field.name+"="+strings.ToLower(value)):
			return unsupportedParam(field.name)
		}
	}
	if file == nil {
		return rejectParam("file", "is missing")
	}
	if !slices.Contains([]string{"", "json", "text"}, format) {
		return rejectParam("response_format", "is %.40q, and must be json or text, since this server has no timestamps", format)
	}
	heard, err := h.Transcribe(x.request.Context(), bytes.NewReader(file), language, strings.Join(hints, ", "))
	if err != nil {
		return err
	}
	if format == "text" {
		return x.write(http.StatusOK, "text/plain; charset=utf-8", []byte(heard.Text+"\n"))
	}
	return x.answer(map[string]string{"text": heard.Text})
}

// idleFields ask for nothing, with any value or with the one given.
var idleFields = []string{"model", "user", "temperature=0", "temperature=0.0", "stream=false", "chunking_strategy=auto"}

type formField struct {
	name  string
	value []byte
}

// readForm reads multipart/form-data, within the limits on any body.
func (x *exchange) readForm() (fields []formField, _ error) {
	body, err := x.readBody()
	if err != nil {
		return nil, err
	}
	kind, parameters, _ := mime.ParseMediaType(x.request.Header.Get("Content-Type")) // a wrong one has no kind
	if kind != "multipart/form-data" {
		return nil, rejectWith(http.StatusBadRequest, "", "the body must be multipart/form-data, with the recording as its file")
	}
	parts := multipart.NewReader(bytes.NewReader(body), parameters["boundary"])
	for len(fields) <= maxFields {
		part, err := parts.NextPart()
		if err == io.EOF { //nolint:errorlint // a form that is cut short wraps it
			return fields, nil
		}
		var value []byte
		if err == nil {
			value, err = io.ReadAll(part)
		}
		if err != nil {
			return nil, rejectWith(http.StatusBadRequest, "", "the form could not be read: %.200v", err)
		}
		fields = append(fields, formField{part.FormName(), value})
	}
	return nil, rejectWith(http.StatusRequestEntityTooLarge, "", "the form is past the limit of %d fields", maxFields)
}
