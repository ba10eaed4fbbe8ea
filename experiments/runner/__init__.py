"""Plans runs, carries them out on this machine or a cluster, and keeps their records."""
