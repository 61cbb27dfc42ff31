"""Times kubesynth as whole processes. Run with `make bench`."""
