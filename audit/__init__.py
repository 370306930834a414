"""The append-only log. It knows nothing of what its entries mean."""
