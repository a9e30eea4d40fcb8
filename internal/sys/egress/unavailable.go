package egress

// UnavailableError means that this system cannot keep a process to its granted hosts.
type UnavailableError struct {
	Reason string
}

func (e *UnavailableError) Error() string {
	return "--host needs a network namespace, and " + e.Reason +
		". Grant --network in its place to allow every host, or grant no host"
}
