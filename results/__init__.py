"""The committed summary; installed as `absa_lab_results`."""
