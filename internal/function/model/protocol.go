package model

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/tailrace-engine/tailrace/internal/function"
)

// protocol is one of OpenAI's two ways to ask a language model.
type protocol struct {
	path        string
	messagesKey string
	limitKey    string // of the most tokens in an answer
	content     func(p part) object
	// constrain has a request ask for JSON of a schema.
	constrain func(request object, schema any)
	// read returns the text of an answer, the model's words if it declined, and whether it was cut short.
	read func(answer gjson.Result) (text gjson.Result, refusal string, cut bool)
}

var chatCompletions = protocol{
	path: "/chat/completions", messagesKey: "messages", limitKey: "max_completion_tokens",
	content: func(p part) object {
		return [...]object{
			textPart:  {"type": "text", "text": p.content},
			imagePart: {"type": "image_url", "image_url": object{"url": p.content}},
			filePart:  {"type": "file", "file": object{"filename": p.name, "file_data": p.content}},
		}[p.kind]
	},
	constrain: func(request object, schema any) {
		request["response_format"] = object{"type": "json_schema", "json_schema": object{"name": "answer", "strict": true, "schema": schema}}
	},
	read: func(answer gjson.Result) (gjson.Result, string, bool) {
		choice := answer.Get("choices.0")
		return choice.Get("message.content"), choice.Get("message.refusal").Str, choice.Get("finish_reason").Str == "length"
	},
}

var responses = protocol{
	path: "/responses", messagesKey: "input", limitKey: "max_output_tokens",
	content: func(p part) object {
		return [...]object{
			textPart:  {"type": "input_text", "text": p.content},
			imagePart: {"type": "input_image", "image_url": p.content, "detail": "auto"},
			filePart:  {"type": "input_file", "filename": p.name, "file_data": p.content},
		}[p.kind]
	},
	constrain: func(request object, schema any) {
		request["text"] = object{"format": object{"type": "json_schema", "name": "answer", "strict": true, "schema": schema}}
	},
	read: func(answer gjson.Result) (text gjson.Result, refusal string, cut bool) {
		var joined strings.Builder
		for _, content := range answer.Get(`output.#(type=="message")#.content|@flatten`).Array() {
			if refusal += content.Get("refusal").Str; content.Get("type").Str == "output_text" {
				joined.WriteString(content.Get("text").Str)
				text = gjson.Result{Type: gjson.String, Str: joined.String()}
			}
		}
		return text, refusal, answer.Get("incomplete_details.reason").Str == "max_output_tokens"
	},
}

func (p protocol) messages(system string, parts []part) (messages []object) {
	if system != "" {
		messages = append(messages, object{"role": "system", "content": system})
	}
	content := make([]object, len(parts))
	for i, each := range parts {
		content[i] = p.content(each)
	}
	return append(messages, object{"role": "user", "content": content})
}

var errCut = errors.New("the answer was cut short: raise max_tokens")

// text returns what the model said. Plain text may end at the limit of tokens, but JSON must be whole.
func (p protocol) text(answer string, isJSON bool) (string, error) {
	switch text, refusal, cut := p.read(gjson.Parse(answer)); {
	case refusal != "":
		return "", fmt.Errorf("the model declines: %s", function.Brief(refusal))
	case cut && (isJSON || text.Str == ""):
		return "", errCut
	case text.Type != gjson.String:
		why := cmp.Or(gjson.Get(answer, "choices.0.finish_reason").Str, gjson.Get(answer, "status").Str, "unknown")
		return "", fmt.Errorf("the answer has no text, and its status is %s", function.Brief(why))
	default:
		return text.Str, nil
	}
}
