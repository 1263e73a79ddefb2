"""`mien demo`: the whole loop on faces that mien draws itself."""
