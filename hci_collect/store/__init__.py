"""Journal, clock alignment and the HDF5 session file. Only this package knows the file layout."""
