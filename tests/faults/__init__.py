"""The fault harness that scripts/faults runs. It starts everything that it kills, on loopback."""
