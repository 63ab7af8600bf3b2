package transport

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"strings"
)

// bind opens the port, and returns the address at which others reach it.
func bind(address, advertise string) (net.Listener, string, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, "", fmt.Errorf("cannot listen on %q: write HOST:PORT, such as 127.0.0.1:7070", address)
	}
	host = cmp.Or(host, "127.0.0.1")
	if advertise == "" && isWildcard(host) {
		if advertise, err = ownAddress(); err != nil {
			return nil, "", fmt.Errorf("cannot tell how others reach %q: %w; give an address to advertise", address, err)
		}
	}
	publicHost, publicPort, err := net.SplitHostPort(advertise)
	if err != nil {
		publicHost = strings.Trim(cmp.Or(advertise, host), "[]")
	}
	if _, err := strconv.ParseUint(cmp.Or(publicPort, "0"), 10, 16); err != nil || publicHost == "" || isWildcard(publicHost) {
		return nil, "", fmt.Errorf("cannot advertise %q: give the HOST or HOST:PORT at which others reach this process", advertise)
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(host, port))
	if err != nil {
		return nil, "", err
	}
	if publicPort == "" || publicPort == "0" {
		publicPort = strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
	}
	return listener, net.JoinHostPort(publicHost, publicPort), nil
}

func isWildcard(host string) bool {
	ip, err := netip.ParseAddr(host)
	return err == nil && ip.IsUnspecified()
}

// ownAddress returns the first address of this machine that others could reach, IPv4 before IPv6.
func ownAddress() (string, error) {
	addresses, err := net.InterfaceAddrs()
	if err != nil {
		return "", err
	}
	var v6 string
	for _, address := range addresses {
		if network, ok := address.(*net.IPNet); ok && network.IP.IsGlobalUnicast() {
			if network.IP.To4() != nil {
				return network.IP.String(), nil
			}
			v6 = cmp.Or(v6, network.IP.String())
		}
	}
	if v6 == "" {
		return "", errors.New("this machine has only loopback addresses")
	}
	return v6, nil
}
