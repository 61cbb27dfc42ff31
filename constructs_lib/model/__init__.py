"""Plain Python values that the modules share. Nothing here starts Node."""
