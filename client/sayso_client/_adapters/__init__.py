"""What the framework adapters are made of."""
