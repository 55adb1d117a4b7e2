package server

import (
	"github.com/tailrace-engine/tailrace/internal/daft"
	"github.com/tailrace-engine/tailrace/internal/storage"
)

var planCalls = map[string]handler{
	"pushdowns": handle(func(c *call, args planned) (any, error) { return args.Plan.Pushdowns(c.planning()) }),
	"explain":   handle(explain), "sql_outlines": handle(sqlOutlines), "sql_name": handle(sqlName), "storage_profile": handle(storageProfile),
}

func explain(c *call, args planned) (any, error) {
	relation, attachments, err := c.build(args.Plan)
	if err != nil {
		return nil, err
	}
	return c.session.Explain(c.ctx, relation, attachments...)
}

func sqlOutlines(_ *call, args struct{ Text string }) (any, error) { return daft.Outlines(args.Text) }

func sqlName(_ *call, args struct{ Text string }) (any, error) { return daft.ExprName(args.Text) }

// credentials is an access with its secrets apart, as package storage keeps those out of JSON.
type credentials struct {
	storage.Access
	KeyID, SecretKey, SessionToken, HubToken string
}

// storageProfile returns the number by which a plan names endpoints and credentials, so that it holds no secret.
func storageProfile(c *call, args credentials) (any, error) {
	args.S3.AccessKeyID, args.S3.SecretAccessKey, args.S3.SessionToken = args.KeyID, args.SecretKey, args.SessionToken
	args.HuggingFace.Token = args.HubToken
	return c.session.Storage().Profile(args.Access), nil
}
