package daemon

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"net"
	"net/http"
	"sync"
	"time"

	ma "github.com/multiformats/go-multiaddr"

	"example.org/valid/internal/api"
	"example.org/valid/internal/fault"
	"example.org/valid/internal/nodedir"
	"example.org/valid/internal/web"
	"example.org/valid/p2p"
)

// ports gives a listener that asked for port 0 the port that it got last time,
// so that peers and scripts find a restarted node where it was.
type ports struct {
	earlier, bound map[string]string
	log            *slog.Logger
}

func (p *ports) bind(flag, asked string, listen func(addr string) (bound string, err error)) error {
	name := flag + " " + asked
	if earlier := p.earlier[name]; earlier != "" && earlier != asked {
		if bound, err := listen(earlier); err == nil {
			p.bound[name] = bound
			return nil
		}
		p.log.Warn("the port from last time is taken; taking another", "was", earlier)
	}
	bound, err := listen(asked)
	if err != nil {
		return fault.Invalid.Errorf("cannot listen on %s (%w): choose another address with %s", asked, err, nodedir.Names(flag))
	}
	p.bound[name] = bound
	return nil
}

// keepUnused remembers the ports of the listeners that this run leaves off.
func (p *ports) keepUnused() {
	all := map[string]string{}
	maps.Copy(all, p.earlier)
	maps.Copy(all, p.bound)
	p.bound = all
}

func (d *Daemon) listen(cfg config, ports *ports) error {
	for _, asked := range cfg.Listen {
		err := ports.bind("listen", asked, func(text string) (string, error) {
			addr, err := ma.NewMultiaddr(text)
			if err == nil {
				addr, err = p2p.Listen(d.Host, addr)
			}
			return addr.String(), err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (d *Daemon) serveHTTP(dir nodedir.Dir, cfg config, ports *ports) error {
	token, err := dir.EnsureToken()
	if err != nil {
		return err
	}
	server := api.NewServer(d.Node, api.Options{Token: token, OpenSubmissions: cfg.OpenSubmissions, Store: d.Store})
	pages := web.New(d.Node, token, d.Log)
	if d.API, err = d.serve(ports, "api", cfg.API, pages.Owner(server.Owner())); err == nil && cfg.Gateway != "" {
		d.Gateway, err = d.serve(ports, "gateway", cfg.Gateway, server.Public(pages.Public(server.Gateway())))
	}
	return err
}

// serve returns the URL at which this machine reaches the handler.
func (d *Daemon) serve(ports *ports, flag, asked string, handler http.Handler) (string, error) {
	var listener net.Listener
	err := ports.bind(flag, asked, func(addr string) (bound string, err error) {
		if listener, err = net.Listen("tcp", addr); err != nil {
			return "", err
		}
		return listener.Addr().String(), nil
	})
	if err != nil {
		return "", err
	}

	ctx, cancel := context.WithCancel(context.Background())
	gate := &gate{handler: handler}
	server := &http.Server{
		Handler:           gate,
		BaseContext:       func(net.Listener) context.Context { return ctx },
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    32 << 10,
		ErrorLog:          slog.NewLogLogger(d.Log.Handler(), slog.LevelWarn),
	}
	go func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			d.Log.Error("stopped serving HTTP", "addr", listener.Addr(), "error", err)
		}
	}()
	d.onClose(func() error {
		cancel()
		if d.Store.Failure() != nil {
			// The calls under way are answered, so that their callers learn why.
			drain, stop := context.WithTimeout(context.Background(), 2*time.Second)
			defer stop()
			_ = server.Shutdown(drain)
		}
		err := server.Close()
		gate.shut()
		return err
	})

	addr := *listener.Addr().(*net.TCPAddr)
	if addr.IP.IsUnspecified() {
		addr.IP = net.IPv4(127, 0, 0, 1)
	}
	return "http://" + addr.String(), nil
}

// A gate makes sure that no handler is running when the store closes.
type gate struct {
	handler http.Handler
	mu      sync.RWMutex
	closed  bool
}

func (g *gate) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	g.mu.RLock()
	defer g.mu.RUnlock()
	if g.closed {
		panic(http.ErrAbortHandler)
	}
	w.Header().Set("X-Content-Type-Options", "nosniff")
	g.handler.ServeHTTP(w, r)
}

func (g *gate) shut() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.closed = true
}
