"""IR and spec in, exactly what each template prints out: names, roles and order."""
