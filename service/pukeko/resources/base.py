"""What every resource has, and a page of them."""

from collections.abc import Callable
from datetime import datetime
from typing import Annotated, ClassVar, Generic, Self, TypeVar

from pydantic import BaseModel, ConfigDict, Field
from pydantic.json_schema import SkipJsonSchema
from pydantic_core import to_jsonable_python

from pukeko.problems import Problem
from pukeko.store.records import Content, Json, Kind, Page, Resource, Status

Item = TypeVar("Item")
Row = TypeVar("Row")

# A field that is stored, and left out of answers.
Private = Annotated[Item, Field(exclude=True), SkipJsonSchema()]


class Answer(BaseModel):
    model_config = ConfigDict(json_schema_serialization_defaults_required=True)


class Items(Answer, Generic[Item]):
    items: list[Item]
    next: str | None = Field(default=None, description="Pass it as `after` for the next page.")

    @classmethod
    def of(cls, page: Page[Row], present: Callable[[Row], Item]) -> Self:
        after = None if page.next is None else str(page.next)
        return cls(items=[present(item) for item in page.items], next=after)


class ResourceAnswer(Answer):
    """A kind's first subclass has the fields that lists show, and its second the bulky ones."""

    kind: ClassVar[Kind]

    id: str
    name: str | None
    description: str | None
    tags: list[str]
    status: Status
    job: str | None = Field(description="The job that makes it, if it is long work.")
    error: Problem | None = Field(description="Why it failed.")
    project: str
    created_at: datetime
    created_by: str | None = Field(description="The name of the key that made it, or else its id.")

    @classmethod
    def of(cls, resource: Resource) -> Self:
        error = resource.error and Problem.recorded(resource.error)
        return cls.model_validate(resource.fields | vars(resource) | {"error": error})

    @classmethod
    def content(cls, blobs: dict[str, str] | None = None, **fields: object) -> Content:
        """Return some of its fields, and its staged blobs, as the store takes them."""
        if undeclared := fields.keys() - cls.model_fields.keys():
            raise TypeError(f"{cls.__name__} has no field {undeclared}.")
        brief = next(vars(base) for base in cls.__mro__ if "kind" in vars(base))
        stored: Json = to_jsonable_python(fields)
        listed = {name: stored.pop(name) for name in fields if name in brief["__annotations__"]}
        return Content(listed, stored, blobs or {})


AnyResource = TypeVar("AnyResource", bound=ResourceAnswer)
