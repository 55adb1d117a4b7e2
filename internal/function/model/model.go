// Package model declares the functions that ask a model behind an OpenAI-compatible endpoint.
//
// Each is a call that waits. Binding contacts nothing, so a result's type follows from the options alone. A plan never
// holds a key: it names an environment variable, or a storage profile. Requests go through [storage.Client.Post], which
// retries and paces them. A failure is either its rows' own, and falls under on_error, or one that every row would
// have, and ends the query.
package model

import "github.com/tailrace-engine/tailrace/internal/function"

// Functions returns the family's declarations. No example may reach a server.
func Functions() []function.Scalar {
	doc := function.Describe
	return []function.Scalar{
		{Name: "embed_text", Bind: bindEmbedText, Doc: doc("embed_text(text, option := value, ...)",
			"The embedding of a text.", "embed_text(NULL, dimensions := 256)", "NULL")},
		{Name: "embed_image", Bind: bindEmbedImage, Doc: doc("embed_image(image, model := name, option := value, ...)",
			"The embedding of an image, or of the BLOB of an image's file.", "embed_image(NULL)", "error: it needs the option model")},
		{Name: "classify_text", Bind: bindClassify("classify_text", false), Doc: doc("classify_text(text, labels, option := value, ...)",
			"The one of a list of labels that fits a text best.", "classify_text('Great!', []::VARCHAR[])", "error: there are no labels")},
		{Name: "classify_image", Bind: bindClassify("classify_image", true), Doc: doc("classify_image(image, labels, option := value, ...)",
			"The one of a list of labels that fits an image best.", "classify_image(NULL, ['cat', 'dog'])", "NULL")},
		{Name: "prompt", Bind: bindPrompt, Doc: doc("prompt(message, option := value, ...)",
			"A model's answer to a message: text, an image, a BLOB, a file, or a list or a row of those. It is text, or has the type of the option `returns`.",
			"typeof(prompt(NULL, returns := NULL::STRUCT(city VARCHAR)))", "STRUCT(city VARCHAR)")},
	}
}
