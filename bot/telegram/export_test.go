package telegram

import "net/http"

// Transport lets a test check the proxy, and trust its own certificate.
func (p *Platform) Transport() *http.Transport { return p.transport }

// Render is the markup for a text.
var Render = render
