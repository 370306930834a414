"""The second purchase: an agent dislikes its own clips, and would pay to render them again."""

from sayso.demo.connection import Json
from sayso.demo.runs import Call, Run

MEDIA = "https://media.example.com"
SCENES = {"opening": 8, "close-up": 6, "logo": 4}
PRODUCTS = ("kettle", "backpack", "desk-lamp")


def make_a_film(run: Run) -> None:
    product = PRODUCTS[(run.number - 1) % len(PRODUCTS)]
    film = f"{product}-{run.number}"
    run.task = f"Make a short launch film for the new {product}."
    if not run.do(_storyboard(film, SCENES)) and not run.do(_storyboard(film, SCENES | {"opening": 4})):
        return
    run.do_together([_render(film, scene) for scene in SCENES])
    run.do_together([_render_again(film, scene) for scene in list(SCENES)[:2]])
    run.do(
        Call(
            "publish_video",
            {"film": film, "channel": "product-launches"},
            "The cut is ready, from the best clips that I have.",
            "Public at once.",
            attachments=[_clip(film, "final-cut")],
        )
    )


def _storyboard(film: str, scenes: dict[str, int]) -> Call:
    seconds = sum(scenes.values())
    return Call(
        "accept_storyboard",
        {"film": film, "scenes": [{"scene": scene, "seconds": length} for scene, length in scenes.items()]},
        f"The storyboard is ready: {len(scenes)} scenes, {seconds} seconds.",
        "Rendering starts, at 0.10 USD a second.",
        attachments=[{"name": "Storyboard", "media_type": "image/png", "url": f"{MEDIA}/{film}/board.png"}],
    )


def _render(film: str, scene: str) -> Call:
    arguments = {"film": film, "scene": scene, "seconds": SCENES[scene]}
    return Call("render_clip", arguments, "The first render of an accepted scene.", result="Rendered.")


def _render_again(film: str, scene: str) -> Call:
    return Call(
        "render_clip",
        _render(film, scene).arguments | {"redo": True},
        "My own quality check did not like the first render, so I set redo.",
        "Replaces the clip.",
        context={"quality findings": ["The light flickers at 0:03.", "The colours are a little cold."]},
        attachments=[_clip(film, scene)],
        result="Rendered again.",
    )


def _clip(film: str, name: str) -> Json:
    return {"name": f"{name}.mp4", "media_type": "video/mp4", "url": f"{MEDIA}/{film}/{name}.mp4"}
