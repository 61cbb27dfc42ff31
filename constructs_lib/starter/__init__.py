"""What `kubesynth init` writes."""
