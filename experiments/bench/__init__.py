"""Ours against the peers, in turn, on the same work."""
