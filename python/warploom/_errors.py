"""The exceptions. Each is also the built-in one that PyTorch or NumPy raises for the same mistake."""


class Error(RuntimeError):
    """The base of everything that Warploom raises."""


class InputError(Error, ValueError):
    """An argument breaks a rule. The message gives the rule and the values received."""


class InputTypeError(InputError, TypeError):
    """An argument has the wrong type or dtype."""


class LimitError(InputError, NotImplementedError):
    """The input may be sound, but is past a stated limit or needs what Warploom does not implement."""


class EnvironmentError(Error):
    """The machine lacks something: a driver, a supported GPU, memory."""


class InternalError(Error):
    """A bug in Warploom."""
