"""Installs what `make synth` and `make test` need, inside the checkout."""
