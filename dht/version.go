package dht

// Version names the stream protocol that this package speaks, as it follows a
// network's Prefix.
func Version() string { return protocolSuffix }
