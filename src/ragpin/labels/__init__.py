"""Labels that pin text: the eval set, its lock, and migrations."""
