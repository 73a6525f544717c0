"""How to read a table, and what its columns are for."""

from pydantic import Field

from outsift.config.base import Settings


class ReadOptions(Settings):
    """Needed only where a file is ambiguous."""

    sheet: str = Field("", title="Sheet", description="The workbook's sheet to read.")


class ColumnOptions(Settings):
    """Roles that the user sets. The others are inferred."""

    target: str = Field("", title="Target column", description="The column that holds the labels.")
    id: str = Field("", title="Id column", description="The column that names each row.")
    group: str = Field("", title="Group column", description="Rows that share its value stay in one fold.")
    time: str = Field(
        "", title="Time column", description="Judge on later rows after training on earlier ones."
    )
    ignore: list[str] = Field([], title="Ignore", description="Columns not to learn from.")
    use: list[str] = Field([], title="Use", description="Columns to learn from, whatever they look like.")
