"""Files on disk: the cache, downloads, the model hub, and writing that loses nothing."""
