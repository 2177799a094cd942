"""The errors that users are meant to see. Each message names the cause and the remedy."""


class FreshdexError(Exception):
    """The work failed for a reason that the user can act on. Commands exit with 1."""


class UsageError(FreshdexError, ValueError):
    """An argument or a setting is wrong. Commands exit with 2."""


class InputError(FreshdexError):
    """A file that the user gave can't be read as asked."""


class QueryError(UsageError):
    """A query only negates, or is past a stated limit."""


class OutOfTimeError(Exception):
    """A query's deadline has passed. Users never see it: their answer is cut short and says so."""


class NoIndexError(FreshdexError):
    """No index, or not the version asked for, has been built in this data folder."""


class DamagedError(FreshdexError):
    """A stored file is truncated or corrupt."""


class TooNewError(FreshdexError):
    """A stored file was written by a later release."""


class TooOldError(FreshdexError):
    """A derived file was written by an earlier release, and must be built again."""
