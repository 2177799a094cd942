"""The choices that a user has about conversion."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from pipelines.document import Selectors


@dataclass(frozen=True)
class ConvertOptions:
    """docs/settings.md names the setting behind each."""

    robot_name: str = "freshdex"
    content_selector: str = ""
    boilerplate_selector: str = ""
    converters: Mapping[str, str | None] = field(default_factory=dict)
    """The import path of a function for each MIME type or `.extension`; None turns one off."""
    timeout: float = 60
    memory_mb: int = 2048
    workers: int = 2
    in_worker: bool = False
    """Set by a worker process. HTML goes there only if it looks heavy, so it gets more checks."""

    @property
    def selectors(self) -> Selectors:
        return Selectors(self.content_selector, self.boilerplate_selector)
