"""Build Vega-Lite chart specs, and render them and Graphviz drawings."""
