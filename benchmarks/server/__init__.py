"""How quick a running server is, beside a stock Django one. docs/performance.md has the method."""
