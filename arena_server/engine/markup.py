"""The allow-list for authored boards.

This is one of two walls. Alone it would leak through URLs in CSS, and the frame's CSP alone would leak through
anchors, meta refresh, preconnect and nested frames.
"""

import nh3

from arena_server.engine.state import Board

HTML_TAGS = frozenset(
    """abbr article aside b bdi blockquote br button caption code col colgroup dd del details div dl dt em figcaption
    figure footer h1 h2 h3 h4 h5 h6 header hr i ins kbd label li main mark meter nav ol p pre progress q s samp section
    small span strong sub summary sup table tbody td tfoot th thead time tr u ul var wbr""".split()  # noqa: SIM905
)
VOID_TAGS = frozenset({"br", "col", "hr", "wbr"})  # Those of the above that have no end tag.
SVG_TAGS = frozenset(
    """circle clipPath defs desc ellipse feBlend feColorMatrix feComposite feDropShadow feFlood feGaussianBlur feMerge
    feMergeNode feOffset filter g line linearGradient marker mask path pattern polygon polyline radialGradient rect
    stop svg symbol text title tspan use""".split()  # noqa: SIM905
)
ATTRIBUTES = frozenset(
    """class colspan dir disabled hidden high id lang low max min open optimum role rowspan scope span start style
    tabindex title type value
    alignment-baseline clip-path clip-rule clipPathUnits color cx cy d dominant-baseline dx dy fill fill-opacity
    fill-rule filter filterUnits flood-color flood-opacity font-family font-size font-style font-weight fx fy
    gradientTransform gradientUnits height in in2 letter-spacing marker-end marker-mid marker-start markerHeight
    markerUnits markerWidth mask maskUnits mode offset opacity operator orient paint-order pathLength
    patternContentUnits patternTransform patternUnits pointer-events points preserveAspectRatio r refX refY result
    rotate rx ry shape-rendering spreadMethod stdDeviation stop-color stop-opacity stroke stroke-dasharray
    stroke-dashoffset stroke-linecap stroke-linejoin stroke-miterlimit stroke-opacity stroke-width text-anchor
    textLength transform transform-origin values vector-effect viewBox visibility width x x1 x2 y y1 y2
    """.split()  # noqa: SIM905
)
ATTRIBUTE_PREFIXES = frozenset({"data-", "aria-"})


def _only_local_references(_tag: str, attribute: str, value: str) -> str | None:
    return None if attribute == "href" and not value.startswith("#") else value


_CLEANER = nh3.Cleaner(
    tags=set(HTML_TAGS | SVG_TAGS),
    attributes={"*": set(ATTRIBUTES), "use": {"href"}},
    generic_attribute_prefixes=set(ATTRIBUTE_PREFIXES),
    attribute_filter=_only_local_references,
    url_schemes=set(),
    link_rel=None,
)


def sanitise(board: Board) -> Board:
    """The CSS passes unchanged: the frame sets it as text, and its CSP stops every fetch."""
    return Board(_CLEANER.clean(board.html), board.css)
