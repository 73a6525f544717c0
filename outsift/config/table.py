"""How to read a table, and what its columns are for."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from outsift.config.base import Settings, listed, lowered
from outsift.errors import InputError
from outsift.naming import setting

Columns = Annotated[list[str], BeforeValidator(listed)]
SEVERAL = ("ignore", "use", "predictions", "embeddings")  # the options that name any number of columns


class ReadOptions(Settings):
    """Needed only where a file is ambiguous."""

    query: str = Field(
        default="", title="Query", description="The SELECT to run, where the source is a database's URL."
    )
    sheet: str = Field(default="", title="Sheet", description="The workbook's sheet to read.")
    separator: str = Field(
        default="",
        title="Separator",
        description="What stands between cells: one character, `tab` or `space`.",
    )
    quote: str = Field(
        default="",
        title="Quote",
        description="What encloses a cell that holds the separator, if not \": ' or `none`.",
    )
    encoding: str = Field(default="", title="Encoding", description="A text file's encoding, such as cp1252.")
    header_row: str = Field(
        default="auto",
        title="Header row",
        description="The row that names the columns, counted from 1; `none` if there is no such row.",
    )
    decimal: Literal["auto", "point", "comma"] = Field(
        default="auto", title="Decimal mark", description="Whether one and a half is 1.5 or 1,5."
    )
    date_order: Literal["auto", "day-first", "month-first"] = Field(
        default="auto", title="Date order", description="Whether 01/02/2024 is in February or in January."
    )

    @field_validator("separator")
    @classmethod
    def _one_character(cls, value: str) -> str:
        value = {"tab": "\t", "\\t": "\t", "space": " "}.get(value, value)
        if len(value) > 1 or not value.isascii() or value.isalnum() or value in {'"', "'", "\0", "\r", "\n"}:
            raise ValueError("give one ASCII character such as ; or |, or the word tab or space.")
        return value

    @field_validator("quote")
    @classmethod
    def _known_quote(cls, value: str) -> str:
        value = {"double": '"', "single": "'"}.get(value, value)
        if value not in {"", '"', "'", "none"}:
            raise ValueError("give \" or ', or the word double, single or none.")
        return value

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, value: str) -> str:
        try:
            "x".encode(value or "utf-8")
        except (LookupError, UnicodeError):
            raise ValueError("give an encoding that Python knows, such as utf-8 or cp1252.") from None
        return value

    @field_validator("header_row")
    @classmethod
    def _row_number(cls, value: str) -> str:
        if value not in {"auto", "none"} and not (value.isdecimal() and int(value) > 0):
            raise ValueError("give a row number from 1, or the word auto or none.")
        return value


class ColumnOptions(Settings):
    """Roles that the user sets. The others are inferred."""

    target: str = Field(
        default="",
        title="Target column",
        description="The column that holds the labels, or the numbers to check.",
    )
    no_target: bool = Field(
        default=False, title="No target", description="The table has no labels: look for odd rows and cells."
    )
    task: Annotated[Literal["auto", "classes", "numbers"], BeforeValidator(lowered)] = Field(
        default="auto",
        title="Task",
        description="Whether the target holds classes or numbers. auto: numbers if nearby values have similar rows.",
    )
    id: str = Field(default="", title="Id column", description="The column that names each row.")
    group: str = Field(
        default="", title="Group column", description="Rows that share its value stay in one fold."
    )
    time: str = Field(
        default="", title="Time column", description="Judge on later rows after training on earlier ones."
    )
    ignore: Columns = Field(default=[], title="Ignore", description="Columns not to learn from.")
    use: Columns = Field(
        default=[], title="Use", description="Columns to learn from, whatever they look like."
    )
    predictions: Columns = Field(
        default=[],
        title="Predictions",
        description="Columns of your model's out-of-fold probabilities, each named for its class, or of its numbers.",
    )
    embeddings: Columns = Field(
        default=[],
        title="Embeddings",
        description="Columns of number lists, or the columns of numbers that make up one embedding.",
    )

    @model_validator(mode="after")
    def _a_target_or_none(self) -> Self:
        for key in ("target", "task", "predictions") if self.no_target else ():
            if getattr(self, key) != ColumnOptions.model_fields[key].default:
                raise InputError(f"Give {setting(key)} or {setting('no_target')}, not both.")
        return self

    def named(self) -> list[tuple[str, str]]:
        """Each option that is set, with the column that it names."""
        single = [(option, getattr(self, option)) for option in ("target", "id", "group", "time")]
        lists = [(option, name) for option in SEVERAL for name in getattr(self, option)]
        return [(option, name) for option, name in single + lists if name]
