package advice

import (
	"context"
	"fmt"
	"mime"
	"net/http"
	"time"

	"github.com/duckfly-mcp/duckfly-mcp/internal/httpclient"
	"github.com/duckfly-mcp/duckfly-mcp/internal/secret"
)

const (
	maxProbedPaths = 3
	probeTimeout   = 10 * time.Second
)

// Probe sends GET requests that have no credentials. It follows no redirect and reads no body.
type Probe struct {
	Transport http.RoundTripper
	// Paths are those of operations that only read and have no path parameter. The first few are used.
	Paths []string
}

// outcome is what an answer shows. A greater one is better evidence that the base URL is right.
type outcome int

const (
	unreachable outcome = iota
	absent
	refused
	served
)

type answer struct {
	outcome outcome
	// text describes the answer. refusal describes one under the same base that asked for credentials, if any did.
	text, refusal string
}

// try returns the best answer to the paths under base.
func (p *Probe) try(ctx context.Context, base string) answer {
	var best answer
	refusal := ""
	for _, path := range p.Paths[:min(maxProbedPaths, len(p.Paths))] {
		a := p.get(ctx, base+path)
		if a.outcome == unreachable {
			return a
		}
		if a.outcome == refused && refusal == "" {
			refusal = a.text
		}
		if a.outcome > best.outcome {
			best = a
		}
	}
	best.refusal = refusal
	return best
}

func (p *Probe) get(ctx context.Context, address string) answer {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return answer{text: httpclient.WithoutURL(err).Error()}
	}
	request.Header.Set("Accept", "application/json, */*;q=0.5")
	response, err := p.Transport.RoundTrip(request)
	if err != nil {
		return answer{text: httpclient.WithoutURL(err).Error()}
	}
	_ = response.Body.Close()
	status := response.StatusCode
	text := fmt.Sprintf("GET %s answered %d", secret.ShowURL(address), status)
	mediaType, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type"))
	switch {
	case httpclient.IsRefusal(status):
		return answer{outcome: refused, text: text}
	case status == http.StatusNotFound, httpclient.IsRedirect(status):
		return answer{outcome: absent, text: text}
	case mediaType == "text/html":
		return answer{outcome: absent, text: text + " with a web page"}
	default:
		return answer{outcome: served, text: text}
	}
}
