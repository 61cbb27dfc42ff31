"""Why an operation stops. Commands print these without a traceback."""


class OperationError(Exception):
    pass


class UnreachableError(OperationError):
    """No answer came, which is normal for a while when a machine is being replaced."""


class BusyError(UnreachableError):
    """The API is up, but asks to be called again: it is overloaded, or filling its caches."""
