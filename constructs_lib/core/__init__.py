"""What every module stands on: the stack, addresses, text, side files and PKI."""
