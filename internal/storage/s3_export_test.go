package storage

import "context"

// MoveInS3 and CreateInS3IfAbsent show tests the operations that only a commit uses.
func (c *Client) MoveInS3(ctx context.Context, from File, to string) error {
	return c.s3.move(ctx, from, to)
}

func (c *Client) CreateInS3IfAbsent(ctx context.Context, path, data string) error {
	return c.s3.createIfAbsent(ctx, path, []byte(data))
}
