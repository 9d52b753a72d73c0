package job

import (
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// strict refuses unknown fields, but repairs bad UTF-8: a failure report must
// not be lost because a program's message was in another encoding.
var strict = json.JoinOptions(json.RejectUnknownMembers(true), jsontext.AllowInvalidUTF8(true), typedTimes)

// typedTimes reads times in any of stampLayouts.
var typedTimes = json.WithUnmarshalers(json.UnmarshalFromFunc(func(dec *jsontext.Decoder, t *time.Time) error {
	if dec.PeekKind() != '"' {
		return errors.ErrUnsupported // the usual decoder takes null, and refuses the rest
	}
	text, err := dec.ReadToken()
	if err == nil {
		*t, err = parseStamp(text.String())
	}
	return err
}))

// Decode reads the JSON of a request. Its error is an InvalidError that names the field.
func Decode[T any](text []byte) (T, error) {
	var value T
	if err := json.Unmarshal(text, &value, strict); err != nil {
		return value, explain(err)
	}
	return value, nil
}

// explain turns a decoder's error into one in the user's terms.
func explain(err error) error {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		switch {
		case errors.Is(err, jsontext.ErrDuplicateName):
			return Invalid(fieldPath(syntax.JSONPointer), "is given twice")
		case errors.Is(err, io.ErrUnexpectedEOF):
			return Invalid("", "not valid JSON: it ends too early")
		default:
			return Invalid("", fmt.Sprintf("not valid JSON at byte %d: %v", syntax.ByteOffset, syntax.Err))
		}
	}
	semantic, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		return Invalid("", err.Error())
	}
	field := fieldPath(semantic.JSONPointer)
	switch kind := semantic.GoType; {
	case errors.Is(err, json.ErrUnknownName):
		return Invalid(field, "unknown field")
	case kind == reflect.TypeFor[time.Time]() || kind == reflect.TypeFor[*time.Time]():
		return Invalid(field, "must be an RFC 3339 time with an offset, such as 2026-01-31T03:00:00Z")
	case kind == reflect.TypeFor[Duration]():
		return Invalid(field, `must be a duration with a unit, such as "90s"`)
	case kind == reflect.TypeFor[Command]():
		return Invalid(field, "must be a string or an array of strings")
	case kind == reflect.TypeFor[Status]() || kind == reflect.TypeFor[ID]():
		if semantic.JSONKind == '"' && semantic.Err != nil {
			return Invalid(field, semantic.Err.Error())
		}
		return Invalid(field, "must be a string")
	default:
		return Invalid(field, "must be "+jsonKind(kind))
	}
}

func jsonKind(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Pointer:
		return jsonKind(t.Elem())
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Slice:
		return "an array"
	case reflect.Struct, reflect.Map:
		return "a JSON object"
	default:
		return "a whole number within range"
	}
}

func fieldPath(pointer jsontext.Pointer) string {
	var names []string
	for name := range pointer.Tokens() {
		names = append(names, name)
	}
	return Cut(strings.ToValidUTF8(strings.Join(names, "."), "?"), MaxNameBytes)
}
