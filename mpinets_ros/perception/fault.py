"""A reason not to move, or not to accept something."""


class Fault(Exception):
    """`reason` is a code for programs, and `str(fault)` a sentence for people."""

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(message)
        self.reason = reason
