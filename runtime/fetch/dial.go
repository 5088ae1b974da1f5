package fetch

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"slices"
	"time"

	"scrape/runtime/fetch/polite"
	"scrape/runtime/fetch/retry"
)

// Network is how connections are made. Its zero value uses the system's resolver and sockets.
type Network struct {
	// Builtin returns the address of a site that lives in this process, or "" for any other host.
	Builtin func(host string) (address string, err error)
	Resolve func(ctx context.Context, host string) ([]netip.Addr, error)
	Dial    func(ctx context.Context, address netip.AddrPort) (net.Conn, error)
	// MayBePrivate, if set, names the only hosts that may have a private address, whoever asks for them.
	MayBePrivate func(host string) bool
	// Slots, if set, bounds the requests under way by its capacity.
	Slots chan struct{}
	// MaySend, if set, is asked before each write: a process that was paused may have lost its turn at a host.
	MaySend func() bool
}

// errLapsed ends an exchange before anything is sent. The request is to wait at its gate again, under the next lease.
var errLapsed = errors.New("this process's lease has lapsed")

type guardedConn struct {
	net.Conn
	maySend func() bool
}

func (c guardedConn) Write(data []byte) (int, error) {
	if !c.maySend() {
		return 0, errLapsed
	}
	return c.Conn.Write(data)
}

// takeSlot takes a new start at the host's gate if it has had to wait.
func (n Network) takeSlot(ctx context.Context, permit *polite.Permit) error {
	select {
	case n.Slots <- struct{}{}:
		return nil
	default:
	}
	select {
	case n.Slots <- struct{}{}:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	_ = retry.Sleep(ctx, permit.Resend()) // the caller has a slot to free, and its request meets the same end
	return nil
}

var errPrivateAddress = errors.New("a public page may not lead to a private address")

// confines reports whether a host must be public although no public page has led to it.
func (n Network) confines(host string) bool {
	return n.MayBePrivate != nil && !n.MayBePrivate(host) && !n.isBuiltin(host)
}

// privateRefusal is the failure of a request that had to be for a public address.
func (h *hop) privateRefusal() *Error {
	if h.isConfined {
		return failure(Limit, h.url, "refused: a private address, which the command line does not allow (--allow %s)", h.url.Host)
	}
	return failure(Limit, h.url, "refused: %v", errPrivateAddress)
}

// nextAddressAfter is how long one of a host's addresses is tried alone (RFC 8305).
const nextAddressAfter = 300 * time.Millisecond

// connect dials the very addresses that it checked, so that DNS cannot change its answer in between.
func (n Network) connect(ctx context.Context, hostPort string, publicOnly bool) (net.Conn, error) {
	host, _, err := net.SplitHostPort(hostPort)
	if err != nil {
		return nil, err
	}
	if n.Builtin != nil {
		if builtin, err := n.Builtin(host); err != nil {
			return nil, err
		} else if builtin != "" {
			hostPort = builtin
		}
	}
	host, service, _ := net.SplitHostPort(hostPort)
	port, err := net.LookupPort("tcp", service)
	if err != nil {
		return nil, err
	}
	addresses, err := n.resolve(ctx, host)
	if err != nil {
		return nil, err
	}
	if publicOnly {
		addresses = slices.DeleteFunc(addresses, isPrivate)
		if len(addresses) == 0 {
			return nil, errPrivateAddress
		}
	}
	conn, err := n.dialFirst(ctx, addresses, uint16(port))
	if err == nil && n.MaySend != nil {
		conn = guardedConn{conn, n.MaySend}
	}
	return conn, err
}

func (n Network) resolve(ctx context.Context, host string) ([]netip.Addr, error) {
	if address, err := netip.ParseAddr(host); err == nil {
		return []netip.Addr{address}, nil
	}
	if n.Resolve != nil {
		return n.Resolve(ctx, host)
	}
	return names.resolve(ctx, host, systemLookUp)
}

// isBuiltin reports whether a host lives in this process, where no proxy could reach it.
func (n Network) isBuiltin(host string) bool {
	if n.Builtin == nil {
		return false
	}
	address, _ := n.Builtin(host) // connect reports it
	return address != ""
}

// dialFirst tries the addresses in turn, overlapping slow ones, and returns the first connection made.
func (n Network) dialFirst(ctx context.Context, addresses []netip.Addr, port uint16) (net.Conn, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	type result struct {
		conn net.Conn
		err  error
	}
	results := make(chan result)
	err := errors.New("the host has no address")
	for pending := 0; pending > 0 || len(addresses) > 0; {
		var impatient <-chan time.Time
		if len(addresses) > 0 {
			address := netip.AddrPortFrom(addresses[0].Unmap(), port)
			addresses, pending, impatient = addresses[1:], pending+1, time.After(nextAddressAfter)
			go func() {
				conn, err := n.dial(ctx, address)
				select {
				case results <- result{conn, err}:
				case <-ctx.Done():
					if err == nil {
						_ = conn.Close()
					}
				}
			}()
		}
		select {
		case r := <-results:
			if r.err == nil {
				return r.conn, nil
			}
			pending, err = pending-1, r.err
		case <-impatient:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return nil, err
}

func (n Network) dial(ctx context.Context, address netip.AddrPort) (net.Conn, error) {
	if n.Dial != nil {
		return n.Dial(ctx, address)
	}
	return (&net.Dialer{}).DialContext(ctx, "tcp", address.String())
}

var (
	nat64Range = netip.MustParsePrefix("64:ff9b::/96")
	// reservedRanges are not reachable on the internet, though netip does not call them private.
	reservedRanges = []netip.Prefix{
		netip.MustParsePrefix("0.0.0.0/8"), netip.MustParsePrefix("100.64.0.0/10"),
		netip.MustParsePrefix("192.0.0.0/24"), netip.MustParsePrefix("198.18.0.0/15"),
		netip.MustParsePrefix("240.0.0.0/4"), netip.MustParsePrefix("::/96"),
		netip.MustParsePrefix("64:ff9b:1::/48"), netip.MustParsePrefix("fec0::/10"),
	}
)

func isPrivate(address netip.Addr) bool {
	address = address.Unmap().WithZone("")
	if nat64Range.Contains(address) {
		address = netip.AddrFrom4([4]byte(address.AsSlice()[12:]))
	}
	return !address.IsGlobalUnicast() || address.IsPrivate() ||
		slices.ContainsFunc(reservedRanges, func(r netip.Prefix) bool { return r.Contains(address) })
}

func isPublicConn(conn net.Conn) bool {
	address, ok := conn.RemoteAddr().(*net.TCPAddr)
	return ok && !isPrivate(address.AddrPort().Addr())
}
