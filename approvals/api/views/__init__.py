"""Each view validates its input, calls an action and presents the result."""
