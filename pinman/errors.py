"""The one exception that reaches users."""


class PinmanError(Exception):
    """pinman cannot start the job: wrong usage, an invalid policy, or nothing to audit.

    Trouble met during the job (a bad file, an outage) is part of the result instead.
    """
