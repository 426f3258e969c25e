"""Draw docs/pictures again. Each page saves its own, and the README's shows its three examples."""

import tempfile
from contextlib import chdir
from types import SimpleNamespace

import numpy as np
from matplotlib import pyplot
from PIL import Image

from docs.tools import pages
from patternkit import series

BLUE, ORANGE, GREY = "#0072b2", "#d55e00", "0.65"
STONEHENGE = {"lat": 51.179, "lon": -1.826}


def draw_join(ax, example):
    found = example.cities.name[example.matches.right]
    rows = zip(example.typed, found, example.matches.similarities, strict=True)
    for row, (typed, name, similarity) in enumerate(rows):
        ax.text(-0.25, row, typed, color=ORANGE, ha="right", va="center", size=12)
        ax.text(0.25, row, name, color=BLUE, va="center", size=12)
        ax.annotate("", (0.2, row), (-0.2, row), arrowprops={"arrowstyle": "->", "color": GREY})
        ax.text(0, row - 0.12, f"{similarity:.0%}", color="0.4", ha="center", size=9)
    ax.set(title="1. Match misspelt names", xlim=(-1.1, 1.1), ylim=(2.7, -0.7))


def draw_places(ax, example):
    cities, (lat, lon) = example.cities, STONEHENGE.values()
    nearest = example.towns.query(**STONEHENGE, k=3)
    ax.scatter(cities.longitude, cities.latitude, s=10, color=GREY)
    for row, metres in zip(nearest.indices, nearest.distances, strict=True):
        x, y = cities.longitude[row], cities.latitude[row]
        ax.plot([lon, x], [lat, y], "-o", color=BLUE, linewidth=1, markevery=[1])
        ax.text(x + 0.04, y, f"{cities.name[row]}\n{metres / 1000:.0f} km", color=BLUE, va="center")
    ax.plot(lon, lat, "*", color=ORANGE, markersize=13)
    ax.text(lon - 0.05, lat - 0.02, "Stonehenge", color=ORANGE, ha="right", va="top")
    ax.set(title="2. Find the nearest places", xlim=(-2.4, -1.1), ylim=(50.92, 51.48))


def draw_shape(ax, example):
    query, recording = example.trace[1470:1510], example.trace[2000:2420]
    hits = series.find(query, recording, k=3, any_length=True)
    ax.plot(np.arange(len(query)) - 80, query, color=ORANGE)
    ax.plot(recording, color=GREY, linewidth=0.7)
    for start, end in zip(hits.starts, hits.ends, strict=True):
        ax.plot(range(start, end), recording[start:end], color=BLUE)
    ax.set(title="3. Find a shape in a recording")


def draw_readme(path):
    example = SimpleNamespace(**pages.run(pages.ROOT / "README.md"))
    figure, axes = pyplot.subplots(1, 3, figsize=(10, 2), dpi=130, layout="constrained")
    for draw, ax in zip((draw_join, draw_places, draw_shape), axes, strict=True):
        draw(ax, example)
        ax.set(xticks=[], yticks=[])
        ax.spines[:].set_color("0.85")
    figure.savefig(path)


def keep(name):
    """Store the picture with a palette, at a third of the size."""
    picture = Image.open(name).convert("RGB").quantize(255, Image.Quantize.MAXCOVERAGE)
    picture.save(pages.ROOT / "docs" / "pictures" / name, optimize=True)


def main():
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        draw_readme("three-jobs.png")
        keep("three-jobs.png")
        for page in filter(pages.pictures, pages.PAGES):
            pages.run(page)
            for name in pages.pictures(page):
                keep(name)


if __name__ == "__main__":
    main()
