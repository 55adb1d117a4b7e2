package model

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/function/cast"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// asker asks a language model.
type asker struct {
	*endpoint
	protocol
	system   string
	settings object
}

func readAsker(pairs []function.Arg, own ...string) asker {
	a := asker{
		endpoint: readEndpoint(pairs, "gpt-4o-mini", append(own, "system_message", "temperature", "max_tokens", "api")...),
		protocol: chatCompletions, settings: object{},
	}
	if a.Choice("api", "chat", "responses") == "responses" {
		a.protocol = responses
	}
	a.system = a.endpoint.text("system_message")
	if temperature := a.Float("temperature", -1, 0, 100); temperature >= 0 {
		a.settings["temperature"] = temperature
	}
	if limit := a.Int("max_tokens", 0, 1, maxTokens); limit > 0 {
		a.settings[a.limitKey] = limit
	}
	return a
}

// ask returns the text of an answer, which is to be JSON unless the schema is nil.
func (a asker) ask(ctx context.Context, system string, parts []part, schema json.RawMessage) (string, error) {
	request, size := object{a.messagesKey: a.messages(system, parts)}, len(system)+len(schema)
	maps.Copy(request, a.settings)
	if schema != nil {
		a.constrain(request, schema)
	}
	for _, p := range parts {
		if p.kind == textPart {
			size += len(p.content)
		}
	}
	answer, err := a.post(ctx, a.path, request, size)
	if err != nil {
		return "", err
	}
	return a.protocol.text(answer, schema != nil)
}

func bindPrompt(args []function.Arg) (function.Bound, error) {
	if len(args) < 1 || !isMessage(args[0].Type) {
		return function.Bound{}, function.Mismatch("text, an image, a BLOB, a file, or a list or a row of those, options")
	}
	pairs, returns := takeType(args[1:], "returns")
	a := readAsker(pairs, "returns", "schema", "image_urls")
	form, imageURLs := readForm(a.endpoint, returns), a.Choice("image_urls", "false", "true") == "true"
	return eachRow("prompt", function.Types(args[:1]), form.result, func(ctx context.Context, args []types.Value) (types.Value, error) {
		values := pieces(args[0])
		if len(values) == 0 || slices.ContainsFunc(values, func(v types.Value) bool { return v.Null }) {
			return types.NullValue(form.result), nil
		}
		parts := make([]part, len(values))
		for i, v := range values {
			var err error
			if parts[i], err = partOf(ctx, v); err != nil {
				return types.Value{}, err
			}
			if imageURLs && v.Type.Kind == types.KindString && isImageURL(parts[i].content) {
				parts[i].kind = imagePart
			}
		}
		text, err := a.ask(ctx, a.system, parts, form.schema)
		if err != nil {
			return types.Value{}, err
		}
		return form.read(text)
	}).bind(args, a.Options)
}

// takeType returns the type of an option that is a NULL, which is how SQL can pass a type, and the other options.
func takeType(pairs []function.Arg, option string) ([]function.Arg, types.Type) {
	for i := 0; i+1 < len(pairs); i += 2 {
		if name, _ := pairs[i].Text(); strings.EqualFold(name, option) && pairs[i+1].IsNull() {
			return slices.Concat(pairs[:i], pairs[i+2:]), pairs[i+1].Type
		}
	}
	return pairs, types.Null
}

func bindClassify(name string, ofImages bool) function.Binder {
	labelsType, subject, what := types.List(types.String), partOf, "text"
	if ofImages {
		subject, what = pictureOf, "image"
	}
	return func(args []function.Arg) (function.Bound, error) {
		if len(args) < 2 || ofImages && !isPicture(args[0].Type) || !ofImages && !function.Match(args[:1], types.String) || !isLabels(args[1].Type) {
			return function.Bound{}, function.Mismatch(what + ", VARCHAR[], options")
		}
		a, wanted := readAsker(args[2:]), []types.Type{types.String, labelsType}
		if ofImages {
			wanted[0] = args[0].Type
		}
		instruction := cmp.Or(a.system, "Choose the label that fits the user's "+what+" best.")
		return eachRow(name, wanted, types.String, func(ctx context.Context, args []types.Value) (types.Value, error) {
			p, err := subject(ctx, args[0])
			if err != nil {
				return types.Value{}, err
			}
			return a.classify(ctx, instruction, p, args[1].Items)
		}).bind(args, a.Options)
	}
}

func isLabels(t types.Type) bool {
	if t.Kind == types.KindList || t.Kind == types.KindFixedList {
		return t.Elem().Kind == types.KindString || t.Elem().Kind == types.KindNull
	}
	return t.Kind == types.KindNull
}

// classify keeps the subject apart from the instruction, and has the server allow only the labels.
func (a asker) classify(ctx context.Context, instruction string, subject part, given []types.Value) (types.Value, error) {
	var labels []string
	for _, label := range given {
		if !label.Null {
			labels = append(labels, string(label.Bytes))
		}
	}
	if len(labels) == 0 {
		return types.Value{}, errors.New("there are no labels")
	}
	list := mustMarshal(labels)
	schema := objectSchema([]string{"label"}, []json.RawMessage{mustMarshal(object{"type": "string", "enum": list})})
	text, err := a.ask(ctx, fmt.Sprintf(`%s The labels are %s. Answer in JSON, as {"label": "..."}.`, instruction, list), []part{subject}, schema)
	if err != nil {
		return types.Value{}, err
	}
	if label := gjson.Get(text, "label"); cast.ValidJSON(text) && label.Type == gjson.String && slices.Contains(labels, label.Str) {
		return types.StringValue(label.Str), nil
	}
	return types.Value{}, fmt.Errorf("the answer %s is none of the labels", function.Brief(text))
}
