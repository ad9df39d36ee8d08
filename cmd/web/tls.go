package main

import (
	"crypto/tls"
	"fmt"
	"net"
)

type tlsFlags struct {
	TLSCert string `name:"tls-cert" and:"tls" placeholder:"FILE" help:"Serve HTTPS with this certificate chain, in PEM."`
	TLSKey  string `name:"tls-key" and:"tls" placeholder:"FILE" help:"The certificate's private key, in PEM."`
}

// secure adds TLS to a listener if the flags ask for it, and returns the scheme of its URLs.
func (f tlsFlags) secure(listener net.Listener) (_ net.Listener, scheme string, _ error) {
	if f.TLSCert == "" && f.TLSKey == "" {
		return listener, "http", nil
	}
	certificate, err := tls.LoadX509KeyPair(f.TLSCert, f.TLSKey)
	if err != nil {
		return nil, "", fmt.Errorf("--tls-cert %s with --tls-key %s: %w", f.TLSCert, f.TLSKey, err)
	}
	return tls.NewListener(listener, &tls.Config{Certificates: []tls.Certificate{certificate}}), "https", nil
}
