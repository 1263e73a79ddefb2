"""Files in and out: tables, the report frame, atomic writes, provenance and errors."""
