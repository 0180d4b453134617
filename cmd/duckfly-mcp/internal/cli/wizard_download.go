package cli

import (
	"context"
	"errors"

	"github.com/duckfly-mcp/duckfly-mcp/internal/fetch"
	"github.com/duckfly-mcp/duckfly-mcp/internal/httpclient"
)

// loadWithHelp calls load. While the download fails for lack of a certificate or a credential, it asks
// for that and tries again. It asks for each only once.
func (w *wizard) loadWithHelp(ctx context.Context, load func() error) error {
	asked := map[string]bool{}
	for {
		failure := load()
		if failure == nil || w.terminal == nil {
			return failure
		}
		flag := remedyFor(failure)
		if flag == "" || asked[flag] || w.get(flag).given() {
			return failure
		}
		asked[flag] = true
		w.app.warnf("%v", failure)
		if err := w.askRemedy(ctx, flag, load); err != nil {
			return err
		}
	}
}

// remedyFor returns the flag that may mend a failed download, or "".
func remedyFor(failure error) string {
	status, answered := errors.AsType[*fetch.StatusError](failure)
	switch fault := httpclient.TLSFault(failure); {
	case errors.Is(fault, httpclient.ErrUnknownAuthority):
		return "ca-cert"
	case errors.Is(fault, httpclient.ErrClientCertificate):
		return "client-cert"
	case answered && status.Elsewhere == nil && httpclient.IsRefusal(status.Code):
		return "spec-header"
	}
	return ""
}

func (w *wizard) askRemedy(ctx context.Context, flag string, load func() error) error {
	// An answer is blamed only if the download still fails in the same way.
	isMended := func() error {
		if err := load(); remedyFor(err) == flag {
			return err
		}
		return nil
	}
	switch flag {
	case "ca-cert":
		return w.ask(ctx, question{flag: flag, text: "The PEM file of the authority that signed the server's certificate", optional: true, check: func() error {
			if _, err := w.tlsFiles().Config(); err != nil {
				return err
			}
			return isMended()
		}})
	case "client-cert":
		return w.askClientCertificate(ctx)
	}
	err := w.terminal.Secret(ctx, "A header that the document's server accepts, as 'Name: value' (Enter for none)", func(answer string) error {
		if answer == "" {
			return nil
		}
		if err := w.get(flag).answer(answer); err != nil {
			return err
		}
		err := isMended()
		if err != nil {
			w.get(flag).clear()
			w.api.settings.SpecHeaders = nil
		}
		w.answeredSpecHeader = err == nil
		return err
	})
	// Kubernetes, for one, answers 401 where it would take a certificate.
	if spec := httpclient.ParseWebURL(w.api.settings.Spec); err != nil || w.get(flag).given() || spec == nil || spec.Scheme != "https" {
		return err
	}
	return w.askClientCertificate(ctx)
}

func (w *wizard) tlsFiles() httpclient.TLS {
	s := &w.api.settings
	return httpclient.TLS{CACert: s.CACert, ClientCert: s.ClientCert, ClientKey: s.ClientKey, Name: s.Name}
}

// askClientCertificate asks for the key too, unless the certificate's file has it.
func (w *wizard) askClientCertificate(ctx context.Context) error {
	check := func() error {
		_, err := w.tlsFiles().Config()
		return err
	}
	err := w.ask(ctx, question{flag: "client-cert", text: "The PEM file of a client certificate", optional: true, check: func() error {
		if err := check(); !errors.Is(err, httpclient.ErrNoKey) {
			return err
		}
		return nil
	}})
	if err != nil || check() == nil {
		return err
	}
	return w.ask(ctx, question{flag: "client-key", text: "The PEM file of its key", check: check})
}
