PATTERNS = ("sparse", "per-head", "local", "strided", "dense")
