package types

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"strings"
)

// The extension types that SQL has names for. They are Arrow's canonical ones, which Parquet gives too.
var (
	UUID = Type{Kind: KindBinary, Extension: &Extension{Name: "arrow.uuid"}}
	JSON = Type{Kind: KindString, Extension: &Extension{Name: "arrow.json"}}
)

// UUIDBytes is the length of a UUID.
const UUIDBytes = 16

// IsUUID reports whether t is [UUID].
func (t Type) IsUUID() bool { return t.isLabelledAs(UUID) }

// IsJSON reports whether t is [JSON].
func (t Type) IsJSON() bool { return t.isLabelledAs(JSON) }

func (t Type) isLabelledAs(o Type) bool {
	return t.Extension != nil && t.Kind == o.Kind && t.Extension.Name == o.Extension.Name
}

// parseUUID takes 32 hexadecimal digits, with hyphens among them and braces around them if there are any.
func parseUUID(text string) ([]byte, error) {
	if strings.HasPrefix(text, "{") && strings.HasSuffix(text, "}") {
		text = text[1 : len(text)-1]
	}
	value, err := hex.DecodeString(strings.ReplaceAll(text, "-", ""))
	if err != nil || len(value) != UUIDBytes {
		return nil, ErrSyntax
	}
	return value, nil
}

func appendUUID(dst, value []byte) []byte {
	for _, size := range [...]int{4, 2, 2, 2} {
		dst, value = append(hex.AppendEncode(dst, value[:size]), '-'), value[size:]
	}
	return hex.AppendEncode(dst, value)
}

func parseDocument(text string) ([]byte, error) {
	if document := []byte(text); json.Valid(document) {
		return document, nil
	}
	return nil, ErrSyntax
}

// appendDocument appends JSON on one line. What a file only claimed to be JSON becomes a string.
func appendDocument(dst, document []byte) []byte {
	compact := bytes.NewBuffer(dst)
	if json.Compact(compact, document) != nil {
		return appendJSONString(dst, document)
	}
	return compact.Bytes()
}
