"""What auditors use: search, exports, verification, erasure and oversight."""
