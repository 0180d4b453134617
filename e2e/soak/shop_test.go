package soak_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/duckfly-mcp/duckfly-mcp/tools/testkit"
)

const (
	shopDocument = `{"openapi":"3.1.0","info":{"title":"Shop","version":"1"},"security":[{"user":[]}],
"components":{"securitySchemes":{"user":{"type":"oauth2","flows":{"authorizationCode":{"authorizationUrl":"ISSUER/authorize","tokenUrl":"ISSUER/token"}}}}},
"paths":{
 "/pages/{id}":{"get":{"operationId":"pages","parameters":[{"name":"at","in":"query","schema":{"type":"string"}}]}},
 "/long/{id}":{"get":{"operationId":"long"}},
 "/orders/{id}":{"post":{"operationId":"order"}},
 "/echo":{"get":{"operationId":"echo"}},
 "/turn/0":{"get":{"operationId":"turn0"}},"/turn/1":{"get":{"operationId":"turn1"}},
 "/private/overlay":{"get":{"operationId":"hiddenByOverlay"}},"/private/policy":{"get":{"operationId":"hiddenByPolicy"}}}}`

	// shopOverlay makes echo send the round's number. Without it, pages cannot be paged.
	shopOverlay = `{"overlay":"1.1.0","info":{"title":"Round","version":"1"},"actions":[
{"target":"$.paths['/echo'].get","update":{"parameters":[{"name":"round","in":"query","required":true,"schema":{"type":"integer","default":%d}}]}},
{"target":"$.paths['/pages/{id}'].get","update":{"x-mcp-paging":{"style":"token","argument":"at","next":"resume"}}},
{"target":"$.paths['/private/overlay'].get","update":{"x-mcp":false}}]}`

	// shopPolicy hides turn0 and turn1 in turn.
	shopPolicy = `{"rules":[{"exclude":["hiddenByPolicy","turn%d"]}]}`

	pagesPerList, itemsPerPage = 3, 20
	longItems                  = 5000
)

// A shop is an API that behaves well, and wants a token of its issuer. Each reply has the id of its request.
type shop struct {
	*httptest.Server
	issuer *testkit.Issuer
	// orders has the id of each order that was placed.
	orders sync.Map
}

func startShop(t *testing.T) *shop {
	s := &shop{issuer: testkit.NewIssuer(t)}
	routes := http.NewServeMux()
	routes.HandleFunc("/private/", func(_ http.ResponseWriter, r *http.Request) { t.Errorf("%s was called", r.URL) })
	routes.HandleFunc("/turn/", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `"allowed"`) })
	routes.HandleFunc("/echo", func(w http.ResponseWriter, r *http.Request) { fmt.Fprintf(w, `{"round":%s}`, r.FormValue("round")) })
	routes.HandleFunc("/long/{id}", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"items":[%s"last of %s"]}`, strings.Repeat(`"one of many items",`, longItems-1), r.PathValue("id"))
	})
	routes.HandleFunc("POST /orders/{id}", func(w http.ResponseWriter, r *http.Request) {
		if _, isRepeat := s.orders.LoadOrStore(r.PathValue("id"), true); isRepeat {
			t.Errorf("order %s was placed twice", r.PathValue("id"))
		}
		fmt.Fprintf(w, `{"placed":true,"receipt":"for %s"}`, r.PathValue("id"))
	})
	routes.HandleFunc("/pages/{id}", servePage)
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, ok := s.issuer.Scopes(r); !ok {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		routes.ServeHTTP(w, r)
	}))
	t.Cleanup(s.Close)
	return s
}

func servePage(w http.ResponseWriter, r *http.Request) {
	page, _ := strconv.Atoi(r.FormValue("at"))
	items := make([]string, itemsPerPage)
	for i := range items {
		items[i] = fmt.Sprintf(`{"id":%d,"list":%q}`, page*itemsPerPage+i, r.PathValue("id"))
	}
	resume := "null"
	if page+1 < pagesPerList {
		resume = fmt.Sprintf(`"%d"`, page+1)
	}
	fmt.Fprintf(w, `{"items":[%s],"resume":%s}`, strings.Join(items, ","), resume)
}
