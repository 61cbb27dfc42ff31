"""The groups of inputs that make up `IgnitionConfig`, and the rules between them."""
