package bridge

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/mark3labs/mcp-go/mcp"
)

// mirrorArguments copies into headers the arguments that the tool's schema asks for. A client on stdio cannot.
func (b *Bridge) mirrorArguments(header http.Header, e *envelope) {
	var call struct{ Params json.RawMessage }
	b.mu.Lock()
	schema := b.schemas[e.Params.Name]
	b.mu.Unlock()
	if schema != nil && json.Unmarshal(e.raw, &call) == nil {
		for name, value := range mcp.GenerateParamHeaders(&mcp.Tool{RawInputSchema: schema}, call.Params) {
			header.Set(name, value)
		}
	}
}

// learnSchemas lists the tools, in the revision of a call whose headers did not fit.
func (b *Bridge) learnSchemas(ctx context.Context, e *envelope) error {
	list := parse(fmt.Appendf(nil, `{"jsonrpc":"2.0","id":0,"method":%q,"params":{"_meta":{%q:%q,%q:{}}}}`,
		mcp.MethodToolsList, mcp.MetaKeyProtocolVersion, e.Params.Meta.Version, mcp.MetaKeyClientCapabilities))
	return b.exchange(ctx, list, func(reply *envelope) {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.schemas = map[string]json.RawMessage{}
		for _, tool := range reply.Result.Tools {
			b.schemas[tool.Name] = tool.InputSchema
		}
	})
}

// send is exchange, once more with fresh headers if the gateway turned a call away for those.
func (b *Bridge) send(ctx context.Context, e *envelope, each func(*envelope)) error {
	mismatch := false
	err := b.exchange(ctx, e, func(reply *envelope) {
		if mismatch = e.Method == mcp.MethodToolsCall && reply.Error.Code == mcp.HEADER_MISMATCH; !mismatch {
			each(reply)
		}
	})
	if !mismatch {
		return err
	}
	if err := b.learnSchemas(ctx, e); err != nil {
		return unreached{err}
	}
	return b.exchange(ctx, e, each)
}
