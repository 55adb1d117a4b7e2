package daft

func modelFunctions() []family {
	return []family{
		each("embed_text embed_image classify_text classify_image tokenize_encode tokenize_decode", named),
		{"prompt": prompt},
	}
}

// prompt takes the parts of a message, and last a value of the answer's type, which for plain text is untyped.
func prompt(c *site, args []operand) term {
	last := len(args) - 1
	if last < 1 {
		return c.failf("it needs a message")
	}
	return c.withOptions("prompt", fn("row", terms(args[:last])...), varchar("returns"), null(args[last].Type))
}
