"""The runner: protocols, metrics, statistics, reports, benchmarks and the command line."""
