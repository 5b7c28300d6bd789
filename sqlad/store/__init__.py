"""A model to and from validated bytes. Loading builds only the types that `Model` declares, and runs nothing."""
