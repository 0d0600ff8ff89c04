"""Routes for API keys."""

from pukeko.api.routing import Admin, PredictCaller, new_router
from pukeko.app import keys
from pukeko.app.keys import CallerAnswer, KeyAnswer, KeyRequest, NewKey
from pukeko.resources.base import Items

router = new_router("keys")


@router.get("/caller")
async def get_caller(context: PredictCaller) -> CallerAnswer:
    """Who the server takes you for: your key, its scope, and your project. Any key may ask."""
    return keys.describe_caller(context)


@router.post("/keys", status_code=201)
async def create_key(context: Admin, body: KeyRequest) -> NewKey:
    """Another key. The first is made with `pukeko keys create`, since it locks the server."""
    return await keys.create(context, body)


@router.get("/keys")
async def list_keys(context: Admin) -> Items[KeyAnswer]:
    """Newest first, revoked ones too, on one page. A key in a project sees that project's."""
    return await keys.page(context)


@router.delete("/keys/{id}", status_code=204)
async def revoke_key(context: Admin, id: str) -> None:
    """It stays in the list, marked as revoked."""
    await keys.revoke(context, id)
