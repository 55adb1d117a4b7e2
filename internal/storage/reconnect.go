package storage

// Reconnect has later requests to S3 find their settings and credentials anew, as after a change of the environment.
func (c *Client) Reconnect() {
	c.profiles.mu.Lock()
	defer c.profiles.mu.Unlock()
	for _, client := range append([]*Client{c}, c.profiles.clients...) {
		client.s3.close()
		client.s3.regions.Clear()
		client.s3.mu.Lock()
		client.s3.session = nil
		client.s3.mu.Unlock()
	}
}
