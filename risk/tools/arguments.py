"""Finding a tool's arguments under the names that different agents give them."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from risk.findings import enumerate_names, shorten, unparseable
from risk.paths import normalise
from risk.steps import Step
from risk.tools.shapes import Shape

PATHS = (
    *("file_path", "path", "paths", "absolute_path", "notebook_path", "target_file", "target_notebook"),
    *("file", "files", "filename", "file_paths", "relative_path"),
)
FOLDERS = ("dir_path", "directory", "dir", "folder", "target_directory", "relative_workspace_path")
WORKING_FOLDERS = ("cwd", "workdir", "working_directory", "working_dir")
URLS = ("url", "uri", "urls", "endpoint")
# Every relative path is joined to it, so without a limit the time would be quadratic.
MAX_FOLDER_LENGTH = 512


@dataclass(slots=True)
class Arguments:
    """Reads one call's arguments, and keeps a step for each doubt about them, which holds the call."""

    tool: str
    values: Mapping[str, Any]
    shape: Shape
    cwd: str | None = None
    doubts: list[Step] = field(default_factory=list)

    def doubt(self, message: str) -> None:
        self.doubts.append(unparseable(message, self.tool))

    def find(self, names: Collection[str]) -> list[tuple[str, Any]]:
        """Those given under any of the names, in any spelling: filePath is file_path."""
        wanted = set(map(fold_name, names))
        return [
            (key, value)
            for key, value in self.values.items()
            if value is not None and fold_name(key) in wanted
        ]

    def find_main(self, names: Collection[str], *, required: bool = True) -> list[tuple[str, Any]]:
        """The argument that says what the tool acts on. If there are two, the tool might use either."""
        names = [self.shape.argument] if self.shape.argument else names
        return self.find_one(names, required=required)

    def find_one(self, names: Collection[str], *, required: bool = True) -> list[tuple[str, Any]]:
        found = self.find(names)
        if required and not found:
            self.doubt(f"{shorten(self.tool)} has no {next(iter(names))}, so what it would do is unknown.")
        elif any(value != found[0][1] for _, value in found[1:]):
            keys = enumerate_names([key for key, _ in found])
            self.doubt(f"The arguments {keys} disagree, and the tool might use either.")
        return found

    def read_texts(self, found: list[tuple[str, Any]], *, many: bool = False) -> Iterator[tuple[str, str]]:
        """Each text with its argument's name. Unless `many` may be given, a list is read but doubted."""
        for key, value in found:
            items = list(value) if isinstance(value, list | tuple) else [value]
            texts = [item for item in items if isinstance(item, str)]
            if not texts or len(texts) < len(items) or not (many or isinstance(value, str)):
                self.doubt(f"The argument {shorten(key)} is not text.")
            yield from ((key, text) for text in texts)

    def enter_folder(self, names: Collection[str]) -> None:
        for _, folder in list(self.read_texts(self.find_one(names, required=False)))[:1]:
            self.enter(folder)

    def enter(self, folder: str) -> None:
        self.cwd = normalise(folder, self.cwd) if folder else self.cwd
        if self.cwd and len(self.cwd) > MAX_FOLDER_LENGTH:
            self.doubt("The name of the working folder is too long to follow.")
            self.cwd = f"{self.cwd[:MAX_FOLDER_LENGTH]}$REST"

    def is_set(self, names: Collection[str]) -> bool:
        return any(value and value != "false" for _, value in self.find(names))


def fold_name(name: str) -> str:
    return str(name).replace("_", "").replace("-", "").lower()
