"""Installs Node, cdktf-cli and Terraform. It needs nothing but Python until it downloads."""
