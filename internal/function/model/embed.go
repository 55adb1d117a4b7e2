package model

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"slices"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

const (
	maxDimensions = 1 << 16
	// OpenAI takes this many texts, and tokens, in one request.
	maxBatch, defaultBatchTokens = 2048, 300_000
	// denseBytesPerToken errs towards more tokens, since a request that has too many is refused.
	denseBytesPerToken = 3
)

// knownSizes has the sizes of OpenAI's own embeddings.
var knownSizes = map[string]int{"text-embedding-3-small": 1536, "text-embedding-3-large": 3072, "text-embedding-ada-002": 1536}

// embedder asks for embeddings.
type embedder struct {
	*endpoint
	dimensions int // asked for, or 0
	size       int // expected, or 0
}

func readEmbedder(pairs []function.Arg, defaultModel string, own ...string) embedder {
	e := embedder{endpoint: readEndpoint(pairs, defaultModel, append(own, "dimensions", "size")...)}
	e.dimensions = e.Int("dimensions", 0, 1, maxDimensions)
	if e.size = e.Int("size", e.dimensions, 1, maxDimensions); e.size == 0 {
		e.size = knownSizes[e.model]
	}
	return e
}

func (e embedder) result() types.Type {
	if e.size == 0 {
		return types.List(types.Float32)
	}
	return types.Embedding(types.Float32, e.size)
}

// embed returns the embeddings of a request that has so many inputs.
func (e embedder) embed(ctx context.Context, request object, inputs, textBytes int) ([][]float32, error) {
	if request["encoding_format"] = "float"; e.dimensions > 0 {
		request["dimensions"] = e.dimensions
	}
	answer, err := e.post(ctx, "/embeddings", request, textBytes)
	if err != nil {
		return nil, err
	}
	data, embeddings := gjson.Get(answer, "data").Array(), make([][]float32, inputs)
	if len(data) != inputs {
		return nil, fmt.Errorf("the answer has %d embeddings for %d inputs", len(data), inputs)
	}
	for _, item := range data {
		at := item.Get("index").Int()
		if at < 0 || at >= int64(inputs) || embeddings[at] != nil {
			return nil, errors.New("the answer's embeddings are not numbered as the inputs are")
		}
		if embeddings[at], err = e.numbers(item.Get("embedding")); err != nil {
			return nil, err
		}
	}
	return embeddings, nil
}

func (e embedder) numbers(list gjson.Result) ([]float32, error) {
	numbers, valid := make([]float32, 0, e.size), list.IsArray()
	list.ForEach(func(_, n gjson.Result) bool {
		numbers, valid = append(numbers, float32(n.Num)), valid && n.Type == gjson.Number && math.Abs(n.Num) <= math.MaxFloat32
		return valid
	})
	switch {
	case !valid || len(numbers) == 0:
		return nil, errors.New("the answer's embedding is not a list of numbers")
	case e.size > 0 && len(numbers) != e.size:
		return nil, fatal{fmt.Errorf("the model gives embeddings of %d numbers, and not of %d: correct the option dimensions or size", len(numbers), e.size)}
	}
	return numbers, nil
}

func embeddingValue(t types.Type, numbers []float32) types.Value {
	v := types.Value{Type: t, Items: make([]types.Value, len(numbers))}
	for i, n := range numbers {
		v.Items[i] = types.FloatValue(types.Float32, float64(n))
	}
	return v
}

func setEmbedding(result *vector.Vector, row int, numbers []float32) {
	elements := result.Children[0]
	at := elements.Grow(len(numbers))
	copy(vector.Values[float32](elements)[at:], numbers)
	vector.Values[vector.Span](result)[row] = vector.Span{Start: uint32(at), Len: uint32(len(numbers))}
}

func bindEmbedText(args []function.Arg) (function.Bound, error) {
	if len(args) < 1 || !function.Match(args[:1], types.String) {
		return function.Bound{}, function.Mismatch("VARCHAR, options")
	}
	e := readEmbedder(args[1:], "text-embedding-3-small", "batch_size", "batch_token_limit")
	most, room := e.Int("batch_size", 64, 1, maxBatch), denseBytesPerToken*e.Int("batch_token_limit", defaultBatchTokens, 1, maxTokens)
	c := call{
		name: "embed_text", args: []types.Type{types.String}, result: e.result(),
		concurrency: 8, batching: function.Batching{Least: most, Most: most},
		rows: func(b *batch, rows []int) error { return e.embedInBatches(b, rows, most, room) },
	}
	if text, isLiteral := args[0].Text(); isLiteral {
		c.concurrency, c.rows = 1, func(b *batch, rows []int) error { return e.embedLiteral(b, rows, text) }
	}
	return c.bind(args, e.Options)
}

// embedLiteral asks once for what a search compares every row with.
func (e embedder) embedLiteral(b *batch, rows []int, text string) error {
	if b.literal == nil {
		b.literal = sync.OnceValues(func() ([][]float32, error) { return e.embed(b.ctx, object{"input": []string{text}}, 1, len(text)) })
	}
	for _, row := range rows {
		embeddings, err := b.literal()
		if err != nil {
			return b.fail(err, rows...)
		}
		setEmbedding(b.result, row, embeddings[0])
	}
	return nil
}

// embedInBatches sends at most so many texts, and bytes, at a time.
func (e embedder) embedInBatches(b *batch, rows []int, most, room int) error {
	for len(rows) > 0 {
		n, size := 1, len(function.TextAt(b.args[0], rows[0]))
		for ; n < min(most, len(rows)); n++ {
			if size += len(function.TextAt(b.args[0], rows[n])); size > room {
				break
			}
		}
		if err := e.embedTexts(b, rows[:n]); err != nil {
			return err
		}
		rows = rows[n:]
	}
	return nil
}

// oneTextsFault has the statuses with which a server may refuse a request for the sake of one text. llama.cpp says 500.
var oneTextsFault = []int{http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity, http.StatusInternalServerError}

// embedTexts halves a request that is refused, so that only the texts that are at fault fail.
func (e embedder) embedTexts(b *batch, rows []int) error {
	texts, size := make([]string, len(rows)), 0
	for i, row := range rows {
		texts[i] = function.TextAt(b.args[0], row)
		size += len(texts[i])
	}
	embeddings, err := e.embed(b.ctx, object{"input": texts}, len(texts), size)
	if half := len(rows) / 2; half > 0 && slices.Contains(oneTextsFault, statusOf(err)) {
		if err := e.embedTexts(b, rows[:half]); err != nil {
			return err
		}
		return e.embedTexts(b, rows[half:])
	} else if err != nil {
		return b.fail(err, rows...)
	}
	for i, row := range rows {
		setEmbedding(b.result, row, embeddings[i])
	}
	return nil
}

// OpenAI embeds no images. This is the request that vLLM adds for them: a chat's messages in place of the input.
func bindEmbedImage(args []function.Arg) (function.Bound, error) {
	if len(args) < 1 || !isPicture(args[0].Type) {
		return function.Bound{}, function.Mismatch("an image or its file, options")
	}
	e := readEmbedder(args[1:], "")
	return eachRow("embed_image", function.Types(args[:1]), e.result(), func(ctx context.Context, args []types.Value) (types.Value, error) {
		picture, err := pictureOf(ctx, args[0])
		if err != nil {
			return types.Value{}, err
		}
		embeddings, err := e.embed(ctx, object{"messages": chatCompletions.messages("", []part{picture})}, 1, 0)
		if err != nil {
			return types.Value{}, err
		}
		return embeddingValue(e.result(), embeddings[0]), nil
	}).bind(args, e.Options)
}
