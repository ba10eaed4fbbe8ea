"""What each `absa-lab` command does."""
