package storage

import "slices"

// Keyring is what a plan leaves out, and another process needs to reach the same files. It holds secrets.
// What a session takes from its environment is not in it: the other process looks in its own.
type Keyring struct {
	Accesses    []Access   // the session's own, and then that of each profile
	SecretURLs  [][]string // likewise
	TokenPrefix string
}

// Keyring returns all that the session's client has been told so far.
func (c *Client) Keyring() Keyring {
	k := Keyring{TokenPrefix: c.profiles.key()}
	c.profiles.mu.Lock()
	defer c.profiles.mu.Unlock()
	for _, client := range append([]*Client{c}, c.profiles.clients...) {
		config := &client.config
		k.Accesses = append(k.Accesses, Access{config.S3, config.HuggingFace, config.BearerToken, config.Timeout, config.Backoff, config.Attempts})
		client.web.mu.Lock()
		k.SecretURLs = append(k.SecretURLs, slices.Clone(client.web.secrets))
		client.web.mu.Unlock()
	}
	return k
}

// With returns a new client that reaches what the keyring's does, and is otherwise set up as c is.
func (c *Client) With(k Keyring) *Client {
	own := NewClient(c.config.with(k.Accesses[0]))
	own.profiles.prefix = k.TokenPrefix
	for _, access := range k.Accesses[1:] {
		own.addProfile(access)
	}
	for i, client := range append([]*Client{own}, own.profiles.clients...) {
		for _, address := range k.SecretURLs[i] {
			client.web.remember(address)
		}
	}
	return own
}

// WithoutSecrets returns a keyring that is fit to be saved.
func (k Keyring) WithoutSecrets() Keyring {
	bare := Keyring{Accesses: slices.Clone(k.Accesses), SecretURLs: make([][]string, len(k.Accesses))}
	for i := range bare.Accesses {
		a := &bare.Accesses[i]
		a.S3.AccessKeyID, a.S3.SecretAccessKey, a.S3.SessionToken, a.HuggingFace.Token, a.BearerToken = "", "", "", "", ""
	}
	return bare
}
