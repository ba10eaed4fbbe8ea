"""From unlabelled reviews to the topics that they praise and complain about."""
