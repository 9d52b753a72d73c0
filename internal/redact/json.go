package redact

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json/jsontext"
)

// JSON returns a compact copy of v with every string masked, names included, and
// the values of secret-named members hidden. A number stays as it is written unless
// it is a password, a secret or an API key. An empty v is returned as it is.
func (m *Masker) JSON(v jsontext.Value) (jsontext.Value, error) {
	if len(v) == 0 {
		return v, nil
	}
	out := bytes.NewBuffer(make([]byte, 0, len(v)+1))
	c := jsonCopy{
		masker: m,
		in:     jsontext.NewDecoder(bytes.NewBuffer(v), jsontext.AllowInvalidUTF8(true)),
		out:    jsontext.NewEncoder(out),
	}
	if _, err := c.value(plainKind, nil); err != nil {
		return nil, fmt.Errorf("invalid JSON: %w", err)
	}
	if _, err := c.in.ReadToken(); !errors.Is(err, io.EOF) {
		return nil, errors.New("invalid JSON: text follows the value")
	}
	return bytes.TrimSuffix(out.Bytes(), []byte("\n")), nil
}

type jsonCopy struct {
	masker  *Masker
	in      *jsontext.Decoder
	out     *jsontext.Encoder
	renamed int
}

// value copies one value that has a name of kind k, and returns it if it is a
// string. An array's elements share list, since the array may be an argv.
func (c *jsonCopy) value(k kind, list *argv) (string, error) {
	token, err := c.in.ReadToken()
	if err != nil {
		return "", err
	}
	switch token.Kind() {
	case '"':
		text := token.String()
		if list != nil {
			text = list.mask(text)
		}
		text = c.masker.field(k, text)
		return text, c.out.WriteToken(jsontext.String(text))
	case '{':
		return "", c.container(token, '}', c.members(k))
	case '[':
		var elements argv
		return "", c.container(token, ']', func() error {
			_, err := c.value(k, &elements)
			return err
		})
	case '0':
		if k >= secretKind {
			token = jsontext.String(Mask)
		}
	default:
	}
	return "", c.out.WriteToken(token)
}

func (c *jsonCopy) container(open jsontext.Token, end jsontext.Kind, item func() error) error {
	err := c.out.WriteToken(open)
	for err == nil && c.in.PeekKind() != end {
		err = item()
	}
	if err == nil {
		_, err = c.value(plainKind, nil) // the closing token
	}
	return err
}

// members returns the function that copies the next member of an object named with kind outer.
func (c *jsonCopy) members(outer kind) func() error {
	inherited := plainKind
	if outer >= tokenKind {
		inherited = tokenKind // the strings in a secret are secret; its numbers may be counts
	}
	described := plainKind // by the name in {"name": "DB_PASSWORD", "value": …}
	return func() error {
		token, err := c.in.ReadToken()
		if err != nil {
			return err
		}
		name := token.String()
		if err := c.writeName(c.masker.Text(name)); err != nil {
			return err
		}
		k := max(kindOf(name), inherited)
		if name == "value" {
			k = max(k, described)
		}
		text, err := c.value(k, nil)
		if name == "name" {
			described = kindOf(text)
		}
		return err
	}
}

// writeName numbers a name that masking made equal to an earlier one, so that no member is lost.
func (c *jsonCopy) writeName(name string) error {
	err := c.out.WriteToken(jsontext.String(name))
	for errors.Is(err, jsontext.ErrDuplicateName) {
		c.renamed++
		err = c.out.WriteToken(jsontext.String(fmt.Sprintf("%s (%d)", name, c.renamed+1)))
	}
	return err
}
