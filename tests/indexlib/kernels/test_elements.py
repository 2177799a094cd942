"""The kernels' tree of a page must answer as the parser's own does, through any changes."""

import os
import random

import pytest
from selectolax import lexbor

from indexlib.kernels._native import ClassCache, Lexbor, join_blocks, one_line, tidy_lines

SCALE = int(os.environ.get("FRESHDEX_TEST_FUZZ", "1"))
TAGS = ["a", "a href=x", "b", "p id=é", "div class=x hidden", "br", "svg", "x-y", "template"]
TEXT = ["kite", " ", "\xa0東 ", "&amp;", "<!-- note -->", "</a>", "</b>", "</div>", "</p>"]
PIECES = [f"<{tag}>" for tag in TAGS] + TEXT


def parsed(markup):
    theirs = lexbor.LexborHTMLParser(markup).root
    return Lexbor(lexbor.__file__).read(theirs), theirs


def walk(node, direction):
    while (node := getattr(node, direction)) is not None:
        if node.is_element_node:
            yield node


def test_it_agrees_with_the_parser_through_random_changes():
    rng = random.Random(1)
    for _ in range(200 * SCALE):
        markup = "".join(rng.choices(PIECES, k=rng.randrange(40)))
        root = parsed(markup)[0]
        model = lexbor.LexborHTMLParser(markup).root.css("*")
        pairs = list(zip(root.find(), model, strict=True))
        ours_of = {theirs.mem_id: ours for ours, theirs in pairs}
        for ours, theirs in rng.sample(pairs[1:], min(4, len(pairs) - 1)):
            if rng.random() < 0.5:
                ours.remove()
                theirs.decompose()
            elif not ours.is_removed:
                ours.put_before("\0")
                ours.put_after(" é")
                theirs.insert_before("\0")
                theirs.insert_after(" é")
        for ours, theirs in pairs:
            text, following = theirs.text(), theirs.next
            assert (ours.tag, ours.is_removed) == (theirs.tag, theirs.parent is None), markup
            assert ours.attributes == {k: v or "" for k, v in theirs.attributes.items()}
            assert (ours.text(), ours.line(), ours.blocks()) == (
                text,
                one_line(text),
                join_blocks(text),
            )
            assert ours.size() == len(theirs.text(strip=True).replace("\0", ""))
            assert ours.lines("a b", 4) == tidy_lines(
                [each.text() for each in theirs.css("a, b")], 4
            )
            assert ours.touches_twin == (following is not None and following.tag == theirs.tag)
            assert ours.ancestors() == [ours_of[each.mem_id] for each in walk(theirs, "parent")]
            for found, direction in [(ours.previous, "prev"), (ours.next, "next")]:
                assert found == next(
                    (ours_of[each.mem_id] for each in walk(theirs, direction)), None
                )


def test_finding_by_tag_attribute_and_the_parsers_node():
    root, theirs = parsed("<p id=1><a id=2 href></a><a id=3></a><b id=4 hidden><a id=5 href=x>")
    root.first("b").remove()

    def ids(nodes):
        return "".join(node.get("id") for node in nodes)

    assert ids(root.find("a p unknown")) == "123"
    assert ids(root.find("a", having="href")) == "2"
    assert ids(root.find(having="href hidden", with_removed=True)) == "245"
    assert ids(root.among([node.mem_id for node in reversed(theirs.css("a, [href]"))])) == "23"
    assert ids([root.first("p").first_child, root.first("p").first("p")]) == "21"
    assert root.first("unknown") is None
    assert ids([root.first("a p"), *root.find("a p a")]) == "1123"


def test_finding_by_names_and_classes():
    root, _ = parsed("<p class=top-Adverts><p id=bad><p class=x role=y><p class=x role=y><p id=ad>")
    paragraphs, asked = root.find("p"), []

    def has_role(tag, classes, role, has_id):
        asked.append((tag, classes, role, has_id))
        return bool(role)

    assert root.find_named("p", ["ad", "xy"]) == [paragraphs[0], paragraphs[4]]
    assert root.find_by_class("p", has_role, ClassCache()) == paragraphs[2:4]
    assert asked == [("p", "top-Adverts", "", False), ("p", "", "", True), ("p", "x", "y", False)]


def test_clearing_and_removing_all_but_one_descendant():
    root, _ = parsed("<header>a<b>b<h1>c<i>d</i></h1>e</b></header><video><p>f</p></video>g")
    root.put_around("h1 video", "[", "]")
    root.first("header").remove(keeping=root.first("h1"))
    root.first("video").clear()
    assert root.text() == "[cd][]g"
    assert [node.tag for node in root.first("body").find()] == ["body", "h1", "i", "video"]


def test_a_library_without_the_parser_is_refused():
    with pytest.raises(RuntimeError, match="doesn't export lxb_"):
        Lexbor("not-loaded.so")
