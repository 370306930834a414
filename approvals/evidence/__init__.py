"""What the log says about requests: exports, their verifier, the live comparison, erasure and the audit pages."""
