"""What only a person can say about how to read a file. Each interface asks in its own way."""

from pathlib import Path

from ssm_local.core.errors import SsmError
from ssm_local.core.remedies import option


class ReadingQuestionError(SsmError):
    """The answer is a value for the field `option` of `ReadOptions`."""

    def __init__(self, path: Path, option: str, cause: str, remedy: str) -> None:
        super().__init__(f"{path.name}: {cause}. {remedy[0].upper()}{remedy[1:]}.")
        self.path, self.option, self.cause, self.remedy = path, option, cause, remedy


class PasswordError(ReadingQuestionError):
    def __init__(self, path: Path, *, wrong: bool) -> None:
        cause = "the password is wrong" if wrong else "it is protected by a password"
        super().__init__(path, "password", cause, f"give it as {option('password')}")


class HiddenRowsError(ReadingQuestionError):
    def __init__(self, path: Path, cause: str) -> None:
        keep, omit = option("hidden_rows", "keep"), option("hidden_rows", "omit")
        super().__init__(path, "hidden_rows", cause, f"say whether they are data, with {keep} or {omit}")


class GuessedEncodingError(ReadingQuestionError):
    def __init__(self, path: Path, guess: str, sample: str, remedy: str = "") -> None:
        """`sample` lets a person judge the guess. It may hold cells, so the message leaves it out."""
        remedy = remedy or f"confirm it with {option('encoding', guess)}, or name the right one"
        super().__init__(path, "encoding", f"its encoding, {guess}, is a guess", remedy)
        self.guess, self.sample = guess, sample
