"""Print lowered declarations through the templates, and write the files."""
